use std::borrow::Cow;

use super::strict::{self, Stop};
use super::{Container, Scalar, Visitor, skip_whitespace, string};
use crate::source::{Span, counted};

/// Paths name this many levels; deeper ones are only counted.
const NAMED_LEVELS: usize = 256;

/// Appends `/token` to a JSON Pointer.
pub fn push_pointer_token(pointer: &mut String, token: &[u8]) {
    pointer.push('/');
    pointer.push_str(&String::from_utf8_lossy(token).replace('~', "~0").replace('/', "~1"));
}

/// The keys and indexes that a JSON Pointer names, with their escapes undone.
pub fn pointer_tokens(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    pointer.split('/').skip(1).map(|token| match token.contains('~') {
        true => token.replace("~1", "/").replace("~0", "~").into(),
        false => token.into(),
    })
}

/// The item that a pointer's token names. `01` and `+1` name none.
pub fn pointer_index(token: &str) -> Option<usize> {
    token.parse().ok().filter(|_| token == "0" || !token.starts_with(['0', '+']))
}

#[derive(Clone, Copy, Debug)]
struct Level {
    container: Container,
    finished_items: usize,
    key: Option<Span>,
}

/// Follows a scan, and so knows the path to where it is and what is still open.
#[derive(Clone, Debug, Default)]
pub struct Place {
    levels: Vec<Level>,
    unnamed_levels: usize,
}

impl Place {
    /// Where a strict scan of `text` from `start` stops. `None` if it is one valid document.
    pub fn of_stop(text: &[u8], start: usize) -> Option<(Stop, Self)> {
        let mut place = Self::default();
        let stop = match strict::value(text, start, &mut place).map(|end| skip_whitespace(text, end)) {
            Ok(end) if end == text.len() => return None,
            Ok(at) => Stop { at, expected: strict::Expected::End },
            Err(stop) => stop,
        };
        if let (strict::Expected::CommaOrArrayEnd, Some(level)) = (stop.expected, place.levels.last_mut()) {
            // No further item has begun, so the path names the last one.
            level.finished_items = level.finished_items.saturating_sub(1);
        }
        Some((stop, place))
    }

    /// The JSON Pointer of the value being read.
    pub fn pointer(&self, text: &[u8]) -> String {
        let mut pointer = String::new();
        for level in &self.levels {
            match (level.container, level.key) {
                (Container::Array, _) => {
                    push_pointer_token(&mut pointer, level.finished_items.to_string().as_bytes())
                }
                (Container::Object, Some(key)) => {
                    push_pointer_token(&mut pointer, &string::text_of(text, key, true))
                }
                (Container::Object, None) => {}
            }
        }
        pointer + if self.unnamed_levels > 0 { "/…" } else { "" }
    }

    /// What is open, innermost first: `["array", "object"]`. Past eight, the rest are counted.
    pub fn still_open(&self) -> Vec<String> {
        const LISTED: usize = 8;
        if self.depth() > LISTED {
            return vec![counted(self.depth(), "bracket")];
        }
        self.levels.iter().rev().map(|level| level.container.name().to_owned()).collect()
    }

    pub fn depth(&self) -> usize {
        self.levels.len() + self.unnamed_levels
    }

    fn finish_value(&mut self) {
        if let (0, Some(level)) = (self.unnamed_levels, self.levels.last_mut()) {
            level.finished_items += 1;
            level.key = None;
        }
    }
}

impl Visitor for Place {
    fn open(&mut self, container: Container, _at: usize) {
        if self.levels.len() < NAMED_LEVELS {
            self.levels.push(Level { container, finished_items: 0, key: None });
        } else {
            self.unnamed_levels += 1;
        }
    }

    fn close(&mut self, _end: usize) {
        if self.unnamed_levels > 0 {
            self.unnamed_levels -= 1;
        } else {
            self.levels.pop();
        }
        self.finish_value();
    }

    fn key(&mut self, span: Span) {
        if let (0, Some(level)) = (self.unnamed_levels, self.levels.last_mut()) {
            level.key = Some(span);
        }
    }

    fn scalar(&mut self, scalar: Scalar, _span: Span) {
        if scalar != Scalar::OpenString {
            self.finish_value();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stop_has_a_path_and_open_containers() {
        let text = br#"{"a/b": [1, {"c": "x"#;
        let (_, place) = Place::of_stop(text, 0).unwrap();
        assert_eq!(place.pointer(text), "/a~1b/1/c");
        assert_eq!(place.still_open(), ["object", "array", "object"]);
    }
}
