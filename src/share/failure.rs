//! What it means for one text to fail in the same way as another.

use std::collections::BTreeSet;
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use bstr::ByteSlice;
use bytes::Bytes;
use memchr::memmem;

use super::NotShared;
use crate::consumer::{Closeness, Consumer, ConsumerInput, Extractor, match_error};
use crate::diagnose::Contract;
use crate::error_text::ErrorText;
use crate::finding::{Finding, Kind};
use crate::json::strict;
use crate::json::syntax::TokenKind;
use crate::json::tolerant::{self, CutIn};
use crate::report::{
    Analysis, FileReport, InputFile, Inspection, LIST_LIMIT, OpenOptions, Settings, UserOutcome, UserParser,
};
use crate::source::{RawOffset, Source, char_at, visible};
use crate::transcript::Wrapper;

/// The cause where no finding is to blame.
const NO_FINDING: &str = "consumer";

/// Who reads every trial, and how.
#[derive(Clone, Debug)]
pub struct Reader {
    /// `None` for a strict parser that the user did not name.
    pub consumer: Option<Consumer>,
    /// If set, its verdict is the one that counts.
    pub user_parser: Option<Arc<dyn UserParser>>,
    pub unwrap: bool,
    /// The user's, for what else they say.
    pub settings: Settings,
}

/// All that must stay the same. It holds nothing that depends on a position or a word of the text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// The kind that a report leads with.
    pub cause: &'static str,
    /// The kind at which the consumer stopped, which may be a fence before the real fault.
    pub stopped_by: Option<Kind>,
    pub complaint: Option<String>,
    /// The punctuation or invisible character at the stop; `x` for any other.
    stopped_at: Option<char>,
    /// The culprit lies in a key.
    is_in_key: bool,
    /// For a text that is cut off: whether in a key, a string, a word or between values.
    cut_in: Option<Discriminant<CutIn>>,
    /// The comment that is to blame takes the closing bracket with it.
    hides_the_end: bool,
    /// The rule of the contract that is broken, how deep, and by what type of value.
    pub breach: Option<(String, usize, u8)>,
    /// What the wrapper says about a text that is cut or missing.
    ending: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub signature: Signature,
    /// The words of a parser that we model, or the contract's. They may quote the text.
    pub message: Option<String>,
    /// The message is the contract's.
    pub is_of_contract: bool,
    /// The words of the user's parser, if we do not know them. They are compared and never shown.
    unknown_words: BTreeSet<String>,
}

impl Reader {
    pub fn inspect(&self, analysis: &Arc<Analysis>, contract: &Arc<Contract>) -> Inspection {
        Inspection::new(Arc::clone(analysis), self.settings_with(contract))
    }

    fn settings_with(&self, contract: &Arc<Contract>) -> Settings {
        let (contract, schemas) = (Arc::clone(contract), Arc::clone(&self.settings.schemas));
        Settings { consumer: self.consumer, contract, schemas, ..Settings::default() }
    }

    /// Opens the bytes as `inspect` would, so that what is proven here is what its reader will see.
    /// `None` if they are packed: the words in base64 or gzip cannot be seen, and so not replaced.
    pub fn open(&self, side: usize, bytes: &Bytes, contract: &Arc<Contract>) -> Option<Arc<Inspection>> {
        let options = OpenOptions { unwrap: self.unwrap, ..OpenOptions::default() };
        let file = InputFile::open(Source::new(["A", "B"][side], bytes.clone()), options).ok()?;
        let is_packed = file.unpacked.is_some() || file.parts().iter().any(|part| part.view.is_unpacked());
        // What is told of a short result is all that `inspect` would say. A long text is only on the way there.
        const SHORT: usize = 256;
        let settings = Settings { skips_rival_readings: bytes.len() > SHORT, ..self.settings_with(contract) };
        let report = FileReport::new(Arc::new(file), settings, None, LIST_LIMIT);
        (!is_packed).then(|| Arc::clone(report.inspection()))
    }

