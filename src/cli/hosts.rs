//! Getting honest bytes: `capture` and `doctor`.

mod capture;
mod doctor;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Save a command's raw stdout, or compare it between your shell and a clean one
    Capture(capture::Capture),
    /// Find what on this host rewrites output: aliases, functions and noisy startup files
    Doctor(doctor::Doctor),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Capture(capture) => capture.run(),
            Self::Doctor(doctor) => doctor.run(),
        }
    }
}
