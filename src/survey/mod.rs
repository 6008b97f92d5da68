//! Many transcripts, counted.
//!
//! [`run`] reads files, folders and JSON Lines on all cores and hands over each [`Record`] in input
//! order; a [`Tally`] counts them. Neither keeps any text, so memory does not grow with the input.

mod fields;
mod judge;
mod lines;
mod pairs;
mod pipeline;
mod read;
mod record;
mod tally;
mod time;

use std::path::PathBuf;
use std::sync::Arc;

pub use fields::listed_pointers;
pub use judge::Judgement;
pub use pairs::{Likeness, PairGroups, Paired, compare_all, match_names};
pub use pipeline::{Progress, run};
pub use read::is_json_lines;
pub use record::Record;
pub use tally::{Counts, Tally, share};
pub use time::{Period, timestamp};

use record::SurveyFile;

use crate::consumer::{Consumer, Extractor, Parser};
use crate::diagnose::Contract;

/// The commonest hand-written consumer, and the one whose luck runs out.
pub const DEFAULT_CONSUMER: Consumer = Consumer::Pipeline(Extractor::FenceOrBraces, Parser::Python313);

/// What to read, and how to judge it.
#[derive(Clone)]
pub struct Plan {
    pub paths: Vec<PathBuf>,
    /// JSON Pointers into each record; `None` to infer them, file by file.
    pub text: Option<String>,
    pub time: Option<String>,
    pub consumer: Consumer,
    pub contract: Arc<Contract>,
    /// Judge files and fields as they are, without opening wrappers in them.
    pub raw: bool,
    /// For one file, or one line of JSON Lines.
    pub max_size: u64,
    /// Keep the bytes of records that cannot be read a second time, so that they can be inspected.
    pub keep: bool,
}
