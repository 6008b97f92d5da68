//! Two valid JSON texts, compared by what they mean.

mod digest;
mod same;
mod table;

pub use same::same_value;
pub use table::{Change, ValueRow, ValueTable};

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
    fn item(&mut self) -> Option<Span> {
        self.at = skip_whitespace(self.text, self.at);
        let separator = usize::from(matches!(self.text.get(self.at), Some(b',' | b':')));
        let start = skip_whitespace(self.text, self.at + separator);
        self.at = strict::value(self.text, start, &mut ()).ok()?;
        Some(Span::new(start, self.at))
    }

    /// A key, with its quotes, and its value.
    fn member(&mut self) -> Option<(Span, Span)> {
        Some((self.item()?, self.item()?))
    }
}
