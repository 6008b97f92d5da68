//! The review of a repair, as text and as JSON.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::inspect::{answer, heading, rest_note};
use super::limits::{Limits, TEXT_LIMIT};
use super::{Out, Tone, excerpt};
use crate::finding::Kind;
use crate::repair::{ReviewVerdict, Status, Traced, Unmendable};
use crate::report::{Analysis, Answer, Repair, Severity};
use crate::source::{Side, Span, grouped, visible};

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
    format!("byte {} ({})", grouped(analysis.to_raw(Span::at(offset)).start), analysis.position(offset))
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

    fn limits(&self) -> impl Iterator<Item = String> {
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

    pub fn json(&self) -> Value {
        let (review, [original, repaired]) = (&self.repair.review, self.sides);
        let limits = &mut Limits { entries: original.limit, notes: self.limits().collect() };
        let enough = if original.limit == usize::MAX { usize::MAX } else { TEXT_LIMIT };
        let values = limits.list("values", review.values().len(), review.values(), |limits, value| {
            let mut entry = json!({
                "pointer": limits.text(&value.pointer(enough)),
                "status": value.status(),
                "original": value.original().map(|span| original.to_raw(span)),
                "repaired": value.repaired().map(|span| repaired.to_raw(span)),
            });
            if let Some(span) = value.made_up() {
                entry["made_up"] = json!(repaired.to_raw(span));
            }
            if let Some(from) = value.original_pointer(enough).filter(|_| value.status() == Status::Moved) {
                entry["from"] = limits.text(&from).into();
            }
            if let Some(right) = value.is_right() {
                entry["right"] = right.into();
            }
            entry
        });
        let notes = review.notes.iter().map(|note| {
            let side = if note.side == Side::A { "original" } else { "repaired" };
            json!({"side": side, "span": self.sides[note.side.index()].to_raw(note.span), "message": note.message})
        });
        let mut report = json!({
            "verdict": review.verdict,
            "answer": super::json::answer(&self.repair.answer()),
            "cut": review.cut.map(|cut| original.to_raw(Span::at(cut)).start),
            "stop": review.invalid.map(|stop| repaired.to_raw(Span::at(stop.at)).start),
            "counts": Status::ALL.iter().map(|&status| (status.name(), review.count(status))).collect::<Value>(),
            "values": values,
            "values_total": review.values().len(),
            "notes": notes.collect::<Value>(),
            "limits": limits.notes,
        });
        if let Some((right, total)) = review.right_guesses() {
            report["guesses"] = json!({"total": total, "right": right});
        }
        if let Some(mended) = self.mended {
            report["mended"] = json!(mended);
        }
        report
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
    fn answer(&self) -> Answer {
        let Unmendable { reason, span } = self.cause;
        let (sentence, next) = match span {
            Some(span) => (
                format!(
                    "It cannot be mended without guessing: at {}, {reason}.",
                    place(self.original, span.start)
                ),
                "Correct that by hand, or ask for the reply again.",
            ),
            None => (format!("There is nothing to mend: {reason}."), "Run `fencescope inspect` on it."),
        };
        Answer { severity: Severity::Broken, sentence, chain: None, next: Some(next.into()) }
    }

    pub fn print(&self, out: &mut Out) -> io::Result<()> {
        answer(out, &self.answer())?;
        self.cause.span.map_or(Ok(()), |span| in_place(out, "original", self.original, span, Tone::Bad))
    }

    pub fn json(&self) -> Value {
        json!({
            "verdict": ReviewVerdict::Invalid,
            "answer": super::json::answer(&self.answer()),
            "cut": null,
            "values": [],
            "unmendable": self.cause.span.map(|span| self.original.to_raw(span)),
        })
    }
}
