//! The report on one transcript, as text.

use std::io;

use super::{Out, Tone, excerpt, turns};
use crate::report::{Answer, Culprit, FileReport, Inspection, VerdictGroup};
use crate::source::{Span, counted, grouped, visible};

/// A person reads fewer entries than a program does.
const SHOWN: usize = 20;

/// How many entries of a list to print.
pub(super) fn shown(inspection: &Inspection) -> usize {
    shown_of(inspection.analysis.limit)
}

pub(super) fn shown_of(limit: usize) -> usize {
    if limit == usize::MAX { usize::MAX } else { SHOWN }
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

pub fn report(out: &mut Out, report: &FileReport) -> io::Result<()> {
    let inspection = report.inspection();
    answer(out, report.answer())?;
    if let Some(error) = report.file.own_error() {
        super::error::evidence(out, inspection, error)?;
        // What parsers make of a traceback, or of a clipped copy, is beside the point.
        if inspection.culprit_of_error().is_none() && inspection.schema_errors().total == 0 {
            return Ok(());
        }
    }
    facts(out, "", inspection)?;
    if !report.file.is_empty_recording() {
        culprits(out, "", inspection)?;
    }
    turns::parts(out, report)?;
    turns::unread(out, "", report)?;
    if !is_about_a_reply(inspection) {
        return Ok(());
    }
    calls_in_text(out, inspection)?;
    candidates(out, inspection)?;
    what_ifs(out, inspection)?;
    consumers(out, inspection)
}

/// False where the file has turns and none of them is judged, so that no parser's view matters.
fn is_about_a_reply(inspection: &Inspection) -> bool {
    inspection.is_judged() && (inspection.analysis.part().is_some() || !inspection.analysis.file.has_turns())
}

pub fn answer(out: &mut Out, answer: &Answer) -> io::Result<()> {
    out.line(format!(
        "{} {}",
        out.paint(Tone::of(answer.severity), answer.severity.glyph()),
        out.paint(Tone::Strong, answer.text())
    ))?;
    answer.next.as_ref().map_or(Ok(()), |next| out.line(format!("  Next: {next}")))?;
    super::limits::met(out, "  ", answer.limits)
}

pub(super) fn fact(out: &mut Out, label: &str, text: impl std::fmt::Display) -> io::Result<()> {
    out.line(format!("  {} {text}", out.paint(Tone::Faint, format!("{label:<8}"))))
}

pub(super) fn facts(out: &mut Out, side: &str, inspection: &Inspection) -> io::Result<()> {
    let (analysis, file, verdict) = (&inspection.analysis, &inspection.analysis.file, inspection.verdict());
    heading(out, format!("{side}{}, {}", file.name(), counted(file.source.bytes.len(), "byte")))?;
    fact(out, "sha256", file.sha256())?;
    if !is_about_a_reply(inspection) {
        return Ok(());
    }
    if let Some(wrappers) = analysis.wrapper_words() {
        let ending = analysis
            .part()
            .and_then(|part| part.ending.evidence())
            .map_or_else(String::new, |words| format!(" · {words}"));
        fact(out, "inside", wrappers + &ending)?;
    }
    fact(
        out,
        "shape",
        format!("{} · {} · {}", analysis.shape_words(), file.encoding_words(), file.line_ending_words()),
    )?;
    let whole = analysis.whole_stop();
    fact(
        out,
        "parse",
        out.mark(whole.is_none(), whole.map_or("strict JSON as it stands".into(), |stop| stop.to_string())),
    )?;
    if inspection.has_own_consumer() {
        let stop = verdict
            .stop
            .map_or_else(String::new, |stop| format!(" stops at byte {stop} ({})", file.position(stop)));
        fact(
            out,
            "consumer",
            out.mark(
                verdict.accepted && !verdict.value_differs,
                format!("{}{stop}: {}", verdict.name, verdict.words(300)),
            ),
        )?;
    }
    match analysis.layout().payload().zip(analysis.payload_sha256()) {
        Some((payload, sha256)) => {
            let state = if payload.valid { "valid" } else { "broken" };
            fact(
                out,
                "payload",
                format!("{}, bytes {}", out.mark(payload.valid, state), analysis.to_raw(payload.span)),
            )?;
            analysis.payload_stop().map_or(Ok(()), |stop| fact(out, "", stop))?;
            fact(out, "", sha256)?;
        }
        None => fact(out, "payload", out.mark(false, "none"))?,
    }
    for start in (0..file.raw().len().min(32)).step_by(16) {
        fact(out, if start == 0 { "head" } else { "" }, excerpt::hex_row(file.raw(), start))?;
    }
    Ok(())
}

pub(super) fn culprits(out: &mut Out, side: &str, inspection: &Inspection) -> io::Result<()> {
    let (all, analysis) = (inspection.culprits(), &inspection.analysis);
    if all.is_empty() {
        return Ok(());
    }
    heading(out, format!("{side}Findings"))?;
    let others = all
        .iter()
        .enumerate()
        .filter(|&(index, _)| Some(index) != inspection.lead())
        .map(|(_, culprit)| culprit);
    for Culprit { kind, span, message, next, is_mild, .. } in
        inspection.lead_culprit().into_iter().chain(others).take(shown(inspection))
    {
        let (position, tone) =
            (analysis.file.position(span.start), if *is_mild { Tone::Warn } else { Tone::Bad });
        out.line(format!("  {} at {position}, byte {}: {message}", out.paint(tone, kind), span.start))?;
        excerpt::caret(
            out,
            &position.line.to_string(),
            analysis.text.view.text(),
            analysis.text.view.span_of_raw(*span),
            tone,
        )?;
        out.line(format!("    Next: {next}"))?;
    }
    rest_note(out, inspection.culprits_total(), shown(inspection))
}

fn calls_in_text(out: &mut Out, inspection: &Inspection) -> io::Result<()> {
    let analysis = &inspection.analysis;
    let Some(markup) = analysis.markup() else { return Ok(()) };
    heading(out, "Calls in the text")?;
    for call in markup.calls.iter().take(shown(inspection)) {
        let name = visible::excerpt(call.name.as_deref().unwrap_or("(no name)").as_bytes(), 48);
        let arguments = visible::excerpt(call.arguments.as_deref().unwrap_or("(not whole)").as_bytes(), 160);
        let (name, place) = (out.mark(call.arguments.is_some(), name), analysis.position(call.span.start));
        out.line(format!(
            "  {name} {arguments}  {}",
            out.paint(Tone::Faint, format!("[{}, {place}]", call.dialect.name))
        ))?;
    }
    rest_note(out, markup.calls.len(), shown(inspection))
}

fn candidates(out: &mut Out, inspection: &Inspection) -> io::Result<()> {
    let (analysis, layout) = (&inspection.analysis, inspection.analysis.layout());
    let listed = |span: Span| {
        format!(
            "{:<8} bytes {:<14}",
            analysis.position(span.start).to_string(),
            analysis.to_raw(span).to_string()
        )
    };
    if layout.candidates.len() > 1 {
        heading(out, "Candidates")?;
        for candidate in layout.candidates.iter().take(shown(inspection)) {
            let head = visible::excerpt(candidate.span.of(layout.json_text()), 36);
            out.line(format!(
                "  {} {} {head}",
                out.mark(candidate.valid, format!("{:<8}", layout.role(candidate))),
                listed(candidate.span)
            ))?;
        }
        rest_note(out, layout.candidates.len(), shown(inspection))?;
    }
    if layout.fences.len() > usize::from(layout.payload_fence().is_some()) {
        heading(out, "Fences")?;
        for fence in layout.fences.iter().take(shown(inspection)) {
            let flaws = [(fence.closed, ", unclosed"), (fence.standard, ", not CommonMark")]
                .map(|(fine, words)| if fine { "" } else { words });
            let info = if fence.info.is_empty() {
                "no language".into()
            } else {
                visible::excerpt(fence.info.of(layout.json_text()), 24)
            };
            out.line(format!("  {} {info}{}", listed(fence.span), flaws.concat()))?;
        }
        rest_note(out, layout.fences.len(), shown(inspection))?;
    }
    Ok(())
}

fn what_ifs(out: &mut Out, inspection: &Inspection) -> io::Result<()> {
    let what_ifs = inspection.what_ifs();
    if what_ifs.rows.len() < 2 && what_ifs.limit.is_none() {
        return Ok(());
    }
    heading(out, format!("What if, under {}", inspection.verdict().name))?;
    for row in &what_ifs.rows {
        let outcome = if row.outcome.accepted { "accepted" } else { "rejected" };
        out.line(format!("  {}  {}{}", out.mark(row.passes(), outcome), row.label(), row.remark()))?;
    }
    what_ifs.limit.as_ref().map_or(Ok(()), |limit| out.line(format!("  {}", out.paint(Tone::Warn, limit))))
}

fn consumers(out: &mut Out, inspection: &Inspection) -> io::Result<()> {
    heading(out, "Consumers")?;
    let characters = if shown(inspection) == usize::MAX { usize::MAX } else { 160 };
    for group in VerdictGroup::all(inspection.verdicts()) {
        let verdict = group.first;
        let names = if verdict.value_differs {
            out.paint(Tone::Warn, format!("! {}", group.names()))
        } else {
            out.mark(verdict.accepted, group.names())
        };
        out.line(format!("  {names}"))?;
        if !verdict.accepted || verdict.value_differs {
            let stop = verdict
                .stop
                .map_or_else(String::new, |stop| out.paint(Tone::Faint, format!("  [byte {stop}]")));
            let brief = inspection.brief_message(verdict).map(|words| visible::line(words.as_bytes()));
            out.line(format!("      {}{stop}", brief.unwrap_or_else(|| verdict.words(characters))))?;
        }
    }
    Ok(())
}
