//! Finds the schema in a tool definition, a list of them, a `response_format` or a whole request.

use super::dialect::{assertion, types_named};
use crate::json::{Tree, Value};
use crate::source::Span;

/// A definition's schema stands under one of these keys. Case and underscores are ignored.
const SCHEMA_KEYS: [&str; 7] = [
    "inputschema",
    "parameters",
    "parametersjsonschema",
    "schema",
    "responseschema",
    "responsejsonschema",
    "guidedjson",
];

/// Definitions stand under these.
const WRAPPER_KEYS: [&str; 16] = [
    "function",
    "functions",
    "functiondeclarations",
    "tools",
    "toolspec",
    "toolconfig",
    "result",
    "responseformat",
    "jsonschema",
    "format",
    "text",
    "outputformat",
    "outputconfig",
    "generationconfig",
    "config",
    "body",
];

/// No vendor wraps a definition more deeply.
const DEEPEST: usize = 8;
/// For a tool without parameters, and for `{"type": "json_object"}`.
const ANY_OBJECT: &[u8] = br#"{"type": "object"}"#;

struct Definition<'t> {
    name: Option<String>,
    schema: &'t [u8],
}

/// The text of the one schema that `text` holds, or of that of `tool`. A bare schema is its own.
pub fn schema_in<'t>(text: &'t [u8], tool: Option<&str>) -> Result<&'t [u8], String> {
    let mut found = Vec::new();
    if let Ok(tree) = Tree::parse(text, Span::new(0, text.len())) {
        tree.root().inspect(|&root| collect(text, root, None, 0, &mut found));
    }
    let names = found
        .iter()
        .map(|each| each.name.as_deref().unwrap_or("one without a name"))
        .collect::<Vec<_>>()
        .join(", ");
    match (&found[..], tool) {
        ([], _) => Ok(text),
        ([only], None) | ([only @ Definition { name: None, .. }], _) => Ok(only.schema),
        (_, None) => Err(format!("it holds {} definitions; choose one with --tool: {names}", found.len())),
        (_, Some(tool)) => {
            let chosen = found.iter().find(|each| each.name.as_deref() == Some(tool));
            chosen
                .map(|chosen| chosen.schema)
                .ok_or_else(|| format!("no tool is named {tool}; it defines {names}"))
        }
    }
}

fn string_of(object: Value, key: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&object.get(key)?.string()?).into_owned())
}

fn members<'a>(object: Value<'a>, keys: &[&str]) -> impl Iterator<Item = Value<'a>> {
    object.children().filter(move |member| {
        let key = String::from_utf8_lossy(&member.key().unwrap_or_default()).replace('_', "");
        (member.is_object() || member.is_array()) && keys.contains(&key.to_ascii_lowercase().as_str())
    })
}

/// A definition may have a `type` and a `format` of its own, and often a misplaced `required`.
fn is_schema(object: Value) -> bool {
    object.children().any(|member| {
        match assertion(&String::from_utf8_lossy(&member.key().unwrap_or_default())) {
            Some("type") => string_of(object, "type").is_none_or(|name| types_named(&name).is_some()),
            Some("required" | "format") | None => false,
            Some(_) => true,
        }
    })
}

fn collect<'t>(
    text: &'t [u8],
    value: Value,
    outer_name: Option<&str>,
    depth: usize,
    found: &mut Vec<Definition<'t>>,
) {
    if depth > DEEPEST {
        return;
    }
    if value.is_array() {
        return value.children().for_each(|item| collect(text, item, None, depth + 1, found));
    }
    let name = string_of(value, "name").or(outer_name.map(str::to_owned));
    if is_schema(value) {
        // Ollama's `format`, and the `json_schema` of some servers, are the schema itself.
        let is_bare = value.key().is_some_and(|key| [&b"format"[..], b"json_schema"].contains(&&*key));
        return found.extend(is_bare.then(|| Definition { name, schema: value.span().of(text) }));
    }
    let before = found.len();
    if let Some(schema) = members(value, &SCHEMA_KEYS).next() {
        // Bedrock has one more layer.
        let schema = schema.get("json").filter(|_| schema.children().count() == 1).unwrap_or(schema);
        found.push(Definition { name: name.clone(), schema: schema.span().of(text) });
    }
    members(value, &WRAPPER_KEYS).for_each(|inner| collect(text, inner, name.as_deref(), depth + 1, found));
    // A name alone may be any payload's; it is a tool's only in a tool's place.
    let is_in_place =
        value.key().is_some_and(|key| *key == *b"function") || (depth > 1 && value.key().is_none());
    let is_tool = name.is_some() && (is_in_place || string_of(value, "type").as_deref() == Some("function"));
    if found.len() == before && (is_tool || string_of(value, "type").as_deref() == Some("json_object")) {
        found.push(Definition { name, schema: ANY_OBJECT });
    }
}
