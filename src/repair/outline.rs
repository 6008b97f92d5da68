//! The values of one side of a review, each with a fingerprint of what it means.
//!
//! It keeps the same nodes as a `json::Tree`, but owns its text, so that a review can keep it and work
//! out pointers only when they are shown.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};

use bytes::Bytes;
use foldhash::fast::FixedState;

use super::leaf::Meaning;
use crate::json::digest::{DigestFolder, ValueDigest};
use crate::json::{
    Container, Nodes, Scalar, ValueKind, Visitor, pointer_index, pointer_tokens, push_pointer_token, strict,
    string,
};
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

/// What the review needs to know of one value.
#[derive(Clone, Copy, Debug)]
pub struct Outlined {
    pub kind: NodeKind,
    /// The text ends in this value, so it may have gone on.
    pub cut: bool,
    pub span: Span,
    /// The first node after its descendants.
    pub next: Id,
    /// Equal for equal values. It only guides the alignment; leaves are then compared exactly.
    pub print: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub text: Bytes,
    nodes: Nodes,
    /// One for each value. The nodes after these are remnants.
    pub prints: Vec<u64>,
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

    pub fn empty(text: Bytes) -> Self {
        Self { text, ..Self::default() }
    }

    #[inline]
    pub fn node(&self, id: Id) -> Outlined {
        let (node, print) = (&self.nodes.list[id as usize], self.prints.get(id as usize).copied());
        let kind = match node.kind {
            _ if print.is_none() => NodeKind::Remnant,
            ValueKind::Container(container) => NodeKind::Container(container),
            ValueKind::Scalar(scalar) => NodeKind::Scalar(scalar),
        };
        Outlined { kind, cut: !node.closed, span: node.span(), next: node.next, print: print.unwrap_or(0) }
    }

    pub fn ids(&self) -> std::ops::Range<Id> {
        0..self.nodes.list.len() as Id
    }

    pub fn is_leaf(&self, id: Id) -> bool {
        self.nodes.list[id as usize].next == id + 1
    }

    pub fn spelling(&self, id: Id) -> &[u8] {
        self.node(id).span.of(&self.text)
    }

