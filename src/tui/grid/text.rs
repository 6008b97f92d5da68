//! Rows of text. A row breaks on both sides at once, so equal bytes always stand level.

use std::cell::RefCell;
use std::rc::Rc;

use unicode_width::UnicodeWidthStr;

use super::chunks::CHUNK;
use super::outline::{Outline, indent_step};
use super::pen::{Chunk, Pen};
use super::{Alignment, Folds, Glyph, Look, Match};
use crate::json::syntax::{Syntax, Token};
use crate::source::{Side, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowAt {
    chunk: usize,
    index: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    /// They take in what a fold on this row hides.
    pub spans: [Span; 2],
    /// For each side, the cells before its first byte, which are not in the file.
    pub indents: [usize; 2],
    pub differs: bool,
    /// For each side, whether the mark for the end of its text stands on this row.
    pub ends: [bool; 2],
    /// This row holds no text, but the notes on the row above it, whose spans it repeats.
    pub is_note: bool,
    /// An index into the grid's folds, and the cells that its label may take.
    pub(super) fold: Option<(usize, usize)>,
    pub(super) chunk: usize,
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
    /// Cells in sight.
    pub(super) width: usize,
    wraps: bool,
    syntax: [Option<&'a Syntax>; 2],
    /// For each side, the cells that a level is indented by; 0 unless the layout is structured.
    pub steps: [usize; 2],
    pub(super) folds: Folds,
    /// For each side, the sorted offsets that get a note under their row.
    pub(super) notes: [Vec<usize>; 2],
    pub(super) chunk_starts: RefCell<Vec<(usize, [usize; 2])>>,
    laid_out: RefCell<Vec<(usize, Rc<Chunk>)>>,
}

impl<'a> TextGrid<'a> {
    /// The bytes as they lie, wrapped at words.
    pub fn new(texts: [&'a [u8]; 2], alignment: &'a Alignment, width: usize, notes: [Vec<usize>; 2]) -> Self {
        Self {
            texts,
            alignment,
            width: width.max(1),
            wraps: true,
            syntax: [None; 2],
            steps: [0; 2],
            folds: Folds::default(),
            notes,
            chunk_starts: RefCell::default(),
            laid_out: RefCell::default(),
        }
    }

    pub fn wrapping(self, wraps: bool) -> Self {
        Self { wraps, ..self }
    }

    /// Knows the tokens. With `structure`, which is the folds to show, it also indents by them.
    pub fn with_syntax(self, syntax: [Option<&'a Syntax>; 2], structure: Option<Folds>) -> Self {
        let step =
            |side: usize| Some(indent_step(syntax[side].filter(|_| structure.is_some())?, self.texts[side]));
        Self {
            syntax,
            steps: [0, 1].map(|side| step(side).unwrap_or(0)),
            folds: structure.unwrap_or_default(),
            ..self
        }
    }

    pub(super) fn row_cells(&self) -> usize {
        if self.wraps { self.width } else { usize::MAX }
    }

    pub(super) fn outline(&self, side: usize, within: Span) -> Outline {
        match (self.syntax[side], self.steps[side]) {
            (None, _) => Outline::default(),
            (Some(syntax), 0) => Outline::flat(syntax, within),
            (Some(syntax), step) => Outline::structured(syntax, self.texts[side], within, self.width, step),
        }
    }

    fn chunk(&self, chunk: usize) -> Rc<Chunk> {
        let mut laid_out = self.laid_out.borrow_mut();
        if let Some((_, known)) = laid_out.iter().find(|(known, _)| *known == chunk) {
            return Rc::clone(known);
        }
        let new = Rc::new(Pen::lay_out(self, chunk));
        laid_out.push((chunk, Rc::clone(&new)));
        new
    }

    pub fn row(&self, at: RowAt) -> Row {
        let rows = &self.chunk(self.filled_chunk(at.chunk)).rows;
        rows[at.index.min(rows.len() - 1)]
    }

    /// The row `count` rows on, or back if it is negative; the first or last row if there is none.
    pub fn step(&self, from: RowAt, count: isize) -> RowAt {
        let rows = |chunk| self.chunk(chunk).rows.len().cast_signed();
        let mut chunk = self.filled_chunk(from.chunk);
        let mut index = from.index.cast_signed().min(rows(chunk) - 1) + count;
        while index < 0
            && let Some(before) = self.chunk_before(chunk)
        {
            (chunk, index) = (before, index + rows(before));
        }
        while index >= rows(chunk)
            && let Some(after) = self.chunk_after(chunk)
        {
            (chunk, index) = (after, index - rows(chunk));
        }
        RowAt { chunk, index: index.clamp(0, rows(chunk) - 1).cast_unsigned() }
    }

    pub fn rows_from(&self, top: RowAt) -> impl Iterator<Item = Row> + '_ {
        let next = |&at: &RowAt| Some(self.step(at, 1)).filter(|&next| next != at);
        std::iter::successors(Some(self.step(top, 0)), next).map(|at| self.row(at))
    }

    /// The row of a side's byte.
    pub fn locate(&self, side: Side, offset: usize) -> RowAt {
        let near = self.alignment.column_of(side, offset) / CHUNK + 1;
        // The end of a text is laid out with its last byte.
        let chunk = self.texts[side.index()]
            .len()
            .checked_sub(1)
            .map_or(0, |last| self.last_chunk_where(near, |start| start[side.index()] <= offset.min(last)));
        let rows = &self.chunk(chunk).rows;
        RowAt { chunk, index: rows.iter().position(|row| row.holds(side, offset)).unwrap_or(rows.len() - 1) }
    }

    /// The tokens that touch one side of a row.
    pub fn tokens(&self, row: Row, side: Side) -> Vec<Token> {
        let (all, span) = (&self.chunk(row.chunk).tokens[side.index()], row.span(side));
        let first = all.partition_point(|token| token.span.end <= span.start);
        all[first..].iter().take_while(|token| token.span.start < span.end).copied().collect()
    }

    /// The label that stands for what a fold hides of one side of a row.
    fn label(&self, row: Row, side: Side) -> Option<(Glyph<'a>, Match, usize)> {
        let (index, room) = row.fold?;
        let fold = &self.folds.all()[index];
        let span = Some(fold.spans[side.index()]).filter(|span| !span.is_empty())?;
        let label = fold.label(self.texts[0], room);
        let glyph = Glyph { span, width: label.width(), symbol: label.into(), look: Look::Fold };
        Some((glyph, if fold.differs { Match::Differs(0) } else { Match::Equal }, 0))
    }

    /// One side of a row: each glyph, the cell it starts in, and the segment's match and length.
    pub fn glyphs(
        &self,
        row: Row,
        side: Side,
    ) -> impl Iterator<Item = (usize, Glyph<'a>, Match, usize)> + '_ {
        let (span, text, label) = (row.span(side), self.texts[side.index()], self.label(row, side));
        let glyphs_in = move |span: Span| {
            let segments = self.alignment.segments_from(side, span.start);
            segments.take_while(move |segment| segment.span(side).start < span.end).flat_map(move |segment| {
                let own = segment.span(side);
                let shown = Span::new(own.start.max(span.start), own.end.min(span.end));
                Glyph::all(text, shown).map(move |glyph| (glyph, segment.matched, own.len()))
            })
        };
        let hidden = label.as_ref().map(|(glyph, ..)| glyph.span);
        let before = glyphs_in(Span::new(span.start, hidden.map_or(span.end, |hidden| hidden.start)));
        let after = hidden.into_iter().flat_map(move |hidden| glyphs_in(Span::new(hidden.end, span.end)));
        let mut cell = row.indents[side.index()];
        before.chain(label).chain(after).map(move |(glyph, matched, length)| {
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

    /// The row without a side's indent and those of its glyphs that start before `cell`, and the cells that they take.
    pub fn clip_left(&self, mut row: Row, side: Side, cell: usize) -> (Row, usize) {
        let end = self.label(row, side).map_or(row.span(side).end, |(label, ..)| label.span.start);
        let (span, text) = (&mut row.spans[side.index()], &self.texts[side.index()][..end]);
        let mut skipped = std::mem::take(&mut row.indents[side.index()]);
        while let Some(glyph) = Glyph::at(text, span.start).filter(|_| skipped < cell) {
            let run = Glyph::plain_run(text, glyph.span.end, cell.saturating_sub(skipped + glyph.width));
            (span.start, skipped) = (glyph.span.end + run, skipped + glyph.width + run);
        }
        (row, skipped)
    }

    /// The cell in which the byte at `offset` is drawn; past the last glyph if it is not on the row.
    pub fn cell_of(&self, row: Row, side: Side, offset: usize) -> usize {
        let before = self.glyphs(row, side).take_while(|(_, glyph, ..)| glyph.span.end <= offset);
        before.last().map_or(row.indents[side.index()], |(cell, glyph, ..)| cell + glyph.width)
    }

    /// The byte drawn in `cell`, or the row's nearest. `None` if the side has nothing on this row.
    pub fn offset_in_cell(&self, row: Row, side: Side, cell: usize) -> Option<usize> {
        let cell = cell.max(row.indents[side.index()]);
        let last = self.glyphs(row, side).take_while(|(start, ..)| *start <= cell).last();
        match last {
            Some((start, glyph, ..)) if !row.ends[side.index()] || cell < start + glyph.width => {
                Some(glyph.span.start)
            }
            _ => row.ends[side.index()].then_some(row.span(side).end),
        }
    }
}
