use std::sync::{Arc, OnceLock};

use super::answer::blame;
use super::diagnosis::{PROMPT, diagnose};
use super::{Answer, Comparison, Diagnosis, Inspection, Repair, Severity};
use crate::repair;
use crate::source::{Cancelled, Side, counted, visible};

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
        Self::sharing(sides, Arc::new(comparison))
    }

    /// A pair whose readings have been compared before.
    pub fn sharing(sides: [Arc<Inspection>; 2], comparison: Arc<Comparison>) -> Self {
        Self { sides, comparison, diagnosis: OnceLock::new(), answer: OnceLock::new() }
    }

    pub fn side(&self, side: Side) -> &Inspection {
        &self.sides[side.index()]
    }

    /// Shape first, then the decoder's error, then the contract, then the values.
    pub fn diagnosis(&self) -> Result<&[Diagnosis], Cancelled> {
        self.diagnosis.get_or_init(|| diagnose(self)).as_deref().map_err(|&cancelled| cancelled)
    }

    pub fn answer(&self) -> Result<&Answer, Cancelled> {
        self.answer.get_or_init(|| self.find_answer()).as_ref().map_err(|&cancelled| cancelled)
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
        if let Some(answer) = self.about_pasted_error() {
            return Ok(answer);
        }
        if comparison.is_identical() {
            return Ok(self.about_identical(next));
        }
        let explanation = comparison.explanation()?;
        let (severity, sentence) = match (comparison.same_value(), explanation) {
            (_, Some(found)) if found.is_lossy() && found.verified => {
                (Severity::Broken, "The data changed on the way.".into())
            }
            (_, Some(found)) if found.is_lossy() => (
                Severity::Broken,
                format!(
                    "The data changed, and no known step explains {}.",
                    counted(found.residue.len(), "difference")
                ),
            ),
            (Some(true), _) => (Severity::Wary, "Same JSON value, different bytes.".into()),
            (same_value, Some(found)) if found.verified => {
                (Severity::Broken, self.about_proven(found.from.other(), same_value.is_some()))
            }
            (Some(false), _) => (Severity::Broken, self.about_values()?),
            (None, _) if diagnosis.iter().any(|entry| entry.layer == PROMPT) => {
                (Severity::Broken, self.about_parsing() + " They also differ before that.")
            }
            (None, _) => (Severity::Broken, self.about_parsing()),
        };
        let chain = explanation.map(|found| {
            let steps: String = found.steps.iter().map(|step| format!(" → {}", step.name())).collect();
            (
                format!(
                    "{} {} {}{steps}",
                    found.from.other(),
                    if found.verified { "=" } else { "≈" },
                    found.from
                )
                .into(),
                found.verified,
            )
        });
        Ok(Answer { chain, ..Answer::new(severity, sentence, next) })
    }

    fn has_valid_payload(&self, side: Side) -> bool {
        self.side(side).analysis.layout().payload().is_some_and(|payload| payload.valid)
    }

    /// A chain that loses nothing leads to `derived`, and yet the payloads are not one value.
    fn about_proven(&self, derived: Side, both_valid: bool) -> String {
        match (self.has_valid_payload(derived.other()), self.has_valid_payload(derived)) {
            _ if both_valid => format!("One reply, but {derived} reads as another value."),
            (true, _) => format!("One reply, but {derived} is no longer valid JSON."),
            (_, true) => format!("One reply, but only {derived} is valid JSON."),
            _ => "One reply, broken on both sides.".into(),
        }
    }

    /// A pasted error is the user's own question, so its answer comes first.
    fn about_pasted_error(&self) -> Option<Answer> {
        self.sides[0].error_match()?;
        let side = self.troubled_side().unwrap_or(Side::A);
        let answer = self.side(side).answer().clone();
        let is_matched = self.side(side).error_match()?.outcome.is_some();
        Some(if is_matched {
            Answer { sentence: format!("On {side}, {}", answer.sentence).into(), ..answer }
        } else {
            answer
        })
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

    fn about_values(&self) -> Result<String, Cancelled> {
        let first =
            self.comparison.values()?.and_then(|table| Some((table.differences(), table.rows.first()?)));
        let Some((count, row)) = first else { return Ok("Different JSON values.".into()) };
        let [a, b] = [(0, row.a), (1, row.b)].map(|(side, span)| {
            span.map_or("missing".into(), |span| {
                visible::excerpt(span.of(self.sides[side].analysis.layout().json_text()), 24)
            })
        });
        let place = if row.pointer.is_empty() {
            "the root".into()
        } else {
            visible::excerpt(row.pointer.as_bytes(), 60)
        };
        let others = if count > 1 {
            format!(", and {}", counted(count - 1, "more difference"))
        } else {
            String::new()
        };
        Ok(format!("Different JSON values: {place} is {a} in A and {b} in B{others}."))
    }

    fn about_parsing(&self) -> String {
        let is_valid = |side| self.has_valid_payload(side);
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

impl Repair {
    pub fn answer(&self) -> Answer {
        let severity = match self.review.verdict {
            repair::ReviewVerdict::Faithful => Severity::Fine,
            repair::ReviewVerdict::Incomplete => Severity::Wary,
            repair::ReviewVerdict::Unfaithful | repair::ReviewVerdict::Invalid => Severity::Broken,
        };
        Answer::new(severity, self.review.headline(), Some(self.review.next()))
    }
}
