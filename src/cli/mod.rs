//! Arguments and exit codes.

mod contract;
mod demo;
mod follow;
mod gates;
mod hosts;
mod input;
mod jobs;
mod manual;
mod options;
#[cfg(test)]
mod reference;
mod refusal;
mod repairs;
mod share;
mod show;
mod surveys;
mod traffic;
mod user_parser;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::source::visible;

const OPENING: &str = "\
Inspect model output that should have been JSON, down to the byte.

Examples:
  fencescope laptop.json server.txt           why do two hosts disagree?
  fencescope reply.txt --error 'Extra data…'  which character got it rejected?
  fencescope --error 'Expecting value…'       what can this error mean?
  fencescope record -- python app.py          what did the model send my program?
  fencescope review cut.json repaired.json    what did this repair make up?";

#[derive(Parser)]
#[command(version, about = OPENING, long_about = None, arg_required_else_help = true, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(after_help = "Exit 0 is yes, 1 is no, and 2 means that the job could not be done.")]
#[command(help_template = jobs::help_template())]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// A file, `-`, a pipe or HOST:PATH; a folder or a .jsonl log opens the survey
    #[arg(required_unless_present = "error")]
    a: Option<PathBuf>,
    /// A second one, to set beside it
    b: Option<PathBuf>,
    /// Show turns as they are appended to a recording or a log, or arrive on a pipe
    #[arg(long, requires = "a", conflicts_with_all = ["b", "raw", "part"])]
    follow: bool,
    #[command(flatten)]
    options: show::ShowOptions,
    #[command(flatten)]
    fields: surveys::FieldOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Open the inspector on a case that is built in
    Demo(demo::Demo),
    /// Report on one transcript; exit 0 if the consumer accepts and any schema holds
    Inspect {
        /// A file, `-`, a pipe or HOST:PATH
        #[arg(required_unless_present = "error")]
        file: Option<PathBuf>,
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
    /// Give the smallest text that fails the same way, with your words replaced; exit 1 if nothing fails
    Share(share::Arguments),
    #[command(flatten)]
    Gates(gates::Command),
    #[command(flatten)]
    Repairs(repairs::Command),
    #[command(flatten)]
    Surveys(surveys::Command),
    #[command(flatten)]
    Traffic(traffic::Command),
    #[command(flatten)]
    Hosts(hosts::Command),
    #[command(flatten)]
    Manual(manual::Command),
}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Demo(demo) => demo.run(),
            Self::Inspect { file, options } => options.print(file.as_slice()),
            Self::Compare { a, b, options } => options.print(&[a, b]),
            Self::Share(arguments) => arguments.run(),
            Self::Gates(command) => command.run(),
            Self::Repairs(command) => command.run(),
            Self::Surveys(command) => command.run(),
            Self::Traffic(command) => command.run(),
            Self::Hosts(command) => command.run(),
            Self::Manual(command) => command.run(),
        }
    }
}

/// The exit code for "could not do the job". Broken content never gives it.
const TROUBLE: u8 = 2;

/// Exit 0 is yes and 1 is no.
fn answer(yes: bool) -> ExitCode {
    ExitCode::from(u8::from(!yes))
}

fn run_command_line() -> anyhow::Result<ExitCode> {
    // Without a terminal, no arguments get the help.
    if std::env::args_os().len() == 1 && io::stdin().is_terminal() && io::stdout().is_terminal() {
        return show::blank_screen();
    }
    let Cli { command, a, b, follow, options, fields } =
        Cli::try_parse().unwrap_or_else(|error| refusal::exit(&error, Cli::command()));
    match command {
        Some(command) => command.run(),
        None if let Some(name) = a.as_deref().and_then(misplaced_command) => {
            Err(anyhow::anyhow!("{name}: no such file; to run the command, put its flags after it"))
        }
        None if follow && let Some(path) = a => follow::run(path, fields, &options),
        None => surveys::browse_or_show(a.into_iter().chain(b).collect(), fields, &options),
    }
}

pub fn run() -> ExitCode {
    let outcome = run_command_line();
    // After `q`, an error or a closed pipe, other threads may still be waiting for a user's command.
    crate::host::undo_unfinished();
    outcome.unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        say(format!("{error:#}"));
        ExitCode::from(TROUBLE)
    })
}

/// After a flag, clap takes a command's name for the inspector's first file.
fn misplaced_command(path: &Path) -> Option<&str> {
    path.to_str().filter(|name| !path.exists() && Command::has_subcommand(name))
}

/// One safe line on stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
fn say(message: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "fencescope: {}", visible::line(message.as_ref().as_bytes()));
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
