//! The decisions on a review, and whether they were saved.

use std::io;

use serde::Serialize;

use super::inspect::{answer, heading, rest_note};
use super::json::AnswerJson;
use super::review::{Reviewed, SHOWN, fact};
use super::review_json::ReviewJson;
use super::{Out, Tone};
use crate::repair::{Decision, Flag};
use crate::report::DecidedRepair;
use crate::source::visible;

pub struct Saved<'a> {
    pub repair: DecidedRepair<'a>,
    /// Of the file that was written, or would have been.
    pub name: &'a str,
    /// How many entries a list keeps. What a person supplied is always listed in full.
    pub limit: usize,
}

#[derive(Serialize)]
pub struct SavedJson<'a> {
    #[serde(flatten)]
    review: ReviewJson<'a>,
    written: bool,
    outcome: AnswerJson,
    outcome_notes: &'a [String],
    reading: Option<usize>,
    decisions: Vec<FlagJson>,
    supplied: Vec<&'a str>,
    undecided: Vec<FlagJson>,
    left: usize,
}

#[derive(Serialize)]
struct FlagJson {
    number: String,
    pointer: String,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
}

impl<'a> Saved<'a> {
    /// Of a subtree that is decided in part, the members that remain.
    fn undecided(&self) -> impl Iterator<Item = Flag<'a>> {
        let DecidedRepair { initial_review, decisions, .. } = self.repair;
        decisions.review(initial_review).flags().flat_map(|flag| decisions.open_parts(flag))
    }

    pub fn print(&self, out: &mut Out) -> io::Result<()> {
        let DecidedRepair { initial_review, decisions, decided } = self.repair;
        let shown = if self.limit == usize::MAX { usize::MAX } else { SHOWN };
        answer(out, &self.repair.answer(self.name))?;
        let mut facts: Vec<(String, String)> = Vec::new();
        if let Some(ambiguity) =
            initial_review.ambiguity.as_ref().filter(|_| initial_review.reading_count() > 0)
        {
            facts.push(("in doubt".into(), ambiguity.doubt.phrase.into()));
            let is_listed = |index: &usize| {
                decisions.reading().map_or(decided.obstacle.is_some(), |chosen| chosen == *index)
            };
            let readings = (0..initial_review.reading_count()).filter(is_listed);
            facts.extend(
                readings.map(|index| (format!("reading {}", index + 1), ambiguity.reading(index).into())),
            );
        }
        let notes = decided.notes.iter().filter(|_| decided.obstacle.is_none());
        facts.extend(notes.map(|note| ("note".into(), note.clone())));
        if !facts.is_empty() {
            out.line("")?;
        }
        facts.iter().try_for_each(|(label, text)| fact(out, label, text))?;

        let total = self.undecided().count();
        if total > 0 {
            heading(out, "Undecided")?;
            let rows = self.undecided().take(shown).map(|flag| (flag, flag.label(), flag.story()));
            list(out, Tone::Bad, rows.collect())?;
            rest_note(out, total, total.min(shown))?;
        }
        let made =
            || decisions.made(initial_review).filter(|(_, decision)| !matches!(decision, Decision::Typed(_)));
        if made().next().is_some() {
            heading(out, "Decided")?;
            list(
                out,
                Tone::Good,
                made()
                    .take(shown)
                    .map(|(flag, decision)| (flag, decision.name(), flag.effect(decision)))
                    .collect(),
            )?;
            rest_note(out, made().count(), made().count().min(shown))?;
        }
        if !decided.supplied.is_empty() {
            heading(out, "Supplied by a person")?;
        }
        for (index, pointer) in &decided.supplied {
            let flag = decisions.review(initial_review).flag(*index);
            let Some(Decision::Typed(json)) = flag.and_then(|flag| decisions.of(flag)) else { continue };
            let place =
                if pointer.is_empty() { "the root".into() } else { visible::line(pointer.as_bytes()) };
            out.line(format!(
                "  {}  {place}  {}",
                out.paint(Tone::Faint, flag.map(Flag::number).unwrap_or_default()),
                out.paint(Tone::Accent, visible::excerpt(json.as_bytes(), 200))
            ))?;
        }
        Ok(())
    }

    pub fn json(&self, reviewed: &'a Reviewed) -> SavedJson<'a> {
        let DecidedRepair { initial_review, decisions, decided } = self.repair;
        let json = |flag: Flag, decision: Option<&Decision>| FlagJson {
            number: flag.number(),
            pointer: flag.value().pointer(usize::MAX),
            status: flag.label(),
            decision: decision.map(Decision::name),
        };
        SavedJson {
            review: reviewed.json(),
            written: decided.obstacle.is_none(),
            outcome: AnswerJson::of(&self.repair.answer(self.name)),
            outcome_notes: &decided.notes,
            reading: decisions.reading().map(|index| index + 1),
            decisions: decisions
                .made(initial_review)
                .map(|(flag, decision)| json(flag, Some(decision)))
                .collect(),
            supplied: decided.supplied.iter().map(|(_, pointer)| pointer.as_str()).collect(),
            undecided: self.undecided().take(self.limit).map(|flag| json(flag, None)).collect(),
            left: decisions.left(initial_review),
        }
    }
}

fn list(out: &mut Out, tone: Tone, rows: Vec<(Flag, &str, String)>) -> io::Result<()> {
    let digits = rows.iter().map(|(flag, ..)| flag.number().len()).max().unwrap_or(0);
    let places = super::review::padded_places(rows.iter().map(|(flag, ..)| flag.value().place()).collect());
    for ((flag, word, story), place) in rows.into_iter().zip(places) {
        let (number, word) = (
            out.paint(Tone::Faint, format!("{:digits$}", flag.number())),
            out.paint(tone, format!("{word:<10}")),
        );
        out.line(format!("  {number}  {word}  {place}  {story}"))?;
    }
    Ok(())
}
