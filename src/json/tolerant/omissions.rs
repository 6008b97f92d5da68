//! The words in which writers say that they left something out.

/// These say so wherever they stand.
const PLAIN: [&str; 8] =
    ["omitted", "omitting", "truncated", "elided", "for brevity", "not shown", "left out", "abridged"];

/// These say so in a comment or in the place of an item. `#` stands for a number.
const AMONG_ITEMS: [&str; 36] = [
    "etc",
    "et cetera",
    "and so on",
    "and so forth",
    "and more",
    "many more",
    "# more",
    "add more",
    "more here",
    "more items",
    "more entries",
    "more rows",
    "more records",
    "more results",
    "more fields",
    "more data",
    "other items",
    "other entries",
    "other fields",
    "and others",
    "# others",
    "rest of",
    "the rest",
    "remaining",
    "additional",
    "continue",
    "continues",
    "continued",
    "same as above",
    "same for",
    "repeat for",
    "similar entries",
    "snip",
    "skipped",
    "go here",
    "shortened",
];

/// Nobody says it in more bytes than this.
const LONGEST: usize = 160;

fn mentions(text: &[u8], phrases: &[&str]) -> bool {
    let mut words = String::from(" ");
    let text = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]).to_ascii_lowercase();
    for word in text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()) {
        words += if word.bytes().all(|byte| byte.is_ascii_digit()) { "#" } else { word };
        words.push(' ');
    }
    let is_whole = |(at, phrase): (usize, &str)| {
        words[..at].ends_with(' ') && words[at + phrase.len()..].starts_with(' ')
    };
    phrases.iter().any(|phrase| words.match_indices(phrase).any(is_whole))
}

/// True for a remark beside the JSON such as `(other rows omitted for brevity)`.
pub fn says_text_is_omitted(line: &[u8]) -> bool {
    line.len() <= LONGEST && mentions(line, &PLAIN)
}

/// True for a comment such as `// ... 40 more` or `/* rest omitted */`.
pub(super) fn is_omission_comment(comment: &[u8]) -> bool {
    let is_word = |byte: &u8| !b"/*#() \t\r\n".contains(byte);
    let ends = comment.iter().position(is_word).zip(comment.iter().rposition(is_word));
    let words = ends.map_or(&[][..], |(first, last)| &comment[first..=last]);
    ["...", "…"].iter().any(|dots| words.starts_with(dots.as_bytes()) || words.ends_with(dots.as_bytes()))
        || words.eq_ignore_ascii_case(b"more")
        || mentions(words, &PLAIN)
        || mentions(words, &AMONG_ITEMS)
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
        Some(b']') => words.iter().any(u8::is_ascii_alphabetic),
        _ => words.iter().any(|byte| b" .(<".contains(byte)) && !words.contains(&b'/'),
    };
    (is_remark && (mentions(words, &PLAIN) || mentions(words, &AMONG_ITEMS))).then_some(at + words.len())
}
