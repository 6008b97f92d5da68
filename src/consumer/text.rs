//! Positions and whitespace as other languages count them.

use std::sync::LazyLock;

use memchr::{memmem, memrchr};

use crate::source::{Span, char_at};

pub const BACKTICKS: &[u8] = b"```";

/// A framework's message repeats at most this many bytes of its input.
const QUOTED_LIMIT: usize = 1 << 20;

/// The first three backticks in `within`.
pub fn find_backticks(text: &[u8], within: Span) -> Option<usize> {
    static FINDER: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new(BACKTICKS));
    FINDER.find(within.of(text)).map(|found| within.start + found)
}

/// The offset past the backticks at `at`, and past `json` if that follows.
pub fn past_json_opener(text: &[u8], at: usize) -> usize {
    let after = at + BACKTICKS.len();
    if text[after..].starts_with(b"json") { after + 4 } else { after }
}

/// Python's `str.isspace`.
pub fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\x1c'..='\x1f').contains(&character)
}

/// The first offset from `at` that holds no `unwanted` character.
pub fn skip(text: &[u8], mut at: usize, unwanted: impl Fn(char) -> bool) -> usize {
    while let Some(character) = char_at(text, at).filter(|&character| unwanted(character)) {
        at += character.len_utf8();
    }
    at
}

/// Python's `str.strip`.
pub fn strip(text: &[u8], span: Span, unwanted: impl Fn(char) -> bool) -> Span {
    let start = skip(&text[..span.end], span.start, &unwanted);
    let mut end = span.end;
    while let (Some(character), length) = bstr::decode_last_utf8(&text[start..end])
        && unwanted(character)
    {
        end -= length;
    }
    Span::new(start, end)
}

/// The line, from 1, that the end of `before` is on, and that line's bytes so far.
pub fn last_line(before: &[u8]) -> (usize, &[u8]) {
    let start = memrchr(b'\n', before).map_or(0, |newline| newline + 1);
    (1 + bytecount::count(&before[..start], b'\n'), &before[start..])
}

/// The length in JavaScript, once each invalid sequence has become U+FFFD.
pub fn utf16_length(bytes: &[u8]) -> usize {
    // A sum that fits a byte is taken with vector instructions.
    let pairs_in = |piece: &[u8]| usize::from(piece.iter().map(|&byte| u8::from(byte >= 0xf0)).sum::<u8>());
    let of_valid =
        |valid: &[u8]| bytecount::num_chars(valid) + valid.chunks(224).map(pairs_in).sum::<usize>();
    if bytes.is_ascii() {
        return bytes.len();
    }
    if simdutf8::basic::from_utf8(bytes).is_ok() {
        return of_valid(bytes);
    }
    bytes.utf8_chunks().map(|chunk| of_valid(chunk.valid().as_bytes()) + chunk.invalid().len().min(1)).sum()
}

/// The input, for a message that repeats it.
pub fn quoted(text: &[u8]) -> String {
    let lossy =
        |bytes| simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    if text.len() <= QUOTED_LIMIT {
        return lossy(text).into_owned();
    }
    let head = lossy(&text[..crate::source::char_start(text, QUOTED_LIMIT)]);
    format!("{head}… (fencescope repeats only the first 1 MiB of the input)")
}
