//! The report on one transcript, as text.

use std::io;

use super::{Out, Tone, excerpt};
use crate::report::{Answer, Culprit, Group, Mood, Transcript};
use crate::source::{Span, counted, grouped, visible};

/// A person reads fewer entries than a program does.
const SHOWN: usize = 20;

/// How many entries of a list to print.
pub(super) fn shown(transcript: &Transcript) -> usize {
    if transcript.reading.limit == usize::MAX { usize::MAX } else { SHOWN }
}

pub(super) fn rest_note(out: &mut Out, total: usize, shown: usize) -> io::Result<()> {
    match total.saturating_sub(shown) {
        0 => Ok(()),
        rest => out.line(out.paint(Tone::Faint, format!("  … and {} more; --all lists them", grouped(rest)))),
    }
}

pub(super) fn heading(out: &mut Out, text: impl std::fmt::Display) -> io::Result<()> {
    out.line(format!("\n{}", out.paint(Tone::Strong, text)))
}

pub fn report(out: &mut Out, transcript: &Transcript) -> io::Result<()> {
    answer(out, transcript.answer())?;
    facts(out, "", transcript)?;
    culprits(out, "", transcript)?;
    candidates(out, transcript)?;
    what_ifs(out, transcript)?;
    consumers(out, transcript)
}

pub(super) fn answer(out: &mut Out, answer: &Answer) -> io::Result<()> {
    let tone = match answer.mood {
        Mood::Fine => Tone::Good,
        Mood::Wary => Tone::Warn,
        Mood::Broken => Tone::Bad,
    };
    out.line(format!("{} {}", out.paint(tone, answer.mood.glyph()), out.paint(Tone::Strong, answer.text())))?;
    answer.next.as_ref().map_or(Ok(()), |next| out.line(format!("  Next: {next}")))
}

fn fact(out: &mut Out, label: &str, text: impl std::fmt::Display) -> io::Result<()> {
    out.line(format!("  {} {text}", out.paint(Tone::Faint, format!("{label:<8}"))))
}

pub(super) fn facts(out: &mut Out, side: &str, transcript: &Transcript) -> io::Result<()> {
    let (reading, file, verdict) = (&transcript.reading, &transcript.reading.file, transcript.verdict());
    heading(out, format!("{side}{}, {}", file.name(), counted(file.source.bytes.len(), "byte")))?;
    fact(out, "sha256", file.sha256())?;
    if let Some(wrappers) = reading.wrapper_words() {
        let ending = reading
            .part()
            .and_then(|part| part.ending.evidence())
            .map_or_else(String::new, |words| format!(" · {words}"));
        fact(out, "inside", wrappers + &ending)?;
    }
    fact(
        out,
        "shape",
        format!("{} · {} · {}", reading.shape_words(), file.encoding_words(), file.line_ending_words()),
    )?;
    let whole = reading.whole_stop();
    fact(
        out,
        "parse",
        out.mark(whole.is_none(), whole.map_or("strict JSON as it stands".into(), |stop| stop.to_string())),
    )?;
    if transcript.has_own_consumer() {
        let stop = verdict.stop.map_or_else(String::new, |stop| {
            format!(" stops at byte {} ({})", grouped(stop), file.position(stop))
        });
        fact(
            out,
            "consumer",
            out.mark(
                verdict.accepted && !verdict.value_differs,
                format!("{}{stop}: {}", verdict.name, verdict.words(300)),
            ),
        )?;
    }
    match reading.layout().payload().zip(reading.payload_sha256()) {
        Some((payload, sha256)) => {
            let state = if payload.valid { "valid" } else { "broken" };
            fact(
                out,
                "payload",
                format!("{}, bytes {}", out.mark(payload.valid, state), reading.to_raw(payload.span)),
            )?;
            reading.payload_stop().map_or(Ok(()), |stop| fact(out, "", stop))?;
            fact(out, "", sha256)?;
        }
        None => fact(out, "payload", out.mark(false, "none"))?,
    }
    for start in (0..file.raw().len().min(32)).step_by(16) {
        fact(out, if start == 0 { "head" } else { "" }, excerpt::hex_row(file.raw(), start))?;
    }
    reading.limits_met().iter().try_for_each(|limit| fact(out, "note", out.paint(Tone::Warn, limit)))
}

