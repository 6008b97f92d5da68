//! Where a string ends when its quotes cannot be trusted.

use memchr::{memchr2, memmem};

use super::{Broke, CutIn, Reader, foreign, is_habit_of_quoting, peek};
use crate::finding::{Edit, Kind};
use crate::json::{Aside, Container, Scalar, Visitor, skip_whitespace, string, unopened_closers};
use crate::source::Span;

/// Marks that may end a string whose own closing quote is nowhere to be found.
const SUBSTITUTE_CLOSERS: [&str; 4] = ["”", "“", "＂", "\\\""];

enum Ending {
    /// The closing quote; an empty span if the writer left it out.
    Quote(Span),
    Restart(usize),
    TextEnds,
}

struct OpeningQuote {
    quote: Span,
    closers: &'static [&'static str],
}

impl<V: Visitor> Reader<'_, V> {
    pub(super) fn string_value(&mut self) -> Result<(), Broke> {
        let start = self.at;
        let ended = match self.well_formed_string().filter(|&end| self.may_follow_value(end)) {
            Some(end) => Ok(end),
            None if self.foreign_string() => return Ok(()),
            None => self.damaged_string(Self::value_ending),
        };
        let (scalar, end) = ended.map_or((Scalar::OpenString, self.at), |end| (Scalar::String, end));
        let span = Span::new(start, end);
        self.visitor.scalar(scalar, span);
        (self.at, self.last_value_end) = (end, end);
        ended.map(drop).map_err(|restarted| Broke { inside: CutIn::String(span), restarted })
    }

    pub(super) fn quoted_key(&mut self) -> Result<Span, Broke> {
        let start = self.at;
        let before_colon = |&end: &usize| self.text.get(skip_whitespace(self.text, end)) == Some(&b':');
        self.at = match self.well_formed_string().filter(before_colon) {
            Some(end) => {
                self.faults.end_habits(is_habit_of_quoting);
                end
            }
            None => self
                .damaged_string(Self::key_ending)
                .map_err(|restarted| Broke { inside: CutIn::Key(Span::new(start, self.at)), restarted })?,
        };
        Ok(Span::new(start, self.at))
    }

    #[inline]
    fn well_formed_string(&self) -> Option<usize> {
        (self.text[self.at] == b'"').then(|| string::scan(self.text, self.at).ok())?
    }

    /// Returns the string's end. If it has none, moves to where it breaks off and says whether the
    /// document restarts there.
    fn damaged_string(&mut self, find_ending: fn(&mut Self, &OpeningQuote) -> Ending) -> Result<usize, bool> {
        let (opener, closers) = string::opening_quote(&self.text[self.at..]).unwrap_or(("\"", &["\""]));
        // Curly quotes are ordinary text inside straight ones, so they are only a last resort there.
        let closers = if opener.is_ascii() { &closers[..1] } else { closers };
        let opening = OpeningQuote { quote: Span::sized(self.at, opener.len()), closers };
        let (end, restarted) = match find_ending(self, &opening) {
            Ending::Quote(closer) => {
                self.check_string(opening.quote, closer.start, Some(closer));
                return Ok(closer.end);
            }
            Ending::Restart(at) => (at, true),
            Ending::TextEnds => {
                let line_ends =
                    self.text.iter().rev().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
                (self.text.len() - line_ends, false)
            }
        };
        self.at = end.max(opening.quote.end);
        self.check_string(opening.quote, self.at, None);
        Err(restarted)
    }

    /// The next of `marks` that starts in `within` and is not escaped.
    fn next_quote(&self, marks: &[&str], within: Span) -> Option<Span> {
        let text = &self.text[..within.end.min(self.text.len())];
        let mut at = within.start;
        while at < text.len() {
            if let [mark] = marks {
                at += memchr2(mark.as_bytes()[0], b'\\', &text[at..])?;
            }
            if let Some(mark) = marks
                .iter()
                .find(|mark| mark.as_bytes()[0] == text[at] && self.text[at..].starts_with(mark.as_bytes()))
            {
                return Some(Span::sized(at, mark.len()));
            }
            at += match text[at..] {
                // Between escaped quotes, an inner quote or backslash is escaped twice.
                [b'\\', b'\\', b'\\', b'"' | b'\\', ..] if marks == ["\\\""] => 4,
                [b'\\', ..] => 2,
                _ => 1,
            };
        }
        None
    }

    fn first_quote(&self, opening: &OpeningQuote) -> Option<Span> {
        self.next_quote(opening.closers, Span::new(opening.quote.end, self.text.len()))
    }

    /// Where the document begins again, if `quote` is the first quote of that second attempt.
    fn restart_before(&self, opening: &OpeningQuote, quote: Span) -> Option<Ending> {
        let lead = self.text[self.start..]
            .iter()
            .take(24)
            .position(|&byte| byte == b'"')
            .filter(|&lead| lead > 0)?;
        let bracket = peek::trim_back(self.text, opening.quote.end, quote.start) - 1;
        let mut starts = [quote.start.saturating_sub(lead), bracket].into_iter();
        let at = starts.find(|&at| at >= opening.quote.end && self.restarts_at(at))?;
        // The fence that opens the second attempt is no part of the first.
        let before = self.text[opening.quote.end..at].trim_ascii_end();
        let line = memchr::memrchr(b'\n', before).map(|newline| opening.quote.end + newline);
        Some(Ending::Restart(
            line.filter(|&line| peek::is_end(self.text, skip_whitespace(self.text, line))).unwrap_or(at),
        ))
    }

    fn key_ending(&mut self, opening: &OpeningQuote) -> Ending {
        let text = self.text;
        let before_colon = |quote: &Span| peek::is_mark(text, peek::next_token(text, quote.end), b":");
        let first = self.first_quote(opening);
        if let Some(quote) = first.filter(before_colon) {
            return Ending::Quote(quote);
        }
        if let Some(restart) = first.and_then(|quote| self.restart_before(opening, quote)) {
            return restart;
        }
        let body = Span::new(opening.quote.end, first.map_or(text.len(), |quote| quote.start));
        if let Some(quote) = self.next_quote(&["”", "“", "’", "'", "\""], body).filter(before_colon) {
            return Ending::Quote(quote);
        }
        let Some(first) = first else { return Ending::TextEnds };
        let cut_after_key = peek::is_end(text, skip_whitespace(text, first.end));
        let colon = body.of(text).iter().position(|&byte| byte == b':').map(|at| body.start + at);
        if let Some(colon) = colon.filter(|_| !cut_after_key) {
            let escaped = 2 * usize::from(text[body.start..colon].ends_with(b"\\\""));
            return Ending::Quote(Span::new(colon - escaped, colon));
        }
        // Quotes inside a key, as in "the "best" one": take the one that its colon follows.
        let line = Span::sized(
            first.end,
            text[first.end..].iter().take(128).take_while(|byte| !b"\n,:{}[]".contains(byte)).count(),
        );
        let later = std::iter::successors(Some(first), |quote| {
            self.next_quote(opening.closers, Span::new(quote.end.min(line.end), line.end))
        });
        Ending::Quote(later.last().filter(before_colon).unwrap_or(first))
    }

    fn value_ending(&mut self, opening: &OpeningQuote) -> Ending {
        let first = self.first_quote(opening);
        let is_before_long_comment = |end: usize| {
            let comma = usize::from(self.text.get(end) == Some(&b','));
            peek::is_long_comment(self.text, skip_whitespace(self.text, end + comma))
        };
        if let Some(first) =
            first.filter(|first| self.may_follow_value(first.end) || is_before_long_comment(first.end))
        {
            return Ending::Quote(first);
        }
        let body = Span::new(opening.quote.end, first.map_or(self.text.len(), |first| first.start));
        let unclosed = self.last_line_before_closers(body).map(Span::at);
        let Some(first) = first.filter(|_| unclosed.is_none()) else {
            return self.substitute_closer(body).or(unclosed).map_or(Ending::TextEnds, Ending::Quote);
        };
        if let Some(restart) = self.restart_before(opening, first) {
            return restart;
        }
        let limit = self.text.len().min(first.end + self.horizon());
        let (ending, reached) = self.search_past_inner_quotes(opening, first, limit);
        self.look_ahead += reached - first.start;
        ending.unwrap_or_else(|| {
            let nothing_closes = limit == self.text.len()
                && self.closers_ahead(first.end).is_some_and(|closers| closers.is_empty());
            let junk_follows = !self.opens_quotation(first) && self.text[first.end..limit].contains(&b'\n');
            if nothing_closes && !junk_follows && !self.text[first.end..].trim_ascii_end().ends_with(b"}") {
                Ending::TextEnds
            } else {
                Ending::Quote(first)
            }
        })
    }

    /// The end of the text in `body` after which the document closes, on lines of its own: the last
    /// string of an indented document lost its quote. Code that is cut after a `}` has opened it, too.
    fn last_line_before_closers(&self, body: Span) -> Option<usize> {
        let text = &self.text[..body.end];
        let first = unopened_closers(text, body.start..body.end).next()?;
        let mut end = first;
        for level in self.open.iter().rev() {
            end = skip_whitespace(text, end);
            end += text.get(end).filter(|&&closer| closer == level.container.closer()).map(|_| 1)?;
        }
        let next = skip_whitespace(text, end);
        let stands_alone = peek::indentation(text, first).is_some()
            && peek::indentation(text, skip_whitespace(text, self.start + 1)).is_some()
            && (peek::is_end(self.text, next) || (next < body.end && text[end..next].contains(&b'\n')));
        stands_alone.then(|| peek::trim_back(text, body.start, first))
    }

    /// Finds the real closer, given that `first` is not one. Inner quotes mostly come in pairs, so a
    /// quote that ends a quotation is taken only if no better one follows. Also says how far it looked.
    fn search_past_inner_quotes(
        &self,
        opening: &OpeningQuote,
        first: Span,
        limit: usize,
    ) -> (Option<Ending>, usize) {
        let text = self.text;
        let (mut quote, mut previous) = (first, opening.quote);
        let (mut in_quotation, mut open_braces, mut second_best) = (false, 0, None);
        loop {
            let between = &text[previous.end..quote.start];
            open_braces +=
                bytecount::count(between, b'{') as isize - bytecount::count(between, b'}') as isize;
            if let Some(restart) = self.restart_before(opening, quote).filter(|_| second_best.is_none()) {
                return (Some(restart), quote.end);
            }
            let closes = quote != first && self.may_follow_value(quote.end);
            let boundary = self.member_boundary(previous, quote, open_braces);
            if in_quotation && boundary.is_none() {
                second_best = second_best.or(closes.then_some(quote));
                in_quotation = false;
            } else if closes && !in_quotation {
                return (Some(Ending::Quote(quote)), quote.end);
            } else if let Some(end) = boundary {
                let unpaired = (previous != opening.quote && !self.opens_quotation(previous))
                    .then_some(previous)
                    .filter(|&quote| quote == first);
                let substitute = || self.substitute_closer(Span::new(previous.end, end));
                let closer = second_best.or(unpaired).or_else(substitute).unwrap_or(Span::at(end));
                return (Some(Ending::Quote(closer)), quote.end);
            } else {
                in_quotation = self.opens_quotation(quote);
            }
            previous = quote;
            match self.next_quote(opening.closers, Span::new(quote.end.min(limit), limit)) {
                Some(next) => quote = next,
                None => return (second_best.map(Ending::Quote), limit.max(quote.end)),
            }
        }
    }

    /// If `quote` opens the document's next key, the end of the text that comes before that member.
    fn member_boundary(&self, previous: Span, quote: Span, open_braces: isize) -> Option<usize> {
        let between = &self.text[previous.end..quote.start];
        let tail = between.iter().rev().take_while(|byte| b" \t\r\n,{}[]".contains(byte)).count();
        let separator = &between[between.len() - tail..];
        let own_braces =
            bytecount::count(separator, b'{') as isize - bytecount::count(separator, b'}') as isize;
        // The `}` of `\boxed{9}` closes what the string opened, so it is text.
        let owed = (open_braces - own_braces).max(0) as usize;
        let opened = |bracket| bytecount::count(&between[..between.len() - tail], bracket);
        let owed = owed + opened(b'[').saturating_sub(opened(b']'));
        let first_line = separator.iter().take_while(|byte| !b",\n".contains(byte));
        let own_closers = first_line.enumerate().filter(|(_, byte)| b"}]".contains(byte)).take(owed);
        let (kept, closed) =
            own_closers.fold((0, 0), |(_, closed), (at, &byte)| (at + 1, closed + isize::from(byte == b'}')));
        let is_boundary = open_braces - own_braces - closed <= 0
            && (separator.contains(&b',') || (separator.contains(&b'\n') && !separator.contains(&b'{')))
            && peek::is_quoted_key(self.text, quote.start);
        is_boundary.then_some(quote.start - tail + kept)
    }

    fn opens_quotation(&self, quote: Span) -> bool {
        let before = self.text[quote.start - 1];
        let after = self.text.get(quote.end).copied().unwrap_or(b' ');
        b" \n\t([{=:\"".contains(&before) && !after.is_ascii_whitespace()
            || (!before.is_ascii() && !after.is_ascii())
    }

    fn substitute_closer(&self, within: Span) -> Option<Span> {
        let end =
            within.start + within.of(self.text).iter().rposition(|byte| !b" \t\r\n,}]`".contains(byte))? + 1;
        let mark =
            SUBSTITUTE_CLOSERS.iter().find(|mark| self.text[within.start..end].ends_with(mark.as_bytes()))?;
        let next = skip_whitespace(self.text, end);
        let closes = self.top().is_some_and(|top| self.text.get(next) == Some(&top.closer()))
            || (within.end < self.text.len() && self.text.get(next) == Some(&b','));
        // A cut string may end in the same marks, so they need support: a Windows path, or no partner.
        let before = &self.text[within.start..end - mark.len()];
        let supported = match *mark {
            "\\\"" => {
                let is_followed = within.end < self.text.len();
                (is_followed || before.get(1) == Some(&b':'))
                    && bytecount::count(before, b'"').is_multiple_of(2)
            }
            _ => memmem::find_iter(before, "“").count() <= memmem::find_iter(before, "”").count(),
        };
        (closes && supported).then(|| Span::new(end - mark.len(), end))
    }

    /// True if what stands after `end` can follow a finished value.
    pub(super) fn may_follow_value(&self, end: usize) -> bool {
        let text = self.text;
        let Some(top) = self.top() else { return true };
        if matches!(text[end..], [b'}' | b']', ..] | [b',', b'"' | b'\n', ..] | [b',', b' ', b'"', ..]) {
            return true;
        }
        // `"#fff"` and `"//host"` quoted inside a string are no comments.
        if matches!(text[end..], [b'#' | b'/' | b'\\', next, ..] if !matches!((text[end], next), (b'/', b'*') | (b'\\', b'n')))
        {
            return text[end..].starts_with(b"// ");
        }
        let next = peek::next_token(text, end);
        match peek::punctuation(text, next) {
            Some((b'}' | b']', _)) => true,
            Some((b',', length)) => {
                let member = peek::next_token(text, next + length);
                self.member_begins(member)
                    || self.closes_tuple(member)
                    || peek::is_tuple(text, member)
                    || (top == Container::Array
                        && peek::parenthesised(text, member).is_some()
                        && peek::is_value(text, member + 1))
                    || peek::is_end(text, member)
                    || peek::punctuation(text, member).is_some()
                    || peek::is_omission(text, member)
                    || (top == Container::Array
                        && (foreign::is_stand_in(text, member) || peek::is_word_before_string(text, member)))
                    || text[next..member].contains(&b'\n')
                    || (top == Container::Object
                        && text.len() - member < 64
                        && text[member..].trim_ascii_end().iter().all(u8::is_ascii_alphanumeric))
            }
            _ if self.closes_tuple(next) || peek::is_end(text, next) || text[end..next].contains(&b'\n') => {
                true
            }
            _ if text[next] == b';' => peek::is_key(text, skip_whitespace(text, next + 1)),
            _ if top == Container::Object => {
                peek::is_quoted_key(text, next) || (next > end && peek::is_key(text, next))
            }
            _ => next > end && peek::is_value(text, next),
        }
    }

    /// Notes what is wrong with a string's quotes, and then with its body.
    fn check_string(&mut self, opener: Span, body_end: usize, closer: Option<Span>) {
        let mark = opener.of(self.text);
        let straighten = |quote: Span| Edit::replace(quote, "\"");
        let quoting = match mark {
            b"\"" => None,
            b"'" => Some((Kind::SingleQuotes, "single quotes, where JSON needs double")),
            b"\\\"" => {
                Some((Kind::Syntax, "escaped quotes outside any string: this text is still escaped once"))
            }
            _ => Some((Kind::SmartQuotes, "where JSON needs a straight double quote")),
        };
        if let Some((kind, phrase)) = quoting {
            let written = closer.filter(|closer| !closer.is_empty());
            self.faults.habit(kind, opener, phrase, [opener].into_iter().chain(written).map(straighten));
        }
        self.check_body(Span::new(opener.end, body_end), closer.is_some(), quoting.map(|(kind, _)| kind));
        if let Some(unwritten) = closer.filter(|closer| closer.is_empty()) {
            self.visitor.aside(Aside::Guess, unwritten);
        }
        let Some(closer) = closer.filter(|closer| quoting.is_none() || closer.is_empty()) else { return };
        match closer.of(self.text) {
            b"\"" => {}
            b"" => drop(self.faults.add(
                Kind::UnclosedString,
                closer,
                "a closing quote is missing here",
                [straighten(closer)],
            )),
            b"\\\"" => drop(self.faults.add(
                Kind::InvalidEscape,
                closer,
                "escapes what should be the closing quote",
                [Edit::insert(closer.start, "\\")],
            )),
            b"'" => drop(self.faults.add(
                Kind::SingleQuotes,
                closer,
                "a single quote closes a double-quoted string",
                [straighten(closer)],
            )),
            _ => self.faults.habit(
                Kind::SmartQuotes,
                closer,
                "where JSON needs a straight double quote",
                [straighten(closer)],
            ),
        }
    }
}
