use std::path::PathBuf;
use std::process::ExitCode;

use crate::cli::answer;
use crate::cli::input::InputOptions;
use crate::cli::options::OutputOptions;
use crate::doctor::{self, HostDifferences, OtherCheckup};
use crate::print;

#[derive(clap::Args)]
pub struct Doctor {
    /// Examine this folder instead of your home and the system's startup files
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Show what differs from the output of `doctor --json` on another host
    #[arg(long, value_name = "OTHER.json")]
    against: Option<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
}

impl Doctor {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let checkup = doctor::examine(self.home.as_deref())?;
        let differences = match &self.against {
            Some(path) => {
                let source = self.input.load(path)?;
                Some(HostDifferences::between(&checkup, &OtherCheckup::read(&source)?, &source.name))
            }
            None => None,
        };
        let mut out = self.output.stdout();
        match &differences {
            _ if self.output.json => print::doctor::json(&mut out, &checkup, differences.as_ref())?,
            Some(differences) => {
                print::doctor::differences(&mut out, &checkup, differences, self.output.all)?
            }
            None => print::doctor::checkup(&mut out, &checkup, self.output.all)?,
        }
        out.flush()?;
        Ok(answer(checkup.suspects.is_empty() && differences.is_none_or(|found| found.only_there.is_empty())))
    }
}