    pub fn meaning(&self, id: Id) -> Meaning<'_> {
        let node = self.node(id);
        Meaning::of(&self.text, node.kind, node.span)
    }

    pub fn key_spelling(&self, id: Id) -> &[u8] {
        self.nodes.list[id as usize].key().of(&self.text)
    }

    #[inline]
    pub fn key(&self, id: Id) -> Option<Cow<'_, [u8]>> {
        let key = self.nodes.list[id as usize].key();
        (!key.is_empty()).then(|| key_text(&self.text, key))
    }

    /// A value with its key, if it has one.
    pub fn member_span(&self, id: Id) -> Span {
        let node = &self.nodes.list[id as usize];
        Span::new(if node.key().is_empty() { node.span().start } else { node.key().start }, node.span().end)
    }

    pub fn parent(&self, id: Id) -> Option<Id> {
        Some(self.nodes.list[id as usize].parent).filter(|&parent| parent != id)
    }

    /// Of the documents.
    pub fn roots(&self) -> impl Iterator<Item = Id> + '_ {
        let within = |id: Id| ((id as usize) < self.prints.len()).then_some(id);
        std::iter::successors(within(0), move |&id| within(self.node(id).next))
    }

    /// The value at a JSON Pointer, in the document at `root`.
    pub fn find(&self, root: Id, pointer: &str) -> Option<Id> {
        let step = |id: Id, token: Cow<str>| {
            let is_it = |&(rank, child): &(usize, Id)| match self.key(child) {
                Some(key) => *key == *token.as_bytes(),
                None => pointer_index(&token) == Some(rank),
            };
            self.children(id).enumerate().find(is_it).map(|(_, child)| child)
        };
        self.ids().contains(&root).then(|| pointer_tokens(pointer).try_fold(root, step))?
    }

    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        self.nodes.children(id)
    }

    /// The JSON Pointer. It is built no further once it is longer than `enough` bytes.
    pub fn pointer(&self, id: Id, enough: usize) -> String {
        let mut pointer = String::new();
        for step in self.nodes.path(id) {
            let rank = self.nodes.list[step as usize].rank;
            match self.key(step) {
                _ if pointer.len() > enough => break,
                Some(key) => {
                    push_pointer_token(&mut pointer, &key[..key.len().min(enough.saturating_add(4))])
                }
                None if self.node(step).kind == NodeKind::Remnant => {}
                None => push_pointer_token(&mut pointer, rank.to_string().as_bytes()),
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

pub struct Builder {
    pub outline: Outline,
    digests: DigestFolder,
    too_large: Option<TooLarge>,
    most_values: usize,
}

impl Builder {
    pub fn new(text: Bytes) -> Self {
        Self {
            outline: Outline::empty(text),
            digests: DigestFolder::default(),
            too_large: None,
            most_values: MAX_VALUES,
        }
    }

    pub fn finish(self) -> Result<Outline, TooLarge> {
        self.too_large.map_or(Ok(self.outline), Err)
    }

    pub fn innermost(&self) -> Option<Id> {
        self.outline.nodes.innermost()
    }

    /// Withdraws the key that awaits its value.
    pub fn take_key(&mut self) -> Span {
        self.outline.nodes.take_key()
    }

    /// Ends the containers that a reading left open at `end`.
    pub fn cut_at(&mut self, end: usize) {
        while self.innermost().is_some() {
            self.end_container(end, false);
        }
    }

    /// Notes that the text ends in `word`. A whole keyword cannot have gone on.
    pub fn cut_in(&mut self, word: Span) {
        if let Some(last) = self.outline.nodes.list.last_mut().filter(|last| last.span() == word) {
            last.closed = !matches!(last.kind, ValueKind::Scalar(Scalar::Number | Scalar::Bare));
        }
    }

    /// Call this only after the last document.
    pub fn add_remnant(&mut self, span: Span, key: Span, parent: Option<Id>) {
        if self.has_room() {
            let nodes = &mut self.outline.nodes;
            nodes.key(key);
            nodes.scalar(Scalar::Bare, span);
            if let Some((remnant, parent)) = nodes.list.last_mut().zip(parent) {
                remnant.parent = parent;
            }
        }
    }

    #[inline]
    fn has_room(&mut self) -> bool {
        if self.outline.nodes.list.len() == self.most_values {
            self.too_large = self.too_large.or(Some(TooLarge::Values));
        }
        self.too_large.is_none()
    }

    fn end_container(&mut self, end: usize, closed: bool) {
        let Some((id, (digest, has_duplicates))) = self.innermost().zip(self.digests.close()) else { return };
        self.outline.nodes.end_container(end, closed);
        if has_duplicates {
            self.outline.has_duplicates.get_or_insert(id);
        }
        self.finish_value(id, digest);
    }

    #[inline]
    fn finish_value(&mut self, id: Id, digest: ValueDigest) {
        self.outline.prints[id as usize] = digest.stable;
        if self.innermost().is_some() {
            self.outline.key(id).inspect(|key| self.digests.key(key));
            self.digests.add(digest);
        }
    }
}

impl Visitor for Builder {
    fn open(&mut self, container: Container, at: usize) {
        if self.outline.nodes.depth() == MAX_DEPTH {
            self.too_large = self.too_large.or(Some(TooLarge::Depth));
        }
        if self.has_room() {
            self.outline.nodes.open(container, at);
            self.outline.prints.push(0);
            self.digests.open(container);
        }
    }

    fn close(&mut self, end: usize) {
        self.end_container(end, true);
    }

    fn key(&mut self, span: Span) {
        self.outline.nodes.key(span);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        if self.has_room() {
            let id = self.outline.ids().end;
            self.outline.nodes.scalar(scalar, span);
            self.outline.prints.push(0);
            self.finish_value(id, self.outline.meaning(id).digest());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_values_are_refused() {
        let text = Bytes::from_static(b"[1, 2, 3]");
        let mut builder = Builder { most_values: 3, ..Builder::new(text.clone()) };
        crate::json::strict::value(&text, 0, &mut builder).unwrap();
        assert_eq!(builder.finish().err(), Some(TooLarge::Values));
    }
}
