//! The responses of model APIs, recognised by their structure, since compatible servers omit fields.

mod anthropic;
pub mod error;
mod faults;
mod gemini;
pub mod mcp;
pub mod message;
mod ollama;
mod openai;
mod partial_args;
mod reply;
mod responses;

use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem::Finder;
pub use ollama::is_line as is_ollama_line;
pub use reply::Reply;

use super::wrapper::Members;
use super::{Part, Request, Speaker, Wrapper};
use crate::json::Value;
use crate::source::{View, visible};

/// What an object is to an API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ApiForm {
    pub api: Wrapper,
    /// One of many in a stream.
    pub is_chunk: bool,
}

impl ApiForm {
    fn whole(api: Wrapper) -> Self {
        Self { api, is_chunk: false }
    }

    fn chunk(api: Wrapper) -> Self {
        Self { api, is_chunk: true }
    }

    pub fn of(value: Value) -> Option<Self> {
        // Most objects of a log are no response, and one pass over their keys tells which forms to try.
        let mut fitting = 0_u8;
        for member in value.children().filter(|_| value.is_object()) {
            fitting |= match member.plain_key() {
                b"custom_id" => 1,
                b"choices" | b"finish_reason" => 2,
                b"output" | b"object" => 4,
                b"type" => 4 | 8,
                b"content" if member.is_array() => 8,
                b"candidates" | b"promptFeedback" | b"prompt_feedback" => 16,
                b"done" | b"created_at" => 32,
                b"stopReason" => 64,
                b"message" | b"Message" | b"detail" | b"base_resp" | [b'e', b'r', b'r', ..] => 128,
                _ => 0,
            };
        }
        let forms: [fn(Value) -> Option<Self>; 8] = [
            batch_form,
            openai::form,
            responses::form,
            anthropic::form,
            gemini::form,
            ollama::form,
            bedrock_form,
            error_form,
        ];
        forms.iter().enumerate().filter(|(bit, _)| fitting >> bit & 1 == 1).find_map(|(_, form)| form(value))
    }

    /// An object of Gemini's that gives no reason is more often a trimmed response than a chunk.
    pub fn is_surely_chunk(self) -> bool {
        self.is_chunk && self.api != Wrapper::Gemini
    }
}

fn finder(words: &[&str]) -> Option<AhoCorasick> {
    // Only the leftmost kinds search with vector instructions.
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words).ok()
}

/// False if `text` holds no reply, no list of messages and no string of JSON. Far quicker than reading it.
pub fn has_telltale(text: &[u8]) -> bool {
    // The search is twice as quick if no word is shorter than four bytes.
    const WORDS: [&str; 41] = [
        "base_resp",
        "failed_generation",
        "assistant",
        "choices",
        "candidates",
        "eedback",
        "tool_call",
        "function_call",
        "tool_use",
        "toolUse",
        "functionCall",
        "AIMessage",
        "messages",
        "contents",
        "conversations",
        "content_block",
        "custom_id",
        "jsonrpc",
        "stop_reason",
        "output_text",
        "\"response.",
        "done\"",
        "done'",
        "done=",
        "error\"",
        "error'",
        "\"errors\"",
        "mimeType",
        r#""{\""#,
        r#""{\n"#,
        r#""{\r"#,
        r#""{\t"#,
        r#""{\\"#,
        r#""{\u"#,
        r#""[\""#,
        r#""[\n"#,
        r#""[\r"#,
        r#""[\t"#,
        r#""[\\"#,
        r#""[\u"#,
        "\"```",
    ];
    static FINDER: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| finder(&WORDS));
    static SHORT: LazyLock<[Finder; 2]> = LazyLock::new(|| ["\"{ ", "\"[{"].map(Finder::new));
    FINDER.as_ref().is_none_or(|finder| finder.is_match(text))
        || SHORT.iter().any(|word| word.find(text).is_some())
}

