use std::sync::{Arc, OnceLock};

use super::Analysis;
use crate::diff::{Diff, ValueTable, same_value};
use crate::explain::{Explanation, explain};
use crate::repair::{self, Review, Text, TooLarge};
use crate::source::{Cancel, Cancelled, Side};

type Section<T> = OnceLock<Result<T, Cancelled>>;

fn section<T>(cell: &Section<T>, compute: impl FnOnce() -> Result<T, Cancelled>) -> Result<&T, Cancelled> {
    cell.get_or_init(compute).as_ref().map_err(|&cancelled| cancelled)
}

/// One side, reviewed as the repair of the other.
#[derive(Debug)]
pub struct Repair {
    pub original: Side,
    /// Its spans are offsets of the readings' texts.
    pub review: Review,
}

/// What holds between two readings, whoever consumes them.
#[derive(Debug)]
pub struct Comparison {
    pub sides: [Arc<Analysis>; 2],
    /// Once cancelled, the comparison is of no further use.
    pub cancel: Cancel,
    diff: Section<Arc<Diff>>,
    text_diff: Section<Arc<Diff>>,
    explanation: Section<Option<Explanation>>,
    same_value: OnceLock<Option<bool>>,
    values: Section<Option<ValueTable>>,
    repair: OnceLock<Option<Repair>>,
}

impl Comparison {
    pub fn new(sides: [Arc<Analysis>; 2]) -> Self {
        Self {
            sides,
            cancel: Cancel::default(),
            diff: OnceLock::new(),
            text_diff: OnceLock::new(),
            explanation: OnceLock::new(),
            same_value: OnceLock::new(),
            values: OnceLock::new(),
            repair: OnceLock::new(),
        }
    }

    /// Reviews B as the repair of A, whether or not it looks like one.
    pub fn review_b(&self, truth: Option<repair::Truth>) -> Result<(), TooLarge> {
        let _ = self.repair.set(Some(self.review(Side::A, truth)?));
        Ok(())
    }

    fn review(&self, original: Side, truth: Option<repair::Truth>) -> Result<Repair, TooLarge> {
        let mut review = repair::review(self.text(original), self.text(original.other()), truth)?;
        review.heed(self.sides[original.index()].part());
        Ok(Repair { original, review })
    }

    fn text(&self, side: Side) -> Text<'_> {
        let analysis = &self.sides[side.index()];
        Text { bytes: analysis.text.view.bytes(), layout: analysis.layout() }
    }

    /// Of the inputs as they were read.
    pub fn is_identical(&self) -> bool {
        self.sides[0].file.source.bytes == self.sides[1].file.source.bytes
    }

    /// Of the raw files.
    pub fn diff(&self) -> Result<&Arc<Diff>, Cancelled> {
        section(&self.diff, || {
            Diff::of(self.sides[0].file.raw(), self.sides[1].file.raw(), &self.cancel).map(Arc::new)
        })
    }

    /// True if the texts are the raw files: nothing was decoded or unwrapped.
    pub fn texts_are_raw(&self) -> bool {
        self.sides.iter().all(|analysis| analysis.text.view.is_raw())
    }

    /// Of the decoded, unwrapped texts.
    pub fn text_diff(&self) -> Result<&Arc<Diff>, Cancelled> {
        if self.texts_are_raw() {
            return self.diff();
        }
        section(&self.text_diff, || {
            Diff::of(self.text(Side::A).bytes, self.text(Side::B).bytes, &self.cancel).map(Arc::new)
        })
    }

    pub fn explanation(&self) -> Result<Option<&Explanation>, Cancelled> {
        let [a, b] = self.sides.each_ref().map(|analysis| &analysis.file);
        let search = || explain(a.raw(), b.raw(), [a, b].map(|file| file.gunzipped.is_some()), &self.cancel);
        section(&self.explanation, search).map(Option::as_ref)
    }

    /// Each side's text and payload, if both payloads are valid.
    fn valid_payloads(&self) -> Option<[(&[u8], crate::source::Span); 2]> {
        let [a, b] = self.sides.each_ref().map(|analysis| {
            let layout = analysis.layout();
            Some((layout.json_text(), layout.payload().filter(|payload| payload.valid)?.span))
        });
        Some([a?, b?])
    }

    /// `None` unless both payloads are valid.
    pub fn same_value(&self) -> Option<bool> {
        *self.same_value.get_or_init(|| {
            self.valid_payloads().map(|[(a, in_a), (b, in_b)]| same_value(in_a.of(a), in_b.of(b)))
        })
    }

    /// The payloads by JSON Pointer, in offsets of the texts. `None` unless both are valid.
    pub fn values(&self) -> Result<Option<&ValueTable>, Cancelled> {
        let table = |[a, b]: [_; 2]| ValueTable::of(a, b, self.sides[0].limit, &self.cancel);
        section(&self.values, || self.valid_payloads().map(table).transpose()).map(Option::as_ref)
    }

    /// Set if one side is broken and the other looks like its repair.
    pub fn repair(&self) -> Option<&Repair> {
        let find = || {
            let original = Side::BOTH
                .into_iter()
                .find(|&side| repair::looks_like_repair(self.text(side), self.text(side.other())))?;
            self.review(original, None).ok()
        };
        self.repair.get_or_init(find).as_ref()
    }
}
