//! Replies in a log: as a quoted string, as a printed response, or with their newlines escaped.

use memchr::{memchr, memchr_iter, memchr2, memmem};

use super::literal::{Literal, starts_at};
use super::quoted::{Quoted, is_quote};
use super::stamp::{LineOrigin, origin};
use super::{Wrapper, escaped, head};
use crate::json::skip_whitespace;
use crate::source::{Span, View, ViewBuilder, line_at};
use crate::transcript::attempt::holds_json;
use crate::transcript::fields::has_reply_member;
use crate::transcript::part::RecordPlace;
use crate::transcript::structure::Walker;
use crate::transcript::{Ending, Found, MAX_PARTS, Part, Unread, api, found};

/// A line's stamp and message come within this many bytes.
const PREFIX_LENGTH: usize = 160;
/// On each line, this many brackets are tried as the start of a response.
const BRACKETS_TRIED: usize = 8;

struct Log<'v> {
    view: &'v View,
    walker: Walker<'v>,
    /// How far values over several lines have been read, so that none is read twice.
    read_to: usize,
    /// The quoted chunks of a stream, joined, and what was around the first.
    chunks: Option<(ViewBuilder, Vec<Wrapper>)>,
    is_mid_chunk: bool,
}

pub fn open(view: &View, start: usize) -> Option<Vec<Found>> {
    let text = view.text();
    let first = opening_origin(text, start);
    let is_string = text.get(start) == Some(&b'"');
    let is_tag_or_call =
        text.get(start) == Some(&b'[') && text.get(start + 1).is_some_and(u8::is_ascii_alphabetic);
    let is_document = matches!(text.get(start), Some(b'{' | b'[' | b'`') | None)
        && first != LineOrigin::Log
        && !is_tag_or_call;
    // A JSON string alone is the finding `double-encoded`.
    if first == LineOrigin::Prose
        || is_document
        || (is_string && !Quoted::at(head(text, start), start)?.is_joined())
    {
        return None;
    }
    let mut log = Log { view, walker: Walker::new(view, 0), read_to: 0, chunks: None, is_mid_chunk: false };
    let (mut at, mut number) = (start, 1 + memchr_iter(b'\n', &text[..start]).count());
    log.walker.is_sequence = true;
    log.walker.streams.wrappers = &[Wrapper::LogLine];
    while at < text.len() {
        let known = log.walker.found.len();
        let (last_line, next) = line_at(text, log.read_line(at, first)?);
        if log.walker.found.len() > known {
            let entry = Span::new(at, last_line.end.max(at));
            let place = RecordPlace { line: Some(number), span: view.to_raw(entry) };
            found::parts_mut(&mut log.walker.found[known..]).for_each(|part| part.record = Some(place));
        }
        number += memchr_iter(b'\n', &text[at..next]).count();
        at = next;
        if log.walker.found.len() > 2 * MAX_PARTS {
            log.walker.found.push(Found::Unread(Unread::past_the_last_part(view, view.raw_offset(at))));
            break;
        }
    }
    let chunks = log.chunks.map(|(text, wrappers)| Part::quoted(wrappers, text.finish()).into());
    Some(log.walker.finish().into_iter().chain(chunks).collect())
}

/// The origin of the first line; or a log's, if that is a scrap such as `Starting up` before log lines.
fn opening_origin(text: &[u8], start: usize) -> LineOrigin {
    let first = origin_at(text, start);
    let (line, next) = line_at(&text[..text.len().min(start + PREFIX_LENGTH)], start);
    let line = line.of(text).trim_ascii_end();
    let is_scrap = first == LineOrigin::Prose
        && text[..next].ends_with(b"\n")
        && !line.iter().any(|byte| b"{[`".contains(byte))
        && !matches!(line.last(), Some(b'.' | b':' | b'!' | b'?'));
    if is_scrap && origin_at(text, next) == LineOrigin::Log { LineOrigin::Log } else { first }
}

fn origin_at(text: &[u8], start: usize) -> LineOrigin {
    let rest = &text[start..text.len().min(start + PREFIX_LENGTH)];
    let ends_prefix = |at: usize| match rest[at] {
        b'{' | b'\n' | b'"' | b'`' => true,
        b'\'' => at == 0 || !rest[at - 1].is_ascii_alphanumeric() || is_bytes_prefix(rest, at - 1),
        b'A'..=b'Z' => starts_word(rest, at) && starts_at(rest, at),
        _ => false,
    };
    origin(&rest[..(0..rest.len()).find(|&at| ends_prefix(at)).unwrap_or(rest.len())])
}

