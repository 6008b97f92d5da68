use std::sync::{Arc, OnceLock};

use super::File;
use crate::consumer::{Payload, Subject};
use crate::diagnose::Findings;
use crate::shape::Layout;
use crate::source::{self, Decoded, Digest, Position, Span, View};
use crate::wrapper::{Part, Wrapper};

/// The text that should have been JSON, and what holds for it whoever consumes it.
///
/// The layout and the findings are in offsets of [`Self::text`]; consumers' outcomes are in offsets
/// of [`Self::seen`]. The two differ only where the bytes are not UTF-8.
#[derive(Debug)]
pub struct Reading {
    pub file: Arc<File>,
    /// Which of the wrapper's parts this is; `None` for the file itself.
    pub part_index: Option<usize>,
    /// The bytes that a consumer was given.
    pub seen: View,
    /// The same in UTF-8.
    pub text: Decoded,
    /// How many entries its lists keep.
    pub limit: usize,
    layout: OnceLock<Layout>,
    findings: OnceLock<Findings>,
    subject: OnceLock<Subject>,
    payload_sha256: OnceLock<Option<Digest>>,
}

impl Reading {
    /// The most telling part if the file is a wrapper, else the file itself.
    pub fn of(file: Arc<File>, limit: usize) -> Self {
        let part_index = file.opened.as_ref().map(|opened| opened.default);
        Self::of_part(file, part_index, limit)
    }

    pub fn of_part(file: Arc<File>, part_index: Option<usize>, limit: usize) -> Self {
        let part = part_index.and_then(|index| file.opened.as_ref()?.parts.get(index));
        let (seen, text) = match part {
            Some(part) => (part.view.clone(), source::decode(&part.view)),
            None => (View::raw(file.raw().clone()), file.decoded.clone()),
        };
        Self {
            part_index: part.and(part_index),
            file,
            seen,
            text,
            limit,
            layout: OnceLock::new(),
            findings: OnceLock::new(),
            subject: OnceLock::new(),
            payload_sha256: OnceLock::new(),
        }
    }

    pub fn part(&self) -> Option<&Part> {
        self.file.opened.as_ref()?.parts.get(self.part_index?)
    }

    /// Outermost first.
    pub fn wrappers(&self) -> Vec<Wrapper> {
        let gzip = self.file.gunzipped.as_ref().map(|_| Wrapper::Gzip);
        gzip.into_iter()
            .chain(self.part().into_iter().flat_map(|part| part.wrappers.iter().copied()))
            .collect()
    }

    /// The raw span for a span of the text.
    pub fn to_raw(&self, span: Span) -> Span {
        self.text.view.to_raw(span)
    }

    /// The file's line and column for an offset of the text.
    pub fn position(&self, offset: usize) -> Position {
        self.file.position(self.text.view.raw_offset(offset))
    }

    pub fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::of(self.text.view.bytes()))
    }

    pub fn findings(&self) -> &Findings {
        self.findings.get_or_init(|| {
            let mut findings = Findings::of(&self.text, self.layout(), self.limit);
            if let Some(part) = self.part() {
                let unlisted = findings.total - findings.list.len();
                part.explain(&mut findings.list);
                findings.total = findings.list.len() + unlisted;
            }
            findings
        })
    }

    pub fn subject(&self) -> &Subject {
        self.subject.get_or_init(|| {
            let layout = self.layout();
            let payload = layout.payload().zip(layout.payload_bytes()).map(|(payload, bytes)| Payload {
                span: if self.text.view.len() == self.seen.len() && !self.text.encoding.is_utf16() {
                    payload.span
                } else {
                    self.seen.span_of_raw(self.to_raw(payload.span))
                },
                bytes,
                rivals: layout.rivals().next().is_some(),
            });
            Subject::new(self.seen.bytes().clone(), payload)
        })
    }

    pub fn payload_sha256(&self) -> Option<Digest> {
        *self.payload_sha256.get_or_init(|| Some(self.file.sha256_of(&self.layout().payload_bytes()?)))
    }
}
