//! Which turns a file holds.

use serde_json::{Value, json};

use crate::{called, exchanges, lines, parts, response, result, run, said, tool};

/// One conversation, in which the call's `n` is a string, in the spelling of each vendor and framework.
fn spellings() -> Vec<(&'static str, String)> {
    let (arguments, schema) = (json!({"n": "1"}), tool("f")["function"]["parameters"].clone());
    let (written, tools) = (arguments.to_string(), json!([tool("f")]));
    let text = |kind: &str, text: &str| json!([{"type": kind, "text": text}]);
    let chat =
        json!([said("user", "Go"), called("f", &written), result("f", "ok"), said("assistant", "Done.")]);
    let constructor = |class: &str, kwargs: Value| json!({"lc": 1, "type": "constructor", "id": ["langchain", class], "kwargs": kwargs});
    let documents = [
        ("openai", json!({"messages": chat, "tools": tools})),
        ("nested", json!({"run": {"steps": [{"state": {"log": chat, "tools": tools}}]}})),
        (
            "in a string",
            json!({"span": {"attributes": {"llm.request": json!({"messages": chat, "tools": tools}).to_string()}}}),
        ),
        (
            "anthropic",
            json!({"tools": [{"name": "f", "input_schema": schema}], "messages": [
                said("user", "Go"),
                {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "f", "input": arguments}]},
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": text("text", "ok")}]},
                {"role": "assistant", "content": text("text", "Done.")},
            ]}),
        ),
        (
            "responses",
            json!({"tools": [{"type": "function", "name": "f", "parameters": schema}], "input": [
                {"role": "user", "content": text("input_text", "Go")},
                {"type": "function_call", "call_id": "1", "name": "f", "arguments": written},
                {"type": "function_call_output", "call_id": "1", "output": "ok"},
                {"type": "message", "role": "assistant", "content": text("output_text", "Done.")},
            ]}),
        ),
        (
            "gemini",
            json!({"tools": [{"functionDeclarations": [{"name": "f", "parameters": {"type": "OBJECT", "properties": {"n": {"type": "INTEGER"}}}}]}], "contents": [
                {"role": "user", "parts": [{"text": "Go"}]},
                {"role": "model", "parts": [{"functionCall": {"name": "f", "args": arguments}}]},
                {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"ok": true}}}]},
                {"role": "model", "parts": [{"text": "Done."}]},
            ]}),
        ),
        (
            "bedrock",
            json!({"toolConfig": {"tools": [{"toolSpec": {"name": "f", "inputSchema": {"json": schema}}}]}, "messages": [
                {"role": "user", "content": [{"text": "Go"}]},
                {"role": "assistant", "content": [{"toolUse": {"toolUseId": "1", "name": "f", "input": arguments}}]},
                {"role": "user", "content": [{"toolResult": {"toolUseId": "1", "content": [{"text": "ok"}]}}]},
                {"role": "assistant", "content": [{"text": "Done."}]},
            ]}),
        ),
        (
            "sharegpt",
            json!([{"tools": json!([tool("f")["function"]]).to_string(), "conversations": [
                {"from": "human", "value": "Go"},
                {"from": "function_call", "value": json!({"name": "f", "arguments": arguments}).to_string()},
                {"from": "observation", "value": "ok", "name": "f"},
                {"from": "gpt", "value": "Done."},
            ]}]),
        ),
        (
            "inspect",
            json!({"samples": [{"tools": tools, "messages": [
            said("user", "Go"),
            {"role": "assistant", "content": "", "tool_calls": [{"id": "1", "function": "f", "arguments": arguments}]},
            {"role": "tool", "content": "ok", "tool_call_id": "1"},
            said("assistant", "Done."),
        ], "output": response(&said("assistant", "Done."), "stop")}]}),
        ),
        (
            "langchain",
            json!({"tools": tools, "messages": [
                constructor("HumanMessage", json!({"content": "Go"})),
                constructor("AIMessage", json!({"content": "", "tool_calls": [{"id": "id-f", "name": "f", "args": arguments}], "additional_kwargs": {"tool_calls": called("f", &written)["tool_calls"]}})),
                constructor("ToolMessage", json!({"content": "ok", "tool_call_id": "id-f"})),
                constructor("AIMessage", json!({"content": "Done."})),
            ]}),
        ),
        (
            "vercel",
            json!({"tools": tools, "messages": [
                said("user", "Go"),
                {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "1", "toolName": "f", "input": arguments}]},
                {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "1", "toolName": "f", "output": "ok"}]},
                said("assistant", "Done."),
            ]}),
        ),
    ];
    let log = exchanges(chat.as_array().unwrap(), &json!({"model": "m", "tools": tools}));
    let printed = documents[0]
        .1
        .to_string()
        .replace(&json!(written).to_string(), "@")
        .replace('"', "'")
        .replace("null", "None");
    let others = [("exchanges", log), ("printed", printed.replace('@', &format!("'{written}'")))];
    documents.into_iter().map(|(name, document)| (name, format!("{document:#}"))).chain(others).collect()
}

