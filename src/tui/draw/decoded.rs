//! A string with its escapes undone, in place of the tab.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::paint::Paint;
use super::{TWO_PANES, halves, text};
use crate::source::{Side, counted};
use crate::tui::grid::Row;
use crate::tui::inspector::{Decoded, State};
use crate::tui::keymap::{Action, NEXT, PREVIOUS};
use crate::tui::widgets::controls::Hint;
use crate::tui::widgets::pane::{Pane, padded, rows};
use crate::tui::widgets::words::{self, Styled};

pub fn draw(buffer: &mut Buffer, area: Rect, state: &mut State) {
    let (theme, is_pair) = (state.theme, state.scene().comparison().is_some());
    let Some(decoded) = state.decoded.as_mut() else { return };
    let areas = match decoded.strings.len() {
        1 => vec![(Side::A, area)],
        _ if area.width < TWO_PANES => vec![(state.side, area)],
        _ => halves(area),
    };
    let last_line = decoded.strings.iter().map(|string| string.lines.position(usize::MAX).line).max();
    let digits = last_line.unwrap_or(1).to_string().len();
    let mut bodies = Vec::new();
    for (slot, area) in areas {
        let side = if slot == Side::A { decoded.first_side } else { slot };
        let letter = is_pair.then(|| Styled::new(format!("{side} "), theme.side(side).bold()));
        let pointer =
            words::tail(&decoded.strings[slot.index()].pointer, usize::from(area.width).saturating_sub(18));
        let name = [Styled::new(pointer, theme.strong()), Styled::new(" · decoded", theme.faint())];
        let title = letter.into_iter().chain(name).collect();
        bodies.push((slot, Pane::open(buffer, area, title, theme.accent()).rest()));
    }
    let Some(&(_, first)) = bodies.first().filter(|(_, body)| !body.is_empty()) else { return };
    let gutter = rows(digits + 2).min(first.width / 2);
    let (width, height) = (first.width - gutter, usize::from(first.height));
    (state.geometry.text_width, state.geometry.page) = (width.into(), height);
    let (grid, height) = (decoded.grid(width.into()), height.cast_signed());
    let mut top = decoded.top;
    if let (column, true) = decoded.focus {
        let offsets = decoded.alignment.offsets_at(column);
        let side = if decoded.alignment.bytes_at(column)[0].is_some() { Side::A } else { Side::B };
        top = grid.step(grid.locate(side, offsets[side.index()]), -height / 2);
    }
    top = grid.step(grid.step(top, height - 1), 1 - height);
    let visible: Vec<Row> = grid.rows_from(top).take(first.height.into()).collect();
    for (slot, body) in bodies {
        let string = &decoded.strings[slot.index()];
        let (paint, lines) = (Paint::decoded(theme, slot, decoded.strings.len() == 2, string), &string.lines);
        for (&row, area) in visible.iter().zip(body.rows()) {
            let margin = text::margin(&paint, &grid, (row, slot), digits, |at| lines.position(at).line);
            words::put(buffer, Rect { width: gutter, ..area }, margin);
            text::glyphs(buffer, Rect { x: area.x + gutter, width, ..area }, &grid, (row, slot), &paint, 0);
        }
    }
    drop(grid);
    (decoded.top, decoded.focus.1) = (top, false);
}

pub fn status(buffer: &mut Buffer, area: Rect, state: &State, decoded: &Decoded) {
    let string = decoded.strings.get(state.side.index()).unwrap_or(&decoded.strings[0]);
    let lines = string.lines.position(string.text.len().saturating_sub(1)).line;
    let size = format!("{} in {}, once decoded", counted(string.text.len(), "byte"), counted(lines, "line"));
    let other = match decoded.alignment.diff() {
        Some(diff) if diff.is_empty() => "the same on both sides".into(),
        Some(diff) => counted(diff.len(), "difference"),
        None if state.scene().comparison().is_some() => format!("{} has no such string", state.side.other()),
        None => String::new(),
    };
    words::put_apart(
        buffer,
        padded(area),
        vec![size.into()],
        vec![Styled::new(other, state.theme.accent())],
        0,
    );
}

pub fn hints(decoded: &Decoded) -> Vec<Hint> {
    vec![
        (true, &[Action::Escape], "back"),
        (decoded.strings.len() == 2, &[Action::Difference(NEXT), Action::Difference(PREVIOUS)], "difference"),
        (true, &[Action::CopyPayload], "copy the string"),
    ]
}
