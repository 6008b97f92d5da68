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

/// A valid container just below the root.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub span: Span,
    pub leaves: usize,
}

/// The one of `items` that begins at `start`. Those before it are dropped from the list.
pub fn item_at(items: &mut &[Item], start: usize) -> Option<Item> {
    *items = &items[items.iter().take_while(|item| item.span.start < start).count()..];
    items.first().copied().filter(|item| item.span.start == start)
}

/// Counts scalars and empty containers.
#[derive(Default)]
pub struct Leaves {
    pub count: usize,
    has_just_opened: bool,
}

impl Visitor for Leaves {
    fn open(&mut self, _container: Container, _at: usize) {
        self.has_just_opened = true;
    }

    fn close(&mut self, _end: usize) {
        self.count += usize::from(std::mem::take(&mut self.has_just_opened));
    }

    fn scalar(&mut self, _scalar: Scalar, _span: Span) {
        (self.count, self.has_just_opened) = (self.count + 1, false);
    }
}

/// Follows a strict scan, and looks for deep nesting and large numbers. In a long text it also notes
/// the containers that it has passed, so that a later reading of the same need not scan them again.
pub struct Ordinary<'t> {
    text: &'t [u8],
    depth: u32,
    pub holds: bool,
    noted_from: usize,
    item_start: usize,
    leaves: Leaves,
    /// The containers just below the root, in order.
    pub items: Vec<Item>,
}

impl<'t> Ordinary<'t> {
    pub fn new(text: &'t [u8], start: usize) -> Self {
        const SHORT: usize = 64 << 10;
        Self {
            text,
            depth: 0,
            holds: true,
            noted_from: start + SHORT,
            item_start: 0,
            leaves: Leaves::default(),
            items: Vec::new(),
        }
    }
}

impl Visitor for Ordinary<'_> {
    #[inline(always)]
    fn open(&mut self, container: Container, at: usize) {
        if self.depth == 1 {
            (self.item_start, self.leaves.count) = (at, 0);
        }
        self.leaves.open(container, at);
        self.holds &= self.depth < COMMON_DEPTH;
        self.depth = self.depth.wrapping_add(1);
    }

    #[inline(always)]
    fn close(&mut self, end: usize) {
        /// A smaller one is scanned about as quickly as it is looked up.
        const SMALL: usize = 128;
        self.leaves.close(end);
        self.depth = self.depth.wrapping_sub(1);
        if self.depth == 1 && end >= self.noted_from && end - self.item_start >= SMALL {
            self.items.push(Item { span: Span::new(self.item_start, end), leaves: self.leaves.count });
        }
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.leaves.scalar(scalar, span);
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
            let mut ordinary = Ordinary::new(text.as_bytes(), 0);
            crate::json::strict::document(text.as_bytes(), &mut ordinary).unwrap();
            assert_eq!(ordinary.holds, holds, "{text}");
        }
    }
}
