use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;

use super::read::read_whole;
use super::trial::Untried;
use super::{Plan, Trial};
use crate::json::digest::ValueDigest;
use crate::report::{Cause, InputFile, Judgement, Oddity};
use crate::source::{Encoding, LoadError, RawOffset, Source, Span, visible};
use crate::transcript::{self, Conversation, Expectation, Fields, Part, ReadOptions, Request};

/// An input of the survey.
#[derive(Clone, Debug)]
pub struct SurveyFile {
    pub path: PathBuf,
    /// Named on the command line, not found in a folder.
    pub is_named: bool,
    /// On disk, unless it is a pipe or a device.
    pub size: Option<u64>,
    pub modified: Option<Timestamp>,
    /// Set if it holds records.
    pub fields: Option<Fields>,
    /// It is JSON Lines, and each can be read again alone.
    pub is_read_by_line: bool,
    /// UTF-8 or UTF-16: a line that is neither is decoded when it is judged.
    pub encoding: Encoding,
}

impl SurveyFile {
    pub fn at(path: PathBuf, is_named: bool) -> Self {
        Self {
            path,
            is_named,
            size: None,
            modified: None,
            fields: None,
            is_read_by_line: false,
            encoding: Encoding::Utf8,
        }
    }

    /// Whether the name says that it is JSON Lines.
    pub fn is_named_as_lines(&self) -> bool {
        let name = self.name().to_lowercase();
        name.rsplit(['/', '\\'])
            .next()
            .unwrap_or_default()
            .split('.')
            .skip(1)
            .any(|end| matches!(end, "jsonl" | "ndjson"))
    }

    pub(super) fn read_options(&self, plan: &Plan) -> ReadOptions {
        let written = self.modified.unwrap_or_else(Timestamp::now);
        ReadOptions { text: plan.text.clone(), time: plan.time.clone(), raw: plan.raw, written }
    }

    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}

/// How to find a part again, and what the lines before it said about it.
#[derive(Clone, Debug)]
pub struct PartPlace {
    /// From the start of its line, if that is read alone.
    pub(super) start: RawOffset,
    request: Option<Arc<Request>>,
    expectation: Expectation,
}

impl PartPlace {
    pub(super) fn of(part: &Part, origin: RawOffset) -> Self {
        let start = RawOffset::at(part.span().start.0.saturating_sub(origin.0));
        Self { start, request: part.request.clone(), expectation: part.expectation }
    }
}

/// Tells whether a line or a file is still what it was when it was listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    length: usize,
    digest: ValueDigest,
}

impl Fingerprint {
    pub(super) fn of(bytes: &[u8]) -> Self {
        Self { length: bytes.len(), digest: ValueDigest::of_leaf(bytes) }
    }
}

const CHANGED: &str = "changed since it was listed; press r to read it again";

/// One turn of the model's, or one place that could not be read.
#[derive(Clone, Debug)]
pub struct Record {
    pub file: Arc<SurveyFile>,
    /// `None` if the whole file is the transcript.
    pub line: Option<usize>,
    /// Of a line of JSON Lines: its bytes in the file, after gzip.
    pub span: Option<Span>,
    /// The part that was judged, if [`Plan::keep`] asked for it.
    pub part: Option<Box<PartPlace>>,
    /// The line or file, if [`Plan::keep`] asked for it.
    pub kept: Option<Bytes>,
    /// Of the line or file, if [`Plan::keep`] asked for it.
    pub(super) fingerprint: Option<Fingerprint>,
    /// Seconds since the epoch.
    pub time: Option<i64>,
    /// The error is why it is unreadable, as a phrase that is safe to print.
    pub outcome: Result<Judgement, String>,
    /// Of a rejection, or of broken JSON that is not judged.
    pub cause: Option<Box<Cause>>,
    pub oddity: Option<&'static Oddity>,
    /// The parts that the user's parser has yet to see, and then what came of that.
    pub(super) untried: Vec<Untried>,
    pub trial: Option<Box<Trial>>,
}

impl Record {
    pub(super) fn new(file: &Arc<SurveyFile>, outcome: Result<Judgement, String>) -> Self {
        Self {
            file: Arc::clone(file),
            line: None,
            span: None,
            part: None,
            kept: None,
            time: None,
            outcome,
            cause: None,
            oddity: None,
            fingerprint: None,
            untried: Vec::new(),
            trial: None,
        }
    }

