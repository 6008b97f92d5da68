//! Two runs, side by side.

use serde_json::{Value, json};

use crate::{Run, called, exchanges, lines, response, result, run, said, tool};

fn messages() -> Vec<Value> {
    vec![
        said("system", "You settle refunds."),
        said("user", "Refund K-20."),
        called("find", "{\"n\": 20}"),
        result("find", "{\"paid\": 10, \"at\": \"2026-03-02T10:14:07.25Z\"}"),
        called("refund", "{\"n\": 10}"),
        result("refund", "queued"),
        said("assistant", "Refunded."),
    ]
}

fn settings() -> Value {
    json!({"model": "m", "max_tokens": 4096, "tools": [tool("find"), tool("refund")]})
}

fn edited(edit: impl FnOnce(&mut Vec<Value>)) -> Vec<Value> {
    let mut messages = messages();
    edit(&mut messages);
    messages
}

/// The printed answer, and the JSON report.
fn compare(a: &str, b: &str) -> (String, Value) {
    (run("compare", &[&a, &b]).answer(), run("compare --json", &[&a, &b]).json())
}

fn against_the_usual(messages: &[Value], settings: &Value) -> (String, Value) {
    compare(&exchanges(&self::messages(), &self::settings()), &exchanges(messages, settings))
}

#[test]
fn ids_times_and_spelling_are_no_difference() {
    let a = exchanges(&messages(), &settings());
    let b = a.replace("id-", "call_").replace("10:14:07.25", "11:00:00.5").replace("\\\": 20", "\\\":20");
    let (answer, report) = compare(&a, &b);
    assert!(answer.starts_with("✓ The runs agree in all 7 turns"), "{answer}");
    assert_eq!((&report["same_value"], &report["divergence"]), (&json!(true), &Value::Null));
}

#[test]
fn the_first_real_divergence_is_named_with_its_layer() {
    let cases = [
        (0, said("system", "You refuse refunds."), "request", Value::Null, "the system prompt differs"),
        (3, result("find", "{\"paid\": 0}"), "tool-result", json!("/paid"), "the result of find differs"),
        (4, called("refund", "{\"n\": 9999}"), "reply", json!("/n"), "/n is 10 in A and 9999 in B"),
        (4, called("find", "{\"n\": 10}"), "reply", Value::Null, "A calls refund and B calls find"),
    ];
    for (index, message, layer, pointer, words) in cases {
        let (answer, report) = against_the_usual(&edited(|messages| messages[index] = message), &settings());
        assert_eq!(
            report["divergence"],
            json!({"a": index + 1, "b": index + 1, "layer": layer, "pointer": pointer})
        );
        assert!(answer.contains(words) && report["same_value"] == false, "{answer}");
    }
}

