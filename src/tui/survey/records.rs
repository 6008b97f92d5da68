//! The records of a survey, under a chart of their shapes over time.

use std::path::PathBuf;
use std::sync::Arc;

use crate::tui::widgets::words::{self, Styled, Words};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::Feed;
use super::chart::{self, STACK, Scale, swatch};
use crate::report::{Analysis, Answer, InputFile, LIST_LIMIT, Settings, Severity};
use crate::shape::Shape;
use crate::source::{LoadError, grouped, visible};
use crate::survey::{self, Agreement, Period, Plan, Progress, Record, Tally, share, timestamp};
use crate::tui::Theme;
use crate::tui::browser::{Listing, Readings};
use crate::tui::keymap::Scope;
use crate::tui::widgets::list::Column;

pub struct Records {
    plan: Plan,
    feed: Feed<Record>,
    progress: Progress,
    tally: Tally,
    /// The user's choice, which is charted whatever it shows; `None` fits the period to the chart.
    period: Option<Period>,
    scale: Option<Scale>,
}

/// With the user's parser, what matters first is where it parts from the consumer.
fn verdict(record: &Record) -> (Severity, &'static str) {
    record
        .troubled_trial()
        .map_or_else(|| consumer_verdict(record), |trial| (Severity::Broken, trial.outcome.name()))
}

fn remark(record: &Record) -> &str {
    record.troubled_trial().and_then(|trial| trial.message.as_deref()).unwrap_or(record.remark())
}

fn consumer_verdict(record: &Record) -> (Severity, &'static str) {
    match &record.outcome {
        Err(_) => (Severity::Broken, "unreadable"),
        Ok(judgement) => match &record.cause {
            Some(cause) if record.is_counted() => (Severity::Broken, cause.name),
            _ if record.oddity.is_some() && judgement.schema_error.is_none() => (Severity::Wary, "remark"),
            _ if !record.is_counted() => (Severity::Fine, "prose"),
            _ if judgement.schema_error.is_some() => (Severity::Broken, "schema fails"),
            _ if judgement.value_differs => (Severity::Wary, "misread"),
            _ if judgement.at_risk => (Severity::Wary, "at risk"),
            _ => (Severity::Fine, "accepted"),
        },
    }
}

/// A shape's swatch where it stands beside a word.
fn key(shape: Shape, theme: Theme) -> (&'static str, Style) {
    let (glyph, style) = swatch(shape, theme);
    (if theme.colour { "■" } else { glyph }, style)
}

fn time(record: &Record) -> String {
    record.time.map_or(String::new(), |second| timestamp(second).strftime("%Y-%m-%d %H:%M").to_string())
}

fn shape_of(record: &Record) -> Option<Shape> {
    record.outcome.as_ref().ok()?.shape
}

fn filter_words(record: &Record) -> String {
    let shape = shape_of(record).map_or("", Shape::name);
    let (outcome, remark) = match &record.outcome {
        Ok(_) if !record.is_counted() => ("", record.remark()),
        Ok(_) if record.cause.is_some() => ("rejected", record.remark()),
        Ok(judgement) => ("accepted", judgement.schema_error.as_deref().unwrap_or_default()),
        Err(reason) => ("", reason.as_str()),
    };
    let words =
        [&record.place(), &time(record), shape, outcome, consumer_verdict(record).1, remark].join(" ");
    let Some(trial) = &record.trial else { return words };
    let group = match trial.outcome {
        outcome if outcome.is_disagreement() => "disagrees",
        outcome if outcome.is_undecided() => "undecided",
        _ => "",
    };
    [&words, group, trial.outcome.name(), trial.message.as_deref().unwrap_or_default()].join(" ")
}

impl Records {
    pub fn start(plan: Plan) -> Self {
        let progress = Progress::default();
        progress.measure(&plan);
        let feed = Feed::start(survey::run(&plan, &progress), filter_words);
        Self { plan, feed, progress, tally: Tally::new(1), period: None, scale: None }
    }

    /// The place, less the folder or file that every record shares.
    fn short_place(&self, record: &Record) -> String {
        let root = self.plan.paths.first().filter(|_| self.plan.paths.len() == 1);
        let path =
            root.and_then(|root| record.file.path.strip_prefix(root).ok()).unwrap_or(&record.file.path);
        match (visible::line(path.as_os_str().as_encoded_bytes()), record.line) {
            (name, Some(line)) if name.is_empty() => format!("line {line}"),
            (name, Some(line)) => format!("{name}:{line}"),
            (name, None) if name.is_empty() => record.place(),
            (name, None) => name,
        }
    }

