//! Finds the turn of a log or a conversation that gave an error.

use super::{FileReport, Status};
use crate::consumer::{Closeness, PastedError};
use crate::error_text::ErrorText;
use crate::json::strict;
use crate::source::{Limit, LimitsMet, grouped};
use crate::transcript::time_of_line;

/// After the first part that gives the error, this many more are tried.
const RIVALS_TRIED: usize = 200;
/// An error is logged at most this many seconds after its reply, and clocks differ by at most this many.
const LONGEST_WAIT: i64 = 600;
const SKEW: i64 = 2;

#[derive(Clone, Debug)]
pub(super) struct ErrorTurn {
    pub part: usize,
    /// What is uncertain about the choice, as a sentence.
    pub caveat: Option<String>,
    pub limits: LimitsMet,
}

impl ErrorTurn {
    fn new(part: usize, caveat: Option<String>) -> Self {
        Self { part, caveat, limits: LimitsMet::default() }
    }
}

impl FileReport {
    pub(super) fn find_error_turn(&self) -> Option<ErrorTurn> {
        let pasted = self.settings.error.as_deref().map(ErrorText::of);
        let error = pasted.as_ref().or(self.file.error.as_ref().map(|error| &error.text))?;
        let (parts, time) = (self.parts(), time_of(error, self.file.written));
        let prose = (0..parts.len()).filter(|&index| self.judgements()[index].status == Status::Prose);
        let by_message = |mut candidates: Vec<usize>| {
            candidates.retain(|&index| !strict::is_valid(parts[index].text()));
            // A program stops at the reply that it cannot parse, and may have got over earlier ones.
            if self.file.program().is_some() {
                candidates.reverse();
            }
            candidates.sort_by_key(|&index| self.wait(index, time).unwrap_or(i64::MAX));
            self.by_message(error, &candidates, time)
        };
        let by_time = || {
            let waits = self.judged().filter_map(|index| Some((self.wait(index, time)?, index)));
            // Of one turn's parts, or one second's, a failing one is the likelier.
            let (_, part) = waits.min_by_key(|&(wait, index)| {
                (wait, !self.judgements()[index].status.fails(), std::cmp::Reverse(index))
            })?;
            let name = super::answer::capitalised(&self.name_of(&parts[part]));
            let caveat =
                Some(format!("{name} was chosen only as the last before the time on the error's line."));
            Some(ErrorTurn::new(part, caveat))
        };
        let last_copy = || {
            let part =
                self.judged().last().filter(|_| pasted.is_none() && self.file.own_error().is_some())?;
            Some(ErrorTurn::new(part, None))
        };
        let by_values = || pasted.as_ref().and_then(|error| self.by_values(error, time));
        // Only the program knows the rule that valid JSON broke.
        let last_reply = || {
            self.file.program().filter(|_| error.complaint.is_about_fields())?;
            let part = self.judged().last()?;
            let name = super::answer::capitalised(&self.name_of(&parts[part]));
            let caveat = format!("{name} was chosen only as the last before the program ended.");
            Some(ErrorTurn::new(part, self.judged().nth(1).map(|_| caveat)))
        };
        // A recorded program parses whatever it likes, so its last prose is as likely as its last JSON.
        let mut first_tried: Vec<usize> =
            self.judged().chain(prose.clone().filter(|_| self.file.program().is_some())).collect();
        first_tried.sort_unstable();
        // A log's own error must not draw the report away from a part that fails.
        let found = by_values().or_else(|| by_message(first_tried)).or_else(last_copy).or_else(last_reply);
        found.or_else(|| pasted.as_ref().and_then(|_| by_message(prose.collect()).or_else(by_time)))
    }

