//! Whole transcripts, through the real binary: every turn read, one judgement, two runs side by side.
#![cfg(test)]

mod agreement;
mod around;
mod cases;
mod errors;
mod follow;
mod judging;
mod reading;
#[path = "../common/run.rs"]
mod run;
mod runs;
mod sizes;
mod tool_calls;

use std::fmt::Display;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};

use run::Run;

impl Run {
    /// The headline and the next move.
    fn answer(&self) -> String {
        let printed = if self.stdout.is_empty() { &self.stderr } else { &self.stdout };
        printed.split("\n\n").next().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

fn run_in(folder: &Path, arguments: &[&str]) -> Run {
    Run::of(cargo_bin_cmd!("fencescope").current_dir(folder).args(arguments))
}

/// Runs a command line, to which the texts are added as the files `a` and `b`.
fn run(line: &str, texts: &[&dyn Display]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let mut arguments: Vec<&str> = line.split(' ').collect();
    for (name, text) in ["a", "b"].into_iter().zip(texts) {
        std::fs::write(folder.path().join(name), text.to_string()).unwrap();
        arguments.push(name);
    }
    run_in(folder.path(), &arguments)
}

/// Each part as `turn speaker tool status`.
fn parts(text: &dyn Display) -> Vec<String> {
    let report = run("inspect --json", &[text]).json();
    let words = |part: &Value| {
        let words = [&part["turn"], &part["speaker"], &part["tool"], &part["status"]];
        words
            .iter()
            .filter(|word| !word.is_null())
            .map(|word| word.to_string().replace('"', ""))
            .collect::<Vec<_>>()
            .join(" ")
    };
    report["parts"].as_array().unwrap().iter().map(words).collect()
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn said(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

fn called(tool: &str, arguments: &str) -> Value {
    let call = json!({"id": format!("id-{tool}"), "type": "function", "function": {"name": tool, "arguments": arguments}});
    json!({"role": "assistant", "content": null, "tool_calls": [call]})
}

fn result(tool: &str, text: &str) -> Value {
    json!({"role": "tool", "tool_call_id": format!("id-{tool}"), "content": text})
}

fn response(message: &Value, reason: &str) -> Value {
    json!({"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": reason}]})
}

/// A tool that takes one integer, `n`.
fn tool(name: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    json!({"type": "function", "function": {"name": name, "parameters": schema}})
}

/// The log of an agent that sends all its messages with each request: one line for each of the model's.
fn exchanges(messages: &[Value], settings: &Value) -> String {
    let replies = messages.iter().enumerate().filter(|(_, message)| message["role"] == "assistant");
    lines(replies.map(|(index, reply)| {
        let mut request = settings.clone();
        request["messages"] = messages[..index].into();
        json!({"request": request, "response": response(reply, "stop")})
    }))
}
