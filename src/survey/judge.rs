//! What one consumer makes of one transcript. Findings are worked out only for a rejection.

use std::sync::Arc;

use super::Plan;
use crate::consumer::{Consumer, Extractor, Framework, Outcome};
use crate::diagnose::most_telling;
use crate::finding::{Finding, Kind};
use crate::report::{self, Reading};
use crate::shape::Shape;
use crate::source::Span;

/// A cause is chosen among this many findings of each sort.
const FINDINGS: usize = 16;

#[derive(Clone, Debug)]
pub struct Judgement {
    pub shape: Shape,
    /// Why it was rejected, if it was.
    pub cause: Option<Box<Cause>>,
    /// Accepted from a greedy span, so prose with a brace after it would have been rejected.
    pub at_risk: bool,
    /// Accepted, but what the consumer returns is not the payload.
    pub value_differs: bool,
    /// Accepted, but the payload breaks the contract: the first way in which it does.
    pub schema_error: Option<Box<str>>,
}

#[derive(Clone, Debug)]
pub struct Cause {
    pub kind: Kind,
    /// In the file.
    pub span: Span,
    pub message: String,
    pub next: String,
}

/// Judges a file's most telling part, or the file itself if it is no wrapper.
pub fn file(file: report::File, plan: &Plan) -> Judgement {
    Judgement::of(&Reading::of(Arc::new(file), FINDINGS), plan)
}

pub fn part(file: &Arc<report::File>, index: usize, plan: &Plan) -> Judgement {
    Judgement::of(&Reading::of_part(Arc::clone(file), Some(index), FINDINGS), plan)
}

/// Like [`file`], but spends nothing on a rejection's cause.
pub fn if_accepted(file: report::File, plan: &Plan) -> Option<Judgement> {
    let reading = Reading::of(Arc::new(file), FINDINGS);
    let outcome = reading.subject().run(plan.consumer);
    outcome.accepted.then(|| Judgement::after(&reading, &outcome, plan))
}

impl Judgement {
    fn of(reading: &Reading, plan: &Plan) -> Self {
        Self::after(reading, &reading.subject().run(plan.consumer), plan)
    }

    fn after(reading: &Reading, outcome: &Outcome, plan: &Plan) -> Self {
        let _ = plan;
        Self {
            shape: reading.layout().shape,
            cause: (!outcome.accepted).then(|| Box::new(cause(reading, outcome))),
            at_risk: outcome.accepted && took_greedily(outcome.consumer, reading.seen.text()),
            value_differs: outcome.value_differs,
            schema_error: None,
        }
    }
}

fn cause(reading: &Reading, _outcome: &Outcome) -> Cause {
    let findings = &reading.findings().list;
    let Finding { kind, span, message, next, .. } =
        most_telling(findings, reading.layout().payload().map(|payload| payload.span))
            .map_or(Finding::new(Kind::Syntax, Span::at(0), ""), |index| findings[index].clone());
    Cause { kind, span: reading.to_raw(span), message, next }
}

/// Whether the consumer took the text from the first `{` to the last `}`.
fn took_greedily(consumer: Consumer, text: &[u8]) -> bool {
    match consumer {
        Consumer::Pipeline(Extractor::Braces, _) | Consumer::Framework(Framework::LlamaIndex) => true,
        Consumer::Pipeline(extractor @ Extractor::FenceOrBraces, _) => !extractor.takes_fence(text),
        _ => false,
    }
}
