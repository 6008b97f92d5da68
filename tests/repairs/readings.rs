//! Texts that invite a guess, through the commands that must not vouch for one.

use serde_json::{Value, json};

use super::{Desk, Ran};

const LOST_QUOTE: &str = "{\n  \"note\": \"Leave it at the door.\n  \"floor\": \"4\"\n}\n";
const LOST_BRACKET: &str = r#"{"grid": [[7, 8, [9]], "done": true}"#;

/// `~` stands for three backticks.
fn run(text: &str, command: &str) -> Ran {
    Desk::with(&[("a", &text.replace('~', "```"))]).run(&format!("{command} a"))
}

#[test]
fn a_clear_reading_is_written() {
    for (text, value) in [
        (LOST_QUOTE, json!({"note": "Leave it at the door.", "floor": "4"})),
        ("{sizes: [3, 5, sold: false}", json!({"sizes": [3, 5], "sold": false})),
        (
            r#"{"m": "\frac{a}{b} = \sqrt{c}\nor \times 3"}"#,
            json!({"m": "\\frac{a}{b} = \\sqrt{c}\nor \\times 3"}),
        ),
        (r#"{"s": "don\'t"}"#, json!({"s": "don't"})),
        (r"{'mass': '2\xa0g'}", json!({"mass": "2\u{a0}g"})),
        (r#"{""k"":""v""}"#, json!({"k": "v"})),
    ] {
        assert_eq!(run(text, "repair").json(), value, "{text}");
    }
}

#[test]
fn only_a_repair_without_any_doubt_is_told_to_be_used() {
    assert!(run("{'a': 1,}", "repair").stderr.contains("Use it."));
    for text in [LOST_QUOTE, "{a: b}", r#"["say "hi" now"]"#, r#"["\d \frac"]"#] {
        let ran = run(text, "repair");
        assert!(ran.code == 0 && ran.stderr.contains("Next: Check"), "{}", ran.stderr);
    }
}

#[test]
fn a_guess_is_not_written() {
    for text in [
        r#"["x, "y", "z"]"#,
        LOST_BRACKET,
        r#"{"user\_id": 7}"#,
        "[2 000 000]",
        r#"{"total": -1,250.00}"#,
        "{\"tags\": [\n#red,\n#blue\n]}",
        r#"{"paid": true, "due": }"#,
        "{\"ids\": [4, 5,\n// rest omitted\n]}",
        "{\"plan\": \"Hm.\nWait.\n\n~json\n{\"plan\": \"Go.\", \"n\": 2}\n~\n",
    ] {
        let ran = run(text, "repair");
        assert_eq!((ran.code, &*ran.stdout), (1, ""), "{text}");
    }
}

#[test]
fn several_readings_are_shown_and_a_schema_settles_them() {
    let schema = r#"{"properties": {"grid": {"minItems": 2, "items": {"type": "array", "items": {"type": "integer"}}}}}"#;
    let desk = Desk::with(&[
        ("a", LOST_BRACKET),
        ("schema", schema),
        ("b", r#"{"grid": [[7, 8], [9]], "done": true}"#),
    ]);
    insta::assert_snapshot!(desk.run("repair a").stderr);
    let refusal: Value = serde_json::from_str(&desk.run("repair a --json").stderr).unwrap();
    assert_eq!(refusal["verdict"], "ambiguous");
    let review = desk.run("review a b --json");
    assert_eq!((review.code, &review.json()["verdict"]), (1, &json!("ambiguous")));
    assert_eq!(review.json()["readings"], refusal["readings"]);

    assert_eq!(desk.run("repair a --schema schema").stdout, desk.read("b"));
    assert_eq!(desk.run("review a b --schema schema").code, 0);
}

#[test]
fn a_repair_that_breaks_the_contract_does_not_pass() {
    let desk = Desk::with(&[("a", "{'n': 1}"), ("b", r#"{"n": 1}"#)]);
    let refused = desk.run("repair a --keys n:str");
    assert_eq!((refused.code, &*refused.stdout), (1, ""));
    let review = desk.run("review a b --keys n:str --json");
    assert_eq!((review.code, &review.json()["verdict"]), (1, &json!("faithful")));
    assert!(review.json()["contract_error"].as_str().unwrap().contains("wrong type"));
}

#[test]
fn the_headline_names_what_matters_most() {
    for (text, flags, kind, words) in [
        (LOST_QUOTE, "", "unclosed-string", "closing quote is missing"),
        (
            "{\"plan\": \"Hm.\n\n~json\n{\"plan\": \"Go.\"}\n~\n",
            "--consumer python",
            "restart",
            "second attempt",
        ),
        (r#"{"m": "\sqrt{2} is about one po"#, "", "truncated", "the text ends"),
        (r#"{"m": "\sqrt{2} is about one po"#, "--consumer python", "truncated", "the text ends"),
        ("Sure:\n{\"a\": 1,}", "--consumer python", "trailing-comma", "a comma"),
        ("~ json\n[1]\n~\n", "--consumer fence-or-braces+python", "markdown-fence", "a space"),
    ] {
        let report = run(text, &format!("inspect {flags}")).stdout;
        assert!(report.split("Next:").next().unwrap().contains(words), "{report}");
        let desk = Desk::with(&[("a.jsonl", &format!("{}\n", json!({"text": text.replace('~', "```")})))]);
        let survey = desk.run(&format!("survey a.jsonl --text text {flags}")).stdout;
        assert!(survey.contains(kind), "{survey}");
    }
    let twice = run("~json\n[\"a\"]\n~\nOnce more:\n~json\n[\"a\"]\n~\n", "inspect").stdout;
    assert!(twice.lines().next().unwrap().contains("the same value"), "{twice}");
}

#[test]
fn extract_takes_no_fragment_and_no_mention() {
    for text in [
        r#"{"js": "if (a) { log("}") }", "ok": true}"#,
        "~json\n{\n  \"who\": {\"id\": 3}}\n  \"sum\": 20\n}\n~\n",
        "the end of it.\n\", \"pages\": 12, \"links\": [] }",
    ] {
        let ran = run(text, "extract");
        assert_eq!((ran.code, &*ran.stdout), (1, ""), "{text}");
    }
    for before in
        ["It returns `[{}]`.\n\n", "It prints:\n~\n\"ok\"\n~\nSo:\n", "~json\n{\"n\":1}\n~\nAgain:\n"]
    {
        assert_eq!(run(&format!("{before}~json\n{{\"n\": 1}}\n~\n"), "extract").json(), json!({"n": 1}));
    }
}
