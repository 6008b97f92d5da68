//! JSON Schema validation. A `$ref` may point only inside the schema: nothing is fetched.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use bytes::Bytes;
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use super::document::Document;
use super::numbers::StandIns;
use super::validator::{BoundedValidator, check_reference_chains};
use super::{SchemaError, SchemaErrors, abridged, definition, dialect, read};
use crate::json::{Tree, Value};
use crate::source::{LoadError, Source, Span, View, decode, grouped, visible};

/// The validator holds all its errors at once, at some 400 bytes each.
const MAX_FULLY_JUDGED: usize = 500_000;

/// What a string that does not fit its `format` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formats {
    /// A note, unless the schema names draft 7 or an earlier one, in which it is an error.
    Noted,
    Binding,
}

#[derive(Debug)]
pub struct Schema {
    text: Bytes,
    standard: Json,
    numbers: StandIns,
    formats: Formats,
    validator: BoundedValidator,
    /// The same with binding formats, if that could find more.
    for_notes: Option<OnceLock<Option<BoundedValidator>>>,
}

impl Schema {
    /// A file that holds a schema, a tool definition or a `response_format`. Of several, `tool` picks one.
    pub fn compile(source: &Source, tool: Option<&str>, formats: Formats) -> Result<Self, LoadError> {
        let decoded = decode(&View::raw(source.bytes.clone()));
        let text = decoded.body();
        let compiled =
            check_syntax(text).and_then(|()| Self::from_json(definition::schema_in(text, tool)?, formats));
        compiled.map_err(|cause| LoadError::new(&source.name, visible::excerpt(cause.as_bytes(), 400)))
    }

    /// A bare schema, in the standard's words or a vendor's. The error may quote it: escape it for display.
    pub fn from_json(text: &[u8], formats: Formats) -> Result<Self, String> {
        check_syntax(text)?;
        let Document { root: mut standard, numbers, .. } = Document::read(text, 0, &StandIns::default())
            .map_err(|refusal| format!("the schema cannot be used: {}", refusal.message))?;
        if dialect::asks_nothing_by_mistake(&standard) {
            return Err(
                "this is no schema: it has no keyword such as type or properties, so anything would pass"
                    .into(),
            );
        }
        if dialect::only_defines(&standard) {
            return Err(
                "this schema only has definitions, so anything would pass; name one with a $ref at its top"
                    .into(),
            );
        }
        dialect::standardise(&mut standard);
        check_reference_chains(&mut standard)?;
        let validator = BoundedValidator::new(&standard, &numbers, formats).map_err(|error| {
            numbers.restore(match (error.kind(), error.instance_path().as_str()) {
                (ValidationErrorKind::Referencing(_), _) => {
                    format!("a reference does not resolve inside the schema, and nothing is fetched: {error}")
                }
                (_, "") => format!("not a valid schema: {error}"),
                (_, pointer) => format!("not a valid schema at {pointer}: {error}"),
            })
        })?;
        let has_notes = formats == Formats::Noted && memchr::memmem::find(text, b"\"format\"").is_some();
        let text = Bytes::copy_from_slice(text);
        Ok(Self { text, standard, numbers, formats, validator, for_notes: has_notes.then(OnceLock::new) })
    }

    /// As it was written, without any definition around it.
    pub fn text(&self) -> &Bytes {
        &self.text
    }

    /// The keys under each `properties` and `required`.
    pub(super) fn names(&self) -> Vec<String> {
        let (mut names, mut open) = (Vec::new(), vec![&self.standard]);
        while let Some(value) = open.pop() {
            names.extend(
                value["properties"].as_object().into_iter().flat_map(|members| members.keys().cloned()),
            );
            names.extend(required_by(value));
            open.extend(value.as_array().into_iter().flatten());
            open.extend(value.as_object().into_iter().flat_map(|members| members.values()));
        }
        names
    }

    pub(super) fn required(&self) -> Vec<String> {
        required_by(&self.standard)
    }

