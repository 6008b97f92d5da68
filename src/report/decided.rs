//! A review, a person's decisions on it, and what came of them.

use super::{Answer, Inspection, Repair, Severity};
use crate::repair::{Decided, Decisions, Review};
use crate::source::{counted, grouped};

impl Repair {
    /// What the decisions come to, under the contract that holds for the original.
    pub fn decided(&self, decisions: &Decisions, [original, repaired]: [&Inspection; 2]) -> Decided {
        let mut decided = decisions.carry_out(&self.review, &original.contract());
        if let Some(objection) = &self.objection {
            let sentence = objection.sentence.trim_end_matches('.');
            decided.obstacle = Some(format!("no decision answers this. {sentence}"));
            decided.way_out = Some(objection.next.clone());
        }
        decided.notes.extend(self.place.iter().map(|place| format!("the result is {place} alone")));
        if !repaired.analysis.text.view.is_raw() {
            decided.notes.push(
                "the repair's file has a wrapper or another encoding; the result is plain UTF-8".into(),
            );
        }
        decided
    }
}

#[derive(Clone, Copy)]
pub struct DecidedRepair<'a> {
    /// The review as it was before any decision.
    pub initial_review: &'a Review,
    pub decisions: &'a Decisions,
    pub decided: &'a Decided,
}

impl DecidedRepair<'_> {
    /// `2 of 3 left to decide`.
    pub fn progress(decisions: &Decisions, initial_review: &Review) -> String {
        match (decisions.left(initial_review), decisions.total(initial_review)) {
            (_, 0) => "nothing to decide".into(),
            (0, 1) => "decided".into(),
            (0, total) => format!("all {} decided", grouped(total)),
            (left, total) => format!("{} of {} left to decide", grouped(left), grouped(total)),
        }
    }

    /// `A person supplied 1 value, at /status.`
    pub fn supplied(self) -> String {
        let place = |pointer: &str| match pointer {
            "" => "the root".into(),
            _ => crate::source::visible::excerpt(pointer.as_bytes(), 64),
        };
        let all = &self.decided.supplied;
        let mut places: Vec<String> = all.iter().take(3).map(|(_, pointer)| place(pointer)).collect();
        places.extend((all.len() > 3).then(|| format!("and {} more", grouped(all.len() - 3))));
        match all.len() {
            0 => "No value was typed.".into(),
            count => format!("A person supplied {}, at {}.", counted(count, "value"), places.join(", ")),
        }
    }

    /// Whether the result may lack something that no decision can bring back.
    pub fn severity(self) -> Severity {
        match self.decided.obstacle {
            Some(_) => Severity::Broken,
            None if self.decided.is_incomplete => Severity::Wary,
            None => Severity::Fine,
        }
    }

    /// After an attempt to save it under `name`.
    pub fn answer(self, name: &str) -> Answer {
        let Some(obstacle) = &self.decided.obstacle else {
            let sentence =
                format!("Wrote {name}, {}. {}", counted(self.decided.text.len(), "byte"), self.supplied());
            let next = self.decided.is_incomplete.then_some("Use it only if a part of the data will do.");
            return Answer::new(self.severity(), sentence, next);
        };
        let next = match self.decisions.left(self.initial_review) {
            _ if let Some(way_out) = &self.decided.way_out => way_out,
            _ if self.initial_review.invalid.is_some() => self.initial_review.next(),
            _ if self.decisions.lacks_reading(self.initial_review)
                && self.initial_review.reading_count() == 1 =>
            {
                "Only the likeliest reading is known. Accept it with --decide reading=1, or ask for the reply again."
            }
            _ if self.decisions.lacks_reading(self.initial_review) => {
                "Choose a reading with --decide reading=N."
            }
            0 if self.decisions.total(self.initial_review) == 0 => self.initial_review.next(),
            0 => "Change a decision, or ask for the reply again.",
            _ => {
                "Give each a --decide POINTER=original, repair, drop or JSON. Its number will do for the pointer."
            }
        };
        Answer::new(Severity::Broken, format!("Nothing was written: {obstacle}."), Some(next))
    }
}
