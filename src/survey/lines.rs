//! JSON Lines, cut into blocks of whole lines and judged line by line.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use bytes::Bytes;
use memchr::{memchr_iter, memrchr_iter};

use super::read::{failure, too_large};
use super::record::Fingerprint;
use super::{Plan, Record, SurveyFile, turns};
use crate::report::InputFile;
use crate::source::{Encoding, RawSpan};
use crate::transcript::{self, Conversation};

/// Large enough that handing it to a thread costs little, small enough to stay in its cache.
pub const BLOCK: usize = 256 << 10;

/// Whole lines of a file.
pub struct Block {
    file: Arc<SurveyFile>,
    bytes: Bytes,
    offset: usize,
    first_line: usize,
    keep: bool,
    /// An empty block that ends the file.
    is_last: bool,
    /// What the blocks before have said goes from each to the next.
    before: Receiver<Conversation>,
    after: Sender<Conversation>,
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

/// Where the last of these lines starts, if it may hold a call that was left as text.
fn call_at_end(lines: &[u8]) -> Option<usize> {
    let start = memchr::memrchr(b'\n', lines.strip_suffix(b"\n")?).map_or(0, |newline| newline + 1);
    let has = |word: &str| memchr::memmem::find(&lines[start..], word.as_bytes()).is_some();
    (has("assistant") && ["<", "\\u003c", "[TOOL", "Action", "\\\"name"].into_iter().any(has))
        .then_some(start)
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
    /// A stream's chunks must be read together, so from the first of them the rest is one block.
    is_gathering: bool,
    is_finished: bool,
    has_ended: bool,
    conversation: Receiver<Conversation>,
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
            is_gathering: false,
            is_finished,
            has_ended: false,
            conversation: channel().1,
            error: None,
        }
    }

    fn block(&mut self, length: usize) -> Block {
        let (offset, first_line, bytes, (after, next)) =
            (self.offset, self.line, self.take(length), channel());
        let before = std::mem::replace(&mut self.conversation, next);
        Block {
            file: Arc::clone(&self.file),
            bytes,
            offset,
            first_line,
            keep: self.keep,
            is_last: length == 0,
            before,
            after,
        }
    }

    fn take(&mut self, length: usize) -> Bytes {
        let rest = self.pending.split_off(length);
        let bytes = Bytes::from(std::mem::replace(&mut self.pending, rest));
        self.line += match self.file.encoding {
            encoding if encoding.is_utf16() => {
                line_ends(&bytes, encoding, memchr_iter(b'\n', &bytes)).count()
            }
            _ => bytecount::count(&bytes, b'\n'),
        };
        (self.offset, self.searched) = (self.offset + length, 0);
        bytes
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
            let has_chunks =
                self.file.fields.as_ref().is_some_and(|fields| fields.text.is_none() || fields.has_messages);
            self.is_gathering = self.is_gathering || (has_chunks && transcript::may_hold_chunks(fresh));
            let is_waiting = self.is_gathering
                && !self.is_finished
                && !self.is_skipping
                && self.pending.len() as u64 <= self.max_size;
            let mut end = end.filter(|_| !is_waiting);
            // A call left as text is judged by whether a result follows, so no block ends between the two.
            let may_hold = has_chunks
                && !self.is_finished
                && !self.is_skipping
                && self.pending.len()
                    < BLOCK.saturating_mul(4).min(self.max_size.try_into().unwrap_or(usize::MAX));
            if let Some(held) =
                end.filter(|_| may_hold).and_then(|end| call_at_end(&self.pending[..self.searched + end]))
            {
                if held == 0 {
                    self.fill();
                    continue;
                }
                (end, self.searched) = (Some(held), 0);
            }
            let last = (self.is_finished && !self.pending.is_empty()).then_some(self.pending.len());
            if let Some(end) = end.map(|end| self.searched + end).or(last) {
                if std::mem::take(&mut self.is_skipping) {
                    self.take(end);
                    continue;
                }
                return Some(Ok(self.block(end)));
            } else if self.is_finished && !std::mem::replace(&mut self.has_ended, true) {
                return Some(Ok(self.block(0)));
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
    pub fn judge(self, plan: &Plan) -> Vec<Record> {
        let Some(fields) = &self.file.fields else { return Vec::new() };
        let mut read = InputFile::block(self.bytes.clone(), self.file.encoding);
        let found = transcript::read_lines(&read.decoded.view, fields, &self.file.read_options(plan), 1);
        // Only this step waits for the block before, whose job started earlier.
        let mut conversation = self.before.recv().unwrap_or_default();
        read.transcript = Some(conversation.take(found));
        let is_fruitless =
            self.is_last && conversation.is_empty() && fields.text.is_none() && self.offset > 0;
        let _ = self.after.send(conversation);
        let mut records = turns::records(&self.file, &Arc::new(read), plan);
        for record in &mut records {
            record.line = record.line.map(|line| self.first_line + line - 1);
            if record.span.is_some_and(|span| span.len() as u64 > plan.max_size) {
                (record.outcome, record.cause, record.time) = (Err(too_large(plan.max_size)), None, None);
            }
            if let Some(cause) = &mut record.cause {
                cause.span = RawSpan::from_span(cause.span.as_span().shifted(self.offset));
            }
            match record.span {
                Some(span) => {
                    record.kept = self.keep.then(|| self.bytes.slice(span.start..span.end));
                    record.fingerprint = plan.keep.then(|| Fingerprint::of(span.of(&self.bytes)));
                    record.span = Some(span.shifted(self.offset));
                }
                None => {
                    let places = record.untried.iter_mut().flat_map(|part| &mut part.place);
                    places.chain(&mut record.part).for_each(|place| place.start.0 += self.offset);
                }
            }
        }
        records.extend(is_fruitless.then(|| Record::new(&self.file, Err(fields.why_no_text()))));
        records
    }
}
