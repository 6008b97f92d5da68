//! `check`: one consumer's own view. It needs no hash, no findings and, `anchored` aside, no layout.

use bytes::Bytes;

use crate::consumer::{Consumer, ConsumerInput, Extractor};
use crate::diagnose::SchemaErrors;
use crate::report::FileReport;
use crate::source::{LimitsMet, Printable, RawOffset, Span};

#[derive(Debug)]
pub struct Check {
    pub part: Option<usize>,
    /// The extractor found a fence and took its body.
    pub fenced: bool,
    pub bytes: usize,
    /// What the parser was given.
    pub body: Bytes,
    pub json_error: Option<String>,
    pub stop: Option<RawOffset>,
    /// The consumer accepted, and yet returns no value of the text: a phrase that completes "returns …".
    pub returns_instead: Option<String>,
    /// Their spans are of the raw file.
    pub schema_errors: SchemaErrors,
    /// What explains them, where the data is there but in the wrong shape. Safe to print.
    pub wrong_shape: Option<String>,
    /// Why a reply may lie in what was not read.
    pub unread: Option<Printable>,
    pub limits: LimitsMet,
}

impl Check {
    /// Of the worst part, or of the file itself.
    pub fn of(report: &FileReport) -> Self {
        let (analysis, settings) = (report.analysis_of(report.worst()), &report.settings);
        let (consumer, seen) = (settings.consumer_of(&analysis), analysis.seen.bytes());
        let is_anchored = matches!(consumer, Consumer::Pipeline(Extractor::Anchored, _));
        let outcome = if is_anchored {
            analysis.consumer_input().run(consumer)
        } else {
            ConsumerInput::new(seen.clone(), None).run(consumer)
        };
        let (fenced, body) = match outcome.span {
            Some(_) if is_anchored => (
                analysis.layout().payload_fence().is_some(),
                analysis.layout().payload_bytes().unwrap_or_default(),
            ),
            span => {
                let span = span.unwrap_or_default();
                (consumer.took_fence(seen, span), seen.slice(span.start..span.end))
            }
        };
        let has_judged = !report.file.has_turns() || report.judged().next().is_some();
        // The other consumers do not use our search for the payload, so its limits are not theirs.
        let limits = if is_anchored && has_judged { analysis.limits_met() } else { LimitsMet::default() };
        let limit = limits.hiding_a_fault().map(|limit| limit.words().into());
        let api_error = || analysis.part().filter(|part| part.api_error().is_some())?.ending.evidence();
        let mut schema_errors = settings.breaches(&analysis, &outcome);
        let wrong_shape = super::wrong_shape(&analysis, settings, &schema_errors).filter(|_| has_judged);
        schema_errors.listed.iter_mut().for_each(|error| error.span = analysis.to_raw(error.span).as_span());
        Self {
            part: analysis.part_index,
            fenced,
            bytes: seen.len(),
            body,
            stop: outcome.stop.filter(|_| has_judged).map(|stop| analysis.seen.raw_offset(stop)),
            json_error: outcome.message.or_else(api_error).filter(|_| has_judged),
            returns_instead: outcome.returned.filter(|_| outcome.value.is_some_and(Span::is_empty)),
            schema_errors: if has_judged { schema_errors } else { SchemaErrors::default() },
            wrong_shape: wrong_shape.map(|(_, words)| words),
            unread: report.lost_reply().map(|unread| unread.reason.clone()).or(limit),
            limits,
        }
    }

    pub fn is_ok(&self) -> bool {
        self.json_error.is_none() && self.schema_errors.total == 0 && self.unread.is_none()
    }
}
