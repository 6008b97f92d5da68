//! One message, in the spelling of any vendor or framework. A new spelling is a word in a table here.

use super::{Reply, faults};
use crate::json::{Value, skip_whitespace, strict};
use crate::source::View;
use crate::transcript::ending::STOP_FIELDS;
use crate::transcript::wrapper::{Literal, Members, is_elided, is_null, string_view, word_of};
use crate::transcript::{Part, Role, Speaker, Wrapper, is_broken_json};

const SPEAKERS: [(Speaker, &[&str]); 4] = [
    (
        Speaker::Model,
        &[
            "assistant",
            "model",
            "ai",
            "gpt",
            "bot",
            "chatbot",
            "gemini",
            "agent",
            "function_call",
            "tool_call",
        ],
    ),
    (Speaker::User, &["user", "human"]),
    (Speaker::Tool, &["tool", "function", "observation", "ipython", "toolResult", "tool_response"]),
    (Speaker::System, &["system", "developer"]),
];
/// Where a message keeps what it says.
const BODIES: [&str; 5] = ["content", "parts", "text", "value", "message"];
const REASONING: [&str; 3] = ["reasoning_content", "reasoning", "thinking"];
const CALL_LISTS: [&str; 4] = ["tool_calls", "toolCalls", "invalid_tool_calls", "toolInvocations"];
/// Objects that hold a call's name and arguments, inside the block that is the call.
const CALLS: [&str; 6] = ["function", "functionCall", "function_call", "toolUse", "toolCall", "custom"];
const CALL_TYPES: [&str; 7] = [
    "tool_use",
    "function_call",
    "tool_call",
    "tool-call",
    "toolCall",
    "invalid_tool_call",
    "custom_tool_call",
];
const NAMES: [&str; 4] = ["name", "toolName", "tool_name", "function"];
const ARGUMENTS: [&str; 6] = ["arguments", "args", "input", "parameters", "action", "value"];
const CALL_IDS: [&str; 6] = ["call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id"];
const RESULTS: [&str; 3] = ["functionResponse", "function_response", "toolResult"];
const RESULT_TYPES: [&str; 7] = [
    "tool_result",
    "function_call_output",
    "custom_tool_call_output",
    "tool-result",
    "tool-return",
    "tool_call_response",
    "retry-prompt",
];
const DEEDS: [&str; 10] =
    ["action", "actions", "tool", "tool_input", "tool_call", "call", "calls", "args", "result", "output"];
const RESULT_BODIES: [&str; 4] = ["content", "output", "result", "response"];

fn is_among(word: &[u8], known: &[&str]) -> bool {
    known.iter().any(|known| known.as_bytes() == word)
}

/// `assistant`, or a class such as `AIMessageChunk`.
fn speaker_named(word: &[u8]) -> Option<Speaker> {
    let word = word.strip_suffix(b"Chunk").unwrap_or(word);
    let word = word.strip_suffix(b"Message").unwrap_or(word);
    let fits = |names: &[&str]| names.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes()));
    SPEAKERS.iter().find(|(_, names)| fits(names)).map(|&(speaker, _)| speaker)
}

