//! jq reads a stream of values, and judges a token only at the byte that ends it. It counts bytes.

use memchr::{memchr, memchr2, memchr3, memrchr};

use super::{Parsed, lost_surrogate, other_number};
use crate::consumer::scan::{Inexact, Scans, Slice};
use crate::consumer::text::last_line;
use crate::consumer::{Departure, Rejection, Returned};
use crate::json::{Container, is_whitespace, number, skip_whitespace, string};
use crate::source::{BOM, Span, View, ViewBuilder, counted};

const RECORD_SEPARATOR: u8 = 0x1e;

const NO_SEPARATOR: &str = "Expected separator between values";

/// jq reads a line at a time, in pieces of at most this many bytes.
const PIECE: usize = 4095;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Jq {
    V1_6,
    #[default]
    V1_8,
}

impl Jq {
    pub fn parse(self, slice: Slice) -> Parsed {
        let last_piece = last_piece(slice);
        if self == Self::V1_8 {
            return self.read(slice, last_piece);
        }
        // 1.6 measures each piece that has no LF as a C string, so a NUL hides the rest of it.
        let end = memchr(0, &slice.text()[last_piece..]).map_or(slice.span.end, |nul| last_piece + nul);
        let slice = slice.narrowed(Span::new(slice.span.start, end));
        let Some(view) = without_hidden_parts(slice, last_piece) else { return self.read(slice, last_piece) };
        match self.read(Scans::new(view.bytes().clone()).whole(), view.len() - (end - last_piece)) {
            Ok((returned, _)) => {
                let change = Departure::overall("a value without the bytes that a NUL hid");
                Ok((Returned::changed(view.to_raw(returned.value).as_span(), change), Inexact::default()))
            }
            Err(rejection) => {
                Err(Rejection { stop: rejection.stop.map(|stop| view.raw_offset(stop).0), ..rejection })
            }
        }
    }

    fn read(self, slice: Slice, last_piece: usize) -> Parsed {
        let end = slice.span.end;
        let bom = slice.bytes().iter().zip(BOM).take_while(|(found, wanted)| found == wanted).count();
        if (1..BOM.len()).contains(&bom) && bom < slice.span.len() {
            return Err(Rejection::at(slice.span.start, "Malformed BOM"));
        }
        let slice = slice.narrowed(Span::new(slice.span.start + bom, end));
        let mut reader = Reader { version: self, text: slice.text(), last_piece, ..Reader::default() };
        let inexact = reader.read(slice).map_err(|(at, words)| {
            let (line, on_line) = last_line(slice.before(at + 1));
            let at_end = if at == end { " at EOF" } else { "" };
            Rejection::at(at, format!("{words}{at_end} at line {line}, column {}", on_line.len()))
        })?;
        let change = match reader.values {
            0 => Some(Departure::overall("nothing")),
            1 => reader.change,
            count => {
                Some(Departure::at(reader.second, format!("{}, one after another", counted(count, "value"))))
            }
        };
        Ok((Returned { value: reader.first, change }, inexact))
    }

    /// A pending key takes a place on the stack too.
    fn max_stack(self) -> usize {
        if self == Self::V1_6 { 256 } else { 10_000 }
    }

    fn is_word_byte(self, byte: u8) -> bool {
        !(is_whitespace(byte)
            || matches!(byte, b'"' | b'[' | b']' | b'{' | b'}' | b',' | b':')
            || (byte == RECORD_SEPARATOR && self == Self::V1_6))
    }

    /// `Ok(true)` if the word is a value that jq keeps as written.
    fn judge_word(self, word: &[u8]) -> Result<bool, &'static str> {
        match word {
            b"true" | b"false" | b"null" => return Ok(true),
            [b't' | b'f', ..] | [b'n', b'u', ..] => return Err("Invalid literal"),
            [b'n', ..] if self == Self::V1_6 => return Err("Invalid literal"),
            [b'\'', ..] if self == Self::V1_8 => {
                return Err("Invalid string literal; expected \", but got '");
            }
            _ if number::is_valid(word) => return Ok(true),
            _ => {}
        }
        let mut word = &word[..memchr(0, word).unwrap_or(word.len())];
        if self == Self::V1_6 {
            if word.is_empty() {
                return Ok(false);
            }
            word = &word[word.iter().take_while(|byte| matches!(byte, 0x0b | 0x0c)).count()..];
        }
        // Rust's own grammar for floats is the same loose one.
        let is_number = str::from_utf8(word).is_ok_and(|digits| digits.parse::<f64>().is_ok());
        let unsigned = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
        if is_number {
            return Ok(matches!(
                unsigned,
                [b'1'..=b'9' | b'.', ..] | [b'0'] | [b'0', b'.' | b'e' | b'E', ..]
            ));
        }
        let lower = unsigned.to_ascii_lowercase();
        let payload = lower.strip_prefix(b"s").unwrap_or(&lower).strip_prefix(b"nan");
        let is_nan = self == Self::V1_8 && payload.is_some_and(|rest| rest.iter().all(|&byte| byte == b'0'));
        if is_nan { Ok(false) } else { Err("Invalid numeric literal") }
    }
}

