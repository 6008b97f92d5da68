//! A glance at one item's text, around its culprit.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::json::syntax::Syntax;
use crate::report::{Analysis, Inspection, Settings};
use crate::source::{Span, View, char_span, char_start, visible};
use crate::tui::Theme;
use crate::tui::draw::{Paint, preview};
use crate::tui::widgets::words::{self, Styled, Words};

/// A larger item is not read again just for a glance.
pub const PREVIEW_SIZE: u64 = 1 << 18;
/// Of a long finding, only so many bytes are marked.
const MARKED: usize = 24;

pub struct Preview {
    view: View,
    syntax: Arc<Syntax>,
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
        Self { view, syntax: Arc::clone(inspection.analysis.syntax()), culprit }
    }

    /// One line, with the culprit no further in than the middle.
    pub fn line(&self, width: usize, theme: Theme) -> Words {
        let text = self.view.text();
        let Some(culprit) = self.culprit else {
            return vec![Styled::new(visible::excerpt(text, width), theme.faint())];
        };
        let before = &text[char_start(text, culprit.start.saturating_sub(4 * width))..culprit.start];
        let marked = if culprit.is_empty() { "∎".as_bytes() } else { culprit.of(text) };
        vec![
            words::tail(&visible::line(before), width / 2).into(),
            Styled::new(marked, theme.culprit()),
            visible::excerpt(&text[culprit.end..], width).into(),
        ]
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, theme: Theme) {
        let (mut paint, culprit) =
            (Paint::plain(theme).with_syntax(Some(&self.syntax)), self.culprit.unwrap_or_default());
        paint.mark(culprit, theme.culprit());
        preview(buffer, area, self.view.text(), culprit.start, &paint);
    }
}
