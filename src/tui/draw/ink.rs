//! The colour that a byte has as a part of JSON, before anything is marked on it.

use ratatui::style::Style;

use crate::json::syntax::{Token, TokenKind};
use crate::json::{Scalar, string};
use crate::source::Span;
use crate::tui::Theme;

const LONG_STRING: usize = 512;

/// The colours of one side of one row.
pub struct Inks {
    /// In text order.
    tokens: Vec<(Span, Style)>,
    /// What stands out of a string: its escapes, and all that follows a fault in it. The first one counts.
    accents: Vec<(Span, Style)>,
}

impl Inks {
    /// `faults` are sorted offsets. With `mutes_strings`, colour in a string always means a difference or a fault.
    pub fn of(
        theme: Theme,
        text: &[u8],
        row: Span,
        tokens: &[Token],
        faults: &[usize],
        mutes_strings: bool,
    ) -> Self {
        let mut inks = Self { tokens: Vec::new(), accents: Vec::new() };
        for &token in tokens {
            let (span, is_key) = (token.span, token.kind == TokenKind::Key);
            let style = match token.kind {
                TokenKind::Key => theme.key(),
                TokenKind::Comment => theme.faint(),
                TokenKind::Open(_) | TokenKind::Close => Style::new(),
                _ if token.is_string() && mutes_strings => Style::new(),
                _ if token.is_string() => theme.string(),
                TokenKind::Scalar(_) => theme.literal(),
            };
            inks.tokens.push((span, style));
            if !(is_key || token.is_string()) {
                continue;
            }
            let body = string::body(text, span, true);
            // A long string that was merely cut is sound as far as it goes.
            let is_long_cut = token.kind == TokenKind::Scalar(Scalar::OpenString) && span.len() > LONG_STRING;
            let is_unclosed = body.start > span.start && body.end == span.end && !is_long_cut;
            let fault =
                faults.get(faults.partition_point(|&fault| fault <= span.start)).filter(|&&at| at < span.end);
            let astray = fault.copied().filter(|_| !is_unclosed).or(is_unclosed.then_some(span.start));
            inks.accents.extend(astray.map(|start| (Span::new(start, span.end), theme.runaway())));
            // A fold may hide megabytes of this row.
            let shown = Span::sized(row.start, row.len().min(2 * LONG_STRING));
            inks.accents.extend(
                string::escapes_near(text, span, shown).into_iter().map(|(span, _)| (span, theme.escape())),
            );
        }
        inks
    }

    /// `None` for a byte of no token.
    pub fn at(&self, offset: usize) -> Option<Style> {
        let token = self.tokens.get(self.tokens.partition_point(|(span, _)| span.end <= offset));
        self.accents.iter().chain(token).find(|(span, _)| span.contains(offset)).map(|&(_, style)| style)
    }
}
