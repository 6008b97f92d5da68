//! The one list: a selection, and columns. Only the rows in sight are built, so its length costs nothing.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::pane::take_top;
use super::words::{self, Styled, Words};
use crate::tui::Theme;
use crate::tui::keymap::Motion;

/// Before any column is dropped, the last keeps this many cells, and a long one [`LEAST`].
const LAST: usize = 20;
const LEAST: usize = 16;

/// How wide a column is. A row's last cell has no column: it takes the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Fixed(usize),
    /// As wide as its widest cell so far, within half of the list.
    Fitted,
    /// The same, but cut at its start, since a path's end says the most.
    Path,
    /// Shown whole or not at all. The leftmost is dropped first.
    Optional,
}

pub enum Row {
    Cells(Vec<Words>),
    /// Across all columns: a heading, or a folded stretch.
    Across(Words),
}

/// What a list is drawn from.
pub struct Table<'a> {
    pub columns: &'a [Column],
    /// A line above the rows, unless there are none.
    pub titles: &'a [&'a str],
    pub count: usize,
    /// The row at an index, for one of the panes.
    pub row: &'a dyn Fn(usize, usize) -> Row,
}

#[derive(Clone, Default)]
pub struct List {
    pub selected: usize,
    top: usize,
    /// Where its rows were last drawn.
    panes: Vec<Rect>,
    /// Columns only widen, so that they hold still while the list scrolls.
    widest: Vec<usize>,
}

impl List {
    fn height(&self) -> usize {
        self.panes.first().map_or(0, |pane| usize::from(pane.height)).max(1)
    }

    /// Moves among `count` rows, and past those that cannot be selected.
    pub fn go(&mut self, motion: Motion, count: usize, is_selectable: impl Fn(&usize) -> bool) {
        let rows = motion.rows(self.height());
        let index = self.selected.saturating_add_signed(rows).min(count.saturating_sub(1));
        let after = (index..count).find(&is_selectable);
        let before = (0..count.min(index + 1)).rfind(&is_selectable);
        self.selected = if rows >= 0 { after.or(before) } else { before.or(after) }.unwrap_or(0);
    }

    /// The index under the mouse, which may be past the last row.
    pub fn index_at(&self, at: Position) -> Option<usize> {
        self.panes.iter().find(|pane| pane.contains(at)).map(|pane| self.top + usize::from(at.y - pane.y))
    }

    /// Several `panes` of one height scroll as one, with their rows level.
    pub fn draw(&mut self, buffer: &mut Buffer, panes: &[Rect], theme: Theme, table: &Table) {
        self.panes = panes.to_vec();
        let title_rows = u16::from(!table.titles.is_empty());
        let headers: Vec<Rect> = self.panes.iter_mut().map(|pane| take_top(pane, title_rows)).collect();
        self.scroll(table.count);
        let shown = self.top..table.count.min(self.top + self.height());
        let rows_of = |pane| shown.clone().map(|index| (table.row)(index, pane)).collect();
        let rows: Vec<Vec<Row>> = (0..panes.len()).map(rows_of).collect();
        self.widest.resize(table.columns.len(), 0);
        for row in rows.iter().flatten() {
            let Row::Cells(cells) = row else { continue };
            self.widest.iter_mut().zip(cells).for_each(|(most, cell)| *most = words::width(cell).max(*most));
        }
        for ((pane, header), rows) in self.panes.iter().zip(headers).zip(rows) {
            let room = usize::from(pane.width.saturating_sub(2));
            let widths = self.widths(table.columns, room);
            let line = |row| words::column(&joined(row, table.columns, &widths), room);
            let titles = table.titles.iter().map(|title| vec![Styled::new(*title, theme.faint())]);
            words::put(buffer, header, [vec![" ".into()], line(Row::Cells(titles.collect()))].concat());
            for ((index, row), area) in shown.clone().zip(rows).zip(pane.rows()) {
                let (mut line, is_selected) = (line(row), index == self.selected);
                line.iter_mut().filter(|_| is_selected).for_each(|piece| piece.style = piece.style.bold());
                let more = match index {
                    1.. if index == shown.start => "↑",
                    _ if index + 1 == shown.end && shown.end < table.count => "↓",
                    _ => " ",
                };
                let pointer = if is_selected { Styled::new("▶", theme.accent()) } else { " ".into() };
                let more = Styled::new(more, theme.accent());
                words::put(buffer, area, [vec![pointer], line, vec![more]].concat());
            }
        }
    }

