//! Arguments and exit codes.

mod contract;
mod gates;
mod hosts;
mod input;
mod options;
mod repairs;
mod show;
mod surveys;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::source::visible;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Report on one transcript; exit 0 if the consumer accepts and any schema holds
    Inspect {
        /// A file, `-`, a pipe or HOST:PATH
        file: PathBuf,
        #[command(flatten)]
        options: show::ShowOptions,
    },
    /// Report on a pair; exit 0 if the bytes are identical
    Compare {
        /// A file, `-`, a pipe or HOST:PATH
        a: PathBuf,
        /// The same, from the other host
        b: PathBuf,
        #[command(flatten)]
        options: show::ShowOptions,
    },
    #[command(flatten)]
    Gates(gates::Command),
    #[command(flatten)]
    Repairs(repairs::Command),
    #[command(flatten)]
    Surveys(surveys::Command),
    #[command(flatten)]
    Hosts(hosts::Command),
}

/// The exit code for "could not do the job". Broken content never gives it.
const TROUBLE: u8 = 2;

/// Exit 0 is yes and 1 is no.
fn answer(yes: bool) -> ExitCode {
    ExitCode::from(u8::from(!yes))
}

pub fn run() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Inspect { file, options } => options.print(&[file]),
        Command::Compare { a, b, options } => options.print(&[a, b]),
        Command::Gates(command) => command.run(),
        Command::Repairs(command) => command.run(),
        Command::Surveys(command) => command.run(),
        Command::Hosts(command) => command.run(),
    };
    outcome.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        say(format!("{error:#}"));
        ExitCode::from(TROUBLE)
    })
}

/// One safe line on stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
fn say(message: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "fencescope: {}", visible::line(message.as_ref().as_bytes()));
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
