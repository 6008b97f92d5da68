//! serde_json's `from_slice` into a `Value`. It counts bytes. pydantic borrows most of its words.

use super::Parsed;
use super::walk::{self, Fault, Grammar, Need};
use crate::consumer::Rejection;
use crate::consumer::scan::Slice;
use crate::consumer::text::last_line;
use crate::json::ordinary::may_overflow;
use crate::json::{Container, number, string};

const MAX_DEPTH: usize = 127;

pub const TOO_DEEP: &str = "recursion limit exceeded";
pub const OUT_OF_RANGE: &str = "number out of range";
const STRING_IS_CUT: &str = "EOF while parsing a string";
const VALUE_IS_CUT: &str = "EOF while parsing a value";

pub fn parse(slice: Slice) -> Parsed {
    walk::document(&mut Serde, slice).map_err(|fault| Rejection::at(fault.at, message(slice, &fault)))
}

/// The position is that just past the offending byte, so an offending LF is column 0 of the next line.
pub fn message(slice: Slice, fault: &Fault) -> String {
    let (line, on_line) = last_line(slice.before(fault.at + 1));
    format!("{} at line {line} column {}", fault.words, on_line.len())
}

fn unless_cut(text: &[u8], at: usize, words: &'static str, if_cut: &'static str) -> Fault {
    if at < text.len() { Fault::new(at, words) } else { Fault::new(text.len(), if_cut) }
}

fn in_string(text: &[u8], at: usize, words: &'static str) -> Fault {
    unless_cut(text, at, words, STRING_IS_CUT)
}

/// The two ways in which serde_json and pydantic place a fault in a string differently.
pub trait StringFaults {
    /// A digit of the escape whose four digits start at `digits` is wrong; `wrong` is the first such.
    fn bad_hex_at(digits: usize, wrong: usize) -> usize;
    /// The decoded text of the string at `start..end` has `valid` good bytes out of `length`.
    fn bad_utf8_at(start: usize, end: usize, valid: usize, length: usize) -> usize;
}

pub fn string<F: StringFaults>(text: &[u8], start: usize) -> Result<usize, Fault> {
    if let Ok(end) = string::scan(text, start) {
        return Ok(end);
    }
    let mut at = start + 1;
    loop {
        at = walk::skip_text(text, at);
        match text[at..] {
            [b'"', ..] => break,
            [b'\\', b'u', ..] => at = unicode_escape::<F>(text, at)?,
            [b'\\', ..] => {
                at = string::escape(text, at).map_err(|_| in_string(text, at + 1, "invalid escape"))?.1
            }
            _ => {
                let words = "control character (\\u0000-\\u001F) found while parsing a string";
                return Err(in_string(text, at, words));
            }
        }
    }
    // The strict scan failed and the escapes are sound, so the bytes are not UTF-8.
    let decoded = string::decode(&text[start + 1..at]);
    let valid = str::from_utf8(&decoded).map_or_else(|error| error.valid_up_to(), str::len);
    Err(Fault::new(F::bad_utf8_at(start, at + 1, valid, decoded.len()), "invalid unicode code point"))
}

fn unicode_escape<F: StringFaults>(text: &[u8], at: usize) -> Result<usize, Fault> {
    let unit = |digits: usize| match string::hex_unit(text, digits) {
        _ if digits + 4 > text.len() => Err(Fault::new(text.len(), STRING_IS_CUT)),
        result => result.map_err(|stop| Fault::new(F::bad_hex_at(digits, stop.at), "invalid escape")),
    };
    let lone = |last_digit| Fault::new(last_digit, "lone leading surrogate in hex escape");
    match unit(at + 2)? {
        0xdc00..0xe000 => Err(lone(at + 5)),
        0xd800..0xdc00 if !text[at + 6..].starts_with(b"\\u") => {
            let wrong = at + 6 + usize::from(text.get(at + 6) == Some(&b'\\'));
            Err(in_string(text, wrong, "unexpected end of hex escape"))
        }
        0xd800..0xdc00 if (0xdc00..0xe000).contains(&unit(at + 8)?) => Ok(at + 12),
        0xd800..0xdc00 => Err(lone(at + 11)),
        _ => Ok(at + 6),
    }
}

