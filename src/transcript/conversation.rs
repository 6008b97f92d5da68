//! Puts what was found in order: numbers the turns, counts each once, and gives replies their requests.

use std::sync::Arc;

use foldhash::HashMap;

use super::attempt::{asks_for_json, holds_json};
use super::clipped::mark_clipped;
use super::found::{self, Found, Unread, starts_turn};
use super::part::RecordPlace;
use super::repeats::Memory;
use super::{Expectation, Part, Request, Role, Speaker, Transcript, Wrapper};
use crate::finding::Kind;
use crate::json::digest::ValueDigest;
use crate::source::{Printable, grouped};

/// A survey's memory must not grow with its input, so older turns and calls are forgotten.
const REMEMBERED: usize = 1 << 20;
/// This many tell whether a file that opens with replies is a conversation.
const OPENING_MESSAGES: usize = 32;
const WAITING_CALLS: usize = 1000;

/// The state that carries from one block of a log to the next.
#[derive(Debug, Default)]
pub struct Conversation {
    turns: usize,
    has_prompts: bool,
    has_histories: bool,
    /// Some reply that came with no API around it holds JSON, so the others were meant to as well.
    has_json_messages: bool,
    /// Before that, such a reply was taken for chat.
    has_passed_over: bool,
    /// Whether the system prompt, and the latest user turn, tell the model to write JSON.
    prompts_ask: [bool; 2],
    /// The latest request, and where it stands while it has no reply.
    request: Option<Arc<Request>>,
    unanswered: Option<Option<RecordPlace>>,
    /// Requests that differ were under way at once, so this many replies cannot be matched with theirs.
    doubtful_replies: usize,
    memory: Memory,
    /// Set when the memory is emptied, until that has been said.
    has_forgotten: bool,
    /// The rank of the latest call in its turn.
    call_rank: u32,
    /// The calls that wait for a result, each with its rank.
    tools_by_call_id: HashMap<Printable, (Printable, u32)>,
    /// The record being read, and by content the model's parts that its histories gave, as indexes.
    record: Option<Option<RecordPlace>>,
    given_by_history: HashMap<ValueDigest, usize>,
}

impl Conversation {
    /// The turns that are new in `found`.
    pub fn take(&mut self, found: Vec<Found>) -> Transcript {
        self.take_remembering(found, REMEMBERED)
    }

    pub(super) fn take_remembering(&mut self, found: Vec<Found>, most: usize) -> Transcript {
        self.has_histories |= found.iter().any(|found| matches!(found, Found::History { .. }));
        // Later turns do not change how earlier ones are judged, so a survey's blocks make no difference.
        self.note_kinds(&found[..found.len().min(OPENING_MESSAGES.saturating_sub(self.turns))]);
        self.record = None;
        let mut transcript = Transcript { parts: Vec::with_capacity(found.len()), ..Transcript::default() };
        for found in found {
            self.note_kinds(std::slice::from_ref(&found));
            transcript.unread.extend(self.note_on_late_json(&found));
            match found {
                Found::Message(parts) => self.take_message(parts, &mut transcript.parts),
                Found::History { messages, request } => {
                    let known = transcript.parts.len();
                    self.take_history(messages, request, &mut transcript.parts);
                    transcript.unread.extend(self.note_on_forgetting(&transcript.parts[known..], most));
                }
                Found::Unread(unread) => transcript.unread.push(unread),
            }
        }
        mark_clipped(&mut transcript.parts);
        mark_results(&mut transcript.parts);
        if self.memory.size().max(self.tools_by_call_id.len()) > most {
            (self.memory, self.tools_by_call_id) = Default::default();
            self.has_forgotten = true;
        }
        transcript
    }

    /// A reply that is new in a history, once earlier turns are forgotten, may be one of those.
    fn note_on_forgetting(&mut self, new: &[Part], most: usize) -> Option<Unread> {
        let reply = new.iter().find(|part| self.has_forgotten && part.speaker == Speaker::Model)?;
        self.has_forgotten = false;
        let reason = format!(
            "only {} turns are remembered, so a repeated one may count again from here",
            grouped(most)
        );
        Some(Unread {
            line: reply.line(),
            ..Unread::odd(reply.span(), reason, "Split the log between conversations.")
        })
    }