fn starts_word(text: &[u8], at: usize) -> bool {
    at == 0 || !(text[at - 1].is_ascii_alphanumeric() || text[at - 1] == b'\\' || text[at - 1] >= 0x80)
}

fn is_bytes_prefix(text: &[u8], at: usize) -> bool {
    text[at] == b'b' && starts_word(text, at)
}

impl Log<'_> {
    /// Reads the line at `start`, and any more that a value on it runs over. Returns where it stopped,
    /// or `None` on meeting a bare payload: then what came before was only a preamble to it.
    fn read_line(&mut self, start: usize, first: LineOrigin) -> Option<usize> {
        let text = self.view.text();
        let line = line_at(text, start).0.trimmed(text);
        if line.is_empty() {
            return Some(start);
        } else if line.of(text).starts_with(b"```") {
            return None;
        }
        let own = origin_at(text, line.start);
        let origin = own.max(first);
        let stamp: &[Wrapper] = if origin == LineOrigin::Log { &[Wrapper::LogLine] } else { &[] };
        let (mut at, mut tried, known) = (line.start, 0, self.walker.found.len());
        while at < line.end {
            let is_word = starts_word(text, at);
            if text[at] == b'{' || (is_word && text[at] != b'[' && starts_at(text, at)) {
                tried += 1;
                at = match tried {
                    ..=BRACKETS_TRIED => {
                        self.read_response(at, line, stamp).or_else(|| pass_object(text, at, line, own))?
                    }
                    _ => at + 1,
                };
            } else if is_word && tried < BRACKETS_TRIED && text[at..line.end].starts_with(b"model='") {
                tried += 1;
                at = self.read_printed_ollama(at, line, stamp).unwrap_or(at + 1);
            } else if let Some(quoted) = (is_word && text[at] != b'`').then(|| Quoted::at(text, at)).flatten()
            {
                let end = quoted.end;
                self.read_string(quoted, at, line, origin, stamp);
                at = end;
            } else {
                at += 1;
            }
        }
        if self.walker.found.len() == known && own == LineOrigin::Log {
            self.read_escaped(line);
        }
        if line.of(text).ends_with(b"data: [DONE]") {
            self.walker.streams.done();
        }
        Some(at.max(line.end))
    }

    fn read_response(&mut self, at: usize, line: Span, stamp: &[Wrapper]) -> Option<usize> {
        let text = self.view.text();
        // Only a value whose first line ends in an opening bracket or a comma is laid out over several.
        let is_spread = matches!(line.of(text).last(), Some(b'{' | b'(' | b'[' | b',')) && at >= self.read_to;
        let text = if is_spread { text } else { &text[..line.end] };
        let literal = Literal::read(text, at);
        self.read_to = self.read_to.max(literal.end);
        self.take_response(&literal, at, line, stamp)
    }

    /// What `print(chunk)` gives with Ollama's Python client.
    fn read_printed_ollama(&mut self, at: usize, line: Span, stamp: &[Wrapper]) -> Option<usize> {
        let literal = Literal::read_fields(&self.view.text()[..line.end], at);
        api::ApiForm::of(literal.tree.root()?).filter(|form| form.api == Wrapper::Ollama)?;
        self.take_response(&literal, at, line, stamp)
    }

    fn take_response(
        &mut self,
        literal: &Literal,
        at: usize,
        line: Span,
        stamp: &[Wrapper],
    ) -> Option<usize> {
        let text = self.view.text();
        let root = literal.tree.root().filter(|_| literal.closed || literal.end >= line.end)?;
        let known = self.walker.found.len();
        let is_sound = literal.is_strict || literal.dialect.is_some() || api::ApiForm::of(root).is_some();
        if !is_sound || !self.walker.walk(root) {
            self.walker.found.truncate(known);
            return None;
        }
        let wrappers = [stamp, literal.dialect.as_slice()].concat();
        for part in found::parts_mut(&mut self.walker.found[known..]) {
            if part.ending == Ending::Cut && !stamp.is_empty() {
                let mark = trailing_mark(text, Span::new(at, literal.end)).unwrap_or(Span::at(literal.end));
                let mark = self.view.to_raw(mark);
                part.view = part.view.slice(Span::new(0, part.view.offset_of_raw(mark.start)));
                part.ending = Ending::Clipped(mark);
            }
            part.put_behind(&wrappers);
        }
        Some(literal.end)
    }

    /// Takes the string at `at` if it holds a reply.
    fn read_string(
        &mut self,
        mut quoted: Quoted,
        at: usize,
        line: Span,
        origin: LineOrigin,
        stamp: &[Wrapper],
    ) {
        let text = self.view.text();
        let is_pydantic = text[..at].ends_with(b"input_value=");
        if let Some(mark) = pydantic_mark(text, at).filter(|_| is_pydantic) {
            quoted.clip_at(mark);
        } else if !ends_cleanly(text, &quoted) {
            return;
        }
        let body = quoted.body().of(text);
        let is_escaped = quoted.is_joined()
            || [&b"\\n"[..], b"\\\"", b"\\'"].iter().any(|escape| memmem::find(body, escape).is_some());
        let is_bytes = text[at] == b'b';
        let after = &text[quoted.end.min(line.end)..line.end];
        let is_argument = text[..at].ends_with(b"=")
            && memchr(b'(', &text[line.start..at.min(line.start + PREFIX_LENGTH)]).is_some();
        if origin != LineOrigin::Log && !is_argument && !((is_escaped || is_bytes) && after.len() <= 1) {
            return;
        }
        if quoted.quote == b'\'' && is_unescaped(body) {
            quoted.keep_verbatim();
        }
        let mut view = quoted.decode(self.view);
        let spelling =
            if quoted.quote == b'"' && !is_bytes { Wrapper::QuotedString } else { Wrapper::PythonRepr };
        let wrappers = [stamp, &[quoted.joined_by.unwrap_or(spelling)]].concat();
        if self.read_chunk(&quoted, &view, &wrappers) {
            return;
        }
        let is_refused_input = is_pydantic && text[..at].ends_with(b"json_invalid, input_value=");
        if !holds_json(view.text()) && !is_refused_input {
            return;
        }
        if quoted.clip.is_none() && is_unbalanced(view.text()) {
            let inside = trailing_mark(text, quoted.body());
            let dots = after.iter().take_while(|&&byte| byte == b'.').count();
            let outside = (dots >= 3).then(|| Span::sized(quoted.end, dots));
            if let Some(mark) = inside.or(outside) {
                quoted.clip_at(mark);
                view = quoted.decode(self.view);
            }
        }
        let ending = match quoted.clip {
            Some(mark) => Ending::Clipped(self.view.to_raw(mark)),
            None if quoted.closed => {
                let near = |span: Span| span.of(&text[..line.end]);
                let before = Span::new(at.saturating_sub(PREFIX_LENGTH).max(line.start), at);
                Ending::mentioned([near(Span::sized(quoted.end, 10 * PREFIX_LENGTH)), near(before)])
            }
            None if stamp.is_empty() => Ending::Cut,
            None => Ending::Clipped(self.view.to_raw(Span::at(quoted.end))),
        };
        self.walker.found.push(Part { ending, ..Part::quoted(wrappers, view) }.into());
    }

    /// Takes a string that is one chunk of a stream, as a client's loop prints them.
    fn read_chunk(&mut self, quoted: &Quoted, inner: &View, wrappers: &[Wrapper]) -> bool {
        let text = inner.text();
        let is_chunk =
            || {
                Literal::read(text, 0).tree.root().and_then(api::ApiForm::of).is_some_and(|form| {
                    form.is_chunk || (self.chunks.is_some() && form.api == Wrapper::Ollama)
                })
            };
        if !(self.is_mid_chunk || text.starts_with(b"data: ") || text.starts_with(b"event: ") || is_chunk())
            || !quoted.closed
            || quoted.clip.is_some()
        {
            return false;
        }
        let (builder, _) =
            self.chunks.get_or_insert_with(|| (ViewBuilder::new(self.view), wrappers.to_vec()));
        quoted.decode_into(builder, self.view.text());
        let last_line = text.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let data = last_line.strip_prefix(b"data: ").unwrap_or(last_line);
        let is_whole_line = last_line.starts_with(b"event: ")
            || data == b"[DONE]"
            || (data.starts_with(b"{") && Literal::read(data, 0).closed);
        if is_whole_line {
            builder.put(Span::sized(quoted.end - 1, 1), b"\n");
        }
        self.is_mid_chunk = !is_whole_line && !last_line.is_empty();
        true
    }

    /// Takes what follows the line's message, if its newlines are written `\n`.
    fn read_escaped(&mut self, line: Span) {
        let text = line.of(self.view.text());
        let Some(newline) = memmem::find(text, b"\\n") else { return };
        let reply = memchr2(b'{', b'`', &text[..newline]).unwrap_or(newline);
        let label = memmem::rfind(&text[..reply], b": ").map(|colon| colon + 2);
        let start = label.or(memchr::memrchr(b'=', &text[..reply]).map(|equals| equals + 1)).unwrap_or(reply);
        if escaped::has_escaped_layout(&text[start..]) {
            let mut part = escaped::open_line(self.view, Span::new(line.start + start, line.end));
            part.put_behind(&[Wrapper::LogLine]);
            self.walker.found.push(part.into());
        }
    }
}

