//! The grammar: members, commas and colons.

use super::{Broke, CutIn, Fault, Reader, foreign, is_habit_of_quoting, omissions, peek, rest_of_value};
use crate::finding::{Edit, Kind};
use crate::json::{Aside, Container, Visitor, skip_whitespace, strict};
use crate::source::{Span, char_at};

#[derive(Clone, Copy)]
pub(super) enum Next {
    /// A member or a closing bracket, after an opening bracket or after `comma`.
    Member {
        comma: Option<Span>,
    },
    Value,
    /// A comma or a closing bracket.
    Separator,
}

impl<V: Visitor> Reader<'_, V> {
    pub(super) fn root(&mut self) -> Result<(), Broke> {
        // A valid string may hold what looks like the end of a key, as `"a“: 1"` does.
        let is_key = peek::is_quoted_key(self.text, self.at) && !strict::is_valid(&self.text[self.at..]);
        let mut next = if is_key { self.open_unwritten_object() } else { self.value()? };
        while !self.open.is_empty() {
            next = match next {
                Next::Member { comma } => self.member(comma)?,
                Next::Value => self.value()?,
                Next::Separator => self.separator()?,
            };
        }
        if let Some(rest) = rest_of_value(self.text, Span::new(self.start, self.at)) {
            let phrase = "this bracket ends the value, but more of it follows";
            self.faults.add(Kind::MismatchedBracket, Span::sized(self.at - 1, 1), phrase, []);
            self.visitor.aside(Aside::Junk, rest);
            self.at = rest.end;
        }
        Ok(())
    }

    /// Moves to the next token. If the value cannot go on there, stays put and reports a cut.
    #[inline]
    fn advance(&mut self, inside: CutIn) -> Result<(), Broke> {
        let next = skip_whitespace(self.text, self.at);
        if matches!(
            self.text.get(next),
            Some(b'"' | b',' | b':' | b'{' | b'}' | b'[' | b']' | b'0'..=b'9' | b'a'..=b'z')
        ) {
            self.at = next;
            return Ok(());
        }
        self.advance_past_filler(inside)
    }

    #[cold]
    fn advance_past_filler(&mut self, inside: CutIn) -> Result<(), Broke> {
        let mut end = self.at;
        self.at = skip_whitespace(self.text, self.at);
        while let Some((kind, filler_end)) = peek::filler(self.text, self.at) {
            end = self.note_filler(kind, Span::new(self.at, filler_end));
            self.at = skip_whitespace(self.text, end);
        }
        if peek::is_end(self.text, self.at) {
            self.at = end;
            return Err(Broke::cut(inside));
        }
        Ok(())
    }

    fn note_filler(&mut self, kind: Kind, mut span: Span) -> usize {
        let fix = Edit::delete(span);
        match kind {
            Kind::AnsiEscape => self.faults.habit(kind, span, "a terminal escape sequence", [fix]),
            Kind::Syntax => self.faults.habit(
                kind,
                span,
                "an escape outside any string: this text is still escaped once",
                [fix],
            ),
            Kind::Comment => self.note_comment(span),
            _ => {
                let character = span.of(self.text);
                while self.text[span.end..].starts_with(character) {
                    span.end += character.len();
                }
                let space = if char_at(character, 0).is_some_and(char::is_whitespace) { " " } else { "" };
                self.faults.add(kind, span, "outside a string", [Edit::replace(span, space)]);
            }
        }
        span.end
    }

    /// Consumes the structural character under the reader, which may be a lookalike of `mark`.
    #[inline]
    pub(super) fn take_mark(&mut self, mark: u8, length: usize) -> Span {
        let span = Span::sized(self.at, length);
        if length > 1 {
            let fix = Edit::replace(span, char::from(mark).to_string());
            self.faults.add(Kind::LookalikeCharacter, span, "where JSON needs its ASCII twin", [fix]);
        }
        self.at = span.end;
        span
    }

    pub(super) fn check_restart(&self, inside: CutIn) -> Result<(), Broke> {
        if self.restarts_at(self.at) { Err(Broke { inside, restarted: true }) } else { Ok(()) }
    }

    /// Most of a broken document is valid, and the strict scanner reads that several times faster.
    fn leap_over_valid_container(&mut self) -> bool {
        /// A longer container is entered, so that a fault near its end wastes little.
        const LONGEST: usize = 64 << 10;
        // The root's own bracket may close too early, and a plain key ends a habit of quoting.
        let quotes_oddly = self.faults.habits.iter().any(|habit| is_habit_of_quoting(habit.0));
        if self.at < self.next_leap || self.open.is_empty() || quotes_oddly {
            return false;
        }
        match self.visitor.try_container(&self.text[..self.text.len().min(self.at + LONGEST)], self.at) {
            Ok(end) => {
                (self.at, self.last_value_end) = (end, end);
                true
            }
            Err(stop) => {
                self.next_leap = stop.at;
                false
            }
        }
    }

    fn value(&mut self) -> Result<Next, Broke> {
        self.advance(CutIn::Gap)?;
        self.skip_string_prefix();
        match peek::punctuation(self.text, self.at) {
            Some((b'{' | b'[', 1)) if self.leap_over_valid_container() => {}
            Some((mark @ (b'{' | b'['), length)) => return Ok(self.open_bracket(mark, length)),
            Some((b':', length)) => {
                let colon = self.take_mark(b':', length);
                self.faults.add(Kind::Syntax, colon, "a colon where a value must be", [Edit::delete(colon)]);
                return Ok(Next::Value);
            }
            Some(_) => {
                self.visitor.aside(Aside::MissingValue, Span::at(self.at));
                self.faults.add(Kind::Syntax, Span::at(self.at), "a value is missing here", []);
            }
            None if peek::is_quote(self.text, self.at) => self.string_value()?,
            None if peek::is_tuple(self.text, self.at) => return Ok(self.open_tuple()),
            None if self.open_parenthesis() => return Ok(Next::Value),
            None => self.word_value()?,
        }
        Ok(Next::Separator)
    }

    fn member(&mut self, comma: Option<Span>) -> Result<Next, Broke> {
        let before = self.at;
        self.advance(CutIn::Gap)?;
        let in_object = self.top() == Some(Container::Object);
        if in_object && self.text[self.at] == b'"' {
            return self.key_and_colon();
        }
        match peek::punctuation(self.text, self.at) {
            Some((mark @ (b'}' | b']'), length)) => {
                if let Some(comma) = comma {
                    self.faults.add(
                        Kind::TrailingComma,
                        comma,
                        "a comma with no member after it",
                        [Edit::delete(comma)],
                    );
                }
                let depth = self.open.len();
                let next = self.close_bracket(mark, length);
                // After a spare bracket, the first member is still to come.
                Ok(if comma.is_none() && self.open.len() == depth { Next::Member { comma } } else { next })
            }
            Some((b',', length)) if comma.is_none() && self.key_follows_array(length) => {
                Ok(Next::Member { comma: Some(self.take_mark(b',', length)) })
            }
            Some((mark @ (b',' | b':'), _)) => {
                let length = self.text[self.at..].iter().take_while(|&&byte| byte == mark).count();
                let span = Span::new(
                    self.at,
                    crate::source::char_span(self.text, self.at).end.max(self.at + length),
                );
                let phrase = if mark == b',' {
                    "a comma with no member before it"
                } else {
                    "a colon with no key before it"
                };
                self.faults.add(Kind::Syntax, span, phrase, (mark == b',').then(|| Edit::delete(span)));
                self.at = span.end;
                Ok(if mark == b':' && in_object { Next::Value } else { Next::Member { comma } })
            }
            Some(_) if in_object => {
                self.check_restart(CutIn::Gap)?;
                Ok(self.container_without_key(comma))
            }
            None if self.closes_tuple(self.at) => Ok(self.close_tuple(comma)),
            None if peek::is_omission(self.text, self.at) => Ok(self.ellipsis(comma)),
            None if self.prose_begins(before) => Err(self.cut_back_to(before)),
            None if in_object && self.skip_junk_before_key() => Ok(Next::Member { comma }),
            None if in_object => self.key_and_colon(),
            None if peek::is_quoted_key(self.text, self.at) || self.is_bare_key_in_array() => {
                Ok(self.key_in_array(comma))
            }
            _ => self.value(),
        }
    }

    /// True at the `b` of `{a: [1, b: 2}`, but not at a time or an address such as `12:30` or `db:5432`.
    fn is_bare_key_in_array(&self) -> bool {
        let (text, at) = (self.text, self.at);
        let after_colon =
            || text[at..].iter().position(|&byte| byte == b':').map_or(at, |colon| at + colon + 1);
        !text[at].is_ascii_digit()
            && peek::is_key(text, at)
            && (self.faults.habits.iter().any(|habit| habit.0 == Kind::UnquotedKey)
                || text.get(after_colon()).is_some_and(|byte| b" \"'[{".contains(byte)))
    }

    /// Text right before a quoted key is no key itself, as in `{note "a": 1}`.
    fn skip_junk_before_key(&mut self) -> bool {
        let (text, at) = (self.text, self.at);
        if peek::is_quote(text, at) {
            return false;
        }
        let word = text[at..].iter().take(64).take_while(|byte| !b"\"':=,{}[]\n".contains(byte)).count();
        let junk = Span::sized(at, word).trimmed(text);
        let key = skip_whitespace(text, junk.end);
        let is_junk = !junk.is_empty() && key > junk.end && peek::is_quoted_key(text, key);
        if is_junk {
            self.skip_junk(junk);
        }
        is_junk
    }

    fn skip_junk(&mut self, junk: Span) {
        self.visitor.aside(Aside::Junk, junk);
        let joins = junk.of(self.text).starts_with(b"+ ");
        self.note_junk(junk, if joins { foreign::JOINED } else { "text that belongs to no value" });
        self.at = junk.end;
    }

    /// True at the comma of `"a": [, "b": 1`, where an empty array has lost its bracket.
    fn key_follows_array(&self, comma_length: usize) -> bool {
        (self.top(), self.parent()) == (Some(Container::Array), Some(Container::Object))
            && peek::is_quoted_key(self.text, peek::next_token(self.text, self.at + comma_length))
    }

    /// Notes the dots under the reader, with any remark that belongs to them.
    fn omission(&mut self) -> Span {
        if let Some(end) =
            omissions::words_end(self.text, self.at).filter(|_| !peek::is_ellipsis(self.text, self.at))
        {
            let span = Span::new(self.at, end);
            self.visitor.aside(Aside::Omission, span);
            return span;
        }
        let dots_end = peek::ellipsis_end(self.text, self.at).unwrap_or(self.at + 1);
        // "... 40 more" is one marker; in "... 40]" the number is data.
        let after = skip_whitespace(self.text, dots_end);
        let end = self.bare_end(after);
        let is_remark = !self.text[dots_end..after].contains(&b'\n')
            && !peek::is_quote(self.text, after)
            && !peek::is_mark(self.text, after, b"{[")
            && !peek::is_key(self.text, after)
            && end > after
            && !strict::is_valid(&self.text[after..end]);
        let span = Span::new(self.at, if is_remark { end } else { dots_end });
        self.visitor.aside(Aside::Omission, span);
        span
    }

    fn omission_phrase(&self, marker: Span) -> &'static str {
        if !peek::is_ellipsis(self.text, marker.start) {
            "words stand for items that were left out"
        } else {
            "dots stand for items that were left out"
        }
    }

    fn ellipsis(&mut self, comma: Option<Span>) -> Next {
        let span = self.omission();
        let following = peek::next_token(self.text, span.end);
        let mut fix = vec![Edit::delete(span)];
        self.at = span.end;
        if self.text.get(following) == Some(&b',') && following == skip_whitespace(self.text, span.end) {
            self.at = following + 1;
            fix = vec![Edit::delete(Span::new(span.start, self.at))];
        }
        let closes = peek::is_mark(self.text, peek::next_token(self.text, self.at), b"}]");
        fix.extend(comma.filter(|_| closes).map(Edit::delete));
        self.faults.add(Kind::Ellipsis, span, self.omission_phrase(span), fix);
        Next::Member { comma: comma.filter(|_| !closes) }
    }

    fn key_and_colon(&mut self) -> Result<Next, Broke> {
        self.skip_string_prefix();
        let key = if peek::is_quote(self.text, self.at) { self.quoted_key()? } else { self.bare_key()? };
        self.advance(CutIn::Key(key))?;
        match peek::punctuation(self.text, self.at) {
            Some((b':', length)) => drop(self.take_mark(b':', length)),
            Some((b',' | b'}' | b']', _)) => {
                self.visitor.aside(Aside::LoneKey, key);
                self.faults.habit(Kind::Syntax, key, "a key with no colon and no value", []);
                return Ok(Next::Separator);
            }
            None if self.text[self.at] == b'=' => {
                let sign = Span::sized(self.at, 1 + usize::from(self.text.get(self.at + 1) == Some(&b'>')));
                self.faults.habit(
                    Kind::Syntax,
                    sign,
                    "an equals sign where JSON needs a colon",
                    [Edit::replace(sign, ":")],
                );
                self.at = sign.end;
            }
            _ => {
                self.check_restart(CutIn::Key(key))?;
                let gap = Span::new(key.end, self.at);
                self.faults.add(
                    Kind::Syntax,
                    gap,
                    "a colon is missing after this key",
                    [Edit::insert(key.end, ":")],
                );
            }
        }
        self.visitor.key(key);
        self.advance(CutIn::Key(key))?;
        Ok(Next::Value)
    }

    fn separator(&mut self) -> Result<Next, Broke> {
        let before = self.at;
        self.advance(CutIn::Gap)?;
        let (text, at) = (self.text, self.at);
        match peek::punctuation(text, at) {
            Some((b',', length)) => return Ok(Next::Member { comma: Some(self.take_mark(b',', length)) }),
            Some((mark @ (b'}' | b']'), length)) => return Ok(self.close_bracket(mark, length)),
            None if self.closes_tuple(at) => return Ok(self.close_tuple(None)),
            _ => self.check_restart(CutIn::Gap)?,
        }
        if text[at] == b';' {
            let sign = Span::sized(at, 1);
            self.faults.habit(
                Kind::Syntax,
                sign,
                "a semicolon where JSON needs a comma",
                [Edit::replace(sign, ",")],
            );
            self.at = sign.end;
            return Ok(Next::Member { comma: Some(sign) });
        }
        if peek::is_omission(text, at) {
            // Dots that trail off, as in `[1, 2...]`; any comma after them is the separator.
            let dots = self.omission();
            self.faults.add(Kind::Ellipsis, dots, self.omission_phrase(dots), [Edit::delete(dots)]);
            self.at = dots.end;
            return Ok(Next::Separator);
        }
        if self.prose_begins(before) {
            return Err(self.cut_back_to(before));
        }
        if self.member_begins(at) {
            // A string that lost its quote and its comma at once is one fault.
            let is_unclosed =
                |fault: &&mut Fault| fault.kind == Kind::UnclosedString && fault.span.end == before;
            if let Some(unclosed) = self.faults.kept.last_mut().filter(is_unclosed) {
                unclosed.fix.push(Edit::insert(before, ","));
                return Ok(Next::Member { comma: None });
            }
            let gap = Span::new(before, skip_whitespace(text, before));
            self.faults.add(
                Kind::MissingComma,
                gap,
                "a comma is missing between two members",
                [Edit::insert(before, ",")],
            );
            return Ok(Next::Member { comma: None });
        }
        self.skip_junk(Span::new(at, self.bare_end(crate::source::char_span(text, at).end)));
        Ok(Next::Separator)
    }

    pub(super) fn member_begins(&self, at: usize) -> bool {
        match self.top() {
            Some(Container::Object) => {
                peek::is_quote(self.text, at)
                    || peek::is_key(self.text, at)
                    || (peek::is_mark(self.text, at, b"{") && self.parent() == Some(Container::Array))
            }
            _ => peek::is_value(self.text, at),
        }
    }

    /// True if a new line of words starts under the reader, and nothing later closes the document.
    fn prose_begins(&mut self, before: usize) -> bool {
        let (text, at) = (self.text, self.at);
        if text[at] == b'"' || peek::is_value(text, at) || !text[before..at].contains(&b'\n') {
            return false;
        }
        let after_blank_line = bytecount::count(&text[before..at], b'\n') > 1;
        (after_blank_line || !peek::is_key(text, at))
            && self.closers_ahead(at).is_some_and(|closers| closers.is_empty())
    }

    fn cut_back_to(&mut self, end: usize) -> Broke {
        // A comment between the value and the prose has been noted, so it stays part of the value.
        self.at = peek::trim_back(self.text, end, self.at);
        Broke::cut(CutIn::Gap)
    }
}
