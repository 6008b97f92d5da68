//! Lines of something else before or after the text.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use bstr::ByteSlice;
use memchr::memmem;

use super::{lines, quoted, recorded};
use crate::explain::evidence::{SAMPLE, head, holds, tail};
use crate::json::strict;
use crate::shape::{Layout, Standing};

#[derive(Clone, Debug)]
struct Banner {
    before: Bytes,
    after: Bytes,
}

/// Words of shells, logins and logs.
const HOST_WORDS: [&str; 27] = [
    "motd",
    "login",
    "logout",
    "welcome",
    "warn",
    "info]",
    "info:",
    "debug",
    "notice",
    "error:",
    "bash",
    "zsh",
    "profile",
    "connection to",
    "agent pid",
    "identity added",
    "now using",
    "loading",
    "loaded",
    "you have",
    "update",
    "script started",
    "script done",
    "exit",
    "ubuntu",
    "linux",
    "conda",
];
/// Words of a model that presents its answer.
const MODEL_WORDS: [&str; 10] = [
    "here is",
    "here's",
    "here’s",
    "here are",
    "sure",
    "certainly",
    "let me know",
    "hope th",
    "json",
    "below",
];

/// Does `text` read as a model's words, and not as a host's?
pub fn reads_as_prose(text: &[u8]) -> bool {
    let text = head(text).to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| holds(&text, word.as_bytes()));
    let is_sentence = |line: &[u8]| line.trim_ascii_end().last().is_some_and(|last| b".:!?".contains(last));
    has(&MODEL_WORDS) || (!has(&HOST_WORDS) && lines(&text).any(is_sentence))
}

/// Could `text` be, hold or continue a payload, or be part of a reply's frame?
fn is_suspect(text: &Bytes) -> bool {
    let is_json = |line: &[u8]| {
        let line = line.trim_ascii();
        strict::is_valid(line.strip_suffix(b",").unwrap_or(line))
            || matches!(line, [b'"' | b',' | b'}' | b']', ..])
    };
    let pairs_up = |open, close| bytecount::count(text, open) == bytecount::count(text, close);
    !text.chars().any(char::is_alphabetic)
        || text.len() > SAMPLE
        || ["```", "~~~", "\":", "<think", "</think", "\0"].iter().any(|mark| holds(text, mark.as_bytes()))
        || !pairs_up(b'{', b'}')
        || !pairs_up(b'[', b']')
        || lines(text).any(is_json)
        || Layout::of(text)
            .candidates
            .iter()
            .any(|found| found.standing > Standing::Mention || text[found.span.start] == b'{')
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    if !pair.ends_differ() {
        return;
    }
    let goal = pair.goal;
    let is_frame = |line: &[u8]| match line.trim_ascii() {
        [b'[', rest @ ..] => !rest.first().is_some_and(u8::is_ascii_alphanumeric) || !is_text_line(line),
        [b'{' | b'}' | b']' | b'"', ..] => true,
        line => line.starts_with(b"```") || line.starts_with(b"***") || line.starts_with(b"<think"),
    };
    let closes = |line: &[u8]| is_frame(line) || line.trim_ascii().ends_with(b"}");
    let before: usize = lines(head(goal)).take_while(|line| !is_frame(line)).map(<[u8]>::len).sum();
    let last_lines = tail(goal).lines_with_terminator().rev();
    let after: usize = last_lines.take_while(|line| !closes(line)).map(<[u8]>::len).sum();
    let mut inner_ends = vec![(before, goal.len() - after), (before, goal.len()), (0, goal.len() - after)];
    // The whole of `now` may also stand in `goal` as it is, prose and all.
    let extra = goal.len().saturating_sub(pair.now.len());
    if (1..=SAMPLE * 2).contains(&extra) {
        let start = memmem::find(&goal[..extra + head(pair.now).len()], head(pair.now));
        inner_ends.splice(0..0, start.map(|start| (start, start + pair.now.len())));
    }
    // Or its first line may, while later steps changed the rest.
    let first_line = lines(head(pair.now)).next().unwrap_or_default();
    let start = memmem::find(head(goal), &[b"\n", first_line].concat()).map(|at| at + 1);
    inner_ends.extend(start.filter(|&start| start < before).map(|start| (start, goal.len())));
    inner_ends.dedup();
    for (start, end) in inner_ends.into_iter().filter(|&(start, end)| start < end && end - start < goal.len())
    {
        let banner = Banner { before: goal.slice(..start), after: goal.slice(end..) };
        let is_new = (start == 0 || !pair.now.starts_with(&banner.before))
            && (end == goal.len() || !pair.now.ends_with(&banner.after));
        // An indented line after the text is more of the text, as when it was cut.
        let continues = matches!(banner.after[..], [b' ' | b'\t', ..]);
        if is_new && !continues && banner.parts().all(|part| !is_suspect(part)) {
            moves.last(if banner.traits().adds_prose { Odds::LastResort } else { Odds::Unusual }, banner);
        }
    }
}

