//! Rows of text: both sides level with each other, or one text around a place.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::paint::Paint;
use crate::source::{Side, Span};
use crate::tui::grid::{Alignment, Look, Row, TextGrid};
use crate::tui::inspector::{Follow, Level, Scene, Spot, State};
use crate::tui::widgets::pane::rows;
use crate::tui::widgets::words::{self, Styled};

const END_MARK: &str = "∎";
/// Marks the indents that are ours and not the file's.
const GUIDE: &str = "┊";

pub fn draw(buffer: &mut Buffer, bodies: &[(Side, Rect)], state: &mut State, scene: &Scene) {
    let last_line =
        |&side: &Side| scene.analysed(side).map_or(1, |inspection| inspection.analysis.text_line(usize::MAX));
    let digits = scene.sides().iter().map(last_line).max().unwrap_or(1).to_string().len();
    let Some(&(_, first)) = bodies.first().filter(|(_, body)| !body.is_empty()) else { return };
    let gutter = rows(digits + 2).min(first.width / 2);
    let width = usize::from(first.width - gutter);
    let stage = scene.layout_stage();
    if (width, stage) != (state.geometry.text_width, state.layout_stage) && state.follow == Follow::No {
        state.follow = Follow::Near;
    }
    state.layout_stage = stage;
    (state.geometry.text_width, state.geometry.page) = (width, first.height.into());
    let grid = state.grid(scene);
    scroll(state, scene, &grid);
    let visible: Vec<Row> = grid.rows_from(state.text_top).take(first.height.into()).collect();
    for &(side, body) in bodies {
        let (Some(top), Some(bottom)) = (visible.first(), visible.last()) else { return };
        let cells = Rect { x: body.x + gutter, width: rows(width), ..body };
        state.geometry.text[side.index()] = cells;
        let paint =
            Paint::of(state, scene, side, Span::new(top.span(side).start, bottom.span(side).end), false);
        for (&row, area) in visible.iter().zip(cells.rows()) {
            if row.is_note {
                note(buffer, area, state, state.spots(scene, side), &grid, (row, side));
            } else {
                let margin =
                    margin(&paint, &grid, (row, side), digits, |at| scene.analysis(side).text_line(at));
                words::put(buffer, Rect { x: body.x, width: gutter, ..area }, margin);
                glyphs(buffer, area, &grid, (row, side), &paint, state.text_left);
            }
        }
    }
}

fn scroll(state: &mut State, scene: &Scene, grid: &TextGrid) {
    let (height, width) = (state.geometry.page.cast_signed(), state.geometry.text_width);
    let mut top = grid.step(state.text_top, 0);
    if state.follow != Follow::No {
        let offset = state.text_offset(scene);
        let cursor = grid.locate(state.side, offset);
        let below = grid.step(cursor, 1);
        let lowest = if grid.row(below).is_note && height > 1 { below } else { cursor };
        let highest_top = grid.step(lowest, 1 - height);
        if state.follow == Follow::Centre && !(highest_top..=cursor).contains(&top) {
            top = grid.step(cursor, -(height - 1) / 2);
        }
        top = top.clamp(highest_top, cursor.max(highest_top));
        let cell = grid.cell_of(grid.row(cursor), state.side, offset);
        if !state.wrap
            && !(state.text_left + usize::from(state.text_left > 0)
                ..state.text_left + width.saturating_sub(1))
                .contains(&cell)
        {
            state.text_left = cell.saturating_sub(width / 2);
        }
    }
    // A last page is a full one.
    state.text_top = top.min(grid.step(grid.step(top, height - 1), 1 - height));
}

/// `~` where the sides differ, `+` where only this one has bytes, and the number of a line that starts here.
pub(super) fn margin(
    paint: &Paint,
    grid: &TextGrid,
    (row, side): (Row, Side),
    digits: usize,
    line_of: impl Fn(usize) -> usize,
) -> words::Words {
    let span = row.span(side);
    let mark = match (
        row.differs && paint.differences.is_some(),
        span.is_empty(),
        row.span(side.other()).is_empty(),
    ) {
        (false, ..) | (_, true, _) => " ",
        (_, _, true) => "+",
        _ => "~",
    };
    let starts_line =
        !span.is_empty() && (span.start == 0 || grid.texts[side.index()][span.start - 1] == b'\n');
    let number = if starts_line { line_of(span.start).to_string() } else { String::new() };
    vec![
        Styled::new(mark, paint.theme.side(side)),
        Styled::new(format!("{number:>digits$}"), paint.theme.faint()),
    ]
}

