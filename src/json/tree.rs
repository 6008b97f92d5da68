use std::borrow::Cow;

use super::strict::{self, Stop};
use super::{
    Container, Node, Nodes, Scalar, ValueKind, Visitor, pointer_index, pointer_tokens, push_pointer_token,
    string,
};
use crate::source::Span;

/// A document's values, with the text that gives them their meaning.
#[derive(Debug)]
pub struct Tree<'t> {
    text: &'t [u8],
    nodes: Nodes,
}

impl<'t> Tree<'t> {
    /// An empty tree, to be given to a scanner as its visitor and then [`Self::finish`]ed.
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, nodes: Nodes::default() }
    }

    /// Like [`Self::new`], with room for about `values` if that is few.
    pub fn with_room(text: &'t [u8], values: usize) -> Self {
        let mut tree = Self::new(text);
        tree.nodes.list.reserve_exact(values.min(32));
        tree
    }

    /// The tree of the strictly valid document that fills `span`. Its spans are offsets in `text`.
    pub fn parse(text: &'t [u8], span: Span) -> Result<Self, Stop> {
        let mut tree = Self::new(text);
        let text = &text[..span.end.min(text.len())];
        match super::skip_whitespace(text, strict::value(text, span.start, &mut tree)?) {
            rest if rest == text.len() => Ok(tree),
            rest => Err(Stop::new(rest, strict::Expected::End)),
        }
    }

    /// Ends the containers that a scan left open at `end`.
    pub fn finish(&mut self, end: usize) {
        while self.nodes.depth() > 0 {
            self.nodes.end_container(end, false);
        }
    }

    pub fn root(&self) -> Option<Value<'_>> {
        self.values().next()
    }

    /// Every value, in text order.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>> + DoubleEndedIterator {
        (0..self.nodes.list.len()).map(|index| Value { tree: self, index })
    }
}

impl Visitor for Tree<'_> {
    fn open(&mut self, container: Container, at: usize) {
        self.nodes.open(container, at);
    }

    fn close(&mut self, end: usize) {
        self.nodes.close(end);
    }

    fn key(&mut self, span: Span) {
        self.nodes.key(span);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.nodes.scalar(scalar, span);
    }
}

/// One value of a [`Tree`].
#[derive(Clone, Copy)]
pub struct Value<'a> {
    tree: &'a Tree<'a>,
    index: usize,
}

impl<'a> Value<'a> {
    fn node(self) -> &'a Node {
        &self.tree.nodes.list[self.index]
    }

    /// The position in [`Tree::values`].
    pub fn index(self) -> usize {
        self.index
    }

    pub fn kind(self) -> ValueKind {
        self.node().kind
    }

    pub fn span(self) -> Span {
        self.node().span()
    }

    /// The value as written.
    pub fn spelling(self) -> &'a [u8] {
        self.span().of(self.tree.text)
    }

    /// False for a container or string that the text ends in.
    pub fn is_closed(self) -> bool {
        self.node().closed
    }

    pub fn is_null(self) -> bool {
        self.spelling() == b"null"
    }

    pub fn is_object(self) -> bool {
        self.kind() == ValueKind::Container(Container::Object)
    }

    pub fn is_array(self) -> bool {
        self.kind() == ValueKind::Container(Container::Array)
    }

    /// A scalar or an empty container.
    pub fn is_leaf(self) -> bool {
        self.node().next as usize == self.index + 1
    }

    /// For a string, the span between its quotes.
    pub fn string_body(self) -> Option<Span> {
        matches!(self.kind(), ValueKind::Scalar(Scalar::String | Scalar::OpenString))
            .then(|| string::body(self.tree.text, self.span(), self.is_closed()))
    }

    /// For a string, its decoded text.
    pub fn string(self) -> Option<Cow<'a, [u8]>> {
        self.string_body().map(|_| string::text_of(self.tree.text, self.span(), self.is_closed()))
    }

    pub fn key_span(self) -> Option<Span> {
        Some(self.node().key()).filter(|key| !key.is_empty())
    }

    pub fn key(self) -> Option<Cow<'a, [u8]>> {
        self.key_span().map(|key| string::text_of(self.tree.text, key, true))
    }

    /// The key as it is written, without its quotes; empty if there is none. Cheaper than [`Self::key`].
    #[inline]
    pub fn plain_key(self) -> &'a [u8] {
        match self.node().key().of(self.tree.text) {
            [b'"' | b'\'', name @ .., _] => name,
            name => name,
        }
    }

    /// Whether the key is written so. No API escapes the letters of its own keys.
    #[inline]
    pub fn has_key(self, key: &str) -> bool {
        matches!(self.node().key().len().wrapping_sub(key.len()), 0 | 2) && self.plain_key() == key.as_bytes()
    }

    pub fn parent(self) -> Option<Self> {
        let index = self.node().parent as usize;
        (index != self.index).then_some(Self { index, ..self })
    }

    /// An array's items or an object's members, duplicates included.
    pub fn children(self) -> impl Iterator<Item = Self> + use<'a> {
        self.tree.nodes.children(self.index as u32).map(move |index| Self { index: index as usize, ..self })
    }

    /// The member named `key`; of duplicates the last, as most parsers choose.
    pub fn get(self, key: &str) -> Option<Self> {
        self.children().filter(|child| child.key().is_some_and(|name| *name == *key.as_bytes())).last()
    }

    /// Follows a JSON Pointer from this value. As a token of it, `-` is an array's last item.
    pub fn at_pointer(self, pointer: &str) -> Option<Self> {
        let start = (pointer.is_empty() || pointer.starts_with('/')).then_some(self)?;
        pointer_tokens(pointer).try_fold(start, |value, token| match &*token {
            "-" if value.is_array() => value.children().last(),
            index if value.is_array() => value.children().nth(pointer_index(index)?),
            key => value.get(key),
        })
    }

    /// The JSON Pointer from the root. Costs time in proportion to the depth.
    pub fn pointer(self) -> String {
        let mut pointer = String::new();
        for index in self.tree.nodes.path(self.index as u32) {
            let value = Self { index: index as usize, ..self };
            let token = value.key().unwrap_or_else(|| value.node().rank.to_string().into_bytes().into());
            push_pointer_token(&mut pointer, &token);
        }
        pointer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_found_by_pointer_and_know_theirs() {
        let text = br#"x {"a": 1, "b/c": [[], {"d": "\u00e9"}], "a": 2} y"#;
        let tree = Tree::parse(text, Span::new(1, text.len() - 1)).unwrap();
        let root = tree.root().unwrap();
        let found = root.at_pointer("/b~1c/1/d").unwrap();
        assert_eq!(found.string().unwrap(), "é".as_bytes());
        assert_eq!(found.pointer(), "/b~1c/1/d");
        assert_eq!(root.get("a").unwrap().spelling(), b"2");
        assert_eq!(tree.values().filter(|value| value.is_leaf()).count(), 4);
    }
}
