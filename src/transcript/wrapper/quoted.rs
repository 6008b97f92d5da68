//! String literals as JSON, Python, Node, Go and Rust print them.

use memchr::{memchr, memmem};

use super::Wrapper;
use crate::json::{Value, skip_whitespace, string};
use crate::source::{Span, View, ViewBuilder};

/// A string literal. Node and `pprint` write a long one as several.
#[derive(Clone, Debug)]
pub struct Quoted {
    pub quote: u8,
    /// Between the quotes.
    first: Span,
    rest: Vec<Span>,
    /// Who broke it into pieces.
    pub joined_by: Option<Wrapper>,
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
        let mut quoted = Self {
            quote: text[open],
            first,
            rest: Vec::new(),
            joined_by: None,
            spelling,
            closed,
            clip: None,
            end,
        };
        while let Some((next, joiner)) = continuation(text, quoted.end).filter(|_| quoted.closed) {
            quoted.joined_by = Some(joiner);
            if next == text.len() {
                (quoted.closed, quoted.end) = (false, next);
            } else {
                let (piece, closed) = body(text, next);
                quoted.rest.push(piece);
                (quoted.closed, quoted.end) = (closed, piece.end + usize::from(closed));
            }
        }
        if let Some(length) = node_clip(&text[quoted.end..]) {
            quoted.clip = Some(Span::sized(quoted.end, length));
            quoted.end += length;
        }
        Some(quoted)
    }

    /// The literal that a value of a tree is, if it is one.
    pub fn of(text: &[u8], value: Value) -> Option<Self> {
        Self::at(&text[..value.span().end], value.span().start)
    }

    /// The string at `token`, which a strict scan has passed.
    pub fn of_json(token: Span) -> Self {
        let first = Span::new(token.start + 1, token.end - 1);
        let (rest, spelling) = (Vec::new(), Spelling::Text);
        Self { quote: b'"', first, rest, joined_by: None, spelling, closed: true, clip: None, end: token.end }
    }

    /// Google's Python SDK prints text that has newlines as it is, in triple quotes.
    fn triple(text: &[u8], start: usize) -> Self {
        let close = memmem::find(&text[start..], b"\"\"\"").map(|found| start + found);
        let first = Span::new(start, close.unwrap_or(text.len()));
        let (closed, end) = (close.is_some(), close.map_or(text.len(), |close| close + 3));
        Self {
            quote: b'"',
            first,
            rest: Vec::new(),
            joined_by: None,
            spelling: Spelling::Verbatim,
            closed,
            clip: None,
            end,
        }
    }

    /// From the first piece's text to the last one's.
    pub fn body(&self) -> Span {
        Span::new(self.first.start, self.rest.last().unwrap_or(&self.first).end)
    }

    pub fn is_joined(&self) -> bool {
        self.joined_by.is_some()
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

    pub fn decode(&self, parent: &View) -> View {
        if self.spelling == Spelling::Text && self.rest.is_empty() {
            let body = self.first.of(parent.text());
            if memchr(b'\\', body).is_none() {
                return parent.slice(self.first);
            } else if let Some(text) = plain_text(body) {
                return parent.decoded(self.first, text, escape);
            }
        }
        let mut builder = ViewBuilder::new(parent);
        self.decode_into(&mut builder, parent.text());
        builder.finish()
    }

    pub fn decode_into(&self, builder: &mut ViewBuilder, text: &[u8]) {
        for &piece in [self.first].iter().chain(&self.rest) {
            decode_into(builder, text, piece, self.spelling);
        }
    }
}

/// Where the next piece starts, after one that ends at `end`. Node puts `+` between them, and
/// Python's `pprint` an indented line.
fn continuation(text: &[u8], end: usize) -> Option<(usize, Wrapper)> {
    let (next, joiner) = match text[end..] {
        [b' ', b'+', ..] => (skip_whitespace(text, end + 2), Wrapper::NodeDump),
        [b'\n', b' ', ..] | [b'\r', b'\n', b' ', ..] => (skip_whitespace(text, end), Wrapper::PythonRepr),
        _ => return None,
    };
    text.get(next).map_or(joiner == Wrapper::NodeDump, |&byte| is_quote(byte)).then_some((next, joiner))
}

