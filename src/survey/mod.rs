//! Many transcripts, counted.
//!
//! [`run`] reads files, folders and JSON Lines on all cores and hands over each [`Record`] in input
//! order; a [`Tally`] counts them. Neither keeps any text, so memory does not grow with the input.

mod lines;
mod pairs;
mod period;
mod pipeline;
mod read;
mod record;
mod tally;
mod trial;
mod turns;

use std::path::PathBuf;

pub use pairs::{Likeness, PairGroups, Paired, compare_all, match_names};
pub use period::{Period, timestamp};
pub use pipeline::{Progress, run};
pub use read::{LinesKind, lines_kind};
pub use record::Record;
use record::SurveyFile;
pub use tally::{Counts, Tally, share};
pub use trial::{Agreement, Trial};

use crate::consumer::{Consumer, Extractor, Parser};
use crate::report::Settings;

/// The commonest hand-written consumer, and the one whose luck runs out.
pub const DEFAULT_CONSUMER: Consumer = Consumer::Pipeline(Extractor::FenceOrBraces, Parser::Python313);

/// What to read, and how to judge it.
#[derive(Clone)]
pub struct Plan {
    pub paths: Vec<PathBuf>,
    /// JSON Pointers into each record; `None` to infer them, file by file.
    pub text: Option<String>,
    pub time: Option<String>,
    pub settings: Settings,
    /// Judge files and fields as they are, without opening wrappers in them.
    pub raw: bool,
    /// For one file, or one line of JSON Lines.
    pub max_size: u64,
    /// Keep the bytes of records that cannot be read a second time, so that they can be inspected.
    pub keep: bool,
    /// How many of the user's commands run at once; `None` for one a core.
    pub jobs: Option<usize>,
}
