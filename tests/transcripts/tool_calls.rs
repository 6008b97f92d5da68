//! Tool calls left as text, and valid JSON of the wrong shape.

use serde_json::json;

use crate::{called, exchanges, parts, run, said, tool};

const CALL: &str = "<tool_call>\n{\"name\": \"f\", \"arguments\": {\"n\": 1}}\n</tool_call>";

#[test]
fn each_case_gets_its_right_answer() {
    crate::cases::check_cases("tool-calls");
}

#[test]
fn a_call_left_in_chat_fails_unless_it_is_only_shown_or_was_answered() {
    let chat = |reply: &str, next: &str| json!({"messages": [said("user", "Go."), said("assistant", reply), said("user", next)]});
    let left = chat(&format!("I will.\n{CALL}"), "Well?");
    assert_eq!(parts(&left)[1], "2 model rejected");
    let report = run("inspect --json", &[&left]).json();
    assert_eq!(report["parts"][1]["cause"]["kind"], "tool-call-markup");
    assert_eq!(report["calls_in_text"][0]["arguments"], json!({"n": 1}));
    assert!(report["answer"]["next"].as_str().unwrap().contains("--tool-call-parser hermes"));

    let shown = chat(&format!("Like this:\n```\n{CALL}\n```"), "Thanks.");
    assert_eq!(parts(&shown)[1], "2 model prose");
    assert_eq!(run("inspect --json", &[&shown]).json()["calls_in_text"], json!([]));
    assert_eq!(parts(&chat(CALL, "<tool_response>1</tool_response>"))[1], "2 model prose");
}

#[test]
fn extract_takes_no_parameter_for_the_payload() {
    let refused = run("extract", &[&"<function=f>\n<parameter=a>\n[22, 23]\n</parameter>\n</function>"]);
    assert_eq!((refused.code, refused.stdout.as_str()), (1, ""));
    assert_eq!(run("extract", &[&CALL]).json()["name"], "f");
}

#[test]
fn a_transcripts_own_schema_is_explained_and_the_fix_validated_again() {
    let log = |arguments: &str| {
        exchanges(&[said("user", "Go."), called("f", arguments)], &json!({"tools": [tool("f")]}))
    };
    for arguments in [r#"{"properties": {"n": 1}}"#, r#"[{"n": 1}]"#] {
        let report = run("inspect --json", &[&log(arguments)]).json();
        assert_eq!(report["parts"][1]["cause"]["kind"], "wrong-nesting", "{arguments}");
        let verdicts = [0, 1].map(|row| report["what_if"][row]["contract_holds"].clone());
        assert_eq!(verdicts, [false, true], "{arguments}");
    }
    let report = run("inspect --json", &[&log(r#"{"N": "one"}"#)]).json();
    assert_eq!(report["what_if"][1]["fixes"], json!(["rename-keys"]));
    assert_eq!(report["what_if"][1]["contract_holds"], false);
}
