//! Words that can be read in two ways wherever they stand: numerals, a `#`, and bare text.

use super::choices::Choices;
use super::escapes;
use crate::finding::{Edit, Kind};
use crate::json::tolerant::{self, Bare, Fault, peek, quoting, read_bare};
use crate::json::{Aside, Container, Scalar, Visitor, number, strict, string};
use crate::source::Span;

/// The choices that the words and strings of `document` leave.
pub fn choices(document: &[u8]) -> Choices {
    let mut words = Words { text: document, ..Words::default() };
    tolerant::read(document, 0, 0, &mut words);
    escapes::settle(document, &words.escaped, words.is_python, &mut words.choices);
    words.choices
}

#[derive(Default)]
struct Words<'t> {
    text: &'t [u8],
    choices: Choices,
    open: Vec<Container>,
    /// The keys and strings that hold a backslash, each with whether it is a key.
    escaped: Vec<(Span, bool)>,
    is_python: bool,
}

impl Words<'_> {
    fn string(&mut self, token: Span, is_key: bool) {
        self.is_python |= self.text[token.start] == b'\'';
        // Had every quote been escaped, that level would have been taken off before.
        if token.of(self.text).starts_with(b"\\\"")
            && memchr::memmem::find(token.of(self.text), b"\\\\").is_some()
        {
            let phrase = "only some quotes are escaped, so this string's text may be escaped once or twice";
            self.choices.leave_open(token, phrase);
        }
        let is_plain = token.of(self.text).ends_with(b"\"") && string::is_plain(self.text, token);
        if !is_plain && memchr::memchr(b'\\', token.of(self.text)).is_some() {
            self.escaped.push((token, is_key));
        }
    }

    fn bare_text(&mut self, span: Span) {
        const NUMERAL: &str = "this is no JSON number, and may be meant as a number or as a string";
        let word = span.of(self.text);
        if is_numeral(word) {
            let meant = str::from_utf8(word).map(number_meant).unwrap_or_default();
            match meant {
                Some(meant) => {
                    let other = Fault::new(
                        Kind::BadNumber,
                        span,
                        "is not a JSON number",
                        [Edit::replace(span, meant)],
                    );
                    self.choices.doubt(other, NUMERAL);
                }
                None => self.choices.leave_open(span, NUMERAL),
            }
        } else if let [b'`', body @ .., b'`'] = word {
            let marks = [span.start, span.end - 1].map(|at| Edit::delete(Span::sized(at, 1)));
            let fix = marks.into_iter().chain(quoting(body, Span::sized(span.start + 1, body.len())));
            let other = Fault::new(Kind::Syntax, span, "backticks, where JSON needs double quotes", fix);
            self.choices.doubt(other, "backticks may be a string's quotes or part of its text");
        } else if self.open.last() == Some(&Container::Object)
            && let Some(gap) = (span.start..span.end)
                .take(256)
                .find(|&at| self.text[at] == b' ' && is_spaced_key(&self.text[..span.end], at + 1))
        {
            let other = Fault::new(
                Kind::MissingComma,
                Span::sized(gap, 1),
                "a comma is missing between two members",
                [Edit::insert(gap, ",")],
            );
            self.choices.doubt(other, "text without quotes holds what may be the next member");
        }
    }
}

/// True at the `b` of `b: 2`.
fn is_spaced_key(text: &[u8], at: usize) -> bool {
    peek::is_key(text, at)
        && text[at..].split(|&byte| byte == b':').nth(1).is_some_and(|value| value.starts_with(b" "))
}

/// True for `1,5`, `0x1F`, `2 * 3` and `5%`, but not for a date, a time, a version or an identifier.
fn is_numeral(word: &[u8]) -> bool {
    let unsigned = &word[word.iter().take_while(|byte| b"+-$(".contains(byte)).count()..];
    if !matches!(unsigned, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
        return false;
    }
    let suffix = unsigned.iter().rev().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let digits = &unsigned[..unsigned.len() - suffix];
    let is_name = !digits.contains(&b' ') && b"-./".iter().any(|&mark| bytecount::count(digits, mark) >= 2);
    matches!(unsigned, [b'0', b'x' | b'X' | b'b' | b'o', ..])
        || (!is_name
            && suffix <= 2
            && digits.iter().all(|byte| byte.is_ascii_digit() || b" ,._'+-*/^%()=eE".contains(byte)))
}

