//! The layers around a transcript: HTTP, streams, logs and quotes, opened into views.

mod chunks;
mod container;
mod dump;
mod escaped;
mod framing;
mod http;
mod literal;
mod log;
mod name;
mod packing;
mod quoted;
mod stream;
#[cfg(test)]
mod tests;
mod unopened;

pub use chunks::Streams;
pub use http::{HarEntry, ROOM_FOR_BODIES, recorded};
pub use literal::{
    Literal, Members, append_as_json, as_json, is_elided, is_null, json_string, starts_at, string_view,
    word_of,
};
pub use log::open_growing as open_growing_log;
pub use name::Wrapper;
pub use packing::{Packing, Unpacked, has_zlib_header, unpack_file};
pub use quoted::Quoted;
pub use quoted::pydantic_gap;

use super::api::{ApiForm, has_telltale};
use super::found::{self, Found, Unread};
use super::{Part, Role, document, records};
use crate::json::skip_whitespace;
use crate::source::{BOM, RawSpan, View};

/// Wrappers inside this many others stay closed.
pub const MAX_NESTING: usize = 8;
/// A wrapper that is known by its first bytes shows itself in this many.
const HEAD: usize = 64 << 10;

/// Opens the wrappers around a text, or returns `None` if it has none.
pub fn open(view: &View) -> Option<Vec<Found>> {
    if let Some(container) = unopened::recognise(view, "this") {
        return Some(vec![container]);
    }
    let found =
        open_once(view).filter(|found| found::tells_of_a_model(found) || escaped::open(view).is_none());
    let found = found.or_else(|| Some(vec![escaped::open(view)?.into()]))?;
    let has_own_lines =
        |part: &Part| matches!(part.wrappers[..], [Wrapper::DockerLog | Wrapper::CriLog | Wrapper::Http, ..]);
    let is_renumbered = found::parts(&found).next().is_some_and(has_own_lines);
    let mut found = open_nested(found);
    if is_renumbered {
        number_as_in_file(view, &mut found);
    }
    Some(found)
}

/// A log inside a body or a container's records has counted its own lines, and the user needs the file's.
fn number_as_in_file(view: &View, found: &mut [Found]) {
    let newlines: Vec<usize> = memchr::memchr_iter(b'\n', view.text()).collect();
    let line_of = |span: RawSpan| {
        let offset = view.offset_of_raw(span.start);
        1 + newlines.partition_point(|&newline| newline < offset)
    };
    for record in found::parts_mut(found).filter_map(|part| part.record.as_mut()) {
        record.line = record.line.map(|_| line_of(record.span));
    }
    for found in found {
        if let Found::Unread(unread) = found {
            unread.line = unread.line.map(|_| line_of(unread.span));
        }
    }
}

/// Opens an API's response or stream, and nothing inside it.
pub fn open_response(view: &View) -> Option<Vec<Part>> {
    let found = open_data(view, 0).filter(|found| found::tells_of_a_model(found))?;
    Some(found::parts(&found).cloned().collect())
}

/// Opens one layer.
fn open_once(view: &View) -> Option<Vec<Found>> {
    let start = text_start(view.text());
    let filled = |found: Option<Vec<Found>>| found.filter(|found| !found.is_empty());
    let is_braced = view.text().get(start) == Some(&b'{');
    http::open(view, start)
        .or_else(|| container::open(view, start))
        .or_else(|| filled(open_data(view, 0)))
        .or_else(|| filled(log::open(view, start)))
        .or_else(|| filled((!is_braced).then(|| records::open(view, 0))?))
        .or_else(|| filled(dump::open(view, start)))
}

/// Opens the layers that programs write for each other: streams, records and documents.
pub fn open_data(view: &View, nesting: usize) -> Option<Vec<Found>> {
    let start = text_start(view.text());
    stream::open(view, start)
        .or_else(|| (view.text().get(start) == Some(&b'{')).then(|| records::open(view, nesting))?)
        .or_else(|| document::open(view, start, nesting))
}

