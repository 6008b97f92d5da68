//! Tells a program's line from a sentence by how it begins.

use crate::source::{Span, line_at};
use crate::transcript::wrapper::starts_at;

/// A line's stamp comes within this many bytes.
pub const PREFIX_LENGTH: usize = 160;

/// How sure the start of a line makes us that a program wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LineOrigin {
    Prose,
    /// A few words such as `raw reply:`, or none. A model might write them too.
    Label,
    /// A time, a level, an exception or `key=`.
    Log,
}

const LEVELS: [&str; 10] =
    ["TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "WARNING", "ERROR", "CRITICAL", "FATAL", "SEVERE"];
const LABEL_WORDS: [&str; 19] = [
    "raw",
    "reply",
    "response",
    "output",
    "content",
    "text",
    "body",
    "payload",
    "completion",
    "message",
    "got",
    "received",
    "failed",
    "parse",
    "parsing",
    "invalid",
    "error",
    "chunk",
    "data",
];
const PROSE_WORDS: [&str; 17] = [
    "here",
    "sure",
    "i",
    "you",
    "your",
    "my",
    "is",
    "are",
    "this",
    "use",
    "like",
    "example",
    "would",
    "should",
    "will",
    "following",
    "note",
];

/// Whether `text` starts like `pattern`, in which `9` is any digit.
fn starts_like(text: &[u8], pattern: &str) -> bool {
    text.len() >= pattern.len()
        && pattern
            .bytes()
            .zip(text)
            .all(|(wanted, &found)| if wanted == b'9' { found.is_ascii_digit() } else { wanted == found })
}

fn is_time(word: &[u8]) -> bool {
    starts_like(word, "99:99:99")
}

fn without_colour(mut text: &[u8]) -> &[u8] {
    while let Some(end) = crate::source::ansi::sequence_end(text, 0) {
        text = &text[end..];
    }
    text
}

/// Whether `word`, with `next` and `third` after it, opens a log line.
fn opens_log(word: &[u8], next: &[u8], third: &[u8]) -> bool {
    let is_bracketed = word.starts_with(b"[");
    let word = without_colour(word.strip_prefix(b"[").unwrap_or(word));
    let length = word.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte)).count();
    let (name, after) = word.split_at(length);
    let is_level = |word: &[u8], any_case: bool| {
        LEVELS.iter().any(|level| {
            word == level.as_bytes() || (any_case && word.eq_ignore_ascii_case(level.as_bytes()))
        })
    };
    let is_date = ["9999-99-99", "9999/99/99", "99/99/99"].iter().any(|date| starts_like(word, date));
    let is_dated = is_date
        && (word.len() > 12
            || is_bracketed
            || is_time(next)
            || starts_like(next, "99:99")
            || is_level(next, false));
    let is_exception = after.starts_with(b":")
        && name.len() > 5
        && (name.ends_with(b"Error") || name.ends_with(b"Exception"));
    is_dated
        || is_time(word)
        || (starts_like(word, "1999999999") && !word.contains(&b',') && !(is_bracketed && next.is_empty()))
        // glog's `W0302 10:14:07` and syslog's `Mar 2 10:14:07`.
        || (word.len() == 5 && starts_like(&word[1..], "9999") && is_time(next))
        || (word.len() == 3 && next.iter().all(u8::is_ascii_digit) && is_time(third))
        || is_level(name, is_bracketed)
        || is_exception
        || (after.starts_with(b"=") && name.first().is_some_and(u8::is_ascii_lowercase))
}

/// Judges a line by `prefix`, the part before its first quote or brace.
fn origin(prefix: &[u8]) -> LineOrigin {
    let words: Vec<&[u8]> = prefix
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
        .take(13)
        .map(without_colour)
        .collect();
    let word = |index: usize| words.get(index).copied().unwrap_or_default();
    // Docker Compose and kubectl put a name in front: `api-1 | …`, `[pod/api] …`.
    let skipped =
        if word(1) == b"|" { 2 } else { usize::from(word(0).starts_with(b"[") && word(0).ends_with(b"]")) };
    let is_report = prefix.starts_with(b"Traceback (most recent call last)")
        || (word(1) == b"validation" && word(2).starts_with(b"error") && word(3) == b"for");
    if is_report
        || word(0) == b"$"
        || [0, skipped].iter().any(|&at| opens_log(word(at), word(at + 1), word(at + 2)))
    {
        return LineOrigin::Log;
    }
    let mentions = |known: &[&str]| {
        let mut names = words.iter().flat_map(|word| word.split(|byte| !byte.is_ascii_alphabetic()));
        names.any(|name| known.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes())))
    };
    let ends_as_label = matches!(prefix.trim_ascii_end().last(), Some(b':' | b'=' | b'('));
    let is_tagged = words.len() > 1 && matches!(word(0).last(), Some(b':' | b']'));
    let is_label = words.len() <= 12
        && (ends_as_label || is_tagged)
        && mentions(&LABEL_WORDS)
        && !mentions(&PROSE_WORDS);
    if is_label || matches!(prefix.trim_ascii(), b"" | b"b" | b"(" | b"[") {
        LineOrigin::Label
    } else {
        LineOrigin::Prose
    }
}

