//! The analysis that the screen and the printed reports both show.
//!
//! | type | holds what depends on |
//! |---|---|
//! | [`InputFile`] | one input |
//! | [`Analysis`] | the text in it that should have been JSON: all of it, or one part of a wrapper |
//! | [`Inspection`] | that, and the user's consumer, contract and pasted error |
//! | [`Comparison`] | two readings |
//! | [`PairReport`] | two transcripts |
//!
//! Each section is computed once, when first asked for, on whichever thread asks.

mod analysis;
mod answer;
mod comparison;
mod contrast;
mod diagnosis;
mod file;
pub mod gates;
mod inspection;
mod open_options;
mod pair;
mod stop;
mod verdict;

pub use analysis::Analysis;
pub use answer::{Answer, Severity};
pub use comparison::{Comparison, Repair};
pub use diagnosis::Diagnosis;
pub use file::InputFile;
pub use inspection::{Culprit, Inspection, Settings};
pub use open_options::{OpenOptions, read_all};
pub use pair::PairReport;
pub use stop::StrictStop;
pub use verdict::{ConsumerVerdict, ParserNotRun, UserParser, UserRejection, VerdictGroup};

/// How many entries a list keeps, unless `--all` is given.
pub const LIST_LIMIT: usize = 1000;
