//! Bytes as evidence: loading, hashing, positions, and views that map back to the raw file.

pub mod ansi;
mod cancel;
mod encoding;
mod hash;
mod limit;
mod lines;
mod load;
mod printable;
mod raw;
mod span;
mod view;
pub mod visible;

pub use cancel::{Cancel, Cancelled};
pub use encoding::{BOM, Decoded, Encoding, decode, decode_as, has_late_utf16};
pub use hash::{Digest, Hasher};
pub use limit::{Limit, LimitsMet, MAX_STDERR};
pub use lines::{LineEndings, LineIndex, Position, filled_lines, line_at};
pub use load::{DEFAULT_MAX_SIZE, Input, LoadError, Source, os_words};
pub use printable::Printable;
pub use raw::{RawOffset, RawSpan};
pub use span::{Side, Span};
pub use view::{View, ViewBuilder};

/// The character that starts at `at`, or `None` at the end or on an invalid byte.
pub fn char_at(text: &[u8], at: usize) -> Option<char> {
    bstr::decode_utf8(text.get(at..)?).0
}

/// The bytes of the character at `at`: one byte if it is invalid, none at the end.
pub fn char_span(text: &[u8], at: usize) -> Span {
    let length = char_at(text, at).map_or(usize::from(at < text.len()), char::len_utf8);
    Span::new(at, at + length)
}

/// The start of the character that holds byte `at`. An invalid byte stands alone.
pub fn char_start(text: &[u8], at: usize) -> usize {
    (at.saturating_sub(3)..at).find(|&start| char_span(text, start).end > at).unwrap_or(at)
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: usize) -> String {
    let digits = number.to_string();
    let mut out = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            out.push(',');
        }
        out.push(digit);
    }
    out
}

/// `1 byte`, `2,048 bytes`.
pub fn counted(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(number))
}
