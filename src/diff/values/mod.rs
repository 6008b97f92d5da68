//! Two valid JSON texts, compared by what they mean.

mod same;
mod table;

pub use same::same_value;
pub use table::{Change, ValueRow, ValueTable};

use crate::json::items::{Item, Leaves, item_at};
use crate::json::{number, skip_whitespace, strict, string};
use crate::source::Span;

/// Do two scalars, as written, have the same value?
fn same_scalar(a: &[u8], b: &[u8]) -> bool {
    a == b
        || match (a.first(), b.first()) {
            (Some(b'"'), Some(b'"')) => string::decode(a) == string::decode(b),
            (Some(b'-' | b'0'..=b'9'), Some(b'-' | b'0'..=b'9')) => number::equal(a, b),
            _ => false,
        }
}

/// Reads on in one container of a valid text, a whole child at a time.
struct Children<'t> {
    text: &'t [u8],
    /// Past the opening bracket or a child; in the end, at the closing bracket.
    at: usize,
}

impl Children<'_> {
    fn next_start(&self) -> usize {
        let at = skip_whitespace(self.text, self.at);
        skip_whitespace(self.text, at + usize::from(matches!(self.text.get(at), Some(b',' | b':'))))
    }

    fn item(&mut self) -> Option<Span> {
        let start = self.next_start();
        self.at = skip_whitespace(self.text, self.at);
        self.at = strict::value(self.text, start, &mut ()).ok()?;
        Some(Span::new(start, self.at))
    }

    /// Passes the next item of both if it has the same bytes, at the cost of one scan unless it is
    /// `known`. Returns its leaves.
    fn skip_twin(&mut self, other: &mut Self, known: &mut &[Item]) -> Option<usize> {
        let (start, other_start, mut leaves) = (self.next_start(), other.next_start(), Leaves::default());
        let (end, leaves) = match item_at(known, start) {
            Some(item) => (item.span.end, item.leaves),
            None => (strict::value(self.text, start, &mut leaves).ok()?, leaves.count),
        };
        let rest = other.text[other_start..].strip_prefix(&self.text[start..end])?;
        let goes_on = matches!(rest.first(), Some(b'0'..=b'9' | b'.' | b'e' | b'E'));
        (!goes_on).then(|| {
            (self.at, other.at) = (end, other_start + end - start);
            leaves
        })
    }

    /// A key, with its quotes, and its value.
    fn member(&mut self) -> Option<(Span, Span)> {
        Some((self.item()?, self.item()?))
    }
}
