//! The position in a message, and the byte that it means.

use bstr::ByteSlice;

use super::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The line and the column, both from 1 whatever the parser counts from.
    pub line_and_column: Option<(usize, usize)>,
    /// From the start of the text.
    pub offset: Option<usize>,
    pub unit: Unit,
}

/// The words before a line, between it and the column, and the number that both are counted from.
const SPELLINGS: [(&str, &str, usize); 4] = [
    ("line ", " column ", 1),
    ("line ", ", column ", 1),
    ("line: ", ", column: ", 1),
    ("LineNumber: ", " | BytePositionInLine: ", 0),
];

/// The number after `label` at the start of `text`, and the rest.
fn labelled<'t>(text: &'t [u8], label: &str) -> Option<(usize, &'t [u8])> {
    let rest = text.strip_prefix(label.as_bytes())?;
    let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    Some((digits.to_str().ok()?.parse::<u32>().ok()? as usize, rest))
}

impl Place {
    /// The first place in `text`, and where its words end.
    pub(super) fn first_in(text: &[u8], unit: Unit) -> Option<(Self, usize)> {
        let (place, rest) = (0..text.len()).find_map(|at| Self::at(&text[at..], unit))?;
        Some((place, text.len() - rest.len()))
    }

    /// The last place in words of any parser. A traceback's own `line 12, in main` has no column, and so
    /// is passed over. Only JavaScript says `at position`, and its unit marks that spelling.
    pub fn last_in(text: &[u8]) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let last = |word: &str, unit| text.rfind_iter(word).find_map(|at| Self::at(&text[at..], unit));
        last("at position", Unit::Utf16).or_else(|| last("line", Unit::Characters)).map(|(place, _)| place)
    }

    fn at(text: &[u8], unit: Unit) -> Option<(Self, &[u8])> {
        if let Some((offset, rest)) = labelled(text, "at position ") {
            let in_lines = rest
                .strip_prefix(b" (")
                .filter(|rest| rest.starts_with(b"line"))
                .and_then(|rest| Self::at(rest, unit));
            let line_and_column = in_lines.and_then(|(place, _)| place.line_and_column);
            let rest = in_lines.map_or(rest, |(_, rest)| rest.strip_prefix(b")").unwrap_or(rest));
            return Some((Self { line_and_column, offset: Some(offset), unit }, rest));
        }
        SPELLINGS.iter().find_map(|&(before, between, base)| {
            let (line, rest) = labelled(text, before)?;
            let (column, rest) = labelled(rest, between)?;
            let (offset, rest) = match labelled(rest, " (char ") {
                Some((offset, rest)) => (Some(offset), rest.strip_prefix(b")").unwrap_or(rest)),
                None => (None, rest),
            };
            Some((Self { line_and_column: Some((line + 1 - base, column + 1 - base)), offset, unit }, rest))
        })
    }

    /// How far into the text it is. Past the first line that is only known to be far.
    pub(super) fn distance(self) -> usize {
        match (self.line_and_column, self.offset) {
            // Only line breaks came before it.
            (Some((line, 1)), Some(offset)) if offset + 1 == line => 0,
            (_, Some(offset)) => offset,
            (Some((1, column)), _) => column.saturating_sub(1),
            // jq at the end of a first line that is one word, such as the seven bytes of a fence.
            (Some((2, 0)), _) => 7,
            // Just inside an opening brace on a line of its own.
            (Some((2, column @ ..=5)), _) if column != 1 => 5,
            _ => usize::MAX,
        }
    }

    /// The byte of `text` that it names, if the text reaches that far.
    pub fn byte_in(self, text: &[u8]) -> Option<usize> {
        let (start, mut left) = match (self.offset, self.line_and_column.unwrap_or_default()) {
            (Some(offset), _) => (0, offset),
            (None, (..=1, column)) => (0, column.saturating_sub(1)),
            (None, (line, column)) => (text.find_iter("\n").nth(line - 2)? + 1, column.saturating_sub(1)),
        };
        for (at, end, character) in text[start..].char_indices() {
            if left == 0 {
                return Some(start + at);
            }
            left = left.saturating_sub(match self.unit {
                Unit::Bytes => end - at,
                Unit::Characters => 1,
                Unit::Utf16 => character.len_utf16(),
            });
        }
        (left == 0).then_some(text.len())
    }

    /// `line 3, column 1` or `position 21`.
    pub fn words(self) -> String {
        match self.line_and_column {
            Some((line, column)) => format!("line {line}, column {column}"),
            None => format!("position {}", self.offset.unwrap_or_default()),
        }
    }
}
