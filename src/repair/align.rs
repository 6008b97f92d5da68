//! Gives each leaf of either side its status, by structure.

use std::borrow::Cow;
use std::collections::VecDeque;

use foldhash::HashMap;

use super::Status;
use super::items::Sides;
use super::leaf::{has_no_valid_part, judge};
use super::outline::{Id, NodeKind, Outline, fingerprint};
use crate::json::Container;

/// Comparing larger values byte for byte would take quadratic time where they nest deeply.
const COMPARED_WHOLE: usize = 2048;

/// A leaf and what stands for it on the other side, which may be a container.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub status: Status,
    pub original: Option<Id>,
    pub repaired: Option<Id>,
}

/// The entries of the repair's leaves in text order, and then those of the original's other leaves.
/// `root` is the document of the original that the repair stands for.
/// Also says whether some list was too long to pair by likeness.
pub fn align(sides: Sides, root: Option<Id>) -> (Vec<Entry>, bool) {
    let mut aligner = Aligner {
        sides,
        traced: vec![None; sides.repaired.ids().len()],
        accounted: vec![false; sides.original.ids().len()],
        mismatched: Vec::new(),
    };
    let is_by_position = aligner.descend(root);
    aligner.find_moves();
    (aligner.entries(), is_by_position)
}

struct Aligner<'a> {
    sides: Sides<'a>,
    /// For each node of the repair, its status and its source.
    traced: Vec<Option<(Status, Id)>>,
    /// For each node of the original, whether it is some node's source.
    accounted: Vec<bool>,
    /// Unequal values in the same place. They count as altered unless one turns out to have moved.
    mismatched: Vec<(Id, Id)>,
}

impl Aligner<'_> {
    fn trace(&mut self, status: Status, a: Id, b: Id) {
        self.traced[b as usize] = Some((status, a));
        self.accounted[a as usize] = true;
    }

    fn descend(&mut self, root: Option<Id>) -> bool {
        let mut is_by_position = false;
        let Sides { original, repaired } = self.sides;
        let mut pending: Vec<(Id, Id)> = root.map(|root| (root, 0)).into_iter().collect();
        let (mut in_a, mut in_b) = (Vec::new(), Vec::new());
        while let Some((a, b)) = pending.pop() {
            if self.trace_copy(a, b) {
                continue;
            }
            let (node, kind) = (original.node(a), repaired.node(b).kind);
            match (original.is_leaf(a), repaired.is_leaf(b)) {
                (true, true) => match judge(original, a, repaired, b) {
                    Status::Altered if original.key(a).is_none() => self.mismatched.push((a, b)),
                    status => self.trace(status, a, b),
                },
                _ if node.kind != kind => self.mismatched.push((a, b)),
                (true, false) => self.trace(if node.cut { Status::Extended } else { Status::Altered }, a, b),
                (false, true) => {
                    self.trace(if node.cut { Status::Unfinished } else { Status::Altered }, a, b)
                }
                (false, false) => {
                    let first = pending.len();
                    in_a.clear();
                    in_a.extend(original.children(a));
                    in_b.clear();
                    in_b.extend(repaired.children(b));
                    if kind == NodeKind::Container(Container::Array) {
                        is_by_position |= self.sides.pair_items(&in_a, &in_b, &mut pending);
                    } else {
                        pair_members(self.sides, &in_a, &in_b, &mut pending);
                    }
                    // Text order is much kinder to the cache.
                    pending[first..].reverse();
                }
            }
        }
        is_by_position
    }

    /// Traces all of a small value at once if the repair has the very same bytes, as it mostly does.
    fn trace_copy(&mut self, a: Id, b: Id) -> bool {
        let Sides { original, repaired } = self.sides;
        let (before, after) = (original.node(a), repaired.node(b));
        let is_copy = before.print == after.print
            && !before.cut
            && before.span.len() <= COMPARED_WHOLE
            && before.next - a == after.next - b
            && original.spelling(a) == repaired.spelling(b);
        if is_copy {
            for leaf in (b..after.next).filter(|&id| repaired.is_leaf(id)) {
                self.trace(Status::Kept, leaf - b + a, leaf);
            }
        }
        is_copy
    }

    fn is_untraced_leaf(&self, b: Id) -> bool {
        self.traced[b as usize].is_none() && self.sides.repaired.is_leaf(b)
    }

    fn is_unaccounted_leaf(&self, a: Id) -> bool {
        !self.accounted[a as usize] && self.sides.original.is_leaf(a)
    }

    /// Only a leaf that is gone from its place can have moved, and it keeps its key. A copy of a
    /// value that is still there is an invention.
    fn find_moves(&mut self) {
        let Sides { original, repaired } = self.sides;
        let gone: Vec<Id> = original.ids().filter(|&a| self.is_unaccounted_leaf(a)).collect();
        if gone.is_empty() {
            return;
        }
        let new: Vec<Id> = repaired.ids().filter(|&b| self.is_untraced_leaf(b)).collect();
        let with_key = |outline: &Outline, id| Some(fingerprint((outline.key(id), outline.node(id).print)));
        let keyless = |outline: &Outline, id| outline.key(id).is_none().then_some(outline.node(id).print);
        let any = |outline: &Outline, id| Some(outline.node(id).print);
        self.pair_moved(&gone, with_key, &new, with_key);
        self.pair_moved(&gone, keyless, &new, any);
        self.pair_moved(&gone, any, &new, keyless);
    }

    fn pair_moved(
        &mut self,
        gone: &[Id],
        print_of_gone: impl Fn(&Outline, Id) -> Option<u64>,
        new: &[Id],
        print_of_new: impl Fn(&Outline, Id) -> Option<u64>,
    ) {
        let Sides { original, repaired } = self.sides;
        let wanted = new.iter().filter(|&&b| self.is_untraced_leaf(b));
        let mut sources: HashMap<u64, VecDeque<Id>> =
            wanted.filter_map(|&b| Some((print_of_new(repaired, b)?, VecDeque::new()))).collect();
        for &a in gone.iter().filter(|&&a| self.is_unaccounted_leaf(a)) {
            if let Some(queue) = print_of_gone(original, a).and_then(|print| sources.get_mut(&print)) {
                queue.push_back(a);
            }
        }
        for &b in new {
            let print = self.is_untraced_leaf(b).then(|| print_of_new(repaired, b)).flatten();
            let source = print.and_then(|print| sources.get_mut(&print)?.pop_front());
            if let Some(a) = source.filter(|&a| original.meaning(a).equals(&repaired.meaning(b))) {
                self.trace(Status::Moved, a, b);
            }
        }
    }

    fn entries(mut self) -> Vec<Entry> {
        let Sides { original, repaired } = self.sides;
        for (a, b) in std::mem::take(&mut self.mismatched) {
            let is_free = !self.accounted[a as usize] && self.traced[b as usize].is_none();
            if is_free && (original.is_leaf(a) || repaired.is_leaf(b)) {
                self.trace(Status::Altered, a, b);
            }
        }
        let present = repaired.ids().filter_map(|b| {
            let (status, original) = match self.traced[b as usize] {
                Some((status, a)) => (status, Some(a)),
                None => (repaired.is_leaf(b).then_some(Status::Invented)?, None),
            };
            Some(Entry { status, original, repaired: Some(b) })
        });
        let absent = original.ids().filter(|&a| self.is_unaccounted_leaf(a)).map(|a| {
            let status = if has_no_valid_part(original, a) { Status::Unfinished } else { Status::Dropped };
            Entry { status, original: Some(a), repaired: None }
        });
        let mut entries = Vec::with_capacity(repaired.ids().len());
        entries.extend(present.chain(absent));
        entries
    }
}

