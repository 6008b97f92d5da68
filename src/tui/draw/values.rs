//! The payloads by JSON Pointer, or a repair's review, over the selected value's bytes on both sides.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::paint::Paint;
use super::{side_panes, text};
use crate::diff::Change;
use crate::repair::Status;
use crate::source::{Side, grouped, visible};
use crate::tui::Theme;
use crate::tui::inspector::{Scene, State, ValueList};
use crate::tui::widgets::list::{Column, Row, Table};
use crate::tui::widgets::pane::{Pane, padded, rows, take_top};
use crate::tui::widgets::words::{self, Styled, Words};

const STATUS_CELLS: usize = 15;

pub fn draw(buffer: &mut Buffer, mut area: Rect, state: &mut State, scene: &Scene) {
    let theme = state.theme;
    let Some(values) = state.value_list(scene) else {
        let why = match scene.values() {
            None => "Listing the values…",
            Some(_) => {
                "Values can be compared only when both payloads are valid JSON. Press e for what is broken. To trace a repair's values, run `fencescope review ORIGINAL REPAIRED`."
            }
        };
        let cells = padded(
            Pane::open(buffer, area, vec![Styled::new("Values", theme.strong())], theme.faint()).rest(),
        );
        return words::put_lines(buffer, cells, words::wrap(&[Styled::raw(why)], cells.width.into(), 8));
    };
    let height =
        rows(values.len().max(1) + 3).min(if area.height < 12 { area.height } else { area.height * 3 / 5 });
    let title = vec![Styled::new("Values ", theme.strong()), Styled::new(tally(values), theme.faint())];
    let mut pane = Pane::open(buffer, take_top(&mut area, height), title, theme.faint());
    let free = usize::from(area.width.saturating_sub(4)).saturating_sub(STATUS_CELLS);
    let widths =
        [STATUS_CELLS, free * 3 / 10, free * 7 / 20].map(|cells| Column::Fixed(cells.saturating_sub(1)));
    let row = |index, _| Row::Cells(cells(theme, scene, values, index, free * 7 / 20).into());
    let table =
        Table { columns: &widths, titles: &["", "pointer", "A", "B"], count: values.len(), row: &row };
    state.values_list.draw(buffer, &[pane.rest()], theme, &table);

    let selected = state.values_list.selected;
    for (side, mut pane) in side_panes(buffer, area, state, scene) {
        let mut paint = Paint::plain(theme);
        let mut focus = values.spans(selected)[side.index()]
            .inspect(|&span| paint.mark(span, theme.selected()))
            .map(|span| span.start);
        if let ValueList::Review(repair) = values {
            let value = repair.review.get(selected);
            let made_up = value.and_then(|value| value.made_up()).filter(|_| side != repair.original);
            made_up.into_iter().for_each(|span| paint.mark(span, theme.culprit()));
            focus = made_up
                .map(|span| span.start)
                .or(focus)
                .or(repair.review.cut.filter(|_| side == repair.original));
            if let Some(truth) =
                value.and_then(|value| value.true_value()).filter(|_| side == repair.original)
            {
                words::put(
                    buffer,
                    padded(pane.take(1)),
                    vec![Styled::new("truth ", theme.accent()), Styled::raw(visible::excerpt(truth, 200))],
                );
            }
        }
        match focus {
            Some(focus) => {
                text::preview(buffer, padded(pane.rest()), theme, scene.texts()[side.index()], focus, &paint)
            }
            None => words::put(
                buffer,
                padded(pane.rest()),
                vec![Styled::new("Nothing here stands for it.", theme.faint())],
            ),
        }
    }
}

fn tally(values: ValueList) -> String {
    match values {
        ValueList::Review(repair) => repair.review.summary(),
        ValueList::Table(table) => {
            let counts = Change::ALL.into_iter().filter(|&change| table.count(change) > 0);
            let counts: Vec<_> =
                counts.map(|change| format!("{} {}", grouped(table.count(change)), change.label())).collect();
            let listed = if table.rows.len() < table.total() {
                format!("first {} of: ", grouped(table.rows.len()))
            } else {
                String::new()
            };
            listed + &counts.join(", ")
        }
    }
}

fn cells(theme: Theme, scene: &Scene, values: ValueList, index: usize, cells: usize) -> [Words; 4] {
    let spans = values.spans(index);
    let (status, style, pointer, made_up) = match values {
        ValueList::Table(table) => {
            let row = &table.rows[index];
            let (glyph, style) =
                if row.change.is_difference() { ("≠", theme.bad()) } else { ("=", theme.faint()) };
            (format!("{glyph} {}", row.change.label()), style, row.pointer.clone(), None)
        }
        ValueList::Review(repair) => {
            let Some(value) = repair.review.get(index) else { return Default::default() };
            let (glyph, style) = match value.status() {
                status if status.is_unfaithful() => ("✗", theme.bad()),
                Status::Unfinished => ("!", theme.warn()),
                _ => ("✓", theme.good()),
            };
            let truth = value.is_right().map_or("", |right| if right { "right: " } else { "wrong: " });
            (
                format!("{glyph} {}", value.status()),
                style,
                format!("{truth}{}", value.pointer(512)),
                value.made_up().map(|span| (repair.original.other(), span)),
            )
        }
    };
    let spelled =
        Side::BOTH.map(|side| spans[side.index()].unwrap_or_default().of(scene.texts()[side.index()]));
    // Long values start a little before they part, so that the difference is never out of sight.
    let shared = crate::diff::common_prefix(spelled[0], spelled[1]);
    let skipped = if shared + 4 > cells && spelled[0] != spelled[1] {
        crate::source::char_start(spelled[1], shared.saturating_sub(cells / 3))
    } else {
        0
    };
    let [a, b] = Side::BOTH.map(|side| {
        let Some(span) = spans[side.index()] else { return vec![Styled::new("—", theme.faint())] };
        let bytes = &spelled[side.index()][skipped..];
        let kept = made_up
            .filter(|&(on, _)| on == side)
            .map_or(bytes.len(), |(_, tail)| (tail.start - span.start).saturating_sub(skipped));
        let (kept, tail) = bytes.split_at(kept.min(bytes.len()));
        let lead = Styled::new(if skipped > 0 { "…" } else { "" }, Style::new());
        vec![
            lead,
            Styled::raw(visible::excerpt(kept, cells)),
            Styled::new(visible::excerpt(tail, cells), theme.culprit()),
        ]
    });
    let pointer =
        if pointer.is_empty() { "(root)".into() } else { visible::excerpt(pointer.as_bytes(), 512) };
    [
        vec![Styled::new(status, style)],
        vec![Styled::raw(words::tail(&pointer, (cells * 6 / 7).saturating_sub(1)))],
        a,
        b,
    ]
}
