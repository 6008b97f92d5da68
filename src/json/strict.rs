//! RFC 8259 in UTF-8. Escapes must name whole characters, so half a surrogate pair is rejected.

use super::{Container, Scalar, Visitor, number, skip_whitespace, string};
use crate::source::Span;

/// What the scanner needed at the byte where it stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Value,
    ValueOrArrayEnd,
    Key,
    KeyOrObjectEnd,
    Colon,
    CommaOrObjectEnd,
    CommaOrArrayEnd,
    End,
    Keyword(&'static str),
    Digit,
    ClosingQuote,
    /// A raw control character stands in a string.
    EscapedControl,
    EscapeLetter,
    HexDigit,
    /// The stop is the backslash of the lone half.
    SurrogatePair,
    Utf8,
}

impl Expected {
    /// Completes "expected …".
    pub fn words(self) -> &'static str {
        match self {
            Self::Value => "a value",
            Self::ValueOrArrayEnd => "a value or ]",
            Self::Key => "a key in double quotes",
            Self::KeyOrObjectEnd => "a key in double quotes or }",
            Self::Colon => "a colon",
            Self::CommaOrObjectEnd => "a comma or }",
            Self::CommaOrArrayEnd => "a comma or ]",
            Self::End => "the end of the text",
            Self::Keyword(keyword) => keyword,
            Self::Digit => "a digit",
            Self::ClosingQuote => "a closing quote",
            Self::EscapedControl => "an escape in place of a control character",
            Self::EscapeLetter => "one of \" \\ / b f n r t u after the backslash",
            Self::HexDigit => "a hex digit",
            Self::SurrogatePair => "both halves of a surrogate pair",
            Self::Utf8 => "valid UTF-8",
        }
    }

    pub fn is_inside_string(self) -> bool {
        use Expected::*;
        matches!(self, ClosingQuote | EscapedControl | EscapeLetter | HexDigit | SurrogatePair | Utf8)
    }
}

/// Where and why a scan failed. [`super::Place`] adds the path and what is still open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The first byte that cannot continue a JSON text; the text's length if it ended early.
    pub at: usize,
    pub expected: Expected,
}

impl Stop {
    pub(super) fn new(at: usize, expected: Expected) -> Self {
        Self { at, expected }
    }
}

/// Scans a whole text: one value, with only whitespace around it. Returns the value's span.
pub fn document(text: &[u8], visitor: &mut impl Visitor) -> Result<Span, Stop> {
    let start = skip_whitespace(text, 0);
    let end = value(text, start, visitor)?;
    match skip_whitespace(text, end) {
        rest if rest == text.len() => Ok(Span::new(start, end)),
        rest => Err(Stop::new(rest, Expected::End)),
    }
}

pub fn is_valid(text: &[u8]) -> bool {
    document(text, &mut ()).is_ok()
}

/// The containers that are open, a bit for each. Most scans are short, and should allocate nothing.
struct Open {
    /// Innermost lowest, set for an object, under a leading one that marks the end.
    inner: u64,
    /// Earlier words that were full.
    outer: Vec<u64>,
}

impl Open {
    #[inline(always)]
    fn push(&mut self, container: Container) {
        if self.inner >> 63 == 1 {
            self.outer.push(std::mem::replace(&mut self.inner, 1));
        }
        self.inner = self.inner << 1 | u64::from(container == Container::Object);
    }

    #[inline(always)]
    fn pop(&mut self) {
        self.inner >>= 1;
        if self.inner == 1 {
            self.inner = self.outer.pop().unwrap_or(1);
        }
    }

    #[inline(always)]
    fn last(&self) -> Option<Container> {
        (self.inner != 1).then_some(if self.inner & 1 == 1 { Container::Object } else { Container::Array })
    }
}

/// Scans one value from `start`, ignoring what follows it. Returns the offset just past it.
pub fn value(text: &[u8], start: usize, visitor: &mut impl Visitor) -> Result<usize, Stop> {
    let mut open = Open { inner: 1, outer: Vec::new() };
    let mut at = start;
    let mut expected = Expected::Value;
    loop {
        at = skip_whitespace(text, at);
        match text.get(at) {
            Some(b'{') => {
                visitor.open(Container::Object, at);
                open.push(Container::Object);
                at = skip_whitespace(text, at + 1);
                if text.get(at) != Some(&b'}') {
                    at = key(text, at, Expected::KeyOrObjectEnd, visitor)?;
                    expected = Expected::Value;
                    continue;
                }
            }
            Some(b'[') => {
                visitor.open(Container::Array, at);
                open.push(Container::Array);
                at = skip_whitespace(text, at + 1);
                if text.get(at) != Some(&b']') {
                    expected = Expected::ValueOrArrayEnd;
                    continue;
                }
            }
            _ => {
                let (kind, end) = scalar(text, at, expected)?;
                visitor.scalar(kind, Span::new(at, end));
                at = end;
            }
        }
        expected = Expected::Value;
        loop {
            let Some(container) = open.last() else { return Ok(at) };
            at = skip_whitespace(text, at);
            match (text.get(at), container) {
                (Some(b','), Container::Array) => at += 1,
                (Some(b','), Container::Object) => {
                    at = key(text, skip_whitespace(text, at + 1), Expected::Key, visitor)?;
                }
                (Some(b']'), Container::Array) | (Some(b'}'), Container::Object) => {
                    at += 1;
                    open.pop();
                    visitor.close(at);
                    continue;
                }
                (_, Container::Array) => return Err(Stop::new(at, Expected::CommaOrArrayEnd)),
                (_, Container::Object) => return Err(Stop::new(at, Expected::CommaOrObjectEnd)),
            }
            break;
        }
    }
}

