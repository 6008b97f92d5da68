use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;

use super::fields::Fields;
use super::lines::open_record;
use super::{Judgement, Plan};
use crate::report;
use crate::source::{Encoding, LoadError, Source, Span, visible};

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
    /// Of its records.
    pub encoding: Encoding,
}

impl SurveyFile {
    pub fn at(path: PathBuf, is_named: bool) -> Self {
        Self { path, is_named, size: None, modified: None, fields: None, encoding: Encoding::Utf8 }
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

    /// When it was last written, for times that have no year.
    pub(super) fn written(&self) -> Timestamp {
        self.modified.unwrap_or_else(Timestamp::now)
    }

    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}

/// One transcript, or one place that could not be read.
#[derive(Clone, Debug)]
pub struct Record {
    pub file: Arc<SurveyFile>,
    /// `None` if the whole file is the transcript.
    pub line: Option<usize>,
    /// Of a line of JSON Lines: its bytes in the file, after gzip.
    pub span: Option<Span>,
    /// Of a log: which of the file's parts this is.
    pub part: Option<usize>,
    /// The line or file, if [`Plan::keep`] asked for it.
    pub kept: Option<Bytes>,
    /// Seconds since the epoch.
    pub time: Option<i64>,
    /// The error is why it is unreadable, as a phrase that is safe to print.
    pub outcome: Result<Judgement, String>,
}

impl Record {
    pub(super) fn new(file: &Arc<SurveyFile>, outcome: Result<Judgement, String>) -> Self {
        Self { file: Arc::clone(file), line: None, span: None, part: None, kept: None, time: None, outcome }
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
            Ok(Judgement { cause: Some(cause), .. }) => &cause.message,
            Ok(Judgement { schema_error: Some(error), .. }) => error,
            Ok(Judgement { value_differs: true, .. }) => "accepted, but what comes out is not the payload",
            Ok(Judgement { at_risk: true, .. }) => "accepted by luck: a brace in later prose would reject it",
            Ok(_) => "",
        }
    }

    /// Reads it again for the inspector. Of JSON Lines, the one line is the file.
    pub fn open(&self, plan: &Plan) -> Result<report::InputFile, LoadError> {
        let source = self.source(plan)?;
        let record = self.file.fields.as_ref().and_then(|fields| open_record(source.clone(), fields, plan));
        let mut file = record.map_or_else(|| report::InputFile::open(source, true, plan.max_size), Ok)?;
        if plan.raw && self.file.fields.is_none() {
            file.opened = None;
        } else if let Some((opened, part)) = file.opened.as_mut().zip(self.part) {
            opened.default = part.min(opened.parts.len() - 1);
        }
        Ok(file)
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
            let (mut file, mut bytes) = (std::fs::File::open(&self.file.path)?, vec![0; span.len()]);
            file.seek(SeekFrom::Start(span.start as u64))?;
            file.read_exact(&mut bytes).map(|()| bytes)
        };
        read().map(|bytes| Source::new(name.clone(), bytes)).map_err(|error| LoadError::io(&name, &error))
    }
}
