//! The search. It works from both ends: steps are applied to the original, and noise is peeled off the
//! result, until the two meet. Both files are tried as the original.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;

use super::evidence::{Move, Moves, Unexplained, head};
use super::step::Transform;
use super::{Explanation, finish, partial, steps};
use crate::diff::common_prefix;
use crate::source::{Cancel, Cancelled, Limit, LimitsMet, Side};

const LONGEST_CHAIN: usize = 8;
/// The bytes that the search for any chain may handle, besides a multiple of the input.
const CLOSEST_ALLOWANCE: usize = 1 << 20;
/// The bytes that the search for a shorter one may handle, likewise.
const SHORTEST_ALLOWANCE: usize = 1 << 20;
/// Larger pairs keep the first chain that is proven.
const LARGEST_SHORTENED: usize = 1 << 20;
/// What trying a step costs however short the texts are.
const OVERHEAD: usize = 1024;
/// A true step may bring the texts no closer, as indenting does before the lines are joined. A chain
/// with more of them is a wild guess.
const MOST_STALLS: usize = 1;

/// A chain with a hole in the middle: `now` has yet to become `goal`.
#[derive(Clone)]
pub struct State {
    pub from: Side,
    /// They turn the original into `now`.
    pub applied: Vec<Arc<dyn Transform>>,
    pub now: Bytes,
    pub goal: Bytes,
    /// They turn `goal` into the result. Each comes with the text that it starts from.
    pub peeled: Vec<(Arc<dyn Transform>, Bytes)>,
    pub cost: usize,
    /// The stages of the steps on either side of the hole.
    stages: (usize, usize),
    /// How many of its steps brought the texts no closer.
    stalls: usize,
    /// A rough measure of how far apart `now` and `goal` are.
    pub distance: (usize, usize),
}

fn family(transform: &dyn Transform) -> &'static str {
    if transform.name() == "minify" { "pretty-print" } else { transform.name() }
}

impl State {
    pub fn transforms(&self) -> impl Iterator<Item = &Arc<dyn Transform>> {
        self.applied.iter().chain(self.peeled.iter().map(|(transform, _)| transform))
    }

    fn admits(&self, next: &dyn Transform) -> bool {
        let (name, traits) = (family(next), next.traits());
        let swaps_prose = self.transforms().map(|other| other.traits()).any(|other| {
            (other.drops_prose && traits.adds_prose) || (other.adds_prose && traits.drops_prose)
        });
        let uses = self.transforms().filter(|other| family(other.as_ref()) == name).count();
        !swaps_prose && uses <= usize::from(traits.repeats)
    }

    /// Of steps that commute, the usual order is a little cheaper.
    fn cost_with(&self, step: Option<&Move>) -> usize {
        let Some(step) = step else { return self.cost + finish::CUT_COST };
        self.cost
            + step.cost
            + usize::from(step.stage < self.stages.0)
            + usize::from(step.stage > self.stages.1)
    }

    fn after(&self, step: &Move) -> Option<Self> {
        let mut next = Self { cost: self.cost_with(Some(step)), ..self.clone() };
        if step.peels {
            next.stages.1 = step.stage;
            next.goal = step.transform.undo(&self.goal)?;
            next.peeled.insert(0, (step.transform.clone(), next.goal.clone()));
        } else {
            next.stages.0 = step.stage;
            next.now = step.transform.apply(&self.now)?;
            next.applied.push(step.transform.clone());
        }
        next.distance = distance(&next.now, &next.goal);
        let is_closer = next.distance.0 < self.distance.0
            || common_prefix(&next.now, &next.goal) > common_prefix(&self.now, &self.goal);
        // Only the heads of long texts are measured, and a small step may shift more out of them than it mends.
        let is_within_noise = head(&self.now).len() < self.now.len()
            && next.distance.0 <= self.distance.0 + self.distance.0 / 16;
        next.stalls += usize::from(!is_closer && !is_within_noise);
        Some(next)
    }
}

