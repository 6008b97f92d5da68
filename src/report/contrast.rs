//! How two replies differ, in words, where a chain of steps does not say it.

use super::answer::blame;
use super::{Culprit, PairReport};
use crate::diff::{Change, ValueRow, common_prefix};
use crate::json::number;
use crate::source::{Cancelled, Side, char_start, counted, grouped, visible};

/// The characters of a value that a headline quotes.
const SHOWN: usize = 24;

/// One side is rejected, and the other is not.
pub(super) struct Rejection {
    pub side: Side,
    /// What is at fault, and where.
    pub cause: String,
    pub next: String,
}

impl PairReport {
    pub(super) fn lone_rejection(&self) -> Option<Rejection> {
        let accepts = |side| self.side(side).verdict().accepted;
        let side = Side::BOTH.into_iter().find(|&side| !accepts(side) && accepts(side.other()))?;
        let (inspection, verdict) = (self.side(side), self.side(side).verdict());
        // A broken contract may lead the side's own report, but it is not what stopped the parser.
        let finding = verdict.cause.and_then(|index| inspection.analysis.findings().list.get(index));
        let is_cause = |culprit: &&Culprit| {
            finding.is_some_and(|finding| {
                culprit.span == inspection.analysis.to_raw(finding.span)
                    && culprit.kind == finding.kind.name()
            })
        };
        let lead =
            inspection.lead_culprit().filter(|_| inspection.schema_errors().total == 0 && finding.is_some());
        Some(match lead.or_else(|| inspection.culprits().iter().find(is_cause)) {
            Some(culprit) => {
                Rejection { side, cause: blame(inspection, culprit), next: culprit.next.clone() }
            }
            None => Rejection {
                side,
                cause: verdict.words(160),
                next: "Use a parser that suits the text.".into(),
            },
        })
    }

    /// A row's two values, as they are written.
    pub(super) fn spellings(&self, row: &ValueRow) -> [Option<&[u8]>; 2] {
        [(0, row.a), (1, row.b)]
            .map(|(side, span)| Some(span?.of(self.sides[side].analysis.layout().json_text())))
    }

    /// `/n is 5 in A and 7 in B, and 2 more differences`
    pub(super) fn value_difference(&self) -> Result<Option<String>, Cancelled> {
        let Some(index) = self.comparison.differing_value() else { return Ok(None) };
        let table = self.comparison.values()?.filter(|table| table.differences() > 0);
        let Some((table, row)) = table.and_then(|table| Some((table, table.rows.first()?))) else {
            return Ok((index > 0).then(|| "the payloads agree, but the JSON beside them does not".into()));
        };
        let contrast = match self.spellings(row) {
            [Some(a), Some(b)] if part_late([a, b], SHOWN) => {
                let [a, b] = around_first_difference([a, b]);
                format!("has “{a}” in A and “{b}” in B")
            }
            values => {
                let [a, b] = values.map(|value| value.map_or("missing".into(), shown));
                format!("is {a} in A and {b} in B")
            }
        };
        let within = if index > 0 { "the payloads agree, but in another value " } else { "" };
        Ok(Some(format!(
            "{within}{} {contrast}{}",
            place(row),
            and_more(table.differences(), "more difference")
        )))
    }

    /// `/n is the integer 2 in A and the float 2.0 in B`, for payloads that are one value.
    pub(super) fn retyped_numbers(&self) -> Result<Option<String>, Cancelled> {
        if !self.comparison.has_retyped_numbers()? {
            return Ok(None);
        }
        let rows = self.comparison.values()?.into_iter().flat_map(|table| &table.rows);
        let mut retyped = rows.filter(|row| row.change == Change::Respelled).filter_map(|row| {
            let [a, b] = self.spellings(row).map(|value| value.filter(|value| number::is_valid(value)));
            (number::is_integer(a?) != number::is_integer(b?)).then_some((row, [a?, b?]))
        });
        let Some((row, values)) = retyped.next() else {
            return Ok(Some("some numbers are integers on one side and floats on the other".into()));
        };
        let [a, b] = values.map(|value| {
            format!("the {} {}", if number::is_integer(value) { "integer" } else { "float" }, shown(value))
        });
        let others = if retyped.next().is_some() { ", and others likewise" } else { "" };
        Ok(Some(format!("{} is {a} in A and {b} in B{others}", place(row))))
    }

    /// `B is A with 3 characters missing: “0” ×3`
    pub(super) fn missing_characters(&self) -> Result<Option<String>, Cancelled> {
        const LISTED: usize = 3;
        let Some(loss) = self.comparison.loss()? else { return Ok(None) };
        let (short, whole) = (loss.side, loss.side.other());
        let (mut listed, mut others) = (Vec::<(&[u8], usize)>::new(), 0);
        for piece in &loss.pieces {
            match listed.iter().position(|(known, _)| known == piece) {
                Some(index) => listed[index].1 += 1,
                None if listed.len() < LISTED => listed.push((piece, 1)),
                None => others += 1,
            }
        }
        let listed = listed.iter().map(|&(piece, times)| match times {
            1 => format!("“{}”", shown(piece)),
            _ => format!("“{}” ×{}", shown(piece), grouped(times)),
        });
        let characters = loss.pieces.iter().map(|piece| bytecount::num_chars(piece)).sum();
        Ok(Some(format!(
            "{} with {} missing: {}{}",
            if loss.is_of_payload {
                format!("{short}'s payload is {whole}'s")
            } else {
                format!("{short} is {whole}")
            },
            counted(characters, "character"),
            listed.collect::<Vec<_>>().join(", "),
            and_more(others + 1, "more piece"),
        )))
    }
}

fn shown(value: &[u8]) -> String {
    visible::excerpt(value, SHOWN)
}

/// Whether the first `characters` of each value would show too little of how they differ.
pub(super) fn part_late([a, b]: [&[u8]; 2], characters: usize) -> bool {
    let common = &a[..common_prefix(a, b)];
    a != b && a.len().max(b.len()) > characters && bytecount::num_chars(common) > characters / 2
}

/// A few words of each text, from just before their first difference.
pub(super) fn around_first_difference(texts: [&[u8]; 2]) -> [String; 2] {
    const BEFORE: usize = 12;
    let common = common_prefix(texts[0], texts[1]);
    let start = if common > 2 * BEFORE { char_start(texts[0], common - BEFORE) } else { 0 };
    let shown = String::from_utf8_lossy(&texts[0][start..common]).chars().count() + 16;
    texts.map(|text| {
        format!("{}{}", if start > 0 { "…" } else { "" }, visible::excerpt(&text[start..], shown))
    })
}

fn place(row: &ValueRow) -> String {
    if row.pointer.is_empty() { "the root".into() } else { visible::excerpt(row.pointer.as_bytes(), 60) }
}

/// What follows the first of `total` things.
fn and_more(total: usize, noun: &str) -> String {
    if total > 1 { format!(", and {}", counted(total - 1, noun)) } else { String::new() }
}
