use std::sync::OnceLock;

use bytes::Bytes;

use super::OpenOptions;
use super::error_file::FileError;
use crate::error_text::ErrorText;
use crate::json::strict;
use crate::source::{
    self, Decoded, Digest, Encoding, Hasher, LimitsMet, LineEndings, LineIndex, LoadError, Position,
    RawOffset, RawSpan, Source, Span, View, visible,
};
use crate::transcript::{self, Part, ProgramEnd, Transcript, Unpacked, Unread};

/// One input, and what is true of it as a whole.
#[derive(Debug)]
pub struct InputFile {
    pub source: Source,
    /// Set if the input was compressed. Spans are then of these bytes.
    pub unpacked: Option<Unpacked>,
    pub decoded: Decoded,
    /// Set if the text holds more than one bare reply, and unwrapping was asked for.
    pub transcript: Option<Transcript>,
    /// Set if the bytes that were unpacked cannot be trusted.
    pub damage: Option<Unread>,
    /// Set if the text is an error, or a log with one in it.
    pub error: Option<FileError>,
    /// It is still being written, so it is a list of turns however few it has.
    pub is_followed: bool,
    /// When it was written, for times that have no year.
    pub written: jiff::Timestamp,
    lines: LineIndex,
    line_endings: OnceLock<LineEndings>,
    /// Of the input without its trailing whitespace, and of all of it.
    hashes: OnceLock<(Digest, Digest)>,
}

impl InputFile {
    pub fn open(source: Source, options: OpenOptions) -> Result<Self, LoadError> {
        if !options.unwrap && !options.is_error {
            return Ok(Self::as_is(source));
        }
        let mut file = Self::expanded(source, options.max_size)?;
        file.read_transcript(jiff::Timestamp::now());
        file.read_error(options.is_error);
        Ok(file)
    }

    /// The input with only its compression undone.
    pub fn expanded(source: Source, max_size: u64) -> Result<Self, LoadError> {
        let unpacked = transcript::unpack_file(&source, max_size)?;
        Ok(Self::new(source, unpacked))
    }

    /// Some lines of a longer file, whose encoding is known.
    pub fn block(bytes: Bytes, encoding: Encoding) -> Self {
        let decoded = source::decode_as(&View::raw(bytes.clone()), encoding);
        Self::decoded(Source::new("", bytes), None, decoded)
    }

    /// `written` is when the file was, for times that have no year.
    pub fn read_transcript(&mut self, written: jiff::Timestamp) {
        (self.transcript, self.written) = (transcript::read(&self.decoded.view), written);
        if let Some(transcript) = &mut self.transcript {
            transcript::date_log_entries(transcript, &self.decoded.view, written);
        }
    }

    /// For many files at once: follows [`Self::read_transcript`], and spends little on one that is no error.
    pub fn read_likely_error(&mut self) {
        if ErrorText::may_be_in(self.decoded.view.text()) {
            self.read_error(false);
        }
    }

    /// The words of the error, if the file is one and no reply in it was opened. JSON is judged as it is.
    pub fn error_in_place_of_reply(&self) -> Option<RawSpan> {
        let view =
            Some(&self.decoded.view).filter(|view| !self.has_turns() && !strict::is_valid(view.text()))?;
        let error = ErrorText::may_be_in(view.text()).then(|| ErrorText::in_file(view))??;
        (!error.is_record).then(|| error.message_span())
    }

    pub fn parts(&self) -> &[Part] {
        self.transcript.as_ref().map_or(&[], |transcript| &transcript.parts)
    }

    /// Set if it is a recording.
    pub fn program(&self) -> Option<&ProgramEnd> {
        self.transcript.as_ref()?.program.as_ref()
    }

    /// Its own lines are ours, so there is nothing in it to judge.
    pub fn is_empty_recording(&self) -> bool {
        self.program().is_some() && self.parts().is_empty()
    }

    /// Whether it is judged part by part, and not as one text.
    pub fn has_turns(&self) -> bool {
        self.transcript.as_ref().is_some_and(|transcript| !transcript.is_document)
    }