/// Pairs members by key. Those that share a key are paired like the items of a list.
pub fn pair_members(sides: Sides, a: &[Id], b: &[Id], pairs: &mut Vec<(Id, Id)>) {
    let Sides { original, repaired } = sides;
    let same_key = |(&a, &b): (&Id, &Id)| {
        original.key_spelling(a) == repaired.key_spelling(b) || original.key(a) == repaired.key(b)
    };
    if a.len() == b.len() && a.iter().zip(b).all(same_key) {
        return pairs.extend(a.iter().copied().zip(b.iter().copied()));
    }
    let (a, b) = (by_key(original, a), by_key(repaired, b));
    let mut groups_b = b.chunk_by(|left, right| left.0 == right.0).peekable();
    for group in a.chunk_by(|left, right| left.0 == right.0) {
        while groups_b.next_if(|other| other[0].0 < group[0].0).is_some() {}
        match (group, groups_b.next_if(|other| other[0].0 == group[0].0)) {
            (_, None) => {}
            (_, Some(other)) if group.len() == other.len() => {
                pairs.extend(group.iter().zip(other).map(|(a, b)| (a.1, b.1)));
            }
            (_, Some(other)) => {
                // Backwards, since most parsers keep the last of duplicates.
                let ids = |group: &[Keyed]| group.iter().rev().map(|member| member.1).collect::<Vec<_>>();
                sides.pair_items(&ids(group), &ids(other), pairs);
            }
        }
    }
}

type Keyed<'a> = (Cow<'a, [u8]>, Id);

fn by_key<'a>(outline: &'a Outline, members: &[Id]) -> Vec<Keyed<'a>> {
    let mut keyed: Vec<Keyed> = members.iter().filter_map(|&id| Some((outline.key(id)?, id))).collect();
    keyed.sort_unstable();
    keyed
}
