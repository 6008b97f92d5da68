//! What the user asks of a transcript, and what follows from that for each part.

use std::sync::{Arc, PoisonError, RwLock};

use bytes::Bytes;
use foldhash::HashMap;

use super::{Analysis, Status, UserParser};
use crate::consumer::{Consumer, Extractor, Framework, Outcome, Parser};
use crate::diagnose::{Contract, Formats, Misfits, Schema, SchemaErrors, misfits};
use crate::json::{skip_whitespace, strict};
use crate::shape::Markup;
use crate::source::Span;
use crate::transcript::{Ending, Expectation, Part, is_mostly_json, plainly_attempts_json};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The one that the user named.
    pub consumer: Option<Consumer>,
    /// The command's own default, if that is not a strict parser.
    pub usual_consumer: Option<Consumer>,
    pub contract: Arc<Contract>,
    /// Only this tool's calls are judged.
    pub tool: Option<String>,
    /// An error line or traceback whose consumer is to be found.
    pub error: Option<String>,
    pub user_parser: Option<Arc<dyn UserParser>>,
    pub schemas: Arc<FileSchemas>,
    /// Only the kind of a cause is wanted, so readings other than the likeliest are not sought.
    pub skips_rival_readings: bool,
    /// No cause's place will be printed, and finding one in a record's string takes long.
    pub skips_places: bool,
}

/// `Err` says why a schema cannot be used.
type Compiled = Result<Arc<Contract>, Arc<str>>;

/// The schemas that files carry, each compiled once.
#[derive(Debug, Default)]
pub struct FileSchemas {
    has_binding_formats: bool,
    compiled: RwLock<HashMap<Bytes, Compiled>>,
}

impl FileSchemas {
    pub fn new(has_binding_formats: bool) -> Self {
        Self { has_binding_formats, ..Self::default() }
    }

    pub fn of(&self, part: &Part) -> Option<Compiled> {
        /// A survey may meet a new schema in every record, and must not keep them all.
        const KEPT: usize = 4096;
        let text = part.schema()?;
        if let Some(known) = self.compiled.read().unwrap_or_else(PoisonError::into_inner).get(text) {
            return Some(known.clone());
        }
        let formats = if self.has_binding_formats { Formats::Binding } else { Formats::Noted };
        let schema = Schema::from_json(text, formats).map_err(Arc::from);
        let contract = schema.map(|schema| Arc::new(Contract { keys: None, schema: Some(schema) }));
        let mut compiled = self.compiled.write().unwrap_or_else(PoisonError::into_inner);
        if compiled.len() >= KEPT {
            compiled.clear();
        }
        compiled.insert(Bytes::copy_from_slice(text), contract.clone());
        Some(contract)
    }
}

impl Settings {
    /// A blank text takes the last error back.
    pub fn with_error(self, text: &str) -> Self {
        Self { error: (!text.trim().is_empty()).then(|| text.to_owned()), ..self }
    }

    /// Forgets any error, since the consumer that prints it would win.
    pub fn with_consumer(self, name: &str) -> Result<Self, String> {
        Ok(Self { consumer: Some(name.trim().parse()?), error: None, ..self })
    }

    /// Who reads a reply.
    pub fn reader(&self) -> Consumer {
        self.consumer.or(self.usual_consumer).unwrap_or(Consumer::DEFAULT)
    }

    /// Whether `--tool` leaves a part in.
    pub fn includes(&self, part: &Part) -> bool {
        self.tool.as_deref().is_none_or(|tool| part.role.is_call() && part.tool.as_deref() == Some(tool))
    }

    /// The status of a part that is not judged; `None` if it is.
    pub fn exemption(&self, part: &Part) -> Option<Status> {
        let is_asked_for = self.consumer.is_some() || !self.contract.is_empty();
        let is_judged = match part.expectation {
            _ if !self.includes(part) || part.ending == Ending::Unfinished => return Some(Status::Unjudged),
            Expectation::Never => return Some(Status::Unjudged),
            Expectation::Json => true,
            Expectation::Prompted => {
                is_asked_for || plainly_attempts_json(part.text()) || is_mostly_json(part.text())
            }
            Expectation::Chat => is_asked_for || plainly_attempts_json(part.text()),
            Expectation::BesideCalls => plainly_attempts_json(part.text()),
        };
        (!is_judged && !leaves_call_in_text(part)).then_some(Status::Prose)
    }

