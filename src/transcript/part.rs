use std::hash::BuildHasher;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::fast::FixedState;
use serde::Serialize;

use super::{Ending, Request, Wrapper};
use crate::finding::{Finding, Kind};
use crate::json::digest::{self, ValueDigest};
use crate::source::{Printable, RawSpan, Span, View, visible};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    System,
    User,
    Model,
    Tool,
    /// An error, in place of a reply.
    Api,
    Unknown,
}

impl Speaker {
    pub fn name(self) -> &'static str {
        ["system", "user", "model", "tool", "api", "unknown"][self as usize]
    }

    /// Whether it speaks to the model.
    pub fn prompts(self) -> bool {
        matches!(self, Self::System | Self::User | Self::Tool)
    }
}

/// What a part is to its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// A prompt, or the model's answer, which is empty when the API sent an error or no content.
    Text,
    /// A tool call's arguments, as the model spelled them.
    ToolCall,
    /// A tool call's arguments as an object, which the API or its SDK has already parsed.
    ParsedToolCall,
    /// The input of a tool that takes free text, such as a patch.
    FreeTextCall,
    /// A call that the API's own server ran, such as a web search.
    ServerCall,
    Refusal,
    Reasoning,
    /// What the model said on the way to its answer.
    Commentary,
    ToolResult,
    /// An image, a file, or data in a form that we do not know.
    Attachment,
    /// A reply that no API vouches for: a body, a record's field, a string in a log.
    Quoted,
    /// Broken JSON in a string whose purpose we do not know.
    Stray,
    /// An event of a stream that a plain client cannot parse.
    Event,
    /// A whole line of JSON Lines, shown for a fault of the line itself.
    Record,
}

impl Role {
    /// Whether its text is the JSON arguments of a call.
    pub fn is_arguments(self) -> bool {
        matches!(self, Self::ToolCall | Self::ParsedToolCall)
    }

    pub fn is_call(self) -> bool {
        self.is_arguments() || matches!(self, Self::FreeTextCall | Self::ServerCall)
    }

    /// Whether two runs may differ in it and still do the same.
    pub fn is_incidental(self) -> bool {
        matches!(self, Self::Reasoning | Self::Commentary | Self::ServerCall | Self::Stray)
    }
}

/// What the transcript says about whether a part should be JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// A call, a reply on its own, or the reply to a request for JSON.
    Json,
    /// The model's text in a conversation whose prompt tells it to write JSON.
    Prompted,
    /// The model's text in any other conversation.
    Chat,
    /// The model's text beside its calls, which no contract is meant for.
    BesideCalls,
    Never,
}

/// The line or the array item that a part was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordPlace {
    /// `None` for an item of an array.
    pub line: Option<usize>,
    pub span: RawSpan,
}

/// One text of a turn.
#[derive(Clone, Debug)]
pub struct Part {
    /// From 1.
    pub turn: usize,
    pub speaker: Speaker,
    pub role: Role,
    /// Of a call, and of its result.
    pub tool: Option<Printable>,
    pub call_id: Option<Printable>,
    /// Of a result: which of its turn's calls it answers, from 0, and whether the tool reported a failure.
    pub call_rank: u32,
    pub is_error: bool,
    /// Set if the response has several.
    pub choice: Option<usize>,
    /// What tells it from its like in the file: a batch's `custom_id`, `stdout`, a string's pointer.
    pub name: Option<Printable>,
    pub record: Option<RecordPlace>,
    /// Seconds since the epoch.
    pub time: Option<i64>,
    /// The request that it is a part of, or the reply to.
    pub request: Option<Arc<Request>>,
    pub expectation: Expectation,
    /// The next turn is a tool's result.
    pub is_followed_by_result: bool,
    /// The earlier turn that this one should have repeated, and does not.
    pub changed_from: Option<usize>,
    /// How many earlier parts its request left out.
    pub omitted_before: u32,
    /// Outermost first.
    pub wrappers: Vec<Wrapper>,
    /// Maps back to the raw file.
    pub view: View,
    pub ending: Ending,
    /// Faults of the wrapper itself, at offsets of `view`.
    pub(super) faults: Vec<Finding>,
}

impl Part {
    pub(super) fn new(speaker: Speaker, role: Role, wrappers: Vec<Wrapper>, view: View) -> Self {
        Self {
            turn: 0,
            speaker,
            role,
            tool: None,
            call_id: None,
            call_rank: 0,
            is_error: false,
            choice: None,
            name: None,
            record: None,
            time: None,
            request: None,
            expectation: Expectation::Never,
            is_followed_by_result: false,
            changed_from: None,
            omitted_before: 0,
            wrappers,
            view,
            ending: Ending::Unknown,
            faults: Vec::new(),
        }
    }

    pub(super) fn quoted(wrappers: Vec<Wrapper>, view: View) -> Self {
        Self::new(Speaker::Unknown, Role::Quoted, wrappers, view)
    }

