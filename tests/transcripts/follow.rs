//! `--follow` without a terminal.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

fn follow(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fencescope"));
    command.arg("--follow").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

#[test]
fn each_turn_of_a_pipe_is_printed_as_it_comes_and_a_cut_line_only_at_the_end() {
    let mut child = follow(&["-"]).spawn().unwrap();
    let (mut input, mut lines) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut after =
        |text: &str| input.write_all(text.as_bytes()).map(|()| lines.next().unwrap().unwrap()).unwrap();
    assert!(after("{\"reply\": \"[1]\"}\n{\"reply\": \"[2").starts_with("✓ turn 1 "));
    assert!(after(",]\"}\n{\"re").contains("trailing-comma at 2:14"));
    drop(input);
    assert!(lines.any(|line| line.unwrap().contains("the record is cut off")));
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[cfg(unix)]
#[test]
fn a_named_pipe_outlives_its_writers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    let mut child = follow(&[path.to_str().unwrap(), "--json", "--text", ""]).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    for (turn, text, status) in [(1, "[1]\n", "ok"), (2, "[2,]\n", "rejected")] {
        std::fs::write(&path, text).unwrap();
        let line: serde_json::Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        assert!(line["turn"] == turn && line["status"] == status, "{line}");
    }
    child.kill().and_then(|()| child.wait()).unwrap();
}

#[test]
fn what_cannot_be_followed_is_refused() {
    let gzip = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/transcripts/bad-checksum.gz");
    for (arguments, words) in
        [(&["."][..], "is a directory"), (&[gzip], "is compressed"), (&["a", "b"], "cannot be used")]
    {
        let output = follow(arguments).output().unwrap();
        assert!(
            output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(words),
            "{words}"
        );
    }
}
