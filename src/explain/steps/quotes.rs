//! Double quotes lost to a second round of argument parsing.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};

#[derive(Debug)]
struct StripQuotes {
    /// An escaped quote stays, and loses its backslash.
    keeps_escaped: bool,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let [now, goal] = [pair.now_sample, pair.goal_sample].map(|text| bytecount::count(text, b'"'));
    if now > 0 && goal == 0 {
        moves.next(Odds::Usual, StripQuotes { keeps_escaped: false });
    } else if goal < now && pair.loses(b"\\\"") {
        moves.next(Odds::Plausible, StripQuotes { keeps_escaped: true });
    }
}

impl Transform for StripQuotes {
    fn name(&self) -> &'static str {
        "strip-quotes"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let mut out = Vec::with_capacity(text.len());
        let mut bytes = text.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => {}
                b'\\' if self.keeps_escaped => {
                    out.push(bytes.next_if(|next| b"\"\\".contains(next)).unwrap_or(byte))
                }
                _ => out.push(byte),
            }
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
        if self.keeps_escaped { "every unescaped double quote removed" } else { "every double quote removed" }
            .into()
    }

    fn cause(&self) -> &'static str {
        "a second round of argument parsing: ssh, eval, xargs, or PowerShell calling a program"
    }

    fn shell(&self) -> Option<String> {
        Some(if self.keeps_escaped { r#"sed -E 's/\\(["\\])|"/\1/g'"# } else { "tr -d '\"'" }.into())
    }

    fn parameters(&self) -> Value {
        json!({"keeps_escaped": self.keeps_escaped})
    }
}
