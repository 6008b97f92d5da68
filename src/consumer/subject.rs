use bytes::Bytes;

use super::scan::Scans;
use super::text::{is_space, strip};
use super::{Attempt, Change, Consumer, Extractor, Outcome, Parser, Rejection, Returned};
use crate::source::{BOM, Span, visible};

/// How much of a wrongly returned value its description shows.
const SHOWN_CHARACTERS: usize = 40;

/// The JSON that the writer meant, valid or not.
#[derive(Clone, Debug)]
pub struct Payload {
    /// In the subject's bytes.
    pub span: Span,
    /// In UTF-8, and without the `>` marks of a block quote.
    pub bytes: Bytes,
    /// Another candidate could be meant.
    pub rivals: bool,
}

/// The bytes that a consumer is given, in whatever encoding, and the payload that it should return.
#[derive(Debug)]
pub struct Subject {
    scans: Scans,
    payload: Option<Payload>,
}

impl Subject {
    /// Only `anchored` and [`Outcome::value_differs`] depend on the payload.
    pub fn new(bytes: Bytes, payload: Option<Payload>) -> Self {
        Self { scans: Scans::new(bytes), payload }
    }

    pub fn bytes(&self) -> &Bytes {
        self.scans.bytes()
    }

    pub fn text(&self) -> &[u8] {
        self.scans.bytes()
    }

    pub fn run(&self, consumer: Consumer) -> Outcome {
        self.run_with_inner_message(consumer).0
    }

    pub(super) fn run_with_inner_message(&self, consumer: Consumer) -> (Outcome, Option<String>) {
        let whole = self.scans.whole();
        let (span, answer) = match consumer {
            Consumer::Framework(framework) => framework.run(whole),
            Consumer::Pipeline(Extractor::Anchored, parser) => self.anchored(parser),
            Consumer::Pipeline(extractor, parser) => {
                let span = extractor.take(self.text());
                let answer = parser.parse(whole.narrowed(span.unwrap_or_default()));
                (span, answer.map_err(|rejection| Rejection { stop: span.and(rejection.stop), ..rejection }))
            }
        };
        let (change, stop, message, inner) = match answer {
            Ok(returned) => (self.departure(returned), None, None, None),
            Err(Rejection { stop, message, inner }) => (None, stop, Some(message), inner),
        };
        let outcome = Outcome {
            consumer,
            accepted: message.is_none(),
            span,
            stop,
            message,
            value_differs: change.is_some(),
            departs_at: change.as_ref().and_then(|change| change.at),
            returned: change.map(|change| change.phrase),
        };
        (outcome, inner)
    }

    fn anchored(&self, parser: Parser) -> Attempt {
        let payload = match &self.payload {
            None => return (None, Err(Rejection::overall("no JSON payload was found"))),
            Some(payload) if payload.rivals => {
                return (None, Err(Rejection::overall("more than one candidate could be the payload")));
            }
            Some(payload) => payload,
        };
        if payload.span.len() == payload.bytes.len() {
            return (Some(payload.span), parser.parse(self.scans.whole().narrowed(payload.span)));
        }
        let place = |at: usize| (payload.span.start + at).min(payload.span.end);
        let answer = match parser.parse(Scans::new(payload.bytes.clone()).whole()) {
            Ok(Returned { change, .. }) => Ok(Returned {
                value: payload.span,
                change: change.map(|change| Change { at: change.at.map(place), ..change }),
            }),
            Err(rejection) => Err(Rejection { stop: rejection.stop.map(place), ..rejection }),
        };
        (Some(payload.span), answer)
    }

    /// How what a consumer returned departs from the payload.
    fn departure(&self, Returned { value, change }: Returned) -> Option<Change> {
        let text = self.text();
        let start = if text.starts_with(BOM) { BOM.len() } else { 0 };
        let is_payload = match &self.payload {
            Some(payload) => value == payload.span || value.of(text) == payload.bytes,
            None => value == strip(text, Span::new(start, text.len()), is_space),
        };
        if is_payload || change.is_some() {
            return change;
        }
        let shown = visible::excerpt(value.of(text), SHOWN_CHARACTERS);
        let phrase = match &self.payload {
            Some(payload) if payload.span.covers(value) => format!("only a part of the payload: {shown}"),
            Some(_) => format!("{shown}, which is not the payload"),
            None => format!("{shown}, from text that holds no payload"),
        };
        Some(Change::at(value.start, phrase))
    }
}
