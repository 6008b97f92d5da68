//! Tells a program's error from a reply that talks about one.

use bstr::ByteSlice;

use crate::source::Span;

const PYTHON: &str = "Traceback (most recent call last)";

/// Words of somebody who is speaking to a reader.
#[rustfmt::skip]
const CHAT: [&str; 16] = [
    "i", "i'm", "i've", "i'll", "you", "your", "you're", "here", "here's", "sure", "sorry", "let's", "this",
    "that's", "means", "because",
];
/// Words of somebody who is explaining an error.
#[rustfmt::skip]
const EXPLAINING: [&str; 9] = [
    " means ", " indicates ", " occurs ", " happens ", " usually ", " typically ", "this error", "to fix",
    " is caused ",
];

pub fn line_around(text: &[u8], at: usize) -> Span {
    let start = text[..at].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    Span::new(start, text[at..].find_byte(b'\n').map_or(text.len(), |length| at + length))
}

/// `a.b(C.java:9)`, `JSON.parse (<anonymous>)` or `/srv/a.js:3:14`, and not `at 10:30 we start`.
fn names_code(words: &[u8]) -> bool {
    let is_dotted = |three: &[u8]| matches!(three, [_, b'.' | b'/', b'a'..=b'z' | b'A'..=b'Z']);
    let is_placed =
        words.contains(&b'(') || (words.contains(&b':') && words.last().is_some_and(u8::is_ascii_digit));
    is_placed && words.windows(3).any(is_dotted)
}

/// One call of a stack trace, in Python, JavaScript, Java, .NET, Ruby, PHP, Go or Rust.
fn is_frame(line: &[u8]) -> bool {
    let words = line.trim_ascii();
    let has = |part: &str| words.contains_str(part);
    has(PYTHON)
        || (has("File \"") && has("\", line "))
        || (words.starts_with(b"at ") && line.len() > words.len() && names_code(words))
        || (has(".rb:") && has(":in "))
        || (words.starts_with(b"#0 ") && (has(".php") || has("{main}")))
        || (words.starts_with(b"goroutine ") && words.ends_with(b"]:"))
        || (words.starts_with(b"thread '") && has("panicked at"))
}

/// Whether a line has a name such as `ValueError:` or `java.io.IOException:` among its first words.
fn names_exception(line: &[u8]) -> bool {
    line.fields_with(char::is_whitespace).take(6).any(|word| {
        let length = word.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte));
        let (name, rest) = word.split_at(length.count());
        name.len() > 5 && (name.ends_with(b"Error") || name.ends_with(b"Exception")) && rest.starts_with(b":")
    })
}

fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = Span> {
    text.lines().map(move |line| Span::sized(line.as_ptr() as usize - text.as_ptr() as usize, line.len()))
}

/// Where the first stack trace in `text` begins.
pub fn next_start(text: &[u8]) -> Option<usize> {
    lines(text).find(|line| is_frame(line.of(text)) || is_link(line.of(text))).map(|line| line.start)
}

/// The line that says what went wrong, in an error whose words we do not know.
pub fn exception_line(text: &[u8]) -> Option<Span> {
    let named =
        lines(text).rev().find(|line| names_exception(line.of(text)) && !is_source_code(text, line.end));
    named
        .or_else(|| lines(text).find(|line| !line.of(text).trim_ascii().is_empty()))
        .map(|line| line.trimmed(text))
}

/// Whether `at` is in a line of the program, as a traceback shows it.
pub fn is_source_code(text: &[u8], at: usize) -> bool {
    let from = at.saturating_sub(400);
    let near = &text[from..at];
    let mut lines = near.rsplit_str("\n");
    let (before, above) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let indent = |line: &[u8]| line.len() - line.trim_ascii_start().len();
    (above.trim_ascii_start().starts_with(b"File \"") && indent(before) > indent(above))
        || before.trim_ascii_start().starts_with(b"raise ")
        || before
            .rsplit_once_str("raise ")
            .is_some_and(|(_, rest)| rest.split_str(" ").next().is_some_and(|name| name.contains(&b'(')))
        || ["throw new ", "= f\"", "(f\"", " f\"", " f'"].iter().any(|code| before.contains_str(code))
}

/// Whether `at` is in the value that a validator shows, which may say anything.
pub fn is_in_repr(text: &[u8], at: usize) -> bool {
    let line = text[at.saturating_sub(400)..at].rsplit_str("\n").next().unwrap_or_default();
    line.rsplit_once_str("input_value=").is_some_and(|(_, value)| !value.contains_str(", input_type="))
}

/// Whether the line at `start` is one of the failing text, which Node prints under `undefined:1`.
pub fn is_nodes_echo(text: &[u8], start: usize) -> bool {
    let heading = start.checked_sub(1).map(|end| line_around(text, end).of(text));
    heading.is_some_and(|heading| {
        heading.starts_with(b"<anonymous_script>:") || heading.starts_with(b"undefined:")
    })
}

/// Whether the error at `first` and the one at `second` are of one chain of exceptions.
pub fn is_one_chain(text: &[u8], first: usize, second: usize) -> bool {
    let between = &text[first.min(second)..first.max(second)];
    !between.contains(&b'\n') || between.lines().any(|line| is_link(line) || line.starts_with(b"Caused by"))
}

/// The one traceback that has a message at `at`. Python's frames stand above it, and others' below.
pub fn around(text: &[u8], at: usize) -> &[u8] {
    let (line, start) = (line_around(text, at), text[..at].rfind(PYTHON));
    let is_its = |line: &Span| {
        line.of(text).first().is_none_or(|first| b" \t#".contains(first)) || line.of(text) == b"Stack trace:"
    };
    let end = lines(text)
        .skip_while(|other| other.start <= line.start)
        .take_while(is_its)
        .last()
        .unwrap_or(line)
        .end;
    &text[start.unwrap_or(line.start).min(line.start)..end]
}

