//! A 128-bit digest of what a value means, so that values can be compared without a tree.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use foldhash::quality::{FixedState, RandomState};

use super::{Container, Scalar, Visitor, number, skip_whitespace, strict, string};
use crate::source::Span;

static RANDOM: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// Equal for equal values. It holds only within one process, so never store or print it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueDigest {
    /// The same in every run, so it may guide a choice that shows in a report.
    pub stable: u64,
    /// Seeded afresh in each process, so no file can be written to collide with another.
    random: u64,
}

impl ValueDigest {
    pub fn of_leaf(content: impl Hash) -> Self {
        Self { stable: FixedState::default().hash_one(&content), random: RANDOM.hash_one(&content) }
    }

    /// Of this followed by `next`.
    pub fn then(self, next: Self) -> Self {
        Self {
            stable: FixedState::default().hash_one((self.stable, next.stable)),
            random: RANDOM.hash_one((self.random, next.random)),
        }
    }
}

/// The digest of a strictly valid JSON text. Key order, spacing, escapes and the spelling of numbers
/// are ignored, and of duplicate keys the last counts.
pub fn of_document(text: &[u8]) -> Option<ValueDigest> {
    let (digest, end) = of_value(text, 0)?;
    (skip_whitespace(text, end) == text.len()).then_some(digest)
}

/// The digest of the valid value at `start`, and the offset past it.
pub fn of_value(text: &[u8], start: usize) -> Option<(ValueDigest, usize)> {
    let mut reader = Reader { text, folder: DigestFolder::default(), last: None };
    let end = strict::value(text, start, &mut reader).ok()?;
    Some((reader.last?, end))
}

/// Folds digests into those of their containers: items in order, members in any.
#[derive(Default)]
pub struct DigestFolder {
    open: Vec<Level>,
    /// Keys and values of all open containers.
    members: Vec<(ValueDigest, ValueDigest)>,
}

struct Level {
    items: ValueDigest,
    /// Where its members start in the shared list.
    first_member: usize,
    pending_key: Option<ValueDigest>,
}

impl DigestFolder {
    pub fn open(&mut self, container: Container) {
        let items = ValueDigest::of_leaf(container.closer());
        self.open.push(Level { items, first_member: self.members.len(), pending_key: None });
    }

    /// Names the next value that is added.
    pub fn key(&mut self, decoded: &[u8]) {
        if let Some(level) = self.open.last_mut() {
            level.pending_key = Some(ValueDigest::of_leaf(decoded));
        }
    }

    pub fn add(&mut self, value: ValueDigest) {
        let Some(level) = self.open.last_mut() else { return };
        match level.pending_key.take() {
            Some(key) => self.members.push((key, value)),
            None => level.items = level.items.then(value),
        }
    }

    /// The digest of the innermost container, and whether a key stands twice in it.
    pub fn close(&mut self) -> Option<(ValueDigest, bool)> {
        let Level { items: mut digest, first_member, .. } = self.open.pop()?;
        let members = &mut self.members[first_member..];
        // The sort is stable, so of duplicates the last is still last.
        members.sort_by_key(|member| member.0);
        let mut has_duplicates = false;
        for same_key in members.chunk_by(|left, right| left.0 == right.0) {
            let (key, value) = same_key[same_key.len() - 1];
            digest = digest.then(key).then(value);
            has_duplicates |= same_key.len() > 1;
        }
        self.members.truncate(first_member);
        Some((digest, has_duplicates))
    }
}

struct Reader<'t> {
    text: &'t [u8],
    folder: DigestFolder,
    last: Option<ValueDigest>,
}

impl Reader<'_> {
    fn finish_value(&mut self, value: ValueDigest) {
        self.folder.add(value);
        self.last = Some(value);
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, container: Container, _at: usize) {
        self.folder.open(container);
    }

    fn close(&mut self, _end: usize) {
        if let Some((value, _)) = self.folder.close() {
            self.finish_value(value);
        }
    }

    fn key(&mut self, span: Span) {
        self.folder.key(&string::decode(span.of(self.text)));
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        let spelling = span.of(self.text);
        self.finish_value(match scalar {
            Scalar::Number => ValueDigest::of_leaf(number::canonical(spelling).as_slice()),
            _ => ValueDigest::of_leaf(&*string::decode(spelling)),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_value_counts() {
        let of = |text: &str| of_document(text.as_bytes());
        assert!(of("{}").is_some());
        assert_eq!(of(r#"{"a":1.0,"b":["\u00e9"]}"#), of(" {\"b\": [\"é\"],\n\"\\u0061\": 1}\n"));
        let different = ["{}", "[]", "[[]]", r#"{"a":1}"#, r#"["a",1]"#, r#"[1,"a"]"#, "1", r#""1""#];
        let digests: std::collections::HashSet<_> = different.into_iter().filter_map(of).collect();
        assert_eq!(digests.len(), different.len());
        assert_eq!(["", "{} {}", "[1,]", "{'a':1}"].map(of), [None; 4]);
    }
}
