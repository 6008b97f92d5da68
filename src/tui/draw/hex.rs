//! Hexdumps: the heads on the Overview, and both files aligned, each with its own true offsets.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use ratatui::widgets::{Clear, Widget};

use super::paint::Paint;
use crate::source::{Side, Span, visible};
use crate::tui::grid::Match;
use crate::tui::inspector::{Follow, Scene, State};
use crate::tui::widgets::pane::rows;
use crate::tui::widgets::words::{self, Styled, Words};

/// The most that a hexdump takes of a rule.
pub const CELLS_IN_RULE: u16 = 40;

/// Which of a row's `per_row` bytes is drawn in `cell`, among the digits or the characters.
pub fn hex_byte_in_cell(cell: usize, per_row: usize) -> usize {
    cell.checked_sub(3 * per_row).unwrap_or(cell / 3).min(per_row.saturating_sub(1))
}

#[derive(Clone, Copy)]
struct Format {
    digits: usize,
    per_row: usize,
    /// Cells before the first byte.
    margin: usize,
}

impl Format {
    fn fitting(width: u16, largest_offset: usize) -> Self {
        let (width, digits) = (usize::from(width), format!("{largest_offset:02x}").len());
        let per_row =
            [32, 24, 16, 12, 8, 6, 4].into_iter().find(|count| digits + 1 + 4 * count <= width).unwrap_or(2);
        Self { digits, per_row, margin: width.saturating_sub(4 * per_row + 1).clamp(digits + 1, digits + 3) }
    }

    /// `offsets` has an entry for each column that exists; `None` is a gap.
    fn row(
        self,
        state: &State,
        scene: &Scene,
        side: Side,
        offsets: &[Option<usize>],
        paint: &Paint,
    ) -> Words {
        let (theme, bytes, digits) = (state.theme, scene.analysis(side).file.raw(), self.digits);
        let first = offsets.iter().flatten().next().copied();
        let address = first.map_or_else(String::new, |first| {
            format!("{}{first:0digits$x}", if self.margin > digits + 1 { " " } else { "" })
        });
        let mut line = vec![Styled::new(format!("{address:<0$}", self.margin), theme.faint())];
        let mut characters = Vec::new();
        let mut segments =
            first.into_iter().flat_map(|first| scene.raw_alignment().segments_from(side, first)).peekable();
        for &offset in offsets {
            let (digits, character, style) = match offset.map(|offset| (offset, bytes.get(offset))) {
                None => ("--".into(), ' ', theme.faint()),
                Some((end, None)) => ("∎ ".into(), ' ', paint.end_style(end)),
                Some((offset, Some(&byte))) => {
                    while segments.next_if(|segment| segment.span(side).end <= offset).is_some() {}
                    let (matched, length) = segments
                        .peek()
                        .map_or((Match::Equal, 0), |segment| (segment.matched, segment.span(side).len()));
                    let own = match byte {
                        b' ' | b'\n' | b'\t' => Some(theme.faint()),
                        0x21..0x7f => None,
                        _ => Some(theme.special()),
                    };
                    (
                        format!("{byte:02x}"),
                        visible::dump_glyph(byte),
                        paint.style(Span::sized(offset, 1), [own, None], matched, length).0,
                    )
                }
            };
            // Neighbours that are marked alike form one block.
            if let [.., last, gap] = &mut line[..]
                && last.style == style
                && style.add_modifier.contains(Modifier::REVERSED)
            {
                gap.style = style;
            }
            line.extend([Styled::new(digits, style), Styled::raw(" ")]);
            characters.push(if character == ' ' {
                Styled::raw(" ")
            } else {
                Styled::new(character.to_string(), style)
            });
        }
        line.push(Styled::raw("   ".repeat(self.per_row - offsets.len())));
        [line, characters].concat()
    }

    fn draw(
        self,
        buffer: &mut Buffer,
        area: Rect,
        state: &mut State,
        scene: &Scene,
        side: Side,
        offsets: &[Option<usize>],
    ) {
        let known = || offsets.iter().flatten().copied();
        let paint = Paint::of(
            state,
            scene,
            side,
            Span::new(known().next().unwrap_or(0), known().next_back().map_or(0, |last| last + 1)),
            true,
        );
        words::put_lines(
            buffer,
            area,
            offsets.chunks(self.per_row).map(|row| self.row(state, scene, side, row, &paint)),
        );
        let margin = rows(self.margin).min(area.width);
        state.geometry.hex[side.index()] = Rect { x: area.x + margin, width: area.width - margin, ..area };
        state.geometry.hex_width = self.per_row;
    }
}

/// The same for both sides.
fn overview_format(width: u16, scene: &Scene) -> Format {
    let longest = scene.sides().iter().map(|&side| scene.analysis(side).file.raw().len()).max();
    Format::fitting(width, longest.unwrap_or(0))
}

/// How many of `most` cells the hexdump of the Overview needs.
pub fn cells_used(most: u16, scene: &Scene) -> u16 {
    let format = overview_format(most, scene);
    rows(format.margin + 4 * format.per_row + 1).min(most)
}

