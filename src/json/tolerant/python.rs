//! What Python writes around a value: a string's prefix, and parentheses that make no tuple.

use super::{Reader, peek};
use crate::finding::{Edit, Kind};
use crate::json::Visitor;
use crate::source::Span;

impl<V: Visitor> Reader<'_, V> {
    /// Moves from the `u` of `u'text'` to its quote.
    pub(super) fn skip_string_prefix(&mut self) {
        let prefix = Span::new(self.at, peek::after_string_prefix(self.text, self.at));
        if prefix.is_empty() {
            return;
        }
        if prefix.of(self.text).eq_ignore_ascii_case(b"f") {
            self.faults.habit(Kind::PythonLiteral, prefix, "the start of an f-string, which is code", []);
        } else {
            let phrase = "is the prefix of a Python string, not JSON";
            self.faults.habit(Kind::PythonLiteral, prefix, phrase, [Edit::delete(prefix)]);
        }
        self.at = prefix.end;
    }

    /// Moves into `(1)`, which is `1` in Python. Elsewhere it may be an accountant's -1, or a footnote.
    pub(super) fn open_parenthesis(&mut self) -> bool {
        let is_python = || {
            self.faults.habits.iter().any(|habit| matches!(habit.0, Kind::SingleQuotes | Kind::PythonLiteral))
        };
        let Some((end, false)) = peek::parenthesised(self.text, self.at).filter(|_| is_python()) else {
            return false;
        };
        let inner = &self.text[self.at + 1..end - 1];
        let is_one_value = match inner.first() {
            Some(b'\'' | b'"') => super::foreign::quoted_end(inner, 0) == Some(inner.len()),
            Some(b'(' | b'[' | b'{') => peek::group_end(inner, 0) == Some(inner.len()),
            _ => crate::json::strict::is_valid(inner) || matches!(inner, b"True" | b"False" | b"None"),
        };
        if is_one_value {
            let bracket = Span::sized(self.at, 1);
            let phrase = "opens parentheses around one value, which JSON does not have";
            self.faults.habit(Kind::PythonLiteral, bracket, phrase, [Edit::delete(bracket)]);
            self.parentheses.push(end - 1);
            self.at = bracket.end;
        }
        is_one_value
    }

    /// Moves past the `)` of `(1)`, if the reader is at one.
    pub(super) fn close_parenthesis(&mut self) -> bool {
        let closes = self.parentheses.pop_if(|&mut closer| closer == self.at).is_some();
        if closes {
            self.faults.extend_habit(Kind::PythonLiteral, [Edit::delete(Span::sized(self.at, 1))]);
            self.at += 1;
        }
        closes
    }
}
