//! Questions about what stands at an offset. Nothing here changes the reader.

use memchr::{memchr, memmem};

use crate::finding::Kind;
use crate::json::{is_whitespace, skip_whitespace, string};
use crate::source::{ansi, char_at, visible};

/// No question looks further than this, so asking one at every byte stays linear.
const NEAR: usize = 256;

fn near(text: &[u8], at: usize) -> &[u8] {
    &text[..text.len().min(at + NEAR)]
}

/// The end of the chat-template token at `at`, such as `<|im_end|>`.
pub fn special_token_end(text: &[u8], at: usize) -> Option<usize> {
    const WHOLE: [&str; 12] = [
        "</s>",
        "<s>",
        "<eos>",
        "<bos>",
        "<pad>",
        "<end_of_turn>",
        "<start_of_turn>",
        "<tool_call>",
        "</tool_call>",
        "[INST]",
        "[/INST]",
        "[TOOL_CALLS]",
    ];
    let rest = near(text, at).get(at..).filter(|rest| matches!(rest.first(), Some(b'<' | b'[')))?;
    if let Some(token) = WHOLE.iter().find(|token| rest.starts_with(token.as_bytes())) {
        return Some(at + token.len());
    }
    let bar = ["|", "｜"].into_iter().find(|bar| rest[0] == b'<' && rest[1..].starts_with(bar.as_bytes()))?;
    let token = &rest[..memchr(b'>', &rest[..rest.len().min(64)])?];
    (token.len() > 1 + 2 * bar.len() && token.ends_with(bar.as_bytes()) && !token.contains(&b'\n'))
        .then_some(at + token.len() + 1)
}

/// Something that carries no data but is not JSON whitespace: its kind and its end.
pub fn filler(text: &[u8], at: usize) -> Option<(Kind, usize)> {
    let rest = text.get(at..)?;
    let line_end =
        || at + memchr(b'\n', rest).map_or(rest.len(), |lf| lf - usize::from(rest[..lf].ends_with(b"\r")));
    match rest {
        [b'/', b'/', ..] => Some((Kind::Comment, line_end())),
        [b'/', b'*', body @ ..] => {
            Some((Kind::Comment, memmem::find(body, b"*/").map_or(text.len(), |end| at + end + 4)))
        }
        // `#fff` right after a colon is a value.
        [b'#', next, ..] if next.is_ascii_whitespace() || !text[at.saturating_sub(2)..at].contains(&b':') => {
            Some((Kind::Comment, line_end()))
        }
        [b'\\', b'n' | b'r' | b't', ..] => Some((Kind::Syntax, at + 2)),
        [0x20..0x7f, ..] => None,
        _ => ansi::sequence_end(text, at).map(|end| (Kind::AnsiEscape, end)).or_else(|| {
            let character = char_at(text, at).filter(|&character| visible::is_invisible(character))?;
            Some((Kind::InvisibleCharacter, at + character.len_utf8()))
        }),
    }
}

/// True for a comment that [`next_token`] cannot see the end of. One with `\n` in it is a string's text.
pub fn is_long_comment(text: &[u8], at: usize) -> bool {
    let window = near(text, at);
    matches!(window.get(at..), Some([b'/', b'/' | b'*', b' ', ..] | [b'#', b' ', ..]))
        && filler(window, at) == Some((Kind::Comment, at + NEAR))
        && memmem::find(&window[at..], b"\\n").is_none()
}

/// The start of the next token. Filler counts only while it is near.
pub fn next_token(text: &[u8], from: usize) -> usize {
    let mut at = skip_whitespace(text, from);
    let window = near(text, at);
    while let Some((_, end)) = filler(window, at) {
        at = skip_whitespace(window, end);
    }
    at
}

/// The structural character at `at`, or the one that it looks like, and its length.
#[inline]
pub fn punctuation(text: &[u8], at: usize) -> Option<(u8, usize)> {
    match *text.get(at)? {
        byte @ (b'{' | b'}' | b'[' | b']' | b',' | b':') => Some((byte, 1)),
        ..0x80 => None,
        _ => {
            let character = char_at(text, at)?;
            let ascii = ascii_lookalike(character).filter(|ascii| b"{}[],:".contains(ascii))?;
            Some((ascii, character.len_utf8()))
        }
    }
}

