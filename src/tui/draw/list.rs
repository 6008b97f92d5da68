use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::words::{self, Words};
use crate::tui::inspector::{State, Tab};

/// Draws the visible rows of the current tab's list, scrolled to its selection. Only those are built.
pub fn draw(buffer: &mut Buffer, area: Rect, state: &mut State, count: usize, row: impl Fn(usize) -> Words) {
    let (theme, height) = (state.theme, usize::from(area.height).max(1));
    (state.geometry.list, state.geometry.page) = (area, height);
    let (selected, top) = &mut state.lists[usize::from(state.tab == Tab::Values)];
    // The row above the selection may be its heading.
    *top = (*top)
        .min(selected.saturating_sub(1))
        .max((*selected + 1).saturating_sub(height))
        .min(count.saturating_sub(height));
    for (index, cells) in (*top..count).zip(area.rows()) {
        let is_selected = index == *selected;
        let mut line = words::column(&row(index), usize::from(cells.width.saturating_sub(2)));
        if is_selected {
            line.iter_mut().for_each(|span| span.style = span.style.bold());
        }
        let is_last_shown = index + 1 == *top + height && index + 1 < count;
        let more = if index == *top && index > 0 {
            "↑"
        } else if is_last_shown {
            "↓"
        } else {
            " "
        };
        let pointer = if is_selected { Span::styled("▶", theme.accent()) } else { Span::raw(" ") };
        words::put(buffer, cells, [vec![pointer], line, vec![Span::styled(more, theme.accent())]].concat());
    }
}
