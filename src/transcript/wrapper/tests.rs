use std::io::Write;

use serde_json::json;

use super::unpack_file;
use crate::source::Source;
use crate::transcript::tests::{check, summary, unread};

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

#[test]
fn a_zstd_file_opens_frame_by_frame_and_its_checksum_counts() {
    let frame = |text: &str| {
        ruzstd::encoding::compress_to_vec(text.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest)
    };
    let expand = |bytes: &[u8], limit| unpack_file(&Source::new("a.zst", bytes.to_vec()), limit);
    let mut packed = [frame("[1,"), frame(""), frame("2]")].concat();
    let whole = expand(&packed, 5).unwrap().unwrap();
    assert_eq!((&whole.bytes[..], whole.damage), (&b"[1,2]"[..], None));
    assert!(expand(&packed, 4).unwrap_err().to_string().contains("zstd expands past"));
    assert!(expand(&packed[..packed.len() - 5], 9).unwrap().unwrap().damage.unwrap().contains("cut off"));
    *packed.last_mut().unwrap() ^= 1;
    assert!(expand(&packed, 9).unwrap().unwrap().damage.unwrap().contains("damaged"));
}

#[test]
fn a_cri_log_is_joined_and_keeps_the_lines_of_the_file() {
    let log = |records: &[&str]| {
        records.iter().map(|record| format!("2026-03-02T10:14:07.1Z {record}\n")).collect::<String>()
    };
    check(&[
        (
            &log(&["stdout P {\"a\": ", "stderr F slow", "stdout F 1}"]),
            &["cri-log | stdout | unknown | {\"a\": 1}\n"],
        ),
        (
            &log(&["stdout F {", "stdout F", "stdout F   \"a\": 1}"]),
            &["cri-log | stdout | unknown | {\n\n  \"a\": 1}\n"],
        ),
        (&log(&["stdout P {\"a\": 1"]), &["cri-log | stdout | wrapper-cut | {\"a\": 1"]),
        (
            &log(&["stdout F {\"a\": 1}", "stderr F slow", "stdout P {\"a\"", "stdout F : 2,}"]),
            &["cri-log | line 1 | unknown | {\"a\": 1}", "cri-log | line 3 | unknown | {\"a\": 2,}"],
        ),
        (
            &("dout F ready\n".to_owned()
                + &log(&[
                    "stderr F slow",
                    "stdout F INFO up",
                    "stdout P INFO reply='{\"a\"",
                    "stdout F : 1,}'",
                ])),
            &["cri-log log-line python-repr | line 4, stdout | unknown | {\"a\": 1,}"],
        ),
    ]);
    let torn = log(&["stdout F {\"a\": 1}"]) + "ut F {\"a\": 2}\n";
    assert_eq!(unread(torn), ["fails: not a record of the container's log: ut F {\"a\": 2}"]);
}

#[test]
fn a_log_inside_dockers_is_read_as_a_log() {
    let record =
        |log: &str| format!("{}\n", json!({"log": log, "stream": "stdout", "time": "2026-03-02T10:14:07Z"}));
    assert_eq!(
        summary(record("INFO up\n") + &record("INFO reply='{\"a\": 1}'\n")),
        ["docker-log log-line python-repr | line 2, stdout | unknown | {\"a\": 1}"]
    );
}

#[test]
fn containers_that_are_not_opened_say_so() {
    let exchange = "- request:\n    method: POST\n  response:\n    body: '{\"a\":\n      1}'\n";
    let files: [(Vec<u8>, &str); 5] = [
        (format!("interactions:\n{}{exchange}", "#\n".repeat(40_000)).into(), "a VCR cassette"),
        (format!("interactions:\n{exchange}").into(), "a VCR cassette"),
        (format!("---\r\nhttp_interactions:\r\n{exchange}").into(), "a VCR cassette"),
        (b"PK\x03\x04\x14\0\0\0{\"a\": 1}".into(), "a ZIP archive"),
        (
            b"\0\0\0\x60\0\0\0\x4b\xe3\x66\x33\x84\x0b:event-type\x07\0\x05chunk{\"a\": 1}".into(),
            "Bedrock's binary event stream",
        ),
    ];
    for (bytes, what) in files {
        assert_eq!(unread(bytes), [format!("fails: this is {what}, which is not opened")]);
    }
    assert!(unread("interactions:\n- drug: aspirin\n").is_empty());
}
