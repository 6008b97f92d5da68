//! The smallest text that fails in the same way, with the user's words replaced.
//!
//! ```text
//! case ─────► draft ─► reduce, replace ─► Share
//! what must   tokens   each change is     judged once more, and
//! stay true            tried on the case  told only from the result
//! ```
//!
//! Nothing in a [`Share`] is taken from the original's report, so no message can carry its words along.

mod case;
mod command;
mod cut_candidates;
mod draft;
mod failure;
mod reduce;
mod replace;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;

pub use case::ContractForm;

use crate::consumer::{Consumer, Parser};
use crate::explain::{Explanation, Step};
use crate::report::{Answer, Inspection, PairReport};
use crate::source::{Cancel, Cancelled, View, decode};
use case::Case;
use draft::{CONTRACT, Draft, Texts};
use failure::Failure;
use reduce::{Budget, Reducer, Tried};
use replace::Inputs;

/// How many trials there may be.
#[derive(Clone, Copy)]
struct Trials {
    cutting: usize,
    replacing: usize,
}

const TRIALS: Trials = Trials { cutting: 8000, replacing: 8000 };
/// Each trial of a pair searches for the steps between its two texts.
const TRIALS_OF_A_PAIR: Trials = Trials { cutting: 2000, ..TRIALS };
/// Each trial starts the user's parser.
const TRIALS_OF_A_COMMAND: Trials = Trials { cutting: 1000, replacing: 1000 };
/// Together they may hold this many bytes, and [`PASSES`] times the start's.
const BYTES: usize = 16 << 20;
const PASSES: usize = 32;
/// Weighing their readings takes a pass for each slip that is tried. It gets the larger of these two.
const WEIGHING_WORK: usize = 176 << 20;
const WEIGHING_PASSES: usize = 2304;
/// Replacing a word can make room for another cut, and a cut can free a word.
const ROUNDS: usize = 4;

#[derive(Debug)]
pub struct Share {
    /// One, or the two sides of a pair.
    pub texts: Vec<SharedText>,
    pub contract: Option<(ContractForm, Bytes)>,
    /// `None` for a strict parser that the user did not name.
    pub consumer: Option<Consumer>,
    /// The command of `--run` was the judge. It is never named, since it may hold a path.
    pub is_user_parser: bool,
    /// The texts fail in this way only if no wrapper is opened.
    pub is_raw: bool,
    /// Of a pair: how the two differ, and the steps that were replayed.
    pub difference: Option<Answer>,
    pub chain: Option<Explanation>,
    /// Both sides of a pair hold valid JSON, so their values were compared.
    are_both_valid: bool,
    /// All that is left of the inputs, but for ASCII punctuation and white space.
    pub kept: Vec<Bytes>,
    /// Sentences on bounds that were reached, and on what could not be done as asked.
    pub limits: Vec<String>,
}

#[derive(Debug)]
pub struct SharedText {
    pub bytes: Bytes,
    /// `None` for the side of a pair that passes.
    pub fault: Option<Fault>,
}

#[derive(Debug)]
pub struct Fault {
    /// A finding's kind; `schema`; or `consumer` if no finding is to blame.
    pub kind: &'static str,
    /// Safe to print.
    pub description: String,
    /// What the consumer says of the reproducer. `None` where the user's parser says something of its own.
    pub message: Option<String>,
    /// The message is the contract's, and not the consumer's.
    pub is_of_contract: bool,
}

