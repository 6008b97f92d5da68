//! instructor's `extract_json_from_codeblock`: the last object or array that parses, then pydantic.
//! After a failure it moves on by one character, which takes it inside a broken value.

use memchr::memchr2;

use crate::consumer::parser::python::{self, Python};
use crate::consumer::parser::walk;
use crate::consumer::scan::{Resume, Slice};
use crate::consumer::{Attempt, Parser, Rejection};
use crate::json::{Container, Visitor};
use crate::source::Span;

const MAX_CHARACTERS: usize = 1 << 20;
const MAX_DEPTH: usize = 128;

/// Its budget, in readings of the whole text. This also bounds our own work.
const READINGS: usize = 16;

pub fn run(whole: Slice) -> Attempt {
    match last_value(whole) {
        Ok(found) => {
            let span = found.unwrap_or(whole.span);
            (Some(span), Parser::Pydantic.parse(whole.narrowed(span)))
        }
        Err(rejection) => (None, Err(rejection)),
    }
}

fn last_value(whole: Slice) -> Result<Option<Span>, Rejection> {
    let text = whole.text();
    let mut characters_left = bytecount::num_chars(&text[..text.len().min(4 * MAX_CHARACTERS + 1)]);
    if characters_left > MAX_CHARACTERS {
        return Err(Rejection::overall("JSON extraction input exceeds the 1 MiB character limit"));
    }
    let mut budget = READINGS * characters_left;
    let (mut last, mut counted, mut from) = (None, 0, 0);
    while let Some(start) = memchr2(b'{', b'[', &text[from..]).map(|found| from + found) {
        characters_left -= bytecount::num_chars(&text[counted..start]);
        counted = start;
        if budget < characters_left {
            return Err(Rejection::at(start, "JSON extraction malformed-input work limit exceeded"));
        }
        let mut depth = Depth::default();
        match walk::value(&mut { Python::V3_11 }, text, Resume::start(start), &mut depth) {
            Ok(_) if depth.too_deep_at.is_some() => {
                let message = "JSON extraction nesting exceeds the 128 level limit";
                return Err(Rejection::at(depth.too_deep_at.unwrap_or(start), message));
            }
            Ok(end) => {
                budget -= bytecount::num_chars(&text[start..end]);
                (last, from) = (Some(Span::new(start, end)), end);
            }
            Err(fault) if fault.needs_position => {
                budget -= characters_left;
                from = start + 1;
            }
            Err(fault) if fault.words.starts_with(python::TOO_DEEP) => {
                return Err(Rejection::at(fault.at, "JSON extraction nesting limit exceeded"));
            }
            Err(fault) => return Err(python::reject(whole, &fault)),
        }
    }
    Ok(last)
}

#[derive(Default)]
struct Depth {
    now: usize,
    too_deep_at: Option<usize>,
}

impl Visitor for Depth {
    fn open(&mut self, _container: Container, at: usize) {
        self.now += 1;
        if self.now > MAX_DEPTH {
            self.too_deep_at.get_or_insert(at);
        }
    }

    fn close(&mut self, _end: usize) {
        self.now -= 1;
    }
}
