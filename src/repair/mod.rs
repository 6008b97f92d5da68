//! The built-in repairer, and the review that traces each value of any repair to the original.
//!
//! - [`review`] gives a [`Review`]: a verdict, notes, and one [`Traced`] for each leaf of either
//!   side, with those that need a decision first. Its spans are offsets in the texts given.
//! - [`review_read`] takes an [`Original`] and a [`Repaired`], so that one can be read while the
//!   other is still being made.
//! - A contract chooses among the readings that the text leaves open; it may be empty.
//! - [`looks_like_repair`] says cheaply whether a pair is worth reviewing.
//! - [`mend`] is the built-in repairer, and a [`Repairer`] is a command or an endpoint.
//! - [`Review::flags`] are what a person has to decide, [`Decisions`] what they chose, and [`Decided`]
//!   the repair with that carried out.

mod align;
mod changes;
mod decisions;
mod escapes;
mod fitting;
mod flag_words;
mod flags;
mod items;
mod leaf;
mod mend;
mod orders;
mod original;
mod outline;
mod repairer;
mod resemble;
mod respell;
mod review;
mod rewrite;
mod status;
#[cfg(test)]
mod tests;
mod words;

use bytes::Bytes;

pub use decisions::{Decision, Decisions};
pub use fitting::Ambiguity;
pub use flags::Flag;
pub use mend::{Mended, Unmendable, mend};
pub use orders::Order;
pub use original::Original;
pub use outline::TooLarge;
pub use repairer::{Attempt, Repairer};
pub use resemble::looks_like_repair;
pub use respell::draft;
pub use review::{Note, Repaired, Review, Traced, Truth, review, review_read};
pub use rewrite::Decided;
pub use status::{ReviewVerdict, Status};

use crate::shape::Layout;

/// A text with its own layout.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a Bytes,
    pub layout: &'a Layout,
}

impl Text<'_> {
    /// The text in which to scan: the same offsets, but no block-quote marks.
    fn json_text(self) -> Bytes {
        self.layout.json_bytes().clone()
    }
}
