//! A survey as text, as JSON, and as one JSON line a record; and two folders' pairs.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use super::{Out, Tone};
use crate::consumer::Consumer;
use crate::report::Severity;
use crate::shape::Shape;
use crate::source::{Side, Span, counted, grouped, visible};
use crate::survey::{Counts, Likeness, PairGroups, Period, Record, Tally, listed_pointers, share, timestamp};

/// Without `--all`, the text shows this many rows of the trend, and this many places in a list.
const TREND_ROWS: usize = 60;
const PLACES: usize = 10;
const BAR_WIDTH: usize = 24;

/// A finished survey, and how to show it.
pub struct Survey<'a> {
    pub tally: &'a Tally,
    pub consumer: Consumer,
    pub by: Period,
    pub has_contract: bool,
    /// Lists in JSON stop here; `usize::MAX` for `--all`.
    pub list_length: usize,
}

#[derive(Serialize)]
struct Report<'a> {
    consumer: Consumer,
    #[serde(flatten)]
    counts: &'a Counts,
    unreadable: usize,
    undated: usize,
    causes: serde_json::Map<String, serde_json::Value>,
    by: Period,
    periods: Vec<PeriodReport<'a>>,
    periods_total: usize,
    first_rejections: Vec<Line<'a>>,
    schema_failure_places: Vec<Line<'a>>,
    unreadable_places: Vec<Unreadable<'a>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct PeriodReport<'a> {
    start: String,
    #[serde(flatten)]
    counts: &'a Counts,
}

#[derive(Serialize)]
struct Unreadable<'a> {
    path: String,
    line: Option<usize>,
    reason: &'a str,
}

/// One record. Every line has every key, so that a reader can infer one table.
#[derive(Serialize)]
struct Line<'a> {
    path: String,
    line: Option<usize>,
    time: Option<String>,
    shape: Option<Shape>,
    accepted: Option<bool>,
    at_risk: bool,
    value_differs: bool,
    cause: Option<&'static str>,
    span: Option<Span>,
    message: Option<&'a str>,
    schema_error: Option<&'a str>,
    unreadable: Option<&'a str>,
}

impl<'a> Line<'a> {
    fn of(record: &'a Record) -> Self {
        let judgement = record.outcome.as_ref().ok();
        let cause = judgement.and_then(|judgement| judgement.cause.as_deref());
        Self {
            path: record.file.name(),
            line: record.line,
            time: record.time.map(|second| timestamp(second).to_string()),
            shape: judgement.map(|judgement| judgement.shape),
            accepted: judgement.map(|_| cause.is_none()),
            at_risk: judgement.is_some_and(|judgement| judgement.at_risk),
            value_differs: judgement.is_some_and(|judgement| judgement.value_differs),
            cause: cause.map(|cause| cause.name()),
            span: cause.map(|cause| cause.span),
            message: cause.map(|cause| cause.message.as_str()),
            schema_error: judgement.and_then(|judgement| judgement.schema_error.as_deref()),
            unreadable: record.outcome.as_ref().err().map(String::as_str),
        }
    }
}

pub fn record(out: &mut Out, record: &Record) -> io::Result<()> {
    out.record(&Line::of(record))
}

