//! Numbers changed by being read as doubles.

use bytes::Bytes;
use serde_json::{Value, json};

use super::each_value;
use super::writer::Writer;
use crate::explain::evidence::holds;
use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::splices::Splices;
use crate::explain::step::Transform;
use crate::json::{Scalar, Visitor, number};
use crate::source::Span;

/// A double holds any number of this many digits.
const SAFE_DIGITS: usize = 15;

#[derive(Debug)]
struct RoundNumbers(Writer);

/// What `writer` prints for a number, if that is another number.
fn rounded(writer: Writer, spelling: &[u8]) -> Option<Vec<u8>> {
    let is_safe =
        spelling.len() <= SAFE_DIGITS && !spelling.iter().any(|byte| byte.eq_ignore_ascii_case(&b'e'));
    let printed = (!is_safe).then(|| writer.number(spelling))?;
    (!number::is_valid(&printed) || !number::equal(spelling, &printed)).then(|| printed.into_owned())
}

/// What `writer` prints for a number, unless that is another number.
pub fn respelled(writer: Writer, spelling: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    if rounded(writer, spelling).is_some() { spelling.into() } else { writer.number(spelling) }
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let words = pair.now_sample.split(|byte| !b"0123456789.eE+-".contains(byte));
    let numbers: Vec<&[u8]> = words.filter(|word| word.len() > 4 && number::is_valid(word)).collect();
    for writer in [Writer::Jq16, Writer::JavaScript, Writer::Python] {
        let mut changed = numbers.iter().filter_map(|number| rounded(writer, number)).take(8);
        let stands = |printed: Vec<u8>| {
            [b".", b","]
                .iter()
                .any(|point| holds(pair.goal_sample, &super::super::replaced(&printed, b".", *point)))
        };
        if changed.any(stands) {
            moves.next(Odds::Usual, RoundNumbers(writer));
        }
    }
}

struct Rounder<'t> {
    text: &'t [u8],
    writer: Writer,
    changes: Splices,
}

impl Visitor for Rounder<'_> {
    fn scalar(&mut self, scalar: Scalar, span: Span) {
        if scalar == Scalar::Number
            && let Some(printed) = rounded(self.writer, span.of(self.text))
        {
            self.changes.push(span, &printed);
        }
    }
}

impl Transform for RoundNumbers {
    fn name(&self) -> &'static str {
        "round-numbers"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let mut rounder = Rounder { text, writer: self.0, changes: Splices::default() };
        each_value(text, &mut rounder, |_| {})?;
        rounder.changes.apply(text)
    }

    fn damages(&self, _before: &Bytes, _after: &Bytes) -> bool {
        true
    }

    fn detail(&self) -> String {
        "numbers rounded to the nearest double".into()
    }

    fn cause(&self) -> &'static str {
        "jq 1.6, JavaScript, or any parser that reads numbers as doubles"
    }

    fn parameters(&self) -> Value {
        json!({"writer": self.0.name()})
    }
}
