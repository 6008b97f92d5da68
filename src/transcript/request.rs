//! What a request says besides its messages: its settings, its tools and the format that it asks for.

use bytes::Bytes;

use super::fields::{is_named_as_reply, mentions};
use super::wrapper::{Literal, Members, as_json, is_null, string_view};
use crate::json::{Value, skip_whitespace, string};
use crate::source::{Span, View, visible};

/// Objects whose members are settings too.
const GROUPS: [&str; 10] = [
    "generationConfig",
    "generation_config",
    "inferenceConfig",
    "options",
    "config",
    "modelParameters",
    "model_parameters",
    "model_kwargs",
    "invocation_params",
    "extra_body",
];
const TOOL_LISTS: [&str; 6] =
    ["tools", "functions", "toolConfig", "tool_definitions", "functionDeclarations", "function_declarations"];
const TOOL_SCHEMAS: [&str; 5] =
    ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema"];
/// Members that ask for a format, and those that hold its schema.
const FORMATS: [&str; 7] =
    ["response_format", "text", "format", "output_config", "output_format", "outputConfig", "textFormat"];
const FORMAT_SCHEMAS: [&str; 5] =
    ["responseSchema", "response_schema", "responseJsonSchema", "response_json_schema", "guided_json"];
const MIME_TYPES: [&str; 2] = ["responseMimeType", "response_mime_type"];
/// Where a record mixes the request with its outcome, only names with one of these words are settings.
const SETTING_WORDS: [&str; 14] = [
    "model",
    "temperature",
    "top",
    "max",
    "stop",
    "seed",
    "stream",
    "choice",
    "parallel",
    "format",
    "effort",
    "thinking",
    "penalty",
    "bias",
];
/// Names with one of these words differ between any two requests.
const INCIDENTAL_WORDS: [&str; 19] = [
    "id",
    "ids",
    "uuid",
    "ts",
    "time",
    "timestamp",
    "created",
    "date",
    "at",
    "usage",
    "user",
    "metadata",
    "key",
    "latency",
    "duration",
    "cost",
    "identifier",
    "elapsed",
    "reason",
];
pub const SYSTEM_PROMPTS: [&str; 5] =
    ["system", "instructions", "systemInstruction", "system_instruction", "system_prompt"];

/// All values are JSON text.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub settings: Vec<(String, Bytes)>,
    /// In the order of their names.
    pub tools: Vec<Tool>,
    pub asks_for_json: bool,
    pub reply_schema: Option<Bytes>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Tool {
    pub name: String,
    pub schema: Option<Bytes>,
    /// With its description.
    pub definition: Bytes,
}

/// An object that holds settings.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Request,
    /// It holds the outcome too.
    Record,
    /// One of [`GROUPS`].
    Group,
}

