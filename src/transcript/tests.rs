use std::io::Write;

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::finding::{Finding, Kind};
use crate::source::Source;
use crate::source::Span;
use crate::testing::{any_transcript, document, seeded};

fn opened(text: &str) -> Option<Transcript> {
    read(&View::raw(text.as_bytes().to_vec())).filter(|read| !read.is_document)
}

/// Each part as `wrappers | label | ending | text`.
fn summary(text: &str) -> Vec<String> {
    let Some(opened) = opened(text) else { return Vec::new() };
    let line = |part: &Part| {
        let names: Vec<&str> = part.wrappers.iter().map(|wrapper| wrapper.name()).collect();
        let text = String::from_utf8_lossy(part.view.text());
        format!("{} | {} | {} | {text}", names.join(" "), part.label(), part.ending.name())
    };
    opened.parts.iter().map(line).collect()
}

#[track_caller]
fn check(cases: &[(&str, &[&str])]) {
    let wrong: Vec<String> = cases
        .iter()
        .filter(|(text, parts)| summary(text) != *parts)
        .map(|(text, _)| format!("{text}\n  gives {:?}", summary(text)))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn ollama_opens_on_any_evidence_of_its_own() {
    let printed =
        |done: &str, rest: &str| format!("model='m' created_at='2026-03-02T10:14:07Z' done={done} {rest}\n");
    let said = |text: &str| {
        format!("eval_count=None message=Message(role='assistant', content='{text}', images=None)")
    };
    check(&[
        (
            r#"{"model":"m","created_at":"t","response":"No.","done":true}"#,
            &["ollama | text | unknown | No."],
        ),
        (r#"{"response":"No.","done":true,"eval_count":2}"#, &["ollama | text | unknown | No."]),
        (r#"{"model":"m","response":"[1,]","done":true}"#, &["ollama | text | unknown | [1,]"]),
        (
            "{\"model\":\"m\",\"response\":\"N\",\"done\":false}\n{\"model\":\"m\",\"response\":\"o\",\"done\":true}",
            &["stream ollama | text | unknown | No"],
        ),
        (
            &(printed("False", &said("[1")) + &printed("True done_reason='length'", &said(",2"))),
            &["log-line stream ollama | text | token-limit | [1,2"],
        ),
        (
            &(printed("False", "response='[1' context=None")
                + &printed("True", "response=']' context=[1, 2]")),
            &["log-line stream ollama | text | unknown | [1]"],
        ),
    ]);
}

#[test]
fn a_docker_log_is_joined_where_a_reply_runs_over_its_records() {
    let record = |stream: &str, log: &str| {
        format!("{}\n", json!({"log": log, "stream": stream, "time": "2026-03-02T10:14:07Z"}))
    };
    let out = |logs: &[&str]| logs.iter().map(|log| record("stdout", log)).collect::<String>();
    check(&[
        (&out(&["```json\n[1,]\n```\n"]), &["docker-log | stdout | unknown | ```json\n[1,]\n```\n"]),
        (&out(&["{\"a\": 1", "2}\n"]), &["docker-log | stdout | unknown | {\"a\": 12}\n"]),
        (
            &(out(&["{\n"]) + &record("stderr", "slow\n") + &out(&["\"a\": 1,}\n"])),
            &["docker-log | stdout | unknown | {\n\"a\": 1,}\n"],
        ),
        (&(out(&["[\n"]) + r#"{"log":"1,"#), &["docker-log | stdout | wrapper-cut | [\n1,"]),
        (
            &out(&["{\"a\": 1}\n", "{\"a\": 2,}\n"]),
            &["jsonl | line 1 | unknown | {\"a\": 1}\n", "jsonl | line 2 | unknown | {\"a\": 2,}\n"],
        ),
    ]);
}

#[test]
fn arguments_that_come_as_paths_are_put_together() {
    let calls = [
        json!({"name": "f", "willContinue": true}),
        json!({"partialArgs": [{"jsonPath": "$.to", "stringValue": "O\"", "willContinue": true}], "willContinue": true}),
        json!({"partialArgs": [{"jsonPath": "$.to", "stringValue": "slo"}], "willContinue": true}),
        json!({"partialArgs": [
            {"jsonPath": "$.legs[0].km", "numberValue": 3},
            {"jsonPath": "$.legs[0]['by air']", "boolValue": false},
            {"jsonPath": "$.legs[1].km", "nullValue": null},
            {"jsonPath": "$.note", "stringValue": ""},
        ], "willContinue": true}),
        json!({}),
    ];
    let events = calls.map(|call| {
        let mut candidate = json!({"content": {"parts": [{"functionCall": call}]}});
        if call == json!({}) {
            candidate["finishReason"] = "STOP".into();
        }
        format!("data: {}\n\n", json!({"candidates": [candidate]}))
    });
    check(&[
        (
            &events.concat(),
            &[
                r#"stream gemini | tool call f | normal | {"to":"O\"slo","legs":[{"km":3,"by air":false},{"km":null}],"note":""}"#,
            ],
        ),
        (&events[..2].concat(), &[r#"stream gemini | tool call f | stream-dropped | {"to":"O\""#]),
    ]);
    let whole = events.concat();
    for end in 0..whole.len() {
        for part in opened(&whole[..end]).iter().flat_map(|opened| &opened.parts) {
            assert!(part.view.to_raw(Span::new(0, part.view.len())).end.0 <= end);
        }
    }
}

#[test]
fn whole_responses_open() {
    check(&[
        (
            r#"{"choices":[{"message":{"content":"{\"a\":1}"}}]}"#,
            &[r#"openai-chat | text | unknown | {"a":1}"#],
        ),
        (
            r#"{"choices":[{"index":0,"message":{"content":"[1]"},"finish_reason":"stop"},{"index":1,"message":{"content":"[1,"},"finish_reason":"length"}]}"#,
            &["openai-chat | choice 0 | normal | [1]", "openai-chat | choice 1 | token-limit | [1,"],
        ),
        (
            r#"{"choices":[{"message":{"content":"On it.","reasoning_content":"hm","tool_calls":[{"function":{"name":"f","arguments":"{}"}}]},"finish_reason":"tool_calls"}]}"#,
            &[
                "openai-chat | reasoning | normal | hm",
                "openai-chat | text | normal | On it.",
                "openai-chat | tool call f | normal | {}",
            ],
        ),
        (
            r#"{"choices":[{"message":{"content":null,"reasoning":"hm"},"finish_reason":"length"}]}"#,
            &["openai-chat | reasoning | unknown | hm", "openai-chat | text | token-limit | "],
        ),
        (
            r#"{"choices":[{"message":{"content":null,"refusal":"No."},"finish_reason":"stop"}]}"#,
            &["openai-chat | refusal | refused | No."],
        ),
        (
            r#"{"choices":[{"text":"[1","finish_reason":"content_filter"}]}"#,
            &["openai-completion | text | stopped | [1"],
        ),
        (
            r#"{"status":"incomplete","error":null,"incomplete_details":{"reason":"max_output_tokens"},"output":[{"type":"reasoning","summary":[]},{"type":"message","content":[{"type":"output_text","text":"[1"}]}]}"#,
            &["openai-responses | text | token-limit | [1"],
        ),
        (
            r#"{"type":"message","role":"assistant","content":[{"type":"tool_use","name":"f","input":{"a": [1, true]}}],"stop_reason":"tool_use"}"#,
            &[r#"anthropic | tool call f | normal | {"a": [1, true]}"#],
        ),
        (
            r#"{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"[1"},{"text":",2"}]},"finishReason":"MAX_TOKENS"}]}"#,
            &["gemini | reasoning | unknown | hm", "gemini | text | token-limit | [1,2"],
        ),
        (r#"{"object":"error","message":"too long","code":400}"#, &["api-error | text | api-error | "]),
        (
            &"{\n\"choices\":[{\"message\":{\"content\":\"[]\"}}]}\n".repeat(2),
            &["openai-chat | response 1 | unknown | []", "openai-chat | response 2 | unknown | []"],
        ),
        (r#"{"promptFeedback":{"blockReason":"SAFETY"}}"#, &["gemini | text | stopped | "]),
        (
            r#"{"model":"m","response":"[1]","done":true,"done_reason":"stop"}"#,
            &["ollama | text | normal | [1]"],
        ),
        (
            r#"{"custom_id":"r1","response":{"status_code":200,"body":{"choices":[{"message":{"content":"[]"}}]}},"error":null}"#,
            &["openai-batch openai-chat | r1 | unknown | []"],
        ),
        (
            r#"{"custom_id":"r2","response":null,"error":{"code":"batch_expired","message":"Late."}}"#,
            &["openai-batch | r2 | api-error | "],
        ),
        (r#"{"custom_id":"r3","result":{"type":"expired"}}"#, &["anthropic-batch | r3 | stopped | "]),
        (
            r#"{"type":"error","error":{"type":"overloaded_error","message":"Busy"}}"#,
            &["api-error | text | api-error | "],
        ),
        (
            r#"{"id":"x","choices":[{"message":{"content":"{\"a\": \"b\u00"#,
            &[r#"openai-chat | text | wrapper-cut | {"a": "b"#],
        ),
        ("HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200 \r\na-b: c\r\n\r\n[1]", &["http | text | unknown | [1]"]),
        ("HTTP/1.1 404 Not Found\n\n{\"error\":\"no such model\"}", &["http | text | api-error | "]),
    ]);
}

#[test]
fn streams_are_joined() {
    let chunk = |delta: &str| format!("data: {{\"choices\":[{{\"index\":0,\"delta\":{delta}}}]}}\r\n\r\n");
    let (one, two) = (chunk(r#"{"content":"[1"}"#), chunk(r#"{"content":",2"}"#));
    let calls = chunk(r#"{"tool_calls":[{"index":0,"function":{"name":"f","arguments":"["}}]}"#)
        + &chunk(r#"{"tool_calls":[{"index":1,"function":{"name":"g","arguments":"[2"}}]}"#)
        + &chunk(r#"{"tool_calls":[{"index":0,"function":{"arguments":"]"}}]}"#);
    check(&[
        (&format!("{one}{two}").replace('\n', ""), &["stream openai-chat | text | stream-dropped | [1,2"]),
        (&format!(": ping\n\n{one}{two}"), &["stream openai-chat | text | stream-dropped | [1,2"]),
        (&format!("{one}{}", &two[..two.len() - 10]), &["stream openai-chat | text | stream-dropped | [1,"]),
        (
            &format!("{one}data: {{\"error\":{{\"message\":\"Oops\"}}}}\n"),
            &["stream openai-chat | text | api-error | [1"],
        ),
        (
            &format!("{one}data: [DONE]\n\n{two}"),
            &[
                "stream openai-chat | stream 1 | unknown | [1",
                "stream openai-chat | stream 2 | stream-dropped | ,2",
            ],
        ),
        (
            &calls,
            &[
                "stream openai-chat | tool call f | unknown | []",
                "stream openai-chat | tool call g | stream-dropped | [2",
            ],
        ),
        (
            r#"event: content_block_start
data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","name":"f","input":{}}}

data: {"type":"ping"}

data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"a"}}

data: {"type":"message_delta","delta":{"stop_reason":"max_tokens"}}
"#,
            &[r#"stream anthropic | tool call f | token-limit | {"a"#],
        ),
        (
            r#"data: {"type":"response.output_text.delta","output_index":0,"delta":"[1]"}
data: {"type":"response.output_text.done","output_index":0,"text":"[1]"}
data: {"type":"response.completed","response":{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"[1]"}]}]}}"#,
            &["stream openai-responses | text | normal | [1]"],
        ),
        (
            r#"[{"candidates":[{"content":{"parts":[{"text":"[1"}]}}]}
,{"candidates":[{"content":{"parts":[{"text":"]"}]},"finishReason":"STOP"}]}]"#,
            &["stream gemini | text | normal | [1]"],
        ),
        (
            "{\"response\":\"[\",\"done\":false}\n{\"response\":\"1\",\"done\":false}\n{\"response\":\"\",\"done\":true,\"done_reason\":\"length\"}\n",
            &["stream ollama | text | token-limit | [1"],
        ),
        (
            "{\"message\":{\"content\":\"[\"},\"done\":false}\n{\"error\":\"out of memory\"}\n",
            &["stream ollama | text | api-error | ["],
        ),
        (
            &format!("10:00:01 {}\n10:00:02 {}", one.trim(), two.trim()),
            &["log-line stream openai-chat | text | stream-dropped | [1,2"],
        ),
    ]);
}

#[test]
fn logs_and_dumps_open() {
    check(&[
        (
            r#"ts=1 level=warn msg="bad reply" raw="{\"a\": 1" finish_reason=length"#,
            &[r#"log-line quoted-string | line 1 | token-limit | {"a": 1"#],
        ),
        (
            r#"[WARN] couldn't parse b'{"a": "caf\xc3\xa9"}'"#,
            &[r#"log-line python-repr | line 1 | unknown | {"a": "café"}"#],
        ),
        (
            r#"'```json\n{"a":\xa01}\n```'"#,
            &["python-repr | line 1 | unknown | ```json\n{\"a\":\u{a0}1}\n```"],
        ),
        (r#"[worker-3] dropping reply "{\"a\": 1""#, &[r#"quoted-string | line 1 | unknown | {"a": 1"#]),
        ("Starting up\nERROR bad '{\"a\": 1'", &[r#"log-line python-repr | line 2 | unknown | {"a": 1"#]),
        (
            "$ curl localhost\n{\"choices\":[{\"message\":{\"content\":\"[\"}}]}",
            &["log-line openai-chat | line 2 | unknown | ["],
        ),
        (r#"raw reply: "{\"a\": 1}""#, &[r#"quoted-string | line 1 | unknown | {"a": 1}"#]),
        (
            r#"Mar  2 10:14:07 box app[1]: got '{"a": "lo...'"#,
            &[r#"log-line python-repr | line 1 | clipped | {"a": "lo"#],
        ),
        (
            r#"INFO got "{\"a\": 1... [truncated 90 bytes]""#,
            &[r#"log-line quoted-string | line 1 | clipped | {"a": 1"#],
        ),
        ("INFO got '{\"a\": 1\nINFO next", &[r#"log-line python-repr | line 1 | clipped | {"a": 1"#]),
        (
            r#"INFO said '{"a": "\"b\"\n"}'"#,
            &[r#"log-line python-repr | line 1 | unknown | {"a": "\"b\"\n"}"#],
        ),
        (
            r#"INFO failed {"id": 1, "reply": "{\"a\": 1,}"}"#,
            &[r#"log-line quoted-string | line 1 | unknown | {"a": 1,}"#],
        ),
        (
            r#"DEBUG body='{"choices":[{"message":{"content":"{\\"a\\": 1"},"finish_reason":"length"}]}'"#,
            &[r#"log-line python-repr openai-chat | line 1 | token-limit | {"a": 1"#],
        ),
        (
            r#"ChatCompletion(id='c', choices=[Choice(finish_reason='length', index=0, logprobs=None, message=ChatCompletionMessage(content='{"a": \'', refusal=None, role='assistant', tool_calls=None))])"#,
            &[r#"python-repr openai-chat | text | token-limit | {"a": '"#],
        ),
        (
            "INFO got Message(id='msg_1', content=[ToolUseBlock(input={'a': None, 'b': \"it's\"}, name='f', type='tool_use')], stop_reason='tool_use')",
            &[r#"log-line python-repr anthropic | line 1, tool call f | normal | {"a": null, "b": "it's"}"#],
        ),
        (
            "GenerateContentResponse(\n candidates=[Candidate(content=Content(parts=[Part(text=\"\"\"[\n1\"\"\"),]), finish_reason=<FinishReason.MAX_TOKENS: 'MAX_TOKENS'>)])",
            &["python-repr gemini | text | token-limit | [\n1"],
        ),
        (
            "response: {\n  choices: [ { index: 0, message: [Object], finish_reason: 'stop' } ]\n}",
            &["node-dump openai-chat | line 1 | clipped | "],
        ),
        (
            "{ role: 'assistant', content: `{\"a\": 'b`... 12 more characters }",
            &["node-dump chat-message | text | clipped | {\"a\": 'b"],
        ),
        (r#"{\n  "a": "b\nc"\n}"#, &["escaped-newlines | text | unknown | {\n  \"a\": \"b\\nc\"\n}"]),
        (
            "{'choices': [{'message': {'content': '[1, '\n    '2'}}]}",
            &["python-repr openai-chat | text | unknown | [1, 2"],
        ),
        (r#"[TextBlock(text='{"a": 1', type='text')]"#, &[r#"python-repr | line 1 | unknown | {"a": 1"#]),
        (
            r#"AIMessage(content='{"a": 1', response_metadata={'finish_reason': 'length'})"#,
            &[r#"python-repr chat-message | text | token-limit | {"a": 1"#],
        ),
        (
            "Error: no object\n    at f (a.js:1) {\n  text: '{\\n' +\n    '\"a\": 1}'\n}",
            &["node-dump | text | unknown | {\n\"a\": 1}"],
        ),
        (
            r#"b'data: {"choices":[{"delta":{"content":"[1"}}]}'
b''
b'data: {"choices":[{"del'
b'ta":{"content":"]"}}]}\n\n'
b'data: [DONE]'"#,
            &["python-repr stream openai-chat | text | unknown | [1]"],
        ),
        (
            r#"Sure:\n```json\n{\"a\": 1}\n```"#,
            &["escaped-newlines | text | unknown | Sure:\n```json\n{\"a\": 1}\n```"],
        ),
        (
            r#"2026-03-02 10:14:07 [x] reply: {\n"a": 1}"#,
            &["log-line escaped-newlines | line 1 | unknown | {\n\"a\": 1}"],
        ),
        (
            "{\"ts\":1,\"prompt\":\"{\\\"q\\\":1}\",\"out\":\"[1,2]\"}\n\n{\"ts\":2,\"out\":\"[1,\"}\n",
            &["jsonl | line 1 | unknown | [1,2]", "jsonl | line 3 | unknown | [1,"],
        ),
        (
            r#"{"time":1,"level":"warn","msg":"bad","reply":"{\"a\":"}"#,
            &[r#"jsonl | line 1 | unknown | {"a":"#],
        ),
    ]);
}

#[test]
fn what_a_model_might_write_is_never_a_wrapper() {
    let replies = [
        "",
        r#""{\"room\": \"B12\"}""#,
        r#""```json\n{\"a\": 1}\n```""#,
        r#""{\n \"a\": 1"#,
        r#"'{"a": 1}'"#,
        "{\"a\":1}\n{\"a\":2}\n{\"a\":3}\n",
        "{\"text\":\"hi\"}\n{\"text\":\"bye\"}",
        "{\"name\":\"f\",\"arguments\":\"{\\\"a\\\":1}\"}\n{\"name\":\"f\",\"arguments\":\"{\\\"a\\\":2}\"}",
        "{'content': '{\"a\": 1}', 'ok': True}",
        "{ name: 'kiln', note: 'a\\nb' }",
        r#"{"question":"?","choices":[{"text":"Paris","correct":true}]}"#,
        r#"{"choices":[{"message":"Go left"},{"message":"Go right"}]}"#,
        r#"{"choices":[{"label":"a","delta":3}]}"#,
        r#"{"candidates":[{"name":"Ada","content":"CV"}]}"#,
        r#"{"response":"All set.","done":true}"#,
        r#"{"message":"All set.","done":true}"#,
        r#"{"response":"yes","done":true,"model":"Civic"}"#,
        r#"{"response":"no","done":false,"created_at":"2026-03-02"}"#,
        r#"{"message":{"content":"Buy milk"},"done":false}"#,
        r#"{"log":"{\"a\":1}","stream":"Avon","time":"noon"}"#,
        r#"{"type":"message","content":"hello"}"#,
        r#"{"type":"message","content":[{"type":"text","text":"hello"}]}"#,
        r#"{"role":"assistant","content":"hello"}"#,
        r#"{"output":[{"type":"message","content":"hello"}]}"#,
        r#"{"candidates":[{"name":"Ada","finish_reason":"retired"}]}"#,
        "[true, \"{\\\"a\\\": 1}\"]",
        r#"{"error":"not found"}"#,
        r#"{"error":{"code":404,"message":"not found"}}"#,
        r#"{"error":{"type":"validation_error","message":"no name"}}"#,
        r#"{"custom_id":"a","result":{"type":"ok"}}"#,
        r#"{"id":1,"response":"{\"a\":1}"}"#,
        r#"{"code":"if (x) {\n  y\n}"}"#,
        r#"["2026-03-02 10:14:07 INFO got '{\"a\": 1}'"]"#,
        r#"[1772446447, "{\"a\": 1}"]"#,
        r#"Here is the output: "{\"a\": 1}""#,
        r#"She said "use {braces}" and 'left'. {"a": 1}"#,
        r#"Write \n for a newline: {"a": "b\n"}"#,
        r#"Response: {"a": "{\"b\": 1}"}"#,
        r#"Output: '{"a": 1}'"#,
        r#"ERROR: could not read '{"a"}'. {"ok": false}"#,
        "The log said:\n2026-03-02 10:14:07 INFO got '{\"a\": 1}'",
        "2026-03-02 10:14:07 INFO using '{\"a\": 1}'\n{\"b\": 2}",
        "INFO using '{\"a\": 1}'\n```json\n[2]\n```",
        r#"2026-03-02 10:14:07 INFO reply: {"sql": "select '{\"a\": 1}'"}"#,
        "INFO reply: {\n  \"a\": \"{\\\"b\\\": 1}\"\n}",
        "An example:\n```json\n{\"choices\":[{\"message\":{\"content\":\"x\"}}]}\n```",
        "data: {\"a\": 1}",
        "Try:\n```js\nf({\n  body: '{\\n' +\n    '\"a\": 1}'\n})\n```",
        r#"Action(name='f', input={"a": 1})"#,
        "HTTP/1.1 is a protocol. {\"a\": 1}",
    ];
    check(&replies.map(|reply| (reply, &[] as &[&str])));
}

#[test]
fn a_long_text_may_come_before_the_members_that_tell() {
    let long = "x".repeat(3 << 16);
    let response =
        json!({"content": [{"text": long, "type": "text"}], "role": "assistant", "stop_reason": "end_turn"});
    assert_eq!(opened(&response.to_string()).unwrap().parts[0].view.text(), long.as_bytes());
    assert!(opened(&json!({"content": long, "title": "t"}).to_string()).is_none());
}

#[test]
fn evidence_refines_a_cut() {
    let explained = |reason: &str| {
        let text = json!({"choices": [{"message": {"content": "[1"}, "finish_reason": reason}]});
        let mut findings = vec![Finding::new(Kind::Truncated, Span::at(2), "an array is open")];
        opened(&text.to_string()).unwrap().parts[0].explain(&mut findings);
        findings.remove(0).message
    };
    assert_eq!(
        explained("length"),
        "the token limit cut the reply (finish_reason: length); an array is open"
    );
    assert_eq!(explained("stop"), "the model stopped normally (finish_reason: stop); an array is open");
    assert_eq!(
        explained("odd\u{202e}"),
        "the API stopped the reply (finish_reason: odd‹U+202E›); an array is open"
    );
}

#[test]
fn limits_say_so() {
    let nested = "HTTP/2 200\n\n".to_owned() + "[]";
    let deep = (0..MAX_NESTING)
        .fold(nested, |text, _| json!({"choices": [{"message": {"content": text}}]}).to_string());
    assert!(opened(&deep).unwrap().unread.is_empty());
    let deeper = opened(&json!({"choices": [{"message": {"content": deep}}]}).to_string()).unwrap();
    assert_eq!(&*deeper.unread[0].reason, "wrappers nested more than 8 deep stay closed");
}

#[test]
fn gzip_is_bounded_and_yields_what_arrived() {
    let text: String = (0..4000).map(|number| format!("{number},")).collect();
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    let packed = encoder.finish().unwrap();
    let expand = |bytes: &[u8], limit: usize| unpack_file(&Source::new("a.gz", bytes.to_vec()), limit as u64);
    assert_eq!(expand(&packed, text.len()).unwrap().unwrap().bytes, text.as_bytes());
    assert!(expand(&packed, text.len() - 1).unwrap_err().to_string().contains("--max-size"));
    let cut = expand(&packed[..packed.len() / 2], text.len()).unwrap().unwrap();
    assert!(cut.bytes.len() > 1000 && text.as_bytes().starts_with(&cut.bytes) && cut.damage.is_some());
    assert!(expand(b"{}", 9).unwrap().is_none());
}

const OPENINGS: [&str; 9] = [
    "",
    "INFO '",
    "INFO x=",
    "data: {\"choices\":[{\"delta\":{\"content\":\"",
    "{\"choices\":[{\"message\":{\"tool_calls\":[{\"function\":{\"arguments\":",
    "{\"role\":\"user\",\"text\":\"a\"}\n{\"text\":\"",
    "HTTP/2 500\n\n",
    "INFO input_value='",
    "{\\n",
];

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_string_is_decoded_as_serde_json_does_and_maps_back(text in "(\\PC|[\"\\\\\n\t\u{1}]| ){0,40}") {
        let outer = View::raw(json!(text).to_string());
        let inner = wrapper::Quoted::at(outer.text(), 0).unwrap().decode(&outer);
        prop_assert_eq!(inner.text(), text.as_bytes());
        prop_assert_eq!(inner.to_raw(Span::new(0, inner.len())).as_span(), Span::new(1, outer.len() - 1));
    }

    #[test]
    fn ordinary_documents_stay_closed(text in document()) {
        prop_assert!(read(&View::raw(text)).is_none_or(|read| read.is_document && read.unread.is_empty()));
    }

    #[test]
    fn any_text_opens_into_parts_that_lie_inside_it(opening in prop::sample::select(&OPENINGS[..]), rest in any_transcript()) {
        let view = View::raw([opening.as_bytes(), &rest].concat());
        for part in read(&view).into_iter().flat_map(|opened| opened.parts) {
            prop_assert!(part.view.to_raw(Span::new(0, part.view.len())).end.0 <= view.len());
        }
    }
}
