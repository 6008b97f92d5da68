use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde::Serialize;

use crate::cli::input::InputOptions;
use crate::cli::options::OutputOptions;
use crate::cli::{say, show};
use crate::host::{self, Finished, Overwrite, Shell, Startup};
use crate::report::Settings;
use crate::source::{LoadError, Source, counted, visible};

/// The arguments that reach `own_session` below.
const DETACH: [&str; 3] = ["capture", "--own-session", "--"];

#[derive(clap::Args)]
#[command(
    override_usage = "fencescope capture -o FILE [--force] -- CMD...\n       fencescope capture --shells 'COMMAND LINE'"
)]
pub struct Capture {
    /// Where to save the command's stdout
    #[arg(short, long = "output", value_name = "FILE", required_unless_present_any = ["shells", "own_session"])]
    output_file: Option<PathBuf>,
    /// Overwrite FILE if it exists
    #[arg(long)]
    force: bool,
    /// Run this line twice, in your interactive shell and in a clean one, and compare the outputs
    #[arg(long, value_name = "COMMAND LINE", conflicts_with_all = ["output_file", "force", "command"])]
    shells: Option<String>,
    /// The shell for --shells [default: $SHELL]
    #[arg(long, value_name = "PROGRAM", conflicts_with = "output_file")]
    shell: Option<PathBuf>,
    /// How long each run of --shells may take
    #[arg(long, value_name = "SECONDS", default_value_t = 120, conflicts_with = "output_file", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    #[arg(long, hide = true)]
    own_session: bool,
    /// The program and its arguments; no shell reads them
    #[arg(value_name = "CMD", trailing_var_arg = true, required_unless_present = "shells")]
    command: Vec<OsString>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
}

#[derive(Serialize)]
struct CaptureJson<'a> {
    path: &'a str,
    bytes: usize,
    sha256: String,
    status: i32,
    signal: Option<i32>,
}

impl Capture {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        if let Some(line) = &self.shells {
            return self.compare_shells(line);
        }
        let (program, arguments) = self.command.split_first().context("give a command after --")?;
        match &self.output_file {
            Some(path) if !self.own_session => self.save(program, arguments, path),
            _ => Err(host::exec_in_own_session(program, arguments).into()),
        }
    }

    fn save(&self, program: &OsString, arguments: &[OsString], path: &Path) -> anyhow::Result<ExitCode> {
        ensure!(path != Path::new("-"), "-o needs a file, since the size and hash go to standard output");
        let interrupted =
            |draft: &Path| say(format!("interrupted; what had arrived is in {}", draft.display()));
        let overwrite = Overwrite::when(self.force);
        let saved = host::capture(program, arguments, path, overwrite, self.input.max_size, interrupted)?;
        let signal = host::fatal_signal(saved.status);
        // As in a shell, death by a signal is 128 plus its number.
        let status = saved.status.code().or(signal.map(|signal| 128 + signal)).unwrap_or(1);
        let name = path.to_string_lossy();
        let mut out = self.output.stdout();
        if self.output.json {
            out.report(&CaptureJson {
                path: &name,
                bytes: saved.bytes,
                sha256: saved.sha256,
                status,
                signal,
            })?;
        } else {
            let size = counted(saved.bytes, "byte");
            out.line(format!("{}: {size}, sha256 {}", visible::line(name.as_bytes()), saved.sha256))?;
        }
        out.flush()?;
        if status != 0 {
            say(format!(
                "{} {}; {name} holds what it wrote, which may be cut short",
                program.display(),
                ending(saved.status)
            ));
        }
        Ok(ExitCode::from(u8::try_from(status).unwrap_or(u8::MAX)))
    }

    fn compare_shells(&self, line: &str) -> anyhow::Result<ExitCode> {
        ensure!(!line.trim().is_empty(), "--shells needs a command line");
        let shell = Shell::new(self.shell.clone());
        say(format!(
            "the line runs twice, with no input: in an interactive {0} (A), then in a clean {0} (B)",
            shell.name()
        ));
        let (a, interactive) = self.run_in(&shell, line, Startup::Interactive)?;
        let (b, clean) = self.run_in(&shell, line, Startup::Clean)?;
        // Two empty outputs would be called identical, which answers nothing.
        let failed_twice =
            !interactive.success() && !clean.success() && a.bytes.is_empty() && b.bytes.is_empty();
        ensure!(!failed_twice, "the line failed in both shells and printed nothing to compare");
        show::sources(vec![a, b], Settings::default(), &self.output)
    }

    fn run_in(&self, shell: &Shell, line: &str, startup: Startup) -> anyhow::Result<(Source, ExitStatus)> {
        let kind = if startup == Startup::Clean { "clean" } else { "interactive" };
        let name = format!("{kind} {}", shell.name());
        let Finished { status, stdout, stderr, timed_out, overflowed, .. } =
            shell.run(line, startup, &DETACH, Duration::from_secs(self.timeout), self.input.max_size)?;
        if timed_out {
            bail!("{name}: still running after {} s; raise the limit with --timeout", self.timeout);
        } else if overflowed {
            bail!(LoadError::too_large(&name, self.input.max_size));
        } else if !status.success() {
            let said = host::last_words(&stderr).filter(|words| !words.contains("job control"));
            say(format!(
                "{name} {}{}",
                ending(status),
                said.map(|words| format!(": {words}")).unwrap_or_default()
            ));
        }
        Ok((Source::new(name, stdout), status))
    }
}

fn ending(status: ExitStatus) -> String {
    match host::fatal_signal(status) {
        Some(signal) => format!("was ended by signal {signal}"),
        None => format!("exited with status {}", status.code().unwrap_or(1)),
    }
}
