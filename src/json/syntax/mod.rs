//! The tokens of a text's JSON, valid or broken, readable from any offset without reading what precedes it.
//!
//! A list of every token would be many times the size of the text. So only those that a plain lexer
//! would get wrong are stored, with a checkpoint every few kilobytes; the rest are lexed again on demand.

mod build;
#[cfg(test)]
mod tests;
mod walk;

use bytes::Bytes;

pub use walk::{FOLLOWED_LEVELS, Walk};

use self::walk::Trail;
use super::{Container, Scalar, pointer_index, pointer_tokens, push_pointer_token, string};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Open(Container),
    /// Empty where the text lacks the bracket.
    Close,
    Key,
    Scalar(Scalar),
    Comment,
}

/// Commas and colons are no tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
    /// How many containers are around it. Its own brackets are not inside a container.
    pub depth: usize,
    /// It is a key, or begins an item of an array.
    pub starts_member: bool,
}

impl Token {
    pub fn is_string(self) -> bool {
        matches!(self.kind, TokenKind::Scalar(Scalar::String | Scalar::OpenString))
    }
}

/// A token that cannot be had by lexing.
#[derive(Clone, Copy, Debug)]
struct Stored {
    /// How many tokens come before it.
    ordinal: usize,
    kind: TokenKind,
    span: Span,
}

#[derive(Debug)]
pub struct Syntax {
    text: Bytes,
    count: usize,
    stored: Vec<Stored>,
    /// In text order, from the start of the text.
    checkpoints: Vec<Trail>,
}

impl Syntax {
    /// The tokens from the one that holds `offset`, or else the next.
    pub fn walk_from(&self, offset: usize) -> Walk<'_> {
        let index = self.checkpoints.partition_point(|trail| trail.end < offset).saturating_sub(1);
        let mut walk = Walk::resume(self, &self.checkpoints[index]);
        walk.pass(|span| span.start < offset && span.end <= offset);
        walk
    }

    /// The JSON Pointer of the value at `offset`; a key counts as its value. `None` outside the JSON.
    pub fn pointer_at(&self, offset: usize) -> Option<String> {
        let mut walk = self.walk_from(offset);
        let gap = Span::new(walk.end().max(offset.saturating_sub(256)), offset).of(&self.text);
        let is_past_member = walk.depth() > 0 && gap.iter().any(|byte| b",\n".contains(byte));
        if is_past_member || walk.next_span().is_some_and(|span| span.contains(offset)) {
            walk.next();
        } else if walk.depth() == 0 {
            return None;
        }
        let mut pointer = String::new();
        for level in walk.levels().iter().filter(|level| level.members > 0) {
            match level.key {
                Some(key) => push_pointer_token(&mut pointer, &self.key_text(key)),
                None if level.container == Container::Object => pointer += "/?",
                None => push_pointer_token(&mut pointer, (level.members - 1).to_string().as_bytes()),
            }
        }
        Some(pointer + if walk.depth() > walk.levels().len() { "/…" } else { "" })
    }

    fn key_text(&self, key: Span) -> Vec<u8> {
        const LONGEST: usize = 1024;
        match key.len() {
            ..=LONGEST => string::text_of(&self.text, key, true).into_owned(),
            _ => [&*string::text_of(&self.text, Span::sized(key.start, LONGEST), false), "…".as_bytes()]
                .concat(),
        }
    }

    /// The first token of the value that `pointer` names in the document around `offset`.
    pub fn find(&self, offset: usize, pointer: &str) -> Option<Token> {
        let root = self.walk_from(offset).levels().first().map_or(offset, |level| level.start);
        let mut walk = self.walk_from(root);
        let mut value =
            walk.find(|token| token.kind != TokenKind::Close).filter(|token| token.span.start <= root)?;
        for name in pointer_tokens(pointer) {
            let TokenKind::Open(container) = value.kind else { return None };
            let index = pointer_index(&name).filter(|_| container == Container::Array);
            if container == Container::Array {
                walk.leap(value.depth, index?);
            }
            value = loop {
                let token = walk.next().filter(|token| token.depth > value.depth)?;
                let is_member = token.starts_member && token.depth == value.depth + 1;
                match token.kind {
                    TokenKind::Key if is_member && self.key_text(token.span) == name.as_bytes() => {
                        break walk.value_after(token);
                    }
                    _ if is_member && index == Some(walk.levels()[value.depth].members - 1) => break token,
                    TokenKind::Open(_) => _ = walk.close(token.depth),
                    _ => {}
                }
            };
        }
        Some(value)
    }

    /// The string at `offset`, or the one whose key is there.
    pub fn string_at(&self, offset: usize) -> Option<Token> {
        let at = |offset| {
            let mut walk = self.walk_from(offset);
            let token = walk.next().filter(|token| token.span.contains(offset))?;
            Some(walk.value_after(token)).filter(|value| value.is_string())
        };
        // A missing quote, like a cut, is just past its string.
        at(offset).or_else(|| at(offset.checked_sub(1)?))
    }
}
