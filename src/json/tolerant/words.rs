//! Numbers, keywords and whatever else stands without quotes.

use super::{Broke, CutIn, Reader, foreign, peek};
use crate::finding::{Edit, Kind};
use crate::json::strict::{self, Expected};
use crate::json::{Container, Scalar, Visitor, number, skip_whitespace, string};
use crate::source::{Span, char_span};

const KEYWORDS: [(&str, &str, Scalar); 3] =
    [("true", "True", Scalar::True), ("false", "False", Scalar::False), ("null", "None", Scalar::Null)];

impl<V: Visitor> Reader<'_, V> {
    pub(super) fn word_value(&mut self) -> Result<(), Broke> {
        let start = self.at;
        let (scalar, end) = match strict::scalar(self.text, start, Expected::Value) {
            Ok((scalar, end)) if self.value_ends_at(end) => (scalar, end),
            _ => {
                let end = self.bare_value_end(start);
                (self.judge_word(Span::new(start, end)), end)
            }
        };
        let span = Span::new(start, end);
        self.visitor.scalar(scalar, span);
        (self.at, self.last_value_end) = (end, end);
        if (!self.open.is_empty() || scalar == Scalar::Bare) && self.touches_end(end) {
            return Err(Broke::cut(CutIn::Word(span)));
        }
        if scalar == Scalar::Bare && is_beginning_of_scalar(span.of(self.text)) {
            self.check_restart(CutIn::Word(span))?;
        }
        Ok(())
    }

    /// A final newline does not finish a word: whatever saved the text may have added it.
    fn touches_end(&self, end: usize) -> bool {
        matches!(self.text.get(end), None | Some(b'\r' | b'\n' | b'`' | b'<'))
            && peek::is_end(self.text, skip_whitespace(self.text, end))
    }

    /// True if a well-formed number or keyword that ends at `end` is the whole value.
    fn value_ends_at(&self, end: usize) -> bool {
        let text = self.text;
        let next = skip_whitespace(text, end);
        match text.get(next) {
            Some(b',') => !self.is_comma_in_number(next),
            None | Some(b'}' | b']' | b';' | b'"') => true,
            _ => {
                self.open.is_empty()
                    || self.closes_tuple(next)
                    || text[end..next].contains(&b'\n')
                    || peek::is_end(text, next)
                    || peek::filler(&text[..text.len().min(next + 64)], next).is_some_and(|(kind, after)| {
                        kind != Kind::InvisibleCharacter || !text.get(after).is_some_and(u8::is_ascii_digit)
                    })
                    || peek::is_mark(text, next, b",}]{[")
                    || peek::is_omission(text, next)
                    || (next > end && self.member_begins(next))
            }
        }
    }

    /// In an object, the comma of `1,5` or `1,000` cannot be a separator, since no key follows.
    fn is_comma_in_number(&self, comma: usize) -> bool {
        self.text.get(comma + 1).is_some_and(u8::is_ascii_digit)
            && self.text[comma - 1].is_ascii_digit()
            && self.top() == Some(Container::Object)
            && !peek::is_key(self.text, comma + 1)
    }

    fn bare_value_end(&self, start: usize) -> usize {
        let word = self.text[start..].iter().take(6).take_while(|byte| byte.is_ascii_alphabetic()).count();
        let is_python =
            KEYWORDS.iter().any(|(_, python, _)| python.as_bytes() == &self.text[start..start + word]);
        if is_python && self.value_ends_at(start + word) {
            return start + word;
        }
        let mut end = self.bare_end(start).max(char_span(self.text, start).end);
        while self.text.get(end) == Some(&b',') && self.is_comma_in_number(end) {
            end = self.bare_end(end + 1);
        }
        end
    }

    /// Bare text runs to the next delimiter, line end, comment or quoted key.
    pub(super) fn bare_end(&self, start: usize) -> usize {
        let text = self.text;
        let mut at = start;
        while let Some(&byte) = text.get(at) {
            let after_space = at > 0 && text[at - 1] == b' ';
            let stops = match byte {
                b',' | b'}' | b']' | b'\n' | b'\r' | 0x1b => true,
                b')' => self.closes_tuple(at),
                b'/' => after_space && matches!(text.get(at + 1), Some(b'/' | b'*')),
                b'#' => after_space && text.get(at + 1) == Some(&b' '),
                b'"' | b'\'' => after_space && peek::is_quoted_key(text, at),
                b'`' | b'<' => peek::is_end(text, at),
                b'{' | b'[' if self.restarts_at(at) => true,
                b'(' | b'{' | b'[' => match peek::group_end(text, at) {
                    Some(end) => {
                        at = end;
                        continue;
                    }
                    None => byte != b'(',
                },
                0x80.. => peek::is_mark(text, at, b",}]"),
                _ => false,
            };
            if stops {
                break;
            }
            at += 1;
        }
        peek::trim_back(text, start, at)
    }

    /// Notes what is wrong with an unquoted value, and says what it stands for.
    fn judge_word(&mut self, span: Span) -> Scalar {
        let word = span.of(self.text);
        if let Ok((scalar, end)) = strict::scalar(word, 0, Expected::Value)
            && end == word.len()
        {
            return scalar;
        }
        for (json, python, scalar) in KEYWORDS {
            if word == python.as_bytes() {
                self.faults.add(
                    Kind::PythonLiteral,
                    span,
                    "is Python, not JSON",
                    [Edit::replace(span, json)],
                );
                return scalar;
            }
            if word.eq_ignore_ascii_case(json.as_bytes()) {
                self.faults.add(
                    Kind::Syntax,
                    span,
                    "a keyword must be in lower case",
                    [Edit::replace(span, json)],
                );
                return scalar;
            }
        }
        let cut_short = self.touches_end(span.end) || self.restarts_at(span.end);
        match foreign::stand_in(word) {
            _ if cut_short && is_beginning_of_scalar(word) => {}
            Some(phrase) if !cut_short => self.faults.habit(Kind::Syntax, span, phrase, []),
            _ => self.note_bad_word(span),
        }
        Scalar::Bare
    }

    fn note_bad_word(&mut self, span: Span) {
        let word = span.of(self.text);
        let unsigned = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
        if is_non_finite(word) {
            self.faults.add(Kind::NonFiniteNumber, span, "is not a JSON number", quoting(word, span));
        } else if peek::is_omission(word, 0) {
            let phrase = if !peek::is_ellipsis(word, 0) {
                "words stand for a value that was left out"
            } else {
                "dots stand for a value that was left out"
            };
            self.faults.add(Kind::Ellipsis, span, phrase, []);
        } else if let Some(start) = foreign::grouped_number_start(self.text, span.start) {
            let phrase = "is one number with a comma in it, or two numbers, and JSON in neither case";
            self.faults.add(Kind::BadNumber, Span::new(start, span.end), phrase, []);
        } else if let Some((kind, culprit, meant)) = disguised_scalar(word) {
            let phrase = if kind == Kind::InvisibleCharacter {
                "outside a string"
            } else {
                "where JSON needs its ASCII twin"
            };
            self.faults.add(kind, culprit.shifted(span.start), phrase, [Edit::replace(span, meant)]);
        } else if str::from_utf8(word).is_err() {
            self.note_junk(span, "");
        } else if without_closing_quote(word).is_some() {
            self.faults.add(
                Kind::Syntax,
                span,
                "a string with no opening quote",
                [Edit::insert(span.start, "\"")],
            );
        } else if matches!(unsigned, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] | []) {
            let fix = respelled_number(word)
                .map_or_else(|| quoting(word, span), |meant| vec![Edit::replace(span, meant)]);
            self.faults.add(Kind::BadNumber, span, "is not a JSON number", fix);
        } else if word == b"undefined" || word.contains(&b'(') {
            self.faults.add(Kind::Syntax, span, "code, not a JSON value", []);
        } else {
            self.faults.habit(
                Kind::Syntax,
                span,
                "text without quotes, where a value must be",
                quoting(word, span),
            );
        }
    }

    /// Blames the first invalid byte in `span` if there is one, and else all of it.
    pub(super) fn note_junk(&mut self, span: Span, phrase: &'static str) {
        match str::from_utf8(span.of(self.text)) {
            Ok(_) => self.faults.add(Kind::Syntax, span, phrase, []),
            Err(error) => self.faults.add(
                Kind::InvalidUtf8,
                Span::sized(span.start + error.valid_up_to(), 1),
                "outside a string",
                [],
            ),
        };
    }

    pub(super) fn bare_key(&mut self) -> Result<Span, Broke> {
        let (text, start) = (self.text, self.at);
        let mut end = char_span(text, start).end;
        while !peek::is_end(text, end)
            && peek::punctuation(text, end).is_none()
            && !matches!(text[end], b'\n' | b'=' | 0x1b)
        {
            end += 1;
        }
        let key = Span::new(start, peek::trim_back(text, start + 1, end));
        self.at = key.end;
        if self.touches_end(key.end) {
            return Err(Broke::cut(CutIn::Key(key)));
        }
        let word = key.of(text);
        if str::from_utf8(word).is_err() {
            self.note_junk(key, "");
        } else if let Some(name) = word.strip_suffix(b"\"").filter(|name| !name.contains(&b'"')) {
            self.faults.add(
                Kind::UnquotedKey,
                key,
                "a key with no opening quote",
                [Edit::insert(start, "\"")],
            );
            return Ok(Span::sized(start, name.len()));
        } else if !peek::is_mark(text, skip_whitespace(text, end), b",}]") {
            self.faults.habit(Kind::UnquotedKey, key, "a key without quotes", quoting(word, key));
        }
        Ok(key)
    }
}

