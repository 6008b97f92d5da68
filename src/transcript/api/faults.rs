//! Faults of a response that lie outside its text.

use crate::finding::{Finding, Kind};
use crate::source::{Span, visible};
use crate::transcript::{Ending, Part, Role, is_mostly_json, plainly_attempts_json};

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
    Some(
        Finding::new(Kind::StreamFraming, Span::at(0), message).with_next(
            "When joining deltas, append only content and arguments; take every other field once.",
        ),
    )
}

/// A server's reasoning parser files everything under reasoning if the model never closes it.
pub fn note_answer_in_reasoning(parts: &mut [Part]) {
    let [.., reasoning, answer] = parts else { return };
    let is_silent = (reasoning.role, answer.role) == (Role::Reasoning, Role::Text)
        && answer.text().trim_ascii().is_empty();
    if is_silent
        && matches!(answer.ending, Ending::Normal(_) | Ending::Unknown)
        && (plainly_attempts_json(reasoning.text()) || is_mostly_json(reasoning.text()))
    {
        let finding = Finding::new(
            Kind::Empty,
            Span::at(0),
            "the content is empty, and the JSON answer was filed under reasoning",
        );
        answer.faults.push(finding.with_next("Turn thinking off for this request, or fix the server's reasoning parser; until then, read the reasoning when the content is empty."));
    }
}
