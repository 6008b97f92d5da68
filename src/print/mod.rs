//! Reports as text and as JSON.

pub mod doctor;
mod out;

pub use out::{Out, Tone};
