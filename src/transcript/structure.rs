//! Finds messages in any JSON value by their structure, at any depth and inside strings.

use std::sync::Arc;

use foldhash::HashMap;

use super::api::{self, ApiForm, has_telltale, mcp, message};
use super::attempt::holds_json;
use super::fields::{is_named_as_input, is_named_as_reply};
use super::found::{self, Found, Unread};
use super::part::RecordPlace;
use super::request::SYSTEM_PROMPTS;
use super::wrapper::{self, HarEntry, Members, Quoted, ROOM_FOR_BODIES, Streams, string_view};
use super::{MAX_NESTING, Part, Request, Role, Speaker, Wrapper, is_broken_json};
use crate::json::Value;
use crate::source::{Printable, View, visible};

/// Values below this many containers are not searched.
pub(super) const DEEPEST: usize = 48;
/// Members that hold no turn: they count tokens, define tools, or repeat a result in a form of their own.
const PASSED_OVER: [&[u8]; 9] = [
    b"usage",
    b"logprobs",
    b"tools",
    b"headers",
    b"toolUseResult",
    b"attachments",
    b"response_format",
    b"input_schema",
    b"parameters",
];

pub struct Walker<'v> {
    view: &'v View,
    /// In text order. A stream holds its place with an empty message until [`Self::finish`].
    pub found: Vec<Found>,
    pub streams: Streams<'v>,
    /// How many strings lie around this text.
    nesting: usize,
    /// The index of a value that the caller reads itself.
    pub reserved: Option<usize>,
    /// The values come one after another, so a chunk may be continued by the next.
    pub is_sequence: bool,
    /// How many more bytes the bodies of a HAR file may expand to.
    room: usize,
    /// By the index of an object in the value that is being walked, the names of its flattened calls.
    flattened_names: HashMap<usize, HashMap<Vec<u8>, Printable>>,
}

impl<'v> Walker<'v> {
    pub fn new(view: &'v View, nesting: usize) -> Self {
        let streams = Streams::new(view);
        Self {
            view,
            found: Vec::new(),
            streams,
            nesting,
            reserved: None,
            is_sequence: false,
            room: ROOM_FOR_BODIES,
            flattened_names: HashMap::default(),
        }
    }

    /// Returns whether the value holds any message or chunk.
    pub fn walk(&mut self, value: Value) -> bool {
        let (known, chunks) = (self.found.len(), self.streams.chunk_count());
        self.visit(value, 0);
        self.flattened_names.clear();
        self.drop_repeated_strays(known);
        self.streams.chunk_count() > chunks || found::has_messages(&self.found[known..])
    }

    pub fn finish(mut self) -> Vec<Found> {
        self.streams.finish(&mut self.found);
        self.found.retain(|found| !matches!(found, Found::Message(parts) if parts.is_empty()));
        self.found
    }

    fn visit(&mut self, value: Value, depth: usize) {
        if self.reserved == Some(value.index()) {
        } else if value.is_leaf() {
            self.visit_string(value);
        } else if depth >= DEEPEST {
            if has_telltale(value.spelling()) {
                let reason = format!("values nested more than {DEEPEST} deep are not searched for replies");
                let span = self.view.to_raw(value.span());
                self.found.push(Found::Unread(Unread::failing(span, reason, "Take that value out with jq.")));
            }
        } else if value.is_object() {
            self.visit_object(value, depth);
        } else if message::is_conversation(value) {
            self.take_history(value, None, depth);
        } else {
            for item in value.children() {
                let known = self.found.len();
                self.visit(item, depth + 1);
                // As in a HAR file, whose entries are exchanges of their own.
                if self.found.len() > known && item.has("request") {
                    let place = RecordPlace { line: None, span: self.view.to_raw(item.span()) };
                    found::parts_mut(&mut self.found[known..]).for_each(|part| part.record = Some(place));
                }
            }
        }
    }

