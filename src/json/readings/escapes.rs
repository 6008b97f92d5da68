//! What each backslash of a broken document means, going by the writer's other backslashes.

use super::choices::Choices;
use crate::finding::{Edit, Kind};
use crate::json::tolerant::{self, Fault};
use crate::json::{strict, string};
use crate::source::Span;

/// LaTeX commands that begin with `\n`, `\r` or `\t`, and are no escape followed by a word.
const LATEX: &[&str] = &[
    "natural",
    "ncong",
    "nearrow",
    "nwarrow",
    "nleftarrow",
    "nrightarrow",
    "nLeftarrow",
    "nRightarrow",
    "nsim",
    "nsupseteq",
    "rVert",
    "rbrack",
    "nabla",
    "neq",
    "notin",
    "nleq",
    "ngeq",
    "nmid",
    "nless",
    "ngtr",
    "newline",
    "nonumber",
    "nolimits",
    "nparallel",
    "nsubseteq",
    "rangle",
    "rho",
    "rightarrow",
    "rightleftharpoons",
    "rceil",
    "rfloor",
    "rvert",
    "rbrace",
    "tau",
    "tbinom",
    "tfrac",
    "therefore",
    "theta",
    "tilde",
    "times",
    "textbf",
    "textit",
    "textrm",
    "texttt",
    "textsf",
    "textstyle",
    "triangle",
    "triangleq",
];
/// These are commands only for a writer who leaves LaTeX unescaped: `\top` may be a tab and `op`.
const SHORT_LATEX: [&str; 15] =
    ["ne", "neg", "ni", "not", "nu", "right", "rm", "root", "tag", "tan", "tanh", "text", "to", "top", "tt"];

/// Words that begin a line of a sentence, so that `\nand` is no command.
const LINE_OPENERS: &[&str] = &[
    "and", "or", "so", "but", "the", "then", "thus", "hence", "where", "which", "with", "for", "if", "is",
    "to", "we",
];

enum Meant {
    /// What the tolerant reader makes of it: an escape if it is valid, and else a backslash.
    AsRead,
    /// A backslash, although it begins a valid escape.
    Literal,
    /// Either of those.
    MaybeLiteral,
    /// Another language's escape of this length, and its JSON spelling.
    Foreign(usize, String),
    MaybeForeign(usize, String),
}

/// The offset of each backslash that begins an escape, valid or not.
fn backslashes(text: &[u8], token: Span) -> impl Iterator<Item = usize> {
    let mut at = token.start;
    std::iter::from_fn(move || {
        at += memchr::memchr(b'\\', text.get(at..token.end)?)? + 2;
        Some(at - 2)
    })
}

fn letters_after(text: &[u8], backslash: usize) -> &[u8] {
    let rest = &text[backslash + 1..];
    &rest[..rest.iter().take(32).take_while(|byte| byte.is_ascii_alphabetic()).count()]
}

fn is_among(names: &[&str], word: &[u8]) -> bool {
    names.iter().any(|name| name.as_bytes() == word)
}

fn follows_drive(text: &[u8], at: usize) -> bool {
    matches!(text[..at], [.., before, b'C'..=b'Z' | b'c'..=b'e', b':'] if !before.is_ascii_alphanumeric())
}

/// True between the dollars of `$x \to 0$`, and not between those of `$5 or $10` or `${A}\ni=${B}`. Nor
/// where the formula has other new lines or escaped commands, since its writer then knows how to escape.
fn is_in_formula(text: &[u8], at: usize) -> bool {
    const NEAR: usize = 120;
    let is_edge = |&at: &usize| matches!(text[at], b'$' | b'"');
    let opener = (at.saturating_sub(NEAR)..at).rfind(is_edge);
    let closer = (at..text.len().min(at + NEAR)).find(is_edge);
    opener.zip(closer).is_some_and(|(opener, closer)| {
        let begins_code =
            |dollar: usize| matches!(text[dollar + 1..], [b'(' | b'{' | b'_', ..] | [b'.', b'a'..=b'z', ..]);
        let shows_escaping = |other: usize| match text[other + 1..] {
            [b'\\', next, ..] => next.is_ascii_alphabetic(),
            [b'n', next, ..] => !next.is_ascii_lowercase() || text[..other].ends_with(b"$$"),
            _ => false,
        };
        matches!(text[opener..], [b'$', next, ..] if next != b' ')
            && !backslashes(text, Span::new(opener, closer)).any(shows_escaping)
            && !text[..opener].last().is_some_and(|last| last.is_ascii_alphanumeric() || b"})".contains(last))
            && matches!(text[..=closer], [.., last, b'$'] if last != b' ')
            && ![opener, closer].into_iter().all(begins_code)
            && !text.get(closer + 1).is_some_and(u8::is_ascii_alphanumeric)
    })
}

