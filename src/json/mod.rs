//! Our span-aware JSON scanner. It is iterative and builds no tree unless asked.

pub mod digest;
pub mod items;
mod members;
mod nodes;
pub mod number;
pub mod ordinary;
mod place;
mod quotes;
pub mod readings;
pub mod strict;
pub mod string;
pub mod syntax;
pub mod tolerant;
mod tree;

pub use members::keys_of;
pub use nodes::{Node, Nodes, ValueKind};
pub use place::{Place, pointer_index, pointer_tokens, push_pointer_token};
pub use quotes::{Quotes, squeezed, unopened_closers};
pub use tree::{Tree, Value};

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Object,
    Array,
}

impl Container {
    pub fn closer(self) -> u8 {
        match self {
            Self::Object => b'}',
            Self::Array => b']',
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Array => "array",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// Its span includes the quotes.
    String,
    Number,
    True,
    False,
    Null,
    /// Tolerant reading only: a string whose closing quote never came.
    OpenString,
    /// Tolerant reading only: unquoted text that is no JSON value, such as `NaN`, `00417` or `tr`.
    Bare,
}

/// Tolerant reading only: what stands in a document but is no value of it, or is not certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aside {
    Comment,
    /// A comment where an item could stand. It may say, in words that are not known, that some are left out.
    UnclearComment,
    /// Dots that stand for something left out.
    Omission,
    /// Text that belongs to no value.
    Junk,
    /// A key with no colon, which may as well be a value with no key.
    LoneKey,
    /// The gap after a key and its colon.
    MissingValue,
    /// A quote or bracket that could be read in another way.
    Guess,
}

/// Receives a document's parts in text order.
pub trait Visitor {
    fn open(&mut self, _container: Container, _at: usize) {}
    /// `end` is just past the closing bracket.
    fn close(&mut self, _end: usize) {}
    /// The span includes the quotes.
    fn key(&mut self, _span: Span) {}
    fn scalar(&mut self, _scalar: Scalar, _span: Span) {}
    fn aside(&mut self, _aside: Aside, _span: Span) {}
    /// Takes the container at `start` if it is valid, and returns its end. Otherwise it takes nothing.
    /// A visitor that looks only for trouble can pass over it.
    fn try_container(&mut self, text: &[u8], start: usize) -> Result<usize, strict::Stop>
    where
        Self: Sized,
    {
        strict::value(text, start, &mut ())?;
        strict::value(text, start, self)
    }
}

impl Visitor for () {
    fn try_container(&mut self, text: &[u8], start: usize) -> Result<usize, strict::Stop> {
        strict::value(text, start, self)
    }
}

pub fn is_whitespace(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
}

/// The first offset at or after `at` that is not JSON whitespace.
#[inline]
pub fn skip_whitespace(text: &[u8], mut at: usize) -> usize {
    while text.get(at).is_some_and(|&byte| byte <= b' ' && is_whitespace(byte)) {
        at += 1;
    }
    at
}
