//! Errors: on their own, beside the bytes, and beside a log.

use serde_json::{Value, json};

use crate::{Run, lines, run, run_in, said};

const TRACEBACK: &str = "Traceback (most recent call last):\n  File \"app.py\", line 3, in <module>\n    \
                         data = json.loads(reply or '{\"a\": }')\n";
const AT_START: &str = "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)";

fn beside(text: &str, error: &str, more: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a"), text).unwrap();
    run_in(folder.path(), &[&["inspect", "a", "--error", error], more].concat())
}

#[track_caller]
fn assert_says(run: &Run, words: &str) {
    assert!(run.answer().contains(words), "no `{words}` in: {}", run.answer());
}

/// What real parsers and frameworks printed, with the inputs that they were given.
fn samples(are_wrappers: bool) -> impl Iterator<Item = Value> {
    let rows = include_str!("../cases/errors/messages.jsonl").lines();
    let rows = rows.map(|line| serde_json::from_str::<Value>(line).unwrap());
    rows.filter(move |row| row["message"].is_string() && (row["case"] == "wrapper") == are_wrappers)
}

#[test]
fn each_case_gets_its_right_answer() {
    crate::cases::check_cases("errors");
}

#[test]
fn a_real_message_names_its_parser_and_its_cause_and_finds_its_byte() {
    for row in samples(false) {
        let [parser, message, input, case] =
            ["parser", "message", "input", "case"].map(|key| row[key].as_str().unwrap());
        let kind = match case {
            "fence" => "markdown-fence".into(),
            "cut_in_string" | "long_cut" => "truncated".into(),
            "inner_quote" => "unescaped-quote".into(),
            "raw_newline" => "control-character".into(),
            "nan" => "non-finite-number".into(),
            "ascii_line2" | "non_ascii_line2" => "syntax".into(),
            other => other.replace('_', "-"),
        };
        let error = &run("inspect --json", &[&message]).json()["error"];
        // Bun has this one message in common with Node.
        let wanted = if message == "Unexpected end of JSON input" { "node" } else { parser };
        assert!(error["parser"].as_str().is_some_and(|name| wanted.starts_with(name)), "{row}\n{error}");
        let says_nothing = message == "Syntax error" || message.starts_with("Use JsonReader");
        let is_named = error["causes"].as_array().unwrap().contains(&json!(kind));
        assert!(is_named || says_nothing, "{row}\n{error}");

        let report = beside(input, message, &["--json"]).json();
        let has_place = message.contains("column") || message.contains("LineNumber");
        assert_ne!(report["error_match"], "none", "{row}");
        if has_place {
            assert_ne!(report["error_match"], "unknown", "{row}");
            assert_eq!(report["error"]["causes"][0], kind, "{row}");
        }
    }
}

#[test]
fn a_frameworks_error_gives_up_its_reply_or_its_fields() {
    for row in samples(true) {
        let (message, input) = (row["message"].as_str().unwrap(), row["input"].as_str().unwrap());
        let text = row["exception"].as_str().map_or(message.into(), |name| format!("{name}: {message}\n"));
        let done = run("inspect --json", &[&text]);
        let report = done.json();
        assert!(done.code == 1 && !report["error"]["causes"][0].is_null(), "{row}\n{}", report["answer"]);
        if serde_json::from_str::<Value>(input).is_ok() {
            let names_field = report["error"]["fields"][0]["path"] == "qty";
            assert_eq!(names_field, message.contains("qty") && !message.contains("Adapter"), "{row}");
            assert!(report["answer"].to_string().contains("valid"), "{row}");
        } else if message.contains("oops") && !message.starts_with("1 validation") {
            let at = |finding: &Value| usize::try_from(finding["span"][0].as_u64().unwrap()).unwrap();
            let mut findings = report["findings"].as_array().unwrap().iter();
            assert!(findings.any(|finding| text[at(finding)..].starts_with("oops")), "{row}");
        }
    }
}

