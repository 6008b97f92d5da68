//! The values of one side of a review, each with a fingerprint of what it means.
//!
//! Unlike a `json::Tree` it owns its text and holds several documents, so a review can keep it and
//! work out pointers only when they are shown.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};

use bytes::Bytes;
use foldhash::fast::FixedState;

use super::leaf::Meaning;
use crate::json::digest::{DigestFolder, ValueDigest};
use crate::json::{Container, Scalar, Visitor, push_pointer_token, strict, string};
use crate::source::{Span, grouped};

pub const MAX_DEPTH: usize = 10_000;
pub const MAX_VALUES: usize = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooLarge {
    #[error("nested more than {} levels deep, the limit for a review", grouped(MAX_DEPTH))]
    Depth,
    #[error("more than {} values, the limit for a review", grouped(MAX_VALUES))]
    Values,
}

/// A node's position in its outline, which is text order.
pub type Id = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Container(Container),
    Scalar(Scalar),
    /// Text that may be data but could not be read as a value. It is nobody's child.
    Remnant,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: NodeKind,
    /// The text ends in this value, so it may have gone on.
    pub cut: bool,
    pub span: Span,
    /// Empty for an array's item and for a root.
    key: Span,
    /// Itself, for a root.
    parent: Id,
    rank: u32,
    /// The first node after its descendants.
    pub next: Id,
    /// Equal for equal values. It only guides the alignment; leaves are then compared exactly.
    pub print: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub text: Bytes,
    pub nodes: Vec<Node>,
    /// The first object in which a key stands twice.
    pub has_duplicates: Option<Id>,
}

pub fn fingerprint(content: impl Hash) -> u64 {
    FixedState::default().hash_one(content)
}

impl Outline {
    /// The outline of the valid value at `start`.
    pub fn of_valid(text: &Bytes, start: usize) -> Result<Self, TooLarge> {
        let mut builder = Builder::new(text.clone());
        let _ = strict::value(text, start, &mut builder);
        builder.finish()
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn ids(&self) -> std::ops::Range<Id> {
        0..self.nodes.len() as Id
    }

    pub fn is_leaf(&self, id: Id) -> bool {
        self.node(id).next == id + 1
    }

    pub fn spelling(&self, id: Id) -> &[u8] {
        self.node(id).span.of(&self.text)
    }

    pub fn meaning(&self, id: Id) -> Meaning<'_> {
        let node = self.node(id);
        Meaning::of(&self.text, node.kind, node.span)
    }

    pub fn key_spelling(&self, id: Id) -> &[u8] {
        self.node(id).key.of(&self.text)
    }

    #[inline]
    pub fn key(&self, id: Id) -> Option<Cow<'_, [u8]>> {
        let key = self.node(id).key;
        (!key.is_empty()).then(|| key_text(&self.text, key))
    }

    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        let end = self.node(id).next;
        let within = move |child: Id| (child < end).then_some(child);
        std::iter::successors(within(id + 1), move |&child| within(self.node(child).next))
    }

    /// The JSON Pointer. It is built no further once it is longer than `enough` bytes.
    pub fn pointer(&self, id: Id, enough: usize) -> String {
        let parent = |&id: &Id| Some(self.node(id).parent).filter(|&parent| parent != id);
        let path: Vec<Id> = std::iter::successors(Some(id), parent).collect();
        let mut pointer = String::new();
        for &step in path.iter().rev().skip(1) {
            let node = self.node(step);
            match self.key(step) {
                _ if pointer.len() > enough => break,
                Some(key) => {
                    push_pointer_token(&mut pointer, &key[..key.len().min(enough.saturating_add(4))])
                }
                None if node.kind == NodeKind::Remnant => {}
                None => push_pointer_token(&mut pointer, node.rank.to_string().as_bytes()),
            }
        }
        pointer
    }
}

/// The text of a string token that the reader took to be `closed`.
#[inline]
pub fn token_text(text: &[u8], token: Span, closed: bool) -> Cow<'_, [u8]> {
    match token.of(text) {
        [b'"', body @ .., b'"'] if closed => {
            // A last quote that is escaped and has a partner is text: the closing one is missing.
            let is_escaped = body.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
            let is_text = is_escaped && bytecount::count(body, b'"') % 2 == 1;
            string::decode(if is_text { &token.of(text)[1..] } else { body })
        }
        _ => string::text_of(text, token, closed),
    }
}

