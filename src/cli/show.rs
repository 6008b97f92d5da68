//! The inspector, and `inspect` and `compare`, which print what it shows.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::answer;
use super::contract::ContractOptions;
use super::input::InputOptions;
use super::options::OutputOptions;
use crate::print;
use crate::report::{LIST_LIMIT, Opening, Pair, Settings, Transcript, UserParser};
use crate::source::Source;

#[derive(Args, Clone, Debug)]
pub struct ShowOptions {
    #[command(flatten)]
    pub contract: ContractOptions,
    /// Find the consumer that prints this error line or traceback
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    error: Option<String>,
    /// Add your real parser to the consumers: a command line that reads stdin and exits 0 to accept
    #[arg(long, value_name = "CMD")]
    run: Option<String>,
    /// How long the command of --run may take
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = super::options::parse_seconds)]
    timeout: Duration,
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
    fn settings(&self) -> anyhow::Result<Settings> {
        let user_parser =
            |command| UserParser { command, timeout: self.timeout, max_output: self.input.max_size };
        Ok(Settings {
            consumer: self.contract.consumer,
            contract: Arc::new(self.contract.contract()?),
            error: self.error.clone(),
            user_parser: self.run.clone().map(user_parser),
        })
    }

    fn opening(&self) -> Opening {
        let part = self.part.map(|number| number.get() - 1);
        Opening { unwrap: !self.raw, part, max_size: self.input.max_size, ..opening(&self.output) }
    }

    /// Prints the report on one input or two.
    pub fn print(&self, paths: &[PathBuf]) -> anyhow::Result<ExitCode> {
        let settings = self.settings()?;
        let inputs = paths.iter().map(|path| self.input.open(path)).collect::<Result<Vec<_>, _>>()?;
        print(crate::report::read_all(inputs)?, self.opening(), &settings, &self.output)
    }
}

fn opening(output: &OutputOptions) -> Opening {
    Opening { limit: if output.all { usize::MAX } else { LIST_LIMIT }, ..Opening::default() }
}

fn print(
    sources: Vec<Source>,
    opening: Opening,
    settings: &Settings,
    output: &OutputOptions,
) -> anyhow::Result<ExitCode> {
    let sides: Vec<_> = opening
        .open_all(sources)?
        .into_iter()
        .map(|reading| Arc::new(Transcript::new(reading, settings.clone())))
        .collect();
    for side in &sides {
        side.user_verdict().cloned().transpose()?;
    }
    let mut out = output.stdout();
    let yes = match <[_; 2]>::try_from(sides) {
        Ok(sides) => {
            let pair = Pair::new(sides);
            pair.compute_all();
            if output.json {
                out.report(&print::json::compare(&pair)?)?
            } else {
                print::compare::report(&mut out, &pair)?
            }
            pair.comparison.is_identical()
        }
        Err(sides) => {
            for side in &sides {
                side.compute_all();
                if output.json {
                    out.report(&print::json::inspect(side))?
                } else {
                    print::inspect::report(&mut out, side)?
                }
            }
            sides.iter().all(|side| side.passes())
        }
    };
    out.flush()?;
    Ok(answer(yes))
}
