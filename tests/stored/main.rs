//! Files that commit 050c813 wrote, and that users may still hold. Never write them anew.
#![cfg(test)]
#![cfg(unix)]

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored");

/// The exit code and the report, which `repair` prints on stderr.
fn run(arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fencescope"));
    command.args(shell_words::split(arguments).unwrap()).current_dir(format!("{FOLDER}/inputs"));
    let output = command.env("LANG", "C.UTF-8").output().unwrap();
    let code = output.status.code().unwrap();
    assert!(code < 2, "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    let report = if arguments.starts_with("repair") { output.stderr } else { output.stdout };
    (code, String::from_utf8(report).unwrap())
}

fn json_of(arguments: &str) -> Value {
    serde_json::from_str(&run(arguments).1).unwrap()
}

/// Each stored file's name, and the arguments that gave it.
fn stored_reports() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("commands.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split_once(' ').unwrap()).map(|(name, arguments)| (name, arguments.trim()))
}

/// Every key in some JSON values with its type, as in `/findings/*/line: integer`.
fn typed_keys(text: &str) -> BTreeSet<String> {
    fn add(value: &Value, pointer: &str, keys: &mut BTreeSet<String>) {
        let kind = match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "float",
            Value::Number(_) => "integer",
            Value::String(_) => "string",
            Value::Array(items) => {
                items.iter().for_each(|item| add(item, &format!("{pointer}/*"), keys));
                "array"
            }
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| add(member, &format!("{pointer}/{key}"), keys));
                "object"
            }
        };
        // Which programs are installed, and so which of these are null, depends on the machine.
        if !pointer.contains("/host/") {
            keys.insert(format!("{pointer}: {kind}"));
        } else if pointer.rsplit('/').nth(1) == Some("host") && !pointer.ends_with('*') {
            keys.insert(pointer.to_owned());
        }
    }
    let mut keys = BTreeSet::new();
    serde_json::Deserializer::from_str(text)
        .into_iter()
        .for_each(|value| add(&value.unwrap(), "", &mut keys));
    keys
}

#[test]
fn every_key_is_still_given_with_its_type() {
    let mut lost = Vec::new();
    for (name, arguments) in stored_reports() {
        let then = typed_keys(&std::fs::read_to_string(format!("{FOLDER}/050c813/{name}")).unwrap());
        assert!(then.len() > 3, "{name}");
        lost.extend(then.difference(&typed_keys(&run(arguments).1)).map(|key| format!("{name} {key}")));
    }
    assert!(lost.is_empty(), "{lost:#?}");
}

#[test]
fn a_report_opens_as_a_file_like_any_other() {
    for (name, _) in stored_reports().filter(|(name, _)| name.ends_with(".json")) {
        let report = json_of(&format!("inspect --json ../050c813/{name}"));
        assert!(report["sha256"].is_string(), "{name}");
        assert_eq!(run(&format!("check ../050c813/{name}")).0, 0, "{name}");
    }
}

/// `run` is from `bench --fixtures fixtures.jsonl --save run --run "echo '[2]'"`.
#[test]
fn a_bench_run_opens_as_a_baseline_and_for_review() {
    let both = json!(["001-comma", "002-cut"]);
    for (baseline, better) in [("run", &both), ("run/run.json", &both), ("bench.json", &json!([]))] {
        let report =
            json_of(&format!("bench --fixtures fixtures.jsonl --json --baseline ../050c813/{baseline}"));
        assert_eq!((&report["drift"]["better"], &report["drift"]["worse"]), (better, &json!([])));
    }
    assert_eq!(json_of("bench --json --fixtures ../050c813/fixtures.jsonl")["total"]["correct"], 1);
    let saved = "../050c813/run/001-comma";
    let review =
        json_of(&format!("review --json {saved}.broken.txt {saved}.reply.txt --truth {saved}.truth.json"));
    assert_eq!(review["verdict"], "unfaithful");
}

#[test]
fn a_doctor_report_opens_and_its_suspects_are_recognised() {
    let names = |home: &str, report: &str, side: &str| {
        let report = json_of(&format!("doctor --json --home {home} --against ../050c813/{report}"));
        report["against"][side]
            .as_array()
            .unwrap()
            .iter()
            .map(|suspect| suspect["name"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(names("server", "doctor.json", "only_there"), ["cat", "echo"]);
    assert_eq!(names("home", "doctor-against.json", "only_there"), ["jq"]);
    assert!(names("home", "doctor.json", "only_there").is_empty());
    assert!(names("home", "doctor.json", "only_here").is_empty());
}
