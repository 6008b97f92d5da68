//! Tells a program's line from a sentence by how it begins.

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
pub fn origin(prefix: &[u8]) -> LineOrigin {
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
