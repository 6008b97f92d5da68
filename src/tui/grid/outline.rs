//! Where the structured layout starts a row in a stretch of one text, and how far it indents it.

use memchr::{memchr, memrchr};

use crate::json::string;
use crate::json::syntax::{Syntax, Token, TokenKind};
use crate::source::Span;

/// A member of up to this many bytes stays on one row, if it fits there.
const LONGEST_INLINE: usize = 80;
/// The rows that continue a value stand this much further in.
const HANG: usize = 2;

#[derive(Default)]
pub struct Outline {
    /// Those of the stretch, and a few on each side.
    pub tokens: Vec<Token>,
    /// The offsets that start a row, in order.
    breaks: Vec<usize>,
    /// Cells for each level.
    step: usize,
}

/// Cells for each level: as many as the text itself indents its first member by, or else two.
pub fn indent_step(syntax: &Syntax, text: &[u8]) -> usize {
    let first = syntax.walk_from(0).take(8).find(|token| token.starts_member);
    let before = &text[..first.map_or(0, |token| token.span.start)];
    match before.iter().rev().take(9).position(|&byte| byte == b'\n') {
        Some(cells @ 1..) if before[before.len() - cells..].trim_ascii().is_empty() => cells,
        _ => 2,
    }
}

/// Whether the line that holds `at` has at most `width` bytes.
fn line_fits(text: &[u8], at: usize, width: usize) -> bool {
    let (from, to) = (at.saturating_sub(width), text.len().min(at.saturating_add(width)));
    let start = memrchr(b'\n', &text[from..at]).map_or(from, |newline| from + newline + 1);
    memchr(b'\n', &text[at..to]).map_or(to, |newline| at + newline) - start < width
}

impl Outline {
    /// The tokens alone, for their colours.
    pub fn flat(syntax: &Syntax, within: Span) -> Self {
        let tokens = syntax.walk_from(within.start.saturating_sub(LONGEST_INLINE));
        let tokens = tokens.take_while(|token| token.span.start < within.end + LONGEST_INLINE).collect();
        Self { tokens, ..Self::default() }
    }

    /// A row for each member, each closing bracket and each `\n` of a string, but only in lines that
    /// do not fit in `width`.
    pub fn structured(syntax: &Syntax, text: &[u8], within: Span, width: usize, step: usize) -> Self {
        let tokens = Self::flat(syntax, within).tokens;
        // For each open container: where its member starts, and how many breaks came before its own.
        let (mut breaks, mut open, mut member) = (Vec::new(), Vec::new(), 0);
        for token in &tokens {
            if token.starts_member || token.depth == 0 && token.kind != TokenKind::Close {
                member = token.span.start;
            }
            breaks.extend(token.starts_member.then_some(member));
            match token.kind {
                TokenKind::Open(_) => open.push((member, breaks.len(), token.span.end)),
                TokenKind::Close => {
                    let room = width.saturating_sub(token.depth * step + 2).min(LONGEST_INLINE);
                    match open.pop() {
                        Some((start, kept, inside))
                            if token.span.end - start <= room || inside == token.span.start =>
                        {
                            breaks.truncate(kept)
                        }
                        _ => breaks.extend((!token.span.is_empty()).then_some(token.span.start)),
                    }
                }
                _ if token.is_string() && token.span.len() > width.min(LONGEST_INLINE) => {
                    let escapes = string::escapes_near(text, token.span, within).into_iter();
                    let ends = escapes.filter(|&(_, character)| character == '\n').map(|(span, _)| span.end);
                    breaks.extend(ends.filter(|&end| end + 1 < token.span.end));
                }
                _ => {}
            }
        }
        breaks.retain(|&at| !line_fits(text, at, width));
        Self { tokens, breaks, step }
    }

    /// The first offset from `at` that starts a row.
    pub fn next_break(&self, at: usize) -> Option<usize> {
        self.breaks.get(self.breaks.partition_point(|&start| start < at)).copied()
    }

    /// The cells to add before a row that starts at `at`. A line of the text gets none.
    pub fn indent(&self, text: &[u8], at: usize) -> usize {
        const REACH: usize = 4096;
        if self.step == 0 || at == 0 || text[at - 1] == b'\n' {
            return 0;
        }
        let token = self.tokens.get(self.tokens.partition_point(|token| token.span.end <= at));
        let from = at.saturating_sub(REACH);
        let line = memrchr(b'\n', &text[from..at]).map_or(from, |newline| from + newline + 1);
        let spaces = text[at..].iter().take(REACH).take_while(|&&byte| byte == b' ').count();
        match token.filter(|token| token.depth > 0 || token.kind == TokenKind::Close) {
            // Where the other side forced the break, the text's own spaces make up a part of the indent.
            Some(token)
                if at + spaces == token.span.start
                    && (token.starts_member || token.kind == TokenKind::Close) =>
            {
                (token.depth * self.step).saturating_sub(spaces)
            }
            Some(token) if at < token.span.start && token.starts_member => token.depth * self.step,
            Some(token) if token.kind == TokenKind::Close => (token.depth + 1) * self.step,

            Some(token) if line <= token.span.start.max(from) => token.depth * self.step + HANG,
            // Prose, code and a string with raw line breaks keep the margins that they were written with.
            _ => match text[line..at].iter().take_while(|&&byte| byte == b' ').count() {
                margin @ 1.. if line > from || from == 0 => margin + HANG,
                _ => 0,
            },
        }
    }
}
