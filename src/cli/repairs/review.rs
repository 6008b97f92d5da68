use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use clap::Args;

use super::decide::DecideOptions;
use super::open_options;
use crate::cli::answer;
use crate::cli::contract::ShapeOptions;
use crate::cli::input::InputOptions;
use crate::cli::options::OutputOptions;
use crate::cli::show::{side_input, theme};
use crate::print::review::Reviewed;
use crate::repair::{Text, Truth};
use crate::report::{Analysis, FilePair, InputFile, OpenOptions, Settings, read_all};
use crate::tui::{self, Inspector, Request, SideInput};

#[derive(Args)]
pub struct Arguments {
    /// The broken text
    original: PathBuf,
    /// What a model or a library made of it
    repaired: PathBuf,
    /// The undamaged source, to show which guesses were right
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// Do not unwrap API responses, streams, logs or gzip
    #[arg(long)]
    raw: bool,
    /// Review only this choice, tool call or record, from 1
    #[arg(long, value_name = "N", conflicts_with = "raw")]
    part: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    decide: DecideOptions,
    #[command(flatten)]
    shape: ShapeOptions,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let inputs =
            [&self.original, &self.repaired].into_iter().chain(&self.truth).chain(&self.shape.schema);
        let target = self.decide.target(inputs.map(PathBuf::as_path))?;
        let part = self.part.map(|number| number.get() - 1);
        let open_options = OpenOptions { part, ..open_options(!self.raw, &self.input, &self.output) };
        let side_inputs =
            vec![side_input(&self.input, &self.original)?, side_input(&self.input, &self.repaired)?];
        let truth = self
            .truth
            .as_deref()
            .map(|path| self.read_truth(path, OpenOptions { part: None, ..open_options }))
            .transpose()?;
        let settings = self.shape.settings(&self.input)?;
        match target {
            Some(path) => self.decide.run(
                &*review_files(side_inputs, open_options, &settings, truth)?,
                path,
                &self.output,
            ),
            None => show(side_inputs, open_options, settings, truth, &self.output),
        }
    }

    fn read_truth(&self, path: &Path, open_options: OpenOptions) -> anyhow::Result<Truth> {
        let name = || path.display().to_string();
        let analysis = open_options.open_all(vec![self.input.load(path)?])?.pop().with_context(name)?;
        let truth = Truth::read(text_of(&analysis)).with_context(name)?;
        truth.with_context(|| format!("{}: the truth must be JSON, and this is not", name()))
    }
}

/// The review on the screen if there is a terminal, else printed.
pub fn show(
    side_inputs: Vec<SideInput>,
    open_options: OpenOptions,
    settings: Settings,
    truth: Option<Truth>,
    output: &OutputOptions,
) -> anyhow::Result<ExitCode> {
    if output.wants_screen() {
        let request = Request { side_inputs, open_options, settings, review: Some(truth) };
        let mut inspector = Inspector::open(request, theme(output));
        tui::run(&mut inspector)?;
        return Ok(answer(inspector.repair_passes() == Some(true)));
    }
    let files = review_files(side_inputs, open_options, &settings, truth)?;
    let repair = files
        .pair
        .comparison
        .repair()
        .with_context(|| pair_name(&files.files[0].file, &files.files[1].file))?;
    let reviewed = Reviewed { sides: &files.pair.comparison.sides, repair, mended: None };
    let mut out = output.stdout();
    if output.json {
        out.report(&reviewed.json())
    } else {
        reviewed.print(&mut out).and_then(|()| reviewed.offer_to_decide(&mut out))
    }?;
    out.flush()?;
    Ok(answer(repair.review.passes()))
}

/// The process ends with the review, and the system frees it faster.
fn review_files(
    side_inputs: Vec<SideInput>,
    open_options: OpenOptions,
    settings: &Settings,
    truth: Option<Truth>,
) -> anyhow::Result<ManuallyDrop<FilePair>> {
    let inputs = side_inputs.into_iter().map(|side_input| side_input.input).collect();
    let files = open_options.open_reports(read_all(inputs)?, settings)?;
    let files: [_; 2] = files.try_into().map_err(|_| anyhow!("a review needs two inputs"))?;
    let names = pair_name(&files[0].file, &files[1].file);
    Ok(ManuallyDrop::new(FilePair::reviewed(files, truth).context(names)?))
}

pub fn text_of(analysis: &Arc<Analysis>) -> Text<'_> {
    Text { bytes: analysis.text.view.bytes(), layout: analysis.layout() }
}

pub fn pair_name(original: &InputFile, repaired: &InputFile) -> String {
    format!("{} with its repair ({})", original.name(), repaired.name())
}
