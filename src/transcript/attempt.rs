//! Whether a text was meant to be JSON, from surest to least sure.

use memchr::{memchr, memchr2, memrchr2};

use crate::json::{skip_whitespace, strict};
use crate::source::Span;

/// Where the JSON starts, if the text opens with it or with a fence around it.
fn opening(text: &[u8]) -> usize {
    let start = skip_whitespace(text, 0);
    let Some(info) = text[start..].strip_prefix(b"```") else { return start };
    let language = info.trim_ascii_start();
    let after = match language.get(..4) {
        Some(word) if word.eq_ignore_ascii_case(b"json") => &language[4..],
        _ => language,
    };
    skip_whitespace(text, text.len() - after.len())
}

/// Whether an object with a key, or an array of objects or strings, starts at `at`. `[a link]` and
/// `{name}` do not count.
fn starts_json(text: &[u8], at: usize, quotes: &[u8]) -> bool {
    let next = skip_whitespace(text, at + 1);
    let is_quote = |at: usize| text.get(at).is_some_and(|byte| quotes.contains(byte));
    // The fault may stand before the first key, as in `{, "a": 1}`.
    let has_key = |brace: usize| {
        let near = Span::sized(brace, 64).of(text).split(|&byte| byte == b'}').next().unwrap_or_default();
        is_quote(skip_whitespace(text, brace + 1)) || contains(near, b"\":")
    };
    match text.get(at) {
        Some(b'{') => has_key(at),
        Some(b'[') if text.get(next) == Some(&b'{') => has_key(next),
        Some(b'[') => is_quote(next),
        _ => false,
    }
}

/// Whether a text opens as JSON and then breaks. Tools also print Python's dicts, one value a line, and
/// remarks after a value, and none of these is broken.
pub fn is_broken_json(text: &[u8]) -> bool {
    let start = opening(text);
    let is_python = text[start..].iter().find(|byte| !b"[{ \n".contains(byte)) == Some(&b'\'');
    !is_python
        && starts_json(text, start, b"\"")
        && strict::value(text, start, &mut ())
            .map_or(true, |end| matches!(text.get(skip_whitespace(text, end)), Some(b'}' | b']')))
}

/// Whether a model's text opens with JSON, or with a label such as `Verdict:` and then JSON.
pub fn plainly_attempts_json(text: &[u8]) -> bool {
    const LONGEST_LABEL: usize = 24;
    let text = after_thinking(text);
    let opens = |text: &[u8]| {
        let start = opening(text);
        let is_bare_key =
            text.get(start) == Some(&b'{') && holds_json(&text[start..text.len().min(start + 80)]);
        is_bare_key
            || starts_json(text, start, b"\"'")
            || (matches!(text.get(start), Some(b'{' | b'[')) && strict::is_valid(text))
            || text.trim_ascii() == b"{"
    };
    let after_label = memchr(b':', &text[..text.len().min(LONGEST_LABEL)]).filter(|&colon| {
        let label = text[..colon].trim_ascii().to_ascii_lowercase();
        let shows_something =
            [&b"example"[..], b"sample", b"e.g", b"."].iter().any(|word| contains(&label, word));
        label.split(|&byte| byte == b' ').count() <= 2 && !shows_something
    });
    opens(text) || after_label.is_some_and(|colon| opens(&text[colon + 1..]))
}

fn contains(text: &[u8], word: &[u8]) -> bool {
    memchr::memmem::find(text, word).is_some()
}

fn after_thinking(text: &[u8]) -> &[u8] {
    const END: &[u8] = b"</think>";
    let end = text.trim_ascii_start().starts_with(b"<think>").then(|| memchr::memmem::find(text, END));
    end.flatten().map_or(text, |end| &text[end + END.len()..])
}

/// Whether JSON that begins a line, and is perhaps cut off, is at least half of a text.
pub fn is_mostly_json(text: &[u8]) -> bool {
    let text = after_thinking(text);
    let mut brackets = memchr::memchr2_iter(b'{', b'[', text);
    // A framework may append its own Python list of calls to what the model said.
    let starts = |&at: &usize| starts_json(text, at, if text[at] == b'{' { b"\"'" } else { b"\"" });
    let Some(start) = brackets.find(starts) else { return false };
    if !matches!(
        text[..start].rsplit(|&byte| byte == b'\n').next().map(<[u8]>::trim_ascii),
        Some(b"" | b"```json")
    ) {
        return false;
    }
    let is_cut = memchr2(b'}', b']', &text[start..]).is_none()
        || bytecount::count(text, b'{') > bytecount::count(text, b'}');
    let end = memrchr2(b'}', b']', text).filter(|_| !is_cut).unwrap_or(text.len());
    end.saturating_sub(start) * 2 >= text.len()
}

/// Whether a prompt tells the model to answer in JSON, and does not merely speak of it.
pub fn asks_for_json(prompt: &[u8]) -> bool {
    const BEFORE: [&str; 11] =
        ["in", "as", "only", "valid", "return", "output", "with", "strict", "raw", "pure", "following"];
    const AFTER: [&str; 7] = ["only", "object", "format", "array", "schema", "response", "output"];
    let is_among = |word: Option<&[u8]>, known: &[&str]| {
        word.is_some_and(|word| known.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes())))
    };
    let is_gap = |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'.';
    memchr::memchr2_iter(b'j', b'J', prompt).any(|at| {
        prompt.get(at..at + 4).is_some_and(|word| word.eq_ignore_ascii_case(b"json"))
            && (at == 0 || is_gap(&prompt[at - 1]))
            && (is_among(prompt[..at].rsplit(is_gap).nth(1), &BEFORE)
                || is_among(prompt[at..].split(|byte| !byte.is_ascii_alphanumeric()).nth(1), &AFTER))
    })
}

/// Whether a text is a struct as Go's `%+v` prints it, `[{Role:user Content:Hi}]`, with no JSON inside.
fn is_go_struct(text: &[u8]) -> bool {
    let is_field = |word: &[u8]| {
        let name = word.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        word.first().is_some_and(u8::is_ascii_uppercase) && word.get(name) == Some(&b':')
    };
    let opening = text.iter().take_while(|byte| b"[&{".contains(byte)).count();
    let words = || text[opening..].split(|&byte| byte == b' ');
    opening > 0
        && is_field(&text[opening..])
        && words()
            .zip(words().skip(1))
            .find(|(_, word)| is_field(word))
            .is_some_and(|(before, _)| !before.is_empty() && !before.ends_with(b","))
        && !contains(text, b"\":")
}

/// Whether a text seems meant to hold JSON: a fence, an object with a key, or a leading array.
pub fn holds_json(text: &[u8]) -> bool {
    // The text may still be escaped, once or several times.
    let after = |at: usize| {
        let mut rest = &text[at + 1..];
        while let [b'\\', b'n' | b'r' | b't', more @ ..] | [b'\\' | b' ' | b'\n' | b'\r' | b'\t', more @ ..] =
            rest
        {
            rest = more;
        }
        rest
    };
    let starts_with_key = |rest: &[u8]| {
        let word = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        crate::json::string::opening_quote(rest).is_some() || (word > 0 && rest[word..].starts_with(b": "))
    };
    let start = skip_whitespace(text, 0);
    let is_array = text.get(start) == Some(&b'[') && {
        let rest = after(start);
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        matches!(rest, [b'"' | b'{' | b'[', ..]) || (digits > 0 && rest.get(digits) == Some(&b','))
    };
    ((is_array || memchr::memchr_iter(b'{', text).any(|brace| starts_with_key(after(brace))))
        && !is_go_struct(text))
        || memchr::memmem::find(text, b"```").is_some()
}
