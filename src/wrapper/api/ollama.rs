//! Ollama's chat and generate endpoints.

use super::reply::{Reply, Slot};
use super::{Form, openai};
use crate::json::Value;
use crate::wrapper::literal::Members;
use crate::wrapper::{Role, Wrapper};

pub fn form(value: Value) -> Option<Form> {
    let has_done = value.is("done", "true") || value.is("done", "false");
    let has_message = value
        .member("message")
        .is_some_and(|message| message.is("role", "assistant") || message.get("content").is_some());
    let has_response = value.member("response").is_some_and(|text| text.string_body().is_some());
    // An agent's own `{"response": "…", "done": true}` has none of these.
    let is_signed = ["model", "created_at", "done_reason", "eval_count"].iter().any(|key| value.has(key));
    let is_cut_early = !value.is_closed() && value.has("model") && value.has("created_at");
    let fits = (has_done && (has_message || (has_response && is_signed)))
        || (is_cut_early && (has_message || has_response));
    fits.then(|| Form { api: Wrapper::Ollama, is_chunk: value.is("done", "false") })
}

pub fn read(reply: &mut Reply, value: Value) {
    let slot = |role| Slot { choice: 0, role, index: 0 };
    reply.append(slot(Role::Reasoning), value.member("thinking"));
    reply.append(slot(Role::Text), value.member("response"));
    if let Some(message) = value.member("message") {
        openai::read_message(reply, 0, message);
    }
    reply.stop(0, value, "done_reason");
    // An empty reason means that the connection closed.
    reply.is_done |= value.is("done", "true") && !value.is("done_reason", "");
}
