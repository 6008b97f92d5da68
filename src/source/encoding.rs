use serde::Serialize;

use super::{Span, View, ViewBuilder};

/// The byte order mark, in UTF-8.
pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// How many leading bytes decide whether a file without a BOM is UTF-16.
const SNIFF_LENGTH: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[serde(rename = "utf-16le")]
    Utf16Le,
    #[serde(rename = "utf-16be")]
    Utf16Be,
    #[serde(rename = "windows-1252")]
    Windows1252,
    /// Not valid UTF-8 and not recognisably anything else. The bytes are left as they are.
    #[serde(rename = "invalid-utf-8")]
    InvalidUtf8,
}

impl Encoding {
    pub fn label(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Utf16Le => "UTF-16LE",
            Self::Utf16Be => "UTF-16BE",
            Self::Windows1252 => "Windows-1252",
            Self::InvalidUtf8 => "invalid UTF-8",
        }
    }

    pub fn is_utf16(self) -> bool {
        matches!(self, Self::Utf16Le | Self::Utf16Be)
    }

    fn of(bytes: &[u8]) -> Self {
        if let Some(order) = utf16_order(bytes) {
            order
        } else if simdutf8::basic::from_utf8(bytes).is_ok() {
            Self::Utf8
        } else if reads_as_windows_1252(bytes) {
            Self::Windows1252
        } else {
            Self::InvalidUtf8
        }
    }
}

/// A file's text in UTF-8. A BOM stays in it as U+FEFF, since it is evidence.
#[derive(Clone, Debug)]
pub struct Decoded {
    pub view: View,
    pub encoding: Encoding,
}

impl Decoded {
    pub fn has_bom(&self) -> bool {
        self.view.text().starts_with(BOM)
    }

    /// The text without its BOM, for inputs that are settings and not evidence.
    pub fn body(&self) -> &[u8] {
        self.view.text().strip_prefix(BOM).unwrap_or(self.view.text())
    }
}

pub fn decode(view: &View) -> Decoded {
    decode_as(view, Encoding::of(view.text()))
}

/// For a later piece of a file whose encoding is known.
pub fn decode_as(view: &View, encoding: Encoding) -> Decoded {
    let view = match encoding {
        Encoding::Utf8 | Encoding::InvalidUtf8 => view.clone(),
        Encoding::Utf16Le => from_utf16(view, u16::from_le_bytes),
        Encoding::Utf16Be => from_utf16(view, u16::from_be_bytes),
        Encoding::Windows1252 => from_windows_1252(view),
    };
    Decoded { view, encoding }
}

/// Whether bytes past those that decided the encoding would have been taken for UTF-16.
pub fn has_late_utf16(bytes: &[u8]) -> bool {
    let late = bytes.get(SNIFF_LENGTH..).unwrap_or_default();
    memchr::memchr(0, late).is_some_and(|nul| utf16_order(&late[nul..]).is_some())
}

fn utf16_order(bytes: &[u8]) -> Option<Encoding> {
    match bytes {
        [0xff, 0xfe, ..] => return Some(Encoding::Utf16Le),
        [0xfe, 0xff, ..] => return Some(Encoding::Utf16Be),
        _ => {}
    }
    // JSON's punctuation is ASCII, so even in CJK text many units have a zero high byte.
    let head = &bytes[..bytes.len().min(SNIFF_LENGTH)];
    memchr::memchr(0, head)?;
    let (pairs, _) = head.as_chunks::<2>();
    let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let little = pairs.iter().filter(|[low, high]| *high == 0 && is_text(*low)).count();
    let big = pairs.iter().filter(|[high, low]| *high == 0 && is_text(*low)).count();
    let plain = pairs.iter().filter(|pair| pair.iter().all(|&byte| is_text(byte))).count();
    let opens_with_ascii = pairs.first().is_some_and(|pair| pair.contains(&0));
    let wins = |count: usize, rival: usize| {
        let mostly_ascii = count >= 2 && count * 2 > pairs.len() && count > rival * 4;
        let other_script = count >= 6 && count > rival * 8 && plain * 2 < pairs.len() && opens_with_ascii;
        mostly_ascii || other_script
    };
    if wins(little, big) {
        Some(Encoding::Utf16Le)
    } else if wins(big, little) {
        Some(Encoding::Utf16Be)
    } else {
        None
    }
}

