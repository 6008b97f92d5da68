//! `survey`, through the real binary.
#![cfg(test)]

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Output;
use std::time::{Duration, SystemTime};

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

const FENCED: &str = "Done.\n```json\n{\"ok\": true}\n```\n";
const BARE: &str = "Done: {\"ok\": true}";
const STRAY: &str = "Done: {\"ok\": true} See a.{c,h}.";
/// Monday, 2 March 2026, 10:14:07.
const MONDAY: u64 = 1_772_446_447;
const DAY: u64 = 86_400;

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn run(folder: &Path, arguments: &[&str], stdin: &[u8]) -> Output {
    cargo_bin_cmd!("fencescope").current_dir(folder).args(arguments).write_stdin(stdin).output().unwrap()
}

fn report(folder: &Path, arguments: &[&str]) -> Value {
    let output = run(folder, &[&["survey", "--json"], arguments].concat(), b"");
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn records(output: &Output) -> Vec<Value> {
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

fn counts(report: &Value) -> [u64; 5] {
    ["total", "accepted", "rejected", "at_risk", "unreadable"].map(|key| report[key].as_u64().unwrap())
}

fn log(replies: impl IntoIterator<Item = (u64, &'static str)>) -> String {
    replies
        .into_iter()
        .map(|(ts, reply)| format!("{}\n", json!({"ts": ts, "prompt": "Say {\"ok\": …}", "reply": reply})))
        .collect()
}

/// Two weeks of 235 fenced and 35 bare deliveries, one of which is rejected.
fn audit() -> String {
    log((0..270).map(|index| {
        let reply = match index {
            269 => STRAY,
            0..10 | 245.. => BARE,
            _ => FENCED,
        };
        (MONDAY + index * 14 / 270 * DAY, reply)
    }))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_audit_gives_shapes_causes_and_a_trend() {
    let folder = folder(&[("log.jsonl", audit().as_bytes())]);
    let found = report(folder.path(), &["log.jsonl", "--by", "week"]);
    assert_eq!(counts(&found), [270, 269, 1, 34, 0]);
    assert_eq!(found["shapes"], json!({"fenced-in-prose": 235, "bare-in-prose": 35}));
    assert_eq!(found["causes"], json!({"stray-brace": 1}));
    let period = |period: &Value| {
        json!([period["start"], period["total"], period["rejected"], period["shapes"]["bare-in-prose"]])
    };
    let periods: Vec<Value> = found["periods"].as_array().unwrap().iter().map(period).collect();
    assert_eq!(
        periods,
        [json!(["2026-03-02T00:00:00Z", 135, 0, 10]), json!(["2026-03-09T00:00:00Z", 135, 1, 25])]
    );
    assert_eq!(
        counts(&report(folder.path(), &["log.jsonl", "--consumer", "anchored+strict"])),
        [270, 270, 0, 0, 0]
    );

    let text = run(folder.path(), &["survey", "log.jsonl", "--by", "week"], b"");
    assert_eq!(text.status.code(), Some(1));
    insta::assert_snapshot!(String::from_utf8(text.stdout).unwrap());
}

#[test]
fn a_contract_is_held_against_what_is_accepted() {
    let text = log([(MONDAY, FENCED), (MONDAY, "```json\n{\"ok\": \"yes\"}\n```")]);
    let folder = folder(&[
        ("log.jsonl", text.as_bytes()),
        ("schema.json", br#"{"properties": {"ok": {"type": "boolean"}}}"#),
    ]);
    for contract in [["--keys", "ok:bool"], ["--schema", "schema.json"]] {
        let found = report(folder.path(), &["log.jsonl", contract[0], contract[1]]);
        assert_eq!((counts(&found), &found["schema_failures"]), ([2, 2, 0, 0, 0], &json!(1)));
        assert_eq!(found["schema_failure_places"][0]["line"], 2);
        assert_eq!(
            run(folder.path(), &["survey", "log.jsonl", contract[0], contract[1]], b"").status.code(),
            Some(1)
        );
    }
    assert_eq!(run(folder.path(), &["survey", "log.jsonl"], b"").status.code(), Some(0));
}

#[test]
fn how_the_log_was_saved_changes_nothing() {
    let plain = audit();
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n\r\n"));
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
    let folder = folder(&[
        ("plain.jsonl", plain.as_bytes()),
        ("unended.log", plain.trim_end().as_bytes()),
        ("windows.jsonl", windows.as_bytes()),
        ("little.jsonl", &utf16(&windows, u16::to_le_bytes)),
        ("big.txt", &utf16(&plain, u16::to_be_bytes)),
        ("packed.jsonl.gz", &gzip(plain.as_bytes())),
    ]);
    let wanted = report(folder.path(), &["plain.jsonl"]);
    for name in ["unended.log", "windows.jsonl", "little.jsonl", "big.txt", "packed.jsonl.gz"] {
        let found = report(folder.path(), &[name]);
        assert_eq!(
            (counts(&found), &found["causes"], &found["periods"]),
            (counts(&wanted), &wanted["causes"], &wanted["periods"]),
            "{name}"
        );
    }
}

#[test]
fn records_come_in_input_order_with_spans_of_the_file() {
    let text =
        log((0..12_000).map(|index| (MONDAY + index, if index % 1000 == 999 { STRAY } else { FENCED })));
    let lines = records(&run(Path::new("."), &["survey", "--records", "-"], text.as_bytes()));
    assert!(lines.iter().map(|line| line["line"].as_u64().unwrap()).eq(1..=12_000));
    let last = &lines[11_999];
    assert_eq!((&last["cause"], &last["time"]), (&json!("stray-brace"), &json!("2026-03-02T13:34:06Z")));
    assert_eq!(last["span"][0], text.rfind("{c,h}").unwrap());
}

#[test]
fn what_is_unreadable_is_listed_and_stops_nothing() {
    let long = format!("{{\"reply\": \"{}\"}}\n", "x".repeat(600_000));
    let text = log([(MONDAY, FENCED)])
        + "oops\n{\"ts\": 1}\n{\"reply\": null}\n"
        + &long
        + &log([(MONDAY, BARE)])
        + "{\"reply\": \"{";
    let packed = gzip(audit().as_bytes());
    let folder =
        folder(&[("a.jsonl", text.as_bytes()), ("big.txt", &[b'x'; 2000]), ("cut.gz", &packed[..12])]);
    let found = report(folder.path(), &["a.jsonl", "big.txt", "cut.gz", "--max-size", "1000"]);
    assert_eq!(counts(&found), [2, 2, 0, 1, 7]);
    let places: Vec<String> = (found["unreadable_places"].as_array().unwrap().iter())
        .map(|place| {
            format!(
                "{} {} {}",
                place["path"].as_str().unwrap(),
                place["line"],
                place["reason"].as_str().unwrap()
            )
        })
        .collect();
    assert_eq!(
        places,
        [
            "a.jsonl 2 not a JSON object, at: oops",
            "a.jsonl 3 has no /reply",
            "a.jsonl 4 /reply is null, not text",
            "a.jsonl 5 larger than the limit of 1,000 bytes; raise it with --max-size",
            "a.jsonl 7 not JSON: the record is cut off",
            "big.txt null larger than the limit of 1,000 bytes; raise it with --max-size",
            "cut.gz null the compressed stream is cut off",
        ]
    );
}

#[test]
fn a_folder_holds_files_responses_streams_and_logs() {
    let response = json!({"choices": [{"message": {"content": "{\"ok\": tr"}, "finish_reason": "length"}]});
    let stream = "{\"message\":{\"content\":\"{\\\"ok\\\"\"},\"done\":false}\n{\"message\":{\"content\":\":1}\"},\"done\":true}\n";
    let entries = "2026-03-03 09:00:00 INFO got '{\"a\": 1}'\n2026-03-03 09:00:01 INFO idle\n2026-03-04 09:00:00 INFO got '{\"a\": 1,}'\n";
    let folder = folder(&[
        (".gitignore", b"*"),
        (".git/HEAD", b"x"),
        ("a/response.json", response.to_string().as_bytes()),
        ("a/stream.jsonl", stream.as_bytes()),
        ("app.log", entries.as_bytes()),
        ("plain.txt", FENCED.as_bytes()),
        ("twice.txt", b"{\"a\": 1}\n{\"a\": 2}\n"),
    ]);
    let file = fs::File::options().write(true).open(folder.path().join("plain.txt")).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(MONDAY)).unwrap();
    let lines = records(&run(folder.path(), &["survey", "--records", "."], b""));
    let causes: Value = lines.iter().map(|line| line["cause"].clone()).collect();
    assert_eq!(causes, json!(["no-json", "truncated", null, null, "trailing-comma", null, "concatenated"]));
    assert!(lines[1]["message"].as_str().unwrap().contains("token limit"));
    assert_eq!((&lines[4]["line"], &lines[4]["time"]), (&json!(3), &json!("2026-03-04T09:00:00Z")));
    assert_eq!(lines[5]["time"], "2026-03-02T10:14:07Z");
}

#[test]
fn fields_are_inferred_only_when_obvious() {
    let both = json!({"began": "2026-03-02 10:00:00", "ended": "2026-03-03 10:00:00", "draft": BARE, "final": FENCED});
    let chat =
        json!({"messages": [{"role": "user", "content": "Go"}, {"role": "assistant", "content": STRAY}]});
    let batch = json!({"custom_id": "a", "response": {"body": {"created": MONDAY, "choices": [{"message": {"content": BARE}}]}}});
    let twice = |record: &Value| format!("{record}\n{record}\n").into_bytes();
    let folder = folder(&[
        ("both.jsonl", &twice(&both)),
        ("chat.jsonl", &twice(&chat)),
        ("batch.jsonl", &twice(&batch)),
        ("array.json", format!("{:#}", json!([both])).as_bytes()),
        ("one.json", format!("{both:#}").as_bytes()),
    ]);
    let refusal = |arguments: &[&str]| {
        let output = run(folder.path(), &[&["survey"], arguments].concat(), b"");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(
        refusal(&["both.jsonl"]).contains(
            "both.jsonl: cannot tell which field is the text; give --text with one of /final, /draft"
        )
    );
    assert!(refusal(&["both.jsonl", "--text", "/fnial"]).contains("has no /fnial; candidates: /final"));
    assert!(refusal(&["both.jsonl", "--text", "/final", "--by", "day"]).contains("/began, /ended"));
    assert!(refusal(&["chat.jsonl", "missing"]).starts_with("fencescope: missing: "));
    for name in ["one.json", "array.json"] {
        assert_eq!(
            report(folder.path(), &[name, "--text", "/final"])["shapes"],
            json!({"fenced-in-prose": 1})
        );
    }
    let chosen = report(folder.path(), &["both.jsonl", "--text", "draft", "--time", "/ended"]);
    assert_eq!(
        (counts(&chosen), &chosen["periods"][0]["start"]),
        ([2, 2, 0, 2, 0], &json!("2026-03-03T00:00:00Z"))
    );
    assert_eq!(report(folder.path(), &["both.jsonl", "--text", ""])["shapes"], json!({"raw": 2}));
    assert_eq!(report(folder.path(), &["chat.jsonl"])["causes"], json!({"stray-brace": 2}));
    assert_eq!(report(folder.path(), &["batch.jsonl"])["periods"][0]["shapes"], json!({"bare-in-prose": 2}));
}

#[test]
fn without_a_terminal_a_folder_or_a_log_prints_its_survey() {
    let stream = b"{\"response\":\"[1\",\"done\":false}\n{\"response\":\"]\",\"done\":true}\n";
    let folder = folder(&[("logs/log.jsonl", audit().as_bytes()), ("stream.jsonl", stream)]);
    let shown = |arguments: &[&str]| records(&run(folder.path(), arguments, b"")).remove(0);
    for path in ["logs", "logs/log.jsonl"] {
        assert_eq!(shown(&[path, "--json"]), report(folder.path(), &[path]));
    }
    assert_eq!(shown(&["stream.jsonl", "--json"])["wrappers"], json!(["stream", "ollama"]));
    assert_eq!(shown(&["logs/log.jsonl", "--json", "--part", "2"])["wrappers"], json!(["jsonl"]));
}

#[test]
fn two_folders_are_paired_by_name_and_grouped() {
    let folder = folder(&[
        ("a/1.json", b"{\n\"n\": 1\n}\n"),
        ("b/1.json", b"{\r\n\"n\": 1\r\n}\r\n"),
        ("a/deep/2.json", b"[\n2\n]\n"),
        ("b/deep/2.txt", b"[\r\n2\r\n]\r\n"),
        ("a/same.json", b"{}"),
        ("b/same.json", b"{}"),
        ("b/lone.json", b"{}"),
    ]);
    let output = run(folder.path(), &["a", "b", "--json"], b"");
    let group = |group: &Value| json!([group["kind"], group["verified"], group["count"]]);
    let groups: Value = records(&output)[0]["groups"].as_array().unwrap().iter().map(group).collect();
    assert_eq!(groups, json!([["explained", true, 2], ["only-in-b", false, 1], ["identical", false, 1]]));
    assert_eq!(
        (output.status.code(), run(folder.path(), &["a", "a"], b"").status.code()),
        (Some(1), Some(0))
    );
    insta::assert_snapshot!(
        String::from_utf8(run(folder.path(), &["a", "b"], b"").stdout).unwrap().replace('\\', "/")
    );
}

#[test]
fn a_closed_pipe_stops_the_records() {
    let mut child = std::process::Command::new(env!("CARGO_BIN_EXE_fencescope"))
        .args(["survey", "--records", "-"])
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let (mut stdin, lines) = (child.stdin.take().unwrap(), audit());
    let refused = (0..10_000).any(|_| stdin.write_all(lines.as_bytes()).is_err());
    drop(stdin);
    assert!(child.wait().unwrap().success() && refused);
}

#[test]
fn a_time_field_that_gives_no_time_is_not_said_to() {
    let line = format!("{}\n", json!({"ts": MONDAY, "level": "info", "reply": FENCED}));
    let folder = folder(&[("log.jsonl", line.repeat(3).as_bytes())]);
    for (pointer, words) in [
        ("/nope", "no record has the field /nope (candidates for --time: /ts)"),
        ("/level", "no time could be read from /level"),
        ("/ts", "and the time from /ts"),
    ] {
        let output = run(folder.path(), &["survey", "log.jsonl", "--time", pointer], b"");
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(printed.contains(words), "{printed}");
    }
}

#[test]
fn the_lines_of_one_reply_in_a_docker_log_are_one_transcript() {
    let record =
        |line| format!("{}\n", json!({"log": line, "stream": "stdout", "time": "2026-03-02T10:14:07Z"}));
    let (split, whole) =
        (FENCED.split_inclusive('\n').map(record).collect::<String>(), record(FENCED).repeat(3));
    let folder = folder(&[("split.log", split.as_bytes()), ("whole.log", whole.as_bytes())]);
    assert_eq!(counts(&report(folder.path(), &["split.log"])), [1, 1, 0, 0, 0]);
    assert_eq!(counts(&report(folder.path(), &["whole.log"])), [3, 3, 0, 0, 0]);
}