    pub(super) fn check(&self, text: &[u8], start: usize, limit: usize) -> SchemaErrors {
        let payload = match Document::read(text, start, &self.numbers) {
            Ok(payload) => payload,
            Err(refusal) => {
                let listed =
                    vec![SchemaError { message: format!("not validated: {}", refusal.message), ..refusal }];
                return SchemaErrors { listed, total: 1, ..SchemaErrors::default() };
            }
        };
        let build = |formats| BoundedValidator::new(&self.standard, &payload.numbers, formats).ok();
        let errors = |usual: Option<&BoundedValidator>, formats| {
            // A validator knows only the stand-ins that there were when it was built.
            let own = (payload.numbers.len() > self.numbers.len()).then(|| build(formats)).flatten();
            own.as_ref()
                .or(usual)
                .map(|validator| self.errors(validator, text, &payload, limit))
                .unwrap_or_default()
        };
        let (listed, total) = errors(Some(&self.validator), self.formats);
        let notes = self.for_notes.as_ref().filter(|_| total == 0).map(|cell| {
            let usual = cell
                .get_or_init(|| BoundedValidator::new(&self.standard, &self.numbers, Formats::Binding).ok());
            errors(usual.as_ref(), Formats::Binding).0
        });
        SchemaErrors { listed, total, notes: notes.unwrap_or_default(), value: payload.span }
    }

    /// At most `limit` errors in text order, and how many there are.
    fn errors(
        &self,
        validator: &BoundedValidator,
        text: &[u8],
        payload: &Document,
        limit: usize,
    ) -> (Vec<SchemaError>, usize) {
        if validator.accepts(&payload.root) {
            return (Vec::new(), 0);
        }
        let is_huge = payload.values > MAX_FULLY_JUDGED.max(limit);
        let (mut tree, _) = read(text, payload.span.start, || Tree::new(text));
        tree.finish(payload.span.end);
        let mut finder = Finder::new(tree.root());
        let (mut listed, mut total) = (Vec::new(), 0);
        validator.each_error(&payload.root, is_huge, &mut |pointer, error| {
            total += 1;
            if listed.len() < limit {
                let error = finder.place(pointer, error, payload.span);
                listed.push(SchemaError { message: self.numbers.restore(error.message), ..error });
            }
        });
        if total == 0 {
            listed.push(SchemaError::new(
                String::new(),
                payload.span,
                "the value does not fit the schema".into(),
            ));
        }
        listed.sort_by_key(|error| error.span.start);
        if let Some(first) = listed.first_mut().filter(|_| is_huge) {
            let most = grouped(MAX_FULLY_JUDGED);
            first.message +=
                &format!(" (past {most} values only the first error is sought; --all seeks them all)");
        }
        (listed, total.max(1))
    }
}

fn required_by(schema: &Json) -> Vec<String> {
    schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str).map(str::to_owned).collect()
}

fn check_syntax(text: &[u8]) -> Result<(), String> {
    let read = serde_json::from_slice::<IgnoredAny>(text);
    read.map(drop).map_err(|error| format!("the schema is not JSON: {error}"))
}

/// Follows pointers. It indexes each container once, so many errors in one array cost linear time.
pub(super) struct Finder<'a> {
    root: Option<Value<'a>>,
    members: HashMap<usize, HashMap<Cow<'a, [u8]>, Value<'a>>>,
    items: HashMap<usize, Vec<Value<'a>>>,
}

impl<'a> Finder<'a> {
    pub fn new(root: Option<Value<'a>>) -> Self {
        Self { root, members: HashMap::new(), items: HashMap::new() }
    }

    fn child(&mut self, parent: Value<'a>, token: &str) -> Option<Value<'a>> {
        if parent.is_array() {
            let items = self.items.entry(parent.index()).or_insert_with(|| parent.children().collect());
            return items.get(token.parse::<usize>().ok()?).copied();
        }
        let named = || parent.children().filter_map(|child| Some((child.key()?, child))).collect();
        self.members.entry(parent.index()).or_insert_with(named).get(token.as_bytes()).copied()
    }

    pub fn find(&mut self, pointer: &str) -> Option<Value<'a>> {
        crate::json::pointer_tokens(pointer).try_fold(self.root?, |value, token| self.child(value, &token))
    }

    fn place(&mut self, pointer: String, error: &ValidationError, fallback: Span) -> SchemaError {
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
        let message = match error.kind() {
            ValidationErrorKind::Custom { message, .. } => format!("{shown} {message}"),
            _ => error.masked_with(shown).to_string(),
        };
        SchemaError { rule: error.kind().keyword().into(), ..SchemaError::new(pointer, span, message) }
    }
}
