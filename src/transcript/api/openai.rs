//! OpenAI's chat and legacy completions, and the many servers that copy them.

use super::{ApiForm, Reply, message};
use crate::json::Value;
use crate::transcript::wrapper::{Members, is_elided};
use crate::transcript::{Role, Wrapper};

pub fn form(value: Value) -> Option<ApiForm> {
    let Some(choices) = value.member("choices").filter(|choices| choices.is_array()) else {
        return is_lone_choice(value).then(|| ApiForm::whole(Wrapper::OpenAiChat));
    };
    let first = choices.children().next();
    let has_reason = first.is_some_and(|choice| choice.names("finish_reason"));
    let holds = |key: &str| {
        first.and_then(|choice| choice.member(key)).is_some_and(|message| {
            let is_message = ["role", "content", "tool_calls"].iter().any(|key| message.names(key));
            (message.is_object() && is_message) || (has_reason && (message.is_object() || is_elided(message)))
        })
    };
    if holds("message") || value.is("object", "chat.completion") {
        Some(ApiForm::whole(Wrapper::OpenAiChat))
    } else if holds("delta") || value.is("object", "chat.completion.chunk") {
        Some(ApiForm::chunk(Wrapper::OpenAiChat))
    } else if value.is("object", "text_completion")
        || (has_reason && first.is_some_and(|choice| choice.has("text")))
    {
        let is_chunk = has_reason && first.is_some_and(|choice| !choice.has("finish_reason"));
        Some(ApiForm { api: Wrapper::OpenAiCompletion, is_chunk })
    } else {
        None
    }
}

/// People often print `choices[0]` alone.
fn is_lone_choice(value: Value) -> bool {
    value.has("finish_reason")
        && value.member("message").is_some_and(|message| message.is("role", "assistant"))
}

pub fn read(reply: &mut Reply, value: Value) {
    let choices = value.member("choices").filter(|choices| choices.is_array());
    for (rank, item) in
        choices.into_iter().flat_map(Value::children).chain(choices.is_none().then_some(value)).enumerate()
    {
        let choice = item.number("index").unwrap_or(rank);
        match item.first_of(&["message", "delta"]) {
            Some(said) => message::read(reply, choice, said),
            None => reply.say(choice, Role::Text, item.member("text")),
        }
        // Inspect's logs rename it.
        reply.stop(choice, item, if item.has("finish_reason") { "finish_reason" } else { "stop_reason" });
        // OpenRouter passes a provider's failure on inside the choice.
        item.member("error").filter(|error| error.is_closed()).inspect(|&error| reply.fail(error));
    }
}
