//! What another language or a template left in the place of a value. Any fix would be a guess.

use memchr::memmem;

use super::{Reader, peek};
use crate::finding::Kind;
use crate::json::{Scalar, Visitor, skip_whitespace, string};
use crate::source::Span;

pub(super) const JOINED: &str = "code that joins strings, not a JSON value";
const TRIPLE_QUOTED: &str = "text in triple quotes, which JSON does not have";

const KEYWORDS: [&str; 3] = ["true", "false", "null"];
const MISSPELLED: [&str; 10] =
    ["ture", "treu", "truee", "flase", "fasle", "fales", "falsee", "nulll", "$true", "$false"];
const NULLS: [&str; 10] =
    ["nil", "nill", "none", "nullptr", "undef", "undefined", "$null", "<nil>", "nsnull", "dbnull"];
/// In any other case these are ordinary words.
const CASED_NULLS: [&str; 5] = ["NA", "NaT", "Nothing", "Non", "~"];
const PLACEHOLDERS: [&str; 5] = ["TODO", "TBD", "FIXME", "%s", "%d"];

/// What the bare `word` is, if a string of it would say something else than the writer did.
pub(super) fn stand_in(word: &[u8]) -> Option<&'static str> {
    let is_among =
        |names: &[&str], word: &[u8]| names.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes()));
    // Two capitals are more likely a code, such as `TR`.
    let begins = |keyword: &&str| match (word.len(), keyword.as_bytes().get(..word.len())) {
        (2, Some(beginning)) => beginning == word,
        (3.., Some(beginning)) => beginning.eq_ignore_ascii_case(word),
        _ => false,
    };
    let is_placeholder = match word {
        [b'<', first, rest @ ..] => first.is_ascii_alphabetic() && !rest.contains(&b'<') || word == b"<...>",
        [b'$', b'{', ..] => true,
        [b'?' | b'_', ..] => word.iter().all(|&byte| byte == word[0]),
        _ if PLACEHOLDERS.iter().any(|name| name.as_bytes() == word) => true,
        _ => word.split(|byte| b"/|".contains(byte)).all(|choice| is_among(&KEYWORDS, choice.trim_ascii())),
    };
    if KEYWORDS.iter().any(begins) || is_among(&MISSPELLED, word) {
        Some("not quite true, false or null")
    } else if is_among(&NULLS, word) || CASED_NULLS.iter().any(|name| name.as_bytes() == word) {
        Some("another language's null, not a JSON value")
    } else if is_placeholder {
        Some("a placeholder, not a value")
    } else {
        memmem::find(word, b"+ \"").map(|_| JOINED)
    }
}

/// True if a whole item that is a [`stand_in`] starts at `at`.
pub(super) fn is_stand_in(text: &[u8], at: usize) -> bool {
    let length = text[at..].iter().take(64).position(|byte| b",]\"".contains(byte));
    length.is_some_and(|length| {
        text[at + length] != b'"' && stand_in(text[at..at + length].trim_ascii_end()).is_some()
    })
}

/// The text between the triple quotes that are the ends of `word`.
pub(super) fn triple_quoted_body(word: &[u8]) -> Option<&[u8]> {
    [b"\"\"\"", b"'''"].into_iter().find_map(|quotes| word.strip_prefix(quotes)?.strip_suffix(quotes))
}

/// If the digits at `at` may be the second half of `1,000` or `0,05`, where the first half starts.
pub(super) fn grouped_number_start(text: &[u8], at: usize) -> Option<usize> {
    let before = text[..at].strip_suffix(b",")?;
    let lead = before.iter().rev().take(4).take_while(|byte| byte.is_ascii_digit()).count();
    let group = text[at..].iter().take(4).take_while(|byte| byte.is_ascii_digit()).count();
    let start = before.len() - lead;
    // In `001,002` every item is padded.
    let is_padded = lead > 1 && text[start] == b'0';
    ((1..=3).contains(&lead) && (2..=3).contains(&group) && text[at] == b'0' && !is_padded).then_some(start)
}

impl<V: Visitor> Reader<'_, V> {
    /// Reads `"""text"""` or `"a" + "b"` as one bare value, if that is what starts under the reader.
    pub(super) fn foreign_string(&mut self) -> bool {
        let triple = self.triple_quoted_end().map(|end| (end, TRIPLE_QUOTED));
        let Some((end, phrase)) = triple.or_else(|| self.joined_end().map(|end| (end, JOINED))) else {
            return false;
        };
        let span = Span::new(self.at, end);
        self.faults.habit(Kind::Syntax, span, phrase, []);
        self.visitor.scalar(Scalar::Bare, span);
        (self.at, self.last_value_end) = (end, end);
        true
    }

    fn triple_quoted_end(&mut self) -> Option<usize> {
        let (text, body) = (self.text, self.at + 3);
        let quotes = text.get(self.at..body).filter(|quotes| matches!(*quotes, b"\"\"\"" | b"'''"))?;
        let Some(length) = memmem::find(&text[body..], quotes) else {
            self.look_ahead += text.len() - body;
            // Either the text is cut in it, or the string holds one unescaped quote.
            let end = peek::trim_back(text, body, text.len());
            return (end > body && !matches!(text[end - 1], b'}' | b']' | b'`')).then_some(end);
        };
        Some(body + length + text[body + length..].iter().take_while(|&&byte| byte == quotes[0]).count())
    }

    fn joined_end(&mut self) -> Option<usize> {
        let first = quoted_end(self.text, self.at)?;
        let text = &self.text[..self.text.len().min(first + self.horizon())];
        let mut end = first;
        while let plus = skip_whitespace(text, end)
            && text.get(plus) == Some(&b'+')
        {
            end = operand_end(text, skip_whitespace(text, plus + 1));
        }
        self.look_ahead += end - first;
        // A chain that outruns the look-ahead is a join, however it ends.
        (end > first && (end == text.len() || self.may_follow_value(end))).then_some(end)
    }
}

/// The end of the string in straight quotes at `start`.
pub(super) fn quoted_end(text: &[u8], start: usize) -> Option<usize> {
    let quote = *text.get(start).filter(|quote| matches!(quote, b'"' | b'\''))?;
    let mut at = start + 1;
    loop {
        at += memchr::memchr2(quote, b'\\', text.get(at..)?)?;
        if text[at] == quote {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// The end of the string, name or call at `start`.
fn operand_end(text: &[u8], start: usize) -> usize {
    if string::opening_quote(&text[start..]).is_some() {
        return quoted_end(text, start).unwrap_or(text.len());
    }
    let mut end = start;
    loop {
        end = match text.get(end) {
            Some(b'(' | b'[') => peek::group_end(text, end).unwrap_or(end + 1),
            Some(byte) if byte.is_ascii_alphanumeric() || b"_$.".contains(byte) => end + 1,
            _ => return end,
        };
    }
}
