//! Which fields of a log's records hold the model's text and the time.

use jiff::Timestamp;

use super::api::ApiForm;
use super::attempt::holds_json;
use super::structure::{DEEPEST, Walker};
use super::{Role, Wrapper, found, time};
use crate::json::{Value, push_pointer_token};
use crate::source::{RawOffset, View, visible};

/// After this many fields, as many more are considered, but only those with a brace in them.
const FIELDS_CONSIDERED: usize = 200;

/// Names for a model's output, and names that might be one or merely a log's message.
const REPLY_NAMES: [&str; 11] = [
    "reply",
    "response",
    "completion",
    "output",
    "raw",
    "answer",
    "transcript",
    "result",
    "generation",
    "generated",
    "stdout",
];
const TEXT_NAMES: [&str; 6] = ["text", "content", "body", "message", "payload", "log"];
const INPUT_NAMES: [&str; 10] = [
    "prompt",
    "input",
    "request",
    "system",
    "instructions",
    "schema",
    "expected",
    "question",
    "query",
    "tools",
];

/// A message lists this many candidates.
const CANDIDATES_SHOWN: usize = 12;
/// Of several times, one with such a name is the record's own. Earlier names win.
const TIME_NAMES: [&str; 11] = [
    "timestamp",
    "@timestamp",
    "ts",
    "time",
    "created_at",
    "createdAt",
    "created",
    "asctime",
    "datetime",
    "date",
    "at",
];

/// What the user says about a file's records.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// JSON Pointers into each record; `None` to infer them.
    pub text: Option<String>,
    pub time: Option<String>,
    /// Take the text as it is, and open nothing in it.
    pub raw: bool,
    /// When the file was last written, for times that have no year.
    pub written: Timestamp,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { text: None, time: None, raw: false, written: Timestamp::now() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fields {
    /// The field that each record should have. The empty pointer is the record itself.
    pub text: Option<String>,
    /// The first records hold messages, which are found by their structure.
    pub has_messages: bool,
    /// If no field is obviously the text: those that might be, likeliest first.
    pub text_candidates: Vec<String>,
    /// Or else the fields that might be the time.
    pub time: Result<String, Vec<String>>,
    /// Set if `--time` names a field that the first records lack: the fields that might be the time.
    pub time_instead: Option<Vec<String>>,
    /// The field that the user named is a list of replies, as of several samples, and no parsed reply.
    pub(super) lists_replies: bool,
    /// For a record that lacks the text: where else it might be.
    pub(super) hint: String,
    /// If the text was inferred: the first field with JSON in it for which there was no room among the candidates.
    pub(super) left_out: Option<RawOffset>,
}

pub fn listed_pointers(pointers: &[String]) -> String {
    let shown = pointers.iter().take(CANDIDATES_SHOWN).map(|pointer| match pointer.as_str() {
        "" => "''".into(),
        _ => visible::excerpt(pointer.as_bytes(), 80),
    });
    shown.chain((pointers.len() > CANDIDATES_SHOWN).then(|| "…".into())).collect::<Vec<_>>().join(", ")
}

impl Fields {
    /// The user's pointers, or those that these first records make obvious.
    pub(super) fn of(view: &View, records: &[Value], options: &ReadOptions) -> Self {
        let mut walker = Walker::new(view, 0);
        walker.is_sequence = true;
        let has_messages = records.iter().filter(|&&record| !options.raw && walker.walk(record)).count() > 0;
        let found = walker.finish();
        // Among the records of a conversation, one that holds no message is only bookkeeping.
        let is_conversation = found::has_replies(&found)
            && found::parts(&found).any(|part| {
                use Wrapper::{ChatMessage, Conversation, Mcp, Stream, ToolCall};
                let is_message = |wrapper: &Wrapper| {
                    matches!(wrapper, ChatMessage | Conversation | Mcp | Stream | ToolCall)
                };
                part.role != Role::Stray && part.wrappers.iter().any(is_message)
            });
        let mut considered = Considered::default();
        records.iter().for_each(|&record| considered.collect(record, &mut String::new(), 0));
        let inferred = infer_text_field(considered.fields);
        let is_inferred = options.text.is_none() && inferred.is_ok() && !is_conversation;
        let is_absent =
            |pointer: &&String| records.iter().all(|&record| record.at_pointer(pointer).is_none());
        let candidates = inferred.clone().map_or_else(|candidates| candidates, |pointer| vec![pointer]);
        let hint = options.text.as_ref().filter(is_absent).filter(|_| !candidates.is_empty());
        let inferred_time = || infer_time_field(records, options.written);
        let lists_replies = |pointer: &String| {
            let lists = records
                .iter()
                .filter_map(|record| record.at_pointer(pointer))
                .filter(|&field| is_list_of_strings(field));
            let items: Vec<_> = lists.flat_map(Value::children).filter_map(Value::string).collect();
            !items.is_empty() && items.iter().filter(|text| holds_json(text)).count() * 4 >= items.len()
        };
        Self {
            lists_replies: !options.raw && options.text.as_ref().is_some_and(lists_replies),
            hint: hint.map_or(String::new(), |_| format!("; candidates: {}", listed_pointers(&candidates))),
            text: options.text.clone().or(inferred.ok().filter(|_| !is_conversation)),
            left_out: considered.left_out.filter(|_| is_inferred).map(|at| view.raw_offset(at)),
            has_messages,
            text_candidates: candidates,
            time: options.time.clone().map_or_else(inferred_time, Ok),
            time_instead: (options.time.as_ref().filter(is_absent))
                .map(|_| inferred_time().map_or_else(|candidates| candidates, |pointer| vec![pointer])),
        }
    }

    pub(super) fn names_a_reply(&self) -> bool {
        self.text.as_ref().is_some_and(|pointer| mentions(pointer, &REPLY_NAMES))
    }

    /// Whether the text field is named like a reply, and holds JSON in a quarter of the records or more.
    pub(super) fn is_clearly_reply(&self, records: &[Value]) -> bool {
        let Some(pointer) = self.text.as_ref().filter(|pointer| mentions(pointer, &REPLY_NAMES)) else {
            return false;
        };
        let holds = |record: &&Value| {
            record.at_pointer(pointer).and_then(Value::string).is_some_and(|text| holds_json(&text))
        };
        records.len() > 1 && records.iter().filter(holds).count() * 4 >= records.len()
    }

    /// Why nothing can be read, if no record has a message either.
    pub fn why_no_text(&self) -> String {
        let mut candidates = self.text_candidates.clone();
        candidates.truncate(CANDIDATES_SHOWN - 1);
        candidates.push(String::new());
        format!(
            "cannot tell which field is the text; give --text with one of {} (the whole line)",
            listed_pointers(&candidates)
        )
    }

    pub(super) fn time_of(&self, record: Value, options: &ReadOptions) -> Option<i64> {
        time_in(record.at_pointer(self.time.as_ref().ok()?)?, options.written).map(Timestamp::as_second)
    }
}

/// A field that might hold the text.
struct Candidate {
    pointer: String,
    responses: usize,
    with_json: usize,
    bytes: usize,
}

/// The words of a name such as `max_tokens` or `rawOutput`, in lower case.
fn words(name: &str) -> impl DoubleEndedIterator<Item = String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    for character in name.chars() {
        let starts_word = !previous.is_ascii_alphabetic()
            || (previous.is_ascii_lowercase() && character.is_ascii_uppercase());
        match words.last_mut().filter(|_| !starts_word) {
            _ if !character.is_ascii_alphabetic() => {}
            Some(word) => word.push(character.to_ascii_lowercase()),
            None => words.push(character.to_ascii_lowercase().into()),
        }
        previous = character;
    }
    words.into_iter()
}

