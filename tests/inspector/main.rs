//! `inspect`, `compare`, `demo` and the screen, through the real binary.
#![cfg(test)]

mod cases;
mod limits;
mod pairs;
mod reports;
#[path = "../common/run.rs"]
mod run;
#[cfg(unix)]
mod terminal;

use std::path::PathBuf;

use assert_cmd::Command;
use serde_json::Value;

use run::Run;

const BINARY: &str = env!("CARGO_BIN_EXE_fencescope");

fn case(name: &str) -> String {
    format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn run(arguments: &[&str], stdin: impl Into<Vec<u8>>) -> Run {
    Run::of(Command::new(BINARY).args(arguments).write_stdin(stdin))
}

/// Compares two texts, as JSON.
fn compare(a: impl AsRef<[u8]>, b: impl AsRef<[u8]>, flags: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let path: PathBuf = folder.path().join("a");
    std::fs::write(&path, a).unwrap();
    run(&[&["compare", "--json", path.to_str().unwrap(), "-"], flags].concat(), b.as_ref()).json()
}