#[test]
fn a_traceback_is_never_taken_for_a_reply() {
    for (text, words) in [
        (format!("{TRACEBACK}{AT_START}"), "an empty reply or body; a Markdown fence"),
        (format!("{TRACEBACK}{AT_START}").replace('\n', "\r\n"), "an empty reply"),
        (format!("```\n{TRACEBACK}{AT_START}\n```"), "an empty reply"),
        (
            "<anonymous_script>:1\n{\"a\":1,}\n       ^\n\nSyntaxError: Expected double-quoted property name in JSON at position 7".into(),
            "That points to a trailing comma",
        ),
        ("parse error: Invalid numeric literal at line 2, column 0".into(), "first: a Markdown fence"),
        (format!("{TRACEBACK}KeyError: 'choices'"), "no message of a JSON parser that we know: KeyError"),
        (
            format!("{TRACEBACK}TypeError: the JSON object must be str, bytes or bytearray, not dict"),
            "already parsed",
        ),
        (
            "SyntaxError: \"undefined\" is not valid JSON\n    at JSON.parse (<anonymous>)".into(),
            "an empty field",
        ),
        (
            "SyntaxError: Unexpected token ']', ...\"\"a\", \"bc\",], \"k\": 12\"... is not valid JSON"
                .into(),
            "trailing comma",
        ),
        (
            "\"Error: bad body: Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON\"".into(),
            "an HTML page",
        ),
        (
            format!(
                "{{'a': 1}}\n{TRACEBACK}JSONDecodeError: Expecting property name enclosed in double quotes: line 1 column 2 (char 1)"
            ),
            "has the reply: single quotes",
        ),
    ] {
        let done = run("inspect", &[&text]);
        assert_says(&done, words);
        assert_eq!((done.code, run("check", &[&text]).code), (1, 1), "{text}");
    }
    let report = run("inspect --json", &[&format!("{TRACEBACK}{AT_START}")]).json();
    assert_eq!((&report["payload"], &report["findings_total"]), (&Value::Null, &json!(1)));
    assert!(run("demo error", &[]).answer().ends_with("`fencescope record -o run.jsonl -- COMMAND`"));
}

#[test]
fn a_reply_that_talks_about_an_error_is_still_a_reply() {
    for text in [
        "The error `Expecting value: line 1 column 1 (char 0)` comes from an empty body.".into(),
        "Unexpected end of JSON input usually means that the body was cut.".into(),
        "I got Extra data: line 2 column 1 (char 9) when I tried.\n{\"ok\": false}".into(),
        "Extra data was attached to the ticket, and nobody read it.".into(),
        "Meeting notes\n  at 10:30 we start\n  at 11:00 we stop".into(),
        format!("Analysis of the crash\n\n{TRACEBACK}KeyError: 1\n\nVerdict: {{\"bug\": true}}"),
        "The form has a validation error for the email field.".into(),
        format!("{AT_START}\n\nThis error means that the text was empty."),
        format!("Here is what happened:\n```\n{TRACEBACK}{AT_START}\n```\nCheck the body."),
        json!({"summary": AT_START, "trace": TRACEBACK}).to_string(),
        format!("Result:\n```json\n{}\n```", json!({"summary": AT_START, "trace": TRACEBACK})),
        format!("Result: {}", json!({"summary": AT_START})),
        format!("Result:\n{:#}", json!({"summary": format!("got {AT_START}")})),
        format!("Result: {}", json!({"trace": TRACEBACK.repeat(3000)})),
        json!([{"code": "invalid_import", "path": "a.py", "message": "unused"}]).to_string(),
    ] {
        assert_eq!(run("inspect --json", &[&text]).json()["error"], Value::Null, "{text}");
    }
}

#[test]
fn only_a_modelled_message_rules_the_bytes_out() {
    for (error, wanted) in [
        ("Extra data: line 9 column 1 (char 99)", "none"),
        ("invalid character '<' looking for beginning of value", "none"),
        ("Extra data", "unknown"),
        ("could not read the verdict", "unknown"),
        ("'x' is an invalid start of a value. LineNumber: 7 | BytePositionInLine: 2.", "unknown"),
    ] {
        assert_eq!(beside("{\"a\": 1,}", error, &["--json"]).json()["error_match"], wanted, "{error}");
        assert_says(
            &beside("{\"a\": 1,}", error, &[]),
            if wanted == "none" { "not the bytes" } else { "comma" },
        );
    }
}

#[cfg(unix)]
#[test]
fn the_users_own_parser_can_give_the_error() {
    let own = ["--run", "echo 'verdict is missing' >&2; exit 1"];
    assert_says(&beside("{}", "verdict is missing", &own), "Your parser gives exactly that error");
    assert_says(&beside("{}", "something else", &own), "but your parser rejects it");
}

#[test]
fn a_logs_turn_is_found_by_the_message_or_the_time() {
    let log = "2026-03-02 10:00:00 INFO reply='{\"a\": 1,}'\n2026-03-02 10:05:00 INFO reply='{\"a\": 1 2}'\n\
               2026-03-02 10:10:00 INFO reply='{\"b\": 1 2}'\n2026-03-02 10:15:00 INFO reply='{\"a\": 1}'\n";
    let comma = "Expecting ',' delimiter: line 1 column 9 (char 8)";
    for (error, part, words) in [
        (comma.into(), 2, "also fits turn 3's reply"),
        (format!("2026-03-02 10:10:01 ERROR failed\n{TRACEBACK}{comma}"), 3, "nearest to the error's time"),
        ("2026-03-02 10:05:02 ERROR no verdict".into(), 2, "chosen only as the last before the time"),
    ] {
        assert_eq!(beside(log, &error, &["--json"]).json()["part"], part, "{error}");
        assert_says(&beside(log, &error, &[]), words);
    }
    let chat = lines([
        said("user", "Go."),
        said("assistant", "{\"a\": 1}"),
        said("user", "Again."),
        said("assistant", "No."),
    ]);
    assert_eq!(beside(&chat, AT_START, &["--json"]).json()["part"], 4);
}

