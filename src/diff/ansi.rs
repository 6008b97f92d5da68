//! Terminal control sequences.

use memchr::memchr_iter;

use crate::source::Span;

pub const ESC: u8 = 0x1b;

/// No real sequence is longer.
const LONGEST: usize = 64;

/// The length of the sequence that `text` starts with: `ESC [`, numbers and a letter, or `ESC ( B`.
/// Sequences that carry free text, such as a window title, are not counted.
pub fn length(text: &[u8]) -> Option<usize> {
    match text {
        [ESC, b'(', b'B', ..] => Some(3),
        [ESC, b'[', rest @ ..] => {
            let numbers = rest.iter().take(LONGEST).take_while(|byte| matches!(byte, b'0'..=b'?')).count();
            rest.get(numbers)?.is_ascii_alphabetic().then_some(numbers + 3)
        }
        _ => None,
    }
}

pub fn sequences(text: &[u8]) -> impl Iterator<Item = Span> {
    memchr_iter(ESC, text).filter_map(|at| Some(Span::sized(at, length(&text[at..])?)))
}

pub fn strip(text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    let mut copied = 0;
    for sequence in sequences(text) {
        plain.extend_from_slice(&text[copied..sequence.start]);
        copied = sequence.end;
    }
    plain.extend_from_slice(&text[copied..]);
    plain
}
