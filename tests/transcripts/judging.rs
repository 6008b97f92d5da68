//! Which parts are judged, and by what.

use serde_json::{Value, json};

use crate::{called, exchanges, lines, parts, response, result, run, said, tool};

fn status(prompt: &str, reply: &str, flags: &str) -> String {
    let report =
        run(&format!("inspect --json{flags}"), &[&json!([said("user", prompt), said("assistant", reply)])])
            .json();
    report["parts"][1]["status"].as_str().unwrap().into()
}

#[test]
fn chat_is_judged_only_when_json_was_asked_for_or_plainly_attempted() {
    let shown = "Here it is:\n```json\n{\"name\": \"kiln\", \"private\": true,}\n```";
    for (prompt, reply, flags, wanted) in [
        ("Hi", "Hello.", "", "prose"),
        ("Hi", "[Read this](x) first.", "", "prose"),
        ("Fix my package.json", shown, "", "prose"),
        ("Hi", "Example: {\"a\": …}", "", "prose"),
        ("Answer in JSON.", shown, "", "rejected"),
        ("Hi", "{\"a\": 1,}", "", "rejected"),
        ("Hi", "Verdict: {\"a\": 1,}", "", "rejected"),
        ("Hi", "<think>Hm.</think>\n{a: 1}", "", "rejected"),
        ("Hi", "{\"a\": 1}", "", "ok"),
        ("Hi", "Hello.", " --keys a:int", "rejected"),
        ("Hi", "Hello.", " --consumer python", "rejected"),
    ] {
        assert_eq!(status(prompt, reply, flags), wanted, "{prompt} / {reply}");
    }
}

#[test]
fn a_response_format_binds_the_reply_to_its_request() {
    let format = json!({"type": "json_schema", "json_schema": {"name": "x", "schema": tool("f")["function"]["parameters"]}});
    let log = |reply: &str| {
        exchanges(&[said("user", "Go"), said("assistant", reply)], &json!({"response_format": format}))
    };
    for (reply, wanted) in
        [("No.", "2 model rejected"), ("{\"n\": \"1\"}", "2 model contract"), ("{\"n\": 1}", "2 model ok")]
    {
        assert_eq!(parts(&log(reply))[1], wanted);
    }
}

#[test]
fn requests_under_way_at_once_lend_no_reply_the_wrong_schema() {
    let request = |prompt: &str, format: Value| json!({"model": "m", "messages": [said("user", prompt)], "response_format": format});
    let log = lines([
        request("Chat", json!({"type": "text"})),
        request("Count", json!({"type": "json_object"})),
        response(&said("assistant", "Hello."), "stop"),
        response(&said("assistant", "{\"n\": 1}"), "stop"),
    ]);
    assert_eq!(parts(&log)[2..], ["3 model prose", "4 model ok"]);
}

#[test]
fn a_call_goes_to_the_parser_whole_whatever_the_consumer() {
    let history = json!([said("user", "Go"), called("f", "```json\n{}\n```")]);
    for line in ["inspect --consumer langchain", "check --unwrap", "survey"] {
        assert_eq!(run(line, &[&history]).code, 1, "{line}");
    }
    assert_eq!(run("lint --unwrap", &[&json!([said("user", "Go"), called("f", "{\"n\": 1}")])]).code, 0);
}

#[test]
fn tool_narrows_a_command_and_its_contract() {
    let log = lines([
        said("user", "Go"),
        called("f", "{\"n\": 1}"),
        called("g", "{\"s\": \"x\",}"),
        said("assistant", "Done."),
    ]);
    for command in ["inspect", "check", "lint", "extract", "survey"] {
        assert_eq!(run(&format!("{command} --tool f --keys n:int"), &[&log]).code, 0, "{command}");
        assert_eq!(run(&format!("{command} --tool f --keys n:str"), &[&log]).code, 1, "{command}");
        assert_eq!(run(&format!("{command} --tool g"), &[&log]).code, 1, "{command}");
    }
    for command in ["inspect", "survey"] {
        let missing = run(&format!("{command} --tool h"), &[&log]);
        assert!(
            missing.code == 2 && missing.stderr.contains("no call to h"),
            "{command}: {}",
            missing.stderr
        );
    }
}

