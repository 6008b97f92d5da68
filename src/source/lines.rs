use std::fmt;
use std::sync::OnceLock;

use bytes::Bytes;
use memchr::{memchr, memchr_iter, memrchr};

use super::{BOM, Span};

/// The index keeps one position per block, so its size does not depend on the number of lines.
const BLOCK: usize = 1 << 14;

/// The rest of the line from `at`, without its LF or CRLF, and the start of the next line.
pub fn line_at(text: &[u8], at: usize) -> (Span, usize) {
    let end = memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
    (Span::new(at, end - usize::from(text[at..end].ends_with(b"\r"))), text.len().min(end + 1))
}

/// The lines from `start` that are not blank, each with its number in `text`, trimmed and without a BOM.
pub fn filled_lines(text: &[u8], start: usize) -> impl Iterator<Item = (usize, Span)> {
    let next = |&(_, next): &(Span, usize)| (next < text.len()).then(|| line_at(text, next));
    let lines = std::iter::successors(Some(line_at(text, start)), next).map(|(line, _)| {
        let mark = if line.of(text).starts_with(BOM) { BOM.len() } else { 0 };
        Span::new(line.start + mark, line.end).trimmed(text)
    });
    (1 + bytecount::count(&text[..start], b'\n')..).zip(lines).filter(|(_, line)| !line.is_empty())
}

/// Both count from 1. A line ends at LF; a column counts characters, and each invalid byte as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    const FIRST: Self = Self { line: 1, column: 1 };

    fn after(self, text: &[u8]) -> Self {
        match memrchr(b'\n', text) {
            Some(last) => Self {
                line: self.line + bytecount::count(text, b'\n'),
                column: 1 + count_characters(&text[last + 1..]),
            },
            None => Self { column: self.column + count_characters(text), ..self },
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

fn count_characters(text: &[u8]) -> usize {
    if simdutf8::basic::from_utf8(text).is_ok() {
        return bytecount::num_chars(text);
    }
    text.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum()
}

/// Turns offsets into positions and back. The first block answers without building the index.
#[derive(Debug)]
pub struct LineIndex {
    text: Bytes,
    marks: OnceLock<Vec<(usize, Position)>>,
}

impl LineIndex {
    pub fn new(text: Bytes) -> Self {
        Self { text, marks: OnceLock::new() }
    }

    fn marks(&self) -> &[(usize, Position)] {
        self.marks.get_or_init(|| {
            let mut last = (0, Position::FIRST);
            let mut marks = vec![last];
            for block_start in (BLOCK..self.text.len()).step_by(BLOCK) {
                let at = super::char_start(&self.text, block_start);
                last = (at, last.1.after(&self.text[last.0..at]));
                marks.push(last);
            }
            marks
        })
    }

    /// The position of the character that holds byte `offset`.
    pub fn position(&self, offset: usize) -> Position {
        let offset = super::char_start(&self.text, offset.min(self.text.len()));
        let (from, position) = if offset < BLOCK {
            (0, Position::FIRST)
        } else {
            let marks = self.marks();
            marks[marks.partition_point(|&(at, _)| at <= offset) - 1]
        };
        position.after(&self.text[from..offset])
    }

    /// The offset of `target`, held to the end of its line. `None` if there is no such line.
    pub fn offset(&self, target: Position) -> Option<usize> {
        let marks = self.marks();
        let index = marks.partition_point(|&(_, position)| position <= target);
        let (mut at, mut position) = marks[index.checked_sub(1)?];
        if let Some(skipped) = (target.line - position.line).checked_sub(1) {
            at += memchr_iter(b'\n', &self.text[at..]).nth(skipped)? + 1;
            position.column = 1;
        }
        while position.column < target.column && self.text.get(at).is_some_and(|&byte| byte != b'\n') {
            at = super::char_span(&self.text, at).end;
            position.column += 1;
        }
        Some(at)
    }
}

/// How many lines end in each way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineEndings {
    pub lf: usize,
    pub crlf: usize,
    pub cr: usize,
    pub final_newline: bool,
}

impl LineEndings {
    pub fn of(text: &[u8]) -> Self {
        let (mut crlf, mut cr) = (0, 0);
        for at in memchr_iter(b'\r', text) {
            if text.get(at + 1) == Some(&b'\n') { crlf += 1 } else { cr += 1 }
        }
        let final_newline = matches!(text.last(), Some(b'\n' | b'\r'));
        Self { lf: bytecount::count(text, b'\n') - crlf, crlf, cr, final_newline }
    }

    /// `LF`, `CRLF`, `CR`, `mixed` or `none`.
    pub fn label(self) -> &'static str {
        match (self.lf, self.crlf, self.cr) {
            (0, 0, 0) => "none",
            (_, 0, 0) => "LF",
            (0, _, 0) => "CRLF",
            (0, 0, _) => "CR",
            _ => "mixed",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_characters_across_blocks() {
        let text = format!("a\r\n{}x\nend", "é😀".repeat(BLOCK));
        let x = text.find('x').unwrap();
        let index = LineIndex::new(text.into());
        let position = Position { line: 2, column: 2 * BLOCK + 1 };
        assert_eq!(index.position(x), position);
        assert_eq!(index.offset(position), Some(x));
        assert_eq!(index.offset(Position { line: 1, column: 99 }), Some(2));
        assert_eq!(index.offset(Position { line: 3, column: 2 }), Some(x + 3));
        assert_eq!(index.offset(Position { line: 4, column: 1 }), None);
    }

    #[test]
    fn blank_lines_are_passed_over_but_counted() {
        let text = "skipped\n\u{feff}a\r\n \n b".as_bytes();
        let lines: Vec<_> = filled_lines(text, 8).map(|(number, line)| (number, line.of(text))).collect();
        assert_eq!(lines, [(2, &b"a"[..]), (4, b"b")]);
    }

    #[test]
    fn an_invalid_byte_is_one_column() {
        let index = LineIndex::new(Bytes::from_static(b"\x80\xe2\x82x"));
        assert_eq!(index.position(3).column, 4);
    }

    #[test]
    fn line_endings_are_counted_apart() {
        let endings = LineEndings::of(b"a\r\nb\nc\rd");
        assert_eq!(endings, LineEndings { lf: 1, crlf: 1, cr: 1, final_newline: false });
    }
}