/// Where to go on from the bracket at `at`, which starts no response; `None` if it starts a payload.
fn pass_object(text: &[u8], at: usize, line: Span, origin: LineOrigin) -> Option<usize> {
    let is_spread = at + 1 == line.end;
    if text[at] != b'{' || !(is_spread || holds_json(&text[at..line.end.min(at + 80)])) {
        return Some(at + 1);
    }
    let follows_sentence = text[line.start..at].trim_ascii_end().ends_with(b".");
    if (origin != LineOrigin::Log && !text[..at].ends_with(b"=")) || is_spread || follows_sentence {
        return None;
    }
    // A logger's own fields may include the reply. The strings of any other object are its own.
    let literal = Literal::read(&text[..line.end], at);
    Some(if literal.tree.root().is_some_and(has_reply_member) { at + 1 } else { literal.end })
}

/// False for text that was put between quotes as it is, and goes on past a quote or a newline of its own.
fn ends_cleanly(text: &[u8], quoted: &Quoted) -> bool {
    if quoted.closed {
        return !text.get(quoted.end).is_some_and(|&byte| byte.is_ascii_alphanumeric() || is_quote(byte));
    }
    let next = skip_whitespace(text, quoted.end);
    next == text.len() || origin_at(text, next) == LineOrigin::Log
}

