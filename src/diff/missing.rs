//! Whether one text is another with some characters left out, and nothing else.

use bstr::ByteSlice;

use super::{Diff, common_prefix};
use crate::source::{Cancel, Cancelled, Span, char_span};

/// The stretches of `whole` that `short` lacks. `None` if it differs in any other way, or lacks so much
/// that it may fit by chance.
pub fn missing_from(whole: &[u8], short: &[u8], cancel: &Cancel) -> Result<Option<Vec<Span>>, Cancelled> {
    let lost = whole.len().saturating_sub(short.len());
    if lost == 0 || lost * 3 > whole.len() || !is_subsequence(whole, short) {
        return Ok(None);
    }
    let mut missing: Vec<Span> = Vec::new();
    // A hunk may hold a few equal characters, as from `70Q-08` to `7Q-8`.
    for hunk in Diff::of(whole, short, cancel)?.iter() {
        let (mut at, mut kept) = (hunk.a.start, hunk.b.of(short));
        while at < hunk.a.end {
            let character = char_span(whole, at);
            match (kept.strip_prefix(character.of(whole)), missing.last_mut()) {
                (Some(rest), _) => kept = rest,
                (None, Some(last)) if last.end == at => last.end = character.end,
                (None, _) => missing.push(character),
            }
            at = character.end;
        }
        if !kept.is_empty() {
            return Ok(None);
        }
    }
    Ok(Some(missing))
}

/// Far cheaper than a diff, and false for nearly every pair.
fn is_subsequence(mut whole: &[u8], mut short: &[u8]) -> bool {
    while let Some(&next) = short.first() {
        let Some(start) = whole.find_byte(next).filter(|start| start + short.len() <= whole.len()) else {
            return false;
        };
        let shared = common_prefix(&whole[start..], short);
        (whole, short) = (&whole[start + shared..], &short[shared..]);
    }
    true
}
