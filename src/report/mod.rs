//! The analysis that the screen and the printed reports both show.
//!
//! | type | holds what depends on |
//! |---|---|
//! | [`File`] | one input |
//! | [`Reading`] | the text in it that should have been JSON: all of it, or one part of a wrapper |
//! | [`Transcript`] | that, and the user's consumer, contract and pasted error |
//! | [`Comparison`] | two readings |
//! | [`Pair`] | two transcripts |
//!
//! Each section is computed once, when first asked for, on whichever thread asks.

mod answer;
mod comparison;
mod diagnosis;
mod file;
pub mod gates;
mod opening;
mod pair;
mod reading;
mod stop;
mod transcript;
mod verdict;

pub use answer::{Answer, Mood};
pub use comparison::{Comparison, Repair};
pub use diagnosis::Diagnosis;
pub use file::File;
pub use opening::{Opening, read_all};
pub use pair::Pair;
pub use reading::Reading;
pub use stop::StrictStop;
pub use transcript::{Culprit, Settings, Transcript};
pub use verdict::{Group, UserParser, Verdict};

/// How many entries a list keeps, unless `--all` is given.
pub const LIST_LIMIT: usize = 1000;
