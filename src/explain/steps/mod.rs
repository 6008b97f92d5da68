//! The transforms. Each file's `propose` offers its steps where the evidence calls for them.

mod ansi;
mod ascii_escape;
mod banner;
mod bom;
mod code_page;
mod decimal_comma;
mod echo;
mod encoding;
mod final_newline;
mod format;
mod hard_wrap;
mod json_encode;
mod line_endings;
mod line_prefix;
mod lossy_decode;
mod mask;
mod mojibake;
mod normalize;
mod percent;
mod punctuation;
mod quotes;
mod strip;
mod truncate;
mod unwrap;
mod whitespace;

pub use truncate::Truncate;
pub use unwrap::unpack;

use bytes::Bytes;
use memchr::memmem;

use super::evidence::{Move, Moves, Unexplained};
use crate::diff::sniff_utf16;
use crate::json::digest::ValueDigest;
use crate::json::{Container, Scalar, Visitor, strict, tolerant};
use crate::shape::Layout;
use crate::source::{Span, visible};

/// Of steps that commute, those earlier here come earlier in a chain.
const PROPOSERS: [fn(&Unexplained, &mut Moves); 24] = [
    unwrap::propose,
    strip::propose,
    format::propose,
    ascii_escape::propose,
    normalize::propose,
    punctuation::propose,
    decimal_comma::propose,
    echo::propose,
    quotes::propose,
    whitespace::propose,
    lossy_decode::propose,
    mask::propose,
    hard_wrap::propose,
    mojibake::propose,
    code_page::propose,
    json_encode::propose,
    percent::propose,
    final_newline::propose,
    ansi::propose,
    banner::propose,
    line_prefix::propose,
    line_endings::propose,
    bom::propose,
    encoding::propose,
];

pub fn propose(pair: &Unexplained) -> Vec<Move> {
    let mut moves = Moves::default();
    // No other evidence can be read through UTF-16.
    if sniff_utf16(pair.now).or(sniff_utf16(pair.goal)).is_some() {
        moves.stage = PROPOSERS.len();
        encoding::propose(pair, &mut moves);
    } else {
        for (stage, propose) in PROPOSERS.iter().enumerate() {
            moves.stage = stage;
            propose(pair, &mut moves);
        }
    }
    if pair.is_large() {
        moves.offered.retain(|step| !step.transform.traits().is_local || pair.is_advanced_by(step));
    }
    moves.offered
}

/// `text` with every `old` replaced.
fn replaced(text: &[u8], old: &[u8], new: &[u8]) -> Bytes {
    let mut out = Vec::with_capacity(text.len() + text.len() / 8);
    let mut copied = 0;
    for at in memmem::find_iter(text, old) {
        out.extend_from_slice(&text[copied..at]);
        out.extend_from_slice(new);
        copied = at + old.len();
    }
    out.extend_from_slice(&text[copied..]);
    out.into()
}

/// `text` with each character rewritten. Invalid bytes stay.
fn rewritten(text: &[u8], mut write: impl FnMut(char, &mut String)) -> Bytes {
    let mut out = Vec::with_capacity(text.len());
    let mut piece = String::new();
    for chunk in text.utf8_chunks() {
        chunk.valid().chars().for_each(|character| write(character, &mut piece));
        out.extend_from_slice(piece.as_bytes());
        out.extend_from_slice(chunk.invalid());
        piece.clear();
    }
    out.into()
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    bstr::ByteSlice::lines_with_terminator(text)
}

/// Recorded noise as a JSON parameter, cut to the length of any other message.
fn recorded(noise: &[u8]) -> String {
    const LONGEST: usize = 4096;
    let kept = &noise[..crate::source::char_start(noise, noise.len().min(LONGEST))];
    String::from_utf8_lossy(kept).into_owned() + if kept.len() < noise.len() { "…" } else { "" }
}

fn quoted(noise: &[u8]) -> String {
    format!("“{}”", visible::excerpt(noise, 40))
}

/// A command that prints `bytes`, whatever they are. `None` if it would be too long to read.
fn printf(bytes: &[u8]) -> Option<String> {
    let written = bytes.iter().enumerate().map(|(index, &byte)| match byte {
        b'\n' => "\\n".into(),
        b'\r' => "\\r".into(),
        b' '..=b'~' if !b"'\\%".contains(&byte) && (index, byte) != (0, b'-') => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    (bytes.len() <= 200).then(|| format!("printf '{}'", written.collect::<String>()))
}

/// A command that prints `before`, then its input, then `after`.
fn around(before: &[u8], after: &[u8]) -> Option<String> {
    let part =
        |bytes: &[u8]| if bytes.is_empty() { Some(String::new()) } else { Some(printf(bytes)? + "; ") };
    Some(format!("{{ {}cat; {}}}", part(before)?, part(after)?))
}

/// A Python one-liner that prints `expression`, in which `text` is the input.
fn python(imports: &str, expression: &str) -> String {
    format!(
        "python3 -c 'import {imports}; text = sys.stdin.buffer.read(); sys.stdout.buffer.write({expression})'"
    )
}

/// False only if both texts have a valid payload, and it is the same value.
fn changes_the_value(before: &Bytes, after: &Bytes) -> bool {
    let [before, after] = [before, after].map(|text| {
        let layout = Layout::of(text);
        layout.payload().filter(|payload| payload.valid).and_then(|_| layout.payload_bytes())
    });
    !before.zip(after).is_some_and(|(before, after)| crate::diff::same_value(&before, &after))
}

/// True if a key, a scalar or a bracket of the payload is another afterwards, whether it is valid or not.
fn changes_a_token(before: &Bytes, after: &Bytes) -> bool {
    let tokens = |text: &Bytes| {
        let layout = Layout::of(text);
        let (payload, text) = (layout.payload()?, layout.json_text());
        let mut tokens = Tokens { text, digest: ValueDigest::of_leaf(()) };
        if payload.valid {
            strict::value(text, payload.span.start, &mut tokens).ok()?;
        } else {
            tolerant::read(&text[..payload.limit], payload.span.start, 0, &mut tokens);
        }
        Some(tokens.digest)
    };
    tokens(before).is_some_and(|before| Some(before) != tokens(after))
}

struct Tokens<'t> {
    text: &'t [u8],
    digest: ValueDigest,
}

impl Tokens<'_> {
    fn add(&mut self, token: &[u8]) {
        // A string that the text ends in takes the final newline with it.
        self.digest = self.digest.then(ValueDigest::of_leaf(token.trim_ascii_end()));
    }
}

impl Visitor for Tokens<'_> {
    fn open(&mut self, container: Container, _at: usize) {
        self.add(&[container.closer()]);
    }

    fn close(&mut self, _end: usize) {
        self.add(b"");
    }

    fn key(&mut self, span: Span) {
        self.add(span.of(self.text));
    }

    fn scalar(&mut self, _scalar: Scalar, span: Span) {
        self.add(span.of(self.text));
    }
}
