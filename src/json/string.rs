//! Scanning, decoding and writing JSON strings.

use std::borrow::Cow;

use memchr::memchr;

use super::strict::{Expected, Stop};
use crate::source::Span;

/// The first offset from `at` that holds a quote, a backslash, a control byte or a non-ASCII byte.
///
/// Most strings are short, so eight bytes at a time in a register beats a call to memchr, which
/// also cannot look for a range.
#[inline(always)]
pub fn skip_plain(text: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while let Some(chunk) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        let equal_to = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        let special =
            (equal_to(b'"') | equal_to(b'\\') | word.wrapping_sub(ONES * 0x20) | word) & (ONES * 0x80);
        if special != 0 {
            return at + special.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while text.get(at).is_some_and(|&byte| matches!(byte, 0x20..0x80) && byte != b'"' && byte != b'\\') {
        at += 1;
    }
    at
}

/// True if the string `token` holds neither an escape nor anything outside printable ASCII.
#[inline]
pub fn is_plain(text: &[u8], token: Span) -> bool {
    text[token.start] == b'"' && skip_plain(text, token.start + 1) + 1 >= token.end
}

/// Scans the string whose opening quote is at `start`. Returns the offset past its closing quote.
#[inline(always)]
pub fn scan(text: &[u8], start: usize) -> Result<usize, Stop> {
    let at = skip_plain(text, start + 1);
    if text.get(at) == Some(&b'"') { Ok(at + 1) } else { scan_rest(text, at) }
}

/// Skips text that has no escapes but `\"` and `\n`, such as JSON in a string. `at` is in no escape or character.
///
/// Stopping at each escape costs more than this test, which has no branch and so compiles to vector instructions.
fn skip_escaped_text(text: &[u8], start: usize) -> usize {
    const STRIDE: usize = 32;
    let is_odd = |window: &[u8; STRIDE + 1]| {
        (0..STRIDE).fold(window[0] == b'"', |found, at| {
            let (is_backslash, next) = (window[at] == b'\\', window[at + 1]);
            found
                | (window[at] < 0x20)
                | (is_backslash & (next != b'"') & (next != b'n'))
                | (!is_backslash & (next == b'"'))
        })
    };
    let mut at = start;
    while let Some(window) = text[at..].first_chunk().filter(|window| !is_odd(window)) {
        at += STRIDE + usize::from(window[STRIDE - 1] == b'\\');
    }
    simdutf8::compat::from_utf8(&text[start..at]).map_or_else(|error| start + error.valid_up_to(), |_| at)
}

fn scan_rest(text: &[u8], mut at: usize) -> Result<usize, Stop> {
    // Most strings end before a wide skip would pay.
    const NARROW: usize = 64;
    let mut next_skip = at + NARROW;
    loop {
        if at >= next_skip {
            at = skip_escaped_text(text, at);
            next_skip = at + NARROW;
        }
        match text.get(at) {
            None => return Err(Stop::new(at, Expected::ClosingQuote)),
            Some(b'"') => return Ok(at + 1),
            Some(b'\\') => at = escape(text, at)?.1,
            Some(..0x20) => return Err(Stop::new(at, Expected::EscapedControl)),
            // Two-byte and most three-byte characters need no more than a look at their tail.
            Some(0xc2..=0xdf) if matches!(text[at + 1..], [0x80..=0xbf, ..]) => at += 2,
            Some(0xe1..=0xec) if matches!(text[at + 1..], [0x80..=0xbf, 0x80..=0xbf, ..]) => at += 3,
            Some(0x80..) => {
                let length = text[at..].iter().take_while(|byte| !byte.is_ascii()).count();
                if let Err(error) = str::from_utf8(&text[at..at + length]) {
                    return Err(Stop::new(at + error.valid_up_to(), Expected::Utf8));
                }
                at += length;
            }
            Some(_) => at = skip_plain(text, at),
        }
    }
}

/// Reads the escape whose backslash is at `at`: its character, and the offset past it.
#[inline]
pub fn escape(text: &[u8], at: usize) -> Result<(char, usize), Stop> {
    let character = match text.get(at + 1) {
        Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        Some(b'u') => return unicode_escape(text, at),
        _ => return Err(Stop::new(at + 1, Expected::EscapeLetter)),
    };
    Ok((character, at + 2))
}

fn unicode_escape(text: &[u8], at: usize) -> Result<(char, usize), Stop> {
    let first = hex_unit(text, at + 2)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Ok((character, at + 6));
    }
    let lone = Stop::new(at, Expected::SurrogatePair);
    match &text[at + 6..] {
        _ if first >= 0xdc00 => Err(lone),
        [] | [b'\\'] => Err(Stop::new(text.len(), Expected::ClosingQuote)),
        [b'\\', b'u', ..] => {
            let pair = char::decode_utf16([first, hex_unit(text, at + 8)?]).next();
            Ok((pair.and_then(Result::ok).ok_or(lone)?, at + 12))
        }
        _ => Err(lone),
    }
}

/// The four hex digits at `start`.
pub fn hex_unit(text: &[u8], start: usize) -> Result<u16, Stop> {
    (start..start + 4).try_fold(0, |unit, at| {
        let digit = text.get(at).and_then(|&byte| char::from(byte).to_digit(16));
        Ok(unit << 4 | digit.ok_or(Stop::new(at.min(text.len()), Expected::HexDigit))? as u16)
    })
}

