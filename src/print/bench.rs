//! A repairer's scores, as text and as JSON.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::inspect::{answer, heading, rest_note};
use super::limits::Limits;
use super::{Out, Tone};
use crate::bench::{BenchRun, ClassRow, Drift, FixtureOutcome, Score, ScoreChange};
use crate::report::{Answer, LIST_LIMIT, Severity};
use crate::source::{counted, grouped, visible};

/// A person reads this many ids, or causes of errors.
const SHOWN: usize = 5;

#[derive(Serialize)]
pub struct BenchJson<'a> {
    #[serde(flatten)]
    run: BenchRun,
    drift: Option<&'a Drift>,
    limits: Vec<String>,
}

pub fn json(run: BenchRun, drift: Option<&Drift>, all: bool) -> BenchJson<'_> {
    let mut limits = Limits { entries: if all { usize::MAX } else { LIST_LIMIT }, notes: Vec::new() };
    let results = limits.list("results", run.results.len(), run.results, |_, outcome| outcome);
    BenchJson { run: BenchRun { results, ..run }, drift, limits: limits.notes }
}

pub fn report(out: &mut Out, run: &BenchRun, drift: Option<&Drift>, all: bool) -> io::Result<()> {
    let shown = if all { usize::MAX } else { SHOWN };
    answer(out, &verdict(run.total.score))?;
    heading(out, format!("{} on {}", run.repairer, run.fixtures))?;
    table(out, run, drift)?;
    let ids = |test: fn(&FixtureOutcome) -> bool| {
        run.results.iter().filter(move |outcome| test(outcome)).map(|outcome| &outcome.id)
    };
    if run.total.score.correct < run.total.score.total || run.total.score.invented > 0 {
        heading(out, "To look at")?;
        list(out, "invented", ids(|outcome| outcome.invented), shown)?;
        list(out, "wrong", ids(|outcome| outcome.parsed && !outcome.correct && !outcome.invented), shown)?;
        list(out, "not JSON", ids(|outcome| outcome.verdict.as_deref() == Some("invalid")), shown)?;
        list(
            out,
            "fenced",
            ids(|outcome| {
                !outcome.parsed && outcome.verdict.as_deref().is_some_and(|verdict| verdict != "invalid")
            }),
            shown,
        )?;
        causes(out, "error", run.results.iter().flat_map(|outcome| &outcome.error), shown)?;
        causes(out, "remark", run.results.iter().flat_map(|outcome| &outcome.remark), shown)?;
    }
    let Some(drift) = drift else { return Ok(()) };
    heading(out, format!("Since the baseline {}", visible::excerpt(drift.repairer.as_bytes(), 200)))?;
    if !drift.same_fixtures {
        out.line(out.paint(
            Tone::Warn,
            "  The fixtures differ, so the changes in brackets compare different things.",
        ))?;
    } else if drift.worse.is_empty() && drift.better.is_empty() {
        let unchanged = ScoreChange { median_s: None, ..drift.total.score } == ScoreChange::default();
        out.line(if unchanged { "  No drift." } else { "  The changes are in brackets." })?;
    }
    list(out, "worse", drift.worse.iter(), shown)?;
    list(out, "better", drift.better.iter(), shown)
}

fn verdict(Score { total, correct, invented, errors, .. }: Score) -> Answer {
    let failed = if errors > 0 { format!("; {} failed", counted(errors, "attempt")) } else { String::new() };
    let made_up = if invented > 0 { grouped(invented) } else { "none".into() };
    let scored = format!(
        "{} of {} correct, {made_up} with a made-up value{failed}.",
        grouped(correct),
        grouped(total)
    );
    let (severity, sentence, next) = match () {
        () if errors == total => (
            Severity::Broken,
            "Every attempt failed, so nothing was measured.".into(),
            Some("Deal with the error below."),
        ),
        () if invented > 0 => (
            Severity::Broken,
            scored,
            Some("Use it only behind `fencescope repair`, which stops a made-up value."),
        ),
        () if correct < total => (
            Severity::Wary,
            scored,
            Some("Keep the replies with --save DIR, and open one in `fencescope review`."),
        ),
        () => (Severity::Fine, scored, None),
    };
    Answer::new(severity, sentence, next)
}

