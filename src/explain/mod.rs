//! Why two files differ: the shortest chain of known transforms that turns one into the other.
//!
//! [`explain`] searches and replays. Each file in `steps` knows one transform: how to apply it, and
//! what evidence in a pair calls for it. `search` combines them.

mod evidence;
mod finish;
mod partial;
mod search;
mod splices;
mod step;
mod steps;
#[cfg(test)]
mod tests;

use bytes::Bytes;
use serde::Serialize;

pub use step::{Effect, Step};

use crate::diff::Hunk;
use crate::source::{Cancel, Cancelled, LimitsMet, Side};
use crate::transcript::Packing;

#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// The original. The steps turn it into the other file.
    pub from: Side,
    /// Never empty.
    pub steps: Vec<Step>,
    /// The replay gave the other file's bytes exactly.
    pub verified: bool,
    /// What still differs after the replay; empty if `verified`.
    ///
    /// The spans on the side of the result are exact. Those on the side of the original are traced
    /// back through the steps: exact for text that the steps kept, else the stretch that it came from.
    pub residue: Vec<Hunk>,
}

impl Explanation {
    /// Some step changed the data, and not only its spelling.
    pub fn is_lossy(&self) -> bool {
        self.steps.iter().any(Step::is_lossy)
    }

    /// The bytes after the first `count` steps. `original` is the file named by [`Self::from`].
    pub fn after(&self, count: usize, original: &Bytes) -> Bytes {
        let apply = |text: Bytes, step: &Step| step.apply(&text).unwrap_or(text);
        self.steps.iter().take(count).fold(original.clone(), apply)
    }

    /// One pipeline from the original on stdin to the result, if every step has a shell line.
    pub fn shell(&self) -> Option<String> {
        Some(self.steps.iter().map(Step::shell).collect::<Option<Vec<_>>>()?.join(" | "))
    }
}

/// `None` if the files are identical, or if no chain explains a fair part of their differences.
///
/// Without a proof, it comes with the limits that may have stood in the way of one.
///
/// A gzip file is given expanded, with its flag in `gzipped` set.
pub fn explain(
    a: &Bytes,
    b: &Bytes,
    packings: [Option<Packing>; 2],
    cancel: &Cancel,
) -> Result<(Option<Explanation>, LimitsMet), Cancelled> {
    explain_within(a, b, packings, search::Bounds::of([a, b]), cancel)
}

/// As [`explain`], without the slow search for a chain that explains only a part.
pub fn prove(
    a: &Bytes,
    b: &Bytes,
    packings: [Option<Packing>; 2],
    cancel: &Cancel,
) -> Result<(Option<Explanation>, LimitsMet), Cancelled> {
    explain_within(a, b, packings, search::Bounds { residue: 0, ..search::Bounds::of([a, b]) }, cancel)
}

fn explain_within(
    a: &Bytes,
    b: &Bytes,
    packings: [Option<Packing>; 2],
    bounds: search::Bounds,
    cancel: &Cancel,
) -> Result<(Option<Explanation>, LimitsMet), Cancelled> {
    let only_packed = match packings {
        [Some(packing), None] => Some((Side::A, packing)),
        [None, Some(packing)] => Some((Side::B, packing)),
        _ => None,
    };
    let (mut explanation, limits) = if a == b {
        let unpacked = only_packed.map(|(from, _)| Explanation {
            from,
            steps: Vec::new(),
            verified: true,
            residue: Vec::new(),
        });
        (unpacked, LimitsMet::default())
    } else {
        search::run([a, b], bounds, cancel)?
    };
    if let Some((explanation, (from, packing))) = explanation.as_mut().zip(only_packed)
        && explanation.from == from
    {
        explanation.steps.insert(0, steps::unpack(packing));
    }
    Ok((explanation, limits))
}
