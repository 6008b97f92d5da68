//! Whether the quotes inside a string look like the writer's own text.

use crate::json::tolerant::peek;
use crate::source::Span;

/// After a number, a quote before one of these words is an inch mark.
const MEASURED: [&str; 20] = [
    "x", "by", "tall", "wide", "long", "high", "deep", "thick", "diameter", "screen", "monitor", "display",
    "tv", "laptop", "tablet", "disk", "pipe", "wheel", "vinyl", "pizza",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InnerQuotes {
    None,
    /// Quotations, code, inch marks and apostrophes: `say "hi" now`.
    Text,
    /// Some have no partner, and the first of those is here: `a "b`.
    Unpaired(usize),
    /// Unpaired, and one of them begins what could be the next member: `a, "b": "c`.
    SwallowMember(usize),
}

/// The offsets of the `quote` marks in `body` that no backslash escapes.
pub fn unescaped(text: &[u8], body: Span, quote: u8) -> impl Iterator<Item = usize> {
    let mut at = body.start;
    std::iter::from_fn(move || {
        loop {
            at += memchr::memchr2(quote, b'\\', text.get(at..body.end)?)? + 1;
            if text[at - 1] == quote {
                return Some(at - 1);
            }
            at += 1;
        }
    })
}

/// True for an inch mark or an apostrophe, which needs no partner.
pub fn stands_alone(text: &[u8], at: usize) -> bool {
    let before = text[..at].last().copied().unwrap_or(b' ');
    if text[at] == b'\'' {
        return before.is_ascii_alphabetic()
            && text.get(at + 1).is_some_and(|after| after.is_ascii_alphabetic() || *after == b' ');
    }
    let after = Span::sized(at + 1, 16).of(text);
    let word =
        after.strip_prefix(b" ").and_then(|rest| rest.split(|byte| !byte.is_ascii_alphabetic()).next());
    before.is_ascii_digit()
        && word.is_some_and(|word| MEASURED.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes())))
}

impl InnerQuotes {
    pub fn of(text: &[u8], body: Span, quote: u8) -> Self {
        let opens = |at: usize| {
            let is_prefix =
                || b"frbu".contains(&text[at - 1]) && !text[at.saturating_sub(2)].is_ascii_alphanumeric();
            at == body.start
                || !(text[at - 1].is_ascii_alphanumeric() || b".!?)]}".contains(&text[at - 1]))
                || is_prefix()
        };
        let closes = |at: usize| at + 1 == body.end || !text[at + 1].is_ascii_alphanumeric();
        let begins_member = |at: usize| {
            let before = peek::trim_back(text, body.start, at);
            text[..before].ends_with(b",") && text[..before - 1].ends_with(&[quote])
                || peek::is_quoted_key(text, at)
        };
        let (mut any, mut open, mut unpaired, mut member) = (false, None, None, false);
        for at in unescaped(text, body, quote) {
            any = true;
            member |= begins_member(at);
            match open {
                Some(_) if closes(at) => open = None,
                _ if stands_alone(text, at) => {}
                None if opens(at) => open = Some(at),
                _ => unpaired = unpaired.or(open).or(Some(at)),
            }
        }
        match unpaired.or(open) {
            Some(at) if member => Self::SwallowMember(at),
            Some(at) => Self::Unpaired(at),
            None if any => Self::Text,
            None => Self::None,
        }
    }
}
