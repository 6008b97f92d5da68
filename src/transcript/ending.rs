//! What a wrapper knows about how its text ended.

use std::sync::LazyLock;

use memchr::memmem;

use crate::source::{RawSpan, visible};

/// The strings are the API's own words, such as `finish_reason: length`, and are safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Unknown,
    Normal(String),
    /// The token limit or the context window.
    Limit(String),
    /// A filter, a cancellation, or a reason that we do not know.
    Stopped(String),
    Refused,
    /// The API's error message.
    Error(String),
    /// The stream ends with no stop reason.
    Dropped,
    /// A log left text out. The view ends there; the span is the log's mark, in the raw file.
    Clipped(RawSpan),
    /// The wrapper itself ends inside the text.
    Cut,
    /// A recording stops inside the text, through no fault of the model or the server.
    Unfinished,
}

const NORMAL: [&str; 14] = [
    "stop",
    "tool_calls",
    "function_call",
    "completed",
    "end_turn",
    "tool_use",
    "stop_sequence",
    "eos",
    "tool_call",
    "tool-calls",
    "complete",
    "eos_token",
    "pause_turn",
    "unknown",
];
const LIMITS: [&str; 8] = [
    "length",
    "max_tokens",
    "max_output_tokens",
    "max_messages",
    "reasoning_deadline_exceeded",
    "model_context_window_exceeded",
    "model_length",
    "continuation",
];
pub(super) const STOP_FIELDS: [&str; 4] = ["finish_reason", "stop_reason", "done_reason", "finishReason"];

impl Ending {
    pub(super) fn of_reason(field: &str, word: &[u8]) -> Self {
        let is_among = |words: &[&str]| words.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()));
        let words = format!("{field}: {}", visible::excerpt(word, 60));
        if is_among(&NORMAL) {
            Self::Normal(words)
        } else if is_among(&LIMITS) {
            Self::Limit(words)
        } else if is_among(&["error"]) {
            Self::Error(words)
        } else {
            Self::Stopped(words)
        }
    }

    /// A stop reason that was logged beside the text, as in `finish_reason=length`.
    pub(super) fn mentioned(around: [&[u8]; 2]) -> Self {
        static REASON: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("eason"));
        if around.iter().all(|text| REASON.find(text).is_none()) {
            return Self::Unknown;
        }
        let mention = |text: &[u8], field: &str| {
            let rest = &text[memmem::find(text, field.as_bytes())? + field.len()..];
            let gap = rest.iter().take_while(|byte| b"\"':= ".contains(byte)).count();
            let length = rest[gap..].iter().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'_');
            let word = &rest[gap..gap + length.count()];
            let is_assigned = rest[..gap].iter().any(|byte| b":=".contains(byte));
            (is_assigned && !matches!(word, b"" | b"null" | b"None")).then(|| Self::of_reason(field, word))
        };
        let mut mentions =
            around.iter().flat_map(|text| STOP_FIELDS.iter().filter_map(|field| mention(text, field)));
        mentions.next().unwrap_or(Self::Unknown)
    }

    /// The ending of a text found inside one that ended as `outer`.
    pub(super) fn inside(self, outer: &Self) -> Self {
        match (&self, outer) {
            (Self::Cut | Self::Dropped, Self::Clipped(_) | Self::Cut) => outer.clone(),
            (Self::Cut, Self::Dropped) => Self::Dropped,
            (Self::Unknown, Self::Clipped(_) | Self::Cut) => self,
            (Self::Unknown, _) => outer.clone(),
            _ => self,
        }
    }

    pub fn is_abnormal(&self) -> bool {
        !matches!(self, Self::Unknown | Self::Normal(_))
    }

    /// The name in JSON reports.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Normal(_) => "normal",
            Self::Limit(_) => "token-limit",
            Self::Stopped(_) => "stopped",
            Self::Refused => "refused",
            Self::Error(_) => "api-error",
            Self::Dropped => "stream-dropped",
            Self::Clipped(_) => "clipped",
            Self::Cut => "wrapper-cut",
            Self::Unfinished => "unfinished",
        }
    }

    /// How the text ended, as a phrase.
    pub fn evidence(&self) -> Option<String> {
        Some(match self {
            Self::Unknown => return None,
            Self::Normal(words) => format!("the model stopped normally ({words})"),
            Self::Limit(words) => format!("the token limit cut the reply ({words})"),
            Self::Stopped(words) => format!("the API stopped the reply ({words})"),
            Self::Refused => "the model refused".into(),
            Self::Error(message) => format!("the API sent an error ({message})"),
            Self::Dropped => "the stream was dropped before any stop reason".into(),
            Self::Clipped(_) => "the log clipped the payload, and the bytes cannot be recovered".into(),
            Self::Cut => "the wrapper itself is cut off here".into(),
            Self::Unfinished => "the recording has no more of it".into(),
        })
    }

    pub(super) fn next(&self) -> Option<&'static str> {
        Some(match self {
            Self::Unknown => return None,
            Self::Normal(_) => {
                "Look for a stop sequence or something later that cut it; else the model left it open."
            }
            Self::Limit(_) => "Raise the token limit or ask for less, then ask again; do not guess the rest.",
            Self::Stopped(_) => "Check the stop reason before parsing, and treat this reply as failed.",
            Self::Refused => "Read the refusal, and check for one before parsing.",
            Self::Error(_) => "Deal with the error, and check for one before parsing.",
            Self::Dropped => "Retry the request, and check timeouts and proxies on the way.",
            Self::Clipped(_) => "Log the whole reply, or save it with `fencescope record`, and reproduce.",
            Self::Unfinished => "Let the response finish, and look again.",
            Self::Cut => "Find what cut the capture: a line limit, a timeout or a partial copy.",
        })
    }
}
