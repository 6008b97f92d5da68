//! The texts that a reduction starts from, and the predicate that it keeps true.

use std::sync::Arc;

use bstr::ByteSlice;
use bytes::Bytes;

use super::NotShared;
use super::draft::{CONTRACT, Texts};
use super::failure::{Expected, Reader, Signature, value_type};
use crate::consumer::{Consumer, Extractor, Parser};
use crate::diagnose::{Contract, Formats, Schema};
use crate::diff::Change;
use crate::explain::Explanation;
use crate::report::{Analysis, Comparison, Inspection};
use crate::source::{Cancel, Cancelled, Side, Source, Span};
use crate::transcript::Ending;

/// No larger text is reduced.
pub const LARGEST: usize = 16 << 20;
/// Two larger files are shared by the parts that differ, without a search for a chain between the wholes.
pub(super) const LARGEST_WHOLE_PAIR: usize = 2 << 20;
/// A stream's last events follow its text by no more than this.
const MARGIN: usize = 4096;

/// How the contract's text is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContractForm {
    Keys,
    Schema(Formats),
}

fn compile(form: Option<ContractForm>, text: &Bytes) -> Option<Arc<Contract>> {
    Some(Arc::new(match form {
        None => Contract::default(),
        Some(ContractForm::Keys) => Contract { keys: Some(text.to_str().ok()?.parse().ok()?), schema: None },
        Some(ContractForm::Schema(formats)) => {
            let schema = Schema::compile(&Source::new("", text.clone()), None, formats).ok()?;
            Contract { keys: None, schema: Some(schema) }
        }
    }))
}

