//! What parses, but is probably not what the writer meant.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use memchr::{memchr2, memchr2_iter};

use super::{Collector, quoted};
use crate::finding::{Edit, Finding, Kind};
use crate::json::readings::accidental_escape;
use crate::json::{Container, Scalar, Visitor, number, strict, string};
use crate::source::{Span, char_at, char_span, visible};

/// 2^53 − 1: past it, neighbouring integers share a double.
const MAX_SAFE_INTEGER: &[u8] = b"9007199254740991";

pub(super) struct Suspects<'t> {
    text: &'t [u8],
    found: &'t mut Collector,
    /// The keys of every open object, with a hash of their decoded text.
    keys: Vec<(u64, Span)>,
    /// For each open container, where its keys begin.
    first_keys: Vec<usize>,
    /// The latest stretch that is known to have no byte with which a string could be suspect.
    innocent: Span,
}

impl<'t> Suspects<'t> {
    pub fn new(text: &'t [u8], found: &'t mut Collector) -> Self {
        Self { text, found, keys: Vec::new(), first_keys: Vec::new(), innocent: Span::default() }
    }

    pub fn finish(mut self) {
        while !self.first_keys.is_empty() {
            self.close(0);
        }
    }

    /// Only a backslash or the first byte of `Ã` and its like makes a string suspect. One search ahead
    /// for those clears many strings at once.
    #[inline(never)]
    fn check_string(&mut self, token: Span) {
        const AHEAD: usize = 4096;
        let text = self.text;
        let ahead = Span::sized(token.start, token.len() + AHEAD).of(text);
        self.innocent = Span::sized(token.start, memchr2(b'\\', 0xc3, ahead).unwrap_or(ahead.len()));
        if self.innocent.covers(token) {
            return;
        }
        if let Some(span) = accidental_escape(text, token) {
            let becomes = string::escape(text, span.start)
                .map_or_else(|_| String::new(), |(character, _)| visible::name(character));
            let fix = [Edit::insert(span.start, "\\")];
            self.found.add(|| {
                Finding::new(
                    Kind::AccidentalEscape,
                    span,
                    format!("{} begins with an escape, which becomes {becomes}", quoted(span, text)),
                )
                .with_fix(fix)
            });
        }
        if let Some((span, meant)) = mojibake(text, token) {
            let meant = visible::line(meant.to_string().as_bytes());
            self.found.add(|| {
                Finding::new(
                    Kind::Mojibake,
                    span,
                    format!("{} is `{meant}` in UTF-8, read as Windows-1252", quoted(span, text)),
                )
            });
        }
    }

    /// For a key that is not plain ASCII.
    #[inline(never)]
    fn check_key(&mut self, span: Span) {
        let text = self.text;
        self.keys.push((hash_of(&string::text_of(text, span, true)), span));
        self.check_string(span);
        // The key looks right and matches nothing. Joiners are left alone: some scripts need them.
        let hides = |at: &usize| {
            char_at(text, *at).is_some_and(|c| {
                visible::is_invisible(c)
                    && !c.is_ascii()
                    && !matches!(c, '\u{200c}' | '\u{200d}' | '\u{3000}')
            })
        };
        // Mojibake is full of control characters, which are no fault of their own.
        if let Some(at) = (span.start..span.end).find(hides).filter(|_| mojibake(text, span).is_none()) {
            let message = || {
                format!("an invisible {} inside the key {}", visible::name_at(text, at), quoted(span, text))
            };
            self.found.add(|| Finding::new(Kind::InvisibleCharacter, char_span(text, at), message()));
        }
    }

    #[inline(never)]
    fn check_long_number(&mut self, span: Span) {
        let text = self.text;
        let digits = span.of(text).strip_prefix(b"-").unwrap_or(span.of(text));
        if number::is_integer(digits) && (digits.len(), digits) > (MAX_SAFE_INTEGER.len(), MAX_SAFE_INTEGER) {
            self.found.add(|| {
                Finding::new(
                    Kind::UnsafeInteger,
                    span,
                    format!(
                        "{} is past 2^53, so a parser that uses doubles may round it",
                        quoted(span, text)
                    ),
                )
            });
        }
    }

    #[cold]
    fn check_double_encoding(&mut self, token: Span) {
        let inner = string::text_of(self.text, token, true);
        let holds_json =
            matches!(inner.trim_ascii_start().first(), Some(b'{' | b'[')) && strict::is_valid(&inner);
        if holds_json || inner.starts_with(b"```json") || inner.starts_with(b"\"{\\\"") {
            let fix = Edit::replace(token, String::from_utf8_lossy(&inner).into_owned());
            self.found.add_always(
                Finding::new(
                    Kind::DoubleEncoded,
                    token,
                    "the value is a string that holds JSON: it was serialised twice",
                )
                .with_fix([fix]),
            );
        }
    }
}

