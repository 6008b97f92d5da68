use serde_json::{Value, json};

use crate::{BINARY, case, compare, run};

#[test]
fn the_whole_and_the_payload_each_have_their_stop() {
    let inspected = run(&["inspect", "--json", "-"], "Sure:\r\n```json\r\n{\"é\": [1, 2,]}\r\n```");
    let report = inspected.json();
    assert!(inspected.stdout.starts_with("{\n  \"format\": 1,"));
    assert_eq!(
        (inspected.code, &report["shape"], &report["line_endings"], &report["final_newline"]),
        (1, &json!("fenced-in-prose"), &json!("crlf"), &json!(false))
    );
    assert_eq!(
        report["fences"],
        json!([{"span": [7, 36], "body": [16, 33], "info": "json", "closed": true, "standard": true}])
    );
    assert_eq!(
        (&report["stop"]["byte"], &report["stop"]["found"]),
        (&json!(0), &json!("U+0053 LATIN CAPITAL LETTER S"))
    );
    let stop = json!({"byte": 29, "line": 3, "column": 13, "found": "U+005D RIGHT SQUARE BRACKET", "expected": "a value", "pointer": "/é/2", "open": ["array", "object"]});
    assert_eq!(report["payload"]["stop"], stop);
}

#[test]
fn hashes_are_of_the_file_and_of_the_payload() {
    let empty_object = "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a";
    for text in ["{}\n", "```\n{}\n```", "\u{feff}{}"] {
        assert_eq!(
            run(&["inspect", "--json", "-"], text).json()["payload"]["sha256"],
            empty_object,
            "{text}"
        );
    }
    assert_eq!(run(&["inspect", "--json", "-"], "{}").json()["sha256"], empty_object);
}

#[test]
fn the_printed_reports_of_the_demos() {
    for name in ["hosts", "verdict", "repair", "runs"] {
        let shown = run(&["demo", name], "");
        assert_eq!(shown.code, 0);
        insta::assert_snapshot!(name, shown.stdout);
    }
}

