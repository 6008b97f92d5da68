//! A text cut short.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::step::{Effect, Traits, Transform};
use crate::json::strict;
use crate::source::counted;

/// What may follow a cut. Any other tail could be a different reply's.
const MARKERS: [&str; 10] = [
    "",
    "\n",
    "...",
    "...\n",
    "…",
    "…\n",
    "[truncated]",
    "[truncated]\n",
    "...[truncated]",
    "...[truncated]\n",
];

#[derive(Debug)]
pub struct Truncate {
    length: usize,
    marker: &'static str,
}

impl Truncate {
    /// The cuts that could have left `text`.
    pub fn ending_as(text: &[u8]) -> impl Iterator<Item = Self> {
        MARKERS
            .into_iter()
            .filter_map(|marker| Some(Self { length: text.strip_suffix(marker.as_bytes())?.len(), marker }))
    }

    /// Every reply starts with `{"` or a fence, and `1` starts `12`: so little shows no kinship.
    pub fn leaves_evidence(kept: &[u8]) -> bool {
        const SHORTEST: usize = 6;
        let kept = kept.trim_ascii_start();
        let body = if kept.starts_with(b"```") {
            kept.iter().take_while(|byte| **byte == b'`' || byte.is_ascii_alphabetic()).count()
        } else {
            0
        };
        let kept = kept[body..].trim_ascii();
        let is_number = kept.iter().all(|byte| b"0123456789.eE+-".contains(byte));
        kept.len() >= SHORTEST
            && !is_number
            && kept.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
    }

    /// What has this size, if it is a well-known one.
    fn landmark(&self) -> Option<String> {
        let length = self.length;
        match length {
            65_536 => Some("64 KiB, the size of a pipe's buffer".into()),
            65_535 => Some("the most that 16 bits count, as in a TEXT column".into()),
            16_384 => Some("16 KiB, where Docker splits log lines".into()),
            8192 => Some("8 KiB, a common read buffer".into()),
            4095 => Some("the longest line that a terminal takes in".into()),
            255 => Some("the size of a VARCHAR(255) column".into()),
            _ if length >= 1024 && length.is_multiple_of(1024) => {
                Some(format!("exactly {} KiB", length / 1024))
            }
            _ if length >= 128 && length.is_power_of_two() => Some("a power of two".into()),
            _ if length >= 1023 && (length + 1).is_power_of_two() => Some("a power of two less one".into()),
            _ if length >= 500 && length.is_multiple_of(500) => Some("a round number".into()),
            _ => None,
        }
    }
}

impl Transform for Truncate {
    fn name(&self) -> &'static str {
        "truncate"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        (self.length < text.len()).then(|| match self.marker {
            "" => text.slice(..self.length),
            marker => [&text[..self.length], marker.as_bytes()].concat().into(),
        })
    }

    fn damages(&self, before: &Bytes, _after: &Bytes) -> bool {
        !before[self.length..].trim_ascii().is_empty() || !strict::is_valid(before)
    }

    fn traits(&self) -> Traits {
        Traits { effect: Effect::Cut, ..Traits::default() }
    }

    fn detail(&self) -> String {
        let landmark = self.landmark().map(|landmark| format!(": {landmark}")).unwrap_or_default();
        format!("cut after {}{landmark}", counted(self.length, "byte"))
    }

    fn cause(&self) -> &'static str {
        "a dropped stream, a single read from a pipe, a process that exits before it flushes, or a log's limit"
    }

    fn shell(&self) -> Option<String> {
        let head = format!("head -c {}", self.length);
        if self.marker.is_empty() {
            Some(head)
        } else {
            Some(format!("{{ {head}; {}; }}", super::printf(self.marker.as_bytes())?))
        }
    }

    fn parameters(&self) -> Value {
        json!({"bytes": self.length, "marker": self.marker, "landmark": self.landmark()})
    }
}
