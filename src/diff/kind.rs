//! What a hunk is made of.

use bstr::ByteSlice;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::common::{Gap, Texts};
use crate::json::{is_whitespace, string};
use crate::source::ansi;
use crate::source::{BOM, Span, visible};

/// Longer hunks are whitespace or plain text; nothing subtler is looked for.
const LONGEST_NAMED: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HunkKind {
    Bom,
    /// A CR that only one side has before an LF, or in place of one.
    Crlf,
    FinalNewline,
    Whitespace,
    NoBreakSpace,
    InvisibleCharacter,
    Fence,
    AnsiEscape,
    /// The same characters in two encodings.
    Encoding,
    /// The same characters, written as JSON escapes on one side.
    Escape,
    /// The same characters, composed on one side and decomposed on the other.
    Normalization,
    SmartPunctuation,
    /// U+FFFD or bytes that are not UTF-8.
    BrokenCharacter,
    /// Text that only B has.
    Inserted,
    /// Text that only A has.
    Deleted,
    Changed,
}

impl HunkKind {
    /// In the order of their numbers.
    pub(super) const ALL: [Self; 16] = {
        use HunkKind::*;
        [
            Bom,
            Crlf,
            FinalNewline,
            Whitespace,
            NoBreakSpace,
            InvisibleCharacter,
            Fence,
            AnsiEscape,
            Encoding,
            Escape,
            Normalization,
            SmartPunctuation,
            BrokenCharacter,
            Inserted,
            Deleted,
            Changed,
        ]
    };

    pub fn label(self) -> &'static str {
        match self {
            Self::Bom => "BOM",
            Self::Crlf => "CRLF",
            Self::FinalNewline => "final newline",
            Self::Whitespace => "whitespace",
            Self::NoBreakSpace => "no-break space",
            Self::InvisibleCharacter => "invisible character",
            Self::Fence => "fence",
            Self::AnsiEscape => "ANSI escape",
            Self::Encoding => "encoding",
            Self::Escape => "escape",
            Self::Normalization => "Unicode normalisation",
            Self::SmartPunctuation => "smart punctuation",
            Self::BrokenCharacter => "broken character",
            Self::Inserted => "text only in B",
            Self::Deleted => "text only in A",
            Self::Changed => "changed text",
        }
    }

    /// True if nothing more is known than that the text differs.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Inserted | Self::Deleted | Self::Changed)
    }

    pub(super) fn of(texts: Texts, gap: Gap) -> Self {
        let (a, b) = (gap.a.of(texts.a), gap.b.of(texts.b));
        if a.iter().chain(b).all(|&byte| is_whitespace(byte)) {
            return Self::of_whitespace(texts, gap);
        }
        let named = (gap.longer() <= LONGEST_NAMED)
            .then(|| one_way(texts.a, gap.a, b).or_else(|| one_way(texts.b, gap.b, a)))
            .flatten();
        named.unwrap_or(match (a, b) {
            ([], _) => Self::Inserted,
            (_, []) => Self::Deleted,
            _ => Self::Changed,
        })
    }

    #[inline]
    pub(super) fn of_whitespace(texts: Texts, gap: Gap) -> Self {
        let at_the_end = gap.end() == (texts.a.len(), texts.b.len());
        match (gap.a.of(texts.a), gap.b.of(texts.b)) {
            (b"\n" | b"\r\n", b"") | (b"", b"\n" | b"\r\n") if at_the_end => Self::FinalNewline,
            (b"\r", b"" | b"\n") | (b"" | b"\n", b"\r") => Self::Crlf,
            _ => Self::Whitespace,
        }
    }
}

/// Names the oddity that `span` of `text` holds, where the other side has `plain`.
fn one_way(text: &[u8], span: Span, plain: &[u8]) -> Option<HunkKind> {
    let (odd, blank) = (span.of(text), plain.trim_ascii().is_empty());
    let core = odd.trim_ascii();
    if odd.is_empty() {
        return None;
    }
    if blank && span.start == 0 && core == BOM {
        return Some(HunkKind::Bom);
    }
    if blank && is_fence(core.strip_prefix(BOM).unwrap_or(core)) {
        return Some(HunkKind::Fence);
    }
    if odd.contains(&ansi::ESC) && ansi::strip(odd).trim_ascii() == plain.trim_ascii() {
        return Some(HunkKind::AnsiEscape);
    }
    if is_escape(text, span, plain) {
        return Some(HunkKind::Escape);
    }
    if odd.is_ascii() && !odd.iter().any(u8::is_ascii_control) {
        return None;
    }
    let Ok(odd) = str::from_utf8(odd) else {
        let recoded = encoding_rs::WINDOWS_1252.decode_without_bom_handling(odd).0.as_bytes() == plain;
        let all_invalid = odd.utf8_chunks().all(|chunk| chunk.valid().is_empty());
        return if recoded {
            Some(HunkKind::Encoding)
        } else {
            all_invalid.then_some(HunkKind::BrokenCharacter)
        };
    };
    let only = |test: fn(char) -> bool| {
        odd.chars().any(test) && odd.chars().all(|c| test(c) || c.is_ascii_whitespace())
    };
    if blank && only(|character| matches!(character, '\u{a0}' | '\u{202f}')) {
        Some(HunkKind::NoBreakSpace)
    } else if blank && only(visible::is_invisible) {
        Some(HunkKind::InvisibleCharacter)
    } else if only(|character| character == char::REPLACEMENT_CHARACTER) {
        Some(HunkKind::BrokenCharacter)
    } else if only(|character| "“”„‘’–—…".contains(character))
        && !blank
        && plain.iter().all(|byte| b"\"'-. ".contains(byte))
    {
        Some(HunkKind::SmartPunctuation)
    } else {
        odd.nfd().eq(plain.chars().nfd()).then_some(HunkKind::Normalization)
    }
}

fn is_fence(line: &[u8]) -> bool {
    let info = line.trim_start_with(|mark| mark == '`' || mark == '~');
    line.len() - info.len() >= 3 && info.trim_ascii().iter().all(u8::is_ascii_alphanumeric)
}

fn is_escape(text: &[u8], span: Span, plain: &[u8]) -> bool {
    let odd = span.of(text);
    let escaped_slash = odd == b"\\" && plain.is_empty() && text.get(span.end) == Some(&b'/');
    escaped_slash || (odd.contains(&b'\\') && string::decode(odd) == string::decode(plain))
}
