//! Faults between the payload's first byte and its last.

use memchr::memmem;

use super::suspects::Suspects;
use super::{Collector, quoted};
use crate::finding::{Edit, Finding, Kind};
use crate::json::tolerant::{self, Cut, CutIn, Fault};
use crate::json::{Container, Place, Scalar, Visitor, skip_whitespace, strict};
use crate::shape::{Candidate, Layout};
use crate::source::{Span, grouped, visible};

pub(super) fn faults(layout: &Layout, found: &mut Collector) {
    let Some(payload) = layout.payload() else { return };
    let text = layout.json_text();
    let opening = payload.span.of(text).iter().take_while(|byte| b"{[ \r\n\t".contains(byte)).count();
    if let Some(entity) = ["&quot;", "&#34;"]
        .into_iter()
        .find(|entity| payload.span.of(text)[opening..].starts_with(entity.as_bytes()))
    {
        let finding = Finding::new(
            Kind::Html,
            Span::sized(payload.span.start + opening, entity.len()),
            "the quotes are HTML entities",
        );
        return found.add_always(
            finding.with_next("Take the reply from the API, not from a web page or a template."),
        );
    }
    let mut suspected = Collector { found: Default::default(), limit: found.limit };
    let mut suspects = Suspects::new(text, &mut suspected);
    if payload.valid {
        let _ = strict::value(&text[..payload.span.end], payload.span.start, &mut suspects);
    } else {
        let mut follower =
            Follower { suspects: &mut suspects, place: Place::default(), end: payload.span.end };
        let reading = tolerant::read(&text[..payload.limit], payload.span.start, found.limit, &mut follower);
        found.found.total += reading.fault_count;
        found.found.list.extend(reading.faults.into_iter().map(|fault| describe(fault, text)));
        // A restart is reported once, as the second attempt that was glued on.
        if let Some(cut) = reading.cut.filter(|cut| !cut.restarted) {
            found.add_always(truncated(text, payload, &cut, &follower.place));
        }
    }
    suspects.finish();
    found.found.total += suspected.found.total;
    found.found.list.append(&mut suspected.found.list);
    fence_in_string(text, payload, found);
}

/// Looks for suspects, and keeps the path to the value that the text ends in.
struct Follower<'a, 't> {
    suspects: &'a mut Suspects<'t>,
    place: Place,
    end: usize,
}

impl Visitor for Follower<'_, '_> {
    fn open(&mut self, container: Container, at: usize) {
        self.suspects.open(container, at);
        self.place.open(container, at);
    }

    fn close(&mut self, end: usize) {
        self.suspects.close(end);
        self.place.close(end);
    }

    fn key(&mut self, span: Span) {
        self.suspects.key(span);
        self.place.key(span);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.suspects.scalar(scalar, span);
        if span.end < self.end {
            self.place.scalar(scalar, span);
        }
    }
}

fn describe(fault: Fault, text: &[u8]) -> Finding {
    let Fault { kind, span, phrase, repeats, fix, .. } = fault;
    let name = || visible::name_at(text, span.start);
    let mut message = match kind {
        Kind::PythonLiteral
        | Kind::NonFiniteNumber
        | Kind::BadNumber
        | Kind::InvalidEscape
        | Kind::LoneSurrogate => format!("{} {phrase}", quoted(span, text)),
        Kind::InvisibleCharacter => format!("an invisible {} {phrase}", name()),
        Kind::LookalikeCharacter | Kind::SmartQuotes | Kind::ControlCharacter | Kind::InvalidUtf8 => {
            format!("{}, {phrase}", name())
        }
        Kind::UnquotedKey | Kind::Syntax if !span.trimmed(text).is_empty() => {
            format!("{phrase}: {}", quoted(span, text))
        }
        _ => phrase.to_owned(),
    };
    if repeats > 0 && kind != Kind::AnsiEscape {
        message += &format!(" (and {} more)", grouped(repeats));
    }
    // Removing the dots would hide that data is missing.
    Finding::new(kind, span, message).with_fix(fix.into_iter().filter(|_| kind != Kind::Ellipsis))
}

fn truncated(text: &[u8], payload: &Candidate, cut: &Cut, place: &Place) -> Finding {
    let text_ends = skip_whitespace(text, payload.span.end) == text.len();
    let (input, at) =
        if text_ends { ("the text ends", text.len()) } else { ("the JSON breaks off", payload.span.end) };
    let pointer = place.pointer(text);
    let path = if pointer.is_empty() {
        String::new()
    } else {
        format!(" at {}", visible::excerpt(pointer.as_bytes(), 200))
    };
    let mut open = place.still_open();
    let inside = match cut.inside {
        CutIn::String(_) => {
            open.insert(0, "string".into());
            format!("inside the string{path}")
        }
        CutIn::Word(word) => format!(
            "at {}, which may not be the whole value{}",
            quoted(word, text),
            path.replacen(" at ", " of ", 1)
        ),
        CutIn::Key(key) => format!("at the key {}, before its value", quoted(key, text)),
        CutIn::Gap => format!("before its closing bracket{}", if open.len() == 1 { "" } else { "s" }),
    };
    Finding::new(Kind::Truncated, Span::at(at), format!("{input} {inside}; still open: {}", open.join(", ")))
}

/// Backticks in a string matter once there is a second run for an extractor to pair them with.
fn fence_in_string(text: &[u8], payload: &Candidate, found: &mut Collector) {
    let body = payload.span.of(text);
    let Some(first) = memmem::find(body, b"```") else { return };
    if memmem::find_iter(text, b"```").nth(1).is_none() {
        return;
    }
    let runs = memmem::find_iter(body, b"```").map(|at| Span::sized(payload.span.start + at, 3));
    let fix = runs.map(|run| Edit::replace(run, "\\u0060\\u0060\\u0060"));
    let message = "a string holds three backticks, which an extractor takes for a fence";
    found.add_always(
        Finding::new(Kind::FenceInString, Span::sized(payload.span.start + first, 3), message).with_fix(fix),
    );
}
