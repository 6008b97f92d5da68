//! Faults between a string's quotes.

use super::Reader;
use crate::finding::{Edit, Kind};
use crate::json::strict::Expected;
use crate::json::{Aside, Visitor, string};
use crate::source::{Span, char_at, char_span};

/// The edit that writes the control byte at `at` as an escape.
pub(super) fn escaping(byte: u8, at: usize) -> Edit {
    let span = Span::sized(at, 1);
    match byte {
        b'\n' => Edit::replace(span, "\\n"),
        b'\r' => Edit::replace(span, "\\r"),
        b'\t' => Edit::replace(span, "\\t"),
        _ => Edit::replace(span, format!("\\u{byte:04x}")),
    }
}

impl<V: Visitor> Reader<'_, V> {
    /// Each kind of fault counts once per string. `quoting` is the fault that its quotes already
    /// are, which also takes the edits that straightening them calls for.
    pub(super) fn check_body(&mut self, body: Span, closed: bool, quoting: Option<Kind>) {
        let text = &self.text[..body.end];
        let mut at = string::skip_plain(text, body.start);
        while let Some(&byte) = text.get(at) {
            let character = char_span(text, at);
            let end = match byte {
                b'"' => {
                    let fix = [Edit::insert(at, "\\")];
                    if quoting.is_none() {
                        self.visitor.aside(Aside::Guess, character);
                    }
                    match quoting {
                        Some(kind) => self.faults.extend_habit(kind, fix),
                        None => self.faults.habit(
                            Kind::UnescapedQuote,
                            character,
                            "a quote inside a string ends it too early",
                            fix,
                        ),
                    }
                    character.end
                }
                b'\\' => self.check_escape(text, at, closed, quoting),
                ..0x20 => match crate::source::ansi::sequence_end(text, at) {
                    Some(end) => {
                        let sequence = Span::new(at, end);
                        self.faults.habit(
                            Kind::AnsiEscape,
                            sequence,
                            "a terminal escape sequence",
                            [escaping(byte, at)],
                        );
                        at + 1
                    }
                    None => {
                        self.faults.habit(
                            Kind::ControlCharacter,
                            character,
                            "inside a string is not escaped",
                            [escaping(byte, at)],
                        );
                        character.end
                    }
                },
                _ if char_at(text, at).is_some() => character.end,
                _ if !closed
                    && str::from_utf8(&text[at..text.len().min(at + 4)])
                        .is_err_and(|error| error.error_len().is_none() && error.valid_up_to() == 0) =>
                {
                    body.end
                }
                _ => {
                    self.faults.habit(Kind::InvalidUtf8, character, "inside a string", []);
                    character.end
                }
            };
            at = string::skip_plain(text, end);
        }
        self.faults.end_habits(|kind| {
            matches!(
                kind,
                Kind::UnescapedQuote | Kind::ControlCharacter | Kind::InvalidEscape | Kind::InvalidUtf8
            )
        });
    }

    /// Returns where to go on from.
    fn check_escape(&mut self, text: &[u8], at: usize, closed: bool, quoting: Option<Kind>) -> usize {
        let stop = match string::escape(text, at) {
            Ok((_, end)) => return end,
            Err(stop) => stop,
        };
        if stop.at == text.len() && !closed {
            return text.len();
        }
        if stop.expected == Expected::SurrogatePair
            || string::hex_unit(text, at + 2).is_ok() && text[at + 1] == b'u'
        {
            let half = Span::sized(at, 6);
            self.faults.add(
                Kind::LoneSurrogate,
                half,
                "is half of a character",
                [Edit::replace(half, "\\ufffd")],
            );
            return half.end;
        }
        if quoting == Some(Kind::SingleQuotes) && text.get(at + 1) == Some(&b'\'') {
            self.faults.extend_habit(Kind::SingleQuotes, [Edit::delete(Span::sized(at, 1))]);
            return at + 2;
        }
        let escape = Span::new(at, char_span(text, at + 1).end);
        self.faults.habit(Kind::InvalidEscape, escape, "is not a JSON escape", [Edit::insert(at, "\\")]);
        at + 1
    }
}