#[test]
fn turns_stay_aligned_across_a_retry() {
    let retry = [called("refund", "{\"n\": 10,}"), result("refund", "Error: bad JSON")];
    let (answer, report) =
        against_the_usual(&edited(|messages| _ = messages.splice(4..4, retry)), &settings());
    let rows: Vec<Value> = report["turns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["a"], row["b"], row["change"]]))
        .collect();
    assert_eq!(
        json!(rows[3..7]),
        json!([[4, 4, "same"], [null, 5, "only-b"], [null, 6, "only-b"], [5, 7, "same"]])
    );
    assert!(answer.contains("B's call to refund, which A does not have, is rejected"), "{answer}");
}

#[test]
fn a_side_that_fails_leads_even_if_the_runs_part_earlier() {
    let b = edited(|messages| {
        (messages[1], messages[4]) = (said("user", "Refund K-21."), called("refund", "{\"n\": \"10\"}"))
    });
    let (answer, report) = against_the_usual(&b, &settings());
    assert!(answer.starts_with("✗ At turn 5 B's call to refund breaks the contract: /n"), "{answer}");
    assert!(
        answer.contains("first part at turn 2, in the request") && report["divergence"]["a"] == 2,
        "{answer}"
    );
}

#[test]
fn a_lower_token_limit_is_the_next_move_for_a_cut() {
    let mut lower = settings();
    lower["max_tokens"] = 256.into();
    let cut = edited(|messages| _ = messages.splice(4.., [called("refund", "{\"n\": 1")]));
    let b = exchanges(&cut, &lower);
    let (before, last) = b.trim_end().rsplit_once('\n').unwrap();
    let (answer, _) = compare(
        &exchanges(&messages(), &settings()),
        &format!("{before}\n{}", last.replace("\"stop\"", "\"length\"")),
    );
    assert_eq!(
        answer,
        "✗ The runs agree for 4 turns. At turn 5 the token limit cut B's call to refund. B = A → truncate, proven. \
         Next: B sends max_tokens 256 where A sends 4096. Raise it."
    );
}

#[test]
fn a_setting_or_a_schema_that_differs_is_named_though_no_turn_does() {
    let mut other = settings();
    other["min_p"] = 0.1.into();
    other["tools"][1]["function"]["parameters"]["properties"]["n"]["type"] = "number".into();
    let (answer, report) = against_the_usual(&messages(), &other);
    assert!(
        answer.starts_with('!') && answer.contains("min_p 0.1") && answer.contains("tool refund"),
        "{answer}"
    );
    assert_eq!((&report["divergence"]["layer"], &report["same_value"]), (&json!("request"), &json!(false)));
}

#[test]
fn a_run_that_ends_early_says_so() {
    let (answer, _) = compare(&lines(messages()), &lines(messages()[..4].to_vec()));
    assert!(answer.contains("At turn 5 B has ended, and A calls refund"), "{answer}");
}

#[test]
fn a_pair_of_parts_has_its_own_proven_chain() {
    let replies =
        |last: &str| lines(["{\"n\": 1}", last].map(|text| response(&said("assistant", text), "stop")));
    let (answer, report) = compare(&replies("{\"n\": 2}"), &replies("```json\n{\"n\": 2}\n```"));
    assert!(answer.contains("B's reply is rejected") && answer.contains("strip-fence, proven"), "{answer}");
    assert_eq!(report["same_value"], true);
}

#[test]
fn a_lone_reply_is_never_the_same_as_several() {
    let both = lines(["{\"n\": 1}", "{\"n\": 2}"].map(|text| response(&said("assistant", text), "stop")));
    let (answer, report) = compare(&both, "{\"n\": 2}");
    assert!(answer.contains("1 more part had no like") && report["same_value"] == false, "{answer}");
    assert_eq!(run("compare --json --part 2", &[&both, &"{\"n\": 2}"]).json()["same_value"], true);
}

#[test]
fn faithful_covers_every_part() {
    let broken = lines(edited(|messages| {
        (messages[2], messages[4]) = (called("find", "{n: 20}"), called("refund", "{\"n\": 10,}"))
    }));
    let review = |repair: &[Value], flags: &str| -> Run {
        run(&format!("review --json{flags}"), &[&broken, &lines(repair.to_vec())])
    };
    for (repair, verdict) in [
        (messages(), "faithful"),
        (edited(|messages| messages[4] = called("refund", "{\"n\": 99}")), "unfaithful"),
        (edited(|messages| messages[4] = called("refund", "{\"n\": 10,}")), "invalid"),
        (edited(|messages| messages[1] = said("user", "Refund all.")), "unfaithful"),
        (edited(|messages| _ = messages.pop()), "unfaithful"),
    ] {
        let reviewed = review(&repair, "");
        assert_eq!(
            (&reviewed.json()["verdict"], reviewed.code),
            (&json!(verdict), i32::from(verdict != "faithful"))
        );
    }
    assert_eq!(
        review(&edited(|messages| messages[4] = called("refund", "{\"n\": 99}")), " --tool find").code,
        0
    );
}

#[test]
fn a_chosen_part_is_compared_without_the_logs_around_it() {
    let a = exchanges(&messages(), &settings());
    let answer = run("compare --part 3", &[&a, &a.replace("id-", "call_")]).answer();
    assert_eq!(answer, "✓ The two parts are identical.");
}

#[test]
fn a_pasted_error_leads_over_the_first_divergence() {
    let b = edited(|messages| {
        (messages[2], messages[4]) = (called("find", "{\"n\": 2"), called("refund", "{\"n\": 1}x"))
    });
    let answer = run("compare", &[&lines(messages()), &lines(b.clone())]).answer();
    assert!(answer.contains("call to find"), "{answer}");
    let folder = tempfile::tempdir().unwrap();
    for (name, run) in [("a", messages()), ("b", b)] {
        std::fs::write(folder.path().join(name), lines(run)).unwrap();
    }
    let answer = crate::run_in(
        folder.path(),
        &["compare", "a", "b", "--error", "Extra data: line 1 column 9 (char 8)"],
    )
    .answer();
    assert!(
        answer.contains("On B: Turn 5's call to refund") && answer.contains("first part at turn 3"),
        "{answer}"
    );
}

#[test]
fn equal_texts_are_not_enough_to_agree() {
    let two_calls = json!({"role": "assistant", "tool_calls": [called("f", "[1]")["tool_calls"][0], called("g", "[2]")["tool_calls"][0]]});
    let answered = |first: &str, second: &str| {
        lines([said("user", "Go"), two_calls.clone(), result(first, "10"), result(second, "99")])
    };
    let flagged = |is_error: bool| {
        lines([
            said("user", "Go"),
            called("f", "{}"),
            json!({"role": "tool", "content": "?", "is_error": is_error}),
        ])
    };
    let ended = |reason: &str| lines([said("user", "Go"), response(&said("assistant", "Well"), reason)]);
    let sent = |model: &str| json!({"modelId": model, "messages": messages()}).to_string();
    let priced = |price: u32| {
        lines([1, price].map(|price| json!({"ts": price, "price": price, "reply": "{\"n\": 1}"})))
    };
    let sdk_part = |n: u32| {
        json!([said("user", "Go"), {"role": "assistant", "parts": [{"type": "tool-refund", "toolCallId": "1", "input": {"n": n}}]}]).to_string()
    };
    let acted = |n: u32| {
        json!([said("user", "Go"), {"role": "assistant", "content": "On it.", "action": {"n": n}}])
            .to_string()
    };
    let whole = exchanges(&messages(), &settings());
    let (before, last) = whole.trim_end().rsplit_once('\n').unwrap();
    let forgetful = format!("{before}\n{}", last.replace(&format!("{},", messages()[0]), ""));
    for (a, b, words) in [
        (answered("f", "g"), answered("g", "f"), "in B it answers call 2"),
        (flagged(false), flagged(true), "in B it is marked as an error"),
        (ended("stop"), ended("content_filter"), "content_filter"),
        (sdk_part(10), sdk_part(9999), "/n is 10 in A and 9999 in B"),
        (acted(10), acted(9999), "9999"),
        (whole.clone(), forgetful, "in B it is sent without 1 of the earlier parts"),
        (sent("small"), sent("large"), "modelId"),
        (priced(10), priced(9999), "price 9999"),
    ] {
        let (answer, report) = compare(&a, &b);
        assert!(
            answer.contains(words) && !answer.starts_with('✓') && report["same_value"] == false,
            "{answer}"
        );
        assert_eq!(run("review", &[&a, &b]).code, 1, "{words}");
    }
}

#[test]
fn a_review_overlooks_nothing_that_a_comparison_may() {
    let original = lines(messages());
    let thought = edited(|messages| messages[6]["reasoning"] = "Hm.".into());
    for repair in [original.replace("2026-03-02", "2031-03-02"), lines(thought)] {
        assert_eq!(run("review --json", &[&original, &repair]).json()["verdict"], "unfaithful");
    }
    assert_eq!(
        run("review --json", &[&format!("{original}Killed\n"), &original]).json()["verdict"],
        "incomplete"
    );
}

#[test]
fn a_repair_of_one_part_does_not_speak_for_the_rest() {
    let log = lines([said("user", "Go"), called("f", "{n: 1}"), called("g", "{n: 2}")]);
    assert!(run("repair --unwrap", &[&log]).answer().contains("turn 3's call to g is broken too"));
    assert_eq!(run("repair --part 3", &[&log]).json(), json!({"n": 2}));
}
