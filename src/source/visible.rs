//! Names and glyphs for characters, so that a transcript's text never acts on a terminal.

use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

use super::char_at;

/// True for characters that draw nothing, look like a plain space, or steer a terminal.
/// Space, tab, CR and LF are ordinary whitespace and are not included.
pub fn is_invisible(character: char) -> bool {
    !matches!(character, ' ' | '\t' | '\r' | '\n')
        && (character.is_control()
            || character.is_whitespace()
            || matches!(character,
                '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}'
                | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
                | '\u{2800}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}' | '\u{fff9}'..='\u{fffb}'
                | '\u{fffe}' | '\u{ffff}' | '\u{e0000}'..='\u{e007f}'))
}

/// What to draw in place of a character that must not, or cannot, stand for itself.
pub fn stand_in(character: char) -> Option<String> {
    let label = match character {
        '\n' => return Some("↵".into()),
        '\t' => return Some("→".into()),
        '\r' => "CR",
        '\0' => "NUL",
        '\u{8}' => "BS",
        '\u{c}' => "FF",
        '\u{1b}' => "ESC",
        '\u{7f}' => "DEL",
        '\u{a0}' => "NBSP",
        '\u{ad}' => "SHY",
        '\u{200b}' => "ZWSP",
        '\u{200c}' => "ZWNJ",
        '\u{200d}' => "ZWJ",
        '\u{feff}' => "BOM",
        _ if is_invisible(character) => return Some(code_point_label(character)),
        _ => return None,
    };
    Some(format!("‹{label}›"))
}

pub fn code_point_label(character: char) -> String {
    format!("‹U+{:04X}›", u32::from(character))
}

/// What to draw for a byte that is not UTF-8.
pub fn invalid_byte(byte: u8) -> String {
    format!("‹{byte:02x}›")
}

/// The one cell that stands for a byte beside a hexdump.
pub fn dump_glyph(byte: u8) -> char {
    match byte {
        b'\n' => '↵',
        b'\r' => '←',
        b'\t' => '→',
        b' ' => '·',
        0 => '⋄',
        b'!'..=b'~' => char::from(byte),
        0x80.. => '×',
        _ => '•',
    }
}

/// Any bytes as one line that is safe to print.
pub fn line(bytes: &[u8]) -> String {
    if bytes.iter().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return String::from_utf8(bytes.to_vec()).unwrap_or_default();
    }
    let mut out = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match stand_in(character) {
                Some(glyph) => out.push_str(&glyph),
                None => out.push(character),
            }
        }
        out.extend(chunk.invalid().iter().map(|&byte| invalid_byte(byte)));
    }
    out
}

/// Like [`line`], but of at most `characters` characters of `bytes`, with `…` if there are more.
pub fn excerpt(bytes: &[u8], characters: usize) -> String {
    let end = (0..characters.min(bytes.len())).fold(0, |at, _| super::char_span(bytes, at).end);
    line(&bytes[..end]) + if end < bytes.len() { "…" } else { "" }
}

/// Serialised JSON with its invisible characters written as escapes. The value is unchanged.
pub fn json(serialised: &str) -> String {
    let mut out = String::with_capacity(serialised.len());
    for character in serialised.chars() {
        if is_invisible(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(out, "\\u{unit:04x}");
            }
        } else {
            out.push(character);
        }
    }
    out
}

/// Lines that should be JSON, as a terminal may get them: the same value, unless a stray byte or a CR
/// that would overwrite its line needs a stand-in.
pub fn json_text(bytes: &[u8]) -> String {
    let mut out = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        let lines: Vec<_> =
            chunk.valid().split("\r\n").map(|line| json(line).replace('\r', "‹CR›")).collect();
        out.push_str(&lines.join("\r\n"));
        out.extend(chunk.invalid().iter().map(|&byte| invalid_byte(byte)));
    }
    out
}

/// `U+0060 GRAVE ACCENT`.
pub fn name(character: char) -> String {
    let known = match character {
        '\0' => "NULL",
        '\u{7}' => "BELL",
        '\u{8}' => "BACKSPACE",
        '\t' => "TAB",
        '\n' => "LINE FEED",
        '\u{b}' => "VERTICAL TAB",
        '\u{c}' => "FORM FEED",
        '\r' => "CARRIAGE RETURN",
        '\u{1b}' => "ESCAPE",
        '\u{1e}' => "RECORD SEPARATOR",
        '\u{7f}' => "DELETE",
        '\u{85}' => "NEXT LINE",
        '\u{feff}' => "BYTE ORDER MARK",
        _ if character.width().is_none() => "CONTROL CHARACTER",
        _ => &unicode_names2::name(character).map_or("UNNAMED CHARACTER".into(), |name| name.to_string()),
    };
    format!("U+{:04X} {known}", u32::from(character))
}

/// Names what stands at `at`: a character, an invalid byte or the end.
pub fn name_at(text: &[u8], at: usize) -> String {
    match (char_at(text, at), text.get(at)) {
        (Some(character), _) => name(character),
        (None, Some(byte)) => format!("byte 0x{byte:02x}, which is not UTF-8"),
        (None, None) => "the end of the text".into(),
    }
}

/// Like [`name_at`], but a character that anyone can see and tell from others stands for itself.
pub fn spelled_at(text: &[u8], at: usize) -> String {
    match text.get(at) {
        Some(b'`') => "a backtick".into(),
        Some(&byte) if byte.is_ascii_graphic() => format!("`{}`", char::from(byte)),
        _ => name_at(text, at),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_steers_a_terminal_survives() {
        assert_eq!(line(b"a\x1b[2J\xc2\x9b\xe2\x80\xae\xff\r\n"), "a‹ESC›[2J‹U+009B›‹U+202E›‹ff›‹CR›↵");
        assert_eq!(json("\"\u{202e}\u{e0041}é\"\n"), "\"\\u202e\\udb40\\udc41é\"\n");
    }

    #[test]
    fn json_text_keeps_its_layout() {
        assert_eq!(json_text(b"[\r\n\t\"\xc2\x9b\xff\"\r]\n"), "[\r\n\t\"\\u009b‹ff›\"‹CR›]\n");
    }

    #[test]
    fn characters_have_names() {
        assert_eq!(name_at(b"`", 0), "U+0060 GRAVE ACCENT");
        assert_eq!(name_at("\u{a0}".as_bytes(), 0), "U+00A0 NO-BREAK SPACE");
        assert_eq!(excerpt("aéc".as_bytes(), 2), "aé…");
    }
}
