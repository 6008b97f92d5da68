//! `--keys name:str,dry_run:bool`: an object with exactly these keys, of exactly these types.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use super::{SchemaError, read};
use crate::json::{Container, Scalar, Visitor, number, push_pointer_token, string};
use crate::source::{Span, visible};

/// Each type as a spec writes it, and as Python names it.
const TYPES: [(&str, &str); 7] = [
    ("str", "str"),
    ("int", "int"),
    ("float", "float"),
    ("bool", "bool"),
    ("list", "list"),
    ("dict", "dict"),
    ("null", "NoneType"),
];

/// Each key with Python's name for its type, in the order given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keys(Vec<(String, &'static str)>);

impl FromStr for Keys {
    type Err = String;

    fn from_str(spec: &str) -> Result<Self, String> {
        let types = TYPES.map(|(written, _)| written).join(", ");
        let mut keys: Vec<(String, &str)> = Vec::new();
        for entry in spec.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            let shown = visible::excerpt(entry.as_bytes(), 60);
            let (key, written) =
                entry.rsplit_once(':').ok_or(format!("`{shown}` is not KEY:TYPE; the types are {types}"))?;
            let known = TYPES.iter().find(|(name, python)| [*name, *python].contains(&written.trim()));
            let (_, python) = known.ok_or(format!("`{shown}` names no type; the types are {types}"))?;
            if keys.iter().any(|(earlier, _)| earlier == key.trim()) {
                return Err(format!("`{shown}` repeats a key"));
            }
            keys.push((key.trim().to_owned(), python));
        }
        if keys.is_empty() {
            Err("expected KEY:TYPE pairs, as in name:str,dry_run:bool".into())
        } else {
            Ok(Self(keys))
        }
    }
}

impl fmt::Display for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries: Vec<String> = self.0.iter().map(|(key, python)| format!("{key}:{python}")).collect();
        f.write_str(&entries.join(","))
    }
}

impl Keys {
    pub(super) fn names(&self) -> Vec<String> {
        self.0.iter().map(|(key, _)| key.clone()).collect()
    }

    /// Of duplicate keys the last counts, as in Python.
    pub(super) fn check(&self, text: &[u8], start: usize) -> Vec<SchemaError> {
        let (top, root) = read(text, start, || TopMembers { text, depth: 0, key: None, members: Vec::new() });
        let error = |rule: &str, key: Option<&[u8]>, span, message| {
            let mut pointer = String::new();
            key.inspect(|key| push_pointer_token(&mut pointer, key));
            SchemaError { pointer, span, message, rule: rule.into(), names_key: true }
        };
        if text.get(root.start) != Some(&b'{') {
            return vec![error("object", None, root, "root is not an object".into())];
        }
        let mut members: BTreeMap<_, _> =
            top.members.into_iter().map(|member| (string::text_of(text, member.key, true), member)).collect();
        let mut errors = Vec::new();
        for (key, wanted) in &self.0 {
            match members.remove(key.as_bytes()) {
                None => errors.push(error("required", None, root, format!("missing key: {key}"))),
                Some(Member { value, type_name, .. }) if type_name != *wanted => {
                    errors.push(error(
                        "type",
                        Some(key.as_bytes()),
                        value,
                        format!("wrong type for {key}: {type_name}"),
                    ));
                }
                Some(_) => {}
            }
        }
        if let Some((key, first)) = members.iter().min_by_key(|(_, member)| member.key) {
            let names: Vec<_> = members.keys().map(|name| String::from_utf8_lossy(name)).collect();
            let span = Span::new(first.key.start, first.value.end);
            errors.push(error(
                "unexpected",
                Some(key),
                span,
                format!("unexpected keys: {}", names.join(", ")),
            ));
        }
        errors
    }
}

struct Member {
    key: Span,
    value: Span,
    type_name: &'static str,
}

/// Collects the root's own members and nothing below them.
struct TopMembers<'t> {
    text: &'t [u8],
    depth: usize,
    key: Option<Span>,
    members: Vec<Member>,
}

impl TopMembers<'_> {
    fn add(&mut self, value: Span, type_name: &'static str) {
        self.members.extend(self.key.take().map(|key| Member { key, value, type_name }));
    }
}

impl Visitor for TopMembers<'_> {
    fn open(&mut self, container: Container, at: usize) {
        self.add(
            Span::new(at, self.text.len()),
            if container == Container::Object { "dict" } else { "list" },
        );
        self.depth += 1;
    }

    fn close(&mut self, end: usize) {
        self.depth = self.depth.saturating_sub(1);
        if let (1, Some(member)) = (self.depth, self.members.last_mut()) {
            member.value.end = end;
        }
    }

    fn key(&mut self, span: Span) {
        self.key = (self.depth == 1).then_some(span);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        if self.key.is_none() {
            return;
        }
        let spelling = span.of(self.text);
        let type_name = match scalar {
            Scalar::String | Scalar::OpenString => "str",
            Scalar::True | Scalar::False => "bool",
            Scalar::Null => "NoneType",
            Scalar::Number if number::is_integer(spelling) => "int",
            Scalar::Number => "float",
            Scalar::Bare => match str::from_utf8(spelling).unwrap_or_default() {
                word if word.parse::<i128>().is_ok() => "int",
                word if word.parse::<f64>().is_ok() => "float",
                _ => "unquoted text",
            },
        };
        self.add(span, type_name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn errors(text: &str) -> Vec<(String, &str)> {
        let keys: Keys = "name:str, n:int,x:float,ok:bool".parse().unwrap();
        let found = keys.check(text.as_bytes(), 0).into_iter();
        found.map(|error| (error.message, &text[error.span.start..error.span.end])).collect()
    }

    #[test]
    fn types_are_exact_and_each_error_has_its_bytes() {
        assert_eq!(errors(r#"{"ok": 0, "n\u0061me": "", "n": -3, "x": NaN, "ok": true}"#), []);
        assert_eq!(errors("[{}]"), [("root is not an object".into(), "[{}]")]);
        let text = r#"{"z": [1], "ok": "false", "x": 1, "n": {"name": 1}, "b": null}"#;
        let expected = [
            ("missing key: name", text),
            ("wrong type for n: dict", r#"{"name": 1}"#),
            ("wrong type for x: int", "1"),
            ("wrong type for ok: str", r#""false""#),
            ("unexpected keys: b, z", r#""z": [1]"#),
        ];
        assert_eq!(errors(text), expected.map(|(message, bytes)| (message.to_owned(), bytes)));
    }

    #[test]
    fn a_bad_spec_names_its_entry() {
        for (spec, start) in [
            ("a:str,b", "`b` is not KEY:TYPE"),
            ("a:string", "`a:string` names no type"),
            ("a:int,a:str", "`a:str` repeats a key"),
            (" ", "expected KEY:TYPE pairs"),
        ] {
            assert!(spec.parse::<Keys>().unwrap_err().starts_with(start), "{spec}");
        }
    }
}
