//! JSON Lines, cut into blocks of whole lines and judged line by line.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;
use memchr::{memchr_iter, memrchr_iter};

use super::fields::Fields;
use super::read::{failure, too_large};
use super::{Judgement, Plan, Record, SurveyFile, judge};
use crate::json::Tree;
use crate::report;
use crate::source::{Decoded, Encoding, RawSpan, Source, Span, View, decode_as, filled_lines, visible};
use crate::wrapper::{self, follow};

/// Large enough that handing it to a thread costs little, small enough to stay in its cache.
pub const BLOCK: usize = 256 << 10;

/// Whole lines of a file.
pub struct Block {
    file: Arc<SurveyFile>,
    bytes: Bytes,
    offset: usize,
    first_line: usize,
    keep: bool,
}

/// The offsets just past the newlines among `found`, the positions of the byte 0x0a.
fn line_ends(
    bytes: &[u8],
    encoding: Encoding,
    found: impl Iterator<Item = usize>,
) -> impl Iterator<Item = usize> {
    found.filter_map(move |at| match encoding {
        Encoding::Utf16Le => (at % 2 == 0 && bytes.get(at + 1) == Some(&0)).then_some(at + 2),
        Encoding::Utf16Be => (at % 2 == 1 && bytes[at - 1] == 0).then_some(at + 1),
        _ => Some(at + 1),
    })
}

/// Cuts a file into blocks, as its bytes arrive.
pub struct Blocks<R> {
    file: Arc<SurveyFile>,
    reader: R,
    pending: Vec<u8>,
    /// This much of `pending` is known to hold no newline.
    searched: usize,
    offset: usize,
    line: usize,
    max_size: u64,
    keep: bool,
    is_skipping: bool,
    is_finished: bool,
    error: Option<io::Error>,
}

impl<R: Read> Blocks<R> {
    /// `head` is what has already been read.
    pub fn new(file: Arc<SurveyFile>, head: Vec<u8>, reader: R, max_size: u64, keep: bool) -> Self {
        let (searched, offset, line, is_skipping, is_finished) = (0, 0, 1, false, false);
        Self {
            file,
            reader,
            pending: head,
            searched,
            offset,
            line,
            max_size,
            keep,
            is_skipping,
            is_finished,
            error: None,
        }
    }

    fn take(&mut self, length: usize) -> Block {
        let rest = self.pending.split_off(length);
        let bytes = Bytes::from(std::mem::replace(&mut self.pending, rest));
        let block = Block {
            file: Arc::clone(&self.file),
            bytes,
            offset: self.offset,
            first_line: self.line,
            keep: self.keep,
        };
        self.line += match self.file.encoding {
            encoding if encoding.is_utf16() => {
                line_ends(&block.bytes, encoding, memchr_iter(b'\n', &block.bytes)).count()
            }
            _ => bytecount::count(&block.bytes, b'\n'),
        };
        (self.offset, self.searched) = (self.offset + length, 0);
        block
    }

    fn fill(&mut self) {
        let known = self.pending.len();
        self.pending.resize(known + BLOCK, 0);
        let outcome = self.reader.read(&mut self.pending[known..]);
        self.pending.truncate(known + outcome.as_ref().map_or(0, |&count| count));
        match outcome {
            Ok(count) => self.is_finished = count == 0,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => (self.is_finished, self.error) = (true, Some(error)),
        }
    }

    fn unreadable(&self, cause: String) -> Box<Record> {
        Box::new(Record { line: Some(self.line), ..Record::new(&self.file, Err(cause)) })
    }
}

impl<R: Read> Iterator for Blocks<R> {
    type Item = Result<Block, Box<Record>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (fresh, encoding) = (&self.pending[self.searched..], self.file.encoding);
            let end = if self.is_skipping {
                line_ends(fresh, encoding, memchr_iter(b'\n', fresh)).next()
            } else {
                line_ends(fresh, encoding, memrchr_iter(b'\n', fresh)).next()
            };
            let last = (self.is_finished && !self.pending.is_empty()).then_some(self.pending.len());
            if let Some(end) = end.map(|end| self.searched + end).or(last) {
                let block = self.take(end);
                if std::mem::take(&mut self.is_skipping) {
                    continue;
                }
                return Some(Ok(block));
            } else if self.is_finished {
                return self.error.take().map(|error| Err(self.unreadable(failure(&error))));
            }
            // UTF-16 is searched in whole units.
            self.searched = self.pending.len() & !1;
            if self.is_skipping || self.pending.len() as u64 > self.max_size {
                self.take(self.searched);
                if !std::mem::replace(&mut self.is_skipping, true) {
                    return Some(Err(self.unreadable(too_large(self.max_size))));
                }
            }
            self.fill();
        }
    }
}

