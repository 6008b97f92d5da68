//! Places in the raw file. A plain `usize` or [`Span`] counts in some view's text, and a
//! [`View`](super::View) turns one kind into the other.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Span, grouped};

/// An offset in the raw file. It displays as `1,024`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct RawOffset(pub usize);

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
        Self { start: RawOffset(span.start), end: RawOffset(span.end) }
    }

    /// For code whose text is the raw bytes themselves, such as the hexdump.
    pub fn as_span(self) -> Span {
        Span::new(self.start.0, self.end.0)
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
