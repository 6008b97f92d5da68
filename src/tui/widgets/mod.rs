//! The pieces that every screen is made of. None of them knows what it shows.

pub mod controls;
pub mod filter;
pub mod headline;
pub mod list;
pub mod overlay;
pub mod pane;
pub mod words;
