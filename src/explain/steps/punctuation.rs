//! Plain punctuation made typographic.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained, holds};
use crate::explain::splices::Splices;
use crate::explain::step::{Traits, Transform};
use crate::source::{Span, counted};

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
struct SmartPunctuation {
    marks: Splices,
    /// Their reverse, if they were read off the goal alone.
    plain: Option<Splices>,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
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
        moves.next(Odds::Plausible, SmartPunctuation { marks: splices, plain: None });
    }
    if !pair.is_large() {
        moves.last(Odds::Unusual, every_new_mark(pair));
    }
}

/// For when other steps hide the marks from a comparison: each kind that only the goal has was made.
fn every_new_mark(pair: &Unexplained) -> SmartPunctuation {
    let is_new = |(_, smart): &(&str, &str)| !holds(pair.now, smart.as_bytes());
    let kinds: Vec<(&str, &str)> = SUBSTITUTIONS.into_iter().filter(is_new).collect();
    let (mut marks, mut reverse) = (Splices::default(), Splices::default());
    let (mut removed, mut added) = (0, 0);
    for at in memchr::memchr2_iter(0xc2, 0xe2, pair.goal) {
        if let Some((plain, smart)) =
            kinds.iter().find(|(_, smart)| pair.goal[at..].starts_with(smart.as_bytes()))
        {
            marks.push(Span::sized(at + added - removed, plain.len()), smart.as_bytes());
            reverse.push(Span::sized(at, smart.len()), plain.as_bytes());
            (removed, added) = (removed + smart.len(), added + plain.len());
        }
    }
    SmartPunctuation { marks, plain: Some(reverse) }
}

impl Transform for SmartPunctuation {
    fn name(&self) -> &'static str {
        "smart-punctuation"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        self.marks.apply(text)
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        self.plain.as_ref()?.apply(text)
    }

    fn traits(&self) -> Traits {
        Traits { needs_proof: self.plain.is_some(), repeats: true, ..Traits::default() }
    }

    fn damages(&self, _before: &Bytes, _after: &Bytes) -> bool {
        true
    }

    fn detail(&self) -> String {
        let only_spaces = self.marks.iter().all(|(_, smart)| smart == "\u{a0}".as_bytes());
        if only_spaces {
            format!("{} made no-break", counted(self.marks.len(), "space"))
        } else {
            format!("{} made typographic", counted(self.marks.len(), "mark"))
        }
    }

    fn cause(&self) -> &'static str {
        "pasting through a chat app, a word processor, mail or a web page"
    }

    fn parameters(&self) -> Value {
        json!({"substitutions": self.marks.len()})
    }
}
