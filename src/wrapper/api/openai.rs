//! OpenAI's chat and legacy completions, and the many servers that copy them.

use super::ApiForm;
use super::reply::{Reply, Slot};
use crate::json::Value;
use crate::wrapper::literal::{Members, is_elided};
use crate::wrapper::{Role, Wrapper};

pub fn form(value: Value) -> Option<ApiForm> {
    if is_lone_choice(value) {
        return Some(ApiForm::whole(Wrapper::OpenAiChat));
    }
    let choices = value.member("choices").filter(|choices| choices.is_array())?;
    let first = choices.children().next();
    let has_reason = first.is_some_and(|choice| choice.get("finish_reason").is_some());
    let holds = |key: &str| {
        first.and_then(|choice| choice.member(key)).is_some_and(|message| {
            let is_message = ["role", "content", "tool_calls"].iter().any(|key| message.get(key).is_some());
            (message.is_object() && is_message) || (has_reason && (message.is_object() || is_elided(message)))
        })
    };
    let has_text = first.is_some_and(|choice| choice.has("text"));
    if holds("message") || value.is("object", "chat.completion") {
        Some(ApiForm::whole(Wrapper::OpenAiChat))
    } else if holds("delta") || value.is("object", "chat.completion.chunk") {
        Some(ApiForm::chunk(Wrapper::OpenAiChat))
    } else if value.is("object", "text_completion") || (has_text && has_reason) {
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
    for (rank, item) in value.items("choices").chain(is_lone_choice(value).then_some(value)).enumerate() {
        let choice = item.number("index").unwrap_or(rank);
        match item.member("message").or_else(|| item.member("delta")) {
            Some(message) => read_message(reply, choice, message),
            None => reply.append(Slot { choice, role: Role::Text, index: 0 }, item.member("text")),
        }
        reply.stop(choice, item, "finish_reason");
    }
}

pub fn read_message(reply: &mut Reply, choice: usize, message: Value) {
    let slot = |role| Slot { choice, role, index: 0 };
    let reasoning = ["reasoning_content", "reasoning", "thinking"].iter().find_map(|key| message.member(key));
    reply.append(slot(Role::Reasoning), reasoning);
    reply
        .append(slot(Role::Text), if is_elided(message) { Some(message) } else { message.member("content") });
    for block in message.items("content") {
        reply.append(slot(Role::Text), block.member("text"));
    }
    reply.append(slot(Role::Refusal), message.member("refusal"));
    if let Some(function) = message.member("function_call") {
        reply.call(choice, 0, function.word("name"), function.member("arguments"));
    }
    for (rank, call) in message.items("tool_calls").enumerate() {
        let Some(function) = call
            .member("function")
            .or_else(|| call.member("custom"))
            .or(Some(call).filter(|call| is_elided(*call)))
        else {
            continue;
        };
        let arguments = function.member("arguments").or_else(|| function.member("input"));
        let arguments = if is_elided(function) { Some(function) } else { arguments };
        // An object is a whole call, and Ollama sends each in a chunk of its own with no index.
        let index = if arguments.is_some_and(Value::is_object) { reply.fresh_index() } else { rank };
        reply.call(choice, call.number("index").unwrap_or(index), function.word("name"), arguments);
    }
}
