//! Anthropic's Messages API.

use super::ApiForm;
use super::reply::{Reply, Slot};
use crate::json::Value;
use crate::wrapper::literal::Members;
use crate::wrapper::{Role, Wrapper};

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
        has_blocks && (is_typed || uses_tool() || has_id || value.get("stop_reason").is_some())
    };
    (is_event || is_message()).then_some(ApiForm { api: Wrapper::Anthropic, is_chunk: is_event })
}

pub fn read(reply: &mut Reply, value: Value) {
    let index = value.number("index").unwrap_or(0);
    match (value.word("type"), value.member("content_block"), value.member("delta")) {
        (Some(b"content_block_start"), Some(block), _) if block.has("input") => {
            // The `input` here is a placeholder; the arguments follow as deltas.
            reply.call(0, index, block.word("name"), None);
        }
        (Some(b"content_block_start"), Some(block), _) | (Some(b"content_block_delta"), _, Some(block)) => {
            read_block(reply, index, block);
        }
        (Some(b"message_delta"), _, Some(delta)) => reply.stop(0, delta, "stop_reason"),
        (Some(b"message_stop"), ..) => reply.is_done = true,
        _ => {
            value.items("content").enumerate().for_each(|(index, block)| read_block(reply, index, block));
            reply.stop(0, value, "stop_reason");
        }
    }
}

fn read_block(reply: &mut Reply, index: usize, block: Value) {
    reply.append(Slot { choice: 0, role: Role::Reasoning, index }, block.member("thinking"));
    reply.append(Slot { choice: 0, role: Role::Text, index }, block.member("text"));
    if let Some(arguments) = block.member("input").or_else(|| block.member("partial_json")) {
        reply.call(0, index, block.word("name"), Some(arguments));
    }
}
