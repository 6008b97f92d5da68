//! `check`: one consumer's own view. It needs no hash, no findings and, `anchored` aside, no layout.

use bytes::Bytes;

use crate::consumer::{Consumer, ConsumerInput, Extractor, Outcome};
use crate::diagnose::{Contract, SchemaErrors};
use crate::report::Analysis;
use crate::source::{RawOffset, Span};

#[derive(Debug)]
pub struct Check {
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
}

impl Check {
    pub fn of(analysis: &Analysis, consumer: Consumer, contract: &Contract) -> Self {
        let seen = analysis.seen.bytes();
        let is_anchored = matches!(consumer, Consumer::Pipeline(Extractor::Anchored, _));
        let Outcome { span, stop, message, value, returned, .. } = if is_anchored {
            analysis.consumer_input().run(consumer)
        } else {
            ConsumerInput::new(seen.clone(), None).run(consumer)
        };
        let (fenced, body, text, view, value) =
            match (is_anchored && span.is_some()).then(|| analysis.layout()) {
                Some(layout) => (
                    layout.payload_fence().is_some(),
                    layout.payload_bytes().unwrap_or_default(),
                    layout.json_text(),
                    &analysis.text.view,
                    value.and(layout.payload()).map(|payload| payload.span),
                ),
                None => {
                    let span = span.unwrap_or_default();
                    (
                        consumer.took_fence(seen, span),
                        seen.slice(span.start..span.end),
                        &seen[..],
                        &analysis.seen,
                        value,
                    )
                }
            };
        let mut schema_errors =
            value.map(|value| contract.check(text, value, analysis.limit)).unwrap_or_default();
        schema_errors.listed.iter_mut().for_each(|error| error.span = view.to_raw(error.span).as_span());
        Self {
            fenced,
            bytes: seen.len(),
            body,
            json_error: message,
            stop: stop.map(|stop| analysis.seen.raw_offset(stop)),
            returns_instead: returned.filter(|_| value.is_some_and(Span::is_empty)),
            schema_errors,
        }
    }

    pub fn is_ok(&self) -> bool {
        self.json_error.is_none() && self.schema_errors.total == 0
    }
}
