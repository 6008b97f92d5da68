//! Fitting our own sentences into cells. What does not fit ends in `…`, so nothing is cut silently.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub type Words = Vec<Span<'static>>;

fn cells(character: char) -> usize {
    character.width().unwrap_or(0)
}

pub fn width(words: &[Span]) -> usize {
    words.iter().map(Span::width).sum()
}

/// Breaks at spaces where it can, into at most `most` lines.
pub fn wrap(words: &[Span], width: usize, most: usize) -> Vec<Words> {
    let characters: Vec<(char, Style)> =
        words.iter().flat_map(|span| span.content.chars().map(|character| (character, span.style))).collect();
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
        // Our no-break spaces have done their job, and a copy from the screen should not hold them.
        let shown = |cell: &(char, Style)| if cell.0 == '\u{a0}' { ' ' } else { cell.0 };
        let runs = rest[..end].chunk_by(|a, b| a.1 == b.1);
        let mut line: Words =
            runs.map(|run| Span::styled(run.iter().map(shown).collect::<String>(), run[0].1)).collect();
        line.extend(is_cut.then(|| Span::styled("…", rest[end].1)));
        lines.push(line);
        rest = &rest[end..];
        rest = &rest[rest.iter().take_while(|cell| cell.0 == ' ').count()..];
    }
    lines
}

/// Exactly `cells` wide: cut or padded.
pub fn column(words: &[Span], cells: usize) -> Words {
    let mut line = wrap(words, cells, 1).pop().unwrap_or_default();
    line.push(Span::raw(" ".repeat(cells.saturating_sub(width(&line)))));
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
        buffer.set_line(row.x, row.y, &Line::from(line), row.width);
    }
}

/// Writes `left`, and `right` against the other edge. `right` gives way if `left` would be under `least` cells.
pub fn put_apart(buffer: &mut Buffer, area: Rect, left: Words, right: Words, least: usize) {
    let room = usize::from(area.width).saturating_sub(width(&right) + 1);
    let line = if room >= least.min(width(&left)) {
        [column(&left, room), vec![Span::raw(" ")], right].concat()
    } else {
        left
    };
    put(buffer, area, line);
}

/// A label, and a text that wraps beside it.
pub fn labelled(label: Span<'static>, text: &[Span], width: usize, most: usize) -> Vec<Words> {
    let indent = label.width();
    let lines = wrap(text, width.saturating_sub(indent), most).into_iter().enumerate();
    lines
        .map(|(index, line)| {
            [vec![if index == 0 { label.clone() } else { Span::raw(" ".repeat(indent)) }], line].concat()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_counts_cells_and_marks_what_it_cuts() {
        let lines = |text: &str, width, most| -> Vec<String> {
            wrap(&[Span::raw(text.to_owned())], width, most)
                .into_iter()
                .map(|line| Line::from(line).to_string())
                .collect()
        };
        assert_eq!(lines("three little words", 12, 3), ["three little", "words"]);
        assert_eq!(lines("青岛天气很好", 5, 2), ["青岛", "天气…"]);
        assert_eq!(tail("logs/server.txt", 8), "…ver.txt");
    }
}
