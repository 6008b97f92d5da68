//! The commands that scripts call: `check`, `lint` and `extract`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;

use super::contract::{ContractOptions, ShapeOptions};
use super::input::InputOptions;
use super::options::{OutputOptions, write_payload};
use super::show::open_options;
use super::{TROUBLE, answer, say};
use crate::consumer::{Consumer, Extractor, Parser};
use crate::host::{self, Overwrite};
use crate::print::Out;
use crate::print::gates::{self as print, FileJson, FilesJson};
use crate::report::gates::{self, Check, Lint};
use crate::report::{FileReport, InputFile, OpenOptions, Settings};
use crate::source::{LoadError, counted};

const CHECK_CONSUMER: Consumer = Consumer::Pipeline(Extractor::OuterFence, Parser::Python313);
const LINT_CONSUMER: Consumer = Consumer::Pipeline(Extractor::FenceOrBraces, Parser::Python313);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print terse lines to diff between hosts; the consumer defaults to outer-fence+python
    Check(Files),
    /// Say whether a message is safe to hand to a machine; the consumer defaults to fence-or-braces+python
    Lint(Files),
    /// Print the payload's exact bytes, or refuse with the reason
    Extract(Extract),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Check(files) => files.check(),
            Self::Lint(files) => files.lint(),
            Self::Extract(extract) => extract.run(),
        }
    }
}

#[derive(Args)]
struct Options {
    /// Open gzip, API responses, streams and log lines, and judge the text inside
    #[arg(long, overrides_with = "raw")]
    unwrap: bool,
    /// Judge the bytes as they are, which is the default
    #[arg(long, overrides_with = "unwrap")]
    raw: bool,
    /// Judge only this choice, tool call or record, from 1; implies --unwrap
    #[arg(long, value_name = "N", conflicts_with = "raw")]
    part: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl Options {
    fn read(&self, path: &Path, settings: &Settings) -> anyhow::Result<Arc<FileReport>> {
        let open_options = OpenOptions {
            // Only a file that is opened has parts or calls to choose from.
            unwrap: self.unwrap || (!self.raw && (self.part.is_some() || settings.tool.is_some())),
            part: self.part.map(|number| number.get() - 1),
            max_size: self.input.max_size,
            ..open_options(&self.output)
        };
        let report = open_options.open_reports(vec![self.input.load(path)?], settings)?.remove(0);
        for remark in report.remarks() {
            say(format!("{}: {}", report.file.name(), remark.sentence));
        }
        Ok(report)
    }
}

/// Says which part the output is about, where a file has several.
fn note_part(report: &FileReport, part: Option<usize>, doing: &str) {
    let (name, judged) = (report.file.name(), report.judged().count());
    match part.and_then(|index| report.parts().get(index)).filter(|_| report.chosen.is_none()) {
        Some(_) if judged == 0 => say(format!("{name}: no part is a tool call or should be JSON")),
        Some(part) if judged > 1 => {
            say(format!("{name}: judged {}; {doing} {}", counted(judged, "part"), part.label()))
        }
        _ => {}
    }
}

#[derive(Args)]
pub struct Files {
    /// Transcripts; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    contract: ContractOptions,
    #[command(flatten)]
    options: Options,
}

/// Whether one file passed, and its entry in the JSON report if that was asked for.
type Judged<Entry> = (bool, Option<Entry>);

impl Files {
    fn check(self) -> anyhow::Result<ExitCode> {
        let OutputOptions { json, all, .. } = self.options.output;
        self.judge_each(CHECK_CONSUMER, |out, report| {
            let (check, name, consumer) = (Check::of(report), report.file.name(), report.settings.reader());
            note_part(report, check.part, "showing");
            if !json {
                if self.files.len() > 1 {
                    print::heading(out, &name)?;
                }
                print::check(out, &check, all)?;
            }
            if let Some(phrase) = &check.returns_instead {
                out.flush()?;
                say(format!("{name}: {consumer} accepts, but returns {phrase}"));
            }
            if let Some(words) = &check.wrong_shape {
                out.flush()?;
                say(format!("{name}: {words}"));
            }
            for note in &check.schema_errors.notes {
                out.flush()?;
                let words = note.brief(300);
                say(format!("{name}: note: {words}; --formats makes that an error"));
            }
            Ok((check.is_ok(), json.then(|| print::check_json(report, &check, all))))
        })
    }