pub fn ascii_lookalike(character: char) -> Option<u8> {
    match character {
        '\u{ff01}'..='\u{ff5e}' => u8::try_from(u32::from(character) - 0xfee0).ok(),
        '、' | '،' | '‚' | '﹐' => Some(b','),
        '∶' | '꞉' | '﹕' | '︰' => Some(b':'),
        '−' | '–' | '—' | '‐' | '‑' => Some(b'-'),
        '【' => Some(b'['),
        '】' => Some(b']'),
        _ => None,
    }
}

pub fn is_mark(text: &[u8], at: usize, marks: &[u8]) -> bool {
    punctuation(text, at).is_some_and(|(mark, _)| marks.contains(&mark))
}

/// True at the end of the text, and at what no document continues past: a fence or a chat token.
#[inline]
pub fn is_end(text: &[u8], at: usize) -> bool {
    match text.get(at..).unwrap_or_default() {
        [] | [b'`', b'`', ..] | [b'~', b'~', b'~', ..] => true,
        [b'<', ..] => special_token_end(text, at).is_some() || text[at..].starts_with(b"</think"),
        _ => false,
    }
}

#[inline]
pub fn is_quote(text: &[u8], at: usize) -> bool {
    match text.get(at) {
        Some(b'"' | b'\'') => true,
        Some(b'\\' | 0x80..) => string::opening_quote(&text[at..]).is_some(),
        _ => false,
    }
}

/// The offset of the quote if a Python string with a prefix, such as `u'a'` or `r"a"`, starts at `at`; else `at`.
#[inline]
pub fn after_string_prefix(text: &[u8], at: usize) -> usize {
    let length = match text.get(at..).unwrap_or_default() {
        [b'u' | b'r' | b'b' | b'f' | b'U' | b'R' | b'B', b'\'' | b'"', ..] => 1,
        [b'b' | b'u', b'r', b'\'' | b'"', ..] | [b'r', b'b', b'\'' | b'"', ..] => 2,
        _ => return at,
    };
    // The `b"` of `{b": 1}` is a string that lost its opening quote.
    let ends_string = match text[at..] {
        [b'u', b'\'', next, ..] => next == b':',
        [_, b'"', b'"', b':', ..] => true,
        _ => text.get(at + length + 1).is_none_or(|next| b":,]}\r\n".contains(next)),
    };
    if ends_string { at } else { at + length }
}

/// True at dots, or at words that say as much.
pub fn is_omission(text: &[u8], at: usize) -> bool {
    is_ellipsis(text, at) || super::omissions::words_end(text, at).is_some()
}

pub fn is_ellipsis(text: &[u8], at: usize) -> bool {
    ellipsis_end(text, at).is_some()
}

/// The end of the dots at `at`, however they are drawn: `...`, `. . .`, `…` or `⋮`.
pub fn ellipsis_end(text: &[u8], at: usize) -> Option<usize> {
    const DOTS: [&str; 9] = ["..", ". . .", "…", "⋮", "⋯", "‥", "···", "・・・", "。。。"];
    let rest = text.get(at..).filter(|rest| matches!(rest, [b'.' | 0x80.., ..]))?;
    let dots = DOTS.iter().find(|dots| rest.starts_with(dots.as_bytes()))?;
    let more = rest[dots.len()..].iter().take_while(|&&byte| byte == b'.').count();
    (!matches!(rest, [b'.', b'.', b'/' | b'\\', ..])).then_some(at + dots.len() + more)
}

/// How far `at` is indented, if only blanks stand before it on its line and that is not the first.
pub fn indentation(text: &[u8], at: usize) -> Option<usize> {
    let blanks = text[..at].iter().rev().take(NEAR).take_while(|byte| b" \t".contains(byte)).count();
    text[..at - blanks].ends_with(b"\n").then_some(blanks)
}

/// True if a quoted key and its colon start at `at`.
pub fn is_quoted_key(text: &[u8], at: usize) -> bool {
    let at = after_string_prefix(text, at);
    if !is_quote(text, at) {
        return false;
    }
    let window = near(text, at);
    // Most strings are plain items of an array.
    if let Some([b'"', body @ ..]) = window.get(at..)
        && let Some(length) = body.iter().position(|byte| matches!(byte, b'"' | b'\\' | 0x80..))
        && matches!(body[length..], [b'"', b',' | b']', ..])
    {
        return false;
    }
    let Some((opener, closers)) = window.get(at..).and_then(string::opening_quote) else { return false };
    let mut end = at + opener.len();
    while let Some(&byte) = window.get(end).filter(|&&byte| byte != b'\n') {
        if let Some(closer) = closers
            .iter()
            .find(|closer| closer.as_bytes()[0] == byte && window[end..].starts_with(closer.as_bytes()))
        {
            return is_mark(window, next_token(window, end + closer.len()), b":");
        }
        end += if byte == b'\\' { 2 } else { 1 };
    }
    false
}