/// The number that a numeral stands for, if there is just one.
fn number_meant(word: &str) -> Option<String> {
    let (sign, digits) = word.strip_prefix('-').map_or(("", word), |digits| ("-", digits));
    let groups: Vec<&str> = digits.split('.').next()?.split([',', '_', ' ', '\'']).collect();
    let plain = match (digits.strip_prefix("0x"), &groups[..]) {
        (Some(hex), _) => u64::from_str_radix(hex, 16).ok()?.to_string(),
        (_, [_]) if digits.bytes().all(|byte| byte == b'0') => "0".into(),
        (_, [_]) => digits.trim_start_matches('0').into(),
        (_, [_, rest @ ..]) if rest.iter().all(|group| group.len() == 3) => {
            digits.replace([',', '_', ' ', '\''], "")
        }
        _ => digits.replace(',', "."),
    };
    Some(format!("{sign}{plain}")).filter(|meant| number::is_valid(meant.as_bytes()))
}

impl Visitor for Words<'_> {
    /// Of valid JSON, only a backslash can be meant in another way.
    fn try_container(&mut self, text: &[u8], start: usize) -> Result<usize, strict::Stop> {
        let end = strict::value(text, start, &mut ())?;
        memchr::memchr(b'\\', &text[start..end]).map_or(Ok(end), |_| strict::value(text, start, self))
    }

    fn open(&mut self, container: Container, _at: usize) {
        self.open.push(container);
    }

    fn close(&mut self, _end: usize) {
        self.open.pop();
    }

    fn key(&mut self, span: Span) {
        self.string(span, true);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        let text = self.text;
        match scalar {
            Scalar::String | Scalar::OpenString => self.string(span, false),
            Scalar::True | Scalar::False | Scalar::Null => {
                self.is_python |= text[span.start].is_ascii_uppercase()
            }
            // `[1 200 300]`
            Scalar::Number if span.len() == 3 && matches!(text[..span.start], [.., b'0'..=b'9', b' ']) => {
                let space = Span::sized(span.start - 1, 1);
                let other = Fault::new(
                    Kind::BadNumber,
                    space,
                    "parts the digits of one number",
                    [Edit::delete(space)],
                );
                self.choices.doubt(other, "a space may part two numbers or the thousands of one");
            }
            Scalar::Number => {}
            // A word that the text ends in may be any number's beginning.
            Scalar::Bare if span.end == text.len() && !self.open.is_empty() => {}
            Scalar::Bare => {
                if matches!(read_bare(span.of(text)), Bare::Text(word) if word.len() == span.len()) {
                    self.string(span, false);
                    self.bare_text(span);
                }
            }
        }
    }

    fn aside(&mut self, aside: Aside, span: Span) {
        let comment = span.of(self.text);
        let is_in_items_place = self.open.last() == Some(&Container::Array)
            || self.text[..peek::trim_back(self.text, 0, span.start)].ends_with(b":");
        if matches!(aside, Aside::Comment | Aside::UnclearComment)
            && is_in_items_place
            && matches!(comment, [b'#', next, ..] if next.is_ascii_alphanumeric())
        {
            let mut fix = Vec::new();
            let mut start = span.start;
            for part in comment.split_inclusive(|byte| b",]}".contains(byte)) {
                let length = part.iter().take_while(|byte| !b",]}".contains(byte)).count();
                let item = Span::sized(start, length).trimmed(self.text);
                if item.of(self.text).starts_with(b"#") {
                    fix.extend(quoting(item.of(self.text), item));
                }
                start += part.len();
            }
            let other = Fault::new(Kind::Syntax, span, "text without quotes, where a value must be", fix);
            self.choices.doubt(other, "a # may begin a comment or a value");
        }
    }
}
