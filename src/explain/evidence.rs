//! What a transform looks at to decide whether it is worth trying, and how it offers itself.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use bytes::Bytes;
use memchr::memmem;

use super::step::Transform;
use crate::diff::{Diff, common_prefix, common_suffix};
use crate::shape::Layout;
use crate::source::{Cancel, Limit, LimitsMet, Span, char_start};

/// Evidence is read from this many bytes, so that looking costs the same at any size.
pub const SAMPLE: usize = 64 << 10;

/// What is still to explain: the original after some steps, and the result before some.
pub struct Unexplained<'t> {
    pub now: &'t Bytes,
    pub goal: &'t Bytes,
    /// The length of their common prefix.
    pub shared: usize,
    /// The two texts around their first difference; all of them if they are short.
    pub now_sample: &'t [u8],
    pub goal_sample: &'t [u8],
    /// The chain has a step that lays out JSON already, and a second would overwrite it.
    pub is_formatted: bool,
    pub cancel: &'t Cancel,
    /// Those that kept a step from being offered.
    pub limits: Cell<LimitsMet>,
    layout: OnceCell<Layout>,
}

impl<'t> Unexplained<'t> {
    pub fn new(now: &'t Bytes, goal: &'t Bytes, is_formatted: bool, cancel: &'t Cancel) -> Self {
        let shared = common_prefix(now, goal);
        let start = char_start(now, shared.saturating_sub(SAMPLE / 2));
        let [now_sample, goal_sample] = [now, goal].map(|text| head(&text[start..]));
        Self {
            now,
            goal,
            shared,
            now_sample,
            goal_sample,
            is_formatted,
            cancel,
            limits: Cell::default(),
            layout: OnceCell::new(),
        }
    }

    pub fn meets(&self, limit: Limit) {
        self.limits.set(self.limits.get() | limit.when(true));
    }

    /// Too large to try steps on the off chance.
    pub fn is_large(&self) -> bool {
        self.now.len().max(self.goal.len()) > 16 * SAMPLE
    }

    /// The samples hold all of it.
    pub fn is_short(&self) -> bool {
        self.now.len().max(self.goal.len()) <= SAMPLE
    }

    /// False if nothing was added or removed at either end.
    pub fn ends_differ(&self) -> bool {
        const END: usize = 256;
        self.shared < END || common_suffix(tail(self.now), tail(self.goal)) < END
    }

    /// Would a step that works character by character move the first difference on?
    pub fn is_advanced_by(&self, step: &Move) -> bool {
        let (now, goal) = (self.now.slice_ref(self.now_sample), self.goal.slice_ref(self.goal_sample));
        let shared = if step.peels {
            step.transform.undo(&goal).map(|goal| common_prefix(&now, &goal))
        } else {
            step.transform.apply(&now).map(|now| common_prefix(&now, &goal))
        };
        shared.is_some_and(|shared| shared > common_prefix(&now, &goal))
    }

    /// The layout of `now`.
    pub fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::of(self.now))
    }

    /// `now` has it and `goal` does not.
    pub fn loses(&self, needle: &[u8]) -> bool {
        holds(self.now_sample, needle) && !holds(self.goal_sample, needle)
    }

    /// `goal` has it more often than `now`.
    pub fn has_more(&self, needle: &[u8]) -> bool {
        count(self.goal_sample, needle) > count(self.now_sample, needle)
    }

    pub fn has_fewer(&self, needle: &[u8]) -> bool {
        count(self.goal_sample, needle) < count(self.now_sample, needle)
    }
}

pub fn head(text: &[u8]) -> &[u8] {
    &text[..char_start(text, text.len().min(SAMPLE))]
}

pub fn tail(text: &[u8]) -> &[u8] {
    Span::new(text.len().saturating_sub(SAMPLE), text.len()).of(text)
}

/// True if the first few pages of two texts are mostly equal.
pub fn start_alike(a: &[u8], b: &[u8], cancel: &Cancel) -> bool {
    let length = a.len().min(b.len()).min(SAMPLE / 8);
    Diff::of(&a[..length], &b[..length], cancel)
        .is_ok_and(|diff| diff.iter().map(|hunk| hunk.a.len()).sum::<usize>() * 4 < length)
}

pub fn holds(text: &[u8], needle: &[u8]) -> bool {
    memmem::find(text, needle).is_some()
}

pub fn count(text: &[u8], needle: &[u8]) -> usize {
    match needle {
        &[byte] => bytecount::count(text, byte),
        _ => memmem::find_iter(text, needle).count(),
    }
}

/// What a step costs on top of being one. It decides between chains of equal length, and so which file
/// is called the original.
#[derive(Clone, Copy, Debug)]
pub enum Odds {
    /// Hosts do this all the time.
    Usual = 0,
    Common = 3,
    Plausible = 5,
    /// A variant, or a step that is usual the other way round.
    Unusual = 20,
    Rare = 45,
    /// Two usual steps are a better account.
    LastResort = 130,
}

#[derive(Clone)]
pub struct Move {
    pub transform: Arc<dyn Transform>,
    /// It is undone on the goal, and not applied to the original.
    pub peels: bool,
    pub cost: usize,
    /// Its place in the order in which a reply usually meets the steps.
    pub stage: usize,
}

impl Move {
    /// The turn that comes after all likely steps.
    pub const LATE: usize = 1000;

    /// When to try it among the steps from one state: peel the outermost noise first, since it hides
    /// evidence, then go forward in the usual order.
    pub fn turn(&self) -> usize {
        const MIDDLE: usize = 100;
        let is_unlikely = self.cost >= Moves::STEP + Odds::Rare as usize;
        let turn = if self.peels { MIDDLE - self.stage } else { MIDDLE + self.stage };
        if is_unlikely { Self::LATE + turn } else { turn }
    }
}

#[derive(Default)]
pub struct Moves {
    pub offered: Vec<Move>,
    pub stage: usize,
}

impl Moves {
    /// The cost of being a step at all.
    pub const STEP: usize = 100;

    /// Offers `transform` as the next step.
    pub fn next(&mut self, odds: Odds, transform: impl Transform + 'static) {
        self.offer(odds, Arc::new(transform), false);
    }

    /// Offers `transform` as the last step that is still unexplained.
    pub fn last(&mut self, odds: Odds, transform: impl Transform + 'static) {
        self.offer(odds, Arc::new(transform), true);
    }

    fn offer(&mut self, odds: Odds, transform: Arc<dyn Transform>, peels: bool) {
        self.offered.push(Move { transform, peels, cost: Self::STEP + odds as usize, stage: self.stage });
    }

    /// Offers it both ways, since steps that only go forward may come before it or after.
    pub fn either(&mut self, odds: Odds, transform: impl Transform + Clone + 'static) {
        self.last(odds, transform.clone());
        self.next(odds, transform);
    }
}
