use std::collections::BTreeMap;
use std::io;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use bytes::Bytes;
use clap::Args;
use serde::Serialize;

use super::open_options;
use super::repairer::{OtherRepairer, RepairerOptions};
use super::review::{pair_name, text_of};
use crate::cli::contract::ShapeOptions;
use crate::cli::input::InputOptions;
use crate::cli::options::{OutputOptions, write_payload};
use crate::cli::{answer, say};
use crate::diagnose::Contract;
use crate::finding::Kind;
use crate::print::Out;
use crate::print::review::{Refusal, Reviewed};
use crate::print::review_json::RepairJson;
use crate::repair::{
    Mended, Original, Repaired, Review, ReviewVerdict, TooLarge, Unmendable, mend, review_read,
};
use crate::report::{Analysis, InputFile, Objection, OpenOptions, Repair};
use crate::source::{Side, Source};

#[derive(Args)]
pub struct Arguments {
    /// The broken text. The repair goes to stdout, and its review to stderr
    file: PathBuf,
    /// Write the repair even if the original is cut off or marks an omission
    #[arg(long)]
    allow_incomplete: bool,
    /// Open gzip, API responses, streams and log lines, and repair the text inside
    #[arg(long, overrides_with = "raw")]
    unwrap: bool,
    /// Repair the bytes as they are, which is the default
    #[arg(long, overrides_with = "unwrap")]
    raw: bool,
    /// Repair this choice, tool call or record, from 1, and not the first broken one; implies --unwrap
    #[arg(long, value_name = "N", conflicts_with = "raw")]
    part: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    shape: ShapeOptions,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    repairer: RepairerOptions,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let repairer = self.repairer.repairer()?;
        let settings = self.shape.settings(&self.input)?;
        let unwrap = self.unwrap || (!self.raw && (self.part.is_some() || settings.tool.is_some()));
        let part = self.part.map(|number| number.get() - 1);
        let open_options = OpenOptions { part, ..open_options(unwrap, &self.input, &self.output) };
        let report = open_options.open_reports(vec![self.input.load(&self.file)?], &settings)?.remove(0);
        let original = Arc::new(report.analysis_of(report.worst()));
        if !self.raw && report.file.error_in_place_of_reply().is_some() {
            let reason =
                "this is an error message, not a reply (--unwrap opens a reply that it quotes)".into();
            let cause = Unmendable { reason, span: None, ambiguity: None };
            let refusal = Refusal { original: &original, cause: &cause };
            return self.conclude(Some(""), || refusal.json(), |out| refusal.print(out));
        }
        let contract = settings.contract_of(original.part());
        let reply = repairer.as_ref().map(|repairer| self.ask(repairer, &original)).transpose()?;
        let name = repairer.as_ref().map_or("built-in".into(), |repairer| repairer.as_dyn().name());
        let text = text_of(&original);
        let (before, candidate) = rayon::join(
            || Original::read(text, &contract),
            || Candidate::make(&original, &contract, name, reply),
        );
        let Candidate { analysis: repaired, after, faults } = match candidate {
            Ok(candidate) => candidate,
            Err(cause) => {
                let refusal = Refusal { original: &original, cause: &cause };
                return self.conclude(Some(""), || refusal.json(), |out| refusal.print(out));
            }
        };
        let names = || pair_name(&original.file, &repaired.file);
        let (before, after) = (before.with_context(names)?, after.with_context(names)?);
        let mut review =
            review_read((text, before), (text_of(&repaired), after), &contract, None).with_context(names)?;
        review.heed(original.part());
        if !unwrap && !self.raw && original.layout().payload().is_some_and(|payload| payload.valid) {
            let unwrapping = OpenOptions { unwrap: true, ..open_options };
            let opened = unwrapping.open_reports(vec![report.file.source.clone()], &settings);
            review.wraps_broken_reply = opened.iter().flatten().any(|inside| {
                inside.file.has_turns() && inside.judged().any(|index| inside.judgements()[index].is_broken)
            });
        }
        // The process ends with this command, and the system frees these faster.
        let mut repair = ManuallyDrop::new(Repair::new(Side::A, review));
        repair.object(Objection::of_unread(&report).filter(|_| report.lost_reply().is_some()));
        repair.object(Objection::of_other_faults(&report));
        let sides = ManuallyDrop::new([original, repaired]);
        let objection = match repair.review.verdict {
            ReviewVerdict::Faithful | ReviewVerdict::Incomplete if repair.review.breach.is_some() => Some(""),
            ReviewVerdict::Faithful => None,
            ReviewVerdict::Incomplete if self.allow_incomplete => None,
            ReviewVerdict::Incomplete => Some(" --allow-incomplete writes the part that is there."),
            ReviewVerdict::Ambiguous | ReviewVerdict::Unfaithful | ReviewVerdict::Invalid => Some(""),
        };
        if objection.is_none() {
            write_repair(&sides[1], &repair.review)?;
        }
        let reviewed = Reviewed { sides: &sides, repair: &repair, mended: faults.as_ref() };
        self.conclude(objection, || reviewed.json(), |out| reviewed.print(out))
    }

    fn ask(&self, repairer: &OtherRepairer, original: &Analysis) -> anyhow::Result<Bytes> {
        self.repairer.announce(Some(repairer), 1);
        let repairer = repairer.as_dyn();
        let attempt = repairer.repair(original.text.body())?;
        attempt.remark.into_iter().for_each(say);
        attempt
            .reply
            .map_err(|cause| anyhow!("{}: no repair from {}: {cause}", original.file.name(), repairer.name()))
    }

    /// Prints the review. `objection` is set if nothing was written, and holds any way out.
    fn conclude<Outcome: Serialize>(
        &self,
        objection: Option<&str>,
        json: impl FnOnce() -> Outcome,
        text: impl FnOnce(&mut Out) -> io::Result<()>,
    ) -> anyhow::Result<ExitCode> {
        let mut out = self.output.stderr();
        let printed = if self.output.json {
            out.report(&RepairJson { outcome: json(), written: objection.is_none() })
        } else {
            text(&mut out).and_then(|()| {
                objection.map_or(Ok(()), |way_out| out.line(format!("\nNothing was written.{way_out}")))
            })
        };
        // A closed stderr must not turn a refusal into exit 0.
        let _ = printed.and_then(|()| out.flush());
        Ok(answer(objection.is_none()))
    }
}

