//! Fitting our own sentences into cells. What does not fit ends in `…`, so nothing is cut silently.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::source::Printable;

/// A piece of a line. Its text is escaped on the way in, so nothing that is drawn can act on the terminal.
#[derive(Clone, Debug)]
pub struct Styled {
    pub text: Printable,
    pub style: Style,
    is_unbroken: bool,
}

impl Styled {
    pub fn new(text: impl Into<Printable>, style: Style) -> Self {
        Self { text: text.into(), style, is_unbroken: false }
    }

    pub fn raw(text: impl Into<Printable>) -> Self {
        Self::new(text, Style::new())
    }

    /// A line does not break at its spaces.
    pub fn unbroken(self) -> Self {
        Self { is_unbroken: true, ..self }
    }

    pub fn width(&self) -> usize {
        self.text.width()
    }

    fn characters(&self) -> impl Iterator<Item = (char, Style)> {
        let marked = |character| if self.is_unbroken && character == ' ' { NO_BREAK } else { character };
        self.text.chars().map(move |character| (marked(character), self.style))
    }
}

impl<T: Into<Printable>> From<T> for Styled {
    fn from(text: T) -> Self {
        Self::raw(text)
    }
}

pub type Words = Vec<Styled>;

/// Stands for a space of an unbroken piece while wrapping. No printable text holds one.
const NO_BREAK: char = '\u{a0}';

fn cells(character: char) -> usize {
    character.width().unwrap_or(0)
}

pub fn width(words: &[Styled]) -> usize {
    words.iter().map(Styled::width).sum()
}

/// Breaks at spaces where it can, into at most `most` lines.
pub fn wrap(words: &[Styled], width: usize, most: usize) -> Vec<Words> {
    let characters: Vec<(char, Style)> = words.iter().flat_map(Styled::characters).collect();
    let (mut lines, mut rest) = (Vec::new(), &characters[..]);
    let fitting = |rest: &[(char, Style)], width: usize| {
        rest.iter()
            .scan(0, |used, &(character, _)| {
                *used += cells(character);
                Some(*used)
            })
            .take_while(|&used| used <= width)
            .count()
    };
    while !rest.is_empty() && lines.len() < most && width > 0 {
        let mut end = fitting(rest, width).max(1);
        let is_cut = end < rest.len() && lines.len() + 1 == most;
        if is_cut {
            end = fitting(rest, width - 1);
        } else if end < rest.len() {
            let word_fits = |space: &usize| {
                *space > 0 && rest[space + 1..].iter().take_while(|cell| cell.0 != ' ').nth(width).is_none()
            };
            end = rest[..=end].iter().rposition(|cell| cell.0 == ' ').filter(word_fits).unwrap_or(end);
        }
        let shown = |cell: &(char, Style)| if cell.0 == NO_BREAK { ' ' } else { cell.0 };
        let runs = rest[..end].chunk_by(|a, b| a.1 == b.1);
        let mut line: Words =
            runs.map(|run| Styled::new(run.iter().map(shown).collect::<String>(), run[0].1)).collect();
        line.extend(is_cut.then(|| Styled::new("…", rest[end].1)));
        lines.push(line);
        rest = &rest[end..];
        rest = &rest[rest.iter().take_while(|cell| cell.0 == ' ').count()..];
    }
    lines
}

/// Exactly `cells` wide: cut or padded.
pub fn column(words: &[Styled], cells: usize) -> Words {
    let mut line = wrap(words, cells, 1).pop().unwrap_or_default();
    line.push(Styled::raw(" ".repeat(cells.saturating_sub(width(&line)))));
    line
}

/// The end of `text`, which for a path says the most.
pub fn tail(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let start = text
        .char_indices()
        .rev()
        .take_while(|&(_, character)| {
            used += cells(character);
            used <= width
        })
        .last();
    format!("…{}", &text[start.map_or(text.len(), |(at, _)| at)..])
}

/// Writes one line at the top of `area`.
pub fn put(buffer: &mut Buffer, area: Rect, words: Words) {
    put_lines(buffer, area, wrap(&words, area.width.into(), 1));
}

pub fn put_lines(buffer: &mut Buffer, area: Rect, lines: impl IntoIterator<Item = Words>) {
    for (row, line) in area.intersection(buffer.area).rows().zip(lines) {
        let pieces = line.into_iter().map(|piece| Span::styled(piece.text, piece.style));
        buffer.set_line(row.x, row.y, &Line::from_iter(pieces), row.width);
    }
}

/// Writes `left`, and `right` against the other edge. `right` gives way if `left` would be under `least` cells.
pub fn put_apart(buffer: &mut Buffer, area: Rect, left: Words, right: Words, least: usize) {
    let room = usize::from(area.width).saturating_sub(width(&right) + 1);
    let line = if room >= least.min(width(&left)) {
        [column(&left, room), vec![Styled::raw(" ")], right].concat()
    } else {
        left
    };
    put(buffer, area, line);
}

/// A label, and a text that wraps beside it.
pub fn labelled(label: Styled, text: &[Styled], width: usize, most: usize) -> Vec<Words> {
    let indent = label.width();
    let lines = wrap(text, width.saturating_sub(indent), most).into_iter().enumerate();
    lines
        .map(|(index, line)| {
            [vec![if index == 0 { label.clone() } else { Styled::raw(" ".repeat(indent)) }], line].concat()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_counts_cells_and_marks_what_it_cuts() {
        let lines = |text: &str, width, most| -> Vec<String> {
            wrap(&[Styled::raw(text.to_owned())], width, most)
                .into_iter()
                .map(|line| line.iter().map(|piece| &*piece.text).collect())
                .collect()
        };
        assert_eq!(lines("three little words", 12, 3), ["three little", "words"]);
        assert_eq!(lines("青岛天气很好", 5, 2), ["青岛", "天气…"]);
        assert_eq!(tail("logs/server.txt", 8), "…ver.txt");
    }
}