/// True if a key, quoted or a single bare word, and its colon start at `at`.
pub fn is_key(text: &[u8], at: usize) -> bool {
    let window = near(text, at);
    let mut end = at;
    while let Some(character) = char_at(window, end).filter(|&c| c.is_alphanumeric() || "_$-.@".contains(c)) {
        end += character.len_utf8();
    }
    if end == after_string_prefix(text, at) {
        return is_quoted_key(text, at);
    }
    let colon = skip_whitespace(window, end + usize::from(window.get(end) == Some(&b'"')));
    is_mark(window, colon, b":") && !window[colon..].starts_with(b"://")
}

/// True if something that is clearly a value, and not a word of prose, starts at `at`.
pub fn is_value(text: &[u8], at: usize) -> bool {
    const WORDS: [&str; 8] = ["true", "false", "null", "True", "False", "None", "NaN", "Infinity"];
    let rest = text.get(at..).unwrap_or_default();
    let is_word = |word: &&str| match rest.strip_prefix(word.as_bytes()) {
        Some(after) => !after.first().is_some_and(u8::is_ascii_alphanumeric),
        None => !rest.is_empty() && word.as_bytes().starts_with(rest),
    };
    matches!(rest, [b'0'..=b'9', ..] | [b'-' | b'+' | b'.', b'0'..=b'9' | b'I', ..] | [b'-'])
        || is_mark(text, at, b"{[")
        || is_quote(text, after_string_prefix(text, at))
        || WORDS.iter().any(is_word)
}

/// True if a Python tuple that is a whole value starts at `at`, and closes nearby on the same line.
#[inline]
pub fn is_tuple(text: &[u8], at: usize) -> bool {
    parenthesised(text, at).is_some_and(|(end, has_comma)| {
        let items = &text[at + 1..end - 1];
        items.is_empty() || (has_comma && (items[0] == b'(' || is_value(items, 0)))
    })
}

/// The end of the parentheses at `at`, if they are a whole value, and whether a comma of their own is in them.
#[inline]
pub fn parenthesised(text: &[u8], at: usize) -> Option<(usize, bool)> {
    let end = (text.get(at) == Some(&b'(')).then(|| group_end(text, at))??;
    let (items, mut next) = (&text[..end - 1], at + 1);
    while let Some(&byte) = items.get(next).filter(|&&byte| byte != b',') {
        let skipped = match byte {
            b'(' | b'[' | b'{' => group_end(items, next),
            _ => super::foreign::quoted_end(items, next),
        };
        next = skipped.unwrap_or(next + 1);
    }
    matches!(text.get(skip_whitespace(text, end)), None | Some(b',' | b'}' | b']' | b')'))
        .then_some((end, next < items.len()))
}

/// True at the `b` of `["a", b, "c"]`.
pub fn is_word_before_string(text: &[u8], at: usize) -> bool {
    let window = near(text, at);
    let end =
        at + window[at..].iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    end > at && window.get(end) == Some(&b',') && is_quote(window, skip_whitespace(window, end + 1))
}

/// The end of the bracketed group that opens at `at`, if it closes nearby on the same line.
pub fn group_end(text: &[u8], at: usize) -> Option<usize> {
    let mut depth = 0_usize;
    let line = near(text, at)[at..].iter().take_while(|&&byte| byte != b'\n');
    for (offset, byte) in line.enumerate() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth <= 1 => {
                return (matches!((text[at], byte), (b'(', b')') | (b'[', b']') | (b'{', b'}')))
                    .then_some(at + offset + 1);
            }
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// `end`, moved back over whitespace but not before `floor`.
pub fn trim_back(text: &[u8], floor: usize, mut end: usize) -> usize {
    while end > floor && is_whitespace(text[end - 1]) {
        end -= 1;
    }
    end
}
