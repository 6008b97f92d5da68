use ratatui::layout::{Position, Rect};

use super::{Follow, State, Tab};
use crate::source::{RawOffset, Side, char_start};
use crate::tui::draw::hex_byte_in_cell;
use crate::tui::keymap::Motion;

impl State {
    pub(super) fn click(&mut self, at: Position) {
        let (scene, geometry) = (self.scene(), self.geometry.clone());
        let within =
            |area: Rect| area.contains(at).then(|| (usize::from(at.x - area.x), usize::from(at.y - area.y)));
        if let Some(&(_, tab)) = geometry.tabs.iter().find(|(area, _)| area.contains(at)) {
            self.open_tab(tab);
        } else if let Some(index) = self.list().index_at(at).filter(|_| self.tab.is_list()) {
            self.list().selected = index;
            self.move_selection(Motion::Rows(0));
        }
        for side in Side::BOTH {
            let (view, index) = (&scene.analysis(side).text.view, side.index());
            let landed = if let Some((cell, row)) = within(geometry.text[index]) {
                let grid = self.grid(&scene);
                let row = grid.row(grid.step(self.text_top, row.cast_signed()));
                grid.offset_in_cell(row, side, self.text_left + cell)
                    .map(|offset| (view.raw_offset(offset), Follow::No))
            } else if let Some((cell, row)) = within(geometry.hex[index]) {
                let column = row * geometry.hex_width + hex_byte_in_cell(cell, geometry.hex_width);
                match self.tab {
                    Tab::Hex => scene.raw_alignment().bytes_at(self.hex_top + column)[index]
                        .map(|offset| (RawOffset::at(offset), Follow::No)),
                    _ => (geometry.hex_rows[index].get(row))
                        .map(|start| start + column % geometry.hex_width)
                        .filter(|&offset| offset < scene.analysis(side).file.raw().len())
                        .map(|offset| (RawOffset::at(offset), Follow::Centre)),
                }
            } else if let Some((cell, _)) = within(geometry.strips[index]) {
                let offset = view.len() * cell / usize::from(geometry.strips[index].width);
                Some((view.raw_offset(char_start(view.text(), offset)), Follow::Centre))
            } else {
                let (area, first) = geometry.findings[index];
                let listed = within(area)
                    .and_then(|(_, row)| self.listed_spots(&scene, side).get(first + row).copied());
                listed.into_iter().for_each(|(index, _)| self.select_spot(side, index));
                None
            };
            if let Some((offset, follow)) = landed {
                self.put(side, offset, follow);
                self.home = side;
            }
        }
    }
}
