//! A schema or a payload, read into the tree that the validator needs.

use serde_json::{Map, Value as Json};

use super::numbers::StandIns;
use super::{SchemaError, abridged, read};
use crate::json::{Container, Scalar, Visitor, push_pointer_token, string};
use crate::source::Span;

/// The validator recurses, so deeper values are refused rather than judged.
pub(super) const MAX_DEPTH: usize = 128;

pub struct Document {
    pub root: Json,
    pub span: Span,
    pub values: usize,
    /// Those that were known before it was read, and its own.
    pub numbers: StandIns,
}

impl Document {
    pub fn read(text: &[u8], start: usize, known: &StandIns) -> Result<Self, SchemaError> {
        let (mut builder, span) =
            read(text, start, || Builder { text, numbers: known.clone(), ..Builder::default() });
        if let Some(refusal) = builder.refusal {
            return Err(refusal);
        }
        while !builder.open.is_empty() {
            builder.close(0);
        }
        let root =
            builder.root.ok_or_else(|| SchemaError::new(String::new(), span, "there is no value".into()))?;
        Ok(Self { root, span, values: builder.values, numbers: builder.numbers })
    }
}

#[derive(Default)]
struct Builder<'t> {
    text: &'t [u8],
    numbers: StandIns,
    values: usize,
    /// Each open container, with the key that it will stand under.
    open: Vec<(String, Json)>,
    key: String,
    root: Option<Json>,
    refusal: Option<SchemaError>,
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
        self.refusal = Some(SchemaError::new(pointer, span, message));
    }
}

impl Visitor for Builder<'_> {
    fn open(&mut self, container: Container, at: usize) {
        if self.refusal.is_some() {
            return;
        }
        if self.open.len() == MAX_DEPTH {
            let message = format!("nested deeper than the limit of {MAX_DEPTH} levels");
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
            Scalar::Number | Scalar::Bare => match self.numbers.read(spelling) {
                Some(number) => Json::Number(number),
                None => {
                    let what =
                        if scalar == Scalar::Number { "has too long an exponent" } else { "is not JSON" };
                    return self.refuse(span, format!("{} {what}", abridged(spelling)));
                }
            },
        };
        let key = std::mem::take(&mut self.key);
        self.add(key, value);
    }
}
