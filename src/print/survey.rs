//! A survey as text, as JSON, and as one JSON line a record; and two folders' pairs.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::Serialize;

use super::json::as_object;
use super::{Out, Tone};
use crate::consumer::Consumer;
use crate::report::Severity;
use crate::shape::Shape;
use crate::source::{RawSpan, Side, counted, grouped, visible};
use crate::survey::{
    Agreement, Counts, Likeness, PairGroups, Period, Record, Tally, Trial, share, timestamp,
};
use crate::transcript::listed_pointers;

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
struct SurveyJson<'a> {
    consumer: Consumer,
    #[serde(flatten)]
    counts: &'a Counts,
    unreadable: usize,
    prose: usize,
    remarks: usize,
    undated: usize,
    #[serde(serialize_with = "as_object")]
    causes: Vec<(&'static str, usize)>,
    by: Period,
    periods: Vec<PeriodJson<'a>>,
    periods_total: usize,
    first_rejections: Vec<RecordJson<'a>>,
    schema_failure_places: Vec<RecordJson<'a>>,
    unreadable_places: Vec<UnreadableJson<'a>>,
    remark_places: Vec<RecordJson<'a>>,
    run: Option<RunJson<'a>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct RunJson<'a> {
    tried: usize,
    disagreements: usize,
    undecided: usize,
    #[serde(serialize_with = "as_object")]
    outcomes: Vec<(&'static str, usize)>,
    places: Vec<RecordJson<'a>>,
}

/// What each outcome of the user's parser means.
fn meaning(outcome: Agreement) -> &'static str {
    match outcome {
        Agreement::SameValue => "both accept, and return the same value",
        Agreement::BothAccept => "no value was compared",
        Agreement::BothReject => "both reject",
        Agreement::NoVerdict => "yours timed out, crashed or wrote too much",
        Agreement::NotStarted => "yours could not start",
        Agreement::OtherValue => "both accept, and return different values",
        Agreement::OnlyCommandAccepts => "yours accepts what the consumer rejects",
        Agreement::OnlyCommandRejects => "yours rejects what the consumer accepts",
    }
}

#[derive(Serialize)]
struct PeriodJson<'a> {
    start: String,
    #[serde(flatten)]
    counts: &'a Counts,
}

#[derive(Serialize)]
struct UnreadableJson<'a> {
    path: String,
    line: Option<usize>,
    reason: &'a str,
}

/// One record. Every line has every key, so that a reader can infer one table.
#[derive(Serialize)]
struct RecordJson<'a> {
    path: String,
    line: Option<usize>,
    time: Option<String>,
    shape: Option<Shape>,
    accepted: Option<bool>,
    at_risk: bool,
    value_differs: bool,
    cause: Option<&'static str>,
    span: Option<RawSpan>,
    message: Option<&'a str>,
    schema_error: Option<&'a str>,
    unreadable: Option<&'a str>,
    /// Only with `--run`, where it is `null` for what was not tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Option<&'a Trial>>,
}

impl<'a> RecordJson<'a> {
    fn of(record: &'a Record) -> Self {
        let judgement = record.outcome.as_ref().ok();
        let cause = record.cause.as_deref();
        Self {
            path: record.file.name(),
            line: record.line,
            time: record.time.map(|second| timestamp(second).to_string()),
            shape: judgement.and_then(|judgement| judgement.shape),
            accepted: judgement.filter(|_| record.is_counted()).map(|_| cause.is_none()),
            at_risk: judgement.is_some_and(|judgement| judgement.at_risk),
            value_differs: judgement.is_some_and(|judgement| judgement.value_differs),
            cause: cause.map(|cause| cause.name),
            span: cause.map(|cause| cause.span),
            message: cause.map(|cause| cause.message.as_str()).or(record.oddity.map(|oddity| oddity.label)),
            schema_error: judgement.and_then(|judgement| judgement.schema_error.as_deref()),
            unreadable: record.outcome.as_ref().err().map(String::as_str),
            run: record.trial.as_deref().map(Some),
        }
    }
}