    pub fn turn_count(&self) -> usize {
        self.parts().last().map_or(0, |part| part.turn)
    }

    pub fn limits_met(&self) -> LimitsMet {
        self.transcript.as_ref().map(|transcript| transcript.limits).unwrap_or_default()
    }

    pub fn unread(&self) -> impl Iterator<Item = &Unread> {
        self.damage.iter().chain(self.transcript.iter().flat_map(|transcript| &transcript.unread))
    }

    /// The input with no wrapper opened.
    pub fn as_is(source: Source) -> Self {
        Self::new(source, None)
    }

    fn new(source: Source, unpacked: Option<Unpacked>) -> Self {
        let raw = unpacked.as_ref().map_or(&source.bytes, |unpacked| &unpacked.bytes);
        let decoded = source::decode(&View::raw(raw.clone()));
        Self::decoded(source, unpacked, decoded)
    }

    fn decoded(source: Source, unpacked: Option<Unpacked>, decoded: Decoded) -> Self {
        let lines = LineIndex::new(decoded.view.bytes().clone());
        let damage = unpacked.as_ref().and_then(|unpacked| {
            let next = "Copy the file again from where it was written; what was read may be wrong.";
            Some(Unread::failing(
                RawSpan::from_span(Span::at(unpacked.bytes.len())),
                unpacked.damage.as_deref()?,
                next,
            ))
        });
        Self {
            source,
            unpacked,
            decoded,
            transcript: None,
            error: None,
            is_followed: false,
            written: jiff::Timestamp::UNIX_EPOCH,
            damage,
            lines,
            line_endings: OnceLock::new(),
            hashes: OnceLock::new(),
        }
    }

    /// Safe to print.
    pub fn name(&self) -> String {
        visible::line(self.source.name.as_bytes())
    }

    /// The bytes that spans point into.
    pub fn raw(&self) -> &Bytes {
        self.unpacked.as_ref().map_or(&self.source.bytes, |unpacked| &unpacked.bytes)
    }

    pub fn position(&self, raw_offset: RawOffset) -> Position {
        self.lines.position(self.decoded.view.offset_of_raw(raw_offset))
    }

    /// The raw offset at a line and column, if there is such a line.
    pub fn offset(&self, position: Position) -> Option<RawOffset> {
        Some(self.decoded.view.raw_offset(self.lines.offset(position)?))
    }

    pub fn line_endings(&self) -> LineEndings {
        *self.line_endings.get_or_init(|| LineEndings::of(self.decoded.view.text()))
    }

    /// `UTF-8 with BOM`.
    pub fn encoding_words(&self) -> String {
        format!("{}{}", self.decoded.encoding.label(), if self.decoded.has_bom() { " with BOM" } else { "" })
    }

    /// `CRLF`, `LF · no final ↵` or `no newline`.
    pub fn line_ending_words(&self) -> String {
        match (self.line_endings().label(), self.line_endings().final_newline) {
            ("none", _) => "no newline".into(),
            ("mixed", true) => "mixed line ends".into(),
            (label, true) => label.into(),
            (label, false) => format!("{label} · no final ↵"),
        }
    }

    /// Of the input as it was read, compressed or not.
    pub fn sha256(&self) -> Digest {
        self.hashes().1
    }

    /// The hash of `part`, at no cost if it is the input less its trailing whitespace, as a bare payload is.
    pub(super) fn sha256_of(&self, part: &[u8]) -> Digest {
        if std::ptr::eq(part, self.trimmed().of(&self.source.bytes)) {
            self.hashes().0
        } else {
            Digest::of(part)
        }
    }

    fn trimmed(&self) -> Span {
        Span::new(0, self.source.bytes.trim_ascii_end().len())
    }

    fn hashes(&self) -> &(Digest, Digest) {
        self.hash_with(&mut Hasher::default())
    }

    /// `hasher` may have seen the file when it was shorter.
    pub fn hash_with(&self, hasher: &mut Hasher) -> &(Digest, Digest) {
        self.hashes.get_or_init(|| hasher.prefix_and_whole(&self.source.bytes, self.trimmed().end))
    }
}
