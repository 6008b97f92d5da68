//! OpenAI's Responses API.

use super::message::{self, Call};
use super::{ApiForm, Reply, echoed_request};
use crate::json::Value;
use crate::transcript::wrapper::Members;
use crate::transcript::{Role, Wrapper};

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
    let (index, delta) = (value.number("output_index").unwrap_or(0), value.member("delta"));
    match (event, value.member("item"), value.member("response")) {
        (b"output_text.delta" | b"text.delta", ..) => reply.say(0, Role::Text, delta),
        (b"refusal.delta", ..) => reply.say(0, Role::Refusal, delta),
        (b"reasoning_text.delta" | b"reasoning_summary_text.delta", ..) => {
            reply.say(0, Role::Reasoning, delta)
        }
        (b"function_call_arguments.delta" | b"custom_tool_call_input.delta", ..) => {
            reply.call(0, index, Call::piece(delta));
        }
        (b"output_item.added", Some(item), _) if message::is_call(item) => {
            reply.call(0, index, Call { arguments: None, ..Call::of(item) });
        }
        (b"output_item.added", Some(item), _) => reply.is_commentary = item.is("phase", "commentary"),
        // Some servers send a call whole, with no deltas.
        (b"output_item.done", Some(item), _) if message::is_call(item) && reply.is_call_empty(0, index) => {
            reply.call(0, index, Call::of(item));
        }
        (b"completed" | b"done" | b"incomplete" | b"failed", _, Some(response)) => {
            // The last event repeats what the deltas said.
            if !reply.has_text() {
                reply.clear();
                read_output(reply, response);
            }
            read_status(reply, response);
            reply.is_done = true;
        }
        _ => {}
    }
}

fn read_output(reply: &mut Reply, response: Value) {
    for item in response.items("output") {
        match item.has("content") && !item.is("type", "reasoning") {
            true => message::read(reply, 0, item),
            false => message::read_block(reply, 0, item),
        }
    }
}

fn read_status(reply: &mut Reply, response: Value) {
    echoed_request(reply, response);
    reply.stop(0, response, "status");
    if let Some(details) = response.member("incomplete_details") {
        reply.stop(0, details, "reason");
    }
    if let Some(error) = response.member("error").filter(|_| response.parent().is_some()) {
        reply.fail(error);
    }
}
