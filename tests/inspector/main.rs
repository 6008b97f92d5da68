//! `inspect`, `compare`, `demo` and the screen, through the real binary.
#![cfg(test)]

mod cases;
mod limits;
mod pairs;
mod reports;
#[cfg(unix)]
mod terminal;

use std::path::PathBuf;

use assert_cmd::Command;
use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_fencescope");

fn case(name: &str) -> String {
    format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))
}

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

fn run(arguments: &[&str], stdin: impl Into<Vec<u8>>) -> Run {
    let output = Command::new(BINARY).args(arguments).write_stdin(stdin).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Compares two texts, as JSON.
fn compare(a: impl AsRef<[u8]>, b: impl AsRef<[u8]>, flags: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let path: PathBuf = folder.path().join("a");
    std::fs::write(&path, a).unwrap();
    run(&[&["compare", "--json", path.to_str().unwrap(), "-"], flags].concat(), b.as_ref()).json()
}
