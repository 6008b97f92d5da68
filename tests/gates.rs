//! `check`, `lint` and `extract`, through the real binary.
#![cfg(test)]

use std::fs;

use assert_cmd::Command;
use serde_json::{Value, json};

const KEYS: &str = "--keys=name:str,path:str,dry_run:bool";
const GOOD: &str = r#"{"name":"a","path":"/x","dry_run":false}"#;

/// Runs with `input` on stdin, in which `~` stands for three backticks. Returns the exit code, stdout and stderr.
fn run(arguments: &[&str], input: &str) -> (i32, String, String) {
    run_on_bytes(arguments, input.replace('~', "```").as_bytes())
}

fn run_on_bytes(arguments: &[&str], input: &[u8]) -> (i32, String, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_fencescope")).args(arguments).write_stdin(input).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

fn report(arguments: &[&str], input: &str) -> Value {
    serde_json::from_str(&run(&[arguments, &["--json"]].concat(), input).1).unwrap()
}

#[test]
fn check_prints_its_lines_to_the_letter() {
    let long = format!("é\r\n\x1b{}", "x".repeat(100));
    let cases = [
        (GOOD.to_owned(), "shape=raw bytes=40 body_bytes=40\nok\n".to_owned()),
        (format!("\u{feff}~json\n{GOOD}\n~\n"), "shape=fenced bytes=56 body_bytes=40\nok\n".into()),
        (format!("~json\r\n{GOOD}\r\n~\r\n"), "shape=fenced bytes=56 body_bytes=41\nok\n".into()),
        (
            "~\n{\n\"a\": 1,}\n~".into(),
            "shape=fenced bytes=18 body_bytes=10\n\
             json_error=Illegal trailing comma before end of object: line 2 column 7 (char 8)\nhead={\\n\"a\": 1,}\n"
                .into(),
        ),
        (
            long,
            format!(
                "shape=raw bytes=105 body_bytes=105\njson_error=Expecting value: line 1 column 1 (char 0)\nhead=é\\r\\n‹ESC›{}\n",
                "x".repeat(76)
            ),
        ),
        (String::new(), "shape=raw bytes=0 body_bytes=0\njson_error=Expecting value: line 1 column 1 (char 0)\nhead=\n".into()),
        ("[1]".into(), "shape=raw bytes=3 body_bytes=3\nschema_error=root is not an object\n".into()),
        (
            r#"{"z":0,"dry_run":"false","name":null,"b\n":NaN}"#.into(),
            "shape=raw bytes=47 body_bytes=47\nschema_error=wrong type for name: NoneType; missing key: path; \
             wrong type for dry_run: str; unexpected keys: b\\n, z\n"
                .into(),
        ),
    ];
    for (input, lines) in cases {
        assert_eq!(
            run(&["check", KEYS, "-"], &input),
            (i32::from(!lines.ends_with("ok\n")), lines, String::new())
        );
    }
}

#[test]
fn check_takes_any_consumer_and_warns_when_nothing_was_read() {
    let prose = "Sure:\n~json\n{}\n~\nBye";
    for consumer in ["anchored+go", "langchain", "pydantic-ai", "first-fence+jq"] {
        let (code, lines, _) = run(&["check", "--consumer", consumer, "-"], prose);
        assert!(code == 0 && lines.starts_with("shape=fenced bytes=24 "), "{consumer}: {lines}");
    }
    let (code, _, warning) = run(&["check", "--consumer=first-fence+jq", "-"], "{}");
    assert_eq!(
        (code, warning.as_str()),
        (0, "fencescope: -: first-fence+jq1.8 accepts, but returns nothing\n")
    );
}

#[test]
fn several_files_get_headings_and_a_missing_one_stops_nothing() {
    let (plain, comma) = ("tests/cases/single/fence-plain.txt", "tests/cases/single/trailing-comma.txt");
    let (code, lines, _) = run(&["check", plain, comma], "");
    let headings: Vec<&str> = lines.lines().filter(|line| line.starts_with("==>")).collect();
    assert_eq!((code, headings), (1, vec![&*format!("==> {plain} <=="), &format!("==> {comma} <==")]));

    let (code, lines, error) = run(&["check", "missing", plain], "");
    assert!(code == 2 && lines.ends_with("ok\n") && error.starts_with("fencescope: missing: "), "{error}");
    let files = &report(&["lint", "missing", plain], "")["files"];
    assert_eq!((files[0]["error"].is_string(), &files[1]["ok"]), (true, &json!(true)));
}

#[test]
fn a_schema_is_held_by_every_gate() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.json");
    fs::write(&path, r#"{"properties": {"n": {"type": "integer"}}}"#).unwrap();
    let (schema, input) = (format!("--schema={}", path.display()), "~json\n{\"n\": \"1\"}\n~");
    let message = r#"/n: "1" is not of type "integer""#;
    assert!(run(&["check", &schema, "-"], input).1.ends_with(&format!("\nschema_error={message}\n")));
    assert_eq!(
        report(&["check", &schema, "-"], input)["files"][0]["schema_errors"][0]["span"],
        json!([14, 17])
    );
    assert_eq!(run(&["lint", &schema, "-"], input).1, format!("-:2:7: {message}\n"));
    assert_eq!(
        run(&["extract", &schema, "-"], input),
        (1, String::new(), format!("fencescope: -:2:7: refused: {message}\n"))
    );
    fs::write(&path, "{").unwrap();
    assert_eq!(run(&["check", &schema, "tests/cases/single/fence-plain.txt"], "").0, 2);
}

#[test]
fn lint_names_each_broken_rule_at_its_place() {
    let cases = [
        ("~json\n{\"a\": 1}\n~\nAll done; see the log.\n", ""),
        ("\n~\n[1]\n~\n~sh\nls f.{a,b}\n~\n", ""),
        ("{\"a\": 1}", "fenced 1:1"),
        ("Verdict:\n~json\n{\"a\": 1}\n~", "first 1:1"),
        ("~json\n{\"a\": 1}\n~\nSee f.{a,b} }", "bare-brace 4:7, bare-brace 4:13"),
        ("~json\n{\"a\": 1,}\n~", "valid 2:8"),
        ("~json\n{\"a\": 1}\n", "fenced 1:1"),
        ("~json {\"a\": 1}~", "fenced 1:1"),
        ("~json\n{\"a\": \"~\"}\n~", "consumer 2:8"),
        ("~json\n{\"a\": 1}\n~\n~json\n{\"a\": 2}\n~", "single 5:1"),
        ("So:\n{\"a\": 1}\nin f.{a,b}", "first 1:1, fenced 2:1, consumer 3:6, bare-brace 3:6"),
        ("No.", "valid 1:1"),
    ];
    for (input, expected) in cases {
        let report = report(&["lint", "-"], input);
        let problems = report["files"][0]["problems"].as_array().unwrap().iter();
        let found: Vec<String> = problems
            .map(|problem| {
                format!("{} {}:{}", problem["rule"].as_str().unwrap(), problem["line"], problem["column"])
            })
            .collect();
        assert_eq!(found.join(", "), expected, "{input:?}");
        assert_eq!(run(&["lint", "-"], input).0, i32::from(!expected.is_empty()));
    }
    let lines = run(&["lint", "--consumer=instructor", "-"], "~json\n{\"a\": 1}\n~\nSee [1].").1;
    assert!(
        lines.starts_with("-:4:1: ") && lines.ends_with("instructor returns [1], which is not the payload\n"),
        "{lines}"
    );
}

#[test]
fn lint_says_when_its_list_is_cut() {
    let input = format!("~json\n{{}}\n~\n{}", "a {x} ".repeat(1200));
    assert!(run(&["lint", "-"], &input).1.ends_with("and 200 more problems; --all lists them\n"));
    assert_eq!(run(&["lint", "--all", "-"], &input).1.lines().count(), 1200);
}

#[test]
fn extract_prints_the_exact_bytes() {
    for (input, payload) in [
        ("So: { \"a\" :\t1.0 }\nin f.{a,b}", "{ \"a\" :\t1.0 }"),
        ("<think>{\"a\": 0}</think>~json\r\n{\r\n\"a\": \"~\"}\r\n~", "{\r\n\"a\": \"```\"}"),
        ("> ~json\n> [1,\n>  2]\n> ~", "[1,\n 2]"),
    ] {
        assert_eq!(run(&["extract", "-"], input), (0, payload.into(), String::new()));
    }
    assert_eq!(run_on_bytes(&["extract", "-"], b"\xff\xfe[\0\"\0\xe9\0\"\0]\0").1, "[\"é\"]");
    assert_eq!(report(&["extract", "-"], "~\n[1]\n~")["payload"]["span"], json!([4, 7]));
}

#[test]
fn extract_never_repairs_or_picks() {
    for (input, place) in [
        ("{\"a\": {\"b\": 1}, \"c\": \"cut", "1:26"),
        ("{\"a\": NaN}", "1:7"),
        ("{\"a\": 1}{\"a\": 2}", "1:9"),
        ("{\"a\": 1}, \"dry_run\": true}", "1:8"),
        ("~json\n{\"a\": 1}\n~\nor\n~json\n{\"a\": 2}\n~", "6:1"),
        ("<think>{\"a\": 0}", "1:1"),
        ("", "1:1"),
    ] {
        let (code, payload, reason) = run(&["extract", "-"], input);
        assert_eq!((code, payload.as_str(), reason.lines().count()), (1, "", 1), "{input:?}");
        assert!(reason.starts_with(&format!("fencescope: -:{place}: refused: ")), "{reason}");
    }
    for gate in [&["extract", "-"][..], &["check", "--consumer=anchored+strict", "-"]] {
        assert_eq!(run_on_bytes(gate, b"[\"caf\xe9\"]").0, 1);
        assert_eq!(run_on_bytes(gate, b"Voil\xe0: {\"a\": 1}").0, 0);
    }
}

#[test]
fn a_refused_input_is_kept_whole_under_its_hash() {
    let folder = tempfile::tempdir().unwrap();
    let rejects = folder.path().join("new/rejects");
    let arguments = ["extract", "--save-rejects", rejects.to_str().unwrap(), "-"];
    assert_eq!(["[1]", "abc", "abc"].map(|input| run(&arguments, input).0), [0, 1, 1]);
    let kept = rejects.join("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad.txt");
    assert_eq!((fs::read(&kept).unwrap(), fs::read_dir(&rejects).unwrap().count()), (b"abc".to_vec(), 1));
    let (code, _, error) = run(&["extract", "--save-rejects", kept.to_str().unwrap(), "-"], "abc");
    assert!(
        code == 2 && error.contains("refused") && error.ends_with("is a file, not a folder\n"),
        "{error}"
    );
}

#[test]
fn gates_unwrap_only_when_asked() {
    let response = |content: &str| {
        json!({"object": "chat.completion", "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": content}}]})
            .to_string()
    };
    let (good, bad) = (response("~json\n{\"a\": 1}\n~"), response("{\"a\": 1,}"));
    assert_eq!(run(&["extract", "-"], &bad).1, bad);
    assert_eq!(run(&["extract", "--unwrap", "-"], &good).1, "{\"a\": 1}");
    assert_eq!(run(&["check", "--unwrap", "-"], &good).1, "shape=fenced bytes=20 body_bytes=8\nok\n");
    assert_eq!(
        report(&["extract", "--unwrap", "-"], &bad)["refusal"]["span"][0],
        json!(bad.find(",}").unwrap())
    );
    assert_eq!([&good, &bad].map(|input| run(&["lint", "--unwrap", "-"], input).0), [0, 1]);
    assert_eq!(run(&["check", "--max-size=4", "-"], "[100]").0, 2);
}

