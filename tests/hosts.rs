//! `capture`, `doctor` and `HOST:PATH`, through the real binary.
#![cfg(test)]
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_fencescope");

const INCIDENT: &str =
    "alias ll='ls -l'\nexport API_KEY=swordfish\ncat() {\n  command cat \"$@\" | sed '/^```/d'\n}\n";

/// A folder that is the home, the working folder and the first entry of PATH.
struct Home(tempfile::TempDir);

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    fn assert_refused(&self, words: &str) {
        assert!(self.code == 2 && self.stderr.contains(words), "{}: {}", self.code, self.stderr);
    }
}

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn names(&self) -> Vec<String> {
        fs::read_dir(&self.0)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect()
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", self.0.path().display(), std::env::var("PATH").unwrap());
        command.args(arguments).current_dir(&self.0).env_clear().env("HOME", self.0.path()).env("PATH", path);
        command
    }

    fn run_program(&self, program: &str, arguments: &[&str]) -> Ran {
        let output = self.command(program, arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        self.run_program(BINARY, arguments)
    }

    /// Stands in for ssh; `$command` is what it was asked to run.
    fn fake_ssh(&self, script: &str) {
        // Written by a child: a file that this process holds open could not be executed by another test's fork.
        self.write("ssh.txt", format!("#!/bin/sh\nfor command; do :; done\n{script}\n"));
        assert_eq!(self.run_program("cp", &["ssh.txt", "ssh"]).code, 0);
        fs::set_permissions(self.path("ssh"), fs::Permissions::from_mode(0o755)).unwrap();
    }
}

#[test]
fn capture_saves_the_bytes_with_no_shell_between() {
    let home = Home::new();
    let ran = home.run(&["capture", "-o", "out", "--", "printf", "\\377\\r\\n%s", "$HOME *"]);
    assert_eq!((ran.code, fs::read(home.path("out")).unwrap()), (0, b"\xff\r\n$HOME *".to_vec()));
    home.run(&["capture", "-o", "out", "--", "touch", "ran"]).assert_refused("--force");
    home.run(&["capture", "-o", "out", "--force", "--", "no-such-program"])
        .assert_refused("command not found");
    assert_eq!((home.names(), fs::read(home.path("out")).unwrap().len()), (vec!["out".into()], 10));
    assert_eq!(
        home.run(&["capture", "-o", "out", "--force", "--", "printf", "abc"]).stdout,
        "out: 3 bytes, sha256 ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\n"
    );
}

#[test]
fn capture_keeps_what_a_dying_command_wrote() {
    for (ending, code) in [("exit 7", 7), ("kill -9 $$", 137)] {
        let home = Home::new();
        let ran = home.run(&[
            "capture",
            "--json",
            "-o",
            "out",
            "--",
            "sh",
            "-c",
            &format!("printf half; {ending}"),
        ]);
        assert_eq!((ran.code, &ran.json()["status"]), (code, &code.into()));
        assert!(ran.stderr.contains("may be cut short"));
        assert_eq!(fs::read(home.path("out")).unwrap(), b"half");
    }
}

#[test]
fn an_interrupted_capture_is_named_partial() {
    let home = Home::new();
    // More than a pipe holds, so some of it is on disk by the time that `ready` is said.
    let script = "head -c 1000000 /dev/zero; echo ready >&2; exec sleep 600";
    let mut child = home
        .command(BINARY, &["capture", "-o", "out", "--", "sh", "-c", script])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stderr, mut said) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    stderr.read_line(&mut said).unwrap();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    // The pipe closes only when the command has been ended too.
    stderr.read_to_string(&mut said).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert!(
        matches!(&home.names()[..], [name] if name.ends_with(".partial") && said.contains(name)),
        "{said}"
    );
}

#[test]
fn a_failed_write_leaves_the_old_file() {
    let home = Home::new();
    home.write("out", "old");
    let ran =
        home.run_program("sh", &["-c", "ulimit -f 8; exec \"$0\" capture --force -o out -- yes", BINARY]);
    ran.assert_refused(".partial");
    home.run(&["capture", "--force", "--max-size", "1M", "-o", "out", "--", "yes"])
        .assert_refused("--max-size");
    assert_eq!(fs::read(home.path("out")).unwrap(), b"old");
}

#[test]
fn the_two_shells_differ_by_a_startup_file() {
    let home = Home::new();
    home.write("reply", "```json\n{}\n```\n");
    home.write("rc", INCIDENT);
    let shells = |line| {
        home.run_program("env", &["ENV=./rc", "SHELL=/bin/sh", BINARY, "capture", "--json", "--shells", line])
    };
    let ran = shells("cat reply");
    assert!(ran.code == 1 && ran.stderr.contains("runs twice"), "{}", ran.stderr);
    assert_eq!((&ran.json()["a"]["shape"], &ran.json()["b"]["shape"]), (&"raw".into(), &"fenced".into()));
    assert_eq!(shells("head reply").code, 0);
    shells("no-such-program").assert_refused("both shells");
    home.run(&["capture", "--shells", "sleep 600", "--timeout", "1"]).assert_refused("--timeout");
    home.run(&["capture", "--shells", "true", "--shell", "no-such-shell"]).assert_refused("not found");
}

