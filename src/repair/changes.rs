//! Which characters of a value changed, and how much that matters.

use super::leaf::Meaning;
use super::outline::{Id, NodeKind, Outline};
use super::{Flag, Status, Traced};
use crate::diff::{Diff, common_prefix, common_suffix};
use crate::json::{Scalar, string};
use crate::source::{Cancel, Span, char_start};

/// What stands in the original, and what stands for it in the repair. An empty span is the place of
/// something that only the other side has.
pub type Change = [Option<Span>; 2];

impl Flag<'_> {
    /// In text order. Another spelling of the same character, as `\u00e9` for `é`, is no change.
    pub fn changes(self) -> Vec<Change> {
        let (value, review) = (self.value(), self.review);
        let whole = || vec![[value.original(), value.repaired()]];
        let (a, b) = match (value.status(), value.entry.original.zip(value.entry.repaired)) {
            (Status::Extended, _) => {
                return vec![[value.original().map(|span| Span::at(span.end)), value.made_up()]];
            }
            (Status::Invented, _) if !self.is_subtree() => return vec![[None, value.repaired()]],
            (Status::Altered, Some(pair)) if !self.is_subtree() => pair,
            (Status::Normalized | Status::Kept, _) => {
                return vec![[review.ambiguity.as_ref().map(|found| found.doubt.span), value.repaired()]];
            }
            (Status::Unfinished, _) => {
                let ends = [(value.original(), &review.written), (value.repaired(), &review.repaired.text)];
                return vec![ends.map(|(span, text)| span.map(|span| last_characters(text, span)))];
            }
            _ => return whole(),
        };
        let (original, repaired) = (&review.original, &review.repaired);
        let pairs = match (original.meaning(a), repaired.meaning(b)) {
            (Meaning::Text(_), Meaning::Text(_)) => {
                in_strings([Letters::of(original, a), Letters::of(repaired, b)])
            }
            (Meaning::Keyword(_), Meaning::Keyword(_)) => Vec::new(),
            _ => in_words([(original, a), (repaired, b)]),
        };
        let change = |[a, b]: [Span; 2]| [Some(review.edited.original_span(a)), Some(b)];
        if pairs.is_empty() { whole() } else { pairs.into_iter().map(change).collect() }
    }
}

/// Of an unfinished value, only the end is in question.
fn last_characters(text: &[u8], value: Span) -> Span {
    Span::new(char_start(text, value.end.saturating_sub(16)).max(value.start), value.end)
}

/// A string's text, and the way back to its spelling.
struct Letters {
    text: Vec<u8>,
    /// Where the body starts and where each escape ends: an offset in `text`, and the same in the file.
    anchors: Vec<(usize, usize)>,
}

impl Letters {
    fn of(outline: &Outline, id: Id) -> Self {
        let node = outline.node(id);
        let body = match node.kind {
            NodeKind::Scalar(Scalar::Bare) => node.span,
            kind => string::body(&outline.text, node.span, kind == NodeKind::Scalar(Scalar::String)),
        };
        let (spelling, mut at) = (&outline.text[..body.end], body.start);
        let mut letters = Self { text: Vec::with_capacity(body.len()), anchors: vec![(0, at)] };
        while at < body.end {
            let escape = match spelling[at..] {
                [b'\\', b'\'', ..] => Some(('\'', at + 2)),
                [b'\\', ..] => string::escape(spelling, at).ok(),
                _ => None,
            };
            match escape {
                Some((character, end)) => {
                    letters.text.extend(character.encode_utf8(&mut [0; 4]).bytes());
                    letters.anchors.push((letters.text.len(), end));
                    at = end;
                }
                None => {
                    letters.text.push(spelling[at]);
                    at += 1;
                }
            }
        }
        letters
    }

    fn spelled(&self, span: Span) -> Span {
        let offset = |at: usize| {
            let (own, spelled) = self.anchors[self.anchors.partition_point(|anchor| anchor.0 <= at) - 1];
            spelled + at - own
        };
        Span::new(offset(span.start), offset(span.end))
    }
}

