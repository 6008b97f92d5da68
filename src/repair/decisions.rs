//! What a person has decided about the flagged values of a review.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::flags::Form;
use super::outline::NodeKind;
use super::respell::{Pick, Spacing, leaf_json, value_json};
use super::rewrite::{place_in_repair, reshaped_around};
use super::{Flag, Review, Status, Text, TooLarge};
use crate::json::strict;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// As the original has it, which for an invented value is not at all.
    Original,
    /// As the repair has it, which for a dropped value is not at all.
    Repair,
    Drop,
    /// Valid JSON.
    Typed(Arc<str>),
}

impl Decision {
    pub fn typed(json: &str) -> Option<Self> {
        strict::is_valid(json.as_bytes()).then(|| Self::Typed(json.trim_ascii().into()))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Original => "original",
            Self::Repair => "repair",
            Self::Drop => "drop",
            Self::Typed(_) => "typed",
        }
    }
}

/// Why a decision cannot be carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Impossible {
    #[error("the original has no JSON value there; type one, drop it or take the repair's")]
    NoValue,
    #[error("the repair has no place for what the original has there; drop it or take the repair's")]
    NoPlace,
    #[error("that would leave no JSON at all")]
    NothingLeft,
    #[error(
        "the original can be read in several ways there; choose a reading, type a value or take the repair's"
    )]
    InDoubt,
    #[error("the original can be read in several ways there; type a value, drop it or take the repair's")]
    InDoubtWithoutReadings,
}

/// For undo, keep a clone from before each change.
#[derive(Clone, Debug, Default)]
pub struct Decisions {
    /// Which of the ambiguous readings was chosen, from 0.
    reading: Option<usize>,
    /// The review under that reading, unless it is the one that the first review took.
    reread: Option<Arc<Review>>,
    /// By [`Flag::index`]. Either a subtree has a decision or its members have, never both.
    made: BTreeMap<usize, Decision>,
    /// How many of the review's flags are decided.
    settled: usize,
}

impl Decisions {
    /// The review whose flags are being decided. Here and below, `initial_review` is the one that was asked for.
    pub fn review<'a>(&'a self, initial_review: &'a Review) -> &'a Review {
        self.reread.as_deref().unwrap_or(initial_review)
    }

    /// The review under the chosen reading, if that is another. It is owned, so that its flags can be
    /// passed to [`Self::decide`].
    pub fn reread(&self) -> Option<Arc<Review>> {
        self.reread.clone()
    }

    pub fn reading(&self) -> Option<usize> {
        self.reading
    }

    pub fn is_empty(&self) -> bool {
        self.made.is_empty() && self.reading.is_none()
    }

    /// How many have been made. The choice of a reading is one.
    pub fn count(&self) -> usize {
        self.made.len() + usize::from(self.reading.is_some())
    }

    pub fn lacks_reading(&self, initial_review: &Review) -> bool {
        initial_review.needs_reading() && self.reading.is_none()
    }

    /// How many decisions there are to make in all. The choice of a reading is one.
    pub fn total(&self, initial_review: &Review) -> usize {
        self.review(initial_review).flags().len() + usize::from(initial_review.needs_reading())
    }

    pub fn left(&self, initial_review: &Review) -> usize {
        self.review(initial_review).flags().len() - self.settled
            + usize::from(self.lacks_reading(initial_review))
    }

    /// Its own decision, or else that of its subtree.
    pub fn of(&self, flag: Flag) -> Option<&Decision> {
        match (self.made.get(&flag.index), flag.group().and_then(|group| self.made.get(&group.index))) {
            (None, Some(Decision::Typed(_))) => Some(&Decision::Drop),
            (own, inherited) => own.or(inherited),
        }
    }

    pub fn is_decided(&self, flag: Flag) -> bool {
        let is_made = |member: Flag| self.made.contains_key(&member.index);
        let count = flag.members().len();
        // The last is asked first, since members are mostly decided in order.
        let has_all = || flag.member(count - 1).is_some_and(is_made) && flag.members().all(is_made);
        self.of(flag).is_some() || (count > 0 && has_all())
    }

