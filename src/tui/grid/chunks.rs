//! The alignment is cut into chunks whose ends can be found without reading what comes before, and
//! a chunk is laid out whole. That makes any place in a file of any size equally quick to reach.

use memchr::memchr;

use super::{Match, TextGrid};
use crate::source::{Side, Span, char_start};

pub const CHUNK: usize = 4096;
/// How far a chunk's start moves to meet the start of a member or a word.
const NEAR: usize = 512;

fn precedes(a: [usize; 2], b: [usize; 2]) -> bool {
    a[0] <= b[0] && a[1] <= b[1]
}

impl TextGrid<'_> {
    pub(super) fn last_chunk(&self) -> usize {
        // The last chunk also takes the remainder.
        (self.alignment.columns / CHUNK).saturating_sub(1)
    }

    /// Each side's offset at the start of a chunk. A fold belongs to the chunk that it starts in, so
    /// the chunks that it covers are empty.
    pub(super) fn chunk_start(&self, chunk: usize) -> [usize; 2] {
        if chunk == 0 || chunk > self.last_chunk() {
            return self.texts.map(|text| if chunk == 0 { 0 } else { text.len() });
        }
        if let Some(&(_, start)) = self.chunk_starts.borrow().iter().find(|(known, _)| *known == chunk) {
            return start;
        }
        let [this, next] = [chunk, chunk + 1].map(|chunk| self.alignment.offsets_at(chunk * CHUNK));
        let start = match self.past_folds(this) {
            past if precedes(next, past) => past,
            _ => self.past_folds(self.row_start_near(chunk * CHUNK)),
        };
        self.chunk_starts.borrow_mut().push((chunk, start));
        start
    }

    fn past_folds(&self, mut offsets: [usize; 2]) -> [usize; 2] {
        let folds = self.folds.all();
        for fold in &folds[folds.partition_point(|fold| precedes(fold.reach, offsets))..] {
            if precedes(offsets, fold.spans.map(|span| span.start)) {
                break;
            }
            offsets = [0, 1].map(|side| offsets[side].max(fold.reach[side]));
        }
        offsets
    }

    /// A place from `column` on where a row would start anyway, if there is one in half a chunk.
    fn row_start_near(&self, column: usize) -> [usize; 2] {
        let reach = column + CHUNK / 2;
        let line_start =
            |side: usize, span: Span| Some(span.start + memchr(b'\n', span.of(self.texts[side]))? + 1);
        let word_start = |side: usize, span: Span| {
            let near = Span::sized(span.start, span.len().min(NEAR));
            let member = self.outline(side, near).next_break(near.start).filter(|&at| at <= near.end);
            member.or_else(|| Some(near.start + memchr(b' ', near.of(self.texts[side]))? + 1))
        };
        for wants_line in [true, false] {
            let start_in =
                |side, span| if wants_line { line_start(side, span) } else { word_start(side, span) };
            let segments =
                self.alignment.segments_from_column(column).take_while(|segment| segment.column < reach);
            for segment in segments.take(if wants_line { usize::MAX } else { 16 }) {
                let (from, to) = (segment.offsets_at(column), segment.offsets_at(reach));
                let spans = [0, 1].map(|side| Span::new(from[side], to[side]));
                if segment.matched == Match::Equal {
                    if let Some(start) = start_in(0, spans[0]) {
                        return [start, from[1] + start - from[0]];
                    }
                } else if segment.end_column() >= reach {
                    return [0, 1].map(|side| {
                        let character =
                            char_start(self.texts[side], from[side]).max(segment.spans[side].start);
                        line_start(side, spans[side])
                            .or_else(|| word_start(side, spans[side]))
                            .unwrap_or(character)
                    });
                }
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

    /// The last chunk up to `highest` whose start passes a test that only the first so many pass.
    pub(super) fn last_chunk_where(&self, highest: usize, passes: impl Fn([usize; 2]) -> bool) -> usize {
        // It is nearly always `highest` or the one before, so the search widens from there.
        let (mut low, mut high, mut stride) =
            (highest.min(self.last_chunk()), highest.min(self.last_chunk()), 1);
        while low > 0 && !passes(self.chunk_start(low)) {
            (high, low, stride) = (low - 1, low.saturating_sub(stride), stride * 2);
        }
        while low < high {
            let middle = high.midpoint(low + 1);
            (low, high) = if passes(self.chunk_start(middle)) { (middle, high) } else { (low, middle - 1) };
        }
        low
    }

    /// The nearest chunk before this one that is not empty.
    pub(super) fn chunk_before(&self, chunk: usize) -> Option<usize> {
        let own = self.chunk_start(chunk);
        Some(self.last_chunk_where(chunk.checked_sub(1)?, |start| start != own))
    }

    /// The nearest chunk after this one that is not empty.
    pub(super) fn chunk_after(&self, chunk: usize) -> Option<usize> {
        let end = Some(self.chunk_start(chunk + 1)).filter(|&end| end != self.texts.map(<[u8]>::len))?;
        if self.chunk_start(chunk + 2) != end {
            return Some(chunk + 1);
        }
        let [a, b] = Side::BOTH.map(|side| self.alignment.column_of(side, end[side.index()]));
        Some(self.last_chunk_where(a.max(b) / CHUNK + 1, |start| precedes(start, end)).max(chunk + 1))
    }

    /// This chunk, or if a fold has emptied it, the one that shows the fold.
    pub(super) fn filled_chunk(&self, chunk: usize) -> usize {
        let chunk = chunk.min(self.last_chunk());
        let is_empty = self.chunk_start(chunk) == self.chunk_start(chunk + 1);
        is_empty.then(|| self.chunk_before(chunk)).flatten().unwrap_or(chunk)
    }
}
