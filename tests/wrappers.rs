//! Wrappers and encodings, through the real binary.
#![cfg(test)]

use std::io::Write;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn case(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name)).unwrap()
}

fn inspect_with(bytes: &[u8], flags: &[&str]) -> Value {
    let output = cargo_bin_cmd!("fencescope")
        .args(["inspect", "--json", "-"])
        .args(flags)
        .write_stdin(bytes)
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn inspect(bytes: &[u8]) -> Value {
    inspect_with(bytes, &[])
}

fn finding<'r>(report: &'r Value, kind: &str) -> Option<&'r Value> {
    report["findings"].as_array().unwrap().iter().find(|finding| finding["kind"] == kind)
}

fn message(bytes: &[u8], kind: &str) -> String {
    let report = inspect(bytes);
    finding(&report, kind).unwrap_or_else(|| panic!("{report:#}"))["message"].as_str().unwrap().into()
}

#[test]
fn each_form_is_opened_and_no_other_case_is() {
    let expected: Value = serde_json::from_slice(&case("expected.json")).unwrap();
    for expected in expected["single"].as_array().unwrap() {
        let name = expected["name"].as_str().unwrap();
        let report = inspect(&case(&format!("single/{name}.txt")));
        assert_eq!(report["wrappers"] != json!([]), name.starts_with("form-"), "{name}");
        if name.starts_with("form-") {
            let findings = report["findings"].as_array().unwrap();
            assert_eq!(findings.len(), 1, "{name}: {findings:#?}");
            assert_eq!(findings[0]["kind"], expected["kinds"][0], "{name}");
            assert!(
                expected["offsets"].as_array().unwrap().contains(&findings[0]["span"][0]),
                "{name}: {findings:#?}"
            );
        }
    }
}

#[test]
fn the_replies_of_a_real_server_open() {
    let (whole, streamed, error) =
        (json!(["openai-chat"]), json!(["stream", "openai-chat"]), json!(["api-error"]));
    for (name, wrappers, kind, words) in [
        ("plain.json", &whole, "trailing-comma", ""),
        ("plain_quotes.json", &whole, "python-literal", ""),
        ("json_mode.json", &whole, "python-literal", ""),
        ("plain_truncated_input.json", &whole, "truncated", "token limit"),
        ("length.json", &whole, "truncated", "token limit"),
        ("json_schema_length.json", &whole, "truncated", "token limit"),
        ("stream.sse", &streamed, "unquoted-key", ""),
        ("stream_length.sse", &streamed, "truncated", "token limit"),
        ("error_context.json", &error, "api-error", "exceeds the available context size"),
        ("error_no_messages.json", &error, "api-error", "invalid_request_error"),
        ("error_bad_body.json", &error, "api-error", "server_error"),
    ] {
        let bytes = case(&format!("api/{name}"));
        assert_eq!(&inspect(&bytes)["wrappers"], wrappers, "{name}");
        assert!(message(&bytes, kind).contains(words), "{name}");
    }
    assert_eq!(inspect(&case("api/plain.request.json"))["wrappers"], json!([]));
    let closed = inspect_with(&case("api/length.json"), &["--raw"]);
    assert_eq!((&closed["wrappers"], &closed["findings"]), (&json!([]), &json!([])));
}

#[test]
fn a_cut_says_who_made_it() {
    let (stream, whole) =
        (case("api/stream_length.sse"), String::from_utf8(case("api/length.json")).unwrap());
    assert!(message(&stream[..stream.len() / 2], "truncated").contains("stream was dropped"));
    assert!(message(whole.replace("length", "stop").as_bytes(), "truncated").contains("stopped normally"));
    assert!(message(&whole.as_bytes()[..100], "truncated").contains("wrapper itself is cut"));
    assert!(message(&case("single/form-pydantic-error.txt"), "truncated").contains("cannot be recovered"));
    let parsed = json!({"type": "message", "content": [{"type": "tool_use", "input": {"n": 12}}], "stop_reason": "max_tokens"});
    assert!(message(parsed.to_string().as_bytes(), "truncated").contains("token limit"));
}

