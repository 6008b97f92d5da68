//! A text that is one JSON value or printed object, or several responses one after another.

use super::api::{ApiForm, has_telltale};
use super::fields::{Fields, ReadOptions};
use super::found::{self, Found, Unread};
use super::records::{RecordReader, SAMPLE_RECORDS};
use super::structure::Walker;
use super::wrapper::{Literal, open_nested, starts_at, text_start};
use super::{MAX_PARTS, Wrapper};
use crate::json::strict::{self, Expected};
use crate::json::{Value, skip_whitespace};
use crate::source::{Span, View};

/// A larger text is searched only if it has a telltale word, since that takes a tree of its values.
const ALWAYS_SEARCHED: usize = 1 << 20;

pub fn open(view: &View, start: usize, nesting: usize) -> Option<Vec<Found>> {
    let text = view.text();
    if !starts_at(text, start) || (text.len() > ALWAYS_SEARCHED && !has_telltale(text)) {
        return None;
    }
    let mut literal = Literal::read(text, start);
    let root = literal.tree.root()?;
    let is_alone = skip_whitespace(text, literal.end) == text.len();
    if ApiForm::of(root).is_none() {
        // A fault in the document itself is what to report. A printed object has no such faults.
        let is_printed = literal.dialect.is_some() && is_printed_message(&literal);
        return (is_alone && (is_printed || is_sound(&literal, text, start)))
            .then(|| read_value(view, &literal, nesting))
            .flatten();
    }
    let is_indented = memchr::memchr(b'\n', &text[start..literal.end]).is_some();
    let mut responses = Vec::new();
    loop {
        ApiForm::of(literal.tree.root()?)?;
        responses.extend(read_value(view, &literal, nesting)?);
        let next = skip_whitespace(text, literal.end);
        if next == text.len() || text[next..].starts_with(b"curl: (") || responses.len() > MAX_PARTS {
            if !is_alone {
                found::number("response", responses.iter_mut());
            }
            return Some(responses);
        } else if !literal.closed || !is_indented {
            return None;
        }
        literal = Literal::read(text, next);
    }
}

/// A message may be cut off and still be read, as a response may.
fn is_printed_message(literal: &Literal) -> bool {
    literal.closed || literal.tree.root().is_some_and(|root| super::api::message::speaker(root).is_some())
}

/// Valid JSON, or what Python writes in its place: `NaN`, or half a surrogate pair.
fn is_sound(literal: &Literal, text: &[u8], start: usize) -> bool {
    let is_pythons = |stop: strict::Stop| {
        stop.expected == Expected::SurrogatePair
            || [&b"NaN"[..], b"Infinity"].iter().any(|word| text[stop.at..].starts_with(word))
    };
    literal.is_strict
        || (literal.closed && strict::value(text, start, &mut ()).map_or_else(is_pythons, |_| true))
}

fn read_value(view: &View, literal: &Literal, nesting: usize) -> Option<Vec<Found>> {
    let root = literal.tree.root()?;
    let mut found = match root.is_array() && !super::api::message::is_conversation(root) {
        true => read_array(view, root, nesting),
        false => {
            let mut walker = Walker::new(view, nesting);
            walker.walk(root);
            walker.finish()
        }
    };
    // Strings of a dict that a model wrote are its own business.
    if literal.dialect.is_some() && !found::has_messages(&found) {
        return None;
    }
    found::parts_mut(&mut found).for_each(|part| part.put_behind(literal.dialect.as_slice()));
    found.extend(skipped(view, literal));
    Some(found)
}

/// The values that a literal's tree had no room for, if they could hold a reply.
pub fn skipped(view: &View, literal: &Literal) -> Option<Found> {
    let span = literal.skipped.filter(|span| has_telltale(span.of(view.text())))?;
    let reason = "the document has too many values, or too deep ones, to search them all for replies";
    Some(Found::Unread(Unread::failing(
        view.to_raw(span),
        reason,
        "Split it into lines, as with jq -c '.[]'.",
    )))
}

fn read_array(view: &View, array: Value, nesting: usize) -> Vec<Found> {
    let options = ReadOptions::default();
    let sample: Vec<Value> = array.children().filter(|item| item.is_object()).take(SAMPLE_RECORDS).collect();
    let mut fields = Fields::of(view, &sample, &options);
    // A model's own array may have a string with JSON in it, so this takes more evidence than lines do.
    if !fields.is_clearly_reply(&sample) {
        fields.text = None;
    }
    read_items(
        view,
        array.children(),
        RecordReader::new(view, &fields, &options, Wrapper::JsonArray, nesting),
    )
}

fn read_items<'t>(
    view: &View,
    items: impl Iterator<Item = Value<'t>>,
    mut reader: RecordReader,
) -> Vec<Found> {
    items.for_each(|item| reader.read(item, None, view.to_raw(item.span())));
    reader.finish()
}

/// The field that the user named, of one record or of an array of them. `None` if none has it.
pub fn open_field(view: &View, options: &ReadOptions) -> Option<(Fields, Vec<Found>)> {
    let (text, pointer) = (view.text(), options.text.as_deref()?);
    let literal = Literal::read(text, text_start(text));
    let is_whole = literal.closed && Span::new(literal.end, text.len()).trimmed(text).is_empty();
    let root = literal.tree.root().filter(|_| is_whole)?;
    let (records, wrapper) = match root.at_pointer(pointer) {
        Some(_) if root.is_object() => (vec![root], Wrapper::JsonLines),
        _ => (root.children().filter(|_| root.is_array()).collect(), Wrapper::JsonArray),
    };
    records.iter().find(|&&record| record.at_pointer(pointer).is_some())?;
    let fields = Fields::of(view, &records[..records.len().min(SAMPLE_RECORDS)], options);
    let mut found =
        read_items(view, records.into_iter(), RecordReader::new(view, &fields, options, wrapper, 0));
    found.extend(skipped(view, &literal));
    Some((fields, if options.raw { found } else { open_nested(found) }))
}
