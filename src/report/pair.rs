use std::sync::{Arc, OnceLock};

use super::answer::blame;
use super::comparison::Loss;
use super::contrast::Rejection;
use super::diagnosis::{diagnose, differs_before_cut};
use super::{Answer, Comparison, Diagnosis, Inspection, Repair, Severity};
use crate::consumer::Closeness;
use crate::explain::Explanation;
use crate::repair;
use crate::source::{Cancelled, LimitsMet, Printable, Side, counted};
use crate::transcript::Ending;

/// Two transcripts, and why they differ.
#[derive(Debug)]
pub struct PairReport {
    pub sides: [Arc<Inspection>; 2],
    pub comparison: Arc<Comparison>,
    diagnosis: OnceLock<Result<Vec<Diagnosis>, Cancelled>>,
    answer: OnceLock<Result<Answer, Cancelled>>,
}

impl PairReport {
    pub fn new(sides: [Arc<Inspection>; 2]) -> Self {
        let comparison = Comparison::new(sides.each_ref().map(|side| Arc::clone(&side.analysis)));
        Self { sides, comparison: Arc::new(comparison), diagnosis: OnceLock::new(), answer: OnceLock::new() }
    }

    pub fn side(&self, side: Side) -> &Inspection {
        &self.sides[side.index()]
    }

    /// Shape first, then the decoder's error, then the contract, then the values.
    pub fn diagnosis(&self) -> Result<&[Diagnosis], Cancelled> {
        self.diagnosis.get_or_init(|| diagnose(self)).as_deref().map_err(|&cancelled| cancelled)
    }

    pub fn answer(&self) -> Result<&Answer, Cancelled> {
        let find = || {
            Ok(self.find_answer()?.limited_by(self.limits_of_texts()? | self.comparison.limits_of_search()?))
        };
        self.answer.get_or_init(find).as_ref().map_err(|&cancelled| cancelled)
    }

    /// The limits that were met in each text, and in setting their values side by side.
    pub(super) fn limits_of_texts(&self) -> Result<LimitsMet, Cancelled> {
        Ok(self.sides[0].limits_met() | self.sides[1].limits_met() | self.comparison.limits_of_values()?)
    }

    /// The side whose culprit to show first: one that fails, and of two the one with the worse fault.
    pub fn troubled_side(&self) -> Option<Side> {
        let trouble = |&side: &Side| {
            let inspection = self.side(side);
            let is_matched = inspection.error_match().is_some_and(|found| found.outcome.is_some());
            let lead = inspection.lead_culprit().filter(|_| !inspection.passes());
            (is_matched, lead.map(|lead| !lead.is_mild), side == Side::A)
        };
        Side::BOTH.into_iter().max_by_key(trouble).filter(|side| trouble(side).1.is_some())
    }

    fn find_answer(&self) -> Result<Answer, Cancelled> {
        let comparison = &self.comparison;
        let diagnosis = self.diagnosis()?;
        let next =
            diagnosis.iter().find(|entry| entry.leads).or(diagnosis.first()).map(|entry| entry.next.as_str());
        if let Some(answer) = self.about_pasted_error(next)? {
            return Ok(answer);
        }
        if let Some(answer) = self.about_prose()? {
            return Ok(answer);
        }
        if comparison.is_identical() {
            return Ok(self.about_identical(next));
        }
        let (severity, sentence) = self.about_difference()?;
        Ok(Answer { chain: comparison.explanation()?.map(chain), ..Answer::new(severity, sentence, next) })
    }

    /// Of two prompts, say, it is no news that they are not JSON.
    fn about_prose(&self) -> Result<Option<Answer>, Cancelled> {
        let is_free = |side: &Arc<Inspection>| !side.is_judged() && side.lead_culprit().is_none();
        let is_json = |side: &Arc<Inspection>| side.analysis.whole_stop().is_none();
        if !self.sides.iter().all(is_free) || self.sides.iter().all(is_json) {
            return Ok(None);
        }
        if self.sides[0].analysis.seen.text() == self.sides[1].analysis.seen.text() {
            return Ok(Some(Answer::new(Severity::Fine, "The same text. Nothing asks it to be JSON.", None)));
        }
        let answer = Answer::new(Severity::Broken, "The texts differ. Nothing asks them to be JSON.", None);
        Ok(Some(Answer { chain: self.comparison.proof()?.map(chain), ..answer }))
    }

    fn about_difference(&self) -> Result<(Severity, String), Cancelled> {
        let comparison = &self.comparison;
        let (same_value, proof) = (comparison.same_value(), comparison.proof()?);
        let lossy = comparison.explanation()?.filter(|found| found.is_lossy());
        let rejection = self.lone_rejection().filter(|_| proof.is_none() && same_value.is_some());
        let missing = self.missing_characters()?;
        let is_scattered = comparison.loss()?.is_some_and(Loss::is_scattered);
        let and_missing = missing.as_ref().map_or_else(String::new, |missing| format!(" {missing}."));
        let values =
            self.value_difference()?.map_or_else(String::new, |difference| format!(": {difference}"));
        let sentence = match (same_value, rejection, lossy, proof) {
            (_, Some(Rejection { side, cause, .. }), ..) => {
                let rest = if same_value == Some(true) {
                    "The value is the same".into()
                } else {
                    format!("The values differ too{values}")
                };
                format!("{} parses and {side} does not: {cause}. {rest}.{and_missing}", side.other())
            }
            (.., Some(_), Some(found)) if self.was_cut_by_limit(found.from.other()) => {
                format!("The token limit cut {}.", found.from.other())
            }
            (.., Some(_), Some(_)) => "The data changed on the way.".into(),
            (.., Some(found), None) => {
                format!(
                    "The data changed, and no known step explains {}.",
                    counted(found.residue.len(), "difference")
                )
            }
            (Some(true), ..) => {
                let numbers =
                    self.retyped_numbers()?.map_or_else(String::new, |numbers| format!(": {numbers}"));
                return Ok((Severity::Wary, format!("Same JSON value, different bytes{numbers}.")));
            }
            (.., Some(found)) => self.about_proven(found.from.other(), same_value.is_some()),
            (Some(false), ..) => match missing.filter(|_| is_scattered) {
                Some(missing) => format!("{missing}. So the values differ{values}."),
                None => format!("Different JSON values{values}.{and_missing}"),
            },
            (None, ..) if differs_before_cut(self)? => {
                self.about_parsing() + " They also differ before that."
            }
            (None, ..) => self.about_parsing() + &and_missing,
        };
        Ok((Severity::Broken, sentence))
    }