/// Who speaks, and the object that holds what they say.
fn identify(value: Value<'_>) -> Option<(Speaker, Value<'_>)> {
    if !value.is_object() {
        return None;
    }
    let (mut named, mut typed, mut inner, mut has_body, mut is_langchain) = (None, None, None, false, false);
    for member in value.children() {
        match member.plain_key() {
            b"role" | b"from" | b"sender" | b"speaker" => {
                named = named.or(word_of(member).and_then(speaker_named))
            }
            b"author" => named = named.or(member.word("role").and_then(speaker_named)),
            b"type" | b"kind" => typed = typed.or(word_of(member)),
            b"kwargs" | b"data" => inner = Some(member),
            b"content" | b"parts" | b"function_call" | b"refusal" => has_body = true,
            b"text" | b"value" | b"message" => has_body |= member.string_body().is_some(),
            b"additional_kwargs" | b"tool_call_id" => is_langchain = true,
            key => has_body |= is_among(key, &CALL_LISTS),
        }
    }
    // `type` has many uses, so few of its words name a speaker.
    let by_type = |word: &[u8], is_langchain: bool| match word {
        b"request" | b"response" if value.items("parts").any(|part| part.has("part_kind")) => {
            Some(if word == b"request" { Speaker::User } else { Speaker::Model })
        }
        b"human" | b"ai" | b"user" | b"assistant" | b"gemini" => speaker_named(word),
        _ => speaker_named(word).filter(|_| is_langchain),
    };
    if has_body {
        let class =
            || value.spelling().split(|&byte| byte == b'(').next().filter(|name| name.ends_with(b"Message"));
        let by_class = || {
            value
                .spelling()
                .first()
                .filter(|byte| byte.is_ascii_uppercase())
                .and_then(|_| speaker_named(class()?))
        };
        return Some((named.or_else(|| by_type(typed?, is_langchain)).or_else(by_class)?, value));
    }
    let inner = inner.filter(|inner| inner.names("content"))?;
    let class = value.items("id").last().and_then(word_of).filter(|_| value.has("lc"));
    Some((class.and_then(speaker_named).or_else(|| by_type(typed?, inner.has("additional_kwargs")))?, inner))
}

pub fn speaker(value: Value) -> Option<Speaker> {
    Some(identify(value)?.0)
}

/// Whether a value is a list of messages in which somebody speaks to the model.
pub fn is_conversation(value: Value) -> bool {
    let prompts = |item: Value| speaker(item).is_some_and(Speaker::prompts);
    value.is_array() && value.children().any(prompts)
}

/// Whether [`open`] reads this member of a message.
pub fn reads(member: Value) -> bool {
    let key = member.plain_key();
    let is_item = || member.parent().is_some_and(|message| identify(message).is_none());
    (is_among(key, &CALL_LISTS) && member.is_array())
        || [&BODIES[..], &REASONING].iter().any(|keys| is_among(key, keys))
        || matches!(
            key,
            b"kwargs" | b"data" | b"additional_kwargs" | b"summary" | b"tool_call_chunks" | b"function_call"
        )
        || ([&CALLS[..], &ARGUMENTS, &RESULT_BODIES].iter().any(|keys| is_among(key, keys)) && is_item())
}

