//! Anthropic's Messages API.

use super::message::{self, Call};
use super::{ApiForm, Reply};
use crate::json::Value;
use crate::transcript::Wrapper;
use crate::transcript::wrapper::Members;

pub fn form(value: Value) -> Option<ApiForm> {
    let is_event = match value.word("type") {
        Some(b"message_start") => value.has("message"),
        Some(b"content_block_start" | b"content_block_stop") => value.has("index"),
        Some(b"content_block_delta" | b"message_delta") => value.has("delta"),
        Some(b"message_stop") => true,
        _ => false,
    };
    let is_message = || {
        let has_blocks = value.member("content").is_some_and(Value::is_array);
        let has_id = value.word("id").is_some_and(|id| id.starts_with(b"msg_"));
        let is_typed = value.is("type", "message") && value.is("role", "assistant");
        let uses_tool = || {
            value.is("role", "assistant") && value.items("content").any(|block| block.is("type", "tool_use"))
        };
        // The Responses API's messages have the same type and the same kind of id.
        let is_openai = || value.items("content").any(|block| block.is("type", "output_text"));
        let is_prompt = || value.has("role") && !value.is("role", "assistant");
        has_blocks
            && (is_typed || has_id || value.names("stop_reason") || uses_tool())
            && !is_openai()
            && !is_prompt()
    };
    (is_event || is_message()).then_some(ApiForm { api: Wrapper::Anthropic, is_chunk: is_event })
}

pub fn read(reply: &mut Reply, value: Value) {
    let index = value.number("index").unwrap_or(0);
    match (value.word("type"), value.member("content_block"), value.member("delta")) {
        (Some(b"content_block_start"), Some(block), _) if block.has("input") => {
            // The `input` here is a placeholder; the arguments follow as deltas.
            let input = block.member("input").filter(|input| !input.is_leaf());
            reply.call(0, index, Call { arguments: input, ..Call::of(block) });
        }
        (Some(b"content_block_delta"), _, Some(delta)) if delta.has("partial_json") => {
            reply.call(0, index, Call::piece(delta.member("partial_json")));
        }
        (Some(b"content_block_start"), Some(block), _) | (Some(b"content_block_delta"), _, Some(block)) => {
            message::read_block(reply, 0, block);
        }
        (Some(b"message_delta"), _, Some(delta)) => reply.stop(0, delta, "stop_reason"),
        (Some(b"message_stop"), ..) => reply.is_done = true,
        (Some(b"message_start" | b"content_block_stop"), ..) => {}
        _ => {
            message::read(reply, 0, value);
            reply.stop(0, value, "stop_reason");
        }
    }
}