/// Text with no UTF-8 sequence in it, no control bytes, and only bytes that Windows-1252 defines.
fn reads_as_windows_1252(bytes: &[u8]) -> bool {
    let only_cut_short = simdutf8::compat::from_utf8(bytes).is_err_and(|error| error.error_len().is_none());
    let is_binary =
        |byte: &u8| matches!(byte, 0..=8 | 0x0e..=0x1a | 0x1c..=0x1f | 0x81 | 0x8d | 0x8f | 0x90 | 0x9d);
    !only_cut_short
        && !bytes.iter().any(is_binary)
        && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii())
}

fn from_utf16(view: &View, read_unit: fn([u8; 2]) -> u16) -> View {
    let (pairs, odd_byte) = view.text().as_chunks::<2>();
    let mut builder = ViewBuilder::new(view);
    let mut at = 0;
    for decoded in char::decode_utf16(pairs.iter().map(|&pair| read_unit(pair))) {
        let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
        let span = Span::sized(at, character.len_utf16() * 2);
        builder.put(span, character.encode_utf8(&mut [0; 4]).as_bytes());
        at = span.end;
    }
    // A shell often appends one plain newline to UTF-16 output.
    builder.copy(Span::sized(at, odd_byte.len()));
    builder.finish()
}

fn from_windows_1252(view: &View) -> View {
    let bytes = view.text();
    let mut builder = ViewBuilder::new(view);
    let mut copied = 0;
    for at in (0..bytes.len()).filter(|&at| !bytes[at].is_ascii()) {
        builder.copy(Span::new(copied, at));
        let (character, _) = encoding_rs::WINDOWS_1252.decode_without_bom_handling(&bytes[at..=at]);
        builder.put(Span::sized(at, 1), character.as_bytes());
        copied = at + 1;
    }
    builder.copy(Span::new(copied, bytes.len()));
    builder.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    }

    #[test]
    fn each_encoding_is_told_apart_and_decoded() {
        let chinese = format!("{{\"a\":\"{}\"}}", "青岛天气很好".repeat(9));
        let cases: Vec<(Vec<u8>, Encoding, &[u8])> = vec![
            (b"".to_vec(), Encoding::Utf8, b""),
            (b"{\"a\":\"x\0y\"}".to_vec(), Encoding::Utf8, b"{\"a\":\"x\0y\"}"),
            (utf16("\u{feff}[\"😀\"]", u16::to_le_bytes), Encoding::Utf16Le, "\u{feff}[\"😀\"]".as_bytes()),
            (utf16("{}", u16::to_be_bytes), Encoding::Utf16Be, b"{}"),
            (utf16(&chinese, u16::to_le_bytes), Encoding::Utf16Le, chinese.as_bytes()),
            (b"\"caf\xe9 \x93\"".to_vec(), Encoding::Windows1252, "\"café “\"".as_bytes()),
            (b"\"caf\xc3".to_vec(), Encoding::InvalidUtf8, b"\"caf\xc3"),
            (b"\xc3\xa9 \xe9 ".to_vec(), Encoding::InvalidUtf8, b"\xc3\xa9 \xe9 "),
        ];
        for (bytes, encoding, text) in cases {
            let decoded = decode(&View::raw(bytes));
            assert_eq!((decoded.encoding, decoded.view.text()), (encoding, text));
        }
    }

    #[test]
    fn decoded_characters_map_to_their_raw_bytes() {
        let view = decode(&View::raw(utf16("\u{feff}[\"😀\"]", u16::to_le_bytes))).view;
        assert_eq!(view.to_raw(Span::new(5, 9)).as_span(), Span::new(6, 10));
    }
}
