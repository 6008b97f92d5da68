//! Fills the rows of one chunk from left to right.

use unicode_width::UnicodeWidthStr;

use super::outline::Outline;
use super::{Glyph, Match, Row, TextGrid};
use crate::json::syntax::Token;
use crate::source::{Side, Span};

/// A longer word breaks wherever the row ends.
const LONGEST_WORD: usize = 40;

#[derive(Default)]
pub struct Chunk {
    /// Never empty.
    pub rows: Vec<Row>,
    /// For each side, in order, at least those that are in sight.
    pub tokens: [Vec<Token>; 2],
}

/// How far one side has come on the current row.
#[derive(Clone, Copy, Default)]
struct Filled {
    cells: usize,
    /// It holds more than indentation.
    has_ink: bool,
    /// Its line has ended.
    is_ended: bool,
    /// The last thing written was a fold, whose closing bracket stays beside it.
    follows_fold: bool,
}

pub struct Pen<'g, 'a> {
    grid: &'g TextGrid<'a>,
    chunk: Chunk,
    row: Row,
    filled: [Filled; 2],
    /// Of the stretch that is being written.
    outlines: [Outline; 2],
    owes_end_mark: [bool; 2],
}

/// After a space, or after a comma where there is no space.
fn starts_word(text: &[u8], at: usize) -> bool {
    at > 0 && matches!(text[at - 1], b' ' | b',') && text.get(at).is_some_and(|&byte| byte != b' ')
}

impl<'g, 'a> Pen<'g, 'a> {
    pub fn lay_out(grid: &'g TextGrid<'a>, chunk: usize) -> Chunk {
        let (start, end) = (grid.chunk_start(chunk), grid.chunk_start(chunk + 1));
        let ends_here =
            |side: usize| end[side] == grid.texts[side].len() && (start[side] < end[side] || chunk == 0);
        let mut pen = Self {
            grid,
            chunk: Chunk::default(),
            row: Row { spans: start.map(Span::at), chunk, ..Row::default() },
            filled: Default::default(),
            outlines: Default::default(),
            owes_end_mark: [0, 1].map(ends_here),
        };
        let folds = grid.folds.all();
        let first = folds.partition_point(|fold| (0..2).any(|side| fold.spans[side].start < start[side]));
        for (index, fold) in folds.iter().enumerate().skip(first) {
            if (0..2).any(|side| fold.spans[side].end > end[side]) {
                break;
            }
            pen.write_stretch(fold.spans.map(|span| span.start));
            pen.write_fold(index);
        }
        pen.write_stretch(end);
        pen.break_row();
        if pen.owes_end_mark.contains(&true) {
            pen.break_row();
        }
        pen.chunk
    }

    fn at(&self, side: usize) -> usize {
        self.row.spans[side].end
    }

    /// Writes everything up to each side's offset in `end`.
    fn write_stretch(&mut self, end: [usize; 2]) {
        let (grid, start) = (self.grid, [self.at(0), self.at(1)]);
        self.outlines =
            [0, 1].map(|side| grid.outline(side, Span::new(start[side], end[side].max(start[side]))));
        for (known, outline) in self.chunk.tokens.iter_mut().zip(&self.outlines) {
            let known_end = known.last().map_or(0, |last| last.span.end);
            known.extend(outline.tokens.iter().filter(|token| token.span.end > known_end));
        }
        let unfinished = Side::BOTH.into_iter().filter(|side| start[side.index()] < end[side.index()]);
        let Some(column) = unfinished.map(|side| grid.alignment.column_of(side, start[side.index()])).min()
        else {
            return;
        };
        for segment in grid.alignment.segments_from_column(column) {
            let until = [0, 1].map(|side| segment.spans[side].end.min(end[side]));
            let differs = matches!(segment.matched, Match::Differs(_));
            // Equal bytes go on both sides at once. Others go on each side, as far as its row takes them.
            while match segment.matched {
                Match::Equal => !self.write(&[0, 1], until[0], false),
                _ => !(self.write(&[0], until[0], differs) & self.write(&[1], until[1], differs)),
            } {
                self.break_row();
            }
            if until == end {
                break;
            }
        }
    }

    /// Writes bytes that `sides` share, up to the first side's offset `until`. False if the row must end first.
    fn write(&mut self, sides: &[usize], until: usize, differs: bool) -> bool {
        let text = &self.grid.texts[sides[0]][..until];
        while let Some(glyph) = Glyph::at(text, self.at(sides[0])) {
            if !sides.iter().all(|&side| self.takes(side, glyph.width)) {
                return false;
            }
            let first = text[glyph.span.start];
            for &side in sides {
                self.put(side, glyph.span.len(), glyph.width);
                self.filled[side].is_ended = first == b'\n';
                self.filled[side].has_ink |= !first.is_ascii_whitespace();
            }
            self.row.differs |= differs;
            self.put_plain(sides, text);
        }
        true
    }

