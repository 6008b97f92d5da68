//! Incidents, built into the binary.

use std::process::ExitCode;

use super::options::OutputOptions;
use super::repairs::review;
use super::show;
use crate::consumer::{Consumer, Extractor, Parser};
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
    /// All that is left of a failure is its traceback
    Error,
    /// An agent refunds an order on the laptop and not on the server
    Runs,
    /// One quote breaks a long reply that is all on one line
    Quote,
    /// The code in a long reply is garbled on its way
    Garbled,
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
        let output = &self.output;
        match self.case {
            Case::Hosts => {
                show::sources(vec![asset!("laptop.json"), asset!("server.txt")], Settings::default(), output)
            }
            Case::Runs => show::sources(
                vec![asset!("laptop.jsonl"), asset!("server.jsonl")],
                Settings::default(),
                output,
            ),
            Case::Verdict => {
                let consumer = Some(Consumer::Pipeline(Extractor::FenceOrBraces, Parser::Python313));
                show::sources(
                    vec![asset!("verdict.txt")],
                    Settings { consumer, ..Settings::default() },
                    output,
                )
            }
            Case::Quote => {
                let consumer = Some(Consumer::Pipeline(Extractor::Whole, Parser::Python313));
                show::sources(
                    vec![asset!("review.json")],
                    Settings { consumer, ..Settings::default() },
                    output,
                )
            }
            Case::Garbled => {
                show::sources(vec![asset!("sent.json"), asset!("received.json")], Settings::default(), output)
            }
            Case::Error => show::sources(vec![asset!("traceback.txt")], Settings::default(), output),
            Case::Repair => {
                let side_inputs = vec![asset!("cut.json").into(), asset!("repaired.json").into()];
                review::show(side_inputs, show::open_options(output), Default::default(), None, output)
            }
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
