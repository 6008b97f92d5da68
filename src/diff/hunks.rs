//! Hunks in about four bytes each: minified against pretty has one for every token.

use super::common::Cut;
use super::{Hunk, HunkKind};
use crate::source::Span;

/// Decoding can start at every this many hunks.
const STRIDE: usize = 64;

/// Each hunk is its kind, then three variable-length numbers: the equal bytes before it and its lengths.
#[derive(Clone, Debug, Default)]
pub struct Hunks {
    bytes: Vec<u8>,
    /// An offset in `bytes`, and the end of the hunk before it.
    checkpoints: Vec<(usize, Cut)>,
    len: usize,
    end: Cut,
    counts: [usize; HunkKind::ALL.len()],
    kinds_in_order: Vec<HunkKind>,
}

impl Hunks {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Where the last hunk ends.
    pub fn end(&self) -> Cut {
        self.end
    }

    #[inline]
    pub fn push(&mut self, hunk: Hunk) {
        debug_assert_eq!(hunk.a.start - self.end.0, hunk.b.start - self.end.1);
        if self.len.is_multiple_of(STRIDE) {
            self.checkpoints.push((self.bytes.len(), self.end));
        }
        let numbers = [hunk.kind as usize, hunk.a.start - self.end.0, hunk.a.len(), hunk.b.len()];
        if numbers.iter().all(|&number| number < 0x80) {
            self.bytes.extend_from_slice(&numbers.map(|number| number as u8));
        } else {
            numbers.into_iter().for_each(|number| self.write(number));
        }
        self.len += 1;
        self.end = (hunk.a.end, hunk.b.end);
        if self.counts[hunk.kind as usize] == 0 {
            self.kinds_in_order.push(hunk.kind);
        }
        self.counts[hunk.kind as usize] += 1;
    }

    fn write(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    pub fn iter_from(&self, index: usize) -> impl Iterator<Item = Hunk> + '_ {
        let past_the_end = (self.bytes.len(), self.end);
        let (offset, mut end) = self.checkpoints.get(index / STRIDE).copied().unwrap_or(past_the_end);
        let mut bytes = self.bytes[offset..].iter();
        let hunks = std::iter::from_fn(move || {
            let (kind, equal) = (HunkKind::ALL[read(&mut bytes)?], read(&mut bytes)?);
            let a = Span::sized(end.0 + equal, read(&mut bytes)?);
            let b = Span::sized(end.1 + equal, read(&mut bytes)?);
            end = (a.end, b.end);
            Some(Hunk { a, b, kind })
        });
        hunks.skip(index % STRIDE)
    }

    pub fn counts(&self) -> Vec<(HunkKind, usize)> {
        self.kinds_in_order.iter().map(|&kind| (kind, self.counts[kind as usize])).collect()
    }
}

fn read(bytes: &mut std::slice::Iter<u8>) -> Option<usize> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.next()?;
        number |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}
