//! Streams: server-sent events, one chunk a line, or an array of chunks.

use memchr::memchr2;

use super::literal::{Literal, Members, starts_at};
use super::{Wrapper, head};
use crate::json::{Value, skip_whitespace};
use crate::source::{Span, View, ViewBuilder, line_at, visible};
use crate::transcript::api::{ApiForm, has_telltale, is_ollama_line};
use crate::transcript::structure::Walker;
use crate::transcript::{Found, Unread, found};

pub fn open(view: &View, start: usize) -> Option<Vec<Found>> {
    let text = view.text();
    let is_events = [&b"data:"[..], b"event:", b"id:", b"retry:", b":"]
        .iter()
        .any(|field| text[start..].starts_with(field));
    if is_events {
        has_telltale(text).then(|| open_events(view, start, false))?
    } else {
        open_chunks(view, start)
    }
}

/// The line at `at`, which in an event may also end at a bare CR.
fn event_line(text: &[u8], at: usize) -> Span {
    Span::new(at, memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |found| at + found))
}

/// Where the data starts, if the line is a `data:` line.
fn data_start(text: &[u8], line: Span) -> Option<usize> {
    line.of(text)
        .starts_with(b"data:")
        .then(|| skip_whitespace(&text[..line.end], line.start + b"data:".len()))
}

/// No string runs over two lines, so a line that ends inside one was clipped.
fn may_go_on(literal: &Literal) -> bool {
    let last = literal.tree.values().next_back();
    !literal.closed && last.is_some_and(|last| last.is_closed() || last.is_object() || last.is_array())
}

/// The data of the line after the one that ends at `end`, if that is no event of its own.
fn continuation(text: &[u8], end: usize) -> Option<Span> {
    let next = end + 1 + usize::from(text[end..].starts_with(b"\r\n"));
    let line = event_line(text, next.min(text.len()));
    let data = Span::new(data_start(text, line)?, line.end);
    let is_event = data.of(text).starts_with(b"[DONE]")
        || Literal::read(&text[..data.end], data.start).tree.root().and_then(ApiForm::of).is_some();
    (!is_event).then_some(data)
}

/// The text with the `data:` lines of each event joined into one.
fn unfolded(view: &View, start: usize) -> View {
    let text = view.text();
    let (mut joined, mut at, mut copied) = (ViewBuilder::new(view), start, start);
    while at < text.len() {
        let line = event_line(text, at);
        let mut end = line.end;
        if data_start(text, line).is_some_and(|data| may_go_on(&Literal::read(&text[..end], data))) {
            while let Some(more) = continuation(text, end) {
                joined.copy(Span::new(copied, end));
                joined.put(Span::new(end, more.start), b" ");
                (copied, end) = (more.start, more.end);
            }
        }
        at = end + 1;
    }
    joined.copy(Span::new(copied, text.len()));
    joined.finish()
}

fn open_events(view: &View, start: usize, is_unfolded: bool) -> Option<Vec<Found>> {
    let text = view.text();
    let mut walker = Walker::new(view, 0);
    let mut at = start;
    while at < text.len() {
        let line = event_line(text, at);
        at = line.end + 1;
        let Some(data) = data_start(text, line).filter(|&data| data < line.end) else { continue };
        if text[data..line.end].starts_with(b"[DONE]") {
            walker.streams.done();
            continue;
        }
        let literal = Literal::read(&text[..line.end], data);
        if !is_unfolded && may_go_on(&literal) && continuation(text, line.end).is_some() {
            return open_events(&unfolded(view, start), 0, true);
        }
        if let Some(value) = literal.tree.root()
            && !walker.streams.take(value, ApiForm::of(value), true, &mut walker.found)
            && literal.is_strict
        {
            walker.walk(value);
        }
        // The last event of a dropped stream is cut, and the stream's ending says so.
        if (!literal.closed || literal.end < line.trimmed(text).end)
            && skip_whitespace(text, line.end) < text.len()
        {
            let reason =
                format!("an event that is not JSON: {}", visible::excerpt(&text[data..line.end], 30));
            let next = "Find what split or wrote that event; a piece of the reply may be lost with it.";
            walker.found.push(Found::Unread(Unread::odd(view.to_raw(line), reason, next)));
        }
    }
    Some(walker.finish()).filter(|found| found::has_messages(found))
}

/// Chunks with nothing but whitespace or commas between them, perhaps inside an array.
fn open_chunks(view: &View, start: usize) -> Option<Vec<Found>> {
    let text = view.text();
    let first = if text.get(start) == Some(&b'[') { skip_whitespace(text, start + 1) } else { start };
    let in_array = first > start;
    let opening = Literal::read(head(text, first), first);
    let root = opening.tree.root()?;
    let is_followed = skip_whitespace(text, opening.end) < text.len();
    let form = ApiForm::of(root).or_else(|| bare_ollama(root, text, opening.end))?;
    let is_gemini_array = in_array && form.api == Wrapper::Gemini;
    let is_sequence = form.is_chunk && opening.closed && is_followed;
    if !is_gemini_array && !is_sequence {
        return None;
    }
    let mut walker = Walker::new(view, 0);
    walker.is_sequence = true;
    let mut at = first;
    while at < text.len() {
        if !starts_at(text, at) {
            at = skip_whitespace(text, if text[at] == b',' { at + 1 } else { line_at(text, at).1 });
            continue;
        }
        let literal = Literal::read(text, at);
        if let Some(value) = literal.tree.root() {
            let form = if at == first { Some(form) } else { ApiForm::of(value) };
            if !walker.streams.take(value, form, in_array, &mut walker.found) {
                walker.walk(value);
            }
        }
        at = skip_whitespace(text, literal.end.max(at + 1));
    }
    let mut found = walker.finish();
    found::parts_mut(&mut found).for_each(|part| part.put_behind(opening.dialect.as_slice()));
    Some(found)
}

/// Lines of just a text and `done` are Ollama's only if there are several, and the first is not done.
fn bare_ollama(first: Value, text: &[u8], end: usize) -> Option<ApiForm> {
    let follows = |value: Value| is_ollama_line(value) || value.word("error").is_some();
    let second = skip_whitespace(text, end);
    let fits = first.is("done", "false")
        && is_ollama_line(first)
        && Literal::read(head(text, second), second).tree.root().is_some_and(follows);
    fits.then_some(ApiForm { api: Wrapper::Ollama, is_chunk: true })
}
