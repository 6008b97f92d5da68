//! A form is recognised whatever its size, or else the answer says where the search ended.

use serde_json::{Value, json};

use crate::{called, exchanges, lines, parts, response, result, run, said, tool};

#[track_caller]
fn assert_answers(line: &str, texts: &[&dyn std::fmt::Display], start: &str, words: &str) {
    let answer = run(line, texts).answer();
    assert!(answer.starts_with(start) && answer.contains(words), "{answer:.400}");
}

#[test]
fn an_error_body_of_any_length_gets_no_tick() {
    for length in [10, 20_000] {
        let body = json!({"error": format!("it went wrong at {}", "x".repeat(length)), "code": 7});
        assert_answers("inspect", &[&body], "!", "a server's error");
    }
    assert_answers("inspect", &[&json!({"message": "Hi", "rows": "x".repeat(20_000)})], "✓", "Valid JSON");
    let flat = json!({"message": "the model is gone", "type": "invalid_request_error"});
    assert_answers("inspect", &[&flat], "✗", "the model is gone");
}

#[test]
fn a_log_of_one_entry_opens_at_any_length() {
    for length in [10, 1 << 20] {
        let reply = format!("```json\n{{\"a\": \"{}\"}}\n```", "x".repeat(length));
        let entry = json!({"level": "info", "time": "2026-03-02T10:14:07Z", "msg": "got", "reply": reply});
        assert_eq!(run("inspect --json", &[&entry]).json()["shape"], "fenced", "{length}");
    }
}

#[test]
fn a_long_head_is_still_http() {
    let body = response(&said("assistant", "[1,]"), "stop");
    let request = format!("POST /{} HTTP/1.1\nHost: h\n\n", "x".repeat(3000));
    let message = format!("{request}HTTP/1.1 200 OK\n{}\n{body}", "X-A: b\n".repeat(600));
    assert_answers("inspect", &[&message], "✗", "a comma with no");
    let mid_line = format!("HTTP/1.1 200 OK\nA: b\n\n[1]{message}");
    assert_answers("inspect", &[&mid_line], "✗", "a comma with no");
}