impl Block {
    pub fn judge(&self, plan: &Plan) -> Vec<Record> {
        let Some(fields) = &self.file.fields else { return Vec::new() };
        let view = decode_as(&View::raw(self.bytes.clone()), self.file.encoding).view;
        let written = self.file.written();
        let record = |(number, line): (usize, Span)| {
            let raw = view.to_raw(line).as_span();
            let (bytes, span) = (self.bytes.slice(raw.start..raw.end), raw.shifted(self.offset));
            let (time, mut outcome) = if raw.len() as u64 > plan.max_size {
                (None, Err(too_large(plan.max_size)))
            } else {
                judge_record(&bytes, line.of(view.text()), fields, plan, written)
            };
            if let Ok(Judgement { cause: Some(cause), .. }) = &mut outcome {
                cause.span = RawSpan::from_span(cause.span.as_span().shifted(span.start));
            }
            let (line, kept) = (Some(self.first_line + number - 1), self.keep.then_some(bytes));
            Record { line, span: Some(span), kept, time, ..Record::new(&self.file, outcome) }
        };
        filled_lines(view.text(), 0).map(record).collect()
    }
}

/// The time and the judgement of a record, given as it is in the file and as trimmed UTF-8.
pub fn judge_record(
    bytes: &Bytes,
    text: &[u8],
    fields: &Fields,
    plan: &Plan,
    written: Timestamp,
) -> (Option<i64>, Result<Judgement, String>) {
    let tree = wrapper::read_record(text, Span::new(0, text.len()));
    let record = tree.as_ref().ok().and_then(Tree::root);
    let time = record.and_then(|record| fields.time_of(record, written));
    let field = record.and_then(|record| follow(record, &fields.text));
    // Mapping a text back to its bytes costs more than judging it, and only a rejection needs the map.
    let plain = field.and_then(|field| wrapper::plain_text(field.spelling()));
    let accepted = plain
        .filter(|text| plan.raw || !wrapper::might_nest(text))
        .and_then(|text| judge::if_accepted(report::InputFile::as_is(Source::new("", text)), plan));
    let mapped = || Some(judge::file(open_record(Source::new("", bytes.clone()), fields, plan)?, plan));
    let why_not = || {
        let pointer = visible::excerpt(fields.text.as_bytes(), 80);
        match (&tree, field) {
            (&Err(stop), _) if stop >= text.len() => "not JSON: the record is cut off".into(),
            (&Err(stop), _) => format!("not a JSON object, at: {}", visible::excerpt(&text[stop..], 30)),
            _ if pointer.is_empty() => "not an API response, unlike the other lines".into(),
            (_, Some(field)) => format!("{pointer} is {}, not text", visible::excerpt(field.spelling(), 30)),
            (_, None) => format!("has no {pointer}{}", fields.hint),
        }
    };
    (time, accepted.or_else(mapped).ok_or_else(why_not))
}

/// One record as a file whose wrapper is the record, or `None` if it lacks the text.
pub fn open_record(source: Source, fields: &Fields, plan: &Plan) -> Option<report::InputFile> {
    let mut file = report::InputFile::as_is(source);
    let view = &file.decoded.view;
    file.opened = if plan.text.as_deref() == Some("") {
        wrapper::open(view).filter(|_| !plan.raw)
    } else {
        let tree = wrapper::read_record(view.text(), body(&file.decoded)).ok()?;
        Some(wrapper::open_field(view, tree.root()?, &fields.text, plan.raw)?)
    };
    Some(file)
}

/// A text without its BOM and the whitespace around it.
pub fn body(decoded: &Decoded) -> Span {
    Span::new(decoded.view.len() - decoded.body().len(), decoded.view.len()).trimmed(decoded.view.text())
}
