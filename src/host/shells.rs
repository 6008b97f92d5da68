//! One command line, run with the user's startup files and without them.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::process::{self, Finished, RunError, platform};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Startup {
    Interactive,
    Clean,
}

pub struct Shell {
    path: PathBuf,
}

impl Shell {
    /// The given shell, or else the user's own.
    pub fn new(path: Option<PathBuf>) -> Self {
        let own = std::env::var_os("SHELL").filter(|shell| !shell.is_empty()).map(PathBuf::from);
        Self {
            path: path.or(own).unwrap_or_else(|| if cfg!(windows) { "powershell" } else { "/bin/sh" }.into()),
        }
    }

    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The flags that come before the command line.
    fn flags(&self, startup: Startup) -> &'static [&'static str] {
        use Startup::{Clean, Interactive};
        match (self.name().as_str(), startup) {
            ("pwsh" | "powershell", Interactive) => &["-NoLogo", "-Command"],
            ("pwsh" | "powershell", Clean) => &["-NoLogo", "-NoProfile", "-Command"],
            // Terminals on macOS open login shells, so that is where its users keep their helpers.
            ("bash" | "zsh" | "fish", Interactive) if cfg!(target_os = "macos") => &["-l", "-i", "-c"],
            (_, Interactive) => &["-i", "-c"],
            ("bash", Clean) => &["--noprofile", "--norc", "-c"],
            ("zsh" | "csh" | "tcsh", Clean) => &["-f", "-c"],
            ("fish", Clean) => &["--no-config", "-c"],
            (_, Clean) => &["-c"],
        }
    }

    /// Runs the line with no input and no terminal. `detach` is the arguments that make this
    /// program call [`exec_in_own_session`] on the arguments after them.
    pub fn run(
        &self,
        line: &str,
        startup: Startup,
        detach: &[&str],
        timeout: Duration,
        max_output: u64,
    ) -> Result<Finished, RunError> {
        let failed = |error| RunError::io(self.path.to_string_lossy(), &error);
        if super::find_program(&self.path).is_none() {
            return Err(failed(std::io::ErrorKind::NotFound.into()));
        }
        let mut command;
        if cfg!(unix) {
            command = Command::new(std::env::current_exe().map_err(failed)?);
            command.args(detach).arg(&self.path);
        } else {
            command = Command::new(&self.path);
        }
        command.args(self.flags(startup)).arg(line);
        if startup == Startup::Clean {
            // Each of these brings code from the startup files into a shell that does not read them.
            let carries_code =
                |name: &str| matches!(name, "ENV" | "BASH_ENV") || name.starts_with("BASH_FUNC_");
            for (name, _) in std::env::vars_os().filter(|(name, _)| carries_code(&name.to_string_lossy())) {
                command.env_remove(name);
            }
        }
        process::run(&mut command, b"", timeout, max_output).map_err(failed)
    }
}

/// Becomes `program`, cut off from the terminal, and returns only on failure. An interactive shell
/// that can open the terminal takes it over. Safe Rust cannot start a child in a new session, so
/// we start ourselves and make the call there.
pub fn exec_in_own_session(program: &std::ffi::OsStr, arguments: &[std::ffi::OsString]) -> RunError {
    RunError::io(program.to_string_lossy(), &platform::exec_detached(Command::new(program).args(arguments)))
}
