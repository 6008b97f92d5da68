//! JSON that lost its start, whose inner values must not be taken for the payload.

use memchr::memmem;

use crate::json::{Quotes, skip_whitespace, strict, tolerant, unopened_closers};
use crate::source::Span;

/// Each place in which a document may be entered: what would have stood before it, and whether that is in a string.
const ENTRIES: [(&str, bool); 9] = [
    ("{\"", true),
    ("{\"\":\"", true),
    ("[\"", true),
    ("{", false),
    ("{\"\"", false),
    ("{\"\":", false),
    ("{\"\":0", false),
    ("[", false),
    ("[0", false),
];

/// Prose goes wrong well within this many bytes, which spares it a scan of the rest.
const HEAD: usize = 1024;

/// True if `text` is the end of a valid document that has a key in it, and is not the whole.
pub(super) fn is_tail(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let keyword_rest =
        ["true", "false", "null"].iter().flat_map(|word| (1..word.len()).map(|cut| &word.as_bytes()[cut..]));
    let after_keyword =
        keyword_rest.filter_map(|rest| text.strip_prefix(rest)).find(|after| after.starts_with(b","));
    matches!(text.last(), Some(b'}' | b']'))
        && [Some(text), after_keyword]
            .into_iter()
            .flatten()
            .any(|text| ENTRIES.iter().any(|&(before, in_string)| completes(before, in_string, text)))
        && memmem::find(text, b"\":").is_some()
}

/// The broken JSON that `value` is only a member of, as `[]` is in `…text", "related": [] }`. It shows in
/// a key or an item before it, and in more members or a closing bracket after it.
pub(super) fn around(text: &[u8], value: Span) -> Option<Span> {
    const NEAR: usize = 256;
    let before = text[value.start.saturating_sub(NEAR)..value.start].trim_ascii_end();
    let is_value_end = |text: &[u8]| {
        let word = text.rsplit(|byte| b" \n,".contains(byte)).next().unwrap_or_default();
        text.ends_with(b"\"") || strict::is_valid(word)
    };
    let follows_key = before.strip_suffix(b":").is_some_and(|key| key.trim_ascii_end().ends_with(b"\""));
    let follows_item = before.strip_suffix(b",").is_some_and(is_value_end);
    let next = skip_whitespace(text, value.end);
    let after_comma = skip_whitespace(text, next + 1);
    let goes_on = match text.get(next) {
        Some(b'}' | b']') => true,
        Some(b',') => {
            tolerant::is_value(text, after_comma)
                && matches!(text.trim_ascii_end().last(), Some(b']' | b'}'))
                && follows_item
        }
        // The key belongs to a list of members, though the text ends before their bracket.
        _ => {
            follows_key
                && before
                    .rsplit(|&byte| byte == b'"')
                    .nth(2)
                    .is_some_and(|gap| gap.trim_ascii().ends_with(b","))
        }
    };
    // The reader has taken in any further members as the rest of `value`.
    let has_rest = || strict::value(text, value.start, &mut ()).is_ok_and(|end| end < value.end);
    let is_in_string = text[..value.start].ends_with(b"\"")
        && text[value.start] == b'['
        && !strict::is_valid(value.of(text))
        && text.get(value.end) != Some(&b'"');
    let is_member =
        (follows_key || follows_item) && goes_on || (follows_key || before.ends_with(b",")) && has_rest();
    (is_in_string || is_member).then(|| {
        let line = text[..value.start].iter().rev().take(NEAR).take_while(|&&byte| byte != b'\n').count();
        Span::new(crate::source::char_start(text, value.start - line), value.end)
    })
}

fn completes(before: &str, in_string: bool, text: &[u8]) -> bool {
    let head = [before.as_bytes(), &text[..crate::source::char_start(text, text.len().min(HEAD))]].concat();
    if strict::value(&head, 0, &mut ()).is_err_and(|stop| stop.at < head.len()) {
        return false;
    }
    let outside = Quotes::starting_at(text, 0, in_string).outside();
    let closers: Vec<u8> = unopened_closers(text, outside).map(|at| text[at]).collect();
    let outer = closers.iter().skip(1).rev().map(|&closer| if closer == b'}' { "{\"\":" } else { "[" });
    !closers.is_empty()
        && strict::is_valid(&[outer.collect::<String>().as_bytes(), before.as_bytes(), text].concat())
}
