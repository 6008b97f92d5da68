//! Small gaps, aligned by `similar`: first by words, then by characters where words are alike.

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::common::{Gap, Texts};
use crate::json::{is_whitespace, string};
use crate::source::ansi;
use crate::source::{Span, char_span};

/// Longer runs of changed words are not searched for shared characters.
const LONGEST_BY_CHARACTER: usize = 1024;

/// The parts of `gap` that differ, whitespace included, in order.
pub fn differences(texts: Texts, gap: Gap) -> Vec<Gap> {
    let by_word = without_chance_matches(texts, unmatched(texts, gap, word_end));
    let mut parts = Vec::with_capacity(by_word.len());
    for part in by_word {
        match by_character(texts, part) {
            Some(finer) => parts.extend(finer),
            None => parts.push(part),
        }
    }
    parts
}

/// The differing characters of `gap`, if at least half of them are shared.
fn by_character(texts: Texts, gap: Gap) -> Option<Vec<Gap>> {
    let shorter = gap.a.len().min(gap.b.len());
    if shorter < 3 || shorter * 3 < gap.longer() || gap.longer() > LONGEST_BY_CHARACTER {
        return None;
    }
    let parts = without_chance_matches(texts, unmatched(texts, gap, character_end));
    let shared = gap.a.len() - parts.iter().map(|part| part.a.len()).sum::<usize>();
    (shared * 2 >= gap.longer()).then_some(parts)
}

/// An escape counts as one character, so that its letters match nothing.
fn character_end(text: &[u8], at: usize) -> usize {
    match text[at] {
        b'\\' if text.get(at + 1) == Some(&b'u') => string::escape(text, at).map_or(at + 1, |(_, end)| end),
        ansi::ESC => ansi::sequence_end(text, at).unwrap_or(at + 1),
        _ => char_span(text, at).end,
    }
}

fn word_end(text: &[u8], at: usize) -> usize {
    match text[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count() {
        0 => character_end(text, at),
        length => at + length,
    }
}

type TokenEnd = fn(&[u8], usize) -> usize;

/// Whitespace is no token: a change of layout must not hide that the words are the same.
fn tokens(text: &[u8], span: Span, token_end: TokenEnd) -> (Vec<Span>, Vec<&[u8]>) {
    let text = &text[..span.end];
    let mut spans = Vec::new();
    let mut at = crate::json::skip_whitespace(text, span.start);
    while at < text.len() {
        let end = token_end(text, at);
        spans.push(Span::new(at, end));
        at = crate::json::skip_whitespace(text, end);
    }
    let words = spans.iter().map(|span| span.of(text)).collect();
    (spans, words)
}

/// What lies between the tokens that match.
fn unmatched(texts: Texts, gap: Gap, token_end: TokenEnd) -> Vec<Gap> {
    let (spans_a, words_a) = tokens(texts.a, gap.a, token_end);
    let (spans_b, words_b) = tokens(texts.b, gap.b, token_end);
    let mut parts = Vec::new();
    let mut start = gap.start();
    let mut close = |end, next| {
        let part = texts.trim(Gap::between(std::mem::replace(&mut start, next), end));
        parts.extend((!part.is_empty()).then_some(part));
    };
    for operation in capture_diff_slices(Algorithm::Myers, &words_a, &words_b) {
        if let DiffOp::Equal { old_index, new_index, len } = operation {
            for (a, b) in spans_a[old_index..old_index + len].iter().zip(&spans_b[new_index..]) {
                close((a.start, b.start), (a.end, b.end));
            }
        }
    }
    close(gap.end(), gap.end());
    parts
}

/// Joins differences that are only a chance match apart, such as a space or "the".
fn without_chance_matches(texts: Texts, parts: Vec<Gap>) -> Vec<Gap> {
    let ink =
        |bytes: &[u8]| bytes.iter().filter(|&&byte| !is_whitespace(byte) && byte & 0xc0 != 0x80).count();
    let mut kept: Vec<(Gap, usize)> = Vec::with_capacity(parts.len());
    for mut part in parts {
        let mut weight = ink(part.a.of(texts.a)).max(ink(part.b.of(texts.b)));
        while let Some(&(last, last_weight)) = kept.last() {
            let between = &texts.a[last.a.end..part.a.start];
            // One insertion after another, such as colour codes or quotes, is a pattern and no accident.
            let alike = (last.a.is_empty() && part.a.is_empty()) || (last.b.is_empty() && part.b.is_empty());
            if alike || !is_chance(between, weight.min(last_weight)) {
                break;
            }
            part = Gap::between(last.start(), part.end());
            weight += last_weight + between.len();
            kept.pop();
        }
        kept.push((part, weight));
    }
    kept.into_iter().map(|(part, _)| part).collect()
}

/// Is a match of `equal` an accident, between differences of at least `weight` characters each?
fn is_chance(equal: &[u8], weight: usize) -> bool {
    const LONGEST_IN_PROSE: usize = 12;
    const LONGEST_OF_JSON: usize = 2;
    if equal.len() > LONGEST_IN_PROSE {
        false
    } else if equal.iter().any(|byte| b"\"{}[]\n".contains(byte)) {
        equal.len() <= LONGEST_OF_JSON && equal.len() * 16 < weight
    } else {
        equal.len() < weight
    }
}