/// How many three-byte sequences only one head has, then how much follows the first difference. What
/// only `now` has counts for less, since a cut may take it.
pub fn distance(now: &[u8], goal: &[u8]) -> (usize, usize) {
    const BUCKET_BITS: u32 = 11;
    let mut balance = [0_i32; 1 << BUCKET_BITS];
    for (text, sign) in [(now, 1), (goal, -1)] {
        let mut recent = 0_u32;
        for &byte in head(text) {
            recent = (recent | u32::from(byte)) << 8;
            balance[(recent.wrapping_mul(0x9e37_79b1) >> (32 - BUCKET_BITS)) as usize] += sign;
        }
    }
    let unshared = balance.iter().map(|&count| count.max(-3 * count) as usize).sum();
    (unshared, now.len().max(goal.len()) - common_prefix(now, goal))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    /// Go on from wherever the texts are closest, with the steps in their usual order.
    Closest,
    /// Cheapest chains first, so the first that is proven is the shortest. It needs far more tries.
    Shortest { below: usize },
}

/// Where the search gives up.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// The bytes that the search for any chain may handle.
    pub work: usize,
    pub steps: usize,
    /// In hunks. With 0, only a proof is sought.
    pub residue: usize,
}

impl Bounds {
    pub fn of(files: [&Bytes; 2]) -> Self {
        let size = files[0].len() + files[1].len();
        let work = CLOSEST_ALLOWANCE + (size * 128).min(128 << 20).max(size * 8);
        Self { work, steps: LONGEST_CHAIN, residue: partial::LONGEST_RESIDUE }
    }
}

pub fn run(
    files: [&Bytes; 2],
    bounds: Bounds,
    cancel: &Cancel,
) -> Result<(Option<Explanation>, LimitsMet), Cancelled> {
    let size = files[0].len() + files[1].len();
    let mut search = Search::new(files, Strategy::Closest, bounds.steps, cancel);
    let mut proven = search.run(bounds.work)?;
    let mut limits = search.limits;
    let gave_up = Limit::ChainWork.when(!search.queue.is_empty() || search.has_stalled)
        | Limit::ChainLength.when(search.has_longest_chain);
    let mut states = search.states;
    if size <= LARGEST_SHORTENED && (proven.is_some() || !search.queue.is_empty()) {
        let below = proven.as_ref().map_or(usize::MAX, |(cost, _)| *cost);
        let mut search = Search::new(files, Strategy::Shortest { below }, bounds.steps, cancel);
        proven = search.run(SHORTEST_ALLOWANCE + size * 32)?.or(proven);
        states.extend(search.states);
    }
    if let Some((_, explanation)) = proven {
        return Ok((Some(explanation), LimitsMet::default()));
    }
    if bounds.residue == 0 {
        return Ok((None, limits | gave_up));
    }
    // No step rewrites a word, so where one differs, a longer search would prove nothing either.
    let is_large = Unexplained::new(files[0], files[1], false, cancel).is_large();
    limits |= Limit::LargeFiles.when(is_large && !partial::first_differ_in_a_word(files, cancel)?);
    let best = partial::best(files, states, bounds.residue, cancel)?;
    if best.is_near {
        limits |= gave_up;
    }
    Ok((best.explanation, limits | Limit::Residue.when(best.is_too_long)))
}

/// Three keys that the strategy chooses, then the index in `tries`, which keeps ties in order.
type Priority = Reverse<([usize; 3], usize)>;

struct Search<'t> {
    files: [&'t Bytes; 2],
    strategy: Strategy,
    cancel: &'t Cancel,
    /// The first two are the files themselves, from A and from B.
    states: Vec<State>,
    /// A state's index, and a step from it that is not yet applied. Without one, try cutting it short.
    tries: Vec<(usize, Option<Move>)>,
    queue: BinaryHeap<Priority>,
    seen: HashSet<u64>,
    longest_chain: usize,
    has_longest_chain: bool,
    /// A chain was given up for its stalls.
    has_stalled: bool,
    /// Those that kept a step from being offered.
    limits: LimitsMet,
}

