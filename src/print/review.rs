//! The review of a repair, as text.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use super::inspect::{answer, heading, rest_note};
use super::{Out, Tone, excerpt};
use crate::finding::Kind;
use crate::repair::{Ambiguity, Flag, Status, Traced, Unmendable};
use crate::report::{Analysis, Answer, Repair, Severity};
use crate::source::{Span, counted, grouped, visible};

/// A person reads this many values, and the bytes of the first few.
pub(super) const SHOWN: usize = 20;
const SHOWN_IN_PLACE: usize = 3;

pub struct Reviewed<'a> {
    /// The original, and the repair.
    pub sides: &'a [Arc<Analysis>; 2],
    pub repair: &'a Repair,
    /// What the built-in repairer mended.
    pub mended: Option<&'a BTreeMap<Kind, usize>>,
}

pub(super) fn fact(out: &mut Out, label: &str, text: impl std::fmt::Display) -> io::Result<()> {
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

    /// How to go on from a review that has something to decide.
    pub fn offer_to_decide(&self, out: &mut Out) -> io::Result<()> {
        let review = &self.repair.review;
        let order = match (review.reading_count(), review.flags().len()) {
            _ if self.repair.objection.is_some() || self.repair.place.is_some() => return Ok(()),
            (0, 0) => return Ok(()),
            (0, _) => "POINTER=original|repair|drop|JSON",
            _ => "reading=N",
        };
        out.line(format!(
            "\n{}",
            out.paint(Tone::Faint, format!("To write it as you decide, add --decide {order} -o FILE."))
        ))
    }

    fn facts(&self, out: &mut Out) -> io::Result<()> {
        let review = &self.repair.review;
        let verdict = [review.verdict.to_string(), review.summary()];
        fact(out, "verdict", verdict.join(" · ").trim_end_matches(" · "))?;
        let remarks = [
            review.cut.map(|cut| format!("{} at {}", review.cut_words(), place(&self.sides[0], cut))),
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
        Ok(())
    }

    /// With `--all`, a subtree's members stand under it, and what needs no decision follows.
    fn values(&self, out: &mut Out) -> io::Result<()> {
        let (review, all) = (&self.repair.review, self.sides[0].limit == usize::MAX);
        let shown = review.flags().len().min(if all { usize::MAX } else { SHOWN });
        let flags = || {
            review
                .flags()
                .take(shown)
                .flat_map(|flag| [flag].into_iter().chain(flag.members().filter(|_| all)))
        };
        let rest = || review.values().skip(review.flagged()).take(if all { usize::MAX } else { 0 });
        let indent = |flag: Flag| if flag.group().is_some() { "  " } else { "" };
        let places = flags().map(|flag| format!("{}{}", indent(flag), flag.value().place()));
        let places = padded_places(places.chain(rest().map(Traced::place)).collect());
        if !places.is_empty() {
            heading(out, if all { "Values" } else { "Values that need a decision" })?;
        }
        let rows = flags().map(|flag| (flag.value(), Some(flag))).chain(rest().map(|value| (value, None)));
        for ((value, flag), place) in rows.zip(places) {
            let label = out.paint(
                tone(value.status()),
                format!("{:<10}", flag.map_or(value.status().name(), Flag::label)),
            );
            let (story, truth) = match flag {
                Some(flag) if flag.is_subtree() => (flag.story(), truth_of_members(out, flag)),
                _ => (flag.map_or_else(|| value.story(), Flag::story), truth(out, value)),
            };
            out.line(format!("  {label}  {place}  {story}{truth}"))?;
            flag.filter(|flag| flag.index < SHOWN_IN_PLACE.min(shown))
                .map(|flag| self.both_in_place(out, flag))
                .transpose()?;
        }
        rest_note(out, review.flags().len(), shown)
    }

    /// The first characters that changed. A made-up part is shown beside the cut that it follows.
    fn both_in_place(&self, out: &mut Out, flag: Flag) -> io::Result<()> {
        let (value, changes) = (flag.value(), flag.changes());
        let [original, repaired] = changes.first().copied().unwrap_or_default();
        let spans = [original, repaired.filter(|_| value.status() != Status::Unfinished)];
        for ((label, analysis), span) in ["original", "repair"].into_iter().zip(self.sides).zip(spans) {
            span.map(|span| in_place(out, label, analysis, span, tone(value.status()))).transpose()?;
        }
        match changes.len() {
            0 | 1 => Ok(()),
            count => out.line(
                out.paint(Tone::Faint, format!("{:>10} │ and in {}", "", counted(count - 1, "more place"))),
            ),
        }
    }
}

/// As wide as the widest of the first ones.
pub(super) fn padded_places(places: Vec<String>) -> Vec<String> {
    let width = places.iter().take(SHOWN).map(|place| place.width()).max().unwrap_or(0);
    places.iter().map(|place| format!("{place}{}", " ".repeat(width.saturating_sub(place.width())))).collect()
}

fn truth_of_members(out: &Out, flag: Flag) -> String {
    let judged: Vec<bool> = flag.members().filter_map(|member| member.value().is_right()).collect();
    let right = judged.iter().filter(|&&is_right| is_right).count();
    let words = format!("{} of {} as in the truth", grouped(right), grouped(judged.len()));
    if judged.is_empty() { String::new() } else { format!("  {}", out.mark(right == judged.len(), words)) }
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
