//! The analysis that the screen and the printed reports both show.
//!
//! | of one | of two | holds what depends on |
//! |---|---|---|
//! | [`InputFile`] | | an input, and the transcript in it |
//! | [`Analysis`] | [`Comparison`] | one text that should have been JSON: a part, or the file itself |
//! | [`Inspection`] | [`PairReport`] | that, and the user's [`Settings`] |
//! | [`FileReport`] | [`FilePair`], [`Runs`] | every part, each under one [`Judgement`] |
//!
//! Each section is computed once, when first asked for, on whichever thread asks.

mod advice;
mod ahead;
mod analysis;
mod answer;
mod comparison;
mod contrast;
mod decided;
mod diagnosis;
mod error_answer;
mod error_file;
mod error_turn;
mod file;
mod file_pair;
mod file_report;
mod file_review;
pub mod gates;
mod inspection;
mod judgement;
mod open_options;
mod pair;
mod remarks;
mod runs;
mod settings;
mod stop;
mod verdict;

pub use analysis::Analysis;
pub use answer::{Answer, Severity};
pub use comparison::{Comparison, Repair};
pub use decided::DecidedRepair;
pub use diagnosis::Diagnosis;
pub use file::InputFile;
pub use file_pair::FilePair;
pub use file_report::FileReport;
pub use file_review::Objection;
pub use inspection::{Culprit, Inspection};
pub use judgement::{Cause, Judgement, Status};
pub use open_options::{OpenOptions, read_all};
pub use pair::PairReport;
pub use remarks::{Oddity, Remark};
pub use runs::{Layer, Runs, SettingChange};
pub use settings::{FileSchemas, Settings};
pub use stop::StrictStop;
pub use verdict::{ConsumerVerdict, ParserNotRun, UserOutcome, UserParser, VerdictGroup};

/// How many entries a list keeps, unless `--all` is given.
pub const LIST_LIMIT: usize = 1000;
