//! Puts what was found in order: numbers the turns, counts each once, and gives replies their requests.
//!
//! Each request of an agent repeats all that came before. In this log, capitals are the new turns:
//!
//! ```text
//! request   SYSTEM USER
//! response              CALL
//! request   system user call RESULT
//! response                          ANSWER
//! ```

use std::sync::Arc;

use foldhash::HashMap;

use super::attempt::{asks_for_json, holds_json};
use super::clipped::mark_clipped;
use super::found::{self, Found, starts_turn};
use super::part::RecordPlace;
use super::{Expectation, Part, Request, Role, Speaker, Transcript, Wrapper};
use crate::finding::Kind;
use crate::json::digest::ValueDigest;
use crate::source::Printable;

/// A survey's memory must not grow with its input, so older turns and calls are forgotten.
const REMEMBERED: usize = 1 << 20;
/// A history may leave out this many parts in a row and still be followed.
const LONGEST_OMISSION: usize = 64;

/// A part, as far as is needed to know it again.
#[derive(Clone, Copy, Debug)]
struct Said {
    kind: u64,
    content: ValueDigest,
    turn: usize,
}

/// The state that carries from one block of a log to the next.
#[derive(Debug, Default)]
pub struct Conversation {
    turns: usize,
    has_prompts: bool,
    has_histories: bool,
    /// Some reply that came with no API around it holds JSON, so the others were meant to as well.
    has_json_messages: bool,
    /// Whether the system prompt, and the latest user turn, tell the model to write JSON.
    prompts_ask: [bool; 2],
    /// The latest request, and where it stands while it has no reply.
    request: Option<Arc<Request>>,
    unanswered: Option<Option<RecordPlace>>,
    /// Requests that differ were under way at once, so this many replies cannot be matched with theirs.
    doubtful_replies: usize,
    /// The latest history, and the replies since.
    thread: Vec<Said>,
    history_length: usize,
    /// By content: how many parts have said it, and the turn of the first.
    counts: HashMap<ValueDigest, (usize, usize)>,
    tools_by_call_id: HashMap<Printable, Printable>,
    /// The record being read, and by content the model's parts that its histories gave, as indexes.
    record: Option<Option<RecordPlace>>,
    given_by_history: HashMap<ValueDigest, usize>,
}

impl Conversation {
    /// The turns that are new in `found`.
    pub fn take(&mut self, found: Vec<Found>) -> Transcript {
        self.has_histories |= found.iter().any(|found| matches!(found, Found::History { .. }));
        self.has_prompts = self.has_prompts || found::parts(&found).any(|part| part.speaker.prompts());
        self.has_json_messages = self.has_json_messages
            || found::parts(&found).any(|part| is_bare_text(part) && holds_json(part.text()));
        self.record = None;
        let mut transcript = Transcript { parts: Vec::with_capacity(found.len()), ..Transcript::default() };
        for found in found {
            match found {
                Found::Message(parts) => self.take_message(parts, &mut transcript.parts),
                Found::History { messages, request } => {
                    self.take_history(messages, request, &mut transcript.parts)
                }
                Found::Unread(unread) => transcript.unread.push(unread),
            }
        }
        mark_clipped(&mut transcript.parts);
        if self.counts.len().max(self.thread.len()).max(self.tools_by_call_id.len()) > REMEMBERED {
            self.forget();
        }
        transcript
    }

    pub fn is_empty(&self) -> bool {
        self.turns == 0
    }

    fn forget(&mut self) {
        self.counts.clear();
        self.thread.clear();
        self.tools_by_call_id.clear();
    }

    /// Returns whether the record is the one that was being read.
    fn enter(&mut self, record: Option<RecordPlace>) -> bool {
        let is_same = self.record.replace(record) == Some(record);
        if !is_same {
            self.given_by_history.clear();
        }
        is_same
    }

    fn take_message(&mut self, mut parts: Vec<Part>, out: &mut Vec<Part>) {
        let Some(first) = parts.first() else { return };
        let is_reply =
            !first.speaker.prompts() && !matches!(first.role, Role::Stray | Role::Record | Role::Event);
        let (record, is_same_record) = (first.record, self.enter(first.record));
        let (request, is_answer) =
            if is_reply { self.request_of_reply(record) } else { (self.request.clone(), false) };
        for part in &mut parts {
            let is_own = part.request.is_some();
            part.request = request.clone().or(part.request.take());
            part.expectation = self.expectation(part, is_answer || is_own);
        }
        settle_text_beside_calls(&mut parts);
        if is_reply && is_same_record && self.merge_copy(&parts, out) {
            return;
        }
        let start = out.len();
        for part in parts {
            let said = self.has_histories.then(|| Said::of(&part));
            let turn = self.push(part, start, out);
            if let Some(said) = said {
                self.counts.entry(said.content).or_insert((0, turn)).0 += 1;
                self.thread.push(Said { turn, ..said });
            }
        }
    }