#[test]
fn one_conversation_reads_alike_in_every_spelling() {
    for (name, text) in spellings() {
        assert_eq!(
            parts(&text),
            ["1 user unjudged", "2 model f contract", "3 tool f unjudged", "4 model prose"],
            "{name}"
        );
        assert!(run("inspect", &[&text]).answer().contains("/n: "), "{name}");
    }
}

#[test]
fn a_repeated_turn_counts_once_unless_it_came_back_changed() {
    let messages = [
        said("system", "Be brief"),
        said("user", "Go"),
        called("f", "{\"n\": 10}"),
        result("f", "ok"),
        called("f", "{\"n\": 10}"),
        result("f", "ok"),
        said("assistant", "Done."),
    ];
    let log = exchanges(&messages, &json!({"model": "m"}));
    assert_eq!(parts(&log).len(), 7);
    let (first, rest) = log.split_once('\n').unwrap();
    let respelled = format!("{first}\n{}", rest.replacen(": 10", ":10", 1));
    assert_eq!(parts(&respelled).len(), 7);
    let changed = format!("{first}\n{}", rest.replace(": 10", ": 99"));
    let answer = run("inspect", &[&changed]).answer();
    assert!(answer.starts_with("! Turn 3's call to f came back changed, as turn 4."), "{answer}");
}

#[test]
fn the_rows_of_a_data_set_all_count_however_alike() {
    let row = json!({"messages": [said("user", "Go"), called("f", "{}")]});
    for text in [lines(vec![row.clone(); 3]), json!([row, row, row]).to_string()] {
        assert_eq!(run("survey --json", &[&text]).json()["total"], 3);
    }
}

#[test]
fn a_conversation_is_found_after_any_amount_of_bookkeeping() {
    let bookkeeping = (0..30_000).map(|number| json!({"type": "progress", "step": number}));
    let log = lines(bookkeeping.chain([said("user", "Go"), called("f", "{\"n\": 1,}")]));
    assert_eq!(parts(&log), ["1 user unjudged", "2 model f rejected"]);
    assert_eq!(run("survey --json", &[&log]).json()["causes"], json!({"trailing-comma": 1}));
}

#[test]
fn a_survey_carries_tools_and_streams_from_block_to_block() {
    let listed = json!({"jsonrpc": "2.0", "id": 0, "result": {"tools": [{"name": "f", "inputSchema": tool("f")["function"]["parameters"]}]}});
    let call = |n: Value| json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "f", "arguments": {"n": n}}});
    let chunk = |text: &str, reason: Value| json!({"id": "s", "choices": [{"delta": {"content": text}, "finish_reason": reason}]});
    let stream = [chunk("[0", Value::Null)]
        .into_iter()
        .chain(vec![chunk(",1", Value::Null); 6000])
        .chain([chunk("]", "stop".into())]);
    let log = lines(
        [listed].into_iter().chain((0..6000).map(|n| call(n.into()))).chain([call("x".into())]).chain(stream),
    );
    let report = run("survey --json", &[&log]).json();
    assert_eq!([&report["total"], &report["rejected"], &report["schema_failures"]], [6002, 0, 1]);
}

#[test]
fn interleaved_streams_part_by_id_unless_each_chunk_has_its_own() {
    let chunk = |id: &str, text: &str, reason: Value| json!({"id": id, "choices": [{"delta": {"role": "assistant", "content": text}, "finish_reason": reason}]});
    let (more, stop) = (Value::Null, json!("stop"));
    let two = [
        chunk("a", "[1", more.clone()),
        chunk("b", "[2", more.clone()),
        chunk("a", "]", stop.clone()),
        chunk("b", "]", stop.clone()),
    ];
    assert_eq!(parts(&lines(two)), ["1 model ok", "2 model ok"]);
    let one = [chunk("a", "[1", more.clone()), chunk("b", ",2", more), chunk("c", "]", stop)];
    assert_eq!(parts(&lines(one)), ["1 model ok"]);
}

#[test]
fn an_array_of_records_is_read_by_its_reply_field() {
    let record = |reply: &str| json!({"prompt": "Say {\"n\": …}", "output": [reply]});
    assert_eq!(
        parts(&json!([record("{\"n\": 1}"), record("No."), record("{\"n\": 1,}")])),
        ["1 model ok", "2 model rejected", "3 model rejected"]
    );
}

