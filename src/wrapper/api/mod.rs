//! The responses of model APIs, recognised by their structure, since compatible servers omit fields.

mod anthropic;
mod gemini;
mod ollama;
mod openai;
mod partial_args;
mod reply;
mod responses;

use std::sync::LazyLock;

use memchr::memmem::Finder;
pub use ollama::is_line as is_ollama_line;
pub use reply::Reply;

use super::literal::{Literal, Members, is_elided};
use super::part::numbered;
use super::quoted::Quoted;
use super::{Ending, MAX_PARTS, Part, Role, Wrapper, head, holds_json};
use crate::json::{Value, skip_whitespace};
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
        if !value.is_object() {
            return None;
        }
        batch_form(value)
            .or_else(|| openai::form(value))
            .or_else(|| responses::form(value))
            .or_else(|| anthropic::form(value))
            .or_else(|| gemini::form(value))
            .or_else(|| ollama::form(value))
            .or_else(|| is_error_body(value).then(|| Self::whole(Wrapper::ApiError)))
            .or_else(|| is_assistant_message(value).then(|| Self::whole(Wrapper::ChatMessage)))
    }
}

/// False if no response can start in `text`: each form above needs one of these words.
pub fn has_telltale(text: &[u8]) -> bool {
    const WORDS: [&str; 10] = [
        "choices",
        "candidates",
        "eedback",
        "assistant",
        "done",
        "response",
        "output",
        "message",
        "content",
        "custom_id",
    ];
    static FINDERS: LazyLock<[Finder; WORDS.len()]> = LazyLock::new(|| WORDS.map(Finder::new));
    FINDERS.iter().any(|finder| finder.find(text).is_some())
}

/// Opens a text that is one response, or several indented ones, and nothing else.
pub fn open(view: &View, start: usize) -> Option<Vec<Part>> {
    let text = view.text();
    let mut literal = glance(text, start)?;
    if !literal.closed {
        literal = Literal::read(text, start);
    }
    let is_indented = memchr::memchr(b'\n', &text[start..literal.end]).is_some();
    let mut responses = Vec::new();
    loop {
        let parts = open_value(view, literal.tree.root()?)?;
        responses.push(parts.into_iter().map(|part| part.behind(literal.dialect.as_slice(), "")).collect());
        let next = skip_whitespace(text, literal.end);
        if next == text.len() || text[next..].starts_with(b"curl: (") || responses.len() > MAX_PARTS {
            return Some(numbered("response", responses));
        } else if !literal.closed || !is_indented {
            return None;
        }
        literal = Literal::read(text, next);
    }
}

/// The start of the value at `start`, if that shows it to be a response. A long text may come before
/// the members that tell, so the first few are passed over.
fn glance(text: &[u8], start: usize) -> Option<Literal<'_>> {
    const LONG_TEXTS: usize = 3;
    let mut from = start;
    for _ in 0..=LONG_TEXTS {
        let seen = head(text, from);
        let literal = Literal::read(seen, start);
        if ApiForm::of(literal.tree.root()?).is_some() {
            return Some(literal);
        }
        let last =
            literal.tree.values().next_back().filter(|last| !last.is_closed() && seen.len() < text.len())?;
        last.key().filter(|key| {
            matches!(&**key, b"text" | b"content" | b"thinking" | b"response" | b"instructions")
        })?;
        from = Quoted::at(text, last.span().start)?.end;
    }
    None
}

/// Opens a value of `view`'s text, if it is a response.
pub fn open_value(view: &View, value: Value) -> Option<Vec<Part>> {
    let form = ApiForm::of(value)?;
    if matches!(form.api, Wrapper::OpenAiBatch | Wrapper::AnthropicBatch) {
        return Some(open_batch(view, value, form.api));
    }
    let mut reply = Reply::new(view);
    // One object that says nothing of its end is more often a trimmed response than a dropped stream.
    let is_streamed = form.is_chunk && form.api != Wrapper::Gemini;
    reply.take(value, ApiForm { is_chunk: is_streamed, ..form });
    Some(reply.finish())
}

