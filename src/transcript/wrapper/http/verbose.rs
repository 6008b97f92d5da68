//! What curl prints with `-v` or a progress meter, turned back into the messages that it sent and received.
//!
//! curl writes its notes to stderr and the body to stdout, so in a capture of both a note can stand
//! anywhere, even inside a string:
//!
//! ```text
//! < Content-Type: application/json
//! <
//! {"a": "one lo{ [1371 bytes data]
//! ng text"}* Connection #0 to host localhost left intact
//! ```

use memchr::memchr;

use super::head::{Head, is_request_line, status};
use crate::source::{Span, View, ViewBuilder, line_at};

/// How those notes begin that curl writes during and after a body. Other lines with `* ` may be a list.
const NOTES: [&str; 22] = [
    "Connection ",
    "Closing connection",
    "closing connection",
    "shutting down",
    "TLSv1.",
    "(304) (",
    "old SSL session",
    "OpenSSL ",
    "schannel: ",
    "HTTP/2 stream ",
    "transfer closed",
    "end of response with",
    "Recv failure",
    "Operation timed out",
    "Leftovers after chunking",
    "Excess found",
    "Received ",
    "Ignoring the response-body",
    "Issue another request",
    "Failure writing output",
    "Found bundle for host",
    "Re-using existing",
];
/// The first of two lines.
const METER_TITLE: &[u8] = b"  % Total    % Received % Xferd";
const LONGEST_NOTE: usize = 400;

/// The length of the progress meter's line at the start of `rest`: twelve columns, of which three are times.
fn meter(rest: &[u8]) -> Option<usize> {
    const WIDTH: usize = 78;
    let line = rest.strip_prefix(b"\r")?.get(..WIDTH)?;
    let fits =
        line.iter().all(|byte| b"0123456789 .:-kMGTdh".contains(byte)) && bytecount::count(line, b':') >= 2;
    fits.then(|| 1 + WIDTH + usize::from(rest.get(1 + WIDTH) == Some(&b'\n')))
}

/// The length of the note at the start of `rest`, if it is one that may stand inside a body.
fn note(rest: &[u8]) -> Option<usize> {
    if !matches!(
        rest,
        [b'*' | b'{' | b'}', b' ', ..]
            | [b' ', b' ', b'%', b' ', b'T', ..]
            | [b'c', b'u', b'r', b'l', b':', b' ', b'(', ..]
    ) {
        return meter(rest);
    }
    let window = &rest[..rest.len().min(LONGEST_NOTE)];
    let length =
        memchr(b'\n', window).map(|end| end + 1).or((rest.len() == window.len()).then_some(rest.len()))?;
    if rest.starts_with(METER_TITLE) {
        return Some(line_at(rest, length).1);
    }
    let fits = match rest[..length].trim_ascii_end() {
        [b'*', b' ', words @ ..] => {
            !words.contains(&b'"') && NOTES.iter().any(|note| words.starts_with(note.as_bytes()))
        }
        [b'{' | b'}', b' ', b'[', count @ ..] => {
            count == b"data not shown]"
                || count
                    .strip_suffix(b" bytes data]")
                    .is_some_and(|count| count.iter().all(u8::is_ascii_digit))
        }
        line => line.starts_with(b"curl: (") && !line.contains(&b'"'),
    };
    fits.then_some(length)
}

/// `line` without the `> `, `< ` or `| ` in front.
fn marked(text: &[u8], line: Span, mark: u8) -> Option<Span> {
    match line.of(text) {
        [first] if *first == mark => Some(Span::at(line.end)),
        [first, b' ', ..] if *first == mark => Some(Span::new(line.start + 2, line.end)),
        _ => None,
    }
}

/// Whether a line is the first of a request or a response, as `curl -v` marks it.
pub fn starts_message(line: &[u8]) -> bool {
    match line {
        [b'>', b' ', rest @ ..] => is_request_line(rest),
        [b'<', b' ', rest @ ..] => status(rest).is_some(),
        _ => false,
    }
}

/// Where curl says that a transfer failed, as in `curl: (18) transfer closed`.
pub fn complaint(text: &[u8]) -> Option<Span> {
    memchr::memmem::find_iter(text, b"curl: (")
        .find_map(|at| Some(Span::sized(at, note(&text[at..])?).trimmed(text)))
}

/// `line` without the progress meter in front of it.
pub fn after_meter(mut line: &[u8]) -> &[u8] {
    while let Some(length) = meter(line) {
        line = &line[length..];
    }
    line
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Head,
    RequestBody,
    ResponseBody,
    /// A later command of a terminal session.
    Command,
}

/// The text from `start` without curl's marks and notes.
pub fn messages(view: &View, start: usize) -> View {
    let text = view.text();
    let (mut out, mut at, mut place) = (ViewBuilder::new(view), start, Place::ResponseBody);
    // In a body of JSON or events, no line is an item of a list.
    let mut is_data = None;
    while at < text.len() {
        if let Some(length) = note(&text[at..]) {
            at += length;
            continue;
        }
        let (line, next) = line_at(text, at);
        if starts_message(line.of(text)) {
            (place, is_data) = (Place::Head, None);
        }
        if line.of(text).starts_with(b"$ curl ") {
            place = Place::Command;
        } else if place == Place::Command && Head::at(text, at).is_some() {
            (place, is_data) = (Place::ResponseBody, None);
        } else if place == Place::Command && line.of(text).starts_with(b"{\"") {
            // The command printed a body and no head, which must not be lost.
            place = Place::ResponseBody;
        }
        let is_note =
            marked(text, line, b'*').is_some() && (place != Place::ResponseBody || is_data == Some(true));
        let marks: &[u8] = match place {
            Place::Head => b"<>",
            Place::RequestBody => b">|",
            Place::ResponseBody | Place::Command => b"",
        };
        if let Some(rest) = marks.iter().find_map(|&mark| marked(text, line, mark)) {
            out.copy(Span::new(rest.start, next));
            if place == Place::Head && rest.of(text).trim_ascii().is_empty() {
                place = if text[at] == b'<' { Place::ResponseBody } else { Place::RequestBody };
            }
            // With `-i` as well, each line of a response's head comes twice.
            let is_repeated = text[at] == b'<' && text[next..].starts_with(&text[rest.start..next]);
            at = next + if is_repeated { next - rest.start } else { 0 };
        } else if is_note || matches!(place, Place::Head | Place::Command) {
            at = next;
        } else {
            let opening = line.of(text).trim_ascii_start();
            let opens_data =
                || ["{", "[", "data:", "event:"].iter().any(|start| opening.starts_with(start.as_bytes()));
            is_data = is_data.or((!opening.is_empty()).then(opens_data));
            at = copy_between_notes(&mut out, text, Span::new(at, next));
        }
    }
    out.finish()
}

/// Copies a line of a body, and returns where the next one starts.
fn copy_between_notes(out: &mut ViewBuilder, text: &[u8], line: Span) -> usize {
    let (mut copied, mut at) = (line.start, line.start);
    while at < line.end {
        if let Some(length) = note(&text[at..]) {
            out.copy(Span::new(copied, at));
            at += length;
            copied = at;
        } else {
            at += 1;
        }
    }
    if copied < line.end {
        out.copy(Span::new(copied, line.end));
    }
    at
}
