//! Changes a draft only in ways that keep a predicate true, and cuts it down.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::iter::successors;
use std::ops::Range;

use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::cut_candidates::{CutCandidates, Group};
use super::draft::{Draft, Texts, Token};
use crate::source::Cancel;

/// Members are cut level by level down to this depth, and below it as mere tokens.
const DEEPEST: usize = 32;
/// How many trials one sort of cut may waste before the others have their turn.
const FIRST_PATIENCE: usize = 24;
/// In a draft of more tokens a trial is dear, so a sort of cut that keeps failing gives way sooner.
const MANY_TOKENS: usize = 4096;
/// A text of more tokens first loses its bulk.
const SOME_TOKENS: usize = 512;
/// In a draft of at most this many tokens, every stretch and every two tokens are tried.
const FEW_TOKENS: usize = 28;
/// In a longer one, stretches up to this length are.
const LONGEST_STRETCH: usize = 6;

/// How much may still be tried.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    pub trials: usize,
    pub bytes: usize,
    /// A broken text is read hundreds of times to weigh its readings, which its size does not show.
    pub weighing_work: usize,
}

/// What the predicate says of a trial.
pub struct Tried {
    pub holds: bool,
    pub weighing_work: usize,
}

pub struct Reducer<'a> {
    pub draft: Draft,
    pub budget: Budget,
    /// A trial was left out for want of budget.
    pub is_spent: bool,
    predicate: &'a mut dyn FnMut(&Texts) -> Tried,
    refused: HashSet<u64>,
    cancel: &'a Cancel,
}

type Cut = Range<usize>;

fn cut(tokens: &mut [Token], range: &Cut) {
    tokens.iter_mut().take(range.end).skip(range.start).for_each(|token| token.texts = 0);
}

impl<'a> Reducer<'a> {
    /// The predicate must be true of the draft.
    pub fn new(draft: Draft, predicate: &'a mut dyn FnMut(&Texts) -> Tried, cancel: &'a Cancel) -> Self {
        Self {
            draft,
            budget: Budget::default(),
            is_spent: false,
            predicate,
            refused: HashSet::default(),
            cancel,
        }
    }

    /// Keeps the change if the predicate still holds.
    pub fn attempt(&mut self, change: impl FnOnce(&mut [Token])) -> bool {
        if self.is_spent {
            return false;
        }
        let mut tokens = self.draft.tokens.clone();
        change(&mut tokens);
        if tokens == self.draft.tokens {
            return true;
        }
        let texts = self.draft.render(&tokens);
        let key = FixedState::default().hash_one(&texts);
        // Even a trial that is known to fail has cost its bytes by now.
        let size = texts.iter().map(|text| text.len()).sum();
        let Budget { trials, bytes, weighing_work } = self.budget;
        self.is_spent = trials == 0 || bytes < size || weighing_work == 0 || self.cancel.check().is_err();
        self.budget.bytes = self.budget.bytes.saturating_sub(size);
        if self.is_spent || self.refused.contains(&key) {
            return false;
        }
        self.budget.trials -= 1;
        let Tried { holds, weighing_work } = (self.predicate)(&texts);
        self.budget.weighing_work = self.budget.weighing_work.saturating_sub(weighing_work);
        match holds {
            true => self.draft.tokens = tokens,
            false => drop(self.refused.insert(key)),
        }
        holds
    }

    /// Makes as many of the changes as it can: all at once, or else each half, each quarter and so on.
    /// False if it gave up, after `patience` trials that failed.
    pub fn sift<T>(&mut self, changes: &[T], mut patience: usize, make: impl Fn(&mut [Token], &T)) -> bool {
        let mut batches = VecDeque::from([changes]);
        let most_in_a_row = if self.draft.tokens.len() > MANY_TOKENS { patience / 6 } else { patience };
        let mut in_a_row = 0;
        while let Some(batch) = batches.pop_front() {
            if patience == 0 || in_a_row > most_in_a_row || self.is_spent {
                return false;
            }
            if self.attempt(|tokens| batch.iter().for_each(|change| make(tokens, change))) {
                in_a_row = 0;
            } else {
                (patience, in_a_row) = (patience - 1, in_a_row + 1);
                let (first, second) = batch.split_at(batch.len() / 2);
                batches.extend([first, second].into_iter().filter(|_| batch.len() > 1));
            }
        }
        true
    }

