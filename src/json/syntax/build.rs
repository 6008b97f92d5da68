//! Making a [`Syntax`] from what the scanners say.

use bytes::Bytes;

use super::walk::{LONGEST_LEXED, Trail};
use super::{Stored, Syntax, TokenKind};
use crate::finding::Edited;
use crate::json::readings::Reading;
use crate::json::{Aside, Container, Scalar, Visitor, strict, tolerant};
use crate::source::{Span, char_start};

/// Bytes between checkpoints, and more for each level that one has to hold.
const STRIDE: usize = 2048;
const STRIDE_PER_LEVEL: usize = 512;
/// After this many stored tokens, the rest of a text has none.
const MOST_STORED: usize = 1 << 21;

impl Syntax {
    /// Of the documents in `text` that `add` names, in text order.
    pub fn of(text: Bytes, add: impl FnOnce(&mut SyntaxBuilder)) -> Self {
        let mut syntax = Self { text, count: 0, stored: Vec::new(), checkpoints: vec![Trail::default()] };
        add(&mut SyntaxBuilder { syntax: &mut syntax, trail: Trail::default(), edited: None, due: STRIDE });
        syntax
    }
}

pub struct SyntaxBuilder<'s> {
    syntax: &'s mut Syntax,
    trail: Trail,
    /// While a broken document is read: where it starts, and the copy that the scanner is given.
    edited: Option<(usize, Edited)>,
    /// The offset from which the next checkpoint is due.
    due: usize,
}

impl SyntaxBuilder<'_> {
    pub fn valid(&mut self, span: Span) {
        let text = self.syntax.text.slice(..span.end);
        let _ = strict::value(&text, span.start, self);
    }

    /// The document at the start of `within`, as `reading` takes it.
    pub fn broken(&mut self, within: Span, reading: &Reading) {
        let mut edits: Vec<_> = reading.slips.iter().flat_map(|slip| slip.fix.clone()).collect();
        edits.retain(|edit| within.covers(edit.span));
        edits
            .iter_mut()
            .for_each(|edit| edit.span = Span::sized(edit.span.start - within.start, edit.span.len()));
        let edited = Edited::new(&self.syntax.text.slice(within.start..within.end), &edits);
        let copy = edited.text.clone();
        self.edited = Some((within.start, edited));
        let end = tolerant::read(&copy, 0, 0, self).span.end;
        for _ in 0..self.trail.depth {
            self.add(TokenKind::Close, Span::at(end));
        }
        self.edited = None;
    }

    fn add(&mut self, kind: TokenKind, span: Span) {
        let Self { syntax, trail, .. } = self;
        if syntax.stored.len() >= MOST_STORED {
            return;
        }
        let span =
            self.edited.as_ref().map_or(span, |(start, edited)| edited.original_span(span).shifted(*start));
        let span = Span::new(span.start.max(trail.end), span.end.max(trail.end));
        // Inside a valid document the lexer is known to be right.
        let is_plain = self.edited.is_none() && trail.depth > 0 && trail.is_followed();
        let is_lexed = span.end - trail.end < LONGEST_LEXED
            && (is_plain || trail.lex(&syntax.text) == Some((kind, span)));
        if !is_lexed {
            syntax.stored.push(Stored { ordinal: trail.count, kind, span });
        }
        trail.advance(kind, span);
        syntax.count = trail.count;
        if trail.end >= self.due {
            syntax.checkpoints.push(trail.clone());
            self.due = trail.end + STRIDE + STRIDE_PER_LEVEL * trail.levels.len();
        }
    }

    /// The bracket at `at`, which may be a wide lookalike, or nothing if the reader only assumed one there.
    fn bracket(&self, at: usize) -> Span {
        let Some((_, edited)) = &self.edited else { return Span::sized(at, 1) };
        match tolerant::peek::punctuation(&edited.text, at) {
            Some((b'{' | b'[' | b'}' | b']', length)) => Span::sized(at, length),
            _ => Span::sized(at, usize::from(matches!(edited.text.get(at), Some(b'(' | b')')))),
        }
    }
}

impl Visitor for SyntaxBuilder<'_> {
    fn open(&mut self, container: Container, at: usize) {
        self.add(TokenKind::Open(container), self.bracket(at));
    }

    fn close(&mut self, end: usize) {
        let last = self
            .edited
            .as_ref()
            .map_or(end.saturating_sub(1), |(_, edited)| char_start(&edited.text, end.saturating_sub(1)));
        let bracket = self.bracket(last);
        self.add(TokenKind::Close, if bracket.is_empty() { Span::at(end) } else { bracket });
    }

    fn key(&mut self, span: Span) {
        self.add(TokenKind::Key, span);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.add(TokenKind::Scalar(scalar), span);
    }

    fn aside(&mut self, aside: Aside, span: Span) {
        if matches!(aside, Aside::Comment | Aside::Omission) {
            self.add(TokenKind::Comment, span);
        }
    }
}
