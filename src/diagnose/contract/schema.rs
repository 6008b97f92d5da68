//! JSON Schema validation. A `$ref` may point only inside the schema: nothing is fetched.

use std::borrow::Cow;
use std::collections::HashMap;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::{Map, Value as Json};

use super::{SchemaError, SchemaErrors, read};
use crate::json::{Container, Scalar, Tree, Value, Visitor, push_pointer_token, string};
use crate::source::{LoadError, Source, Span, View, decode, grouped, visible};

/// The validator recurses, so deeper values are refused rather than judged.
const MAX_DEPTH: usize = 128;

/// The validator holds all its errors at once, at some 400 bytes each.
const MAX_FULLY_JUDGED: usize = 500_000;

/// How much of a value an error's message shows.
const SHOWN_CHARACTERS: usize = 60;

#[derive(Debug)]
pub struct Schema(Validator);

impl Schema {
    pub fn compile(source: &Source) -> Result<Self, LoadError> {
        let failed = |cause: String| LoadError::new(&source.name, visible::excerpt(cause.as_bytes(), 400));
        let decoded = decode(&View::raw(source.bytes.clone()));
        let schema: Json = serde_json::from_slice(decoded.body())
            .map_err(|error| failed(format!("the schema is not JSON: {error}")))?;
        jsonschema::options().offline().build(&schema).map(Self).map_err(|error| {
            failed(match (error.kind(), error.instance_path().as_str()) {
                (ValidationErrorKind::Referencing(_), _) => {
                    format!("a reference does not resolve inside the schema, and nothing is fetched: {error}")
                }
                (_, "") => format!("not a valid schema: {error}"),
                (_, pointer) => format!("not a valid schema at {pointer}: {error}"),
            })
        })
    }

    pub(super) fn check(&self, text: &[u8], start: usize, limit: usize) -> SchemaErrors {
        let (builder, root) = read(text, start, || Builder { text, ..Builder::default() });
        let is_huge = builder.values > MAX_FULLY_JUDGED.max(limit);
        let instance = match builder.finish() {
            Ok(Some(instance)) => instance,
            Ok(None) => {
                return SchemaErrors::one(String::new(), root, "there is no value to validate".into());
            }
            Err(errors) => return errors,
        };
        let errors: Vec<ValidationError> = if is_huge {
            Vec::from_iter(self.0.validate(&instance).err())
        } else {
            self.0.iter_errors(&instance).collect()
        };
        if errors.is_empty() {
            return SchemaErrors::default();
        }
        let (mut tree, _) = read(text, start, || Tree::new(text));
        tree.finish(root.end);
        let mut finder = Finder { root: tree.root(), members: HashMap::new(), items: HashMap::new() };
        let mut listed: Vec<_> = errors.iter().take(limit).map(|error| finder.place(error, root)).collect();
        listed.sort_by_key(|error| error.span.start);
        if let Some(first) = listed.first_mut().filter(|_| is_huge) {
            let most = grouped(MAX_FULLY_JUDGED);
            first.message +=
                &format!(" (past {most} values only the first error is sought; --all seeks them all)");
        }
        SchemaErrors { total: errors.len(), listed }
    }
}

/// Builds the value that the validator needs.
#[derive(Default)]
struct Builder<'t> {
    text: &'t [u8],
    values: usize,
    /// Each open container, with the key that it will stand under.
    open: Vec<(String, Json)>,
    key: String,
    root: Option<Json>,
    refusal: Option<SchemaErrors>,
}

impl Builder<'_> {
    fn string(&self, token: Span, closed: bool) -> String {
        String::from_utf8_lossy(&string::text_of(self.text, token, closed)).into_owned()
    }

    fn add(&mut self, key: String, value: Json) {
        self.values += 1;
        match self.open.last_mut() {
            Some((_, Json::Array(items))) => items.push(value),
            Some((_, Json::Object(members))) => drop(members.insert(key, value)),
            _ => self.root = Some(value),
        }
    }

    fn refuse(&mut self, span: Span, message: String) {
        let mut pointer = String::new();
        let keys = self.open.iter().skip(1).map(|(key, _)| key).chain([&self.key]);
        for ((_, container), key) in self.open.iter().zip(keys) {
            let index = container.as_array().map(|items| items.len().to_string());
            push_pointer_token(&mut pointer, index.as_ref().unwrap_or(key).as_bytes());
        }
        self.refusal = Some(SchemaErrors::one(pointer, span, message));
    }

    fn finish(mut self) -> Result<Option<Json>, SchemaErrors> {
        if let Some(refusal) = self.refusal {
            return Err(refusal);
        }
        while !self.open.is_empty() {
            self.close(0);
        }
        Ok(self.root)
    }
}

impl Visitor for Builder<'_> {
    fn open(&mut self, container: Container, at: usize) {
        if self.refusal.is_some() {
            return;
        }
        if self.open.len() == MAX_DEPTH {
            let message = format!("not validated: nested deeper than the limit of {MAX_DEPTH} levels");
            return self.refuse(Span::sized(at, 1), message);
        }
        let empty =
            if container == Container::Object { Json::Object(Map::new()) } else { Json::Array(Vec::new()) };
        self.open.push((std::mem::take(&mut self.key), empty));
    }

    fn close(&mut self, _end: usize) {
        if let Some((key, value)) = self.open.pop_if(|_| self.refusal.is_none()) {
            self.add(key, value);
        }
    }

    fn key(&mut self, span: Span) {
        self.key = self.string(span, true);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        if self.refusal.is_some() {
            return;
        }
        let spelling = span.of(self.text);
        let value = match scalar {
            Scalar::String | Scalar::OpenString => Json::String(self.string(span, scalar == Scalar::String)),
            Scalar::True | Scalar::False => Json::Bool(scalar == Scalar::True),
            Scalar::Null => Json::Null,
            Scalar::Number | Scalar::Bare => match serde_json::from_slice(spelling) {
                Ok(number) => Json::Number(number),
                Err(_) => {
                    let what =
                        if scalar == Scalar::Number { "is beyond the largest double" } else { "is not JSON" };
                    let shown = visible::excerpt(spelling, SHOWN_CHARACTERS);
                    return self.refuse(span, format!("not validated: {shown} {what}"));
                }
            },
        };
        let key = std::mem::take(&mut self.key);
        self.add(key, value);
    }
}

