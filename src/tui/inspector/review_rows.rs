//! The rows of a review on the Values tab: any readings, the flags with the worst first, then the rest.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::repair::{Decided, Decisions, Flag, Review, Traced};
use crate::report::Repair;
use crate::source::{Side, Span};

#[derive(Clone, Copy)]
pub enum ReviewRow<'a> {
    Reading(usize),
    Flag(Flag<'a>),
    /// It needs no decision.
    Value(Traced<'a>),
}

pub struct ReviewRows<'a> {
    pub repair: &'a Repair,
    pub decisions: Arc<Decisions>,
    /// What they come to, once that is known.
    pub decided: Option<Arc<Decided>>,
    /// The subtrees whose members are shown.
    pub unfolded: BTreeSet<usize>,
}

impl ReviewRows<'_> {
    pub fn review(&self) -> &Review {
        self.decisions.review(&self.repair.review)
    }

    fn member_count(&self, index: usize) -> usize {
        self.review().flag(index).map_or(0, |flag| flag.members().len())
    }

    /// The row of the flag at `index`; past the last flag, the first row that needs no decision.
    pub fn row_of(&self, index: usize) -> usize {
        let members: usize = self.unfolded.range(..index).map(|&open| self.member_count(open)).sum();
        self.repair.review.reading_count() + index + members
    }

    pub fn len(&self) -> usize {
        let review = self.review();
        self.row_of(review.flags().len()) + review.values().len() - review.flagged()
    }

    pub fn get(&self, row: usize) -> Option<ReviewRow<'_>> {
        let review = self.review();
        let Some(mut index) = row.checked_sub(self.repair.review.reading_count()) else {
            return Some(ReviewRow::Reading(row));
        };
        for &open in &self.unfolded {
            let Some(rank) = index.checked_sub(open + 1) else { break };
            if let Some(member) = review.flag(open)?.member(rank) {
                return Some(ReviewRow::Flag(member));
            }
            index -= self.member_count(open);
        }
        match index.checked_sub(review.flags().len()) {
            Some(rest) => review.get(review.flagged() + rest).map(ReviewRow::Value),
            None => review.flag(index).map(ReviewRow::Flag),
        }
    }

    pub fn is_undecided(&self, row: usize) -> bool {
        match self.get(row) {
            Some(ReviewRow::Reading(index)) => {
                index == 0 && self.decisions.lacks_reading(&self.repair.review)
            }
            Some(ReviewRow::Flag(flag)) => !self.decisions.is_decided(flag),
            _ => false,
        }
    }

    /// The nearest undecided row after `from` or before it, going round.
    pub fn next_undecided(&self, from: usize, forward: bool) -> Option<usize> {
        let end = self.row_of(self.review().flags().len());
        let from = from.min(end);
        let mut rows = (from + 1..end).chain(0..from).filter(|&row| self.is_undecided(row));
        let other = if forward { rows.next() } else { rows.next_back() };
        other.or(self.is_undecided(from).then_some(from))
    }

    /// Turns the original's and the repair's into A's and B's.
    pub fn by_side<T>(&self, [original, repaired]: [T; 2]) -> [T; 2] {
        if self.repair.original == Side::A { [original, repaired] } else { [repaired, original] }
    }

    /// A row's bytes in A and in B, in offsets of the texts.
    pub fn spans(&self, row: usize) -> [Option<Span>; 2] {
        let of_value = |value: Traced| [value.original(), value.repaired()];
        self.by_side(match self.get(row) {
            Some(ReviewRow::Reading(_)) => {
                [self.repair.review.ambiguity.as_ref().map(|found| found.doubt.span), None]
            }
            Some(ReviewRow::Flag(flag)) => of_value(flag.value()),
            Some(ReviewRow::Value(value)) => of_value(value),
            None => [None; 2],
        })
    }
}
