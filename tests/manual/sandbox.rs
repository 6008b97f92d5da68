//! A temporary folder with the sample files, in which the manual's commands run.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use crate::{files, read};

/// All that a command may use besides fencescope, unless its block says that it needs more.
const TOOLS: [&str; 5] = ["sh", "cat", "cp", "mkdir", "sed"];

/// Every variable that would otherwise lead `record` or `--endpoint` off this machine.
const UPSTREAMS: [&str; 5] =
    ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST", "ENDPOINT"];

/// Only a test that has already failed waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// The startup file that the page on two hosts has `doctor` find.
const BASHRC: &str = "cat() {\n  command cat \"$@\" | sed '/^```/d'\n}\n";

pub struct Sandbox {
    folder: TempDir,
    path: String,
    model_url: String,
}

/// The model replies to everything with the sample verdict.
fn answer(mut stream: &TcpStream) -> std::io::Result<()> {
    let mut request = BufReader::new(stream);
    let head: Vec<_> =
        request.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    request.read_exact(&mut vec![0; length.unwrap_or(0)])?;
    let message = json!({"role": "assistant", "content": read("assets/demo/verdict.txt")});
    let body = json!({"choices": [{"message": message, "finish_reason": "stop"}]}).to_string();
    write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())
}

impl Sandbox {
    pub fn new(has_other_programs: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (bin, home) = (folder.path().join("bin"), folder.path().join("home"));
        [&bin, &home].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
        for sample in files("assets/demo") {
            fs::copy(&sample, home.join(sample.file_name().unwrap())).unwrap();
        }
        fs::write(home.join(".bashrc"), BASHRC).unwrap();

        let usual_path = std::env::var("PATH").unwrap();
        symlink(env!("CARGO_BIN_EXE_fencescope"), bin.join("fencescope")).unwrap();
        for tool in TOOLS {
            let mut places = usual_path.split(':').map(|place| Path::new(place).join(tool));
            symlink(places.find(|program| program.exists()).unwrap(), bin.join(tool)).unwrap();
        }
        let bin = bin.display();
        let path = if has_other_programs { format!("{bin}:{usual_path}") } else { bin.to_string() };

        let model = TcpListener::bind("127.0.0.1:0").unwrap();
        let model_url = format!("http://{}/v1", model.local_addr().unwrap());
        std::thread::spawn(move || model.incoming().flatten().for_each(|stream| drop(answer(&stream))));
        Self { folder, path, model_url }
    }

    /// Gives the exit status, and stdout with stderr. A command whose output `is_enough` is ended
    /// there, and has no status.
    pub fn run(&self, line: &str, is_enough: impl Fn(&str) -> bool) -> (Option<i32>, String) {
        let (home, log) = (self.folder.path().join("home"), self.folder.path().join("output"));
        let output = File::create(&log).unwrap();
        let mut child = Command::new("sh")
            .args(["-c", line])
            .current_dir(&home)
            .env_clear()
            .envs([("PATH", &*self.path), ("SHELL", "/bin/bash"), ("LC_ALL", "C.UTF-8")])
            .env("HOME", &home)
            .envs(UPSTREAMS.map(|variable| (variable, &self.model_url)))
            .stdin(Stdio::null())
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap();
        let (started, printed) =
            (Instant::now(), || String::from_utf8_lossy(&fs::read(&log).unwrap()).into_owned());
        while child.try_wait().unwrap().is_none() {
            if is_enough(&printed()) || started.elapsed() > PATIENCE {
                child.kill().unwrap();
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        (child.wait().unwrap().code(), printed())
    }
}
