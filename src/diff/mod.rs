//! Byte alignment of two files, and the comparison of two JSON values.
//!
//! [`Diff::of`] gives the hunks. [`same_value`] says whether two valid JSON texts mean the same, and
//! [`ValueTable::of`] lists their values by JSON Pointer.

mod align;
mod anchors;
mod common;
mod hunks;
mod items;
mod kind;
mod missing;
mod refine;
#[cfg(test)]
mod tests;
mod utf16;
mod values;

use serde::Serialize;

pub use common::{common_prefix, common_suffix};
pub use items::{Item, align_items, has_missed_twins};
pub use kind::HunkKind;
pub use missing::missing_from;
pub use utf16::sniff as sniff_utf16;
pub use values::{Change, ValueRow, ValueTable, same_value};

use crate::source::{Cancel, Cancelled, Side, Span, grouped};
use hunks::Hunks;

/// Bytes of A that stand where B has others. One of the two spans may be empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Hunk {
    pub a: Span,
    pub b: Span,
    pub kind: HunkKind,
}

impl Hunk {
    pub fn span(self, side: Side) -> Span {
        [self.a, self.b][side.index()]
    }
}

/// The hunks of a pair, in order. They never touch, and the bytes between them are equal.
#[derive(Clone, Debug)]
pub struct Diff {
    hunks: Hunks,
    /// Some stretch was too unlike the other side to align in bounded work, so a hunk may hold equal
    /// bytes. The hunks still rebuild B from A.
    pub approximate: bool,
    /// The first offset at which the files differ, as `cmp` finds it. The first hunk may start elsewhere,
    /// so as to hold a whole character, member or line.
    pub first_difference: Option<usize>,
}

impl Diff {
    pub fn of(a: &[u8], b: &[u8], cancel: &Cancel) -> Result<Self, Cancelled> {
        let shared = common_prefix(a, b);
        if shared == a.len() && shared == b.len() {
            return Ok(Self { hunks: Hunks::default(), approximate: false, first_difference: None });
        }
        let align = if sniff_utf16(a).or(sniff_utf16(b)).is_some() { utf16::align } else { align::align };
        let (hunks, approximate) = align(a, b, cancel)?;
        Ok(Self { hunks, approximate, first_difference: Some(shared) })
    }

    pub fn len(&self) -> usize {
        self.hunks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl Iterator<Item = Hunk> + '_ {
        self.iter_from(0)
    }

    pub fn iter_from(&self, index: usize) -> impl Iterator<Item = Hunk> + '_ {
        self.hunks.iter_from(index)
    }

    /// How many hunks there are of each kind, in order of first appearance.
    pub fn counts(&self) -> Vec<(HunkKind, usize)> {
        self.hunks.counts()
    }

    /// `BOM ×1, CRLF ×6, nothing else`. The last words appear only if every hunk has a known nature.
    pub fn summary(&self) -> String {
        let counts = self.counts();
        if counts.is_empty() {
            return "no differences".into();
        }
        let mut parts: Vec<String> =
            counts.iter().map(|&(kind, count)| format!("{} ×{}", kind.label(), grouped(count))).collect();
        if !counts.iter().any(|(kind, _)| kind.is_text()) {
            parts.push("nothing else".into());
        }
        parts.join(", ")
    }
}
