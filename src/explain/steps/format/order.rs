//! Members put in another order, with the whitespace between them left where it is.

use bstr::ByteSlice;
use bytes::Bytes;

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Effect, Traits, Transform};
use std::borrow::Cow;

use super::each_value;
use crate::explain::evidence::head;
use crate::json::{Container, Scalar, Visitor, keys_of, string};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// By code point. Duplicates stay.
    Sorted,
    /// As in a map that remembers insertion: a key's first place, with its last value.
    Inserted,
    /// The same, but array indexes come first, by value.
    JavaScript,
}

/// Each level of unordered objects moves the text once more. This many times its size may be moved.
const MOVES: usize = 64;

struct Member<'t> {
    key: Cow<'t, [u8]>,
    span: Span,
}

struct Orderer<'t> {
    text: &'t [u8],
    order: Order,
    /// The same length as `text` throughout, so spans stay true. A dropped member leaves spaces.
    out: Option<Vec<u8>>,
    /// For each open container, where its members start; `None` for an array.
    open: Vec<Option<usize>>,
    members: Vec<Member<'t>>,
    allowance: usize,
    dropped: bool,
}

fn array_index(key: &[u8]) -> Option<u32> {
    let is_canonical = matches!(key, [b'0'] | [b'1'..=b'9', ..]);
    is_canonical.then(|| str::from_utf8(key).ok()?.parse().ok()).flatten().filter(|&index| index < u32::MAX)
}

impl Order {
    /// The members to keep, in their new order. `None` if nothing changes.
    fn arrange(self, members: &[Member]) -> Option<Vec<usize>> {
        let mut indexes: Vec<usize> = (0..members.len()).collect();
        indexes.sort_by_key(|&index| &members[index].key);
        if self != Self::Sorted {
            let same_keys = indexes.chunk_by(|&left, &right| members[left].key == members[right].key);
            let mut winners: Vec<(usize, usize)> =
                same_keys.map(|same| (same[0], same[same.len() - 1])).collect();
            let number = |index: usize| array_index(&members[index].key).filter(|_| self == Self::JavaScript);
            winners.sort_by_key(|&(first, _)| (number(first).unwrap_or(u32::MAX), first));
            indexes = winners.into_iter().map(|(_, last)| last).collect();
        }
        (!indexes.iter().copied().eq(0..members.len())).then_some(indexes)
    }
}

impl Orderer<'_> {
    fn end_value(&mut self, end: usize) {
        if let (Some(Some(_)), Some(member)) = (self.open.last(), self.members.last_mut()) {
            member.span.end = end;
        }
    }

    fn rearrange(&mut self, first: usize) {
        let members = &self.members[first..];
        let [head, .., last] = members else { return };
        let Some(indexes) = self.order.arrange(members) else { return };
        let whole = Span::new(head.span.start, last.span.end);
        self.allowance = self.allowance.saturating_sub(whole.len());
        if self.allowance == 0 {
            return;
        }
        let out = self.out.get_or_insert_with(|| self.text.to_vec());
        let mut arranged = Vec::with_capacity(whole.len());
        for (place, &index) in indexes.iter().enumerate() {
            if place > 0 {
                arranged.extend_from_slice(&out[members[place - 1].span.end..members[place].span.start]);
            }
            arranged.extend_from_slice(members[index].span.of(out));
        }
        self.dropped |= indexes.len() < members.len();
        arranged.resize(whole.len(), b' ');
        out[whole.start..whole.end].copy_from_slice(&arranged);
    }
}

impl Visitor for Orderer<'_> {
    fn open(&mut self, container: Container, _at: usize) {
        self.open.push((container == Container::Object).then_some(self.members.len()));
    }

    fn close(&mut self, end: usize) {
        if let Some(Some(first)) = self.open.pop() {
            self.rearrange(first);
            self.members.truncate(first);
        }
        self.end_value(end);
    }

    fn key(&mut self, span: Span) {
        self.members.push(Member { key: string::decode(&self.text[span.start + 1..span.end - 1]), span });
    }

    fn scalar(&mut self, _scalar: Scalar, span: Span) {
        self.end_value(span.end);
    }
}

fn orderer(text: &[u8], order: Order) -> Orderer<'_> {
    let allowance = text.len() * MOVES;
    Orderer { text, order, out: None, open: Vec::new(), members: Vec::new(), allowance, dropped: false }
}

/// The text in that order, and whether a duplicate was dropped.
pub fn ordered(text: &Bytes, order: Order) -> Option<(Bytes, bool)> {
    let mut orderer = orderer(text, order);
    each_value(text, &mut orderer, |_| {})?;
    (orderer.allowance > 0).then(|| (orderer.out.map_or(text.clone(), Bytes::from), orderer.dropped))
}

/// Whether the keys are sorted as far as `text` can be read.
fn looks_sorted(text: &[u8]) -> bool {
    let mut orderer = orderer(head(text), Order::Sorted);
    each_value(head(text), &mut orderer, |_| {});
    let mut ends: Vec<usize> = orderer.open.iter().flatten().copied().collect();
    ends.push(orderer.members.len());
    let is_sorted = |ends: &[usize]| orderer.members[ends[0]..ends[1]].is_sorted_by_key(|member| &member.key);
    orderer.out.is_none() && ends.windows(2).all(is_sorted)
}

/// Whether `goal`, in whatever syntax, still begins with a key of `now` that sorting would have moved back.
fn keeps_order(now: &[u8], goal: &[u8]) -> bool {
    let keys = || keys_of(now, now.find_byte(b'{').unwrap_or(0));
    let is_quoted = |at: usize, key: &[u8]| {
        matches!(goal[..at], [.., b'"' | b'\''])
            && matches!(goal[at + key.len()..], [b'"' | b'\'' | b'\\', ..])
    };
    let place = |key: Option<&[u8]>| key.and_then(|key| goal.find_iter(key).find(|&at| is_quoted(at, key)));
    let is_plain = keys().all(|key| key.is_ascii() && !key.contains(&b'\\'));
    is_plain && place(keys().next()).zip(place(keys().min())).is_some_and(|(first, least)| first < least)
}

#[derive(Debug)]
struct SortKeys;

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    // Damage done to keys after sorting, such as mojibake, can leave them out of order.
    if (looks_sorted(pair.goal) || !pair.goal_sample.is_ascii())
        && !(pair.is_large() && (looks_sorted(pair.now) || !looks_sorted(pair.goal)))
        && !(head(pair.now).len() == pair.now.len() && keeps_order(pair.now, head(pair.goal)))
    {
        moves.next(Odds::Usual, SortKeys);
    }
}

impl Transform for SortKeys {
    fn name(&self) -> &'static str {
        "sort-keys"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        Some(ordered(text, Order::Sorted)?.0)
    }

    fn traits(&self) -> Traits {
        Traits { effect: Effect::Layout, ..Traits::default() }
    }

    fn detail(&self) -> String {
        "keys sorted".into()
    }

    fn cause(&self) -> &'static str {
        "jq -S, Python's sort_keys, or a Go or Rust map"
    }
}
