//! smolagents' `parse_json_blob`: first `{` to last `}`, with control characters allowed.

use bstr::ByteSlice;
use memchr::{memchr, memrchr};

use crate::consumer::parser::python::{self, Python};
use crate::consumer::scan::Slice;
use crate::consumer::text::quoted;
use crate::consumer::{Attempt, Parser, Rejection};
use crate::source::{Span, char_start};

pub fn run(whole: Slice) -> Attempt {
    let text = whole.text();
    let Some(last) = memrchr(b'}', text) else {
        return (None, Err(Rejection::overall("The model output does not contain any JSON blob.")));
    };
    // With no `{` the slice starts at index -1: the last character.
    let first = memchr(b'{', text).unwrap_or(text.len() - 1);
    let slice = whole.narrowed(Span::new(first.min(last + 1), last + 1));
    let answer = Python::LENIENT
        .loads(slice)
        .map(|(returned, inexact)| Parser::Python311.converted(slice, returned, inexact))
        .map_err(|fault| {
            let rejection = python::reject(slice, &fault);
            if !fault.needs_position {
                return rejection;
            }
            let place = bytecount::num_chars(slice.before(fault.at));
            Rejection {
                message: message(text, place, &rejection.message),
                inner: Some(rejection.message),
                ..rejection
            }
        });
    (Some(slice.span).filter(|span| !span.is_empty()), answer)
}

/// `place` counts within the slice, but smolagents applies it to the whole text.
fn message(text: &[u8], place: usize, error: &str) -> String {
    if around(text, place, 1, 2) == "},\n" {
        return "JSON is invalid: you probably tried to provide multiple tool calls in one action. \
                PROVIDE ONLY ONE TOOL CALL."
            .into();
    }
    format!(
        "The JSON blob you used is invalid due to the following error: {error}.\nJSON blob was: {}, \
         decoding failed on that specific part of the blob:\n'{}'.",
        quoted(text),
        around(text, place, 4, 5)
    )
}

/// Python's `text[place - back : place + ahead]`, in which a negative start counts from the end.
fn around(text: &[u8], place: usize, back: usize, ahead: usize) -> String {
    let from_end = || (bytecount::num_chars(text) + place).saturating_sub(back);
    let start = place.checked_sub(back).unwrap_or_else(from_end);
    // No character is shorter than a byte, so a leap of as many bytes as are left to skip is never too far.
    let (mut at, mut left) = (0, start);
    while left > 64 && at < text.len() {
        let end = char_start(text, text.len().min(at + left));
        (at, left) = (end, left.saturating_sub(bytecount::num_chars(&text[at..end]).max(1)));
    }
    text[at..].chars().skip(left).take((place + ahead).saturating_sub(start)).collect()
}
