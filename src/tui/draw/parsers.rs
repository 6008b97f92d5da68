//! The what-ifs, the consumer matrix and the candidates, and for the selected row what was taken of the text.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::paint::Paint;
use super::{side_title, strip, text};
use crate::json::syntax::Syntax;
use crate::report::Analysis;
use crate::source::{Span, counted, visible};
use crate::tui::Theme;
use crate::tui::inspector::{ParserRow, Scene, State};
use crate::tui::keymap::Motion;
use crate::tui::widgets::list::{Column, Row, Table};
use crate::tui::widgets::pane::{Pane, padded, rows, take_top};
use crate::tui::widgets::words::{self, Styled, Words};

fn outcome_mark(theme: Theme, accepted: bool, value_differs: bool) -> Styled {
    match (accepted, value_differs) {
        (false, _) => Styled::new("✗ ", theme.bad()),
        (true, true) => Styled::new("! ", theme.warn()),
        (true, false) => Styled::new("✓ ", theme.good()),
    }
}

pub fn draw(buffer: &mut Buffer, mut area: Rect, state: &mut State, scene: &Scene) {
    let (theme, side) = (state.theme, state.side);
    let (all, analysis) = (ParserRow::all(scene, side), scene.analysis(side));
    let height =
        rows(all.len() + 2).min(if area.height < 12 { area.height } else { area.height * 5 / 9 }).max(3);
    let mut pane = Pane::open(
        buffer,
        take_top(&mut area, height),
        side_title(state, scene, side, area.width),
        theme.faint(),
    );
    let cells = pane.rest();
    if all.is_empty() {
        return words::put(buffer, padded(cells), vec![Styled::new("running parsers…", theme.warn())]);
    }
    state.move_selection(Motion::Rows(0));
    let row = |index: usize, _| row(theme, analysis, &all[index]);
    let table = Table { columns: &[Column::Fitted], titles: &[], count: all.len(), row: &row };
    state.parser_list.draw(buffer, &[cells], theme, &table);
    let selected = all.get(state.parser_list.selected);
    if let Some(shown) = selected.and_then(|row| Shown::of(theme, scene, analysis, state, row)) {
        shown.draw(buffer, area, theme);
    }
}

/// A marked name, and what it says.
fn row(theme: Theme, analysis: &Analysis, row: &ParserRow) -> Row {
    let (mark, name, said) = match row {
        ParserRow::Heading(text) => {
            return Row::Across(vec![Styled::new(text.as_str(), theme.accent().bold())]);
        }
        ParserRow::WhatIf(row) => {
            let outcome = &row.outcome;
            let said = match &outcome.message {
                Some(message) if !outcome.accepted => visible::excerpt(message.as_bytes(), 200),
                _ => format!("accepted{}", row.remark()),
            };
            (outcome_mark(theme, row.passes(), outcome.value_differs), row.label(), said)
        }
        ParserRow::Consumers(group) => (
            outcome_mark(theme, group.first.accepted, group.first.value_differs),
            group.names(),
            group.first.words(200),
        ),
        ParserRow::Candidate(candidate) => {
            let layout = analysis.layout();
            let name =
                format!("{} at {}", layout.role(candidate), analysis.text_position(candidate.span.start));
            (
                outcome_mark(theme, candidate.valid, false),
                name,
                visible::excerpt(candidate.span.of(layout.json_text()), 120),
            )
        }
    };
    Row::Cells(vec![vec![mark, name.into()], vec![said.into()]])
}

/// A row, as spans of the text that it is about.
struct Shown<'a> {
    title: String,
    remarks: Vec<(&'static str, Words)>,
    text: &'a [u8],
    syntax: Option<&'a Arc<Syntax>>,
    payload: Option<Span>,
    taken: Option<Span>,
    stop: Option<usize>,
    culprit: Option<Span>,
    focus: usize,
}

