//! The proof: a chain is replayed from the original, and must give the result byte for byte.

use std::sync::Arc;

use bytes::Bytes;

use super::evidence::{Moves, Odds};
use super::search::State;
use super::step::Transform;
use super::steps::Truncate;
use super::{Explanation, Step};
use crate::diff::common_prefix;

/// A cut explains any missing tail, so a chain that loses nothing is preferred.
pub const CUT_COST: usize = Moves::STEP + Odds::LastResort as usize;
/// A cut through noise, such as half a timestamp, leaves this much at most that matches nothing.
const RAGGED_END: usize = 96;

type Chain = Vec<Arc<dyn Transform>>;

/// Applies `chain` to `text`, and adds it to `steps`.
pub fn replay<'c>(
    chain: impl IntoIterator<Item = &'c Arc<dyn Transform>>,
    mut text: Bytes,
    steps: &mut Vec<Step>,
) -> Option<Bytes> {
    for transform in chain {
        let after = transform.apply(&text)?;
        if after != text {
            steps.push(Step::new(transform.clone(), transform.damages(&text, &after)));
        }
        text = after;
    }
    Some(text)
}

/// Proves `chain`, without any step that a later one makes needless.
fn prove(files: [&Bytes; 2], state: &State, mut chain: Chain) -> Option<Explanation> {
    const LARGEST_PRUNED: usize = 4 << 20;
    let mut proven = replayed(files, state, &chain)?;
    if chain.len() > 1 && files[0].len() + files[1].len() <= LARGEST_PRUNED {
        for index in (0..chain.len()).rev() {
            let step = chain.remove(index);
            match replayed(files, state, &chain) {
                Some(shorter) => proven = shorter,
                None => chain.insert(index, step),
            }
        }
    }
    Some(proven)
}

fn replayed(files: [&Bytes; 2], state: &State, chain: &Chain) -> Option<Explanation> {
    let mut steps = Vec::new();
    let result = replay(chain, files[state.from.index()].clone(), &mut steps)?;
    let verified = result == files[state.from.other().index()];
    verified.then_some(Explanation { from: state.from, steps, verified, residue: Vec::new() })
}

/// Proves a state whose two ends have met.
pub fn exactly(files: [&Bytes; 2], state: &State) -> Option<Explanation> {
    prove(files, state, state.transforms().cloned().collect()).or_else(|| by_cutting(files, state))
}

pub fn may_be_cut(state: &State, shared: usize) -> bool {
    shared + RAGGED_END >= state.goal.len() && Truncate::leaves_evidence(&state.now[..shared])
}

/// Proves a state by one cut, as late in the chain as it can stand.
pub fn by_cutting(files: [&Bytes; 2], state: &State) -> Option<Explanation> {
    if !may_be_cut(state, common_prefix(&state.now, &state.goal)) {
        return None;
    }
    let mut texts: Vec<&Bytes> = state.peeled.iter().map(|(_, before)| before).collect();
    texts.push(files[state.from.other().index()]);
    texts.into_iter().enumerate().rev().find_map(|(place, cut_text)| {
        Truncate::ending_as(cut_text).find_map(|cut| {
            let mut chain: Chain = state.transforms().cloned().collect();
            chain.insert(state.applied.len() + place, Arc::new(cut));
            prove(files, state, chain)
        })
    })
}
