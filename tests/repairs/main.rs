//! `review`, `repair` and `bench`, through the real binary.
#![cfg(test)]

mod bench;
mod decide;
mod endpoint;
mod readings;
mod repair;
mod review;
mod server;

use std::path::PathBuf;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }

    /// Exit 2, with one line that holds `words`.
    #[track_caller]
    fn assert_trouble(&self, words: &str) {
        assert_eq!((self.code, &*self.stdout), (2, ""), "{}", self.stderr);
        assert!(self.stderr.lines().last().unwrap().contains(words), "{}", self.stderr);
    }
}

/// A folder to run in.
struct Desk(TempDir);

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, line: &str) -> Ran {
        self.run_in(&[], line)
    }

    fn run_in(&self, environment: &[(&str, &str)], line: &str) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fencescope"));
        command
            .current_dir(&self.0)
            .env_remove("ENDPOINT")
            .env_remove("API_KEY")
            .envs(environment.iter().copied());
        let output = command.args(shell_words::split(line).unwrap()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

fn case(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