    /// What remains to be decided of it: all, nothing, or some members.
    pub fn open_parts<'r>(&self, flag: Flag<'r>) -> Vec<Flag<'r>> {
        let is_open = |part: &Flag| self.of(*part).is_none();
        match flag.members().all(|member| is_open(&member)) {
            true => Some(flag).filter(is_open).into_iter().collect(),
            false => flag.members().filter(is_open).collect(),
        }
    }

    /// Each decision as it was made, in the order of the flags.
    pub fn made<'a>(&'a self, initial_review: &'a Review) -> impl Iterator<Item = (Flag<'a>, &'a Decision)> {
        let flags =
            self.review(initial_review).flags().flat_map(|flag| std::iter::once(flag).chain(flag.members()));
        flags.filter_map(|flag| Some((flag, self.made.get(&flag.index)?)))
    }

    /// Replaces any earlier decision on it. After an error nothing has changed.
    pub fn decide(&mut self, flag: Flag, decision: Decision) -> Result<(), Impossible> {
        let flag = flag.unit();
        check(flag, &decision)?;
        if decision == Decision::Original && self.reading.is_none() && !flag.value().status().needs_decision()
        {
            let can_choose = flag.review.reading_count() > 0;
            return Err(if can_choose { Impossible::InDoubt } else { Impossible::InDoubtWithoutReadings });
        }
        let outer = flag.group().unwrap_or(flag);
        self.settled -= usize::from(self.is_decided(outer));
        match (flag.group(), self.made.remove(&outer.index)) {
            (None, _) => flag.members().for_each(|member| drop(self.made.remove(&member.index))),
            (Some(_), None | Some(Decision::Typed(_))) => {}
            (Some(group), Some(shared)) => {
                self.made.extend(group.members().map(|member| (member.index, shared.clone())))
            }
        }
        self.made.insert(flag.index, decision);
        self.settled += usize::from(self.is_decided(outer));
        Ok(())
    }

    /// Decides every flag that `is_meant` and is still open, where that is possible.
    pub fn decide_rest(
        &mut self,
        initial_review: &Review,
        decision: &Decision,
        is_meant: impl Fn(Flag) -> bool,
    ) {
        let reread = self.reread();
        for flag in reread.as_deref().unwrap_or(initial_review).flags().filter(|&flag| is_meant(flag)) {
            for part in self.open_parts(flag).into_iter().filter(|&part| suits_many(part, decision)) {
                let _ = self.decide(part, decision.clone());
            }
        }
    }

    /// Takes the reading at `index`, of [`Review::reading_count`]. Another reading has other values, so
    /// deciding starts anew. `texts` are the original and the repair.
    pub fn with_reading(
        &self,
        initial_review: &Review,
        texts: [Text; 2],
        index: usize,
    ) -> Result<Self, TooLarge> {
        let mut chosen = match index {
            _ if self.reading == Some(index) => return Ok(self.clone()),
            _ if self.reading.is_none() && index == initial_review.reading_taken() => self.clone(),
            _ if index == initial_review.reading_taken() => Self::default(),
            _ => Self {
                reread: Some(Arc::new(initial_review.under_reading(texts, index)?)),
                ..Self::default()
            },
        };
        chosen.reading = Some(index);
        let reread = chosen.reread();
        for flag in reread
            .as_deref()
            .unwrap_or(initial_review)
            .flags()
            .filter(|flag| !flag.value().status().needs_decision())
        {
            let _ = chosen.decide(flag, Decision::Original);
        }
        // If the repair is just another reading, all that differs from this one follows from the choice.
        if chosen.reread.is_some() && initial_review.is_a_reading() {
            // But for a `null`, which may stand in a draft for what no reading mends.
            let is_null = |flag: Flag| {
                flag.value().repaired().is_some_and(|span| span.of(&initial_review.repaired.text) == b"null")
            };
            chosen.decide_rest(initial_review, &Decision::Original, |flag| {
                flag.value().status().is_unfaithful() && !is_null(flag)
            });
        }
        Ok(chosen)
    }
}

/// Whether a decision on many flags at once may cover this one. Of a key that the original has twice,
/// parsers keep the last value, so an earlier one is taken only when it is named.
pub(super) fn suits_many(flag: Flag, decision: &Decision) -> bool {
    let (review, value) = (flag.review, flag.value());
    let overridden = &review.flag_table().overridden;
    let is_gone = value.entry.repaired.is_none() || value.status() == Status::Moved;
    let place = || place_in_repair(review, value.entry.original?);
    *decision != Decision::Original
        || overridden.is_empty()
        || !(is_gone && place().is_some_and(|(outer, _)| overridden.contains(&outer)))
}

fn check(flag: Flag, decision: &Decision) -> Result<(), Impossible> {
    let (review, entry) = (flag.review, flag.value().entry);
    let original = &review.original;
    let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
    let has_place = |a| require(place_in_repair(review, a).is_some(), Impossible::NoPlace);
    let is_absent = entry.original.is_none() || (entry.status == Status::Invented && !flag.is_subtree());
    match (decision, entry.original) {
        (Decision::Repair, _) => Ok(()),
        (Decision::Drop, _) => require(entry.repaired != Some(0), Impossible::NothingLeft),
        (Decision::Typed(_), Some(a)) if entry.repaired.is_none() => has_place(a),
        (Decision::Typed(_), _) => Ok(()),
        (Decision::Original, _) if is_absent && entry.repaired == Some(0) => Err(Impossible::NothingLeft),
        (Decision::Original, Some(a)) if flag.form() == Form::Reshaped => {
            let json = value_json(original, a, Spacing::default(), |_| Pick::Own);
            require(json.is_some(), Impossible::NoValue)?;
            flag.members().try_for_each(|member| match member.value().entry.original {
                Some(id) if original.node(id).kind == NodeKind::Remnant => Err(Impossible::NoValue),
                Some(id) if reshaped_around(review, id).is_some() => Ok(()),
                _ => check(member, decision),
            })
        }
        (Decision::Original, _) if flag.is_subtree() => {
            flag.members().try_for_each(|member| check(member, decision))
        }
        (Decision::Original, Some(a)) if !is_absent && entry.status.is_unfaithful() => {
            require(leaf_json(original, a).is_some(), Impossible::NoValue)?;
            if entry.status == Status::Moved || entry.repaired.is_none() { has_place(a) } else { Ok(()) }
        }
        (Decision::Original, _) => Ok(()),
    }
}
