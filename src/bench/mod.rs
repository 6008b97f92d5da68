//! Scores a repairer on fixtures, each reply judged by the same review that gates a repair.

mod archive;
mod damage;
mod documents;
mod drift;
mod fixtures;
mod run;
mod score;

pub use archive::Archive;
#[cfg(test)]
pub use documents::document;
pub use drift::{Drift, ScoreChange};
pub use fixtures::{DEFAULT_PER_CLASS, Fixture};
pub use run::{Bench, BenchRun, ClassRow, FixtureOutcome, Score};
