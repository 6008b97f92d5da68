//! The legacy code pages of Japan, China and Korea, in which a character may take two bytes.
//!
//! UTF-8 that is read in one of them falls into pairs. A character of three bytes leaves one over,
//! which takes the next byte with it, even if that is a quote or a backslash.

use bytes::Bytes;
use encoding_rs::Encoding;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained, holds};
use crate::explain::step::{Traits, Transform};
use crate::source::char_start;

#[derive(Debug)]
struct CodePage {
    /// As Python and iconv know it.
    name: &'static str,
    label: &'static str,
    encoding: &'static Encoding,
    /// What Windows puts for a pair that means nothing.
    windows_mark: char,
    cause: &'static str,
}

static CODE_PAGES: [CodePage; 5] = [
    CodePage {
        name: "cp932",
        label: "code page 932 (Shift JIS)",
        encoding: &encoding_rs::SHIFT_JIS_INIT,
        windows_mark: '・',
        cause: "a program that assumes code page 932 (Shift JIS), as on Japanese Windows",
    },
    CodePage {
        name: "cp936",
        label: "code page 936 (GBK)",
        encoding: &encoding_rs::GBK_INIT,
        windows_mark: '?',
        cause: "a program that assumes code page 936 (GBK), as on Chinese Windows",
    },
    CodePage {
        name: "cp949",
        label: "code page 949 (EUC-KR)",
        encoding: &encoding_rs::EUC_KR_INIT,
        windows_mark: '?',
        cause: "a program that assumes code page 949 (EUC-KR), as on Korean Windows",
    },
    CodePage {
        name: "cp950",
        label: "code page 950 (Big5)",
        encoding: &encoding_rs::BIG5_INIT,
        windows_mark: '?',
        cause: "a program that assumes code page 950 (Big5), as on Windows in Taiwan",
    },
    CodePage {
        name: "euc-jp",
        label: "EUC-JP",
        encoding: &encoding_rs::EUC_JP_INIT,
        windows_mark: '・',
        cause: "a program that assumes EUC-JP, as in an old Japanese Unix locale",
    },
];

/// Readers differ in what they do with a pair that means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reader {
    /// Its first byte becomes U+FFFD, and the second is read again.
    PythonReplacing,
    /// Its first byte is dropped.
    PythonIgnoring,
    /// It becomes one U+FFFD, but a second byte that is ASCII stays.
    Web,
    /// It becomes one mark.
    Windows,
}

