//! Each limit is reached, and the text, the JSON and the screen say so.

use std::path::Path;

use assert_cmd::Command;
use serde_json::{Value, json};

use crate::BINARY;

/// Makes the files `a`, `b` and so on.
type Inputs = fn() -> Vec<String>;

/// The inputs, the command line, and words that it prints, with `--json` too.
type Row = (Inputs, &'static str, &'static str);

/// These show on the screen as well.
const OF_ONE_FILE: &[Row] = &[
    (many_fences, "inspect a", "so many brackets"),
    (far_rest, "inspect a", "the payload may go on"),
    (
        || vec![format!(r#"As in [the docs], {{"a": [{{}}]}}{}]}}"#, r#", {"i": 1}"#.repeat(12))],
        "inspect a",
        "the payload may go on",
    ),
    (|| vec![rest_after(&"f[0]".repeat(9))], "inspect a", "the payload may go on"),
    (|| vec![quoted_fence(33)], "inspect a", "more than 32 quotes or lists"),
    (|| vec![format!("{}\n{}", "x".repeat(5000), "[\u{0}1\0]\0".repeat(9))], "inspect a", "look like UTF-16"),
    (
        || vec![r#"<tool_call>{"name": "f", "arguments": {"a": 1,}}</tool_call>"#.repeat(70)],
        "inspect a",
        "up to the 64th",
    ),
    (|| vec![comma_after_nans(1100)], "inspect a --consumer python", "the cause may be another"),
    (|| vec![numbers(0..10_001), STRINGS.into()], "inspect a --schema b", "past 10,000 schema errors"),
    (|| vec![deep(129, "1"), STRINGS.into()], "inspect a --schema b", "limit of 128 levels"),
    (|| vec!["[1e99999999999]".into(), STRINGS.into()], "inspect a --schema b", "too long an exponent"),
    (
        || vec![format!("{}{TRACEBACK}", "Traceback (most recent call last):\n".repeat(8000))],
        "inspect a",
        "only 256 KiB",
    ),
    (|| vec![split_event(40)], "inspect a", "only within 32 lines"),
    (
        || {
            vec![format!(
                "{}KeyError: 'a'\n",
                "Traceback (most recent call last):\n  x = f('\\n')\n".repeat(70)
            )]
        },
        "inspect a",
        "only in 64 quoted strings",
    ),
    (many_fields, "inspect a", "only 400 fields"),
    (error_among_many, "inspect a", "only 200 parts"),
    (
        || vec![(0..50).fold(response("{}"), |inner, _| json!({"a": inner})).to_string()],
        "inspect a",
        "more than 48 deep",
    ),
    (interleaved_streams, "inspect a", "more than 256 streams"),
];

const OF_TWO_FILES: &[Row] = &[
    (|| vec![deep(40, "1"), deep(40, "2")], "compare a b", "deeper than 32 levels"),
    (long_insertion, "compare a b", "64 at a time"),
    (
        || ["1", "1.0"].map(|n| replies([format!("[{n}]"), large_string("a")])).into(),
        "compare a b",
        "runs over 1 MiB",
    ),
    (|| vec![large_string("a"), large_string(";;a")], "compare a b", "files over 1 MiB"),
    (
        || vec![replies((0..9).map(|n| format!("[{n}, 1000]"))), "[7, 1000, 3]".into()],
        "compare a b --raw",
        "only the first 6 parts",
    ),
    (edited_and_respaced, "compare a b", "with five edits or more"),
    (many_secrets, "compare a b", "more than 32 secrets"),
    (many_settings, "compare a b", "150 differences in all"),
    (|| vec![numbers(0..60), numbers(101..160)], "review a b", "paired by position"),
    (|| [far_rest(), vec![r#"{"a": "x"}"#.into()]].concat(), "review a b", "the payload may go on"),
];

/// These are checked as text and JSON only.
const OF_OTHER_COMMANDS: &[Row] = &[
    (far_rest, "extract a", "the payload may go on"),
    (
        || {
            vec![format!(
                r#"{{"a": [{{"i": 0}}]}}{}]}}"#,
                String::from_iter((1..3000).map(|n| format!(r#", {{"i":{n}}}"#)))
            )]
        },
        "inspect a",
        "the payload may go on",
    ),
    (many_fields, "survey a", "only 400 fields"),
    (far_rest, "lint a", "the payload may go on"),
    (far_rest, "check a --consumer anchored+python", "the payload may go on"),
    (far_rest, "repair a", "may hold more than the repair shows"),
    (far_rest, "survey a --consumer anchored+python", "searched only up to a limit"),
    (
        || vec![replies([String::from("[1]"), far_rest().remove(0)])],
        "inspect a --consumer anchored+python",
        "met a limit",
    ),
    (|| vec![comma_after_nans(1100)], "survey a --consumer python --records", "the cause may be another"),
    (|| vec![deep(10_001, "1"), "1".into()], "review a b", "10,000 levels"),
    (|| vec!["1".into(), r##"{"$ref": "#"}"##.into()], "inspect a --schema b", "over 32 steps"),
    (|| vec![" ".repeat(17 << 20)], "share a", "16 MiB"),
    (
        || vec!["[1]".into(), "yes | head -c 70000 >&2; false".into()],
        "inspect a --run sh<b --error Boom",
        "last 64 KiB",
    ),
    (|| vec!["[1,]".into()], "repair a --run yes", "the reply is larger than 16,777,216 bytes"),
    (
        || vec![format!(r#"{{"p": "{}", "a": [[1], [2, "b": 1}}"#, "x".repeat(4 << 20))],
        "repair a",
        "too long to try every reading",
    ),
    (
        || ["[1]", "[1,]"].map(|text| replies([text.into()]) + &" ".repeat(1 << 20)).into(),
        "share a b",
        "over 2 MiB together",
    ),
    (
        || vec![format!("[{}1]", "1,".repeat(500_000)), STRINGS.into()],
        "check a --schema b",
        "past 500,000 values",
    ),
    (|| vec![format!("<|python_tag|>f(a={})", deep(70, ""))], "inspect a", "less than 64 levels"),
    (reply_in_late_record, "inspect a", "has no /reply"),
    (Vec::new, "bench --per-class 1001", "1000"),
    (Vec::new, "bench --jobs 65", "64"),
];

const STRINGS: &str = r#"{"items": {"type": "string"}}"#;
const TRACEBACK: &str = "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)\n";

fn many_fences() -> Vec<String> {
    vec!["```json\n{\"a\": \"x```\n".repeat(1000)]
}

/// A quote ends the string too early, and what it should have held is `middle`.
fn rest_after(middle: &str) -> String {
    format!(r#"{{"a": "x"}} {middle}", "ok": false}}"#)
}

fn far_rest() -> Vec<String> {
    vec![rest_after(&"word ".repeat(4000))]
}

fn quoted_fence(depth: usize) -> String {
    ["```json", "{\"a\": 1}", "```"].map(|line| format!("{}{line}\n", "> ".repeat(depth))).concat()
}

/// Python takes each `NaN`, and stops at the comma.
fn comma_after_nans(count: usize) -> String {
    format!("[{}1,]", "NaN,".repeat(count))
}

fn numbers(range: std::ops::Range<usize>) -> String {
    json!(Vec::from_iter(range)).to_string()
}

fn deep(levels: usize, value: &str) -> String {
    format!("{}{value}{}", "[".repeat(levels), "]".repeat(levels))
}

fn large_string(last: &str) -> String {
    format!("[\"{} {last}\"]", "x".repeat(1 << 20))
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn response(text: &str) -> Value {
    json!({"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]})
}

fn replies(texts: impl IntoIterator<Item = String>) -> String {
    lines(texts.into_iter().map(|text| response(&text)))
}

fn error_among_many() -> Vec<String> {
    let texts = std::iter::once("Sorry").chain(["[1 2]"; 250]);
    let log: String =
        texts.map(|text| format!("2026-03-02 10:14:07 INFO raw reply: {}\n", response(text))).collect();
    vec![format!("{log}Traceback (most recent call last):\n{TRACEBACK}")]
}

fn interleaved_streams() -> Vec<String> {
    let chunk = |id: usize, text: &str, reason: Option<&str>| {
        let choice = json!({"index": 0, "delta": {"content": text}, "finish_reason": reason});
        json!({"id": format!("s{id}"), "object": "chat.completion.chunk", "choices": [choice]})
    };
    let starts = (0..257).flat_map(|id| [chunk(id, "[", None), chunk(id, "1", None)]);
    vec![lines(starts.chain((0..257).rev().map(|id| chunk(id, "]", Some("stop")))))]
}

fn split_event(pieces: usize) -> String {
    let event = |text: &str| json!({"choices": [{"index": 0, "delta": {"content": text}}]}).to_string();
    let split = event(&"1|".repeat(pieces)).replace('|', "\n");
    format!("data: {}\n\ndata: {split}\n\ndata: {}\n\ndata: [DONE]\n\n", event("["), event("]"))
}

fn many_fields() -> Vec<String> {
    let mut record = json!({"reply": "{\"a\": 1}"});
    (0..400).for_each(|n| record[format!("field{n}")] = "{name}".into());
    record["last"] = "Here: {\"a\": 1,}".into();
    vec![lines(vec![record; 3])]
}

fn edited_and_respaced() -> Vec<String> {
    let text = |changed: &str, gap: &str| {
        let item =
            |n: usize| format!("\"{n} {}\",", if n % 5000 == 9 { changed } else { "plain" }.repeat(20));
        format!(
            "[{}{gap}{}1]",
            String::from_iter((0..50).map(item)),
            String::from_iter((50..45_000).map(item))
        )
    };
    vec![text("some", ""), text("diff", "\r\n")]
}

fn reply_in_late_record() -> Vec<String> {
    vec![lines(vec![json!({"reply": "{\"a\": 1}"}); 200].into_iter().chain([json!({"other": "text"})]))]
}

/// No turn is unique, so none anchors the alignment.
fn long_insertion() -> Vec<String> {
    let run = |names: &[(&str, usize)]| {
        replies(names.iter().flat_map(|&(name, count)| vec![format!("[\"{name}\"]"); count]))
    };
    vec![run(&[("a", 100), ("end", 1)]), run(&[("new", 100), ("a", 100), ("other end", 1)])]
}

fn many_secrets() -> Vec<String> {
    let document = |value: fn(usize) -> String| {
        Value::from_iter((0..40).map(|n| (format!("key {n}"), value(n)))).to_string()
    };
    vec![document(|n| format!("s{n}ecret")), document(|_| "***".into())]
}

fn many_settings() -> Vec<String> {
    let run = |value: usize| {
        let mut request = Value::from_iter((0..150).map(|n| (format!("option{n}"), value)));
        request["model"] = "m".into();
        request["messages"] = json!([{"role": "user", "content": "Count"}]);
        lines([json!({"request": request, "response": response("[1]")})])
    };
    vec![run(1), run(2)]
}

fn folder_with(inputs: &[String]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in ["a", "b"].into_iter().zip(inputs) {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The exit code, and all that is printed.
fn printed(folder: &Path, line: &str) -> (i32, String) {
    let output = Command::new(BINARY).current_dir(folder).args(line.split(' ')).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), on_one_line(&text))
}

fn assert_said(rows: &[Row], has_screen: bool) {
    for &(inputs, line, words) in rows {
        let folder = folder_with(&inputs());
        let as_json = (!line.contains("--records")).then(|| format!("{line} --json"));
        for line in [line.to_owned()].into_iter().chain(as_json) {
            let (_, said) = printed(folder.path(), &line);
            assert!(said.contains(words), "{line} does not say {words:?}: {said}");
        }
        #[cfg(unix)]
        if has_screen {
            let arguments = line.trim_start_matches("inspect ").trim_start_matches("compare ");
            let line = format!(r#"cd '{}' && exec "$0" {arguments}"#, folder.path().display());
            crate::terminal::Terminal::run(&line)
                .wait_until(|screen| on_one_line(&screen.contents()).contains(words));
        }
    }
}

#[test]
fn limits_of_one_file_are_said() {
    assert_said(OF_ONE_FILE, true);
}

#[test]
fn limits_of_two_files_are_said() {
    assert_said(OF_TWO_FILES, true);
}

#[test]
fn limits_of_the_other_commands_are_said() {
    assert_said(OF_OTHER_COMMANDS, false);
}

#[test]
fn nothing_passes_on_what_a_limit_hid() {
    let folder = folder_with(&[far_rest().remove(0), r#"{"a": "x"}"#.into()]);
    for line in ["extract a", "lint a", "check a --consumer anchored+python", "repair a", "review a b"] {
        assert_eq!(printed(folder.path(), line).0, 1, "{line}");
    }
    let fine_but_for_limit = folder_with(&[quoted_fence(0) + &"> ".repeat(33) + "```sh\n"]);
    let (_, said) = printed(fine_but_for_limit.path(), "inspect a --consumer anchored+python");
    assert!(said.starts_with("! A limit was met, and may hide a fault."), "{said}");
    assert!(printed(folder.path(), "compare a b --json").1.contains(r#""same_value": null"#));
}

#[test]
fn no_limit_is_said_short_of_it_or_where_it_cannot_matter() {
    let rows: [(Vec<String>, &str); 11] = [
        (vec![large_string("a"), large_string("b")], "compare a b"),
        (
            vec![
                format!(
                    "Here:\n```json\n{:#}\n```\nDone",
                    json!({"name": "Ann Lee", "tags": ["a", "b c"], "note": "It’s “fine”.\nOk", "price": 3.0})
                ),
                json!({"name": "Bo", "tags": ["é"], "note": "No, it is not fine", "price": 2}).to_string(),
            ],
            "compare a b",
        ),
        (vec![rest_after("a few words")], "inspect a"),
        (vec![format!("{{\"a\": \"x\"}}\n{}", "Some prose [1] with {braces}. ".repeat(800))], "inspect a"),
        (vec![format!("{{\"a\": \"x\"}}\nSee {}\n\"p\" lies in (0, 1].", "doc[0] ".repeat(10))], "inspect a"),
        (vec![quoted_fence(32)], "inspect a"),
        (vec![TRACEBACK.repeat(300)], "inspect a"),
        (vec![format!("{}\n{}", ">".repeat(70), quoted_fence(0))], "inspect a"),
        (vec![format!("[{}1]", "NaN,".repeat(1100))], "inspect a"),
        ([0, 100].map(|from| replies((from..from + 100).map(|n| format!("[{n}]")))).into(), "compare a b"),
        (vec![deep(40, "1"), deep(40, "1.0")], "compare a b"),
    ];
    for (inputs, line) in rows {
        let (_, said) = printed(folder_with(&inputs).path(), line);
        assert!(!said.contains("Limit:"), "{said}");
    }
}

#[test]
fn a_parser_that_is_ended_gives_no_verdict() {
    let folder = folder_with(&["[1]".into(), "sleep 9".into()]);
    let (_, said) = printed(folder.path(), "inspect a --run sh<b --timeout 0.1");
    assert!(
        said.starts_with("! Nothing here is suspect, but your parser gave no verdict: timed out"),
        "{said}"
    );
}

#[test]
fn a_flood_or_a_long_name_hides_nothing() {
    let call = |last: &str| {
        let call =
            json!({"type": "function", "function": {"name": "n".repeat(300) + last, "arguments": "{}"}});
        json!({"role": "assistant", "tool_calls": [call]}).to_string()
    };
    let mut record = Value::from_iter((0..250).map(|n| (format!("field{n}"), "text")));
    record["reply"] = r#"{"a": 1,}"#.into();
    for (inputs, line, words) in [
        (vec![comma_after_nans(20)], "survey a --consumer python", "trailing-comma"),
        (vec![format!(r#"{{"a": [{}...]}}"#, "01,".repeat(20))], "survey a", "ellipsis"),
        (vec![lines(vec![record; 5])], "survey a", "rejects 5 of 5"),
        (vec![call("a"), call("b")], "compare a b --json", r#""same_value": false"#),
    ] {
        let (_, said) = printed(folder_with(&inputs).path(), line);
        assert!(said.contains(words), "{line} does not say {words:?}: {said}");
    }
}
