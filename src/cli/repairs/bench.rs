use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use clap::{Args, value_parser};
use indicatif::{ProgressBar, ProgressStyle};

use super::archive::Archive;
use super::repairer::{OtherRepairer, RepairerOptions};
use crate::bench::{Bench, BenchRun, DEFAULT_PER_CLASS, Drift, Fixture};
use crate::cli::input::InputOptions;
use crate::cli::options::{OutputOptions, Stdout};
use crate::print;
use crate::source::visible;

#[derive(Args)]
pub struct Arguments {
    /// Your own fixtures: JSON Lines of {class, broken, truth}, with truth optional
    #[arg(long, value_name = "FILE")]
    fixtures: Option<PathBuf>,
    /// Generate other fixtures than the usual ones
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "fixtures")]
    seed: u64,
    /// How many fixtures of each class [default: 15, or all of --fixtures]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1000))]
    per_class: Option<u16>,
    /// Only this class; may be repeated
    #[arg(long, value_name = "NAME")]
    class: Vec<String>,
    /// Print the fixtures as JSON Lines, and score nothing
    #[arg(long, conflicts_with_all = ["run", "endpoint", "save", "baseline"])]
    print_fixtures: bool,
    /// Keep each fixture and reply as it arrives, and the table as run.json
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Show the drift since a run saved by --json or --save
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,
    /// How many repairs may be under way at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=64))]
    jobs: u8,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    repairer: RepairerOptions,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (fixtures, source) = self.chosen_fixtures()?;
        if self.print_fixtures {
            for fixture in &fixtures {
                writeln!(Stdout, "{}", visible::json(&serde_json::to_string(fixture)?))?;
            }
            return Ok(ExitCode::SUCCESS);
        }
        // Whatever can fail does so before the first request.
        let repairer = self.repairer.repairer()?;
        let baseline = self
            .baseline
            .as_deref()
            .map(|path| Archive::read_run(&self.input.load(&Archive::table_at(path))?));
        let baseline = baseline.transpose()?;
        let archive = self.save.as_deref().map(Archive::create).transpose()?;
        self.repairer.announce(repairer.as_ref(), fixtures.len());

        let bench = Bench {
            repairer: repairer.as_ref().map(OtherRepairer::as_dyn),
            fixtures: &fixtures,
            source,
            jobs: self.jobs.into(),
        };
        let run = run_with_bar(&bench, archive)?;
        let drift = baseline.map(|baseline| Drift::between(&baseline, &run));
        let mut out = self.output.stdout();
        if self.output.json {
            out.report(&print::bench::json(run, drift.as_ref(), self.output.all))?;
        } else {
            print::bench::report(&mut out, &run, drift.as_ref(), self.output.all)?;
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }

    /// The fixtures, and where they came from.
    fn chosen_fixtures(&self) -> anyhow::Result<(Vec<Fixture>, String)> {
        let per_class = self.per_class.map(usize::from);
        let (mut fixtures, source) = match &self.fixtures {
            Some(path) => {
                let source = self.input.load(path)?;
                (Fixture::read(&source)?, visible::line(source.name.as_bytes()))
            }
            None => {
                let generated = Fixture::generate(self.seed, per_class.unwrap_or(DEFAULT_PER_CLASS));
                (generated, format!("the built-in fixtures, seed {}", self.seed))
            }
        };
        if let Some(unknown) =
            self.class.iter().find(|&class| fixtures.iter().all(|fixture| fixture.class != *class))
        {
            let known: std::collections::BTreeSet<&str> =
                fixtures.iter().map(|fixture| &*fixture.class).collect();
            let known = known.into_iter().collect::<Vec<_>>().join(", ");
            bail!("no class {unknown} in {source}; there are {}", visible::excerpt(known.as_bytes(), 400));
        }
        let mut taken: HashMap<String, usize> = HashMap::new();
        fixtures.retain(|fixture| {
            let count = taken.entry(fixture.class.clone()).or_default();
            *count += 1;
            (self.class.is_empty() || self.class.contains(&fixture.class))
                && per_class.is_none_or(|most| *count <= most)
        });
        Ok((fixtures, source))
    }
}

/// The bar draws only on a terminal.
fn run_with_bar(bench: &Bench, mut archive: Option<Archive>) -> anyhow::Result<BenchRun> {
    let style = ProgressStyle::with_template("{bar:30.cyan} {pos}/{len}  {eta} left  {msg}")?;
    let bar = ProgressBar::new(bench.fixtures.len() as u64).with_style(style);
    let (mut invented, mut errors) = (0, 0);
    bar.tick();
    let run = bench.run(|arrival| {
        archive.as_mut().map(|archive| archive.keep(arrival)).transpose()?;
        let outcome = arrival.outcome;
        // A wrong key or URL shows at once, not after every request has failed.
        if let Some(error) = outcome.error.as_ref().filter(|_| errors == 0) {
            bar.println(format!("{}: {error}", outcome.id));
        }
        invented += usize::from(outcome.invented);
        errors += usize::from(outcome.error.is_some());
        bar.set_message(format!("{invented} invented, {errors} failed"));
        bar.inc(1);
        Ok(())
    });
    bar.finish_and_clear();
    let run = run?;
    archive.map(|archive| archive.write_run(&run)).transpose()?;
    Ok(run)
}