    /// Who reads this text. A call's arguments go to the parser whole, and so does an array where the
    /// user named no extractor that would look for braces in it.
    pub fn consumer_of(&self, analysis: &Analysis) -> Consumer {
        let text = analysis.seen.text();
        let is_array = || text.get(skip_whitespace(text, 0)) == Some(&b'[') && strict::is_valid(text);
        let parser = match self.reader() {
            Consumer::Pipeline(Extractor::FenceOrBraces, parser) if self.consumer.is_none() && is_array() => {
                parser
            }
            reader if !analysis.part().is_some_and(|part| part.role.is_arguments()) => return reader,
            Consumer::Pipeline(_, parser) => parser,
            Consumer::Framework(Framework::Instructor | Framework::PydanticAi) => Parser::Pydantic,
            Consumer::Framework(_) => Parser::Python313,
        };
        Consumer::Pipeline(Extractor::Whole, parser)
    }

    /// Whether the user or the file holds this text to a contract.
    pub fn has_contract(&self, part: Option<&Part>) -> bool {
        !self.contract.is_empty()
            || part.and_then(|part| self.schemas.of(part)).is_some_and(|schema| schema.is_ok())
    }

    /// The contract that settles how a broken text is read: the user's, or else the file's own.
    pub fn contract_of(&self, part: Option<&Part>) -> Arc<Contract> {
        let own = part.filter(|_| self.contract.is_empty()).and_then(|part| self.schemas.of(part)?.ok());
        own.unwrap_or_else(|| Arc::clone(&self.contract))
    }

    /// The ways in which what the consumer returns breaks the contracts, in offsets of the analysis's text.
    pub fn breaches(&self, analysis: &Analysis, outcome: &Outcome) -> SchemaErrors {
        let Some(value) = outcome.value.filter(|_| self.has_contract(analysis.part())) else {
            return SchemaErrors::default();
        };
        let is_decoded = !std::ptr::eq(analysis.seen.text(), analysis.text.view.text());
        // The anchored extractor also takes off the marks of a block quote.
        if matches!(outcome.consumer, Consumer::Pipeline(Extractor::Anchored, _)) {
            return self.breaches_of_payload(analysis);
        }
        let value =
            if is_decoded { analysis.text.view.span_of_raw(analysis.seen.to_raw(value)) } else { value };
        self.check(analysis, analysis.text.view.text(), value)
    }

    pub fn breaches_of_payload(&self, analysis: &Analysis) -> SchemaErrors {
        let payload = self.has_contract(analysis.part()).then(|| analysis.layout().payload()).flatten();
        payload
            .map(|payload| self.check(analysis, analysis.layout().json_text(), payload.span))
            .unwrap_or_default()
    }

    /// What explains `breaches`, where the data is there but in the wrong shape.
    pub fn misfits(&self, analysis: &Analysis, breaches: &SchemaErrors) -> Misfits {
        if breaches.total == 0 {
            return Misfits::default();
        }
        let own = analysis.part().and_then(|part| self.schemas.of(part)?.ok());
        let contracts: Vec<&Contract> = [&*self.contract].into_iter().chain(own.as_deref()).collect();
        misfits(&contracts, analysis.layout().json_text(), breaches.value)
    }

    pub(super) fn check(&self, analysis: &Analysis, text: &[u8], value: Span) -> SchemaErrors {
        let mut errors = self.contract.check(text, value, analysis.limit);
        if let Some(Ok(own)) = analysis.part().and_then(|part| self.schemas.of(part)) {
            let more = own.check(text, value, analysis.limit);
            let listed = more.listed.len();
            let new: Vec<_> =
                more.listed.into_iter().filter(|error| !errors.listed.contains(error)).collect();
            errors.total += more.total - listed + new.len();
            errors.listed.extend(new);
            errors.listed.truncate(analysis.limit);
        }
        errors
    }
}

/// Whether the model's text holds a call that nothing ran. Some clients parse such markup themselves.
fn leaves_call_in_text(part: &Part) -> bool {
    Markup::of(part.view.bytes()).is_some_and(|markup| {
        let has_tools = part.request.as_ref().is_some_and(|request| !request.tools.is_empty());
        let was_read = part.is_followed_by_result || (markup.dialect.is_for_client() && !has_tools);
        markup.flaw.is_some() || !was_read
    })
}
