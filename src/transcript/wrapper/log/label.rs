//! What a log calls the value that follows: `prompt=`, `raw reply:`, `"output":`.

use memchr::memmem;

use crate::source::{Span, char_at};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    Prompt,
    Reply,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Label {
    pub purpose: Purpose,
    /// The word that told.
    pub word: Span,
    /// Just past its `:` or `=`, if it has one.
    pub end: Option<usize>,
    /// A sentence of the model's follows it.
    pub has_sentence: bool,
}

const PROMPTS: [&str; 14] = [
    "prompt",
    "prompts",
    "request",
    "req",
    "input",
    "user",
    "human",
    "system",
    "instructions",
    "question",
    "query",
    "schema",
    "template",
    "sending",
];
const REPLIES: [&str; 11] = [
    "reply",
    "response",
    "resp",
    "completion",
    "output",
    "answer",
    "generation",
    "generated",
    "assistant",
    "arguments",
    "raw",
];
const VERBS: [&str; 6] = ["got", "received", "returned", "said", "replied", "responded"];
/// These say that a parser was given the value, whatever else it is called: `invalid input`.
const PARSED: [&str; 5] = ["parse", "parsing", "decode", "invalid", "malformed"];
/// These leave it to the word before them: `request body`, `prompt was`.
const FILLERS: [&str; 9] = ["body", "payload", "text", "content", "data", "json", "message", "was", "is"];
const SETTINGS: [&str; 9] =
    ["format", "headers", "id", "type", "model", "options", "params", "usage", "metadata"];
/// A model may begin with these in lower case, and a logger hardly does.
const OPENERS: [&str; 5] = ["here", "sure", "okay", "certainly", "i"];
const WORDS_READ: usize = 4;
const BYTES_READ: usize = 160;

/// `rawOutput` counts as `output`.
fn is_among(word: &[u8], known: &[&str]) -> bool {
    known.iter().any(|known| {
        word.len().checked_sub(known.len()).is_some_and(|start| {
            word[start..].eq_ignore_ascii_case(known.as_bytes())
                && (start == 0 || (word[start].is_ascii_uppercase() && word[start - 1].is_ascii_lowercase()))
        })
    })
}

/// `Sure`, `I can`, `OK,`, `Étant` or `好的`.
pub fn begins_sentence(text: &[u8]) -> bool {
    matches!(text, [b'A'..=b'Z', b'a'..=b'z' | b' ' | b'\'', ..] | [b'O', b'K', b',' | b'!', ..])
        || char_at(text, 0)
            .is_some_and(|first| !first.is_ascii() && first.is_alphabetic() && !first.is_lowercase())
}