    /// The shapes in the order of the stack, then the commonest causes.
    fn legend(&self, rows: usize, theme: Theme) -> Vec<Words> {
        let all = &self.tally.all;
        let shapes = STACK
            .iter()
            .rev()
            .filter_map(|shape| Some((key(*shape, theme), shape.name(), *all.shapes.get(shape)?)));
        let causes =
            self.tally.causes().into_iter().map(|(name, listed)| (("✗", theme.bad()), name, listed.count));
        let trials = self.tally.trials.iter().rev().filter(|(outcome, _)| outcome.is_trouble());
        let trials = trials.map(|(outcome, (count, _))| (("≠", theme.bad()), outcome.name(), *count));
        let entries: Vec<_> = trials.chain(shapes).chain(causes).collect();
        let kept = if entries.len() > rows { rows - 1 } else { rows };
        let names = entries.iter().take(kept).map(|(_, name, _)| name.len()).max().unwrap_or(0);
        let line = |&((glyph, style), name, count): &((&'static str, Style), &str, usize)| {
            let counts = format!(" {name:<names$} {:>1$}", grouped(count), grouped(all.total).len());
            vec![
                Styled::new(glyph, style),
                counts.into(),
                Styled::new(format!(" {:>5}", share(count, all.total)), theme.faint()),
            ]
        };
        let rest = (entries.len() > rows)
            .then(|| vec![Styled::new(format!("  and {} more", entries.len() - kept), theme.faint())]);
        entries.iter().take(kept).map(line).chain(rest).collect()
    }
}

impl Listing for Records {
    fn scopes(&self) -> &'static [Scope] {
        &[Scope::Records, Scope::Browser]
    }

