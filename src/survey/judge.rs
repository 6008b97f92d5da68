//! What one consumer makes of one transcript. Findings are worked out only for a rejection.

use std::sync::Arc;

use super::Plan;
use crate::consumer::{Consumer, Extractor, Framework, Outcome};
use crate::diagnose::{Contract, Evidence, SchemaError};
use crate::finding::{Finding, Kind};
use crate::report::{self, Analysis};
use crate::shape::Shape;
use crate::source::{RawSpan, Span, visible};

/// A cause is chosen among this many findings of each sort.
const FINDINGS: usize = 16;
/// A parser's or a schema's words may quote the whole payload; this many characters are kept.
const MESSAGE_LENGTH: usize = 300;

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
    /// `None` if the text is not at fault, but a limit of the consumer is.
    pub kind: Option<Kind>,
    pub span: RawSpan,
    pub message: String,
    pub next: String,
}

impl Cause {
    pub fn name(&self) -> &'static str {
        self.kind.map_or("consumer", Kind::name)
    }
}

/// Judges a file's most telling part, or the file itself if it is no wrapper.
pub fn file(file: report::InputFile, plan: &Plan) -> Judgement {
    Judgement::of(&Analysis::of(Arc::new(file), FINDINGS), plan)
}

pub fn part(file: &Arc<report::InputFile>, index: usize, plan: &Plan) -> Judgement {
    Judgement::of(&Analysis::of_part(Arc::clone(file), Some(index), FINDINGS), plan)
}

/// Like [`file`], but spends nothing on a rejection's cause.
pub fn if_accepted(file: report::InputFile, plan: &Plan) -> Option<Judgement> {
    let analysis = Analysis::of(Arc::new(file), FINDINGS);
    let outcome = analysis.consumer_input().run(plan.consumer);
    outcome.accepted.then(|| Judgement::after(&analysis, &outcome, plan))
}

impl Judgement {
    fn of(analysis: &Analysis, plan: &Plan) -> Self {
        Self::after(analysis, &analysis.consumer_input().run(plan.consumer), plan)
    }

    fn after(analysis: &Analysis, outcome: &Outcome, plan: &Plan) -> Self {
        let is_checked = outcome.accepted && !plan.contract.is_empty();
        Self {
            shape: analysis.layout().shape,
            cause: (!outcome.accepted).then(|| Box::new(cause(analysis, outcome))),
            at_risk: outcome.accepted && took_greedily(outcome.consumer, analysis.seen.text()),
            value_differs: outcome.value_differs,
            schema_error: is_checked.then(|| schema_error(analysis, outcome, &plan.contract)).flatten(),
        }
    }
}

fn cause(analysis: &Analysis, outcome: &Outcome) -> Cause {
    let findings = &analysis.findings().list;
    let evidence =
        Evidence { seen: &analysis.seen, decoded: &analysis.text, layout: analysis.layout(), findings };
    match evidence.cause(outcome).and_then(|index| findings.get(evidence.main_cause(outcome.consumer, index)))
    {
        Some(Finding { kind, span, message, next, .. }) => Cause {
            kind: Some(*kind),
            span: analysis.to_raw(*span),
            message: message.clone(),
            next: next.clone(),
        },
        None => Cause {
            kind: None,
            span: analysis.seen.to_raw(Span::at(outcome.stop.unwrap_or(0))),
            message: visible::excerpt(
                outcome.message.as_deref().unwrap_or_default().as_bytes(),
                MESSAGE_LENGTH,
            ),
            next: "The text is not at fault: change the extractor or the parser.".into(),
        },
    }
}

/// The first way in which the payload breaks the contract.
fn schema_error(analysis: &Analysis, outcome: &Outcome, contract: &Contract) -> Option<Box<str>> {
    let layout = analysis.layout();
    let errors = match layout.payload() {
        Some(payload) => contract.check(layout.json_text(), payload.span, 1),
        None => contract.check(analysis.seen.text(), outcome.span.unwrap_or_default(), 1),
    };
    let SchemaError { pointer, message, .. } = errors.listed.first()?;
    let words = if pointer.is_empty() { message.clone() } else { format!("{pointer}: {message}") };
    Some(visible::excerpt(words.as_bytes(), MESSAGE_LENGTH).into())
}

/// Whether the consumer took the text from the first `{` to the last `}`.
fn took_greedily(consumer: Consumer, text: &[u8]) -> bool {
    match consumer {
        Consumer::Pipeline(Extractor::Braces, _) | Consumer::Framework(Framework::LlamaIndex) => true,
        Consumer::Pipeline(extractor @ Extractor::FenceOrBraces, _) => !extractor.takes_fence(text),
        _ => false,
    }
}