fn read(reply: &mut Reply, value: Value, api: Wrapper) {
    match api {
        Wrapper::OpenAiChat | Wrapper::OpenAiCompletion => openai::read(reply, value),
        Wrapper::OpenAiResponses => responses::read(reply, value),
        Wrapper::Anthropic => anthropic::read(reply, value),
        Wrapper::Gemini => gemini::read(reply, value),
        Wrapper::Ollama => ollama::read(reply, value),
        Wrapper::ApiError if !value.has("error") => reply.fail(value),
        Wrapper::ChatMessage => {
            openai::read_message(reply, 0, value);
            if let Some(metadata) = value.member("response_metadata") {
                ["finish_reason", "stop_reason", "done_reason"]
                    .iter()
                    .for_each(|field| reply.stop(0, metadata, field));
            }
        }
        _ => {}
    }
    if let Some(error) = value.member("error").filter(|_| api == Wrapper::ApiError || value.is_closed()) {
        reply.fail(error);
    }
}

fn batch_form(value: Value) -> Option<ApiForm> {
    value.member("custom_id")?;
    let has_body =
        value.member("response").is_some_and(|response| response.has("body") || response.has("status_code"));
    if has_body || (value.get("response").is_some() && value.member("error").is_some_and(Value::is_object)) {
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
    let parts = body.filter(is_single).and_then(|body| open_value(view, body)).unwrap_or_else(|| {
        let mut reply = Reply::new(view);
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
    parts.into_iter().map(|part| part.behind(&[batch], &name)).collect()
}

/// A model may well answer `{"error": …}` itself, so only the APIs' own layouts count.
fn is_error_body(value: Value) -> bool {
    // vLLM's has no `error` around it.
    if value.is("object", "error") && value.has("message") {
        return true;
    }
    let Some(error) = value.member("error").filter(|error| error.has("message")) else { return false };
    let is_alone = value.children().all(|member| {
        member.key().is_some_and(|key| matches!(&*key, b"error" | b"type" | b"request_id" | b"user_id"))
    });
    let is_openai = error.get("param").is_some()
        || (error.get("code").is_some() && error.word("type").is_some_and(|kind| kind.ends_with(b"_error")));
    let is_google = error.number("code").is_some()
        && error
            .word("status")
            .is_some_and(|status| status.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'_')));
    let is_known_kind =
        matches!(error.word("type"), Some(b"invalid_request_error" | b"server_error" | b"rate_limit_error"));
    is_alone && (value.is("type", "error") || is_openai || is_google || is_known_kind)
}

/// An error's kind and message, whether it is an object or a plain string.
fn error_ending(error: Value) -> Ending {
    let error = error.member("error").unwrap_or(error);
    let message = error.member("message").unwrap_or(error);
    let message = visible::excerpt(&message.string().unwrap_or(message.spelling().into()), 300);
    let is_name = |word: &&[u8]| word.first().is_some_and(u8::is_ascii_alphabetic);
    let kind = ["code", "type", "status"].into_iter().find_map(|key| error.word(key).filter(is_name));
    Ending::Error(kind.map_or(message.clone(), |kind| format!("{}: {message}", visible::excerpt(kind, 60))))
}

/// A message on its own is an ordinary document, unless it calls a tool or its content holds JSON.
fn is_assistant_message(value: Value) -> bool {
    let calls = || value.items("tool_calls").any(|call| call.has("function") || is_elided(call));
    let holds = |text: Value| text.string().is_some_and(|text| holds_json(&text));
    let content_holds = || {
        value.member("content").is_some_and(holds)
            || value.items("content").any(|block| block.member("text").is_some_and(holds))
    };
    // LangChain says `type: ai`.
    (value.is("role", "assistant") || (value.is("type", "ai") && value.has("response_metadata")))
        && (calls() || content_holds())
}

/// Strings are arguments as the model wrote them; objects have been through a parser.
fn role_of_arguments(arguments: Value) -> Role {
    if arguments.string_body().is_some() { Role::ToolCall } else { Role::ParsedToolCall }
}
