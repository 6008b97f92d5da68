//! A stamp or a label at the start of every line.

use bytes::Bytes;
use serde_json::{Value, json};

use super::{lines, quoted, recorded};
use crate::explain::evidence::head;
use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};

#[derive(Debug)]
enum LinePrefix {
    /// One for each line. The last serves for any further lines.
    Added(Vec<Bytes>),
    /// Prefixes of this one's form.
    Removed(Bytes),
}

/// The length of the number at the start of `text`, with the spaces that pad it.
fn number(text: &[u8]) -> Option<usize> {
    // A longer one counts as several, so that no line pays for the length of another.
    let text = &text[..text.len().min(32)];
    let padding = text.iter().take_while(|&&byte| byte == b' ').count();
    let digits = text[padding..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    (digits > 0).then_some(padding + digits)
}

/// How much of `form` and of `line` agree, if any number may stand for another.
fn agreement(form: &[u8], line: &[u8]) -> (usize, usize) {
    let (mut in_form, mut in_line) = (0, 0);
    while in_form < form.len() && in_line < line.len() {
        let step = match number(&form[in_form..]).zip(number(&line[in_line..])) {
            Some(lengths) => lengths,
            None if form[in_form] == line[in_line] => (1, 1),
            None => break,
        };
        (in_form, in_line) = (in_form + step.0, in_line + step.1);
    }
    (in_form, in_line)
}

/// The length of the prefix of `line`. A blank line may have a trimmed one, and a cut line a part.
fn prefix_length(form: &[u8], line: &[u8]) -> Option<usize> {
    let (in_form, in_line) = agreement(form, line);
    (in_form == form.len() || matches!(line[in_line..], [] | [b'\n'] | [b'\r', b'\n'])).then_some(in_line)
}

/// The first line's prefix, if every line has one of its form.
fn form_of(text: &[u8]) -> Option<&[u8]> {
    let first = lines(head(text)).find(|line| !line.trim_ascii().is_empty())?;
    let mut form = first;
    let starts_payload = |at: usize| match form[at..] {
        [b'{' | b'}' | b'"' | b'`' | b'*' | b'\r' | b'\n' | 0x1b, ..] | [b'<', b't', b'h', ..] => true,
        [b'[', ..] => !is_label(&first[at..]),
        _ => false,
    };
    form = &form[..(0..form.len()).find(|&at| starts_payload(at)).unwrap_or(form.len())];
    for line in lines(head(text)) {
        if prefix_length(form, line).is_none() {
            form = &form[..agreement(form, line).0];
        }
    }
    form = &form[..=form.iter().rposition(|byte| b" \t|>:]".contains(byte))?];
    // On a single line, words before the payload are prose unless they look like a log's.

    let has_lines = lines(head(text)).filter(|line| !line.trim_ascii().is_empty()).nth(1).is_some();
    (is_logged(form) || has_lines || !super::banner::reads_as_prose(form)).then_some(form)
}

/// `[web-1] ` or `[12:00:01] `, and not the start of an array.
fn is_label(text: &[u8]) -> bool {
    let end = text.iter().position(|&byte| byte == b']');
    end.is_some_and(|end| {
        let is_followed = !text[end + 1..].trim_ascii().is_empty();
        let is_plain = !text[1..end].iter().any(|byte| b"[{\"".contains(byte));
        is_followed && is_plain && !crate::json::strict::is_valid(&text[..=end])
    })
}

fn is_logged(form: &[u8]) -> bool {
    is_stamp(form) || form.iter().any(|byte| b"|>]\t".contains(byte))
}

fn is_stamp(form: &[u8]) -> bool {
    form.windows(5).any(|part| matches!(part, [b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9']))
}

fn prefixes(text: &Bytes, form: &[u8]) -> Option<Vec<Bytes>> {
    let mut found: Vec<Bytes> = Vec::new();
    for line in lines(text) {
        let length = prefix_length(form, line)?;
        let (in_form, _) = agreement(form, line);
        let is_cut = length == line.len() && in_form < form.len();
        found.push(if is_cut {
            [line, &form[in_form..]].concat().into()
        } else {
            text.slice_ref(&line[..length])
        });
    }
    Some(found)
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    match (form_of(pair.now), form_of(pair.goal)) {
        (Some(form), other)
            if is_stamp(form) && (other.is_none() || pair.shared < pair.now.len().min(4096)) =>
        {
            moves.next(Odds::Rare, LinePrefix::Removed(pair.now.slice_ref(form)));
        }
        (own, Some(form)) if own != Some(form) => {
            // The text's own first words may look like more of the prefix.
            let first_word = pair.now.split(u8::is_ascii_whitespace).next().filter(|word| !word.is_empty());
            let before_it =
                first_word.and_then(|word| memchr::memmem::rfind(form, word)).map(|at| &form[..at]);
            let forms = before_it
                .filter(|form| form.ends_with(b" ") || form.ends_with(b"\t"))
                .into_iter()
                .chain([form]);
            for prefixes in forms.filter_map(|form| prefixes(pair.goal, form)) {
                moves.last(Odds::Usual, LinePrefix::Added(prefixes));
            }
        }
        _ => {}
    }
}

impl LinePrefix {
    fn example(&self) -> &[u8] {
        match self {
            Self::Added(prefixes) => {
                prefixes.iter().find(|prefix| !prefix.is_empty()).map_or(&[], |prefix| prefix)
            }
            Self::Removed(form) => form,
        }
    }
}

fn without<'p>(text: &[u8], prefixes: impl Iterator<Item = &'p Bytes>) -> Bytes {
    let rests = lines(text).zip(prefixes).map(|(line, prefix)| &line[prefix.len().min(line.len())..]);
    bstr::concat(rests).into()
}

impl Transform for LinePrefix {
    fn name(&self) -> &'static str {
        "line-prefix"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        match self {
            Self::Added(prefixes) => {
                let prefixes = prefixes.iter().chain(std::iter::repeat(prefixes.last()?));
                // Words before plain words could as well be a longer reply.
                let is_reply =
                    head(text).iter().any(|byte| b"{[*".contains(byte)) || is_stamp(self.example());
                is_reply.then(|| {
                    bstr::concat(prefixes.zip(lines(text)).flat_map(|(prefix, line)| [prefix, line])).into()
                })
            }
            Self::Removed(form) => Some(without(text, prefixes(text, form)?.iter())),
        }
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        let Self::Added(prefixes) = self else { return None };
        Some(without(text, prefixes.iter()))
    }

    fn traits(&self) -> Traits {
        let is_lone = matches!(self, Self::Added(prefixes) if prefixes.len() == 1);
        let adds_prose = is_lone && !is_logged(self.example());
        Traits { adds_prose, repeats: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        let verb = if matches!(self, Self::Added(_)) { "before" } else { "removed from" };
        format!("{} {verb} each line", quoted(self.example()))
    }

    fn cause(&self) -> &'static str {
        "a CI log, docker compose logs, kubectl logs --timestamps, or journalctl"
    }

    fn shell(&self) -> Option<String> {
        let Self::Added(prefixes) = self else { return None };
        let prefix = str::from_utf8(self.example()).ok()?;
        let is_plain = prefix.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"'/\\&".contains(&byte));
        (is_plain && prefixes.iter().all(|each| each == prefix)).then(|| format!("sed 's/^/{prefix}/'"))
    }

    fn parameters(&self) -> Value {
        json!({"added": matches!(self, Self::Added(_)), "prefix": recorded(self.example())})
    }
}
