//! Reads Python's literals and Gemma's as JSON.

use bstr::ByteSlice;

use super::Flaw;
use super::cursor::Cursor;
use crate::json::{number, string};
use crate::source::Span;

/// The reader recurses, so deeper values are refused.
const MAX_DEPTH: usize = 64;

pub fn json_string(text: &[u8]) -> String {
    serde_json::Value::from(text.to_str_lossy()).to_string()
}

/// A number, or a keyword of JSON or Python.
pub fn json_word(word: &[u8]) -> Option<String> {
    match word {
        b"true" | b"True" => Some("true".into()),
        b"false" | b"False" => Some("false".into()),
        b"null" | b"None" => Some("null".into()),
        _ => number::is_valid(word).then(|| word.to_str_lossy().into_owned()),
    }
}

fn word_length(text: &[u8]) -> usize {
    text.iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-+.".contains(byte) || **byte >= 0x80)
        .count()
}

/// True if `text` begins with a key and then `joint`.
pub fn starts_with_key(text: &[u8], joint: &str) -> bool {
    let length = word_length(&text[..text.len().min(128)]);
    length > 0 && text[length..].trim_ascii_start().starts_with(joint.as_bytes())
}

pub struct Literals<'c, 't> {
    pub cursor: &'c mut Cursor<'t>,
    /// Gemma's token around a string; `None` for Python.
    pub delimiter: Option<&'static str>,
}

impl Literals<'_, '_> {
    fn expected(&self, what: &str) -> Flaw {
        match self.cursor.rest() {
            [] => Flaw::Cut,
            _ => Flaw::Markup { at: self.cursor.next(), phrase: format!("{what} should stand here") },
        }
    }

    /// The members up to `closer`, as an object; or without a `joint` the items, as an array.
    pub fn list(&mut self, joint: Option<&str>, closer: &str, depth: usize) -> Result<String, Flaw> {
        let mut items = Vec::new();
        while !self.cursor.eat(closer) {
            let key = joint.map(|joint| self.key(joint)).transpose()?.unwrap_or_default();
            items.push(key + &self.value(joint.is_some(), depth)?);
            if !self.cursor.eat(",") && !self.cursor.rest().starts_with(closer.as_bytes()) {
                return Err(self.expected(&format!("a comma or `{closer}`")));
            }
        }
        Ok(if joint.is_some() {
            format!("{{{}}}", items.join(","))
        } else {
            format!("[{}]", items.join(","))
        })
    }

    fn key(&mut self, joint: &str) -> Result<String, Flaw> {
        let key = match (self.string()?, word_length(self.cursor.rest())) {
            (Some(key), _) => key,
            (None, 0) => return Err(self.expected("a key")),
            (None, length) => json_string(self.advance(length)),
        };
        if self.cursor.eat(joint) { Ok(key + ":") } else { Err(self.expected(&format!("`{joint}`"))) }
    }

    fn advance(&mut self, length: usize) -> &[u8] {
        let taken = &self.cursor.rest()[..length];
        self.cursor.at = self.cursor.next() + length;
        taken
    }

    fn value(&mut self, is_member: bool, depth: usize) -> Result<String, Flaw> {
        if depth == MAX_DEPTH {
            return Err(self.expected(&format!("a value less than {MAX_DEPTH} levels deep")));
        }
        for (opener, joint, closer) in [("{", Some(":"), "}"), ("[", None, "]"), ("(", None, ")")] {
            if (opener != "(" || self.delimiter.is_none()) && self.cursor.eat(opener) {
                return self.list(joint, closer, depth + 1);
            }
        }
        if let Some(string) = self.string()? {
            return Ok(string);
        }
        let rest = self.cursor.rest();
        if self.delimiter.is_none() {
            let length = word_length(rest);
            let flaw = || if length == rest.len() { Flaw::Cut } else { self.expected("a Python literal") };
            let word = json_word(&rest[..length]).ok_or_else(flaw)?;
            self.advance(length);
            return Ok(word);
        }
        // Its delimiters were stripped. Gemma writes no space after a comma, so `a, b` is one string.
        let ends = |&at: &usize| match rest[at] {
            b',' if is_member => !rest[at + 1..].starts_with(b" ") && starts_with_key(&rest[at + 1..], ":"),
            b',' => !rest[at + 1..].starts_with(b" "),
            byte => byte == if is_member { b'}' } else { b']' },
        };
        let first_word = &rest[..word_length(rest)];
        let is_word = json_word(first_word).is_some() && rest[first_word.len()..].starts_with(b",");
        let length = if is_word { first_word.len() } else { (0..rest.len()).find(ends).ok_or(Flaw::Cut)? };
        let word = self.advance(length).trim_ascii_end();
        Ok(json_word(word).unwrap_or_else(|| json_string(word)))
    }

    fn string(&mut self) -> Result<Option<String>, Flaw> {
        if let Some(delimiter) = self.delimiter.filter(|delimiter| self.cursor.eat(delimiter)) {
            let rest = &self.cursor.text[self.cursor.at..];
            let length = rest.find(delimiter).ok_or(Flaw::Cut)?;
            self.cursor.at += length + delimiter.len();
            return Ok(Some(json_string(&rest[..length])));
        }
        let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| self.cursor.eat(quote))
        else {
            return Ok(None);
        };
        let (text, mut decoded) = (self.cursor.text, Vec::new());
        let start = self.cursor.at - quote.len();
        // Where the tokens were stripped, a quote may be the string's own.
        let near = Span::sized(start.saturating_sub(256), 512).of(text);
        if let Some(delimiter) = self.delimiter.filter(|delimiter| near.contains_str(delimiter)) {
            self.cursor.note(start, format!("this string opens with {quote} in place of `{delimiter}`"));
        }
        while !text[self.cursor.at..].starts_with(quote.as_bytes()) {
            let at = self.cursor.at;
            let escape = match text[at..] {
                [] => return Err(Flaw::Cut),
                [b'\\', b'\'', ..] => Some(('\'', at + 2)),
                [b'\\', ..] => string::escape(text, at).ok(),
                _ => None,
            };
            match escape {
                Some((character, _)) => decoded.extend(character.encode_utf8(&mut [0; 4]).bytes()),
                None => decoded.push(text[at]),
            }
            self.cursor.at = escape.map_or(at + 1, |(_, end)| end);
        }
        self.cursor.at += quote.len();
        Ok(Some(json_string(&decoded)))
    }
}