/// Whether a string's body, still escaped, begins like something that [`open_data`] reads, or like JSON.
pub fn may_be_data(mut body: &[u8]) -> bool {
    while let [b'\\', b'n' | b'r' | b't' | b'"', rest @ ..] | [b' ', rest @ ..] = body {
        body = rest;
    }
    starts_at(body, 0)
        || [&b"```"[..], b"data:", b"event:", b": "].iter().any(|start| body.starts_with(start))
}

/// Whether a text names a log's level, as one entry of a structured log does.
pub fn names_a_level(text: &[u8]) -> bool {
    [&b"level"[..], b"severity"].iter().any(|word| memchr::memmem::find(text, word).is_some())
}

/// Opens each quoted text further, in text order, until only transcripts remain.
pub fn open_nested(found: Vec<Found>) -> Vec<Found> {
    if !found.iter().any(may_nest) {
        return found;
    }
    let mut opened = Vec::with_capacity(found.len());
    let mut pending = found;
    pending.reverse();
    while let Some(next) = pending.pop() {
        let outer = match &next {
            Found::Message(parts) if may_nest(&next) => parts.first(),
            _ => None,
        };
        match outer.and_then(|outer| Some((outer, open_inside(outer)?))) {
            Some((outer, _)) if outer.wrappers.len() >= MAX_NESTING => {
                opened.push(Found::Unread(Unread::too_nested(outer.span())));
                opened.push(next);
            }
            Some((outer, mut inner)) => {
                found::parts_mut(&mut inner).for_each(|part| part.put_inside(outer));
                pending.extend(inner.into_iter().rev());
            }
            None => opened.push(next),
        }
    }
    opened
}

fn may_nest(found: &Found) -> bool {
    let Found::Message(parts) = found else { return false };
    let [part] = &parts[..] else { return false };
    match (part.role, part.text().get(text_start(part.text()))) {
        (Role::Text, _) if part.speaker.prompts() => false,
        (Role::Quoted | Role::Text, Some(b'{')) => has_telltale(part.text()),
        (Role::Quoted, Some(first)) => *first != b'`' && !is_sentence_and_fence(part.text()),
        _ => false,
    }
}

/// The commonest reply, `Here it is:` and a fence. No wrapper starts so, and asking each takes long.
fn is_sentence_and_fence(text: &[u8]) -> bool {
    let Some(end) = memchr::memchr(b'\n', text) else { return false };
    let (line, rest) = (text[..end].trim_ascii_end(), text[end..].trim_ascii_start());
    // With no branch and no early exit, this compiles to vector instructions.
    let is_of_sentence = |byte: &u8| {
        let is_mark = b" ,.!'".iter().fold(false, |any, mark| any | (mark == byte));
        is_mark | ((byte | 0x20).wrapping_sub(b'a') < 26) | (*byte >= 0x80)
    };
    // A capital after the first is a log's level.
    matches!(line, [_, b'a'..=b'z' | b' ' | 0x80.., ..])
        && rest.starts_with(b"```")
        && line.strip_suffix(b":").unwrap_or(line).iter().fold(true, |all, byte| all & is_of_sentence(byte))
}

/// What a model wrote is evidence, however much it looks like a log. Only a proxy's response inside a
/// response is opened further.
fn open_inside(outer: &Part) -> Option<Vec<Found>> {
    let (text, start) = (outer.text(), text_start(outer.text()));
    if outer.role == Role::Text {
        ApiForm::of(Literal::read(text, start).tree.root()?)?;
        return document::open(&outer.view, start, 0);
    }
    // A response's body is judged as it is, even if it only lists tools.
    let is_body = outer.wrappers.contains(&Wrapper::Http);
    let is_request = |found: &Found| !is_body && matches!(found, Found::History { request: Some(_), .. });
    open_once(&outer.view).filter(|found| found::tells_of_a_model(found) || found.iter().any(is_request))
}

/// The first byte that is neither a BOM nor whitespace.
pub fn text_start(text: &[u8]) -> usize {
    skip_whitespace(text, if text.starts_with(BOM) { BOM.len() } else { 0 })
}

/// `text` as far as a wrapper that begins at `start` has to show itself.
fn head(text: &[u8], start: usize) -> &[u8] {
    &text[..text.len().min(start + HEAD)]
}
