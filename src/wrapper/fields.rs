//! Finds the field of a log's records that holds the model's text.

use super::api::ApiForm;
use super::holds_json;
use super::literal::Literal;
use crate::json::{Tree, Value, push_pointer_token, skip_whitespace};
use crate::source::Span;

/// Fields that lie deeper, or come later in a record, are not considered.
const FIELD_DEPTH: usize = 6;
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

/// A field that might hold the text.
struct Candidate {
    pointer: String,
    responses: usize,
    with_json: usize,
    bytes: usize,
}

fn mentions(name: &str, known: &[&str]) -> bool {
    let mut spaced = String::new();
    for character in name.chars() {
        spaced.extend(character.is_ascii_uppercase().then_some('_'));
        spaced.push(character.to_ascii_lowercase());
    }
    spaced.split(|character: char| !character.is_ascii_alphabetic()).any(|word| known.contains(&word))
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

/// The values of the object that fills `line`, or the offset at which it stops being one.
pub fn read_record(text: &[u8], line: Span) -> Result<Tree<'_>, usize> {
    let text = &text[..line.end];
    if text.get(line.start) != Some(&b'{') {
        return Err(line.start);
    }
    let literal = Literal::read(text, line.start);
    if literal.closed && literal.end == line.end {
        Ok(literal.tree)
    } else {
        Err(skip_whitespace(text, literal.end))
    }
}

/// Follows a JSON Pointer in which `-` is an array's last item.
pub fn follow<'a>(record: Value<'a>, pointer: &str) -> Option<Value<'a>> {
    let mut legs = pointer.split("/-/");
    let mut value = record.at_pointer(legs.next()?);
    for leg in legs {
        value = value?.children().last()?.at_pointer(&format!("/{leg}"));
    }
    value
}

fn collect(value: Value, pointer: &mut String, depth: usize, found: &mut Vec<Candidate>) {
    let text = value.string();
    // A lone message is better named by its content, which the user's messages have too.
    let is_response = ApiForm::of(value)
        .is_some_and(|form| form.api != super::Wrapper::ChatMessage || value.get("tool_calls").is_some());
    if text.is_some() || is_response {
        if found.len() < FIELDS_CONSIDERED && !found.iter().any(|known| known.pointer == *pointer) {
            found.push(Candidate { pointer: pointer.clone(), responses: 0, with_json: 0, bytes: 0 });
        }
        if let Some(candidate) = found.iter_mut().find(|known| known.pointer == *pointer) {
            candidate.responses += usize::from(is_response);
            candidate.with_json += usize::from(text.is_some_and(|text| holds_json(&text)));
            candidate.bytes += value.span().len();
        }
    } else if depth < FIELD_DEPTH {
        let length = pointer.len();
        let last_item = value.children().last().filter(|_| value.is_array());
        let members = value.children().filter(|_| value.is_object()).take(FIELDS_CONSIDERED);
        for child in members.chain(last_item) {
            let token = if child.is_object() && value.children().nth(1).is_some() { "-" } else { "0" };
            push_pointer_token(pointer, &child.key().unwrap_or(token.as_bytes().into()));
            let child = if value.is_array() && token == "0" {
                value.children().next().unwrap_or(child)
            } else {
                child
            };
            collect(child, pointer, depth + 1, found);
            pointer.truncate(length);
        }
    }
}

/// The pointer to the text in these records, if it is obvious; else the candidates, likeliest first.
/// The empty pointer means that each record is itself an API's response.
pub fn infer_text_field(records: &[Value]) -> Result<String, Vec<String>> {
    let mut found = Vec::new();
    for &record in records {
        collect(record, &mut String::new(), 0, &mut found);
    }
    found.sort_by_key(|field| std::cmp::Reverse((field.responses, field.with_json, field.bytes)));
    let outputs = || found.iter().filter(|field| !mentions(&field.pointer, &INPUT_NAMES));
    let is_reply = |field: &&Candidate| mentions(&field.pointer, &REPLY_NAMES);
    let is_named = |field: &&Candidate| {
        let name = field.pointer.rsplit('/').next().unwrap_or_default();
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