#[test]
fn what_was_not_read_takes_the_tick_away() {
    let good = lines([said("user", "Go"), called("f", "{}")]);
    let unknown = json!({"request": {"messages": [said("user", "Go")]}, "response": {"generations": [{"words": "It is a fine day."}]}});
    let deep = "[".repeat(70) + &called("f", "{,}").to_string() + &"]".repeat(70);
    for (rest, glyph, code) in [
        ("Killed\n".into(), "!", 0),
        (format!("{unknown}\n"), "!", 0),
        ("{\"role\": \"assistant\", \"tool_calls\": [{\"id\n".into(), "✗", 1),
        (format!("{{\"deep\": {deep}}}\n"), "✗", 1),
    ] {
        let log = format!("{good}{rest}{good}");
        let inspected = run("inspect", &[&log]);
        assert!(
            inspected.answer().starts_with(glyph) && inspected.code == code,
            "{rest}: {}",
            inspected.answer()
        );
        assert_eq!(run("inspect --json", &[&log]).json()["unread"].as_array().unwrap().len(), 1, "{rest}");
        assert_eq!(run("check --unwrap", &[&log]).code, code, "{rest}");
        assert!(run("survey", &[&log]).answer().starts_with('!'), "{rest}");
    }
}

#[test]
fn only_a_string_that_opens_as_json_and_breaks_is_a_finding() {
    let kinds = |text: &str| {
        let report = run("inspect --json", &[&json!({"steps": [{"produced": text}]})]).json();
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["kind"].clone())
            .collect::<Value>()
    };
    assert_eq!(kinds("{\"a\": 1,}"), json!(["trailing-comma"]));
    assert_eq!(kinds("[{\"a\": \"b"), json!(["truncated"]));
    assert_eq!(kinds("{a: 1, \"b\": 2}"), json!(["unquoted-key"]));
    for text in [
        "{\"a\": 1}",
        "{'a': '{\"b\": 1}'}",
        "{name} is here",
        "[a link](x)",
        "{\"a\": 1}\n{\"a\": 2}",
        "See {\"a\": …}",
    ] {
        assert_eq!(kinds(text), json!([]), "{text}");
    }
}

#[test]
fn calls_and_speakers_in_odd_forms_are_not_passed_over() {
    let call = &called("f", "{\"n\":")["tool_calls"];
    for message in [
        json!({"role": "assistant", "tool_calls": call[0]}),
        json!({"role": "assistant", "tool_calls": call.to_string()}),
        json!({"role": "assistant", "content": "", "action": {"tool_input": "{\"n\": 1,}"}}),
        json!({"type": "response.done", "response": {"output": [{"type": "function_call", "name": "f", "arguments": "{"}]}}),
        json!({"attributes": {"llm.tool_calls.0.function.arguments": "{\"n\":"}}),
        json!({"role": "critic", "content": "Here: {\"n\":"}),
    ] {
        let answer = run("inspect", &[&json!([said("user", "Go"), called("g", "{}"), message])]).answer();
        assert!(!answer.starts_with('✓'), "{message}: {answer}");
    }
}

#[test]
fn a_table_is_named_and_not_taken_for_one_reply() {
    for table in [
        "id,reply\n1,\"{\"\"a\"\": 1}\"\n",
        "\"row id\",\"reply\"\r\n1,\"```json\n{\n\"\"a\"\": 1}\n```\"\r\n",
    ] {
        assert!(run("inspect", &[&table]).answer().contains("a CSV table, which is not opened"));
    }
    assert!(run("inspect", &[&"id;reply\n1;\"{\"\"a\"\": 1}\"\n"]).answer().contains("a CSV table"));
    for reply in ["Sure, here it is\n{\"\": 1}", "The total is 1,250.\n{\"a\":1,\"the \\\"best\\\"\": 1}"] {
        assert!(!run("inspect", &[&reply]).answer().contains("CSV"), "{reply}");
    }
}

#[test]
fn token_counts_after_the_last_chunk_start_no_stream() {
    let event = |delta: Value, reason: Value, usage: Value| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
        format!(
            "data: {}\n\n",
            json!({"id": "g", "object": "chat.completion.chunk", "choices": [choice], "usage": usage})
        )
    };
    let stream = event(said("assistant", "{\"a\": 1}"), Value::Null, Value::Null)
        + &event(said("assistant", ""), "stop".into(), Value::Null)
        + &event(said("assistant", ""), Value::Null, json!({"total_tokens": 9}));
    assert_eq!(parts(&stream), ["1 model ok"]);
}

