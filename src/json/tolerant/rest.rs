//! Whether a value that looks finished is only the first part of a broken one.

use memchr::memmem;

use super::peek;
use crate::json::{Quotes, skip_whitespace, strict, unopened_closers};
use crate::source::Span;

/// The signs of a rest must show within this many bytes.
const NEAR: usize = 16 << 10;
/// And before more brackets than this open, which keeps the search of a text that is full of documents linear.
const OPENERS: usize = 8;

/// What follows the object or array at `value` and looks like more of it, such as the `, 3]` of
/// `[1, 2], 3]`. Another document, prose and spare closing brackets are no rest.
pub fn rest_of_value(text: &[u8], value: Span) -> Option<Span> {
    rest_within(text, value, (NEAR, OPENERS))
}

/// Whether a rest shows only past those bounds. It may read to the end, so ask it of one value in a text.
pub fn has_far_rest(text: &[u8], value: Span) -> bool {
    let after = text.get(value.end..).unwrap_or_default();
    let is_bounded = after.len() > NEAR || memchr::memchr2_iter(b'{', b'[', after).nth(OPENERS).is_some();
    is_bounded
        && rest_of_value(text, value).is_none()
        && rest_within(text, value, (text.len(), usize::MAX)).is_some()
}

/// `reach` is in bytes, and in brackets that open.
fn rest_within(text: &[u8], value: Span, reach: (usize, usize)) -> Option<Span> {
    let inner = value.of(text).strip_suffix(b"}").or(value.of(text).strip_suffix(b"]"))?;
    let start = skip_whitespace(text, value.end);
    let closers = text[start..].iter().take(64).take_while(|byte| b"}] \t\r\n".contains(byte)).count();
    let has_comma = text.get(start + closers) == Some(&b',');
    let first = skip_whitespace(text, start + closers + usize::from(has_comma));
    if peek::is_end(text, first) {
        return None;
    }
    let goes_on = if peek::is_quoted_key(text, first) {
        has_comma || has_value(text, first)
    } else if is_bare_member(text, first, has_comma) {
        true
    } else {
        let ends_in_quote = inner.iter().rfind(|byte| !b"}] ".contains(byte)) == Some(&b'"');
        let is_glued = !text[value.end..first].iter().any(u8::is_ascii_whitespace);
        let awaits_item = inner == b"[" || inner.trim_ascii_end().ends_with(b",");
        let is_document =
            b"{[".contains(&text[first]) && (!is_glued || strict::value(text, first, &mut ()).is_ok());
        let is_inside = !is_document && (has_comma || ends_in_quote || is_glued || inner.len() == 1);
        let parts_word = is_glued
            && inner.last().is_some_and(u8::is_ascii_alphabetic)
            && text[first].is_ascii_alphabetic();
        let before = text[..value.start].trim_ascii_end().strip_suffix(b",").unwrap_or_default();
        // The first value of a row has looked along all of it, so a later one needs only a glance. The
        // bracket before may be prose, though, so the one far look is no glance.
        let is_later = reach.0 == NEAR && matches!(before.trim_ascii_end(), [.., b'}' | b']']);
        let may_list = has_comma || (is_glued && !is_document) || awaits_item;
        (may_list && lists_items(text, first, reach.0, if is_later { 4 } else { usize::MAX }))
            || (parts_word && strict::is_valid(&[word_before(inner), word_after(&text[first..])].concat()))
            || ends_in_quotation(text, value)
            || (is_inside && ends_like_json(text, first, reach))
            || ((ends_in_quote || is_glued && inner.contains(&b'"'))
                && text[first] == b':'
                && peek::is_value(text, skip_whitespace(text, first + 1)))
    };
    goes_on
        .then(|| Span::new(start, paragraph_end(text, first)).trimmed(text))
        .filter(|rest| !rest.is_empty())
}

/// True if members or items go on at `at`, as `, "b": 2}` does after a fence that closed too early.
pub fn members_go_on(text: &[u8], at: usize) -> bool {
    let start = skip_whitespace(text, at);
    let has_comma = text.get(start) == Some(&b',');
    let first = skip_whitespace(text, start + usize::from(has_comma));
    (has_comma && (peek::is_quoted_key(text, first) || lists_items(text, first, NEAR, usize::MAX)))
        || is_bare_member(text, first, has_comma)
}

/// True at the `c` of `, c: 2` or `c: 2}`. Prose has colons too, so a key alone is not enough.
pub(super) fn is_bare_member(text: &[u8], at: usize, follows_comma: bool) -> bool {
    if !peek::is_key(text, at) || text[at].is_ascii_digit() {
        return false;
    }
    let is_closed = || {
        let near = &text[..text.len().min(at + if follows_comma { 1024 } else { 256 })];
        let outside =
            Quotes::starting_at(near, at, false).outside().take_while(|&at| !peek::is_end(near, at));
        let ends_line = |closer: usize| text.get(closer + 1).is_none_or(|next| b",]}`\r\n".contains(next));
        unopened_closers(near, outside).next().is_some_and(ends_line)
    };
    let value = value_after(text, at);
    match (follows_comma, peek::is_value(text, value), peek::is_mark(text, value, b"{[")) {
        (true, true, false) => true,
        (true, ..) | (_, true, false) => is_closed(),
        _ => peek::indentation(text, at).is_some_and(|indent| indent > 0) && is_closed(),
    }
}