#[test]
fn an_empty_text_gets_the_wrappers_words_alone() {
    let error = json!({"error": {"message": "Slow down", "type": "rate_limit_error"}});
    let said = message(format!("HTTP/2 429\r\n\r\n{error}").as_bytes(), "api-error");
    assert!(said.starts_with("the API sent an error") && said.ends_with("Slow down)"), "{said}");
}

#[test]
fn unwrapping_explains_a_stream_against_what_was_logged() {
    let payload = "{\n  \"city\": \"Malmö\",\n  \"stops\": [1, 2, 3]\n}";
    let reply = format!("Here it is:\n```json\n{payload}\n```\n");
    let delta = |piece: &str| json!({"type": "text_delta", "text": piece});
    let streams = [
        (
            "openai-chat",
            events(&reply, 5, |piece| json!({"choices": [{"delta": {"content": piece}}]}))
                + "data: [DONE]\n\n",
        ),
        (
            "openai-completion",
            events(
                &reply,
                5,
                |piece| json!({"object": "text_completion", "choices": [{"text": piece, "finish_reason": null}]}),
            ),
        ),
        (
            "openai-responses",
            events(
                &reply,
                5,
                |piece| json!({"type": "response.output_text.delta", "output_index": 0, "delta": piece}),
            ),
        ),
        (
            "anthropic",
            events(
                &reply,
                5,
                |piece| json!({"type": "content_block_delta", "index": 0, "delta": delta(piece)}),
            ),
        ),
        ("gemini", events(&reply, 5, gemini)),
        (
            "ollama",
            chunks(&reply, 5, |piece| {
                format!("{}\n", json!({"model": "m", "response": piece, "done": false}))
            }),
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (api, stream) in streams {
        for (logged, steps) in [(reply.clone(), 1), (reply.replace('\n', "\r\n"), 2), (payload.into(), 2)] {
            std::fs::write(folder.path().join("capture"), &stream).unwrap();
            std::fs::write(folder.path().join("logged"), &logged).unwrap();
            for files in [["capture", "logged"], ["logged", "capture"]] {
                let mut command = cargo_bin_cmd!("fencescope");
                let output = command.current_dir(&folder).args(["compare", "--json"]).args(files).output();
                let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
                let explanation = &report["explanation"];
                let chain = explanation["steps"].as_array().unwrap_or_else(|| panic!("{api} {logged:?}"));
                assert_eq!(explanation["verified"], true, "{api}: {explanation:#}");
                assert_eq!(
                    (&chain[0]["name"], chain.len()),
                    (&json!("unwrap"), steps),
                    "{api}: {explanation:#}"
                );
                assert!(chain[0].to_string().contains(api), "{api}: {explanation:#}");
            }
        }
    }
}

/// Stands before the planted fault while wrappers are put around it, and is taken out last. No
/// wrapper escapes it, so it marks the right raw byte without sharing any logic with the product.
const MARK: char = '~';

fn python_repr(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\r', "\\r");
    format!("'{}'", escaped.replace('\u{a0}', "\\xa0"))
}

/// As Python's `json.dumps` writes it.
fn ascii(value: &Value) -> String {
    let unit =
        |unit: u16| if unit < 0x80 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    value.to_string().encode_utf16().map(unit).collect()
}

fn chunks(text: &str, size: usize, line: impl Fn(&str) -> String) -> String {
    let mut pieces = vec![String::new()];
    for character in text.chars() {
        let piece = pieces.last_mut().unwrap();
        piece.push(character);
        if character != MARK && piece.chars().count() >= size {
            pieces.push(String::new());
        }
    }
    pieces.iter().map(|piece| line(piece)).collect()
}

fn events(text: &str, size: usize, event: impl Fn(&str) -> Value) -> String {
    chunks(text, size, |piece| format!("data: {}\n\n", ascii(&event(piece))))
}

fn chat(text: &str) -> Value {
    json!({"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]})
}

fn anthropic(text: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": [{"type": "text", "text": text}]})
}

fn gemini(text: &str) -> Value {
    json!({"candidates": [{"content": {"parts": [{"text": text}]}}]})
}

type Wrap = fn(&str, usize) -> String;

/// Each wrapper, by the name that the report must include.
const WRAPPERS: [(&str, Wrap); 25] = [
    ("openai-chat", |text, _| format!("{:#}", chat(text))),
    ("openai-chat", |text, _| {
        ascii(
            &json!({"choices": [{"message": {"content": null, "tool_calls": [{"function": {"name": "f", "arguments": text}}]}}]}),
        )
    }),
    ("openai-chat", |text, size| {
        events(text, size, |piece| json!({"choices": [{"delta": {"content": piece}}]}))
    }),
    ("openai-chat", |text, size| {
        events(
            text,
            size,
            |piece| json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}}]}),
        )
    }),
    ("openai-completion", |text, _| ascii(&json!({"choices": [{"text": text, "finish_reason": "stop"}]}))),
    ("openai-responses", |text, _| {
        ascii(&json!({"output": [{"type": "message", "content": [{"type": "output_text", "text": text}]}]}))
    }),
    ("openai-responses", |text, size| {
        events(
            text,
            size,
            |piece| json!({"type": "response.function_call_arguments.delta", "output_index": 0, "delta": piece}),
        )
    }),
    ("openai-batch", |text, _| {
        let line =
            |text| ascii(&json!({"custom_id": "a", "response": {"status_code": 200, "body": chat(text)}}));
        format!("{}\n{}\n", line("{}"), line(text))
    }),
    ("anthropic", |text, _| anthropic(text).to_string()),
    ("anthropic", |text, size| {
        let delta = |piece: &str| json!({"type": "input_json_delta", "partial_json": piece});
        events(text, size, |piece| json!({"type": "content_block_delta", "index": 1, "delta": delta(piece)}))
    }),
    ("anthropic-batch", |text, _| {
        ascii(&json!({"custom_id": "a", "result": {"type": "succeeded", "message": anthropic(text)}}))
    }),
    ("gemini", |text, _| format!("{:#}", gemini(text))),
    ("gemini", |text, size| events(text, size, gemini)),
    ("ollama", |text, _| ascii(&json!({"model": "m", "response": text, "done": true}))),
    ("ollama", |text, size| {
        chunks(text, size, |piece| format!("{}\n", json!({"message": {"content": piece}, "done": false})))
    }),
    ("openai-chat", |text, size| {
        chunks(text, size, |piece| {
            let event = format!("{:#}", json!({"choices": [{"delta": {"content": piece}}]}));
            format!("data: {}\r\n\r\n", event.replace('\n', "\r\ndata: "))
        })
    }),
    ("docker-log", |text, _| {
        let record =
            |line| ascii(&json!({"log": line, "stream": "stdout", "time": "2026-03-02T10:14:07Z"})) + "\n";
        text.split_inclusive('\n').map(record).collect()
    }),
    ("http", |text, _| format!("HTTP/1.1 200 OK\r\nServer: x\r\n\r\n{text}")),
    ("quoted-string", |text, _| {
        format!("time=2026-03-02T10:14:07Z level=warn reply={} took=3s\n", ascii(&json!(text)))
    }),
    ("python-repr", |text, _| format!("2026-03-02 10:14:07,123 WARNING can't use {}\n", python_repr(text))),
    ("python-repr", |text, _| {
        format!("ChatCompletion(id='c', choices=[Choice(message=Message(content={}))])", python_repr(text))
    }),
    ("node-dump", |text, _| {
        let pieces: Vec<String> = text.split_inclusive('\n').map(python_repr).collect();
        format!("{{\n  role: 'assistant',\n  content: {}\n}}\n", pieces.join(" +\n    "))
    }),
    ("jsonl", |text, _| {
        format!("{}\n{}\n", json!({"ts": 1, "reply": "{\"a\": 1}"}), ascii(&json!({"ts": 2, "reply": text})))
    }),
    ("escaped-newlines", |text, _| text.replace('\n', "\\n")),
    ("escaped-newlines", |text, _| ascii(&json!(text)).trim_matches('"').into()),
];

