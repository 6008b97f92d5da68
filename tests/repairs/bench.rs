use serde_json::json;

use super::Desk;

const FIXTURES: &str = concat!(
    r#"{"class": "comma", "broken": "[1,]", "truth": [1]}"#,
    "\n",
    r#"{"class": "../cut", "broken": "{\"s\": \"d", "truth": {"s": "down"}}"#,
    "\n",
);

#[test]
fn the_built_in_repairer_invents_nothing_on_the_built_in_fixtures() {
    let report = Desk::with(&[]).run("bench --json").json();
    let total = &report["total"];
    assert_eq!([&total["total"], &total["correct"], &total["invented"], &total["errors"]], [240, 240, 0, 0]);
    let classes: Vec<_> = report["classes"].as_array().unwrap().iter().map(|row| &row["class"]).collect();
    assert_eq!(
        classes[..5],
        ["truncated", "trailing_comma", "single_quotes", "unquoted_keys", "missing_brace"]
    );
}

#[test]
fn printed_fixtures_can_be_read_back() {
    let desk = Desk::with(&[]);
    desk.write("f", desk.run("bench --print-fixtures --per-class 2 --class prose --class truncated").stdout);
    desk.write("old", desk.run("bench --json --per-class 2 --class prose --class truncated").stdout);
    let report = desk.run("bench --json --fixtures f --baseline old").json();
    assert_eq!((&report["total"]["correct"], &report["drift"]["same_fixtures"]), (&json!(4), &json!(true)));
}

#[test]
fn fixtures_may_come_from_any_editor() {
    let desk = Desk::with(&[]);
    let windows = format!("\u{feff}\r\n{}\r\n", FIXTURES.replace('\n', "\r\n\r\n"));
    let array = format!("[{}]", FIXTURES.trim().replace('\n', ","));
    for bytes in [
        array.into_bytes(),
        windows.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        desk.write("f", bytes);
        assert_eq!(desk.run("bench --json --fixtures f").json()["total"]["correct"], 2);
    }
    desk.write("f", format!("{FIXTURES}{{\"class\": \"x\", \"broken\": {{}}}}\n"));
    desk.run("bench --fixtures f").assert_trouble("line 3");
    desk.write("f", "\n");
    desk.run("bench --fixtures f").assert_trouble("f: holds no fixtures");
    desk.run("bench --class nope").assert_trouble("truncated");
}

#[cfg(unix)]
#[test]
fn a_saved_run_opens_in_review_and_as_a_baseline() {
    let desk = Desk::with(&[("f", FIXTURES), ("guess", r#"{"s": "dead"}"#)]);
    assert_eq!(desk.run("bench --fixtures f --save ours").code, 0);
    let ran = desk.run("bench --fixtures f --run 'cat guess' --jobs 2 --save theirs --baseline ours --json");
    let drift = &ran.json()["drift"];
    assert_eq!(
        (&drift["total"]["invented"], &drift["worse"]),
        (&json!(2), &json!(["001-comma", "002-___cut"]))
    );
    let saved = "theirs/002-___cut";
    let review = desk.run(&format!("review {saved}.broken.txt {saved}.reply.txt --truth {saved}.truth.json"));
    assert!(review.stdout.contains(r#"the truth is "down""#), "{}", review.stdout);
    desk.run("bench --fixtures f --save theirs").assert_trouble("already holds a run");
    assert_eq!(desk.read(&format!("{saved}.reply.txt")), desk.read("guess"));
}

#[test]
fn a_run_saved_in_format_1_still_opens() {
    let desk = Desk::with(&[("f", FIXTURES), ("old", include_str!("run-format-1.json"))]);
    let printed = desk.run("bench --fixtures f --baseline old").stdout;
    assert!(printed.contains("(+2) 2") && printed.contains("better    001-comma, 002-___cut"), "{printed}");
    desk.write("new", desk.read("old").replace("\"format\": 1", "\"format\": 2"));
    desk.run("bench --baseline new").assert_trouble("format 2");
    desk.run("bench --baseline f").assert_trouble("f: not a run");
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_keeps_what_had_arrived() {
    use std::process::{Command, Stdio};

    let desk = Desk::with(&[("f", FIXTURES)]);
    let script = "if [ -e asked ]; then sleep 60; fi; touch asked; echo '[1]'";
    let mut bench = Command::new(env!("CARGO_BIN_EXE_fencescope"));
    bench.current_dir(&desk.0).args(["bench", "--fixtures", "f", "--save", "run", "--run", script]);
    let mut child = bench.stdout(Stdio::null()).spawn().unwrap();
    while !desk.path("run/run.json").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM)
        .unwrap();
    assert!(!child.wait().unwrap().success());
    let run: serde_json::Value = serde_json::from_str(&desk.read("run/run.json")).unwrap();
    assert_eq!([&run["planned"], &run["total"]["total"], &run["total"]["correct"]], [2, 1, 1]);
    assert_eq!(desk.read("run/001-comma.reply.txt"), "[1]\n");
}