    /// Says that it was found in the text of `outer`.
    pub(super) fn put_inside(&mut self, outer: &Self) {
        for fault in &outer.faults {
            let span = self.view.span_of_raw(outer.view.to_raw(fault.span));
            self.faults.push(Finding { span, ..fault.clone() });
        }
        if !self.speaker.prompts() {
            self.ending = std::mem::replace(&mut self.ending, Ending::Unknown).inside(&outer.ending);
        }
        (self.record, self.time) = (outer.record.or(self.record), self.time.or(outer.time));
        self.put_behind(&outer.wrappers);
        outer.name.iter().for_each(|name| self.name_after(name));
    }

    pub(super) fn put_behind(&mut self, wrappers: &[Wrapper]) {
        wrappers.iter().rev().for_each(|&wrapper| self.wrappers.insert(0, wrapper));
    }

    pub(super) fn name_after(&mut self, outer: &str) {
        self.name = Some(self.name.as_ref().map_or(outer.into(), |own| format!("{outer}, {own}").into()));
    }

    pub fn text(&self) -> &[u8] {
        self.view.text()
    }

    pub fn span(&self) -> RawSpan {
        self.view.to_raw(Span::new(0, self.view.len()))
    }

    pub fn line(&self) -> Option<usize> {
        self.record?.line
    }

    /// The schema that the file itself holds it to.
    pub fn schema(&self) -> Option<&Bytes> {
        let request = self.request.as_ref().filter(|_| self.speaker == Speaker::Model)?;
        match self.role {
            Role::ToolCall | Role::ParsedToolCall => request.tool(self.tool.as_deref()?)?.schema.as_ref(),
            Role::Text => request.reply_schema.as_ref(),
            _ => None,
        }
    }

    /// Whether a reply calls a tool that its request did not list. A history may keep calls to tools that
    /// are gone, and an MCP log may list the tools of several servers.
    pub fn calls_unknown_tool(&self) -> bool {
        let is_reply = !matches!(self.wrappers.last(), Some(Wrapper::Conversation | Wrapper::Mcp));
        let offered = self.request.as_ref().map_or(&[][..], |request| &request.tools);
        self.role.is_arguments()
            && is_reply
            && !offered.is_empty()
            && self.tool.as_deref().and_then(|name| self.request.as_ref()?.tool(name)).is_none()
    }

    /// Equal for two parts of one speaker and purpose, whatever they say.
    pub fn kind_hash(&self) -> u64 {
        let speaker = if self.speaker == Speaker::Unknown { Speaker::Model } else { self.speaker };
        let role = match self.role {
            Role::ParsedToolCall | Role::FreeTextCall => Role::ToolCall,
            Role::Quoted => Role::Text,
            role => role,
        };
        FixedState::default().hash_one((speaker, role, self.tool.as_ref().filter(|_| role.is_call())))
    }

    /// Equal for two parts that say the same: one JSON value, or else one text.
    pub fn content_digest(&self) -> ValueDigest {
        let text = self.text().trim_ascii();
        digest::of_document(text)
            .unwrap_or_else(|| ValueDigest::of_leaf(("text", text)))
            .then(ValueDigest::of_leaf(self.kind_hash()))
    }

    /// What two parts of the same text may still differ in, to follow "it": `is marked as an error`.
    pub fn circumstance(&self) -> Option<String> {
        let answers =
            (self.call_rank > 0).then(|| format!("answers call {} of its turn", self.call_rank + 1));
        let ending = match &self.ending {
            // The rest of an error's message often holds an id.
            Ending::Error(words) => {
                Some(format!("ends in the error {}", words.split([':', ';']).next().unwrap_or_default()))
            }
            Ending::Stopped(words) => Some(format!("was stopped ({words})")),
            Ending::Limit(_) => Some("ends at the token limit".into()),
            Ending::Dropped => Some("ends with no stop reason".into()),
            _ => None,
        };
        let marked = self.is_error.then(|| "is marked as an error".into());
        let omits = (self.omitted_before > 0)
            .then(|| format!("is sent without {} of the earlier parts", self.omitted_before));
        [answers, ending, marked, omits].into_iter().flatten().reduce(|all, next| format!("{all} and {next}"))
    }

    /// Equal for two parts that say the same in the same bytes. Far cheaper than [`Self::content_digest`].
    pub fn spelling_digest(&self) -> ValueDigest {
        ValueDigest::of_leaf((self.kind_hash(), self.text()))
    }

    /// Where it is in the file, as in `choice 1` or `line 7, tool call get_weather`.
    pub fn label(&self) -> Printable {
        let is_in_list = self.wrappers.contains(&Wrapper::Conversation) || self.record.is_some();
        let place = match self.line() {
            Some(line) => Some(format!("line {line}")),
            None => (is_in_list && self.name.is_none()).then(|| format!("turn {}", self.turn)),
        };
        let what = match self.role {
            _ if self.role.is_call() => Some(self.with_tool("tool call", "")),
            Role::ToolResult => Some("tool result".into()),
            Role::Reasoning => Some("reasoning".into()),
            Role::Commentary => Some("commentary".into()),
            Role::Refusal => Some("refusal".into()),
            Role::Record => Some("whole record".into()),
            Role::Event => Some("event".into()),
            _ => self.speaker.prompts().then(|| self.speaker.name().into()),
        };
        let (name, choice) =
            (self.name.as_deref().map(str::to_owned), self.choice.map(|choice| format!("choice {choice}")));
        let words: Vec<String> = [place, name, choice, what].into_iter().flatten().collect();
        if words.is_empty() { "text".into() } else { words.join(", ").into() }
    }

