use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::finding::{Finding, Kind};
use crate::source::Span;
use crate::testing::{any_transcript, document, seeded};

pub fn opened(text: impl AsRef<[u8]>) -> Option<Transcript> {
    read(&crate::source::decode(&View::raw(text.as_ref().to_vec())).view).filter(|read| !read.is_document)
}

/// Each part as `wrappers | label | ending | text`.
pub fn summary(text: impl AsRef<[u8]>) -> Vec<String> {
    let Some(opened) = opened(text) else { return Vec::new() };
    let line = |part: &Part| {
        let names: Vec<&str> = part.wrappers.iter().map(|wrapper| wrapper.name()).collect();
        let text = String::from_utf8_lossy(part.view.text());
        format!("{} | {} | {} | {text}", names.join(" "), part.label(), part.ending.name())
    };
    opened.parts.iter().map(line).collect()
}

/// Each unread place as `fails: reason` or `odd: reason`.
pub fn unread(text: impl AsRef<[u8]>) -> Vec<String> {
    let line = |unread: Unread| format!("{}: {}", if unread.fails { "fails" } else { "odd" }, unread.reason);
    opened(text).into_iter().flat_map(|opened| opened.unread).map(line).collect()
}

#[track_caller]
pub fn check(cases: &[(&str, &[&str])]) {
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
fn a_long_text_may_come_before_the_members_that_tell() {
    let long = "x".repeat(3 << 16);
    let response =
        json!({"content": [{"text": long, "type": "text"}], "role": "assistant", "stop_reason": "end_turn"});
    assert_eq!(opened(response.to_string()).unwrap().parts[0].view.text(), long.as_bytes());
    assert!(opened(json!({"content": long, "title": "t"}).to_string()).is_none());
}

#[test]
fn evidence_refines_a_cut() {
    let explained = |reason: &str| {
        let text = json!({"choices": [{"message": {"content": "[1"}, "finish_reason": reason}]});
        let mut findings = vec![Finding::new(Kind::Truncated, Span::at(2), "an array is open")];
        opened(text.to_string()).unwrap().parts[0].explain(&mut findings);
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
    let deeper = opened(json!({"choices": [{"message": {"content": deep}}]}).to_string()).unwrap();
    assert_eq!(&*deeper.unread[0].reason, "wrappers nested more than 8 deep stay closed");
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

#[test]
fn a_repeat_after_earlier_turns_are_forgotten_is_said_once() {
    let request = |turns: usize| {
        let roles = ["user", "assistant"].into_iter().cycle().take(turns).enumerate();
        let messages =
            Vec::from_iter(roles.map(|(n, role)| json!({"role": role, "content": format!("[{n}]")})));
        wrapper::open(&View::raw(json!({"messages": messages}).to_string().into_bytes())).unwrap()
    };
    let said = |most: usize| {
        let mut conversation = Conversation::default();
        let unread =
            [3, 5].into_iter().flat_map(|turns| conversation.take_remembering(request(turns), most).unread);
        Vec::from_iter(unread.map(|unread| unread.reason.to_string()))
    };
    assert_eq!(said(2), ["only 2 turns are remembered, so a repeated one may count again from here"]);
    assert_eq!(said(5), [""; 0]);
}

#[test]
fn parts_past_the_last_are_unread() {
    let view = View::raw(
        format!("{}\n", json!({"choices": [{"message": {"content": "[1]"}}]})).repeat(3).into_bytes(),
    );
    let transcript = assemble_at_most(&view, wrapper::open(&view).unwrap(), 2);
    assert_eq!(transcript.parts.len(), 2);
    assert!(transcript.unread[0].fails && transcript.unread[0].reason.contains("parts are opened"));
}
