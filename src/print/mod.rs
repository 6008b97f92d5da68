//! Reports as text and as JSON.

pub mod doctor;
mod out;
pub mod survey;

pub use out::{Out, Tone};
