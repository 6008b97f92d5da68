//! What a leaf means, and what became of it.

use std::borrow::Cow;

use memchr::memchr;

use super::Status;
use super::outline::{Id, NodeKind, Outline, token_text};
use crate::diff::common_prefix;
use crate::json::digest::ValueDigest;
use crate::json::tolerant::{Bare, read_bare};
use crate::json::{Container, Scalar, number, skip_whitespace, strict, string};
use crate::source::{Span, char_span};

#[derive(Debug)]
pub enum Meaning<'t> {
    Text(Cow<'t, [u8]>),
    Number(Cow<'t, [u8]>),
    Keyword(Cow<'t, [u8]>),
    Empty(Container),
    /// No JSON value is equal to it.
    Foreign,
}

impl<'t> Meaning<'t> {
    #[inline]
    pub fn of(text: &'t [u8], kind: NodeKind, span: Span) -> Self {
        let scalar = match kind {
            NodeKind::Container(container) => return Self::Empty(container),
            NodeKind::Remnant => return Self::Foreign,
            NodeKind::Scalar(scalar) => scalar,
        };
        match scalar {
            Scalar::String => Self::Text(token_text(text, span, true)),
            Scalar::OpenString => Self::Text(token_text(text, finished_part(text, span), false)),
            Scalar::Number => Self::Number(span.of(text).into()),
            Scalar::True => Self::Keyword(b"true".into()),
            Scalar::False => Self::Keyword(b"false".into()),
            Scalar::Null => Self::Keyword(b"null".into()),
            Scalar::Bare => match read_bare(span.of(text)) {
                Bare::Misspelled(meant) if number::is_valid(meant.as_bytes()) => {
                    Self::Number(meant.into_bytes().into())
                }
                Bare::Misspelled(meant) => Self::Keyword(meant.into_bytes().into()),
                Bare::Text(body) => Self::Text(string::decode(body)),
                Bare::Foreign | Bare::Omission => Self::Foreign,
            },
        }
    }

    #[inline]
    pub fn digest(&self) -> ValueDigest {
        match self {
            Self::Text(text) => ValueDigest::of_leaf((0_u8, &**text)),
            Self::Number(digits) => {
                let double = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<f64>().ok());
                // Adding zero turns -0 into 0.
                ValueDigest::of_leaf((1_u8, (double.unwrap_or_default() + 0.0).to_bits()))
            }
            Self::Keyword(word) => ValueDigest::of_leaf((2_u8, &**word)),
            Self::Empty(container) => ValueDigest::of_leaf(container.closer()),
            Self::Foreign => ValueDigest::of_leaf(3_u8),
        }
    }

    pub fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) | (Self::Keyword(a), Self::Keyword(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => number::equal(a, b),
            (Self::Empty(a), Self::Empty(b)) => a == b,
            _ => false,
        }
    }
}

