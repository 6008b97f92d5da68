//! Knows a turn again when a later request repeats it.
//!
//! Each request of an agent holds all that came before. In this log, capitals are the new turns:
//!
//! ```text
//! request   SYSTEM USER
//! response              CALL
//! request   system user call RESULT
//! response                          ANSWER
//! ```

use std::cell::OnceCell;

use foldhash::HashMap;

use super::{Part, Speaker};
use crate::json::digest::ValueDigest;

/// A part is nearly always found within this many, so an index is seldom needed.
const NEAR: usize = 64;

/// A part, as far as is needed to know it again.
#[derive(Clone, Copy, Debug)]
struct Said {
    kind: u64,
    content: ValueDigest,
    is_models: bool,
    is_incidental: bool,
    turn: usize,
}

impl Said {
    fn of(part: &Part) -> Self {
        let is_models = part.speaker == Speaker::Model;
        Self {
            kind: part.kind_hash(),
            content: part.content_digest(),
            is_models,
            is_incidental: part.role.is_incidental(),
            turn: part.turn,
        }
    }
}

/// Finds parts by their content, in a list that does not change.
#[derive(Default)]
struct Places(OnceCell<HashMap<ValueDigest, Vec<usize>>>);

impl Places {
    fn first_from(&self, list: &[Said], from: usize, content: ValueDigest) -> Option<usize> {
        let near = (from..list.len()).take(NEAR).find(|&at| list[at].content == content);
        if near.is_some() || list.len() <= from + NEAR {
            return near;
        }
        let index = self.0.get_or_init(|| {
            let mut index = HashMap::<_, Vec<usize>>::default();
            list.iter().enumerate().for_each(|(at, said)| index.entry(said.content).or_default().push(at));
            index
        });
        let places = index.get(&content)?;
        places.get(places.partition_point(|&at| at < from)).copied()
    }
}

/// What has been said so far.
#[derive(Debug, Default)]
pub struct Memory {
    /// The latest history, and the messages since.
    thread: Vec<Said>,
    /// How much of the thread that history is.
    history_length: usize,
    /// By content: how many parts have said it, and the turn of the first.
    counts: HashMap<ValueDigest, (usize, usize)>,
}

impl Memory {
    pub fn size(&self) -> usize {
        self.counts.len().max(self.thread.len())
    }

    /// Remembers a part that was said once, outside any history.
    pub fn add(&mut self, part: &Part) {
        let said = Said::of(part);
        self.counts.entry(said.content).or_insert((0, said.turn)).0 += 1;
        self.thread.push(said);
    }

    /// Starts on a history. One record may hold the same conversation in several forms, so within it
    /// less evidence is needed for a repeat.
    pub fn follow<'p>(&mut self, parts: impl Iterator<Item = &'p Part>, is_same_record: bool) -> Follower {
        let history: Vec<Said> = parts.map(Said::of).collect();
        let common =
            history.iter().zip(&self.thread).take_while(|(new, old)| new.content == old.content).count();
        let holds_last_history = common >= self.history_length;
        let is_known = |index: usize| self.counts.contains_key(&history[index].content);
        let goes_on = match history.iter().position(|said| said.is_models) {
            Some(reply) if is_same_record => is_known(reply) && is_known(reply.saturating_sub(1)),
            _ => common > 0 && holds_last_history && history.len() > self.history_length,
        };
        // The rows of a data set end with a reply, and are conversations of their own however alike.
        if history.last().is_some_and(|last| last.is_models) && !goes_on {
            *self = Self::default();
        }
        // What follows the model's last turn is new, unless the whole request is sent again.
        let after_replies = history.iter().rposition(|said| said.is_models).map_or(0, |last| last + 1);
        let new_from = match (is_same_record, holds_last_history) {
            (true, _) => history.len(),
            (false, true) => after_replies.max(common),
            (false, false) => after_replies,
        };
        let has_known_reply =
            history.iter().any(|said| said.is_models && self.counts.contains_key(&said.content));
        Follower {
            history,
            index: 0,
            place: 0,
            new_from,
            has_known_reply,
            changed: 0,
            times: HashMap::default(),
            in_thread: Places::default(),
            in_history: Places::default(),
        }
    }
}

/// Walks a history beside the thread, part by part.
pub struct Follower {
    history: Vec<Said>,
    /// The next part of the history, and the place in the thread that it should match.
    index: usize,
    place: usize,
    /// From here on, nothing is a repeat.
    new_from: usize,
    has_known_reply: bool,
    changed: usize,
    /// By content, how often the history has said it so far. A second `yes` repeats only a second `yes`.
    times: HashMap<ValueDigest, usize>,
    in_thread: Places,
    in_history: Places,
}

impl Follower {
    /// Passes the next part if it is a repeat.
    pub fn skips_repeat(&mut self, memory: &Memory) -> bool {
        let content = self.history[self.index].content;
        let time = *self.times.entry(content).and_modify(|time| *time += 1).or_insert(1);
        let known =
            memory.counts.get(&content).filter(|(count, _)| time <= *count && self.index < self.new_from);
        let Some(&(_, mut turn)) = known else { return false };
        if let Some(place) = self.in_thread.first_from(&memory.thread, self.place, content) {
            (turn, self.place) = (memory.thread[place].turn, place + 1);
        }
        self.history[self.index].turn = turn;
        self.index += 1;
        true
    }

    /// The turn that the next part stands in for: they are of one kind, their neighbours agree, and the
    /// old one is gone.
    pub fn changed_from(&mut self, memory: &Memory) -> Option<usize> {
        let (before, rest) = self.history.split_at(self.index);
        let (old_before, old_rest) = memory.thread.split_at_checked(self.place)?;
        let (new, old) = (rest.first()?, old_rest.first()?);
        // Another prompt in the same place is only another conversation, unless the replies are the same.
        let is_same_conversation = if new.is_models { self.place > 0 } else { self.has_known_reply };
        let content = |said: Option<&Said>| said.map(|said| said.content);
        let neighbours_agree = content(before.last()) == content(old_before.last())
            && (old_rest.len() == 1 || content(rest.get(1)) == content(old_rest.get(1)));
        let is_gone = || self.in_history.first_from(&self.history, self.index, old.content).is_none();
        (is_same_conversation && new.kind == old.kind && neighbours_agree && is_gone()).then(|| {
            (self.place, self.changed) = (self.place + 1, self.changed + 1);
            old.turn
        })
    }

    /// Takes the next part as new, and returns what it says.
    pub fn add(&mut self, memory: &mut Memory, turn: usize) -> ValueDigest {
        let said = &mut self.history[self.index];
        (said.turn, self.index) = (turn, self.index + 1);
        let count = &mut memory.counts.entry(said.content).or_insert((0, turn)).0;
        *count = self.times.get(&said.content).map_or(1, |&time| time.max(*count));
        said.content
    }

    /// Returns how many parts of the conversation so far this history leaves out.
    pub fn finish(self, memory: &mut Memory) -> u32 {
        let is_left_out = |old: &&Said| !old.is_incidental && !self.times.contains_key(&old.content);
        let omitted = if self.has_known_reply { memory.thread.iter().filter(is_left_out).count() } else { 0 };
        (memory.history_length, memory.thread) = (self.history.len(), self.history);
        u32::try_from(omitted.saturating_sub(self.changed)).unwrap_or(u32::MAX)
    }
}
