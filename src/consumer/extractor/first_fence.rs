//! The usual sed helper: the lines between the first two that start with three backticks.

use memchr::{memchr, memmem};

use crate::consumer::text::BACKTICKS;
use crate::source::Span;

pub fn take(text: &[u8]) -> Option<Span> {
    let opener = fence_line(text, 0)?;
    let start = memchr(b'\n', &text[opener..]).map_or(text.len(), |newline| opener + newline + 1);
    Some(Span::new(start, fence_line(text, start).unwrap_or(text.len())))
}

/// The first line that starts with three backticks, from the line that starts at `from`.
fn fence_line(text: &[u8], from: usize) -> Option<usize> {
    if text[from..].starts_with(BACKTICKS) {
        return Some(from);
    }
    memmem::find(&text[from..], b"\n```").map(|newline| from + newline + 1)
}
