//! From the first three backticks to the next three, wherever they stand; else the braces.

use crate::consumer::text::{find_backticks, past_json_opener};
use crate::source::Span;

pub fn body(text: &[u8]) -> Option<Span> {
    let start = past_json_opener(text, find_backticks(text, Span::new(0, text.len()))?);
    Some(Span::new(start, find_backticks(text, Span::new(start, text.len()))?))
}
