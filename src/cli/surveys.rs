//! `survey`, and the screens over many transcripts.

use std::io::{self, BufWriter, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};

use super::answer;
use super::contract::ContractOptions;
use super::input::InputOptions;
use super::options::OutputOptions;
use super::show::{ShowOptions, theme};
use super::user_parser::UserParserOptions;
use crate::print::{self, Out};
use crate::report::{LIST_LIMIT, OpenOptions, Settings};
use crate::source::{LoadError, counted};
use crate::survey::{
    self, Agreement, DEFAULT_CONSUMER, LinesKind, PairGroups, Period, Plan, Progress, Tally,
};
use crate::transcript::listed_pointers;
use crate::tui::{self, Browser};

/// A survey that is over sooner shows no progress bar.
const BAR_DELAY: Duration = Duration::from_millis(200);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Count shapes, causes of rejection and their trend over many transcripts
    ///
    /// The default consumer is fence-or-braces+python. Exits 0 when none is rejected or breaks the schema,
    /// and the command of --run agrees on every one.
    Survey(Survey),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let Self::Survey(survey) = self;
        survey.run()
    }
}

#[derive(clap::Args)]
pub struct Survey {
    /// Folders, files and JSON Lines, gzipped or not; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    fields: FieldOptions,
    /// The period of the trend, in UTC [default: day]
    #[arg(long, value_name = "PERIOD", value_parser = period_parser())]
    by: Option<Period>,
    /// Print one JSON line per transcript, in input order, instead of the counts
    #[arg(long)]
    records: bool,
    /// Judge files and fields as they are; do not unwrap API responses or logs
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    user_parser: UserParserOptions,
    /// How many commands of --run to have going at once [default: one a core]
    #[arg(long, value_name = "N", requires = "run", value_parser = clap::value_parser!(u16).range(1..=64))]
    jobs: Option<u16>,
    #[command(flatten)]
    contract: ContractOptions,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
}

#[derive(clap::Args, Clone, Debug)]
pub struct FieldOptions {
    /// In JSON Lines, the field that holds the transcript, such as /response [default: inferred]
    #[arg(long, value_name = "POINTER", value_parser = parse_pointer)]
    pub text: Option<String>,
    /// In JSON Lines, the field that holds the time, such as /ts [default: inferred]
    #[arg(long, value_name = "POINTER", value_parser = parse_pointer)]
    pub time: Option<String>,
}

/// A bare name is taken as a pointer to that member.
fn parse_pointer(written: &str) -> Result<String, String> {
    match written.chars().next() {
        None | Some('/') => Ok(written.into()),
        Some('.' | '$') => Err("expected a JSON Pointer, such as /choices/0/message/content".into()),
        Some(_) => Ok(format!("/{written}")),
    }
}

fn period_parser() -> impl TypedValueParser<Value = Period> {
    let named =
        |name: String| Period::ALL.into_iter().find(|period| period.name() == name).unwrap_or(Period::Day);
    PossibleValuesParser::new(Period::ALL.map(Period::name)).map(named)
}

impl Survey {
    fn run(self) -> anyhow::Result<ExitCode> {
        let plan = Plan {
            paths: self.paths,
            text: self.fields.text,
            time: self.fields.time,
            settings: Settings {
                usual_consumer: Some(DEFAULT_CONSUMER),
                skips_places: !self.records && !self.output.json,
                user_parser: self.user_parser.parser(self.input.max_size),
                ..self.contract.settings(&self.input)?
            },
            raw: self.raw,
            max_size: self.input.max_size,
            keep: false,
            jobs: self.jobs.map(usize::from),
        };
        check_paths(&plan)?;
        if self.records { print_records(&plan) } else { print_counts(&plan, self.by, &self.output) }
    }
}

/// `fencescope A [B]`: a folder or a log opens the survey, two folders their pairs, and anything else
/// the inspector.
pub fn browse_or_show(
    paths: Vec<PathBuf>,
    fields: FieldOptions,
    options: &ShowOptions,
) -> anyhow::Result<ExitCode> {
    let (output, open_options) = (&options.output, options.open_options());
    let mut plan = Plan {
        paths,
        text: fields.text,
        time: fields.time,
        settings: Settings::default(),
        raw: options.raw,
        max_size: open_options.max_size,
        keep: output.wants_screen(),
        jobs: None,
    };
    // On the screen a conversation opens on its turns. Printed, every such file gives its survey.
    let is_surveyed = |path: &PathBuf| {
        let kind =
            (!options.raw && open_options.part.is_none()).then(|| survey::lines_kind(path, &plan)).flatten();
        kind.is_some_and(|kind| kind == LinesKind::Replies || !output.wants_screen() || plan.time.is_some())
    };
    let folders = match &plan.paths[..] {
        [a, b] if a.is_dir() && b.is_dir() => Some([a.clone(), b.clone()]),
        [path] if path.is_dir() || plan.text.is_some() => None,
        // An error asks about one turn, which the inspector finds.
        [path] if options.error.is_none() && is_surveyed(path) => None,
        _ if plan.text.is_some() || plan.time.is_some() => {
            bail!("--text and --time are for one log or one folder")
        }
        paths => return options.show(paths),
    };
    check_paths(&plan)?;
    let settings = options.settings()?;
    plan.settings = Settings { usual_consumer: Some(DEFAULT_CONSUMER), ..settings.clone() };
    let mut browser = match (folders, output.wants_screen()) {
        (Some(folders), true) => Browser::pairs(folders, open_options, settings, theme(output)),
        (None, true) => Browser::survey(plan, open_options, theme(output)),
        _ if settings.error.is_some() => {
            bail!("--error is for one transcript or a pair; use `inspect` or `compare`")
        }
        (Some(_), false) if settings.user_parser.is_some() => {
            bail!("--run is not for two folders; use `survey` on each")
        }
        (Some(folders), false) => return print_pairs(&folders, open_options, settings, output),
        (None, false) => return print_counts(&plan, None, output),
    };
    tui::run(&mut browser)?;
    Ok(ExitCode::SUCCESS)
}