/// True for a valid escape that looks meant literally, whatever else the text holds.
fn is_suspect(text: &[u8], at: usize) -> bool {
    let word = letters_after(text, at);
    match word {
        [b'b' | b'f', _, ..] => true,
        [b'n' | b'r' | b't', second, ..] => {
            is_among(LATEX, word)
                || (is_among(&SHORT_LATEX, word) && is_in_formula(text, at))
                || matches!(
                    (word, text.get(at + 1 + word.len())),
                    (b"text", Some(b'{')) | (b"right", Some(b')' | b']'))
                )
                || (follows_drive(text, at)
                    && (b'C'..=b'F').contains(&text[at - 2])
                    && second.is_ascii_lowercase())
        }
        _ => false,
    }
}

/// The first backslash in a string that was meant literally but happens to begin a valid escape.
pub fn accidental_escape(text: &[u8], token: Span) -> Option<Span> {
    let text = &text[..token.end];
    let at = backslashes(text, token).find(|&at| is_suspect(text, at))?;
    Some(Span::sized(at, 1 + letters_after(text, at).len()))
}

/// The escape of Python's at `at` that JSON lacks: its length, and what it stands for.
fn python_escape(text: &[u8], at: usize) -> Option<(usize, Option<char>)> {
    let code = |skip: usize, length: usize, radix: u32| {
        let digits = text.get(at + skip..at + skip + length)?;
        let code = digits.iter().try_fold(0_u32, |code, &digit| {
            code.checked_mul(radix)?.checked_add(char::from(digit).to_digit(radix)?)
        })?;
        Some((skip + length, Some(char::from_u32(code)?)))
    };
    match text.get(at + 1)? {
        b'x' => code(2, 2, 16),
        b'U' => code(2, 8, 16),
        b'0'..=b'7' => (1..=3).rev().find_map(|length| code(1, length, 8)),
        b'a' if letters_after(text, at).len() == 1 => Some((2, Some('\u{7}'))),
        b'v' if letters_after(text, at).len() == 1 => Some((2, Some('\u{b}'))),
        b'N' => {
            let name = Span::sized(at + 2, 128).of(text).strip_prefix(b"{")?;
            let name = str::from_utf8(&name[..memchr::memchr(b'}', name)?]).ok()?;
            Some(("\\N{}".len() + name.len(), Some(unicode_names2::character(name)?)))
        }
        b'\n' => Some((2, None)),
        _ => None,
    }
}

/// True for a backslash that no language takes for an escape, and so shows a writer who does not escape.
fn is_unescaped(text: &[u8], at: usize) -> bool {
    let is_invalid = string::escape(text, at).is_err_and(|stop| stop.at < text.len());
    let is_half = text.get(at + 1) == Some(&b'u') && string::hex_unit(text, at + 2).is_ok();
    is_invalid && !is_half && text[at + 1] != b'\'' && python_escape(text, at).is_none()
}

/// The letters before the quote of `r'…'` or `b'…'`, in lower case.
fn prefix_of(text: &[u8], token: Span) -> Vec<u8> {
    if !text[..token.start].last().is_some_and(u8::is_ascii_alphabetic) {
        return Vec::new();
    }
    let is_prefix = |&start: &usize| tolerant::after_string_prefix(text, start) == token.start;
    let start = (token.start.saturating_sub(2)..token.start).find(is_prefix).unwrap_or(token.start);
    text[start..token.start].to_ascii_lowercase()
}

fn is_raw(text: &[u8], token: Span) -> bool {
    prefix_of(text, token).contains(&b'r')
}

/// One string, and what its own backslashes show.
struct EscapedString<'t> {
    /// Ends with the string.
    text: &'t [u8],
    token: Span,
    is_key: bool,
    /// The document has single quotes, `True` or `None`.
    is_python: bool,
    unescaped: usize,
    /// Some string of the document has a backslash that is plainly literal.
    writer_leaves_unescaped: bool,
    /// That backslash begins a word, as in `C:\Users` or `\sqrt`.
    writer_leaves_words: bool,
    /// It has a `\n` that can only be a new line, since no small letter follows.
    escapes_newlines: bool,
    /// A `\\` before a letter: this writer does escape, at least at times.
    escapes_commands: bool,
    /// The Windows path that is being passed ends here.
    path_end: usize,
    environment: Option<Environment>,
}

