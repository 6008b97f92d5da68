//! Three incidents, built into the binary.

use std::process::ExitCode;

use super::options::OutputOptions;
use super::show;
use crate::report::Settings;
use crate::source::Source;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Case {
    /// A reply parses on the laptop and not on the server
    Hosts,
    /// A good verdict is rejected with "Extra data"
    Verdict,
    /// A cut reply comes back valid, with a made-up tail
    Repair,
}

#[derive(clap::Args)]
pub struct Demo {
    #[arg(default_value = "hosts")]
    case: Case,
    #[command(flatten)]
    output: OutputOptions,
}

macro_rules! asset {
    ($name:literal) => {
        Source::new($name, &include_bytes!(concat!("../../assets/demo/", $name))[..])
    };
}

impl Demo {
    /// The cases are broken on purpose, so showing one is a success.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (sources, consumer) = match self.case {
            Case::Hosts => (vec![asset!("laptop.json"), asset!("server.txt")], None),
            Case::Verdict => (vec![asset!("verdict.txt")], "fence-or-braces+python".parse().ok()),
            Case::Repair => return self.review([asset!("cut.json"), asset!("repaired.json")]),
        };
        show::sources(sources, Settings { consumer, ..Settings::default() }, &self.output)?;
        Ok(ExitCode::SUCCESS)
    }

    fn review(&self, sources: [Source; 2]) -> anyhow::Result<ExitCode> {
        let origins = sources.map(crate::tui::Origin::from).into();
        show::screen(crate::tui::Request { origins, review: Some(None), ..Default::default() }, &self.output)
    }
}