fn duration(seconds: f64) -> String {
    match seconds.abs() {
        ..0.01 => format!("{:.2} ms", seconds * 1e3),
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

/// The text of each cell, and its tone.
fn cells(row: &ClassRow, change: ScoreChange) -> [(String, Option<Tone>); 7] {
    let score = row.score;
    let count = |count: usize, change: i64, tone: Option<Tone>| {
        (if change == 0 { grouped(count) } else { format!("({change:+}) {}", grouped(count)) }, tone)
    };
    let short = |count: usize| (count < score.total).then_some(Tone::Warn);
    let any = |count: usize| (count > 0).then_some(Tone::Bad);
    // Times always differ a little.
    let slower =
        score.median_s.zip(change.median_s).filter(|&(now, change)| change.abs() > (now / 5.0).max(0.01));
    let slower =
        slower.map(|(_, change)| format!("({}{}) ", if change > 0.0 { "+" } else { "" }, duration(change)));
    [
        (visible::excerpt(row.class.as_bytes(), 40), None),
        count(score.total, change.total, None),
        count(score.parsed, change.parsed, short(score.parsed)),
        count(score.correct, change.correct, short(score.correct)),
        count(score.invented, change.invented, any(score.invented)),
        count(score.errors, change.errors, any(score.errors)),
        (slower.unwrap_or_default() + &score.median_s.map_or("–".into(), duration), None),
    ]
}

fn table(out: &mut Out, run: &BenchRun, drift: Option<&Drift>) -> io::Result<()> {
    let head = ["class", "total", "parsed", "correct", "invented", "errors", "median"];
    let mut rows = vec![head.map(|name| (name.to_owned(), Some(Tone::Faint)))];
    // A drift lists this run's classes first, in the same order.
    let change = |index: usize| {
        drift.and_then(|drift| drift.classes.get(index)).map_or(ScoreChange::default(), |row| row.score)
    };
    rows.extend(run.classes.iter().enumerate().map(|(index, row)| cells(row, change(index))));
    let total = cells(&run.total, drift.map_or(ScoreChange::default(), |drift| drift.total.score));
    rows.push(total.map(|(text, tone)| (text, tone.or(Some(Tone::Strong)))));
    let widths: [usize; 7] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].0.width()).max().unwrap_or(0));
    for row in rows {
        let cell = |(column, (text, tone)): (usize, (String, Option<Tone>))| {
            let padding = " ".repeat(widths[column] - text.width());
            let text = tone.map_or(text.clone(), |tone| out.paint(tone, text));
            if column == 0 { format!("  {text}{padding}") } else { format!("  {padding}{text}") }
        };
        let line: String = row.into_iter().enumerate().map(cell).collect();
        out.line(line)?;
    }
    Ok(())
}

fn list<'a>(
    out: &mut Out,
    label: &str,
    ids: impl Iterator<Item = &'a String>,
    shown: usize,
) -> io::Result<()> {
    let ids: Vec<&str> = ids.map(String::as_str).collect();
    let rest = match ids.len().saturating_sub(shown) {
        _ if ids.is_empty() => return Ok(()),
        0 => String::new(),
        rest => format!(" and {} more", grouped(rest)),
    };
    let label = out.paint(Tone::Faint, format!("{label:<8}"));
    out.line(format!("  {label}  {}{rest}", ids[..ids.len().min(shown)].join(", ")))
}

fn causes<'a>(
    out: &mut Out,
    label: &str,
    causes: impl Iterator<Item = &'a String>,
    shown: usize,
) -> io::Result<()> {
    let mut counts = BTreeMap::new();
    causes.for_each(|cause| *counts.entry(cause).or_insert(0) += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    for (cause, count) in counts.iter().take(shown) {
        out.line(format!(
            "  {}  ×{} {cause}",
            out.paint(Tone::Faint, format!("{label:<8}")),
            grouped(*count)
        ))?;
    }
    rest_note(out, counts.len(), shown)
}