/// `response [req-12]:` and `response (small):` without their remark.
fn without_remark(text: &[u8], span: Span) -> Span {
    let opener = match span.of(text) {
        [.., b']', b':'] => b'[',
        [.., b')', b':'] => b'(',
        _ => return span,
    };
    let start = memchr::memrchr(opener, span.of(text)).filter(|&at| span.of(text)[..at].ends_with(b" "));
    let start = start.filter(|&at| !span.of(text)[at + 1..].starts_with(b"example"));
    let is_after_reply = |rest: &Span| {
        let words = rest.of(text).rsplit(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        words.take(WORDS_READ).any(|word| is_among(word, &REPLIES))
    };
    start.map(|start| Span::sized(span.start, start)).filter(is_after_reply).unwrap_or(span)
}

impl Label {
    /// Of a value that follows `before`: the words next to it, or else those before an earlier colon, as in
    /// `reply: Sure! {…`.
    pub fn of(text: &[u8], before: Span) -> Self {
        if let Some(label) = Self::before_sentence(text, before) {
            return label;
        }
        let next_to = Self::ending(text, before);
        let is_final = next_to.end.is_some() || is_among(next_to.word.of(text), &VERBS);
        (!is_final).then(|| Self::at_colon(text, before)).flatten().unwrap_or(next_to)
    }

    /// The first label in `span` that tells anything.
    pub fn first_in(text: &[u8], span: Span) -> Option<Self> {
        let words = Span::sized(span.start, span.len().min(2 * BYTES_READ)).of(text);
        let mut colons =
            memchr::memchr_iter(b':', words).filter(|&colon| words.get(colon + 1) == Some(&b' '));
        colons.find_map(|colon| {
            let label = Self::ending(text, Span::sized(span.start, colon + 1));
            // `app.response:` is a logger's name.
            let tells = label.purpose != Purpose::Unknown && !text[..label.word.start].ends_with(b".");
            tells.then_some(label)
        })
    }

    /// The first label of a reply that a sentence follows. In `reply: Here is the JSON for your request:`
    /// the later words are the model's, and no label.
    fn before_sentence(text: &[u8], span: Span) -> Option<Self> {
        let label = Self::first_in(text, span)?;
        let after = Span::new(label.end?, span.end.min(span.start + 2 * BYTES_READ)).of(text);
        let word_count = after.iter().take_while(|&&byte| byte != b':').filter(|&&byte| byte == b' ').count();
        // In `response: Status was 200, body:` it is the logger that goes on.
        let last_clause = after.trim_ascii_end().rsplit(|&byte| byte == b',').next()?.trim_ascii();
        let is_field = last_clause.ends_with(b":") && !last_clause.contains(&b' ');
        let first_word = after.trim_ascii_start().split(|byte| !byte.is_ascii_alphabetic()).next()?;
        let has_sentence = begins_sentence(after.trim_ascii_start()) || is_among(first_word, &OPENERS);
        // Other words may be the logger's, so it takes more of them, and they must not end in `prompt:`.
        let is_sentence = match has_sentence {
            true => word_count > 2,
            false => word_count > 4 && Self::ending(text, span).purpose != Purpose::Prompt,
        };
        let is_reply = label.purpose == Purpose::Reply && !is_among(label.word.of(text), &PARSED);
        (is_reply && is_sentence && !is_field && !after.contains(&b'='))
            .then_some(Self { has_sentence, ..label })
    }

    /// The label before a sentence, or else before the last colon of `span`, if it tells anything.
    pub fn at_colon(text: &[u8], span: Span) -> Option<Self> {
        if let Some(label) = Self::before_sentence(text, span) {
            return Some(label);
        }
        let words = span.of(text);
        let colon = if words.ends_with(b":") { words.len() - 1 } else { memmem::rfind(words, b": ")? };
        Some(Self::ending(text, Span::sized(span.start, colon + 1)))
            .filter(|label| label.purpose != Purpose::Unknown)
    }

    /// The label that `span` ends in.
    fn ending(text: &[u8], span: Span) -> Self {
        let span = Span::new(span.start.max(span.end.saturating_sub(BYTES_READ)), span.end).trimmed(text);
        let end = matches!(span.of(text), [.., b':' | b'=']).then_some(span.end);
        let span = without_remark(text, span);
        // A key is one word, and what comes before it belongs to another.
        let is_key = matches!(span.of(text), [.., b'='] | [.., b'"' | b'\'', b':']);
        let gap = span
            .of(text)
            .iter()
            .rposition(|byte| b" ,({".contains(byte))
            .filter(|_| is_key && !span.of(text).ends_with(b" ="));
        let start = span.start + gap.unwrap_or(0);
        let mut words = Vec::with_capacity(WORDS_READ);
        let mut at = span.end;
        for word in text[start..span.end].rsplit(|byte| !byte.is_ascii_alphabetic()) {
            if !word.is_empty() && !is_among(word, &FILLERS) && words.len() < WORDS_READ {
                words.push(Span::new(at - word.len(), at));
            }
            at = at.saturating_sub(word.len() + 1);
        }
        let find = |known: &[&str]| words.iter().copied().find(|word| is_among(word.of(text), known));
        let is = |index: usize, known: &[&str]| {
            words.get(index).is_some_and(|word| is_among(word.of(text), known))
        };
        // In `response to request` and `tool_input`, the last word does not mean a prompt.
        let answers = |link: usize| is(link, &["to", "for"]) && is(link + 1, &REPLIES);
        // Not so in `extract_user`, `getUser` or `LLM for user`.
        let stands_alone = |index: usize| {
            let word = words[index];
            !text[..word.start].ends_with(b"_")
                && word.len() <= "human".len()
                && !is(index + 1, &["to", "for"])
        };
        let is_prompt = (is(0, &PROMPTS)
            && !is(1, &["to", "for", "of", "tool"])
            && !answers(2)
            && find(&PARSED).is_none())
            || (is(0, &["said", "replied", "responded"]) && is(1, &["user", "human"]) && stands_alone(1));
        let (purpose, word) = match find(&REPLIES).or(find(&VERBS)).or(find(&PARSED)) {
            _ if is_prompt || is(0, &["example"]) || is(1, &["example"]) => (Purpose::Prompt, words[0]),
            // `response_format` is no response, and `completion()` is a function.
            Some(word) if !is(0, &SETTINGS) && !text[word.end..].starts_with(b"()") => (Purpose::Reply, word),
            _ => (Purpose::Unknown, Span::default()),
        };
        Self { purpose, word, end, has_sentence: false }
    }
}