/// Langfuse lists a request's tools among its messages, and the Responses API may.
pub fn tool_definitions(item: Value<'_>) -> Option<Value<'_>> {
    let content = item.member("content").filter(|content| content.is_object() && item.is("role", "tool"));
    let defines = |content: &Value| {
        content.has("input_schema") || content.member("function").unwrap_or(*content).has("parameters")
    };
    content.filter(defines).or_else(|| item.member("tools").filter(|_| item.is("type", "additional_tools")))
}

/// The parts of a message, or of a call, a result or reasoning that stands on its own.
pub fn open(view: &View, value: Value, wrapper: Wrapper) -> Option<Vec<Part>> {
    let Some((speaker, message)) = identify(value) else { return open_item(view, value, wrapper) };
    let mut reply = Reply::new(view, speaker);
    reply.note(value);
    let body = message.first_of(&BODIES);
    let is_plain =
        body.is_none_or(|body| !body.is_array() || !body.children().any(|block| result_in(block).is_some()));
    if speaker == Speaker::Tool && is_plain {
        reply.result(message, message.first_word(&CALL_IDS[..5]), message.first_word(&NAMES), body);
    } else if let Some(text) =
        body.filter(|_| message.first_word(&["from", "role"]).is_some_and(|word| word.ends_with(b"_call")))
    {
        return open_written_calls(view, text, wrapper);
    } else {
        read(&mut reply, 0, message);
        // A call or a result in a form that we do not know is at least compared.
        let is_unknown = |member: &Value| !member.is_leaf() && is_among(member.plain_key(), &DEEDS);
        message
            .children()
            .filter(is_unknown)
            .for_each(|member| reply.take_whole(0, Role::Attachment, member));
        for holder in [Some(message), message.member("response_metadata")].into_iter().flatten() {
            STOP_FIELDS.iter().for_each(|field| reply.stop(0, holder, field));
        }
    }
    Some(reply.finish_as(wrapper))
}

fn open_item(view: &View, item: Value, wrapper: Wrapper) -> Option<Vec<Part>> {
    let is_named_so =
        |value: Value| is_among(value.plain_key(), &CALL_LISTS) || is_among(value.plain_key(), &CALLS[1..5]);
    let has_sign = |member: Value| matches!(member.plain_key(), b"type" | b"function" | b"name");
    if !item.is_object() || !item.children().any(has_sign) {
        return None;
    }
    let call = Call::of(item);
    let is_whole_call = call.name.is_some() && call.arguments.is_some();
    let fits = match item.first_word(&["type"]) {
        Some(b"reasoning") => item.has("summary"),
        Some(kind) if is_among(kind, &RESULT_TYPES) => item.first_of(&CALL_IDS).is_some(),
        Some(kind) if kind.ends_with(b"_call") && call.role == Role::ServerCall => item.has("status"),
        Some(kind) if is_among(kind, &CALL_TYPES) => is_whole_call,
        _ => {
            is_whole_call
                && ((item.has("id")
                    && item.member("arguments").is_some_and(|text| text.string_body().is_some()))
                    || item.member("function").is_some_and(|function| function.has("arguments"))
                    || is_named_so(item)
                    || item.parent().is_some_and(is_named_so))
        }
    };
    fits.then(|| {
        let mut reply = Reply::new(view, Speaker::Model);
        reply.note(item);
        if is_whole_call {
            reply.call(0, 0, call)
        } else {
            read_block(&mut reply, 0, item)
        }
        reply.finish_as(if wrapper == Wrapper::Conversation { wrapper } else { Wrapper::ToolCall })
    })
}

/// ShareGPT writes a call as text: `{"name": …, "arguments": …}`, or a list of such.
fn open_written_calls(view: &View, text: Value, wrapper: Wrapper) -> Option<Vec<Part>> {
    let inner = string_view(view, text)?;
    let literal = Literal::read(inner.text(), skip_whitespace(inner.text(), 0));
    let root = literal.tree.root();
    let calls: Vec<Call> = root
        .into_iter()
        .flat_map(|root| {
            root.children().filter(move |_| root.is_array()).chain(root.is_object().then_some(root))
        })
        .map(Call::of)
        .collect();
    if !strict::is_valid(inner.text()) || calls.is_empty() || calls.iter().any(|call| call.name.is_none()) {
        let tool = calls.first().and_then(|call| call.name).map(Into::into);
        return Some(vec![Part {
            tool,
            ..Part::new(Speaker::Model, Role::ToolCall, vec![wrapper], inner.clone())
        }]);
    }
    let mut reply = Reply::new(&inner, Speaker::Model);
    calls.into_iter().enumerate().for_each(|(index, call)| reply.call(0, index, call));
    Some(reply.finish_as(wrapper))
}

/// A request's system prompt or lone prompt: a string, blocks, or a message with no role.
pub fn open_prompt(view: &View, prompt: Value, speaker: Speaker) -> Vec<Part> {
    let mut reply = Reply::new(view, speaker);
    reply.note(prompt);
    read_body(&mut reply, 0, prompt);
    reply.finish_as(Wrapper::Conversation)
}

/// Reads a whole message, or one delta of it.
pub fn read(reply: &mut Reply, choice: usize, message: Value) {
    if is_elided(message) {
        return reply.say(choice, Role::Text, Some(message));
    }
    let (mut body, mut reasoning, mut has_more) = (None, None, false);
    reply.is_commentary = false;
    for member in message.children().filter(|member| !is_null(*member)) {
        match member.plain_key() {
            b"role" => note_doubled(reply, "role", word_of(member)),
            b"content" | b"parts" => body = Some(member),
            b"phase" => reply.is_commentary = word_of(member) == Some(b"commentary"),
            key if is_among(key, &BODIES) => body = body.or(Some(member)),
            key if is_among(key, &REASONING) => reasoning = reasoning.or(Some(member)),
            _ => has_more = true,
        }
    }
    reply.say(choice, Role::Reasoning, reasoning);
    body.inspect(|&body| read_body(reply, choice, body));
    if !has_more {
        return;
    }
    // LangChain keeps the vendor's calls beside its own parsed copies of them.
    let vendors = message.member("additional_kwargs");
    for member in vendors.into_iter().flat_map(Value::children).chain(message.children()) {
        match member.plain_key() {
            b"refusal" => reply.say(choice, Role::Refusal, Some(member)),
            b"function_call" if member.is_object() => read_calls(reply, choice, std::iter::once(member)),
            key if is_among(key, &CALL_LISTS) && member.is_array() => {
                read_calls(reply, choice, member.children())
            }
            _ => {}
        }
    }
}

fn read_calls<'t>(reply: &mut Reply, choice: usize, calls: impl Iterator<Item = Value<'t>>) {
    let first = reply.begin_list_of_calls();
    for (rank, value) in calls.enumerate() {
        let call = Call::of(value);
        // An object is a whole call, and Ollama sends each in a chunk of its own with no index.
        let index = match call.arguments.is_some_and(Value::is_object) {
            true => reply.fresh_index(),
            false => {
                first + value.number("index").filter(|_| reply.is_streamed()).unwrap_or(rank).min(1 << 30)
            }
        };
        // Some servers fill in every field of a message, and so send a call with no name and no text.
        let is_blank = call.name.is_none_or(<[u8]>::is_empty)
            && call.arguments.is_none_or(|text| text.spelling().len() <= 2 && !text.is_object());
        if !is_blank {
            note_doubled(reply, "type", value.word("type"));
            note_doubled(reply, "name", call.name);
            reply.call(choice, index, call);
            read_own_result(reply, value, call);
        }
    }
}

