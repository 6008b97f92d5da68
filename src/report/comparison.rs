use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::{Analysis, Objection};
use crate::diagnose::Contract;
use crate::diff::{Change, Diff, ValueTable, missing_from, same_value};
use crate::explain::{Explanation, explain, prove};
use crate::json::digest::{self, ValueDigest};
use crate::json::{Scalar, Visitor, number, strict};
use crate::repair::{self, Review, Text, TooLarge};
use crate::source::{Cancel, Cancelled, LimitsMet, Side, Span};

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
    /// Which part of a transcript this is about, as in `turn 3's reply`.
    pub place: Option<String>,
    /// The worst that is wrong outside these two texts.
    pub objection: Option<Objection>,
    /// The verdict, and so the headline, is the objection's.
    pub objection_leads: bool,
}

impl Repair {
    pub fn new(original: Side, review: Review) -> Self {
        Self { original, review, place: None, objection: None, objection_leads: false }
    }
}

/// One side is the other with some characters missing, and nothing else.
#[derive(Debug)]
pub struct Loss {
    /// The side that lacks them.
    pub side: Side,
    pub pieces: Vec<Bytes>,
    /// This holds for the payloads, and the text around them differs in other ways.
    pub is_of_payload: bool,
}

impl Loss {
    /// Two replies may well differ by one missing piece, as 10 and 100 do, but hardly by several.
    pub fn is_scattered(&self) -> bool {
        self.pieces.len() > 1
    }
}

/// Which values of the two sides to set side by side.
#[derive(Debug)]
struct Matched {
    /// The first that differs: 0 for the payloads, then the values that stand beside them.
    differing: Option<usize>,
    /// Those two if both exist and are valid, else the payloads.
    spans: [Span; 2],
}

/// What holds between two readings, whoever consumes them.
#[derive(Debug)]
pub struct Comparison {
    pub sides: [Arc<Analysis>; 2],
    /// Once cancelled, the comparison is of no further use.
    pub cancel: Cancel,
    /// No chain that explains only a part is sought.
    pub wants_only_proof: bool,
    diff: Section<Arc<Diff>>,
    text_diff: Section<Arc<Diff>>,
    explanation: Section<(Option<Explanation>, LimitsMet)>,
    matched: OnceLock<Option<Matched>>,
    loss: Section<Option<Loss>>,
    has_retyped_numbers: Section<bool>,
    values: Section<Option<ValueTable>>,
    repair: OnceLock<Option<Repair>>,
}

impl Comparison {
    pub fn new(sides: [Arc<Analysis>; 2]) -> Self {
        Self {
            sides,
            cancel: Cancel::default(),
            wants_only_proof: false,
            diff: OnceLock::new(),
            text_diff: OnceLock::new(),
            explanation: OnceLock::new(),
            matched: OnceLock::new(),
            loss: OnceLock::new(),
            has_retyped_numbers: OnceLock::new(),
            values: OnceLock::new(),
            repair: OnceLock::new(),
        }
    }

    /// Reviews B as the repair of A, whether or not it looks like one.
    pub fn review_b(&self, contract: &Contract, truth: Option<repair::Truth>) -> Result<(), TooLarge> {
        let _ = self.repair.set(Some(self.review(Side::A, contract, truth)?));
        Ok(())
    }

    pub(super) fn set_repair(&self, repair: Repair) {
        let _ = self.repair.set(Some(repair));
    }

    pub(super) fn review(
        &self,
        original: Side,
        contract: &Contract,
        truth: Option<repair::Truth>,
    ) -> Result<Repair, TooLarge> {
        let mut review = repair::review(self.text(original), self.text(original.other()), contract, truth)?;
        review.heed(self.sides[original.index()].part());
        Ok(Repair::new(original, review))
    }

