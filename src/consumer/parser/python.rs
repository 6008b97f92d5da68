//! CPython's `json.loads`, on UTF-8 text whose newlines were not translated. It counts code points.

use super::Parsed;
use super::walk::{self, Fault, Grammar, Need, NumberPart};
use crate::consumer::scan::{Inexact, Slice};
use crate::consumer::text::last_line;
use crate::consumer::{Rejection, Returned};
use crate::json::{number, string};
use crate::source::BOM;

const MAX_INTEGER_DIGITS: usize = 4300;

pub const TOO_DEEP: &str = "maximum recursion depth exceeded";

#[derive(Clone, Copy, Debug)]
pub struct Python {
    is_3_13: bool,
    /// `strict=False`: strings may hold raw control characters.
    allows_controls: bool,
}

impl Python {
    pub const V3_11: Self = Self { is_3_13: false, allows_controls: false };
    pub const V3_13: Self = Self { is_3_13: true, allows_controls: false };
    /// As the frameworks that pass `strict=False` were measured.
    pub const LENIENT: Self = Self { allows_controls: true, ..Self::V3_11 };

    pub(super) fn parse(self, slice: Slice) -> Parsed {
        decode(slice)?;
        self.loads(slice).map_err(|fault| reject(slice, &fault))
    }

    /// A fault that needs a position is a `JSONDecodeError`; callers catch no other.
    pub(in crate::consumer) fn loads(mut self, slice: Slice) -> Result<(Returned, Inexact), Fault> {
        if slice.bytes().starts_with(BOM) {
            return Err(Fault::new(slice.span.start, "Unexpected UTF-8 BOM (decode using utf-8-sig)"));
        }
        walk::document(&mut self, slice)
    }

    /// The real limit moves with the caller's stack.
    fn max_depth(self) -> usize {
        if self.is_3_13 { 9998 } else { 994 }
    }
}

/// Reading bytes as text, which comes before any parsing.
pub(in crate::consumer) fn decode(slice: Slice) -> Result<(), Rejection> {
    let Some((invalid, is_cut)) = slice.invalid_utf8() else { return Ok(()) };
    let (first, position) = (slice.text()[invalid.start], invalid.start - slice.span.start);
    let place = match invalid.len() {
        1 => format!("byte 0x{first:02x} in position {position}"),
        length => format!("bytes in position {position}-{}", position + length - 1),
    };
    let reason = match first {
        0xc2..=0xf4 if is_cut => "unexpected end of data",
        0xc2..=0xf4 => "invalid continuation byte",
        _ => "invalid start byte",
    };
    Err(Rejection::at(invalid.start, format!("'utf-8' codec can't decode {place}: {reason}")))
}

pub(in crate::consumer) fn reject(slice: Slice, fault: &Fault) -> Rejection {
    if !fault.needs_position {
        return Rejection::at(fault.at, fault.words.clone());
    }
    let before = slice.before(fault.at);
    let (line, on_line) = last_line(before);
    let column = bytecount::num_chars(on_line) + 1;
    let offset = column - 1 + bytecount::num_chars(&before[..before.len() - on_line.len()]);
    Rejection::at(fault.at, format!("{}: line {line} column {column} (char {offset})", fault.words))
}

/// Numbers take the longest valid prefix, so `1.` is `1` and then something unexpected.
fn longest_number(text: &[u8], start: usize) -> Option<usize> {
    let stop = match number::scan(text, start) {
        Ok(end) => return Some(end),
        Err(stop) => stop.at,
    };
    let read = &text[start..stop];
    let last_digit = read.iter().rposition(u8::is_ascii_digit);
    last_digit.filter(|_| NumberPart::ending(read) != NumberPart::Integer).map(|last| start + last + 1)
}

impl Grammar for Python {
    #[inline(always)]
    fn check_depth(&self, text: &[u8], at: usize, depth: usize) -> Result<(), Fault> {
        if depth >= self.max_depth()
            && let Some(container) = walk::opener_at(text, at)
        {
            let words =
                format!("{TOO_DEEP} while decoding a JSON {} from a unicode string", container.name());
            return Err(Fault::complete(at, words));
        }
        Ok(())
    }

    fn string(&mut self, text: &[u8], start: usize) -> Result<usize, Fault> {
        let mut at = start + 1;
        loop {
            at = walk::skip_text(text, at);
            match text[at..] {
                [b'"', ..] => return Ok(at + 1),
                [] | [b'\\'] => return Err(Fault::new(start, "Unterminated string starting at")),
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => at += 2,
                [b'\\', b'u', ..] => {
                    // 3.11 wants one more character after the four digits.
                    if string::hex_unit(text, at + 2).is_err() || (!self.is_3_13 && at + 6 == text.len()) {
                        return Err(Fault::new(at + 1, "Invalid \\uXXXX escape"));
                    }
                    at += 6;
                }
                [b'\\', ..] => return Err(Fault::new(at, "Invalid \\escape")),
                _ if self.allows_controls => at += 1,
                _ => return Err(Fault::new(at, "Invalid control character at")),
            }
        }
    }

    fn word(&mut self, text: &[u8], start: usize) -> Result<Option<usize>, Fault> {
        let Some(end) = longest_number(text, start) else {
            let words = ["true", "false", "null", "NaN", "Infinity", "-Infinity"];
            return Ok(words.into_iter().find_map(|word| walk::spell(text, start, word).ok()));
        };
        let digits = end - start - usize::from(text[start] == b'-');
        if digits > MAX_INTEGER_DIGITS && number::is_integer(&text[start..end]) {
            let words = format!(
                "Exceeds the limit ({MAX_INTEGER_DIGITS} digits) for integer string conversion: value has \
                 {digits} digits; use sys.set_int_max_str_digits() to increase the limit"
            );
            return Err(Fault::complete(start, words));
        }
        Ok(Some(end))
    }

    fn unexpected(&self, text: &[u8], at: usize, need: Need) -> Fault {
        let words = match (need, text.get(at)) {
            (Need::Key { comma }, Some(b'}')) if self.is_3_13 => {
                return Fault::new(comma, "Illegal trailing comma before end of object");
            }
            (Need::Item { comma }, Some(b']')) if self.is_3_13 => {
                return Fault::new(comma, "Illegal trailing comma before end of array");
            }
            (Need::Value | Need::FirstItem | Need::Item { .. }, _) => "Expecting value",
            (Need::FirstKey | Need::Key { .. }, _) => "Expecting property name enclosed in double quotes",
            (Need::Colon { .. }, _) => "Expecting ':' delimiter",
            (Need::CommaOrCloser(_), _) => "Expecting ',' delimiter",
            (Need::End, _) => "Extra data",
        };
        Fault::new(at, words)
    }
}
