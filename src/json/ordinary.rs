//! Whether valid JSON stays within what every parser reads alike.

use super::{Container, Scalar, Visitor, number};
use crate::source::Span;

/// The deepest nesting that every parser accepts; serde_json's limit.
pub const COMMON_DEPTH: u32 = 127;

/// A cheap test that no number beyond the largest double fails.
#[inline(always)]
pub fn may_overflow(spelling: &[u8]) -> bool {
    spelling.len() > 200 || spelling.iter().rev().skip(3).any(|byte| byte | 0x20 == b'e')
}

/// Whether some parser may round or refuse the number. A double holds every integer of 15 digits.
#[inline(always)]
pub fn is_large(spelling: &[u8]) -> bool {
    (spelling.len() > 15 && number::is_integer(spelling)) || may_overflow(spelling)
}

/// Follows a strict scan, and looks for deep nesting and large numbers.
pub struct Ordinary<'t> {
    text: &'t [u8],
    depth: u32,
    pub holds: bool,
}

impl<'t> Ordinary<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, depth: 0, holds: true }
    }
}

impl Visitor for Ordinary<'_> {
    #[inline(always)]
    fn open(&mut self, _container: Container, _at: usize) {
        self.holds &= self.depth < COMMON_DEPTH;
        self.depth = self.depth.wrapping_add(1);
    }

    #[inline(always)]
    fn close(&mut self, _end: usize) {
        self.depth = self.depth.wrapping_sub(1);
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.holds &= scalar != Scalar::Number || !is_large(span.of(self.text));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_depth_and_magnitude_are_out_of_the_ordinary() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        let cases = [
            ("[0.30000000000000004, 1e99, 123456789012345, \"1e999\"]", true),
            ("[9007199254740993]", false),
            ("{\"a\": 1e999}", false),
            (&nested(127), true),
            (&nested(128), false),
        ];
        for (text, holds) in cases {
            let mut ordinary = Ordinary::new(text.as_bytes());
            crate::json::strict::document(text.as_bytes(), &mut ordinary).unwrap();
            assert_eq!(ordinary.holds, holds, "{text}");
        }
    }
}
