//! Bytes written as `%22`, or read back from that.

use bytes::Bytes;
use serde_json::{Value, json};

use super::replaced;
use crate::explain::evidence::{Moves, Odds, Unexplained, holds};
use crate::explain::step::{Traits, Transform};

#[derive(Clone, Debug)]
struct Encode {
    /// The ASCII bytes that are escaped; each encoder has its own list.
    marks: Vec<u8>,
    past_ascii: bool,
    lower_case: bool,
    /// A space is written as `+`, as in a form.
    plus: bool,
}

#[derive(Debug)]
struct Decode {
    plus: bool,
}

/// The byte that the escape at `at` stands for.
fn escape_at(text: &[u8], at: usize) -> Option<u8> {
    let [b'%', high, low] = *text.get(at..)?.first_chunk()? else { return None };
    let [high, low] = [high, low].map(|digit| char::from(digit).to_digit(16));
    u8::try_from(high? << 4 | low?).ok()
}

/// The offset of each escape, and its byte.
fn escapes(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    memchr::memchr_iter(b'%', text).filter_map(|at| Some((at, escape_at(text, at)?)))
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let mut gained = [0_isize; 256];
    for (text, sign) in [(pair.goal_sample, 1), (pair.now_sample, -1)] {
        escapes(text).for_each(|(_, byte)| gained[usize::from(byte)] += sign);
    }
    let is_escaped = |byte: &u8| gained[usize::from(*byte)] > 0 && !byte.is_ascii_alphanumeric();
    if (0..=u8::MAX).any(|byte| is_escaped(&byte)) {
        let has_lower = |(at, _)| pair.goal_sample[at..at + 3].iter().any(u8::is_ascii_lowercase);
        let step = Encode {
            marks: (0..0x80).filter(is_escaped).collect(),
            past_ascii: (0x80..=u8::MAX).any(|byte| is_escaped(&byte)),
            lower_case: escapes(pair.goal_sample).any(has_lower),
            plus: !is_escaped(&b' ') && !holds(pair.goal_sample, b" ") && pair.has_more(b"+"),
        };
        moves.either(Odds::Usual, step);
    }
    let plus = pair.loses(b"+") && pair.has_more(b" ");
    if plus || gained.iter().any(|&count| count < 0) {
        moves.next(Odds::Rare, Decode { plus });
    }
}

fn decoded(text: &[u8], plus: bool) -> Bytes {
    let text = if plus { replaced(text, b"+", b" ") } else { Bytes::copy_from_slice(text) };
    let (mut out, mut copied) = (Vec::with_capacity(text.len()), 0);
    for (at, byte) in escapes(&text) {
        out.extend_from_slice(&text[copied..at]);
        out.push(byte);
        copied = at + 3;
    }
    out.extend_from_slice(&text[copied..]);
    out.into()
}

impl Encode {
    /// With its quotes or brackets escaped the text is no JSON, and whoever decodes it gets it back whole.
    fn wraps_the_text(&self) -> bool {
        self.marks.iter().any(|mark| b"\"{[".contains(mark))
    }
}

impl Transform for Encode {
    fn name(&self) -> &'static str {
        "percent-encode"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let digits = if self.lower_case { b"0123456789abcdef" } else { b"0123456789ABCDEF" };
        let mut out = Vec::with_capacity(text.len() * 2);
        for &byte in text {
            if self.marks.contains(&byte) || (self.past_ascii && !byte.is_ascii()) {
                out.extend([b'%', digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]);
            } else {
                out.push(if self.plus && byte == b' ' { b'+' } else { byte });
            }
        }
        Some(out.into())
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        Some(decoded(text, self.plus))
    }

    fn damages(&self, before: &Bytes, after: &Bytes) -> bool {
        !self.wraps_the_text() && super::changes_a_token(before, after)
    }

    fn traits(&self) -> Traits {
        Traits { repeats: true, is_local: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        format!("bytes written as percent-escapes{}", if self.plus { ", and spaces as +" } else { "" })
    }

    fn cause(&self) -> &'static str {
        "URL encoding: a query string, a form body or a header's value"
    }

    fn shell(&self) -> Option<String> {
        let marks: String = self.marks.iter().map(|mark| format!(r"\x{mark:02x}")).collect();
        let (high, case) =
            (if self.past_ascii { r"\x80-\xff" } else { "" }, if self.lower_case { 'x' } else { 'X' });
        let plus = if self.plus { "; tr/ /+/" } else { "" };
        Some(format!(r#"perl -0777 -pe 's/[{marks}{high}]/sprintf "%%%02{case}", ord $&/ge{plus}'"#))
    }

    fn parameters(&self) -> Value {
        json!({"escaped": String::from_utf8_lossy(&self.marks), "past_ascii": self.past_ascii, "plus": self.plus})
    }
}

impl Transform for Decode {
    fn name(&self) -> &'static str {
        "percent-decode"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        Some(decoded(text, self.plus))
    }

    fn damages(&self, before: &Bytes, after: &Bytes) -> bool {
        super::changes_a_token(before, after)
    }

    fn traits(&self) -> Traits {
        Traits { is_local: true, needs_proof: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        format!("percent-escapes decoded{}", if self.plus { ", and + read as a space" } else { "" })
    }

    fn cause(&self) -> &'static str {
        "URL decoding of text that was never encoded, as when JSON is posted as a form"
    }

    fn shell(&self) -> Option<String> {
        Some(format!(
            "perl -pe '{}s/%([0-9a-f]{{2}})/chr hex $1/gie'",
            if self.plus { "tr/+/ /; " } else { "" }
        ))
    }

    fn parameters(&self) -> Value {
        json!({"plus": self.plus})
    }
}
