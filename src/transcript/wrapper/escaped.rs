//! Text on one line, with its newlines written `\n` and no quotes around it.

use memchr::{memchr, memchr2, memmem};

use super::quoted::{Spelling, decode_into};
use super::{Wrapper, text_start};
use crate::json::{Quotes, strict};
use crate::source::{Span, View, ViewBuilder};
use crate::transcript::{Part, Role, Speaker};

pub fn open(view: &View) -> Option<Part> {
    let text = view.text();
    let line = Span::new(text_start(text), text.len()).trimmed(text);
    (memchr(b'\n', line.of(text)).is_none() && has_escaped_layout(line.of(text)))
        .then(|| open_line(view, line))
}

/// Whether a `\n` stands where only a real newline makes sense: after a fence's opening, just before
/// the JSON, or between its tokens.
pub fn has_escaped_layout(line: &[u8]) -> bool {
    let Some(bracket) = memchr2(b'{', b'[', line) else { return false };
    let before = line[..bracket].trim_ascii_end();
    if line.starts_with(b"\"") || before.ends_with(b"\"") || memmem::find(line, b"\\n").is_none() {
        return false;
    }
    let is_newline = |at: usize| line[at..].starts_with(b"\\n") || line[at..].starts_with(b"\\r\\n");
    let is_bare = memchr(b'"', before).is_none();
    (is_bare && before.ends_with(b"\\n"))
        || strict::value(line, bracket, &mut ())
            .is_err_and(|stop| !stop.expected.is_inside_string() && is_newline(stop.at))
}

pub fn open_line(view: &View, line: Span) -> Part {
    let text = view.text();
    let mut builder = ViewBuilder::new(view);
    if is_wholly_escaped(line.of(text)) {
        decode_into(&mut builder, text, line, Spelling::Text);
    } else {
        decode_between_strings(&mut builder, text, line);
    }
    Part::new(Speaker::Unknown, Role::Text, vec![Wrapper::EscapedNewlines], builder.finish())
}

/// True if backslashes were escaped too, as in a string literal that lost its quotes.
fn is_wholly_escaped(line: &[u8]) -> bool {
    let json = &line[memchr2(b'{', b'[', line).unwrap_or(0)..];
    let first_quote_is_escaped = memchr(b'"', json).is_some_and(|quote| json[..quote].ends_with(b"\\"));
    first_quote_is_escaped
        || [&br"\'"[..], br"\\n", br"\xa0"].iter().any(|sign| memmem::find(line, sign).is_some())
}

/// Only newlines were replaced, so a `\n` inside one of the JSON's strings is its own.
fn decode_between_strings(builder: &mut ViewBuilder, text: &[u8], line: Span) {
    let text = &text[..line.end];
    let json_start = line.start + memchr2(b'{', b'[', line.of(text)).unwrap_or(0);
    let (mut copied, mut at) = (line.start, line.start);
    let mut quotes = Quotes::starting_at(text, json_start + 1, false);
    while let Some(found) = text.get(at..).and_then(|rest| memchr(b'\\', rest)) {
        at += found;
        if matches!(text[at..], [_, b'n' | b'r' | b't', ..]) && !quotes.is_inside(at) {
            builder.copy(Span::new(copied, at));
            decode_into(builder, text, Span::sized(at, 2), Spelling::Text);
            copied = at + 2;
        }
        at += 2;
    }
    builder.copy(Span::new(copied, line.end));
}