pub(super) fn mentions(name: &str, known: &[&str]) -> bool {
    words(name).any(|word| known.contains(&word.as_str()))
}

/// `raw_output` is, and `output_format` is not.
pub(super) fn is_named_as_reply(name: &str) -> bool {
    words(name)
        .rfind(|word| !matches!(word.as_str(), "text" | "content"))
        .is_some_and(|word| REPLY_NAMES.contains(&word.as_str()))
}

/// Whether a name is one for what people write to a model, where a sketch of JSON is no fault.
pub(super) fn is_named_as_input(name: &str) -> bool {
    !matches!(name, "input" | "tool_input")
        && (mentions(name, &INPUT_NAMES) || mentions(name, &["description", "template", "example"]))
}

/// Whether one of an object's members is named like a reply and is a string that holds JSON.
pub(super) fn has_reply_member(object: Value) -> bool {
    object.children().any(|member| {
        let name = member.key().unwrap_or_default();
        let name = String::from_utf8_lossy(&name);
        (mentions(&name, &REPLY_NAMES) || mentions(&name, &TEXT_NAMES))
            && member.string().is_some_and(|text| holds_json(&text))
    })
}

/// A sample that failed is often `null`.
pub(super) fn is_list_of_strings(value: Value) -> bool {
    value.is_array() && value.children().all(|item| item.string_body().is_some() || item.is_null())
}

fn has_brace(value: Value) -> bool {
    value.spelling().contains(&b'{')
}

#[derive(Default)]
struct Considered {
    fields: Vec<Candidate>,
    left_out: Option<usize>,
}

impl Considered {
    fn collect(&mut self, value: Value, pointer: &mut String, depth: usize) {
        let (text, is_response) = (value.string(), ApiForm::of(value).is_some());
        if text.is_some() || is_response {
            return self.count(value, pointer, is_response, text.is_some_and(|text| holds_json(&text)));
        } else if depth >= DEEPEST {
            return;
        }
        let length = pointer.len();
        let last_item = value.children().last().filter(|_| value.is_array());
        let members = value.children().filter(|_| value.is_object()).enumerate();
        let members = members
            .filter_map(|(rank, member)| (rank < FIELDS_CONSIDERED || has_brace(member)).then_some(member));
        for child in members.chain(last_item) {
            let token = if child.is_object() && value.children().nth(1).is_some() { "-" } else { "0" };
            push_pointer_token(pointer, &child.key().unwrap_or(token.as_bytes().into()));
            let child = if value.is_array() && token == "0" {
                value.children().next().unwrap_or(child)
            } else {
                child
            };
            self.collect(child, pointer, depth + 1);
            pointer.truncate(length);
        }
    }

