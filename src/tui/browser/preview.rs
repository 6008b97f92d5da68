//! A glance at one item's text, around its culprit.

use std::sync::Arc;

use ratatui::style::Style;

use crate::report::{Analysis, Inspection, Settings};
use crate::source::{Span, View, char_span, char_start, visible};
use crate::tui::Theme;
use crate::tui::widgets::words::{self, Styled, Words};

/// A larger item is not read again just for a glance.
pub const PREVIEW_SIZE: u64 = 1 << 18;
/// Of a long finding, only so many bytes are marked.
const MARKED: usize = 24;

pub struct Preview {
    view: View,
    culprit: Option<Span>,
}

impl Preview {
    /// What is marked is what made the consumer reject the text, or else where it stopped.
    pub fn of(analysis: Arc<Analysis>, settings: Settings) -> Self {
        let (view, inspection) = (analysis.text.view.clone(), Inspection::new(analysis, settings));
        let (text, verdict) = (view.text(), inspection.verdict());
        let culprit = (!verdict.accepted).then(|| {
            let stop = Span::at(view.offset_of_raw(verdict.stop.unwrap_or_default()));
            let found = verdict.cause.map_or(stop, |index| inspection.analysis.findings().list[index].span);
            let first = char_span(text, found.start);
            Span::new(first.start, char_start(text, found.end.min(found.start + MARKED)).max(first.end))
        });
        Self { view, culprit }
    }

    /// What comes before the culprit, the culprit, and what follows, each within `reach` bytes.
    fn pieces(&self, reach: usize) -> (bool, [&[u8]; 3]) {
        let (text, culprit) = (self.view.text(), self.culprit.unwrap_or_default());
        let from = char_start(text, culprit.start.saturating_sub(reach));
        let to = char_start(text, text.len().min(culprit.end + 4 * reach));
        (
            from > 0,
            [
                &text[from..culprit.start],
                culprit.of(text),
                Span::new(culprit.end, to.max(culprit.end)).of(text),
            ],
        )
    }

    fn mark(&self, culprit: &[u8], theme: Theme) -> Styled {
        let is_end = self.culprit.is_some_and(Span::is_empty);
        Styled::new(if is_end { "∎".into() } else { visible::line(culprit) }, theme.culprit())
    }

    pub fn line(&self, width: usize, theme: Theme) -> Words {
        let (is_inside, [before, culprit, after]) = self.pieces(width / 2);
        let style = if self.culprit.is_some() { Style::new() } else { theme.faint() };
        let before =
            words::tail(&format!("{}{}", if is_inside { "…" } else { "" }, visible::line(before)), width / 2);
        vec![before.into(), self.mark(culprit, theme), Styled::new(visible::line(after), style)]
    }

    /// Wrapped lines, with the culprit below the middle.
    pub fn page(&self, width: usize, height: usize, theme: Theme) -> Vec<Words> {
        let (_, [before, culprit, after]) = self.pieces(width * height);
        let lines = |text: &[u8]| -> Vec<Words> {
            text.split(|&byte| byte == b'\n').map(|line| vec![visible::line(line).into()]).collect()
        };
        let (mut above, mut below) = (lines(before), lines(after).into_iter());
        let mut marked = above.pop().unwrap_or_default();
        marked.push(self.mark(culprit, theme));
        marked.extend(below.next().into_iter().flatten());
        let rows = |line: Words| {
            let rows = words::wrap(&line, width, usize::MAX);
            if rows.is_empty() { vec![Vec::new()] } else { rows }
        };
        let all: Vec<Words> = above.into_iter().chain([marked]).chain(below).flat_map(rows).collect();
        let at = all.iter().position(|row| row.iter().any(|span| span.style == theme.culprit())).unwrap_or(0);
        let first = at.saturating_sub(height * 2 / 3).min(all.len().saturating_sub(height));
        all.into_iter().skip(first).take(height).collect()
    }
}
