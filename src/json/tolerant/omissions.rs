//! The words in which writers say that they left something out.

use super::peek;
use crate::json::Aside;
use crate::source::Span;

/// These say so wherever they stand. `#` stands for a number.
const PLAIN: &[&str] = &[
    "omitted",
    "omitting",
    "truncated",
    "elided",
    "for brevity",
    "for length",
    "to save space",
    "not shown",
    "left out",
    "abridged",
    "list goes on",
    "list continues",
    "partial list",
    "showing # of",
    "showing first",
    "showing the first",
    "showing only",
    "only showing",
    "first # of",
    "omitido",
    "omitidos",
    "omis",
    "ausgelassen",
    "gekürzt",
];

/// So do these, in scripts that put no spaces between words.
const UNSPACED: &[&str] = &["省略", "以下略", "中略", "後略", "等等", "생략"];

/// These say so in a comment or in the place of an item.
const AMONG_ITEMS: &[&str] = &[
    "etc",
    "et cetera",
    "usw",
    "and so on",
    "and so forth",
    "and more",
    "many more",
    "# more",
    "and # more",
    "plus # more",
    "add more",
    "more here",
    "more to come",
    "and others",
    "many others",
    "several others",
    "# others",
    "and # others",
    "same as above",
    "same for",
    "repeat for",
    "snip",
    "go here",
    "only first",
    "only the first",
];

/// These may as well describe a value, as in `// remaining balance`. With one of [`ITEMS`] they do not.
const HINTS: &[&str] = &[
    "more",
    "other",
    "others",
    "rest of",
    "the rest",
    "remaining",
    "additional",
    "further",
    "similar",
    "continue",
    "continues",
    "continued",
    "goes on",
    "skipped",
    "shortened",
    "abbreviated",
    "partial",
    "incomplete",
    "cut",
    "trimmed",
    "shown",
    "# of #",
];
const ITEMS: &[&str] = &[
    "items", "entries", "rows", "records", "results", "fields", "data", "elements", "objects", "keys", "list",
];

/// Nobody says it in more bytes than this.
const LONGEST: usize = 160;

/// A remark in lower case, with one space around each word and `#` for each number.
struct Remark(String);

impl Remark {
    fn of(text: &[u8]) -> Self {
        let mut words = String::from(" ");
        let text = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]).to_ascii_lowercase();
        for word in text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()) {
            words += if word.bytes().all(|byte| byte.is_ascii_digit()) { "#" } else { word };
            words.push(' ');
        }
        Self(words)
    }

    /// What stands before and after each of the `phrases` that it holds.
    fn around<'a>(&'a self, phrases: &'a [&str]) -> impl Iterator<Item = (&'a str, &'a str)> {
        let found = phrases.iter().flat_map(|phrase| self.0.match_indices(phrase));
        found
            .map(|(at, phrase)| (&self.0[..at], &self.0[at + phrase.len()..]))
            .filter(|(before, after)| before.ends_with(' ') && after.starts_with(' '))
    }

    fn has(&self, phrases: &[&str]) -> bool {
        self.around(phrases).next().is_some()
    }

    fn opens_with(&self, phrases: &[&str]) -> bool {
        self.around(phrases).any(|(before, _)| matches!(before, " " | " the " | " and "))
    }

    fn is_plain(&self) -> bool {
        self.has(PLAIN) || UNSPACED.iter().any(|word| self.0.contains(word))
    }

    fn speaks_of_items(&self) -> bool {
        self.has(AMONG_ITEMS) || (self.has(HINTS) && self.has(ITEMS))
    }

    fn ends_in_hint(&self) -> bool {
        self.around(HINTS).any(|(_, after)| after == " ")
    }
}

/// `text` without the marks of a comment or of an aside at its ends.
fn unmarked(text: &[u8]) -> &[u8] {
    let is_word = |byte: &u8| !b"/*#(), \t\r\n".contains(byte);
    let ends = text.iter().position(is_word).zip(text.iter().rposition(is_word));
    ends.map_or(&[][..], |(first, last)| &text[first..=last])
}

