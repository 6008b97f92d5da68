//! Faults between the payload's first byte and its last.

use memchr::memmem;

use super::suspects::Suspects;
use super::{Collector, quoted};
use crate::finding::{Edit, Edited, Finding, Kind};
use crate::json::readings::{Guesses, Readings};
use crate::json::tolerant::{self, Cut, CutIn, Fault};
use crate::json::{Aside, Container, Place, Scalar, Visitor, skip_whitespace, strict};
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
    if payload.valid {
        let mut suspects = Suspects::new(text, &mut suspected);
        let _ = strict::value(&text[..payload.span.end], payload.span.start, &mut suspects);
        suspects.finish();
    } else {
        broken(layout, payload, found, &mut suspected);
    }
    found.found.total += suspected.found.total;
    found.found.list.append(&mut suspected.found.list);
    fence_in_string(text, payload, found);
}

/// The faults under the likeliest reading: its slips, and what is still wrong once they are undone.
pub(super) fn broken(layout: &Layout, payload: &Candidate, found: &mut Collector, suspected: &mut Collector) {
    let text = layout.json_text();
    // A large document is read once, and its guesses are noted on the way.
    let is_large = Readings::are_only_guessed(payload.span.of(text));
    let readings = if is_large { Readings::default() } else { layout.readings(payload) };
    // An accidental escape is reported as a suspect, so it has to stay in the text.
    let slips = || readings.likeliest().slips.iter().filter(|slip| slip.kind != Kind::AccidentalEscape);
    slips().for_each(|slip| found.add(|| describe(slip.clone(), text)));

    let edited = Edited::new(layout.json_bytes(), slips().flat_map(|slip| &slip.fix));
    let (span, limit) = (edited.edited_span(payload.span), edited.edited_span(Span::at(payload.limit)).end);
    let mut suspects = Suspects::new(&edited.text, suspected);
    let guesses = Guesses::new(&edited.text);
    let mut follower = Follower { suspects: &mut suspects, place: Place::default(), guesses, end: span.end };
    let scan = tolerant::read(&edited.text[..limit], span.start, found.limit, &mut follower);
    // Only these kinds have words that can be read in two ways.
    let has_odd_word = scan.fault_count > scan.faults.len()
        || scan.faults.iter().any(|fault| {
            use Kind::*;
            matches!(fault.kind, BadNumber | InvalidEscape | MissingComma | Comment | Syntax | SingleQuotes)
        });
    let doubt = match is_large && has_odd_word {
        true => layout.readings(payload).unsettled().map(|doubt| doubt.span),
        false => readings.unsettled().map(|doubt| doubt.span).or(follower.guesses.first.filter(|_| is_large)),
    };
    let first_left = found.found.list.len();
    found.found.total += scan.fault_count;
    found.found.list.extend(scan.faults.into_iter().map(|fault| describe(fault, &edited.text)));
    if let Some(cut) = scan.cut {
        // A comment that hides the closers gets one finding, and no fix that would delete them.
        if let Some(own) =
            found.found.list[first_left..].iter().rposition(|own| Some(own.span) == cut.comment)
        {
            found.found.list.remove(first_left + own);
        }
        found.found.total -= usize::from(cut.comment.is_some());
        found.add_always(match (cut.comment, cut.restarted) {
            (Some(comment), _) => comment_over_closers(&edited.text, comment),
            (_, true) => Finding::new(
                Kind::Restart,
                Span::at(span.end),
                "the JSON breaks off here, and a second attempt starts over",
            ),
            (_, false) => truncated(&edited.text, span, &cut, &follower.place),
        });
    }
    suspects.finish();
    for finding in found.found.list[first_left..].iter_mut().chain(&mut suspected.found.list) {
        finding.move_by(|span| edited.original_span(span));
    }
    if let Some(doubt) = doubt {
        let faults = found.found.list.iter_mut().chain(&mut suspected.found.list);
        if let Some(nearest) = faults.min_by_key(|fault| fault.span.start.abs_diff(doubt.start)) {
            nearest.message.insert_str(0, "in the likeliest of several readings, ");
            nearest.next =
                "Run `fencescope repair` to see the readings; --schema or --keys may settle them.".into();
        }
    }
}

/// Looks for suspects, and keeps the path to the value that the text ends in.
struct Follower<'a, 't> {
    suspects: &'a mut Suspects<'t>,
    place: Place,
    guesses: Guesses<'t>,
    end: usize,
}

