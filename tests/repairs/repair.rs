use serde_json::{Value, json};

use super::{Desk, case};

#[test]
fn a_faithful_repair_is_written_and_reviewed() {
    let desk = Desk::with(&[("a", "{'sku': 'K-20', qty: 2, 'tags': [None,],}\n")]);
    let ran = desk.run("repair a");
    assert_eq!((ran.code, &*ran.stdout), (0, "{\"sku\": \"K-20\", \"qty\": 2, \"tags\": [null]}\n"));
    assert!(ran.stderr.contains("faithful") && ran.stderr.contains("trailing-comma ×2"), "{}", ran.stderr);
    let with_json = desk.run("repair a --json");
    let report: Value = serde_json::from_str(&with_json.stderr).unwrap();
    assert_eq!(
        (&report["verdict"], &report["written"], with_json.stdout),
        (&json!("faithful"), &json!(true), ran.stdout)
    );
}

#[test]
fn an_incomplete_repair_is_written_only_on_request() {
    let desk = Desk::with(&[("a", r#"{"tool": "remove_dir", "path": "/srv/cache"#)]);
    let refused = desk.run("repair a");
    assert_eq!((refused.code, &*refused.stdout), (1, ""));
    insta::assert_snapshot!(refused.stderr);
    let allowed = desk.run("repair a --allow-incomplete");
    assert_eq!((allowed.code, &*allowed.stdout), (0, r#"{"tool": "remove_dir", "path": "/srv/cache"}"#));
}

#[test]
fn nothing_is_written_where_a_value_would_be_lost_or_changed() {
    for (text, words) in [
        (r#"{"a": 1}{"a": 2}"#, "dropped 1 value"),
        (r#"{"a": NaN}"#, "byte 6 (1:7), NaN is not a JSON number"),
        ("I cannot do that.", "no JSON"),
        ("", "no JSON"),
    ] {
        let ran = Desk::with(&[("a", text)]).run("repair a --allow-incomplete");
        assert_eq!((ran.code, &*ran.stdout), (1, ""), "{text}");
        assert!(ran.stderr.contains(words), "{}", ran.stderr);
    }
}

#[test]
fn a_wrapper_is_opened_only_on_request() {
    let desk = Desk::with(&[]);
    desk.write("a", case("api/json_mode.json"));
    assert_eq!(desk.run("repair a").stdout, desk.read("a"));
    let inner = desk.run("repair a --unwrap");
    assert!(inner.json().get("choices").is_none() && inner.stdout.contains("false"), "{}", inner.stdout);
}

#[cfg(unix)]
#[test]
fn another_repairer_passes_the_same_gate() {
    let desk = Desk::with(&[
        ("a", r#"{"a": 1,}"#),
        ("fenced", "```json\n{\"a\": 1}\n```\n"),
        ("padded", r#"{"a": 1, "b": null}"#),
    ]);
    let outcome = |command: &str| {
        let ran = desk.run(&format!("repair a --allow-incomplete --run '{command}'"));
        (ran.code, ran.stdout)
    };
    assert_eq!(outcome("tr -d ,"), (0, r#"{"a": 1}"#.into()));
    assert_eq!(outcome("cat fenced"), (0, "{\"a\": 1}\n".into()));
    assert_eq!(outcome("cat padded"), (1, String::new()));
    assert_eq!(outcome("cat"), (1, String::new()));
    desk.run("repair a --run 'echo broke >&2; exit 3'").assert_trouble("exit 3: broke");
    desk.run("repair a --run 'sleep 9' --timeout 0.1").assert_trouble("no reply within 0.1 s");
}
