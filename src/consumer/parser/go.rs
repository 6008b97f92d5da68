//! Go's `json.Unmarshal` into `any`. Its messages name one byte and give no position.

use super::walk::{self, Fault, Grammar, Need, NumberPart};
use super::{Parsed, lost_surrogate};
use crate::consumer::Rejection;
use crate::consumer::scan::{Slice, double};
use crate::json::ordinary::may_overflow;
use crate::json::strict::Expected;
use crate::json::{Container, number, string};
use crate::source::Span;

const MAX_DEPTH: usize = 10_000;

pub fn parse(slice: Slice) -> Parsed {
    let mut go = Go::default();
    let (mut returned, inexact) =
        walk::document(&mut go, slice).map_err(|fault| Rejection::at(fault.at, fault.words))?;
    if let Some(number) = go.too_large {
        let digits = number.of(slice.text()).escape_ascii();
        let message = format!("json: cannot unmarshal number {digits} into Go value of type float64");
        return Err(Rejection::at(number.end, message));
    }
    returned.change = go.lone_surrogate.map(lost_surrogate);
    Ok((returned, inexact))
}

/// Go checks all the syntax before it converts anything, so these wait until the end.
#[derive(Default)]
struct Go {
    too_large: Option<Span>,
    lone_surrogate: Option<usize>,
}

/// Inside a token, the end of the input is blamed on a space that is not in the file.
fn invalid(text: &[u8], at: usize, context: &str) -> Fault {
    let quoted = match text.get(at).copied().unwrap_or(b' ') {
        byte @ (b'\'' | b'\\') => format!("\\{}", char::from(byte)),
        byte @ 0x07..=0x0d => format!("\\{}", char::from(b"abtnvfr"[usize::from(byte - 0x07)])),
        byte @ (..0x20 | 0x7f) => format!("\\x{byte:02x}"),
        byte @ (0x80..=0xa0 | 0xad) => format!("\\u{byte:04x}"),
        byte => char::from(byte).to_string(),
    };
    Fault::complete(at, format!("invalid character '{quoted}' {context}"))
}

fn invalid_or_end(text: &[u8], at: usize, context: &str) -> Fault {
    if at < text.len() {
        invalid(text, at, context)
    } else {
        Fault::complete(at, "unexpected end of JSON input")
    }
}

impl Grammar for Go {
    #[inline(always)]
    fn check_depth(&self, text: &[u8], at: usize, depth: usize) -> Result<(), Fault> {
        if depth >= MAX_DEPTH && walk::opener_at(text, at).is_some() {
            return Err(invalid(text, at, "exceeded max depth"));
        }
        Ok(())
    }

    fn string(&mut self, text: &[u8], start: usize) -> Result<usize, Fault> {
        let mut at = start + 1;
        loop {
            at = walk::skip_text(text, at);
            match text.get(at) {
                Some(b'"') => return Ok(at + 1),
                Some(b'\\') => match string::escape(text, at) {
                    Ok((_, end)) => at = end,
                    Err(stop) if stop.expected == Expected::EscapeLetter => {
                        return Err(invalid(text, stop.at, "in string escape code"));
                    }
                    Err(stop) if stop.expected == Expected::HexDigit => {
                        return Err(invalid(text, stop.at, "in \\u hexadecimal character escape"));
                    }
                    Err(_) => {
                        self.lone_surrogate.get_or_insert(at);
                        at += 6;
                    }
                },
                _ => return Err(invalid_or_end(text, at, "in string literal")),
            }
        }
    }

    fn word(&mut self, text: &[u8], start: usize) -> Result<Option<usize>, Fault> {
        if let Some(keyword) = walk::keyword_at(text, start) {
            return walk::spell(text, start, keyword).map(Some).map_err(|at| {
                let wanted = char::from(keyword.as_bytes()[at - start]);
                invalid(text, at, &format!("in literal {keyword} (expecting '{wanted}')"))
            });
        }
        if !walk::starts_number(text, start) {
            return Ok(None);
        }
        let end = number::scan(text, start).map_err(|stop| {
            let context = match NumberPart::ending(&text[start..stop.at]) {
                NumberPart::Integer => "in numeric literal",
                NumberPart::Fraction => "after decimal point in numeric literal",
                NumberPart::Exponent => "in exponent of numeric literal",
            };
            invalid(text, stop.at, context)
        })?;
        if may_overflow(&text[start..end]) && double(&text[start..end]).is_infinite() {
            self.too_large.get_or_insert(Span::new(start, end));
        }
        Ok(Some(end))
    }

    fn unexpected(&self, text: &[u8], at: usize, need: Need) -> Fault {
        let context = match need {
            Need::Value | Need::FirstItem | Need::Item { .. } => "looking for beginning of value",
            Need::FirstKey | Need::Key { .. } => "looking for beginning of object key string",
            Need::Colon { .. } => "after object key",
            Need::CommaOrCloser(Container::Object) => "after object key:value pair",
            Need::CommaOrCloser(Container::Array) => "after array element",
            Need::End => "after top-level value",
        };
        invalid_or_end(text, at, context)
    }
}