/// True for a remark beside the JSON such as `(other rows omitted for brevity)` or `... and 40 more`.
pub fn says_text_is_omitted(line: &[u8]) -> bool {
    let is_word_or_dot = |byte: &u8| !byte.is_ascii() || byte.is_ascii_alphabetic() || *byte == b'.';
    if line.len() > LONGEST || !line.iter().any(is_word_or_dot) {
        return false;
    }
    let (words, remark) = (unmarked(line), Remark::of(line));
    let trails_off = peek::ellipsis_end(words, 0)
        .is_some_and(|end| end == words.len() || remark.has(HINTS) || remark.has(AMONG_ITEMS));
    // The rest of these words are common in prose: `Add more detail if needed.`
    const COUNTS: &[&str] =
        &["and # more", "plus # more", "and # others", "and many more", "and so on", "etc"];
    trails_off
        || remark.is_plain()
        || remark.opens_with(COUNTS)
        || (remark.opens_with(&["# more"]) && remark.has(ITEMS))
}

/// True for a line such as `Sorry, let me start again.`
pub fn says_writer_starts_again(line: &[u8]) -> bool {
    const WORDS: &[&str] = &[
        "sorry",
        "oops",
        "apologies",
        "apologize",
        "start again",
        "try again",
        "start over",
        "restart",
        "redo",
        "my mistake",
        "corrected",
    ];
    line.len() <= LONGEST && !line.iter().any(|byte| b"\"{}[]".contains(byte)) && Remark::of(line).has(WORDS)
}

/// What the comment at `span` says, by its words and its place.
pub(super) fn judge_comment(text: &[u8], span: Span, in_object: bool) -> Aside {
    let words = unmarked(span.of(text));
    let remark = Remark::of(words);
    let next = text.get(peek::next_token(text, span.end));
    let (is_last, has_own_line) =
        (matches!(next, Some(b']' | b'}')), peek::indentation(text, span.start).is_some());
    let describes_member = in_object && !has_own_line && !is_last;
    let omits = peek::is_ellipsis(words, 0)
        || ["...", "…"].iter().any(|dots| words.ends_with(dots.as_bytes()))
        || words.eq_ignore_ascii_case(b"more")
        || remark.is_plain()
        || (!describes_member && remark.speaks_of_items())
        || (is_last && (remark.ends_in_hint() || (has_own_line && remark.has(HINTS))));
    let awaits_item = || matches!(text[..span.start].trim_ascii_end().last(), Some(b',' | b'[' | b'{'));
    if omits {
        Aside::Omission
    } else if (is_last && (has_own_line || !in_object || awaits_item()))
        || remark.speaks_of_items()
        || ((has_own_line || !in_object) && remark.has(HINTS))
    {
        Aside::UnclearComment
    } else {
        Aside::Comment
    }
}

/// The end of the bare words at `at`, such as `and 40 more` or `<snip>`, if they stand for what is left out.
pub(super) fn words_end(text: &[u8], at: usize) -> Option<usize> {
    let rest = text.get(at..)?;
    let length = rest.iter().take(LONGEST).take_while(|byte| !b",:\"'[]{}\n".contains(byte)).count();
    let starts_comment = |&at: &usize| matches!(rest[at..], [b'#', ..] | [b'/', b'/' | b'*', ..]);
    let words = rest[..(0..length).find(starts_comment).unwrap_or(length)].trim_ascii_end();
    // In `2 and so on` the number is data.
    let after_number = &words[words.iter().take_while(|byte| b"0123456789.- ".contains(byte)).count()..];
    if after_number.len() < 3
        || (words[0].is_ascii_digit() && [b"and", b"etc"].iter().any(|word| after_number.starts_with(*word)))
    {
        return None;
    }
    let next = text.get(crate::json::skip_whitespace(text, at + words.len()));
    // One plain word may be a value, such as the directory `etc`, unless it ends a list.
    let is_remark = match next {
        Some(b':' | b'"' | b'\'') if next == rest.get(length) => false,
        Some(b']') => words.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()),
        _ => words.iter().any(|byte| b" .(<".contains(byte)) && !words.contains(&b'/'),
    };
    let omits = || {
        let remark = Remark::of(words);
        // `and friends`, or `remaining users`, as the last item.
        let ends_list = next == Some(&b']')
            && words.contains(&b' ')
            && (remark.0.starts_with(" and ") || remark.has(HINTS));
        const OPENERS: &[&str] = &[
            "rest of",
            "the rest",
            "remaining",
            "additional",
            "continue",
            "continues",
            "continued",
            "skipped",
            "shortened",
        ];
        remark.is_plain() || remark.speaks_of_items() || ends_list || remark.opens_with(OPENERS)
    };
    (is_remark && omits()).then_some(at + words.len())
}
