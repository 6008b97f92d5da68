//! The fields that a validator names.

use bstr::ByteSlice;
use serde_json::Value;

use super::causes::{Cause, FIELDS, NESTED, NOTHING, OBJECT, STRINGIFIED};
use super::template::{self, Hit};
use crate::source::visible;
use crate::transcript::Quoted;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Field {
    /// As the validator spells it, with dots; empty for the whole value. Safe to print.
    pub path: String,
    /// Safe to print.
    pub problem: String,
    #[serde(skip)]
    pub(super) cause: &'static Cause,
    #[serde(skip)]
    pub(super) held: Held,
}

/// What the validator says that a field held.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Held {
    Unsaid,
    Nothing,
    /// Python's `repr` of it, perhaps with `...` for its middle.
    Repr(String),
    /// zod's name for its type.
    Type(String),
}

impl Field {
    fn new(path: &[u8], problem: &[u8], cause: &'static Cause) -> Self {
        Self {
            path: visible::excerpt(path.trim_ascii(), 80),
            problem: visible::excerpt(problem, 160),
            cause,
            held: Held::Unsaid,
        }
    }

    /// Whether `answer` holds what the validator saw. `None` if it does not say what that was.
    pub(super) fn is_as_in(&self, answer: &Value) -> Option<bool> {
        let mut steps = self.path.split('.').filter(|step| !step.is_empty());
        let value = steps.try_fold(answer, |value, step| {
            value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?))
        });
        Some(match (&self.held, value) {
            (Held::Unsaid, _) => return None,
            (held, None) => *held == Held::Nothing,
            (Held::Nothing, Some(_)) => false,
            (Held::Type(name), Some(value)) => name == type_name(value),
            (Held::Repr(repr), Some(value)) => {
                // Python and JSON differ in their quotes, escapes and spaces, and in three words.
                let bare = |text: &str| {
                    text.to_lowercase().replace("none", "null").replace(['\'', '"', '\\', ' '], "")
                };
                let (shown, own) = (bare(repr), bare(&value.to_string()));
                match shown.split_once("...") {
                    _ if value.is_object() => repr.starts_with('{'),
                    Some((head, tail)) => own.starts_with(head) && own.ends_with(tail),
                    None => shown == own && value.is_string() == repr.starts_with(['\'', '"']),
                }
            }
        })
    }

    pub fn words(&self) -> String {
        let path = if self.path.is_empty() { "the whole value" } else { &self.path };
        format!("{path}: {}", self.problem)
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The fields of the validation error whose words are at `hit`.
pub fn named(text: &[u8], dialect: &str, hit: Hit) -> Vec<Field> {
    let listed = match dialect {
        "pydantic" => of_pydantic(&text[hit.span.end..]),
        _ if hit.field.is_none() => of_zod(text),
        _ => Vec::new(),
    };
    if !listed.is_empty() || (hit.field.is_none() && hit.found.is_none()) {
        return listed;
    }
    // Jackson names the field last: `(through reference chain: Order["qty"])`.
    let chain =
        template::hits(text, "through reference chain: %_[\"%f\"]").next().and_then(|chain| chain.field);
    let path = hit.field.or(chain).map_or(&[][..], |field| field.of(text));
    let words = hit.span.of(text).split_str(" Path: ").next().unwrap_or_default();
    let cause = mismatch(words, hit.found.map_or(&[], |found| found.of(text)), matches!(path, b"" | b"$"));
    vec![Field::new(path, words, cause)]
}

/// The cause, from the type that was wanted and the one that came.
fn mismatch(words: &[u8], got: &[u8], is_root: bool) -> &'static Cause {
    let (words, got) = (words.to_ascii_lowercase(), got.to_ascii_lowercase());
    let wants_container = ["array", "object", "list", "dict", "map", "[]", "sequence"]
        .iter()
        .any(|name| words.contains_str(name));
    match () {
        _ if got.starts_with(b"str") && wants_container => STRINGIFIED,
        _ if is_root && (got.starts_with(b"none") || got.starts_with(b"undefined")) => NOTHING,
        _ if is_root && ["list", "array", "begin_"].iter().any(|name| got.starts_with_str(name)) => NESTED,
        _ => FIELDS,
    }
}

