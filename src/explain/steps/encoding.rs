//! The same characters in another encoding.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::diff::sniff_utf16;
use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use crate::source::{BOM, Encoding, View, decode};

#[derive(Clone, Copy, Debug)]
struct Recode {
    from: Encoding,
    to: Encoding,
    /// Whether the result starts with a BOM.
    bom: bool,
}

fn encoding_of(text: &[u8], sample: &[u8]) -> Encoding {
    sniff_utf16(text).unwrap_or_else(|| match str::from_utf8(sample) {
        Err(_) if decode(&View::raw([sample, b" "].concat())).encoding == Encoding::Windows1252 => {
            Encoding::Windows1252
        }
        _ => Encoding::Utf8,
    })
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let (from, to) = (encoding_of(pair.now, pair.now_sample), encoding_of(pair.goal, pair.goal_sample));
    let bom = [BOM, b"\xff\xfe", b"\xfe\xff"].iter().any(|mark| pair.goal.starts_with(mark));
    if to != Encoding::Utf8 && (to != from || to.is_utf16()) {
        moves.last(Odds::Usual, Recode { from: Encoding::Utf8, to, bom });
    }
    if to == Encoding::Utf8 && from != to {
        moves.next(Odds::Rare, Recode { from, to, bom });
    } else if to != from || (to.is_utf16() && pair.shared < 2) {
        moves.next(Odds::Plausible, Recode { from, to, bom });
    }
}

fn recode(text: &[u8], from: Encoding, to: Encoding, bom: bool) -> Option<Bytes> {
    let text = match from {
        Encoding::Utf16Le | Encoding::Utf16Be => {
            let read = if from == Encoding::Utf16Le { u16::from_le_bytes } else { u16::from_be_bytes };
            let units = text.as_chunks::<2>().0.iter().map(|&unit| read(unit));
            char::decode_utf16(units).map_while(Result::ok).collect::<String>().into()
        }
        Encoding::Windows1252 => encoding_rs::WINDOWS_1252.decode_without_bom_handling(text).0,
        _ => str::from_utf8(text).ok()?.into(),
    };
    let marked = [if bom { "\u{feff}" } else { "" }, text.strip_prefix('\u{feff}').unwrap_or(&text)].concat();
    match to {
        Encoding::Utf16Le => Some(marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        Encoding::Utf16Be => Some(marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        Encoding::Windows1252 => {
            let (bytes, _, unmappable) = encoding_rs::WINDOWS_1252.encode(&marked);
            (!unmappable).then(|| bytes.into_owned().into())
        }
        _ => Some(marked.into()),
    }
}

impl Transform for Recode {
    fn name(&self) -> &'static str {
        "encoding"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let recoded = recode(text, self.from, self.to, self.bom)?;
        // Reading UTF-16 stops at a broken unit, and such a loss must not pass for a change of encoding.
        let is_whole = !self.from.is_utf16() || text.ends_with(&recode(&recoded, self.to, self.from, false)?);
        (is_whole && !recoded.is_empty()).then_some(recoded)
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        recode(text, self.to, self.from, false)
    }

    fn traits(&self) -> Traits {
        Traits { repeats: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        format!("{} to {}{}", self.from.label(), self.to.label(), if self.bom { " with a BOM" } else { "" })
    }

    fn cause(&self) -> &'static str {
        match self.to {
            Encoding::Utf16Le | Encoding::Utf16Be => "Windows PowerShell 5's > or Out-File",
            Encoding::Windows1252 => "a Windows locale: Set-Content, or Python's open() without an encoding",
            _ => "iconv, or an editor on saving",
        }
    }

    fn shell(&self) -> Option<String> {
        let (from, to) = (self.from.label(), self.to.label());
        let mark = match (self.bom, self.from) {
            (true, Encoding::Utf8) => r"perl -0777 -pe 's/^(\xef\xbb\xbf)?/\xef\xbb\xbf/' | ",
            (false, Encoding::Utf8 | Encoding::Windows1252) => "",
            // Whether iconv leaves a BOM here depends on the input.
            _ => return None,
        };
        Some(format!("{mark}iconv -f {from} -t {to}"))
    }

    fn parameters(&self) -> Value {
        json!({"from": self.from, "to": self.to, "bom": self.bom})
    }
}
