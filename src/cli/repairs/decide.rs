//! `review --decide … -o FILE`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use clap::Args;

use crate::cli::answer;
use crate::cli::options::OutputOptions;
use crate::host::{self, Overwrite};
use crate::print::review::Reviewed;
use crate::print::review_decided::Saved;
use crate::repair::{Decisions, Order};
use crate::report::{DecidedRepair, FilePair, FileReport};
use crate::source::Side;

#[derive(Args)]
pub struct DecideOptions {
    /// Decide a flagged value: POINTER=original, repair, drop or JSON. Give it once for each
    ///
    /// A value's number in the list of those undecided will do for its pointer. With original or repair,
    /// a container's pointer stands for every flagged value in it. reading=N chooses an ambiguous reading.
    #[arg(long, value_name = "POINTER=CHOICE", requires = "output_file")]
    decide: Vec<Order>,
    /// Write the repair as decided to this new file, unless a flagged value is undecided
    #[arg(short, long = "output", value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Overwrite that file if it exists and is no input
    #[arg(long, requires = "output_file")]
    force: bool,
}

impl DecideOptions {
    /// Where to write, if anywhere.
    pub fn target<'a>(&self, mut inputs: impl Iterator<Item = &'a Path>) -> anyhow::Result<Option<&Path>> {
        let Some(path) = self.output_file.as_deref() else { return Ok(None) };
        ensure!(path != "-", "-o needs a file, since the decisions are listed on standard output");
        let is_it = |input: &Path| {
            host::is_same_file(if input == "-" { Path::new("/dev/stdin") } else { input }, path)
        };
        ensure!(
            !inputs.any(is_it),
            "{}: is an input, and inputs are never changed; give a new name",
            path.display()
        );
        Ok(Some(path))
    }

    pub fn run(&self, files: &FilePair, path: &Path, output: &OutputOptions) -> anyhow::Result<ExitCode> {
        let comparison = &files.pair.comparison;
        let repair = comparison.repair().context("there is no review to decide")?;
        let has_other_parts = |report: &Arc<FileReport>| report.judged().nth(1).is_some();
        if files.files.iter().any(has_other_parts) {
            bail!("one reply or call is decided at a time, and there are several; choose one with --part N");
        }
        let (initial_review, original) = (&repair.review, files.pair.side(Side::A));
        let orders = if initial_review.invalid.is_some() { &[][..] } else { &self.decide };
        let decisions =
            Decisions::of_orders(initial_review, Side::BOTH.map(|side| comparison.text(side)), orders)
                .map_err(|problem| anyhow!("--decide: {problem}"))?;
        let decided = repair.decided(&decisions, [original, files.pair.side(Side::B)]);
        if decided.obstacle.is_none() {
            host::save(path, &decided.text, Overwrite::when(self.force))?;
        }
        let saved = Saved {
            repair: DecidedRepair { initial_review, decisions: &decisions, decided: &decided },
            name: &path.to_string_lossy(),
            limit: original.analysis.limit,
        };
        let (mut out, reviewed) =
            (output.stdout(), Reviewed { sides: &comparison.sides, repair, mended: None });
        if output.json { out.report(&saved.json(&reviewed)) } else { saved.print(&mut out) }?;
        out.flush()?;
        Ok(answer(decided.obstacle.is_none()))
    }
}