/// Some frameworks keep a call's result in the call.
fn read_own_result(reply: &mut Reply, block: Value, call: Call) {
    if let Some(result) = block.first_of(&["result", "output"]).filter(|_| call.role == Role::ToolCall) {
        reply.result(block, call.id, call.name, Some(result));
    }
}

fn note_doubled(reply: &mut Reply, field: &str, word: Option<&[u8]>) {
    reply.doubled = reply.doubled.take().or_else(|| faults::doubled(field, word?));
}

fn read_body(reply: &mut Reply, choice: usize, body: Value) {
    let blocks = if body.is_object() {
        body.first_of(&["parts", "content"]).filter(|list| list.is_array())
    } else {
        Some(body)
    };
    match blocks {
        Some(blocks) if blocks.is_array() && !is_elided(blocks) => {
            blocks.children().for_each(|block| read_block(reply, choice, block))
        }
        Some(text) => reply.say(choice, Role::Text, Some(text)),
        None if body.has("text") && body.has("type") => read_block(reply, choice, body),
        None => reply.take_whole(choice, Role::Text, body),
    }
}

fn block_type(block: Value<'_>) -> &[u8] {
    block.first_word(&["type", "part_kind"]).unwrap_or_default()
}

/// The object that holds a tool's result, if the block is one.
fn result_in(block: Value<'_>) -> Option<Value<'_>> {
    is_among(block_type(block), &RESULT_TYPES).then_some(block).or_else(|| block.first_of(&RESULTS))
}

pub fn is_call(block: Value) -> bool {
    let kind = block_type(block);
    let is_named_call = || {
        block.first_of(&CALL_IDS).is_some()
            && block.first_of(&ARGUMENTS[..3]).is_some()
            && Call::of(block).name.is_some()
    };
    is_among(kind, &CALL_TYPES)
        || is_server_call(kind)
        || is_named_call()
        || block.first_of(&CALLS).is_some_and(Value::is_object)
}

fn is_server_call(kind: &[u8]) -> bool {
    !is_among(kind, &CALL_TYPES)
        && [&b"_call"[..], b"_tool_use", b"-tool-call"].iter().any(|end| kind.ends_with(end))
}

/// Reads one item of a message's content.
pub fn read_block(reply: &mut Reply, choice: usize, block: Value) {
    if !block.is_object() {
        return reply.say(choice, Role::Text, Some(block));
    }
    let kind = block_type(block);
    let string =
        |keys: &[&str]| block.first_of(keys).filter(|text| text.string_body().is_some() || is_elided(*text));
    let is_thought = matches!(kind, b"thinking" | b"reasoning" | b"thinking_delta" | b"reasoning_text")
        || block.is("thought", "true");
    let nested_thought = || block.member("reasoningContent")?.member("reasoningText")?.member("text");
    if is_thought || block.has("reasoningContent") {
        reply.say(
            choice,
            Role::Reasoning,
            string(&["thinking", "text", "reasoning", "content", "value"]).or_else(nested_thought),
        );
        for piece in ["summary", "content", "thinking"].into_iter().flat_map(|key| block.items(key)) {
            reply.say(choice, Role::Reasoning, piece.member("text"));
        }
    } else if let Some(text) = string(&["text"])
        .or_else(|| string(&["content", "value"]).filter(|_| kind == b"text" || kind.ends_with(b"er-prompt")))
    {
        reply.say(choice, Role::Text, Some(text));
    } else if let Some(result) = result_in(block) {
        reply.result(
            result,
            result.first_word(&CALL_IDS),
            result.first_word(&NAMES),
            result.first_of(&RESULT_BODIES),
        );
    } else if is_call(block) {
        reply.note_call_in_content();
        let call = Call::of(block);
        reply.call(choice, reply.fresh_index(), call);
        read_own_result(reply, block, call);
    } else if let Some(refusal) = string(&["refusal"]) {
        reply.say(choice, Role::Refusal, Some(refusal));
    } else if let Some(value) = block.member("json") {
        reply.take_whole(choice, Role::Text, value);
    } else if reply.speaker != Speaker::Model
        || (!reply.is_response() && block.first_of(&["input", "args", "output", "result"]).is_some())
    {
        reply.take_whole(choice, Role::Attachment, block);
    } else if let Some(unknown) =
        block.children().find(|member| member.string().is_some_and(|text| is_broken_json(&text)))
    {
        reply.take_whole(choice, Role::Stray, unknown);
    }
}

/// A tool call, or a piece of one.
#[derive(Clone, Copy)]
pub struct Call<'t> {
    pub role: Role,
    pub name: Option<&'t [u8]>,
    pub id: Option<&'t [u8]>,
    pub arguments: Option<Value<'t>>,
}

impl<'t> Call<'t> {
    pub fn of(block: Value<'t>) -> Self {
        let holder =
            block.first_of(&CALLS).filter(|holder| holder.is_object() || is_elided(*holder)).unwrap_or(block);
        let kind = block_type(block);
        let role = match kind {
            b"custom" | b"custom_tool_call" => Role::FreeTextCall,
            _ if is_server_call(kind) || holder.is("type", "server_tool_use") => Role::ServerCall,
            _ => Role::ToolCall,
        };
        // As in `web_search_call`, or the Vercel SDK's `tool-refund`.
        let named_by_type = match role {
            Role::ServerCall => kind.strip_suffix(b"_call"),
            _ => kind.strip_prefix(b"tool-").filter(|_| !is_among(kind, &CALL_TYPES)),
        };
        Self {
            role,
            name: holder.first_word(&NAMES).or(named_by_type),
            id: block.first_word(&CALL_IDS).or_else(|| holder.first_word(&CALL_IDS)),
            arguments: if is_elided(holder) { Some(holder) } else { holder.first_of(&ARGUMENTS) },
        }
    }

    pub fn piece(arguments: Option<Value<'t>>) -> Self {
        Self { role: Role::ToolCall, name: None, id: None, arguments }
    }
}
