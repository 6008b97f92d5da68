use bytes::Bytes;
use memchr::{memchr, memchr_iter};

use super::scan::Scans;
use super::text::{is_space, strip};
use super::{Attempt, Consumer, Departure, Extractor, Outcome, Parser, Rejection, Returned};
use crate::shape::Layout;
use crate::source::{BOM, RawSpan, Span, View, decode, grouped, visible};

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
    /// The subject's own bytes are known to be an object or array that every parser reads alike.
    pub is_ordinary: bool,
}

impl Payload {
    /// The payload in the layout of `decoded`, which is the decoding of the subject's bytes `seen`.
    pub fn of(seen: &View, decoded: &View, layout: &Layout) -> Option<Self> {
        let span = layout.payload()?.span;
        let is_decoded = seen.text().as_ptr() != decoded.text().as_ptr();
        let is_ordinary = !is_decoded && layout.is_ordinary(span);
        let span = if is_decoded { seen.span_of_raw(decoded.to_raw(span)) } else { span };
        Some(Self {
            span,
            bytes: layout.payload_bytes()?,
            rivals: layout.rivals().next().is_some(),
            is_ordinary,
        })
    }

    /// Like [`Self::of`], for a caller that has no other use for the layout.
    pub fn find(seen: &View) -> Option<Self> {
        let decoded = decode(seen).view;
        Self::of(seen, &decoded, &Layout::of(decoded.bytes()))
    }

    /// The subject's offset for offset `at` of `bytes`. Removing quote marks keeps each line's number
    /// and its end.
    fn place(&self, input: &Bytes, at: usize) -> usize {
        let decoded = decode(&View::raw(input.clone())).view;
        let span = decoded.span_of_raw(RawSpan::from_span(self.span));
        let (before, after) = self.bytes.split_at(at.min(self.bytes.len()));
        let line_end = memchr_iter(b'\n', span.of(decoded.text())).nth(bytecount::count(before, b'\n'));
        let rest_of_line = memchr(b'\n', after).unwrap_or(after.len());
        decoded.raw_offset(span.start + line_end.unwrap_or(span.len()).saturating_sub(rest_of_line)).0
    }
}

/// The bytes that a consumer is given, in whatever encoding, and the payload that it should return.
#[derive(Debug)]
pub struct ConsumerInput {
    scans: Scans,
    payload: Option<Payload>,
}

impl ConsumerInput {
    /// Only `anchored` and [`Outcome::value_differs`] depend on the payload.
    pub fn new(bytes: Bytes, payload: Option<Payload>) -> Self {
        let ordinary = payload.as_ref().filter(|payload| payload.is_ordinary).map(|payload| payload.span);
        Self { scans: Scans::knowing(bytes, ordinary), payload }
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
                let span = extractor.take(whole);
                let answer = parser.parse(whole.narrowed(span.unwrap_or_default()));
                (span, answer.map_err(|rejection| Rejection { stop: span.and(rejection.stop), ..rejection }))
            }
        };
        let value = answer.as_ref().ok().map(|returned| returned.value);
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
            value,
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
        let written = self.scans.whole().narrowed(payload.span);
        // UTF-16, whose punctuation holds NULs, is certain. Windows-1252 is a guess, and is not decoded.
        let is_guessed = || written.invalid_utf8().is_some() && memchr(0, written.bytes()).is_none();
        if std::ptr::eq(written.bytes(), &*payload.bytes) || written.bytes() == payload.bytes || is_guessed()
        {
            return (Some(payload.span), parser.parse(written));
        }
        let place = |at: usize| payload.place(self.bytes(), at);
        let answer = match parser.parse(Scans::new(payload.bytes.clone()).whole()) {
            Ok(Returned { change, .. }) => Ok(Returned {
                value: payload.span,
                change: change.map(|change| Departure { at: change.at.map(place), ..change }),
            }),
            Err(rejection) => Err(Rejection { stop: rejection.stop.map(place), ..rejection }),
        };
        (Some(payload.span), answer)
    }

    /// How what a consumer returned departs from the payload.
    fn departure(&self, Returned { value, change }: Returned) -> Option<Departure> {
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
            Some(payload) if payload.span.covers(value) && value.len() > SHOWN_CHARACTERS => {
                format!(
                    "only {} of the payload's {} bytes",
                    grouped(value.len()),
                    grouped(payload.span.len())
                )
            }
            Some(payload) if payload.span.covers(value) => format!("only a part of the payload: {shown}"),
            Some(_) => format!("{shown}, which is not the payload"),
            None => format!("{shown}, from text that holds no payload"),
        };
        Some(Departure::at(value.start, phrase))
    }
}