    fn restart(&mut self, settings: &Settings) -> Result<(), &'static str> {
        let is_piped = |record: &Record| record.file.size.is_none() && record.kept.is_some();
        if self.plan.paths.iter().any(|path| path == "-") || self.feed.items.iter().any(is_piped) {
            return Err("A pipe cannot be read again. Save it to a file, or press Enter and then c.");
        }
        let plan = Plan { settings: settings.clone(), ..self.plan.clone() };
        *self = Self { period: self.period, ..Self::start(plan) };
        Ok(())
    }

    fn receive(&mut self) -> Option<f64> {
        let (read, total) = self.progress.bytes();
        self.feed
            .receive(|record| self.tally.add(record))
            .then(|| if total == 0 { 0.0 } else { read as f64 / total as f64 })
    }

    fn words(&self) -> &[Box<str>] {
        &self.feed.words
    }

    fn titles(&self) -> (&'static str, String) {
        let name = |path: &PathBuf| visible::line(path.as_os_str().as_encoded_bytes());
        ("record", self.plan.paths.iter().map(name).collect::<Vec<_>>().join("  "))
    }

    fn answer(&self) -> Answer {
        let tally = &self.tally;
        let severity =
            tally.severity().max(if tally.all.at_risk > 0 { Severity::Wary } else { Severity::Fine });
        let next = tally.next().or(tally.unreadable_places.first().map(Record::remark));
        Answer::new(severity, tally.headline(self.plan.settings.reader()), next)
    }

    fn presets(&self) -> &'static [&'static str] {
        const PRESETS: [&str; 7] =
            ["disagrees", "undecided", "rejected", "schema fails", "misread", "at risk", "unreadable"];
        &PRESETS[if self.tally.trials.is_empty() { 2 } else { 0 }..]
    }

    fn severity(&self, item: usize) -> Severity {
        verdict(&self.feed.items[item]).0
    }

    fn place(&self, item: usize) -> String {
        self.feed.items[item].place()
    }

    fn columns(&self) -> &'static [Column] {
        &[Column::Path, Column::Optional, Column::Optional]
    }

    fn cells(&self, item: usize, theme: Theme) -> Vec<Words> {
        let record = &self.feed.items[item];
        let shape = shape_of(record).map_or(Vec::new(), |shape| {
            let (glyph, style) = key(shape, theme);
            vec![Styled::new(glyph, style), format!(" {shape}").into()]
        });
        let (severity, verdict) = verdict(record);
        let remark = if severity == Severity::Broken { remark(record) } else { "" };
        let style = if severity == Severity::Fine { theme.faint() } else { theme.severity(severity) };
        vec![
            vec![self.short_place(record).into()],
            vec![Styled::new(time(record), theme.faint())],
            shape,
            vec![Styled::new(verdict, style), format!("  {remark}").into()],
        ]
    }

    fn about(&self, item: usize, theme: Theme) -> [Words; 2] {
        let record = &self.feed.items[item];
        let remark = Some(remark(record)).filter(|remark| !remark.is_empty()).unwrap_or(verdict(record).1);
        let cause = record.cause.as_ref().filter(|_| record.troubled_trial().is_none());
        let next =
            cause.iter().flat_map(|cause| [Styled::new("Next: ", theme.accent()), cause.next.clone().into()]);
        [
            vec![Styled::new(self.short_place(record), theme.strong()), format!("  {remark}").into()],
            next.collect(),
        ]
    }

    fn lead(&self) -> Option<usize> {
        let gravest = self.tally.trials.keys().copied().rfind(|outcome| outcome.is_trouble());
        let commonest = gravest.map(Agreement::name).or(self.tally.causes().first().map(|&(name, _)| name));
        let leads = |(severity, name)| {
            severity == Severity::Broken && commonest.is_none_or(|commonest| commonest == name)
        };
        self.feed.items.iter().position(|record| leads(verdict(record)))
    }

    fn section(&self, item: usize) -> Option<i64> {
        Some(self.scale?.bar(self.feed.items[item].time?))
    }

    fn has_pairs(&self) -> bool {
        false
    }

    fn draw_summary(
        &mut self,
        buffer: &mut Buffer,
        area: Rect,
        selected: Option<usize>,
        theme: Theme,
    ) -> (u16, String) {
        let legend = self.legend(area.height.into(), theme);
        let legend_width =
            (legend.iter().map(|line| words::width(line)).max().unwrap_or(0) as u16).min(area.width);
        let chart = Rect { width: area.width.saturating_sub(legend_width + 1), ..area };
        let columns = chart.width.saturating_sub(chart::widest_gutter(&self.tally));
        let extent = self.tally.extent().filter(|_| columns >= 12 && area.height >= 4);
        self.scale = extent
            .map(|extent| Scale::fit(extent, self.period, columns.into()))
            .filter(|scale| self.period.is_some() || chart::has_trend(&self.tally, scale.period));
        let left = if self.scale.is_some() { area.right() - legend_width } else { area.x };
        let entries = legend.len() as u16;
        words::put_lines(buffer, Rect { x: left, width: legend_width, ..area }, legend);
        let Some(scale) = self.scale else {
            let has_no_time = self.tally.extent().is_none() && self.tally.undated >= chart::TREND_RECORDS;
            return (
                entries,
                if has_no_time { "shapes; --time POINTER gives a chart" } else { "shapes" }.into(),
            );
        };
        let time = selected.and_then(|item| self.feed.items[item].time);
        chart::draw(buffer, chart, &self.tally, scale, time, theme);
        let undated = match self.tally.undated {
            0 => String::new(),
            count => format!(" · {} undated", grouped(count)),
        };
        (area.height, format!("shapes and rejections {}{undated}", scale.title()))
    }

    fn next_period(&mut self) {
        let after = |scale: Scale| {
            Period::ALL.into_iter().cycle().skip_while(|&period| period != scale.period).nth(1)
        };
        self.period = self.scale.and_then(after).or(Some(Period::Day));
    }

    fn read(&self, items: &[usize], max_size: u64) -> Readings {
        let records: Vec<Record> = items.iter().map(|&item| self.feed.items[item].clone()).collect();
        let plan = Plan { max_size, ..self.plan.clone() };
        // The parts of one log share one reading of it.
        let mut last: Option<(Record, Arc<InputFile>)> = None;
        Box::new(records.into_iter().map(move |record| {
            let held = record.kept.as_ref().map(|kept| kept.len()).or(record.span.map(|span| span.len()));
            if held.is_some_and(|size| size as u64 > max_size) {
                return Err(LoadError::too_large(&record.place(), max_size));
            }
            let file = match &last {
                Some((other, file))
                    if record.span.or(other.span).is_none() && Arc::ptr_eq(&other.file, &record.file) =>
                {
                    Arc::clone(file)
                }
                _ => Arc::new(record.open(&plan)?),
            };
            let analysis = Analysis::of_part(Arc::clone(&file), record.part_in(&file), LIST_LIMIT);
            last = Some((record, Arc::clone(&analysis.file)));
            Ok(vec![Arc::new(analysis)])
        }))
    }
}
