//! Secrets hidden behind a marker, wherever they occur.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::Transform;
use bstr::ByteSlice;

use super::{lines, quoted};
use crate::explain::splices::Splices;
use crate::source::{Limit, Span, char_span, counted};

const MARKERS: [&str; 8] =
    ["********", "****", "***", "[MASKED]", "[REDACTED]", "[redacted]", "<redacted>", "[secure]"];
const MOST_SECRETS: usize = 32;

#[derive(Debug)]
struct Mask {
    marker: &'static str,
    /// The longest first. They are never printed, unless they are mere punctuation.
    secrets: Vec<Bytes>,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    for marker in MARKERS.into_iter().filter(|marker| pair.has_more(marker.as_bytes())) {
        let mut secrets: Vec<Bytes> = Vec::new();
        Splices::read(pair, |in_now, in_goal| {
            let (now, after) = (&pair.now[in_now..], pair.goal[in_goal..].strip_prefix(marker.as_bytes())?);
            let known = secrets.iter().find(|secret| now.starts_with(secret)).map(Bytes::len);
            let length = known.or_else(|| secret_length(now, after, marker))?;
            if known.is_none() {
                if secrets.len() == MOST_SECRETS {
                    pair.meets(Limit::MaskedSecrets);
                    return None;
                }
                secrets.push(pair.now.slice(in_now..in_now + length));
            }
            Some((length, marker.len()))
        });
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        if !secrets.is_empty() {
            moves.next(Odds::Unusual, Mask { marker, secrets });
        }
    }
}

/// How much of `now` lies before the text that follows the marker.
fn secret_length(now: &[u8], after: &[u8], marker: &str) -> Option<usize> {
    let first = char_span(now, 0).len();
    let line = now.lines().next()?.len();
    let context = Span::new(0, 24).of(after);
    let context = &context[..context.find(marker).unwrap_or(context.len())];
    let length = match context {
        [] if after.is_empty() => line,
        [] => first,
        _ => [context.len(), 4, 1].into_iter().find_map(|length| {
            let near = Span::new(0, first + line + length).of(now);
            near[first..].find(Span::new(0, length).of(context)).map(|at| first + at).filter(|&at| at <= line)
        })?,
    };
    (length > 0).then_some(length)
}

impl Mask {
    /// A secret is one token, or a whole line of a secret of many lines. It is never a stretch of
    /// structure, which would let a marker stand for any reply.
    fn is_credible(&self, text: &[u8], masked: &[u8]) -> bool {
        let is_token =
            |secret: &Bytes| secret.len() == 1 || !secret.iter().any(|byte| b"\"{}[]".contains(byte));
        let is_line = |secret: &Bytes| lines(text).any(|line| line.trim_ascii() == secret);
        let letters =
            |text: &[u8]| text.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).count();
        let kept = letters(&super::replaced(masked, self.marker.as_bytes(), b""));
        let keeps_structure = masked.iter().any(|byte| b"\":,".contains(byte));
        if self.secrets.iter().all(is_token) && keeps_structure {
            kept > 0
        } else {
            kept * 2 > letters(text) && self.secrets.iter().all(|secret| is_token(secret) || is_line(secret))
        }
    }

    fn printable(&self) -> Option<Vec<&[u8]>> {
        self.secrets
            .iter()
            .map(|secret| matches!(secret[..], [b'{' | b'}' | b'[' | b']' | b',']).then_some(&secret[..]))
            .collect()
    }
}

impl Transform for Mask {
    fn name(&self) -> &'static str {
        "mask"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let mut masked = Vec::with_capacity(text.len());
        // Where each secret next stands. Of two at one place, the longer comes first.
        let find = |secret: &Bytes, from: usize| Some(from + text[from..].find(secret)?);
        let mut places: Vec<Option<usize>> = self.secrets.iter().map(|secret| find(secret, 0)).collect();
        let mut copied = 0;
        while let Some((at, index)) =
            places.iter().zip(0..).filter_map(|(&at, index)| Some((at?, index))).min()
        {
            masked.extend_from_slice(&text[copied..at]);
            masked.extend_from_slice(self.marker.as_bytes());
            copied = at + Bytes::len(&self.secrets[index]);
            for (place, secret) in places.iter_mut().zip(&self.secrets) {
                if place.is_some_and(|at| at < copied) {
                    *place = find(secret, copied);
                }
            }
        }
        masked.extend_from_slice(&text[copied..]);
        self.is_credible(text, &masked).then(|| masked.into())
    }

    fn damages(&self, _before: &Bytes, _after: &Bytes) -> bool {
        true
    }

    fn detail(&self) -> String {
        let hidden = match self.printable() {
            Some(marks) => marks.into_iter().map(quoted).collect::<Vec<_>>().join(" and "),
            None => counted(self.secrets.len(), "secret"),
        };
        format!("{hidden} replaced by {}", self.marker)
    }

    fn cause(&self) -> &'static str {
        "a CI log that hides secrets; a secret of several lines has each of them hidden, even a lone brace"
    }

    fn shell(&self) -> Option<String> {
        let mut marks = self.printable()?.concat();
        // In a bracket expression, `]` must come first and `[` is safest last.
        marks.sort_by_key(|&mark| (mark != b']', mark == b'['));
        Some(format!("sed 's/[{}]/{}/g'", marks.to_str_lossy(), self.marker))
    }

    fn parameters(&self) -> Value {
        json!({"marker": self.marker, "secrets": self.secrets.len()})
    }
}
