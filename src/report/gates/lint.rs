//! `lint`: whether a message is safe to hand to a machine, whichever extractor that uses.

use memchr::memchr2_iter;

use super::{Problem, Rule, breaches, invalidity, rivalry};
use crate::consumer::Consumer;
use crate::diagnose::Contract;
use crate::report::Reading;
use crate::shape::{Candidate, skip_blank};
use crate::source::{Span, char_span, visible};

/// How much of a consumer's message a problem repeats.
const SHOWN_CHARACTERS: usize = 200;

#[derive(Debug)]
pub struct Lint {
    /// In text order.
    pub problems: Vec<Problem>,
    /// Also counts those past the limit.
    pub total: usize,
}

impl Lint {
    pub fn of(reading: &Reading, consumer: Consumer, contract: &Contract) -> Self {
        let mut problems = invalidity(reading);
        let mut unlisted = 0;
        if let Some(payload) = reading.layout().payload() {
            if payload.valid {
                // Of an invalid payload these would only say the same again.
                let (breaches, more) = breaches(reading, contract);
                problems.extend(breaches.into_iter().chain(delivery(reading, consumer)));
                unlisted += more;
            } else {
                unlisted += reading.findings().total - reading.findings().list.len();
            }
            problems.extend(
                [fencing(reading, payload), precedence(reading, payload), rivalry(reading)]
                    .into_iter()
                    .flatten(),
            );
            let mut braces = bare_braces(reading, payload);
            problems.extend(braces.by_ref().take(reading.limit).map(|at| {
                let message = "a bare brace after the payload, which a first-{-to-last-} extractor runs to";
                Problem::new(reading, Rule::BareBrace, Span::sized(at, 1), message)
            }));
            unlisted += braces.count();
        }
        problems.sort_by_key(|problem| problem.span.start);
        let total = problems.len() + unlisted;
        problems.truncate(reading.limit);
        Self { problems, total }
    }
}

fn fencing(reading: &Reading, payload: &Candidate) -> Option<Problem> {
    let (span, message) = match reading.layout().payload_fence() {
        None => (payload.span, "the payload is not in a fence; put it between ```json and ``` lines"),
        Some(fence) if !fence.closed => (fence.span, "the payload's fence is not closed"),
        Some(fence) if !fence.standard => {
            (fence.span, "the payload's fence is malformed; give its marks lines of their own")
        }
        Some(_) => return None,
    };
    Some(Problem::new(reading, Rule::Fenced, span, message))
}

fn precedence(reading: &Reading, payload: &Candidate) -> Option<Problem> {
    let layout = reading.layout();
    let text = layout.json_text();
    let first = skip_blank(text, 0);
    let fence = layout.payload_fence();
    let intruder = match fence {
        Some(fence) if first >= fence.span.start => skip_blank(text, fence.body.start),
        _ => first,
    };
    (intruder < payload.span.start).then(|| {
        let message =
            format!("the payload is not first: it starts at {}", reading.position(payload.span.start));
        Problem::new(reading, Rule::First, char_span(text, intruder), message)
    })
}

/// Each `{` after the payload, and each `}` that closes none of those, outside later fences and rivals.
fn bare_braces<'a>(reading: &'a Reading, payload: &Candidate) -> impl Iterator<Item = usize> + use<'a> {
    let layout = reading.layout();
    let (text, start) = (layout.json_text(), payload.span.end);
    let later_fences = layout.fences.iter().map(|fence| fence.span).filter(|fence| fence.start >= start);
    let mut exempt: Vec<Span> = later_fences.chain(layout.rivals().map(|rival| rival.span)).collect();
    exempt.sort();
    let mut exempt = exempt.into_iter().peekable();
    let mut depth = 0_usize;
    memchr2_iter(b'{', b'}', &text[start..]).map(move |found| start + found).filter(move |&at| {
        while exempt.next_if(|span| span.end <= at).is_some() {}
        if exempt.peek().is_some_and(|span| span.contains(at)) {
            return false;
        }
        let is_news = text[at] == b'{' || depth == 0;
        depth = if text[at] == b'{' { depth + 1 } else { depth.saturating_sub(1) };
        is_news
    })
}

/// Why `consumer` does not return the payload.
fn delivery(reading: &Reading, consumer: Consumer) -> Option<Problem> {
    let outcome = reading.subject().run(consumer);
    let message = match (&outcome.message, &outcome.returned) {
        (Some(words), _) => {
            format!("{consumer} rejects it: {}", visible::excerpt(words.as_bytes(), SHOWN_CHARACTERS))
        }
        (None, Some(phrase)) => format!("{consumer} returns {phrase}"),
        (None, None) => return None,
    };
    let findings = &reading.findings().list;
    Some(match reading.evidence().cause(&outcome).map(|index| &findings[index]) {
        Some(cause) => {
            let message = format!("{}; {message}", cause.message);
            Problem { message, ..Problem::of_finding(reading, Rule::Consumer, cause) }
        }
        None => {
            let noticed = reading.seen.raw_offset(outcome.stop.or(outcome.departs_at).unwrap_or(0));
            Problem::new(reading, Rule::Consumer, Span::at(reading.text.view.offset_of_raw(noticed)), message)
        }
    })
}
