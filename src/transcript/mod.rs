//! What a file holds: turns of parts, found by one reader for every command.
//!
//! ```text
//! text ─► wrapper::open ─► Found, Found, … ─► Conversation ─► Transcript
//!         logs, streams,   messages, histories  numbers the turns,
//!         records, and     and unread places,   counts each once, and
//!         any JSON         in text order        pairs replies with requests
//! ```
//!
//! The first step keeps no state, so a survey runs it on the blocks of a long log at once.

mod api;
mod attempt;
mod clipped;
mod conversation;
mod document;
mod ending;
mod fields;
mod found;
mod part;
pub mod recording;
mod records;
mod repeats;
mod request;
mod structure;
#[cfg(test)]
mod tests;
mod time;
mod wrapper;

pub use api::error::possible_error;
pub use api::may_hold_chunks;
pub use attempt::{is_broken_json, is_mostly_json, plainly_attempts_json};
pub use conversation::Conversation;
pub use ending::Ending;
pub use fields::{Fields, ReadOptions, listed_pointers};
pub use found::{Found, Unread};
pub use part::{Expectation, Part, Role, Speaker};
pub use records::{SAMPLE_RECORDS, Sample, read_lines};
pub use request::Request;
pub use time::of_line as time_of_line;
pub use wrapper::recorded::ProgramEnd;
pub use wrapper::{
    MAX_NESTING, Packing, Quoted, Unpacked, Wrapper, has_zlib_header, open_response, pydantic_gap,
    unpack_file,
};

use crate::source::{LimitsMet, RawSpan, View};

/// A file opens into at most this many parts.
pub const MAX_PARTS: usize = 1_000_000;

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    /// In the order of their turns.
    pub parts: Vec<Part>,
    /// What could hold a reply and was not read.
    pub unread: Vec<Unread>,
    /// No part is a reply, so the file itself is judged. The parts are its strings that hold broken JSON.
    pub is_document: bool,
    /// Set if it is a recording.
    pub program: Option<ProgramEnd>,
    pub limits: LimitsMet,
}

impl Transcript {
    /// Drops the other parts, and numbers the turns that are left.
    pub fn keep(&mut self, wanted: impl Fn(&Part) -> bool) {
        self.parts.retain(wanted);
        let (mut old, mut new) = (0, 0);
        for part in &mut self.parts {
            new += usize::from(part.turn != old);
            old = std::mem::replace(&mut part.turn, new);
        }
    }
}

/// The replies that an error quotes, each with the mark where the error clipped it.
pub fn of_quotations(view: &View, copies: Vec<(View, Option<RawSpan>)>) -> Option<Transcript> {
    let found = |(copy, clip): (View, Option<RawSpan>)| {
        let ending = clip.map_or(Ending::Unknown, Ending::Clipped);
        Found::from(Part { ending, ..Part::quoted(vec![Wrapper::ErrorMessage], copy) })
    };
    (!copies.is_empty()).then(|| assemble(view, copies.into_iter().map(found).collect()))
}

/// A list or a dict as Python's `str` writes it, in JSON.
pub fn python_as_json(text: &[u8]) -> Option<Vec<u8>> {
    let view = View::raw(text.to_vec());
    let literal = wrapper::Literal::read(view.text(), 0);
    let is_python = literal.closed && literal.end == text.len() && text.contains(&b'\'');
    Some(wrapper::as_json(&view, literal.tree.root().filter(|_| is_python)?).text().to_vec())
}

/// Reads a decoded file. `None` means that it is one reply, or a document like any other.
pub fn read(view: &View) -> Option<Transcript> {
    if let Some((found, program)) = wrapper::recorded::open(view) {
        return Some(Transcript { program, ..assemble(view, wrapper::open_nested(found)) });
    }
    let mut found = wrapper::open(view)?;
    let is_document = !found::tells_of_a_model(&found);
    if is_document {
        found = found::only_troubles(found);
    }
    (!found.is_empty()).then(|| Transcript { is_document, ..assemble(view, found) })
}

/// Reads a file that is still growing. Its first record is then the start of a log, and no document.
pub fn read_growing(view: &View, options: &ReadOptions) -> Option<Transcript> {
    let mut whole = options.text.is_none().then(|| read(view)).flatten().filter(|whole| !whole.is_document);
    if whole.is_none() && options.text.is_none() {
        whole = wrapper::open_growing_log(view).map(|found| assemble(view, wrapper::open_nested(found)));
    }
    if let Some(mut whole) = whole.take_if(|whole| !whole.parts.is_empty() || whole.program.is_some()) {
        date_log_entries(&mut whole, view, options.written);
        return Some(whole);
    }
    let mut sample = Sample::of(view);
    let opens_with_record =
        sample.lines.first().is_some_and(|line| crate::json::strict::is_valid(line.of(view.text())));
    let is_log = sample.read() * 2 > sample.lines.len() || opens_with_record;
    let mut fields = sample.fields(options);
    // Beside a message, one record is too few to tell that another field is a reply.
    fields.text.take_if(|_| fields.has_messages && options.text.is_none());
    let has_turns = options.text.is_some() || (is_log && (fields.has_messages || fields.names_a_reply()));
    has_turns.then(|| assemble(view, read_lines(view, &fields, options, 1))).or(whole)
}

/// Gives each entry of a text log the time that its line starts with.
pub fn date_log_entries(transcript: &mut Transcript, view: &View, written: jiff::Timestamp) {
    for part in transcript.parts.iter_mut().filter(|part| part.wrappers.contains(&Wrapper::LogLine)) {
        let stamp =
            |record: part::RecordPlace| time::of_line(view.span_of_raw(record.span).of(view.text()), written);
        part.time = part.time.or_else(|| part.record.and_then(stamp).map(jiff::Timestamp::as_second));
    }
}

/// Reads the field that `options` name from a document that is one record, or an array of them.
pub fn read_field(view: &View, options: &ReadOptions) -> Option<(Fields, Transcript)> {
    let (fields, found) = document::open_field(view, options)?;
    Some((fields, assemble(view, found)))
}

fn assemble(view: &View, found: Vec<Found>) -> Transcript {
    assemble_at_most(view, found, MAX_PARTS)
}

fn assemble_at_most(view: &View, found: Vec<Found>, most: usize) -> Transcript {
    let mut transcript = Conversation::default().take(found);
    if let Some(first) = transcript.parts.get(most) {
        transcript.unread.push(Unread::past_the_last_part(view, first.span().start));
        transcript.parts.truncate(most);
    }
    transcript
}
