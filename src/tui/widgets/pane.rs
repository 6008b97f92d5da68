//! A bordered box that is filled from the top, section by section.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Widget};

use super::words::{self, Styled, Words};

pub fn take_top(area: &mut Rect, rows: u16) -> Rect {
    let top = Rect { height: rows.min(area.height), ..*area };
    (area.y, area.height) = (top.bottom(), area.height - top.height);
    top
}

pub fn take_bottom(area: &mut Rect, rows: u16) -> Rect {
    let rows = rows.min(area.height);
    area.height -= rows;
    Rect { y: area.bottom(), height: rows, ..*area }
}

/// `area` less one cell at each side.
pub fn padded(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}

/// `area` less one cell on the left, where every cell counts.
pub fn indented(area: Rect) -> Rect {
    Rect { x: area.x + area.width.min(1), width: area.width.saturating_sub(1), ..area }
}

/// Too small for any pane, though the answer may fit.
pub fn is_tiny(area: Rect) -> bool {
    area.width < 24 || area.height < 10
}

pub fn rows(count: usize) -> u16 {
    u16::try_from(count).unwrap_or(u16::MAX)
}

pub struct Pane {
    outer: Rect,
    free: Rect,
    border: Style,
}

impl Pane {
    pub fn open(buffer: &mut Buffer, area: Rect, title: Words, border: Style) -> Self {
        let block = Block::bordered().border_type(BorderType::Rounded).border_style(border);
        let free = block.inner(area);
        block.render(area, buffer);
        put_title(buffer, Rect { height: area.height.min(1), ..area }, title);
        Self { outer: area, free, border }
    }

    pub fn take(&mut self, rows: u16) -> Rect {
        take_top(&mut self.free, rows)
    }

    pub fn rest(&mut self) -> Rect {
        self.take(u16::MAX)
    }

    pub fn free_rows(&self) -> u16 {
        self.free.height
    }

    /// Writes `words` at the right end of the top border.
    pub fn put_corner(&self, buffer: &mut Buffer, words: Words) {
        let width = rows(words::width(&words) + 4).min(self.outer.width);
        let height = self.outer.height.min(1);
        put_title(buffer, Rect { x: self.outer.right() - width, width, height, ..self.outer }, words);
    }

    /// Draws a rule, and gives its cells between the borders.
    pub fn divide(&mut self, buffer: &mut Buffer, title: Words) -> Rect {
        let inner = self.take(1);
        let rule = format!("├{}┤", "─".repeat(inner.width.into()));
        let row = Rect { x: self.outer.x, width: self.outer.width, ..inner };
        words::put(buffer, row, vec![Styled::new(rule, self.border)]);
        put_title(buffer, row, title);
        inner
    }

    /// The bottom border, between its corners.
    pub fn bottom_edge(&self) -> Rect {
        padded(take_bottom(&mut { self.outer }, 1))
    }
}

fn put_title(buffer: &mut Buffer, border_row: Rect, title: Words) {
    let room = padded(border_row);
    if let Some(title) = words::wrap(&title, room.width.saturating_sub(2).into(), 1).pop() {
        let plain = |span: Styled| Styled::new(span.text, Style::reset().patch(span.style));
        let line = [Styled::raw(" ")].into_iter().chain(title).chain([Styled::raw(" ")]).map(plain);
        words::put(buffer, room, line.collect());
    }
}
