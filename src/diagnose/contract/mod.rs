//! What a payload must look like: a JSON Schema, a list of typed keys, or both.

mod definition;
mod dialect;
mod document;
mod keys;
mod misfits;
mod numbers;
mod reshapes;
mod schema;
#[cfg(test)]
mod tests;
mod validator;

pub use dialect::is_schema_word;
pub use keys::Keys;
pub use misfits::{Misfits, misfits};
pub use schema::{Formats, Schema};

use crate::json::{Visitor, strict, tolerant};
use crate::source::{Span, visible};

/// How much of a value an error's message shows.
const SHOWN_CHARACTERS: usize = 60;

/// One way in which a value breaks a contract.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    pub pointer: String,
    /// The value; for a missing key its object, and for an unexpected one the whole member.
    pub span: Span,
    /// May quote the input: escape it for display.
    pub message: String,
    /// The schema's keyword, or what a list of keys asks for. Empty if the value was not validated.
    pub rule: String,
    /// The message itself says which key is meant.
    names_key: bool,
}

impl SchemaError {
    fn new(pointer: String, span: Span, message: String) -> Self {
        Self { pointer, span, message, rule: String::new(), names_key: false }
    }

    /// The message, after the pointer where that adds something.
    pub fn sentence(&self) -> String {
        if self.names_key || self.pointer.is_empty() {
            return self.message.clone();
        }
        format!("{}: {}", self.pointer, self.message)
    }

    /// The sentence in about `most` characters, of which a long pointer takes only a quarter. Safe to print.
    pub fn brief(&self, most: usize) -> String {
        let short = Self { pointer: visible::excerpt(self.pointer.as_bytes(), most / 4), ..self.clone() };
        visible::excerpt(short.sentence().as_bytes(), most)
    }
}

#[derive(Clone, Debug, Default)]
pub struct SchemaErrors {
    /// Those of the keys in their order, then those of the schema in text order.
    pub listed: Vec<SchemaError>,
    /// Also counts those past the caller's limit.
    pub total: usize,
    /// Where the schema holds, the strings that do not fit a `format` that is not binding.
    pub notes: Vec<SchemaError>,
    /// The value that was judged.
    pub value: Span,
}

#[derive(Debug, Default)]
pub struct Contract {
    pub keys: Option<Keys>,
    pub schema: Option<Schema>,
}

impl Contract {
    pub fn is_empty(&self) -> bool {
        self.keys.is_none() && self.schema.is_none()
    }

    /// Every key that it names, at any depth.
    fn names(&self) -> Vec<String> {
        self.keys.iter().flat_map(Keys::names).chain(self.schema.iter().flat_map(Schema::names)).collect()
    }

    /// The key that the root must have, if there is just one.
    fn sole_key(&self) -> Option<String> {
        let required = self.keys.as_ref().map(Keys::names).or(self.schema.as_ref().map(Schema::required))?;
        <[String; 1]>::try_from(required).ok().map(|[key]| key)
    }

    /// Judges the value at `value`, and lists at most `limit` errors; spans are offsets in `text`.
    /// The value is read tolerantly, since consumers accept more than strict JSON.
    pub fn check(&self, text: &[u8], value: Span, limit: usize) -> SchemaErrors {
        let text = &text[..value.end.min(text.len())];
        let mut listed = self.keys.as_ref().map_or(Vec::new(), |keys| keys.check(text, value.start));
        let of_schema =
            self.schema.as_ref().map(|schema| schema.check(text, value.start, limit)).unwrap_or_default();
        let total = listed.len() + of_schema.total;
        listed.extend(of_schema.listed);
        listed.truncate(limit);
        SchemaErrors { listed, total, notes: of_schema.notes, value }
    }
}

/// Reads the value at `start` into a new visitor, and returns that with the value's span. The strict
/// scanner is several times faster, so it goes first.
fn read<V: Visitor>(text: &[u8], start: usize, new_visitor: impl Fn() -> V) -> (V, Span) {
    let mut visitor = new_visitor();
    if let Ok(end) = strict::value(text, start, &mut visitor) {
        return (visitor, Span::new(start, end).trimmed(text));
    }
    visitor = new_visitor();
    let span = tolerant::read(text, start, 0, &mut visitor).span;
    (visitor, span)
}

/// The start of a value, on one line.
fn abridged(spelling: &[u8]) -> String {
    let head = &spelling[..crate::source::char_start(spelling, spelling.len().min(16 * SHOWN_CHARACTERS))];
    let lines: Vec<&[u8]> = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect();
    visible::excerpt(&lines.join(&b' '), SHOWN_CHARACTERS)
}
