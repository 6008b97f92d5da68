//! Colour codes and other control sequences.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use std::sync::Arc;

use crate::explain::splices::Splices;
use crate::source::ansi::{self, ESC};
use crate::source::{Span, counted};

const STRIP: &str = r"perl -pe 's/\e(\[[0-?]*([A-Za-z\@~]|[ !\$][pq])|\][^\0-\37]*(\a|\e\\)|\(B|[=>])//g'";

#[derive(Debug)]
enum Colour {
    Added(Splices),
    Removed,
}

/// `text` with a sequence that a cut has split made whole.
fn completed(text: &Bytes) -> Bytes {
    let last = memchr::memrchr(ESC, crate::explain::evidence::tail(text));
    let rest = last.map_or(&[][..], |at| &crate::explain::evidence::tail(text)[at..]);
    let completes =
        |end: &&[u8]| ansi::sequence_end(&[rest, end].concat(), 0) == Some(rest.len() + end.len());
    [&b"m"[..], b"[m"].into_iter().find(completes).map_or(text.clone(), |end| [text, end].concat().into())
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    if pair.goal_sample.contains(&ESC) && !pair.now_sample.contains(&ESC) {
        let goal = completed(pair.goal);
        let (mut codes, mut removed) = (Splices::default(), 0);
        for sequence in ansi::sequences(&goal) {
            codes.push(Span::at(sequence.start - removed), sequence.of(&goal));
            removed += sequence.len();
        }
        moves.last(Odds::Usual, Colour::Added(codes));
    } else if pair.now_sample.contains(&ESC) {
        moves.next(Odds::Rare, Colour::Removed);
    }
}

impl Transform for Colour {
    fn name(&self) -> &'static str {
        "ansi-colour"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        match self {
            Self::Added(codes) => codes.apply(text),
            Self::Removed => Some(ansi::strip(text).into()),
        }
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        Some(ansi::strip(&completed(text)).into())
    }

    fn moved(&self, new_offset: &dyn Fn(usize) -> usize) -> Option<Arc<dyn Transform>> {
        let Self::Added(codes) = self else { return None };
        let mut moved = Splices::default();
        codes.iter().for_each(|(place, code)| moved.push(Span::at(new_offset(place.start)), code));
        Some(Arc::new(Self::Added(moved)))
    }

    fn traits(&self) -> Traits {
        Traits { repeats: true, is_local: matches!(self, Self::Removed), ..Traits::default() }
    }

    fn detail(&self) -> String {
        match self {
            Self::Added(codes) => format!("{} added", counted(codes.len(), "code")),
            Self::Removed => "codes removed".into(),
        }
    }

    fn cause(&self) -> &'static str {
        match self {
            Self::Added(_) => "jq -C, bat, or any program that believes it writes to a terminal",
            Self::Removed => "a log viewer, or copying from a terminal",
        }
    }

    fn shell(&self) -> Option<String> {
        matches!(self, Self::Removed).then(|| STRIP.into())
    }

    fn parameters(&self) -> Value {
        match self {
            Self::Added(codes) => json!({"added": true, "codes": codes.len()}),
            Self::Removed => json!({"added": false}),
        }
    }
}
