//! Two texts on one ruler. A column holds a byte of each side, or a byte and a gap.

use std::sync::Arc;

use crate::diff::Diff;
use crate::source::{Side, Span};

/// One checkpoint per this many hunks: a diff may have tens of millions.
const STRIDE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    Equal,
    /// The hunk with this index.
    Differs(usize),
    /// There is one text, or the diff is not ready.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub column: usize,
    pub spans: [Span; 2],
    pub matched: Match,
}

impl Segment {
    pub fn span(&self, side: Side) -> Span {
        self.spans[side.index()]
    }

    pub fn end_column(&self) -> usize {
        self.column + self.spans[0].len().max(self.spans[1].len())
    }

    /// Each side's offset at `column`; in a gap, that of its next byte.
    pub fn offsets_at(&self, column: usize) -> [usize; 2] {
        self.spans.map(|span| span.end.min(span.start + column.saturating_sub(self.column)))
    }
}

/// The start of the equal run before a hunk.
#[derive(Clone, Copy, Debug, Default)]
struct Checkpoint {
    column: usize,
    offsets: [usize; 2],
}

#[derive(Debug)]
pub struct Alignment {
    lengths: [usize; 2],
    diff: Option<Arc<Diff>>,
    checkpoints: Vec<Checkpoint>,
    pub columns: usize,
}

impl Alignment {
    /// Both sides from their first byte, with nothing marked.
    pub fn unaligned(lengths: [usize; 2]) -> Self {
        Self {
            lengths,
            diff: None,
            checkpoints: vec![Checkpoint::default()],
            columns: lengths[0].max(lengths[1]),
        }
    }

    pub fn of(lengths: [usize; 2], diff: Arc<Diff>) -> Self {
        let mut alignment = Self { diff: Some(diff), ..Self::unaligned(lengths) };
        let (mut checkpoints, mut columns) = (alignment.checkpoints.clone(), 0);
        for segment in alignment.after_checkpoint(0) {
            columns = segment.end_column();
            if matches!(segment.matched, Match::Differs(index) if (index + 1) % STRIDE == 0) {
                checkpoints.push(Checkpoint { column: columns, offsets: segment.spans.map(|span| span.end) });
            }
        }
        (alignment.checkpoints, alignment.columns) = (checkpoints, columns);
        alignment
    }

    pub fn diff(&self) -> Option<&Diff> {
        self.diff.as_deref()
    }

    fn after_checkpoint(&self, index: usize) -> impl Iterator<Item = Segment> + '_ {
        let Checkpoint { mut column, mut offsets } = self.checkpoints[index];
        let first = index * STRIDE;
        let hunks = self.diff.iter().flat_map(move |diff| diff.iter_from(first).zip(first..));
        let rest = if self.diff.is_some() { Match::Equal } else { Match::Unknown };
        let ends = hunks.flat_map(|(hunk, index)| {
            [([hunk.a.start, hunk.b.start], Match::Equal), ([hunk.a.end, hunk.b.end], Match::Differs(index))]
        });
        ends.chain([(self.lengths, rest)]).filter_map(move |(end, matched)| {
            let segment =
                Segment { column, spans: [0, 1].map(|side| Span::new(offsets[side], end[side])), matched };
            (column, offsets) = (segment.end_column(), end);
            (column > segment.column).then_some(segment)
        })
    }

    /// The segments from the one that holds `column`.
    pub fn segments_from_column(&self, column: usize) -> impl Iterator<Item = Segment> + '_ {
        let index = self.checkpoints.partition_point(|checkpoint| checkpoint.column <= column) - 1;
        self.after_checkpoint(index).skip_while(move |segment| segment.end_column() <= column)
    }

    /// The segments from the one that holds a side's byte at `offset`.
    pub fn segments_from(&self, side: Side, offset: usize) -> impl Iterator<Item = Segment> + '_ {
        let index =
            self.checkpoints.partition_point(|checkpoint| checkpoint.offsets[side.index()] <= offset) - 1;
        self.after_checkpoint(index).skip_while(move |segment| segment.span(side).end <= offset)
    }

    /// The end of a side is the column after that of its last byte.
    pub fn column_of(&self, side: Side, offset: usize) -> usize {
        let byte = offset.min(self.lengths[side.index()].saturating_sub(1));
        let segment = self.segments_from(side, byte).next();
        segment.map_or(0, |segment| segment.column + offset.min(byte + 1) - segment.span(side).start)
    }

    pub fn offsets_at(&self, column: usize) -> [usize; 2] {
        self.segments_from_column(column).next().map_or(self.lengths, |segment| segment.offsets_at(column))
    }

    /// Each side's byte in `column`, or its end; `None` where it has a gap.
    pub fn bytes_at(&self, column: usize) -> [Option<usize>; 2] {
        let offsets = self.offsets_at(column);
        Side::BOTH
            .map(|side| Some(offsets[side.index()]).filter(|&offset| self.column_of(side, offset) == column))
    }

    /// The first hunk that starts after `column`, or the last that starts before it.
    pub fn hunk_beyond(&self, column: usize, forward: bool) -> Option<Segment> {
        let is_hunk = |segment: &Segment| matches!(segment.matched, Match::Differs(_));
        if forward {
            return self
                .segments_from_column(column)
                .find(|segment| is_hunk(segment) && segment.column > column);
        }
        let index =
            self.checkpoints.partition_point(|checkpoint| checkpoint.column <= column).saturating_sub(2);
        self.after_checkpoint(index).take_while(|segment| segment.column < column).filter(is_hunk).last()
    }

    /// The first hunk, or the last.
    pub fn outermost_hunk(&self, first: bool) -> Option<Segment> {
        if first {
            self.after_checkpoint(0).find(|segment| matches!(segment.matched, Match::Differs(_)))
        } else {
            self.hunk_beyond(self.columns, false)
        }
    }
}