/// A path on a line of its own, then `  Field required [type=missing, input_value={…}, input_type=dict]`.
fn of_pydantic(text: &[u8]) -> Vec<Field> {
    let (mut fields, mut path): (Vec<Field>, &[u8]) = (Vec::new(), b"");
    for line in text.lines().map(<[u8]>::trim_ascii) {
        let Some((problem, details)) = line.split_once_str(" [type=").or(line.split_once_str(" (type="))
        else {
            path = if line.starts_with(b"For further") { b"" } else { line };
            continue;
        };
        let (value, got) = details
            .split_once_str("input_value=")
            .and_then(|(_, rest)| rest.rsplit_once_str(", input_type="))
            .unwrap_or_default();
        let is_missing = details.starts_with(b"missing") || details.starts_with(b"value_error.missing");
        // What a missing field is shown with is the object that lacks it.
        let first_key = Quoted::at(value, 1).filter(|key| key.closed && value[key.end..].starts_with(b": {"));
        let wrapper = first_key.map(|key| key.body().of(value)).filter(|key| {
            matches!(*key, b"properties" | b"parameters" | b"arguments")
                || key.first().is_some_and(u8::is_ascii_uppercase)
        });
        let is_json =
            matches!(value, [b'\'' | b'"', b'[' | b'{', ..] | [b'\'' | b'"', b'\\', b'n', b'[' | b'{', ..]);
        let (problem, cause) = match wrapper {
            Some(key) if is_missing => ([b"missing, beside a key `", key, b"`"].concat(), NESTED),
            _ if is_missing && value == b"{}" => (b"missing from an empty object".to_vec(), FIELDS),
            _ if is_missing => (b"missing".to_vec(), FIELDS),
            _ if value.starts_with(b"<") => ([problem, b"; it is ", value].concat(), OBJECT),
            _ if value.is_empty() => (problem.to_vec(), FIELDS),
            _ => {
                let got = if got.starts_with(b"str") && !is_json { b"" } else { got };
                ([problem, b"; it is ", value].concat(), mismatch(problem, got, path.is_empty()))
            }
        };
        let held = match value {
            _ if is_missing => Held::Nothing,
            b"" => Held::Unsaid,
            repr => Held::Repr(repr.to_str_lossy().into_owned()),
        };
        fields.push(Field { held, ..Field::new(std::mem::take(&mut path), &problem, cause) });
    }
    fields
}

/// Issues with a `path` and a `message`, as JSON or as Node prints them.
fn of_zod(text: &[u8]) -> Vec<Field> {
    let value_of = |from: usize, key: &str| {
        let rest = text[from + key.len()..].trim_start_with(|mark| mark == '"').strip_prefix(b":")?;
        Some(text.len() - rest.trim_ascii_start().len())
    };
    let issue = |at: usize| {
        let list = text[value_of(at, "path")?..].strip_prefix(b"[")?;
        let list = &list[..list.iter().take(400).position(|&byte| byte == b']')?];
        let steps: Vec<&[u8]> =
            list.split_str(",").map(|step| step.trim_with(|mark| " \n\"'".contains(mark))).collect();
        let near = &text[at..text.len().min(at + 600)];
        let message = Quoted::at(text, value_of(at + near.find("message")?, "message")?)?.body().of(text);
        let (wanted, got) = message.rsplit_once_str("received ").unwrap_or((message, b""));
        let path = steps.join(&b'.');
        let held = match got {
            _ if got == b"undefined" || message == b"Required" => Held::Nothing,
            b"null" | b"boolean" | b"number" | b"string" | b"array" | b"object" => {
                Held::Type(got.to_str_lossy().into_owned())
            }
            _ => Held::Unsaid,
        };
        Some(Field { held, ..Field::new(&path, message, mismatch(wanted, got, path.is_empty())) })
    };
    let mut fields: Vec<Field> = text.find_iter("path").take(1000).filter_map(issue).collect();
    // Node prints the issues twice: in the message, and as a property.
    let mut seen = std::collections::BTreeSet::new();
    fields.retain(|field| seen.insert(field.words()));
    fields
}