#[test]
fn escaped_newlines_are_seen_after_a_long_string() {
    let line = format!(r#"{{"a": "{}",\n"b": 1}}"#, "x".repeat(70_000));
    assert_ne!(run("inspect --json", &[&line]).json()["wrappers"], json!([]));
}

#[test]
fn prose_that_was_passed_over_before_late_json_is_named() {
    let replies = |prose: usize| {
        let sorry = (0..prose).map(|number| said("assistant", &format!("Sorry, not {number}.")));
        lines(sorry.chain([said("assistant", "{\"a\": 1}")]))
    };
    assert_answers("inspect", &[&replies(31)], "✗", "31 of 32");
    assert_answers("inspect", &[&replies(32)], "!", "the first 32 replies hold no JSON");
}

#[test]
fn a_change_is_seen_after_an_omission_of_any_length() {
    for omitted in [2, 80] {
        let mut turns = vec![said("user", "Go")];
        turns.extend((0..omitted).map(|at| said(["assistant", "user"][at % 2], &format!("Step {at}."))));
        let last =
            [said("assistant", "Nearly."), said("user", "On."), called("f", "{\"n\": 1}"), result("f", "ok")];
        turns.extend(last.iter().cloned().chain([said("assistant", "Done.")]));
        let mut shortened = [&turns[..1], &turns[1 + omitted..], &[said("user", "Thanks.")]].concat();
        shortened[3] = called("f", "{\"n\": 2}");
        let next = json!({"request": {"messages": shortened}, "response": response(&said("assistant", "Bye."), "stop")});
        assert_answers(
            "inspect",
            &[&(exchanges(&turns, &json!({})) + &lines([next]))],
            "!",
            "came back changed",
        );
    }
}

#[test]
fn a_masked_secret_may_have_any_length() {
    let reply = |key: &str| format!("{{\"text\": \"{}\", \"key\": \"{key}\"}}\n", "some words ".repeat(1000));
    assert_answers("compare", &[&reply(&"k3y".repeat(2000)), &reply("***")], "✗", "mask, proven");
}

fn under(levels: usize, value: Value) -> Value {
    (0..levels).fold(value, |inner, _| json!({"data": inner}))
}

#[test]
fn a_prompt_may_come_late_in_its_list() {
    let messages = (0..40).map(|_| said("assistant", "Hm.")).chain([said("user", "Go"), called("f", "{}")]);
    let request = json!({"messages": Vec::from_iter(messages), "tools": [tool("f")]});
    assert_eq!(parts(&request).last().unwrap(), "42 model f contract");
}

#[test]
fn a_tool_or_a_reply_is_found_deep_down() {
    let settings = json!({"tools": [tool("g"), under(12, tool("f"))]});
    let log = exchanges(&[said("user", "Go"), called("f", "{\"n\": 1}")], &settings);
    assert_answers("inspect", &[&log], "✓", "");
    let record = under(12, json!({"reply": "Sure: {\"a\": 1,}"}));
    assert_answers("inspect", &[&lines(vec![record; 3])], "✗", "a comma with no");
}

#[test]
fn deep_nesting_among_tools_fields_or_wrappings_is_no_trouble() {
    let deep = format!("{}1{}", "[".repeat(30_000), "]".repeat(30_000));
    let request = format!(r#"{{"model": "m", "messages": [{}], "tools": {deep}}}"#, said("user", "Hi"));
    let log = format!("{{\"response\": \"{{}}\", \"x\": {deep}}}\n").repeat(3);
    for (line, text, code) in
        [("inspect", &request, 0), ("survey", &log, 0), ("inspect --keys a:int", &deep, 1)]
    {
        assert_eq!(run(line, &[text]).code, code, "{line}");
    }
}

#[test]
fn a_call_keeps_its_name_among_many_attributes_or_turns() {
    let mut span = Value::from_iter((0..2000).map(|n| (format!("llm.other.{n}"), 1)));
    span["llm.tool_calls.0.function.arguments"] = "{\"n\": 1}".into();
    span["llm.tool_calls.0.function.name"] = "f".into();
    assert_eq!(parts(&json!({"attributes": span})), ["1 model f ok"]);
    let replies = (0..40).map(|n| said("assistant", &format!("[{n}]")));
    let log = lines(replies.chain([called("f", "{}"), result("f", "ok")]));
    assert_eq!(parts(&log).last().unwrap(), "42 tool f unjudged");
}

#[test]
fn an_error_is_known_with_long_parts_or_before_many_others() {
    let long =
        format!("json: cannot unmarshal string into Go struct field {}.n of type int", "A".repeat(900));
    assert_answers("inspect", &[&long], "✗", "Go");
    let record = |words: &str| json!({"level": "error", "error": words});
    let known = record("JSONDecodeError: Expecting value: line 1 column 1 (char 0)");
    let log = lines([known].into_iter().chain(vec![record("the disk is full"); 50]));
    assert_answers("inspect", &[&log], "✗", "Python");
}

#[test]
fn an_error_that_is_long_after_every_reply_is_tied_to_none() {
    let log = "2026-03-02 10:00:01 INFO reply='{\"a\": 1}'\n2026-03-02 10:00:02 INFO reply='{\"a\": 2}'\n";
    let answer = |time: &str| {
        let line = format!("inspect --error 2026-03-02T{time}\tERROR\tKeyError:\t'b'");
        run(&line, &[&log]).answer()
    };
    assert!(answer("10:10:02").contains("last before the time"), "{}", answer("10:10:02"));
    assert!(answer("10:10:03").contains("in the 10 minutes before it"), "{}", answer("10:10:03"));
}

#[test]
fn a_wrong_shape_is_found_deep_down() {
    let answer = under(7, json!({"n": 1}));
    assert_answers("inspect --keys n:int", &[&answer], "✗", "nested too deep");
}

#[test]
fn a_line_prefix_may_have_any_length() {
    let text = "{\n  \"a\": 1,\n  \"b\": 2\n}\n";
    let prefixed = String::from_iter(text.lines().map(|line| format!("[{}] {line}\n", "pod-".repeat(90))));
    assert_answers("compare", &[&text, &prefixed], "", "line-prefix, proven");
}

#[test]
fn what_does_not_fit_a_form_gets_no_tick() {
    let broken = "{\"a\": 1,}";
    let time = "2026-03-02T10:14:07Z";
    let late_stamp = format!("[{}] 10:00:01 INFO Sure: {broken}\n", "x".repeat(200));
    let long_record =
        json!({"log": format!("{}{broken}\n", " ".repeat(70_000)), "stream": "stdout", "time": time});
    let late_format = json!({"program": "x".repeat(5000), "fencescope_recording": 1});
    let request = json!({"request": {"id": 1, "ms": 0, "route": "A", "method": "POST", "path": "/"}});
    let chunk =
        |text: &str| json!({"object": "chat.completion.chunk", "choices": [{"delta": {"content": text}}]});
    for text in [
        late_stamp.repeat(2),
        lines([long_record]),
        lines([late_format, request]),
        lines([chunk(&" ".repeat(70_000)), chunk(broken)]),
    ] {
        let answer = run("inspect", &[&text]).answer();
        assert!(!answer.starts_with('✓'), "{answer}");
    }
    let late_remark = format!("[1, 2,\n// {} others omitted\n]", "word ".repeat(40));
    assert_answers("review", &[&late_remark, &"[1, 2]"], "!", "");
}

#[test]
fn a_slip_far_from_its_fault_is_not_repaired_in_silence() {
    let items = |gap: &str| (0..300).map(|n| n.to_string()).collect::<Vec<_>>().join(gap);
    let lost_quote = format!("[\"a, {}, \"b\"]", items(", "));
    let lost_bracket = format!("[\n  [\n    {},\n  \"b\"\n]", items(",\n    "));
    let many_doubts = format!("[{}1]", "\"a\\x41\", ".repeat(12));
    for text in [lost_quote, many_doubts] {
        let repair = run("repair", &[&text]);
        assert_eq!((repair.code, repair.stdout.as_str()), (1, ""), "{text:.40}");
    }
    assert!(run("repair --json", &[&lost_bracket]).stderr.contains("as read here, a ] is missing"));
}

#[test]
fn files_that_share_less_than_half_get_no_explanation() {
    let text =
        |word: &str, ending: &str| format!("[{ending}\"{}\",{ending}1{ending}]{ending}", word.repeat(90));
    assert!(run("compare --json", &[&text("a", "\n"), &text("b", "\r\n")]).json()["explanation"].is_null());
}

#[test]
fn null_arguments_get_no_tick() {
    let mut message = called("f", "");
    message["tool_calls"][0]["function"]["arguments"] = Value::Null;
    assert_answers("inspect", &[&response(&message, "tool_calls")], "!", "null or missing");
}

#[test]
fn a_broken_string_is_seen_in_a_large_file_however_it_is_escaped() {
    for note in [r"[\u0022a\u0022,\u0022b\u0022", r#"[\t{\"a\": 1,}]"#] {
        let text = format!(r#"{{"pad": "{}", "note": "{note}"}}"#, "x".repeat(1_100_000));
        assert!(!run("inspect", &[&text]).answer().starts_with('✓'), "{note}");
    }
}