/// Follows pointers. It indexes each container once, so many errors in one array cost linear time.
struct Finder<'a> {
    root: Option<Value<'a>>,
    members: HashMap<usize, HashMap<Cow<'a, [u8]>, Value<'a>>>,
    items: HashMap<usize, Vec<Value<'a>>>,
}

impl<'a> Finder<'a> {
    fn child(&mut self, parent: Value<'a>, token: &str) -> Option<Value<'a>> {
        if parent.is_array() {
            let items = self.items.entry(parent.index()).or_insert_with(|| parent.children().collect());
            return items.get(token.parse::<usize>().ok()?).copied();
        }
        let named = || parent.children().filter_map(|child| Some((child.key()?, child))).collect();
        self.members.entry(parent.index()).or_insert_with(named).get(token.as_bytes()).copied()
    }

    fn find(&mut self, pointer: &str) -> Option<Value<'a>> {
        let mut tokens = pointer.split('/').skip(1);
        tokens.try_fold(self.root?, |value, token| {
            self.child(value, &token.replace("~1", "/").replace("~0", "~"))
        })
    }

    fn place(&mut self, error: &ValidationError, fallback: Span) -> SchemaError {
        let pointer = error.instance_path().as_str().to_owned();
        let value = self.find(&pointer);
        let unexpected = match error.kind() {
            ValidationErrorKind::AdditionalProperties { unexpected }
            | ValidationErrorKind::UnevaluatedProperties { unexpected } => unexpected.first(),
            _ => None,
        };
        let member = value.zip(unexpected).and_then(|(object, key)| self.child(object, key));
        let member = member.and_then(|member| Some(Span::new(member.key_span()?.start, member.span().end)));
        // The library's message would repeat the whole value, however large.
        let shown = value.map_or("the value".into(), |value| abridged(value.spelling()));
        let span = member.or(value.map(Value::span)).unwrap_or(fallback);
        SchemaError { pointer, span, message: error.masked_with(shown).to_string(), names_key: false }
    }
}

/// The start of a value, on one line.
fn abridged(spelling: &[u8]) -> String {
    let head = &spelling[..crate::source::char_start(spelling, spelling.len().min(16 * SHOWN_CHARACTERS))];
    let lines: Vec<&[u8]> = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect();
    visible::excerpt(&lines.join(&b' '), SHOWN_CHARACTERS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compile(schema: &str) -> Result<Schema, String> {
        Schema::compile(&Source::new("s.json", schema.to_owned())).map_err(|error| error.to_string())
    }

    /// `POINTER BYTES: MESSAGE`
    fn errors(schema: &str, text: &str) -> Vec<String> {
        let found = compile(schema).unwrap().check(text.as_bytes(), 0, 10).listed.into_iter();
        found
            .map(|error| {
                format!("{} {}: {}", error.pointer, &text[error.span.start..error.span.end], error.message)
            })
            .collect()
    }

    #[test]
    fn each_error_is_at_its_bytes() {
        let schema = "\u{feff}{\"properties\": {\"a/b\": {\"items\": {\"type\": \"integer\"}}}, \"additionalProperties\": false}";
        assert_eq!(
            errors(schema, r#"{"a/b": 0, "x": 1, "a\/b": [1, "é", {}]}"#),
            [
                r#" "x": 1: Additional properties are not allowed ('x' was unexpected)"#,
                r#"/a~1b/1 "é": "é" is not of type "integer""#,
                r#"/a~1b/2 {}: {} is not of type "integer""#,
            ]
        );
    }

    #[test]
    fn what_cannot_be_judged_does_not_pass() {
        assert_eq!(errors("{}", r#"{"a": [1, NaN]}"#), ["/a/1 NaN: not validated: NaN is not JSON"]);
        let recursive = r##"{"items": {"$ref": "#"}}"##;
        assert_eq!(errors(recursive, &("[".repeat(128) + &"]".repeat(128))), [""; 0]);
        assert!(errors(recursive, &"[".repeat(100_000))[0].ends_with("the limit of 128 levels"));
    }

    #[test]
    fn errors_past_the_limit_are_counted() {
        let found = compile(r#"{"items": false}"#).unwrap().check(b"[1, 2, 3]", 0, 2);
        assert_eq!((found.listed.len(), found.total), (2, 3));
    }

    #[test]
    fn a_bad_schema_gets_one_line() {
        for (schema, start) in [
            ("{", "s.json: the schema is not JSON: EOF"),
            (r#"{"type": "text"}"#, "s.json: not a valid schema at /type: "),
            (r#"{"$ref": "urn:elsewhere"}"#, "s.json: a reference does not resolve inside the schema"),
        ] {
            let error = compile(schema).unwrap_err();
            assert!(error.starts_with(start), "{error}");
        }
    }
}
