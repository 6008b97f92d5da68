//! V8's `JSON.parse`, on a file read as `utf8`. It counts UTF-16 units.

use memchr::{memchr_iter, memrchr2};

use super::Parsed;
use super::walk::{self, Fault, Grammar, Need, NumberPart};
use crate::consumer::Rejection;
use crate::consumer::scan::Slice;
use crate::consumer::text::utf16_length;
use crate::json::{Container, number, string};
use crate::source::{Span, char_at};

/// Stands for the message that quotes the input, which only the slice can supply.
const TOKEN: &str = "Unexpected token";

/// How many UTF-16 units that message quotes on each side.
const CONTEXT: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    V20,
    V26,
}

impl Node {
    pub fn parse(mut self, slice: Slice) -> Parsed {
        walk::document(&mut self, slice).map_err(|fault| {
            let message = match fault.needs_position {
                true => format!("{} JSON at position {}", fault.words, self.position(slice.before(fault.at))),
                false if fault.words == TOKEN => token_message(slice.bytes(), fault.at - slice.span.start),
                false => fault.words.into_owned(),
            };
            Rejection::at(fault.at, message)
        })
    }

    fn position(self, before: &[u8]) -> String {
        let offset = utf16_length(before);
        if self == Self::V20 {
            return offset.to_string();
        }
        let lone_returns = memchr_iter(b'\r', before).filter(|at| before.get(at + 1) != Some(&b'\n')).count();
        let line = 1 + bytecount::count(before, b'\n') + lone_returns;
        let column =
            1 + memrchr2(b'\n', b'\r', before).map_or(offset, |last| utf16_length(&before[last + 1..]));
        format!("{offset} (line {line} column {column})")
    }
}

fn token_message(bytes: &[u8], at: usize) -> String {
    if matches!(bytes, b"undefined" | b"NaN" | b"Infinity" | b"[object Object]") {
        return format!("\"{}\" is not valid JSON", bytes.escape_ascii());
    }
    // Wide enough that a cut character at either edge lies beyond what is quoted.
    const REACH: usize = 8 * CONTEXT;
    let units = |span: Span| String::from_utf8_lossy(span.of(bytes)).encode_utf16().collect::<Vec<u16>>();
    let mut near = units(Span::new(at.saturating_sub(REACH), at));
    let index = near.len();
    near.extend(units(Span::sized(at, REACH)));
    let (cut_before, cut_after) = match near.len() {
        length if length <= 2 * CONTEXT => (false, false),
        _ if index < CONTEXT => (false, true),
        length => (true, index + CONTEXT < length),
    };
    let start = if cut_before { index - CONTEXT } else { 0 };
    let end = if cut_after { index + CONTEXT } else { near.len() };
    let dots = |cut| if cut { "..." } else { "" };
    format!(
        "{TOKEN} '{}', {}\"{}\"{} is not valid JSON",
        String::from_utf16_lossy(near.get(index..=index).unwrap_or_default()),
        dots(cut_before),
        String::from_utf16_lossy(&near[start..end]),
        dots(cut_after)
    )
}

/// The words that V8 uses when it has none for the place.
fn by_token(text: &[u8], at: usize) -> Fault {
    match text.get(at) {
        None => Fault::complete(at, "Unexpected end of JSON input"),
        Some(b'-' | b'0'..=b'9') => Fault::new(at, "Unexpected number in"),
        Some(b'"') => Fault::new(at, "Unexpected string in"),
        Some(_) => Fault::complete(at, TOKEN),
    }
}

impl Grammar for Node {
    fn string(&mut self, text: &[u8], start: usize) -> Result<usize, Fault> {
        let mut at = start + 1;
        loop {
            at = walk::skip_text(text, at);
            match text[at..] {
                [b'"', ..] => return Ok(at + 1),
                [] => return Err(Fault::new(at, "Unterminated string in")),
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => at += 2,
                [b'\\', b'u', ..] => {
                    string::hex_unit(text, at + 2)
                        .map_err(|stop| Fault::new(stop.at, "Bad Unicode escape in"))?;
                    at += 6;
                }
                [b'\\', ..] if char_at(text, at + 1).is_some_and(|letter| letter <= '\u{ff}') => {
                    return Err(Fault::new(at + 1, "Bad escaped character in"));
                }
                [b'\\', ..] => return Err(by_token(text, at + 1)),
                _ => return Err(Fault::new(at, "Bad control character in string literal in")),
            }
        }
    }

    fn word(&mut self, text: &[u8], start: usize) -> Result<Option<usize>, Fault> {
        if let Some(keyword) = walk::keyword_at(text, start) {
            return walk::spell(text, start, keyword).map(Some).map_err(|at| by_token(text, at));
        }
        if !walk::starts_number(text, start) {
            return Ok(None);
        }
        match number::scan(text, start) {
            Ok(end) if text.get(end).is_some_and(u8::is_ascii_digit) => Err(by_token(text, end)),
            Ok(end) => Ok(Some(end)),
            Err(stop) => Err(Fault::new(
                stop.at,
                match NumberPart::ending(&text[start..stop.at]) {
                    NumberPart::Integer => "No number after minus sign in",
                    NumberPart::Fraction => "Unterminated fractional number in",
                    NumberPart::Exponent => "Exponent part is missing a number in",
                },
            )),
        }
    }

    fn unexpected(&self, text: &[u8], at: usize, need: Need) -> Fault {
        let words = match need {
            Need::Value | Need::FirstItem | Need::Item { .. } => return by_token(text, at),
            Need::Colon { after_first_key: false } if *self == Self::V20 => return by_token(text, at),
            Need::FirstKey => "Expected property name or '}' in",
            Need::Key { .. } => "Expected double-quoted property name in",
            Need::Colon { .. } => "Expected ':' after property name in",
            Need::CommaOrCloser(Container::Object) => "Expected ',' or '}' after property value in",
            Need::CommaOrCloser(Container::Array) => "Expected ',' or ']' after array element in",
            Need::End => "Unexpected non-whitespace character after",
        };
        Fault::new(at, words)
    }
}
