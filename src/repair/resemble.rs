//! Whether one text looks like the repair of another, judged on a sample and without an alignment.

use foldhash::HashSet;

use super::Text;
use super::leaf::Meaning;
use super::original::extents;
use super::outline::{NodeKind, fingerprint, key_text};
use super::review::json_span;
use crate::json::tolerant::{self, CutIn};
use crate::json::{Scalar, Visitor, strict};
use crate::shape::Shape;
use crate::source::Span;

/// The sample is taken from this many bytes of each of the original's first documents.
const SAMPLED: usize = 8 << 10;
const DOCUMENTS: usize = 4;
/// It is looked for in this many bytes of the repair.
const SEARCHED: usize = 1 << 20;
/// Strings are compared on this many bytes, since a repair often damages only their end.
const BEGINNING: usize = 16;

/// True if `original` is broken, `repaired` is JSON, and most of the original's values stand in it
/// under the same keys. Two replies that share only a schema do not pass.
pub fn looks_like_repair(original: Text, repaired: Text) -> bool {
    let Ok(span) = json_span(repaired) else { return false };
    let (text, repair) = (original.layout.json_text(), repaired.layout.json_text());
    // A valid payload counts as broken only if it has rivals, or if its prose was made into items.
    let is_whole = original.layout.payload().is_some_and(|payload| {
        let is_wrapped = repair[span.start] == b'[' && text[payload.span.start] == b'{';
        payload.valid
            && original.layout.rivals().next().is_none()
            && (!is_wrapped || original.layout.shape == Shape::Raw)
    });
    if is_whole {
        return false;
    }
    let mut found = Sample { text: repair, ..Sample::default() };
    let _ = strict::value(&repair[..span.end.min(span.start + SEARCHED)], span.start, &mut found);
    let present: HashSet<&Clue> = found.clues.iter().collect();
    extents(original.layout).take(DOCUMENTS).any(|extent| {
        let mut sample = Sample { text, ..Sample::default() };
        let end = extent.limit.min(extent.span.start + SAMPLED);
        let cut = tolerant::read(&text[..end], extent.span.start, 0, &mut sample).cut;
        // The value under the cut counts against the repair only if that has another in its place.
        if cut.is_some_and(|cut| matches!(cut.inside, CutIn::String(_) | CutIn::Word(_))) {
            sample.clues.pop_if(|(key, begun)| {
                let rivals = || found.clues.iter().filter(|clue| clue.0 == *key).flat_map(|clue| &clue.1);
                rivals().next().is_none()
                    || rivals().any(|value| begun.iter().all(|begun| value.starts_with(begun)))
            });
        }
        let distinct: HashSet<&Clue> = sample.clues.iter().collect();
        let weight = |clue: &&Clue| clue.1.as_ref().map_or(1, |value| 2 + value.len());
        2 * distinct.intersection(&present).map(weight).sum::<usize>() > distinct.iter().map(weight).sum()
    })
}

/// A key's fingerprint, alone or with the beginning of a value that follows it.
type Clue = (u64, Option<Vec<u8>>);

#[derive(Default)]
struct Sample<'t> {
    text: &'t [u8],
    key: u64,
    clues: Vec<Clue>,
}

impl Visitor for Sample<'_> {
    fn key(&mut self, span: Span) {
        self.key = fingerprint(key_text(self.text, span));
        self.clues.push((self.key, None));
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        let value = match Meaning::of(self.text, NodeKind::Scalar(scalar), span) {
            Meaning::Text(value) | Meaning::Number(value) | Meaning::Keyword(value) => value,
            _ => span.of(self.text).into(),
        };
        self.clues.push((self.key, Some(value[..value.len().min(BEGINNING)].to_vec())));
    }
}