/// What may stand around any wrapper.
const OUTER: [fn(&str) -> String; 4] = [
    str::to_owned,
    |text| format!("HTTP/2 200\r\n\r\n{text}"),
    |text| format!("ERROR:root:bad body {}\n", python_repr(text)),
    |text| format!("[10:14:07] gave up on {}", json!(format!("WARN got {}", python_repr(text)))),
];

/// Each encoding that has the characters for this text.
fn encodings(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let marked = format!("\u{feff}{text}");
    let mut all = vec![text.into(), marked.as_str().into()];
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        all.extend([utf16(text, order), utf16(&marked, order)]);
    }
    let (western, _, lossy) = encoding_rs::WINDOWS_1252.encode(text);
    all.extend((!lossy).then(|| western.into_owned()));
    all
}

/// Plants a fault, and expects it at the mark in each encoding, and in gzip.
fn find_planted(marked: &str, kind: &str, wrapper: Option<&str>) -> Result<(), TestCaseError> {
    let before = &marked[..marked.find(MARK).unwrap()];
    let text = marked.replace(MARK, "");
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    let offsets = encodings(before).into_iter().map(|bytes| bytes.len());
    for (bytes, offset) in
        encodings(&text).into_iter().zip(offsets).chain([(encoder.finish().unwrap(), before.len())])
    {
        let report = inspect(&bytes);
        let start = finding(&report, kind).map(|found| &found["span"][0]);
        prop_assert_eq!(
            start,
            Some(&json!(offset)),
            "{} in {}: {}",
            report["encoding"],
            marked,
            report["findings"]
        );
        let wrappers = report["wrappers"].as_array().unwrap();
        prop_assert!(
            wrapper.is_none_or(|name| wrappers.contains(&json!(name))),
            "{:?} for {}",
            wrappers,
            marked
        );
    }
    Ok(())
}

