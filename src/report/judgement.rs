//! The one judgement of a part, which every command and the screen use.

use std::sync::Arc;

use serde::Serialize;

use super::{Analysis, InputFile, LIST_LIMIT, Oddity, Settings, Severity};
use crate::consumer::{Consumer, Extractor, Framework, Outcome};
use crate::diagnose::most_telling;
use crate::finding::{Finding, Kind};
use crate::json::strict;
use crate::shape::Shape;
use crate::source::{Limit, RawSpan, Span, visible};
use crate::transcript::{Part, Role, is_broken_json};

/// A cause is chosen among this many findings of each sort, unless the consumer stops past them.
const FINDINGS: usize = 16;
/// A parser's or a schema's words may quote the whole payload; this many characters are kept.
const MESSAGE_LENGTH: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Rejected,
    /// Accepted, but what the consumer returns breaks a contract.
    Contract,
    /// The model's text in a conversation that did not ask for JSON.
    Prose,
    Unjudged,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["ok", "rejected", "contract", "prose", "unjudged"][self as usize]
    }

    pub fn of(analysis: &Analysis, outcome: &Outcome, breaches: usize) -> Self {
        match (outcome.accepted && analysis.part().and_then(Part::api_error).is_none(), breaches) {
            (false, _) => Self::Rejected,
            (true, 0) => Self::Ok,
            (true, _) => Self::Contract,
        }
    }

    pub fn is_judged(self) -> bool {
        !matches!(self, Self::Prose | Self::Unjudged)
    }

    pub fn fails(self) -> bool {
        matches!(self, Self::Rejected | Self::Contract)
    }
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub status: Status,
    /// `None` if it was not judged.
    pub shape: Option<Shape>,
    /// Its JSON is itself broken. That is also noted of a tool's result or a stray string, unjudged.
    pub is_broken: bool,
    /// Accepted from a greedy span, so prose with a brace after it would have been rejected.
    pub at_risk: bool,
    /// Accepted, but what the consumer returns is not the payload.
    pub value_differs: bool,
    /// The first way in which it breaks a contract.
    pub schema_error: Option<Box<str>>,
    /// Accepted, but a fault may lie behind this limit.
    pub limit: Option<Limit>,
}

impl Judgement {
    /// The [`Self::urgency`] of a valid payload that is rejected for what is around it.
    pub const LEAST_FAILURE: u8 = 4;

    fn bare(status: Status, shape: Option<Shape>) -> Self {
        Self {
            status,
            shape,
            is_broken: false,
            at_risk: false,
            value_differs: false,
            schema_error: None,
            limit: None,
        }
    }

    /// Judges a part of `file`. The analysis comes with it, if one had to be made.
    pub fn of_part(
        file: &Arc<InputFile>,
        index: usize,
        part: &Part,
        settings: &Settings,
    ) -> (Self, Option<Analysis>) {
        let analysis = || Analysis::of_part(Arc::clone(file), Some(index), FINDINGS);
        if let Some(status) = settings.exemption(part) {
            let is_broken = matches!(part.role, Role::ToolResult | Role::Stray | Role::ServerCall)
                && settings.tool.is_none()
                && is_broken_json(part.text());
            return (Self { is_broken, ..Self::bare(status, None) }, is_broken.then(analysis));
        }
        // Most parts of a long run are this case, and it needs no layout.
        let is_plain = settings.reader() == Consumer::DEFAULT
            && part.api_error().is_none()
            && !settings.has_contract(Some(part));
        if is_plain && matches!(part.text().first(), Some(b'{' | b'[')) && strict::is_valid(part.text()) {
            return (Self::bare(Status::Ok, Some(Shape::Raw)), None);
        }
        let analysis = analysis();
        (Self::of(&analysis, settings), Some(analysis))
    }

    /// Judges a file that is one reply.
    pub fn of_file(file: &Arc<InputFile>, settings: &Settings) -> (Self, Analysis) {
        let analysis = Analysis::of(Arc::clone(file), FINDINGS);
        (Self::of(&analysis, settings), analysis)
    }

    fn of(analysis: &Analysis, settings: &Settings) -> Self {
        let outcome = analysis.consumer_input().run(settings.consumer_of(analysis));
        let breaches = settings.breaches(analysis, &outcome);

        Self {
            status: Status::of(analysis, &outcome, breaches.total),
            shape: Some(analysis.layout().shape),
            is_broken: !outcome.accepted
                && (analysis.layout().payload().is_some_and(|payload| !payload.valid)
                    || analysis.part().is_some_and(|part| part.role == Role::Event)),
            at_risk: outcome.accepted && took_greedily(outcome.consumer, analysis.seen.text()),
            value_differs: outcome.value_differs,
            limit: outcome.accepted.then(|| analysis.limits_met().hiding_a_fault()).flatten(),
            schema_error: breaches.listed.first().map(|first| first.brief(MESSAGE_LENGTH).into()),
        }
    }

