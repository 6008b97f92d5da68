//! Matches the patterns of the table of dialects against a text.

use bstr::ByteSlice;

use super::Flaw;
use crate::json::skip_whitespace;
use crate::source::Span;

const LONGEST_NAME: usize = 128;
/// How far ahead a word of a pattern looks.
const NEAR: usize = 256;

/// Why a pattern does not match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    Other,
    /// The text ends in what may be the pattern.
    Cut,
}

#[derive(Clone)]
pub struct Cursor<'t> {
    pub text: &'t [u8],
    pub at: usize,
    /// The last `NAME` or `KEY` that matched.
    pub name: Option<Span>,
    /// The first flaw met.
    pub flaw: Option<Flaw>,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t [u8], at: usize) -> Self {
        Self { text, at, name: None, flaw: None }
    }

    /// The offset of the next byte that is not blank.
    pub fn next(&self) -> usize {
        skip_whitespace(self.text, self.at)
    }

    pub fn rest(&self) -> &'t [u8] {
        &self.text[self.next()..]
    }

    pub fn note(&mut self, at: usize, phrase: impl Into<String>) {
        self.flaw.get_or_insert_with(|| Flaw::Markup { at, phrase: phrase.into() });
    }

    pub fn string(&self, span: Span) -> String {
        span.of(self.text).to_str_lossy().into_owned()
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let is_next = self.rest().starts_with(word.as_bytes());
        self.at = if is_next { self.next() + word.len() } else { self.at };
        is_next
    }

    /// Takes whichever words of a closing pattern are there. True if its last one is.
    pub fn close(&mut self, pattern: &str) -> bool {
        let mut is_closed = false;
        for word in pattern.split_whitespace() {
            is_closed = word.trim_start_matches('?').split('¦').any(|word| self.eat(word));
        }
        is_closed
    }

    /// True if the text ends here, or in the middle of `word`.
    pub fn ends_in(&self, word: &str) -> bool {
        let rest = self.rest();
        rest.len() < word.len() && word.as_bytes().starts_with(rest.trim_ascii_end())
    }

    pub fn take(&mut self, pattern: &str) -> Result<(), Miss> {
        for word in pattern.split_whitespace() {
            let plain = word.trim_start_matches(['?', '!']);
            if plain.split('¦').any(|word| self.word(word)) {
                continue;
            }
            let is_cut = plain.split('¦').any(|word| self.ends_in(word));
            match word.as_bytes()[0] {
                _ if is_cut && !plain.starts_with("AT_") => return Err(Miss::Cut),
                b'?' => {}
                b'!' => {
                    // `<function=name={…}` and `<function=name({…})` are still calls.
                    let brace =
                        self.rest().iter().take(4).position(|&byte| byte == b'{').ok_or(Miss::Other)?;
                    self.note(self.at, format!("`{plain}` should follow the tool's name"));
                    self.at = self.next() + brace;
                }
                _ => return Err(Miss::Other),
            }
        }
        Ok(())
    }

    fn word(&mut self, word: &str) -> bool {
        let rest = self.rest();
        let near = &rest[..rest.len().min(NEAR)];
        let run =
            |fits: fn(&u8) -> bool| near.iter().take(LONGEST_NAME).take_while(|byte| fits(byte)).count();
        let name = || run(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte));
        let (length, named) = match word {
            "AT_ARRAY" => return rest.starts_with(b"["),
            "AT_NEWLINE" => return self.text[self.at..self.next()].contains(&b'\n'),
            "AT_WORD" => return self.at == self.next(),
            "AT_TYPED_PARAMETER" => {
                return near.split_str(">").next().is_some_and(|tag| tag.contains_str(" string=\""));
            }
            "AT_LLAMA" => {
                return rest.starts_with(b"{")
                    && near.contains_str("\"parameters\"")
                    && !near.contains_str("\"tool_name\"");
            }
            "NAME" => {
                // With its tokens stripped, gpt-oss runs the next words into the name.
                let mut own = &near[..name()];
                if self.text[..self.at].ends_with(b"to=functions.") && !near[own.len()..].starts_with(b"<") {
                    let is_last = near[own.len()..].starts_with(b"{");
                    own = own.strip_suffix(b"json").filter(|_| is_last).unwrap_or(own);
                    own = own.strip_suffix(b"commentary").unwrap_or(own);
                }
                let ends_sentence =
                    own.ends_with(b".") && near.get(own.len()).is_some_and(u8::is_ascii_whitespace);
                if ends_sentence { (0, 0) } else { (own.len(), own.len()) }
            }
            "KEY" => {
                let length = run(|byte| !b"<>\"\n".contains(byte));
                (length, length)
            }
            "ID" => (run(u8::is_ascii_alphanumeric), 0),
            "GLUED" if near[name()..].starts_with(b"{") && is_like_tool(&near[..name()]) => {
                (name(), without_call_id(&near[..name()]).len())
            }
            "GLUED" => return false,
            _ => return self.eat(word),
        };
        if named > 0 {
            self.name = Some(Span::sized(self.next(), named));
        }
        self.at = if length > 0 { self.next() + length } else { self.at };
        length > 0
    }
}

/// `get_time` in `get_time{…}` is like a tool, and so is `getTime`; a plain word such as `here` is not.
fn is_like_tool(name: &[u8]) -> bool {
    name.len() >= 4
        && name[0].is_ascii_lowercase()
        && name.last().is_some_and(u8::is_ascii_alphanumeric)
        && name.iter().any(|&byte| byte == b'_' || byte.is_ascii_uppercase())
}

/// Mistral's call ids are nine letters and digits, which join the name once the token between is gone.
fn without_call_id(name: &[u8]) -> &[u8] {
    let (own, id) = name.split_at(name.len().saturating_sub(9));
    let is_id = own.last().is_some_and(u8::is_ascii_alphabetic)
        && id.iter().all(u8::is_ascii_alphanumeric)
        && id.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3;
    if is_id { own } else { name }
}
