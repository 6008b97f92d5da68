//! Runs the fixtures and counts. A [`BenchRun`] is also a stored format: add keys, never rename them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Instant;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Fixture;
use super::score::{mark, review_of};
use crate::diagnose::Contract;
use crate::repair::{Attempt, Repairer, ReviewVerdict, Text, mend};
use crate::shape::Layout;

/// What became of one fixture.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FixtureOutcome {
    /// Such as `007-truncated`. Saved files start with it.
    pub id: String,
    pub class: String,
    pub fingerprint: String,
    pub parsed: bool,
    pub correct: bool,
    pub invented: bool,
    pub verdict: Option<String>,
    pub error: Option<String>,
    pub remark: Option<String>,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Score {
    pub total: usize,
    pub parsed: usize,
    pub correct: usize,
    pub invented: usize,
    pub errors: usize,
    /// Of the attempts that gave a reply.
    pub median_s: Option<f64>,
}

impl Score {
    fn of(outcomes: &[&FixtureOutcome]) -> Self {
        let count =
            |test: fn(&FixtureOutcome) -> bool| outcomes.iter().filter(|outcome| test(outcome)).count();
        let replies = outcomes.iter().filter(|outcome| outcome.error.is_none());
        let mut times: Vec<f64> = replies.map(|outcome| outcome.seconds).collect();
        times.sort_by(f64::total_cmp);
        let middle =
            times.len().checked_sub(1).map(|last| f64::midpoint(times[last / 2], times[last.div_ceil(2)]));
        Self {
            total: outcomes.len(),
            parsed: count(|outcome| outcome.parsed),
            correct: count(|outcome| outcome.correct),
            invented: count(|outcome| outcome.invented),
            errors: count(|outcome| outcome.error.is_some()),
            median_s: middle.map(to_microseconds),
        }
    }
}

pub(super) fn to_microseconds(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ClassRow<T = Score> {
    #[serde(default)]
    pub class: String,
    #[serde(flatten)]
    pub score: T,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct BenchRun {
    #[serde(default)]
    pub repairer: String,
    /// Where the fixtures came from.
    #[serde(default)]
    pub fixtures: String,
    /// How many fixtures were to be tried. An interrupted run has fewer in its total.
    #[serde(default)]
    pub planned: usize,
    pub classes: Vec<ClassRow>,
    pub total: ClassRow,
    #[serde(default)]
    pub results: Vec<FixtureOutcome>,
}

pub struct Bench<'a> {
    /// `None` for the built-in one.
    pub repairer: Option<&'a dyn Repairer>,
    pub fixtures: &'a [Fixture],
    pub source: String,
    pub jobs: usize,
}

/// One reply, as soon as it is scored.
pub struct Arrival<'a> {
    pub fixture: &'a Fixture,
    pub attempt: &'a Attempt,
    pub outcome: &'a FixtureOutcome,
    pub run_so_far: &'a dyn Fn() -> BenchRun,
}

impl Bench<'_> {
    /// An error from `arrived` ends the run.
    pub fn run(&self, mut arrived: impl FnMut(&Arrival) -> anyhow::Result<()>) -> anyhow::Result<BenchRun> {
        let next = AtomicUsize::new(0);
        let mut outcomes = vec![None; self.fixtures.len()];
        std::thread::scope(|scope| {
            // With no buffer, nothing more is sent until the last reply has been taken.
            let (sender, arrivals) = mpsc::sync_channel(0);
            for _ in 0..self.jobs.min(self.fixtures.len()) {
                let (sender, next) = (sender.clone(), &next);
                scope.spawn(move || {
                    let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    let mut indices = indices.take_while(|&index| index < self.fixtures.len());
                    indices.try_for_each(|index| sender.send((index, self.attempt(index))).ok())
                });
            }
            drop(sender);
            for (index, attempted) in arrivals {
                let (attempt, outcome): (Attempt, FixtureOutcome) = attempted?;
                outcomes[index] = Some(outcome.clone());
                arrived(&Arrival {
                    fixture: &self.fixtures[index],
                    attempt: &attempt,
                    outcome: &outcome,
                    run_so_far: &|| self.tally(&outcomes),
                })?;
            }
            anyhow::Ok(())
        })?;
        Ok(self.tally(&outcomes))
    }

    fn attempt(&self, index: usize) -> anyhow::Result<(Attempt, FixtureOutcome)> {
        let fixture = &self.fixtures[index];
        let bytes = Bytes::from(fixture.broken.clone());
        let started = Instant::now();
        let broken = Text { bytes: &bytes, layout: &Layout::of(&bytes) };
        let attempt = match self.repairer {
            Some(repairer) => repairer.repair(&bytes)?,
            None => Attempt::new(built_in(broken), started.elapsed()),
        };
        let marked = attempt
            .reply
            .clone()
            .and_then(|reply| mark(fixture, broken, &reply).map_err(|limit| limit.to_string()));
        let marks = marked.as_ref().ok();
        // A class is the user's text, and here it becomes part of a file name.
        let slug = fixture.class.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
        let width = self.fixtures.len().to_string().len().max(3);
        let outcome = FixtureOutcome {
            id: format!("{:0width$}-{}", index + 1, slug.collect::<String>()),
            class: fixture.class.clone(),
            fingerprint: fixture.fingerprint(),
            parsed: marks.is_some_and(|marks| marks.parsed),
            correct: marks.is_some_and(|marks| marks.correct),
            invented: marks.is_some_and(|marks| marks.invented),
            verdict: marks.map(|marks| marks.verdict.to_string()),
            error: marked.err(),
            remark: attempt.remark.clone(),
            seconds: to_microseconds(attempt.elapsed.as_secs_f64()),
        };
        Ok((attempt, outcome))
    }

    fn tally(&self, outcomes: &[Option<FixtureOutcome>]) -> BenchRun {
        let done: Vec<&FixtureOutcome> = outcomes.iter().flatten().collect();
        let mut places = foldhash::HashMap::default();
        let mut classes: Vec<Vec<&FixtureOutcome>> = Vec::new();
        for &outcome in &done {
            let place = *places.entry(&outcome.class).or_insert(classes.len());
            classes.resize_with(classes.len().max(place + 1), Vec::new);
            classes[place].push(outcome);
        }
        BenchRun {
            repairer: self.repairer.map_or("built-in".into(), |repairer| repairer.name()),
            fixtures: self.source.clone(),
            planned: self.fixtures.len(),
            classes: classes
                .iter()
                .map(|class| ClassRow { class: class[0].class.clone(), score: Score::of(class) })
                .collect(),
            total: ClassRow { class: "total".into(), score: Score::of(&done) },
            results: done.into_iter().cloned().collect(),
        }
    }
}

/// What `repair --allow-incomplete` would write.
fn built_in(broken: Text) -> Result<Bytes, String> {
    let mended = Bytes::from(
        mend(broken, &Contract::default()).map_err(|refusal| format!("refused: {}", refusal.reason))?.text,
    );
    match review_of(broken, &mended).map_err(|limit| limit.to_string())?.verdict {
        ReviewVerdict::Faithful | ReviewVerdict::Incomplete => Ok(mended),
        verdict => Err(format!("refused: the result would be {verdict}")),
    }
}
