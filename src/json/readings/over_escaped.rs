//! A document that is still escaped, as it stood inside a string: `{\"a\": \"one\\ntwo\"}`.

use crate::finding::{Edit, Kind};
use crate::json::tolerant::Fault;
use crate::source::Span;

/// The slip that takes one level of escapes off `document`, if every quote of it is escaped. Without a
/// `\\`, its strings read the same on either level, and the tolerant reader needs no help.
pub fn spare_level(document: &[u8]) -> Option<Fault> {
    let (mut at, mut fix) = (0, Vec::new());
    let (mut first_quote, mut has_doubled) = (None, false);
    while let Some(found) = memchr::memchr2(b'"', b'\\', document.get(at..).unwrap_or_default()) {
        at += found;
        match document[at..] {
            [b'"', ..] => return None,
            [_, mark @ (b'"' | b'\\'), ..] => {
                first_quote = first_quote.or((mark == b'"').then_some(at));
                has_doubled |= mark == b'\\';
                fix.push(Edit::delete(Span::sized(at, 1)));
            }
            // `\n` and `\u00e9` say the same on both levels.
            _ => {}
        }
        at += 2;
    }
    // In `{'a': '\"b\\n\"'}` the escaped quotes are a string's text.
    let is_outside = |&at: &usize| !document[..at].iter().any(|&byte| byte == b'\'' || !byte.is_ascii());
    let quote = first_quote.filter(|at| has_doubled && is_outside(at))?;
    let phrase = "escaped quotes outside any string: this text is still escaped once";
    Some(Fault::new(Kind::Syntax, Span::sized(quote, 2), phrase, fix))
}