/// True for `{"js": "log("}");…`: the last quote of `value` opens a quotation that closes just after it.
fn ends_in_quotation(text: &[u8], value: Span) -> bool {
    let before_closers =
        value.of(text).iter().rposition(|byte| !b"}] ".contains(byte)).map_or(0, |last| last + 1);
    let after = Span::sized(value.end, 64).of(text);
    let length = after.iter().take_while(|byte| !b"\"\n".contains(byte)).count();
    matches!(value.of(text)[..before_closers], [.., b'(' | b'[' | b'=' | b' ', b'"'])
        && matches!(after[length..], [b'"', b')' | b']' | b';' | b',' | b' ' | b'\\' | b'\n', ..])
}

fn word_before(text: &[u8]) -> &[u8] {
    text.rsplit(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default()
}

fn word_after(text: &[u8]) -> &[u8] {
    text.split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default()
}

fn value_after(text: &[u8], key: usize) -> usize {
    let colon = memchr::memchr(b':', Span::sized(key, NEAR).of(text)).map_or(key, |colon| key + colon);
    skip_whitespace(text, colon + 1)
}

fn has_value(text: &[u8], key: usize) -> bool {
    peek::is_value(text, value_after(text, key))
}

/// True if values and commas lead from `at` to a closing bracket. Objects and arrays that lead to none are
/// documents in a row.
fn lists_items(text: &[u8], mut at: usize, most_bytes: usize, most_documents: usize) -> bool {
    let near = &text[..text.len().min(at + most_bytes)];
    let (mut containers, mut has_scalar) = (0, false);
    loop {
        at = skip_whitespace(near, at);
        has_scalar |= at < near.len() && !peek::is_mark(near, at, b"{[");
        containers += usize::from(!has_scalar);
        if containers > most_documents {
            return false;
        }
        at = match strict::value(near, at, &mut ()) {
            Ok(end) => skip_whitespace(near, end),
            Err(stop) => return has_scalar && stop.at == near.len() && near.len() < text.len(),
        };
        match near.get(at) {
            Some(b',') => at += 1,
            Some(mark) => return b"}]".contains(mark),
            None => return has_scalar && near.len() < text.len(),
        }
    }
}

/// True if a bracket that nothing opened follows a quote or a value, as in `) }", "ok": false}`.
fn ends_like_json(text: &[u8], from: usize, (most_bytes, most_openers): (usize, usize)) -> bool {
    let near = &text[..text.len().min(from + most_bytes)];
    let mut openers = 0;
    let mut is_far = |at: usize| {
        let opens = b"{[".contains(&near[at]);
        openers += usize::from(opens);
        let begins_another = opens && matches!(near[at - 1], b' ' | b'\n') && !near[..at].ends_with(b"\": ");
        openers > most_openers || begins_another || near[at..].starts_with(b"\n```")
    };
    let length = (from..near.len()).take_while(|&at| !is_far(at)).count();
    let near = &near[..from + length];
    let [space, quote] = [b' ', b'"'].map(|byte| memchr::memchr(byte, &near[from..]).unwrap_or(usize::MAX));
    let follows_value = |closer: usize| {
        let before = near[from..closer].trim_ascii_end();
        // Prose has intervals, such as `(0, 1]`, and the further one looks, the more stray brackets.
        let is_interval = before.iter().rev().take(24).find(|byte| b"()[\"".contains(byte)) == Some(&b'(');
        let is_in_sentence = most_bytes > NEAR && matches!(text[closer + 1..], [b' ', b'a'..=b'z', ..]);
        let ends_value = before.last().is_some_and(|last| b"\"]}el0123456789".contains(last));
        space >= before.len() || (quote < before.len() && ends_value && !is_interval && !is_in_sentence)
    };
    unopened_closers(near, from..near.len()).any(follows_value)
        || [true, false].into_iter().any(|inside| {
            unopened_closers(near, Quotes::starting_at(near, from, inside).outside()).any(follows_value)
        })
}

/// Where the rest ends: at its last closing bracket before a fence or a blank line that follows one.
fn paragraph_end(text: &[u8], from: usize) -> usize {
    let (mut at, mut last_closer) = (from, None);
    for line in text[from..].split_inclusive(|&byte| byte == b'\n') {
        let is_blank = line.trim_ascii().is_empty();
        if peek::is_end(line.trim_ascii_start(), 0) && (!is_blank || last_closer.is_some()) {
            break;
        }
        let line_text = &line[..memmem::find(line, b"```").unwrap_or(line.len())];
        if let Some(closer) = memchr::memrchr2(b'}', b']', line_text) {
            last_closer = Some(at + closer + 1);
        }
        at += line.len();
    }
    last_closer.unwrap_or(at)
}
