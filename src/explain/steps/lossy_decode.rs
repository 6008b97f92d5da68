//! Characters lost to a decoder or an encoder that could not handle them.

use bytes::Bytes;
use serde_json::{Value, json};

use super::rewritten;
use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::splices::Splices;
use crate::explain::step::{Traits, Transform};
use crate::source::{char_span, counted};

const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

#[derive(Debug)]
enum LossyDecode {
    /// Some characters were cut in two, and each part became U+FFFD.
    Split(Splices),
    /// What is not UTF-8 became U+FFFD.
    Invalid,
    /// Every byte past ASCII became this mark.
    EachByte(char),
    /// Every character past ASCII became `?`.
    EachCharacter,
    /// Every character that Windows-1252 lacks became `?`.
    PastWindows1252,
    /// Every character past ASCII was dropped.
    Dropped,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    if pair.now_sample.is_ascii() {
        return;
    }
    if pair.has_more(REPLACEMENT) {
        if str::from_utf8(pair.now_sample).is_err() {
            moves.next(Odds::Usual, LossyDecode::Invalid);
        }
        moves.next(Odds::Usual, LossyDecode::EachByte(char::REPLACEMENT_CHARACTER));
        if let Some(splices) = Splices::read(pair, |in_now, in_goal| split_at(pair, in_now, in_goal)) {
            moves.next(Odds::Plausible, LossyDecode::Split(splices));
        }
    }
    if pair.has_more(b"?") {
        moves.next(Odds::Usual, LossyDecode::EachCharacter);
        moves.next(Odds::Plausible, LossyDecode::EachByte('?'));
        moves.next(Odds::Plausible, LossyDecode::PastWindows1252);
    } else if pair.goal_sample.is_ascii() && !pair.has_more(b"\\u") {
        moves.next(Odds::LastResort, LossyDecode::Dropped);
    }
}

/// The head of a split character gives one U+FFFD, and each byte of its tail another.
fn split_at(pair: &Unexplained, in_now: usize, in_goal: usize) -> Option<(usize, usize)> {
    let length = char_span(pair.now, in_now).len();
    let marks = pair.goal[in_goal..].chunks(3).take(length).take_while(|&mark| mark == REPLACEMENT).count();
    (length > 1 && marks > 0).then_some((length, marks * 3))
}

fn is_in_windows_1252(character: char) -> bool {
    character.is_ascii() || !encoding_rs::WINDOWS_1252.encode(character.encode_utf8(&mut [0; 4])).2
}

/// Would dropping what is not ASCII leave a string empty? It could then stand for any other.
fn empties_a_string(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'"').any(|part| !part.is_empty() && !part.iter().any(u8::is_ascii))
}

impl Transform for LossyDecode {
    fn name(&self) -> &'static str {
        "lossy-decode"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let keeping =
            |keeps: fn(char) -> bool| rewritten(text, |c, out| out.push(if keeps(c) { c } else { '?' }));
        match self {
            Self::Split(splices) => splices.apply(text),
            Self::Invalid => Some(String::from_utf8_lossy(text).into_owned().into()),
            Self::EachByte(mark) => {
                let marked = text.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { *mark });
                Some(marked.collect::<String>().into())
            }
            Self::EachCharacter => Some(keeping(|character| character.is_ascii())),
            Self::PastWindows1252 => Some(keeping(is_in_windows_1252)),
            Self::Dropped => {
                (!empties_a_string(text)).then(|| text.iter().copied().filter(u8::is_ascii).collect())
            }
        }
    }

    fn damages(&self, _before: &Bytes, _after: &Bytes) -> bool {
        true
    }

    fn traits(&self) -> Traits {
        Traits {
            needs_proof: matches!(self, Self::Dropped),
            is_local: !matches!(self, Self::Split(_)),
            ..Traits::default()
        }
    }

    fn detail(&self) -> String {
        match self {
            Self::Split(splices) => format!("{} replaced by U+FFFD", counted(splices.len(), "character")),
            Self::Invalid => "invalid bytes replaced by U+FFFD".into(),
            Self::EachByte('?') => "each byte past ASCII replaced by ?".into(),
            Self::EachByte(_) => "each byte past ASCII replaced by U+FFFD".into(),
            Self::EachCharacter => "each character past ASCII replaced by ?".into(),
            Self::PastWindows1252 => "each character that Windows-1252 lacks replaced by ?".into(),
            Self::Dropped => "characters past ASCII dropped".into(),
        }
    }

    fn cause(&self) -> &'static str {
        match self {
            Self::Split(_) => "decoding each chunk of a stream on its own",
            Self::Invalid => "reading as UTF-8 with errors replaced, as Node and jq do",
            _ => "an ASCII or Windows locale, such as LANG=C or a PowerShell 5 pipe",
        }
    }

    fn shell(&self) -> Option<String> {
        let expression = match self {
            Self::Split(_) => return None,
            Self::EachByte('?') => return Some(r"LC_ALL=C tr '\200-\377' '?'".into()),
            Self::Dropped => return Some(r"LC_ALL=C tr -d '\200-\377'".into()),
            Self::Invalid => r#"text.decode(errors="replace").encode()"#,
            Self::EachByte(_) => r#"text.decode("ascii", "replace").encode()"#,
            Self::EachCharacter => r#"text.decode().encode("ascii", "replace")"#,
            Self::PastWindows1252 => r#"text.decode().encode("cp1252", "replace").decode("cp1252").encode()"#,
        };
        Some(super::python("sys", expression))
    }

    fn parameters(&self) -> Value {
        json!({"replacement": match self {
            Self::Split(_) | Self::Invalid => "\u{fffd}".into(),
            Self::EachByte(mark) => mark.to_string(),
            Self::EachCharacter | Self::PastWindows1252 => "?".into(),
            Self::Dropped => String::new(),
        }})
    }
}
