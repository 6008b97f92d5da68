//! The inspector, and `inspect` and `compare`, which print what it shows.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::answer;
use super::contract::ContractOptions;
use super::input::InputOptions;
use super::options::{Colour, OutputOptions};
use super::user_parser::UserParserOptions;
use crate::print;
use crate::report::{FilePair, LIST_LIMIT, OpenOptions, Settings, read_all};
use crate::source::Source;
use crate::tui::{self, FirstScreen, Request, SideInput, Theme};

#[derive(Args, Clone, Debug)]
pub struct ShowOptions {
    #[command(flatten)]
    pub contract: ContractOptions,
    /// An error line or traceback: explain it, or with a file find the byte that gives it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub error: Option<String>,
    #[command(flatten)]
    user_parser: UserParserOptions,
    /// Do not unwrap API responses, streams, logs or gzip
    #[arg(long)]
    pub raw: bool,
    /// Which choice, tool call or record of a wrapper to open, from 1
    #[arg(long, value_name = "N", conflicts_with = "raw")]
    part: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    pub input: InputOptions,
    #[command(flatten)]
    pub output: OutputOptions,
}

impl ShowOptions {
    pub fn settings(&self) -> anyhow::Result<Settings> {
        Ok(Settings {
            error: self.error.clone(),
            user_parser: self.user_parser.parser(self.input.max_size),
            ..self.contract.settings(&self.input)?
        })
    }

    pub fn open_options(&self) -> OpenOptions {
        let part = self.part.map(|number| number.get() - 1);
        OpenOptions { unwrap: !self.raw, part, max_size: self.input.max_size, ..open_options(&self.output) }
    }

    /// The text of `--error`, as the only input.
    fn lone_error(&self, settings: Settings) -> anyhow::Result<(Source, OpenOptions, Settings)> {
        let Some(text) = self.error.clone().filter(|text| !text.trim().is_empty()) else {
            anyhow::bail!("give a file, or the text of an error with --error")
        };
        let open_options = OpenOptions { is_error: true, ..self.open_options() };
        Ok((Source::new("--error", text), open_options, Settings { error: None, ..settings }))
    }

    /// Prints the report on one input or two; with none, on the error.
    pub fn print(&self, paths: &[PathBuf]) -> anyhow::Result<ExitCode> {
        let settings = self.settings()?;
        if paths.is_empty() {
            let (error, open_options, settings) = self.lone_error(settings)?;
            return print(vec![error], open_options, &settings, &self.output);
        }
        let inputs = paths.iter().map(|path| self.input.open(path)).collect::<Result<Vec<_>, _>>()?;
        print(read_all(inputs)?, self.open_options(), &settings, &self.output)
    }

    /// The screen on a terminal; else the printed report.
    pub fn show(&self, paths: &[PathBuf]) -> anyhow::Result<ExitCode> {
        if !self.output.wants_screen() {
            return self.print(paths);
        }
        let settings = self.settings()?;
        if paths.is_empty() {
            let (error, open_options, settings) = self.lone_error(settings)?;
            return screen(
                Request { side_inputs: vec![error.into()], open_options, settings, review: None },
                &self.output,
            );
        }
        let side_inputs = paths.iter().map(|path| side_input(&self.input, path)).collect::<Result<_, _>>()?;
        screen(
            Request { side_inputs, open_options: self.open_options(), settings, review: None },
            &self.output,
        )
    }
}

pub fn side_input(options: &InputOptions, path: &Path) -> anyhow::Result<SideInput> {
    // `/dev/stdin` and its like name a file only for as long as it has not been read.
    let is_file = path != "-" && path.is_file() && !path.starts_with("/dev");
    Ok(SideInput { input: options.open(path)?, path: is_file.then(|| path.to_owned()) })
}

pub fn theme(output: &OutputOptions) -> Theme {
    let colour = output.color.is_on(true);
    // crossterm would otherwise follow NO_COLOR even against `--color always`.
    crossterm::style::force_color_output(true);
    Theme { colour }
}

pub fn screen(request: Request, output: &OutputOptions) -> anyhow::Result<ExitCode> {
    tui::run(&mut FirstScreen::open(request, theme(output)))?;
    Ok(ExitCode::SUCCESS)
}

/// The screen with no input, ready for a paste.
pub fn blank_screen() -> anyhow::Result<ExitCode> {
    screen(Request::default(), &OutputOptions { json: false, plain: false, all: false, color: Colour::Auto })
}

/// Shows bytes that are already here: on the screen if there is a terminal, else printed.
pub fn sources(sources: Vec<Source>, settings: Settings, output: &OutputOptions) -> anyhow::Result<ExitCode> {
    if !output.wants_screen() {
        return print(sources, open_options(output), &settings, output);
    }
    screen(
        Request {
            side_inputs: sources.into_iter().map(SideInput::from).collect(),
            open_options: open_options(output),
            settings,
            review: None,
        },
        output,
    )
}

pub fn open_options(output: &OutputOptions) -> OpenOptions {
    OpenOptions { limit: if output.all { usize::MAX } else { LIST_LIMIT }, ..OpenOptions::default() }
}

fn print(
    sources: Vec<Source>,
    open_options: OpenOptions,
    settings: &Settings,
    output: &OutputOptions,
) -> anyhow::Result<ExitCode> {
    let mut out = output.stdout();
    let yes = match <[_; 2]>::try_from(open_options.open_reports(sources, settings)?) {
        Ok(files) => {
            let files = FilePair::new(files);
            for side in &files.pair.sides {
                side.user_verdict().cloned().transpose()?;
            }
            files.compute_all(output.json);
            if output.json {
                out.report(&print::compare_json::compare(&files)?)?
            } else {
                print::compare::report(&mut out, &files)?
            }
            // The process ends here, and the system frees a long run faster.
            std::mem::ManuallyDrop::new(files).pair.comparison.is_identical()
        }
        Err(files) => {
            for report in &files {
                report.inspection().user_verdict().cloned().transpose()?;
                report.inspection().compute_all();
                if output.json {
                    out.report(&print::json::inspect(report))?
                } else {
                    print::inspect::report(&mut out, report)?
                }
            }
            std::mem::ManuallyDrop::new(files).iter().all(|report| report.passes())
        }
    };
    out.flush()?;
    Ok(answer(yes))
}
