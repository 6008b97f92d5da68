use serde_json::{Value, json};

use super::{Desk, case};

const CUT: &str =
    "[\n  {\"service\": \"auth\", \"status\": \"up\"},\n  {\"service\": \"ledger\", \"status\": \"d";
const GUESS: &str =
    r#"[{"service": "auth", "status": "up"}, {"service": "ledger", "status": "down", "port": 443}]"#;
const TRUTH: &str =
    r#"[{"service": "auth", "status": "up"}, {"service": "ledger", "status": "degraded", "port": 443}]"#;

#[test]
fn the_field_cases_get_their_verdicts() {
    let expected: Value = serde_json::from_slice(&case("expected.json")).unwrap();
    let desk = Desk::with(&[]);
    for wanted in expected["repairs"].as_array().unwrap() {
        let name = wanted["name"].as_str().unwrap();
        desk.write("a", case(&format!("repairs/{name}.broken.txt")));
        desk.write("b", case(&format!("repairs/{name}.repaired.txt")));
        let ran = desk.run("review a b --json");
        let report = ran.json();
        assert_eq!(
            (&report["verdict"], ran.code == 0),
            (&wanted["verdict"], wanted["verdict"] == "faithful"),
            "{name}"
        );
        for (pointer, status) in wanted["flagged"].as_object().unwrap() {
            let is_it = |value: &Value| value["pointer"] == **pointer && value["status"] == *status;
            assert!(report["values"].as_array().unwrap().iter().any(is_it), "{name}: {report:#}");
        }
    }
}

#[test]
fn a_made_up_tail_is_shown_beside_the_truth() {
    let desk = Desk::with(&[
        ("cut.txt", CUT),
        ("fixed.json", &format!("```json\n{GUESS}\n```\n")),
        ("truth.json", TRUTH),
    ]);
    insta::assert_snapshot!(desk.run("review cut.txt fixed.json --truth truth.json").stdout);
    let report = desk.run("review cut.txt fixed.json --truth truth.json --json").json();
    assert_eq!((&report["cut"], &report["guesses"]), (&json!(CUT.len()), &json!({"total": 2, "right": 1})));
    assert_eq!(
        report["values"][0],
        json!({"pointer": "/1/status", "status": "extended", "original": [75, 77], "repaired": [78, 84], "made_up": [80, 83], "right": false})
    );
}

#[test]
fn spans_are_of_the_raw_file_behind_a_wrapper_or_an_encoding() {
    let desk = Desk::with(&[("b", r#"{"n": 7310}"#)]);
    let response = r#"{"choices": [{"message": {"content": "{\"n\": 731"}, "finish_reason": "length"}]}"#;
    let utf16: Vec<u8> = "\u{feff}{\"n\": 731".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let at = response.find("731").unwrap();
    for (original, span) in [(response.as_bytes(), [at, at + 3]), (&utf16, [14, 20])] {
        desk.write("a", original);
        let value = &desk.run("review a b --json").json()["values"][0];
        assert_eq!((&value["status"], &value["original"]), (&json!("extended"), &json!(span)));
    }
    desk.write("a", response);
    assert_eq!(desk.run("review a b --json --raw").json()["values"][0]["status"], "invented");
}

#[test]
fn arguments_that_an_sdk_closed_are_incomplete() {
    let message = r#"{"type": "message", "role": "assistant", "stop_reason": "max_tokens",
        "content": [{"type": "tool_use", "name": "rm", "input": {"path": "/srv"}}]}"#;
    let desk = Desk::with(&[("a", message), ("b", r#"{"path": "/srv"}"#)]);
    assert_eq!(desk.run("review a b --json").json()["verdict"], "incomplete");
}

#[test]
fn a_long_list_is_cut_after_what_needs_a_decision() {
    let items = "1, ".repeat(1500);
    let desk = Desk::with(&[("a", &format!("[{items}")), ("b", &format!("[{items}2]"))]);
    let report = desk.run("review a b --json").json();
    assert_eq!(
        (report["values"].as_array().unwrap().len(), &report["values"][0]["pointer"]),
        (1000, &json!("/1500"))
    );
    assert!(report["limits"][0].as_str().unwrap().contains("1,501"));
    assert_eq!(desk.run("review a b --json --all").json()["values"].as_array().unwrap().len(), 1501);
}

#[test]
fn text_stays_text_and_trouble_is_one_line() {
    let desk = Desk::with(&[("a", "{\"\x1b[2J\": \"\u{202e}x"), ("b", "{}"), ("deep", &"[".repeat(10_001))]);
    let printed = desk.run("review a b").stdout;
    assert!(printed.contains("‹ESC›") && !printed.contains(['\x1b', '\u{202e}']), "{printed}");
    desk.run("review a missing").assert_trouble("missing");
    desk.run("review b b --truth a").assert_trouble("a: the truth must be JSON");
    desk.run("review deep b").assert_trouble("10,000 levels");
}

#[cfg(unix)]
#[test]
fn on_a_terminal_the_screen_opens_and_the_exit_code_is_the_verdict() {
    use std::io::{Read, Write};

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    let desk = Desk::with(&[("cut", CUT), ("guess", GUESS)]);
    for (original, headline, code) in [("cut", "made up 2 values", 1), ("guess", "is faithful", 0)] {
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_fencescope"));
        command.cwd(desk.path(""));
        command.args(["review", original, "guess"]);
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut killer = child.clone_killer();
        let (_alive, ended) = std::sync::mpsc::channel::<()>();
        std::thread::spawn(move || {
            if ended.recv_timeout(std::time::Duration::from_secs(60))
                == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
            {
                let _ = killer.kill();
            }
        });
        let (mut output, mut terminal) = (
            pty.master.try_clone_reader().unwrap(),
            vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0),
        );
        while !terminal.screen().contents().contains(headline) {
            let mut chunk = [0; 4096];
            let length = output.read(&mut chunk).unwrap_or(0);
            assert!(length > 0, "{}", terminal.screen().contents());
            terminal.process(&chunk[..length]);
        }
        assert!(terminal.screen().alternate_screen());
        let mut keys = pty.master.take_writer().unwrap();
        keys.write_all(b"q").unwrap();
        let _ = output.read_to_end(&mut Vec::new());
        assert_eq!(child.wait().unwrap().exit_code(), code);
    }
}
