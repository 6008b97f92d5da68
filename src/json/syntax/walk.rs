//! Reading tokens on from a checkpoint, and knowing the way to each.

use super::{Syntax, Token, TokenKind};
use crate::json::{Container, Scalar, strict};
use crate::source::Span;

/// Deeper containers are only counted.
pub const FOLLOWED_LEVELS: usize = 64;
/// A token that ends further than this from the last is stored, so that lexing never takes long.
pub(super) const LONGEST_LEXED: usize = 1024;

/// An open container.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub container: Container,
    /// Of its bracket.
    pub start: usize,
    /// How many have begun.
    pub members: usize,
    /// That of the latest member.
    pub key: Option<Span>,
    awaits_value: bool,
}

/// All that the tokens so far have left open.
#[derive(Clone, Debug, Default)]
pub(super) struct Trail {
    /// Of the last token.
    pub end: usize,
    pub count: usize,
    pub depth: usize,
    pub levels: Vec<Level>,
}

impl Trail {
    pub fn advance(&mut self, kind: TokenKind, span: Span) -> Token {
        (self.end, self.count) = (span.end, self.count + 1);
        let mut token = Token { kind, span, depth: self.depth, starts_member: false };
        match (kind, self.levels.get_mut(self.depth.wrapping_sub(1))) {
            (TokenKind::Close, _) => {
                self.depth = self.depth.saturating_sub(1);
                self.levels.truncate(self.depth);
                token.depth = self.depth;
            }
            (TokenKind::Comment, _) | (_, None) => {}
            (_, Some(level)) => {
                let is_key = kind == TokenKind::Key;
                token.starts_member = is_key || !level.awaits_value;
                if token.starts_member {
                    (level.members, level.key) = (level.members + 1, is_key.then_some(span));
                }
                level.awaits_value = is_key;
            }
        }
        if let TokenKind::Open(container) = kind {
            if self.depth < FOLLOWED_LEVELS {
                self.levels.push(Level {
                    container,
                    start: span.start,
                    members: 0,
                    key: None,
                    awaits_value: false,
                });
            }
            self.depth += 1;
        }
        token
    }

    /// The next token, if the text is plain JSON here.
    pub fn lex(&self, text: &[u8]) -> Option<(TokenKind, Span)> {
        let text = &text[..text.len().min(self.end + LONGEST_LEXED)];
        let mut at = self.end;
        while matches!(text.get(at)?, b' ' | b'\n' | b'\r' | b'\t' | b',' | b':') {
            at += 1;
        }
        let (kind, end) = match text[at] {
            b'{' => (TokenKind::Open(Container::Object), at + 1),
            b'[' => (TokenKind::Open(Container::Array), at + 1),
            b'}' | b']' => (TokenKind::Close, at + 1),
            _ => match strict::scalar(text, at, strict::Expected::Value).ok()? {
                (Scalar::String, end) if text.get(end) == Some(&b':') => (TokenKind::Key, end),
                (Scalar::String, end) if self.awaits_key() => (TokenKind::Key, end),
                (scalar, end) => (TokenKind::Scalar(scalar), end),
            },
        };
        Some((kind, Span::new(at, end)))
    }

    pub fn is_followed(&self) -> bool {
        self.depth <= FOLLOWED_LEVELS
    }

    fn awaits_key(&self) -> bool {
        let level = self.levels.get(self.depth.wrapping_sub(1));
        level.is_some_and(|level| level.container == Container::Object && !level.awaits_value)
    }
}

#[derive(Clone)]
pub struct Walk<'s> {
    syntax: &'s Syntax,
    trail: Trail,
    /// The index of the next stored token.
    stored: usize,
}

impl<'s> Walk<'s> {
    pub(super) fn resume(syntax: &'s Syntax, trail: &Trail) -> Self {
        let stored = syntax.stored.partition_point(|stored| stored.ordinal < trail.count);
        Self { syntax, trail: trail.clone(), stored }
    }

    /// The open containers, outermost first.
    pub fn levels(&self) -> &[Level] {
        &self.trail.levels
    }

    pub(super) fn depth(&self) -> usize {
        self.trail.depth
    }

    /// Of the last token read.
    pub fn end(&self) -> usize {
        self.trail.end
    }

    fn peek(&self) -> Option<(TokenKind, Span)> {
        match self.syntax.stored.get(self.stored) {
            _ if self.trail.count >= self.syntax.count => None,
            Some(stored) if stored.ordinal == self.trail.count => Some((stored.kind, stored.span)),
            _ => self.trail.lex(&self.syntax.text),
        }
    }

    fn accept(&mut self, (kind, span): (TokenKind, Span)) -> Token {
        let was_stored =
            self.syntax.stored.get(self.stored).is_some_and(|stored| stored.ordinal == self.trail.count);
        self.stored += usize::from(was_stored);
        self.trail.advance(kind, span)
    }

    pub(super) fn next_span(&self) -> Option<Span> {
        self.peek().map(|(_, span)| span)
    }

    pub(super) fn pass(&mut self, is_passed: impl Fn(Span) -> bool) {
        while let Some(next) = self.peek().filter(|&(_, span)| is_passed(span)) {
            self.accept(next);
        }
    }

    /// Skips ahead in the container that is open at `depth`, as far as its first `members` reach.
    pub(super) fn leap(&mut self, depth: usize, members: usize) {
        let Some(start) = self.trail.levels.get(depth).map(|level| level.start) else { return };
        let is_within = |trail: &Trail| {
            trail.count <= self.trail.count
                || trail
                    .levels
                    .get(depth)
                    .is_some_and(|level| level.start == start && level.members <= members)
        };
        let last =
            &self.syntax.checkpoints[self.syntax.checkpoints.partition_point(is_within).saturating_sub(1)];
        if last.count > self.trail.count {
            *self = Self::resume(self.syntax, last);
        }
    }

    /// Reads to the end of the container that is open at `depth`: its closer, and how many members it has.
    pub fn close(&mut self, depth: usize) -> Option<(Token, usize)> {
        self.leap(depth, usize::MAX);
        loop {
            let members = self.trail.levels.get(depth).map_or(0, |level| level.members);
            let token = self.next()?;
            if token.depth <= depth {
                return Some((token, members));
            }
        }
    }

    /// If the token that was just read is a key with a value, the first token of that; else the token itself.
    pub fn value_after(&mut self, token: Token) -> Token {
        while let Some(next) = self.peek().filter(|_| token.kind == TokenKind::Key) {
            match next.0 {
                TokenKind::Comment => _ = self.accept(next),
                TokenKind::Key | TokenKind::Close => break,
                _ => return self.accept(next),
            }
        }
        token
    }
}

impl Iterator for Walk<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let next = self.peek()?;
        Some(self.accept(next))
    }
}
