//! The style of each byte, for the text and the hexdump alike.

use std::sync::Arc;

use ratatui::style::Style;

use super::ink::Inks;
use crate::json::syntax::Syntax;
use crate::shape::Layout;
use crate::source::{RawSpan, Side, Span, char_span};
use crate::tui::Theme;
use crate::tui::grid::{Match, Row, TextGrid};
use crate::tui::inspector::{DecodedString, Level, Scene, State, Tab};

/// Up to this many bytes, a mark is a block of colour.
pub const SHORT: usize = 48;

/// More than a screen can show. What is visible may take in much more, behind a fold.
const MOST_FENCES: usize = 256;

/// The marks that touch what is visible of one text.
pub struct Paint {
    pub theme: Theme,
    /// For a preview, which is then coloured and structured.
    pub syntax: Option<Arc<Syntax>>,
    /// The text around the payload, which is faint where it is not JSON.
    prose: Vec<Span>,
    /// Where the broken payload goes wrong, in order.
    faults: Vec<usize>,
    /// Line feeds are drawn only where they differ.
    pub hides_line_feeds: bool,
    /// Fences and long culprits, which a difference covers.
    under: Vec<(Span, Style)>,
    /// Culprits and selections, which cover a difference. Later ones win.
    over: Vec<(Span, Style)>,
    /// The side, if its differences are shown.
    pub differences: Option<Side>,
    cursor: Option<usize>,
}

impl Paint {
    pub fn plain(theme: Theme) -> Self {
        Self {
            theme,
            syntax: None,
            prose: Vec::new(),
            faults: Vec::new(),
            hides_line_feeds: false,
            under: Vec::new(),
            over: Vec::new(),
            differences: None,
            cursor: None,
        }
    }

    pub fn with_syntax(self, syntax: Option<&Arc<Syntax>>) -> Self {
        Self { syntax: syntax.cloned(), ..self }
    }

    /// For a decoded string, which should read as the text or the code that it is.
    pub fn decoded(theme: Theme, side: Side, is_compared: bool, string: &DecodedString) -> Self {
        let differences = is_compared.then_some(side);
        let mut paint =
            Self { differences, hides_line_feeds: true, cursor: string.cursor, ..Self::plain(theme) };
        string.faults.iter().for_each(|&fault| paint.mark_culprit(&string.text, fault));
        paint
    }

    pub fn inks(&self, grid: &TextGrid, row: Row, side: Side, shown: Span) -> Inks {
        let (text, tokens) = (grid.texts[side.index()], grid.tokens(row, side));
        Inks::of(self.theme, text, shown, &tokens, &self.faults, self.differences.is_some())
    }

    /// For the part `visible` of a side's raw file if `is_raw`, else of its text.
    pub fn of(state: &State, scene: &Scene, side: Side, visible: Span, is_raw: bool) -> Self {
        let (theme, view) = (state.theme, &scene.analysis(side).text.view);
        let mut paint = Self::plain(theme);
        let layout = scene.analysed(side).map(|inspection| inspection.analysis.layout());
        if let Some(layout) = layout {
            paint.mark_regions(
                layout,
                if is_raw { view.span_of_raw(RawSpan::from_span(visible)) } else { visible },
            );
        }
        if layout.and_then(Layout::payload).is_some_and(|payload| !payload.valid) {
            let faults = scene
                .spots(side, false)
                .iter()
                .filter(|spot| matches!(spot.level, Level::Faulty | Level::Repeat));
            paint.faults = faults.map(|spot| spot.text.start).collect();
        }
        if let Some((_, taken)) = state.shade.filter(|(shaded, _)| *shaded == side) {
            paint.mark_taken(taken, layout.and_then(Layout::payload).map(|payload| payload.span));
        }
        // One past the end, since the end itself may be the culprit.
        let visible = Span::new(visible.start, visible.end + 1);
        for spot in state
            .spots(scene, side)
            .iter()
            .filter(|spot| visible.overlaps(if is_raw { spot.raw.as_span() } else { spot.text }))
        {
            match spot.level {
                Level::Faulty if state.is_reviewing() => paint.mark_change(spot.text),
                Level::Faulty => paint.mark_culprit(view.text(), spot.text),
                Level::Repeat => paint.mark(spot.text, theme.repeat()),
                Level::Doubtful => paint.mark(spot.text, theme.doubt()),
                Level::Mild | Level::Cut => {}
            }
        }
        if state.is_reviewing() {
            let within = if is_raw { view.span_of_raw(RawSpan::from_span(visible)) } else { visible };
            scene
                .changed(side, within)
                .iter()
                .filter(|span| !span.is_empty())
                .for_each(|&span| paint.mark_change(span));
        }
        paint.over.extend(state.twins[side.index()].map(|twin| (twin, theme.selected().underlined())));
        if is_raw {
            let marks = paint.under.iter_mut().chain(&mut paint.over).map(|(span, _)| span);
            marks.chain(&mut paint.prose).for_each(|span| *span = view.to_raw(*span).as_span());
        }
        if let Some((_, found)) = state.found.filter(|(searched, _)| *searched == side) {
            paint.mark(if is_raw { found.as_span() } else { view.span_of_raw(found) }, theme.found());
        }
        paint.differences = (scene.comparison().is_some() && !state.is_reviewing()).then_some(side);
        paint.cursor = (state.side == side && state.tab != Tab::Turns)
            .then(|| if is_raw { state.offset.0 } else { state.text_offset(scene) });
        paint
    }

