//! The whole text encoded once more, as a JSON string.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use crate::json::string;

#[derive(Clone, Copy, Debug)]
struct JsonEncode {
    ascii: bool,
    newline: bool,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let depth = |text: &[u8]| text.iter().take_while(|byte| b"\"\\".contains(byte)).count();
    let escapes_past_ascii = pair.goal_sample.is_ascii() && !string::decode(pair.goal_sample).is_ascii();
    let step = JsonEncode { ascii: escapes_past_ascii, newline: pair.goal.ends_with(b"\n") };
    if pair.goal.starts_with(b"\"") && depth(pair.goal) > depth(pair.now) {
        moves.either(Odds::Usual, step);
    } else if pair.loses(b"\"") && pair.has_more(b"\\") {
        // A later step took the quotes, and left their backslashes.
        moves.next(Odds::Usual, JsonEncode { ascii: false, ..step });
    }
}

impl Transform for JsonEncode {
    fn name(&self) -> &'static str {
        "json-encode"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let mut encoded = serde_json::to_vec(str::from_utf8(text).ok()?).ok()?;
        encoded.extend(self.newline.then_some(b'\n'));
        Some(if self.ascii { super::ascii_escape::escaped(&encoded) } else { encoded.into() })
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        let body = match string::scan(text, 0) {
            Ok(end) if text[end..].trim_ascii().is_empty() => &text[1..end - 1],
            Err(stop) if stop.at + 4 >= text.len() => &text[1..],
            _ => return None,
        };
        Some(string::decode(body).into_owned().into())
    }

    /// A lone `true` or `12` becomes a string, which is another value and no wrapping.
    fn damages(&self, before: &Bytes, _after: &Bytes) -> bool {
        !before.iter().any(|byte| b"{[".contains(byte))
    }

    fn traits(&self) -> Traits {
        Traits { repeats: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        "the text became one JSON string".into()
    }

    fn cause(&self) -> &'static str {
        "json.dumps or JSON.stringify on text that was JSON already, or jq without -r"
    }

    fn shell(&self) -> Option<String> {
        let filter = if self.ascii { "jq -Rsa ." } else { "jq -Rs ." };
        Some(format!("{filter}{}", if self.newline { "" } else { r" | tr -d '\n'" }))
    }

    fn parameters(&self) -> Value {
        json!({"ascii": self.ascii, "final_newline": self.newline})
    }
}