impl<'a> Shown<'a> {
    fn of(
        theme: Theme,
        scene: &'a Scene,
        analysis: &'a Analysis,
        state: &State,
        row: &ParserRow<'a>,
    ) -> Option<Self> {
        let view = &analysis.text.view;
        let payload = analysis.layout().payload().map(|payload| payload.span);
        let plain = |title, taken: Option<Span>| Self {
            title,
            remarks: Vec::new(),
            text: view.text(),
            syntax: scene.syntax(state.side),
            payload,
            taken,
            stop: None,
            culprit: None,
            focus: taken.map_or(0, |span| span.start),
        };
        let judged = |title, verdict: &crate::report::ConsumerVerdict| {
            let cause = verdict.cause.map(|index| &analysis.findings().list[index]);
            let mut shown = plain(title, verdict.span.map(|span| view.span_of_raw(span)));
            (shown.stop, shown.culprit) =
                (verdict.stop.map(|stop| view.offset_of_raw(stop)), cause.map(|cause| cause.span));
            shown.focus = shown.culprit.map(|span| span.start).or(shown.stop).unwrap_or(shown.focus);
            let place = |offset| format!("byte {offset} ({})", analysis.text_position_of_raw(offset));
            let stop = verdict.stop.map_or_else(String::new, |stop| format!(" → stops at {}", place(stop)));
            shown
                .remarks
                .push(("says", vec![Styled::raw(verdict.words(400)), Styled::new(stop, theme.warn())]));
            let blame = |start, message: &str| {
                vec![Styled::new(format!("▲ {} ", place(start)), theme.bad().bold()), Styled::raw(message)]
            };
            let inspection = scene.inspection(state.side);
            let later = inspection.earlier_obstacle(verdict).and(inspection.lead_culprit());
            let label = if later.is_some() { "first" } else { "culprit" };
            shown
                .remarks
                .extend(cause.map(|cause| (label, blame(analysis.to_raw(cause.span).start, &cause.message))));
            shown.remarks.extend(later.map(|lead| ("then", blame(lead.span.start, &lead.message))));
            shown
        };
        Some(match row {
            ParserRow::Heading(_) => return None,
            ParserRow::Candidate(candidate) => {
                Self { payload: Some(candidate.span), ..plain("Candidate".into(), Some(candidate.span)) }
            }
            ParserRow::Consumers(group) => judged(group.names(), group.first),
            ParserRow::WhatIf(row) if row.fixes.is_empty() => {
                judged("As it is".into(), scene.inspection(state.side).verdict())
            }
            ParserRow::WhatIf(row) => {
                let first = row
                    .edits
                    .first()
                    .map(|edit| format!(", the first at {}", analysis.text_position(edit.span.start)));
                let edits = format!(
                    "{}{}, then parsed again; s saves the copy",
                    counted(row.edits.len(), "edit"),
                    first.unwrap_or_default()
                );
                let says = row.outcome.message.as_ref().filter(|_| !row.outcome.accepted);
                let says =
                    says.map(|message| ("says", vec![visible::excerpt(message.as_bytes(), 400).into()]));
                Self {
                    remarks: [("tried", vec![Styled::raw(edits)])].into_iter().chain(says).collect(),
                    text: &row.copy,
                    syntax: None,
                    payload: row.payload,
                    stop: row.outcome.stop,
                    focus: row.outcome.stop.or(row.edits.first().map(|edit| edit.span.start)).unwrap_or(0),
                    ..plain(format!("A copy, with {}", row.label()), row.outcome.span)
                }
            }
        })
    }

    fn bar(&self, theme: Theme, span: Option<Span>, cells: usize, is_taken: bool) -> Words {
        let cell = |cell| {
            let bytes = strip::share(self.text.len(), cell, cells);
            let holds =
                |offset: usize| is_taken && bytes.contains(offset.min(self.text.len().saturating_sub(1)));
            match span.filter(|span| span.overlaps(bytes)) {
                _ if self.culprit.is_some_and(|culprit| holds(culprit.start)) => {
                    Styled::new("▲", theme.bad().bold())
                }
                _ if self.stop.is_some_and(holds) => Styled::new("✗", theme.warn().bold()),
                Some(_) if self.payload.is_some_and(|payload| payload.overlaps(bytes)) => {
                    Styled::new("━", theme.good())
                }
                Some(_) => Styled::new("┅", theme.bad()),
                None => Styled::new("·", theme.faint()),
            }
        };
        let size = span.map_or("nothing".into(), |span| counted(span.len(), "byte"));
        (0..cells).map(cell).chain([Styled::raw(format!(" {size}"))]).collect()
    }

    fn draw(self, buffer: &mut Buffer, area: Rect, theme: Theme) {
        let mut pane =
            Pane::open(buffer, area, vec![Styled::new(self.title.clone(), theme.strong())], theme.faint());
        let width = usize::from(area.width.saturating_sub(4));
        let label = |label: &str| Styled::new(format!("{label:<8}"), theme.faint());
        let most = if area.height > 12 { 3 } else { 1 };
        let mut lines: Vec<Words> = self
            .remarks
            .iter()
            .flat_map(|(name, text)| words::labelled(label(name), text, width, most))
            .collect();
        let cells = width.saturating_sub(9 + counted(self.text.len(), "byte").len().max(7));
        for (name, span, is_taken) in [("payload", self.payload, false), ("taken", self.taken, true)] {
            lines.push([vec![label(name)], self.bar(theme, span, cells, is_taken)].concat());
        }
        words::put_lines(buffer, padded(pane.take(rows(lines.len()))), lines);
        if pane.free_rows() > 3 {
            pane.divide(buffer, Vec::new());
        }
        let mut paint = Paint::plain(theme).with_syntax(self.syntax);
        paint.mark_taken(self.taken.unwrap_or_default(), self.payload);
        if let Some(stop) = self.stop {
            paint.mark(crate::source::char_span(self.text, stop), theme.doubt());
        }
        if let Some(culprit) = self.culprit {
            paint.mark_culprit(self.text, culprit);
        }
        text::preview(buffer, padded(pane.rest()), self.text, self.focus, &paint);
    }
}