    /// `None` if the text passes.
    pub fn failure(&self, inspection: &Inspection) -> Result<Option<Failure>, NotShared> {
        match &self.user_parser {
            Some(parser) => Failure::under_user_parser(inspection, &**parser),
            None => Ok(Failure::under_model(inspection)),
        }
    }

    /// Prose that nobody asked to be JSON does not fail.
    pub fn failure_if_judged(&self, inspection: &Inspection) -> Result<Option<Failure>, NotShared> {
        if inspection.is_judged() { self.failure(inspection) } else { Ok(None) }
    }
}

/// The first byte of a JSON value, which is `0` for every number and `t` for either truth.
pub fn value_type(value: &[u8]) -> u8 {
    match value.first() {
        Some(b'-' | b'0'..=b'9') => b'0',
        Some(b'f') => b't',
        first => first.copied().unwrap_or_default(),
    }
}

fn is_in_key(analysis: &Analysis, culprit: RawOffset) -> bool {
    let at = analysis.text.view.offset_of_raw(culprit);
    // A spare quote stands beside its key, and not in it.
    let reach = usize::from(analysis.text.view.text().get(at) == Some(&b'"'));
    let mut near = analysis
        .syntax()
        .walk_from(at.saturating_sub(reach))
        .take_while(|token| token.span.start <= at + reach);
    near.any(|token| token.kind == TokenKind::Key)
}

fn cut_in(analysis: &Analysis) -> Option<Discriminant<CutIn>> {
    let (text, payload) = (analysis.layout().json_text(), analysis.layout().payload()?);
    Some(discriminant(&tolerant::read(&text[..payload.limit], payload.span.start, 0, &mut ()).cut?.inside))
}

impl Failure {
    fn under_model(inspection: &Inspection) -> Option<Self> {
        let (analysis, verdict, lead) =
            (&inspection.analysis, inspection.verdict(), inspection.lead_culprit());
        let breach = inspection.schema_errors().listed.first();
        let breach = breach.filter(|_| verdict.accepted || lead.is_some_and(|lead| lead.breaks_contract));
        let is_api_error = analysis.part().is_some_and(|part| part.api_error().is_some());
        if verdict.accepted && !verdict.value_differs && !is_api_error && breach.is_none() {
            return None;
        }
        let stopped_by = verdict.cause.map(|index| analysis.findings().list[index].kind);
        let is_blameless = stopped_by.is_none() && breach.is_none() && !is_api_error;
        let cause = lead.filter(|_| !is_blameless).map_or(NO_FINDING, |lead| lead.kind);
        let is_about_ending =
            [Kind::Truncated, Kind::Empty, Kind::NoJson, Kind::UnclosedFence, Kind::ApiError]
                .iter()
                .any(|kind| kind.name() == cause);
        let ending = analysis.part().map(|part| &part.ending).filter(|ending| ending.is_abnormal());
        let found =
            verdict.stop.and_then(|at| char_at(analysis.seen.text(), analysis.seen.offset_of_raw(at)));
        let is_telling =
            |&found: &char| (found.is_ascii() && !found.is_alphanumeric()) || visible::is_invisible(found);
        let signature = Signature {
            cause,
            stopped_by,
            complaint: analysis.consumer_input().complaint(verdict.consumer?),
            stopped_at: found.map(|found| Some(found).filter(is_telling).unwrap_or('x')),
            is_in_key: lead.is_some_and(|lead| !is_blameless && is_in_key(analysis, lead.span.start)),
            cut_in: (cause == Kind::Truncated.name()).then(|| cut_in(analysis)).flatten(),
            hides_the_end: cause == Kind::Comment.name()
                && analysis.findings().list.iter().any(Finding::hides_the_end),
            breach: breach.map(|breach| {
                let value_type = value_type(breach.span.of(analysis.layout().json_text()));
                (breach.rule.clone(), breach.pointer.matches('/').count(), value_type)
            }),
            ending: ending.filter(|_| is_about_ending).map(|ending| ending.name()),
        };
        let returned = verdict.returned.as_ref().map(|returned| format!("returns {returned}"));
        let message = verdict.message.clone().or(breach.map(|breach| breach.sentence())).or(returned);
        // In the place of an API's error there is no reply, and so no parser's opinion of one.
        let message = message.filter(|_| !is_api_error);
        let is_of_contract = verdict.message.is_none() && breach.is_some();
        Some(Self { signature, message, is_of_contract, unknown_words: BTreeSet::new() })
    }