/// A stretch of LaTeX, written with no escapes, in which `\\` ends a row.
#[derive(Clone, Copy)]
enum Environment {
    /// From `\begin` to `\end`.
    Named,
    /// From `\[` and a blank to `\]`, which a regular expression may have too.
    Display,
}

impl EscapedString<'_> {
    /// Where the path ends that has its first backslash at `at`. A space is part of it if more of it follows.
    fn path_from(&self, at: usize) -> Option<usize> {
        let text = self.text;
        let is_share = at == self.token.start + 1
            && text[at..].starts_with(b"\\\\")
            && self.unescaped > 0
            && !self.escapes_twice();
        let is_rooted = (follows_drive(text, at) && !text[at..].starts_with(b"\\\\")) || is_share;
        let is_whole = at <= self.token.start + 3;
        // `Part C:\nThe rest` is no path.
        let is_plain =
            self.unescaped > 0 || is_suspect(text, at) || (is_whole && self.writer_leaves_unescaped);
        let length = || {
            text[at..]
                .iter()
                .take_while(|&&byte| !b"\"\n<>|?,;".contains(&byte) && (is_whole || byte != b' '))
                .count()
        };
        (is_rooted && is_plain && (is_whole || !matches!(text[at + 1..], [b'n', ..]) || is_suspect(text, at)))
            .then(|| at + length())
    }

    fn escapes_twice(&self) -> bool {
        backslashes(self.text, self.token).skip(1).any(|at| self.text.get(at + 1) == Some(&b'\\'))
    }

    fn meant(&mut self, at: usize) -> Meant {
        let (text, word) = (self.text, letters_after(self.text, at));
        if at >= self.path_end
            && let Some(end) = self.path_from(at)
        {
            self.path_end = end;
        }
        let in_path = at < self.path_end;
        let is_before_blank = matches!(text[at..], [_, _, b' ' | b'\n', ..] | [_, _, b'\\', b'n', ..]);
        self.environment = match (word, text.get(at + 1)) {
            (b"begin", _) => Some(Environment::Named),
            (_, Some(b'[')) if is_before_blank => Some(Environment::Display),
            (b"end", _) | (_, Some(b']')) => None,
            _ => self.environment,
        };
        let foreign = python_escape(text, at).filter(|_| !in_path).map(|(length, character)| {
            let spelled =
                character.map(|character| serde_json::Value::from(character.to_string()).to_string());
            (
                length,
                spelled
                    .map_or_else(String::new, |quoted| quoted[1..quoted.len() - 1].replace('\'', "\\u0027")),
            )
        });
        match (text.get(at + 1), foreign) {
            (Some(b'\''), _) if text[self.token.start] != b'\'' && !in_path => Meant::Foreign(2, "'".into()),
            (Some(b'\\'), _) if at == self.token.start + 1 && in_path => Meant::Literal,
            (Some(b'\\'), _) if !self.escapes_commands => match (self.environment, &text[at + 2..]) {
                (None, _) => Meant::AsRead,
                (Some(Environment::Named), _) | (_, [b' ' | b'\n' | b'\\', ..]) => Meant::Literal,
                // The space of `\\[2pt]`.
                (_, [b'[', b'0'..=b'9' | b'.' | b'-', rest @ ..]) if !rest.starts_with(b"-") => {
                    Meant::Literal
                }
                // LaTeX's `\,` or a regular expression's `\d+`, rightly escaped.
                (_, [b',' | b';' | b'!', ..] | [b'd' | b's' | b'w', b'+' | b'*' | b'{', ..]) => Meant::AsRead,
                _ => Meant::MaybeLiteral,
            },
            // A digit from 1 may be a group of a regular expression.
            (Some(b'1'..=b'7'), Some((length @ 2, json))) if self.is_python => {
                Meant::MaybeForeign(length, json)
            }
            (_, Some((length, json))) if self.is_python && self.unescaped == 0 => {
                Meant::Foreign(length, json)
            }
            (Some(b'x' | b'U' | b'N'), Some((length, json))) if self.is_python || self.unescaped == 0 => {
                Meant::MaybeForeign(length, json)
            }
            (Some(&mark @ (b'_' | b'*' | b'-' | b'.' | b'#')), _) if self.is_markdown(at, mark) => {
                Meant::MaybeForeign(2, char::from(mark).into())
            }
            (Some(b'b' | b'f' | b'n' | b'r' | b't'), _) if in_path => {
                // `C:\logs\nNext line`
                if matches!(word, [b'n', b'A'..=b'Z', ..] | [b'n']) {
                    Meant::MaybeLiteral
                } else {
                    Meant::Literal
                }
            }
            (Some(b'b' | b'f' | b'n' | b'r' | b't'), _) => self.letter_escape(at, word),
            _ => Meant::AsRead,
        }
    }

    /// `next\_step`, as a model writes who is used to Markdown.
    fn is_markdown(&self, at: usize, mark: u8) -> bool {
        let is_in_word = self.text[at - 1].is_ascii_alphanumeric()
            && self.text.get(at + 2).is_some_and(u8::is_ascii_alphanumeric);
        let only_these = || {
            backslashes(self.text, self.token)
                .take(64)
                .all(|other| !is_unescaped(self.text, other) || self.text[other + 1] == mark)
        };
        mark == b'_' && (self.is_key || is_in_word) && only_these()
    }

    fn letter_escape(&self, at: usize, word: &[u8]) -> Meant {
        let text = self.text;
        let is_plainly_unescaped = self.unescaped > 0 || string::opening_quote(self.token.of(text)).is_none();
        let leaves_unescaped = is_plainly_unescaped || self.writer_leaves_unescaped;
        let before = &text[self.token.start..at];
        let ends_sentence = before.ends_with(b"\\n")
            || matches!(before.last(), Some(b'.' | b':' | b'"' | b',' | b'$' | b']' | b'`'));
        match word {
            // A form feed may part two pages, but no word of LaTeX or of a path follows it.
            [b'f', b'A'..=b'Z', ..] if !is_plainly_unescaped => Meant::MaybeLiteral,
            _ if is_suspect(text, at) => Meant::Literal,
            [b'b' | b'f'] if leaves_unescaped => Meant::Literal,
            [b'n', ..] if is_among(&SHORT_LATEX, word) && leaves_unescaped && !ends_sentence => {
                if before.last().is_some_and(u8::is_ascii_alphabetic) && word == b"not" {
                    Meant::MaybeLiteral
                } else {
                    Meant::Literal
                }
            }
            [b'r' | b't', ..]
                if leaves_unescaped
                    && (is_among(&SHORT_LATEX, word)
                        || word.starts_with(b"text")
                        || word.starts_with(b"right")) =>
            {
                Meant::Literal
            }
            [b'r' | b't', _, ..]
                if (is_plainly_unescaped || self.writer_leaves_words)
                    && !before.ends_with(b"\\n")
                    && !before.ends_with(b"\\t") =>
            {
                Meant::MaybeLiteral
            }
            [b'n', b'a'..=b'z', ..] if is_plainly_unescaped && self.is_like_path() => Meant::MaybeLiteral,
            // `CORP\nancy` beside `C:\Users`
            _ if self.writer_leaves_words && self.is_like_path() && text[at + 2..].len() > 1 => {
                Meant::MaybeLiteral
            }
            // A command that no list has. A new line seldom follows a space, or is its string's only one.
            [b'n', rest @ ..]
                if is_plainly_unescaped
                    && matches!(rest, [b'a'..=b'z', _, ..])
                    && !is_among(LINE_OPENERS, rest)
                    && !before.ends_with(b"\\n")
                    && (matches!(before.last(), Some(b' ' | b'(' | b'{' | b'^'))
                        || !self.escapes_newlines) =>
            {
                Meant::MaybeLiteral
            }
            _ => Meant::AsRead,
        }
    }

    /// `src\new\dir`
    fn is_like_path(&self) -> bool {
        self.token.len() < 256
            && self
                .token
                .of(self.text)
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || b"\"'\\._-%~".contains(byte))
    }
}

