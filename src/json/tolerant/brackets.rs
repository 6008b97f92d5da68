//! Opening and closing brackets, and which one is to blame when they do not match.

use super::structure::Next;
use super::{Level, Reader, peek};
use crate::finding::{Edit, Kind};
use crate::json::{Aside, Container, Quotes, Visitor, skip_whitespace, unopened_closers};
use crate::source::Span;

/// Readings are compared on this many of the coming closers.
const COMPARED: usize = 12;

fn closer_text(container: Container) -> &'static str {
    match container {
        Container::Object => "}",
        Container::Array => "]",
    }
}

impl<V: Visitor> Reader<'_, V> {
    pub(super) fn open_bracket(&mut self, mark: u8, length: usize) -> Next {
        let container = if mark == b'{' { Container::Object } else { Container::Array };
        let bracket = self.take_mark(mark, length);
        let doubled =
            self.text[bracket.start..].starts_with(b"{{") && !self.text[bracket.start..].starts_with(b"{{{");
        if doubled {
            let fix = Edit::delete(Span::sized(self.at, 1));
            self.faults.habit(
                Kind::DoubledBraces,
                Span::sized(bracket.start, 2),
                "doubled braces, as in a template",
                [fix],
            );
            self.at += 1;
        }
        self.push(Level { container, doubled, tuple: false }, bracket.start)
    }

    pub(super) fn open_tuple(&mut self) -> Next {
        let bracket = Span::sized(self.at, 1);
        self.faults.habit(
            Kind::PythonLiteral,
            bracket,
            "opens a Python tuple, not a JSON array",
            [Edit::replace(bracket, "[")],
        );
        self.at = bracket.end;
        self.push(Level { container: Container::Array, doubled: false, tuple: true }, bracket.start)
    }

    /// `comma` is the one that a tuple of one item ends with.
    pub(super) fn close_tuple(&mut self, comma: Option<Span>) -> Next {
        if self.close_parenthesis() {
            return Next::Separator;
        }
        let bracket = Span::sized(self.at, 1);
        let fix = comma.map(Edit::delete).into_iter().chain([Edit::replace(bracket, "]")]);
        self.faults.extend_habit(Kind::PythonLiteral, fix);
        self.at = bracket.end;
        self.pop(self.at);
        Next::Separator
    }

    fn push(&mut self, level: Level, at: usize) -> Next {
        self.visitor.open(level.container, at);
        self.open.push(level);
        self.last_value_end = self.at;
        Next::Member { comma: None }
    }

    fn pop(&mut self, end: usize) {
        self.open.pop();
        self.visitor.close(end);
        self.last_value_end = end;
    }

    pub(super) fn open_unwritten_object(&mut self) -> Next {
        let at = self.at;
        self.faults.add(
            Kind::MismatchedBracket,
            Span::at(at),
            "the opening { is missing",
            [Edit::insert(at, "{")],
        );
        self.push(Level { container: Container::Object, doubled: false, tuple: false }, at)
    }

    /// Closes the innermost container where its bracket should have been.
    fn close_unwritten(&mut self, container: Container, culprit: Span) {
        let end = self.last_value_end;
        let phrase = match container {
            Container::Object => "a } is missing before this: an object is still open",
            Container::Array => "a ] is missing before this: an array is still open",
        };
        let fix = Edit::insert(end, closer_text(container));
        self.visitor.aside(Aside::Guess, culprit);
        // A comma that is missing at the same place goes after the bracket.
        if let Some(index @ 1..) = self.faults.add(Kind::MismatchedBracket, culprit, phrase, [fix])
            && self.faults.kept[index - 1].fix == [Edit::insert(end, ",")]
        {
            self.faults.kept.swap(index - 1, index);
        }
        self.pop(end);
    }

    pub(super) fn close_bracket(&mut self, mark: u8, length: usize) -> Next {
        let Some(&Level { container, doubled, .. }) = self.open.last() else { return Next::Separator };
        let bracket = Span::sized(self.at, length);
        if mark != container.closer() {
            self.mismatch(container, mark, bracket);
        } else if self.closes_too_early(bracket) {
            self.discard(bracket, "this } closes the object before its last members");
        } else {
            self.take_mark(mark, length);
            if doubled && self.text.get(self.at) == Some(&b'}') {
                self.faults.extend_habit(Kind::DoubledBraces, [Edit::delete(Span::sized(self.at, 1))]);
                self.at += 1;
            }
            self.pop(self.at);
        }
        Next::Separator
    }

    fn discard(&mut self, bracket: Span, phrase: &'static str) {
        self.visitor.aside(Aside::Guess, bracket);
        self.faults.add(Kind::MismatchedBracket, bracket, phrase, [Edit::delete(bracket)]);
        self.at = bracket.end;
    }

    fn closes_too_early(&mut self, bracket: Span) -> bool {
        if self.open.len() != 1 || self.top() != Some(Container::Object) {
            return false;
        }
        let next = skip_whitespace(self.text, bracket.end);
        let key = skip_whitespace(self.text, next + usize::from(self.text.get(next) == Some(&b',')));
        (peek::is_quoted_key(self.text, key) || super::rest::is_bare_member(self.text, key, key > next))
            && self.closers_ahead(key).is_some_and(|closers| closers.first() == Some(&b'}'))
    }

    fn mismatch(&mut self, container: Container, mark: u8, bracket: Span) {
        let ahead = self.closers_ahead(bracket.end);
        let misfit = |closed| self.misfit(closed, None, ahead.as_deref());
        let if_missing =
            if self.parent().is_some_and(|parent| parent.closer() == mark) { misfit(2) } else { usize::MAX };
        let (if_mistyped, if_spare) = (misfit(1), misfit(0));
        if if_missing <= if_mistyped.min(if_spare) {
            self.close_unwritten(container, bracket);
        } else if if_mistyped <= if_spare {
            let phrase = match container {
                Container::Object => "a ] closes an object, which needs }",
                Container::Array => "a } closes an array, which needs ]",
            };
            self.visitor.aside(Aside::Guess, bracket);
            self.faults.add(
                Kind::MismatchedBracket,
                bracket,
                phrase,
                [Edit::replace(bracket, closer_text(container))],
            );
            self.at = bracket.end;
            self.pop(self.at);
        } else {
            self.discard(bracket, "a closing bracket that nothing opened");
        }
    }

    /// An object or array stands where an object needs a key.
    pub(super) fn container_without_key(&mut self, comma: Option<Span>) -> Next {
        let culprit = Span::sized(self.at, 1);
        if self.parent() == Some(Container::Array)
            && self.text.get(self.last_value_end.wrapping_sub(1)) != Some(&b'{')
        {
            self.close_unwritten(Container::Object, culprit);
            return Next::Member { comma };
        }
        self.faults.habit(Kind::Syntax, culprit, "a value with no key, inside an object", []);
        Next::Value
    }

    /// A key stands in an array: either the array was never closed or an object was never opened.
    pub(super) fn key_in_array(&mut self, comma: Option<Span>) -> Next {
        let ahead = self.closers_ahead(self.at);
        let misfit = |closed, opened| self.misfit(closed, opened, ahead.as_deref());
        if self.parent() == Some(Container::Object) && misfit(1, None) <= misfit(0, Some(b'}')) {
            self.close_unwritten(Container::Array, Span::sized(self.at, 1));
            return Next::Member { comma };
        }
        self.visitor.aside(Aside::Guess, Span::sized(self.at, 1));
        self.open_unwritten_object()
    }

    /// How many brackets would be left unmatched if `closed` levels ended here and `opened` began.
    fn misfit(&self, closed: usize, opened: Option<u8>, ahead: Option<&[u8]>) -> usize {
        let Some(ahead) = ahead else { return 0 };
        let levels = self.open.iter().rev().skip(closed).map(|level| level.container.closer());
        let owed: Vec<u8> = opened.into_iter().chain(levels).take(COMPARED).collect();
        let matched = owed.iter().zip(ahead).take_while(|(owed, found)| owed == found).count();
        owed.len() + ahead.len() - 2 * matched
    }

    /// The closing brackets from `from` that nothing from there on opens. `None` if the horizon
    /// came before any was seen.
    pub(super) fn closers_ahead(&mut self, from: usize) -> Option<Vec<u8>> {
        let limit = self.text.len().min(from + self.horizon());
        let (text, mut at) = (self.text, from);
        let outside = Quotes::starting_at(&text[..limit], from, false).outside();
        let before_end = outside.inspect(|&offset| at = offset).take_while(|&at| !peek::is_end(text, at));
        let closers: Vec<u8> = unopened_closers(text, before_end).take(COMPARED).map(|at| text[at]).collect();
        let at = if closers.len() < COMPARED && !peek::is_end(text, at) { limit } else { at };
        self.look_ahead += at - from;
        (at < limit || limit == self.text.len() || !closers.is_empty()).then_some(closers)
    }
}
