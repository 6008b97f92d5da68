//! Pairs the items of two lists in order, so that one dropped or added item shifts no others.

use foldhash::{HashMap, HashSet};

use super::align::pair_members;
use super::outline::{Id, NodeKind, Outline, fingerprint};
use crate::json::Container;

/// Stretches with up to this many possible pairs are aligned by likeness; longer ones are split first.
const WEIGHED: usize = 48 * 48;
/// Long stretches are split where this many items in a row are equal, and failing that where one is.
/// A single equal item proves little in a list of flags or small numbers.
const RUNS: [usize; 3] = [32, 6, 1];
/// A value is likened by this many of its first nodes.
const SKETCHED: u32 = 64;

#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub original: &'a Outline,
    pub repaired: &'a Outline,
}

type Pairs = Vec<(Id, Id)>;

impl Sides<'_> {
    fn alike(self, a: Id, b: Id) -> bool {
        self.original.node(a).print == self.repaired.node(b).print
    }

    /// The children of two containers of one kind, in the order of the original.
    pub fn pair_children(self, a: Id, b: Id) -> Pairs {
        let (in_a, in_b): (Vec<Id>, Vec<Id>) =
            (self.original.children(a).collect(), self.repaired.children(b).collect());
        let mut pairs = Vec::new();
        match self.repaired.node(b).kind {
            NodeKind::Container(Container::Array) => _ = self.pair_items(&in_a, &in_b, &mut pairs),
            _ => pair_members(self, &in_a, &in_b, &mut pairs),
        }
        pairs.sort_unstable();
        pairs
    }

    /// Returns whether a stretch was too long to pair by likeness, and was paired by position.
    pub fn pair_items(self, a: &[Id], b: &[Id], pairs: &mut Pairs) -> bool {
        let first = pairs.len();
        let is_by_position = self.pair_stretch(a, b, &RUNS, pairs);
        if pairs[first..].iter().filter(|&&(a, b)| !self.alike(a, b)).count() > 1 {
            self.part_reordered(first, pairs);
        }
        is_by_position
    }

    fn pair_stretch(self, a: &[Id], b: &[Id], runs: &[usize], pairs: &mut Pairs) -> bool {
        let (mut a, mut b, mut is_by_position) = (a, b, false);
        loop {
            let same = a.iter().zip(b).take_while(|&(&a, &b)| self.alike(a, b)).count();
            pairs.extend(zipped(&a[..same], b));
            (a, b) = (&a[same..], &b[same..]);
            let is_long = a.len().saturating_mul(b.len()) > WEIGHED;
            let Some((&run, shorter)) = runs.split_first().filter(|_| is_long) else {
                self.pair_by_likeness(a, b, pairs);
                return is_by_position || (is_long && !self.is_lone_cut(a));
            };
            let Some((in_a, in_b)) = self.next_run(a, b, run) else {
                return self.pair_stretch(a, b, shorter, pairs) || is_by_position;
            };
            is_by_position |= self.pair_stretch(&a[..in_a], &b[..in_b], shorter, pairs);
            pairs.push((a[in_a], b[in_b]));
            (a, b) = (&a[in_a + 1..], &b[in_b + 1..]);
        }
    }

    /// The nearest place from which `run` items are equal. Reads no further than that place.
    fn next_run(self, a: &[Id], b: &[Id], run: usize) -> Option<(usize, usize)> {
        let print = |outline: &Outline, items: &[Id], at: usize| {
            Some(
                items
                    .get(at..at + run)?
                    .iter()
                    .fold(0, |print, &id| fingerprint((print, outline.node(id).print))),
            )
        };
        let (mut seen_a, mut seen_b) = (HashMap::default(), HashMap::default());
        (0..a.len().max(b.len())).find_map(|at| {
            let (print_a, print_b) = (print(self.original, a, at), print(self.repaired, b, at));
            if print_a.is_some() && print_a == print_b {
                return Some((at, at));
            }
            print_a.map(|print| seen_a.entry(print).or_insert(at));
            print_b.map(|print| seen_b.entry(print).or_insert(at));
            let skipping_a = print_a.and_then(|print| Some((at, *seen_b.get(&print)?)));
            skipping_a.or_else(|| Some((*seen_a.get(&print_b?)?, at)))
        })
    }

    /// What goes on from a cut item stands in its place, however well a later item fits.
    fn is_lone_cut(self, a: &[Id]) -> bool {
        matches!(a, [only] if self.original.node(*only).cut)
    }

    /// The pairing of the greatest total likeness; of equals, the earliest.
    fn pair_by_likeness(self, a: &[Id], b: &[Id], pairs: &mut Pairs) {
        let is_long = a.len().saturating_mul(b.len()) > WEIGHED;
        if self.is_lone_cut(a) || is_long || a.is_empty() || b.is_empty() || a.len() + b.len() == 2 {
            return pairs.extend(zipped(a, b));
        }
        let sketches_a: Vec<Sketch> = a.iter().map(|&id| Sketch::of(self.original, id)).collect();
        let sketches_b: Vec<Sketch> = b.iter().map(|&id| Sketch::of(self.repaired, id)).collect();
        let width = b.len() + 1;
        let mut best = vec![0; (a.len() + 1) * width];
        let paired = |best: &[u32], i: usize, j: usize| {
            best[(i + 1) * width + j + 1] + sketches_a[i].likeness(&sketches_b[j])
        };
        for i in (0..a.len()).rev() {
            for j in (0..b.len()).rev() {
                let skipped = best[(i + 1) * width + j].max(best[i * width + j + 1]);
                best[i * width + j] = paired(&best, i, j).max(skipped);
            }
        }
        let (mut i, mut j) = (0, 0);
        while i < a.len() && j < b.len() {
            if best[i * width + j] == paired(&best, i, j) {
                pairs.push((a[i], b[j]));
                (i, j) = (i + 1, j + 1);
            } else if best[i * width + j] == best[(i + 1) * width + j] {
                i += 1;
            } else {
                j += 1;
            }
        }
    }

    /// Parts the unequal pairs whose items have only changed places, so that they count as moved.
    fn part_reordered(self, first: usize, pairs: &mut Pairs) {
        let (equal, mut unequal): (Pairs, Pairs) = pairs.drain(first..).partition(|&(a, b)| self.alike(a, b));
        let prints_a: HashSet<u64> = unequal.iter().map(|&(a, _)| self.original.node(a).print).collect();
        let prints_b: HashSet<u64> = unequal.iter().map(|&(_, b)| self.repaired.node(b).print).collect();
        unequal.retain(|&(a, b)| {
            !prints_b.contains(&self.original.node(a).print)
                || !prints_a.contains(&self.repaired.node(b).print)
        });
        pairs.extend(equal.into_iter().chain(unequal));
    }

    /// Of `candidates`, the first that is most like `b`.
    pub fn likest(self, candidates: impl Iterator<Item = Id>, b: Id) -> Option<Id> {
        let wanted = Sketch::of(self.repaired, b);
        candidates.min_by_key(|&a| std::cmp::Reverse(Sketch::of(self.original, a).likeness(&wanted)))
    }
}

