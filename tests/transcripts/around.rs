//! What goes wrong around the reply: the API's errors, a stream's framing, and the logger.

use serde_json::{Value, json};

use crate::{called, lines, parts, response, run, said};

fn kinds(text: &dyn std::fmt::Display) -> Vec<Value> {
    let report = run("inspect --json", &[text]).json();
    report["findings"].as_array().unwrap().iter().map(|finding| finding["kind"].clone()).collect()
}

fn event(delta: Value, reason: Value) -> String {
    format!("data: {}\n\n", json!({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}))
}

#[test]
fn an_error_body_never_gets_a_tick() {
    for (body, code) in [
        (json!({"error": {"message": "Slow down", "type": "rate_limit_error"}}), 1),
        (
            json!({"error": {"code": 429, "message": "Provider returned error", "metadata": {"raw": "x"}}, "user_id": "u"}),
            1,
        ),
        (json!([{"error": {"code": 400, "message": "Bad", "status": "INVALID_ARGUMENT"}}]), 1),
        (json!({"error": "model 'm' not found, try pulling it first"}), 1),
        (json!({"statusCode": 401, "message": "Access denied"}), 1),
        (json!({"__type": "ValidationException", "message": "Too long"}), 1),
        (json!({"message": "Forbidden"}), 1),
        (json!({"code": "InvalidApiKey", "message": "Invalid key.", "request_id": "r"}), 1),
        (json!({"error_code": 110, "error_msg": "Access token invalid"}), 1),
        (json!({"choices": null, "base_resp": {"status_code": 1008, "status_msg": "no funds"}}), 1),
        (json!({"error parsing tool call": "invalid character 'c'"}), 1),
        (json!({"choices": [{"error": {"code": 502, "message": "Gone"}, "message": {"content": "{}"}}]}), 1),
        (json!({"choices": [{"finish_reason": "error", "message": {"content": "{}"}}]}), 1),
        // A model may have been asked for these, so they pass.
        (json!({"error": "not found"}), 0),
        (json!({"message": "The security token is invalid."}), 0),
        (json!({"detail": [{"loc": ["body"], "msg": "field required"}]}), 0),
        (json!({"success": false, "errors": [{"code": 7000, "message": "No route"}], "result": null}), 0),
    ] {
        let inspected = run("inspect", &[&body]);
        assert!(
            kinds(&body).contains(&json!("api-error")) && inspected.code == code,
            "{body}: {}",
            inspected.answer()
        );
    }
    for body in [
        json!({"message": "hi"}),
        json!({"message": "Here is your quotation for the roof."}),
        json!({"message": "Merge upstream changes"}),
        json!({"message": "Your quota is 5 GB."}),
        json!({"id": 7, "code": 501, "title": "Biology", "message": "Enrolled"}),
        json!({"error_code": 0, "error_msg": "success"}),
        json!({"choices": [{"message": {"content": "{}"}}], "base_resp": {"status_code": 0, "status_msg": ""}}),
        json!({"error": null, "result": 3}),
        json!({"steps": [{"error": "rate limit"}]}),
    ] {
        assert!(run("inspect", &[&body]).answer().starts_with('✓'), "{body}");
    }
}

#[test]
fn the_reply_that_an_error_quotes_is_opened_and_never_passes() {
    let groq = |text: &str| json!({"error": {"message": "Failed", "type": "invalid_request_error", "failed_generation": text}});
    assert_eq!(kinds(&groq("{\"n\": 1,}")), ["api-error", "trailing-comma"]);
    assert_eq!(
        kinds(&json!({"error": "error parsing tool call: raw='{n: 1}', err=invalid character 'n'"})),
        ["api-error", "unquoted-key"]
    );
    let flat = json!({"message": "Failed", "code": "tool_use_failed", "failed_generation": "<function=f={}</function>"});
    for body in [json!({"error": flat}), flat] {
        let done = run("inspect", &[&body]);
        assert!(
            done.code == 1 && done.answer().contains("calls f, and is itself broken"),
            "{}",
            done.answer()
        );
    }
    for command in ["inspect", "check --unwrap", "lint --unwrap", "extract --unwrap", "survey"] {
        assert_eq!(run(command, &[&groq("{\"n\": 1}")]).code, 1, "{command}");
    }
}