    fn visit_object(&mut self, object: Value, depth: usize) {
        let form = ApiForm::of(object);
        let in_sequence = if depth == 0 { self.is_sequence } else { object.key_span().is_none() };
        if (in_sequence || form.is_some_and(ApiForm::is_surely_chunk))
            && self.streams.take(object, form, false, &mut self.found)
        {
            return;
        }
        let is_history = |member: &Value| {
            member.is_array()
                && (form.is_none() || member.has_key("messages") || member.has_key("input"))
                && message::is_conversation(*member)
        };
        let known = self.found.len();
        let history = object.children().find(is_history).or_else(|| lone_prompt(object, depth, self.nesting));
        if let Some(history) = history {
            self.take_history(history, Some(object), depth);
        }
        let is_read = |member: &Value| history.is_some_and(|history| history.index() == member.index());
        if let Some(form) = form {
            self.found.push(Found::Message(api::open_value(self.view, object, form)));
        } else if let Some(found) = mcp::open(self.view, object) {
            self.found.push(found);
        } else if let Some(parts) =
            message::open(self.view, object, Wrapper::ChatMessage).filter(|_| history.is_none())
        {
            self.found.push(Found::Message(parts));
            self.visit_rest_of_message(object, depth);
        } else if let Some(entry) = HarEntry::of(object) {
            self.visit(entry.request, depth + 1);
            let is_asked = found::has_messages(&self.found[known..]);
            self.found.extend(entry.open_response(self.view, is_asked, self.nesting, &mut self.room));
        } else {
            // A request comes before its reply, in whichever order their keys stand.
            let is_input = |member: &Value| member.has_key("request") || member.has_key("input");
            let members = || object.children().filter(|member| !is_read(member) && !is_passed_over(*member));
            members().filter(is_input).for_each(|member| self.visit(member, depth + 1));
            members().filter(|member| !is_input(member)).for_each(|member| self.visit(member, depth + 1));
            if self.found.len() > known {
                self.take_reply_field(object, known);
            }
        }
    }

    fn visit_rest_of_message(&mut self, message: Value, depth: usize) {
        for member in message.children().filter(|member| !message::reads(*member) && !is_passed_over(*member))
        {
            self.visit(member, depth + 1);
        }
    }

    /// Takes a list of messages, or a lone prompt, and the request that `holder` is.
    fn take_history(&mut self, list: Value, holder: Option<Value>, depth: usize) {
        let view = self.view;
        let system = holder.and_then(|holder| holder.first_of(&SYSTEM_PROMPTS));
        let mut messages: Vec<Vec<Part>> =
            system.map(|system| message::open_prompt(view, system, Speaker::System)).into_iter().collect();
        if !list.is_array() {
            messages.push(message::open_prompt(view, list, Speaker::User));
        }
        let mut request = holder.and_then(|holder| Request::read(view, holder, Some(list)));
        let (mut read, mut others) = (Vec::new(), Vec::new());
        for item in list.children() {
            if let Some(tools) = message::tool_definitions(item) {
                request.get_or_insert_default().read_tools(view, tools);
            } else if let Some(parts) = message::open(view, item, Wrapper::Conversation) {
                messages.push(parts);
                read.push(item);
            } else {
                others.push(item);
            }
        }
        self.found.push(Found::History { messages, request: request.map(Arc::new) });
        read.into_iter().for_each(|item| self.visit_rest_of_message(item, depth + 1));
        for item in others {
            if let Some(role) = item.word("role").filter(|_| item.has("content")) {
                let reason = format!("a message whose role, {}, is not known", visible::excerpt(role, 30));
                let unread = Unread::odd(
                    view.to_raw(item.span()),
                    reason,
                    "If the model wrote it, take it out with jq and inspect that.",
                );
                self.found.push(Found::Unread(unread));
            }
            self.visit(item, depth + 1);
        }
    }

    /// Where messages wait for a reply and none was found, a member beside them that is named like one is it.
    fn take_reply_field(&mut self, object: Value, known: usize) {
        let mut said =
            self.found[known..].iter().rev().filter(|found| found::has_messages(std::slice::from_ref(found)));
        let is_waiting = matches!(said.next(), Some(Found::History { messages, .. })
            if messages.iter().flatten().next_back().is_some_and(|last| last.speaker.prompts()));
        if !is_waiting {
            return;
        }
        let is_reply = |member: &Value| {
            member.string_body().is_some()
                && self.reserved != Some(member.index())
                && is_named_as_reply(&String::from_utf8_lossy(member.plain_key()))
        };
        let response = object.member("response").filter(|response| response.is_object());
        if let Some(text) = object.children().find(is_reply).and_then(|string| string_view(self.view, string))
        {
            self.found.push(Part::new(Speaker::Model, Role::Text, vec![Wrapper::ChatMessage], text).into());
        } else if let Some(error) = response.and_then(|response| response.member("error")) {
            let form = ApiForm { api: Wrapper::ApiError, is_chunk: false };
            self.found.push(Found::Message(api::open_value(self.view, error, form)));
        } else if let Some(response) = response.filter(|response| may_be_reply(*response)) {
            let (span, next) =
                (self.view.to_raw(response.span()), "Take the reply out with jq, and inspect that.");
            self.found.push(Found::Unread(Unread::odd(span, "a response in a form that is not known", next)));
        }
    }

