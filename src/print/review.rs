//! The review of a repair, as text.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use super::inspect::{answer, heading, rest_note};
use super::{Out, Tone, excerpt};
use crate::finding::Kind;
use crate::repair::{Ambiguity, Status, Traced, Unmendable};
use crate::report::{Analysis, Answer, Repair, Severity};
use crate::source::{Span, grouped, visible};

/// A person reads this many values, and the bytes of the first few.
const SHOWN: usize = 20;
const SHOWN_IN_PLACE: usize = 3;

pub struct Reviewed<'a> {
    /// The original, and the repair.
    pub sides: &'a [Arc<Analysis>; 2],
    pub repair: &'a Repair,
    /// What the built-in repairer mended.
    pub mended: Option<&'a BTreeMap<Kind, usize>>,
}

fn fact(out: &mut Out, label: &str, text: impl std::fmt::Display) -> io::Result<()> {
    out.line(format!("  {} {text}", out.paint(Tone::Faint, format!("{label:<8}"))))
}

fn place(analysis: &Analysis, offset: usize) -> String {
    format!("byte {} ({})", analysis.to_raw(Span::at(offset)).start, analysis.position(offset))
}

fn in_place(out: &mut Out, label: &str, analysis: &Analysis, span: Span, tone: Tone) -> io::Result<()> {
    excerpt::caret(out, label, analysis.text.view.text(), span, tone)
}

fn tone(status: Status) -> Tone {
    match status {
        _ if status.is_unfaithful() => Tone::Bad,
        _ if status.needs_decision() => Tone::Warn,
        _ => Tone::Faint,
    }
}

impl Reviewed<'_> {
    pub fn print(&self, out: &mut Out) -> io::Result<()> {
        answer(out, &self.repair.answer())?;
        out.line("")?;
        self.facts(out)?;
        match self.repair.review.invalid {
            Some(stop) => in_place(out, "repair", &self.sides[1], Span::at(stop.at), Tone::Bad),
            None => self.values(out),
        }
    }

    fn facts(&self, out: &mut Out) -> io::Result<()> {
        let review = &self.repair.review;
        let verdict = [review.verdict.to_string(), review.summary()];
        fact(out, "verdict", verdict.join(" · ").trim_end_matches(" · "))?;
        let remarks = [
            review.cut.map(|cut| format!("cut off at {}", place(&self.sides[0], cut))),
            review.invalid.map(|stop| format!("stops being JSON at {}", place(&self.sides[1], stop.at))),
        ];
        for ((label, analysis), remark) in ["original", "repair"].into_iter().zip(self.sides).zip(remarks) {
            let words = [Some(analysis.file.name()), analysis.wrapper_words(), remark];
            fact(out, label, words.into_iter().flatten().collect::<Vec<_>>().join(" · "))?;
        }
        if let Some(mended) = self.mended {
            let kinds: Vec<_> =
                mended.iter().map(|(kind, count)| format!("{kind} ×{}", grouped(*count))).collect();
            if !kinds.is_empty() {
                fact(out, "mended", kinds.join(", "))?;
            }
        }
        if let Some((right, guesses @ 1..)) = review.right_guesses() {
            fact(
                out,
                "truth",
                format!("{} of {} made up happened to be right", grouped(right), grouped(guesses)),
            )?;
        }
        for note in &review.notes {
            let position = self.sides[note.side.index()].position(note.span.start);
            fact(
                out,
                "note",
                format!("{} {}", note.message, out.paint(Tone::Faint, format!("({position})"))),
            )?;
        }
        self.limits().try_for_each(|limit| fact(out, "limit", limit))
    }

    pub(super) fn limits(&self) -> impl Iterator<Item = String> {
        self.sides.iter().flat_map(|side| side.limits_met())
    }

    fn values(&self, out: &mut Out) -> io::Result<()> {
        let review = &self.repair.review;
        let all = self.sides[0].limit == usize::MAX;
        let shown = if all { review.values().len() } else { review.doubtful().min(SHOWN) };
        if shown > 0 {
            heading(out, if all { "Values" } else { "Values that need a decision" })?;
        }
        let width =
            review.values().take(shown.min(SHOWN)).map(|value| value.place().width()).max().unwrap_or(0);
        for (index, value) in review.values().take(shown).enumerate() {
            let (status, place) = (value.status(), value.place());
            let padding = " ".repeat(width.saturating_sub(place.width()));
            let label = out.paint(tone(status), format!("{status:<10}"));
            out.line(format!("  {label}  {place}{padding}  {}{}", value.story(), truth(out, value)))?;
            if index < SHOWN_IN_PLACE && status.needs_decision() {
                self.both_in_place(out, value)?;
            }
        }
        rest_note(out, review.doubtful(), shown)
    }

    /// A made-up part is shown beside the cut that it follows.
    fn both_in_place(&self, out: &mut Out, value: Traced) -> io::Result<()> {
        let end = |span: Span| Span::new(span.end.saturating_sub(16).max(span.start), span.end);
        let (original, repaired) = match value.status() {
            Status::Extended => (value.original().map(|span| Span::at(span.end)), value.made_up()),
            Status::Unfinished => (value.original().map(end), None),
            _ => (value.original(), value.repaired()),
        };
        for ((label, analysis), span) in
            ["original", "repair"].into_iter().zip(self.sides).zip([original, repaired])
        {
            span.map(|span| in_place(out, label, analysis, span, tone(value.status()))).transpose()?;
        }
        Ok(())
    }
}

fn truth(out: &Out, value: Traced) -> String {
    let words = match (value.is_right(), value.true_value()) {
        (None, _) => return String::new(),
        (Some(true), _) => out.mark(true, "as in the truth"),
        (_, Some(truth)) => out.mark(false, format!("the truth is {}", visible::excerpt(truth, 32))),
        (_, None) => out.mark(false, "not in the truth"),
    };
    format!("  {words}")
}

/// Why the built-in repairer made no repair.
pub struct Refusal<'a> {
    pub original: &'a Analysis,
    pub cause: &'a Unmendable,
}

impl Refusal<'_> {
    pub(super) fn answer(&self) -> Answer {
        let Unmendable { reason, span, ambiguity } = self.cause;
        let (sentence, next) = match span {
            Some(span) if ambiguity.is_some() => (
                format!(
                    "It can be read in more than one way: at {}, {reason}.",
                    place(self.original, span.start)
                ),
                ambiguity.as_ref().map_or("", Ambiguity::next),
            ),
            Some(span) => (
                format!(
                    "It cannot be mended without guessing: at {}, {reason}.",
                    place(self.original, span.start)
                ),
                "Correct that by hand, or ask for the reply again.",
            ),
            None => (format!("There is nothing to mend: {reason}."), "Run `fencescope inspect` on it."),
        };
        Answer::new(Severity::Broken, sentence, Some(next))
    }

    pub fn print(&self, out: &mut Out) -> io::Result<()> {
        answer(out, &self.answer())?;
        self.cause.span.map_or(Ok(()), |span| in_place(out, "original", self.original, span, Tone::Bad))?;
        self.cause
            .ambiguity
            .iter()
            .flat_map(Ambiguity::lines)
            .try_for_each(|(label, json)| fact(out, &label, json))
    }
}
