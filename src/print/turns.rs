//! A transcript's turns, and two runs' turns side by side, as text.

use std::io;

use super::inspect::{answer, culprits, fact, heading, rest_note, shown_of};
use super::{Out, Tone};
use crate::report::{FilePair, FileReport, Runs, Severity, Status};
use crate::source::{Side, counted, grouped, visible};
use crate::transcript::Part;

const PREVIEW: usize = 48;

fn mark(out: &Out, report: &FileReport, index: usize) -> String {
    match report.severity_of(index) {
        Some(severity) => out.paint(Tone::of(severity), severity.glyph()),
        None => " ".into(),
    }
}

fn preview(part: &Part) -> String {
    visible::excerpt(part.text().trim_ascii(), PREVIEW)
}

/// Lists the parts. If there are too many to read, those in trouble come first.
pub(super) fn parts(out: &mut Out, report: &FileReport) -> io::Result<()> {
    let (parts, shown) = (report.parts(), shown_of(report.limit));
    if parts.len() < 2 {
        return Ok(());
    }
    heading(out, format!("{} (choose a part with --part N)", counted(report.file.turn_count(), "turn")))?;
    let is_troubled =
        |&index: &usize| report.severity_of(index).is_some_and(|severity| severity != Severity::Fine);
    let rest = (0..parts.len()).filter(|index| !is_troubled(index));
    let mut listed: Vec<usize> = (0..parts.len()).filter(is_troubled).chain(rest).take(shown).collect();
    listed.sort_unstable();
    let width = parts.len().to_string().len();
    for index in listed {
        let (part, status) = (&parts[index], report.judgements()[index].status);
        let cursor = if Some(index) == report.inspection().analysis.part_index { "▸" } else { " " };
        let what = format!(
            "{:<7} {:<8} {}",
            part.speaker.name(),
            if status == Status::Unjudged { "" } else { status.name() },
            part.label()
        );
        out.line(format!(
            "  {cursor}{} {:>width$} {what}: {}",
            mark(out, report, index),
            index + 1,
            preview(part)
        ))?;
        if let Some(cause) = report.cause(index) {
            let place = report.file.position(cause.span.start);
            out.line(format!(
                "     {:width$} {} at {place}: {}",
                "",
                out.paint(Tone::Bad, cause.name),
                cause.message
            ))?;
        }
    }
    rest_note(out, parts.len(), shown)
}

pub(super) fn unread(out: &mut Out, side: &str, report: &FileReport) -> io::Result<()> {
    let (count, shown) = (report.file.unread().count(), shown_of(report.limit));
    if count > 0 {
        heading(out, format!("{side}Not read"))?;
    }
    for unread in report.file.unread().take(shown) {
        out.line(format!(
            "  {}, bytes {}: {}",
            report.file.position(unread.span.start),
            unread.span,
            unread.reason
        ))?;
    }
    rest_note(out, count, shown)
}

pub(super) fn runs(out: &mut Out, files: &FilePair, runs: &Runs) -> anyhow::Result<()> {
    answer(out, files.answer()?)?;
    for side in Side::BOTH {
        let file = &files.files[side.index()].file;
        let sizes = [counted(file.source.bytes.len(), "byte"), counted(file.turn_count(), "turn")];
        heading(out, format!("{side} {}, {}", file.name(), sizes.join(", ")))?;
        fact(out, "sha256", file.sha256())?;
    }
    let shown = shown_of(files.files[0].limit);
    if !runs.settings.is_empty() {
        heading(out, "Requests that differ")?;
    }
    for setting in runs.settings.iter().take(shown) {
        out.line(format!("  A {}\n  B {}", setting.words(Side::A), setting.words(Side::B)))?;
    }
    rest_note(out, runs.settings.len(), shown)?;
    rows(out, runs, shown)?;
    if runs.focus().is_some_and(|focus| !focus.parts.contains(&None)) {
        super::compare::values(out, &files.pair)?;
    }
    if let Some((side, _)) = runs.failure {
        culprits(out, &format!("{side}: "), files.pair.side(side))?;
    }
    Ok(Side::BOTH
        .into_iter()
        .try_for_each(|side| unread(out, &format!("{side}: "), &files.files[side.index()]))?)
}

/// The turns that differ, with each equal stretch on one line.
fn rows(out: &mut Out, runs: &Runs, shown: usize) -> io::Result<()> {
    heading(out, "Turns")?;
    let fold = |out: &mut Out, count: usize| match count {
        0 => Ok(()),
        _ => out.line(out.paint(Tone::Faint, format!("  ⋯ {}", counted(count, "equal turn")))),
    };
    let (mut next, total) = (0, runs.differences().count());
    for row in runs.differences().take(shown) {
        fold(out, row - next)?;
        next = row + 1;
        for (pair, _) in runs.part_pairs(row).into_iter().filter(|(_, differs)| *differs) {
            for side in Side::BOTH {
                let Some(index) = pair.parts[side.index()] else {
                    out.line(out.paint(Tone::Faint, format!("  {side}   nothing")))?;
                    continue;
                };
                let (part, mark) = (runs.part(side, index), mark(out, &runs.files[side.index()], index));
                out.line(format!(
                    "  {side} {mark} {} {}: {}",
                    grouped(part.turn),
                    part.noun(),
                    preview(part)
                ))?;
            }
        }
    }
    if total <= shown {
        fold(out, runs.rows.len() - next)?;
    }
    rest_note(out, total, shown)
}
