//! The search. It works from both ends: steps are applied to the original, and noise is peeled off the
//! result, until the two meet. Both files are tried as the original.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;

use super::evidence::{Move, Pair, head};
use super::step::Transform;
use super::{Explanation, finish, partial, steps};
use crate::diff::common_prefix;
use crate::source::{Cancel, Cancelled, Side};

const LONGEST_CHAIN: usize = 8;
/// The bytes that the search for the shortest chain may handle.
const SHORTEST_ALLOWANCE: usize = 12 << 20;
/// The same for the search that follows the closest match, besides a multiple of the input.
const CLOSEST_ALLOWANCE: usize = 12 << 20;
/// What trying a step costs however short the texts are.
const OVERHEAD: usize = 2048;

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
    /// A rough measure of how far apart `now` and `goal` are.
    pub distance: (usize, usize),
}

impl State {
    pub fn transforms(&self) -> impl Iterator<Item = &Arc<dyn Transform>> {
        self.applied.iter().chain(self.peeled.iter().map(|(transform, _)| transform))
    }

    fn admits(&self, next: &dyn Transform) -> bool {
        let family = |transform: &dyn Transform| transform.name().replace("minify", "pretty-print");
        let (name, traits) = (family(next), next.traits());
        let swaps_prose = self.transforms().map(|other| other.traits()).any(|other| {
            (other.drops_prose && traits.adds_prose) || (other.adds_prose && traits.drops_prose)
        });
        let uses = self.transforms().filter(|other| family(other.as_ref()) == name).count();
        !swaps_prose && uses <= usize::from(traits.repeats)
    }

    /// Of steps that commute, the usual order is a little cheaper.
    fn cost_with(&self, step: &Move) -> usize {
        self.cost
            + step.cost
            + usize::from(step.stage < self.stages.0)
            + usize::from(step.stage > self.stages.1)
    }

    fn after(&self, step: &Move) -> Option<Self> {
        let mut next = Self { cost: self.cost_with(step), ..self.clone() };
        if step.peels {
            next.stages.1 = step.stage;
            next.goal = step.transform.undo(&self.goal)?;
            next.peeled.insert(0, (step.transform.clone(), next.goal.clone()));
        } else {
            next.stages.0 = step.stage;
            next.now = step.transform.apply(&self.now)?;
            next.applied.push(step.transform.clone());
        }
        Some(next)
    }
}

/// How many three-byte sequences only one head has, then how much follows the first difference.
fn distance(now: &[u8], goal: &[u8]) -> (usize, usize) {
    const BUCKET_BITS: u32 = 11;
    let mut balance = [0_i32; 1 << BUCKET_BITS];
    for (text, sign) in [(now, 1), (goal, -1)] {
        let mut recent = 0_u32;
        for &byte in head(text) {
            recent = (recent | u32::from(byte)) << 8;
            balance[(recent.wrapping_mul(0x9e37_79b1) >> (32 - BUCKET_BITS)) as usize] += sign;
        }
    }
    let unshared = balance.iter().map(|count| count.unsigned_abs() as usize).sum();
    (unshared, now.len().max(goal.len()) - common_prefix(now, goal))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    /// Cheapest chains first, so the first that is proven is the shortest.
    Shortest,
    /// Go on from wherever the texts are closest. It needs far fewer tries.
    Closest,
}

pub fn run(files: [&Bytes; 2], cancel: &Cancel) -> Result<Option<Explanation>, Cancelled> {
    let size = files[0].len() + files[1].len();
    let mut search = Search::new(files, Strategy::Shortest, cancel);
    let mut proven = None;
    let worth_trying = size < SHORTEST_ALLOWANCE / 32;
    if worth_trying {
        proven = search.run(SHORTEST_ALLOWANCE)?;
    }
    if proven.is_none() && (!worth_trying || !search.queue.is_empty()) {
        let earlier = search.states;
        search = Search::new(files, Strategy::Closest, cancel);
        proven = search.run(CLOSEST_ALLOWANCE + (size * 64).min(256 << 20).max(size * 8))?;
        search.states.extend(earlier);
    }
    match proven {
        Some(explanation) => Ok(Some(explanation)),
        None => partial::best(files, search.states, cancel),
    }
}

/// The distance if it counts, the cost, and the index in `tries`, which keeps ties in order.
type Priority = Reverse<((usize, usize), usize, usize)>;

struct Search<'t> {
    files: [&'t Bytes; 2],
    strategy: Strategy,
    cancel: &'t Cancel,
    states: Vec<State>,
    /// A state's index, and a step from it that is not yet applied. Without one, try cutting it short.
    tries: Vec<(usize, Option<Move>)>,
    queue: BinaryHeap<Priority>,
    seen: HashSet<u64>,
}

impl<'t> Search<'t> {
    fn new(files: [&'t Bytes; 2], strategy: Strategy, cancel: &'t Cancel) -> Self {
        let (states, tries, queue, seen) = Default::default();
        Self { files, strategy, cancel, states, tries, queue, seen }
    }

    fn run(&mut self, mut allowance: usize) -> Result<Option<Explanation>, Cancelled> {
        for from in Side::BOTH {
            let [now, goal] = [from, from.other()].map(|side| self.files[side.index()].clone());
            let (applied, peeled, cost, distance) = Default::default();
            self.expand(State { from, applied, now, goal, peeled, cost, stages: (0, usize::MAX), distance })?;
        }
        while allowance > 0
            && let Some(Reverse((_, _, index))) = self.queue.pop()
        {
            self.cancel.check()?;
            let (state, step) = &self.tries[index];
            let state = &self.states[*state];
            allowance = allowance.saturating_sub(state.now.len() + state.goal.len() + OVERHEAD);
            let proven = match step.as_ref().map(|step| state.after(step)) {
                None => finish::by_cutting(self.files, state),
                Some(None) => None,
                Some(Some(next)) if next.now == next.goal => finish::exactly(self.files, &next),
                Some(Some(next)) => {
                    if (next.now != state.now || next.goal != state.goal) && self.is_new(&next) {
                        self.expand(next)?;
                    }
                    None
                }
            };
            if proven.is_some() {
                return Ok(proven);
            }
        }
        Ok(None)
    }

    fn is_new(&mut self, state: &State) -> bool {
        let content = (state.from.index(), &state.now, &state.goal);
        self.seen.insert(foldhash::quality::FixedState::default().hash_one(content))
    }

    fn expand(&mut self, mut state: State) -> Result<(), Cancelled> {
        state.distance = distance(&state.now, &state.goal);
        let pair = Pair::new(&state.now, &state.goal, self.cancel);
        let mut tries = Vec::new();
        if finish::may_be_cut(&state, pair.shared) {
            tries.push(None);
        }
        if state.transforms().count() < LONGEST_CHAIN && !partial::is_edited(&pair)? {
            let moves = steps::propose(&pair).into_iter();
            tries.extend(moves.filter(|step| state.admits(step.transform.as_ref())).map(Some));
        }
        for step in tries {
            let cost = step.as_ref().map_or(state.cost + finish::CUT_COST, |step| state.cost_with(step));
            let distance = if self.strategy == Strategy::Closest { state.distance } else { (0, 0) };
            self.queue.push(Reverse((distance, cost, self.tries.len())));
            self.tries.push((self.states.len(), step));
        }
        self.states.push(state);
        Ok(())
    }
}
