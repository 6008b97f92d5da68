//! Containers of replies that we know and do not open.

use memchr::memmem;

use super::text_start;
use crate::source::{Span, View, filled_lines};
use crate::transcript::{Found, Unread};

struct Container {
    fits: fn(&[u8]) -> bool,
    what: &'static str,
    next: &'static str,
}

const CONTAINERS: [Container; 4] = [
    Container {
        fits: is_cassette,
        what: "a VCR cassette",
        next: "Convert its YAML to JSON, as with `yq -o=json`, and inspect that.",
    },
    Container {
        fits: is_table,
        what: "a CSV table",
        next: "Convert it to JSON Lines, as with `mlr --icsv --ojsonl cat`, and inspect that.",
    },
    Container {
        fits: |bytes| bytes.starts_with(b"PK\x03\x04"),
        what: "a ZIP archive",
        next: "Unzip it and inspect its files. For Inspect's .eval, `inspect log dump` writes one JSON file.",
    },
    Container {
        fits: is_event_stream,
        what: "Bedrock's binary event stream",
        next: "Decode it with an AWS SDK, write each event's JSON on a line, and inspect that.",
    },
];

/// YAML folds lines inside strings, so a cassette's bodies would look like broken JSON.
fn is_cassette(text: &[u8]) -> bool {
    let start = text_start(text);
    if !matches!(text.get(start), Some(b'-' | b'#' | b'a'..=b'z')) {
        return false;
    }
    let mut lines = filled_lines(text, start).map(|(_, line)| line.of(text));
    let is_preamble = |line: &[u8]| line == b"---" || line.starts_with(b"#") || line.starts_with(b"version:");
    matches!(lines.find(|line| !is_preamble(line)), Some(b"interactions:" | b"http_interactions:"))
        && [" request:", " response:", " method:"]
            .iter()
            .all(|key| memmem::find(text, key.as_bytes()).is_some())
}

/// A line of column names, and below it a field that holds JSON, with its quotes doubled.
fn is_table(text: &[u8]) -> bool {
    let text = &text[text_start(text)..];
    let is_of_header = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-. \",;\t".contains(byte);
    let (header, rows) = text.split_at(text.iter().take_while(is_of_header).count());
    let columns = || header.split(|byte| b",;\t".contains(byte));
    // Unlike the clauses of a sentence, or the halves of `1,200`.
    let is_name = |column: &[u8]| {
        !matches!(column, [b' ' | b'0'..=b'9', ..] | [.., b'.']) && bytecount::count(column, b' ') < 3
    };
    let opens_field = |at: usize| {
        matches!(rows[..at], [.., b',' | b';' | b'\t' | b'\n']) && rows.get(at + 1) != Some(&b'"')
    };
    matches!(rows, [b'\n', ..] | [b'\r', b'\n', ..])
        && columns().nth(1).is_some()
        && columns().all(is_name)
        && !header.ends_with(b",")
        && memmem::find(rows, b"\"\":")
            .is_some_and(|key_end| memchr::memchr_iter(b'"', &rows[..key_end]).any(opens_field))
}

/// Two lengths and a checksum come before the name of the first header.
fn is_event_stream(bytes: &[u8]) -> bool {
    let names = [&b"\x0b:event-type"[..], b"\x0d:message-type", b"\x0d:content-type", b"\x0f:exception-type"];
    bytes.first() == Some(&0)
        && bytes.get(12..).is_some_and(|rest| names.iter().any(|name| rest.starts_with(name)))
}

/// Says so if `view` is one. `subject` is `this`, or `a body`.
pub fn recognise(view: &View, subject: &str) -> Option<Found> {
    let container = CONTAINERS.iter().find(|container| (container.fits)(view.text()))?;
    let reason = format!("{subject} is {}, which is not opened", container.what);
    Some(Found::Unread(Unread::unopened(view.to_raw(Span::new(0, view.len())), reason, container.next)))
}