    /// How its part is marked in a list; `None` if that is not judged and has nothing to remark.
    pub fn severity(&self, part: &Part, settings: &Settings) -> Option<Severity> {
        let is_odd = self.value_differs || part.has_faults() || Oddity::of(part, self, settings).is_some();
        match self.status {
            status if status.fails() => Some(Severity::Broken),
            _ if is_odd => Some(Severity::Wary),
            status => status.is_judged().then_some(Severity::Fine),
        }
    }

    /// Higher for the part that someone more likely opened the file for.
    pub fn urgency(&self) -> u8 {
        match self.status {
            Status::Rejected if self.is_broken => 6,
            Status::Contract => 6,
            Status::Rejected if self.shape == Some(Shape::NoJson) => 5,
            Status::Rejected => Self::LEAST_FAILURE,
            Status::Ok if self.value_differs => 3,
            Status::Ok => 2,
            Status::Prose | Status::Unjudged => u8::from(self.is_broken),
        }
    }
}

/// Why a part fails, or what is broken in one that is not judged. Findings cost more than a
/// judgement, so this is worked out only where it is shown.
#[derive(Clone, Debug)]
pub struct Cause {
    /// A finding's kind; `schema`; or `consumer` if not the text is at fault, but a limit of the consumer.
    pub name: &'static str,
    pub span: RawSpan,
    /// Safe to print.
    pub message: String,
    pub next: String,
}

impl Cause {
    pub const CONTRACT_NEXT: &str =
        "Reject the reply, or fix the contract on every host; do not cast the value.";

    pub fn of(analysis: &Analysis, status: Status, settings: &Settings) -> Option<Self> {
        let findings = &analysis.findings().list;
        let of_finding = |Finding { kind, span, message, next, .. }: &Finding| Self {
            name: Kind::name(*kind),
            span: if settings.skips_places { RawSpan::default() } else { analysis.to_raw(*span) },
            message: message.clone(),
            next: next.clone(),
        };
        if !status.fails() || analysis.part().and_then(Part::api_error).is_some() {
            let payload = analysis.layout().payload().map(|payload| payload.span);
            return findings.get(most_telling(findings, payload)?).map(of_finding);
        }
        let outcome = analysis.consumer_input().run(settings.consumer_of(analysis));
        let breaches = settings.breaches(analysis, &outcome);
        if let Some(misfit) = settings.misfits(analysis, &breaches).list.first() {
            return Some(of_finding(misfit));
        }
        if let Some(breach) = breaches.listed.first() {
            let message = breach.brief(MESSAGE_LENGTH);
            return Some(Self {
                name: "schema",
                span: analysis.to_raw(breach.span),
                message,
                next: Self::CONTRACT_NEXT.into(),
            });
        }
        let is_unsure = analysis.stops_past_findings(&outcome);
        if is_unsure && analysis.limit < LIST_LIMIT {
            let with_more = Analysis::of_part(Arc::clone(&analysis.file), analysis.part_index, LIST_LIMIT);
            return Self::of(&with_more.chosen(analysis.is_chosen), status, settings);
        }
        let evidence = analysis.evidence();
        let main = evidence.cause(&outcome).map(|index| evidence.main_cause(outcome.consumer, index));
        let mut cause = main.and_then(|index| findings.get(index)).map(of_finding).unwrap_or_else(|| Self {
            name: "consumer",
            span: analysis.seen.to_raw(Span::at(outcome.stop.unwrap_or(0))),
            message: visible::excerpt(
                outcome.message.as_deref().unwrap_or_default().as_bytes(),
                MESSAGE_LENGTH,
            ),
            next: "The text is not at fault: change the extractor or the parser.".into(),
        });
        if is_unsure {
            cause.message +=
                " (the parser stops past the findings that are kept, so the cause may be another)";
        }
        Some(cause)
    }
}

/// Whether the consumer took the text from the first `{` to the last `}`.
fn took_greedily(consumer: Consumer, text: &[u8]) -> bool {
    match consumer {
        Consumer::Pipeline(Extractor::Braces, _) | Consumer::Framework(Framework::LlamaIndex) => true,
        Consumer::Pipeline(extractor @ Extractor::FenceOrBraces, _) => !extractor.takes_fence(text),
        _ => false,
    }
}
