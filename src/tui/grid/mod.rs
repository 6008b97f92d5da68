//! Which bytes stand in which row and cell. Only the neighbourhood of what is visible is laid out.

mod alignment;
mod chunks;
mod folds;
mod glyph;
mod outline;
mod pen;
#[cfg(test)]
mod tests;
mod text;

pub use alignment::{Alignment, Match, Segment};
pub use folds::Folds;
pub use glyph::{Glyph, Look};
pub use text::{Row, RowAt, TextGrid};