impl Visitor for Follower<'_, '_> {
    /// The text cannot end inside it, so the path need not go in.
    fn try_container(&mut self, text: &[u8], start: usize) -> Result<usize, strict::Stop> {
        let end = self.suspects.try_container(text, start)?;
        self.place.open(Container::Array, start);
        self.place.close(end);
        Ok(end)
    }

    fn aside(&mut self, aside: Aside, span: Span) {
        self.guesses.aside(aside, span);
    }

    fn open(&mut self, container: Container, at: usize) {
        self.suspects.open(container, at);
        self.place.open(container, at);
    }

    fn close(&mut self, end: usize) {
        self.suspects.close(end);
        self.place.close(end);
    }

    fn key(&mut self, span: Span) {
        self.guesses.key(span);
        self.suspects.key(span);
        self.place.key(span);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.guesses.scalar(scalar, span);
        self.suspects.scalar(scalar, span);
        if span.end < self.end {
            self.place.scalar(scalar, span);
        }
    }
}

fn describe(fault: Fault, text: &[u8]) -> Finding {
    let Fault { kind, span, phrase, repeats, again, fix } = fault;
    let name = || visible::name_at(text, span.start);
    let mut message = match kind {
        Kind::PythonLiteral
        | Kind::NonFiniteNumber
        | Kind::BadNumber
        | Kind::InvalidEscape
        | Kind::LoneSurrogate => format!("{} {phrase}", quoted(span, text)),
        Kind::InvisibleCharacter => format!("an invisible {} {phrase}", name()),
        Kind::ControlCharacter => match text.get(span.start) {
            Some(b'\n' | b'\r') => format!("a line break {phrase}"),
            Some(b'\t') => format!("a tab {phrase}"),
            _ => format!("{} {phrase}", name()),
        },
        Kind::LookalikeCharacter | Kind::SmartQuotes | Kind::InvalidUtf8 => format!("{}, {phrase}", name()),
        Kind::UnquotedKey | Kind::Syntax if !span.trimmed(text).is_empty() => {
            format!("{phrase}: {}", quoted(span, text))
        }
        _ => phrase.to_owned(),
    };
    if repeats > 0 && kind != Kind::AnsiEscape {
        message += &format!(", the first of {}", grouped(repeats + 1));
    }
    // Removing the dots would hide that data is missing.
    let fix = fix.into_iter().filter(|_| kind != Kind::Ellipsis);
    Finding { again, ..Finding::new(kind, span, message).with_fix(fix) }
}

fn comment_over_closers(text: &[u8], comment: Span) -> Finding {
    let (how, next) = match comment.of(text).starts_with(b"/*") {
        true => ("is never closed", "Take any comments out of the prompt's examples."),
        false => (
            "runs to the end of its line",
            "If line breaks were removed on the way, keep them. Take any comments out of the prompt's examples.",
        ),
    };
    let message =
        format!("a comment {how}, and takes the closing bracket with it: {}", quoted(comment, text));
    Finding::new(Kind::Comment, comment, message).with_next(next)
}

fn truncated(text: &[u8], payload: Span, cut: &Cut, place: &Place) -> Finding {
    let text_ends = skip_whitespace(text, payload.end) == text.len();
    let (input, at) =
        if text_ends { ("the text ends", text.len()) } else { ("the JSON breaks off", payload.end) };
    let pointer = place.pointer(text);
    let path = if pointer.is_empty() {
        String::new()
    } else {
        format!(" at {}", visible::excerpt(pointer.as_bytes(), 200))
    };
    let inside = match cut.inside {
        CutIn::String(_) => format!("inside the string{path}"),
        CutIn::Word(word) => format!(
            "at {}, which may not be the whole value{}",
            quoted(word, text),
            path.replacen(" at ", " of ", 1)
        ),
        CutIn::Key(key) => format!("at the key {}, before its value", quoted(key, text)),
        CutIn::Gap if place.depth() > 1 => format!("before its {} closing brackets", grouped(place.depth())),
        CutIn::Gap => "before its closing bracket".into(),
    };
    let finding = Finding::new(Kind::Truncated, Span::at(at), format!("{input} {inside}"));
    // After a comma or an opening bracket, more than the closers is missing.
    let lacks_only_closers =
        cut.inside == CutIn::Gap && !matches!(payload.of(text).trim_ascii_end(), [.., b',' | b'{' | b'[']);
    if text_ends || !lacks_only_closers {
        return finding;
    }
    finding.with_next(
        "Text follows, so the model probably left out the bracket and ran on. Turn on JSON mode, or add a \
         stop sequence; if your logger added that text, look at the stop reason.",
    )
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