    /// What it is, to follow "the" or "B's": `call to refund`, `system prompt`.
    pub fn noun(&self) -> String {
        match (self.role, self.speaker) {
            _ if self.role.is_call() => self.with_tool("call", "to "),
            (Role::ToolResult, _) if self.tool.is_some() => self.with_tool("result", "of "),
            (Role::ToolResult, _) => "tool result".into(),
            (Role::Stray, _) => {
                self.name.as_ref().map_or("string".into(), |name| format!("string at {name}"))
            }
            (Role::Record, _) => "record".into(),
            (Role::Event, _) => "stream event".into(),
            (Role::Reasoning, _) => "reasoning".into(),
            (Role::Commentary, _) => "commentary".into(),
            (Role::Attachment, _) => "attachment".into(),
            (Role::Refusal, _) => "refusal".into(),
            (_, Speaker::System) => "system prompt".into(),
            (_, Speaker::User) => "user message".into(),
            (_, Speaker::Api) => "API error".into(),
            _ => "reply".into(),
        }
    }

    fn with_tool(&self, noun: &str, joint: &str) -> String {
        self.tool
            .as_ref()
            .map_or(noun.into(), |tool| format!("{noun} {joint}{}", visible::excerpt(tool.as_bytes(), 200)))
    }

    /// The API's words, if it sent an error. The part then fails even if its text parses.
    pub fn api_error(&self) -> Option<&str> {
        match &self.ending {
            Ending::Error(words) => Some(words),
            _ => None,
        }
    }

    pub(super) fn has_fault(&self, kind: Kind) -> bool {
        self.faults.iter().any(|fault| fault.kind == kind)
    }

    pub fn has_faults(&self) -> bool {
        !self.faults.is_empty()
    }

    /// This part as a file of its own, whose raw bytes are its text.
    pub fn detached(&self) -> Self {
        Self { view: View::raw(self.view.bytes().clone()), record: None, ..self.clone() }
    }

    /// Adds the wrapper's evidence to the findings of this part's text, which stay in text order.
    pub fn explain(&self, findings: &mut Vec<Finding>) {
        if self.role == Role::Event {
            findings.clear();
        }
        for fault in &self.faults {
            let is_same_place =
                |found: &Finding| found.span.start == fault.span.start || fault.kind == Kind::Truncated;
            findings.retain(|found| found.kind != fault.kind || !is_same_place(found));
            findings.insert(
                findings.partition_point(|found| found.span.start <= fault.span.start),
                fault.clone(),
            );
        }
        if let Some(evidence) = self.api_error().and(self.ending.evidence()) {
            findings.insert(0, Finding::new(Kind::ApiError, Span::at(0), evidence));
            let empty = findings.iter_mut().filter(|found| found.kind == Kind::Empty);
            return empty.for_each(|found| {
                (found.message, found.next) =
                    ("the response holds no text".into(), Kind::ApiError.next().into())
            });
        }
        let says_nothing = |found: &Finding| matches!(found.kind, Kind::Empty | Kind::NoJson);
        let unseen_cut = match self.ending {
            Ending::Clipped(_) | Ending::Cut => {
                findings.retain(|found| !says_nothing(found));
                Some("the text is incomplete")
            }
            Ending::Limit(_) | Ending::Dropped if findings.iter().any(|found| found.kind == Kind::NoJson) => {
                findings.retain(|found| !says_nothing(found));
                Some("the text ends with no payload in it")
            }
            Ending::Limit(_) | Ending::Dropped if findings.iter().any(Finding::hides_the_end) => {
                findings.retain(|found| !found.hides_the_end());
                Some("the text ends in a comment")
            }
            Ending::Limit(_) if self.role == Role::ParsedToolCall => {
                Some("the arguments look whole because the API or its SDK closed them")
            }
            _ => None,
        };
        if let Some(message) = unseen_cut
            && !findings.iter().any(|found| found.kind == Kind::Truncated)
        {
            findings.push(Finding::new(Kind::Truncated, Span::at(self.view.len()), message));
        }
        let Some((evidence, next)) = self.ending.evidence().zip(self.ending.next()) else { return };
        let is_normal = matches!(self.ending, Ending::Normal(_));
        let is_cut = findings.iter().any(|found| found.kind == Kind::Truncated);
        for found in findings {
            let is_symptom = says_nothing(found) || found.kind == Kind::UnclosedFence;
            if found.kind == Kind::Truncated || (is_symptom && !is_normal && !is_cut) {
                found.message = match found.kind {
                    // The file is not empty, and the wrapper says why its text is.
                    Kind::Empty => evidence.clone(),
                    _ => format!("{evidence}; {}", found.message),
                };
                (found.next, found.has_own_next) = (next.into(), true);
            }
        }
    }
}
