//! How a run differs from an earlier one.

use foldhash::HashMap;
use serde::Serialize;

use super::run::to_microseconds;
use super::{BenchRun, ClassRow, FixtureOutcome, Score};

/// Now, less then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct ScoreChange {
    pub total: i64,
    pub parsed: i64,
    pub correct: i64,
    pub invented: i64,
    pub errors: i64,
    pub median_s: Option<f64>,
}

impl ScoreChange {
    fn between(then: Score, now: Score) -> Self {
        let of = |count: fn(Score) -> usize| (count(now) as i64).saturating_sub(count(then) as i64);
        Self {
            total: of(|score| score.total),
            parsed: of(|score| score.parsed),
            correct: of(|score| score.correct),
            invented: of(|score| score.invented),
            errors: of(|score| score.errors),
            median_s: now.median_s.zip(then.median_s).map(|(now, then)| to_microseconds(now - then)),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Drift {
    /// The baseline's repairer.
    pub repairer: String,
    /// If not, the counts compare different things; `worse` and `better` still hold.
    pub same_fixtures: bool,
    /// The classes of either run.
    pub classes: Vec<ClassRow<ScoreChange>>,
    pub total: ClassRow<ScoreChange>,
    /// The ids of the fixtures that both runs tried, and that fared otherwise.
    pub worse: Vec<String>,
    pub better: Vec<String>,
}

impl Drift {
    pub fn between(then: &BenchRun, now: &BenchRun) -> Self {
        let mut earlier: HashMap<&str, Score> =
            then.classes.iter().map(|row| (&*row.class, row.score)).collect();
        let row = |class: &str, then, now| ClassRow {
            class: class.to_owned(),
            score: ScoreChange::between(then, now),
        };
        let mut classes: Vec<_> = now
            .classes
            .iter()
            .map(|now| row(&now.class, earlier.remove(&*now.class).unwrap_or_default(), now.score))
            .collect();
        let gone = then.classes.iter().filter(|then| earlier.contains_key(&*then.class));
        classes.extend(gone.map(|then| row(&then.class, then.score, Score::default())));

        // An invention is worse than any honest failure.
        let merit = |outcome: &FixtureOutcome| (!outcome.invented, outcome.correct, outcome.parsed);
        let merits: HashMap<&str, _> =
            then.results.iter().map(|outcome| (&*outcome.fingerprint, merit(outcome))).collect();
        let ids = |order| {
            let fared = |outcome: &&FixtureOutcome| {
                merits.get(&*outcome.fingerprint).is_some_and(|then| merit(outcome).cmp(then) == order)
            };
            now.results.iter().filter(fared).map(|outcome| outcome.id.clone()).collect()
        };
        let same_order =
            then.results.iter().zip(&now.results).all(|(then, now)| then.fingerprint == now.fingerprint);
        let all_known = now.results.iter().all(|outcome| merits.contains_key(&*outcome.fingerprint));
        Self {
            repairer: then.repairer.clone(),
            same_fixtures: classes.iter().all(|row| row.score.total == 0) && (same_order || all_known),
            classes,
            total: row("total", then.total.score, now.total.score),
            worse: ids(std::cmp::Ordering::Less),
            better: ids(std::cmp::Ordering::Greater),
        }
    }
}
