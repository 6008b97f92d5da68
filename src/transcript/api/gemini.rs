//! Google's Gemini: camelCase on the wire, snake_case from the Python SDK.

use super::partial_args::will_continue;
use super::{ApiForm, Reply, message};
use crate::json::Value;
use crate::transcript::wrapper::{Members, is_elided};
use crate::transcript::{Role, Wrapper};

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

pub fn read(reply: &mut Reply, value: Value) {
    for (rank, candidate) in value.items("candidates").enumerate() {
        let choice = candidate.number("index").unwrap_or(rank);
        let content = candidate.member("content");
        reply.say(choice, Role::Text, content.filter(|content| is_elided(*content)));
        for part in content.into_iter().flat_map(|content| content.items("parts")) {
            let call = part.first_of(&["functionCall", "function_call"]);
            let pieces = call.and_then(|call| call.first_of(&["partialArgs", "partial_args"]));
            let is_in_pieces = |call: &Value| {
                (reply.has_open_call(choice) && !call.has("name"))
                    || (!call.has("args") && (pieces.is_some() || will_continue(*call)))
            };
            match call.filter(is_in_pieces) {
                Some(call) => reply.call_in_pieces(choice, call, pieces),
                None => message::read_block(reply, choice, part),
            }
        }
        REASONS.iter().for_each(|field| reply.stop(choice, candidate, field));
    }
    if let Some(feedback) = feedback(value) {
        ["blockReason", "block_reason"].iter().for_each(|field| reply.stop(0, feedback, field));
    }
}