/// Where the last read starts if it ends without an LF; else the slice's end.
fn last_piece(slice: Slice) -> usize {
    let line = memrchr(b'\n', slice.bytes()).map_or(0, |newline| newline + 1);
    slice.span.end - (slice.span.len() - line) % PIECE
}

/// What 1.6 sees of the slice, if NULs hide anything in the long lines before `last_piece`.
fn without_hidden_parts(slice: Slice, last_piece: usize) -> Option<View> {
    let text = slice.text();
    slice.nul_before(last_piece)?;
    let mut builder = None;
    let (mut at, mut copied) = (slice.span.start, slice.span.start);
    while at < last_piece {
        let piece = Span::sized(at, PIECE).of(text);
        let newline = memchr(b'\n', piece);
        if let (None, Some(nul)) = (newline, memchr(0, piece)) {
            builder.get_or_insert_with(|| ViewBuilder::new(&slice.view())).copy(Span::new(copied, at + nul));
            copied = at + piece.len();
        }
        at += newline.map_or(PIECE, |newline| newline + 1);
    }
    let mut builder = builder?;
    builder.copy(Span::new(copied, slice.span.end));
    Some(builder.finish())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Frame {
    Open { container: Container, has_items: bool },
    Key,
}

/// A finished value that has yet to be placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Waiting {
    String,
    Other,
}

/// The byte that jq had just read, or the text's length, and its words.
type Failure = (usize, &'static str);

#[derive(Default)]
struct Reader<'t> {
    version: Jq,
    text: &'t [u8],
    last_piece: usize,
    stack: Vec<Frame>,
    waiting: Option<Waiting>,
    /// Where the latest top-level value starts.
    latest: usize,
    /// Where jq last handed back a value, or nothing for a record separator.
    yielded_at: usize,
    values: usize,
    first: Span,
    second: usize,
    change: Option<Departure>,
}

