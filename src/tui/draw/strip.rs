//! The map of a whole text, in the bottom border of its pane.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::source::{Side, Span};
use crate::tui::grid::Match;
use crate::tui::inspector::{Level, Scene, State};

/// The bytes of a text of `length` that fall to one of `cells` cells. It is never empty.
pub fn share(length: usize, cell: usize, cells: usize) -> Span {
    let start = length * cell / cells;
    Span::new(start, (length * (cell + 1) / cells).max(start + 1))
}

pub fn draw(buffer: &mut Buffer, area: Rect, state: &mut State, scene: &Scene, side: Side) {
    let (theme, length, cells) = (state.theme, scene.texts()[side.index()].len(), usize::from(area.width));
    state.geometry.strips[side.index()] = area;
    if length == 0 || area.is_empty() {
        return;
    }
    let layout = scene.analysed(side).map(|inspection| inspection.analysis.layout());
    let cell_of = |offset: usize| (offset * cells / length).min(cells - 1);
    let mut map: Vec<(&str, Style)> = (0..cells)
        .map(|cell| {
            let bytes = share(length, cell, cells);
            let mut segments = scene
                .text_alignment()
                .segments_from(side, bytes.start)
                .take_while(|segment| segment.span(side).start < bytes.end);
            let in_fence = |layout: &&crate::shape::Layout| {
                layout
                    .fences
                    .get(layout.fences.partition_point(|fence| fence.span.end <= bytes.start))
                    .is_some_and(|fence| fence.span.overlaps(bytes))
            };
            match () {
                () if !state.is_reviewing()
                    && segments.any(|segment| matches!(segment.matched, Match::Differs(_))) =>
                {
                    ("■", theme.side(side))
                }
                () if let Some(payload) = layout.and_then(|layout| layout.payload())
                    && payload.span.overlaps(bytes) =>
                {
                    ("━", if payload.valid { theme.good() } else { theme.warn() })
                }
                () if layout.filter(in_fence).is_some() => ("═", theme.special()),
                () => (if layout.is_some() { "╌" } else { "─" }, theme.faint()),
            }
        })
        .collect();
    for spot in state.spots(scene, side).iter().filter(|spot| spot.level == Level::Repeat) {
        map[cell_of(spot.text.start)].1 = theme.bad();
    }
    for spot in state.spots(scene, side).iter().filter(|spot| spot.has_note()) {
        map[cell_of(spot.text.start)] = (
            "▲",
            if matches!(spot.level, Level::Mild | Level::Doubtful) { theme.warn() } else { theme.bad() },
        );
    }
    if state.side == side {
        map[cell_of(state.text_offset(scene))].1.add_modifier |= ratatui::style::Modifier::REVERSED;
    }
    for (position, (symbol, style)) in area.positions().zip(map) {
        buffer.set_string(position.x, position.y, symbol, Style::reset().patch(style));
    }
}
