//! Rows of text. A row breaks on both sides at once, so equal bytes always stand level.
//!
//! The alignment is cut into chunks whose ends can be found without reading what comes before, and
//! a chunk is laid out whole. That makes any place in a file of any size equally quick to reach.

use std::cell::RefCell;
use std::rc::Rc;

use memchr::memchr;

use super::{Alignment, Glyph, Match};
use crate::source::{Side, Span, char_start};

const CHUNK: usize = 8192;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowAt {
    chunk: usize,
    index: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    pub spans: [Span; 2],
    pub differs: bool,
    /// For each side, whether the mark for the end of its text stands on this row.
    pub ends: [bool; 2],
    /// This row holds no text, but the notes on the row above it, whose spans it repeats.
    pub is_note: bool,
}

impl Row {
    pub fn span(&self, side: Side) -> Span {
        self.spans[side.index()]
    }

    /// True if the byte at `offset`, or the end of the text there, is on this row.
    pub fn holds(&self, side: Side, offset: usize) -> bool {
        self.span(side).contains(offset) || (self.ends[side.index()] && offset == self.span(side).end)
    }
}

pub struct TextGrid<'a> {
    pub texts: [&'a [u8]; 2],
    pub alignment: &'a Alignment,
    /// Cells in a row; `usize::MAX` to break only at line ends.
    width: usize,
    /// For each side, the sorted offsets that get a note under their row.
    notes: [Vec<usize>; 2],
    laid_out: RefCell<Vec<(usize, Rc<[Row]>)>>,
}

impl<'a> TextGrid<'a> {
    pub fn new(texts: [&'a [u8]; 2], alignment: &'a Alignment, width: usize, notes: [Vec<usize>; 2]) -> Self {
        Self { texts, alignment, width: width.max(1), notes, laid_out: RefCell::default() }
    }

    fn last_chunk(&self) -> usize {
        // The last chunk also takes the remainder, so that no chunk is empty.
        (self.alignment.columns / CHUNK).saturating_sub(1)
    }

    /// Each side's offset at the start of a chunk: a line start, if one is near.
    fn chunk_start(&self, chunk: usize) -> [usize; 2] {
        if chunk == 0 || chunk > self.last_chunk() {
            return self.texts.map(|text| if chunk == 0 { 0 } else { text.len() });
        }
        let (column, reach) = (chunk * CHUNK, chunk * CHUNK + CHUNK / 2);
        let line_start = |side: usize, from: usize, to: usize| {
            Some(from + memchr(b'\n', &self.texts[side][from..to])? + 1)
        };
        for segment in
            self.alignment.segments_from_column(column).take_while(|segment| segment.column < reach)
        {
            let (from, to) = (segment.offsets_at(column), segment.offsets_at(reach));
            if segment.matched == Match::Equal {
                if let Some(start) = line_start(0, from[0], to[0]) {
                    return [start, from[1] + start - from[0]];
                }
            } else if segment.end_column() >= reach {
                let whole_character =
                    |side: usize| char_start(self.texts[side], from[side]).max(segment.spans[side].start);
                return [0, 1].map(|side| {
                    line_start(side, from[side], to[side]).unwrap_or_else(|| whole_character(side))
                });
            }
        }
        let Some(segment) = self.alignment.segments_from_column(column).next() else {
            return self.texts.map(<[u8]>::len);
        };
        let into_character = |offset| offset - char_start(self.texts[0], offset);
        match segment.matched {
            Match::Equal => segment.offsets_at(column - into_character(segment.offsets_at(column)[0])),
            _ => segment.spans.map(|span| span.end),
        }
    }

    fn chunk(&self, chunk: usize) -> Rc<[Row]> {
        let mut laid_out = self.laid_out.borrow_mut();
        if let Some((_, rows)) = laid_out.iter().find(|(known, _)| *known == chunk) {
            return Rc::clone(rows);
        }
        let rows: Rc<[Row]> = self.lay_out(chunk).into();
        laid_out.push((chunk, Rc::clone(&rows)));
        rows
    }

    fn lay_out(&self, chunk: usize) -> Vec<Row> {
        let (start, end) = (self.chunk_start(chunk), self.chunk_start(chunk + 1));
        let ends_here =
            |side: usize| end[side] == self.texts[side].len() && (start[side] < end[side] || chunk == 0);
        let owes_end_mark = [0, 1].map(ends_here);
        let mut pen = Pen {
            grid: self,
            rows: Vec::new(),
            row: Row { spans: start.map(Span::at), ..Row::default() },
            used: [0; 2],
            is_ended: [false; 2],
            owes_end_mark,
        };
        let first_column = (chunk * CHUNK).saturating_sub(4);
        for segment in self
            .alignment
            .segments_from_column(first_column)
            .take_while(|segment| segment.column < (chunk + 2) * CHUNK)
        {
            let until = [0, 1].map(|side| segment.spans[side].end.min(end[side]));
            match segment.matched {
                Match::Equal => pen.write_equal(until[0]),
                matched => pen.write_apart(until, matched != Match::Unknown),
            }
        }
        pen.break_row();
        if pen.owes_end_mark.contains(&true) {
            pen.break_row();
        }
        pen.rows
    }

    pub fn row(&self, at: RowAt) -> Row {
        let rows = self.chunk(at.chunk.min(self.last_chunk()));
        rows[at.index.min(rows.len() - 1)]
    }

    /// The row `count` rows on, or back if it is negative; the first or last row if there is none.
    pub fn step(&self, from: RowAt, count: isize) -> RowAt {
        let mut chunk = from.chunk.min(self.last_chunk());
        let mut index = from.index.min(self.chunk(chunk).len() - 1).cast_signed() + count;
        while index < 0 && chunk > 0 {
            chunk -= 1;
            index += self.chunk(chunk).len().cast_signed();
        }
        while chunk < self.last_chunk() && index >= self.chunk(chunk).len().cast_signed() {
            index -= self.chunk(chunk).len().cast_signed();
            chunk += 1;
        }
        RowAt { chunk, index: index.max(0).cast_unsigned().min(self.chunk(chunk).len() - 1) }
    }

    pub fn rows_from(&self, top: RowAt) -> impl Iterator<Item = Row> + '_ {
        let next = |&at: &RowAt| Some(self.step(at, 1)).filter(|&next| next != at);
        std::iter::successors(Some(self.step(top, 0)), next).map(|at| self.row(at))
    }