impl Reader<'_> {
    fn read(&mut self, slice: Slice) -> Result<Inexact, Failure> {
        let start = skip_whitespace(self.text, slice.span.start);
        let (resume, inexact) = slice.resume(start);
        self.latest = start;
        for &container in &resume.open {
            self.stack.push(Frame::Open { container, has_items: false });
            self.stack.extend((container == Container::Object).then_some(Frame::Key));
        }
        let mut at = resume.at;
        if resume.finished {
            self.finish(Waiting::Other, at).map_err(|words| (at, words))?;
        }
        loop {
            at = skip_whitespace(self.text, at);
            let Some(&byte) = self.text.get(at) else { break };
            if self.stack.is_empty() {
                self.latest = at;
            }
            at = match byte {
                b'"' => self.string(at)?,
                _ if self.version.is_word_byte(byte) => self.word(at)?,
                RECORD_SEPARATOR => self.separator(at),
                _ => self.punctuation(byte, at).map(|()| at + 1).map_err(|words| (at, words))?,
            };
        }
        if self.stack.is_empty() { Ok(inexact) } else { Err((self.text.len(), "Unfinished JSON term")) }
    }

    /// Takes a value that ends at `end`.
    fn finish(&mut self, value: Waiting, end: usize) -> Result<(), &'static str> {
        if self.waiting.is_some() {
            return Err(NO_SEPARATOR);
        }
        if !self.stack.is_empty() {
            self.waiting = Some(value);
            return Ok(());
        }
        self.yielded_at = end;
        self.values += 1;
        match self.values {
            1 => self.first = Span::new(self.latest, end),
            2 => self.second = self.latest,
            _ => {}
        }
        Ok(())
    }

    fn word(&mut self, start: usize) -> Result<usize, Failure> {
        let end =
            start + self.text[start..].iter().take_while(|&&byte| self.version.is_word_byte(byte)).count();
        self.take_word(Span::new(start, end))?;
        Ok(end)
    }

    fn take_word(&mut self, word: Span) -> Result<(), Failure> {
        let is_kept = self.version.judge_word(word.of(self.text)).map_err(|words| (word.end, words))?;
        if !is_kept && self.change.is_none() {
            self.change = Some(other_number(self.text, word));
        }
        self.finish(Waiting::Other, word.end).map_err(|words| (word.end, words))
    }

    fn string(&mut self, start: usize) -> Result<usize, Failure> {
        let close = match string::scan(self.text, start) {
            Ok(end) => end - 1,
            Err(_) => {
                let close = self.closing_quote(start)?;
                if self.text[close] == RECORD_SEPARATOR {
                    return self.abandon_string(Span::new(start + 1, close));
                }
                self.judge_string(start + 1, close).map_err(|words| (close, words))?;
                close
            }
        };
        self.finish(Waiting::String, close + 1).map_err(|words| (close, words))?;
        Ok(close + 1)
    }

    /// A record separator makes 1.6 judge the string so far as a bare word, and then drop it.
    fn abandon_string(&mut self, so_far: Span) -> Result<usize, Failure> {
        if !so_far.is_empty() {
            self.version.judge_word(so_far.of(self.text)).map_err(|words| (so_far.end, words))?;
            if self.waiting.is_some() {
                return Err((so_far.end, NO_SEPARATOR));
            }
        }
        Ok(self.separator(so_far.end))
    }

    /// Or in 1.6 a record separator, if that comes first.
    fn closing_quote(&self, start: usize) -> Result<usize, Failure> {
        let (mut at, mut escaped) = (start + 1, None);
        loop {
            let rest = &self.text[at..];
            let found = match self.version {
                Jq::V1_6 => memchr3(b'"', b'\\', RECORD_SEPARATOR, rest),
                Jq::V1_8 => memchr2(b'"', b'\\', rest),
            };
            at += found.ok_or((self.text.len(), "Unfinished string"))?;
            match self.text[at] {
                RECORD_SEPARATOR => return Ok(at),
                _ if escaped == Some(at) => {}
                b'"' => return Ok(at),
                _ => escaped = Some(at + 1),
            }
            at += 1;
        }
    }

    fn judge_string(&mut self, mut at: usize, close: usize) -> Result<(), &'static str> {
        let text = &self.text[..close];
        while at < close {
            at += match text[at..] {
                [b'\\', b'u', ..] if at + 6 > close => return Err("Invalid \\uXXXX escape"),
                [b'\\', b'u', ..] => match (string::hex_unit(text, at + 2), string::escape(text, at)) {
                    (_, Ok((_, end))) => end - at,
                    (Err(_), _) => return Err("Invalid characters in \\uXXXX escape"),
                    (Ok(..0xdc00), _) => return Err("Invalid \\uXXXX\\uXXXX surrogate pair escape"),
                    (Ok(_), _) => {
                        self.change.get_or_insert_with(|| lost_surrogate(at));
                        6
                    }
                },
                [b'\\', ..] => string::escape(text, at).map_err(|_| "Invalid escape")?.1 - at,
                [0x00 | 0x1f, ..] if self.version == Jq::V1_6 => 1,
                [..0x20, ..] => {
                    return Err(
                        "Invalid string: control characters from U+0000 through U+001F must be escaped",
                    );
                }
                _ => 1,
            };
        }
        Ok(())
    }

    /// In 1.6 a record separator drops what is open. As the first thing that the last piece yields,
    /// it also ends the input.
    fn separator(&mut self, at: usize) -> usize {
        self.stack.clear();
        self.waiting = None;
        let ends_input = at >= self.last_piece && self.yielded_at <= self.last_piece;
        self.yielded_at = at + 1;
        if ends_input { self.text.len() } else { at + 1 }
    }

    fn punctuation(&mut self, byte: u8, at: usize) -> Result<(), &'static str> {
        use Container::{Array, Object};
        const NOT_A_PAIR: &str = "Objects must consist of key:value pairs";
        match (byte, self.waiting.take(), self.stack.last().copied()) {
            (b'[' | b'{', ..) if self.stack.len() >= self.version.max_stack() => {
                return Err("Exceeds depth limit for parsing");
            }
            (b'[' | b'{', Some(_), _) => return Err(NO_SEPARATOR),
            (b'[', ..) => self.stack.push(Frame::Open { container: Array, has_items: false }),
            (b'{', ..) => self.stack.push(Frame::Open { container: Object, has_items: false }),

            (b':', None, _) => return Err("Expected string key before ':'"),
            (b':', Some(Waiting::String), Some(Frame::Open { container: Object, .. })) => {
                self.stack.push(Frame::Key)
            }
            (b':', _, Some(Frame::Open { container: Object, .. })) => {
                return Err("Object keys must be strings");
            }
            (b':', ..) => return Err("':' not as part of an object"),

            (b',', None, _) => return Err("Expected value before ','"),
            (b',' | b'}', Some(_), Some(Frame::Open { container: Object, .. })) => return Err(NOT_A_PAIR),
            (b',', ..) => {
                self.stack.pop_if(|top| *top == Frame::Key);
                if let Some(Frame::Open { has_items, .. }) = self.stack.last_mut() {
                    *has_items = true;
                }
            }

            (b']', None, Some(Frame::Open { container: Array, has_items: true })) => {
                return Err("Expected another array element");
            }
            (b'}', None, Some(Frame::Open { container: Object, has_items: true })) => {
                return Err("Expected another key-value pair");
            }
            (b']', _, Some(Frame::Open { container: Array, .. }))
            | (b'}', None, Some(Frame::Open { container: Object, .. }))
            | (b'}', Some(_), Some(Frame::Key)) => {
                self.stack.pop_if(|top| *top == Frame::Key);
                self.stack.pop();
                self.finish(Waiting::Other, at + 1)?;
            }
            (b']', ..) => return Err("Unmatched ']'"),
            (_, Some(_), _) => return Err(NOT_A_PAIR),
            _ => return Err("Unmatched '}'"),
        }
        Ok(())
    }
}
