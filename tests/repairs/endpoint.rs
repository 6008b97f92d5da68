use serde_json::{Value, json};

use super::server::{Server, Step, completion, content, status};
use super::{Desk, case};

const KEY: &str = "made-up-key/0123456789";

/// Runs one fixture for each of the first `count` steps.
fn bench(script: Vec<Step>, count: usize, flags: &str) -> (Vec<Value>, usize) {
    let server = Server::start(script);
    let desk =
        Desk::with(&[("f", &"{\"class\": \"c\", \"broken\": \"[1,]\", \"truth\": [1]}\n".repeat(count))]);
    let ran = desk.run(&format!("bench --json --fixtures f --endpoint {} {flags}", server.url));
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    (ran.json()["results"].as_array().unwrap().clone(), server.requests().len())
}

#[test]
fn the_request_is_one_message_and_goes_out_only_with_the_flag() {
    let server = Server::start(vec![content("[1]"), content("[1]")]);
    let desk = Desk::with(&[("a", "[1,]")]);
    let environment = [("ENDPOINT", &*server.url), ("API_KEY", KEY)];
    desk.run_in(&environment, "repair a");
    desk.run_in(&environment, "bench --per-class 1");
    assert_eq!(server.requests().len(), 0);

    let ran = desk.run_in(&environment, "repair a --endpoint --model small");
    assert_eq!((ran.code, &*ran.stdout), (0, "[1]"));
    assert!(ran.stderr.starts_with(&format!("fencescope: sending 1 request to {} (small)\n", server.url)));
    let request = server.requests().remove(0);
    assert!(
        request.head.starts_with("POST /v1/chat/completions ")
            && request.head.contains(&format!(" Bearer {KEY}\r\n"))
    );
    let message =
        json!({"role": "user", "content": "Fix this broken JSON. Reply with only the fixed JSON.\n\n[1,]"});
    assert_eq!(request.body, json!({"messages": [message], "temperature": 0, "model": "small"}));

    desk.run(&format!("repair a --endpoint {}", server.url));
    let request = server.requests().remove(0);
    assert!(!request.head.contains("Bearer") && request.body.get("model").is_none());
    desk.run("repair a --endpoint").assert_trouble("ENDPOINT");
    desk.run("bench --endpoint /v1/chat").assert_trouble("full URL");
}

#[test]
fn every_form_of_reply_is_read() {
    let call = json!({"content": null, "tool_calls": [{"function": {"name": "fix", "arguments": "[1]"}}]});
    let chunk = |delta: Value, reason: Value| {
        format!("data: {}\n\n", json!({"choices": [{"delta": delta, "finish_reason": reason}]}))
    };
    let stream = chunk(json!({"content": "[1"}), Value::Null)
        + &chunk(json!({"content": "]"}), json!("stop"))
        + "data: [DONE]\n\n";
    let script = vec![
        completion(json!({"content": "[1]", "reasoning_content": "[2]"}), "stop"),
        completion(json!({"content": [{"type": "text", "text": "[1]"}]}), "stop"),
        completion(call, "tool_calls"),
        status("200 OK", stream),
        content("```json\n[1]\n```"),
        content("[1, 2]"),
        status("200 OK", case("api/length.json")),
    ];
    let (results, _) = bench(script, 7, "");
    let marks = |result: &Value| ["parsed", "correct", "invented"].map(|mark| u8::from(result[mark] == true));
    let marks: Vec<_> = results.iter().map(marks).collect();
    assert_eq!(marks, [[1, 1, 0], [1, 1, 0], [1, 1, 0], [1, 1, 0], [0, 0, 0], [1, 0, 1], [0, 0, 0]]);
    assert!(results.iter().all(|result| result["error"].is_null()));
    assert!(results[6]["remark"].as_str().unwrap().contains("token limit"));
}

#[test]
fn a_document_that_looks_like_a_response_is_not_opened() {
    let document = r#"{"role": "assistant", "content": "hi"}"#;
    let server = Server::start(vec![content(document)]);
    let desk = Desk::with(&[("a", &document.replace('}', ",}"))]);
    assert_eq!(desk.run(&format!("repair a --endpoint {}", server.url)).stdout, document);
}

