//! UTF-8 read in a one-byte encoding, and saved as UTF-8 again.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use std::sync::LazyLock;

use bstr::ByteSlice;

use crate::explain::evidence::holds;

#[derive(Debug)]
struct CodePage {
    /// As iconv knows it.
    name: &'static str,
    /// The characters of bytes 0x80 to 0xff.
    upper_half: Vec<char>,
}

const CP437: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
                     └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";
const CP850: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐\
                     └┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u{ad}±‗¾¶§÷¸°¨·¹³²■\u{a0}";

static CODE_PAGES: LazyLock<Vec<CodePage>> = LazyLock::new(|| {
    let bytes: Vec<u8> = (0x80..=0xff).collect();
    let known = |encoding: &'static encoding_rs::Encoding| {
        encoding.decode_without_bom_handling(&bytes).0.chars().collect()
    };
    let pages = [
        ("windows-1252", known(encoding_rs::WINDOWS_1252)),
        ("iso-8859-1", bytes.iter().copied().map(char::from).collect()),
        ("cp437", CP437.chars().collect()),
        ("cp850", CP850.chars().collect()),
        ("windows-1251", known(encoding_rs::WINDOWS_1251)),
        ("macintosh", known(encoding_rs::MACINTOSH)),
    ];
    pages.into_iter().map(|(name, upper_half)| CodePage { name, upper_half }).collect()
});

#[derive(Clone, Copy, Debug)]
struct Mojibake(&'static CodePage);

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    if pair.now_sample.is_ascii() && pair.goal_sample.is_ascii() {
        return;
    }
    let first = pair.now[pair.shared.saturating_sub(3)..]
        .chars()
        .take(pair.now_sample.len())
        .find(|&character| !character.is_ascii() && character != char::REPLACEMENT_CHARACTER);
    for step in CODE_PAGES.iter().map(Mojibake) {
        let restored = step
            .restore(pair.goal_sample)
            .filter(|text| text.chars().any(|c| !c.is_ascii() && c != '\u{fffd}'));
        let is_whole =
            |text: Vec<u8>| !matches!(str::from_utf8(&text), Err(error) if error.error_len().is_some());
        if restored.is_some_and(is_whole) {
            moves.last(Odds::Usual, step);
        }
        let Some(garbled) = first.map(|first| step.garble(first.to_string().as_bytes())) else { continue };
        let escaped = super::ascii_escape::escaped(garbled.as_bytes());
        if holds(pair.goal_sample, garbled.as_bytes()) || holds(pair.goal_sample, &escaped) {
            moves.next(Odds::Usual, step);
        }
    }
}

impl Mojibake {
    fn garble(self, text: &[u8]) -> String {
        let read = |&byte: &u8| {
            byte.checked_sub(0x80).map_or(char::from(byte), |high| self.0.upper_half[usize::from(high)])
        };
        text.iter().map(read).collect()
    }

    fn restore(self, text: &[u8]) -> Option<Vec<u8>> {
        let byte_of = |character: char| match u8::try_from(character) {
            Ok(byte @ ..0x80) => Some(byte),
            _ => self.0.upper_half.iter().position(|&known| known == character).map(|high| high as u8 + 0x80),
        };
        text.utf8_chunks().next()?.valid().chars().map(byte_of).collect()
    }
}

impl Transform for Mojibake {
    fn name(&self) -> &'static str {
        "mojibake"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        // On text that really is in this code page, it would be a correct conversion.
        let is_utf8 = text.utf8_chunks().any(|chunk| !chunk.valid().is_ascii());
        is_utf8.then(|| self.garble(text).into())
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        self.restore(text).map(Bytes::from)
    }

    fn damages(&self, _before: &Bytes, _after: &Bytes) -> bool {
        true
    }

    fn traits(&self) -> Traits {
        Traits { repeats: true, is_local: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        format!("UTF-8 read as {}", self.0.name)
    }

    fn cause(&self) -> &'static str {
        if self.0.name.starts_with("cp") {
            "a Windows console, or PowerShell reading a program's output"
        } else {
            "a reader that takes its encoding from the locale, or an HTTP client given no charset"
        }
    }

    fn shell(&self) -> Option<String> {
        Some(format!("iconv -f {} -t UTF-8", self.0.name))
    }

    fn parameters(&self) -> Value {
        json!({"read_as": self.0.name})
    }
}