    fn count(&mut self, value: Value, pointer: &str, is_response: bool, has_json: bool) {
        let fields = &mut self.fields;
        let room = if has_brace(value) { 2 * FIELDS_CONSIDERED } else { FIELDS_CONSIDERED };
        // The members of one object differ only at the end, however long the way to them.
        let is_same = |known: &Candidate| {
            known.pointer.len() == pointer.len() && known.pointer.bytes().rev().eq(pointer.bytes().rev())
        };
        let field = match fields.iter().position(is_same) {
            Some(index) => &mut fields[index],
            None if fields.len() < room => {
                fields.push_mut(Candidate { pointer: pointer.into(), responses: 0, with_json: 0, bytes: 0 })
            }
            None => return self.left_out = self.left_out.or(has_json.then_some(value.span().start)),
        };
        field.responses += usize::from(is_response);
        field.with_json += usize::from(has_json);
        field.bytes += value.span().len();
    }
}

/// The pointer to the text, if it is obvious; else the candidates, likeliest first.
/// The empty pointer means that each record is itself an API's response.
fn infer_text_field(mut found: Vec<Candidate>) -> Result<String, Vec<String>> {
    found.sort_by_key(|field| std::cmp::Reverse((field.responses, field.with_json, field.bytes)));
    let outputs = || found.iter().filter(|field| !mentions(&field.pointer, &INPUT_NAMES));
    let is_reply = |field: &&Candidate| mentions(&field.pointer, &REPLY_NAMES);
    let is_named = |field: &&Candidate| {
        let name = field.pointer.rsplit('/').find(|token| !matches!(*token, "0" | "-")).unwrap_or_default();
        mentions(name, &REPLY_NAMES) || mentions(name, &TEXT_NAMES)
    };
    let only = |fields: Vec<&Candidate>| match fields[..] {
        [field] => Some(field.pointer.clone()),
        _ => None,
    };
    let most = outputs().map(|field| field.with_json + field.responses).max().unwrap_or(0);
    // A field that holds JSON now and then, such as an error's message, is no rival to one that mostly does.
    let likely = || outputs().filter(|field| (field.with_json + field.responses) * 4 >= most);
    let chosen = only(likely().filter(|field| field.responses > 0).collect())
        .or_else(|| only(likely().filter(|_| most > 0).collect()))
        .or_else(|| only(likely().filter(is_named).collect()))
        .or_else(|| only(likely().filter(is_named).filter(is_reply).filter(|_| most == 0).collect()));
    chosen.ok_or_else(|| found.iter().map(|field| field.pointer.clone()).collect())
}

fn time_in(value: Value, written: Timestamp) -> Option<Timestamp> {
    if value.span().len() > 80 {
        return None;
    }
    time::parse(str::from_utf8(&value.string().unwrap_or(value.spelling().into())).ok()?, written)
}

fn infer_time_field(records: &[Value], written: Timestamp) -> Result<String, Vec<String>> {
    // Each candidate with its depth and the rank of its name.
    let mut found: Vec<(usize, usize, String)> = Vec::new();
    let mut level: Vec<Value> = records.iter().copied().take(8).collect();
    for depth in 0..3 {
        level = level
            .into_iter()
            .filter(|value| value.is_object())
            .flat_map(Value::children)
            .take(2000)
            .collect();
        for &value in &level {
            let key = value.key().unwrap_or_default();
            let name = String::from_utf8_lossy(&key);
            let rank = TIME_NAMES.iter().position(|known| name.eq_ignore_ascii_case(known));
            // Any large number would pass for an epoch, so a number needs a fitting name.
            let is_spelled = value.spelling().iter().any(|byte| b"-/:".contains(byte));
            let is_timely = || {
                let name = name.to_lowercase();
                ["time", "date", "epoch", "when", "_at", "_ts", "ts_"].iter().any(|word| name.contains(word))
                    || name == "t"
            };
            if (rank.is_some() || is_spelled || is_timely()) && time_in(value, written).is_some() {
                found.push((depth, rank.unwrap_or(TIME_NAMES.len()), value.pointer()));
            }
        }
    }
    found.sort();
    found.dedup();
    match &found[..] {
        [(.., pointer)] => Ok(pointer.clone()),
        [first, second, ..] if (first.0, first.1) != (second.0, second.1) => Ok(first.2.clone()),
        _ => Err(found.into_iter().map(|(.., pointer)| pointer).collect()),
    }
}
