//! `lint`: whether a message is safe to hand to a machine, whichever extractor that uses.

use memchr::memchr2_iter;

use super::{Problem, Rule, as_error, breaches, hidden_fault, invalidity, lost_reply, rivalry, texts};
use crate::consumer::Consumer;
use crate::report::{Analysis, FileReport, Settings};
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
    pub fn of(report: &FileReport) -> Self {
        let problems = Vec::from_iter(lost_reply(report));
        let mut lint = Self { total: problems.len(), problems };
        for analysis in texts(report) {
            let Self { problems, total } = Self::of_text(&analysis, &report.settings);
            lint.problems.extend(problems.into_iter().take(report.limit.saturating_sub(lint.problems.len())));
            lint.total += total;
        }
        lint.problems.sort_by_key(|problem| problem.span.start);
        lint
    }

    fn of_text(analysis: &Analysis, settings: &Settings) -> Self {
        // A call's arguments go to a parser whole, so the rules on packaging do not apply to them.
        let is_call = analysis.part().is_some_and(|part| part.role.is_arguments());
        let consumer = if is_call { settings.consumer_of(analysis) } else { settings.reader() };
        let mut problems = invalidity(analysis);
        problems.extend(hidden_fault(analysis));
        let mut unlisted = 0;
        if let Some(payload) = analysis.layout().payload() {
            if payload.valid {
                // Of an invalid payload these would only say the same again.
                let (breaches, more) = breaches(analysis, settings);
                problems.extend(breaches.into_iter().chain(delivery(analysis, consumer)));
                unlisted += more;
            } else {
                unlisted += analysis.findings().total - analysis.findings().list.len();
            }
            problems.extend(
                [
                    fencing(analysis, payload).filter(|_| !is_call),
                    precedence(analysis, payload),
                    rivalry(analysis),
                ]
                .into_iter()
                .flatten(),
            );
            let mut braces = bare_braces(analysis, payload);
            problems.extend(braces.by_ref().take(analysis.limit).map(|at| {
                let message = "a bare brace after the payload, which a first-{-to-last-} extractor runs to";
                Problem::new(analysis, Rule::BareBrace, Span::sized(at, 1), message)
            }));
            unlisted += braces.count();
        }
        problems.sort_by_key(|problem| problem.span.start);
        if let Some(error) = problems.first().and_then(|_| as_error(analysis)) {
            (problems, unlisted) = (vec![error], 0);
        }
        let total = problems.len() + unlisted;
        problems.truncate(analysis.limit);
        Self { problems, total }
    }
}

fn fencing(analysis: &Analysis, payload: &Candidate) -> Option<Problem> {
    let (span, message) = match analysis.layout().payload_fence() {
        None => (payload.span, "the payload is not in a fence; put it between ```json and ``` lines"),
        Some(fence) if !fence.closed => (fence.span, "the payload's fence is not closed"),
        Some(fence) if !fence.standard => {
            (fence.span, "the payload's fence is malformed; give its marks lines of their own")
        }
        Some(_) => return None,
    };
    Some(Problem::new(analysis, Rule::Fenced, span, message))
}

fn precedence(analysis: &Analysis, payload: &Candidate) -> Option<Problem> {
    let layout = analysis.layout();
    let text = layout.json_text();
    let first = skip_blank(text, 0);
    let fence = layout.payload_fence();
    let intruder = match fence {
        Some(fence) if first >= fence.span.start => skip_blank(text, fence.body.start),
        _ => first,
    };
    (intruder < payload.span.start).then(|| {
        let message =
            format!("the payload is not first: it starts at {}", analysis.position(payload.span.start));
        Problem::new(analysis, Rule::First, char_span(text, intruder), message)
    })
}

/// Each `{` after the payload, and each `}` that closes none of those, outside later fences and rivals.
fn bare_braces<'a>(analysis: &'a Analysis, payload: &Candidate) -> impl Iterator<Item = usize> + use<'a> {
    let layout = analysis.layout();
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
fn delivery(analysis: &Analysis, consumer: Consumer) -> Option<Problem> {
    let outcome = analysis.consumer_input().run(consumer);
    let message = match (&outcome.message, &outcome.returned) {
        (Some(words), _) => {
            format!("{consumer} rejects it: {}", visible::excerpt(words.as_bytes(), SHOWN_CHARACTERS))
        }
        (None, Some(phrase)) => format!("{consumer} returns {phrase}"),
        (None, None) => return None,
    };
    let findings = &analysis.findings().list;
    Some(match analysis.evidence().cause(&outcome).map(|index| &findings[index]) {
        Some(cause) => {
            let message = format!("{}; {message}", cause.message);
            Problem { message, ..Problem::of_finding(analysis, Rule::Consumer, cause) }
        }
        None => {
            let noticed = analysis.seen.raw_offset(outcome.stop.or(outcome.departs_at).unwrap_or(0));
            Problem::new(
                analysis,
                Rule::Consumer,
                Span::at(analysis.text.view.offset_of_raw(noticed)),
                message,
            )
        }
    })
}