fn print_pairs(
    folders: &[PathBuf; 2],
    open_options: OpenOptions,
    settings: Settings,
    output: &OutputOptions,
) -> anyhow::Result<ExitCode> {
    let mut groups = PairGroups::default();
    for paired in survey::compare_all(survey::match_names(folders), open_options, settings).flatten() {
        groups.add(&paired, open_options.limit);
    }
    let mut out = output.stdout();
    if output.json {
        print::survey::pairs_json(&mut out, folders, &groups)
    } else {
        print::survey::pairs_text(&mut out, &groups, output.all)
    }?;
    out.flush()?;
    Ok(answer(groups.identical() == groups.total))
}

/// A mistyped path is the user's error, not a fact about the transcripts.
fn check_paths(plan: &Plan) -> Result<(), LoadError> {
    for path in plan.paths.iter().filter(|path| path.as_os_str() != "-") {
        std::fs::metadata(path).map_err(|error| LoadError::io(&path.to_string_lossy(), &error))?;
    }
    Ok(())
}

/// Runs the survey behind a progress bar, if stderr is a terminal that `each` does not write to.
fn tally(
    plan: &Plan,
    list_length: usize,
    shows_bar: bool,
    mut each: impl FnMut(&[survey::Record]) -> io::Result<()>,
) -> anyhow::Result<Tally> {
    let progress = Progress::default();
    let bar = (shows_bar && io::stderr().is_terminal()).then(ProgressBar::no_length);
    if let Some(bar) = &bar {
        bar.set_style(ProgressStyle::with_template("{bar:30.cyan} {binary_bytes}  {msg}")?);
        progress.measure(plan);
    }
    let mut tally = Tally::new(list_length);
    for batch in survey::run(plan, &progress) {
        // A command that cannot start on the first reply would say the same of every other.
        if let Some(trial) = batch.first().and_then(|record| record.trial.as_ref())
            && trial.outcome == Agreement::NotStarted
            && tally.trials.is_empty()
        {
            bar.inspect(ProgressBar::finish_and_clear);
            bail!("{}", trial.message.as_deref().unwrap_or_default());
        }
        batch.iter().for_each(|record| tally.add(record));
        each(&batch)?;
        if let Some(bar) = bar.as_ref().filter(|bar| bar.elapsed() > BAR_DELAY) {
            let (read, total) = progress.bytes();
            bar.update(|state| {
                state.set_pos(read);
                state.set_len(if total == 0 { u64::MAX } else { total });
            });
            let (count, what) = match tally.trials.is_empty() {
                true => (tally.all.rejected, "rejected"),
                false => (tally.tried(Agreement::is_disagreement), "disagree"),
            };
            bar.set_message(format!("{}, {count} {what}", counted(tally.all.total, "transcript")));
        }
    }
    bar.inspect(ProgressBar::finish_and_clear);
    if let Some(tool) = plan.settings.tool.as_ref().filter(|_| tally.all.total + tally.unreadable == 0) {
        bail!("there is no call to {tool}");
    }
    if let (0, Some(first)) = (tally.all.total + tally.prose, tally.unreadable_places.first()) {
        let others = if tally.unreadable > 1 { "; nor could any other be read" } else { "" };
        bail!("{}: {}{others}", first.place(), first.remark());
    }
    Ok(tally)
}

fn print_records(plan: &Plan) -> anyhow::Result<ExitCode> {
    let mut out = Out::new(BufWriter::with_capacity(1 << 16, io::stdout()), false);
    let print = |batch: &[survey::Record]| {
        batch.iter().filter(|record| record.is_counted()).try_for_each(|record| {
            print::survey::record(&mut out, record, plan.settings.user_parser.is_some())
        })?;
        out.flush()
    };
    Ok(answer(tally(plan, 1, !io::stdout().is_terminal(), print)?.is_clean()))
}

fn print_counts(plan: &Plan, by: Option<Period>, output: &OutputOptions) -> anyhow::Result<ExitCode> {
    let list_length = if output.all { usize::MAX } else { LIST_LIMIT };
    let tally = tally(plan, list_length, true, |_| Ok(()))?;
    let mut undecided = tally.fields.iter().filter_map(|fields| fields.time.as_ref().err());
    if let Some(candidates) = undecided.find(|candidates| !candidates.is_empty()).filter(|_| by.is_some()) {
        bail!("cannot tell which field is the time; give --time with one of {}", listed_pointers(candidates));
    }
    let by = by.unwrap_or(Period::Day);
    let survey = print::survey::Survey {
        tally: &tally,
        consumer: plan.settings.reader(),
        by,
        has_contract: !plan.settings.contract.is_empty(),
        list_length,
    };
    let mut out = output.stdout();
    if output.json { survey.json(&mut out) } else { survey.text(&mut out) }?;
    out.flush()?;
    Ok(answer(tally.is_clean()))
}
