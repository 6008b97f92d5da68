//! Removes a fence that wraps the whole text. Lines end at LF alone, so a CR stays in the body.

use memchr::memchr;

use crate::consumer::text::{BACKTICKS, is_space, strip};
use crate::source::{BOM, Span};

pub fn take(text: &[u8]) -> Span {
    body(text).unwrap_or_else(|| trimmed(text))
}

pub fn body(text: &[u8]) -> Option<Span> {
    let outer = trimmed(text);
    let inner = outer.of(text).strip_suffix(b"\n```").filter(|inner| inner.starts_with(BACKTICKS))?;
    Some(Span::new(memchr(b'\n', inner)? + 1, inner.len()).shifted(outer.start))
}

fn trimmed(text: &[u8]) -> Span {
    let start = if text.starts_with(BOM) { BOM.len() } else { 0 };
    strip(text, Span::new(start, text.len()), is_space)
}