fn bar(count: usize, total: usize) -> String {
    let eighths = (count * BAR_WIDTH * 8).div_ceil(total.max(1));
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

impl Survey<'_> {
    pub fn json(&self, out: &mut Out) -> io::Result<()> {
        let (tally, causes) = (self.tally, self.tally.causes());
        let periods = tally.periods(self.by);
        let shown = periods.iter().take(self.list_length);
        let mut notes = self.notes();
        if periods.len().max(tally.unreadable).max(tally.all.schema_failures) > self.list_length {
            notes.push(format!("lists stop at {} entries; --all gives the rest", grouped(self.list_length)));
        }
        let unreadable = tally.unreadable_places.iter().filter_map(|record| {
            Some(Unreadable {
                path: record.file.name(),
                line: record.line,
                reason: record.outcome.as_ref().err()?,
            })
        });
        out.report(&Report {
            consumer: self.consumer,
            counts: &tally.all,
            unreadable: tally.unreadable,
            undated: tally.undated,
            causes: causes.iter().map(|(kind, listed)| (kind.to_string(), listed.count.into())).collect(),
            by: self.by,
            periods: shown
                .map(|(&start, counts)| PeriodReport { start: timestamp(start).to_string(), counts })
                .collect(),
            periods_total: periods.len(),
            first_rejections: causes.iter().map(|(_, listed)| Line::of(&listed.first)).collect(),
            schema_failure_places: tally.schema_places.iter().map(Line::of).collect(),
            unreadable_places: unreadable.collect(),
            notes,
        })
    }

    pub fn text(&self, out: &mut Out) -> io::Result<()> {
        let tally = self.tally;
        out.line(out.mark(tally.is_clean(), tally.headline(self.consumer)))?;
        if let Some(next) = tally.next() {
            out.line(format!("{} {next}", out.paint(Tone::Strong, "Next:")))?;
        }
        if tally.all.total > 0 {
            self.counts(out)?;
        }
        self.trend(out)?;
        self.places(out, "Schema failures", &tally.schema_places, tally.all.schema_failures)?;
        self.places(out, "Unreadable", &tally.unreadable_places, tally.unreadable)?;
        let notes = self.notes();
        if !notes.is_empty() {
            out.line("")?;
        }
        notes.iter().try_for_each(|note| out.line(out.paint(Tone::Faint, format!("Note: {note}."))))
    }

    fn heading(out: &mut Out, title: &str) -> io::Result<()> {
        out.line(format!("\n{}", out.paint(Tone::Strong, title)))
    }

    fn counts(&self, out: &mut Out) -> io::Result<()> {
        let all = &self.tally.all;
        let width = grouped(all.total).len();
        let row = |name: &str, count: usize| {
            format!("  {name:<20} {:>width$} {:>6}", grouped(count), share(count, all.total))
        };
        Self::heading(out, "Shapes")?;
        for (shape, count) in all.ranked_shapes() {
            out.line(format!(
                "{}  {}",
                row(shape.name(), count),
                out.paint(Tone::Accent, bar(count, all.total))
            ))?;
        }
        Self::heading(out, "Verdicts")?;
        out.line(row("accepted", all.accepted))?;
        let qualified = [
            (
                "  at risk",
                all.at_risk,
                all.at_risk > 0,
                "taken greedily: a brace in later prose would reject them",
            ),
            (
                "  value differs",
                all.value_differs,
                all.value_differs > 0,
                "the consumer returns something else than the payload",
            ),
            ("  schema fails", all.schema_failures, self.has_contract, "they parse, but break the contract"),
        ];
        for (name, count, _, meaning) in qualified.into_iter().filter(|&(_, _, is_shown, _)| is_shown) {
            out.line(format!("{}  {}", row(name, count), out.paint(Tone::Faint, meaning)))?;
        }
        out.line(row("rejected", all.rejected))?;
        for (kind, listed) in self.tally.causes() {
            let first = out.paint(Tone::Faint, format!("first at {}", listed.first.place()));
            out.line(format!("{}  {first}", out.paint(Tone::Bad, row(&format!("  {kind}"), listed.count))))?;
        }
        Ok(())
    }

    fn trend(&self, out: &mut Out) -> io::Result<()> {
        let periods: BTreeMap<i64, Counts> = self.tally.periods(self.by);
        if periods.is_empty() {
            return Ok(());
        }
        let shapes = self.tally.all.ranked_shapes();
        let mut header = vec![String::new(), "total".into(), "rejected".into(), "at risk".into()];
        header.extend(shapes.iter().map(|(shape, _)| shape.to_string()));
        let skipped =
            if self.list_length == usize::MAX { 0 } else { periods.len().saturating_sub(TREND_ROWS) };
        let mut rows = vec![header];
        for (&start, counts) in periods.iter().skip(skipped) {
            let mut row = vec![self.by.label(start)];
            row.extend([counts.total, counts.rejected, counts.at_risk].map(grouped));
            row.extend(shapes.iter().map(|(shape, _)| {
                counts.shapes.get(shape).map_or("·".into(), |&count| share(count, counts.total))
            }));
            rows.push(row);
        }
        Self::heading(out, &format!("By {} (UTC)", self.by.name()))?;
        let widths: Vec<usize> = (0..rows[0].len())
            .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
            .collect();
        for (index, row) in rows.iter().enumerate() {
            let cell = |(column, (text, width)): (usize, (&String, &usize))| match (
                index,
                column,
                format!("  {text:>width$}"),
            ) {
                (0, _, cell) => out.paint(Tone::Faint, cell),
                (_, 2, cell) if text != "0" => out.paint(Tone::Bad, cell),
                (.., cell) => cell,
            };
            let line: String = row.iter().zip(&widths).enumerate().map(cell).collect();
            out.line(line)?;
        }
        Self::rest(out, skipped, "earlier")
    }

    fn places(&self, out: &mut Out, title: &str, places: &[Record], count: usize) -> io::Result<()> {
        if count == 0 {
            return Ok(());
        }
        Self::heading(out, &format!("{title} ({})", grouped(count)))?;
        let shown = if self.list_length == usize::MAX { places.len() } else { PLACES };
        for record in places.iter().take(shown) {
            out.line(format!("  {}: {}", record.place(), record.remark()))?;
        }
        Self::rest(out, count.saturating_sub(shown), "more")
    }

    fn rest(out: &mut Out, count: usize, which: &str) -> io::Result<()> {
        if count == 0 {
            return Ok(());
        }
        out.line(out.paint(Tone::Faint, format!("  … and {} {which}; --all lists them", grouped(count))))
    }

    /// What came of reading the field `time`. `instead` is set if the first records lack it.
    fn time_note(&self, time: &str, instead: Option<&[String]>) -> String {
        let has_times = self.tally.undated < self.tally.all.total;
        let hint = |candidates: &[String]| match candidates {
            [] => String::new(),
            _ => format!(" (candidates for --time: {})", listed_pointers(candidates)),
        };
        match (instead, has_times) {
            (None, true) => format!(" and the time from {time}"),
            (None, false) => format!("; no time could be read from {time}"),
            (Some(candidates), true) => {
                format!("; the first records have no field {time}{}", hint(candidates))
            }
            (Some(candidates), false) => format!("; no record has the field {time}{}", hint(candidates)),
        }
    }

    /// What was inferred, and what the trend leaves out.
    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for fields in &self.tally.fields {
            let text = match fields.text.as_str() {
                "" => "each whole line".into(),
                pointer => visible::excerpt(pointer.as_bytes(), 80),
            };
            notes.push(match &fields.time {
                Ok(time) => {
                    let time = visible::excerpt(time.as_bytes(), 80);
                    format!(
                        "the text was read from {text}{}",
                        self.time_note(&time, fields.time_instead.as_deref())
                    )
                }
                Err(candidates) if candidates.is_empty() => {
                    format!("the text was read from {text}; no field looks like a time")
                }
                Err(candidates) => {
                    format!(
                        "the text was read from {text}; for a trend, give --time with one of {}",
                        listed_pointers(candidates)
                    )
                }
            });
        }
        if self.tally.undated > 0 {
            notes.push(format!(
                "the trend leaves out {} with no readable time",
                counted(self.tally.undated, "transcript")
            ));
        }
        notes.dedup();
        notes
    }
}