/// What a [`Scalar::Bare`] word stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bare<'t> {
    /// A number or keyword, with its JSON spelling.
    Misspelled(String),
    /// The body of a string.
    Text(&'t [u8]),
    /// A value that JSON does not have, such as `NaN`.
    Foreign,
    Omission,
}

pub fn read_bare(word: &[u8]) -> Bare<'_> {
    if let Some(body) = foreign::triple_quoted_body(word) {
        return Bare::Text(body);
    }
    // What else is bare and yet begins with a quote is code, such as strings joined by `+`.
    if is_non_finite(word) || word == b"undefined" || matches!(word, [b'"' | b'\'', ..]) {
        return Bare::Foreign;
    }
    if peek::is_omission(word, 0) {
        return Bare::Omission;
    }
    match disguised_scalar(word).map(|(_, _, meant)| meant).or_else(|| respelled_number(word)) {
        Some(meant) => Bare::Misspelled(meant),
        None => Bare::Text(without_closing_quote(word).unwrap_or(word)),
    }
}

fn is_non_finite(word: &[u8]) -> bool {
    let unsigned = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
    ["nan", "inf", "infinity"].iter().any(|name| unsigned.eq_ignore_ascii_case(name.as_bytes()))
}

/// The body of a string that has its closing quote but no opening one.
fn without_closing_quote(word: &[u8]) -> Option<&[u8]> {
    word.strip_suffix(b"\"").filter(|body| !body.contains(&b'"'))
}

