//! Scores a repairer on fixtures, each reply judged by the same review that gates a repair.

mod damage;
mod documents;
mod drift;
mod fixtures;
mod run;
mod score;

#[cfg(test)]
pub use documents::document;
pub use drift::{Drift, ScoreChange};
pub use fixtures::{DEFAULT_PER_CLASS, Fixture};
pub use run::{Arrival, Bench, BenchRun, ClassRow, FixtureOutcome, Score};
