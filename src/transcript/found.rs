//! What the readers hand to the [`Conversation`](super::Conversation).

use std::sync::Arc;

use super::attempt::holds_json;
use super::{MAX_NESTING, MAX_PARTS, Part, Request, Role, Speaker, Wrapper, is_broken_json};
use crate::source::{Printable, RawOffset, RawSpan, Span, View, grouped};

#[derive(Clone, Debug)]
pub enum Found {
    /// Something said once: a response, a logged message, a quoted reply.
    Message(Vec<Part>),
    /// A list of messages, which may repeat earlier ones, and the settings that it was sent with.
    History {
        messages: Vec<Vec<Part>>,
        request: Option<Arc<Request>>,
    },
    Unread(Unread),
}

impl From<Part> for Found {
    fn from(part: Part) -> Self {
        Self::Message(vec![part])
    }
}

impl Found {
    fn messages(&self) -> &[Vec<Part>] {
        match self {
            Self::Message(parts) => std::slice::from_ref(parts),
            Self::History { messages, .. } => messages,
            Self::Unread(_) => &[],
        }
    }

    fn messages_mut(&mut self) -> &mut [Vec<Part>] {
        match self {
            Self::Message(parts) => std::slice::from_mut(parts),
            Self::History { messages, .. } => messages,
            Self::Unread(_) => &mut [],
        }
    }
}

pub fn parts(found: &[Found]) -> impl Iterator<Item = &Part> {
    found.iter().flat_map(Found::messages).flatten()
}

pub fn parts_mut(found: &mut [Found]) -> impl Iterator<Item = &mut Part> {
    found.iter_mut().flat_map(Found::messages_mut).flatten()
}

/// Whether anything but stray strings and unread places was found.
pub fn has_messages(found: &[Found]) -> bool {
    parts(found).any(|part| part.role != Role::Stray)
        || found.iter().any(|found| matches!(found, Found::History { .. }))
}

pub fn has_replies(found: &[Found]) -> bool {
    parts(found).any(|part| !part.speaker.prompts() && part.role != Role::Stray)
}

/// Whether this is the record of a model's work, and not a document that a model might have written
/// itself, such as `{"role": "assistant", "content": "hello"}` or `{"type": "tool_use", "input": {}}`.
pub fn tells_of_a_model(found: &[Found]) -> bool {
    let is_telling = |part: &Part| match (part.role, part.wrappers.last()) {
        _ if part.speaker.prompts() => {
            part.line().is_some() && part.wrappers.first() == Some(&Wrapper::JsonLines)
        }
        (Role::Stray, _) => false,
        (Role::ParsedToolCall, Some(Wrapper::ToolCall | Wrapper::Mcp)) => part.record.is_some(),
        (Role::Text, Some(Wrapper::ChatMessage | Wrapper::Conversation)) => {
            holds_json(part.text()) || part.ending.is_abnormal() || part.line().is_some()
        }
        _ => true,
    };
    parts(found).any(is_telling)
        || (has_replies(found) && parts(found).any(|part| part.speaker.prompts()))
        || found.iter().any(|found| matches!(found, Found::Unread(unread) if unread.is_unopened))
}

/// What a document that holds no reply still has to say.
pub fn only_troubles(found: Vec<Found>) -> Vec<Found> {
    let is_broken =
        |part: &&Part| matches!(part.role, Role::Stray | Role::ToolResult) && is_broken_json(part.text());
    let mut troubles: Vec<Found> = parts(&found).filter(is_broken).cloned().map(Found::from).collect();
    troubles.extend(found.into_iter().filter_map(|found| match found {
        Found::Unread(unread) if unread.line.is_none() => {
            Some(Found::Unread(Unread { fails: false, ..unread }))
        }
        _ => None,
    }));
    troubles
}

/// Names each message after its number, as in `stream 2`, if there are several.
pub fn number<'f>(noun: &str, messages: impl ExactSizeIterator<Item = &'f mut Found>) {
    if messages.len() > 1 {
        for (index, message) in messages.enumerate() {
            let name = format!("{noun} {}", index + 1);
            parts_mut(std::slice::from_mut(message)).for_each(|part| part.name_after(&name));
        }
    }
}

/// Bytes that could hold a reply, and were not read.
#[derive(Clone, Debug)]
pub struct Unread {
    pub span: RawSpan,
    /// Set if it is one line of a log.
    pub line: Option<usize>,
    /// A phrase.
    pub reason: Printable,
    pub next: Printable,
    /// A reply is likely to be lost here, so the file does not pass. Otherwise it only loses its ✓.
    pub fails: bool,
    /// It is a container of replies that we know and do not open.
    pub is_unopened: bool,
}

impl Unread {
    /// Something that may be nothing.
    pub fn odd(span: RawSpan, reason: impl Into<Printable>, next: &str) -> Self {
        Self { span, line: None, reason: reason.into(), next: next.into(), fails: false, is_unopened: false }
    }

    pub fn failing(span: RawSpan, reason: impl Into<Printable>, next: &str) -> Self {
        Self { fails: true, ..Self::odd(span, reason, next) }
    }

    pub(super) fn unopened(span: RawSpan, reason: impl Into<Printable>, next: &str) -> Self {
        Self { is_unopened: true, ..Self::failing(span, reason, next) }
    }

    pub(super) fn too_nested(span: RawSpan) -> Self {
        let reason = format!("wrappers nested more than {MAX_NESTING} deep stay closed");
        Self::failing(
            span,
            reason,
            "Take off the outer wrappers with `fencescope extract --unwrap --part 1`.",
        )
    }

    pub(super) fn past_the_last_part(view: &View, start: RawOffset) -> Self {
        let span = RawSpan { start, end: view.to_raw(Span::at(view.len())).end.max(start) };
        let reason = format!("only the first {} parts are opened", grouped(MAX_PARTS));
        Self::failing(span, reason, "Split the file, or read it with `fencescope survey`.")
    }
}

/// Splits a message into turns: each tool result is one, and so is each run of one speaker.
pub fn starts_turn(previous: Option<&Part>, part: &Part) -> bool {
    previous.is_none_or(|previous| {
        part.role == Role::ToolResult
            || (previous.speaker != part.speaker && part.speaker != Speaker::Unknown)
    })
}