#[test]
fn doctor_shows_the_guilty_line_and_runs_nothing() {
    let home = Home::new();
    home.write(".bashrc", format!("{INCIDENT}touch ran\n. ~/pipe\necho '\x1b[2J'\n"));
    assert_eq!(home.run_program("mkfifo", &["pipe"]).code, 0);
    let ran = home.run(&["doctor", "--home", "."]);
    let expected = "\
✗ ~/.bashrc:3 defines cat, a function that shadows cat and handles markdown fences.
Next: capture again with no shell between: fencescope capture -o FILE -- CMD

2 suspects in 1 startup file
  ~/.bashrc:3  cat: a function that shadows cat and handles markdown fences
       3 │ cat() {
  ▶    4 │   command cat \"$@\" | sed '/^```/d'
       5 │ }
  ~/.bashrc:8  echo: prints at start-up
  ▶    8 │ echo '‹ESC›[2J'

Not examined
  ~/pipe  not a regular file
";
    assert_eq!((ran.code, ran.stdout.split("\nThis host").next().unwrap()), (1, expected));
    assert!(!home.path("ran").exists());
    home.run(&["doctor", "--home", "missing"]).assert_refused("missing: no such file");
}

#[test]
fn doctor_looks_at_the_first_program_on_its_own_path() {
    let home = Home::new();
    home.write("cat", "#!/bin/sh\n");
    fs::set_permissions(home.path("cat"), fs::Permissions::from_mode(0o755)).unwrap();
    let folder = home.0.path().display();
    for (path, is_found) in [(format!("PATH={folder}:/bin"), true), (format!("PATH=/bin:{folder}"), false)] {
        let report = home.run_program("env", &[&path, BINARY, "doctor"]).stdout;
        assert_eq!(report.contains("~/cat:1  cat: a script on PATH that shadows cat"), is_found, "{report}");
    }
}

#[test]
fn doctor_compares_two_hosts() {
    let home = Home::new();
    home.write("laptop/.bashrc", format!("{INCIDENT}echo hello\n"));
    home.write("server/.profile", "echo hello\n");
    let server = home.run_program("env", &["LANG=de_DE", BINARY, "doctor", "--home", "server", "--json"]);
    home.write("server.json", format!("Welcome!\n{}", server.stdout).replace('\n', "\r\n"));
    let against =
        &home.run(&["doctor", "--home", "laptop", "--against", "server.json", "--json"]).json()["against"];
    assert_eq!(against["host"], serde_json::json!([{"key": "locale.LANG", "here": null, "there": "de_DE"}]));
    assert_eq!(
        (against["only_here"].as_array().unwrap().len(), &against["only_here"][0]["name"]),
        (1, &"cat".into())
    );
    assert_eq!(against["only_there"], serde_json::json!([]));
    home.run(&["doctor", "--against", "server/.profile"]).assert_refused("not the output of");
}

/// Reads `name` as `--against` does, which shows whether a report arrived.
fn fetch(home: &Home, name: &str) -> Ran {
    home.run(&["doctor", "--home", ".", "--against", name])
}

#[test]
fn a_remote_file_arrives_past_a_banner_and_its_name_is_never_code() {
    let home = Home::new();
    let report = home.run(&["doctor", "--home", ".", "--json"]).stdout;
    home.fake_ssh("printf Welcome; sh -c \"$command\"; echo bye");
    for name in ["-n", "a'b\"c $(touch ran) `touch ran`; * %s \\\n"] {
        home.write(name, &report);
        for prefix in ["web:", "me@web:~/"] {
            let ran = fetch(&home, &format!("{prefix}{name}"));
            assert!(
                ran.code == 0 && ran.stderr.contains("over ssh") && ran.stderr.contains("7 bytes"),
                "{}",
                ran.stderr
            );
        }
    }
    assert!(!home.path("ran").exists());
    home.write("web:local", &report);
    assert_eq!(fetch(&home, "web:local").stderr, "");
}

#[test]
fn a_remote_failure_names_both_readings() {
    let home = Home::new();
    home.write("file", "abc");
    for (script, name, cause) in [
        ("sh -c \"$command\"", "web:missing", "no such file or directory"),
        ("sh -c \"$command\"", "web:.", "is a directory"),
        ("sh -c \"$command\" | sed s/abc/abd/", "web:file", "checksum"),
        ("echo Connection refused >&2; exit 255", "web:file", "Connection refused"),
        ("echo a menu", "web:file", "ended before"),
        ("touch ran", "-V:file", "not a host name"),
    ] {
        home.fake_ssh(script);
        let ran = home.run(&["doctor", "--home", ".", &format!("--against={name}")]);
        ran.assert_refused(cause);
        ran.assert_refused("no such local file");
    }
    assert!(!home.path("ran").exists());
    home.fake_ssh("sh -c \"$command\"");
    home.run(&["doctor", "--max-size", "2", "--against", "web:file"]).assert_refused("--max-size");
}

#[test]
fn an_older_ssh_gets_only_the_options_that_it_knows() {
    let home = Home::new();
    home.write("file", "abc");
    for (unknown, kept) in [("Nothing", "SessionType"), ("SessionType", "RemoteCommand"), ("Remote", "Agent")]
    {
        home.fake_ssh(&format!(
            "case $* in *-o{unknown}*) exit 255;; *-V) exit;; esac; echo \"$@\" >arguments; sh -c \"$command\""
        ));
        assert_eq!(home.run(&["compare", "file", "web:file"]).code, 0);
        assert!(fs::read_to_string(home.path("arguments")).unwrap().contains(kept));
    }
}

#[test]
fn standard_input_is_read_once() {
    Home::new().run(&["compare", "-", "-"]).assert_refused("only once");
}