/// `[motd] 2 updates` and not `[1, 2]`.
fn is_text_line(line: &[u8]) -> bool {
    line.find_byte(b']').is_some_and(|end| {
        !strict::is_valid(&line[..=end]) || line[end..].iter().any(u8::is_ascii_alphabetic)
    })
}

impl Banner {
    fn parts(&self) -> impl Iterator<Item = &Bytes> {
        [&self.before, &self.after].into_iter().filter(|part| !part.is_empty())
    }

    /// A banner stands on its own lines, or against whole JSON. It never lengthens a line of the text.
    fn stands_apart(&self, text: &Bytes) -> bool {
        let is_whole = || matches!(text.trim_ascii_start(), [b'{' | b'[', ..]) && strict::is_valid(text);
        let starts_apart = self.before.is_empty() || self.before.ends_with(b"\n");
        let ends_apart =
            self.after.is_empty() || text.ends_with(b"\n") || matches!(self.after[..], [b'\n' | b'\r', ..]);
        (starts_apart && ends_apart) || is_whole()
    }
}

impl Transform for Banner {
    fn name(&self) -> &'static str {
        "banner"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let framed = Bytes::from([&self.before[..], text, &self.after].concat());
        let layout = Layout::of(text);
        let is_beside = match layout.payload() {
            // Text after an unfinished payload could be the rest of it.
            Some(payload) if !payload.valid && !self.after.is_empty() => {
                matches!(payload.span.of(text).last(), Some(b'}' | b']'))
                    || !reads_as_prose(&self.after) && matches!(self.after[..], [b'\n' | b'\r', ..])
            }
            Some(_) => true,
            // Without a payload, nothing but size tells the reply from the noise.
            None => {
                text.trim_ascii().len() * 2 > framed.len()
                    || (text.contains(&b':') && !self.traits().adds_prose)
            }
        };
        (is_beside && self.stands_apart(text)).then_some(framed)
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        Some(text.slice(self.before.len()..text.len() - self.after.len()))
    }

    fn traits(&self) -> Traits {
        let adds_prose = self.parts().any(|part| reads_as_prose(part));
        Traits { adds_prose, needs_proof: adds_prose, ..Traits::default() }
    }

    fn detail(&self) -> String {
        let parts = [(&self.before, "before"), (&self.after, "after")]
            .into_iter()
            .filter(|(text, _)| !text.is_empty());
        parts
            .map(|(text, place)| format!("{} {place}", quoted(text.trim_ascii())))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn cause(&self) -> &'static str {
        "a shell's startup file, a login message, or stderr joined to stdout"
    }

    fn shell(&self) -> Option<String> {
        super::around(&self.before, &self.after)
    }

    fn parameters(&self) -> Value {
        json!({"before": recorded(&self.before), "after": recorded(&self.after)})
    }
}
