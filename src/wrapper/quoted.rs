//! String literals as JSON, Python, Node, Go and Rust print them.

use memchr::{memchr, memmem};

use crate::json::{skip_whitespace, string};
use crate::source::{Span, ViewBuilder};

/// A string literal. Node writes a long one as several, joined by `+`.
#[derive(Clone, Debug)]
pub struct Quoted {
    pub quote: u8,
    /// Between the quotes.
    first: Span,
    rest: Vec<Span>,
    spelling: Spelling,
    pub closed: bool,
    /// Node's `... 12 more characters`.
    pub clip: Option<Span>,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Text,
    /// Python's `b'…'`, in which `\xc3` is a byte and not a character.
    Bytes,
    Verbatim,
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

impl Quoted {
    /// Reads the literal at `start`, if one is there. One that is not closed ends with its line.
    pub fn at(text: &[u8], start: usize) -> Option<Self> {
        let (spelling, open) = match text.get(start..)? {
            [b'b', b'"' | b'\'', ..] => (Spelling::Bytes, start + 1),
            [b'"', b'"', b'"', ..] => return Some(Self::triple(text, start + 3)),
            [quote, ..] if is_quote(*quote) => (Spelling::Text, start),
            _ => return None,
        };
        let (first, closed) = body(text, open);
        let end = first.end + usize::from(closed);
        let mut quoted =
            Self { quote: text[open], first, rest: Vec::new(), spelling, closed, clip: None, end };
        while quoted.closed && text[quoted.end..].starts_with(b" +") {
            let next = skip_whitespace(text, quoted.end + 2);
            match text.get(next) {
                Some(&quote) if is_quote(quote) => {
                    let (piece, closed) = body(text, next);
                    quoted.rest.push(piece);
                    (quoted.closed, quoted.end) = (closed, piece.end + usize::from(closed));
                }
                None => (quoted.closed, quoted.end) = (false, next),
                Some(_) => break,
            }
        }
        if let Some(length) = node_clip(&text[quoted.end..]) {
            quoted.clip = Some(Span::sized(quoted.end, length));
            quoted.end += length;
        }
        Some(quoted)
    }

    /// Google's Python SDK prints text that has newlines as it is, in triple quotes.
    fn triple(text: &[u8], start: usize) -> Self {
        let close = memmem::find(&text[start..], b"\"\"\"").map(|found| start + found);
        let first = Span::new(start, close.unwrap_or(text.len()));
        let (closed, end) = (close.is_some(), close.map_or(text.len(), |close| close + 3));
        Self { quote: b'"', first, rest: Vec::new(), spelling: Spelling::Verbatim, closed, clip: None, end }
    }

    /// From the first piece's text to the last one's.
    pub fn body(&self) -> Span {
        Span::new(self.first.start, self.rest.last().unwrap_or(&self.first).end)
    }

    pub fn is_joined(&self) -> bool {
        !self.rest.is_empty()
    }

    /// Ends the text at `mark`, where a log left the rest out.
    pub fn clip_at(&mut self, mark: Span) {
        let last = self.rest.last_mut().unwrap_or(&mut self.first);
        last.end = mark.start.clamp(last.start, last.end);
        self.clip = Some(mark);
    }

    /// For text that was put between quotes without being escaped.
    pub fn keep_verbatim(&mut self) {
        self.spelling = Spelling::Verbatim;
    }