    fn was_cut_by_limit(&self, side: Side) -> bool {
        self.side(side).analysis.part().is_some_and(|part| matches!(part.ending, Ending::Limit(_)))
    }

    /// A chain that loses nothing leads to `derived`, and yet the payloads are not one value.
    fn about_proven(&self, derived: Side, both_valid: bool) -> String {
        match (self.comparison.has_valid_payload(derived.other()), self.comparison.has_valid_payload(derived))
        {
            _ if both_valid => format!("One reply, but {derived} reads as another value."),
            (true, _) => format!("One reply, but {derived} is no longer valid JSON."),
            (_, true) => format!("One reply, but only {derived} is valid JSON."),
            _ => "One reply, broken on both sides.".into(),
        }
    }

    /// A pasted error is the user's own question, so its answer comes first.
    fn about_pasted_error(&self, next: Option<&str>) -> Result<Option<Answer>, Cancelled> {
        let side = self.troubled_side().unwrap_or(Side::A);
        let Some(found) = self.side(side).error_match().filter(|_| self.side(side).settings.error.is_some())
        else {
            return Ok(None);
        };
        if found.closeness == Closeness::Unknown {
            return Ok(None);
        }
        let mut answer = self.side(side).answer().clone();
        if found.outcome.is_some() {
            answer.sentence = format!("On {side}, {}", answer.sentence).into();
            // Where the path to this side made the fault, mending the text is no cure.
            let is_its_fault = |proof: &&Explanation| {
                proof.from != side && self.side(proof.from).verdict().accepted && proof.is_lossy()
            };
            if let Some(proof) = self.comparison.proof()?.filter(is_its_fault) {
                (answer.chain, answer.next) = (Some(chain(proof)), next.map(Printable::from));
            }
        }
        Ok(Some(answer))
    }

    fn about_identical(&self, next: Option<&str>) -> Answer {
        let (inspection, answer) = (&self.sides[0], self.sides[0].answer());
        let has_payload = inspection.analysis.layout().payload().is_some();
        match (inspection.analysis.parsers_disagree().filter(|_| has_payload), inspection.lead_culprit()) {
            (Some(split), _) => Answer::new(
                Severity::Wary,
                format!("Identical bytes, on which parsers disagree: {split}."),
                next,
            ),
            (None, None) => Answer::new(Severity::Fine, "Identical bytes, and valid JSON.", next),
            (None, Some(_)) => {
                Answer { sentence: format!("Identical bytes. {}", answer.sentence).into(), ..answer.clone() }
            }
        }
    }

    fn about_parsing(&self) -> String {
        let is_valid = |side| self.comparison.has_valid_payload(side);
        let side = Side::BOTH.into_iter().find(|&side| !is_valid(side)).unwrap_or(Side::A);
        let inspection = self.side(side);
        let blame = inspection
            .lead_culprit()
            .map_or_else(|| "it holds no JSON".into(), |lead| blame(inspection, lead));
        if is_valid(side.other()) {
            format!("{} holds valid JSON and {side} does not: {blame}.", side.other())
        } else {
            format!("Neither side holds valid JSON. In {side}, {blame}.")
        }
    }
}

/// `B = A → strip-fence`, and whether that is proven.
pub(super) fn chain(found: &Explanation) -> (Printable, bool) {
    let steps: String = found.steps.iter().map(|step| format!(" → {}", step.name())).collect();
    let sign = if found.verified { "=" } else { "≈" };
    (format!("{} {sign} {}{steps}", found.from.other(), found.from).into(), found.verified)
}

impl Repair {
    pub fn answer(&self) -> Answer {
        self.headline().limited_by(self.review.limits)
    }

    fn headline(&self) -> Answer {
        let severity = match self.review.verdict {
            _ if self.review.breach.is_some() => Severity::Broken,
            repair::ReviewVerdict::Faithful if self.review.may_mislead() => Severity::Wary,
            repair::ReviewVerdict::Faithful => Severity::Fine,
            repair::ReviewVerdict::Incomplete | repair::ReviewVerdict::Ambiguous => Severity::Wary,
            repair::ReviewVerdict::Unfaithful | repair::ReviewVerdict::Invalid => Severity::Broken,
        };
        if let Some(objection) = self.objection.as_ref().filter(|_| self.objection_leads) {
            return Answer::new(severity, objection.sentence.as_str(), Some(&objection.next));
        }
        let sentence = match &self.place {
            Some(_) if self.review.passes() => "The repair is faithful in every part.".into(),
            Some(place) => format!("See {place}. {}", self.review.headline()),
            None => self.review.headline(),
        };
        Answer::new(severity, sentence, Some(self.review.next()))
    }
}