    /// The sentence for a pasted error that picks none of several parts.
    pub(super) fn missing_turn_caveat(&self) -> Option<String> {
        let inspection = self.inspection();
        let is_open = self.settings.error.is_some()
            && self.error_turn().is_none()
            && self.judged().nth(1).is_some()
            && inspection.error_match().is_some_and(|found| found.closeness == Closeness::Unknown);
        let shown = inspection.analysis.part().filter(|_| is_open)?;
        let is_timed = inspection.error().and_then(|error| time_of(error, self.file.written)).is_some()
            && shown.time.is_some();
        let when = if is_timed { ", and none was logged in the 10 minutes before it" } else { "" };
        Some(format!("No turn could be tied to that error{when}; {} is shown.", self.name_of(shown)))
    }

    /// The part that holds the values which a validator says that it was given.
    fn by_values(&self, error: &ErrorText, time: Option<i64>) -> Option<ErrorTurn> {
        let fits = |&index: &usize| {
            self.analysis_of(Some(index))
                .layout()
                .payload_bytes()
                .is_some_and(|json| error.fits_values_of(&json))
        };
        let mut candidates: Vec<usize> = self.judged().filter(|_| !error.fields.is_empty()).collect();
        if self.file.program().is_some() {
            candidates.reverse();
        }
        candidates.sort_by_key(|&index| self.wait(index, time).unwrap_or(i64::MAX));
        let mut fitting = candidates.into_iter().filter(fits);
        let (part, name) = (fitting.next()?, |index: usize| self.name_of(&self.parts()[index]));
        let rival = fitting.next().map_or_else(String::new, |rival| format!(", and so has {}", name(rival)));
        let caveat =
            format!("{} has the values that it names{rival}.", super::answer::capitalised(&name(part)));
        Some(ErrorTurn::new(part, self.judged().nth(1).map(|_| caveat)))
    }

    /// How long before `time` a part was logged, if it was shortly before.
    fn wait(&self, part: usize, time: Option<i64>) -> Option<i64> {
        let wait = time? - self.parts()[part].time?;
        (-SKEW..=LONGEST_WAIT).contains(&wait).then_some(if wait < 0 { SKEW - wait } else { wait })
    }

    fn by_message(&self, error: &ErrorText, candidates: &[usize], time: Option<i64>) -> Option<ErrorTurn> {
        let pasted = PastedError::new(error);
        let closeness = |index: usize| {
            let analysis = self.analysis_of(Some(index));
            let found = pasted.matched_with(analysis.consumer_input(), self.settings.consumer_of(&analysis));
            found.outcome.map(|_| found.closeness)
        };
        let first = candidates.iter().position(|&index| closeness(index).is_some())?;
        let near = candidates[first..].iter().take(1 + RIVALS_TRIED);
        let mut fitting: Vec<(usize, Closeness)> =
            near.filter_map(|&index| Some((index, closeness(index)?))).collect();
        if fitting.iter().any(|&(_, closeness)| closeness == Closeness::Exact) {
            fitting.retain(|&(_, closeness)| closeness == Closeness::Exact);
        }
        let &(part, _) = fitting.first()?;
        let caveat = fitting.get(1).map(|&(rival, _)| {
            let more = match fitting.len() - 2 {
                0 => String::new(),
                more => format!(" and at least {} more", grouped(more)),
            };
            let which = match self.wait(part, time) {
                Some(_) => "the nearest to the error's time",
                None if rival < part => "the last",
                None => "the first",
            };
            format!("That error also fits {}{more}; this is {which}.", self.name_of(&self.parts()[rival]))
        });
        // With an exact fit and a rival, the caveat holds whatever the untried parts say.
        let is_settled = caveat.is_some() && fitting[0].1 == Closeness::Exact;
        let limits = Limit::ErrorRivals.when(candidates.len() - first > 1 + RIVALS_TRIED && !is_settled);
        Some(ErrorTurn { part, caveat, limits })
    }
}

/// The time on the error's line, or on the nearest line above it that has one.
fn time_of(error: &ErrorText, now: jiff::Timestamp) -> Option<i64> {
    error.lines_upwards().take(500).find_map(|line| time_of_line(line, now)).map(jiff::Timestamp::as_second)
}