/// A cut string's token without the half of an escape or character that it may end in.
pub fn finished_part(text: &[u8], token: Span) -> Span {
    let text = &text[..token.end];
    let mut at = string::body(text, token, false).start;
    while let Some(found) = memchr(b'\\', &text[at..]) {
        at = match string::escape(text, at + found) {
            Ok((_, end)) => end,
            Err(stop) if stop.at == text.len() => return Span::new(token.start, at + found),
            Err(_) => at + found + 1,
        };
    }
    let is_half = |&start: &usize| {
        str::from_utf8(&text[start..])
            .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    Span::new(
        token.start,
        (at.max(text.len().saturating_sub(3))..text.len()).find(is_half).unwrap_or(text.len()),
    )
}

/// What can be said for certain of a word that the text ends in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CutWord<'t> {
    /// The only keyword that begins this way.
    Keyword(&'static str),
    /// The valid part of a number. It is empty for a lone sign.
    Number(&'t [u8]),
    Other,
}

impl<'t> CutWord<'t> {
    pub fn of(word: &'t [u8]) -> Self {
        let keywords = [("true", "True"), ("false", "False"), ("null", "None")];
        let begins = |keyword: &str| keyword.as_bytes().starts_with(word);
        if let Some((json, _)) = keywords.into_iter().find(|(json, python)| begins(json) || begins(python)) {
            return Self::Keyword(json);
        }
        if number::scan(word, 0).unwrap_or_else(|stop| stop.at) < word.len() {
            return Self::Other;
        }
        Self::Number(&word[..word.iter().rposition(u8::is_ascii_digit).map_or(0, |last| last + 1)])
    }
}

/// True for a cut leaf that has no valid part, and so may be left out.
pub fn has_no_valid_part(outline: &Outline, id: Id) -> bool {
    let node = outline.node(id);
    match node.kind {
        NodeKind::Scalar(Scalar::OpenString) => {
            let finished = finished_part(&outline.text, node.span);
            finished != node.span && string::body(&outline.text, finished, false).is_empty()
        }
        NodeKind::Scalar(Scalar::Bare) => {
            node.cut && CutWord::of(outline.spelling(id)) == CutWord::Number(b"")
        }
        _ => false,
    }
}

/// The status of two leaves that stand in the same place.
pub fn judge(original: &Outline, a: Id, repaired: &Outline, b: Id) -> Status {
    let (node, spelling) = (original.node(a), original.spelling(a));
    if !node.cut && spelling == repaired.spelling(b) {
        return Status::Kept;
    }
    let (before, after) = (original.meaning(a), repaired.meaning(b));
    match node.kind {
        NodeKind::Scalar(Scalar::OpenString) => judge_cut_string(&original.text, node.span, &after),
        NodeKind::Scalar(_) if node.cut => judge_cut_word(spelling, &before, &after),
        _ if !before.equals(&after) => Status::Altered,
        _ if node.cut => Status::Unfinished,
        NodeKind::Container(_) if strict::is_valid(spelling) => Status::Kept,
        _ => Status::Normalized,
    }
}

fn judge_cut_string(text: &[u8], token: Span, after: &Meaning) -> Status {
    let Meaning::Text(after) = after else { return Status::Altered };
    let up_to = |end: usize| token_text(text, Span::new(token.start, end), false);
    let finished = up_to(finished_part(text, token).end);
    // Whitespace at the very end of a file is no evidence either way.
    let (least, most) = (up_to(token.trimmed(text).end), up_to(skip_whitespace(text, token.end)));
    if *after == finished || (after.starts_with(&least) && most.starts_with(after)) {
        Status::Unfinished
    } else if after.starts_with(&finished) {
        Status::Extended
    } else {
        Status::Altered
    }
}

fn judge_cut_word(word: &[u8], before: &Meaning, after: &Meaning) -> Status {
    match (CutWord::of(word), before, after) {
        (CutWord::Keyword(only), _, Meaning::Keyword(after)) if only.as_bytes() == &**after => {
            Status::Unfinished
        }
        (CutWord::Number(valid @ [_, ..]), _, Meaning::Number(after)) if number::equal(valid, after) => {
            Status::Unfinished
        }
        (CutWord::Number(_), _, Meaning::Number(after)) if after.starts_with(word) => Status::Extended,
        (CutWord::Other, ..) if before.equals(after) => Status::Unfinished,
        (CutWord::Other, Meaning::Text(before), Meaning::Text(after))
        | (CutWord::Other, Meaning::Number(before), Meaning::Number(after))
            if after.starts_with(before) =>
        {
            Status::Extended
        }
        _ => Status::Altered,
    }
}

/// The bytes of the extended value `b` that go beyond what `a` held.
pub fn extension(original: &Outline, a: Id, repaired: &Outline, b: Id) -> Span {
    let (span, text) = (repaired.node(b).span, &repaired.text);
    match (original.meaning(a), repaired.meaning(b)) {
        (Meaning::Text(known), Meaning::Text(_)) => Span::new(
            span.start + offset_of_text(span.of(text), known.len()).min(span.len() - 1),
            span.end - 1,
        ),
        (_, Meaning::Empty(_)) => Span::new(span.start + 1, span.end - 1),
        _ => Span::new(span.start + common_prefix(original.spelling(a), span.of(text)), span.end),
    }
}

/// Where, in the spelling of a string, its first `length` bytes of text end.
fn offset_of_text(token: &[u8], length: usize) -> usize {
    let (mut at, mut decoded) = (string::opening_quote(token).map_or(0, |(quote, _)| quote.len()), 0);
    while decoded < length && at < token.len() {
        let escape = (token[at] == b'\\').then(|| string::escape(token, at).ok()).flatten();
        let plain = char_span(token, at);
        let (size, end) =
            escape.map_or((plain.len(), plain.end), |(character, end)| (character.len_utf8(), end));
        (decoded, at) = (decoded + size, end);
    }
    at
}

/// Where the two values part, as an offset in the spelling of each.
pub fn parting(original: &Outline, a: Id, repaired: &Outline, b: Id) -> [usize; 2] {
    let spellings = [original.spelling(a), repaired.spelling(b)];
    match (original.meaning(a), repaired.meaning(b)) {
        (Meaning::Text(before), Meaning::Text(after)) => {
            spellings.map(|token| offset_of_text(token, common_prefix(&before, &after)))
        }
        _ => [common_prefix(spellings[0], spellings[1]); 2],
    }
}