    /// A string may hold a transcript of its own, or broken JSON.
    fn visit_string(&mut self, string: Value) {
        let Some(body) = string.string_body().filter(|body| wrapper::may_be_data(body.of(self.view.text())))
        else {
            return;
        };
        let Some(mut inner) = string_view(self.view, string) else { return };
        // An export may encode a text that was already encoded.
        if let Some(again) =
            Quoted::at(inner.text(), 0).filter(|again| again.closed && again.end == inner.len())
        {
            inner = again.decode(&inner);
        }
        // Span attributes spell a path as one key: `…tool_calls.0.function.arguments`.
        if let Some(path) = string.plain_key().strip_suffix(b".arguments") {
            let tool = string.parent().and_then(|attributes| self.flattened_name(attributes, path));
            return self.found.push(
                Part { tool, ..Part::new(Speaker::Model, Role::ToolCall, vec![Wrapper::ToolCall], inner) }
                    .into(),
            );
        }
        if self.nesting >= MAX_NESTING {
            return self.found.push(Found::Unread(Unread::too_nested(self.view.to_raw(body))));
        }
        if let Some(found) = wrapper::open_data(&inner, self.nesting + 1).filter(|found| !found.is_empty()) {
            return self.found.extend(found);
        }
        let name = string.key().unwrap_or_default();
        if is_broken_json(inner.text()) && !is_named_as_input(&String::from_utf8_lossy(&name)) {
            let name = Some(visible::excerpt(string.pointer().as_bytes(), 80).into());
            let part = Part::new(Speaker::Unknown, Role::Stray, vec![Wrapper::JsonString], inner);
            self.found.push(Part { name, ..part }.into());
        }
    }

    /// The value of `PATH.name`. One object may have many calls, so all its names are listed once.
    fn flattened_name(&mut self, attributes: Value, path: &[u8]) -> Option<Printable> {
        let named = |member: Value| {
            Some((member.plain_key().strip_suffix(b".name")?.to_vec(), wrapper::word_of(member)?.into()))
        };
        let names = self.flattened_names.entry(attributes.index());
        names.or_insert_with(|| attributes.children().filter_map(named).collect()).get(path).cloned()
    }

    /// A record often repeats a reply in a member of its own, and one fault is reported once.
    fn drop_repeated_strays(&mut self, known: usize) {
        let is_stray = |part: &Part| part.role == Role::Stray;
        if !found::parts(&self.found[known..]).any(is_stray) {
            return;
        }
        let read = found::parts(&self.found[known..]).filter(|part| !is_stray(part));
        let read: foldhash::HashSet<bytes::Bytes> = read.map(|part| part.view.bytes().clone()).collect();
        for found in &mut self.found[known..] {
            if let Found::Message(parts) = found {
                parts.retain(|part| !is_stray(part) || !read.contains(part.view.bytes()));
            }
        }
    }
}

fn is_passed_over(member: Value) -> bool {
    PASSED_OVER.contains(&member.plain_key())
}

/// The prompt of a request that has one string in place of messages. A log's flat `prompt` field is none,
/// so the object must be a body: a text of its own, or a member named so.
fn lone_prompt(object: Value<'_>, depth: usize, nesting: usize) -> Option<Value<'_>> {
    let is_body =
        || if depth == 0 { nesting > 0 } else { ["request", "body"].iter().any(|key| object.has_key(key)) };
    let prompt =
        (is_body() && object.has("model")).then(|| object.first_of(&["input", "prompt", "contents"]))??;
    prompt.string_body().map(|_| prompt)
}

/// Whether an unknown response holds a sentence or some JSON, and is not just a count or an embedding.
fn may_be_reply(response: Value) -> bool {
    let says_something = |text: &[u8]| bytecount::count(text, b' ') >= 3 || holds_json(text);
    let members = || response.children().filter(|member| !is_passed_over(*member));
    let values = members()
        .chain(members().flat_map(Value::children))
        .chain(members().flat_map(Value::children).flat_map(Value::children));
    memchr::memmem::find(response.spelling(), b"embedding").is_none()
        && values.filter_map(Value::string).any(|text| says_something(&text))
}
