//! The Model Context Protocol's JSON-RPC: tools that are listed, called and answered.

use std::sync::Arc;

use super::Reply;
use super::message::Call;
use crate::json::Value;
use crate::source::View;
use crate::transcript::wrapper::Members;
use crate::transcript::{Found, Request, Speaker, Wrapper};

pub fn open(view: &View, value: Value) -> Option<Found> {
    value.member("jsonrpc")?;
    let (id, result) = (value.word("id"), value.member("result"));
    if let Some(tools) = result.and_then(|result| result.member("tools")) {
        let mut request = Request::default();
        request.read_tools(view, tools);
        return Some(Found::History { messages: Vec::new(), request: Some(Arc::new(request)) });
    }
    let mut reply = Reply::new(view, Speaker::Model);
    reply.note(value);
    match value.member("params").filter(|_| value.is("method", "tools/call")) {
        Some(call) => reply.call(0, 0, Call { id, ..Call::of(call) }),
        None => reply.result(
            result?,
            id,
            None,
            Some(result?.member("content").filter(|blocks| blocks.is_array())?),
        ),
    }
    Some(Found::Message(reply.finish_as(Wrapper::Mcp)))
}
