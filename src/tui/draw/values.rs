//! The payloads by JSON Pointer, over the selected value's bytes on both sides.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::paint::Paint;
use super::{review, side_panes, text};
use crate::diff::{Change, ValueRow, ValueTable};
use crate::source::{char_start, grouped, visible};
use crate::tui::Theme;
use crate::tui::inspector::{Scene, State};
use crate::tui::widgets::list::{Column, Row, Table};
use crate::tui::widgets::pane::{Pane, padded, rows, take_top};
use crate::tui::widgets::words::{self, Styled, Words};

const STATUS_CELLS: usize = 15;

/// The cells of a list of values, after those of the status.
#[derive(Clone, Copy)]
pub struct Columns {
    pointer: usize,
    /// For each side.
    pub value: usize,
}

impl Columns {
    pub fn of(area: Rect) -> Self {
        let free = usize::from(area.width.saturating_sub(4)).saturating_sub(STATUS_CELLS);
        Self { pointer: free * 3 / 10, value: free * 7 / 20 }
    }

    pub fn widths(self) -> [Column; 3] {
        [STATUS_CELLS, self.pointer, self.value].map(|cells| Column::Fixed(cells.saturating_sub(1)))
    }

    /// The end of a pointer, after `lead`.
    pub fn pointer(self, lead: &str, pointer: &str) -> Words {
        let pointer =
            if pointer.is_empty() { "(root)".into() } else { visible::excerpt(pointer.as_bytes(), 512) };
        let room = self.pointer.saturating_sub(1 + lead.chars().count());
        vec![format!("{lead}{}", words::tail(&pointer, room)).into()]
    }
}

pub fn draw(buffer: &mut Buffer, mut area: Rect, state: &mut State, scene: &Scene) {
    if let Some(rows) = state.review_rows(scene) {
        return review::draw(buffer, area, state, scene, &rows);
    }
    let (theme, columns) = (state.theme, Columns::of(area));
    let Some(values) = scene.values().flatten() else {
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
    let list =
        list_pane(buffer, &mut area, theme, Styled::new(tally(values), theme.faint()), values.rows.len());
    let row = |index: usize, _| Row::Cells(cells(theme, scene, &values.rows[index], columns).into());
    let table = Table {
        columns: &columns.widths(),
        titles: &["", "pointer", "A", "B"],
        count: values.rows.len(),
        row: &row,
    };
    state.values_list.draw(buffer, &[list], theme, &table);

    let spans = state.selected_spans(scene);
    for (side, mut pane) in side_panes(buffer, area, state, scene) {
        let mut paint = Paint::plain(theme).with_syntax(scene.syntax(side));
        let focus =
            spans[side.index()].inspect(|&span| paint.mark(span, theme.selected())).map(|span| span.start);
        in_place(buffer, padded(pane.rest()), theme, scene.texts()[side.index()], focus, &paint);
    }
}

/// Takes a pane for `count` rows from the top of `area`, and returns its inside.
pub fn list_pane(buffer: &mut Buffer, area: &mut Rect, theme: Theme, title: Styled, count: usize) -> Rect {
    let height = rows(count.max(1) + 3).min(if area.height < 12 { area.height } else { area.height * 3 / 5 });
    Pane::open(
        buffer,
        take_top(area, height),
        vec![Styled::new("Values ", theme.strong()), title],
        theme.faint(),
    )
    .rest()
}

pub fn in_place(
    buffer: &mut Buffer,
    area: Rect,
    theme: Theme,
    text: &[u8],
    focus: Option<usize>,
    paint: &Paint,
) {
    match focus {
        Some(focus) => text::preview(buffer, area, text, focus, paint),
        None => words::put(buffer, area, vec![Styled::new("Nothing here stands for it.", theme.faint())]),
    }
}

fn tally(table: &ValueTable) -> String {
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

fn cells(theme: Theme, scene: &Scene, row: &ValueRow, columns: Columns) -> [Words; 4] {
    let (glyph, style) = if row.change.is_difference() { ("≠", theme.bad()) } else { ("=", theme.faint()) };
    let (spans, cells) = ([row.a, row.b], columns.value);
    let spelled = [0, 1].map(|side| spans[side].unwrap_or_default().of(scene.texts()[side]));
    // Long values start a little before they part, so that the difference is never out of sight.
    let shared = crate::diff::common_prefix(spelled[0], spelled[1]);
    let is_far = shared + 4 > cells && spelled[0] != spelled[1];
    let skipped = if is_far { char_start(spelled[1], shared.saturating_sub(cells / 3)) } else { 0 };
    let [a, b] = [0, 1].map(|side| match spans[side] {
        Some(_) => vec![
            if skipped > 0 { "…" } else { "" }.into(),
            visible::excerpt(&spelled[side][skipped..], cells).into(),
        ],
        None => vec![Styled::new("—", theme.faint())],
    });
    [
        vec![Styled::new(format!("{glyph} {}", row.change.label()), style)],
        columns.pointer("", &row.pointer),
        a,
        b,
    ]
}
