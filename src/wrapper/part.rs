use std::fmt;

use memchr::{memchr2, memrchr2};
use serde::{Serialize, Serializer};

use super::{Ending, holds_json};
use crate::finding::{Finding, Kind};
use crate::json::strict;
use crate::source::{Span, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    Gzip,
    Http,
    /// Server-sent events or one chunk a line. The API's name follows it.
    Stream,
    OpenAiChat,
    OpenAiCompletion,
    OpenAiResponses,
    OpenAiBatch,
    Anthropic,
    AnthropicBatch,
    Gemini,
    Ollama,
    ChatMessage,
    ApiError,
    JsonLines,
    DockerLog,
    LogLine,
    QuotedString,
    PythonRepr,
    NodeDump,
    EscapedNewlines,
}

impl Wrapper {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Http => "http",
            Self::Stream => "stream",
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiCompletion => "openai-completion",
            Self::OpenAiResponses => "openai-responses",
            Self::OpenAiBatch => "openai-batch",
            Self::Anthropic => "anthropic",
            Self::AnthropicBatch => "anthropic-batch",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
            Self::ChatMessage => "chat-message",
            Self::ApiError => "api-error",
            Self::JsonLines => "jsonl",
            Self::DockerLog => "docker-log",
            Self::LogLine => "log-line",
            Self::QuotedString => "quoted-string",
            Self::PythonRepr => "python-repr",
            Self::NodeDump => "node-dump",
            Self::EscapedNewlines => "escaped-newlines",
        }
    }
}

impl fmt::Display for Wrapper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Wrapper {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What a part is to its wrapper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The model's answer. It is empty when the API sent an error or no content.
    Text,
    /// A tool call's arguments, as the model spelled them.
    ToolCall,
    /// A tool call's arguments as an object, which the API or its SDK has already parsed.
    ParsedToolCall,
    Refusal,
    Reasoning,
    /// Text of unknown origin: a body, a record's field, a string in a log.
    Quoted,
    /// A record of what the user or the system said.
    Prompt,
}

/// One inner text.
#[derive(Clone, Debug)]
pub struct Part {
    /// Outermost first.
    pub wrappers: Vec<Wrapper>,
    /// Such as `choice 1` or `line 7, tool call get_weather`. Safe to print.
    pub label: String,
    /// In a log or a trace, the line that it is on.
    pub line: Option<usize>,
    pub role: Role,
    /// Maps back to the raw file.
    pub view: View,
    pub ending: Ending,
    /// Faults of the wrapper itself, at offsets of `view`.
    pub(super) faults: Vec<Finding>,
}

impl Part {
    pub(super) fn quoted(wrappers: Vec<Wrapper>, label: impl Into<String>, view: View) -> Self {
        let label = label.into();
        Self {
            wrappers,
            label,
            line: None,
            role: Role::Quoted,
            view,
            ending: Ending::Unknown,
            faults: Vec::new(),
        }
    }

    /// This part, as found in the text of `outer`.
    pub(super) fn inside(mut self, outer: &Self) -> Self {
        let moved = |fault: &Finding| {
            let span = self.view.span_of_raw(outer.view.to_raw(fault.span));
            Finding { span, ..fault.clone() }
        };
        let faults: Vec<Finding> = outer.faults.iter().map(moved).collect();
        self.faults.extend(faults);
        self.ending = self.ending.inside(&outer.ending);
        self.line = outer.line.or(self.line);
        self.behind(&outer.wrappers, &outer.label)
    }

    pub(super) fn behind(mut self, wrappers: &[Wrapper], label: &str) -> Self {
        self.wrappers.splice(0..0, wrappers.iter().copied());
        if !label.is_empty() {
            self.label =
                if self.label.is_empty() { label.into() } else { format!("{label}, {}", self.label) };
        }
        self
    }

    pub(super) fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }.behind(&[], &format!("line {line}"))
    }

    /// Adds the wrapper's evidence to the findings of this part's text, which stay in text order.
    pub fn explain(&self, findings: &mut Vec<Finding>) {
        for fault in &self.faults {
            findings.retain(|found| (found.kind, found.span.start) != (fault.kind, fault.span.start));
            findings.insert(
                findings.partition_point(|found| found.span.start <= fault.span.start),
                fault.clone(),
            );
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
                found.next = next.into();
            }
        }
    }

    /// How likely this is the part that someone opened the file for.
    fn interest(&self) -> u8 {
        let text = self.view.text();
        let bracketed = memchr2(b'{', b'[', text).zip(memrchr2(b'}', b']', text));
        match self.role {
            Role::Reasoning => 0,
            _ if !self.faults.is_empty() => 6,
            Role::Prompt => 1,
            _ if strict::is_valid(text) => 3,
            _ if !holds_json(text) => 2 + 3 * u8::from(self.ending.is_abnormal()),
            _ if bracketed.and_then(|(start, end)| text.get(start..=end)).is_some_and(strict::is_valid) => 4,
            _ => 7,
        }
    }
}

/// The inner texts of a file. There is at least one.
#[derive(Clone, Debug)]
pub struct Opened {
    pub parts: Vec<Part>,
    /// The index of the most telling part: the first broken one, else the first that holds JSON.
    pub default: usize,
    /// The limits that were reached, as phrases to show.
    pub limits: Vec<String>,
}

impl Opened {
    pub(super) fn new(mut parts: Vec<Part>, limits: Vec<String>) -> Self {
        for part in parts.iter_mut().filter(|part| part.label.is_empty()) {
            part.label = "text".into();
        }
        Self { default: most_telling(&parts), parts, limits }
    }
}

/// The parts of several replies, each labelled with its reply's number if there is more than one.
pub(super) fn numbered(noun: &str, replies: Vec<Vec<Part>>) -> Vec<Part> {
    let several = replies.len() > 1;
    let labelled = |(index, parts): (usize, Vec<Part>)| {
        let label = if several { format!("{noun} {}", index + 1) } else { String::new() };
        parts.into_iter().map(move |part| part.behind(&[], &label))
    };
    replies.into_iter().enumerate().flat_map(labelled).collect()
}

pub fn most_telling(parts: &[Part]) -> usize {
    match parts.len() {
        1 => 0,
        count => (0..count).rev().max_by_key(|&index| parts[index].interest()).unwrap_or(0),
    }
}