/// Calls `piece` for each part of a string's body: with a character for an escape, and with `None`
/// for bytes that stand for themselves. An invalid escape keeps its backslash.
fn for_each_piece(text: &[u8], body: Span, mut piece: impl FnMut(Span, Option<char>)) {
    let text = &text[..body.end];
    let (mut plain_start, mut at) = (body.start, body.start);
    while let Some(found) = memchr(b'\\', &text[at..]) {
        let backslash = at + found;
        at = backslash + 1;
        if let Ok((character, end)) = escape(text, backslash) {
            piece(Span::new(plain_start, backslash), None);
            piece(Span::new(backslash, end), Some(character));
            (plain_start, at) = (end, end);
        }
    }
    piece(Span::new(plain_start, body.end), None);
}

/// The escapes of the string `token` that touch `within`, found without reading it from its start.
pub fn escapes_near(text: &[u8], token: Span, within: Span) -> Vec<(Span, char)> {
    const LONGEST_ESCAPE: usize = 12;
    let near = within.start.saturating_sub(LONGEST_ESCAPE).clamp(token.start, token.end);
    // Whether a backslash starts an escape depends on how many stand before it.
    let backslashes =
        text[token.start..near].iter().rev().take(1024).take_while(|&&byte| byte == b'\\').count();
    let end = (within.end + LONGEST_ESCAPE).clamp(near, token.end);
    let mut escapes = Vec::new();
    for_each_piece(text, Span::new(near - backslashes, end), |span, character| {
        escapes.extend(character.filter(|_| span.overlaps(within)).map(|character| (span, character)));
    });
    escapes
}

/// The text of a string's body, which excludes its quotes.
pub fn decode(body: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', body).is_none() {
        return Cow::Borrowed(body);
    }
    let mut out = Vec::with_capacity(body.len());
    for_each_piece(body, Span::new(0, body.len()), |span, character| match character {
        Some(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        None => out.extend_from_slice(span.of(body)),
    });
    Cow::Owned(out)
}

/// The quote marks that writers use, each with those that may close it.
const QUOTES: [(&str, &[&str]); 9] = [
    ("\"", &["\"", "”", "“"]),
    ("'", &["'", "’"]),
    ("“", &["”", "“", "\""]),
    ("”", &["”", "“", "\""]),
    ("„", &["“", "”", "\""]),
    ("＂", &["＂", "\""]),
    ("‘", &["’", "‘", "'"]),
    ("’", &["’", "‘", "'"]),
    ("\\\"", &["\\\""]),
];

/// The quote mark that `text` starts with, and those that may close it.
pub fn opening_quote(text: &[u8]) -> Option<(&'static str, &'static [&'static str])> {
    // Most text is turned away by its first byte.
    text.first().filter(|first| matches!(first, b'"' | b'\'' | b'\\' | 0xe2 | 0xef))?;
    QUOTES.iter().copied().find(|(opener, _)| text.starts_with(opener.as_bytes()))
}

/// The part of a string token between its quotes, whichever marks they are. A bare key has none.
pub fn body(text: &[u8], token: Span, closed: bool) -> Span {
    let Some((opener, closers)) = opening_quote(token.of(text)) else { return token };
    let rest = Span::new(token.start + opener.len(), token.end);
    let closer = closers.iter().find(|closer| closed && rest.of(text).ends_with(closer.as_bytes()));
    Span::new(rest.start, rest.end - closer.map_or(0, |closer| closer.len()))
}

/// The text that a key or string token stands for. In single quotes, `\'` is an apostrophe.
pub fn text_of(text: &[u8], token: Span, closed: bool) -> Cow<'_, [u8]> {
    let body = body(text, token, closed).of(text);
    if !token.of(text).starts_with(b"'") || memchr(b'\\', body).is_none() {
        return decode(body);
    }
    let mut plain = Vec::with_capacity(body.len());
    let mut bytes = body.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, (byte == b'\\').then(|| bytes.next()).flatten()) {
            (_, Some(b'\'')) => plain.push(b'\''),
            (_, escaped) => plain.extend([byte].into_iter().chain(escaped)),
        }
    }
    Cow::Owned(decode(&plain).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_decode_whatever_their_quotes() {
        let cases = [
            (r#""a\n\ud83d\ude00\q""#, "a\n😀\\q"),
            (r"'it\'s \\'", "it's \\"),
            ("“pear”", "pear"),
            ("bare", "bare"),
        ];
        for (token, meaning) in cases {
            assert_eq!(text_of(token.as_bytes(), Span::new(0, token.len()), true), meaning.as_bytes());
        }
    }

    #[test]
    fn a_long_string_stops_where_its_tail_alone_does() {
        let tails: [&[u8]; 9] =
            [b"\"", b"\\\\\"", b"\\\"\"", b"\\q", b"\n", b"\xff", b"\xe9\x9d", b"\\u00e9\"", b"\\ud83d\""];
        for (tail, filler) in
            tails.iter().flat_map(|tail| ["a", "\\\"", "\\n青"].map(|filler| (tail, filler)))
        {
            let stop_after = |head: String| {
                let text = [head.as_bytes(), tail, &[b'x'; 40]].concat();
                scan(&text, 0)
                    .map(|end| end - head.len())
                    .map_err(|stop| (stop.at - head.len(), stop.expected))
            };
            for count in 60..140 {
                assert_eq!(stop_after(format!("\"é{}", filler.repeat(count))), stop_after("\"".into()));
            }
        }
    }

    #[test]
    fn the_word_wide_skip_stops_at_every_special_byte() {
        for byte in 0..=u8::MAX {
            for at in 0..12 {
                let mut text = *b"!#[] ~\x7fabcdefghi";
                text[at] = byte;
                let special = !(0x20..0x80).contains(&byte) || byte == b'"' || byte == b'\\';
                assert_eq!(skip_plain(&text, 0), if special { at } else { text.len() });
            }
        }
    }
}
