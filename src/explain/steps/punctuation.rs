//! Plain punctuation made typographic.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Pair};
use crate::explain::splices::Splices;
use crate::explain::step::Transform;
use crate::source::counted;

/// What editors write for what was typed. Longer originals come first.
const SUBSTITUTIONS: [(&str, &str); 13] = [
    ("\"", "“"),
    ("\"", "”"),
    ("\"", "„"),
    ("'", "‘"),
    ("'", "’"),
    ("...", "…"),
    ("---", "—"),
    ("--", "—"),
    ("--", "–"),
    ("-", "–"),
    (" ", "\u{a0}"),
    ("\"", "«"),
    ("\"", "»"),
];

#[derive(Debug)]
struct SmartPunctuation(Splices);

pub fn propose(pair: &Pair, moves: &mut Moves) {
    if pair.goal_sample.is_ascii() || !SUBSTITUTIONS.iter().any(|(_, smart)| pair.has_more(smart.as_bytes()))
    {
        return;
    }
    let splices = Splices::read(pair, |in_now, in_goal| {
        let stands = |(plain, smart): &(&str, &str)| {
            pair.now[in_now..].starts_with(plain.as_bytes())
                && pair.goal[in_goal..].starts_with(smart.as_bytes())
        };
        SUBSTITUTIONS.into_iter().find(stands).map(|(plain, smart)| (plain.len(), smart.len()))
    });
    if let Some(splices) = splices {
        moves.next(Odds::Plausible, SmartPunctuation(splices));
    }
}

impl Transform for SmartPunctuation {
    fn name(&self) -> &'static str {
        "smart-punctuation"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        self.0.apply(text)
    }

    fn damages(&self, _before: &Bytes, _after: &Bytes) -> bool {
        true
    }

    fn detail(&self) -> String {
        let only_spaces = self.0.iter().all(|(_, smart)| smart == "\u{a0}".as_bytes());
        if only_spaces {
            format!("{} made no-break", counted(self.0.len(), "space"))
        } else {
            format!("{} made typographic", counted(self.0.len(), "mark"))
        }
    }

    fn cause(&self) -> &'static str {
        "pasting through a chat app, a word processor, mail or a web page"
    }

    fn parameters(&self) -> Value {
        json!({"substitutions": self.0.len()})
    }
}