impl Fault {
    fn of(side: &Inspection, Failure { signature, message, is_of_contract, .. }: Failure) -> Self {
        let kind = signature.cause;
        let culprit = side.lead_culprit().into_iter().chain(side.culprits()).find(|one| one.kind == kind);
        let mut description =
            culprit.map_or("no fault of the text explains it", |one| &one.message).to_owned();
        let is_the_models_message = signature.stopped_by.is_some() && message.is_some();
        if let Some(stop) = side.earlier_obstacle(side.verdict()).filter(|_| is_the_models_message) {
            description +=
                &format!(". The message is about another fault, which is met first: {}", stop.message);
        }
        Self { kind, description, message, is_of_contract }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum NotShared {
    #[error("Nothing to share: {0}.")]
    Passes(String),
    #[error("cannot share it: {0}")]
    Cannot(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

fn plain_name(consumer: Option<Consumer>) -> &'static str {
    match consumer.unwrap_or(Consumer::DEFAULT) {
        Consumer::Pipeline(_, Parser::Strict) => "a strict parser",
        Consumer::Pipeline(_, parser) => parser.plain_name(),
        Consumer::Framework(framework) => framework.plain_name(),
    }
}

/// A draft that is as small and as anonymous as it gets, and whether cutting was stopped by its budget.
type Reduced = (Draft, bool);

/// The texts, with the chain's result made anew from its original.
fn replayed(chain: &Explanation, texts: &Texts) -> Texts {
    let mut texts = texts.clone();
    texts[chain.from.other().index()] = chain.after(chain.steps.len(), &texts[chain.from.index()]);
    texts
}

/// `complete` makes the texts to be judged from those of the draft.
fn reduce(
    case: &mut Case,
    draft: Draft,
    complete: impl Fn(&Texts) -> Texts,
    inputs: &Inputs,
    trials: Trials,
    cancel: &Cancel,
) -> Result<Reduced, NotShared> {
    let mut trouble = None;
    let mut predicate = |texts: &Texts| {
        let before = case.weighing_work;
        let holds = trouble.is_none()
            && case
                .reproduce(&complete(texts), cancel)
                .map_err(|error| trouble = Some(error))
                .is_ok_and(|sides| sides.is_some());
        Tried { holds, weighing_work: case.weighing_work - before }
    };
    let size = draft.texts().iter().map(Bytes::len).sum::<usize>();
    let weighing_work = WEIGHING_WORK.max(size.saturating_mul(WEIGHING_PASSES));
    let mut cutting = Budget { trials: trials.cutting, bytes: BYTES + PASSES * size, weighing_work };
    // Words are replaced in what cutting has left, which is seldom much.
    let replacing = Budget { trials: trials.replacing, weighing_work: weighing_work / 4, ..cutting };
    let mut reducer = Reducer::new(draft, &mut predicate, cancel);
    let mut was_cut_short = false;
    for round in 0..ROUNDS {
        let before = reducer.draft.tokens.clone();
        (reducer.budget, reducer.is_spent) = (cutting, was_cut_short);
        reducer.shorten_stand_ins(inputs);
        reducer.shrink();
        (cutting, was_cut_short) = (reducer.budget, reducer.is_spent);
        if round > 0 && reducer.draft.tokens == before {
            break;
        }
        (reducer.budget, reducer.is_spent) = (replacing, false);
        reducer.replace_words(inputs);
        cancel.check()?;
        if reducer.is_spent && round == 0 {
            let why =
                "the bound on trials was reached before it was settled which of its words can be replaced";
            return Err(NotShared::Cannot(why.into()));
        }
    }
    let draft = reducer.draft;
    trouble.map_or(Ok((draft, was_cut_short)), Err)
}

impl Share {
    /// Of one text, or of a pair.
    pub fn of(sides: &[Arc<Inspection>], cancel: &Cancel) -> Result<Self, NotShared> {
        let trials = match sides {
            _ if sides[0].settings.user_parser.is_some() => TRIALS_OF_A_COMMAND,
            [_, _] => TRIALS_OF_A_PAIR,
            _ => TRIALS,
        };
        Self::within(sides, trials, cancel)
    }

    fn within(sides: &[Arc<Inspection>], trials: Trials, cancel: &Cancel) -> Result<Self, NotShared> {
        let mut case = Case::of(sides, cancel)?;

        let own = sides.iter().flat_map(|side| [&side.analysis.file.decoded, &side.analysis.text]);
        let inputs =
            Inputs(own.map(|text| text.view.bytes()).chain([&case.start[CONTRACT]]).cloned().collect());
        // Two unrelated replies are cut each on its own.
        let is_aligned =
            case.difference.as_ref().is_some_and(|two| two.chain.is_some() || two.same_value.is_some());
        // A trial in which no chain is found is slow, and where a step respells the text that is most of
        // them, unless the step is replayed. A local step holds no text or offset, so replaying is enough.
        let is_local = |step: &Step| step.traits().is_local;
        let mut chain = case.chain.take().filter(|chain| chain.steps.iter().any(is_local));
        let (mut texts, mut ours) = (case.start.clone(), Vec::new());
        if let Some(mixed) = chain.take_if(|chain| !chain.steps.iter().all(is_local)) {
            let draft = Draft::of(&texts, false, cancel)?.without(mixed.from.other());
            let (draft, _) =
                reduce(&mut case, draft, |texts| replayed(&mixed, texts), &inputs, trials, cancel)?;
            texts = replayed(&mixed, &draft.texts());
            // The next draft takes these stand-ins, and their respellings, for the user's words.
            let needed = inputs.kept_in(&draft);
            let is_theirs = |piece: &[u8]| {
                inputs.0.iter().chain(&needed).any(|text| memchr::memmem::find(text, piece).is_some())
            };
            let pieces: BTreeSet<&[u8]> = texts.iter().flat_map(|text| draft::pieces(text)).collect();
            ours.extend(pieces.into_iter().filter(|piece| !is_theirs(piece)).map(Bytes::copy_from_slice));
        }
        let mut draft = Draft::of(&texts, is_aligned && chain.is_none(), cancel)?;
        let (mut kept, mut was_cut_short) = (Vec::new(), false);
        if chain.is_none() {
            (draft, was_cut_short) = reduce(&mut case, draft, Texts::clone, &inputs, trials, cancel)?;
            (texts, kept) = (draft.texts(), inputs.kept_in(&draft));
            if case.difference.as_ref().is_some_and(|two| two.chain.is_some()) {
                chain = Self::proven(&mut case, &texts, cancel)?.chain;
            }
        }
        // Where a step respells a word, as `é` to `\u00e9`, it can be replaced only by replaying the step.
        if let Some(chain) = chain {
            let (to, one_side) = (chain.from.other().index(), draft.without(chain.from.other()));
            (draft, was_cut_short) =
                reduce(&mut case, one_side, |texts| replayed(&chain, texts), &inputs, trials, cancel)?;
            texts = replayed(&chain, &draft.texts());
            let result = decode(&View::raw(texts[to].clone())).view;
            let words: Vec<&[u8]> = draft::pieces(result.text()).chain(draft::pieces(&texts[to])).collect();
            // What a step adds, such as a banner, is as it was.
            kept.retain(|word| words.iter().any(|own| memchr::memmem::find(own, word).is_some()));
            let more: Vec<Bytes> =
                inputs.kept_in(&draft).into_iter().filter(|word| !kept.contains(word)).collect();
            kept.extend(more);
        }
        kept.retain(|word| !ours.contains(word));
        case.prefer_plain_reader(&texts, cancel)?;
        let share = Self::proven(&mut case, &texts, cancel)?;
        let has_unmatched_error = sides[0].settings.error.is_some()
            && !share.is_user_parser
            && sides.iter().all(|side| {
                side.error_match()
                    .is_none_or(|found| found.outcome.is_none() || found.preprocessing.is_some())
            });
        let limits = [
            (
                share.texts.len() < sides.len(),
                "The two sides have no difference that could be kept, so only the one that fails is shared.",
            ),
            (
                share.keeps_only_failures(),
                "No known steps connect the two, so how else they differ is not kept.",
            ),
            (
                sides.len() == 2
                    && sides.iter().map(|side| side.analysis.file.raw().len()).sum::<usize>()
                        > case::LARGEST_WHOLE_PAIR,
                "Files over 2 MiB together are not searched for steps that turn one into the other, so only the parts that differ are shared.",
            ),
            (was_cut_short, "Cutting stopped at its bound, so a smaller text may exist."),
            (case.lost_wrapper, "Its wrapper could not be kept, so the cause is that of the text alone."),
            (
                has_unmatched_error,
                "No consumer gives the pasted error on these bytes as they are, so this may be another failure.",
            ),
        ];
        let limits =
            limits.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words.into()).collect();
        Ok(Self { kept, limits, ..share })
    }

    /// Runs the consumer on the result once more, and reports on that run.
    fn proven(case: &mut Case, texts: &Texts, cancel: &Cancel) -> Result<Self, NotShared> {
        let unsteady = || NotShared::Cannot("the same text did not fail in the same way twice".into());
        let sides = case.reproduce(texts, cancel)?.ok_or_else(unsteady)?;
        let mut shared = Vec::new();
        for (side, bytes) in sides.iter().zip(texts) {
            let fault = case.reader.failure_if_judged(side)?.map(|failure| Fault::of(side, failure));
            shared.push(SharedText { bytes: bytes.clone(), fault });
        }
        let pair = <[_; 2]>::try_from(sides).ok().map(PairReport::new);
        Ok(Self {
            texts: shared,
            contract: case.form.map(|form| (form, texts[CONTRACT].clone())),
            consumer: case.reader.consumer,
            is_user_parser: case.reader.user_parser.is_some(),
            are_both_valid: case.difference.as_ref().is_some_and(|two| two.same_value.is_some()),
            is_raw: !case.reader.unwrap,
            difference: pair.as_ref().map(|pair| pair.answer().cloned()).transpose()?,
            chain: pair.as_ref().map(|pair| pair.comparison.proof()).transpose()?.flatten().cloned(),
            kept: Vec::new(),
            limits: Vec::new(),
        })
    }

    /// Who judged it, for a sentence. The command has the exact name.
    pub fn consumer_name(&self) -> &'static str {
        if self.is_user_parser { "your own parser" } else { plain_name(self.consumer) }
    }

    /// Of a pair with neither a chain nor two values to compare, nothing is kept but how each side fails.
    pub fn keeps_only_failures(&self) -> bool {
        self.texts.len() == 2 && self.chain.is_none() && !self.are_both_valid
    }

    /// Each text and the schema, with the name that it is saved under if `stem.extension` is asked for.
    pub fn files(&self, path: &std::path::Path) -> Vec<(std::path::PathBuf, Bytes)> {
        let extension = path.extension().map_or(String::new(), |own| format!(".{}", own.to_string_lossy()));
        let texts = self.texts.iter().zip(["a", "b"]).map(|(text, side)| match self.texts.len() {
            1 => (path.to_owned(), text.bytes.clone()),
            _ => (path.with_extension(format!("{side}{extension}")), text.bytes.clone()),
        });
        let schema = self.contract.iter().filter(|(form, _)| *form != ContractForm::Keys);
        texts.chain(schema.map(|(_, schema)| (path.with_extension("schema.json"), schema.clone()))).collect()
    }
}