    /// The row of a side's byte.
    pub fn locate(&self, side: Side, offset: usize) -> RowAt {
        let near = (self.alignment.column_of(side, offset) / CHUNK + 1).min(self.last_chunk());
        // The end of a text is laid out with its last byte.
        let byte = offset.min(self.texts[side.index()].len().saturating_sub(1));
        let chunk =
            (0..=near).rev().find(|&chunk| self.chunk_start(chunk)[side.index()] <= byte).unwrap_or(0);
        let rows = self.chunk(chunk);
        RowAt { chunk, index: rows.iter().position(|row| row.holds(side, offset)).unwrap_or(rows.len() - 1) }
    }

    /// One side of a row: each glyph, the cell it starts in, and the segment's match and length.
    pub fn glyphs(
        &self,
        row: Row,
        side: Side,
    ) -> impl Iterator<Item = (usize, Glyph<'a>, Match, usize)> + '_ {
        let (span, text) = (row.span(side), self.texts[side.index()]);
        let segments = self
            .alignment
            .segments_from(side, span.start)
            .take_while(move |segment| segment.span(side).start < span.end);
        let mut cell = 0;
        segments
            .flat_map(move |segment| {
                let own = segment.span(side);
                let shown = Span::new(own.start.max(span.start), own.end.min(span.end));
                Glyph::all(text, shown).map(move |glyph| (glyph, segment.matched, own.len()))
            })
            .map(move |(glyph, matched, length)| {
                cell += glyph.width;
                (cell - glyph.width, glyph, matched, length)
            })
    }

    /// Whether a side has differing bytes in `within`.
    pub fn differs(&self, side: Side, within: Span) -> bool {
        let mut segments = self
            .alignment
            .segments_from(side, within.start)
            .take_while(|segment| segment.span(side).start < within.end);
        !within.is_empty()
            && segments
                .any(|segment| matches!(segment.matched, Match::Differs(_)) && !segment.span(side).is_empty())
    }

    /// The row without those glyphs of a side that start before `cell`, and the cells that they take.
    pub fn clip_left(&self, mut row: Row, side: Side, cell: usize) -> (Row, usize) {
        let span = &mut row.spans[side.index()];
        let (text, mut skipped) = (&self.texts[side.index()][..span.end], 0);
        while let Some(glyph) = Glyph::at(text, span.start).filter(|_| skipped < cell) {
            let run = Glyph::plain_run(text, glyph.span.end, cell.saturating_sub(skipped + glyph.width));
            (span.start, skipped) = (glyph.span.end + run, skipped + glyph.width + run);
        }
        (row, skipped)
    }

    /// The cell in which the byte at `offset` is drawn; past the last glyph if it is not on the row.
    pub fn cell_of(&self, row: Row, side: Side, offset: usize) -> usize {
        self.glyphs(row, side)
            .take_while(|(_, glyph, ..)| glyph.span.end <= offset)
            .map(|(_, glyph, ..)| glyph.width)
            .sum()
    }

    /// The byte drawn in `cell`, or the row's last. `None` if the side has nothing on this row.
    pub fn offset_in_cell(&self, row: Row, side: Side, cell: usize) -> Option<usize> {
        let last = self.glyphs(row, side).take_while(|(start, ..)| *start <= cell).last();
        match last {
            Some((start, glyph, ..)) if !row.ends[side.index()] || cell < start + glyph.width => {
                Some(glyph.span.start)
            }
            _ => row.ends[side.index()].then_some(row.span(side).end),
        }
    }
}

/// Fills rows from left to right.
struct Pen<'g, 'a> {
    grid: &'g TextGrid<'a>,
    rows: Vec<Row>,
    row: Row,
    used: [usize; 2],
    /// The side's line has ended on this row.
    is_ended: [bool; 2],
    owes_end_mark: [bool; 2],
}

impl<'a> Pen<'_, 'a> {
    fn next_glyph(&self, side: usize, until: usize) -> Option<Glyph<'a>> {
        Glyph::at(&self.grid.texts[side][..until], self.row.spans[side].end)
    }

    fn has_room(&self, side: usize, width: usize) -> bool {
        !self.is_ended[side] && (self.used[side] == 0 || self.used[side] + width <= self.grid.width)
    }

    fn put(&mut self, side: usize, glyph: &Glyph) {
        self.is_ended[side] = self.grid.texts[side].get(self.row.spans[side].end) == Some(&b'\n');
        self.row.spans[side].end += glyph.span.len();
        self.used[side] += glyph.width;
    }

    /// Writes as much plain text as fits on all of `sides`, which hold the same bytes here.
    fn put_plain(&mut self, sides: &[usize], until: usize) {
        let room = |&side: &usize| {
            if self.is_ended[side] { 0 } else { self.grid.width.saturating_sub(self.used[side]) }
        };
        let most = sides.iter().map(room).min().unwrap_or(0);
        let run = Glyph::plain_run(&self.grid.texts[sides[0]][..until], self.row.spans[sides[0]].end, most);
        for &side in sides {
            self.row.spans[side].end += run;
            self.used[side] += run;
        }
    }

    fn break_row(&mut self) {
        for side in [0, 1] {
            if self.owes_end_mark[side]
                && self.row.spans[side].end == self.grid.texts[side].len()
                && self.has_room(side, 1)
            {
                (self.row.ends[side], self.owes_end_mark[side]) = (true, false);
            }
        }
        let row = self.row;
        let has_note = Side::BOTH.into_iter().any(|side| {
            let notes = &self.grid.notes[side.index()];
            notes
                .get(notes.partition_point(|&note| note < row.span(side).start))
                .is_some_and(|&note| row.holds(side, note))
        });
        self.rows.push(row);
        self.rows.extend(has_note.then_some(Row { is_note: true, ..row }));
        self.row = Row { spans: row.spans.map(|span| Span::at(span.end)), ..Row::default() };
        (self.used, self.is_ended) = ([0; 2], [false; 2]);
    }

    /// Writes bytes that both sides share, up to side A's offset `until`.
    fn write_equal(&mut self, until: usize) {
        while let Some(glyph) = self.next_glyph(0, until) {
            if !(self.has_room(0, glyph.width) && self.has_room(1, glyph.width)) {
                self.break_row();
            }
            self.put(0, &glyph);
            self.put(1, &glyph);
            self.put_plain(&[0, 1], until);
        }
    }

    /// Writes each side's own bytes, row beside row.
    fn write_apart(&mut self, until: [usize; 2], differs: bool) {
        loop {
            let mut is_blocked = false;
            for side in [0, 1] {
                while let Some(glyph) = self.next_glyph(side, until[side]) {
                    if !self.has_room(side, glyph.width) {
                        is_blocked = true;
                        break;
                    }
                    self.put(side, &glyph);
                    self.put_plain(&[side], until[side]);
                    self.row.differs |= differs;
                }
            }
            if !is_blocked {
                return;
            }
            self.break_row();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;
    use crate::diff::Diff;
    use crate::source::Cancel;
    use crate::testing::{any_transcript, seeded};

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn rows_hold_every_byte_once_across_chunks(unit in any_transcript(), other in any_transcript(), run in 0..3 * CHUNK, width in 1..90_usize) {
            let filler = |unit: &[u8], length| unit.iter().copied().cycle().take(length).collect::<Vec<u8>>();
            let a = [filler(&unit, CHUNK + 9), filler(&other, run), filler(&unit, CHUNK)].concat();
            let b = [other.clone(), filler(&unit, CHUNK + 9), filler(&unit, CHUNK + run / 2)].concat();
            let alignment = Alignment::of([a.len(), b.len()], Arc::new(Diff::of(&a, &b, &Cancel::default()).unwrap()));
            let grid = TextGrid::new([&a, &b], &alignment, width, Default::default());
            let mut ends = [0, 0];
            for (index, row) in grid.rows_from(RowAt::default()).enumerate() {
                prop_assert_eq!(row.spans.map(|span| span.start), ends);
                ends = row.spans.map(|span| span.end);
                for side in Side::BOTH.into_iter().filter(|&side| index % 97 == 0 && !row.span(side).is_empty()) {
                    prop_assert_eq!(grid.row(grid.locate(side, row.span(side).start)).spans, row.spans);
                }
            }
            prop_assert_eq!(ends, [a.len(), b.len()]);
        }
    }
}
