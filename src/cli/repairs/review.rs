use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use clap::Args;

use super::open_options;
use crate::cli::answer;
use crate::cli::contract::ShapeOptions;
use crate::cli::input::InputOptions;
use crate::cli::options::OutputOptions;
use crate::cli::show::{side_input, theme};
use crate::diagnose::Contract;
use crate::print::review::Reviewed;
use crate::repair::{Text, Truth};
use crate::report::{Analysis, Comparison, OpenOptions, Repair, Settings, read_all};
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
    #[command(flatten)]
    shape: ShapeOptions,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let open_options = open_options(!self.raw, &self.input, &self.output);
        let side_inputs =
            vec![side_input(&self.input, &self.original)?, side_input(&self.input, &self.repaired)?];
        let truth = self.truth.as_deref().map(|path| self.read_truth(path, open_options)).transpose()?;
        show(side_inputs, open_options, self.shape.settings(&self.input)?, truth, &self.output)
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
    let inputs = side_inputs.into_iter().map(|side_input| side_input.input).collect();
    let sides = open_options.open_all(read_all(inputs)?)?;
    let comparison = Comparison::new(sides.try_into().map_err(|_| anyhow!("a review needs two inputs"))?);
    let repair = review_second(&comparison, &settings.contract, truth)?;
    let reviewed = Reviewed { sides: &comparison.sides, repair, mended: None };
    let mut out = output.stdout();
    if output.json { out.report(&reviewed.json()) } else { reviewed.print(&mut out) }?;
    out.flush()?;
    let is_faithful = repair.review.passes();
    // The process ends here, and the system frees it faster.
    std::mem::forget(comparison);
    Ok(answer(is_faithful))
}

pub fn text_of(analysis: &Arc<Analysis>) -> Text<'_> {
    Text { bytes: analysis.text.view.bytes(), layout: analysis.layout() }
}

pub fn pair_name(original: &Analysis, repaired: &Analysis) -> String {
    format!("{} with its repair ({})", original.file.name(), repaired.file.name())
}

/// Reviews the second side as the repair of the first.
fn review_second<'c>(
    comparison: &'c Comparison,
    contract: &Contract,
    truth: Option<Truth>,
) -> anyhow::Result<&'c Repair> {
    let [original, repaired] = &comparison.sides;
    let names = || pair_name(original, repaired);
    rayon::join(|| original.layout(), || repaired.layout());
    comparison.review_b(contract, truth).with_context(names)?;
    comparison.repair().with_context(names)
}
