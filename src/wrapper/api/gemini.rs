//! Google's Gemini: camelCase on the wire, snake_case from the Python SDK.

use super::ApiForm;
use super::partial_args::{either, will_continue};
use super::reply::{Reply, Slot};
use crate::json::Value;
use crate::wrapper::literal::{Members, is_elided};
use crate::wrapper::{Role, Wrapper};

const REASONS: [&str; 2] = ["finishReason", "finish_reason"];

fn feedback(value: Value<'_>) -> Option<Value<'_>> {
    value.member("promptFeedback").or_else(|| value.member("prompt_feedback"))
}

pub fn form(value: Value) -> Option<ApiForm> {
    let is_constant = |word: &[u8]| !word.iter().any(u8::is_ascii_lowercase);
    let first = value.items("candidates").next();
    let has_reason =
        first.is_some_and(|first| REASONS.iter().filter_map(|field| first.word(field)).any(is_constant));
    let has_parts =
        first.and_then(|first| first.member("content")?.member("parts")).is_some_and(Value::is_array);
    let is_blocked =
        feedback(value).is_some_and(|found| found.has("blockReason") || found.has("block_reason"));
    let is_chunk = !has_reason && !is_blocked;
    (has_parts || has_reason || is_blocked).then_some(ApiForm { api: Wrapper::Gemini, is_chunk })
}

fn read_call(reply: &mut Reply, choice: usize, call: Value) {
    let pieces = either(call, ["partialArgs", "partial_args"]);
    let continues = reply.has_open_call(choice) && !call.has("name");
    if continues || (!call.has("args") && (pieces.is_some() || will_continue(call))) {
        reply.call_in_pieces(choice, call, pieces);
    } else {
        reply.call(choice, reply.fresh_index(), call.word("name"), call.member("args"));
    }
}

pub fn read(reply: &mut Reply, value: Value) {
    for (rank, candidate) in value.items("candidates").enumerate() {
        let choice = candidate.number("index").unwrap_or(rank);
        let slot = |role| Slot { choice, role, index: 0 };
        let content = candidate.member("content");
        reply.append(slot(Role::Text), content.filter(|content| is_elided(*content)));
        for part in content.into_iter().flat_map(|content| content.items("parts")) {
            let role = if part.is("thought", "true") { Role::Reasoning } else { Role::Text };
            reply.append(slot(role), part.member("text"));
            if let Some(call) = part.member("functionCall").or_else(|| part.member("function_call")) {
                read_call(reply, choice, call);
            }
        }
        REASONS.iter().for_each(|field| reply.stop(choice, candidate, field));
    }
    if let Some(feedback) = feedback(value) {
        ["blockReason", "block_reason"].iter().for_each(|field| reply.stop(0, feedback, field));
    }
}