pub fn record(out: &mut Out, record: &Record, has_parser: bool) -> io::Result<()> {
    out.record(&RecordJson { run: has_parser.then_some(record.trial.as_deref()), ..RecordJson::of(record) })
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
        let trials =
            tally.trials.iter().filter(|(outcome, _)| outcome.is_trouble()).map(|(_, (count, _))| *count);
        if trials
            .chain([periods.len(), tally.unreadable, tally.all.schema_failures])
            .any(|count| count > self.list_length)
        {
            notes.push(format!("lists stop at {} entries; --all gives the rest", grouped(self.list_length)));
        }
        let unreadable = tally.unreadable_places.iter().filter_map(|record| {
            Some(UnreadableJson {
                path: record.file.name(),
                line: record.line,
                reason: record.outcome.as_ref().err()?,
            })
        });
        out.report(&SurveyJson {
            consumer: self.consumer,
            counts: &tally.all,
            unreadable: tally.unreadable,
            prose: tally.prose,
            remarks: tally.oddities.values().sum(),
            undated: tally.undated,
            causes: causes.iter().map(|(kind, listed)| (*kind, listed.count)).collect(),
            by: self.by,
            periods: shown
                .map(|(&start, counts)| PeriodJson { start: timestamp(start).to_string(), counts })
                .collect(),
            periods_total: periods.len(),
            first_rejections: causes.iter().map(|(_, listed)| RecordJson::of(&listed.first)).collect(),
            schema_failure_places: tally.schema_places.iter().map(RecordJson::of).collect(),
            unreadable_places: unreadable.collect(),
            remark_places: tally.odd_places.iter().map(RecordJson::of).collect(),
            run: (!tally.trials.is_empty()).then(|| RunJson {
                tried: tally.tried(|_| true),
                disagreements: tally.tried(Agreement::is_disagreement),
                undecided: tally.tried(Agreement::is_undecided),
                outcomes: Agreement::ALL
                    .map(|own| (own.name(), tally.tried(|outcome| outcome == own)))
                    .into(),
                places: tally
                    .trials
                    .values()
                    .rev()
                    .flat_map(|(_, places)| places)
                    .map(RecordJson::of)
                    .collect(),
            }),
            notes,
        })
    }

    /// The outcomes of the user's parser, each that is trouble with its places.
    fn trials(&self, out: &mut Out) -> io::Result<()> {
        let all = self.tally.tried(|_| true);
        if all > 0 {
            Self::heading(out, "Your parser")?;
        }
        for outcome in Agreement::ALL {
            let Some((count, places)) = self.tally.trials.get(&outcome) else { continue };
            let (name, width) = (outcome.name(), grouped(all).len());
            let row = format!("  {name:<20} {:>width$} {:>6}", grouped(*count), share(*count, all));
            let row = if outcome.is_trouble() { out.paint(Tone::Bad, row) } else { row };
            out.line(format!("{row}  {}", out.paint(Tone::Faint, meaning(outcome))))?;
            let shown = if self.list_length == usize::MAX { places.len() } else { PLACES };
            for record in places.iter().take(shown) {
                let message = record.trial.as_ref().and_then(|trial| trial.message.as_deref());
                out.line(format!("    {}: {}", record.place(), message.unwrap_or_default()))?;
            }
            Self::rest(out, if outcome.is_trouble() { count.saturating_sub(shown) } else { 0 }, "more")?;
        }
        Ok(())
    }

    pub fn text(&self, out: &mut Out) -> io::Result<()> {
        let tally = self.tally;
        let (severity, headline) = (tally.severity(), tally.headline(self.consumer));
        out.line(out.paint(Tone::of(severity), format!("{} {headline}", severity.glyph())))?;
        if let Some(next) = tally.next() {
            out.line(format!("{} {next}", out.paint(Tone::Strong, "Next:")))?;
        }
        self.trials(out)?;
        if tally.all.total > 0 {
            self.counts(out)?;
        }
        self.trend(out)?;
        self.places(out, "Schema failures", &tally.schema_places, tally.all.schema_failures)?;
        self.places(out, "Unreadable", &tally.unreadable_places, tally.unreadable)?;
        self.places(out, "Remarks", &tally.odd_places, tally.oddities.values().sum())?;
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
            (
                "  schema fails",
                all.schema_failures,
                self.has_contract || all.schema_failures > 0,
                "they parse, but break the contract",
            ),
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
            let text = match fields.text.as_deref() {
                None => "each message".into(),
                Some("") => "each whole line".into(),
                Some(pointer) => visible::excerpt(pointer.as_bytes(), 80),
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
        if self.tally.trials.contains_key(&Agreement::BothAccept)
            && !self.tally.trials.contains_key(&Agreement::SameValue)
        {
            notes.push("to have values compared too, let your parser print what it returns, as JSON and nothing else".into());
        }
        notes.dedup();
        notes
    }
}

#[derive(Serialize)]
struct FoldersJson<'a> {
    #[serde(flatten)]
    folders: PathsJson<'a>,
    total: usize,
    identical: usize,
    groups: Vec<PairGroupJson<'a>>,
    limits: Vec<String>,
}

#[derive(Serialize)]
struct PairGroupJson<'a> {
    kind: &'static str,
    title: String,
    from: Option<Side>,
    steps: &'a [&'static str],
    verified: bool,
    count: usize,
    pairs: Vec<PathsJson<'a>>,
}

#[derive(Serialize)]
struct PathsJson<'a> {
    a: Option<Cow<'a, str>>,
    b: Option<Cow<'a, str>>,
}

impl<'a> PathsJson<'a> {
    fn of(paths: [Option<&'a PathBuf>; 2]) -> Self {
        let [a, b] = paths.map(|path| path.map(|path| path.to_string_lossy()));
        Self { a, b }
    }
}

pub fn pairs_json(out: &mut Out, folders: &[PathBuf; 2], groups: &PairGroups) -> io::Result<()> {
    let listed = groups.ranked().into_iter().map(|(likeness, group)| {
        let (from, steps, verified) = match likeness {
            Likeness::Explained { from, steps, verified } => (Some(Side::BOTH[*from]), &steps[..], *verified),
            _ => (None, &[][..], false),
        };
        let pairs =
            group.members.iter().map(|twins| PathsJson::of(twins.paths.each_ref().map(Option::as_ref)));
        let (kind, title) = (likeness.name(), likeness.title());
        PairGroupJson { kind, title, from, steps, verified, count: group.count, pairs: pairs.collect() }
    });
    out.report(&FoldersJson {
        folders: PathsJson::of(folders.each_ref().map(Some)),
        total: groups.total,
        identical: groups.identical(),
        groups: listed.collect(),
        limits: groups.limits.phrases(),
    })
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
    super::limits::met(out, "", answer.limits)?;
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
