//! Valid escapes that the writer may not have meant, as in `"C:\Users\bob"`.

use memchr::memchr;

use super::original::Tally;
use crate::json::readings::accidental_escape;
use crate::json::string;
use crate::source::Span;

/// Follows the strings of an original.
#[derive(Default)]
pub struct Escapes {
    /// Accidental escapes, and the first letter escape of each string that also has a literal backslash.
    doubtful: Vec<usize>,
}

impl Escapes {
    pub fn check(&mut self, text: &[u8], token: Span) {
        let (text, mut at) = (&text[..token.end], token.start);
        let (mut first_letter, mut has_literal) = (None, false);
        while let Some(found) = text.get(at..).and_then(|rest| memchr(b'\\', rest)) {
            at += found;
            match text[at + 1..] {
                [b'b' | b'f' | b'n' | b'r' | b't', ..] => first_letter = first_letter.or(Some(at)),
                [b'\'', ..] if text[token.start] == b'\'' => {}
                _ => has_literal |= string::escape(text, at).is_err_and(|stop| stop.at < text.len()),
            }
            at += 2;
        }
        // Outside quotes, no backslash is sure to begin an escape.
        let is_bare = || string::opening_quote(token.of(text)).is_none();
        self.doubtful.extend(first_letter.filter(|_| has_literal || is_bare()));
        self.doubtful
            .extend(first_letter.and_then(|_| accidental_escape(text, token)).map(|span| span.start));
    }

    pub fn finish(mut self) -> Tally {
        self.doubtful.sort_unstable();
        self.doubtful.dedup();
        let first = self.doubtful.first().map_or_else(Span::default, |&at| Span::sized(at, 2));
        Tally { count: self.doubtful.len(), first }
    }
}
