//! A form is recognised whatever its size, or else the answer says where the search ended.

use serde_json::json;

use crate::{called, exchanges, lines, response, result, run, said};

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

#[test]
fn the_bounds_of_a_form_leave_no_tick_on_broken_json() {
    let broken = "{\"a\": 1,}";
    let late_stamp = format!("{} 10:00:01 INFO reply='{broken}'\n", "x".repeat(200));
    let deep = (0..8).fold(json!({"reply": broken}), |inner, _| json!({"data": inner}));
    let mid_line =
        format!("HTTP/1.1 200 OK\nA: b\n\n[1]HTTP/1.1 200 OK\n{}\n{broken}", "X-A: b\n".repeat(600));
    let late_prompt =
        (0..9).map(|_| said("assistant", "Hm.")).chain([said("user", "Go"), called("f", broken)]);
    for text in [
        late_stamp.repeat(2),
        lines([deep.clone(), deep]),
        mid_line,
        json!(Vec::from_iter(late_prompt)).to_string(),
    ] {
        let answer = run("inspect", &[&text]).answer();
        assert!(!answer.starts_with('✓'), "{answer}");
    }
}
