//! The slips that could explain a fault: a bracket, quote or comma that was lost or added.

use super::cost::{Nesting, SLIP, Site, Token, Trial, USUAL};
use super::inner_quotes::{InnerQuotes, stands_alone, unescaped};
use crate::finding::{Edit, Kind};
use crate::json::tolerant::{Fault, peek};
use crate::json::{Container, Quotes, is_whitespace, skip_whitespace, string};
use crate::source::Span;

/// A quote's slip shows within this many tokens, and within two strings.
const NEAR_TOKENS: usize = 24;
/// In a document of more tokens, the indentation says where a bracket's slip can be.
const SMALL: usize = 256;
/// A string that ended too early is tried with this many later quotes as its end.
const LATER_ENDS: usize = 24;
/// What that costs.
const GOES_ON: u32 = 2 * USUAL;

pub struct Slip {
    pub fault: Fault,
    pub cost: u32,
    /// False if it is reason enough to doubt another reading, but never to be taken for the right one.
    pub may_lead: bool,
}

pub fn doubt_phrase(slip: &Fault) -> &'static str {
    match slip.kind {
        Kind::MismatchedBracket => "a bracket is missing or spare, and more than one place fits",
        Kind::MissingComma | Kind::BadNumber => "a comma is missing or spare, and more than one reading fits",
        _ => "a quote is missing, spare or part of the text, and more than one reading fits",
    }
}

/// The slips that could have come to light at `site`, in offsets of the trial's text. Each costs less than `too_dear`.
pub fn around(trial: &Trial, site: Site, too_dear: u32) -> Vec<Slip> {
    let (text, tokens) = (&*trial.edited.text, &trial.tokens);
    let strings_in =
        |quote: u8| tokens.iter().filter(|token| token.span.of(text).first() == Some(&quote)).count();
    let quote = if strings_in(b'\'') > strings_in(b'"') { b'\'' } else { b'"' };
    let mut slips = Slips { text, quote, list: Vec::new() };
    let index = tokens.partition_point(|token| token.span.start <= site.at);
    if site.is_fault {
        slips.of_doubled_quotes();
    }
    // No other slip that can lead is cheaper than a string that goes on.
    if too_dear <= GOES_ON {
        return slips.list;
    }
    if site.is_fault {
        let is_string = |token: &&Token| token.span.of(text).first() == Some(&quote);
        let near = &tokens[index.saturating_sub(NEAR_TOKENS)..index];
        let strings = || near.iter().rev().filter(is_string);
        let start = strings().nth(2).or(near.first()).map_or(0, |token| token.span.start);
        let end = tokens.get(index + 1).map_or(text.len(), |token| token.span.end);
        let window = Span::new(start, end.max(start));
        slips.of_quotes(window, site.is_unpaired.then_some(site.at));
        strings().take(3).for_each(|string| slips.of_early_end(string.span));
        let close = tokens[..index]
            .iter()
            .filter(|token| !token.span.is_empty())
            .nth_back(3)
            .map_or(0, |token| token.span.start);
        slips.of_punctuation(Span::new(close, end.max(close)), site.at);
        // An array of one item may be a spare bracket, and a lone value may have lost its own.
        for nesting in near.iter().rev().take(6).flat_map(|token| token.after) {
            if matches!(text[nesting.start], b'{' | b'[') {
                slips.spare_bracket(nesting.start);
                slips.lost_opener(Container::Array, nesting.start);
            }
        }
    }
    slips.of_far_brackets(trial, index);
    slips.list.sort_by(|a, b| {
        (a.fault.fix[0].span, &a.fault.fix[0].text).cmp(&(b.fault.fix[0].span, &b.fault.fix[0].text))
    });
    slips.list.dedup_by(|a, b| a.fault.fix == b.fault.fix);
    slips.list.retain(|slip| slip.cost < too_dear);
    slips.list
}

struct Slips<'t> {
    text: &'t [u8],
    /// The mark that this writer puts around strings.
    quote: u8,
    list: Vec<Slip>,
}

/// True for what stands between two strings of a valid document.
fn is_structure(byte: u8) -> bool {
    is_whitespace(byte) || byte.is_ascii_digit() || b"{}[],:+-.truefalsnETFNo".contains(&byte)
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)
}

