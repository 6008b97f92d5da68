//! The analysis that the screen and the printed reports both show.
//!
//! A [`File`] is one input. A [`Reading`] is the text in it that should have been JSON: the whole
//! file, or one part of a wrapper. Each section is computed once, when first asked for, on
//! whichever thread asks.

mod file;
mod reading;

pub use file::File;
pub use reading::Reading;

/// How many entries a list keeps, unless `--all` is given.
pub const LIST_LIMIT: usize = 1000;
