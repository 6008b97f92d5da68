//! Moving the one byte cursor that all tabs share.

use super::{Follow, Scene, State, Tab};
use crate::source::{RawOffset, Side, char_start, grouped};
use crate::tui::grid::{Alignment, Match, Segment};

impl State {
    /// Puts the cursor on a raw byte.
    pub(super) fn put(&mut self, side: Side, offset: RawOffset, follow: Follow) {
        (self.side, self.offset, self.follow, self.aim, self.is_untouched) =
            (side, offset, follow, None, false);
        self.reveal_cursor();
    }

    /// Like [`Self::put`] after a search or a choice, so on a tab that shows bytes.
    pub(super) fn jump(&mut self, side: Side, offset: RawOffset) {
        self.put(side, offset, Follow::Centre);
        self.home = side;
        if self.tab.is_list() {
            self.tab = Tab::Text;
        }
    }

    /// The Hex tab works on the raw files, and the others on the texts.
    fn alignment<'a>(&self, scene: &'a Scene) -> &'a Alignment {
        if self.tab == Tab::Hex { scene.raw_alignment() } else { scene.text_alignment() }
    }

    fn to_raw(&self, scene: &Scene, side: Side, offset: usize) -> RawOffset {
        if self.tab == Tab::Hex {
            RawOffset::at(offset)
        } else {
            scene.analysis(side).text.view.raw_offset(offset)
        }
    }

    fn column(&self, scene: &Scene) -> usize {
        let offset = if self.tab == Tab::Hex { self.offset.0 } else { self.text_offset(scene) };
        self.alignment(scene).column_of(self.side, offset)
    }

    /// Takes the user's side if `offset_on` finds a byte there, else the other.
    fn land(&mut self, scene: &Scene, follow: Follow, offset_on: impl Fn(Side) -> Option<usize>) {
        let mut sides =
            [self.home, self.home.other()].into_iter().filter(|side| scene.sides().contains(side));
        if let Some((side, offset)) = sides.find_map(|side| Some((side, offset_on(side)?))) {
            self.put(side, self.to_raw(scene, side, offset), follow);
        }
    }

    fn land_in_column(&mut self, scene: &Scene, column: usize) {
        let alignment = scene.raw_alignment();
        let bytes = alignment.bytes_at(column.min(alignment.columns));
        self.land(scene, Follow::Near, |side| bytes[side.index()]);
    }

    pub(super) fn move_rows(&mut self, count: isize) {
        let scene = self.scene();
        if self.tab == Tab::Hex {
            let (column, width) = (self.column(&scene), self.geometry.hex_width);
            return self.land_in_column(
                &scene,
                (column / width).saturating_add_signed(count) * width + column % width,
            );
        }
        let (grid, offset) = (self.grid(&scene), self.text_offset(&scene));
        let from = grid.locate(self.side, offset);
        let aim = self.aim.unwrap_or_else(|| grid.cell_of(grid.row(from), self.side, offset));
        let mut to = grid.step(from, count);
        if grid.row(to).is_note {
            to = grid.step(to, count.signum());
        }
        self.land(&scene, Follow::Near, |side| grid.offset_in_cell(grid.row(to), side, aim));
        self.aim = Some(aim);
    }

    pub(super) fn scroll(&mut self, rows: isize) {
        let scene = self.scene();
        match self.tab {
            Tab::Hex => {
                self.hex_top =
                    self.hex_top.saturating_add_signed(rows * self.geometry.hex_width.cast_signed())
            }
            _ => self.text_top = self.grid(&scene).step(self.text_top, rows),
        }
        (self.follow, self.is_untouched) = (Follow::No, false);
    }

    pub(super) fn move_sideways(&mut self, forward: bool) {
        let scene = self.scene();
        let (text, at) = (scene.texts()[self.side.index()], self.text_offset(&scene));
        let hidden = |at| self.folds(&scene)?.around(self.side, at);
        let before = char_start(text, at.saturating_sub(1));
        let offset = match (self.tab, forward) {
            (Tab::Hex, true) => (self.offset.0 + 1).min(scene.analysis(self.side).file.raw().len()),
            (Tab::Hex, false) => self.offset.0.saturating_sub(1),
            // One character at a time, so that the status line can name a combining mark.
            (_, true) => hidden(at).unwrap_or(crate::source::char_span(text, char_start(text, at))).end,
            (_, false) => hidden(before).map_or(before, |hidden| hidden.start),
        };
        self.put(self.side, self.to_raw(&scene, self.side, offset), Follow::Near);
        self.home = self.side;
    }

    pub(super) fn move_to_row_edge(&mut self, end: bool) {
        let scene = self.scene();
        if self.tab == Tab::Hex {
            let (column, width) = (self.column(&scene), self.geometry.hex_width);
            return self.land_in_column(&scene, column - column % width + if end { width - 1 } else { 0 });
        }
        let grid = self.grid(&scene);
        let row = grid.row(grid.locate(self.side, self.text_offset(&scene)));
        let last = grid.glyphs(row, self.side).last().filter(|_| end);
        let offset = last.map_or(row.span(self.side).start, |(_, glyph, ..)| glyph.span.start);
        self.put(self.side, self.to_raw(&scene, self.side, offset), Follow::Near);
    }

    /// The last byte is the end of a file, as in a pager.
    pub(super) fn move_to_edge(&mut self, end: bool) {
        let scene = self.scene();
        let (side, text) = (self.home, scene.texts()[self.home.index()]);
        let offset = match (end, self.tab) {
            (false, _) => 0,
            (true, Tab::Hex) => scene.analysis(side).file.raw().len().saturating_sub(1),
            (true, _) => char_start(text, text.len().saturating_sub(1)),
        };
        self.put(side, self.to_raw(&scene, side, offset), Follow::Centre);
    }

    pub(super) fn switch_side(&mut self) {
        let (scene, other) = (self.scene(), self.side.other());
        if scene.comparison().is_none() {
            return self.say("There is one file; give two to compare them.");
        }
        let level = self.alignment(&scene).offsets_at(self.column(&scene))[other.index()];
        let offset = match self.twins[other.index()] {
            Some(twin) => scene.analysis(other).to_raw(twin).start,
            None => self.to_raw(&scene, other, level),
        };
        self.put(other, offset, Follow::Near);
        (self.home, self.parser_list) = (other, Default::default());
    }

    /// The index of the hunk under the cursor, and how many there are.
    pub fn difference(&self, scene: &Scene) -> Option<(Option<usize>, usize)> {
        let alignment = self.alignment(scene);
        let here =
            alignment.segments_from_column(self.column(scene)).next().and_then(|segment| {
                match segment.matched {
                    Match::Differs(index) => Some(index),
                    _ => None,
                }
            });
        Some((here, alignment.diff()?.len()))
    }

    fn land_on(&mut self, scene: &Scene, hunk: Segment) {
        self.land(scene, Follow::Centre, |side| {
            Some(hunk.span(side)).filter(|span| !span.is_empty()).map(|span| span.start)
        });
    }

    pub(super) fn go_to_difference(&mut self, forward: bool) {
        let scene = self.scene();
        if scene.comparison().is_none() {
            return self.say("There is one file, so there are no differences; e visits its findings.");
        }
        if self.tab.is_list() {
            self.tab = Tab::Text;
        }
        // Files that differ only in their encoding or wrapper have equal texts.
        if scene.text_alignment().diff().is_some_and(|diff| diff.is_empty())
            && scene.raw_alignment().diff().is_some_and(|diff| !diff.is_empty())
        {
            self.tab = Tab::Hex;
        }
        let alignment = self.alignment(&scene);
        match (alignment.hunk_beyond(self.column(&scene), forward), alignment.outermost_hunk(forward)) {
            (Some(hunk), _) => self.land_on(&scene, hunk),
            (None, Some(hunk)) => {
                self.land_on(&scene, hunk);
                self.say(if forward {
                    "Back at the first difference."
                } else {
                    "Back at the last difference."
                });
            }
            _ => self.say(if alignment.diff().is_some() {
                "There are no differences."
            } else {
                "Still comparing."
            }),
        }
    }

    /// The spot that the headline is about.
    fn lead(&self, scene: &Scene) -> Option<(Side, usize)> {
        let first = scene.explained().and_then(crate::report::PairReport::troubled_side).unwrap_or(self.home);
        let lead_of = |side| Some((side, self.spots(scene, side).iter().position(|spot| spot.leads)?));
        lead_of(first).or_else(|| lead_of(first.other()))
    }

    /// The first press goes to the culprit; later ones visit the other findings of both sides in turn.
    pub(super) fn go_to_finding(&mut self, forward: bool) {
        let scene = self.scene();
        let all: Vec<(Side, usize)> = Side::BOTH
            .into_iter()
            .flat_map(|side| (0..self.spots(&scene, side).len()).map(move |index| (side, index)))
            .collect();
        let step = if forward { 1 } else { all.len().saturating_sub(1) };
        let target = match self.spot.and_then(|last| all.iter().position(|&spot| spot == last)) {
            Some(last) => Some(all[(last + step) % all.len()]),
            None => self.lead(&scene).or(all.first().copied()),
        };
        match target {
            Some((side, index)) => self.select_spot(side, index),
            None => self.say(if scene.is_busy() { "Still parsing." } else { "There are no findings." }),
        }
    }

    pub(super) fn select_spot(&mut self, side: Side, index: usize) {
        let scene = self.scene();
        let spots = self.spots(&scene, side);
        if let Some(spot) = spots.get(index) {
            self.jump(side, spot.raw.start);
            self.spot = Some((side, index));
            self.say(format!("{} of {} · {}", grouped(index + 1), grouped(spots.len()), spot.message));
        }
    }

    /// The culprit, unless it is mere prose or a fence that both sides share; else the first difference.
    pub(super) fn go_where_the_answer_points(&mut self) {
        let scene = self.scene();
        let hunk = self.alignment(&scene).outermost_hunk(true);
        let lead = self.lead(&scene).map(|(side, index)| (side, &self.spots(&scene, side)[index]));
        let is_news = |&(side, spot): &(Side, &super::Spot)| {
            let is_shared = self.spots(&scene, side.other()).iter().any(|other| other.kind == spot.kind);
            hunk.is_none() || (self.stepped.is_none() && (self.is_reviewing() || !is_shared))
        };
        match (lead.filter(is_news), hunk) {
            (Some((side, spot)), _) => self.put(side, spot.raw.start, Follow::Centre),
            (None, Some(hunk)) => self.land_on(&scene, hunk),
            (None, None) => {
                self.put(self.side, scene.analysis(self.side).text.view.raw_offset(0), Follow::Centre)
            }
        }
        self.home = self.side;
    }
}