impl Slips<'_> {
    fn add(&mut self, kind: Kind, phrase: &'static str, edit: Edit) -> &mut Slip {
        let fault = Fault::new(kind, edit.span, phrase, [edit]);
        self.list.push(Slip { fault, cost: SLIP, may_lead: true });
        let last = self.list.len() - 1;
        &mut self.list[last]
    }

    /// The last byte before `at` that is not whitespace, and the first from `at`.
    fn neighbours(&self, at: usize) -> (Option<u8>, Option<u8>) {
        let before = self.text[at.saturating_sub(256)..at].trim_ascii_end().last();
        (before.copied(), Span::sized(at, 256).of(self.text).trim_ascii_start().first().copied())
    }

    /// True if nothing but structure lies between `at` and the nearest quote in that direction.
    fn is_outside(&self, at: usize, forwards: bool) -> bool {
        let is_text = |byte: &&u8| !is_structure(**byte);
        let first = match forwards {
            true => self.text[at..].iter().take(64).find(is_text),
            false => self.text[..at].iter().rev().take(64).find(is_text),
        };
        first.is_none_or(|&byte| byte == self.quote)
    }

    fn of_quotes(&mut self, window: Span, unpaired: Option<usize>) {
        const UNCLOSED: &str = "a closing quote is missing here";
        let (text, mark) = (self.text, if self.quote == b'"' { "\"" } else { "'" });
        for at in window.start..window.end {
            let (before, after) = self.neighbours(at);
            let starts_line = || peek::indentation(text, at).is_some();
            if after.is_some_and(|after| b",:]}".contains(&after))
                && self.is_outside(at, true)
                && !starts_line()
            {
                // In `"He said "hi",` one quote may do for the quotation and the string.
                let is_shared = unpaired.is_some_and(|open| {
                    text[..open].ends_with(b" ") && matches!(Span::new(open, at.max(open)).of(text), [_, words @ .., last]
                        if *last == self.quote && words.first().is_some_and(|&first| !b" ,:]}".contains(&first)) && !words.contains(last))
                });
                let slip = self.add(Kind::UnclosedString, UNCLOSED, Edit::insert(at, mark));
                if is_shared {
                    (slip.cost, slip.may_lead) = (USUAL, false);
                }
            }
            let ends_line = || matches!(text[at], b'\r' | b'\n');
            if before.is_some_and(|before| b",:[{".contains(&before))
                && self.is_outside(at, false)
                && !ends_line()
                && text[at..].contains(&self.quote)
            {
                self.add(Kind::Syntax, "an opening quote is missing here", Edit::insert(at, mark));
            }
            if text[at] != self.quote {
                continue;
            }
            let is_escaped = text[..at].ends_with(b"\\") && text.get(at + 1) != Some(&b'\\');
            if !stands_alone(text, at) && !is_escaped {
                self.add(Kind::UnescapedQuote, "a quote too many", Edit::delete(Span::sized(at, 1)));
            }
            if text.get(at + 1).is_some_and(|&next| next == self.quote || b"{[-0123456789tfn".contains(&next))
            {
                self.add(
                    Kind::MissingComma,
                    "a comma is missing between two members",
                    Edit::insert(at + 1, ","),
                );
            }
            // The string before this one may have lost its comma along with its quote.
            let end = peek::trim_back(text, window.start, at);
            if end < at && before != Some(b',') && (starts_line() || peek::is_quoted_key(text, at)) {
                let slip = self.add(Kind::UnclosedString, UNCLOSED, Edit::insert(end, format!("{mark},")));
                slip.cost += if starts_line() { 0 } else { USUAL / 2 };
            }
        }
    }

    /// The string at `token` may go on, with its closing quote as one of its inner ones.
    fn of_early_end(&mut self, token: Span) {
        let text = self.text;
        let later = Span::new(token.end, text.len().min(token.end + (1 << 16)));
        let may_end = |&at: &usize| {
            let next = skip_whitespace(text, at + 1);
            text.get(next).is_some_and(|next| b",]}".contains(next))
                || peek::indentation(text, next).is_some()
        };
        for end in unescaped(text, later, self.quote).filter(may_end).take(LATER_ENDS) {
            let body = Span::new(token.start + 1, end);
            let fix: Vec<Edit> = unescaped(text, body, self.quote).map(|at| Edit::insert(at, "\\")).collect();
            if let Some(first) =
                fix.first().filter(|_| InnerQuotes::of(text, body, self.quote) == InnerQuotes::Text)
            {
                let phrase = "a quote inside a string ends it too early";
                let mut fault =
                    Fault::new(Kind::UnescapedQuote, Span::sized(first.span.start, 1), phrase, []);
                fix[1..].iter().for_each(|edit| fault.recurs_at(Span::sized(edit.span.start, 1)));
                fault.fix = fix;
                self.list.push(Slip { fault, cost: GOES_ON, may_lead: true });
            }
        }
    }

    /// `{""a"":""b""}`, as a field of a CSV file holds it.
    fn of_doubled_quotes(&mut self) {
        let mut quotes = memchr::memchr_iter(b'"', self.text);
        let mut fix = Vec::new();
        while let Some(at) = quotes.next() {
            if quotes.next() != Some(at + 1) {
                return;
            }
            fix.push(Edit::delete(Span::sized(at, 1)));
        }
        if let [first, _, ..] = &fix[..]
            && self.text.get(first.span.end + 1).is_some_and(u8::is_ascii_alphanumeric)
        {
            let fault = Fault::new(
                Kind::Syntax,
                Span::sized(first.span.start, 2),
                "every quote is doubled, as in CSV",
                fix,
            );
            self.list.push(Slip { fault, cost: 0, may_lead: true });
        }
    }

    /// Brackets and commas right at the fault.
    fn of_punctuation(&mut self, window: Span, site: usize) {
        let text = self.text;
        for at in window.start..(window.end + 1).min(text.len()) {
            if at.abs_diff(site) > 16 && !self.is_outside(at, false) && !self.is_outside(at, true) {
                continue;
            }
            let (before, after) = self.neighbours(at);
            let follows_word = at > 0 && is_word(text[at - 1]);
            let parts_word = follows_word && text.get(at + 1).is_some_and(|&next| is_word(next));
            match text[at] {
                b'{' | b'}' | b'[' | b']' => self.spare_bracket(at).may_lead = !parts_word,
                b',' if before == Some(b':') || self.neighbours(at + 1).1 == Some(b':') => {
                    self.add(Kind::Syntax, "a comma too many", Edit::delete(Span::sized(at, 1)));
                }
                b',' if parts_word || before == Some(b'\\') => {
                    self.add(Kind::BadNumber, "a comma too many", Edit::delete(Span::sized(at, 1))).may_lead =
                        false
                }
                byte if follows_word
                    && is_word(byte)
                    && at.abs_diff(site) <= 32
                    && self.is_outside(at, false) =>
                {
                    self.add(
                        Kind::MissingComma,
                        "a comma is missing between two members",
                        Edit::insert(at, ","),
                    )
                    .may_lead = false;
                }
                _ => {}
            }
            for container in [Container::Object, Container::Array] {
                if before.is_none_or(|before| b",:[".contains(&before)) && !is_whitespace(text[at]) {
                    self.lost_opener(container, at);
                }
                if at > 0
                    && !b",: \t\r\n".contains(&text[at - 1])
                    && after.is_some_and(|after| b",]}".contains(&after))
                {
                    self.lost_closer(container, at);
                }
            }
        }
    }

    fn spare_bracket(&mut self, at: usize) -> &mut Slip {
        let phrase = match self.text[at] {
            b'{' | b'[' => "an opening bracket that nothing closes",
            _ => "a closing bracket that nothing opened",
        };
        // An opening bracket that was given a line of its own was meant.
        let has_line = peek::indentation(self.text, at).is_some()
            && matches!(self.text[at..], [b'{' | b'[', b'\r' | b'\n', ..]);
        let slip = self.add(Kind::MismatchedBracket, phrase, Edit::delete(Span::sized(at, 1)));
        slip.cost += if has_line { USUAL } else { 0 };
        slip
    }

    fn lost_opener(&mut self, container: Container, at: usize) {
        let (phrase, bracket) = match container {
            Container::Object => ("the opening { is missing", "{"),
            Container::Array => ("the opening [ is missing", "["),
        };
        self.add(Kind::MismatchedBracket, phrase, Edit::insert(at, bracket));
    }

    fn lost_closer(&mut self, container: Container, at: usize) {
        let (phrase, bracket) = match container {
            Container::Object => ("a } is missing here", "}"),
            Container::Array => ("a ] is missing here", "]"),
        };
        self.add(Kind::MismatchedBracket, phrase, Edit::insert(at, bracket));
    }

    /// A slip among lists in a list, or objects in an object, shows only where the outer one ends.
    fn of_far_brackets(&mut self, trial: &Trial, site: usize) {
        let (text, tokens) = (self.text, &trial.tokens);
        let surplus = [Container::Object, Container::Array]
            .map(|container| surplus_of_openers(text, tokens, container));
        let mut stretches = vec![lines_before(text, tokens, site)];
        for &at in trial.misindented.iter().take(4).filter(|_| tokens.len() > SMALL) {
            let index = tokens.partition_point(|token| token.span.start <= at);
            stretches.push(lines_before(text, tokens, site.min(index + 2)));
        }
        let surplus_of = |container| surplus[usize::from(container == Container::Array)].signum();
        // A slip in a nest that was closed before the fault would have shown there.
        let nests: Vec<usize> = tokens[site.saturating_sub(8)..site]
            .iter()
            .flat_map(|token| Some(token.after?.outermost_like))
            .collect();
        for index in stretches.into_iter().flatten() {
            let Token { span, after } = tokens[index];
            let before = index.checked_sub(1).and_then(|last| tokens[last].after);
            if ![before, after].iter().flatten().any(|nesting| nests.contains(&nesting.outermost_like)) {
                continue;
            }
            let is_spare = match (span.of(text), before, after) {
                (b"{" | b"[", _, Some(own)) => {
                    surplus_of(own.container) > 0 && (own.is_in_its_like || index == 0)
                }
                (b"}" | b"]", Some(own), _) => surplus_of(own.container) < 0 && own.is_in_its_like,
                _ => false,
            };
            if is_spare {
                self.spare_bracket(span.start);
            }
            let Some((Nesting { container, is_in_its_like, .. }, next)) = after.zip(tokens.get(index + 1))
            else {
                continue;
            };
            let may_close = self.neighbours(span.end).1.is_some_and(|next| b",]}".contains(&next))
                || matches!(span.of(text), b"{" | b"[");
            match surplus_of(container) {
                1 if is_in_its_like && may_close => self.lost_closer(container, span.end),
                -1 if container == Container::Array => self.lost_opener(container, next.span.start),
                _ => {}
            }
        }
        if surplus[1] < 0 {
            self.lost_opener(Container::Array, 0);
        }
    }
}

