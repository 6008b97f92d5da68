//! The line endings after the last line.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::count;
use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Effect, Traits, Transform};

#[derive(Clone, Debug)]
struct FinalNewline {
    before: Bytes,
    after: Bytes,
}

/// Where the line endings at the end of `text` start.
fn ending_start(text: &[u8]) -> usize {
    text.len() - text.iter().rev().take_while(|byte| matches!(byte, b'\n' | b'\r')).count()
}

fn with_ending(text: &Bytes, ending: &[u8]) -> Bytes {
    let body = text.slice(..ending_start(text));
    if ending.is_empty() { body } else { [&body, ending].concat().into() }
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let [before, after] = [pair.now, pair.goal].map(|text| text.slice(ending_start(text)..));
    let rest_differs = pair.shared < ending_start(pair.now);
    // Long texts leave this for last, where it costs one try.
    if before == after || after.ends_with(b"\r") || (rest_differs && !pair.is_short()) {
        return;
    }
    let odds = match count(&after, b"\n").cmp(&count(&before, b"\n")) {
        std::cmp::Ordering::Less => Odds::Usual,
        std::cmp::Ordering::Greater => Odds::Plausible,
        std::cmp::Ordering::Equal => Odds::Rare,
    };
    let step = FinalNewline { before, after };
    // Steps that are still to come may set the ending themselves, so they are tried first.
    if rest_differs {
        moves.last(Odds::Rare, step);
    } else {
        moves.next(odds, step);
    }
}

impl Transform for FinalNewline {
    fn name(&self) -> &'static str {
        "final-newline"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        Some(with_ending(text, &self.after))
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        Some(with_ending(text, &self.before))
    }

    fn traits(&self) -> Traits {
        Traits { effect: Effect::Layout, repeats: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        match (count(&self.before, b"\n"), count(&self.after, b"\n")) {
            (_, 0) => "removed".into(),
            (0, 1) => "added".into(),
            (before, after) if before == after => "respelled".into(),
            (before, after) => format!("{after} in place of {before}"),
        }
    }

    fn cause(&self) -> &'static str {
        if self.after.len() < self.before.len() {
            "the shell's $(…), or .strip()"
        } else {
            "echo, print(), or an editor on saving"
        }
    }

    fn shell(&self) -> Option<String> {
        let ending = super::printf(&self.after)?;
        (!self.before.contains(&b'\r')).then(|| format!("{} \"$(cat)\"", ending.replacen('\'', "'%s", 1)))
    }

    fn parameters(&self) -> Value {
        json!({"ending": super::recorded(&self.after)})
    }
}
