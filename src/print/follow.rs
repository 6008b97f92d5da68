//! One line for each part that arrives, and for each place that is not read.

use std::io;
use std::sync::Arc;

use serde::Serialize;

use super::{Out, Tone};
use crate::follow::{Item, News, Snapshot};
use crate::report::{Analysis, Cause, LIST_LIMIT, Oddity, Settings, Severity};
use crate::source::{RawSpan, Span, visible};
use crate::survey::timestamp;
use crate::transcript::{Part, Speaker};

const EXCERPT: usize = 80;

/// Every line has every key.
#[derive(Serialize)]
struct LineJson<'a> {
    path: &'a str,
    line: usize,
    span: [usize; 2],
    turn: Option<usize>,
    speaker: Option<Speaker>,
    tool: Option<&'a str>,
    time: Option<String>,
    status: &'static str,
    fault: bool,
    cause: Option<CauseJson>,
    remark: Option<String>,
    excerpt: String,
    limits: Vec<String>,
}

#[derive(Serialize)]
struct CauseJson {
    kind: &'static str,
    span: [usize; 2],
    line: usize,
    column: usize,
    message: String,
    next: String,
}

fn describe<'a>(snapshot: &'a Snapshot, news: &News, settings: &Settings) -> LineJson<'a> {
    let Snapshot { file, shift, .. } = snapshot;
    let in_file = |span: RawSpan| [span.start.0 + shift.bytes, span.end.0 + shift.bytes];
    let (index, judgement, place) = match &news.item {
        Item::Part(index, judgement) => (Some(*index), Some(judgement), None),
        Item::Whole(judgement) => (None, Some(judgement), None),
        Item::Unread(place) => (None, None, Some(place)),
    };
    let part = index.map(|index| &file.parts()[index]);
    let whole = RawSpan::from_span(Span::new(0, file.raw().len()));
    let span = part.map(Part::span).or(place.map(|place| place.span)).unwrap_or(whole);
    let cause =
        judgement.filter(|judgement| judgement.status.fails() || judgement.is_broken).and_then(|judgement| {
            let analysis = Analysis::of_part(Arc::clone(file), index, LIST_LIMIT);
            let Cause { name, span, message, next } = Cause::of(&analysis, judgement.status, settings)?;
            let at = file.position(span.start);
            Some(CauseJson {
                kind: name,
                span: in_file(span),
                line: at.line + shift.lines,
                column: at.column,
                message,
                next,
            })
        });
    let remark =
        part.zip(judgement).filter(|_| news.severity == Some(Severity::Wary)).map(|(part, judgement)| {
            match Oddity::of(part, judgement, settings) {
                Some(oddity) => oddity.label,
                None if judgement.value_differs => "the consumer does not return the payload",
                None => "with a fault in the stream or record around it",
            }
        });
    let text =
        part.map_or_else(|| file.decoded.view.span_of_raw(span).of(file.decoded.view.text()), Part::text);
    let ending = part.filter(|_| text.is_empty()).and_then(|part| part.ending.evidence());
    LineJson {
        path: &file.source.name,
        line: file.position(span.start).line + shift.lines,
        span: in_file(span),
        turn: part.map(|part| part.turn),
        speaker: part.map(|part| part.speaker),
        tool: part.and_then(|part| part.tool.as_deref()),
        time: part.and_then(|part| part.time).map(|second| timestamp(second).to_string()),
        status: judgement.map_or("unread", |judgement| judgement.status.name()),
        fault: news.severity > Some(Severity::Fine),
        cause,
        remark: place.map(|place| place.reason.to_string()).or(remark.map(str::to_owned)),
        excerpt: ending.unwrap_or_else(|| visible::excerpt(text.trim_ascii(), EXCERPT)),
        limits: file.limits_met().phrases(),
    }
}

pub fn json(out: &mut Out, snapshot: &Snapshot, news: &News, settings: &Settings) -> io::Result<()> {
    out.record(&describe(snapshot, news, settings))
}

/// `✗ turn 14  model   rejected call to refund: trailing-comma at 7:231: a comma before }`.
pub fn text(out: &mut Out, snapshot: &Snapshot, news: &News, settings: &Settings) -> io::Result<()> {
    let LineJson { line, turn, speaker, status, cause, remark, excerpt, .. } =
        describe(snapshot, news, settings);
    let paint = |words: &str| out.paint(news.severity.map_or(Tone::Faint, Tone::of), words);
    let place = turn.map_or(format!("line {line}"), |turn| format!("turn {turn}"));
    let noun = match news.item {
        Item::Part(index, _) => format!("{}: ", snapshot.file.parts()[index].noun()),
        _ => String::new(),
    };
    let words = match (cause, remark) {
        (Some(cause), _) => {
            format!("{} at {}:{}: {}", paint(cause.kind), cause.line, cause.column, cause.message)
        }
        (None, Some(reason)) if turn.is_none() => reason,
        (None, Some(remark)) => format!("{excerpt} {}", paint(&format!("({remark})"))),
        (None, None) => excerpt,
    };
    let status = paint(&format!("{:<8}", if status == "unjudged" { "" } else { status }));
    let (mark, speaker) =
        (paint(news.severity.map_or(" ", Severity::glyph)), speaker.map_or("", Speaker::name));
    out.line(format!("{mark} {place:<9} {speaker:<7} {status} {noun}{words}"))
}
