//! Aligns two lists of items, such as the turns of two runs.

use foldhash::{HashMap, HashSet};

use super::anchors::longest_rising;
use crate::json::digest::ValueDigest;

/// Between anchors, items are matched this many at a time, which bounds the work for each.
const WINDOW: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    /// Items of one kind go together though they differ.
    pub kind: u64,
    pub content: ValueDigest,
}

/// Indexes into `a` and `b`, in order. Each item is in one pair.
pub type ItemPair = [Option<usize>; 2];

pub fn align_items(a: &[Item], b: &[Item]) -> Vec<ItemPair> {
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let tail = a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (a_end, b_end) = (a.len() - tail, b.len() - tail);
    let mut pairs: Vec<ItemPair> = Vec::with_capacity(a.len().max(b.len()));
    pairs.extend((0..head).map(|index| [Some(index), Some(index)]));
    // A short middle is matched best as a whole, since one moved item would mislead as an anchor.
    let is_long = (a_end - head).max(b_end - head) > WINDOW;
    let anchors = if is_long { unique_matches(&a[head..a_end], &b[head..b_end]) } else { Vec::new() };
    let anchors = anchors.into_iter().map(|(in_a, in_b)| (head + in_a, head + in_b));
    let mut at = (head, head);
    for (in_a, in_b) in anchors.chain((0..tail).map(|index| (a_end + index, b_end + index))) {
        align_stretch(&a[..in_a], &b[..in_b], at, &mut pairs);
        pairs.push([Some(in_a), Some(in_b)]);
        at = (in_a + 1, in_b + 1);
    }
    align_stretch(a, b, at, &mut pairs);
    pairs
}

/// Whether a stretch of unequal pairs fills a window, while both sides have an item left without its equal.
pub fn has_missed_twins(a: &[Item], b: &[Item], pairs: &[ItemPair]) -> bool {
    let is_equal = |&[in_a, in_b]: &ItemPair| in_a.map(|at| a[at]) == in_b.map(|at| b[at]);
    if pairs.split(is_equal).all(|stretch| stretch.len() < WINDOW) {
        return false;
    }
    let unequal = || pairs.iter().filter(|pair| !is_equal(pair));
    let left_in_a: HashSet<ValueDigest> = unequal().filter_map(|pair| Some(a[pair[0]?].content)).collect();
    unequal().filter_map(|pair| pair[1]).any(|at| left_in_a.contains(&b[at].content))
}

/// The items that each side has exactly once, as many as are in the same order on both.
fn unique_matches(a: &[Item], b: &[Item]) -> Vec<(usize, usize)> {
    /// The index that stands for more than one.
    const MANY: usize = usize::MAX;
    let mut places: HashMap<ValueDigest, [Option<usize>; 2]> =
        HashMap::with_capacity_and_hasher(a.len(), Default::default());
    for (side, items) in [a, b].into_iter().enumerate() {
        for (index, item) in items.iter().enumerate() {
            let place = &mut places.entry(item.content).or_default()[side];
            *place = Some(place.map_or(index, |_| MANY));
        }
    }
    let unique = |item: &Item| match places.get(&item.content)? {
        &[Some(in_a), Some(in_b)] if in_a != MANY && in_b != MANY => Some((in_a, in_b)),
        _ => None,
    };
    longest_rising(&a.iter().filter_map(unique).collect::<Vec<_>>())
}

