//! Gemini's streamed arguments, which come as scalars with their paths, put together as JSON.

use crate::json::Value;
use crate::source::{Span, View, ViewBuilder};
use crate::transcript::wrapper::Quoted;
use crate::transcript::wrapper::{Members, append_as_json, json_string};

#[derive(Debug, PartialEq, Eq)]
enum Leg {
    Key(Vec<u8>),
    Index(Vec<u8>),
}

/// A tool call whose arguments are still arriving, in document order.
#[derive(Debug, Default)]
pub struct PartialArgs {
    /// The path of the last scalar, all of whose containers are open.
    path: Vec<Leg>,
    in_string: bool,
}

pub fn will_continue(value: Value) -> bool {
    value.is("willContinue", "true") || value.is("will_continue", "true")
}

impl PartialArgs {
    pub fn add(&mut self, text: &mut ViewBuilder, view: &View, piece: Value) {
        let path = piece.first_of(&["jsonPath", "json_path"]).and_then(|path| path.string());
        let Some(path) = path.map(|path| legs(&path)).filter(|path| !path.is_empty()) else { return };
        let string = piece
            .first_of(&["stringValue", "string_value"])
            .and_then(|string| Quoted::at(&view.text()[..string.span().end], string.span().start));
        let scalar =
            piece.first_of(&["numberValue", "number_value"]).or(piece.first_of(&["boolValue", "bool_value"]));
        if !piece.is_closed() && string.is_none() {
            return;
        }
        let opening = Span::sized(piece.span().start, 1);
        let continues = self.in_string && path == self.path;
        if !continues {
            let mut punctuation = self.move_to(path);
            self.in_string = string.is_some();
            punctuation.extend(self.in_string.then_some(b'"'));
            text.put(opening, &punctuation);
        }
        match (string, scalar) {
            (Some(string), _) if string.quote == b'"' && !string.is_joined() => text.copy(string.body()),
            (Some(string), _) => {
                let spelled = json_string(string.decode(view).text());
                text.put(string.body(), &spelled.as_bytes()[1..spelled.len() - 1]);
            }
            _ if continues => {}
            (None, Some(scalar)) => append_as_json(text, view, scalar.span()),
            (None, None) => text.put(Span::sized(opening.end, 1), b"null"),
        }
    }

    /// What ends the arguments.
    pub fn closing(mut self) -> Vec<u8> {
        if self.path.is_empty() { b"{}".into() } else { self.close_to(0) }
    }

    /// Ends the last scalar, and every container but the outermost `kept`.
    fn close_to(&mut self, kept: usize) -> Vec<u8> {
        let closers =
            self.path.drain(kept..).rev().map(|leg| if matches!(leg, Leg::Key(_)) { b'}' } else { b']' });
        self.in_string.then_some(b'"').into_iter().chain(closers).collect()
    }

    /// The punctuation and keys between the last scalar and one at `path`.
    fn move_to(&mut self, path: Vec<Leg>) -> Vec<u8> {
        let shared = self.path.iter().zip(&path).take_while(|(old, new)| old == new).count();
        let kept = (shared + 1).min(self.path.len()).min(path.len());
        let mut between = self.close_to(kept);
        for (depth, leg) in path.iter().enumerate().skip(kept.saturating_sub(1)) {
            between.push(match leg {
                _ if depth < kept => b',',
                Leg::Key(_) => b'{',
                Leg::Index(_) => b'[',
            });
            if let Leg::Key(key) = leg {
                between.extend(json_string(key).bytes().chain(*b":"));
            }
        }
        self.path = path;
        between
    }
}

/// The legs of a path such as `$.stops[0]['first name']`.
fn legs(path: &[u8]) -> Vec<Leg> {
    let (mut rest, mut legs) = (path.strip_prefix(b"$").unwrap_or(path), Vec::new());
    while !rest.is_empty() {
        let until = |text: &[u8], ends: &[u8]| text.iter().take_while(|byte| !ends.contains(byte)).count();
        let (leg, length) = match rest {
            [b'[', quote @ (b'\'' | b'"'), name @ ..] => {
                let length = until(name, &[*quote]);
                (Leg::Key(name[..length].into()), length + 4)
            }
            [b'[', digits @ ..] => {
                let length = until(digits, b"]");
                (Leg::Index(digits[..length].into()), length + 2)
            }
            _ => {
                let dot = usize::from(rest[0] == b'.');
                let length = dot + until(&rest[dot..], b".[");
                (Leg::Key(rest[dot..length].into()), length)
            }
        };
        legs.push(leg);
        rest = rest.get(length..).unwrap_or_default();
    }
    legs
}