fn is_beginning_of_scalar(word: &[u8]) -> bool {
    KEYWORDS
        .iter()
        .any(|(json, python, _)| json.as_bytes().starts_with(word) || python.as_bytes().starts_with(word))
        || number::scan(word, 0).is_err_and(|stop| stop.at == word.len())
}

/// Edits that make a string of the bare `word` under `span`. Valid escapes in it stay escapes.
pub fn quoting(word: &[u8], span: Span) -> Vec<Edit> {
    let mut edits = vec![Edit::insert(span.start, "\"")];
    let mut at = 0;
    while let Some(&byte) = word.get(at) {
        match (byte, (byte == b'\\').then(|| string::escape(word, at))) {
            (_, Some(Ok((_, end)))) => at = end - 1,
            (b'"' | b'\\', _) => edits.push(Edit::insert(span.start + at, "\\")),
            (..0x20, _) => edits.push(super::string_body::escaping(byte, span.start + at)),
            _ => {}
        }
        at += 1;
    }
    edits.push(Edit::insert(span.end, "\""));
    edits
}

/// `+1`, `.5` and `1.` have one clear value. `007` and `1,5` do not: the spelling may be the data.
fn respelled_number(word: &[u8]) -> Option<String> {
    let word = str::from_utf8(word).ok()?;
    let (sign, digits) =
        word.strip_prefix('-').map_or(("", word.trim_start_matches('+')), |digits| ("-", digits));
    let zero = if digits.starts_with('.') { "0" } else { "" };
    let digits = digits.strip_suffix('.').unwrap_or(digits).replace(".e", "e").replace(".E", "E");
    Some(format!("{sign}{zero}{digits}")).filter(|meant| number::is_valid(meant.as_bytes()))
}

/// A number or keyword spoiled only by invisible or lookalike characters: the first one, and the word meant.
fn disguised_scalar(word: &[u8]) -> Option<(Kind, Span, String)> {
    let (mut culprit, mut meant) = (None, String::new());
    for (at, character) in str::from_utf8(word).ok().filter(|word| word.len() < 256)?.char_indices() {
        let twin = peek::ascii_lookalike(character);
        let kind = match twin {
            Some(_) => Some(Kind::LookalikeCharacter),
            None => crate::source::visible::is_invisible(character).then_some(Kind::InvisibleCharacter),
        };
        culprit = culprit.or(kind.map(|kind| (kind, Span::sized(at, character.len_utf8()))));
        meant.extend(if kind.is_some() { twin.map(char::from) } else { Some(character) });
    }
    let (kind, span) = culprit?;
    strict::is_valid(meant.as_bytes()).then_some((kind, span, meant))
}
