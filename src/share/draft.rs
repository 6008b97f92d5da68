//! The texts that are being reduced, as one list of tokens.
//!
//! A token says which texts it is in. What two sides have in common is one token, so cutting or
//! replacing it keeps their difference. A contract's tokens follow, so its keys are replaced with the text's.

use bytes::Bytes;
use foldhash::HashMap;
use unicode_normalization::char::is_combining_mark;

use crate::diff::Diff;
use crate::source::{Cancel, Cancelled, Encoding, Side, Span, View, char_at, char_span, decode};

/// Side A, side B and the contract. One that is not there is empty.
pub type Texts = [Bytes; 3];
pub const CONTRACT: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// An index into the draft's spellings.
    pub spelling: u32,
    /// One bit for each of the [`Texts`]; none once it is cut.
    pub texts: u8,
    /// It is the user's, and more than ASCII punctuation or white space.
    pub is_private: bool,
}

impl Token {
    pub fn is_in(self, text: usize) -> bool {
        self.texts & (1 << text) != 0
    }
}

pub struct Draft {
    pub tokens: Vec<Token>,
    spellings: Vec<Bytes>,
    indexes: HashMap<Bytes, u32>,
    /// UTF-16 is reduced as UTF-8, and written back for each trial.
    encodings: [Encoding; 3],
}

impl Draft {
    /// Unless `is_aligned`, the two sides share no token.
    pub fn of(texts: &Texts, is_aligned: bool, cancel: &Cancel) -> Result<Self, Cancelled> {
        let decoded = texts.each_ref().map(|text| decode(&View::raw(text.clone())));
        let encodings = decoded.each_ref().map(|decoded| decoded.encoding);
        let [a, b, contract] = [0, 1, CONTRACT].map(|index| match encodings[index].is_utf16() {
            true => decoded[index].view.text(),
            false => &texts[index][..],
        });
        let mut draft =
            Self { tokens: Vec::new(), spellings: Vec::new(), indexes: <_>::default(), encodings };
        let mut done = [0, 0];
        for hunk in is_aligned.then(|| Diff::of(a, b, cancel)).transpose()?.iter().flat_map(Diff::iter) {
            draft.add(&a[done[0]..hunk.a.start], 0b11);
            draft.add(hunk.a.of(a), 0b01);
            draft.add(hunk.b.of(b), 0b10);
            done = [hunk.a.end, hunk.b.end];
        }
        draft.add(&a[done[0]..], if is_aligned { 0b11 } else { 0b01 });
        draft.add(if is_aligned { &[] } else { b }, 0b10);
        draft.add(contract, 1 << CONTRACT);
        Ok(draft)
    }

    fn add(&mut self, text: &[u8], texts: u8) {
        for piece in pieces(text) {
            let is_private = piece.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
            let spelling = self.index_of(piece);
            self.tokens.push(Token { spelling, texts, is_private });
        }
    }

    pub fn without(mut self, side: Side) -> Self {
        self.tokens.iter_mut().for_each(|token| token.texts &= !(1 << side.index()));
        self
    }

    pub fn index_of(&mut self, spelling: &[u8]) -> u32 {
        if let Some(&known) = self.indexes.get(spelling) {
            return known;
        }
        let (spelling, index) = (Bytes::copy_from_slice(spelling), self.spellings.len() as u32);
        self.spellings.push(spelling.clone());
        self.indexes.insert(spelling, index);
        index
    }

    pub fn spelling(&self, token: Token) -> &Bytes {
        &self.spellings[token.spelling as usize]
    }

    /// The bytes of each text, if these were its tokens.
    pub fn render(&self, tokens: &[Token]) -> Texts {
        [0, 1, CONTRACT].map(|index| {
            let mut text = Vec::new();
            for &token in tokens.iter().filter(|token| token.is_in(index)) {
                text.extend_from_slice(self.spelling(token));
            }
            let order = match self.encodings[index] {
                Encoding::Utf16Le => u16::to_le_bytes,
                Encoding::Utf16Be => u16::to_be_bytes,
                _ => return text.into(),
            };
            String::from_utf8_lossy(&text).encode_utf16().flat_map(order).collect()
        })
    }

    pub fn texts(&self) -> Texts {
        self.render(&self.tokens)
    }
}

/// With `$`, so that `$ref` is one word.
pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$') || is_combining_mark(character)
}

/// Words of any script, JSON's escapes, and every other character or invalid byte on its own.
pub fn pieces(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at;
        match &text[start..] {
            [] => return None,
            [b'\\', b'u', rest @ ..]
                if rest.get(..4).is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)) =>
            {
                at += 6
            }
            [b'\\', b'"' | b'\\' | b'b' | b'f' | b'n' | b'r' | b't', ..] => at += 2,
            _ => {
                while let Some(letter) = char_at(text, at).filter(|&letter| is_in_word(letter)) {
                    at += letter.len_utf8();
                }
                at = at.max(char_span(text, start).end);
            }
        }
        Some(Span::new(start, at).of(text))
    })
}

/// Each character, and each invalid byte.
pub fn characters(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let spans = std::iter::successors(Some(char_span(text, 0)), |last| Some(char_span(text, last.end)));
    spans.take_while(|span| !span.is_empty()).map(|span| span.of(text))
}