    fn note_on_late_json(&mut self, found: &Found) -> Option<Unread> {
        if !self.has_json_messages || !std::mem::take(&mut self.has_passed_over) {
            return None;
        }
        let part = found::parts(std::slice::from_ref(found)).next()?;
        let reason = format!(
            "the first {OPENING_MESSAGES} replies hold no JSON, so only --consumer judges the prose before this one"
        );
        Some(Unread {
            line: part.line(),
            ..Unread::odd(part.span(), reason, "If all should be JSON, give --consumer.")
        })
    }

    fn note_kinds(&mut self, found: &[Found]) {
        self.has_prompts = self.has_prompts || found::parts(found).any(|part| part.speaker.prompts());
        self.has_json_messages = self.has_json_messages
            || found::parts(found)
                .any(|part| !self.has_prompts && is_bare_text(part) && holds_json(part.text()));
    }

    pub fn is_empty(&self) -> bool {
        self.turns == 0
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
            self.push(part, start, out);
            out.last().filter(|_| self.has_histories).into_iter().for_each(|part| self.memory.add(part));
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
                let is_copy = out[index].record == part.record
                    && (self.has_prompts || out[index].wrappers != part.wrappers);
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
        let mut follower = self.memory.follow(messages.iter().flatten(), is_same_record);
        self.note_request(request, record, is_finished);
        self.prompts_ask = [false; 2];
        let (count, known) = (messages.len(), out.len());
        for (number, mut parts) in (1..).zip(messages) {
            for part in &mut parts {
                part.request = self.request.clone();
                part.expectation = self.expectation(part, number == count);
            }
            settle_text_beside_calls(&mut parts);
            let start = out.len();
            for mut part in parts {
                if follower.skips_repeat(&self.memory) {
                    continue;
                }
                if !part.role.is_incidental() {
                    part.changed_from = follower.changed_from(&self.memory);
                }
                let (index, is_models) = (out.len(), part.speaker == Speaker::Model);
                self.push(part, start, out);
                let content = follower.add(&mut self.memory, self.turns);
                self.given_by_history.extend(is_models.then_some((content, index)));
            }
        }
        let omitted = follower.finish(&mut self.memory);
        if let Some(first) = out.get_mut(known).filter(|_| !is_same_record) {
            first.omitted_before = omitted;
        }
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
                has_prompts => {
                    self.has_passed_over |= !has_prompts;
                    Expectation::Chat
                }
            },
            _ => Expectation::Never,
        }
    }

    /// Adds a part to the message that begins at `start` of `out`.
    fn push(&mut self, mut part: Part, start: usize, out: &mut Vec<Part>) {
        self.turns += usize::from(starts_turn(out[start..].last(), &part));
        part.turn = self.turns;
        match (&part.call_id, &part.tool) {
            (Some(id), Some(tool)) if part.role.is_call() => {
                let rank = out
                    .last()
                    .filter(|last| last.turn == part.turn && last.role.is_call())
                    .map_or(0, |_| self.call_rank + 1);
                self.call_rank = rank;
                // A log of replies alone has no results, and its calls would wait for ever.
                if !self.has_prompts && rank == 0 && self.tools_by_call_id.len() >= WAITING_CALLS {
                    self.tools_by_call_id.clear();
                }
                self.tools_by_call_id.insert(id.clone(), (tool.clone(), rank));
            }
            (Some(id), _)
                if part.role == Role::ToolResult
                    && let Some((tool, rank)) = self.tools_by_call_id.remove(id) =>
            {
                (part.tool, part.call_rank) = (Some(tool), rank);
            }
            _ => {}
        }
        out.push(part);
    }
}

/// A client that parses calls from the text often sends their results as a user's message.
fn mark_results(parts: &mut [Part]) {
    const OPENERS: [&str; 4] = ["<tool_response", "<tool_result", "<function_results", "Observation:"];
    for index in 1..parts.len() {
        let (next, text) = (&parts[index], parts[index].text().trim_ascii_start());
        let is_result = next.speaker == Speaker::Tool
            || (next.speaker == Speaker::User
                && OPENERS.iter().any(|word| text.starts_with(word.as_bytes())));
        parts[index - 1].is_followed_by_result = is_result;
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
