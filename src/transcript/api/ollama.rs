//! Ollama's chat and generate endpoints.

use super::{ApiForm, Reply, message};
use crate::json::Value;
use crate::transcript::attempt::holds_json;
use crate::transcript::wrapper::Members;
use crate::transcript::{Role, Wrapper};

const OWN_FIELDS: [&str; 5] =
    ["done_reason", "eval_count", "eval_duration", "prompt_eval_count", "load_duration"];

pub fn form(value: Value) -> Option<ApiForm> {
    let is_stamped = value.has("model") && value.has("created_at");
    if !(has_done(value) || (is_stamped && !value.is_closed())) {
        return None;
    }
    let is_assistant = value.member("message").is_some_and(|message| message.is("role", "assistant"));
    // A form's `{"response": "yes", "done": true, "model": "Civic"}` has no such evidence.
    let is_signed = is_stamped || OWN_FIELDS.iter().any(|key| value.has(key));
    let is_for_json = |text: Value| {
        (value.has("model") || value.has("message")) && text.string().is_some_and(|text| holds_json(&text))
    };
    let fits = is_assistant || text_of(value).is_some_and(|text| is_signed || is_for_json(text));
    fits.then(|| ApiForm { api: Wrapper::Ollama, is_chunk: value.is("done", "false") })
}

/// Whether a value has the shape of a line of Ollama's stream, which alone is no evidence.
pub fn is_line(value: Value) -> bool {
    has_done(value) && text_of(value).is_some()
}

fn has_done(value: Value) -> bool {
    value.is("done", "true") || value.is("done", "false")
}

fn text_of(value: Value<'_>) -> Option<Value<'_>> {
    let response = value.member("response").filter(|text| text.string_body().is_some());
    response.or_else(|| value.member("message")?.get("content"))
}

pub fn read(reply: &mut Reply, value: Value) {
    reply.say(0, Role::Reasoning, value.member("thinking"));
    reply.say(0, Role::Text, value.member("response"));
    value.member("message").inspect(|&said| message::read(reply, 0, said));
    reply.stop(0, value, "done_reason");
    // An empty reason means that the connection closed.
    reply.is_done |= value.is("done", "true") && !value.is("done_reason", "");
}
