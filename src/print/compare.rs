//! The report on a pair, as text.

use super::inspect::{answer, culprits, facts, heading, rest_note, shown};
use super::{Out, Tone, excerpt, turns};
use crate::report::{FilePair, PairReport};
use crate::source::{RawOffset, Side, counted, grouped, visible};

pub fn report(out: &mut Out, files: &FilePair) -> anyhow::Result<()> {
    if let Some(runs) = &files.runs {
        return turns::runs(out, files, runs);
    }
    let pair = &files.pair;
    answer(out, files.answer()?)?;
    for side in Side::BOTH {
        facts(out, &format!("{side} "), pair.side(side))?;
    }
    if let Some(repair) = pair.comparison.repair() {
        heading(
            out,
            format!(
                "{} looks like a repair of {}; `fencescope review` traces each value",
                repair.original.other(),
                repair.original
            ),
        )?;
        answer(out, &repair.answer())?;
    }
    match files.parts_alone()? {
        Some(parts) => {
            heading(out, "The two parts alone; offsets count from the start of each")?;
            differences(out, &parts)?;
        }
        None => differences(out, pair)?,
    }
    values(out, pair)?;
    for side in Side::BOTH {
        culprits(out, &format!("{side}: "), pair.side(side))?;
        turns::unread(out, &format!("{side}: "), &files.files[side.index()])?;
    }
    Ok(())
}

fn differences(out: &mut Out, pair: &PairReport) -> anyhow::Result<()> {
    explanation(out, pair)?;
    diagnosis(out, pair)?;
    hunks(out, pair)
}

fn explanation(out: &mut Out, pair: &PairReport) -> anyhow::Result<()> {
    let Some(found) = pair.comparison.explanation()? else { return Ok(()) };
    let (from, to) = (found.from, found.from.other());
    let proof = if found.verified {
        format!("replayed on {from}, these steps give {to} exactly")
    } else {
        format!("these steps bring {from} closer to {to}")
    };
    heading(out, format!("Explanation: {proof}"))?;
    for (index, step) in found.steps.iter().enumerate() {
        let detail = Some(step.detail())
            .filter(|detail| !detail.is_empty())
            .map_or_else(String::new, |detail| format!(" ({detail})"));
        let lossy = if step.is_lossy() { out.paint(Tone::Bad, ", lossy") } else { String::new() };
        out.line(format!(
            "  {} {}{detail}{lossy}: {}",
            index + 1,
            out.paint(Tone::Accent, step.name()),
            step.cause()
        ))?;
        step.shell().map_or(Ok(()), |shell| out.line(format!("    $ {shell}")))?;
    }
    if !found.verified {
        heading(
            out,
            format!("Residue: {} that no step explains", counted(found.residue.len(), "difference")),
        )?;
        list_hunks(out, pair, found.residue.iter().copied(), found.residue.len())?;
    }
    Ok(())
}

fn diagnosis(out: &mut Out, pair: &PairReport) -> anyhow::Result<()> {
    for (index, entry) in pair.diagnosis()?.iter().enumerate() {
        if index == 0 {
            heading(out, "Diagnosis")?;
        }
        out.line(format!("  {}: {}", out.paint(Tone::Accent, entry.layer), entry.because))?;
        out.line(format!("    {} {}", entry.next, entry.avoid))?;
    }
    Ok(())
}

fn hunks(out: &mut Out, pair: &PairReport) -> anyhow::Result<()> {
    let diff = pair.comparison.diff()?;
    let Some(first) = diff.first_difference else { return Ok(()) };
    let rough = if diff.approximate { ", approximate" } else { "" };
    heading(
        out,
        format!(
            "{}{rough}, from byte {}: {}",
            counted(diff.len(), "difference"),
            grouped(first),
            diff.summary()
        ),
    )?;
    list_hunks(out, pair, diff.iter(), diff.len())
}

fn list_hunks(
    out: &mut Out,
    pair: &PairReport,
    hunks: impl Iterator<Item = crate::diff::Hunk>,
    total: usize,
) -> anyhow::Result<()> {
    // Each takes five lines.
    let shown =
        shown(&pair.sides[0]).min(if pair.sides[0].analysis.limit == usize::MAX { usize::MAX } else { 8 });
    for hunk in hunks.take(shown) {
        out.line(format!(
            "  {}: A bytes {}, B bytes {}",
            out.paint(Tone::Accent, hunk.kind.label()),
            hunk.a,
            hunk.b
        ))?;
        for side in Side::BOTH {
            let (file, span) = (&pair.side(side).analysis.file, hunk.span(side));
            excerpt::caret(
                out,
                &format!("{side} {}", file.position(RawOffset::at(span.start))),
                file.raw(),
                span,
                Tone::Warn,
            )?;
        }
    }
    Ok(rest_note(out, total, shown)?)
}

pub(super) fn values(out: &mut Out, pair: &PairReport) -> anyhow::Result<()> {
    if pair.comparison.same_value() != Some(false) {
        return Ok(());
    }
    let Some(table) = pair.comparison.values()? else { return Ok(()) };
    heading(out, "Values that differ")?;
    let shown = shown(&pair.sides[0]);
    for row in table.rows.iter().filter(|row| row.change.is_difference()).take(shown) {
        let [a, b] = [(0, row.a), (1, row.b)].map(|(side, span)| {
            span.map_or("—".into(), |span| {
                visible::excerpt(span.of(pair.sides[side].analysis.layout().json_text()), 40)
            })
        });
        let change = out.paint(Tone::Warn, format!("{:<12}", row.change.label()));
        out.line(format!("  {change} {}  A {a}  B {b}", visible::excerpt(row.pointer.as_bytes(), 200)))?;
    }
    Ok(rest_note(out, table.differences(), shown)?)
}