/// How many more of these brackets open than close, outside strings.
fn surplus_of_openers(text: &[u8], tokens: &[Token], container: Container) -> isize {
    let opener = if container == Container::Object { b'{' } else { b'[' };
    let count = |part: &[u8]| {
        bytecount::count(part, opener) as isize - bytecount::count(part, container.closer()) as isize
    };
    let words = tokens.iter().map(|token| token.span.of(text)).filter(|token| token.len() > 1);
    // Text that could not be read may hold both strings and brackets.
    let hidden = |word: &[u8]| match string::opening_quote(word).is_some()
        && !word.ends_with(b"]")
        && !word.ends_with(b"}")
    {
        true => count(word),
        false => count(word) - Quotes::new(word).outside().map(|at| count(&word[at..=at])).sum::<isize>(),
    };
    count(text) - words.map(hidden).sum::<isize>()
}

/// The tokens before `end` that the indentation does not vouch for: those of the last few lines.
fn lines_before(text: &[u8], tokens: &[Token], end: usize) -> std::ops::Range<usize> {
    let is_indented =
        |token: &Token| peek::indentation(text, token.span.start).is_some_and(|indent| indent > 0);
    let start = (0..end).rev().filter(|&index| is_indented(&tokens[index])).nth(3);
    start.filter(|_| tokens.len() > SMALL).unwrap_or(0)..end
}