/// What must stay true between the two sides of a pair.
#[derive(Debug, PartialEq, Eq)]
pub struct Difference {
    /// The original, and each proven step with whether it damages the data.
    pub chain: Option<(Side, Vec<(&'static str, bool)>)>,
    pub same_value: Option<bool>,
    /// The first value that differs: how, and its type on each side.
    first_change: Option<(Change, [Option<u8>; 2])>,
    /// Set if one side is the other with characters missing: whether in several places.
    is_loss_scattered: Option<bool>,
}

/// `None` for one text, or the same one twice.
fn comparison(sides: &[Arc<Inspection>], cancel: &Cancel) -> Option<Comparison> {
    let [a, b] = sides else { return None };
    let mut comparison = Comparison::new([a, b].map(|side| Arc::clone(&side.analysis)));
    (comparison.cancel, comparison.wants_only_proof) = (cancel.clone(), true);
    (!comparison.is_identical()).then_some(comparison)
}

impl Difference {
    fn of(comparison: &Comparison) -> Result<Self, Cancelled> {
        let chain = comparison.proof()?.map(|proof| {
            (proof.from, proof.steps.iter().map(|step| (step.name(), step.is_lossy())).collect())
        });
        let same_value = comparison.same_value();
        let values = if chain.is_none() && same_value == Some(false) { comparison.values()? } else { None };
        let first_change = values.and_then(|table| table.rows.first()).map(|row| {
            let type_in =
                |side: usize, span: Span| value_type(span.of(comparison.sides[side].layout().json_text()));
            (row.change, [row.a.map(|span| type_in(0, span)), row.b.map(|span| type_in(1, span))])
        });
        let is_loss_scattered = comparison.loss()?.map(|loss| loss.is_scattered());
        Ok(Self { chain, same_value, first_change, is_loss_scattered })
    }
}

pub struct Case {
    pub reader: Reader,
    pub start: Texts,
    pub expected: Vec<Expected>,
    pub form: Option<ContractForm>,
    pub difference: Option<Difference>,
    /// The steps between the two texts of the start.
    pub chain: Option<Explanation>,
    /// The wrapper had a share in the cause, and could not be kept.
    pub lost_wrapper: bool,
    /// What weighing the readings of all trials has taken.
    pub weighing_work: usize,
    /// The last contract that was tried.
    compiled: (Bytes, Arc<Contract>),
    /// Each side as it last met its expectation, under that contract. A trial often changes only the other.
    met: [Option<Arc<Inspection>>; 2],
    /// How many `""`, `[]` and empty keys the contract has. It gains none: `{"enum":[]}` and `:int` are
    /// small, but tell nothing.
    blanks: usize,
}

fn blanks(contract: &[u8]) -> usize {
    let empty_keys = contract.split_str(",").filter(|entry| entry.starts_with(b":")).count();
    contract.find_iter("\"\"").count() + contract.find_iter("[]").count() + empty_keys
}

/// The text alone, and then with more and more of what is around it.
fn surroundings(analysis: &Analysis) -> Vec<Bytes> {
    let mut texts = vec![analysis.seen.bytes().clone()];
    if let Some(part) = analysis.part() {
        let (view, text) = (&analysis.file.decoded.view, analysis.file.decoded.view.text());
        let lines = |margin: usize| {
            let span = view.span_of_raw(part.span());
            let (start, end) = (span.start.saturating_sub(margin), text.len().min(span.end + margin));
            let start = text[..start].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
            Span::new(start, text[end..].find_byte(b'\n').map_or(text.len(), |length| end + length + 1))
        };
        let record = part.record.map(|record| view.span_of_raw(record.span));
        texts.extend(
            record.into_iter().chain([lines(0), lines(MARGIN)]).map(|span| view.slice(span).bytes().clone()),
        );
        texts.push(analysis.file.raw().clone());
    }
    texts.dedup();
    texts.retain(|text| text.len() <= LARGEST);
    texts
}

/// Each contract that a side may have broken, on its own.
fn contracts(sides: &[Arc<Inspection>]) -> Vec<(Option<ContractForm>, Bytes)> {
    let users = &sides[0].settings.contract;
    let keys = users.keys.iter().map(|keys| (Some(ContractForm::Keys), keys.to_string().into()));
    let carried = sides.iter().filter_map(|side| side.analysis.part()?.schema());
    let schemas = users.schema.iter().map(Schema::text).chain(carried).flat_map(|text| {
        [Formats::Noted, Formats::Binding].map(|formats| (Some(ContractForm::Schema(formats)), text.clone()))
    });
    keys.chain(schemas).collect()
}

/// A strict parser that is given the payload alone.
const PAST_THE_PACKAGING: Consumer = Consumer::Pipeline(Extractor::Anchored, Parser::Strict);

/// The JSON is broken, but the parser gives up earlier, at a fence or at prose, and so would prove only that.
fn stops_before_the_fault(side: &Inspection) -> bool {
    let analysis = &side.analysis;
    side.verdict().cause.is_some_and(|index| analysis.findings().list[index].kind.is_packaging())
        && side.lead_culprit().is_some_and(|lead| !lead.is_mild)
        && analysis.layout().payload().is_some_and(|payload| !payload.valid)
}

impl Reader {
    fn of(sides: &[Arc<Inspection>]) -> Result<Self, NotShared> {
        let side = sides.iter().find(|side| side.has_own_consumer()).unwrap_or(&sides[0]);
        let consumer =
            side.verdict().consumer.filter(|&own| side.has_own_consumer() || own != Consumer::DEFAULT);
        let settings = side.settings.clone();
        let is_unnamed = consumer.is_none() && settings.user_parser.is_none() && sides.len() == 1;
        let consumer =
            if is_unnamed && stops_before_the_fault(side) { Some(PAST_THE_PACKAGING) } else { consumer };
        let reader = Self { consumer, user_parser: settings.user_parser.clone(), unwrap: true, settings };
        for side in sides.iter().filter(|_| reader.user_parser.is_some()) {
            if reader.failure(side)?.is_some() {
                return Ok(reader);
            }
        }
        // What a strict parser thinks is no news to someone whose own parser is content.
        if reader.user_parser.is_some()
            && sides.len() == 1
            && consumer.is_none()
            && side.schema_errors().total == 0
        {
            return Err(NotShared::Passes("your parser accepts it".into()));
        }
        Ok(Self { user_parser: None, ..reader })
    }
}

impl Case {
    /// Of one text, or of two. Of two that have no difference to keep, the one that fails is taken.
    pub fn of(sides: &[Arc<Inspection>], cancel: &Cancel) -> Result<Self, NotShared> {
        let lacks_reply = |analysis: &Analysis| {
            analysis.file.own_error().is_some()
                && analysis.part().is_none_or(|part| matches!(part.ending, Ending::Clipped(_)))
        };
        if sides.iter().any(|side| lacks_reply(&side.analysis)) {
            return Err(NotShared::Cannot(
                "this is an error message, which does not hold the whole reply".into(),
            ));
        }
        if let [side] = sides
            && side.analysis.part().is_none()
            && side.analysis.file.has_turns()
        {
            return Err(NotShared::Cannot(
                "no reply could be read from it; --raw takes the file as it is".into(),
            ));
        }
        if sides.iter().any(|side| side.analysis.seen.len() > LARGEST) {
            return Err(NotShared::Cannot(format!("only a text of up to {} MiB is reduced", LARGEST >> 20)));
        }
        let (reader, mut wanted) = (Reader::of(sides)?, Vec::new());
        for side in sides {
            let inspection = reader.inspect(&side.analysis, &side.settings.contract);
            let failure = if side.is_judged() { reader.failure(&inspection)? } else { None };
            wanted.push(failure.map(|failure| failure.signature));
        }
        if let [None] = wanted[..] {
            return Err(why_it_passes(&sides[0]));
        }
        let has_breach = wanted.iter().flatten().any(|signature| signature.breach.is_some());
        let contracts = if has_breach { contracts(sides) } else { vec![(None, Bytes::new())] };
        let files = || sides.iter().map(|side| side.analysis.file.raw());
        let may_be_chain = sides.len() == 2
            && sides.iter().all(|side| !side.analysis.is_chosen && side.settings.tool.is_none())
            && files().map(Bytes::len).sum::<usize>() <= LARGEST_WHOLE_PAIR;
        let mut attempts = Vec::new();
        for aim in
            [Aim::Chain, Aim::SameFailure, Aim::SameComplaint].into_iter().skip(usize::from(!may_be_chain))
        {
            // Where nothing is opened, both ways give the same chain, whose search is the slow part.
            let is_wrapped = sides
                .iter()
                .any(|side| side.analysis.file.transcript.is_some() || side.analysis.file.unpacked.is_some());
            for unwrap in [true, false].into_iter().take(1 + usize::from(is_wrapped || aim != Aim::Chain)) {
                attempts.extend(contracts.iter().map(|contract| (aim, unwrap, contract)));
            }
        }
        for (aim, unwrap, contract) in attempts {
            let reader = Reader { unwrap, ..reader.clone() };
            let Some(case) = Self::start(reader, sides, &wanted, aim, contract.clone(), cancel)? else {
                continue;
            };
            match (&case.difference, aim) {
                (Some(Difference { chain: None, .. }) | None, Aim::Chain) => {}
                (None, _) if sides.len() == 2 => break,
                _ => return Ok(case),
            }
        }
        match wanted.iter().position(Option::is_some) {
            _ if sides.len() == 1 => Err(NotShared::Cannot(
                "it does not fail in the same way once it is taken out of its file".into(),
            )),
            Some(failing) => Self::of(&sides[failing..=failing], cancel),
            None => Err(NotShared::Passes(
                "neither side fails, and the two texts that were compared hold no JSON that differs".into(),
            )),
        }
    }

    /// `None` if some side has no text that meets the aim.
    fn start(
        reader: Reader,
        sides: &[Arc<Inspection>],
        wanted: &[Option<Signature>],
        aim: Aim,
        (form, contract_text): (Option<ContractForm>, Bytes),
        cancel: &Cancel,
    ) -> Result<Option<Self>, NotShared> {
        let Some(contract) = compile(form, &contract_text) else { return Ok(None) };
        let (mut start, mut expected, mut opened) = (Texts::default(), Vec::new(), Vec::new());
        'sides: for (index, (side, wanted)) in sides.iter().zip(wanted).enumerate() {
            let texts = match aim {
                Aim::Chain => vec![side.analysis.file.raw().clone()],
                Aim::SameFailure | Aim::SameComplaint => surroundings(&side.analysis),
            };
            for (rank, text) in texts.into_iter().enumerate() {
                cancel.check()?;
                let Some(inspection) = reader.open(index, &text, &contract) else { continue };
                inspection.analysis.layout().reuse_readings_of(side.analysis.layout());
                let found = Expected::of(&reader, &inspection)?;
                let is_same_text = inspection.analysis.seen.text() == side.analysis.seen.text();
                let is_met = match (aim, found.signature().zip(wanted.as_ref())) {
                    // On its own, the prose of a chat would be blamed for being no JSON.
                    _ if !side.is_judged() => rank == 0 && found.signature().is_none(),
                    (Aim::SameComplaint, Some((found, wanted))) => {
                        is_same_text && found.complaint == wanted.complaint
                    }
                    _ => is_same_text && found.signature() == wanted.as_ref(),
                };
                if is_met {
                    start[index] = text;
                    expected.push(found);
                    opened.push(inspection);
                    continue 'sides;
                }
            }
            return Ok(None);
        }
        start[CONTRACT] = contract_text.clone();
        let (comparison, blanks) = (comparison(&opened, cancel), blanks(&contract_text));
        let difference = comparison.as_ref().map(Difference::of).transpose()?;
        let chain = comparison.as_ref().map(Comparison::proof).transpose()?.flatten().cloned();
        let (lost_wrapper, compiled) = (aim == Aim::SameComplaint, (contract_text, contract));
        Ok(Some(Self {
            reader,
            start,
            expected,
            form,
            difference,
            chain,
            lost_wrapper,
            weighing_work: 0,
            compiled,
            met: [None, None],
            blanks,
        }))
    }

    /// Once the packaging is cut away, a consumer that was chosen only to get past it need not be named.
    pub fn prefer_plain_reader(&mut self, texts: &Texts, cancel: &Cancel) -> Result<(), NotShared> {
        if self.reader.consumer == Some(PAST_THE_PACKAGING) && self.reader.settings.consumer.is_none() {
            (self.reader.consumer, self.met) = (None, [None, None]);
            if self.reproduce(texts, cancel)?.is_none() {
                (self.reader.consumer, self.met) = (Some(PAST_THE_PACKAGING), [None, None]);
            }
        }
        Ok(())
    }

    /// The texts as they were judged, if they fail and differ as the start does.
    pub fn reproduce(
        &mut self,
        texts: &Texts,
        cancel: &Cancel,
    ) -> Result<Option<Vec<Arc<Inspection>>>, NotShared> {
        let is_ruled_out = |(expected, text): (&Expected, _)| expected.rules_out(&self.reader, text);
        if blanks(&texts[CONTRACT]) > self.blanks || self.expected.iter().zip(texts).any(is_ruled_out) {
            return Ok(None);
        }
        if self.compiled.0 != texts[CONTRACT] {
            let Some(contract) = compile(self.form, &texts[CONTRACT]) else { return Ok(None) };
            (self.compiled, self.met) = ((texts[CONTRACT].clone(), contract), [None, None]);
        }
        let mut sides = Vec::new();
        for (index, expected) in self.expected.iter().enumerate() {
            // The user's parser is asked anew, since it may not always say the same.
            let is_same = |met: &Arc<Inspection>| {
                self.reader.user_parser.is_none() && *met.analysis.file.raw() == texts[index]
            };
            let inspection = match self.met[index].clone().filter(is_same) {
                Some(known) => known,
                None => {
                    let Some(opened) = self.reader.open(index, &texts[index], &self.compiled.1) else {
                        return Ok(None);
                    };
                    let is_met = expected.is_met_by(&self.reader, &opened)?;
                    self.weighing_work += opened.analysis.layout().weighing_work();
                    if !is_met {
                        return Ok(None);
                    }
                    opened
                }
            };
            self.met[index] = Some(Arc::clone(&inspection));
            sides.push(inspection);
        }
        if comparison(&sides, cancel).as_ref().map(Difference::of).transpose()? != self.difference {
            return Ok(None);
        }
        self.blanks = blanks(&texts[CONTRACT]);
        Ok(Some(sides))
    }
}

/// What a start must have of the original, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    /// The two whole files, for the steps between them.
    Chain,
    SameFailure,
    SameComplaint,
}

fn why_it_passes(side: &Inspection) -> NotShared {
    let (analysis, consumer) = (&side.analysis, super::plain_name(side.verdict().consumer));
    if analysis.file.unread().any(|unread| unread.fails) {
        return NotShared::Cannot(
            "no reply fails, but a part of the file was not read; --raw takes it as it is".into(),
        );
    }
    NotShared::Passes(match (side.is_judged(), analysis.part()) {
        (false, Some(part)) => format!("the {} was not meant to be JSON", part.noun()),
        _ if analysis.file.own_error().is_some() => {
            format!("{consumer} accepts the reply that the error quotes")
        }
        _ => format!("{consumer} accepts it"),
    })
}
