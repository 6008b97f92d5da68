//! `survey --run`, through the real binary.
#![cfg(test)]
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

fn log(replies: &[&str]) -> TempDir {
    let folder = tempdir().unwrap();
    let lines: String = replies.iter().map(|reply| format!("{}\n", json!({"reply": reply}))).collect();
    std::fs::write(folder.path().join("log.jsonl"), lines).unwrap();
    folder
}

fn command(folder: &TempDir, parser: &str, flags: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fencescope"));
    command.current_dir(folder).args(["survey", "log.jsonl", "--run", parser]).args(flags);
    command
}

fn survey(folder: &TempDir, parser: &str, flags: &[&str]) -> Output {
    command(folder, parser, flags).output().unwrap()
}

fn trials(folder: &TempDir, parser: &str, flags: &[&str]) -> Vec<Value> {
    let output = survey(folder, parser, &[flags, &["--records"]].concat());
    let records = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    records.map(|record| record.unwrap()["run"].take()).collect()
}

#[test]
fn every_way_to_disagree_is_listed_in_order() {
    let cases = [
        (r#"{"a": 1, "b": 2}"#, r#"echo '{"b":2,"a":1.0}'"#, "same-value"),
        (r#"{"a": 0.100000000000000005551}"#, r#"echo '{"a":0.1}'"#, "same-value"),
        (r#"{"a": 2}"#, "echo true", "both-accept"),
        (r#"{"a": 3}"#, r#"echo "{'a': 3}""#, "both-accept"),
        (r#"{"a": NaN}"#, r#"echo '{"a":null}'"#, "both-accept"),
        (r#"{"a": 4,}"#, "exit 1", "both-reject"),
        (r#"{"a": 5}"#, "echo ValueError: no fence >&2; exit 1", "only-run-rejects"),
        (r#"{"a": 6,}"#, "true", "only-run-accepts"),
        (r#"{"a": 9007199254740993}"#, r#"echo '{"a":9007199254740992}'"#, "other-value"),
        (r#"{"a": 7}"#, "echo null", "other-value"),
        (r#"{"a": 8,}"#, "kill -KILL $$", "no-verdict"),
        (r#"{"a": 9,}"#, "fencescope-missing", "not-started"),
    ];
    let folder = log(&cases.map(|case| case.0));
    let arms: String = cases.iter().map(|(reply, action, _)| format!("'{reply}') {action};; ")).collect();
    let parser = format!("case $(cat) in {arms} esac");
    let found = trials(&folder, &parser, &["--jobs", "5"]);
    assert_eq!(found.iter().map(|trial| &trial["outcome"]).collect::<Vec<_>>(), cases.map(|case| case.2));
    assert_eq!(
        found[8]["message"],
        "at /a yours returns 9007199254740992, and the consumer 9007199254740993"
    );
    assert_eq!((&found[6]["accepted"], &found[10]["accepted"]), (&json!(false), &Value::Null));

    let report: Value = serde_json::from_slice(&survey(&folder, &parser, &["--json"]).stdout).unwrap();
    assert_eq!(["tried", "disagreements", "undecided"].map(|key| &report["run"][key]), [12, 4, 2]);
    assert_eq!((&report["rejected"], &report["run"]["places"][0]["line"]), (&json!(4), &json!(7)));
    let text = String::from_utf8(survey(&folder, &parser, &[]).stdout).unwrap();
    assert!(text.starts_with("✗ Your parser disagrees with fence-or-braces+python3.13 on 4 of 12"), "{text}");
    assert!(text.contains("log.jsonl:7: yours rejects it: ValueError: no fence"), "{text}");
}

#[test]
fn only_agreement_on_every_reply_passes() {
    let folder = log(&["[1]", "[2]", "[3]"]);
    for (parser, code) in [("cat", 0), ("grep -v 2", 1), ("tr 2 4", 1), ("fencescope-missing", 2)] {
        assert_eq!(survey(&folder, parser, &[]).status.code(), Some(code), "{parser}");
    }
    let unloaded = survey(&folder, "echo \"ModuleNotFoundError: No module named 'x'\" >&2; exit 1", &[]);
    let uncompiled =
        survey(&folder, r#"printf '  File "p.py", line 1\nSyntaxError: invalid syntax\n' >&2; exit 1"#, &[]);
    assert!(unloaded.status.code() == Some(2) && unloaded.stdout.is_empty());
    assert!(uncompiled.status.code() == Some(2) && uncompiled.stdout.is_empty());
    let slow = trials(&folder, "sleep 600", &["--timeout", "0.05"]);
    assert!(slow.len() == 3 && slow.iter().all(|trial| trial["outcome"] == "no-verdict"));
}

#[test]
fn every_call_of_a_turn_is_tried() {
    let call = |name, arguments| json!({"id": name, "type": "function", "function": {"name": name, "arguments": arguments}});
    let turns = [
        json!({"role": "user", "content": "Go."}),
        json!({"role": "assistant", "tool_calls": [call("one", "{}"), call("two", "{\"bad\": 1}")]}),
    ];
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join("log.jsonl"), format!("{}\n{}\n", turns[0], turns[1])).unwrap();
    let found = trials(&folder, "grep -v bad", &[]);
    assert!(
        found.len() == 1
            && found[0]["message"].as_str().unwrap().starts_with("the call to two: yours rejects")
    );
}

/// Each command holds a named pipe open, so that pipe ends only when all of them have.
#[test]
fn commands_run_at_once_and_ctrl_c_ends_them_all() {
    let folder = log(&["[1]"; 20]);
    assert!(Command::new("mkfifo").arg(folder.path().join("alive")).status().unwrap().success());
    let parser = "exec 3> alive; echo started >&3; sleep 600 | cat";
    let mut survey = command(&folder, parser, &["--jobs", "4", "--timeout", "600"]);
    let mut survey = survey.stdout(Stdio::null()).spawn().unwrap();
    let mut alive = BufReader::new(std::fs::File::open(folder.path().join("alive")).unwrap());
    assert_eq!(alive.by_ref().lines().take(4).count(), 4);
    // A test runner may have been told to ignore SIGINT, and both take the same path.
    assert!(Command::new("sh").args(["-c", &format!("kill {}", survey.id())]).status().unwrap().success());
    assert!(!survey.wait().unwrap().success());
    assert_eq!(alive.lines().count(), 0);
}
