//! Places in the raw file. A plain `usize` or [`Span`] counts in some view's text, and a
//! [`View`](super::View) turns one kind into the other.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Span, grouped};

/// An offset in the raw file. It displays as `1,024`.
///
/// No byte of the file stands for one character of a compressed body. Each of those is at the body's first
/// byte, and also carries its place in the unpacked text, so that a caret or a cursor can return to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RawOffset(pub usize, InBody);

/// All zero outside a packed body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct InBody {
    packed_length: u32,
    offset: u32,
}

impl RawOffset {
    pub fn at(offset: usize) -> Self {
        Self(offset, InBody::default())
    }

    /// The place of `offset` in the text that the raw bytes `packed` unpack to.
    pub(super) fn in_body(packed: Span, offset: usize) -> Self {
        let narrow = |number| u32::try_from(number).unwrap_or(u32::MAX);
        Self(packed.start, InBody { packed_length: narrow(packed.len()), offset: narrow(offset) })
    }

    pub fn offset_in_body(self) -> Option<usize> {
        (self.1.packed_length > 0).then_some(self.1.offset as usize)
    }
}

impl Serialize for RawOffset {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl fmt::Display for RawOffset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&grouped(self.0))
    }
}

/// A half-open range of the raw file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RawSpan {
    pub start: RawOffset,
    pub end: RawOffset,
}

impl RawSpan {
    /// For a span that was found in the raw bytes themselves.
    pub fn from_span(span: Span) -> Self {
        Self { start: RawOffset::at(span.start), end: RawOffset::at(span.end) }
    }

    /// For code whose text is the raw bytes themselves, such as the hexdump.
    pub fn as_span(self) -> Span {
        Span::new(self.start.0, self.end.0 + self.end.1.packed_length as usize)
    }

    pub fn contains(self, offset: RawOffset) -> bool {
        self.start <= offset && offset < self.end
    }
}

impl fmt::Display for RawSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_span().fmt(f)
    }
}

impl Serialize for RawSpan {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_span().serialize(serializer)
    }
}