    pub fn decode_into(&self, builder: &mut ViewBuilder, text: &[u8]) {
        for &piece in [self.first].iter().chain(&self.rest) {
            decode_into(builder, text, piece, self.spelling);
        }
    }
}

/// The body of the literal whose quote is at `open`, and whether it is closed.
fn body(text: &[u8], open: usize) -> (Span, bool) {
    let mut at = open + 1;
    let end = loop {
        at = find_any(text, at, [text[open], b'\\', b'\n']);
        match text[at..] {
            [] => break at,
            [b'\\'] | [b'\\', b'\n', ..] => break at + 1,
            [b'\\', ..] => at += 2,
            [b'\n', ..] => break at,
            _ => return (Span::new(open + 1, at), true),
        }
    };
    (Span::new(open + 1, end - usize::from(text[end - 1] == b'\r')), false)
}

/// The first offset from `at` that holds one of `wanted`, or the end. In an escaped payload the next
/// backslash is a few bytes away, where a word in a register beats a call to memchr.
#[inline(always)]
fn find_any<const N: usize>(text: &[u8], mut at: usize, wanted: [u8; N]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while let Some(chunk) = text[at..].first_chunk() {
        let zeroed = wanted.map(|byte| u64::from_le_bytes(*chunk) ^ (ONES * u64::from(byte)));
        let found =
            zeroed.iter().fold(0, |found, word| found | (word.wrapping_sub(ONES) & !word)) & (ONES * 0x80);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + text[at..].iter().take_while(|byte| !wanted.contains(byte)).count()
}

/// The text of a whole string in double quotes, with no map back to its bytes. `None` for any other
/// value, and for a string with an escape that means nothing.
pub fn plain_text(token: &[u8]) -> Option<Vec<u8>> {
    let body = token.strip_prefix(b"\"").filter(|rest| !rest.starts_with(b"\"\""))?.strip_suffix(b"\"")?;
    // No escape is shorter than its character, so there is always room to copy a whole word ahead.
    let (mut out, mut length, mut at) = (vec![0; body.len()], 0, 0);
    while at < body.len() {
        let plain = match body[at..].first_chunk::<8>() {
            Some(chunk) => {
                out[length..length + 8].copy_from_slice(chunk);
                find_any(chunk, 0, [b'\\'])
            }
            None => {
                out[length] = body[at];
                usize::from(body[at] != b'\\')
            }
        };
        (length, at) = (length + plain, at + plain);
        match body[at..] {
            [b'\\', letter @ (b'"' | b'n'), ..] => {
                out[length] = if letter == b'n' { b'\n' } else { letter };
                (length, at) = (length + 1, at + 2);
            }
            [b'\\', ..] => {
                let (character, end) = escape(body, at)?;
                (length, at) = (length + character.encode_utf8(&mut out[length..]).len(), end);
            }
            _ => {}
        }
    }
    out.truncate(length);
    Some(out)
}

fn node_clip(rest: &[u8]) -> Option<usize> {
    let count = rest.strip_prefix(b"... ")?;
    let digits = count.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let after = count[digits..].strip_prefix(b" more character")?;
    Some(rest.len() - after.strip_prefix(b"s").unwrap_or(after).len())
}

/// Appends the text that `body` stands for. An escape that means nothing stays as it is, so half a
/// surrogate pair is still there to be found; one that `body` ends in is left out.
pub fn decode_into(builder: &mut ViewBuilder, text: &[u8], body: Span, spelling: Spelling) {
    let text = &text[..body.end];
    let (mut copied, mut at) = (body.start, body.start);
    while let Some(found) = memchr(b'\\', &text[at..]).filter(|_| spelling != Spelling::Verbatim) {
        let backslash = at + found;
        at = backslash + 1;
        if let Some((character, end)) = escape(text, backslash) {
            builder.copy(Span::new(copied, backslash));
            let span = Span::new(backslash, end);
            match u8::try_from(character) {
                Ok(byte) if spelling == Spelling::Bytes => builder.put(span, &[byte]),
                _ => builder.put(span, character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
            (copied, at) = (end, end);
        } else if is_unfinished(&text[at..]) {
            return builder.copy(Span::new(copied, backslash));
        }
    }
    builder.copy(Span::new(copied, body.end));
}

fn is_unfinished(after_backslash: &[u8]) -> bool {
    match after_backslash {
        [] => true,
        [b'u' | b'x', digits @ ..] => digits.len() < 4 && digits.iter().all(u8::is_ascii_hexdigit),
        [b'U', digits @ ..] => digits.len() < 8 && digits.iter().all(u8::is_ascii_hexdigit),
        _ => false,
    }
}

/// The character of the escape at `at`, and the offset past it.
fn escape(text: &[u8], at: usize) -> Option<(char, usize)> {
    let hex = |start: usize, length: usize| {
        let mut digits = text.get(start..start + length)?.iter();
        let code = digits.try_fold(0, |code: u32, &byte| Some(code << 4 | char::from(byte).to_digit(16)?))?;
        Some((char::from_u32(code)?, start + length))
    };
    match text[at + 1..] {
        [quote @ (b'\'' | b'`'), ..] => Some((char::from(quote), at + 2)),
        [b'v', ..] => Some(('\u{b}', at + 2)),
        [b'x', ..] => hex(at + 2, 2),
        [b'U', ..] => hex(at + 2, 8),
        [b'u', b'{', ..] => {
            let length = text[at + 3..].iter().take(7).position(|&byte| byte == b'}')?;
            hex(at + 3, length).map(|(character, end)| (character, end + 1))
        }
        _ => string::escape(text, at).ok(),
    }
}
