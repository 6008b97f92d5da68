//! Faults of a response that lie outside its text.

use bstr::ByteSlice;

use crate::finding::{Finding, Kind};
use crate::json::strict;
use crate::source::{Span, visible};
use crate::transcript::{Ending, Part, Role, is_mostly_json, plainly_attempts_json};

/// How the models that reason begin a call.
const CALL_MARKERS: [&str; 7] = [
    "<tool_call>",
    "<function=",
    "<|tool_call",
    "<｜tool▁call",
    "invoke name=\"",
    "[TOOL_CALLS]",
    "to=functions.",
];

const APPEND_NEXT: &str =
    "When joining deltas, append only content and arguments; take every other field once.";

/// What a stream's deltas did to one text.
#[derive(Default)]
pub struct Deltas {
    /// More than one delta named the tool.
    pub repeats_name: bool,
    count: usize,
    last: Span,
    /// How many deltas began with the whole of the one before.
    restarts: usize,
}

impl Deltas {
    /// Takes the next piece, which is not empty, as it is spelt in `text`.
    pub fn note(&mut self, text: &[u8], piece: Span) {
        self.restarts += usize::from(self.count > 0 && piece.of(text).starts_with(self.last.of(text)));
        (self.count, self.last) = (self.count + 1, piece);
    }

    /// The fault, given the text that the deltas make when they are joined.
    pub fn fault(&self, joined: &[u8], tool: Option<&str>) -> Option<Finding> {
        let is_cumulative = self.restarts > 0
            && self.restarts + 1 == self.count
            && (self.restarts > 2 || joined.starts_with(b"{"));
        let (message, next) = match (is_cumulative || self.repeats_name).then(|| strict::is_valid(joined))? {
            false if is_cumulative => (
                "each delta repeats all the text before it, so a client that appends them gets it several times".into(),
                "Have the server send increments; until then, keep only the last delta.",
            ),
            true if self.repeats_name => {
                let tool = tool?;
                (format!("its deltas repeat the tool's name, so a client that appends them gets `{tool}{tool}`"), APPEND_NEXT)
            }
            _ => return None,
        };
        Some(Finding::new(Kind::StreamFraming, Span::at(0), message).with_next(next))
    }
}

/// The finding for a field such as `"type": "functionfunction"`.
pub fn doubled(field: &str, word: &[u8]) -> Option<Finding> {
    const SHORTEST: usize = 4;
    let repeats = |&length: &usize| {
        word[length] == word[0]
            && word.len().is_multiple_of(length)
            && word[length..] == word[..word.len() - length]
    };
    let length = (SHORTEST..=word.len().min(512) / 2).find(repeats)?;
    // `aaaaaaaa` is a placeholder.
    word.iter().any(|&byte| byte != word[0]).then_some(())?;
    let message = format!(
        "its {field} is `{}` {} times over: each delta repeated it, and whatever joined them appended",
        visible::excerpt(&word[..length], 40),
        word.len() / length
    );
    Some(Finding::new(Kind::StreamFraming, Span::at(0), message).with_next(APPEND_NEXT))
}

/// A server's reasoning parser files everything under reasoning if the model never closes it.
pub fn note_answer_in_reasoning(parts: &mut [Part]) {
    let [.., reasoning, answer] = parts else { return };
    let is_silent = (reasoning.role, answer.role) == (Role::Reasoning, Role::Text)
        && answer.text().trim_ascii().is_empty();
    if !is_silent || !matches!(answer.ending, Ending::Normal(_) | Ending::Unknown) {
        return;
    }
    let text = reasoning.text().trim_ascii_end();
    let ends_in_json = (text.ends_with(b"}") || text.ends_with(b"```")) && text.contains_str("\":");
    let filed = if CALL_MARKERS.iter().any(|marker| text.contains_str(marker)) {
        Some("a tool call")
    } else {
        (ends_in_json || plainly_attempts_json(text) || is_mostly_json(text)).then_some("the JSON answer")
    };
    if let Some(filed) = filed {
        let message = format!("the content is empty, and {filed} was filed under reasoning");
        let finding = Finding::new(Kind::Empty, Span::at(0), message);
        answer.faults.push(finding.with_next("Turn thinking off for this request, or fix the server's reasoning parser; until then, read the reasoning when the content is empty."));
    }
}
