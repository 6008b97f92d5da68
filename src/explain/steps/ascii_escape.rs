//! Characters written as JSON escapes.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Effect, Traits, Transform};
use std::fmt::Write;

use crate::explain::evidence::holds;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct AsciiEscape {
    past_ascii: bool,
    upper_case: bool,
    /// `/`, as PHP does.
    slashes: bool,
    /// `<`, `>` and `&`, as Go does.
    html: bool,
}

const PLAIN: AsciiEscape = AsciiEscape { past_ascii: true, upper_case: false, slashes: false, html: false };

pub fn escaped(text: &[u8]) -> Bytes {
    PLAIN.escape(text)
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let goal = pair.goal_sample;
    if !goal.contains(&b'\\') {
        return;
    }
    let units = || memchr::memmem::find_iter(goal, b"\\u").filter_map(|at| goal.get(at + 2..at + 6));
    let lost =
        |mark: u8, unit: &[u8]| pair.loses(&[mark]) && units().any(|found| found.eq_ignore_ascii_case(unit));
    let step = AsciiEscape {
        past_ascii: !pair.now_sample.is_ascii() && units().any(|unit| unit >= &b"0080"[..]),
        upper_case: units().flatten().any(u8::is_ascii_uppercase),
        slashes: holds(goal, b"\\/") && pair.now_sample.contains(&b'/') && !holds(pair.now_sample, b"\\/"),
        html: lost(b'<', b"003c") || lost(b'>', b"003e") || lost(b'&', b"0026"),
    };
    if step.past_ascii || step.slashes || step.html {
        moves.next(Odds::Usual, step);
    }
    // A backslash before a slash may be the second of a pair.
    if step.past_ascii && step.slashes {
        moves.next(Odds::Usual, AsciiEscape { slashes: false, ..step });
    }
}

impl AsciiEscape {
    fn escape(self, text: &[u8]) -> Bytes {
        super::rewritten(text, |character, out| {
            let is_escaped = match character {
                '<' | '>' | '&' => self.html,
                '\u{2028}' | '\u{2029}' => self.html || self.past_ascii,
                _ => self.past_ascii && !character.is_ascii(),
            };
            if is_escaped {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    let _ = if self.upper_case {
                        write!(out, "\\u{unit:04X}")
                    } else {
                        write!(out, "\\u{unit:04x}")
                    };
                }
            } else if self.slashes && character == '/' {
                out.push_str("\\/");
            } else {
                out.push(character);
            }
        })
    }
}

impl Transform for AsciiEscape {
    fn name(&self) -> &'static str {
        "ascii-escape"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        Some(self.escape(text))
    }

    fn traits(&self) -> Traits {
        Traits { effect: Effect::Layout, is_local: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        let kinds = [
            (self.past_ascii, "characters past ASCII"),
            (self.slashes, "slashes"),
            (self.html, "<, > and &"),
        ];
        let kinds: Vec<&str> =
            kinds.into_iter().filter_map(|(escaped, kind)| escaped.then_some(kind)).collect();
        format!("{} written as escapes", kinds.join(" and "))
    }

    fn cause(&self) -> &'static str {
        match self {
            Self { slashes: true, .. } => "PHP's json_encode",
            Self { upper_case: true, .. } => ".NET's System.Text.Json, or Jackson",
            Self { html: true, .. } => "Go's json.Marshal",
            _ => "Python's json.dumps or json.tool, or jq -a",
        }
    }

    fn shell(&self) -> Option<String> {
        let expression = r#"re.sub("[^\0-\x7f]", lambda m: json.dumps(m[0])[1:-1], text.decode()).encode()"#;
        (*self == PLAIN).then(|| super::python("json, re, sys", expression))
    }

    fn parameters(&self) -> Value {
        json!({"past_ascii": self.past_ascii, "upper_case": self.upper_case, "slashes": self.slashes, "html": self.html})
    }
}
