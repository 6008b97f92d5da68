//! `record` and `replay`, through the real binary, against servers on 127.0.0.1.
#![cfg(test)]
#![cfg(unix)]

mod passing;
mod program;
mod reading;
mod replaying;
mod secrets;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Only a test that has already failed waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn read_until(stream: &mut TcpStream, end: &str) -> String {
    let (mut bytes, mut byte) = (Vec::new(), [0]);
    while !bytes.ends_with(end.as_bytes()) && stream.read(&mut byte).unwrap_or(0) == 1 {
        bytes.push(byte[0]);
    }
    text(&bytes)
}

/// All that comes until the connection closes, in whatever way.
fn read_rest(stream: &mut TcpStream) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = stream.read_to_end(&mut bytes);
    bytes
}

/// A server that answers each connection's one request as told, and tells what it was sent.
struct Upstream {
    url: String,
    requests: Receiver<String>,
}

impl Upstream {
    fn new(answer: impl Fn(&str, &mut TcpStream) + Send + Sync + 'static) -> Self {
        let (listener, (send, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let (url, answer) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (send, answer) = (send.clone(), Arc::clone(&answer));
                std::thread::spawn(move || {
                    stream.set_nodelay(true).unwrap();
                    stream.set_read_timeout(Some(PATIENCE)).unwrap();
                    let head = read_until(&mut stream, "\r\n\r\n");
                    let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
                    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
                    stream.read_exact(&mut body).unwrap();
                    let request = head + &text(&body);
                    let _ = send.send(request.clone());
                    answer(&request, &mut stream);
                });
            }
        });
        Self { url, requests }
    }

    fn always(response: impl Into<Vec<u8>>) -> Self {
        let response = response.into();
        Self::new(move |_, stream| stream.write_all(&response).unwrap())
    }

    /// Its model replies with whatever the prompt is.
    fn parrot() -> Self {
        Self::new(|request, stream| {
            let sent: Value = serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1).unwrap();
            stream
                .write_all(&response(
                    "200 OK",
                    "",
                    completion(sent["messages"][0]["content"].as_str().unwrap()),
                ))
                .unwrap();
        })
    }

    fn request(&self) -> String {
        self.requests.recv_timeout(PATIENCE).unwrap()
    }
}

fn response(status: &str, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let length = body.as_ref().len();
    let head = format!("HTTP/1.1 {status}\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n");
    [head.as_bytes(), body.as_ref()].concat()
}

const STREAM_HEAD: &[u8] =
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n";

fn chunk(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("{:X}\r\n", bytes.as_ref().len()).as_bytes(), bytes.as_ref(), b"\r\n"].concat()
}

fn delta(content: &str) -> String {
    format!("data: {}\n\n", json!({"choices": [{"index": 0, "delta": {"content": content}}]}))
}

fn completion(content: &str) -> String {
    json!({"choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}]})
        .to_string()
}

fn prompt(content: &str) -> String {
    json!({"model": "m", "messages": [{"role": "user", "content": content}]}).to_string()
}

fn body_of(response: &[u8]) -> &[u8] {
    &response[response.windows(4).position(|four| four == b"\r\n\r\n").unwrap() + 4..]
}

/// A folder, in which the binary runs with no environment but what a test gives it.
struct Host(TempDir);

struct Ended {
    status: ExitStatus,
    stdout: String,
    /// On one line.
    stderr: String,
}

impl Ended {
    fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let stderr = text(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        Self { status: output.status, stdout: text(&output.stdout), stderr }
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        let stdout = self.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            self.stderr.contains(words) || stdout.contains(words),
            "{words}?\n{}\n{}",
            self.stderr,
            self.stdout
        );
        self
    }

    #[track_caller]
    fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.status.code(), Some(code), "{}\n{}", self.stderr, self.stdout);
        self
    }
}

impl Host {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fencescope"));
        command.current_dir(self.0.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.args(line.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, line: &str) -> Ended {
        Ended::of(self.command(line).spawn().unwrap())
    }

    /// The program prints its base URL, so that the test can make its requests, and then runs what it is told.
    fn start(&self, line: &str, variables: &[(&str, &str)]) -> Running {
        let script = "echo \"$OPENAI_BASE_URL\"; while read -r line; do eval \"$line\"; done";
        Running::new(self.command(line).args(["--", "sh", "-c", script]).envs(variables.iter().copied()))
    }

    fn record(&self, upstream: &Upstream) -> Running {
        self.start("record -o run.jsonl", &[("OPENAI_BASE_URL", &format!("{}/v1", upstream.url))])
    }

    fn replay(&self) -> Running {
        self.start("replay run.jsonl", &[])
    }

    fn saved(&self) -> String {
        text(&std::fs::read(self.path("run.jsonl")).unwrap())
    }

    fn events(&self, kind: &str) -> Vec<Value> {
        let events =
            self.saved().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Vec<_>>();
        events.into_iter().filter(|event| event["event"] == kind).collect()
    }
}

struct Running {
    child: Child,
    url: String,
}

impl Running {
    fn new(command: &mut Command) -> Self {
        let mut running = Self { child: command.spawn().unwrap(), url: String::new() };
        running.url = running.line();
        running
    }

    /// The next line of stdout.
    fn line(&mut self) -> String {
        let mut line = String::new();
        BufReader::with_capacity(1, self.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line.trim().into()
    }

    /// The address, and the path that follows it.
    fn base(&self) -> (&str, &str) {
        let rest = self.url.rsplit('@').next().unwrap().trim_start_matches("http://");
        rest.split_at(rest.find('/').unwrap())
    }

    fn connect(&self, request: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.base().0).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    fn send(&self, path: &str, headers: &str, body: &str) -> TcpStream {
        let ((address, base), length) = (self.base(), body.len());
        self.connect(&format!(
            "POST {base}{path} HTTP/1.1\r\nHost: {address}\r\n{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n{body}"
        ))
    }

    fn ask(&self, content: &str) -> Vec<u8> {
        read_rest(&mut self.send("/chat/completions", "", &prompt(content)))
    }

    fn tell(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn signal(&self, name: &str) {
        let line = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    /// The program runs this line, and ends.
    fn end(mut self, line: &str) -> Ended {
        self.tell(line);
        Ended::of(self.child)
    }
}

/// What a program does whose `json.loads` fails.
fn python_fails(message: &str) -> String {
    format!(
        "printf '%s\\n' 'Traceback (most recent call last):' 'json.decoder.JSONDecodeError: {message}' >&2; exit 1"
    )
}