    fn scroll(&mut self, count: usize) {
        let height = self.height();
        // After a jump, the rows around the selection are worth seeing too.
        if self.selected.abs_diff(self.top + height / 2) > height / 2 + 3 {
            self.top = self.selected.saturating_sub(height / 2);
        }
        // The row above the selection may be its heading, and the one below shows what follows.
        self.top = (self.top.min(self.selected.saturating_sub(1)))
            .max((self.selected + 1 + usize::from(height > 3)).saturating_sub(height))
            .min(count.saturating_sub(height));
    }

    /// Each column first gets what it cannot do without. What is spare goes to the optional ones, and
    /// then to those that were cut.
    fn widths(&self, columns: &[Column], room: usize) -> Vec<usize> {
        let columns = || columns.iter().zip(&self.widest).enumerate();
        let least = columns().map(|(_, (column, &widest))| match column {
            Column::Fixed(cells) => *cells,
            Column::Fitted | Column::Path => widest.min(LEAST).min(room / 2),
            Column::Optional => 0,
        });
        let mut widths: Vec<usize> = least.collect();
        let mut spare =
            room.saturating_sub(LAST + widths.iter().filter(|&&w| w > 0).map(|w| w + 2).sum::<usize>());
        for (index, (column, &widest)) in columns().rev() {
            if *column == Column::Optional && widest > 0 && widest + 2 <= spare {
                (widths[index], spare) = (widest, spare - widest - 2);
            }
        }
        for (index, (column, &widest)) in columns() {
            if matches!(column, Column::Fitted | Column::Path) {
                let gain = (widest.min(room / 2) - widths[index]).min(spare);
                (widths[index], spare) = (widths[index] + gain, spare - gain);
            }
        }
        widths
    }
}

fn joined(row: Row, columns: &[Column], widths: &[usize]) -> Words {
    let cell = |(index, mut cell): (usize, Words)| {
        let Some((&column, &width)) = columns.get(index).zip(widths.get(index)) else { return cell };
        if let (Column::Path, [path]) = (column, &mut cell[..]) {
            path.text = words::tail(&path.text, width).into();
        }
        let gap = if matches!(column, Column::Fixed(_)) { " " } else { "  " };
        if width == 0 { Vec::new() } else { [words::column(&cell, width), vec![gap.into()]].concat() }
    };
    match row {
        Row::Cells(cells) => cells.into_iter().enumerate().flat_map(cell).collect(),
        Row::Across(words) => words,
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn two_panes_stay_level_and_only_rows_in_sight_are_built() {
        let (mut list, built) = (List::default(), Cell::new(0));
        let row = |index: usize, pane: usize| {
            built.set(built.get() + 1);
            let cells = [index.to_string(), "too wide to be kept".into(), ["left", "right"][pane].into()];
            match index {
                20_001 => Row::Across(vec!["⋯ 13 equal".into()]),
                _ => Row::Cells(cells.map(|cell| vec![cell.into()]).into()),
            }
        };
        let table =
            Table { columns: &[Column::Fitted, Column::Optional], titles: &[], count: 30_000, row: &row };
        list.go(Motion::Rows(20_001), table.count, |&index| index != 20_001);
        let mut buffer = Buffer::empty(Rect::new(0, 0, 30, 3));
        let panes = [Rect::new(0, 0, 15, 3), Rect::new(15, 0, 15, 3)];
        list.draw(&mut buffer, &panes, Theme { colour: false }, &table);
        let lines: Vec<String> =
            buffer.content.chunks(30).map(|row| row.iter().map(|cell| cell.symbol()).collect()).collect();
        assert_eq!(
            lines,
            [
                " ⋯ 13 equal   ↑ ⋯ 13 equal   ↑",
                "▶20002  left   ▶20002  right  ",
                " 20003  left  ↓ 20003  right ↓"
            ]
        );
        assert_eq!((built.get(), list.index_at(Position::new(20, 2))), (6, Some(20_003)));
    }
}