/// A repair that awaits its review.
struct Candidate {
    analysis: Arc<Analysis>,
    after: Result<Repaired, TooLarge>,
    /// What the built-in repairer mended.
    faults: Option<BTreeMap<Kind, usize>>,
}

impl Candidate {
    /// Reads another repairer's `reply`, or else our own repair.
    fn make(
        original: &Arc<Analysis>,
        contract: &Contract,
        name: String,
        reply: Option<Bytes>,
    ) -> Result<Self, Unmendable> {
        let (text, faults) = match reply {
            Some(reply) => (reply, None),
            None => mend(text_of(original), contract)
                .map(|Mended { text, faults }| (text.into(), Some(faults)))?,
        };
        let analysis =
            Arc::new(Analysis::of(Arc::new(InputFile::as_is(Source::new(name, text))), original.limit));
        Ok(Self { after: Repaired::read(text_of(&analysis)), analysis, faults })
    }
}

/// Writes the JSON without any fence around it.
fn write_repair(repaired: &Analysis, review: &Review) -> io::Result<()> {
    let (layout, whole) = (repaired.layout(), repaired.text.body());
    match review.payload.filter(|_| layout.payload_fence().is_some()) {
        Some(fenced) => write_payload(&[fenced.of(layout.json_text()), b"\n"].concat()),
        None => write_payload(whole),
    }
}