/// A payload with one marked fault, and its kind.
fn faulty_payload() -> impl Strategy<Value = (String, &'static str)> {
    let faults = select(vec![
        ("[1~,]", "trailing-comma"),
        ("~True", "python-literal"),
        ("~\u{a0}1", "invisible-character"),
        ("~“a”", "smart-quotes"),
        ("\"a~\\d\"", "invalid-escape"),
        ("~'b'", "single-quotes"),
    ]);
    let words = select(vec!["plain", "café ", "😀青", "it's", "a \"b\"", "c:\\d", "x\ny", "{z}"]);
    let members = prop::collection::vec(words, 1..4);
    (faults, members, any::<bool>()).prop_map(|((fault, kind), words, is_fenced)| {
        let members: String = words
            .iter()
            .enumerate()
            .map(|(index, word)| format!("  \"k{index}\": {},\n", json!(word)))
            .collect();
        let payload = format!("{{\n{members}  \"fault\": {fault}\n}}");
        (if is_fenced { format!("Result:\n```json\n{payload}\n```") } else { payload }, kind)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_planted_fault_is_found_at_its_raw_byte((payload, kind) in faulty_payload(), size in 1..12_usize, turn in 0..OUTER.len()) {
        find_planted(&payload, kind, None)?;
        for (index, (name, wrap)) in WRAPPERS.iter().enumerate() {
            // Inside quotes, a written `\n` is a fault of the text and no wrapper.
            let outer = OUTER[if *name == "escaped-newlines" { 0 } else { (index + turn) % OUTER.len() }];
            find_planted(&outer(&wrap(&payload, size)), kind, Some(name))?;
        }
    }
}