#[test]
fn each_failure_is_named_and_the_run_goes_on() {
    let elsewhere = Server::start(vec![content("[1]")]);
    let failures = [
        (status("400 Bad Request", case("api/error_context.json")), "HTTP 400: request ("),
        (status("429 Too Many", r#"{"error": "slow down"}"#), "HTTP 429: slow down"),
        (status("502 Bad Gateway", "<html>\x1b[2J"), "HTTP 502: <html>‹ESC›"),
        (status(&format!("307 Moved\r\nLocation: {}", elsewhere.url), ""), "not followed"),
        (status("200 OK", r#"{"error": {"message": "overloaded", "code": 503}}"#), "overloaded"),
        (status("200 OK", "data: {\"error\": {\"message\": \"lost\"}}\n\n"), "lost"),
        (status("200 OK", "[1]"), "not a chat completion"),
        (status("200 OK", r#"{"choices": []}"#), ""),
        (completion(json!({"content": null, "refusal": "No."}), "stop"), "refused: No."),
        (
            completion(json!({"content": null, "reasoning": "[1]"}), "length"),
            "only reasoning; the token limit",
        ),
        (completion(json!({"content": null}), "content_filter"), "content_filter"),
        (status("200 OK", vec![b' '; 17 << 20]), "larger than"),
        (Step::HangUp, ""),
    ];
    let (mut script, causes): (Vec<_>, Vec<_>) = failures.into_iter().unzip();
    script.push(content("[1]"));
    let (results, requests) = bench(script, causes.len() + 1, "");
    for (result, cause) in results.iter().zip(&causes) {
        assert!(result["error"].as_str().is_some_and(|error| error.contains(cause)), "{cause}: {result}");
    }
    assert_eq!((&results[causes.len()]["correct"], requests), (&json!(true), causes.len() + 1));
    assert_eq!(elsewhere.requests().len(), 0);
    assert_eq!(bench(vec![Step::Stall], 1, "--timeout 0.2").0[0]["error"], "no reply within 0.2 s");
}

#[test]
fn only_what_may_clear_is_retried() {
    let busy = || status("503 Busy\r\nretry-after-ms: 1", "");
    let (results, requests) = bench(vec![Step::HangUp, busy(), content("[1]")], 1, "--retries 2");
    assert_eq!((&results[0]["correct"], requests), (&json!(true), 3));
    assert_eq!(bench(vec![busy(), busy(), busy()], 1, "--retries 1").1, 2);
    assert_eq!(bench(vec![status("401 No", "")], 1, "--retries 3").1, 1);
}

#[test]
fn the_key_is_never_printed_or_saved() {
    let echo = format!(r#"{{"error": {{"message": "Incorrect key {KEY} or {}"}}}}"#, KEY.replace('/', "\\/"));
    let server = Server::start(vec![status("401 No", echo), content(&format!("[\"{KEY}\"]"))]);
    let desk = Desk::with(&[]);
    let line =
        format!("bench --class prose --per-class 2 --save run --endpoint {}?key=0123456789", server.url);
    let ran = desk.run_in(&[("API_KEY", KEY)], &line);
    assert!(ran.stdout.contains("Incorrect key [API_KEY]"), "{}", ran.stdout);
    let saved = std::fs::read_dir(desk.path("run"))
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    for text in saved.chain([ran.stdout, ran.stderr]) {
        assert!(!text.contains("0123456789"), "{text}");
    }
    let refused = desk.run_in(&[("API_KEY", "0123456789\nx")], &line);
    refused.assert_trouble("API_KEY");
    assert!(!refused.stderr.contains("0123456789"));
}

#[test]
fn a_refused_temperature_is_left_out_from_then_on() {
    let refusals = [
        ("400 No", r#"{"error": {"message": "Unsupported value: 0", "param": "temperature"}}"#),
        ("422 No", r#"{"detail": [{"loc": ["body", "temperature"], "msg": "must be above 0"}]}"#),
        ("200 OK", r#"{"error": {"message": "Temperature may only be 1 when thinking"}}"#),
    ];
    for (head, body) in refusals {
        let server = Server::start(vec![status(head, body), content("[1]"), content("[1]")]);
        let desk =
            Desk::with(&[("f", &"{\"class\": \"c\", \"broken\": \"[1,]\", \"truth\": [1]}\n".repeat(2))]);
        let report = desk.run(&format!("bench --json --fixtures f --endpoint {}", server.url)).json();
        for result in report["results"].as_array().unwrap() {
            assert!(result["correct"] == true && result["remark"].as_str().unwrap().contains("temperature"));
        }
        let keys = |body: &Value| body.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ");
        let sent: Vec<_> = server.requests().iter().map(|request| keys(&request.body)).collect();
        assert_eq!(sent, ["messages temperature", "messages", "messages"]);
    }
    // This error only quotes the request, so the next one has its temperature again.
    let quoting = || status("400 No", r#"{"error": "no such model", "request": {"temperature": 0}}"#);
    let (results, requests) = bench(vec![quoting(), quoting(), content("[1]")], 2, "");
    assert_eq!((&results[0]["error"], requests), (&json!("HTTP 400: no such model"), 3));
    assert!(results[1]["correct"] == true && results[1]["remark"].is_null());
}

#[test]
fn reasoning_and_its_drafts_are_not_the_repair() {
    let texts = [
        "<think>\nPerhaps [2]? No.\n</think>\n\n[1]",
        "Perhaps ```json\n[2, \"\n</think>\n[1]",
        "[2]\n</think>[1]",
        "<think></think>[1]",
        "[THINK]I end with [/THINK] and [2][/THINK][1]",
        "<|channel|>analysis<|message|>[2]<|end|><|start|>assistant<|channel|>final<|message|>[1]",
    ];
    let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "[2]"}]});
    let call = json!([{"function": {"name": "fix", "arguments": "[1]"}}]);
    let messages = [
        json!({"content": "[1]", "reasoning": "[2]"}),
        json!({"content": [thinking, {"type": "text", "text": "[1]"}]}),
        json!({"content": "<think>[2]</think>", "tool_calls": call}),
    ];
    let script: Vec<_> =
        texts.map(content).into_iter().chain(messages.map(|message| completion(message, "stop"))).collect();
    let count = script.len();
    for (index, result) in bench(script, count, "").0.iter().enumerate() {
        assert_eq!(result["correct"], true, "{index}: {result}");
    }
    let unfinished = completion(json!({"content": "<think>It may be\n[1]"}), "length");
    for result in bench(vec![unfinished, content("<think>[1]</think>\n"), content("[1]</think>")], 3, "").0 {
        assert!(result["error"].as_str().unwrap().contains("only reasoning"), "{result}");
    }
}

#[test]
fn a_think_tag_in_the_document_stays() {
    let document = r#"{"tag": "</think>", "n": [1]}"#;
    let fenced = format!("```json\n{document}\n```");
    for reply in [
        document.into(),
        format!("<think>{document}</think>{document}"),
        format!("{document}</think>{fenced}"),
        fenced,
    ] {
        let server = Server::start(vec![content(&reply)]);
        let desk = Desk::with(&[("a", &document.replace(']', ",]"))]);
        assert_eq!(
            desk.run(&format!("repair a --endpoint {}", server.url)).stdout.trim(),
            document,
            "{reply}"
        );
    }
}