/// Aligns what is left of `a` and `b` from `at`.
fn align_stretch(a: &[Item], b: &[Item], (mut in_a, mut in_b): (usize, usize), pairs: &mut Vec<ItemPair>) {
    while in_a < a.len() || in_b < b.len() {
        if a.get(in_a) == b.get(in_b) {
            pairs.push([Some(in_a), Some(in_b)]);
            (in_a, in_b) = (in_a + 1, in_b + 1);
            continue;
        }
        let (a_end, b_end) = (a.len().min(in_a + WINDOW), b.len().min(in_b + WINDOW));
        let is_last = (a_end, b_end) == (a.len(), b.len());
        // The end of a window is matched without knowing what follows, so only its first half is kept.
        let kept = if is_last { usize::MAX } else { WINDOW / 2 };
        for [takes_a, takes_b] in best_steps(&a[in_a..a_end], &b[in_b..b_end]).into_iter().take(kept) {
            pairs.push([takes_a.then_some(in_a), takes_b.then_some(in_b)]);
            (in_a, in_b) = (in_a + usize::from(takes_a), in_b + usize::from(takes_b));
        }
    }
}

/// The alignment with the most equal items, then the most of one kind, then the most pairs. Each step
/// says whether it takes an item of `a`, and one of `b`.
fn best_steps(a: &[Item], b: &[Item]) -> Vec<[bool; 2]> {
    let worth =
        |a: &Item, b: &Item| 1 + 3 * u16::from(a.kind == b.kind) + 5 * u16::from(a.content == b.content);
    let width = b.len() + 1;
    // For each two positions, the best score of what follows them.
    let mut best = vec![0_u16; (a.len() + 1) * width];
    for (row, one) in a.iter().enumerate().rev() {
        for (column, other) in b.iter().enumerate().rev() {
            let at = row * width + column;
            best[at] = (best[at + width + 1] + worth(one, other)).max(best[at + width]).max(best[at + 1]);
        }
    }
    let (mut row, mut column, mut steps) = (0, 0, Vec::new());
    while row < a.len() || column < b.len() {
        let at = row * width + column;
        let step = match (a.get(row), b.get(column)) {
            (Some(one), Some(other)) if best[at] == best[at + width + 1] + worth(one, other) => [true, true],
            (Some(_), _) if best[at] == best[at + width] => [true, false],
            _ => [false, true],
        };
        (row, column) = (row + usize::from(step[0]), column + usize::from(step[1]));
        steps.push(step);
    }
    steps
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// A letter's case is its kind.
    fn items(text: &str) -> Vec<Item> {
        text.chars()
            .map(|letter| Item { kind: letter.is_uppercase().into(), content: ValueDigest::of_leaf(letter) })
            .collect()
    }

    fn aligned(a: &str, b: &str) -> [String; 2] {
        let pairs = align_items(&items(a), &items(b));
        [(0, a), (1, b)].map(|(side, text)| {
            pairs.iter().map(|pair| pair[side].map_or('-', |at| text.as_bytes()[at].into())).collect()
        })
    }

    #[test]
    fn equal_items_pair_first_and_then_those_of_one_kind() {
        assert_eq!(aligned("aBcD", "aXyBcD"), ["a--BcD", "aXyBcD"]);
        assert_eq!(aligned("aBcD", "axYcZ"), ["a-BcD", "axYcZ"]);
        assert_eq!(aligned("aB", "aBcD"), ["aB--", "aBcD"]);
    }

    #[test]
    fn an_insertion_longer_than_a_window_is_crossed() {
        let numbered = |range: std::ops::Range<usize>| {
            range.map(|number| Item { kind: 0, content: ValueDigest::of_leaf(number) })
        };
        let a: Vec<Item> = numbered(0..500).collect();
        let b: Vec<Item> = numbered(900..901)
            .chain(numbered(1..100))
            .chain(numbered(1000..1300))
            .chain(numbered(100..499))
            .collect();
        let equal = align_items(&a, &b)
            .into_iter()
            .filter(|pair| matches!(*pair, [Some(x), Some(y)] if a[x] == b[y]));
        assert_eq!(equal.count(), 498);
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn each_item_is_in_one_pair_and_in_order(a in "[a-dA-D]{0,150}", b in "[a-dA-D]{0,150}") {
            prop_assert_eq!(aligned(&a, &b).map(|side| side.replace('-', "")), [a, b]);
        }
    }
}