/// False if these lines hold no chunk of a stream, and so can be read apart from those that follow.
pub fn may_hold_chunks(text: &[u8]) -> bool {
    const WORDS: [&str; 5] =
        ["\"delta\":", "\"done\":false", "\"done\": false", "\"message_start\"", "\"response.created\""];
    static FINDER: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| finder(&WORDS));
    FINDER.as_ref().is_none_or(|finder| finder.is_match(text))
}

/// The parts of a response in `view`'s text.
pub fn open_value(view: &View, value: Value, form: ApiForm) -> Vec<Part> {
    if matches!(form.api, Wrapper::OpenAiBatch | Wrapper::AnthropicBatch) {
        return open_batch(view, value, form.api);
    }
    let mut reply = Reply::new(view, Speaker::Model);
    reply.take(value, ApiForm { is_chunk: form.is_surely_chunk(), ..form });
    reply.finish()
}

fn read(reply: &mut Reply, value: Value, api: Wrapper) {
    match api {
        Wrapper::OpenAiChat | Wrapper::OpenAiCompletion => openai::read(reply, value),
        Wrapper::OpenAiResponses => responses::read(reply, value),
        Wrapper::Anthropic => anthropic::read(reply, value),
        Wrapper::Gemini => gemini::read(reply, value),
        Wrapper::Ollama => ollama::read(reply, value),
        Wrapper::Bedrock => {
            bedrock_message(value).inspect(|&said| message::read(reply, 0, said));
            reply.stop(0, value, "stopReason");
        }
        Wrapper::ApiError if !value.has("error") => reply.fail(value),
        _ => {}
    }
    if let Some(error) = value.member("error").filter(|_| api == Wrapper::ApiError || value.is_closed()) {
        reply.fail(error);
    }
}

fn bedrock_message(value: Value<'_>) -> Option<Value<'_>> {
    value.member("output")?.member("message")
}

fn bedrock_form(value: Value) -> Option<ApiForm> {
    bedrock_message(value)?.has("content").then(|| ApiForm::whole(Wrapper::Bedrock))
}

fn error_form(value: Value) -> Option<ApiForm> {
    (error::likeness(value)? == error::Likeness::Sure).then(|| ApiForm::whole(Wrapper::ApiError))
}

/// The tools and the format that a response repeats from its request.
fn echoed_request(reply: &mut Reply, response: Value) {
    reply.request = Request::echoed(reply.view, response).map(Arc::new);
}

fn batch_form(value: Value) -> Option<ApiForm> {
    value.member("custom_id")?;
    let has_body =
        value.member("response").is_some_and(|response| response.has("body") || response.has("status_code"));
    if has_body || (value.names("response") && value.member("error").is_some_and(Value::is_object)) {
        return Some(ApiForm::whole(Wrapper::OpenAiBatch));
    }
    let outcome = value.member("result")?.word("type")?;
    matches!(outcome, b"succeeded" | b"errored" | b"canceled" | b"expired")
        .then(|| ApiForm::whole(Wrapper::AnthropicBatch))
}

fn open_batch(view: &View, line: Value, batch: Wrapper) -> Vec<Part> {
    let outcome = line.member("response").or_else(|| line.member("result"));
    let body = outcome.and_then(|outcome| outcome.member("body").or_else(|| outcome.member("message")));
    let is_single = |body: &Value| !body.has("custom_id");
    let response = body.filter(is_single).and_then(|body| Some(open_value(view, body, ApiForm::of(body)?)));
    let mut parts = response.unwrap_or_else(|| {
        let mut reply = Reply::new(view, Speaker::Model);
        reply.note(line);
        match [body, outcome, Some(line)].into_iter().flatten().find_map(|holder| holder.member("error")) {
            Some(error) => reply.fail(error),
            None => outcome
                .into_iter()
                .filter(|_| line.is_closed())
                .for_each(|outcome| reply.stop(0, outcome, "type")),
        }
        reply.finish()
    });
    let name = visible::excerpt(line.word("custom_id").unwrap_or_default(), 60);
    for part in &mut parts {
        part.put_behind(&[batch]);
        part.name_after(&name);
    }
    parts
}