pub(super) fn culprits(out: &mut Out, side: &str, transcript: &Transcript) -> io::Result<()> {
    let (all, reading) = (transcript.culprits(), &transcript.reading);
    if all.is_empty() {
        return Ok(());
    }
    heading(out, format!("{side}Findings"))?;
    let others = all
        .iter()
        .enumerate()
        .filter(|&(index, _)| Some(index) != transcript.lead())
        .map(|(_, culprit)| culprit);
    for Culprit { kind, span, message, next, is_mild } in
        transcript.lead_culprit().into_iter().chain(others).take(shown(transcript))
    {
        let (position, tone) =
            (reading.file.position(span.start), if *is_mild { Tone::Warn } else { Tone::Bad });
        out.line(format!(
            "  {} at {position}, byte {}: {message}",
            out.paint(tone, kind),
            grouped(span.start)
        ))?;
        excerpt::caret(
            out,
            &position.line.to_string(),
            reading.text.view.text(),
            reading.text.view.span_of_raw(*span),
            tone,
        )?;
        out.line(format!("    Next: {next}"))?;
    }
    rest_note(out, reading.findings().total + transcript.schema_errors().total, shown(transcript))
}

fn candidates(out: &mut Out, transcript: &Transcript) -> io::Result<()> {
    let (reading, layout) = (&transcript.reading, transcript.reading.layout());
    let listed = |span: Span| {
        format!(
            "{:<8} bytes {:<14}",
            reading.position(span.start).to_string(),
            reading.to_raw(span).to_string()
        )
    };
    if layout.candidates.len() > 1 {
        heading(out, "Candidates")?;
        for candidate in layout.candidates.iter().take(shown(transcript)) {
            let head = visible::excerpt(candidate.span.of(layout.json_text()), 36);
            out.line(format!(
                "  {} {} {head}",
                out.mark(candidate.valid, format!("{:<8}", layout.role(candidate))),
                listed(candidate.span)
            ))?;
        }
        rest_note(out, layout.candidates.len(), shown(transcript))?;
    }
    if layout.fences.len() > usize::from(layout.payload_fence().is_some()) {
        heading(out, "Fences")?;
        for fence in layout.fences.iter().take(shown(transcript)) {
            let flaws = [(fence.closed, ", unclosed"), (fence.standard, ", not CommonMark")]
                .map(|(fine, words)| if fine { "" } else { words });
            let info = if fence.info.is_empty() {
                "no language".into()
            } else {
                visible::excerpt(fence.info.of(layout.json_text()), 24)
            };
            out.line(format!("  {} {info}{}", listed(fence.span), flaws.concat()))?;
        }
        rest_note(out, layout.fences.len(), shown(transcript))?;
    }
    let Some(opened) = reading.file.opened.as_ref().filter(|opened| opened.parts.len() > 1) else {
        return Ok(());
    };
    heading(out, "Parts (choose one with --part N)")?;
    for (index, part) in opened.parts.iter().enumerate().take(shown(transcript)) {
        let mark = if Some(index) == reading.part_index { "▸" } else { " " };
        out.line(format!(
            "  {mark} {} {}: {}",
            index + 1,
            part.label,
            visible::excerpt(part.view.text(), 48)
        ))?;
    }
    rest_note(out, opened.parts.len(), shown(transcript))
}

fn what_ifs(out: &mut Out, transcript: &Transcript) -> io::Result<()> {
    let what_ifs = transcript.what_ifs();
    if what_ifs.rows.len() < 2 && what_ifs.limit.is_none() {
        return Ok(());
    }
    heading(out, format!("What if, under {}", transcript.verdict().name))?;
    for row in &what_ifs.rows {
        let outcome = if row.outcome.accepted { "accepted" } else { "rejected" };
        let differs = row
            .outcome
            .returned
            .as_ref()
            .map_or_else(String::new, |returned| format!(", but returns {returned}"));
        out.line(format!("  {}  {}{differs}", out.mark(row.outcome.accepted, outcome), row.label()))?;
    }
    what_ifs.limit.as_ref().map_or(Ok(()), |limit| out.line(format!("  {}", out.paint(Tone::Warn, limit))))
}

fn consumers(out: &mut Out, transcript: &Transcript) -> io::Result<()> {
    heading(out, "Consumers")?;
    let characters = if shown(transcript) == usize::MAX { usize::MAX } else { 160 };
    for group in Group::all(transcript.verdicts()) {
        let verdict = group.first;
        let names = if verdict.value_differs {
            out.paint(Tone::Warn, format!("! {}", group.names()))
        } else {
            out.mark(verdict.accepted, group.names())
        };
        out.line(format!("  {names}"))?;
        if !verdict.accepted || verdict.value_differs {
            let stop = verdict.stop.map_or_else(String::new, |stop| {
                out.paint(Tone::Faint, format!("  [byte {}]", grouped(stop)))
            });
            out.line(format!("      {}{stop}", verdict.words(characters)))?;
        }
    }
    Ok(())
}