/// The only invalid escape of a document may be a valid one that lost its quote, as in `say \hi\"`, or
/// that a stray mark got into, as in `one\,ntwo`.
fn doubt_lone_escape(text: &[u8], strings: &[(Span, bool)], choices: &mut Choices) {
    let all = strings.iter().flat_map(|&(token, _)| backslashes(text, token).map(move |at| (token, at)));
    let mut invalid = all
        .filter(|&(token, _)| !is_raw(text, token))
        .filter(|&(token, at)| string::escape(&text[..token.end], at).is_err_and(|stop| stop.at < token.end));
    let Some((token, at)) = invalid.next() else { return };
    let last = invalid.last();
    let has_stray_mark = b"{}[],".contains(&text[at + 1])
        && last.is_none_or(|(other, _)| other == token)
        && strict::is_valid(&[&text[token.start..=at], &text[at + 2..token.end]].concat());
    let escaped_quotes =
        backslashes(text, token).filter(|&at| at + 2 < token.end && text[at + 1] == b'"').count();
    let ends_word = b" ,:".contains(&text[at + 1]) && text[at - 1].is_ascii_alphanumeric();
    let lost_quote = ends_word || (escaped_quotes % 2 == 1 && text[at + 1] != b'\'');
    let edit = match () {
        () if has_stray_mark => Edit::delete(Span::sized(at + 1, 1)),
        () if last.is_none() && lost_quote => Edit::insert(at + 1, "\""),
        () => return,
    };
    let other =
        Fault::new(Kind::InvalidEscape, Span::sized(at, 1), "is what is left of a damaged escape", [edit]);
    choices.doubt(other, "a backslash may be meant literally or be left of a damaged escape");
}