fn zipped<'a>(a: &'a [Id], b: &'a [Id]) -> impl Iterator<Item = (Id, Id)> + 'a {
    a.iter().copied().zip(b.iter().copied())
}

/// Enough of a value to say in constant time how much it shares with another.
struct Sketch {
    kind: NodeKind,
    print: u64,
    /// One bit for each member, with its key.
    members: [u64; 4],
}

impl Sketch {
    fn of(outline: &Outline, id: Id) -> Self {
        let node = outline.node(id);
        let mut members = [0; 4];
        for inner in id + 1..node.next.min(id + SKETCHED) {
            let bit = fingerprint((outline.key(inner), outline.node(inner).print)) >> 56;
            members[bit as usize / 64] |= 1 << (bit % 64);
        }
        Self { kind: node.kind, print: node.print, members }
    }

    fn likeness(&self, other: &Self) -> u32 {
        let bits = |join: fn(u64, u64) -> u64| -> u32 {
            self.members.iter().zip(other.members).map(|(&a, b)| join(a, b).count_ones()).sum()
        };
        match (self.kind, other.kind) {
            _ if self.print == other.print => 1000,
            (NodeKind::Container(a), NodeKind::Container(b)) if a == b => {
                100 + 800 * bits(|a, b| a & b) / bits(|a, b| a | b).max(1)
            }
            (a, b) if a == b => 60,
            (NodeKind::Scalar(_), NodeKind::Scalar(_)) => 30,
            _ => 10,
        }
    }
}