    pub fn text(&self, side: Side) -> Text<'_> {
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
        Ok(self.search()?.0.as_ref())
    }

    /// The limits that may have kept the search from a proof.
    pub fn limits_of_search(&self) -> Result<LimitsMet, Cancelled> {
        Ok(self.search()?.1)
    }

    pub fn limits_of_values(&self) -> Result<LimitsMet, Cancelled> {
        let table = if self.same_value() == Some(false) { self.values()? } else { None };
        Ok(table.map(|table| table.limits).unwrap_or_default())
    }

    fn search(&self) -> Result<&(Option<Explanation>, LimitsMet), Cancelled> {
        let [a, b] = self.sides.each_ref().map(|analysis| &analysis.file);
        let seek = if self.wants_only_proof { prove } else { explain };
        let search =
            || seek(a.raw(), b.raw(), [a, b].map(|file| Some(file.unpacked.as_ref()?.packing)), &self.cancel);
        section(&self.explanation, search)
    }

    /// Of a chain whose replay gave the other file exactly.
    pub fn proof(&self) -> Result<Option<&Explanation>, Cancelled> {
        Ok(self.explanation()?.filter(|found| found.verified))
    }

    fn json_text(&self, side: usize) -> &[u8] {
        self.sides[side].layout().json_text()
    }

    pub fn has_valid_payload(&self, side: Side) -> bool {
        self.sides[side.index()].layout().payload().is_some_and(|payload| payload.valid)
    }

    fn matched(&self) -> Option<&Matched> {
        let find = || {
            let [a, b] = [0, 1]
                .map(|side| Some(self.sides[side].layout().payload().filter(|payload| payload.valid)?.span));
            let spans = [a?, b?];
            if !same_value(spans[0].of(self.json_text(0)), spans[1].of(self.json_text(1))) {
                return Some(Matched { differing: Some(0), spans });
            }
            let [a, b] = [0, 1].map(|side| self.other_values(side, spans[side]));
            let digest =
                |values: &[(ValueDigest, Option<Span>)], index: usize| values.get(index).map(|value| value.0);
            let differing = (0..a.len().max(b.len())).find(|&index| digest(&a, index) != digest(&b, index));
            let others = differing.and_then(|index| Some([a.get(index)?.1?, b.get(index)?.1?]));
            Some(Matched { differing: differing.map(|index| index + 1), spans: others.unwrap_or(spans) })
        };
        self.matched.get_or_init(find).as_ref()
    }

    /// What could as well have been meant as the payload, and is no copy of it. A valid one has its span.
    fn other_values(&self, side: usize, payload: Span) -> Vec<(ValueDigest, Option<Span>)> {
        let (text, copied) = (self.json_text(side), OnceLock::new());
        let values =
            self.sides[side].layout().rivals().map(|rival| match digest::of_document(rival.span.of(text)) {
                Some(digest) => (digest, Some(rival.span)),
                None => (ValueDigest::of_leaf(rival.span.of(text)), None),
            });
        values
            .filter(|(digest, _)| {
                Some(*digest) != *copied.get_or_init(|| digest::of_document(payload.of(text)))
            })
            .collect()
    }

    /// Of the payloads, and of any values beside them. `None` unless both payloads are valid.
    pub fn same_value(&self) -> Option<bool> {
        self.matched().map(|matched| matched.differing.is_none())
    }

    /// 0 if the payloads differ, and more if only a value beside them does.
    pub fn differing_value(&self) -> Option<usize> {
        self.matched()?.differing
    }

    /// The payloads by JSON Pointer, in offsets of the texts; if they agree, the first values beside them
    /// that do not. `None` unless both payloads are valid.
    pub fn values(&self) -> Result<Option<&ValueTable>, Cancelled> {
        let table = |matched: &Matched| {
            let [a, b] = [0, 1].map(|side| (self.json_text(side), matched.spans[side]));
            ValueTable::knowing(a, b, &self.sides[0].layout().items, self.sides[0].limit, &self.cancel)
        };
        section(&self.values, || self.matched().map(table).transpose()).map(Option::as_ref)
    }

    /// The payloads are one value, but one has an integer where the other has a float.
    pub fn has_retyped_numbers(&self) -> Result<bool, Cancelled> {
        let find = || {
            let keeps_numbers = self
                .proof()?
                .is_some_and(|found| found.steps.iter().all(|step| !step.traits().respells_numbers));
            let Some(matched) = self.matched().filter(|matched| matched.differing.is_none()) else {
                return Ok(false);
            };
            let floats = |side: usize| count_floats(matched.spans[side].of(self.json_text(side)));
            Ok(!keeps_numbers && !self.is_identical() && floats(0) != floats(1))
        };
        section(&self.has_retyped_numbers, find).copied()
    }

    /// Sought only where no chain is proven and the values are not the same.
    pub fn loss(&self) -> Result<Option<&Loss>, Cancelled> {
        section(&self.loss, || self.find_loss()).map(Option::as_ref)
    }

    fn find_loss(&self) -> Result<Option<Loss>, Cancelled> {
        if self.proof()?.is_some() || self.same_value() == Some(true) {
            return Ok(None);
        }
        let texts =
            Side::BOTH.map(|side| self.text(side).bytes).map(|text| text.slice_ref(text.trim_ascii()));
        let side = if texts[0].len() < texts[1].len() { Side::A } else { Side::B };
        let [a, b] = self.sides.each_ref().map(|analysis| analysis.layout());
        // The payload of a broken text may be a fragment, so there the whole text goes first.
        if self.same_value().is_none()
            && a.shape.is_fenced() == b.shape.is_fenced()
            && let Some(pieces) = self.lost_pieces(&texts, side)?
        {
            return Ok(Some(Loss { side, pieces, is_of_payload: false }));
        }
        let Some(payloads) = a.payload_bytes().zip(b.payload_bytes()).map(<[Bytes; 2]>::from) else {
            return Ok(None);
        };
        let side = if payloads[0].len() < payloads[1].len() { Side::A } else { Side::B };
        let [around_a, around_b] = [a, b].map(|layout| {
            let (text, span) =
                (layout.json_text(), layout.payload().map(|payload| payload.span).unwrap_or_default());
            (text[..span.start].trim_ascii(), text[span.end..].trim_ascii())
        });
        let is_of_payload = around_a != around_b;
        Ok(self.lost_pieces(&payloads, side)?.map(|pieces| Loss { side, pieces, is_of_payload }))
    }

    /// What the text of `side` lacks, unless something else explains that better than a loss.
    fn lost_pieces(&self, texts: &[Bytes; 2], side: Side) -> Result<Option<Vec<Bytes>>, Cancelled> {
        let (short, whole) = (&texts[side.index()], &texts[side.other().index()]);
        let is_repair = self.has_valid_payload(side) && !self.has_valid_payload(side.other());
        let spans = if is_repair { None } else { missing_from(whole, short, &self.cancel)? };
        let Some(spans) = spans else { return Ok(None) };
        let pieces: Vec<Bytes> = spans.iter().map(|span| whole.slice(span.start..span.end)).collect();
        // Blanks beside other pieces are another layout. Blanks alone are chunks that were trimmed.
        let blanks = pieces.iter().filter(|piece| piece.trim_ascii().is_empty()).count();
        let is_laid_out_anew = (1..pieces.len()).contains(&blanks);
        // It is the model that leaves out whole members, or the quotes of a number.
        let is_reshaped = self.values()?.is_some_and(|table| {
            table.count(Change::OnlyA) != table.count(Change::OnlyB) || table.count(Change::TypeChanged) > 0
        });
        Ok((!is_laid_out_anew && !is_reshaped).then_some(pieces))
    }

    /// Set if one side is broken and the other looks like its repair.
    pub fn repair(&self) -> Option<&Repair> {
        let find = || {
            let original = Side::BOTH
                .into_iter()
                .find(|&side| repair::looks_like_repair(self.text(side), self.text(side.other())))?;
            self.review(original, &Contract::default(), None).ok()
        };
        self.repair.get_or_init(find).as_ref()
    }
}

fn count_floats(text: &[u8]) -> usize {
    struct Floats<'t>(&'t [u8], usize);
    impl Visitor for Floats<'_> {
        fn scalar(&mut self, scalar: Scalar, span: Span) {
            self.1 += usize::from(scalar == Scalar::Number && !number::is_integer(span.of(self.0)));
        }
    }
    let mut floats = Floats(text, 0);
    strict::document(text, &mut floats).map_or(0, |_| floats.1)
}