    pub fn sweep(&mut self) -> usize {
        self.draft.tokens.retain(|token| token.texts != 0);
        self.draft.tokens.len()
    }

    /// Cuts until nothing that it tries can go, or the budget is spent.
    pub fn shrink(&mut self) {
        self.drop_bulk();
        let mut patience = FIRST_PATIENCE;
        while !self.is_spent {
            let before = self.sweep();
            let was_thorough = self.cut_structure(patience);
            if self.sweep() < before {
                continue;
            }
            if !was_thorough {
                patience *= 4;
                continue;
            }
            self.join_strings();
            if self.sweep() == before {
                self.cut_stretches();
            }
            if self.sweep() == before {
                return;
            }
        }
        self.sweep();
    }

    /// A trial pays for every byte of both texts, so the bulk of each goes before any is cut finely.
    fn drop_bulk(&mut self) {
        // A small trial is cheap, so the first keep only a text's two ends.
        for text in 0..2 {
            let breaks = self.breaks(text);
            let mut kept =
                successors(Some(1), |kept| Some(kept * 4)).take_while(|kept| kept * 4 < breaks.len());
            kept.any(|kept| {
                self.attempt(|tokens| cut(tokens, &(breaks[kept]..breaks[breaks.len() - 1 - kept])))
            });
        }
        let mut before = usize::MAX;
        while self.sweep() < before - before / 8 {
            before = self.draft.tokens.len();
            for text in 0..2 {
                let breaks = self.breaks(text);
                let half = breaks.len().saturating_sub(1) / 2;
                let mut starts = [half / 2, 0, half].into_iter().filter(|_| half > 0);
                starts
                    .any(|start| self.attempt(|tokens| cut(tokens, &(breaks[start]..breaks[start + half]))));
            }
        }
    }

    /// Where a long text is best cut: after its line ends, or else its commas, or else any token.
    fn breaks(&mut self, text: usize) -> Vec<usize> {
        self.sweep();
        let own = self.draft.tokens.iter().enumerate().filter(|(_, token)| token.is_in(text));
        let after = |mark: &[u8]| -> Vec<usize> {
            let marks = own.clone().filter(|&(_, &token)| self.draft.spelling(token).starts_with(mark));
            marks.map(|(index, _)| index + 1).collect()
        };
        let length = own.clone().count();
        let sorts = [&b"\n"[..], b",", b""].into_iter().filter(|_| length > SOME_TOKENS);
        sorts.map(after).find(|breaks| breaks.len() * 64 > length).unwrap_or_default()
    }