#[test]
fn each_symptom_leads_to_its_layer() {
    let fenced = |json: &str| format!("```json\n{json}\n```\n");
    let keys = ["--keys", "name:str,dry_run:bool"];
    let good = r#"{"name": "a", "dry_run": false}"#;
    let cases: [(String, String, &[&str], &str); 12] = [
        (format!("Sure!\n{good}"), format!("Here you go:\n{good}"), &[], "the text around the payload"),
        (format!("{good}\n"), format!("{good}\n{good}\n"), &[], "the stream or a bad join"),
        (good.into(), good[4..].into(), &[], "the stream or a bad join"),
        (good.into(), fenced(good), &[], "a local helper or editor"),
        (fenced(good), fenced(r#"{"title": "a", "dry_run": false}"#), &keys, "the contract"),
        (good.into(), good[..20].into(), &[], "the stream or a bad join"),
        (good.into(), good[1..].into(), &[], "the stream or a bad join"),
        (good.into(), good.replace("false", "\"false\""), &[], "coercion"),
        (good.into(), good.replace(' ', ""), &[], "a saved derivative"),
        ("[NaN]".into(), "[NaN]".into(), &[], "the parser or its version"),
        (good.into(), good.replace("\"a\"", "\"b\""), &[], "the prompt"),
        (good.into(), format!("\u{feff}{good}"), &[], "the path to the file"),
    ];
    for (a, b, flags, layer) in cases {
        assert_eq!(compare(&a, &b, flags)["diagnosis"][0]["layer"], layer, "{a} {b}");
    }
}

#[test]
fn a_headline_says_all_that_is_known_and_no_more() {
    let headline = |flags: &[&str], text: &str| {
        run(&[&["inspect", "--json", "-"], flags].concat(), text).json()["answer"]["text"].to_string()
    };
    let fenced = "```\n{}\n```";
    assert!(
        headline(&["--error", "Expecting value: line 1 column 1 (char 0)"], fenced)
            .contains("Python 3.13 or Python 3.11 gives exactly")
    );
    assert!(headline(&["--error", "KeyError: 'dry_run'"], "{}").contains("not one that we can check"));
    assert!(headline(&["--run", "exit 1"], "{}").contains("but your parser rejects it"));
    assert!(compare("", "", &[])["answer"]["text"].to_string().contains("no bytes at all"));
    let cut = compare(r#"{"verdict":"approve","n":1}"#, r#"{"verdict":"reject","n"#, &[]);
    assert!(cut["answer"]["text"].to_string().contains("They also differ before that"));
    assert_eq!(run(&["extract", "-"], r#"ice", "o": {"x": 1}}"#).code, 1);
}

#[test]
fn numbers_are_compared_exactly() {
    let same = |a, b| compare(a, b, &[])["same_value"].clone();
    assert_eq!(
        [same("[1.0]", "[1]"), same("[9007199254740993]", "[9007199254740992]"), same("[1]", "[1")],
        [json!(true), json!(false), Value::Null]
    );
}

#[test]
fn a_contract_decides_the_exit_code_and_points_at_bytes() {
    let inspected = run(&["inspect", "--json", "--keys", "ok:bool", "-"], r#"{"ok": "false"}"#);
    assert_eq!((inspected.code, &inspected.json()["schema_errors"][0]["span"]), (1, &json!([7, 14])));
    assert_eq!(run(&["inspect", "--keys", "ok:bool", "-"], r#"{"ok": false}"#).code, 0);
}

#[test]
fn lists_and_messages_stop_at_their_limits_and_say_so() {
    let text = format!("[{}1]", "None,".repeat(1500));
    let report = run(&["inspect", "--json", "-"], text.clone()).json();
    assert_eq!(
        (report["findings"].as_array().unwrap().len(), &report["findings_total"]),
        (1000, &json!(1500))
    );
    assert!(report["limits"].to_string().contains("findings: 1,000 of 1,500"));
    assert_eq!(
        run(&["inspect", "--json", "--all", "-"], text).json()["findings"].as_array().unwrap().len(),
        1500
    );
    let report = run(&["inspect", "--json", "--consumer", "langchain", "-"], "no ".repeat(3000)).json();
    let message = report["verdict"]["message"].as_str().unwrap();
    assert!(message.len() <= 4096 && message.ends_with("see --all]"));
}

#[test]
fn a_transcripts_text_never_reaches_the_terminal() {
    let hostile = "```\x1b]0;x\x07\n{\"\u{9b}2J\u{202e}\": \x1b[2J, \"\r\x08\"}";
    for flags in [&["--plain"][..], &["--json"], &["--consumer", "node"], &["--run", "cat >&2; exit 1"]] {
        let shown = run(&[&["inspect", "-"], flags].concat(), hostile).stdout;
        assert!(
            !shown.is_empty() && !shown.chars().any(|c| c == '\u{202e}' || (c.is_control() && c != '\n')),
            "{shown:?}"
        );
    }
}

#[test]
fn what_cannot_be_read_gives_one_line_and_exit_2() {
    let folder = case("api");
    let mut cases = vec![
        (vec!["inspect", "gone\x1b.json"], "gone‹ESC›.json: no such file"),
        (vec!["compare", &folder, "-"], "is a directory"),
        (vec!["--json", "inspect", "-"], "put its flags after it"),
        (vec!["inspect", "--part", "2", "-"], "no --part 2"),
    ];
    cases.extend(cfg!(unix).then_some((vec!["inspect", "--max-size", "1M", "/dev/zero"], "--max-size")));
    cases.extend(cfg!(unix).then_some((vec!["inspect", "--run", "no-such-parser", "-"], "no-such-parser")));
    for (arguments, cause) in cases {
        let failed = run(&arguments, "{}");
        assert_eq!(
            (failed.code, failed.stdout.as_str(), failed.stderr.lines().count()),
            (2, "", 1),
            "{}",
            failed.stderr
        );
        assert!(failed.stderr.contains(cause), "{}", failed.stderr);
    }
}

#[cfg(unix)]
#[test]
fn the_users_parser_is_one_more_row() {
    let row = |flags: &[&str]| {
        run(&[&["inspect", "--json", "-", "--run"], flags].concat(), "[1,]").json()["verdicts"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .clone()
    };
    assert_eq!(row(&["grep -q 1"])["accepted"], true);
    let rejected = row(&["echo 'trailing comma at line 1 column 4' >&2; exit 3"]);
    assert_eq!(
        (&rejected["accepted"], &rejected["stop"], &rejected["cause"]["kind"]),
        (&json!(false), &json!(3), &json!("trailing-comma"))
    );
    assert!(row(&["sleep 60", "--timeout", "0.1"])["message"].as_str().unwrap().contains("timed out"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    use std::process::{Command, Stdio};
    let mut child = Command::new(BINARY)
        .args(["inspect", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}