impl<'t> Search<'t> {
    fn new(files: [&'t Bytes; 2], strategy: Strategy, longest_chain: usize, cancel: &'t Cancel) -> Self {
        let (states, tries, queue, seen, limits) = Default::default();
        Self {
            files,
            strategy,
            cancel,
            states,
            tries,
            queue,
            seen,
            longest_chain,
            has_longest_chain: false,
            has_stalled: false,
            limits,
        }
    }

    /// The first chain that is proven, and its cost.
    fn run(&mut self, mut allowance: usize) -> Result<Option<(usize, Explanation)>, Cancelled> {
        for from in Side::BOTH {
            let [now, goal] = [from, from.other()].map(|side| self.files[side.index()].clone());
            let (applied, peeled, distance) = (Vec::new(), Vec::new(), distance(&now, &goal));
            let stages = (0, usize::MAX);
            let root = State { from, applied, now, goal, peeled, cost: 0, stages, stalls: 0, distance };
            self.expand(root, usize::MAX)?;
        }
        while allowance > 0
            && let Some(Reverse(([rank, ..], index))) = self.queue.pop()
        {
            self.cancel.check()?;
            let (state, step) = &self.tries[index];
            let state = &self.states[*state];
            allowance = allowance.saturating_sub(state.now.len() + state.goal.len() + OVERHEAD);
            let (cost, length) = (state.cost_with(step.as_ref()), state.transforms().count() + 1);
            let proven = match step.as_ref().map(|step| state.after(step)) {
                None => finish::by_cutting(self.files, state),
                Some(None) => None,
                Some(Some(next)) if next.now == next.goal => finish::exactly(self.files, &next),
                Some(Some(next)) => {
                    // The distance is rough, so a step that leaves it much as it was is followed too.
                    let is_worse = next.distance.0 > state.distance.0 + state.distance.0 / 16;
                    let rank = if is_worse {
                        next.distance.0.max(rank.saturating_add(1))
                    } else {
                        next.distance.0.min(rank.saturating_sub(1))
                    };
                    let has_moved = next.now != state.now || next.goal != state.goal;
                    self.has_stalled |= has_moved && next.stalls > MOST_STALLS;
                    if has_moved && next.stalls <= MOST_STALLS && self.is_new(&next) {
                        self.expand(next, rank)?;
                    }
                    None
                }
            };
            if let Some(explanation) = proven {
                let pruned = length.saturating_sub(explanation.steps.len());
                return Ok(Some((cost.saturating_sub(pruned * Moves::STEP), explanation)));
            }
        }
        Ok(None)
    }

    fn is_new(&mut self, state: &State) -> bool {
        let content = (state.from.index(), &state.now, &state.goal);
        self.seen.insert(foldhash::quality::FixedState::default().hash_one(content))
    }

    /// Queues the steps that the evidence in `state` calls for. The lower its rank, the closer it is.
    fn expand(&mut self, state: State, rank: usize) -> Result<(), Cancelled> {
        let below = if let Strategy::Shortest { below } = self.strategy { below } else { usize::MAX };
        let mut tries = Vec::new();
        if state.cost + Moves::STEP < below {
            let is_formatted = state.transforms().any(|step| family(step.as_ref()) == "pretty-print");
            let pair = Unexplained::new(&state.now, &state.goal, is_formatted, self.cancel);
            if finish::may_be_cut(&state, pair.shared) {
                tries.push(None);
            }
            if state.transforms().count() >= self.longest_chain {
                self.has_longest_chain = true;
            } else if !partial::is_edited(&pair)? {
                let moves = steps::propose(&pair).into_iter();
                tries.extend(moves.filter(|step| state.admits(step.transform.as_ref())).map(Some));
            }
            self.limits |= pair.limits.get();
        }
        tries.retain(|step| state.cost_with(step.as_ref()) < below);
        // Of the two files, the one with the likeliest step is taken as the original first.
        let cheapest = tries.iter().map(|step| state.cost_with(step.as_ref())).min().unwrap_or(0);
        for step in tries {
            let keys = match self.strategy {
                Strategy::Closest => [rank, cheapest, step.as_ref().map_or(Move::LATE, Move::turn)],
                Strategy::Shortest { .. } => [state.cost_with(step.as_ref()), 0, 0],
            };
            self.queue.push(Reverse((keys, self.tries.len())));
            self.tries.push((self.states.len(), step));
        }
        self.states.push(state);
        Ok(())
    }
}
