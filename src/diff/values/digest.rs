//! A 128-bit digest of what a value means, so that key order can be ignored without a tree.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::RandomState;

use crate::json::{Container, Scalar, Visitor, number, strict, string};
use crate::source::Span;

type Digest = [u64; 2];

/// Seeded afresh in each process, so no file can be written to collide with another.
#[derive(Default)]
pub struct Digester([RandomState; 2]);

impl Digester {
    /// The digest of the value at `start`, and the offset past it.
    pub fn value(&self, text: &[u8], start: usize) -> Option<(Digest, usize)> {
        let mut reader =
            Reader { digester: self, text, open: Vec::new(), members: Vec::new(), result: [0, 0] };
        let end = strict::value(text, start, &mut reader).ok()?;
        Some((reader.result, end))
    }

    fn of(&self, content: impl Hash) -> Digest {
        self.0.each_ref().map(|state| state.hash_one(&content))
    }
}

enum Open {
    /// The digest of the items so far.
    Array(Digest),
    /// Where its members start in the shared list.
    Object(usize),
}

struct Reader<'t> {
    digester: &'t Digester,
    text: &'t [u8],
    open: Vec<Open>,
    /// Keys and values of all open objects.
    members: Vec<(Digest, Digest)>,
    result: Digest,
}

impl Reader<'_> {
    fn finish_value(&mut self, value: Digest) {
        match (self.open.last_mut(), self.members.last_mut()) {
            (Some(Open::Array(items)), _) => *items = self.digester.of((b',', *items, value)),
            (Some(Open::Object(_)), Some(member)) => member.1 = value,
            _ => self.result = value,
        }
    }
}

impl Visitor for Reader<'_> {
    fn open(&mut self, container: Container, _at: usize) {
        self.open.push(match container {
            Container::Array => Open::Array([0, 0]),
            Container::Object => Open::Object(self.members.len()),
        });
    }

    fn close(&mut self, _end: usize) {
        let value = match self.open.pop() {
            Some(Open::Array(items)) => items,
            Some(Open::Object(first)) => {
                // The sort is stable, so of duplicates the last is still last.
                self.members[first..].sort_by_key(|member| member.0);
                let winners = self.members[first..].chunk_by(|left, right| left.0 == right.0);
                let value =
                    winners.fold([1, 1], |all, same_key| self.digester.of((b':', all, same_key.last())));
                self.members.truncate(first);
                value
            }
            None => return,
        };
        self.finish_value(value);
    }

    fn key(&mut self, span: Span) {
        self.members.push((self.digester.of(string::decode(span.of(self.text))), [0, 0]));
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        let spelling = span.of(self.text);
        self.finish_value(match scalar {
            Scalar::Number => self.digester.of(number::canonical(spelling).as_slice()),
            _ => self.digester.of(&*string::decode(spelling)),
        });
    }
}