#[test]
fn a_badly_framed_event_fails_and_the_reply_is_still_put_together() {
    let (one, two) =
        (event(json!({"content": "[1"}), Value::Null), event(json!({"content": ",2]"}), "stop".into()));
    for (stream, words) in [
        (format!("data: : busy\n\n{one}{two}"), "keep-alive"),
        (format!("{one}data: ping\n\n{two}"), "keep-alive"),
        (format!("{one}data: upstream reset\n\n{two}"), "is not JSON"),
        (format!("{}{two}", one.trim_end()), "glued"),
        (format!("{}{}", one.trim_end(), &two[6..]), "glued"),
        (format!("{}\n{}{two}", &one[..12], &one[12..]), "split"),
        (format!("{one}{}\n\ndata: {}", &two[..12], &two[12..]), "split"),
    ] {
        assert_eq!(parts(&stream), ["1 api rejected", "2 model ok"], "{stream}");
        assert!(
            run("inspect", &[&stream]).answer().contains(words) && kinds(&stream) == ["stream-framing"],
            "{stream}"
        );
    }
    assert_eq!(parts(&format!(": busy\n\n{one}{two}data: [DO")), ["1 model ok"]);
}

#[test]
fn parallel_calls_need_an_index_each() {
    let call = |index: Value, id: &str, name: Value, arguments: &str| {
        event(
            json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}),
            Value::Null,
        )
    };
    let end = event(json!({}), "tool_calls".into());
    let two = |first: Value, second: Value| {
        call(first, "a", "f".into(), "{}") + &call(second, "b", "g".into(), "{}") + &end
    };
    for stream in [two(0.into(), 0.into()), two(Value::Null, Value::Null)] {
        assert!(
            run("inspect", &[&stream])
                .answer()
                .starts_with("✗ 2 parallel calls are streamed under one index"),
            "{stream}"
        );
    }
    assert_eq!(parts(&two(0.into(), 1.into())), ["1 model f ok", "1 model g ok"]);
    let one_with_two_ids =
        call(0.into(), "a", "f".into(), "{\"n\"") + &call(0.into(), "b", "f".into(), ": 1}") + &end;
    assert_eq!(parts(&one_with_two_ids), ["1 model f ok"]);
    assert!(run("inspect", &[&one_with_two_ids]).answer().contains("appends them gets `ff`"));
}

#[test]
fn deltas_that_repeat_and_events_that_do_not_end_are_named() {
    let stream = |pieces: &[&str]| {
        let events = pieces.iter().map(|piece| event(json!({"content": piece}), Value::Null));
        events.collect::<String>() + &event(json!({}), "stop".into())
    };
    let answer = |text: String| run("inspect", &[&text]).answer();
    assert!(answer(stream(&["{\"a\"", "{\"a\":1", "{\"a\":1}"])).starts_with("✗ Each delta repeats"));
    assert!(answer(stream(&["[", "[1]]"])).starts_with('✓'));
    assert!(answer(stream(&["[1", "]"]).replace("\n\n", "\n")).contains("no blank line ends its events"));
    assert!(answer(stream(&["[1", ",]"]).replace("\n\n", "\n")).contains("a comma"));
}

#[test]
fn a_field_that_a_join_repeated_is_named() {
    let whole = response(&called("find", "{}"), "tool_calls").to_string();
    for word in ["assistant", "find", "tool_calls"] {
        let doubled = whole.replace(&format!(":\"{word}\""), &format!(":\"{word}{word}\""));
        assert!(
            run("inspect", &[&doubled]).answer().contains(&format!("is `{word}` 2 times over")),
            "{doubled}"
        );
    }
}

#[test]
fn an_answer_filed_under_reasoning_is_found_also_in_chat() {
    let message = json!({"role": "assistant", "content": null, "reasoning": "{\"n\": 1}"});
    let log = lines([said("user", "Go"), response(&message, "stop")]);
    assert!(run("inspect", &[&log]).answer().contains("filed under reasoning"));
    for (reasoning, words) in [
        ("Let me think. {\"n\": 1}", "the JSON answer was filed"),
        ("I call.\n<tool_call>{\"name\": \"f\", \"arguments\": {}}</tool_call>", "a tool call was filed"),
    ] {
        let message = json!({"role": "assistant", "content": "\n\n", "reasoning_content": reasoning});
        assert!(run("inspect", &[&response(&message, "stop")]).answer().contains(words), "{reasoning}");
    }
}

#[test]
fn records_that_end_at_one_length_were_clipped_by_the_logger() {
    let reply = |number: usize| {
        format!("{{\"n\": {number}, \"why\": \"{}", "é".repeat(200))
            .chars()
            .take(100 + number)
            .collect::<String>()
    };
    let log = |lengths: [usize; 3]| {
        lines((0..3).map(|number| json!({"ts": number, "reply": reply(number).chars().take(lengths[number]).collect::<String>()})))
    };
    assert!(
        run("inspect", &[&log([77; 3])]).answer().contains("3 stored replies end at exactly 77 characters")
    );
    assert!(run("survey", &[&log([100, 100, 60])]).answer().contains("end at exactly 100 characters"));
    assert!(!run("inspect", &[&log([77, 77, 90])]).answer().contains("logger"));
}