    fn lint(self) -> anyhow::Result<ExitCode> {
        let OutputOptions { json, all, .. } = self.options.output;
        self.judge_each(LINT_CONSUMER, |out, report| {
            let lint = Lint::of(report);

            if !json {
                print::lint(out, &report.file, &lint, all)?;
            }
            Ok((lint.total == 0, json.then(|| print::lint_json(report, &lint, all))))
        })
    }

    /// A file that cannot be read does not stop the others.
    fn judge_each<Entry: Serialize>(
        &self,
        usual_consumer: Consumer,
        judge: impl Fn(&mut Out, &FileReport) -> io::Result<Judged<Entry>>,
    ) -> anyhow::Result<ExitCode> {
        let settings =
            Settings { usual_consumer: Some(usual_consumer), ..self.contract.settings(&self.options.input)? };
        let mut out = self.options.output.stdout();
        let (mut all_pass, mut all_read, mut entries) = (true, true, Vec::new());
        for path in &self.files {
            match self.options.read(path, &settings) {
                Ok(report) => {
                    let (passes, entry) = judge(&mut out, &report)?;
                    all_pass &= passes;
                    entries.extend(entry.map(FileJson::Judged));
                }
                Err(error) if self.files.len() == 1 => return Err(error),
                Err(error) => {
                    say(format!("{error:#}"));
                    all_read = false;
                    entries.push(FileJson::Unreadable {
                        path: path.to_string_lossy().into_owned(),
                        ok: false,
                        error: format!("{error:#}"),
                    });
                }
            }
            out.flush()?;
        }
        if self.options.output.json {
            out.report(&FilesJson { ok: all_pass && all_read, files: entries })?;
            out.flush()?;
        }
        Ok(if all_read { answer(all_pass) } else { ExitCode::from(TROUBLE) })
    }
}

#[derive(Args)]
pub struct Extract {
    /// A transcript; - is standard input
    file: PathBuf,
    /// Keep each refused input whole in this folder, as SHA256.txt
    #[arg(long, value_name = "DIR")]
    save_rejects: Option<PathBuf>,
    #[command(flatten)]
    shape: ShapeOptions,
    #[command(flatten)]
    options: Options,
}

impl Extract {
    fn run(self) -> anyhow::Result<ExitCode> {
        let output = &self.options.output;
        let report = self.options.read(&self.file, &self.shape.settings(&self.options.input)?)?;
        let (analysis, extracted) = gates::extract(&report);
        let folder = self.save_rejects.as_deref().filter(|_| extracted.is_err());
        let saving = folder.map(|folder| save_reject(folder, &analysis.file)).transpose();
        let saved = saving.as_ref().ok().and_then(Option::as_deref);
        match &extracted {
            Ok(_) => note_part(&report, analysis.part_index, "printing"),
            Err(problem) => {
                let kept = saved.map_or(String::new(), |path| format!("; saved as {path}"));
                say(format!(
                    "{} refused: {}{kept}",
                    print::place(&report.file, problem),
                    print::message(problem, output.all)
                ));
            }
        }
        if output.json {
            let mut out = output.stdout();
            out.report(&print::extract_json(&analysis, extracted.as_deref(), saved, output.all))?;
            out.flush()?;
        } else if let Ok(payload) = &extracted {
            write_payload(payload)?;
        }
        saving?;
        Ok(answer(extracted.is_ok()))
    }
}

/// Returns the path. A copy that is already there is left alone: it may be the input itself.
fn save_reject(folder: &Path, file: &InputFile) -> anyhow::Result<String> {
    if folder.exists() && !folder.is_dir() {
        return Err(LoadError::new(&folder.to_string_lossy(), "is a file, not a folder").into());
    }
    fs::create_dir_all(folder).map_err(|error| LoadError::io(&folder.to_string_lossy(), &error))?;
    let path = folder.join(format!("{}.txt", file.sha256()));
    if !fs::read(&path).is_ok_and(|kept| kept == file.source.bytes) {
        host::save(&path, &file.source.bytes, Overwrite::Allow)?;
    }
    Ok(path.to_string_lossy().into_owned())
}
