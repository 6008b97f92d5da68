//! OpenAI's Responses API.

use super::ApiForm;
use super::reply::{Reply, Slot};
use crate::json::Value;
use crate::wrapper::literal::{Members, is_elided};
use crate::wrapper::{Role, Wrapper};

pub fn form(value: Value) -> Option<ApiForm> {
    let is_event = value.word("type").is_some_and(|kind| kind.starts_with(b"response."))
        && ["sequence_number", "output_index", "response", "delta"].iter().any(|key| value.has(key));
    let is_output = |item: Value| match item.word("type") {
        Some(b"message") => {
            item.items("content").any(|part| part.is("type", "output_text") || part.has("refusal"))
        }
        Some(b"function_call") => item.has("arguments") && (item.has("call_id") || value.has("status")),
        _ => false,
    };
    let says_so =
        value.is("object", "response") && (value.has("output") || value.has("status") || !value.is_closed());
    if is_event {
        Some(ApiForm::chunk(Wrapper::OpenAiResponses))
    } else {
        (says_so || value.items("output").any(is_output)).then(|| ApiForm::whole(Wrapper::OpenAiResponses))
    }
}

pub fn read(reply: &mut Reply, value: Value) {
    let Some(event) = value.word("type").and_then(|kind| kind.strip_prefix(b"response.")) else {
        read_output(reply, value);
        return read_status(reply, value);
    };
    let index = value.number("output_index").unwrap_or(0);
    let delta = value.member("delta");
    let slot = |role| Slot { choice: 0, role, index };
    match (event, value.member("item"), value.member("response")) {
        (b"output_text.delta", ..) => reply.append(slot(Role::Text), delta),
        (b"refusal.delta", ..) => reply.append(slot(Role::Refusal), delta),
        (b"reasoning_text.delta" | b"reasoning_summary_text.delta", ..) => {
            reply.append(slot(Role::Reasoning), delta)
        }
        (b"function_call_arguments.delta" | b"custom_tool_call_input.delta", ..) => {
            reply.call(0, index, None, delta)
        }
        (b"output_item.added", Some(item), _) if is_call(item) => {
            reply.call(0, index, item.word("name"), None)
        }
        (b"completed" | b"incomplete" | b"failed", _, Some(response)) => {
            // The last event repeats what the deltas said.
            if !reply.has_text() {
                read_output(reply, response);
            }
            read_status(reply, response);
            reply.is_done = true;
        }
        _ => {}
    }
}

fn is_call(item: Value) -> bool {
    matches!(item.word("type"), Some(b"function_call" | b"custom_tool_call"))
}

fn read_output(reply: &mut Reply, response: Value) {
    for (index, item) in response.items("output").enumerate() {
        let slot = |role| Slot { choice: 0, role, index };
        if is_call(item) {
            reply.call(
                0,
                index,
                item.word("name"),
                item.member("arguments").or_else(|| item.member("input")),
            );
            continue;
        }
        let role = if item.is("type", "reasoning") { Role::Reasoning } else { Role::Text };
        reply.append(slot(role), item.member("content").filter(|content| is_elided(*content)));
        for part in item.items("summary").chain(item.items("content")) {
            reply.append(slot(role), part.member("text"));
            reply.append(slot(Role::Refusal), part.member("refusal"));
        }
    }
}

fn read_status(reply: &mut Reply, response: Value) {
    reply.stop(0, response, "status");
    if let Some(details) = response.member("incomplete_details") {
        reply.stop(0, details, "reason");
    }
    if let Some(error) = response.member("error").filter(|_| response.parent().is_some()) {
        reply.fail(error);
    }
}
