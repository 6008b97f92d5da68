//! Which bytes stand in which row and cell. Only the neighbourhood of what is visible is laid out.

mod alignment;
mod glyph;
mod text;

pub use alignment::{Alignment, Match, Segment};
pub use glyph::{Glyph, Look};
pub use text::{Row, RowAt, TextGrid};
