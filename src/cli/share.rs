//! `share`: the smallest anonymous text that fails in the same way.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;

use super::answer;
use super::options::Stdout;
use super::show::ShowOptions;
use crate::host;
use crate::print::share::{ShareJson, markdown, report};
use crate::report::{FilePair, Inspection, read_all};
use crate::share::{NotShared, Share};
use crate::source::Cancel;

#[derive(Args)]
pub struct Arguments {
    /// A file, `-`, a pipe or HOST:PATH. The reproducer goes to stdout, and what was kept to stderr
    file: PathBuf,
    /// A second one, to share how the two differ
    other: Option<PathBuf>,
    /// Write the reproducer, or the Markdown, to this new file
    ///
    /// For x.txt, a pair is written to x.a.txt and x.b.txt, and a schema to x.schema.json.
    #[arg(short, long = "output", value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Give a short report to paste, with a command that reproduces the failure
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    options: ShowOptions,
}

impl Arguments {
    fn sides(&self) -> anyhow::Result<Vec<Arc<Inspection>>> {
        let (options, settings) = (&self.options, self.options.settings()?);
        let inputs = [&self.file].into_iter().chain(&self.other).map(|path| options.input.open(path));
        let sources = read_all(inputs.collect::<Result<_, _>>()?)?;
        Ok(match <[_; 2]>::try_from(options.open_options().open_reports(sources, &settings)?) {
            Ok(files) => FilePair::new(files).pair.sides.to_vec(),
            Err(files) => files.iter().map(|report| Arc::clone(report.inspection())).collect(),
        })
    }

    pub fn run(self) -> anyhow::Result<ExitCode> {
        let output = &self.options.output;
        let share = match Share::of(&self.sides()?, &Cancel::default()) {
            Err(passes @ NotShared::Passes(_)) => {
                let mut out = if output.json { output.stdout() } else { output.stderr() };
                match output.json {
                    true => out.report(&ShareJson::of(Err(passes.to_string())))?,
                    false => out.line(passes)?,
                }
                out.flush()?;
                return Ok(answer(false));
            }
            share => share?,
        };
        let path = self.output_file.as_deref().filter(|path| *path != Path::new("-"));
        let saved = path.map(|path| match self.markdown {
            true => host::save_new(&[(path.to_owned(), markdown(&share).into())]),
            false => host::save_new(&share.files(path)),
        });
        let saved = saved.transpose()?;
        // Bytes never go to a terminal, and two texts do not fit one stream.
        let is_piped =
            !output.json && !self.markdown && share.texts.len() == 1 && !io::stdout().is_terminal();
        let mut out = if is_piped { output.stderr() } else { output.stdout() };
        if is_piped && saved.is_none() {
            Stdout.write_all(&share.texts[0].bytes)?;
            Stdout.flush()?;
            // Where the two streams are joined, the report starts on a line of its own.
            if !io::stderr().is_terminal() {
                out.line("")?;
            }
        }
        if output.json {
            out.report(&ShareJson::of(Ok(&share)))?;
        } else if self.markdown && saved.is_none() {
            out.line(markdown(&share).trim_end())?;
        } else {
            report(&mut out, &share)?;
            saved.map(|saved| out.line(format!("\n{saved}"))).transpose()?;
        }
        out.flush()?;
        Ok(answer(true))
    }
}