    /// `log.jsonl:12`, safe to print.
    pub fn place(&self) -> String {
        let name = visible::line(self.file.name().as_bytes());
        self.line.map_or(name.clone(), |line| format!("{name}:{line}"))
    }

    /// What is wrong with it, if anything. Safe to print.
    pub fn remark(&self) -> &str {
        match &self.outcome {
            Err(reason) => reason,
            _ if let Some(cause) = &self.cause => &cause.message,
            Ok(Judgement { schema_error: Some(error), .. }) => error,
            Ok(Judgement { value_differs: true, .. }) => "accepted, but what comes out is not the payload",
            Ok(Judgement { at_risk: true, .. }) => "accepted by luck: a brace in later prose would reject it",
            Ok(_) => self.oddity.map_or("", |oddity| oddity.label),
        }
    }

    /// Its trial, if the user's parser disagrees with the consumer or came to no verdict.
    pub fn troubled_trial(&self) -> Option<&Trial> {
        self.trial.as_deref().filter(|trial| trial.outcome.is_trouble())
    }

    /// False for prose, and for broken JSON in a tool's result.
    pub fn is_counted(&self) -> bool {
        !self.outcome.as_ref().is_ok_and(|judgement| !judgement.status.is_judged())
    }

    /// Reads it again for the inspector. Of JSON Lines, the one line is the file.
    pub fn open(&self, plan: &Plan) -> Result<InputFile, LoadError> {
        let source = self.source(plan)?;
        let Some(fields) = self.file.fields.as_ref().filter(|_| self.span.is_some()) else {
            let mut file = InputFile::expanded(source, plan.max_size)?;
            self.check_unchanged(file.raw())?;
            read_whole(&mut file, &self.file, plan);
            return Ok(file);
        };
        self.check_unchanged(&source.bytes)?;
        let mut file = InputFile::as_is(source);
        let found = transcript::read_lines(&file.decoded.view, fields, &self.file.read_options(plan), 1);
        file.transcript = Some(Conversation::default().take(found)).filter(|line| !line.parts.is_empty());
        if let Some((index, place)) = self.part_in(&file).zip(self.part.as_deref())
            && let Some(line) = &mut file.transcript
        {
            (line.parts[index].request, line.parts[index].expectation) =
                (place.request.clone(), place.expectation);
        }
        Ok(file)
    }

    /// A log may have grown, since that leaves its earlier turns as they were.
    fn check_unchanged(&self, bytes: &[u8]) -> Result<(), LoadError> {
        let Some(listed) = self.fingerprint else { return Ok(()) };
        let compared = self.line.and_then(|_| bytes.get(..listed.length)).unwrap_or(bytes);
        if Fingerprint::of(compared) == listed { Ok(()) } else { Err(LoadError::new(&self.place(), CHANGED)) }
    }

    /// The index of its part in what [`Self::open`] gave.
    pub fn part_in(&self, file: &InputFile) -> Option<usize> {
        let start = self.part.as_ref()?.start;
        file.parts().iter().position(|part| part.span().start == start)
    }

    fn source(&self, plan: &Plan) -> Result<Source, LoadError> {
        let name = match self.line.filter(|_| self.span.is_some()) {
            Some(line) => format!("{}:{line}", self.file.name()),
            None => self.file.name(),
        };
        if let Some(kept) = &self.kept {
            return Ok(Source::new(name, kept.clone()));
        }
        if self.file.size.is_none() {
            return Err(LoadError::new(
                &name,
                self.outcome.as_ref().err().map_or("cannot be read again", String::as_str),
            ));
        }
        let Some(span) = self.span else { return Source::load(&self.file.path, plan.max_size) };
        let read = || {
            let (mut file, mut bytes) = (std::fs::File::open(&self.file.path)?, Vec::new());
            file.seek(SeekFrom::Start(span.start as u64))?;
            file.take(span.len() as u64).read_to_end(&mut bytes).map(|_| bytes)
        };
        read().map(|bytes| Source::new(name.clone(), bytes)).map_err(|error| LoadError::io(&name, &error))
    }
}