/// Scans a key and its colon.
#[inline(always)]
fn key(text: &[u8], at: usize, expected: Expected, visitor: &mut impl Visitor) -> Result<usize, Stop> {
    if text.get(at) != Some(&b'"') {
        return Err(Stop::new(at, expected));
    }
    let end = string::scan(text, at)?;
    visitor.key(Span::new(at, end));
    let colon = skip_whitespace(text, end);
    if text.get(colon) == Some(&b':') { Ok(colon + 1) } else { Err(Stop::new(colon, Expected::Colon)) }
}

/// Scans the string, number or keyword at `at`. `expected` is reported if none starts there.
#[inline(always)]
pub fn scalar(text: &[u8], at: usize, expected: Expected) -> Result<(Scalar, usize), Stop> {
    match text.get(at) {
        Some(b'"') => Ok((Scalar::String, string::scan(text, at)?)),
        Some(b'-' | b'0'..=b'9') => Ok((Scalar::Number, number::scan(text, at)?)),
        Some(b't') => Ok((Scalar::True, keyword(text, at, "true")?)),
        Some(b'f') => Ok((Scalar::False, keyword(text, at, "false")?)),
        Some(b'n') => Ok((Scalar::Null, keyword(text, at, "null")?)),
        _ => Err(Stop::new(at, expected)),
    }
}

#[inline(always)]
fn keyword(text: &[u8], at: usize, word: &'static str) -> Result<usize, Stop> {
    if text[at..].starts_with(word.as_bytes()) {
        return Ok(at + word.len());
    }
    let matched = word.bytes().zip(&text[at..]).take_while(|(wanted, found)| wanted == *found).count();
    Err(Stop::new(at + matched, Expected::Keyword(word)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{damaged_document, seeded};

    #[test]
    fn stops_name_the_byte_and_the_expectation() {
        use Expected::*;
        let cases: &[(&[u8], usize, Expected)] = &[
            (b"", 0, Value),
            (b"```json", 0, Value),
            (b"[1,]", 3, Value),
            (b"[", 1, ValueOrArrayEnd),
            (b"{'a':1}", 1, KeyOrObjectEnd),
            (b"{\"a\":1,}", 7, Key),
            (b"{\"a\" 1}", 5, Colon),
            (b"{\"a\":[1}", 7, CommaOrArrayEnd),
            (b"{\"a\":012}", 6, CommaOrObjectEnd),
            (b"{} {}", 3, End),
            (b"[tru]", 4, Keyword("true")),
            (b"[1.e2]", 3, Digit),
            (b"\"ab", 3, ClosingQuote),
            (b"\"a\nb\"", 2, EscapedControl),
            (b"\"\\q\"", 2, EscapeLetter),
            (b"\"\\u12G4\"", 5, HexDigit),
            (b"\"\\ud83d \"", 1, SurrogatePair),
            (b"\"\\ud83d\\ude", 11, HexDigit),
            (b"\"a\xffb\"", 2, Utf8),
        ];
        for &(text, at, expected) in cases {
            assert_eq!(document(text, &mut ()), Err(Stop { at, expected }), "{}", text.escape_ascii());
        }
    }

    #[test]
    fn each_closer_must_match_at_any_depth() {
        for depth in [62, 63, 64, 126, 127, 200] {
            let is_object = |level: usize| level.is_multiple_of(3);
            let openers = (0..depth).map(|level| if is_object(level) { "{\"a\":" } else { "[" });
            let head = openers.collect::<String>() + "1";
            for wrong in (0..depth).map(Some).chain([None]) {
                let closer = |level| if is_object(level) != (Some(level) == wrong) { '}' } else { ']' };
                let text = head.clone() + &(0..depth).rev().map(closer).collect::<String>();
                let stop = document(text.as_bytes(), &mut ()).err().map(|stop| stop.at);
                assert_eq!(stop, wrong.map(|level| text.len() - 1 - level));
            }
        }
    }

    /// The only disagreements with serde_json: RFC 8259 limits neither depth nor magnitude.
    const SERDE_LIMITS: [&str; 2] = ["recursion limit exceeded", "number out of range"];

    #[test]
    fn we_accept_what_is_past_serde_jsons_limits() {
        let deep = "[".repeat(200) + &"]".repeat(200);
        for (text, limit) in [deep.as_str(), "1e999"].into_iter().zip(SERDE_LIMITS) {
            assert!(is_valid(text.as_bytes()));
            assert!(
                serde_json::from_str::<serde_json::Value>(text).unwrap_err().to_string().starts_with(limit)
            );
        }
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn agrees_with_serde_json(text in damaged_document()) {
            match serde_json::from_slice::<serde_json::Value>(&text) {
                Err(error) if SERDE_LIMITS.iter().any(|limit| error.to_string().starts_with(limit)) => {}
                referee => prop_assert_eq!(is_valid(&text), referee.is_ok()),
            }
        }
    }
}
