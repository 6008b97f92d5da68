//! Values with their spans, as a flat list in text order, so that depth costs no stack.

use super::{Container, Scalar, Visitor};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Container(Container),
    Scalar(Scalar),
}

/// An offset in five bytes, which reach a terabyte. There is a node for every two bytes of `[1,1,…]`,
/// so its size decides how large a document fits in memory.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed)]
struct Offset(u32, u8);

impl Offset {
    fn new(at: usize) -> Self {
        Self(at as u32, (at as u64 >> 32) as u8)
    }

    fn get(self) -> usize {
        (u64::from(self.1) << 32 | u64::from(self.0)) as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: ValueKind,
    /// False for a value that the text ends in.
    pub closed: bool,
    span: [Offset; 2],
    key: [Offset; 2],
    /// Itself, for a root.
    pub parent: u32,
    /// The position among its siblings.
    pub rank: u32,
    /// The index of the first node after this one's descendants.
    pub next: u32,
}

impl Node {
    pub fn span(&self) -> Span {
        Span { start: self.span[0].get(), end: self.span[1].get() }
    }

    /// Empty for an array's item and for a root.
    pub fn key(&self) -> Span {
        Span { start: self.key[0].get(), end: self.key[1].get() }
    }
}

/// Built by being given to a scanner as its visitor. It may hold several documents.
#[derive(Clone, Debug, Default)]
pub struct Nodes {
    pub list: Vec<Node>,
    /// While building: each open container, and how many children it has.
    open: Vec<(u32, u32)>,
    pending_key: Span,
}

impl Nodes {
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// The innermost open container.
    pub fn innermost(&self) -> Option<u32> {
        self.open.last().map(|&(index, _)| index)
    }

    /// Withdraws the key that awaits its value.
    pub fn take_key(&mut self) -> Span {
        std::mem::take(&mut self.pending_key)
    }

    pub fn children(&self, index: u32) -> impl Iterator<Item = u32> + '_ {
        let end = self.list[index as usize].next;
        let within = move |child: u32| (child < end).then_some(child);
        std::iter::successors(within(index + 1), move |&child| within(self.list[child as usize].next))
    }

    /// The values from below the root down to this one.
    pub fn path(&self, index: u32) -> impl Iterator<Item = u32> {
        let parent = |&index: &u32| Some(self.list[index as usize].parent).filter(|&parent| parent != index);
        std::iter::successors(Some(index), parent).collect::<Vec<_>>().into_iter().rev().skip(1)
    }

    #[inline]
    fn push(&mut self, kind: ValueKind, span: Span) {
        let index = self.list.len() as u32;
        let (parent, rank) = self.open.last_mut().map_or((index, 0), |(parent, children)| {
            *children += 1;
            (*parent, *children - 1)
        });
        let [span, key] = [span, self.take_key()].map(|span| [span.start, span.end].map(Offset::new));
        let closed = kind != ValueKind::Scalar(Scalar::OpenString);
        if self.list.len() == self.list.capacity() {
            // Doubling a list of hundreds of megabytes would claim as many again.
            self.list.reserve_exact(self.list.len().clamp(8, 1 << 20));
        }
        self.list.push(Node { kind, closed, span, key, parent, rank, next: index + 1 });
    }

    pub fn end_container(&mut self, end: usize, closed: bool) {
        self.take_key();
        if let Some((index, _)) = self.open.pop() {
            let next = self.list.len() as u32;
            let node = &mut self.list[index as usize];
            (node.span[1], node.next, node.closed) = (Offset::new(end.max(node.span().start)), next, closed);
        }
    }
}

impl Visitor for Nodes {
    fn open(&mut self, container: Container, at: usize) {
        self.push(ValueKind::Container(container), Span::at(at));
        self.open.push((self.list.len() as u32 - 1, 0));
    }

    fn close(&mut self, end: usize) {
        self.end_container(end, true);
    }

    fn key(&mut self, span: Span) {
        self.pending_key = span;
    }

    #[inline]
    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.push(ValueKind::Scalar(scalar), span);
    }
}