#[test]
fn broken_json_in_a_result_is_mentioned_and_fails_nothing() {
    let history = json!([said("user", "Go"), called("f", "{}"), result("f", "{\"rows\": [1, 2")]);
    let inspected = run("inspect", &[&history]);
    assert!(
        inspected.answer().starts_with("! Turn 3's result of f holds broken JSON"),
        "{}",
        inspected.answer()
    );
    assert_eq!(inspected.code, 0);
    assert_eq!(run("inspect --json", &[&history]).json()["parts"][2]["cause"]["kind"], "truncated");
}

#[test]
fn a_suspect_value_in_any_part_takes_the_tick_away() {
    let history = json!([said("user", "Go"), called("f", "{}"), called("g", "{\"n\": 1, \"n\": 2}")]);
    let answer = run("inspect", &[&history]).answer();
    assert!(answer.starts_with('!') && answer.contains("turn 3's call to g"), "{answer}");
}

#[test]
fn a_schema_that_cannot_be_used_is_not_passed_over_in_silence() {
    let tools = json!([{"name": "f", "parameters": {"$ref": "#/$defs/gone"}}]);
    let answer =
        run("inspect", &[&json!({"tools": tools, "messages": [said("user", "Go"), called("f", "{}")]})])
            .answer();
    assert!(answer.starts_with("! The schema for turn 2's call to f was not checked"), "{answer}");
}

#[test]
fn a_call_to_a_tool_that_was_not_offered_gets_no_tick() {
    let log = |name: &str| {
        exchanges(&[said("user", "Go"), called(name, "{\"n\": 1}")], &json!({"tools": [tool("météo")]}))
    };
    assert!(
        run("inspect", &[&log("meteo")]).answer().contains("names a tool that its request does not offer")
    );
    assert!(run("inspect", &[&log("météo").replacen('é', "\\u00e9", 1)]).answer().starts_with('✓'));
}

#[test]
fn the_next_move_names_a_setting_or_a_consumer_that_returns_the_payload() {
    let next =
        |text: &dyn std::fmt::Display| run("inspect --json", &[text]).json()["answer"]["next"].to_string();
    let slip = r#"{"n": "a "b" c"}"#;
    assert!(next(&slip).contains("Turn on JSON mode"));
    assert!(
        next(&exchanges(&[said("user", "Go."), called("f", slip)], &json!({})))
            .contains("Make the tool strict")
    );
    let asked = json!({"response_format": {"type": "json_object"}});
    assert!(
        next(&exchanges(&[said("user", "Go."), said("assistant", slip)], &asked)).contains("server enforces")
    );

    for text in ["```json\n{\"n\": 1}\n```", "So: {\"n\": 1} in {x}"] {
        assert!(
            next(&text).contains("`fencescope extract`") && !next(&text).contains('+'),
            "{}",
            next(&text)
        );
        assert_eq!(run("extract", &[&text]).code, 0);
    }
    assert!(!next(&"```json\n{\"n\": 1,}\n```").contains("this payload"));
}

#[test]
fn a_survey_and_the_gates_make_the_same_remarks() {
    let tools = json!([{"name": "f", "parameters": {"type": "objct"}}]);
    let log = exchanges(&[said("user", "Go"), called("f", "{}")], &json!({"tools": tools})).repeat(3);
    let answer = run("survey", &[&log]).answer();
    assert!(answer.starts_with('!') && answer.contains("3 with a schema that cannot be used"), "{answer}");
    assert!(run("check --unwrap", &[&log]).stderr.contains("was not checked"));
}