fn in_strings([a, b]: [Letters; 2]) -> Vec<[Span; 2]> {
    let Ok(diff) = Diff::of(&a.text, &b.text, &Cancel::default()) else { return Vec::new() };
    diff.iter().map(|hunk| [a.spelled(hunk.a), b.spelled(hunk.b)]).collect()
}

/// For numbers, and values that changed their type: what lies between the ends that are equal, or the
/// two ends if one holds the other, as `"12"` holds `12`.
fn in_words(sides: [(&Outline, Id); 2]) -> Vec<[Span; 2]> {
    let [a, b] = sides.map(|(outline, id)| outline.spelling(id));
    let spans = sides.map(|(outline, id)| outline.node(id).span);
    let quotes = [(a, b), (b, a)].map(|(own, other)| usize::from(is_quoted(own, other)));
    if quotes != [0; 2] {
        let opening = [0, 1].map(|side| Span::sized(spans[side].start, quotes[side]));
        return vec![opening, [0, 1].map(|side| Span::new(spans[side].end - quotes[side], spans[side].end))];
    }
    let start = char_start(a, common_prefix(a, b));
    let end = a.len() - char_start(a, a.len() - common_suffix(&a[start..], &b[start..]));
    let is_sound = start + end <= a.len().min(b.len());
    is_sound.then(|| spans.map(|span| Span::new(span.start + start, span.end - end))).into_iter().collect()
}

fn is_quoted(outer: &[u8], inner: &[u8]) -> bool {
    matches!(outer, [b'"' | b'\'', body @ .., b'"' | b'\''] if body == inner)
}

/// For putting the worst first. A false value that looks genuine is worse than one that is missing or
/// plainly a filler, and that is worse than changed punctuation. Within a kind, more text is worse.
pub(super) fn harm(value: Traced) -> usize {
    let (original, repaired) = (&value.review.original, &value.review.repaired);
    let before = value.entry.original.map_or(&[][..], |a| original.spelling(a));
    let after = value.entry.repaired.map_or(&[][..], |b| repaired.spelling(b));
    let meanings = || {
        value
            .entry
            .original
            .zip(value.entry.repaired)
            .map(|(a, b)| (original.meaning(a), repaired.meaning(b)))
    };
    let (kind, bytes) = match value.status() {
        Status::Extended => (150, after.len().saturating_sub(before.len())),
        Status::Invented if matches!(after, b"\"\"" | b"null" | b"[]" | b"{}") => (80, 0),
        Status::Invented => (100, after.len()),
        Status::Dropped => (100, before.len()),
        Status::Altered => match meanings() {
            Some((Meaning::Text(before), Meaning::Text(after))) => harm_to_text(&before, &after),
            _ if is_quoted(before, after) || is_quoted(after, before) => (60, 0),
            _ => (150, before.len().abs_diff(after.len())),
        },
        Status::Moved => (20, 0),
        Status::Unfinished | Status::Normalized | Status::Kept => (0, 0),
    };
    kind + bytes / 16
}

/// Takes linear time, since every flagged value is weighed.
fn harm_to_text(before: &[u8], after: &[u8]) -> (usize, usize) {
    let differ_in = |class: fn(&&u8) -> bool| !before.iter().filter(class).eq(after.iter().filter(class));
    let kind = match () {
        () if differ_in(|byte| byte.is_ascii_digit()) => 150,
        () if differ_in(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()) => 120,
        () => 40,
    };
    if before.len() + after.len() < 256 {
        return (kind, before.len().abs_diff(after.len()));
    }
    let mut surplus = [0_isize; 256];
    before.iter().for_each(|&byte| surplus[usize::from(byte)] += 1);
    after.iter().for_each(|&byte| surplus[usize::from(byte)] -= 1);
    (kind, surplus.into_iter().map(isize::unsigned_abs).sum())
}