    /// The largest things first: lines, members, the insides of strings, blanks, and then any token.
    fn cut_structure(&mut self, patience: usize) -> bool {
        let mut was_thorough = true;
        let mut sift = |reducer: &mut Self, cuts: Vec<Cut>| {
            was_thorough &= reducer.sift(&cuts, patience, cut);
            reducer.sweep();
        };
        let sorts: [fn(&Group) -> Vec<Cut>; 3] = [
            |group| group.leading_members().collect(),
            |group| group.trailing_members().collect(),
            |group| vec![group.inside()],
        ];
        // The contract goes first, since it may require what the text could do without.
        for text in (0..3).rev() {
            sift(self, CutCandidates::of(&self.draft, text).lines);
            // The two ends of a fence can only go together.
            if let [first, _, .., last] = &CutCandidates::of(&self.draft, text).lines[..] {
                self.attempt(|tokens| [first, last].into_iter().for_each(|line| cut(tokens, line)));
                self.sweep();
            }
            'levels: for depth in 0..DEEPEST {
                for cuts_of in sorts {
                    let mut groups = CutCandidates::of(&self.draft, text).groups;
                    groups.retain(|group| group.depth == depth);
                    if groups.is_empty() {
                        break 'levels;
                    }
                    sift(self, groups.iter().flat_map(cuts_of).collect());
                }
            }
            sift(self, CutCandidates::of(&self.draft, text).strings);
            let groups = CutCandidates::of(&self.draft, text).groups;
            let hoists = groups.iter().filter_map(|group| {
                let (inner, outer) = (group.span(), groups[group.parent?].span());
                Some([outer.start..inner.start, inner.end..outer.end])
            });
            for cuts in hoists.take(patience) {
                self.attempt(|tokens| cuts.iter().for_each(|range| cut(tokens, range)));
            }
        }
        for is_blanks_only in [true, false] {
            let tokens = self.draft.tokens.iter().enumerate();
            let chosen = tokens
                .filter(|&(_, &token)| !is_blanks_only || self.draft.spelling(token).trim_ascii().is_empty());
            sift(self, chosen.map(|(index, _)| index..index + 1).collect());
        }
        was_thorough
    }

    /// Cuts from the end of a string to the start of a later one, which makes two events of a stream one.
    fn join_strings(&mut self) {
        for text in 0..2 {
            let strings = CutCandidates::of(&self.draft, text).strings;
            for (index, first) in strings.iter().enumerate() {
                for later in strings[index + 1..].iter().take(LONGEST_STRETCH) {
                    self.attempt(|tokens| cut(tokens, &(first.end..later.start)));
                }
            }
        }
    }

    fn cut_stretches(&mut self) {
        let count = self.sweep();
        let is_few = count <= FEW_TOKENS;
        for length in (2..=if is_few { count } else { LONGEST_STRETCH }).rev() {
            for start in 0..=count - length {
                self.attempt(|tokens| cut(tokens, &(start..start + length)));
            }
        }
        for first in (0..count).filter(|_| is_few) {
            for second in first + 2..count {
                self.attempt(|tokens| (tokens[first].texts, tokens[second].texts) = (0, 0));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    const AMPLE: Budget = Budget { trials: 1000, bytes: 1 << 30, weighing_work: 1 << 30 };

    /// A thousand lines, of which the one at `needed` must stay. Also gives the size of each trial.
    fn reduced(needed: usize, budget: Budget, run: fn(&mut Reducer)) -> (usize, bool, Vec<usize>) {
        let text: String =
            (0..1000).map(|line| if line == needed { "needle\n" } else { "straw\n" }).collect();
        let (cancel, mut sizes) = (Cancel::default(), Vec::new());
        let draft = Draft::of(&[text.into(), "".into(), "".into()], false, &cancel).unwrap();
        let mut predicate = |texts: &Texts| {
            sizes.push(texts[0].len());
            Tried { holds: texts[0].contains_str("needle"), weighing_work: 100 }
        };
        let mut reducer = Reducer::new(draft, &mut predicate, &cancel);
        reducer.budget = budget;
        run(&mut reducer);
        (reducer.draft.texts()[0].len(), reducer.is_spent, sizes)
    }

    #[test]
    fn the_bulk_goes_for_less_than_three_passes_wherever_the_fault_is() {
        for needed in [0, 3, 300, 500, 700, 999] {
            let (left, _, sizes) = reduced(needed, AMPLE, |reducer| reducer.drop_bulk());
            assert!(left <= 3 * SOME_TOKENS + 7, "{needed}: {left}");
            assert!(sizes.iter().sum::<usize>() < 3 * 6000, "{needed}: {sizes:?}");
        }
    }

    #[test]
    fn trials_stop_once_their_weighing_has_used_up_the_budget() {
        let shrink: fn(&mut Reducer) = |reducer| reducer.shrink();
        let (left, is_spent, _) = reduced(500, AMPLE, shrink);
        assert_eq!((left, is_spent), ("needle".len(), false));
        let (_, is_spent, sizes) = reduced(500, Budget { weighing_work: 250, ..AMPLE }, shrink);
        assert_eq!((is_spent, sizes.len()), (true, 3));
    }
}
