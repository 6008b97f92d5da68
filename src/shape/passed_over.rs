//! JSON that is not the answer, though the text holds none that is likelier: a sentence only mentions
//! it, or it is one value of something larger.

use super::{Candidate, Fence, Standing};
use crate::json::{skip_whitespace, tolerant};
use crate::source::{Span, char_start};

/// The signs must show within this many bytes of the value.
const NEAR: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassedOver {
    /// `The function returns {} when empty.`
    Mention,
    /// `tags: ["a"]` among other lines of YAML.
    Member,
    /// `search(query="x", filters={"a": 1})`
    Argument,
    /// More members follow its fence.
    Beginning,
}

impl PassedOver {
    /// Follows the value, or the words "the JSON in the text".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Mention => "is only mentioned, in the middle of a sentence",
            Self::Member => "is only one value among keys that are not JSON",
            Self::Argument => "is only one argument of a call",
            Self::Beginning => "is only a beginning, and more of it follows its fence",
        }
    }

    pub(super) fn of(text: &[u8], candidate: &Candidate, fence: Option<&Fence>) -> Option<Self> {
        let span = candidate.span;
        if candidate.standing == Standing::Declared {
            return fence
                .filter(|fence| tolerant::members_go_on(text, fence.span.end))
                .map(|_| Self::Beginning);
        }
        let before = &text[char_start(text, span.start.saturating_sub(NEAR))..span.start];
        let (before, after) =
            (String::from_utf8_lossy(before), String::from_utf8_lossy(Span::sized(span.end, NEAR).of(text)));
        if is_argument(&before, &after) {
            Some(Self::Argument)
        } else if is_member(&before, span.of(text), &after) {
            Some(Self::Member)
        } else {
            // Nobody lays a value out on several lines only to talk about it.
            let has_members = span.of(text).contains(&b':');
            (!span.of(text).contains(&b'\n') && is_mid_sentence(&before, &after, has_members))
                .then_some(Self::Mention)
        }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_-.".contains(character)
}

/// A call's only argument is all that the call holds, unless it has a name.
fn is_argument(before: &str, after: &str) -> bool {
    let mut depth = 0;
    let opener = before.rfind(|mark| {
        depth += i32::from(mark == ')') - i32::from(mark == '(');
        depth < 0
    });
    let is_in_call = opener.is_some_and(|at| before[..at].ends_with(is_in_name));
    let ends = (before.trim_end().chars().next_back(), after.trim_start().chars().next());
    is_in_call && matches!(ends, (Some('=' | ','), Some(',' | ')')) | (Some('('), Some(',')))
}

/// The key of a line such as `age: 3`, `- name: x` or `port = 80`, and what follows its sign.
fn key_of(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches([' ', '\t', '-', '{']);
    let (key, rest) = line.split_at(line.find(|character| !is_in_name(character))?);
    let value = rest.trim_start().strip_prefix([':', '='])?;
    (key.starts_with(|first: char| first.is_alphabetic() || first == '_') && !value.starts_with("//"))
        .then_some((key, value))
}

/// A key with a capital is more likely a label, as in `Thought: …` and `Answer: {…}`.
fn is_member(before: &str, value: &[u8], after: &str) -> bool {
    let (earlier_lines, line) = before.rsplit_once('\n').unwrap_or(("", before));
    let (earlier_members, own) = line.rsplit_once(',').unwrap_or(("", line));
    let Some((key, _)) = key_of(own).filter(|(_, gap)| gap.trim().is_empty()) else { return false };
    let is_plain = |key: &str| key.starts_with(|first: char| first.is_lowercase() || first == '_');
    let above = earlier_lines.lines().next_back().and_then(key_of);
    let below = after.lines().nth(1).and_then(key_of);
    if !is_plain(key) {
        return above.is_some() && below.is_some() && !value.contains(&b'{');
    }
    // An event stream and a chat have such lines too.
    let is_sibling = |(other, _): (&str, &str)| match key {
        "data" => !["data", "event", "id", "retry"].contains(&other),
        "assistant" => false,
        _ => other != key && is_plain(other),
    };
    let has_rest = crate::json::strict::value(value, 0, &mut ())
        .is_ok_and(|end| value.get(skip_whitespace(value, end)) == Some(&b','));
    [above, below, key_of(earlier_members)].into_iter().flatten().any(is_sibling)
        || earlier_members.ends_with(['"', '\''])
        || (key != "data" && (has_rest || after.trim_start().starts_with(['}', ']'])))
}

/// A colon hands a value over, so after one, only a word such as `because` shows that it is talked about.
/// An object with members needs some such sign too: `Here is the JSON {"a": 1} let me know` hands it over.
fn is_mid_sentence(before: &str, after: &str, has_members: bool) -> bool {
    const CONDITIONS: [&str; 4] = ["because", "since", "unless", "when"];
    const COMMENTS: [&str; 7] = ["if", "would", "means", "instead", "but", "is", "was"];
    const EXAMPLES: [&str; 9] =
        ["like", "as", "example", "format", "form", "return", "returns", "expects", "expected"];
    let is_inline_code = before.ends_with('`');
    const MARKS: [char; 10] = [' ', '`', '*', '"', '\'', '“', '”', '(', ')', ','];
    let (before, after) = (before.trim_end_matches(MARKS), after.trim_start_matches(MARKS));
    let (word, rest) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
    let goes_on = word.starts_with(|first: char| !first.is_uppercase()) && !rest.starts_with(['=', '_']);
    let is_talked_about = !has_members
        || is_inline_code
        || CONDITIONS.iter().chain(&COMMENTS).any(|known| *known == word)
        || before.rsplit(' ').next().is_some_and(|last| EXAMPLES.contains(&last));
    match before.chars().next_back() {
        Some(':') => CONDITIONS.contains(&word),
        Some('.') => goes_on && (before.ends_with("e.g.") || before.ends_with("i.e.")),
        last => goes_on && is_talked_about && last.is_some_and(char::is_alphabetic),
    }
}