impl Visitor for Suspects<'_> {
    /// Nearly every one is valid, so it scans once, and forgets what it saw if it was not.
    fn try_container(&mut self, text: &[u8], start: usize) -> Result<usize, strict::Stop> {
        let (keys, depth) = (self.keys.len(), self.first_keys.len());
        let (listed, total) = (self.found.found.list.len(), self.found.found.total);
        strict::value(text, start, self).inspect_err(|_| {
            self.keys.truncate(keys);
            self.first_keys.truncate(depth);
            self.found.found.list.truncate(listed);
            self.found.found.total = total;
        })
    }

    #[inline(always)]
    fn open(&mut self, _container: Container, _at: usize) {
        self.first_keys.push(self.keys.len());
    }

    fn close(&mut self, _end: usize) {
        let Some(first) = self.first_keys.pop() else { return };
        let (text, keys) = (self.text, &mut self.keys[first..]);
        let is_small_and_distinct = keys.len() <= 16
            && (1..keys.len()).all(|index| keys[..index].iter().all(|key| key.0 != keys[index].0));
        if !is_small_and_distinct {
            keys.sort_unstable();
            for &[(hash, earlier), (same_hash, later)] in keys.array_windows() {
                if hash == same_hash
                    && string::text_of(text, earlier, true) == string::text_of(text, later, true)
                {
                    self.found.add(|| {
                        Finding::new(
                            Kind::DuplicateKey,
                            later,
                            format!("the key {} stands twice in one object", quoted(later, text)),
                        )
                    });
                }
            }
        }
        self.keys.truncate(first);
    }

    #[inline(always)]
    fn key(&mut self, span: Span) {
        let text = self.text;
        if string::is_plain(text, span) {
            return self
                .keys
                .push((hash_of(text.get(span.start + 1..span.end - 1).unwrap_or_default()), span));
        }
        self.check_key(span);
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar, span: Span) {
        match scalar {
            Scalar::String | Scalar::OpenString => {
                if !self.innocent.covers(span) {
                    self.check_string(span);
                }
                if self.first_keys.is_empty() {
                    self.check_double_encoding(span);
                }
            }
            Scalar::Number if span.len() >= MAX_SAFE_INTEGER.len() => self.check_long_number(span),
            _ => {}
        }
    }
}

#[inline(always)]
fn hash_of(key: &[u8]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(key);
    hasher.finish()
}

/// The first characters in a string that are one UTF-8 character read as Windows-1252 or Latin-1.
fn mojibake(text: &[u8], token: Span) -> Option<(Span, char)> {
    let text = &text[..token.end];
    // Its first character lies in U+00C2..=U+00F4, and one outside ASCII or an escape follows.
    let may_begin =
        |at: usize| matches!(text[at..], [0xc3, _, 0x80.. | b'\\', ..] | [b'\\', b'u', b'0', b'0', ..]);
    memchr2_iter(b'\\', 0xc3, token.of(text)).find(|found| may_begin(token.start + found))?;
    let mut at = token.start + 1;
    loop {
        at = string::skip_plain(text, at);
        if let Some((meant, end)) = misread_character(text, at) {
            // Other leads also begin real words, as in `groß“`, so they need a second case right after.
            let is_telltale = matches!(meant, '\u{a0}'..='\u{ff}' | '\u{2000}'..='\u{27bf}' | '\u{feff}'..);
            if is_telltale || misread_character(text, end).is_some() {
                return Some((Span::new(at, end), meant));
            }
        }
        at = decoded_at(text, at).map_or(at + 1, |(_, end)| end);
        if at >= text.len() {
            return None;
        }
    }
}

fn decoded_at(text: &[u8], at: usize) -> Option<(char, usize)> {
    match char_at(text, at)? {
        '\\' => string::escape(text, at).ok(),
        character => Some((character, at + character.len_utf8())),
    }
}

fn misread_character(text: &[u8], start: usize) -> Option<(char, usize)> {
    let (lead, mut at) = decoded_at(text, start).filter(|(lead, _)| ('\u{c2}'..='\u{f4}').contains(lead))?;
    let mut bytes = [lead as u8, 0, 0, 0];
    let length = bytes[0].leading_ones() as usize;
    for byte in &mut bytes[1..length] {
        let (character, end) = decoded_at(text, at).filter(|(character, _)| !character.is_ascii())?;
        *byte = u8::try_from(character).ok().or_else(|| {
            let mut buffer = [0; 4];
            let (encoded, _, unmappable) =
                encoding_rs::WINDOWS_1252.encode(character.encode_utf8(&mut buffer));
            encoded.first().copied().filter(|_| !unmappable)
        })?;
        at = end;
    }
    Some((char_at(&bytes, 0)?, at))
}