/// The origin of the first line; or a log's, if that is a banner or a scrap such as `Starting up` before
/// log lines.
pub fn opening_origin(text: &[u8], start: usize) -> LineOrigin {
    let first = origin_at(text, start);
    if first == LineOrigin::Log {
        return first;
    }
    let (line, next) = line_at(text, start);
    let line = line.of(text).trim_ascii_end();
    let is_scrap = first == LineOrigin::Prose
        && line.len() < PREFIX_LENGTH
        && !line.iter().any(|byte| b"{[`".contains(byte))
        && !matches!(line.last(), Some(b'.' | b':' | b'!' | b'?'));
    // The rest of a document need not be searched, and a sentence with a colon introduces a quotation.
    let is_searched = match line {
        [b'{' | b'[' | b'"', ..] if !line.get(1).is_some_and(u8::is_ascii_alphabetic) => {
            let tail = text[next..].trim_ascii_end();
            let last = tail.iter().rev().take(4096).position(|&byte| byte == b'\n');
            starts_entry(text, next) || last.is_some_and(|length| starts_entry(tail, tail.len() - length))
        }
        [.., b':'] => first == LineOrigin::Label,
        _ => true,
    };
    let is_log =
        (is_scrap && origin_at(text, next) == LineOrigin::Log) || (is_searched && has_entries(text, start));
    if is_log { LineOrigin::Log } else { first }
}

/// Whether two lines, before any fence, are a program's.
fn has_entries(text: &[u8], start: usize) -> bool {
    let next = |&(_, next): &(Span, usize)| (next < text.len()).then(|| line_at(text, next));
    let lines = std::iter::successors(Some(line_at(text, start)), next).map(|(line, _)| line);
    let is_entry = |line: &Span| {
        let is_timed = || {
            line.of(text).iter().take(40).any(u8::is_ascii_digit)
                || line.of(text).get(1).is_some_and(u8::is_ascii_uppercase)
        };
        (is_timed() && starts_entry(text, line.start)) || is_labelled_message(line.of(text))
    };
    lines.take_while(|line| !line.of(text).starts_with(b"```")).filter(is_entry).nth(1).is_some()
}

/// A few words in any script, or an arrow, and then a protocol's message: `--> {"jsonrpc": …}`.
fn is_labelled_message(line: &[u8]) -> bool {
    let brace = line.iter().take(60).position(|&byte| byte == b'{');
    let is_label = |label: &[u8]| {
        !label.trim_ascii().is_empty()
            && !label.iter().any(|byte| b"\"'".contains(byte))
            && !label.starts_with(b" ")
    };
    let keys = [&b"\"jsonrpc\""[..], b"\"choices\"", b"\"candidates\"", b"\"role\""];
    brace.is_some_and(|brace| is_label(&line[..brace]))
        && keys.iter().any(|key| memchr::memmem::find(line, key).is_some())
}

/// Whether the line at `start` begins an entry, and does not continue one. A lone `x=1` may be code.
pub fn starts_entry(text: &[u8], start: usize) -> bool {
    let line = line_at(&text[..text.len().min(start + PREFIX_LENGTH)], start).0.of(text);
    let name = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte)).count();
    let is_assignment = line.get(name) == Some(&b'=') && bytecount::count(line, b'=') < 2;
    line.first().is_some_and(|first| !first.is_ascii_whitespace())
        && !is_assignment
        && origin_at(text, start) == LineOrigin::Log
}

pub fn origin_at(text: &[u8], start: usize) -> LineOrigin {
    let rest = &text[start..text.len().min(start + PREFIX_LENGTH)];
    let ends_prefix = |at: usize| match rest[at] {
        b'{' | b'\n' | b'"' | b'`' => true,
        b'\'' => at == 0 || !rest[at - 1].is_ascii_alphanumeric() || is_bytes_prefix(rest, at - 1),
        b'A'..=b'Z' => starts_word(rest, at) && starts_at(rest, at),
        _ => false,
    };
    origin(&rest[..(0..rest.len()).find(|&at| ends_prefix(at)).unwrap_or(rest.len())])
}

pub fn starts_word(text: &[u8], at: usize) -> bool {
    at == 0
        || !(text[at - 1].is_ascii_alphanumeric() || text[at - 1] == b'\\' || text[at - 1] >= 0x80)
        || text[..at].ends_with("：".as_bytes())
}

fn is_bytes_prefix(text: &[u8], at: usize) -> bool {
    text[at] == b'b' && starts_word(text, at)
}
