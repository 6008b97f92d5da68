//! Reports as text and as JSON.

pub mod bench;
pub mod compare;
pub mod compare_json;
pub mod doctor;
mod error;
mod excerpt;
pub mod follow;
pub mod gates;
pub mod inspect;
pub mod json;
mod limits;
mod out;
pub mod review;
pub mod review_decided;
pub mod review_json;
pub mod share;
pub mod survey;
mod turns;

pub use out::{Out, Tone};
