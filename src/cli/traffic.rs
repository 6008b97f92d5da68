//! A program's model traffic: `record` and `replay`.

mod record;
mod replay;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{ExitCode, ExitStatus};

use anyhow::ensure;

use super::options::{Colour, OutputOptions};
use crate::host::{self, Journal};
use crate::print;
use crate::report::Answer;
use crate::source::visible;
use crate::transcript::recording::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a program, save what it and its models say, and open the turn that failed
    ///
    /// The SDKs' base URL variables are pointed at a server on 127.0.0.1, which passes everything on.
    /// Credentials are never saved. Exits as the program does.
    Record(record::Record),
    /// Run a program against a recording: the same bytes, with no model
    ///
    /// Exits as the program does, or with 1 if that succeeds but did not send the recorded requests.
    Replay(replay::Replay),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Record(record) => record.run(),
            Self::Replay(replay) => replay.run(),
        }
    }
}

/// The program, and how its run is reported.
#[derive(clap::Args)]
struct RunOptions {
    /// Serve on this port, or with 0 on a free one; with no command, print the URL and serve until Ctrl-c
    #[arg(long, value_name = "PORT")]
    port: Option<u16>,
    /// Do not open the screen at the end
    #[arg(long)]
    plain: bool,
    /// When to use colour; auto honours NO_COLOR
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: Colour,
    /// The program and its arguments; no shell reads them
    #[arg(value_name = "CMD", trailing_var_arg = true, required_unless_present = "port")]
    command: Vec<OsString>,
}

fn environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// Keeps the program's own proxy settings from taking its requests away from us.
fn proxy_exemptions() -> Vec<(String, String)> {
    let is_set = |name: &str| {
        [name.to_owned(), name.to_ascii_uppercase()].iter().any(|name| environment(name).is_some())
    };
    let known = |names: [&str; 2]| names.into_iter().filter_map(environment).find(|list| !list.is_empty());
    let exemption = |names: [&str; 2]| match known(names) {
        Some(list) if list.split(',').any(|host| matches!(host.trim(), "*" | "127.0.0.1")) => {
            (names[0].into(), list)
        }
        Some(list) => (names[0].into(), format!("{list},127.0.0.1")),
        None => (names[0].into(), "127.0.0.1".into()),
    };
    let has_proxy = ["http_proxy", "https_proxy", "all_proxy"].into_iter().any(is_set);
    [["no_proxy", "NO_PROXY"], ["NO_PROXY", "no_proxy"]]
        .into_iter()
        .filter(|_| has_proxy)
        .map(exemption)
        .collect()
}

impl RunOptions {
    /// Fails before any file is touched.
    fn check_program(&self) -> anyhow::Result<()> {
        let Some(program) = self.command.first().map(Path::new) else { return Ok(()) };
        let cause = if program.components().count() > 1 && program.exists() {
            "not executable"
        } else {
            "command not found"
        };
        ensure!(host::find_program(program).is_some(), "{}: {cause}", program.display());
        Ok(())
    }

    fn program_name(&self) -> Option<String> {
        Some(Path::new(self.command.first()?).file_name()?.to_string_lossy().into_owned())
    }

    /// Runs the program with `variables`. With no program, prints `lines` and waits for Ctrl-c.
    fn run(
        &self,
        mut variables: Vec<(String, String)>,
        lines: &[String],
        journal: &Journal,
    ) -> anyhow::Result<Option<ExitStatus>> {
        let status = match self.command.split_first() {
            Some((program, arguments)) => {
                variables.extend(proxy_exemptions());
                Some(host::run_program(program, arguments, &variables, |bytes| journal.stderr(bytes))?)
            }
            None => {
                let print = |line: &String| writeln!(io::stdout(), "{}", visible::line(line.as_bytes()));
                host::wait_for_signal(|| lines.iter().try_for_each(print))?;
                None
            }
        };
        // From here on, a signal ends us again.
        drop(host::on_interrupt(|| {}));
        Ok(status)
    }

    fn output(&self) -> OutputOptions {
        OutputOptions { json: false, plain: self.plain, all: false, color: self.color }
    }

    fn may_open_screen(&self, exit: Option<Exit>) -> bool {
        let was_stopped = exit.is_some_and(Exit::was_stopped);
        self.output().wants_screen() && io::stderr().is_terminal() && host::is_in_foreground() && !was_stopped
    }

    /// Standard output is the program's. A closed stderr must not change its exit status.
    fn tell(&self, answers: &[Answer]) {
        let mut out = self.output().stderr();
        let _ = answers
            .iter()
            .try_for_each(|answer| print::inspect::answer(&mut out, answer))
            .and_then(|()| out.flush());
    }
}

/// The status as a shell gives it, and the signal if there was one.
fn ending(status: ExitStatus) -> Option<(i32, Option<i32>)> {
    let signal = host::fatal_signal(status);
    Some((status.code().or(signal.map(|signal| 128 + signal))?, signal))
}

fn assignments(urls: &[(String, String)]) -> Vec<String> {
    urls.iter().map(|(name, url)| format!("{name}={url}")).collect()
}

/// No model's reply is this long, and judging it would take more memory than the whole recording did.
const LARGEST_JUDGED_RESPONSE: u64 = 8 << 20;