fn is_link(line: &[u8]) -> bool {
    line.starts_with(b"During handling of the") || line.starts_with(b"The above exception")
}

fn is_chat(line: &[u8]) -> bool {
    // What follows a label or opens an object is somebody else's.
    let line = line[..line.find_byteset(":{").unwrap_or(line.len())].to_ascii_lowercase();
    // A log's line opens with a stamp, and a frame is indented.
    let is_sentence =
        line.first().is_some_and(|first| first.is_ascii_alphabetic() || b"#*`>\"".contains(first));
    let mut words = line.split(|&byte| !byte.is_ascii_alphabetic() && byte != b'\'');
    is_sentence && words.any(|word| CHAT.iter().any(|chat| word == chat.as_bytes()))
}

/// Whether a program wrote `text` to report an error. `message` is the error's words if we know them,
/// and `quoted` what it quotes of a reply, which may say anything.
pub fn is_error(text: &[u8], message: Option<Span>, quoted: &[Span]) -> bool {
    let is_own = |line: &Span| {
        !quoted.iter().any(|span| span.contains(line.start)) && !is_nodes_echo(text, line.start)
    };
    let own: Vec<Span> = lines(text).filter(is_own).filter(|line| !line.trimmed(text).is_empty()).collect();
    let frame = own.iter().find(|line| is_frame(line.of(text)));
    let Some(first) = frame.map(|line| line.start).into_iter().chain(message.map(|span| span.start)).min()
    else {
        // `KeyError: 'name'`, with at most a heading above it.
        let opens_with_name =
            |line: &Span| line.of(text).fields_with(char::is_whitespace).next().is_some_and(names_exception);
        return own.len() <= 2
            && !text.contains(&b'{')
            && own.last().is_some_and(opens_with_name)
            && !own.iter().any(|line| is_chat(line.of(text)));
    };
    let fences =
        own.iter().filter(|line| line.start < first && line.of(text).trim_ascii().starts_with(b"```"));
    let is_fenced = fences.count() % 2 == 1;
    let opens_text = |line: &Span| Some(line) == own.first() && line.of(text).starts_with(b"```");
    let is_pasted_block = own.first().is_some_and(opens_text) && text.trim_ascii_end().ends_with(b"```");
    if is_fenced && !is_pasted_block {
        return false;
    }
    let says = |span: Span, words: &[&str]| {
        let said = span.of(text).to_ascii_lowercase();
        words.iter().any(|words| said.contains_str(words))
    };
    let line = line_around(text, first);
    let Some(message) = message.filter(|_| frame.is_none()) else {
        // A reply may cite a traceback and then give its answer.
        let is_answer = |other: &&Span| {
            let words = other.of(text);
            other.start > line.end
                && words[0].is_ascii_alphabetic()
                && words.contains_str("{\"")
                && !names_exception(words)
        };
        let is_talk = || message.is_none() || own.iter().any(|other| is_chat(other.of(text)));
        if own.last().filter(is_answer).is_some() && is_talk() {
            return false;
        }
        // A frame that is spelt out inside a string belongs to a reply.
        return frame.is_some_and(|frame| !frame.of(text).contains_str("\\n"))
            || names_exception(line.of(text));
    };
    let prefix = Span::new(line.start, first).of(text);
    let is_labelled = names_exception(&line.of(text)[..line.of(text).find_byte(b'{').unwrap_or(line.len())]);
    // Inside an object that no exception or status introduces, the words are a reply's own.
    // One in quotes is a reply that a log cites, and may never close.
    let opens_object = |&at: &usize| {
        let is_quote = |byte: Option<&u8>| matches!(byte, Some(b'"' | b'\''));
        is_quote(text[at + 1..].trim_ascii_start().first()) && !is_quote(text[..at].last())
    };
    let is_in_object = text[..first].find_iter("{").find(opens_object).is_some_and(|open| {
        let before = text[..open].to_ascii_lowercase();
        let is_open = bytecount::count(&text[open..first], b'{') > bytecount::count(&text[open..first], b'}');
        is_open && !["error", "exception", "fail"].iter().any(|word| before.contains_str(word))
    });
    let is_cited = matches!(prefix.last(), Some(b'`' | b'*')) || (!is_labelled && is_chat(prefix));
    // A parser's words follow a label's colon; in a sentence they follow another word.
    let is_in_sentence = !is_labelled
        && prefix
            .trim_ascii_end()
            .last()
            .is_some_and(|last| last.is_ascii_alphabetic() || b"\"'".contains(last))
        && !prefix.iter().any(|byte| b":=[(".contains(byte))
        && prefix.fields_with(char::is_whitespace).count() > 1
        && line.of(text).trim_ascii_end().ends_with(b".")
        && message.end + 1 < line.end
        && !line.of(text).contains_str("LineNumber");
    let rest = quoted.iter().map(|span| span.start).filter(|&start| start >= message.end).min();
    let rest_of_line = Span::new(
        message.end.min(line.end),
        rest.map_or(line.end, |start| start.min(line.end)).max(message.end.min(line.end)),
    );
    let is_explained = says(rest_of_line, &EXPLAINING)
        || own
            .iter()
            .any(|other| other.start > message.end && says(*other, &EXPLAINING) && is_chat(other.of(text)));
    let is_introduced = own.iter().any(|other| other.end < line.start && is_chat(other.of(text)));
    !(is_in_object || is_cited || is_in_sentence || is_explained || is_introduced)
}