/// How many rows the longer file can fill.
pub fn head_rows(width: u16, scene: &Scene) -> usize {
    let longest = scene.sides().iter().map(|&side| scene.analysis(side).file.raw().len()).max().unwrap_or(0);
    longest.div_ceil(overview_format(width, scene).per_row).max(1)
}

/// The first bytes of the text on show, as the file has them. Half of the rows go to a cursor that lies beyond.
pub fn head(buffer: &mut Buffer, area: Rect, width: u16, state: &mut State, scene: &Scene, side: Side) {
    excerpt(buffer, area, overview_format(width, scene), state, scene, side);
}

/// One row, at the right end of a rule.
pub fn in_rule(buffer: &mut Buffer, rule: Rect, state: &mut State, scene: &Scene, side: Side) {
    let digits = overview_format(rule.width, scene).digits;
    let per_row = (usize::from(rule.width.min(CELLS_IN_RULE)).saturating_sub(digits + 3) / 4).min(8);
    if per_row > 0 {
        let width = rows(digits + 3 + 4 * per_row);
        let area = Rect { x: rule.right() - width, width, ..rule };
        Clear.render(area, buffer);
        excerpt(buffer, area, Format { digits, per_row, margin: digits + 2 }, state, scene, side);
    }
}

/// In each raw file, where its text starts, and the byte that stands level with the cursor.
fn start_and_focus(state: &State, scene: &Scene, side: Side) -> (usize, usize) {
    let (analysis, alignment) = (scene.analysis(side), scene.text_alignment());
    let level = alignment.offsets_at(alignment.column_of(state.side, state.text_offset(scene)))[side.index()];
    let focus = if side == state.side { state.offset } else { analysis.text.view.raw_offset(level) };
    (analysis.part().map_or(0, |_| analysis.text.view.raw_offset(0).0), focus.0)
}

fn excerpt(buffer: &mut Buffer, area: Rect, format: Format, state: &mut State, scene: &Scene, side: Side) {
    let (height, per_row) = (usize::from(area.height), format.per_row);
    // Both sides leave their heads together, so that like stands beside like.
    let is_beyond = scene.sides().iter().any(|&side| {
        let (start, focus) = start_and_focus(state, scene, side);
        focus + per_row / 4 >= start + height * per_row
    });
    let ((start, focus), length) =
        (start_and_focus(state, scene, side), scene.analysis(side).file.raw().len());
    let around = if is_beyond { (height / 2).max(height.min(1)) } else { 0 };
    let head_end = start + (height - around) * per_row;
    let from = focus.saturating_sub(around * per_row / 3).max(head_end);
    let starts = |first: usize, count| (0..count).map(move |row| first + row * per_row);
    let starts: Vec<usize> = starts(start, height - around).chain(starts(from, around)).collect();
    let end = (length + usize::from(focus == length)).max(start + 1);
    let offsets: Vec<_> = starts.iter().flat_map(|&row| row..end.min(row + per_row)).map(Some).collect();
    format.draw(buffer, area, state, scene, side, &offsets);
    if around > 0 && around < height && from > head_end {
        // The cell before the address, or else the one after it, says that bytes were skipped.
        let cell = if format.margin > format.digits + 1 { 0 } else { rows(format.digits) };
        buffer.set_string(area.x + cell, area.y + rows(height - around), "⋯", state.theme.accent());
    }
    state.geometry.hex_rows[side.index()] = starts;
}

pub fn draw(buffer: &mut Buffer, bodies: &[(Side, Rect)], state: &mut State, scene: &Scene) {
    let Some(&(_, first)) = bodies.first().filter(|(_, body)| !body.is_empty()) else { return };
    let alignment = scene.raw_alignment();
    let lengths = alignment.offsets_at(alignment.columns);
    let format = Format::fitting(first.width, lengths[0].max(lengths[1]));
    let (height, per_row) = (usize::from(first.height), format.per_row);
    let (mut top, cursor) =
        (state.hex_top / per_row, alignment.column_of(state.side, state.offset.0) / per_row);
    if state.follow == Follow::Centre && !(top..top + height).contains(&cursor) {
        top = cursor.saturating_sub(height / 2);
    } else if state.follow != Follow::No {
        top = top.clamp(cursor.saturating_sub(height - 1), cursor);
    }
    state.hex_top = top.min((alignment.columns / per_row).saturating_sub(height - 1)) * per_row;
    state.geometry.page = height;
    let top = state.hex_top;
    for &(side, body) in bodies {
        let (length, last) = (lengths[side.index()], alignment.column_of(side, lengths[side.index()]));
        let end = (top + height * per_row).min(last + 1);
        let segments = alignment.segments_from_column(top).take_while(|segment| segment.column < end);
        let cells = segments.flat_map(|segment| {
            let offset = move |column| {
                Some(segment.offsets_at(column)[side.index()])
                    .filter(|&offset| segment.span(side).contains(offset))
            };
            (segment.column.max(top)..segment.end_column().min(end).min(last)).map(offset)
        });
        let offsets: Vec<_> = cells.chain((top..end).contains(&last).then_some(Some(length))).collect();
        format.draw(buffer, body, state, scene, side, &offsets);
    }
}