/// The text of a key, which the reader lets end with a quote of another kind than it began with.
#[inline]
pub fn key_text(text: &[u8], token: Span) -> Cow<'_, [u8]> {
    match token.of(text) {
        [b'"', body @ .., b'\''] | [b'\\', b'"', body @ .., b'"'] if !body.ends_with(b"\\") => {
            string::decode(body)
        }
        _ => token_text(text, token, true),
    }
}

struct Level {
    id: Id,
    children: u32,
}

pub struct Builder {
    pub outline: Outline,
    open: Vec<Level>,
    pending_key: Span,
    digests: DigestFolder,
    too_large: Option<TooLarge>,
}

impl Builder {
    pub fn new(text: Bytes) -> Self {
        // Records take some 20 bytes a value. Pages that stay unused cost nothing.
        let nodes = Vec::with_capacity((text.len() / 16).min(MAX_VALUES));
        let outline = Outline { text, nodes, has_duplicates: None };
        Self {
            outline,
            open: Vec::new(),
            pending_key: Span::default(),
            digests: DigestFolder::default(),
            too_large: None,
        }
    }

    pub fn finish(self) -> Result<Outline, TooLarge> {
        self.too_large.map_or(Ok(self.outline), Err)
    }

    pub fn innermost(&self) -> Option<Id> {
        self.open.last().map(|level| level.id)
    }

    /// Withdraws the key that awaits its value.
    pub fn take_key(&mut self) -> Span {
        std::mem::take(&mut self.pending_key)
    }

    /// Ends the containers that a reading left open at `end`.
    pub fn cut_at(&mut self, end: usize) {
        while let Some(id) = self.innermost().filter(|_| self.too_large.is_none()) {
            self.close(end);
            self.outline.nodes[id as usize].cut = true;
        }
    }

    /// Call this only between documents.
    pub fn add_remnant(&mut self, span: Span, key: Span, parent: Option<Id>) {
        self.pending_key = key;
        if let Some(id) = self.push(NodeKind::Remnant, span) {
            self.outline.nodes[id as usize].parent = parent.unwrap_or(id);
        }
    }

    #[inline]
    fn push(&mut self, kind: NodeKind, span: Span) -> Option<Id> {
        if self.outline.nodes.len() == MAX_VALUES {
            self.too_large = self.too_large.or(Some(TooLarge::Values));
        }
        if self.too_large.is_some() {
            return None;
        }
        let id = self.outline.nodes.len() as Id;
        let (parent, rank) = self.open.last().map_or((id, 0), |level| (level.id, level.children));
        let (key, cut) = (self.take_key(), kind == NodeKind::Scalar(Scalar::OpenString));
        self.outline.nodes.push(Node { kind, cut, span, key, parent, rank, next: id + 1, print: 0 });
        Some(id)
    }

    #[inline]
    fn finish_value(&mut self, id: Id, digest: ValueDigest) {
        self.outline.nodes[id as usize].print = digest.stable;
        let Some(level) = self.open.last_mut() else { return };
        level.children += 1;
        if let Some(key) = self.outline.key(id) {
            self.digests.key(&key);
        }
        self.digests.add(digest);
    }
}

impl Visitor for Builder {
    fn open(&mut self, container: Container, at: usize) {
        if self.open.len() == MAX_DEPTH {
            self.too_large = self.too_large.or(Some(TooLarge::Depth));
        }
        if let Some(id) = self.push(NodeKind::Container(container), Span::at(at)) {
            self.digests.open(container);
            self.open.push(Level { id, children: 0 });
        }
    }

    fn close(&mut self, end: usize) {
        self.take_key();
        let Some((Level { id, .. }, (digest, has_duplicates))) = self.open.pop().zip(self.digests.close())
        else {
            return;
        };
        let next = self.outline.nodes.len() as Id;
        let node = &mut self.outline.nodes[id as usize];
        (node.span.end, node.next) = (end.max(node.span.start), next);
        if has_duplicates {
            self.outline.has_duplicates.get_or_insert(id);
        }
        self.finish_value(id, digest);
    }

    fn key(&mut self, span: Span) {
        self.pending_key = span;
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        if let Some(id) = self.push(NodeKind::Scalar(scalar), span) {
            self.finish_value(id, self.outline.meaning(id).digest());
        }
    }
}