/// Adds how to read the backslashes of these `strings`, each given with whether it is a key.
pub fn settle(text: &[u8], strings: &[(Span, bool)], is_python: bool, choices: &mut Choices) {
    // A raw string shows nothing of how its writer escapes.
    let count = |token: Span, wanted: fn(&[u8], usize) -> bool| match is_raw(text, token) {
        true => 0,
        false => backslashes(text, token).filter(|&at| wanted(&text[..token.end], at)).count(),
    };
    let writer_leaves_unescaped = strings
        .iter()
        .any(|&(token, _)| count(token, |text, at| is_unescaped(text, at) || is_suspect(text, at)) > 0);
    let begins_word = |text: &[u8], at| {
        letters_after(text, at).len() > 1 && (is_unescaped(text, at) || is_suspect(text, at))
    };
    let writer_leaves_words = strings.iter().any(|&(token, _)| count(token, begins_word) > 0);
    doubt_lone_escape(text, strings, choices);
    // One fault for each string and sort, like the reader's own.
    let mut settled: Vec<Fault> = Vec::new();
    for &(token, is_key) in strings {
        let prefix = prefix_of(text, token);
        let is_raw = is_raw(text, token);
        if prefix == b"b" && count(token, |text, at| python_escape(text, at).is_some()) > 0 {
            choices.leave_open(token, "these are Python's bytes, and their text depends on an encoding");
        }
        let mut string = EscapedString {
            text: &text[..token.end],
            token,
            is_key,
            is_python: is_python || !prefix.is_empty(),
            unescaped: count(token, is_unescaped),
            writer_leaves_unescaped,
            writer_leaves_words,
            escapes_newlines: count(
                token,
                |text, at| matches!(text[at..], [_, b'n', next, ..] if !next.is_ascii_lowercase()),
            ) > 0,
            escapes_commands: count(token, |text, at| {
                matches!(text[at..], [_, b'\\', b'a'..=b'z', b'a'..=b'z', ..])
            }) > 0,
            path_end: 0,
            environment: None,
        };
        let first = settled.len();
        for at in backslashes(text, token) {
            let meant = if is_raw { Meant::Literal } else { string.meant(at) };
            let is_sure = matches!(meant, Meant::Literal | Meant::Foreign(..));
            let (fault, doubt) = match meant {
                Meant::AsRead => continue,
                Meant::Literal | Meant::MaybeLiteral => {
                    let keeps_escape = matches!(text.get(at + 1), Some(b'\\' | b'"'))
                        || text.get(at + 1) == Some(&text[token.start]) && is_raw;
                    let backslashes = if keeps_escape { "\\\\" } else { "\\" };
                    let word = Span::sized(at, 1 + letters_after(string.text, at).len());
                    let fault = Fault::new(
                        Kind::AccidentalEscape,
                        word,
                        "is meant literally",
                        [Edit::insert(at, backslashes)],
                    );
                    (fault, "a backslash may be meant literally or begin an escape")
                }
                Meant::Foreign(length, json) | Meant::MaybeForeign(length, json) => {
                    let escape = Span::sized(at, length);
                    let fault = Fault::new(
                        Kind::InvalidEscape,
                        escape,
                        "is another language's escape, not JSON's",
                        [Edit::replace(escape, json)],
                    );
                    (fault, "a backslash may be meant literally or be another language's escape")
                }
            };
            match settled[first..].iter_mut().find(|earlier| earlier.kind == fault.kind) {
                _ if !is_sure => choices.doubt(fault, doubt),
                Some(earlier) => {
                    earlier.recurs_at(fault.span);
                    earlier.fix.extend(fault.fix);
                }
                None => settled.push(fault),
            }
        }
    }
    settled.into_iter().for_each(|fault| choices.settle(fault));
}