#[test]
fn a_clipped_copy_in_a_log_counts_unless_the_whole_is_there() {
    let error = "2026-03-02 10:00:01 ERROR 1 validation error for Trip\n  Invalid JSON: EOF while parsing a string at \
                 line 1 column 58 [type=json_invalid, input_value='{\"stops\": [\"Old Mill\", \"...\"Lower Quay\", \
                 \"Fern Hol', input_type=str]\n";
    let parts = |reply: &str| crate::parts(&format!("2026-03-02 10:00:00 INFO reply='{reply}'\n{error}"));
    assert_eq!(parts("{\"a\": 1}"), ["1 unknown ok", "2 unknown rejected"]);
    assert_eq!(
        parts(r#"{"stops": ["Old Mill", "Ash Lane", "Lower Quay", "Fern Hol"#),
        ["1 unknown rejected"]
    );
}

#[test]
fn an_error_that_is_cut_anywhere_still_gets_an_answer() {
    let mut rng = fastrand::Rng::with_seed(12);
    for row in samples(true).chain(samples(false).step_by(6)) {
        let characters: Vec<char> = row["message"].as_str().unwrap().chars().collect();
        let cut = rng.usize(..characters.len());
        for piece in [&characters[..cut], &characters[cut..]] {
            let text = format!("ValueError: {}", String::from_iter(piece));
            assert_eq!(run("inspect", &[&text]).code, 1, "{text}");
        }
    }
}

fn node(line: &str, caret: usize, message: &str) -> String {
    format!(
        "<anonymous_script>:1\n{line}\n{}^\n\nSyntaxError: {message}\n    at JSON.parse (<anonymous>)\n",
        " ".repeat(caret)
    )
}

#[test]
fn the_answer_says_no_more_and_no_less_than_the_error_shows() {
    let limit = "LengthFinishReasonError: Could not parse response content as the length limit was reached";
    let escape = "JSONDecodeError: Invalid \\escape: line 1 column 9 (char 8)";
    let key = "JSONDecodeError: Expecting property name enclosed in double quotes: line 1 column 2 (char 1)";
    let comma = "Expected ',' or '}' after property value in JSON at position 11";
    for (text, words) in [
        (node("```json", 0, "Unexpected token '`', \"```json\n{\"\"... is not valid JSON"), "points to a Markdown fence"),
        (node("undefined", 0, "\"undefined\" is not valid JSON"), "an empty field"),
        (node(r#"{"a": "so "hi" ok"}"#, 11, comma), "points to an unescaped quote"),
        (node(r#"{"a": "x, "b": 1}"#, 11, comma), "a closing quote that is missing"),
        ("Unexpected token 'N', \"None of th\"... is not valid JSON".into(), "first: prose before"),
        ("Unexpected token 'd', \"database e\"... is not valid JSON".into(), "first: prose before"),
        ("Unexpected token 'd', \"data: {\"id\"... is not valid JSON".into(), "points to a stream's framing"),
        ("invalid character 'ï' after object key:value pair".into(), "first: full-width punctuation"),
        (format!("Failed to raise invoice: {AT_START}"), "an empty reply"),
        (format!("{limit}\nretrying\n{escape}"), "a backslash"),
        (format!("{limit}\n\nDuring handling of the above exception:\n\n{escape}"), "the token limit"),
        (format!("{TRACEBACK}psycopg2.ProgrammingError: Syntax error"), "no message of a JSON parser"),
        (format!("RuntimeError: Error parsing chunk: {key}"), "In a stream's event"),
        (format!("{TRACEBACK}{}", AT_START.replace("json.decoder", "requests.exceptions")), "first: an HTML page"),
        (
            "1 validation error for Job\nretries\n  Input should be a valid integer [type=int_parsing, \
             input_value='unexpected end of JSON input', input_type=str]".into(),
            "The JSON was valid",
        ),
        (
            r#"2026/03/02 10:00:00 DEBU sending messages="[{Role:user Content:Go} {Role:tool Content:failed: unexpected end of JSON input}]""#.into(),
            "ran out of text",
        ),
        (
            r#"level=WARN msg="gemma4 tool call parsing failed" error="invalid character '\\'' looking for beginning of value" content="call:f{a:<|\"|>x<|\"|>,b:'y'}""#.into(),
            "Gemma 4 markup",
        ),
        (
            "ERROR Could not parse the given text to the desired target type:{\"$schema\": \"s\"} into class a.B\n\
             MismatchedInputException: Cannot deserialize value of type `a.B` from Object value".into(),
            "the schema itself",
        ),
    ] {
        let done = run("inspect", &[&text]);
        assert_says(&done, words);
        assert_eq!(done.code, 1, "{text}");
    }
    let rustc =
        run_in(".".as_ref(), &["--error", "error[E0063]: missing field `name` in initializer of `Job`"]);
    assert_says(&rustc, "no message of a JSON parser");
}

#[test]
fn an_error_that_was_written_as_json_gets_no_tick() {
    for record in [
        json!({"name": "SyntaxError", "message": "Unexpected end of JSON input"}),
        json!({"level": "ERROR", "msg": "bad reply", "error": AT_START}),
        json!({"level": 50, "err": {"message": "Unexpected end of JSON input"}}),
        json!({"levelname": "ERROR", "exc_info": format!("{TRACEBACK}{AT_START}")}),
    ] {
        for text in [
            record.to_string(),
            format!("{record:#}"),
            lines([json!({"level": "info", "msg": "up"}), record]),
        ] {
            let done = run("inspect", &[&text]);
            assert_says(&done, "an empty reply");
            assert_eq!(done.code, 1, "{text}");
        }
    }
    for reply in
        [json!({"severity": "error", "message": AT_START}), json!({"level": "error", "msg": "disk full"})]
    {
        assert_says(&run("inspect", &[&reply]), "✓");
    }
}

#[test]
fn a_long_quoted_reply_does_not_hide_the_message() {
    let text =
        format!("{TRACEBACK}OutputParserException: Invalid json output: {{a: \"{}\"}}", "x".repeat(300_000));
    let report = run("inspect --json", &[&text]).json();
    assert_eq!(report["error"]["framework"], "LangChain");
    assert!(report["limits"].to_string().contains("256 KiB"));
}

#[test]
fn no_command_takes_a_tracebacks_own_braces_for_a_reply() {
    let text = format!("{TRACEBACK}{AT_START}");
    for command in ["repair", "lint", "extract", "survey"] {
        let done = run(command, &[&text]);
        let printed = done.stdout + &done.stderr;
        assert!(done.code != 0 && printed.contains("an error message, not a reply"), "{command}: {printed}");
    }
}

#[test]
fn gates_explain_a_wrong_shape() {
    for command in ["check", "lint", "extract"] {
        let done = run(&format!("{command} --keys tags:list"), &[&json!({"tags": "[1]"})]);
        assert!(
            done.code == 1 && (done.stdout + &done.stderr).contains("JSON-encoded into a string"),
            "{command}"
        );
    }
}

#[test]
fn a_validators_error_finds_the_turn_that_has_its_values() {
    let log = lines(
        [json!({"age": 1}), json!({"age": "old"}), json!({})]
            .map(|reply| json!({"response": reply.to_string()})),
    );
    let pydantic =
        |details: &str| format!("1 validation error for P\nage\n  Wrong [type={details}, input_type=str]");
    for (error, part) in [
        (pydantic("int_parsing, input_value='old'"), 2),
        (pydantic("missing, input_value={}"), 3),
        (
            r#"[{"code": "invalid_type", "path": ["age"], "message": "Expected number, received string"}]"#
                .into(),
            2,
        ),
    ] {
        assert_eq!(beside(&log, &error, &["--json"]).json()["part"], part, "{error}");
    }
    assert_says(
        &beside(&log, &pydantic("int_parsing, input_value='new'"), &[]),
        "No turn could be tied to that error",
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.jsonl"), &log).unwrap();
    let plain = run_in(folder.path(), &["a.jsonl", "--error", &pydantic("int_parsing, input_value='old'")]);
    assert_says(&plain, "Turn 2's reply has the values");
}

#[test]
fn an_error_that_no_turn_gives_leaves_no_tick() {
    let none = "TypeError: the JSON object must be str, bytes or bytearray, not NoneType";
    let (ask, silence) = (said("user", "Hi"), json!({"role": "assistant", "content": null}));
    let after_json = [ask.clone(), said("assistant", "{\"a\": 1}"), said("user", "More"), silence.clone()];
    for (turns, words) in
        [(&[ask.clone(), silence][..], "Turn 2 has no text"), (&after_json, "Turn 4 has no text")]
    {
        let done = beside(&crate::exchanges(turns, &json!({})), none, &[]);
        assert_says(&done, words);
        assert!(!done.answer().starts_with('✓'), "{}", done.answer());
    }
    let done = beside(
        &lines([ask, said("assistant", "Hello.")]),
        "Expecting ':' delimiter: line 9 column 2 (char 80)",
        &[],
    );
    assert!(!done.answer().starts_with('✓'), "{}", done.answer());
}
