//! The JSON of `review` and `repair`. Its keys are a promise: add to them, never rename.

use std::collections::BTreeMap;

use serde::Serialize;

use super::json::{AnswerJson, as_object};
use super::limits::{Limits, TEXT_LIMIT};
use super::review::{Refusal, Reviewed};
use crate::finding::Kind;
use crate::repair::{ReviewVerdict, Status};
use crate::source::{RawOffset, RawSpan, Side, Span};

/// A review or a refusal, as `repair` reports it.
#[derive(Serialize)]
pub struct RepairJson<Outcome> {
    #[serde(flatten)]
    pub outcome: Outcome,
    pub written: bool,
}

#[derive(Serialize)]
pub struct ReviewJson<'a> {
    verdict: ReviewVerdict,
    answer: AnswerJson,
    cut: Option<RawOffset>,
    stop: Option<RawOffset>,
    #[serde(serialize_with = "as_object")]
    counts: Vec<(&'static str, usize)>,
    values: Vec<TracedJson>,
    values_total: usize,
    notes: Vec<NoteJson<'a>>,
    limits: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    readings: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    contract_error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    guesses: Option<GuessesJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mended: Option<&'a BTreeMap<Kind, usize>>,
}

#[derive(Serialize)]
struct TracedJson {
    pointer: String,
    status: Status,
    original: Option<RawSpan>,
    repaired: Option<RawSpan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    made_up: Option<RawSpan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    right: Option<bool>,
}

#[derive(Serialize)]
struct NoteJson<'a> {
    side: &'static str,
    span: RawSpan,
    message: &'a str,
}

#[derive(Serialize)]
struct GuessesJson {
    total: usize,
    right: usize,
}

impl Reviewed<'_> {
    pub fn json(&self) -> ReviewJson<'_> {
        let (review, [original, repaired]) = (&self.repair.review, self.sides);
        let mut limits = Limits { entries: original.limit, notes: review.limits.phrases() };
        let damage = self.sides.iter().flat_map(|side| &side.file.damage);
        limits.notes.extend(damage.map(|damage| damage.reason.to_string()));
        let enough = if original.limit == usize::MAX { usize::MAX } else { TEXT_LIMIT };
        let values =
            limits.list("values", review.values().len(), review.values(), |limits, value| TracedJson {
                pointer: limits.text(&value.pointer(enough)),
                status: value.status(),
                original: value.original().map(|span| original.to_raw(span)),
                repaired: value.repaired().map(|span| repaired.to_raw(span)),
                made_up: value.made_up().map(|span| repaired.to_raw(span)),
                from: value
                    .original_pointer(enough)
                    .filter(|_| value.status() == Status::Moved)
                    .map(|from| limits.text(&from)),
                right: value.is_right(),
            });
        let notes = review.notes.iter().map(|note| NoteJson {
            side: if note.side == Side::A { "original" } else { "repaired" },
            span: self.sides[note.side.index()].to_raw(note.span),
            message: &note.message,
        });
        ReviewJson {
            verdict: review.verdict,
            answer: AnswerJson::of(&self.repair.answer()),
            cut: review.cut.map(|cut| original.to_raw(Span::at(cut)).start),
            stop: review.invalid.map(|stop| repaired.to_raw(Span::at(stop.at)).start),
            counts: Status::ALL.iter().map(|&status| (status.name(), review.count(status))).collect(),
            values,
            values_total: review.values().len(),
            notes: notes.collect(),
            limits: limits.notes,
            readings: review.ambiguity.as_ref().map(|ambiguity| ambiguity.readings.clone()),
            contract_error: review.breach.as_deref(),
            guesses: review.right_guesses().map(|(right, total)| GuessesJson { total, right }),
            mended: self.mended,
        }
    }
}

/// It has the keys of a review that scripts read first.
#[derive(Serialize)]
pub struct RefusalJson {
    verdict: ReviewVerdict,
    answer: AnswerJson,
    cut: Option<RawOffset>,
    values: Vec<TracedJson>,
    unmendable: Option<RawSpan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    readings: Option<Vec<String>>,
}

impl Refusal<'_> {
    pub fn json(&self) -> RefusalJson {
        RefusalJson {
            verdict: if self.cause.ambiguity.is_some() {
                ReviewVerdict::Ambiguous
            } else {
                ReviewVerdict::Invalid
            },
            readings: self.cause.ambiguity.as_ref().map(|ambiguity| ambiguity.readings.clone()),
            answer: AnswerJson::of(&self.answer()),
            cut: None,
            values: Vec::new(),
            unmendable: self.cause.span.map(|span| self.original.to_raw(span)),
        }
    }
}