    /// The request that a reply was made under, and whether this is the reply that it waits for.
    fn request_of_reply(&mut self, record: Option<RecordPlace>) -> (Option<Arc<Request>>, bool) {
        let waiting = self.unanswered.take();
        self.doubtful_replies *= usize::from(waiting != Some(record));
        if self.doubtful_replies > 0 {
            self.doubtful_replies -= 1;
            return (None, false);
        }
        (self.request.clone(), waiting.is_some())
    }

    /// A record may hold one reply twice: in its list of messages and as the API's response, or in a
    /// framework's form and in the vendor's. The first copy then takes what only the second knows.
    fn merge_copy(&self, copy: &[Part], out: &mut [Part]) -> bool {
        let just_before = out.len().checked_sub(copy.len());
        let twin = |(rank, part): (usize, &Part)| {
            let content = part.content_digest();
            self.given_by_history.get(&content).copied().or_else(|| {
                let index = just_before? + rank;
                let is_copy = self.has_prompts || out[index].wrappers != part.wrappers;
                let is_same_call =
                    out[index].call_id.as_ref().zip(part.call_id.as_ref()).is_none_or(|(a, b)| a == b);
                (is_copy && is_same_call && out[index].content_digest() == content).then_some(index)
            })
        };
        let telling = || copy.iter().enumerate().filter(|(_, part)| !part.role.is_incidental());
        let Some(twins) = telling().map(twin).collect::<Option<Vec<usize>>>() else { return false };
        for (&index, (_, part)) in twins.iter().zip(telling()) {
            let first = &mut out[index];
            first.request = part.request.clone().or(first.request.take());
            if part.ending.is_abnormal() {
                first.ending = part.ending.clone();
            }
            if part.expectation == Expectation::Json {
                first.expectation = Expectation::Json;
            }
        }
        !twins.is_empty()
    }

    fn take_history(&mut self, messages: Vec<Vec<Part>>, request: Option<Arc<Request>>, out: &mut Vec<Part>) {
        let Some(last) = messages.iter().flatten().next_back() else {
            self.request = request;
            return;
        };
        let (record, is_finished) = (last.record, last.speaker == Speaker::Model);
        let is_same_record = self.enter(record);
        let mut said: Vec<Said> = messages.iter().flatten().map(Said::of).collect();
        let is_model: Vec<bool> =
            messages.iter().flatten().map(|part| part.speaker == Speaker::Model).collect();
        let common =
            said.iter().zip(&self.thread).take_while(|(new, old)| new.content == old.content).count();
        let is_known = |index: usize| self.counts.contains_key(&said[index].content);
        let first_reply = is_model.iter().position(|&is_model| is_model);
        let goes_on = match first_reply {
            Some(reply) if is_same_record => is_known(reply) && is_known(reply.saturating_sub(1)),
            _ => common >= self.history_length.max(1) && said.len() > self.history_length,
        };
        // The rows of a data set are conversations of their own, however alike.
        if is_finished && !goes_on {
            self.forget();
        }
        let has_known_reply =
            (0..said.len()).any(|index| is_model[index] && self.counts.contains_key(&said[index].content));
        // What follows the model's last turn is new, unless the whole request is sent again.
        let after_replies = is_model.iter().rposition(|&is_model| is_model).map_or(0, |last| last + 1);
        let new_from = match is_same_record {
            true => said.len(),
            false if common >= self.history_length => after_replies.max(common),
            false => after_replies,
        };
        self.note_request(request, record, is_finished);

        let mut times: HashMap<ValueDigest, usize> = HashMap::default();
        let (mut index, mut place, last_message) = (0, 0, messages.len() - 1);
        for (number, mut parts) in messages.into_iter().enumerate() {
            for part in &mut parts {
                part.request = self.request.clone();
                part.expectation = self.expectation(part, number == last_message);
            }
            settle_text_beside_calls(&mut parts);
            let start = out.len();
            for mut part in parts {
                let content = said[index].content;
                let time = *times.entry(content).and_modify(|time| *time += 1).or_insert(1);
                let known = self.counts.get(&content).filter(|(count, _)| time <= *count && index < new_from);
                if let Some(&(_, turn)) = known {
                    let mut ahead = self.thread.iter().skip(place).take(LONGEST_OMISSION);
                    let skipped = ahead.position(|old| old.content == content);
                    said[index].turn = skipped.map_or(turn, |skipped| self.thread[place + skipped].turn);
                    place += skipped.map_or(0, |skipped| skipped + 1);
                } else {
                    let may_have_changed = if is_model[index] { place > 0 } else { has_known_reply };
                    if may_have_changed && !part.role.is_incidental() && self.has_changed(&said, index, place)
                    {
                        part.changed_from = Some(self.thread[place].turn);
                        place += 1;
                    }
                    if is_model[index] {
                        self.given_by_history.insert(content, out.len());
                    }
                    said[index].turn = self.push(part, start, out);
                    let count = &mut self.counts.entry(content).or_insert((0, said[index].turn)).0;
                    *count = time.max(*count);
                }
                index += 1;
            }
        }
        (self.history_length, self.thread) = (said.len(), said);
    }