    fn under_user_parser(
        inspection: &Inspection,
        parser: &dyn UserParser,
    ) -> Result<Option<Self>, NotShared> {
        let (analysis, input) = (&inspection.analysis, inspection.analysis.consumer_input());
        let run = parser.run(input.text()).map_err(|error| NotShared::Cannot(error.to_string()))?;
        let (message, output) = match run {
            UserOutcome::Accepted(_) => return Ok(None),
            UserOutcome::Rejected { message, output } => (message, output),
            UserOutcome::Stopped(why) => return Err(NotShared::Cannot(format!("your parser {why}"))),
        };
        let like = match_error(input, &ErrorText::of(&output), Consumer::DEFAULT);
        let known = like.outcome.filter(|_| like.closeness == Closeness::Exact);
        let stopped_by = known.as_ref().and_then(|outcome| analysis.evidence().cause(outcome));
        let stopped_by = stopped_by.map(|index| analysis.findings().list[index].kind);
        let fault = inspection.lead_culprit().filter(|lead| !lead.is_mild && !inspection.verdict().accepted);
        let signature = Signature {
            cause: stopped_by.map(Kind::name).or(fault.map(|lead| lead.kind)).unwrap_or(NO_FINDING),
            complaint: known.as_ref().and_then(|outcome| input.complaint(outcome.consumer)),
            ..Signature::default()
        };
        let words = message.split(|letter: char| !letter.is_alphabetic());
        let unknown_words =
            words.filter(|word| known.is_none() && !word.is_empty()).map(str::to_owned).collect();
        Ok(Some(Self {
            signature,
            message: known.and_then(|outcome| outcome.message),
            is_of_contract: false,
            unknown_words,
        }))
    }

    /// Two messages that we do not know are alike if they differ only in what each quotes of its text.
    fn is_like(&self, text: &[u8], other: &Self, other_text: &[u8]) -> bool {
        let only_quotes = |one: &Self, text: &[u8], other: &Self| {
            let mut extra = one.unknown_words.difference(&other.unknown_words);
            extra.all(|word| memmem::find(text, word.as_bytes()).is_some())
        };
        self.signature == other.signature
            && only_quotes(self, text, other)
            && only_quotes(other, other_text, self)
    }
}

/// What is asked of every trial of one side.
pub struct Expected {
    /// `None` for the side of a pair that passes.
    pub failure: Option<Failure>,
    text: Bytes,
    /// A trial may lose other faults, but gains none.
    kinds: BTreeSet<Kind>,
    /// The innermost wrapper, and whether it came as a stream. `None` for a bare text.
    pub wrapper: Option<(Option<Wrapper>, bool)>,
    is_valid_json: bool,
    /// Our reader forgives a broken wrapper, and other readers do not, so a trial gains no new sort of line.
    line_forms: Option<BTreeSet<LineForm>>,
    unread: usize,
    oddities: BTreeSet<Oddity>,
}

/// What makes a text smaller, and would send its reader the wrong way unless the original had it too.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Oddity {
    NoPayload,
    MalformedFence,
    EmptyKey,
    HalfOfCrlf,
}

