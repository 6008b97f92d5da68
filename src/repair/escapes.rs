//! Valid escapes that the writer may not have meant, as in `"C:\Users\bob"`.

use memchr::memchr;

use super::Text;
use super::original::Tally;
use crate::diagnose::Findings;
use crate::finding::Kind;
use crate::json::string;
use crate::source::{Decoded, Encoding, Span, View};

/// Accidental escapes are looked for among this many of the original's suspect values.
const MAX_SUSPECTS: usize = 100_000;

/// Follows the strings of an original.
#[derive(Default)]
pub struct Escapes {
    /// The first letter escape of each string that also has a literal backslash.
    doubtful: Vec<usize>,
    /// Some letter escape begins a word, so it may be an accident.
    begins_word: bool,
}

impl Escapes {
    pub fn check(&mut self, text: &[u8], token: Span) {
        let (text, mut at) = (&text[..token.end], token.start);
        let (mut first_letter, mut has_literal) = (None, false);
        while let Some(found) = text.get(at..).and_then(|rest| memchr(b'\\', rest)) {
            at += found;
            match text[at + 1..] {
                [b'b' | b'f' | b'n' | b'r' | b't', ref rest @ ..] => {
                    first_letter.get_or_insert(at);
                    self.begins_word |= rest.first().is_some_and(u8::is_ascii_alphabetic);
                }
                [b'\'', ..] if text[token.start] == b'\'' => {}
                _ => has_literal |= string::escape(text, at).is_err_and(|stop| stop.at < text.len()),
            }
            at += 2;
        }
        // Outside quotes, no backslash is sure to begin an escape.
        let is_bare = || string::opening_quote(token.of(text)).is_none();
        self.doubtful.extend(first_letter.filter(|_| has_literal || is_bare()));
    }

    /// The doubtful escapes, with those that the diagnosis calls accidental.
    pub fn finish(mut self, original: Text) -> Tally {
        if self.begins_word {
            let decoded = Decoded { view: View::raw(original.bytes.clone()), encoding: Encoding::Utf8 };
            let findings = Findings::of(&decoded, original.layout, MAX_SUSPECTS);
            let accidents = findings.list.iter().filter(|finding| finding.kind == Kind::AccidentalEscape);
            self.doubtful.extend(accidents.map(|finding| finding.span.start));
        }
        self.doubtful.sort_unstable();
        self.doubtful.dedup();
        let first = self.doubtful.first().map_or_else(Span::default, |&at| Span::sized(at, 2));
        Tally { count: self.doubtful.len(), first }
    }
}
