//! The containers that a strict scan of a long text has passed, so that a later reading need not scan them.

use super::{Container, Scalar, Visitor};
use crate::source::Span;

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

/// Follows a strict scan together with `inner`, and lists the items.
pub struct ItemList<V> {
    pub inner: V,
    /// In order.
    pub items: Vec<Item>,
    depth: u32,
    noted_from: usize,
    item_start: usize,
    leaves: Leaves,
}

impl<V> ItemList<V> {
    pub fn new(inner: V, start: usize) -> Self {
        const SHORT: usize = 64 << 10;
        Self {
            inner,
            items: Vec::new(),
            depth: 0,
            noted_from: start + SHORT,
            item_start: 0,
            leaves: Leaves::default(),
        }
    }
}

impl<V: Visitor> Visitor for ItemList<V> {
    #[inline(always)]
    fn open(&mut self, container: Container, at: usize) {
        if self.depth == 1 {
            (self.item_start, self.leaves.count) = (at, 0);
        }
        self.leaves.open(container, at);
        self.inner.open(container, at);
        self.depth = self.depth.wrapping_add(1);
    }

    #[inline(always)]
    fn close(&mut self, end: usize) {
        /// A smaller one is scanned about as quickly as it is looked up.
        const SMALL: usize = 128;
        self.leaves.close(end);
        self.inner.close(end);
        self.depth = self.depth.wrapping_sub(1);
        if self.depth == 1 && end >= self.noted_from && end - self.item_start >= SMALL {
            self.items.push(Item { span: Span::new(self.item_start, end), leaves: self.leaves.count });
        }
    }

    #[inline(always)]
    fn key(&mut self, span: Span) {
        self.inner.key(span);
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.leaves.scalar(scalar, span);
        self.inner.scalar(scalar, span);
    }
}
