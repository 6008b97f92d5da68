//! What a payload must look like: a JSON Schema, a list of typed keys, or both.

mod keys;
mod schema;

pub use keys::Keys;
pub use schema::Schema;

use crate::json::{Visitor, strict, tolerant};
use crate::source::Span;

/// One way in which a value breaks a contract.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    pub pointer: String,
    /// The value; for a missing key its object, and for an unexpected one the whole member.
    pub span: Span,
    /// May quote the input: escape it for display.
    pub message: String,
    /// The message itself says which key is meant.
    names_key: bool,
}

impl SchemaError {
    /// The message, after the pointer where that adds something.
    pub fn sentence(&self) -> String {
        if self.names_key || self.pointer.is_empty() {
            return self.message.clone();
        }
        format!("{}: {}", self.pointer, self.message)
    }
}

#[derive(Clone, Debug, Default)]
pub struct SchemaErrors {
    /// Those of the keys in their order, then those of the schema in text order.
    pub listed: Vec<SchemaError>,
    /// Also counts those past the caller's limit.
    pub total: usize,
}

impl SchemaErrors {
    fn one(pointer: String, span: Span, message: String) -> Self {
        Self { listed: vec![SchemaError { pointer, span, message, names_key: false }], total: 1 }
    }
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
        SchemaErrors { listed, total }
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