pub fn keyword(text: &[u8], start: usize, word: &str) -> Result<usize, Fault> {
    walk::spell(text, start, word).map_err(|at| unless_cut(text, at, "expected ident", VALUE_IS_CUT))
}

pub fn number(text: &[u8], start: usize) -> Result<usize, Fault> {
    let at = match number::scan(text, start) {
        Ok(end) if !text.get(end).is_some_and(u8::is_ascii_digit) => return Ok(end),
        Ok(digit_after_zero) => digit_after_zero,
        Err(stop) => stop.at,
    };
    Err(unless_cut(text, at, "invalid number", VALUE_IS_CUT))
}

pub fn unexpected(text: &[u8], at: usize, need: Need) -> Fault {
    const LIST_IS_CUT: &str = "EOF while parsing a list";
    const OBJECT_IS_CUT: &str = "EOF while parsing an object";
    let (words, if_cut) = match (need, text.get(at)) {
        (Need::Item { .. }, Some(b']')) | (Need::Key { .. }, Some(b'}')) => ("trailing comma", VALUE_IS_CUT),
        (Need::Value | Need::Item { .. }, _) => ("expected value", VALUE_IS_CUT),
        (Need::FirstItem, _) => ("expected value", LIST_IS_CUT),
        (Need::FirstKey, _) => ("key must be a string", OBJECT_IS_CUT),
        (Need::Key { .. }, _) => ("key must be a string", VALUE_IS_CUT),
        (Need::Colon { .. }, _) => ("expected `:`", OBJECT_IS_CUT),
        (Need::CommaOrCloser(Container::Object), _) => ("expected `,` or `}`", OBJECT_IS_CUT),
        (Need::CommaOrCloser(Container::Array), _) => ("expected `,` or `]`", LIST_IS_CUT),
        (Need::End, _) => ("trailing characters", VALUE_IS_CUT),
    };
    unless_cut(text, at, words, if_cut)
}

struct Serde;

impl StringFaults for Serde {
    fn bad_hex_at(digits: usize, _wrong: usize) -> usize {
        digits + 3
    }

    fn bad_utf8_at(_start: usize, end: usize, valid: usize, length: usize) -> usize {
        end - 1 - (length - valid)
    }
}

impl Grammar for Serde {
    #[inline(always)]
    fn check_depth(&self, text: &[u8], at: usize, depth: usize) -> Result<(), Fault> {
        if depth >= MAX_DEPTH && walk::opener_at(text, at).is_some() {
            return Err(Fault::new(at, TOO_DEEP));
        }
        Ok(())
    }

    fn string(&mut self, text: &[u8], start: usize) -> Result<usize, Fault> {
        string::<Self>(text, start)
    }

    fn word(&mut self, text: &[u8], start: usize) -> Result<Option<usize>, Fault> {
        if !walk::starts_number(text, start) {
            return walk::keyword_at(text, start).map(|word| keyword(text, start, word)).transpose();
        }
        let end = number(text, start)?;
        // Its conversion is not correctly rounded, so at the edge only the library itself can say.
        if may_overflow(&text[start..end])
            && let Err(error) = serde_json::from_slice::<f64>(&text[start..end])
        {
            return Err(Fault::new(start + error.column().saturating_sub(1), OUT_OF_RANGE));
        }
        Ok(Some(end))
    }

    fn unexpected(&self, text: &[u8], at: usize, need: Need) -> Fault {
        unexpected(text, at, need)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::consumer::ConsumerInput;
    use crate::testing::{any_transcript, seeded};

    fn both(text: &[u8]) -> (Option<String>, Option<String>) {
        let ours = ConsumerInput::new(text.to_vec().into(), None).run("serde".parse().unwrap()).message;
        (ours, serde_json::from_slice::<serde_json::Value>(text).err().map(|error| error.to_string()))
    }

    #[test]
    fn limits_are_those_of_the_library() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        for text in [nested(127), nested(128), "[1e309]".into(), "[0e999, -1E+99999999999]".into()] {
            let (ours, theirs) = both(text.as_bytes());
            assert_eq!(ours, theirs);
        }
    }

    proptest! {
        #![proptest_config(seeded(4000))]

        #[test]
        fn says_what_the_library_says(text in any_transcript()) {
            let (ours, theirs) = both(&text);
            prop_assert_eq!(ours, theirs);
        }
    }
}