#[test]
fn a_tools_schema_is_held_and_its_formats_are_binding_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tool.json");
    fs::write(&path, r#"{"name": "w", "input_schema": {"properties": {"when": {"format": "date-time"}}}}"#)
        .unwrap();
    let (schema, input) = (format!("--schema={}", path.display()), r#"{"when": "next Tuesday"}"#);
    let message = r#"/when: "next Tuesday" is not a "date-time""#;
    let (code, stdout, stderr) = run(&["check", &schema, "-"], input);
    assert!(code == 0 && stdout.ends_with("\nok\n") && stderr.contains(message), "{stdout}{stderr}");
    for (command, flag, wanted) in
        [("check", "--formats", 1), ("inspect", "--formats", 1), ("inspect", "--all", 0)]
    {
        let (code, stdout, _) = run(&[command, &schema, flag, "-"], input);
        assert!(code == wanted && stdout.contains(message), "{stdout}");
    }
}

#[test]
fn extract_refuses_a_mention_or_a_fragment_and_says_which() {
    for (input, reason) in [
        ("The function returns {} when empty.", "only mentioned"),
        ("name: x\ntags: [\"a\"]\nage: 3", "only one value"),
        ("search(query=\"x\", filters={\"a\": 1})", "only one argument"),
        ("~json\n{\"a\": 1}\n~\n, \"b\": 2}", "only a beginning"),
    ] {
        let (code, stdout, stderr) = run(&["extract", "-"], input);
        assert!(code == 1 && stdout.is_empty() && stderr.contains(reason), "{input}: {stderr}");
    }
    for handed_over in ["Here is the JSON {\"a\": 1} let me know", "got reply {\"a\": 1} in 3 ms"] {
        assert_eq!(run(&["extract", "-"], handed_over).1.trim(), "{\"a\": 1}");
    }
}

#[test]
fn with_no_argument_and_no_terminal_the_help_is_plain_text() {
    let (code, _, help) = run(&[], "");
    assert!(
        code == 2 && help.contains("I have an error") && !help.contains("ESC") && !help.contains('\x1b'),
        "{help}"
    );
}