impl Request {
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.get(self.tools.partition_point(|tool| *tool.name < *name)).filter(|tool| tool.name == name)
    }

    /// What a record holds beside the field that `reply` is in, as if those were its settings.
    pub fn of_record(
        view: &View,
        record: Span,
        reply: Span,
        is_incidental: &mut impl FnMut(&[u8]) -> bool,
    ) -> Self {
        let literal = Literal::read(&view.text()[..record.end], record.start);
        let (mut request, mut holder) = (Self::default(), literal.tree.root());
        while let Some(object) = holder.take() {
            for member in object.children() {
                if member.span().covers(reply) {
                    holder = Some(member);
                } else if !is_incidental(member.plain_key()) {
                    request.settings.push((name_of(member), as_json(view, member).bytes().clone()));
                }
            }
        }
        request
    }

    /// Whether a member with this name differs between any two runs.
    pub fn is_incidental(name: &str) -> bool {
        let is_count = mentions(name, &["tokens"]) && !mentions(name, &["max", "budget"]);
        (is_count || mentions(name, &INCIDENTAL_WORDS))
            && !matches!(name, "modelId" | "model_id" | "model_uuid")
    }

    /// Reads the object around `messages`; `None` if it holds nothing of a request.
    pub(super) fn read(view: &View, object: Value, messages: Option<Value>) -> Option<Self> {
        let mut request = Self::default();
        let is_record = object.children().any(|member| is_named_as_reply(&name_of(member)));
        let holder = if is_record { Holder::Record } else { Holder::Request };
        request.read_members(view, object, holder, messages.map(Value::index));
        (request != Self::default()).then_some(request)
    }

    /// The tools and the format that a response repeats from its request.
    pub(super) fn echoed(view: &View, response: Value) -> Option<Self> {
        let mut request = Self::default();
        response.member("tools").inspect(|&tools| request.read_tools(view, tools));
        response.member("text").inspect(|&text| request.read_format(view, text, 0));
        (request != Self::default()).then_some(request)
    }

    fn read_members(&mut self, view: &View, object: Value, holder: Holder, messages: Option<usize>) {
        for member in object.children().filter(|member| Some(member.index()) != messages && !is_null(*member))
        {
            let name = name_of(member);
            let is_among = |names: &[&str]| names.contains(&name.as_str());
            if is_among(&TOOL_LISTS) {
                self.read_tools(view, member);
                let choice = member.first_of(&["toolChoice", "functionCallingConfig"]);
                self.settings
                    .extend(choice.map(|choice| (name_of(choice), as_json(view, choice).bytes().clone())));
                continue;
            } else if is_among(&GROUPS) && member.is_object() && holder != Holder::Group {
                self.read_members(view, member, Holder::Group, None);
                continue;
            } else if is_among(&FORMATS) {
                self.read_format(view, member, 0);
            } else if is_among(&FORMAT_SCHEMAS) {
                (self.asks_for_json, self.reply_schema) = (true, schema(view, member));
            } else if is_among(&MIME_TYPES) {
                self.asks_for_json |= member.string().is_some_and(|kind| kind.ends_with(b"/json"));
            }
            let is_setting = holder != Holder::Record || mentions(&name, &SETTING_WORDS);
            if is_setting && !Self::is_incidental(&name) && !is_among(&SYSTEM_PROMPTS) {
                self.settings.push((name, as_json(view, member).bytes().clone()));
            }
        }
    }

    pub(super) fn read_tools(&mut self, view: &View, list: Value) {
        match list.string_body() {
            Some(_) => within_string(view, list, |view, tools| self.collect_tools(view, tools)),
            None => self.collect_tools(view, list),
        }
        self.tools.sort_by(|one, other| one.name.cmp(&other.name));
    }

    fn collect_tools(&mut self, view: &View, list: Value) {
        let mut pending = vec![list];
        while let Some(value) = pending.pop() {
            if let Some(name) = value.word("name").filter(|_| value.is_object() && !value.has("tools")) {
                self.tools.push(Tool {
                    name: visible::line(&string::decode(name)),
                    schema: value.first_of(&TOOL_SCHEMAS).and_then(|found| schema(view, found)),
                    definition: as_json(view, value).bytes().clone(),
                });
                continue;
            }
            let known = pending.len();
            pending.extend(
                value.children().filter(|child| child.key().is_none_or(|key| &*key != b"toolChoice")),
            );
            pending[known..].reverse();
        }
    }

    /// Vendors nest `{type: "json_schema", schema}` at different depths, and Ollama gives the schema alone.
    fn read_format(&mut self, view: &View, format: Value, depth: usize) {
        const NESTS: [&str; 5] = ["json_schema", "format", "textFormat", "structure", "jsonSchema"];
        let is_ollama = depth == 0 && format.key().is_some_and(|key| &*key == b"format");
        let names_json = |word: &[u8]| matches!(word, b"json" | b"json_object" | b"json_schema");
        self.asks_for_json |= format.word("type").is_some_and(names_json)
            || (is_ollama && format.string().is_some_and(|word| names_json(&word)));
        let own = format.member("schema").or(Some(format).filter(|_| is_ollama && format.has("properties")));
        match (own, format.first_of(&NESTS)) {
            (Some(own), _) => (self.asks_for_json, self.reply_schema) = (true, schema(view, own)),
            (None, Some(inner)) if depth < NESTS.len() => self.read_format(view, inner, depth + 1),
            _ => {}
        }
    }
}

fn name_of(member: Value) -> String {
    String::from_utf8_lossy(&member.key().unwrap_or_default()).into()
}

fn schema(view: &View, value: Value) -> Option<Bytes> {
    let value = value.member("json").filter(|_| !value.has("type")).unwrap_or(value);
    if value.string_body().is_some() {
        let mut found = None;
        within_string(view, value, |view, inner| found = schema(view, inner));
        return found;
    }
    (value.is_object() && !value.is_leaf()).then(|| as_json(view, value).bytes().clone())
}

fn within_string(view: &View, text: Value, read: impl FnOnce(&View, Value)) {
    let Some(inner) = string_view(view, text) else { return };
    let literal = Literal::read(inner.text(), skip_whitespace(inner.text(), 0));
    if let Some(root) = literal.tree.root().filter(|_| literal.closed) {
        read(&inner, root);
    }
}