    pub fn mark(&mut self, span: Span, style: Style) {
        self.over.push((span, style));
    }

    fn mark_change(&mut self, span: Span) {
        self.mark(span, super::review::change_style(self.theme, false, span));
    }

    /// A long culprit is a block only at its first character, and lets differences show through.
    pub fn mark_culprit(&mut self, text: &[u8], span: Span) {
        self.under.push((span, self.theme.bad()));
        self.mark(if span.len() <= SHORT { span } else { char_span(text, span.start) }, self.theme.culprit());
    }

    /// Sets apart where what an extractor took and the payload disagree. What they share is shaded,
    /// unless it has the colours of its syntax.
    pub fn mark_taken(&mut self, taken: Span, payload: Option<Span>) {
        let payload = payload.unwrap_or_default();
        let start = taken.start.max(payload.start);
        let shared = Span::new(start, taken.end.min(payload.end).max(start));
        for span in [taken, payload] {
            let [start, end] = [shared.start, shared.end].map(|at| at.clamp(span.start, span.end));
            let rest = [Span::new(span.start, start), Span::new(end, span.end)];
            self.over.extend(
                rest.into_iter().filter(|rest| !rest.is_empty()).map(|rest| (rest, self.theme.mistaken())),
            );
        }
        if self.syntax.is_none() {
            self.mark(shared, self.theme.taken());
        }
    }

    fn mark_regions(&mut self, layout: &Layout, visible: Span) {
        let Some(payload) = layout.payload() else { return };
        self.prose =
            vec![Span::new(0, payload.span.start), Span::new(payload.span.end, layout.json_text().len())];
        let first = layout.fences.partition_point(|fence| fence.span.end <= visible.start);
        for fence in
            layout.fences[first..].iter().take_while(|fence| fence.span.start < visible.end).take(MOST_FENCES)
        {
            let marks =
                [Span::new(fence.span.start, fence.body.start), Span::new(fence.body.end, fence.span.end)];
            self.under.extend(marks.map(|span| (span, self.theme.special())));
        }
    }

    /// The style for `span`, and whether anything singles it out. `own` is for bytes that have a
    /// look of their own, `ink` is their syntax's, and `length` is that of the hunk around them.
    pub fn style(
        &self,
        span: Span,
        [own, ink]: [Option<Style>; 2],
        matched: Match,
        length: usize,
    ) -> (Style, bool) {
        let last = |marks: &[(Span, Style)]| {
            marks.iter().rfind(|(mark, _)| mark.overlaps(span)).map(|&(_, style)| style)
        };
        let differs = self.differences.filter(|_| matches!(matched, Match::Differs(_)));
        let difference = differs.map(|side| {
            if length <= SHORT { self.theme.difference(side) } else { self.theme.long_difference(side) }
        });
        let prose = || self.prose.iter().any(|prose| prose.overlaps(span)).then(|| self.theme.faint());
        let marked = last(&self.over).or(difference);
        let style = marked.or(own).or_else(|| last(&self.under)).or(ink).or_else(prose).unwrap_or_default();
        let is_block = style.add_modifier.contains(ratatui::style::Modifier::REVERSED)
            || (differs.is_some() && length <= SHORT);
        (
            if self.cursor.is_some_and(|cursor| span.contains(cursor)) {
                self.theme.cursor(style)
            } else {
                style
            },
            is_block,
        )
    }

    /// The style of the mark that ends a text of `length` bytes.
    pub fn end_style(&self, length: usize) -> Style {
        let is_culprit = self.over.contains(&(Span::at(length), self.theme.culprit()));
        match self.cursor == Some(length) {
            true => self.theme.cursor(Style::new()),
            false if is_culprit => self.theme.culprit(),
            false => self.theme.faint(),
        }
    }
}
