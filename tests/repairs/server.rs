//! A scripted HTTP server on 127.0.0.1.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

pub enum Step {
    /// A status with any further header lines, and a body.
    Reply(String, Vec<u8>),
    HangUp,
    /// Says nothing, and keeps the connection open.
    Stall,
}

pub fn status(head: &str, body: impl AsRef<[u8]>) -> Step {
    Step::Reply(head.into(), body.as_ref().into())
}

pub fn completion(message: Value, finish_reason: &str) -> Step {
    status("200 OK", json!({"choices": [{"message": message, "finish_reason": finish_reason}]}).to_string())
}

pub fn content(text: &str) -> Step {
    completion(json!({"role": "assistant", "content": text}), "stop")
}

pub struct Request {
    pub head: String,
    pub body: Value,
}

pub struct Server {
    pub url: String,
    requests: Receiver<Request>,
}

impl Server {
    /// Answers one request with each step, and hangs up on any more.
    pub fn start(script: Vec<Step>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1/chat/completions", listener.local_addr().unwrap());
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            let (mut script, mut stalled) = (script.into_iter(), Vec::new());
            for stream in listener.incoming() {
                let mut reader = BufReader::new(stream.unwrap());
                let _ = sender.send(read_request(&mut reader));
                let mut stream = reader.into_inner();
                match script.next().unwrap_or(Step::HangUp) {
                    Step::Reply(head, body) => {
                        let head = format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n", body.len());
                        let _ = stream.write_all(&[head.as_bytes(), &body].concat());
                    }
                    Step::HangUp => {}
                    Step::Stall => stalled.push(stream),
                }
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }
}

fn read_request(reader: &mut impl BufRead) -> Request {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).unwrap() > 0 {}
    let length =
        head.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    Request { head, body: serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default() }
}