#[derive(Clone, Copy, Debug)]
struct Misread(&'static CodePage, Reader);

/// The text in a code page, which is right only for a reader that knows it.
#[derive(Debug)]
struct Encoded(&'static CodePage);

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    /// Readers that agree on this much are tried as one.
    const COMPARED: usize = 4096;
    if pair.now_sample.is_ascii() {
        return;
    }
    let rest = &pair.now[char_start(pair.now, pair.shared)..];
    let rest = &rest[..char_start(rest, rest.len().min(pair.now_sample.len()))];
    let Some((start, word)) = first_word(rest).filter(|(_, word)| !holds(pair.goal_sample, word.as_bytes()))
    else {
        return;
    };
    let stands = |text: &[u8]| {
        holds(pair.goal_sample, text) || holds(pair.goal_sample, &super::ascii_escape::escaped(text))
    };
    let (stretch, mut results) = (&rest[start..rest.len().min(start + COMPARED)], Vec::new());
    for page in &CODE_PAGES {
        for reader in [Reader::PythonReplacing, Reader::PythonIgnoring, Reader::Web, Reader::Windows] {
            let step = Misread(page, reader);
            let garbled = step.garble(word.as_bytes());
            // An odd last byte pairs up with whatever follows the word.
            let sure = garbled.trim_end_matches(['\u{fffd}', page.windows_mark]);
            if !sure.is_ascii() && stands(sure.as_bytes()) {
                let result = step.garble(stretch);
                if !results.contains(&result) || !pair.is_short() {
                    moves.next(Odds::Usual, step);
                    results.push(result);
                }
            }
        }
        let (encoded, _, has_unmappable) = page.encoding.encode(word);
        let replaced = String::from_utf8_lossy(&encoded);
        let is_telling = replaced.chars().any(|character| character != '\u{fffd}');
        if !has_unmappable
            && (holds(pair.goal_sample, &encoded) || (is_telling && stands(replaced.as_bytes())))
        {
            moves.next(Odds::Plausible, Encoded(page));
        }
    }
}

/// The first few characters past ASCII, and their offset.
fn first_word(text: &[u8]) -> Option<(usize, &str)> {
    const LONGEST: usize = 24;
    let start = text.iter().position(|byte| !byte.is_ascii())?;
    let length = text[start..].iter().take(LONGEST).take_while(|byte| !byte.is_ascii()).count();
    Some((start, text[start..start + length].utf8_chunks().next()?.valid()))
        .filter(|(_, word)| !word.is_empty())
}

impl Misread {
    /// What `bytes` mean to this reader, if they are one whole character.
    fn character(self, bytes: &[u8]) -> Option<char> {
        let Self(page, reader) = self;
        let is_python = matches!(reader, Reader::PythonReplacing | Reader::PythonIgnoring);
        let decoded = page.encoding.decode_without_bom_handling_and_without_replacement(bytes);
        let character = decoded.and_then(|text| text.parse::<char>().ok());
        let is_private = character.is_some_and(|character| ('\u{e000}'..='\u{f8ff}').contains(&character));
        // The library follows the web's tables, which are not quite the others'.
        match (page.name, bytes) {
            ("cp932", [0xa0]) if reader != Reader::Web => Some('\u{f8f0}'),
            ("cp936", _) if is_python && (is_private || character == Some('€') || bytes == [0xa8, 0xbc]) => {
                None
            }
            ("cp950", [..0xa1, _]) if is_python => None,
            ("euc-jp", [0xad, _]) if is_python => None,
            _ => character,
        }
    }

    fn garble(self, text: &[u8]) -> String {
        let Self(page, reader) = self;
        if reader == Reader::Web {
            return page.encoding.decode_without_bom_handling(text).0.into_owned();
        }
        let (mut out, mut at) = (String::with_capacity(text.len()), 0);
        while let Some(&byte) = text.get(at) {
            let read = |length| Some((Some(self.character(text.get(at..at + length)?)?), length));
            let known =
                if byte.is_ascii() { Some((Some(char::from(byte)), 1)) } else { (1..=3).find_map(read) };
            let (character, length) = known.unwrap_or(match reader {
                Reader::PythonIgnoring => (None, 1),
                Reader::Windows => (Some(page.windows_mark), 2),
                _ => (Some(char::REPLACEMENT_CHARACTER), 1),
            });
            out.extend(character);
            at += length;
        }
        out
    }
}

impl Transform for Misread {
    fn name(&self) -> &'static str {
        "mojibake"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        Some(self.garble(text).into())
    }

    fn damages(&self, _before: &Bytes, _after: &Bytes) -> bool {
        true
    }

    fn traits(&self) -> Traits {
        Traits { is_local: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        format!("UTF-8 read as {}", self.0.label)
    }

    fn cause(&self) -> &'static str {
        self.0.cause
    }

    fn shell(&self) -> Option<String> {
        let errors = match self.1 {
            Reader::PythonReplacing => "replace",
            Reader::PythonIgnoring => "ignore",
            Reader::Web | Reader::Windows => return None,
        };
        Some(super::python("sys", &format!(r#"text.decode("{}", "{errors}").encode()"#, self.0.name)))
    }

    fn parameters(&self) -> Value {
        json!({"read_as": self.0.name})
    }
}

impl Transform for Encoded {
    fn name(&self) -> &'static str {
        "encoding"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let (bytes, _, has_unmappable) = self.0.encoding.encode(str::from_utf8(text).ok()?);
        // A result that is UTF-8 would be mojibake undone, which is the same story told backwards.
        (!has_unmappable && str::from_utf8(&bytes).is_err()).then(|| bytes.into_owned().into())
    }

    fn detail(&self) -> String {
        format!("UTF-8 to {}", self.0.label)
    }

    fn cause(&self) -> &'static str {
        self.0.cause
    }

    fn shell(&self) -> Option<String> {
        Some(format!("iconv -f UTF-8 -t {}", self.0.name))
    }

    fn parameters(&self) -> Value {
        json!({"from": crate::source::Encoding::Utf8, "to": self.0.name, "bom": false})
    }
}