fn oddities(analysis: &Analysis) -> BTreeSet<Oddity> {
    let (layout, text) = (analysis.layout(), analysis.text.view.text());
    let has_empty_key = ["\"\":", "'':"].iter().any(|key| text.contains_str(key));
    let has_lone_return = text.find_iter("\r").any(|at| text.get(at + 1) != Some(&b'\n'));
    let all = [
        (Oddity::NoPayload, layout.payload().is_none()),
        (Oddity::MalformedFence, layout.fences.iter().any(|fence| !fence.standard)),
        (Oddity::EmptyKey, has_empty_key),
        (Oddity::HalfOfCrlf, has_lone_return),
    ];
    all.into_iter().filter_map(|(oddity, is_there)| is_there.then_some(oddity)).collect()
}

fn kinds(analysis: &Analysis) -> BTreeSet<Kind> {
    analysis.findings().list.iter().map(|finding| finding.kind).collect()
}

fn wrapper(analysis: &Analysis) -> Option<(Option<Wrapper>, bool)> {
    let wrappers = analysis.part().map_or(&[][..], |part| &part.wrappers);
    let is_wrapped = analysis.part().is_some() || analysis.file.has_turns() || analysis.file.is_bare_error();
    is_wrapped.then(|| (wrappers.last().copied(), wrappers.contains(&Wrapper::Stream)))
}

/// How an object stands on a line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LineForm {
    is_valid: bool,
    follows_data: bool,
    precedes_blank_line: bool,
}

fn line_forms(text: &[u8]) -> BTreeSet<LineForm> {
    let next_lines = text.lines().skip(1).map(Some).chain([None]);
    let form = |(line, next): (&[u8], Option<&[u8]>)| {
        let (before, object) = line.split_at(line.find_byte(b'{')?);
        Some(LineForm {
            is_valid: strict::is_valid(object),
            follows_data: before.ends_with(b"data: "),
            precedes_blank_line: next.is_some_and(<[u8]>::is_empty),
        })
    };
    text.lines().zip(next_lines).filter_map(form).collect()
}

impl Expected {
    pub fn of(reader: &Reader, inspection: &Inspection) -> Result<Self, NotShared> {
        let analysis = &inspection.analysis;
        let is_valid_json = strict::is_valid(analysis.file.raw());
        Ok(Self {
            failure: reader.failure_if_judged(inspection)?,
            text: analysis.text.view.bytes().clone(),
            kinds: kinds(analysis),
            wrapper: wrapper(analysis),
            is_valid_json,
            line_forms: wrapper(analysis).filter(|_| !is_valid_json).map(|_| line_forms(analysis.file.raw())),
            unread: analysis.file.unread().count(),
            oddities: oddities(analysis),
        })
    }

    pub fn signature(&self) -> Option<&Signature> {
        self.failure.as_ref().map(|failure| &failure.signature)
    }

    /// A quick look, which spares most trials their analysis.
    pub fn rules_out(&self, reader: &Reader, bytes: &Bytes) -> bool {
        let consumer = reader.consumer.unwrap_or(Consumer::DEFAULT);
        let needs_bytes_only = self.wrapper.is_none()
            && reader.user_parser.is_none()
            && !matches!(consumer, Consumer::Pipeline(Extractor::Anchored, _));
        let complaint = || ConsumerInput::new(bytes.clone(), None).complaint(consumer);
        (self.is_valid_json && !strict::is_valid(bytes))
            || self.line_forms.as_ref().is_some_and(|forms| !line_forms(bytes).is_subset(forms))
            || (needs_bytes_only
                && complaint().as_ref() != self.signature().and_then(|own| own.complaint.as_ref()))
    }

    pub fn is_met_by(&self, reader: &Reader, inspection: &Inspection) -> Result<bool, NotShared> {
        let analysis = &inspection.analysis;
        if wrapper(analysis) != self.wrapper
            || analysis.file.unread().count() > self.unread
            || !oddities(analysis).is_subset(&self.oddities)
            || !kinds(analysis).is_subset(&self.kinds)
        {
            return Ok(false);
        }
        let failure = reader.failure_if_judged(inspection)?;
        Ok(match (&self.failure, failure) {
            (Some(own), Some(other)) => own.is_like(&self.text, &other, analysis.text.view.text()),
            (own, other) => own.is_none() && other.is_none(),
        })
    }
}
