//! pydantic's `validate_json`, with no schema: serde_json's words, and Python's taste in numbers.

use super::walk::{self, Fault, Grammar, Need};
use super::{Parsed, serde};
use crate::consumer::Rejection;
use crate::consumer::scan::Slice;

const MAX_DEPTH: usize = 200;
const MAX_INTEGER_DIGITS: usize = 4300;

pub fn parse(slice: Slice) -> Parsed {
    walk::document(&mut Pydantic, slice)
        .map_err(|fault| Rejection::at(fault.at, format!("Invalid JSON: {}", serde::message(slice, &fault))))
}

struct Pydantic;

impl serde::StringFaults for Pydantic {
    fn bad_hex_at(_digits: usize, wrong: usize) -> usize {
        wrong
    }

    fn bad_utf8_at(start: usize, _end: usize, valid: usize, _length: usize) -> usize {
        start + 1 + valid
    }
}

impl Grammar for Pydantic {
    #[inline(always)]
    fn check_depth(&self, text: &[u8], at: usize, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH && at < text.len() { Err(Fault::new(at, serde::TOO_DEEP)) } else { Ok(()) }
    }

    fn string(&mut self, text: &[u8], start: usize) -> Result<usize, Fault> {
        serde::string::<Self>(text, start)
    }

    fn word(&mut self, text: &[u8], start: usize) -> Result<Option<usize>, Fault> {
        let keyword = match text[start..] {
            [b'N', ..] => Some("NaN"),
            [b'I', ..] => Some("Infinity"),
            [b'-', b'I', ..] => Some("-Infinity"),
            _ => walk::keyword_at(text, start),
        };
        if keyword.is_some() || !walk::starts_number(text, start) {
            return keyword.map(|word| serde::keyword(text, start, word)).transpose();
        }
        let digits = start + usize::from(text[start] == b'-');
        let length = text[digits..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        if length > MAX_INTEGER_DIGITS && text[digits] != b'0' {
            return Err(Fault::new(digits + MAX_INTEGER_DIGITS + 1, serde::OUT_OF_RANGE));
        }
        serde::number(text, start).map(Some)
    }

    fn unexpected(&self, text: &[u8], at: usize, need: Need) -> Fault {
        serde::unexpected(text, at, need)
    }
}
