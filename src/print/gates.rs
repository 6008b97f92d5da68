//! The lines and the JSON of `check`, `lint` and `extract`.

use std::borrow::Cow;
use std::io;

use serde::Serialize;

use super::json::{SchemaErrorJson, UnreadJson};
use super::limits::shortened;
use super::{Out, Tone};
use crate::consumer::Consumer;
use crate::report::gates::{Check, Lint, Problem};
use crate::report::{Analysis, FileReport, InputFile};
use crate::source::{Digest, RawOffset, RawSpan, char_span, counted, visible};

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
    } else if let Some(reason) = &check.unread {
        out.line(failure("unread", reason))
    } else {
        out.line(out.paint(Tone::Good, "ok"))
    }
}

/// The report of `check` or `lint`.
#[derive(Serialize)]
pub struct FilesJson<Judged> {
    pub ok: bool,
    pub files: Vec<FileJson<Judged>>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum FileJson<Judged> {
    Judged(Judged),
    Unreadable { path: String, ok: bool, error: String },
}

#[derive(Serialize)]
pub struct CheckJson {
    path: String,
    ok: bool,
    consumer: Consumer,
    shape: &'static str,
    bytes: usize,
    body_bytes: usize,
    json_error: Option<String>,
    stop: Option<RawOffset>,
    head: Option<String>,
    schema_errors: Vec<SchemaErrorJson>,
    schema_errors_total: usize,
    part: Option<usize>,
    unread: Vec<UnreadJson>,
    limits: Vec<String>,
}

pub fn check_json(report: &FileReport, check: &Check, all: bool) -> CheckJson {
    let errors = check.schema_errors.listed.iter().map(|error| SchemaErrorJson {
        pointer: shortened(&error.pointer, all),
        span: RawSpan::from_span(error.span),
        message: shortened(&error.message, all),
    });
    CheckJson {
        path: report.file.source.name.clone(),
        ok: check.is_ok(),
        consumer: report.settings.reader(),
        shape: shape(check),
        bytes: check.bytes,
        body_bytes: check.body.len(),
        json_error: check.json_error.as_deref().map(|message| shortened(message, all)),
        stop: check.stop,
        head: check.json_error.is_some().then(|| String::from_utf8_lossy(head(check)).into_owned()),
        schema_errors: errors.collect(),
        schema_errors_total: check.schema_errors.total,
        part: check.part.map(|index| index + 1),
        unread: report.file.unread().take(report.limit).map(UnreadJson::of).collect(),
        limits: check.limits.phrases(),
    }
}

/// `file:line:column:`
pub fn place(file: &InputFile, problem: &Problem) -> String {
    format!("{}:{}:{}:", file.name(), problem.line, problem.column)
}

pub fn message(problem: &Problem, all: bool) -> String {
    shortened(&problem.message, all)
}

fn shortened_problem(problem: &Problem, all: bool) -> Problem {
    Problem { message: message(problem, all), ..problem.clone() }
}

pub fn lint(out: &mut Out, file: &InputFile, lint: &Lint, all: bool) -> io::Result<()> {
    for problem in &lint.problems {
        out.line(format!("{} {}", out.paint(Tone::Strong, place(file, problem)), message(problem, all)))?;
    }
    match (lint.problems.last(), lint.total - lint.problems.len()) {
        (Some(last), unlisted @ 1..) => {
            let place = out.paint(Tone::Strong, place(file, last));
            out.line(format!("{place} and {}; --all lists them", counted(unlisted, "more problem")))
        }
        _ => Ok(()),
    }
}

#[derive(Serialize)]
pub struct LintJson {
    path: String,
    ok: bool,
    consumer: Consumer,
    problems: Vec<Problem>,
    problems_total: usize,
}

pub fn lint_json(report: &FileReport, lint: &Lint, all: bool) -> LintJson {
    LintJson {
        path: report.file.source.name.clone(),
        ok: lint.total == 0,
        consumer: report.settings.reader(),
        problems: lint.problems.iter().map(|problem| shortened_problem(problem, all)).collect(),
        problems_total: lint.total,
    }
}

#[derive(Serialize)]
pub struct ExtractJson<'a> {
    path: &'a str,
    ok: bool,
    payload: Option<ExtractedJson<'a>>,
    refusal: Option<Problem>,
    saved: Option<&'a str>,
}

#[derive(Serialize)]
struct ExtractedJson<'a> {
    span: RawSpan,
    sha256: Option<Digest>,
    text: Cow<'a, str>,
}

pub fn extract_json<'a>(
    analysis: &'a Analysis,
    extracted: Result<&'a [u8], &Problem>,
    saved: Option<&'a str>,
    all: bool,
) -> ExtractJson<'a> {
    ExtractJson {
        path: &analysis.file.source.name,
        ok: extracted.is_ok(),
        payload: extracted.ok().zip(analysis.layout().payload()).map(|(bytes, payload)| ExtractedJson {
            span: analysis.to_raw(payload.span),
            sha256: analysis.payload_sha256(),
            text: String::from_utf8_lossy(bytes),
        }),
        refusal: extracted.err().map(|problem| shortened_problem(problem, all)),
        saved,
    }
}
