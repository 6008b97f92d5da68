//! `review`, `repair` and `bench`.

mod archive;
mod bench;
mod chat;
mod command;
mod decide;
mod repair;
mod repairer;
pub mod review;

use std::process::ExitCode;

use super::input::InputOptions;
use super::options::OutputOptions;
use crate::report::OpenOptions;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show where each value of a repair came from; exit 0 if it is faithful
    Review(review::Arguments),
    /// Write repaired JSON, unless the repair would make up, change or lose a value
    Repair(repair::Arguments),
    /// Score a repairer on broken documents whose truth is known
    Bench(bench::Arguments),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Review(arguments) => arguments.run(),
            Self::Repair(arguments) => arguments.run(),
            Self::Bench(arguments) => arguments.run(),
        }
    }
}

fn open_options(unwrap: bool, input: &InputOptions, output: &OutputOptions) -> OpenOptions {
    OpenOptions { unwrap, max_size: input.max_size, ..super::show::open_options(output) }
}

/// How large another repairer's reply may be.
fn max_reply(broken: &[u8]) -> u64 {
    (4 * broken.len() as u64).max(16 << 20)
}