pub fn pairs_json(out: &mut Out, folders: &[PathBuf; 2], groups: &PairGroups) -> io::Result<()> {
    let name = |path: &PathBuf| path.to_string_lossy().into_owned();
    let mut listed = Vec::new();
    for (likeness, group) in groups.ranked() {
        let (from, steps, verified) = match likeness {
            Likeness::Explained { from, steps, verified } => (Some(Side::BOTH[*from]), &steps[..], *verified),
            _ => (None, &[][..], false),
        };
        let pair = |paths: &[Option<PathBuf>; 2]| json!({"a": paths[0].as_ref().map(name), "b": paths[1].as_ref().map(name)});
        let pairs: Vec<_> = group.members.iter().map(|twins| pair(&twins.paths)).collect();
        listed.push(json!({
            "kind": likeness.name(), "title": likeness.title(), "from": from, "steps": steps,
            "verified": verified, "count": group.count, "pairs": pairs,
        }));
    }
    let (a, b) = (name(&folders[0]), name(&folders[1]));
    out.report(
        &json!({"a": a, "b": b, "total": groups.total, "identical": groups.identical(), "groups": listed}),
    )
}

pub fn pairs_text(out: &mut Out, groups: &PairGroups, all: bool) -> io::Result<()> {
    let answer = groups.answer();
    let glyph = |out: &Out, severity: Severity| {
        out.paint([Tone::Good, Tone::Warn, Tone::Bad][severity as usize], severity.glyph())
    };
    out.line(format!("{} {}", glyph(out, answer.severity), out.paint(Tone::Strong, answer.sentence)))?;
    if let Some(next) = answer.next {
        out.line(format!("{} {next}", out.paint(Tone::Strong, "Next:")))?;
    }
    for (likeness, group) in groups.ranked() {
        let proof =
            if matches!(likeness, Likeness::Explained { verified: true, .. }) { ", proven" } else { "" };
        let title = out.paint(Tone::Strong, format!("{}{proof}", likeness.title()));
        out.line(format!("\n{} {title} ({})", glyph(out, group.severity), grouped(group.count)))?;
        let shown = if all { group.count } else { PLACES };
        group.members.iter().take(shown).try_for_each(|twins| out.line(format!("  {}", twins.name)))?;
        Survey::rest(out, group.count.saturating_sub(shown), "more")?;
    }
    Ok(())
}
