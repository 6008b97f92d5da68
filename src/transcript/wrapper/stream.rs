//! Streams: server-sent events, one chunk a line, or an array of chunks.

use super::framing::{data_of, event_line, is_end_mark, mend, note_missing_blank_lines};
use super::literal::{Literal, Members, starts_at};
use super::{Wrapper, head};
use crate::json::{Value, skip_whitespace};
use crate::source::{View, line_at};
use crate::transcript::api::{ApiForm, has_telltale, is_ollama_line};
use crate::transcript::structure::Walker;
use crate::transcript::{Found, found};

pub fn open(view: &View, start: usize) -> Option<Vec<Found>> {
    let text = view.text();
    let is_events = [&b"data:"[..], b"event:", b"id:", b"retry:", b":"]
        .iter()
        .any(|field| text[start..].starts_with(field));
    if is_events {
        let mut found = has_telltale(text).then(|| open_events(view, start, false))??;
        note_missing_blank_lines(view, &mut found);
        Some(found)
    } else {
        open_chunks(view, start)
    }
}

fn open_events(view: &View, start: usize, is_mended: bool) -> Option<Vec<Found>> {
    let text = view.text();
    let mut walker = Walker::new(view, 0);
    let mut at = start;
    while at < text.len() {
        let line = event_line(text, at);
        at = line.end + 1;
        let Some(data) = data_of(text, line).filter(|data| !data.is_empty()) else { continue };
        if is_end_mark(data.of(text)) {
            walker.streams.done();
            continue;
        }
        let literal = Literal::read(&text[..data.end], data.start);
        if !is_mended && (!literal.closed || literal.end < data.end) {
            let (mended, faults) = mend(view, start);
            let found = open_events(&mended, 0, true)?;
            return Some(faults.into_iter().map(Found::from).chain(found).collect());
        }
        if let Some(value) = literal.tree.root()
            && !walker.streams.take(value, ApiForm::of(value), true, &mut walker.found)
            && literal.is_strict
        {
            walker.walk(value);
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