/// The body of the literal whose quote is at `open`, and whether it is closed.
fn body(text: &[u8], open: usize) -> (Span, bool) {
    const STRIDE: usize = 32;
    let quote = text[open];
    // An escaped payload is full of `\"`. Stopping at each costs more than this test, which has no
    // branch and so compiles to vector instructions.
    let may_end = |window: &[u8; STRIDE + 2]| {
        (0..STRIDE).fold(false, |found, at| {
            let is_escaped = (window[at + 1] == b'\\') & (window[at] != b'\\');
            found | ((window[at + 2] == quote) & !is_escaped) | (window[at + 2] == b'\n')
        })
    };
    let is_escaped =
        |at: usize| text[open..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    let mut at = open + 1;
    let end = loop {
        let mut stride = at..text.len().min(at + STRIDE);
        match stride.find(|&at| text[at] == b'\n' || (text[at] == quote && !is_escaped(at))) {
            Some(end) if text[end] == quote => return (Span::new(open + 1, end), true),
            Some(end) => break end,
            None if at + STRIDE >= text.len() => break text.len(),
            None => at += STRIDE,
        }
        while text[at - 2..].first_chunk().is_some_and(|window| !may_end(window)) {
            at += STRIDE;
        }
    };
    (Span::new(open + 1, end - usize::from(text[end - 1] == b'\r')), false)
}

const BLOCK: usize = 64;

/// One bit for each byte, set for a backslash.
fn backslashes(block: &[u8; BLOCK]) -> u64 {
    // The product gathers the lowest bit of each of eight bytes in its top byte.
    let gathered = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let flags = block.map(|byte| u8::from(byte == b'\\'));
    flags
        .as_chunks()
        .0
        .iter()
        .enumerate()
        .fold(0, |mask, (index, flags)| mask | gathered(flags) << (8 * index))
}

/// The text of a string's body, with no map back to its bytes. `None` if an escape means nothing.
///
/// JSON in a string has an escape every few bytes. So a block's backslashes are found at once, and what
/// lies between them is copied at a fixed length, of which the surplus is overwritten.
fn plain_text(body: &[u8]) -> Option<Vec<u8>> {
    // No escape is shorter than its character.
    let (mut out, mut length, mut start) = (vec![0; body.len() + BLOCK], 0, 0);
    while start < body.len() {
        let (rest, mut padded) = (&body[start..], [0; 2 * BLOCK]);
        let window: &[u8; 2 * BLOCK] = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let (mut mask, mut done) = (backslashes(window.first_chunk()?), 0);
        while mask != 0 {
            let at = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            if at < done {
                continue;
            }
            out[length..length + BLOCK].copy_from_slice(&window[done..done + BLOCK]);
            length += at - done;
            if let letter @ (b'"' | b'n') = window[at + 1] {
                out[length] = if letter == b'n' { b'\n' } else { letter };
                (length, done) = (length + 1, at + 2);
            } else {
                let (character, end) = escape(body, start + at)?;
                (length, done) = (length + character.encode_utf8(&mut out[length..]).len(), end - start);
            }
        }
        let end = BLOCK.min(rest.len());
        if done < end {
            out[length..length + BLOCK].copy_from_slice(&window[done..done + BLOCK]);
            (length, done) = (length + end - done, end);
        }
        start += done;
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

/// pydantic keeps 25 bytes of a long `repr`, then `...`, then its last 24. Gives the dots and the end.
pub fn pydantic_gap(text: &[u8], start: usize) -> Option<(Span, usize)> {
    let rest = &text[start..text.len().min(start + 70)];
    let length = memchr::memmem::find(rest, b", input_type=").filter(|length| (46..=52).contains(length))?;
    let is_gap = |&at: &usize| rest[at..].starts_with(b"...") && (24..=27).contains(&(length - at));
    Some((Span::sized(start + (22..=25).rev().find(is_gap)?, 3), start + length))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const PIECES: [&str; 9] =
        ["a", "some plain words ", "é", r#"\""#, r"\n", r"\\", r"\t", r"\u00e9", r"\ud83d\ude00"];

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn escapes_are_decoded_wherever_a_block_ends(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..120)) {
            let body = pieces.concat();
            let meant: String = serde_json::from_str(&format!("\"{body}\"")).unwrap();
            prop_assert_eq!(plain_text(body.as_bytes()), Some(meant.into_bytes()));
        }
    }
}
