//! What is wrong with a transcript, and what would mend it.

mod findings;

pub use findings::{Findings, most_telling};
