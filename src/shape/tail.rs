//! JSON that lost its start, whose inner values must not be taken for the payload.

use memchr::memmem;

use crate::json::{Quotes, strict, unopened_closers};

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
