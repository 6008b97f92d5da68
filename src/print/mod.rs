//! Reports as text and as JSON.

mod out;

pub use out::{Out, Tone};
