use serde::{Serialize, Serializer};

/// A half-open range of the bytes of some text. The start never exceeds the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        debug_assert!(start <= end, "backward span {start}..{end}");
        Self { start, end: end.max(start) }
    }

    /// The empty span between two bytes.
    pub fn at(offset: usize) -> Self {
        Self::new(offset, offset)
    }

    pub fn sized(start: usize, length: usize) -> Self {
        Self::new(start, start + length)
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn contains(self, offset: usize) -> bool {
        self.start <= offset && offset < self.end
    }

    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn shifted(self, by: usize) -> Self {
        Self::new(self.start + by, self.end + by)
    }

    /// The bytes of `text` under this span, clamped to its length.
    pub fn of(self, text: &[u8]) -> &[u8] {
        &text[self.start.min(text.len())..self.end.min(text.len())]
    }

    /// This span without the ASCII whitespace at either end.
    pub fn trimmed(self, text: &[u8]) -> Self {
        let bytes = self.of(text);
        let rest = bytes.trim_ascii_start();
        Self::sized(self.start + bytes.len() - rest.len(), rest.trim_ascii_end().len())
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}–{}", super::grouped(self.start), super::grouped(self.end))
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.start, self.end].serialize(serializer)
    }
}

/// One of the two files of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    A,
    B,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::A, Self::B];

    pub fn other(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::B => Self::A,
        }
    }

    pub fn index(self) -> usize {
        self as usize
    }
}

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["A", "B"][self.index()])
    }
}
