//! The words of JSON Schema, and what vendors and Python programmers write in their place.

use serde_json::{Map, Value as Json, json};

use crate::json::push_pointer_token;

type Keywords = Map<String, Json>;

/// Keywords that ask something of a value.
const ASSERTIONS: [&str; 39] = [
    "type",
    "properties",
    "required",
    "items",
    "enum",
    "const",
    "$ref",
    "anyOf",
    "oneOf",
    "allOf",
    "not",
    "if",
    "additionalProperties",
    "patternProperties",
    "propertyNames",
    "unevaluatedProperties",
    "minProperties",
    "maxProperties",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "$dynamicRef",
    "$recursiveRef",
];

/// Keywords that only describe. So does any that starts with `$` or `x-`.
const ANNOTATIONS: [&str; 12] = [
    "title",
    "description",
    "default",
    "examples",
    "definitions",
    "deprecated",
    "readOnly",
    "writeOnly",
    "nullable",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
];

/// Their values are data, not schemas.
const DATA: [&str; 6] = ["const", "default", "enum", "examples", "example", "dependentRequired"];

/// Their values are schemas by name. The last is OpenAPI's.
const MAPS: [&str; 8] = [
    "properties",
    "patternProperties",
    "$defs",
    "defs",
    "definitions",
    "dependentSchemas",
    "dependencies",
    "schemas",
];

/// Each type, with its other names in lower case.
const TYPES: [(&str, &[&str]); 7] = [
    ("string", &["str", "char"]),
    ("integer", &["int", "long"]),
    ("number", &["float", "double"]),
    ("boolean", &["bool"]),
    ("array", &["list", "tuple", "set", "arraylist"]),
    ("object", &["dict", "map", "hashmap"]),
    ("null", &["none", "nonetype"]),
];
const ANY_TYPE: [&str; 2] = ["any", "type_unspecified"];

/// Protocol Buffers write these numbers as strings.
const COUNTS: [&str; 6] =
    ["minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"];

/// The keyword that `key` is, or that Google's SDKs write as `any_of` or `ref`.
pub fn assertion(key: &str) -> Option<&'static str> {
    let joined = if key == "ref" { "$ref".into() } else { key.replace('_', "") };
    let is_meant =
        |keyword: &&str| *keyword == joined || (key.contains('_') && keyword.eq_ignore_ascii_case(&joined));
    ASSERTIONS.into_iter().find(is_meant)
}

/// Whether a word is JSON Schema's own: a keyword or a type.
pub fn is_schema_word(word: &str) -> bool {
    assertion(word).is_some()
        || MAPS.contains(&word)
        || TYPES.iter().any(|(name, others)| *name == word || others.contains(&word))
}

/// True for an object such as `{"city": "Oslo"}`. As a schema it would pass anything.
pub fn asks_nothing_by_mistake(schema: &Json) -> bool {
    let is_annotation =
        |key: &String| ANNOTATIONS.contains(&key.as_str()) || key.starts_with('$') || key.starts_with("x-");
    schema.as_object().is_some_and(|keywords| {
        !keywords.keys().any(|key| assertion(key).is_some()) && !keywords.keys().all(is_annotation)
    })
}

/// True for `{"$defs": {…}}` with no `$ref` or other keyword that puts a definition to use.
pub fn only_defines(schema: &Json) -> bool {
    schema.as_object().is_some_and(|keywords| {
        ["$defs", "definitions"].iter().any(|&key| keywords.contains_key(key))
            && !keywords.keys().any(|key| assertion(key).is_some())
    })
}

/// Visits each schema object with its pointer, inner ones first, and none under a `skipped` keyword.
/// Unknown keywords are entered too, since a reference may lead there.
pub fn each_subschema(schema: &mut Json, skipped: &[&str], visit: &mut dyn FnMut(&mut Keywords, &str)) {
    fn enter(
        value: &mut Json,
        is_map: bool,
        pointer: &str,
        skipped: &[&str],
        visit: &mut dyn FnMut(&mut Keywords, &str),
    ) {
        let below = |token: &str| {
            let mut pointer = pointer.to_owned();
            push_pointer_token(&mut pointer, token.as_bytes());
            pointer
        };
        match value {
            Json::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    enter(item, false, &below(&index.to_string()), skipped, visit);
                }
            }
            Json::Object(members) => {
                for (key, member) in members.iter_mut() {
                    let key = key.as_str();
                    if is_map || !(DATA.contains(&key) || skipped.contains(&key)) {
                        enter(member, !is_map && MAPS.contains(&key), &below(key), skipped, visit);
                    }
                }
                if !is_map {
                    visit(members, pointer);
                }
            }
            _ => {}
        }
    }
    enter(schema, false, "", skipped, visit);
}

/// Rewrites what is not JSON Schema into what it means. What cannot be understood stays, to be refused.
pub fn standardise(schema: &mut Json) {
    let is_draft_4 = schema.get("$schema").and_then(Json::as_str).is_some_and(|uri| uri.contains("draft-04"));
    each_subschema(schema, &[], &mut |keywords, pointer| {
        respell_keys(keywords);
        respell_type(keywords);
        unquote_numbers(keywords);
        gather_required(keywords);
        if !is_draft_4 {
            merge_exclusive_limits(keywords);
        }
        if keywords.get("nullable") == Some(&Json::Bool(true)) {
            allow_null(keywords);
        }
        // A property's flag is for its parent to gather.
        let is_property = pointer.rsplit('/').nth(1) == Some("properties");
        keywords.retain(|key, value| is_property || key != "required" || !value.is_boolean());
    });
}