/// No `repr` has both a bare and an escaped double quote between single ones.
fn is_unescaped(body: &[u8]) -> bool {
    let is_escaped =
        |quote: usize| body[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    memchr_iter(b'"', body).any(is_escaped) && !memchr_iter(b'"', body).all(is_escaped)
}

fn is_unbalanced(text: &[u8]) -> bool {
    let count = |byte: u8| bytecount::count(text, byte);
    count(b'{') + count(b'[') > count(b'}') + count(b']')
}

/// pydantic keeps 25 bytes of a long input's `repr`, then `...`, then its last 24.
fn pydantic_mark(text: &[u8], start: usize) -> Option<Span> {
    let rest = &text[start..text.len().min(start + 70)];
    let length = memmem::find(rest, b", input_type=").filter(|length| (46..=52).contains(length))?;
    let dots = (22..=25)
        .rev()
        .find(|&at| rest[at..].starts_with(b"...") && (21..=24).contains(&(length - at - 3)))?;
    Some(Span::sized(start + dots, 3))
}

/// What loggers put where they stop: `...`, `…`, or a remark such as `... [truncated 12 bytes]`.
fn trailing_mark(text: &[u8], body: Span) -> Option<Span> {
    let tail = Span::new(body.end.saturating_sub(60).max(body.start), body.end);
    let bytes = tail.of(text).trim_ascii_end();
    let remark = bytes.iter().rposition(|byte| b"[(<".contains(byte)).filter(|&open| {
        let remark = bytes[open..].to_ascii_lowercase();
        let words = ["truncated", "more", "omitted", "clipped", "chars", "bytes"];
        memchr(b'"', &remark).is_none()
            && words.iter().any(|word| memmem::find(&remark, word.as_bytes()).is_some())
    });
    let kept = remark.map_or(bytes, |open| bytes[..open].trim_ascii_end());
    let undotted = kept.strip_suffix(b"...").or_else(|| kept.strip_suffix("…".as_bytes()));
    undotted.or(remark.map(|_| kept)).map(|kept| Span::new(tail.start + kept.len(), body.end))
}