    /// Whether the new part at `index` of a history stands in for the one at `place` of the thread: they
    /// are of one kind, their neighbours agree, and the old one is gone.
    fn has_changed(&self, history: &[Said], index: usize, place: usize) -> bool {
        let Some(old) = self.thread.get(place).filter(|old| old.kind == history[index].kind) else {
            return false;
        };
        let agree =
            |new: Option<&Said>, old: Option<&Said>| new.map(|new| new.content) == old.map(|old| old.content);
        let follows_same = agree(history[..index].last(), self.thread[..place].last());
        let precedes_same =
            place + 1 == self.thread.len() || agree(history.get(index + 1), self.thread.get(place + 1));
        let mut rest = history[index..].iter().take(LONGEST_OMISSION);
        follows_same && precedes_same && rest.all(|new| new.content != old.content)
    }

    fn note_request(
        &mut self,
        request: Option<Arc<Request>>,
        record: Option<RecordPlace>,
        is_finished: bool,
    ) {
        fn contract(request: &Option<Arc<Request>>) -> Option<impl PartialEq> {
            request.as_ref().map(|request| (&request.tools, request.asks_for_json, &request.reply_schema))
        }
        if self.unanswered.is_some_and(|waiting| waiting != record)
            && contract(&request) != contract(&self.request)
        {
            self.doubtful_replies = self.doubtful_replies.max(1) + 1;
        }
        self.unanswered = (!is_finished).then_some(record);
        if request != self.request {
            self.request = request;
        }
    }

    fn expectation(&mut self, part: &Part, answers_request: bool) -> Expectation {
        let was_asked = answers_request && part.request.as_ref().is_some_and(|request| request.asks_for_json);
        match (part.role, part.speaker) {
            (Role::Text, speaker @ (Speaker::System | Speaker::User)) => {
                self.prompts_ask[speaker as usize] = asks_for_json(part.text());
                Expectation::Never
            }
            (Role::Text, Speaker::Model) if part.has_fault(Kind::Empty) => Expectation::Json,
            (Role::ToolCall | Role::ParsedToolCall | Role::Quoted | Role::Record | Role::Event, _) => {
                Expectation::Json
            }
            (Role::Text | Role::Refusal, speaker) if !speaker.prompts() => match self.has_prompts {
                _ if was_asked => Expectation::Json,
                false if self.has_json_messages || !is_bare_text(part) => Expectation::Json,
                _ if self.prompts_ask.contains(&true) => Expectation::Prompted,
                _ => Expectation::Chat,
            },
            _ => Expectation::Never,
        }
    }

    /// Adds a part to the message that begins at `start` of `out`, and returns its turn.
    fn push(&mut self, mut part: Part, start: usize, out: &mut Vec<Part>) -> usize {
        self.turns += usize::from(starts_turn(out[start..].last(), &part));
        part.turn = self.turns;
        match (&part.call_id, &part.tool) {
            (Some(id), Some(tool)) if part.role.is_call() && self.has_prompts => {
                self.tools_by_call_id.insert(id.clone(), tool.clone());
            }
            (Some(id), _) if part.role == Role::ToolResult => {
                part.tool = self.tools_by_call_id.remove(id).or(part.tool);
            }
            _ => {}
        }
        out.push(part);
        self.turns
    }
}

impl Said {
    fn of(part: &Part) -> Self {
        Self { kind: part.kind_hash(), content: part.content_digest(), turn: 0 }
    }
}

/// The model's text in a message with no API's response around it.
fn is_bare_text(part: &Part) -> bool {
    (part.speaker, part.role) == (Speaker::Model, Role::Text)
        && matches!(part.wrappers.last(), Some(Wrapper::ChatMessage | Wrapper::Conversation))
}

fn settle_text_beside_calls(message: &mut [Part]) {
    for choice in message.chunk_by_mut(|one, next| one.choice == next.choice) {
        if choice.iter().any(|part| part.role.is_arguments() || part.role == Role::FreeTextCall) {
            let texts =
                choice.iter_mut().filter(|part| (part.speaker, part.role) == (Speaker::Model, Role::Text));
            texts.for_each(|part| part.expectation = Expectation::BesideCalls);
        }
    }
}
