//! Pairs with UTF-16 on a side: the decoded texts are aligned, and the hunks carried back to bytes.

use super::common::{Cut, Gap};
use super::hunks::Hunks;
use super::{Hunk, HunkKind, align};
use crate::source::{Cancel, Cancelled, Encoding, Span, View, char_span, decode};

/// The byte order, if `bytes` is UTF-16. Reads only the start.
pub fn sniff(bytes: &[u8]) -> Option<Encoding> {
    let head = Span::new(0, 4096).of(bytes);
    let possible = head.contains(&0) || matches!(head, [0xfe | 0xff, ..]);
    possible.then(|| decode(&View::raw(head.to_vec())).encoding).filter(|encoding| encoding.is_utf16())
}

/// Walks one side's characters in its decoded text and its raw bytes at once.
struct Walker<'t> {
    raw: &'t [u8],
    text: &'t [u8],
    order: Option<Encoding>,
    in_raw: usize,
    in_text: usize,
}

impl Walker<'_> {
    /// Passes one character. Returns its raw span, and where its byte is if it is ASCII.
    fn step(&mut self) -> (Span, Option<usize>) {
        let length = char_span(self.text, self.in_text).len();
        let width = match (self.order, length) {
            (None, _) => length,
            (_, 4) => 4,
            _ => 2,
        };
        let span = Span::new(self.in_raw, (self.in_raw + width).min(self.raw.len()));
        let ascii = self.in_raw + usize::from(self.order == Some(Encoding::Utf16Be) && span.len() == 2);
        (self.in_raw, self.in_text) = (span.end, self.in_text + length);
        (span, (length == 1).then_some(ascii))
    }

    fn pass(&mut self, end: usize) {
        while self.in_text < end {
            self.step();
        }
    }
}

/// Turns a list of equal stretches into the hunks between them.
struct Collector {
    hunks: Hunks,
    start: Cut,
    /// A real difference outranks the encoding's bytes that it touches.
    kind: HunkKind,
}

impl Collector {
    fn equal(&mut self, at: Cut, length: usize) {
        let gap = Gap::between(self.start, at);
        if !gap.is_empty() {
            self.hunks.push(Hunk { a: gap.a, b: gap.b, kind: self.kind });
        }
        self.start = (at.0 + length, at.1 + length);
        self.kind = HunkKind::Encoding;
    }
}

pub fn align(raw_a: &[u8], raw_b: &[u8], cancel: &Cancel) -> Result<(Hunks, bool), Cancelled> {
    let decoded = [raw_a, raw_b].map(|raw| sniff(raw).map(|_| decode(&View::raw(raw.to_vec())).view));
    let [mut a, mut b] = [(raw_a, &decoded[0]), (raw_b, &decoded[1])].map(|(raw, view)| Walker {
        raw,
        text: view.as_ref().map_or(raw, View::text),
        order: sniff(raw),
        in_raw: 0,
        in_text: 0,
    });
    let (in_text, approximate) = align::align(a.text, b.text, cancel)?;
    let end = Hunk { a: Span::at(a.text.len()), b: Span::at(b.text.len()), kind: HunkKind::Encoding };
    let mut collector = Collector { hunks: Hunks::default(), start: (0, 0), kind: HunkKind::Encoding };
    for hunk in in_text.iter_from(0).chain([end]) {
        while a.in_text < hunk.a.start && b.in_text < hunk.b.start {
            cancel.check()?;
            match (a.step(), b.step()) {
                ((in_a, _), (in_b, _)) if in_a.of(raw_a) == in_b.of(raw_b) => {
                    collector.equal((in_a.start, in_b.start), in_a.len());
                }
                ((_, Some(in_a)), (_, Some(in_b))) if raw_a[in_a] == raw_b[in_b] => {
                    collector.equal((in_a, in_b), 1);
                }
                _ => {}
            }
        }
        a.pass(hunk.a.end);
        b.pass(hunk.b.end);
        if hunk != end && !collector.kind.is_text() {
            collector.kind = hunk.kind;
        }
    }
    collector.equal((raw_a.len(), raw_b.len()), 0);
    Ok((collector.hunks, approximate))
}
