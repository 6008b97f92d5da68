//! The lines and the JSON of `check`, `lint` and `extract`.

use std::io;

use serde_json::{Value, json};

use super::limits::shortened;
use super::{Out, Tone};
use crate::consumer::Consumer;
use crate::report::Analysis;
use crate::report::gates::{Check, Lint, Problem};
use crate::source::{char_span, counted, visible};

const HEAD_CHARACTERS: usize = 80;

/// One safe line in which a newline is `\n` and a tab stays, as in the script that `check` replaces.
fn one_line(bytes: &[u8]) -> String {
    let mut line = String::new();
    for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r' | b'\t')) {
        let (text, ending) = match piece {
            [text @ .., b'\n'] => (text, "\\n"),
            [text @ .., b'\r'] => (text, "\\r"),
            [text @ .., b'\t'] => (text, "\t"),
            text => (text, ""),
        };
        line += &(visible::line(text) + ending);
    }
    line
}

fn head(check: &Check) -> &[u8] {
    &check.body[..(0..HEAD_CHARACTERS).fold(0, |at, _| char_span(&check.body, at).end)]
}

fn shape(check: &Check) -> &'static str {
    if check.fenced { "fenced" } else { "raw" }
}

pub fn heading(out: &mut Out, name: &str) -> io::Result<()> {
    out.line(out.paint(Tone::Strong, format!("==> {name} <==")))
}

pub fn check(out: &mut Out, check: &Check, all: bool) -> io::Result<()> {
    out.line(format!("shape={} bytes={} body_bytes={}", shape(check), check.bytes, check.body.len()))?;
    let failure = |label, message: &str| {
        format!("{}={}", out.paint(Tone::Bad, label), one_line(shortened(message, all).as_bytes()))
    };
    let errors = &check.schema_errors;
    if let Some(message) = &check.json_error {
        out.line(failure("json_error", message))?;
        out.line(format!("head={}", one_line(head(check))))
    } else if errors.total > 0 {
        let unlisted = Some(errors.total - errors.listed.len()).filter(|&count| count > 0);
        let more = unlisted.map(|count| format!("and {}", counted(count, "more error")));
        let sentences: Vec<String> = errors.listed.iter().map(|error| error.sentence()).chain(more).collect();
        out.line(failure("schema_error", &sentences.join("; ")))
    } else {
        out.line(out.paint(Tone::Good, "ok"))
    }
}

pub fn check_json(analysis: &Analysis, consumer: Consumer, check: &Check, all: bool) -> Value {
    let errors = check.schema_errors.listed.iter().map(|error| {
        json!({"pointer": shortened(&error.pointer, all), "span": error.span, "message": shortened(&error.message, all)})
    });
    json!({
        "path": analysis.file.source.name,
        "ok": check.is_ok(),
        "consumer": consumer,
        "shape": shape(check),
        "bytes": check.bytes,
        "body_bytes": check.body.len(),
        "json_error": check.json_error.as_deref().map(|message| shortened(message, all)),
        "stop": check.stop,
        "head": check.json_error.is_some().then(|| String::from_utf8_lossy(head(check))),
        "schema_errors": Value::from_iter(errors),
        "schema_errors_total": check.schema_errors.total,
    })
}

/// `file:line:column:`
pub fn place(analysis: &Analysis, problem: &Problem) -> String {
    format!("{}:{}:{}:", analysis.file.name(), problem.line, problem.column)
}

pub fn message(problem: &Problem, all: bool) -> String {
    shortened(&problem.message, all)
}

fn problem_json(problem: &Problem, all: bool) -> Value {
    json!(Problem { message: message(problem, all), ..problem.clone() })
}

pub fn lint(out: &mut Out, analysis: &Analysis, lint: &Lint, all: bool) -> io::Result<()> {
    for problem in &lint.problems {
        out.line(format!("{} {}", out.paint(Tone::Strong, place(analysis, problem)), message(problem, all)))?;
    }
    match (lint.problems.last(), lint.total - lint.problems.len()) {
        (Some(last), unlisted @ 1..) => {
            let place = out.paint(Tone::Strong, place(analysis, last));
            out.line(format!("{place} and {}; --all lists them", counted(unlisted, "more problem")))
        }
        _ => Ok(()),
    }
}

pub fn lint_json(analysis: &Analysis, consumer: Consumer, lint: &Lint, all: bool) -> Value {
    json!({
        "path": analysis.file.source.name,
        "ok": lint.total == 0,
        "consumer": consumer,
        "problems": Value::from_iter(lint.problems.iter().map(|problem| problem_json(problem, all))),
        "problems_total": lint.total,
    })
}

pub fn extract_json(
    analysis: &Analysis,
    extracted: Result<&[u8], &Problem>,
    saved: Option<&str>,
    all: bool,
) -> Value {
    let payload = extracted.ok().zip(analysis.layout().payload()).map(|(bytes, payload)| {
        json!({
            "span": analysis.to_raw(payload.span),
            "sha256": analysis.payload_sha256(),
            "text": String::from_utf8_lossy(bytes),
        })
    });
    json!({
        "path": analysis.file.source.name,
        "ok": extracted.is_ok(),
        "payload": payload,
        "refusal": extracted.err().map(|problem| problem_json(problem, all)),
        "saved": saved,
    })
}
