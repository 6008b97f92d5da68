//! What `record` and `replay` decide. `host` moves the bytes.

mod body_saver;
mod matching;
mod outcome;
mod routes;
mod secrets;
mod unpacker;

pub use body_saver::{BodySaver, Saved};
pub use matching::{Asked, Match, Matcher};
pub use outcome::{Mismatch, Replayed, RunEnd};
pub use routes::{Route, Routes};
pub use secrets::Secrets;
