//! What two texts share at either end.

use crate::source::{Span, char_start};

/// Long equal stretches are compared in blocks, which the standard library does with vectors.
const BLOCK: usize = 256;

#[inline]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let mut at = 0;
    while let (Some(left), Some(right)) = (a[at..].first_chunk(), b[at..].first_chunk()) {
        let unequal = u64::from_le_bytes(*left) ^ u64::from_le_bytes(*right);
        if unequal != 0 {
            return at + unequal.trailing_zeros() as usize / 8;
        }
        at += 8;
        if at == BLOCK {
            let blocks = a[at..].chunks_exact(BLOCK).zip(b[at..].chunks_exact(BLOCK));
            at += blocks.take_while(|(left, right)| left == right).count() * BLOCK;
        }
    }
    at + a[at..].iter().zip(&b[at..]).take_while(|(left, right)| left == right).count()
}

pub fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.rchunks_exact(BLOCK).zip(b.rchunks_exact(BLOCK));
    let length = blocks.take_while(|(left, right)| left == right).count() * BLOCK;
    let rest = a[..a.len() - length].iter().rev().zip(b[..b.len() - length].iter().rev());
    length + rest.take_while(|(left, right)| left == right).count()
}

/// A stretch of A and the stretch of B that it must be aligned with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gap {
    pub a: Span,
    pub b: Span,
}

/// An offset in A and one in B.
pub type Cut = (usize, usize);

impl Gap {
    pub fn between(start: Cut, end: Cut) -> Self {
        Self { a: Span::new(start.0, end.0), b: Span::new(start.1, end.1) }
    }

    pub fn start(self) -> Cut {
        (self.a.start, self.b.start)
    }

    pub fn end(self) -> Cut {
        (self.a.end, self.b.end)
    }

    pub fn is_empty(self) -> bool {
        self.a.is_empty() && self.b.is_empty()
    }

    pub fn is_one_sided(self) -> bool {
        self.a.is_empty() || self.b.is_empty()
    }

    pub fn longer(self) -> usize {
        self.a.len().max(self.b.len())
    }

    pub fn size(self) -> usize {
        self.a.len() + self.b.len()
    }
}

#[derive(Clone, Copy)]
pub struct Texts<'t> {
    pub a: &'t [u8],
    pub b: &'t [u8],
}

impl Texts<'_> {
    #[inline]
    pub fn splits_a_character(self, (in_a, in_b): Cut) -> bool {
        let splits = |text: &[u8], at| matches!(text.get(at), Some(0x80..0xc0)) && char_start(text, at) != at;
        splits(self.a, in_a) || splits(self.b, in_b)
    }

    /// The gap without the whole characters that both sides start with.
    #[inline]
    pub fn trim_start(self, gap: Gap) -> Gap {
        let mut length = common_prefix(gap.a.of(self.a), gap.b.of(self.b));
        let cut = |length| (gap.a.start + length, gap.b.start + length);
        while length > 0 && self.splits_a_character(cut(length)) {
            length -= 1;
        }
        Gap::between(cut(length), gap.end())
    }

    pub fn trim_end(self, gap: Gap) -> Gap {
        let mut length = common_suffix(gap.a.of(self.a), gap.b.of(self.b));
        let cut = |length| (gap.a.end - length, gap.b.end - length);
        while length > 0 && self.splits_a_character(cut(length)) {
            length -= 1;
        }
        Gap::between(gap.start(), cut(length))
    }

    pub fn trim(self, gap: Gap) -> Gap {
        self.trim_end(self.trim_start(gap))
    }
}
