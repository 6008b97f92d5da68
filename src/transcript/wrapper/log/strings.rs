//! Replies that a log quotes, or writes with their newlines escaped.

use memchr::{memchr, memchr_iter, memchr2, memmem};

use super::label::{Label, Purpose};
use super::stamp::{LineOrigin, PREFIX_LENGTH, origin_at};
use super::{Line, Log};
use crate::json::skip_whitespace;
use crate::source::{Span, View, ViewBuilder};
use crate::transcript::attempt::holds_json;
use crate::transcript::wrapper::quoted::{is_quote, pydantic_gap};
use crate::transcript::wrapper::{Literal, Quoted, Wrapper, escaped, open_data};
use crate::transcript::{Ending, Part, Role, Speaker, api, found};

impl Log<'_> {
    /// Takes the string at `at` if it holds a reply, and returns where to go on.
    pub(super) fn read_string(&mut self, mut quoted: Quoted, at: usize, line: &Line) -> usize {
        let (text, end) = (self.view.text(), quoted.end);
        self.work += end - at;
        if let Some((mark, _)) =
            text[..at].ends_with(b"input_value=").then(|| pydantic_gap(text, at)).flatten()
        {
            quoted.clip_at(mark);
        } else if !ends_cleanly(text, &quoted) {
            // As in `-d '{'model': …}'`, where an object was put between quotes as it is.
            return if text.get(at + 1) == Some(&b'{') { at + 1 } else { end };
        }
        self.take_string(quoted, at, line);
        end
    }

    fn take_string(&mut self, mut quoted: Quoted, at: usize, whole_line: &Line) {
        let (text, line, stamp) = (self.view.text(), whole_line.span, whole_line.wrappers);
        let body = quoted.body().of(text);
        let is_escaped = quoted.is_joined()
            || [&b"\\n"[..], b"\\\"", b"\\'"].iter().any(|escape| memmem::find(body, escape).is_some());
        let is_bytes = text[at] == b'b';
        let after = &text[quoted.end.min(line.end)..line.end];
        let is_argument = text[..at].ends_with(b"=")
            && memchr(b'(', &text[line.start..at.min(line.start + PREFIX_LENGTH)]).is_some();
        if stamp.is_empty() && !is_argument && !((is_escaped || is_bytes) && after.len() <= 1) {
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
        let is_refused_input = text[..at].ends_with(b"json_invalid, input_value=");
        let (label, is_json) = (self.label(at, whole_line), holds_json(view.text()) || is_refused_input);
        match label.purpose {
            Purpose::Prompt if is_json && !is_refused_input => return self.take_prompt(view, wrappers),
            Purpose::Reply if is_json => {
                self.labels_of_json.insert(label.word.of(text));
                self.has_sure_reply |= label.end.is_some();
            }
            Purpose::Reply
                if label.end.is_some_and(|end| end <= at && text[end..at].trim_ascii().is_empty())
                    && quoted.closed =>
            {
                self.prose_replies.push((self.walker.found.len(), label.word.of(text)));
            }
            _ if is_json => {}
            _ => return,
        }
        self.quoted_replies += usize::from(is_json);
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

    /// A request's body has messages of its own. Any other text is the user's.
    fn take_prompt(&mut self, view: View, wrappers: Vec<Wrapper>) {
        match open_data(&view, 1).filter(|found| found::has_messages(found)) {
            Some(mut found) => {
                found::parts_mut(&mut found).for_each(|part| part.put_behind(&wrappers));
                self.has_sure_reply |= found::has_replies(&found);
                self.walker.found.extend(found);
            }
            None => self.walker.found.push(Part::new(Speaker::User, Role::Text, wrappers, view).into()),
        }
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
    pub(super) fn read_escaped(&mut self, line: &Line) {
        let (line, text) = (line.span, line.span.of(self.view.text()));
        let Some(newline) = memmem::find(text, b"\\n") else { return };
        let reply = memchr2(b'{', b'`', &text[..newline]).unwrap_or(newline);
        let label = memmem::rfind(&text[..reply], b": ").map(|colon| colon + 2);
        let start = label.or(memchr::memrchr(b'=', &text[..reply]).map(|equals| equals + 1)).unwrap_or(reply);
        let is_prompt = || Label::of(text, Span::new(0, start)).purpose == Purpose::Prompt;
        if escaped::has_escaped_layout(&text[start..]) && !is_prompt() {
            self.quoted_replies += 1;
            let mut part = escaped::open_line(self.view, Span::new(line.start + start, line.end));
            part.put_behind(&[Wrapper::LogLine]);
            self.walker.found.push(part.into());
        }
    }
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

/// What loggers put where they stop: `...`, `…`, or a remark such as `... [truncated 12 bytes]`.
pub fn trailing_mark(text: &[u8], body: Span) -> Option<Span> {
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