    fn has_room(&self, side: usize, cells: usize) -> bool {
        let filled = self.filled[side];
        !filled.is_ended && (filled.cells == 0 || filled.cells + cells <= self.grid.row_cells())
    }

    /// Whether the glyph that comes next on this side belongs on this row.
    fn takes(&self, side: usize, cells: usize) -> bool {
        let (filled, at) = (self.filled[side], self.at(side));
        if !filled.has_ink || filled.follows_fold {
            return self.has_room(side, cells);
        }
        self.outlines[side].next_break(at) != Some(at)
            && self.has_room(side, self.word_cells(side).unwrap_or(cells))
    }

    /// The width of the word that starts here, with its space, if it is worth keeping whole.
    fn word_cells(&self, side: usize) -> Option<usize> {
        let (text, at) = (self.grid.texts[side], self.at(side));
        let longest = LONGEST_WORD.min(self.grid.row_cells() - self.row.indents[side]);
        if !starts_word(text, at) || self.has_room(side, longest) {
            return None;
        }
        let (end, mut cells) = (self.outlines[side].next_break(at + 1).unwrap_or(text.len()), 0);
        for glyph in Glyph::all(text, Span::new(at, end)) {
            cells += glyph.width;
            if cells > longest {
                return None;
            }
            // Scripts of wide characters have no spaces, and break anywhere.
            let is_last = matches!(text[glyph.span.start], b' ' | b'\n') || glyph.width == 2;
            if is_last || starts_word(text, glyph.span.end) {
                break;
            }
        }
        Some(cells)
    }

    fn put(&mut self, side: usize, bytes: usize, cells: usize) {
        if self.filled[side].cells == 0 {
            let indent = self.outlines[side].indent(self.grid.texts[side], self.at(side));
            self.row.indents[side] = indent.min(self.grid.width / 2);
            self.filled[side].cells = self.row.indents[side];
        }
        self.row.spans[side].end += bytes;
        self.filled[side].cells += cells;
        self.filled[side].follows_fold = false;
    }

    /// Writes plain text in one go, up to the last place where the row could have to end.
    fn put_plain(&mut self, sides: &[usize], text: &[u8]) {
        let room = |&side: &usize| {
            let (filled, at) = (self.filled[side], self.at(side));
            let before_break = self.outlines[side].next_break(at).map_or(usize::MAX, |next| next - at);
            if filled.is_ended {
                0
            } else {
                self.grid.row_cells().saturating_sub(filled.cells).min(before_break)
            }
        };
        let at = self.at(sides[0]);
        let run = Glyph::plain_run(text, at, sides.iter().map(room).min().unwrap_or(0));
        let run = (0..=run).rfind(|&length| starts_word(text, at + length)).unwrap_or(run);
        for &side in sides {
            self.put(side, run, run);
            self.filled[side].has_ink |= text[at..at + run].iter().any(|&byte| byte != b' ');
        }
    }

    fn write_fold(&mut self, index: usize) {
        let fold = &self.grid.folds.all()[index];
        let fits =
            |side: usize, cells| self.has_room(side, cells) && !(fold.is_run && self.filled[side].has_ink);
        let least = fold.label(self.grid.texts[0], 0).width();
        if self.row.fold.is_some() || !(fits(0, least) && fits(1, least)) {
            self.break_row();
        }
        // On a new row, this sets the indent.
        (0..2).filter(|&side| !fold.spans[side].is_empty()).for_each(|side| self.put(side, 0, 0));
        // A closing mark and a comma follow, with a space after them.
        let room = self.grid.row_cells().saturating_sub(self.filled[0].cells.max(self.filled[1].cells) + 3);
        let cells = fold.label(self.grid.texts[0], room).width();
        for side in (0..2).filter(|&side| !fold.spans[side].is_empty()) {
            self.put(side, fold.spans[side].len(), cells);
            (self.filled[side].has_ink, self.filled[side].follows_fold) = (true, !fold.is_run);
        }
        self.row.fold = Some((index, room));
        self.row.differs |= fold.differs;
    }

    fn break_row(&mut self) {
        for side in [0, 1] {
            if self.owes_end_mark[side]
                && self.at(side) == self.grid.texts[side].len()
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
        self.chunk.rows.push(row);
        self.chunk.rows.extend(has_note.then_some(Row { is_note: true, ..row }));
        self.row =
            Row { spans: row.spans.map(|span| Span::at(span.end)), chunk: row.chunk, ..Row::default() };
        self.filled = Default::default();
    }
}