pub(super) fn glyphs(
    buffer: &mut Buffer,
    area: Rect,
    grid: &TextGrid,
    (row, side): (Row, Side),
    paint: &Paint,
    left: usize,
) {
    let (theme, width, whole) = (paint.theme, usize::from(area.width), row.span(side));
    let guides = (0..row.indents[side.index()]).step_by(grid.steps[side.index()].max(2));
    let (row, skipped) = grid.clip_left(row, side, left);
    let inks = paint.inks(grid, row, side, row.span(side));
    let (mut end, mut shown) = (skipped, Span::at(row.span(side).start));
    let mut put = |cell: usize, symbol: &str, style| {
        if let Some(x) = cell.checked_sub(left).filter(|&x| x < width) {
            buffer.set_stringn(area.x + rows(x), area.y, symbol, width - x, style);
        }
    };
    guides.for_each(|cell| put(cell, GUIDE, theme.faint()));
    for (cell, glyph, matched, length) in grid.glyphs(row, side) {
        if skipped + cell + glyph.width > left + width && cell > 0 {
            break;
        }
        let own = match glyph.look {
            Look::Text => None,
            Look::Blank => Some(theme.faint()),
            Look::StandIn => Some(theme.special()),
            Look::Fold => Some(theme.folded()),
        };
        let (style, is_singled_out) =
            paint.style(glyph.span, [own, inks.at(glyph.span.start)], matched, length);
        let symbol = match (&*glyph.symbol, glyph.look, is_singled_out) {
            (" ", _, true) => "·",
            ("↵", Look::Blank, false) if paint.hides_line_feeds => " ",
            (symbol, ..) => symbol,
        };
        put(end, symbol, style);
        (end, shown.end) = (end + glyph.width, glyph.span.end);
    }
    if row.ends[side.index()] && shown.end == whole.end && !paint.hides_line_feeds {
        put(end, END_MARK, paint.end_style(whole.end));
    }
    // In a window on a long line, the edges say whether a difference lies beyond them.
    let edges = [
        (left, ["‹", "«"], Span::new(whole.start, shown.start)),
        (left + width.max(1) - 1, ["›", "»"], Span::new(shown.end, whole.end)),
    ];
    for (cell, symbols, hidden) in edges.into_iter().filter(|(.., hidden)| !hidden.is_empty()) {
        let differs = grid.differs(side, hidden);
        put(
            cell,
            symbols[usize::from(differs)],
            if differs { theme.difference(side) } else { theme.accent() },
        );
    }
}

/// Points at the most telling spot on the row above, and says what it is.
fn note(
    buffer: &mut Buffer,
    area: Rect,
    state: &State,
    spots: &[Spot],
    grid: &TextGrid,
    (row, side): (Row, Side),
) {
    let here = spots.iter().enumerate().filter(|&(index, spot)| {
        row.holds(side, spot.text.start) && (spot.has_note() || state.spot == Some((side, index)))
    });
    let Some((_, spot)) = here.min_by_key(|&(index, spot)| {
        (state.spot != Some((side, index)), spot.level != Level::Cut, !spot.leads)
    }) else {
        return;
    };
    let width = usize::from(area.width);
    let cell =
        grid.cell_of(row, side, spot.text.start).saturating_sub(state.text_left).min(width.saturating_sub(1));
    let style = if matches!(spot.level, Level::Mild | Level::Doubtful) {
        state.theme.warn()
    } else {
        state.theme.bad()
    };
    let (before, after) = (cell.saturating_sub(1), width.saturating_sub(cell + 2));
    let label = if spot.message.width() <= before.max(after) && !state.headline_says(&spot.message) {
        &spot.message
    } else {
        spot.kind
    };
    let filler = |cells: usize| if spot.level == Level::Cut { "━" } else { " " }.repeat(cells);
    let line = if label.width() <= after || after >= before {
        format!("{}▲ {label} {}", filler(cell), filler(after.saturating_sub(label.width() + 1)))
    } else {
        let lead = before.saturating_sub(label.width());
        format!(
            "{}{}{label} ▲{}",
            filler(lead.saturating_sub(1)),
            " ".repeat(lead.min(1)),
            filler(width - cell - 1)
        )
    };
    words::put(buffer, area, vec![Styled::new(line.trim_end().to_owned(), style.bold())]);
}

/// One text on its own, scrolled so that `focus` is in the middle.
pub fn preview(buffer: &mut Buffer, area: Rect, text: &[u8], focus: usize, paint: &Paint) {
    let alignment = Alignment::unaligned([text.len(), 0]);
    let grid = TextGrid::new([text, &[]], &alignment, area.width.into(), Default::default())
        .with_syntax([paint.syntax.as_deref(), None], Some(Default::default()));
    let height = isize::try_from(area.height).unwrap_or(0);
    let top = grid.step(grid.step(grid.locate(Side::A, focus.min(text.len())), height / 2), 1 - height);
    for (row, cells) in grid.rows_from(top).zip(area.rows()) {
        glyphs(buffer, cells, &grid, (row, Side::A), paint, 0);
    }
}