/// An SDK's dump also holds every field that was not set, as `null`.
fn respell_keys(keywords: &mut Keywords) {
    let members =
        std::mem::take(keywords).into_iter().filter(|(key, value)| !value.is_null() || key == "const");
    keywords.extend(members.map(|(key, value)| {
        let is_other_word = key == "ref" && !value.as_str().is_some_and(|target| target.starts_with('#'));
        (assertion(&key).filter(|_| !is_other_word).map_or(key, str::to_owned), value)
    }));
}

/// The types that `STRING`, `dict`, `List[int]`, `Optional[str]`, `int | None` or `str, optional` stand for.
pub fn types_named(written: &str) -> Option<Vec<&'static str>> {
    let (mut types, mut word, mut hidden) = (Vec::new(), String::new(), 0_usize);
    for character in written.to_ascii_lowercase().chars().chain([',']) {
        match character {
            '[' | ']' | ',' | '|' if hidden == 0 => {
                let name = word.trim();
                let known =
                    TYPES.iter().find(|(standard, others)| *standard == name || others.contains(&name));
                match name {
                    "" | "union" => {}
                    "optional" => types.push("null"),
                    _ if ANY_TYPE.contains(&name) => types.extend(TYPES.map(|(standard, _)| standard)),
                    _ => types.push(known?.0),
                }
                // What a list or a dict holds is not checked.
                hidden = usize::from(character == '[' && known.is_some());
                word.clear();
            }
            '[' => hidden += 1,
            ']' => hidden -= 1,
            _ if hidden == 0 => word.push(character),
            _ => {}
        }
    }
    Some(types).filter(|types| !types.is_empty() && !written.eq_ignore_ascii_case("optional"))
}

fn respell_type(keywords: &mut Keywords) {
    let is_nullable = keywords.get("nullable") == Some(&Json::Bool(true));
    let Some(written) = keywords.get_mut("type") else { return };
    let names = written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
    let Some(named) = names.iter().map(|name| types_named(name.as_str()?)).collect::<Option<Vec<_>>>() else {
        return;
    };
    let mut types = Vec::new();
    for name in named.into_iter().flatten().chain(is_nullable.then_some("null")) {
        if !types.contains(&name) {
            types.push(name);
        }
    }
    *written = if let [only] = types[..] { json!(only) } else { json!(types) };
}

/// Gemini also wants the `enum` of an integer as strings.
fn unquote_numbers(keywords: &mut Keywords) {
    let unquote = |value: &mut Json| {
        if let Some(number) = value.as_str().and_then(|digits| digits.parse::<i64>().ok()) {
            *value = number.into();
        }
    };
    let is_numeric = keywords.get("type").is_some_and(|name| {
        name == "integer" || name == "number" || name[0] == "integer" && name[1] == "null"
    });
    for (key, value) in keywords {
        match value {
            Json::Array(options) if key == "enum" && is_numeric => options.iter_mut().for_each(unquote),
            _ if COUNTS.contains(&key.as_str()) => unquote(value),
            _ => {}
        }
    }
}

/// Moves `"required": true` from each property to its object's list.
fn gather_required(keywords: &mut Keywords) {
    let mut names = Vec::new();
    for (name, property) in keywords.get_mut("properties").and_then(Json::as_object_mut).into_iter().flatten()
    {
        if let Some(property) =
            property.as_object_mut().filter(|property| property.get("required").is_some_and(Json::is_boolean))
            && property.shift_remove("required") == Some(Json::Bool(true))
        {
            names.push(json!(name));
        }
    }
    if !names.is_empty()
        && let Json::Array(required) = keywords.entry("required").or_insert(json!([]))
    {
        names.retain(|name| !required.contains(name));
        required.extend(names);
    }
}

/// OpenAPI 3.0 writes `"minimum": 0, "exclusiveMinimum": true`.
fn merge_exclusive_limits(keywords: &mut Keywords) {
    for (limit, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        if let Some(&Json::Bool(is_exclusive)) = keywords.get(exclusive) {
            keywords.shift_remove(exclusive);
            let moved = is_exclusive.then(|| keywords.shift_remove(limit)).flatten();
            keywords.extend(moved.map(|value| (exclusive.to_owned(), value)));
        }
    }
}

/// Lets `null` past the keywords besides `type` that could stop it.
fn allow_null(keywords: &mut Keywords) {
    if let Some(Json::Array(options)) = keywords.get_mut("enum")
        && !options.contains(&Json::Null)
    {
        options.push(Json::Null);
    }
    let stoppers = ["$ref", "const", "anyOf", "oneOf", "allOf"];
    let moved: Keywords = stoppers.into_iter().filter_map(|key| keywords.shift_remove_entry(key)).collect();
    if !moved.is_empty() {
        keywords.insert("anyOf".into(), json!([moved, {"type": "null"}]));
    }
}
