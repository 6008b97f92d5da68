//! Numbers printed in a locale with a decimal comma.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use crate::json::Quotes;

#[derive(Debug)]
struct DecimalComma {
    in_strings: bool,
}

fn between_digits(text: &[u8], mark: u8) -> impl Iterator<Item = usize> {
    let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
    memchr::memchr_iter(mark, text).filter(move |&at| at > 0 && is_digit(at - 1) && is_digit(at + 1))
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let [now, goal] =
        [pair.now_sample, pair.goal_sample].map(|text| b".,".map(|mark| between_digits(text, mark).count()));
    if goal[0] < now[0] && goal[1] > 0 && (goal[1] > now[1] || goal[0] * 2 < now[0]) {
        moves.next(Odds::Plausible, DecimalComma { in_strings: false });
        moves.next(Odds::Unusual, DecimalComma { in_strings: true });
    }
}

impl Transform for DecimalComma {
    fn name(&self) -> &'static str {
        "decimal-comma"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let (mut out, mut quotes) = (text.to_vec(), Quotes::new(text));
        for at in between_digits(text, b'.').filter(|&at| self.in_strings || !quotes.is_inside(at)) {
            out[at] = b',';
        }
        Some(out.into())
    }

    fn damages(&self, _before: &Bytes, _after: &Bytes) -> bool {
        true
    }

    fn traits(&self) -> Traits {
        Traits { is_local: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        "decimal points made commas".into()
    }

    fn cause(&self) -> &'static str {
        "printf, awk or .NET formatting numbers in a locale such as de_DE"
    }

    fn shell(&self) -> Option<String> {
        let skip_strings = if self.in_strings { "" } else { r#""(\\.|[^"\\])*"(*SKIP)(*F)|"# };
        Some(format!(r"perl -pe 's/{skip_strings}(?<=\d)\.(?=\d)/,/g'"))
    }

    fn parameters(&self) -> Value {
        json!({"in_strings": self.in_strings})
    }
}
