//! Objects in a log: responses and requests, printed or as JSON, and payloads with no quotes around them.

use memchr::memmem;

use super::label::{Label, Purpose, begins_sentence};
use super::stamp::LineOrigin;
use super::strings::trailing_mark;
use super::{Line, Log};
use crate::json::{Value, skip_whitespace};
use crate::source::{Span, line_at, visible};
use crate::transcript::api::{ApiForm, has_telltale, message};
use crate::transcript::attempt::holds_json;
use crate::transcript::fields::has_reply_member;
use crate::transcript::wrapper::{Literal, Wrapper, escaped};
use crate::transcript::{Ending, Found, Part, Role, Speaker, Unread, found, is_broken_json};

/// Python and Node begin no object of theirs with a double quote.
fn begins_as_json(text: &[u8], at: usize) -> bool {
    let at = if text[at] == b'[' { skip_whitespace(text, at + 1) } else { at };
    text.get(at) == Some(&b'{') && text.get(skip_whitespace(text, at + 1)) == Some(&b'"')
}

impl Log<'_> {
    /// How far a value on this line may run. Only one whose first line ends in an opening bracket or a
    /// comma is laid out over several.
    fn limit(&mut self, line: &Line) -> usize {
        let is_spread = matches!(line.span.of(self.view.text()), [.., b'{' | b'(' | b'[' | b',']);
        if is_spread { self.entry_end(line) } else { line.span.end }
    }

    /// Reads the object, list or constructor call at `at`, and returns where to go on.
    pub(super) fn read_object(&mut self, at: usize, line: &Line) -> usize {
        let text = &self.view.text()[..self.limit(line)];
        let literal = Literal::read(text, at);
        self.work += literal.end - at;
        if self.take_messages(&literal, text, at, line) {
            return literal.end;
        }
        // Of a call, or a list that is not plainly a reply, the items are tried one by one.
        let is_reply = || {
            let label = self.label(at, line);
            label.purpose == Purpose::Reply && label.end.is_some_and(|end| skip_whitespace(text, end) == at)
        };
        if !(text[at] == b'{' || (text[at] == b'[' && is_reply()))
            || !holds_json(Span::sized(at, 80).of(text))
        {
            return at + 1;
        }
        self.take_payload(&literal, at, line)
    }

    /// Reads `a=1 b=[…]`, as Python's `str` writes any pydantic model, if it is a response, a message or a
    /// request.
    pub(super) fn read_fields(&mut self, at: usize, line: &Line) -> Option<usize> {
        let text = &self.view.text()[..self.limit(line)];
        let literal = Literal::read_fields(text, at);
        self.work += literal.end - at;
        let fits = |root: Value| {
            ApiForm::of(root).is_some()
                || message::speaker(root).is_some()
                || root.children().any(message::is_conversation)
        };
        if literal.tree.root().is_some_and(fits) && self.take_messages(&literal, text, at, line) {
            return Some(literal.end);
        }
        // In `response=id='c' choices=[…]`, the fields start one word later.
        if literal.tree.values().len() > 1 {
            self.fields_tried_to = literal.end;
        }
        None
    }

    /// `text` ends where the value has to.
    fn take_messages(&mut self, literal: &Literal, text: &[u8], at: usize, line: &Line) -> bool {
        let is_json = begins_as_json(text, at);
        let is_cut =
            skip_whitespace(text, literal.end) == text.len() || (!is_json && literal.end >= line.span.end);
        let Some(root) = literal.tree.root().filter(|_| literal.closed || is_cut) else { return false };
        let is_sound = literal.is_strict
            || if literal.dialect.is_some() { !is_json } else { ApiForm::of(root).is_some() };
        let known = self.walker.found.len();
        if !is_sound || !self.walker.walk(root) {
            self.walker.found.truncate(known);
            return false;
        }
        let wrappers = [line.wrappers, literal.dialect.as_slice()].concat();
        for part in found::parts_mut(&mut self.walker.found[known..]) {
            if part.ending == Ending::Cut && !line.wrappers.is_empty() {
                let mark = trailing_mark(text, Span::new(at, literal.end)).unwrap_or(Span::at(literal.end));
                let mark = self.view.to_raw(mark);
                part.view = part.view.slice(Span::new(0, part.view.offset_of_raw(mark.start)));
                part.ending = Ending::Clipped(mark);
            }
            part.put_behind(&wrappers);
        }
        self.walker.found.extend(crate::transcript::document::skipped(self.view, literal));
        self.has_sure_reply = true;
        true
    }

    /// Takes an object that holds no message, and returns where to go on.
    fn take_payload(&mut self, literal: &Literal, at: usize, line: &Line) -> usize {
        let text = self.view.text();
        // Left to `read_escaped`.
        if line.origin == LineOrigin::Log
            && !literal.is_strict
            && (text[..at].trim_ascii_end().ends_with(b"\\n")
                || escaped::has_escaped_layout(Span::new(at, line.span.end.min(literal.end + 200)).of(text)))
        {
            return line.span.end;
        }
        let is_quoted = matches!(text[..at], [.., b'"' | b'\'']);
        let label = self.label(at - usize::from(is_quoted), line);
        let is_unstamped = line.origin != LineOrigin::Log && !text[..at].ends_with(b"=");
        let is_loose = is_unstamped
            || at + 1 == line.span.end
            || text[line.span.start..at].trim_ascii_end().ends_with(b".");
        self.has_loose_payload |= is_loose;
        // A logger's own fields may include the reply. The strings of any other object are its own.
        let has_reply = literal.tree.root().is_some_and(has_reply_member);
        let is_dump = literal.dialect == Some(Wrapper::NodeDump) && !begins_as_json(text, at);
        if label.purpose != Purpose::Prompt && if is_loose { is_dump && !is_unstamped } else { has_reply } {
            return at + 1;
        }
        let is_printed = literal.dialect.is_some() && !begins_as_json(text, at);
        let end = match literal.closed {
            true => {
                literal.end
                    + text[literal.end..]
                        .iter()
                        .take_while(|byte| b"}]".contains(byte) && text[..at].last() != Some(&b'['))
                        .count()
            }
            false if is_quoted || is_printed => line.span.end.max(literal.end),
            false if at == line.span.start || literal.end >= line.span.end => self.broken_end(at, line),
            false => line.span.end,
        };
        let span = Span::new(at, end).trimmed(text);
        let is_broken = !is_printed && is_broken_json(span.of(text));
        let reply_label = || {
            Label::first_in(text, self.words_before(at, line)).filter(|first| first.purpose == Purpose::Reply)
        };
        // As in `reply: Sure, with n=1 it is: {…}`, which a logger's fields resemble.
        let is_in_sentence = || {
            let words = reply_label().and_then(|label| text.get(label.end?..at)).unwrap_or_default();
            begins_sentence(words.trim_ascii_start()) && words.contains(&b'=') && !words.ends_with(b"=")
        };
        match label.purpose {
            _ if is_broken && names_a_protocol(span.of(text)) => {
                self.has_sure_reply |= at > line.span.start || label.purpose == Purpose::Reply;
                self.push_text(Role::Record, span, line);
            }
            Purpose::Prompt if reply_label().is_some() => {
                self.leave_unread(span, false, "JSON that one label calls a reply and another a prompt");
            }
            Purpose::Prompt => {}
            // A program prints the dict that it parsed as readily as a model writes one.
            Purpose::Reply if is_printed && !is_quoted && label.word.of(text) != b"raw" => {
                self.leave_unread(span, false, "an object as Python or Node prints it, which may be a reply");
            }
            Purpose::Reply => return self.take_reply(span, label, line),
            _ if (is_unstamped && at == line.span.start) || has_reply => {
                self.leave_unlabelled(span, is_broken, "JSON", line);
            }
            _ if is_in_sentence() => {
                self.leave_unread(
                    span,
                    is_broken,
                    "JSON after a reply's label and words that may be the model's",
                );
            }
            _ if is_broken => self.push_text(Role::Stray, span, line),
            _ => {}
        }
        span.end
    }

    /// Broken JSON over several lines ends at the next entry, or at a closing brace in the first column.
    fn broken_end(&mut self, at: usize, line: &Line) -> usize {
        let text = &self.view.text()[..self.entry_end(line)];
        let close = if text[at] == b'[' { b"\n]" } else { b"\n}" };
        let is_whole_line = text[..line.span.end].ends_with(&close[1..]);
        match (!is_whole_line).then(|| memmem::find(&text[at..], close)) {
            None => line.span.end,
            Some(Some(close)) => at + close + 2,
            Some(None) => text.len(),
        }
    }

    /// Reads the fenced block that opens at `at`, and returns its end.
    pub(super) fn read_fence(&mut self, at: usize, line: &Line) -> usize {
        let text = &self.view.text()[..self.entry_end(line)];
        let end = memmem::find(&text[at + 3..], b"```").map_or(text.len(), |close| at + 3 + close + 3);
        let (span, label) = (Span::new(at, end).trimmed(text), self.label(at, line));
        self.has_loose_payload = true;
        match label.purpose {
            Purpose::Prompt => {}
            Purpose::Reply => return self.take_reply(span, label, line),
            Purpose::Unknown => {
                self.leave_unlabelled(span, is_broken_json(span.of(text)), "a fenced block", line)
            }
        }
        span.end
    }

    pub(super) fn push_text(&mut self, role: Role, span: Span, line: &Line) {
        let text = self.view.text();
        let mark = trailing_mark(text, span).filter(|_| is_broken_json(span.of(text)));
        let after = line_at(&text[..text.len().min(span.end + 400)], span.end).0;
        let ending = mark.map_or_else(
            || Ending::mentioned([after.of(text), b""]),
            |mark| Ending::Clipped(self.view.to_raw(mark)),
        );
        let view = self.view.slice(Span::new(span.start, mark.map_or(span.end, |mark| mark.start)));
        self.walker
            .found
            .push(Part { ending, ..Part::new(Speaker::Unknown, role, line.wrappers.to_vec(), view) }.into());
    }

    fn leave_unlabelled(&mut self, span: Span, fails: bool, what: &str, line: &Line) {
        let end = self.entry_end(line);
        self.unlabelled_entries += usize::from(end > self.unlabelled_end);
        self.unlabelled_end = end;
        self.leave_unread(span, fails, &format!("{what} that no label calls a reply"));
    }

    pub(super) fn leave_unread(&mut self, span: Span, fails: bool, what: &str) {
        let reason = format!("{what}: {}", visible::excerpt(span.of(self.view.text()), 30));
        let unread = Unread::odd(
            self.view.to_raw(span),
            reason,
            "If it is a reply, copy it to a file of its own and inspect that.",
        );
        self.walker.found.push(Found::Unread(Unread { fails, ..unread }));
    }
}

/// Whether broken JSON was a response, a request or a call, whose fault must not pass.
fn names_a_protocol(text: &[u8]) -> bool {
    let keys =
        ["\"jsonrpc\"", "\"choices\"", "\"candidates\"", "\"tool_calls\"", "\"tool_use\"", "\"assistant\""];
    has_telltale(text) && keys.iter().any(|key| memmem::find(text, key.as_bytes()).is_some())
}
