//! The structure that the recursive-descent parsers share, walked without recursion.

use std::borrow::Cow;

use crate::consumer::Returned;
use crate::consumer::scan::{Inexact, Resume, Slice};
use crate::json::string::skip_plain;
use crate::json::{Container, Scalar, Visitor, skip_whitespace};
use crate::source::Span;

/// What had to come next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Value,
    FirstItem,
    Item { comma: usize },
    FirstKey,
    Key { comma: usize },
    Colon { after_first_key: bool },
    CommaOrCloser(Container),
    End,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub at: usize,
    pub words: Cow<'static, str>,
    /// The dialect has yet to add its position to the words.
    pub needs_position: bool,
}

impl Fault {
    pub fn new(at: usize, words: impl Into<Cow<'static, str>>) -> Self {
        Self { at, words: words.into(), needs_position: true }
    }

    pub fn complete(at: usize, words: impl Into<Cow<'static, str>>) -> Self {
        Self { needs_position: false, ..Self::new(at, words) }
    }
}

/// One parser's tokens, limits and words.
pub trait Grammar {
    /// Called ahead of each value, with the number of containers open around it.
    fn check_depth(&self, _text: &[u8], _at: usize, _depth: usize) -> Result<(), Fault> {
        Ok(())
    }

    /// Returns the offset past the string that opens at `start`.
    fn string(&mut self, text: &[u8], start: usize) -> Result<usize, Fault>;

    /// Returns the offset past the number or keyword at `start`, or `None` if none starts there.
    fn word(&mut self, text: &[u8], start: usize) -> Result<Option<usize>, Fault>;

    fn unexpected(&self, text: &[u8], at: usize, need: Need) -> Fault;
}

/// Reads one value, with only whitespace around it.
pub fn document(grammar: &mut impl Grammar, slice: Slice) -> Result<(Returned, Inexact), Fault> {
    let text = slice.text();
    let start = skip_whitespace(text, slice.span.start);
    let (from, inexact) = slice.resume(start);
    let end = value(grammar, text, from, &mut ())?;
    match skip_whitespace(text, end) {
        rest if rest == text.len() => Ok((Returned::exactly(Span::new(start, end)), inexact)),
        rest => Err(grammar.unexpected(text, rest, Need::End)),
    }
}

/// Reads to the end of the outermost value, and returns that offset. Keys are not visited.
pub fn value(
    grammar: &mut impl Grammar,
    text: &[u8],
    from: Resume,
    visitor: &mut impl Visitor,
) -> Result<usize, Fault> {
    let Resume { mut at, mut open, finished } = from;
    if finished {
        return Ok(at);
    }
    let mut need = Need::Value;
    loop {
        at = skip_whitespace(text, at);
        grammar.check_depth(text, at, open.len())?;
        if let Some(container) = opener_at(text, at) {
            visitor.open(container, at);
            open.push(container);
            at = skip_whitespace(text, at + 1);
            if text.get(at) != Some(&container.closer()) {
                (at, need) = match container {
                    Container::Array => (at, Need::FirstItem),
                    Container::Object => (key(grammar, text, at, Need::FirstKey)?, Need::Value),
                };
                continue;
            }
        } else {
            let (scalar, end) = match text.get(at) {
                Some(b'"') => (Scalar::String, Some(grammar.string(text, at)?)),
                _ => (Scalar::Bare, grammar.word(text, at)?),
            };
            let end = end.ok_or_else(|| grammar.unexpected(text, at, need))?;
            visitor.scalar(scalar, Span::new(at, end));
            at = end;
        }
        (at, need) = loop {
            let Some(&container) = open.last() else { return Ok(at) };
            at = skip_whitespace(text, at);
            match (text.get(at), container) {
                (Some(b','), Container::Array) => break (at + 1, Need::Item { comma: at }),
                (Some(b','), Container::Object) => {
                    let start = skip_whitespace(text, at + 1);
                    break (key(grammar, text, start, Need::Key { comma: at })?, Need::Value);
                }
                (Some(&byte), _) if byte == container.closer() => {
                    at += 1;
                    open.pop();
                    visitor.close(at);
                }
                _ => return Err(grammar.unexpected(text, at, Need::CommaOrCloser(container))),
            }
        };
    }
}

/// Reads a key and its colon.
#[inline(always)]
fn key(grammar: &mut impl Grammar, text: &[u8], at: usize, need: Need) -> Result<usize, Fault> {
    if text.get(at) != Some(&b'"') {
        return Err(grammar.unexpected(text, at, need));
    }
    let colon = skip_whitespace(text, grammar.string(text, at)?);
    if text.get(colon) != Some(&b':') {
        return Err(grammar.unexpected(text, colon, Need::Colon { after_first_key: need == Need::FirstKey }));
    }
    Ok(colon + 1)
}

#[inline(always)]
pub fn opener_at(text: &[u8], at: usize) -> Option<Container> {
    match text.get(at) {
        Some(b'{') => Some(Container::Object),
        Some(b'[') => Some(Container::Array),
        _ => None,
    }
}

/// The first offset from `at` that holds a quote, a backslash or a control byte.
#[inline(always)]
pub fn skip_text(text: &[u8], mut at: usize) -> usize {
    loop {
        at = skip_plain(text, at);
        match text[at.min(text.len())..].iter().take_while(|byte| !byte.is_ascii()).count() {
            0 => return at,
            length => at += length,
        }
    }
}

/// The JSON keyword that starts with the byte at `at`.
#[inline(always)]
pub fn keyword_at(text: &[u8], at: usize) -> Option<&'static str> {
    match text.get(at) {
        Some(b't') => Some("true"),
        Some(b'f') => Some("false"),
        Some(b'n') => Some("null"),
        _ => None,
    }
}

/// The offset past `word` at `start`, or that of the first byte that departs from it.
#[inline(always)]
pub fn spell(text: &[u8], start: usize, word: &str) -> Result<usize, usize> {
    let matched = word.bytes().zip(&text[start..]).take_while(|(wanted, found)| wanted == *found).count();
    if matched == word.len() { Ok(start + matched) } else { Err(start + matched) }
}

/// The part of a number in which a digit is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberPart {
    Integer,
    Fraction,
    Exponent,
}

impl NumberPart {
    /// `read` is the number up to the missing digit.
    pub fn ending(read: &[u8]) -> Self {
        match read {
            [] | [b'-'] => Self::Integer,
            [.., b'.'] => Self::Fraction,
            _ => Self::Exponent,
        }
    }
}

#[inline(always)]
pub fn starts_number(text: &[u8], at: usize) -> bool {
    matches!(text.get(at), Some(b'-' | b'0'..=b'9'))
}