#[test]
fn keys_that_kept_their_order_were_not_sorted() {
    let printed = "{'name': 'Ann', 'age': 3, 'ok': True, 'tags': ['b', 'a']}\n";
    let fenced =
        format!("```json\n{:#}\n```\n", json!({"name": "Ann", "age": 3, "ok": true, "tags": ["b", "a"]}));
    assert!(!run("compare", &[&printed, &fenced]).stdout.contains("sort-keys"));
}

#[test]
fn a_faithful_repair_that_may_mislead_has_no_tick() {
    for (text, glyph) in
        [(r#"{"a": "\frac{1}{2}"}"#, '!'), (r#"{"a": 1, "a": 2}"#, '!'), (r#"{"a": "x\ny"}"#, '✓')]
    {
        let done = run("repair", &[&text]);
        assert!(done.code == 0 && done.stderr.starts_with(glyph), "{}", done.stderr);
    }
}

#[test]
fn a_survey_gives_no_tick_to_a_file_of_many_payloads() {
    let log = String::from_iter((0..4).map(|n| format!("LLM -> ```json\n{{\"a\": {n}}}\n```\n")));
    let done = run("survey", &[&log]);
    assert!(done.answer().starts_with('!') && done.stdout.contains("several payloads"), "{}", done.stdout);
}

#[test]
fn a_short_command_between_dollars_is_no_escape() {
    let repaired = run("repair", &[&r#"{"r": "$x \to 0$, $a \ne b$",}"#]);
    assert_eq!(repaired.stdout, r#"{"r": "$x \\to 0$, $a \\ne b$"}"#);
    for text in [r#"{"r": "$5\not $10"}"#, r#"{"r": "$a$\not $b$"}"#] {
        assert_eq!(run("repair", &[&text.replace('}', ",}")]).stdout, text);
    }
}

#[test]
fn a_named_list_of_replies_is_not_judged_as_one_valid_array() {
    let surveyed = |outputs: &[Value]| {
        let log = lines(outputs.iter().map(|output| json!({"output": output})));
        run("survey --consumer python --text /output", &[&log]).answer()
    };
    let samples = surveyed(&[json!(["{\"a\": 1}", "{\"a\": 2,}"]), json!(["Sorry."]), json!(["[1]"])]);
    assert!(samples.starts_with('✗') && samples.contains("rejects 2 of 4"), "{samples}");
    let parsed = surveyed(&[json!(["red", "green"]), json!([]), json!({"a": "{}"})]);
    assert!(parsed.contains("accepts all 3"), "{parsed}");
    let one_quotes_json = surveyed(&[json!(["ls", "pwd"]), json!(["cd", "id"]), json!(["echo {\"a\": 1}"])]);
    assert!(
        one_quotes_json.starts_with('!') && one_quotes_json.contains("accepts all 3"),
        "{one_quotes_json}"
    );
    let one_failed = surveyed(&[json!(["{\"a\": 1}", null]), json!(["{\"a\": 2,}", null]), json!(["[1]"])]);
    assert!(one_failed.contains("rejects 1 of 3"), "{one_failed}");
}

#[test]
fn a_comment_is_blamed_for_what_it_does_and_no_more() {
    let answer = |text: &dyn std::fmt::Display| run("inspect --consumer python", &[text]).answer();
    for count in [1, 3, 100] {
        let joined =
            format!("[{} {{}}]", r#"{ "note": "text", // remark "tags": [ "a", "b" ] }, "#.repeat(count * 3));
        assert!(answer(&joined).contains("takes the closing bracket"), "{count}: {}", answer(&joined));
    }
    assert!(answer(&"{'a': True, // one 'b': 2}").contains("takes the closing bracket"));
    assert!(answer(&"{\n  \"a\": \"b\", // name\n}").contains("a comment"));
    let cut = response(&said("assistant", "[\n  1,\n  2, // must be in (0, 5]"), "length");
    assert!(answer(&cut).contains("token limit"), "{}", answer(&cut));
}

#[test]
fn a_wrapper_that_was_not_opened_gets_no_tick_for_a_broken_reply() {
    for (reply, flags, mark) in
        [("{\"a\": 1,}", "", '!'), ("{\"a\": 1}", "", '✓'), ("{\"a\": 1,}", " --raw", '✓')]
    {
        let repaired = run(&format!("repair{flags}"), &[&response(&said("assistant", reply), "stop")]);
        assert!(repaired.code == 0 && repaired.stderr.starts_with(mark), "{}", repaired.stderr);
        assert_eq!(repaired.stderr.contains("--unwrap"), mark == '!');
    }
}
