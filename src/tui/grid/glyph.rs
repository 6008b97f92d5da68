//! What is drawn for each character, and how many cells it takes.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::source::{Span, char_at, visible};

/// More marks on one letter than any script needs are shown one by one.
const MOST_MARKS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Text,
    /// A space, a tab or a line feed.
    Blank,
    /// A label for something invisible or invalid.
    StandIn,
    /// A label for what a fold hides.
    Fold,
}

#[derive(Clone, Debug)]
pub struct Glyph<'t> {
    pub span: Span,
    pub symbol: Cow<'t, str>,
    pub width: usize,
    pub look: Look,
}

/// Terminals disagree on how wide a character is with one of these after it, so it gets a label.
fn is_variation_selector(character: char) -> bool {
    matches!(character, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

fn is_combining(character: char) -> bool {
    character.width() == Some(0) && !visible::is_invisible(character) && !is_variation_selector(character)
}

impl<'t> Glyph<'t> {
    /// The character at `at` with its combining marks, or `None` at the end of `text`.
    pub fn at(text: &'t [u8], at: usize) -> Option<Self> {
        let labelled = |length, label: String, look| Self {
            span: Span::sized(at, length),
            width: label.width(),
            symbol: label.into(),
            look,
        };
        let Some(base) = char_at(text, at) else {
            return Some(labelled(1, visible::invalid_byte(*text.get(at)?), Look::StandIn));
        };
        let width = base.width().unwrap_or(0);
        if let Some(label) =
            visible::stand_in(base).or_else(|| (width == 0).then(|| visible::code_point_label(base)))
        {
            return Some(labelled(
                base.len_utf8(),
                label,
                if matches!(base, '\n' | '\t') { Look::Blank } else { Look::StandIn },
            ));
        }
        let mut span = Span::sized(at, base.len_utf8());
        for _ in 0..if base == ' ' { 0 } else { MOST_MARKS } {
            let Some(mark) = char_at(text, span.end).filter(|&next| is_combining(next)) else { break };
            span.end += mark.len_utf8();
        }
        let look = if base == ' ' { Look::Blank } else { Look::Text };
        Some(Self { span, symbol: String::from_utf8_lossy(span.of(text)), width, look })
    }

    /// How many bytes from `at`, up to `most`, are each one cell and nothing more. Rows of a long
    /// line are mostly these, and counting them is far quicker than making their glyphs.
    pub fn plain_run(text: &[u8], at: usize, most: usize) -> usize {
        let rest = text.get(at..).unwrap_or_default();
        let run = rest.iter().take(most).take_while(|byte| (b' '..=b'~').contains(byte)).count();
        // The last one may carry a combining mark.
        run.saturating_sub(usize::from(rest.get(run).is_some_and(|byte| !byte.is_ascii())))
    }

    pub fn all(text: &'t [u8], within: Span) -> impl Iterator<Item = Self> + use<'t> {
        let text = &text[..within.end.min(text.len())];
        std::iter::successors(Self::at(text, within.start), move |last| Self::at(text, last.span.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_combined_and_invisible_characters_have_true_widths() {
        let text = ["青e\u{301}😀\u{200d}\n\u{301}".as_bytes(), b"\xff"].concat();
        let glyphs: Vec<_> = Glyph::all(&text, Span::new(0, text.len()))
            .map(|glyph| (glyph.symbol.into_owned(), glyph.width))
            .collect();
        let expected =
            [("青", 2), ("e\u{301}", 1), ("😀", 2), ("‹ZWJ›", 5), ("↵", 1), ("‹U+0301›", 8), ("‹ff›", 4)];
        assert_eq!(glyphs, expected.map(|(symbol, width)| (symbol.to_owned(), width)));
    }
}
