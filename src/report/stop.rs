use std::fmt;

use crate::json::Place;
use crate::source::{Position, RawOffset, Span, View, visible};

use super::InputFile;

/// Where a strict parser gives up, and what it was in the middle of.
#[derive(Clone, Debug)]
pub struct StrictStop {
    pub byte: RawOffset,
    pub position: Position,
    /// By its Unicode name.
    pub found: String,
    spelled: String,
    pub expected: &'static str,
    pub pointer: String,
    /// Innermost first.
    pub open: Vec<String>,
}

impl StrictStop {
    /// Scans `within`, where `text` has the offsets of `view`. `None` if it is one valid document.
    pub(super) fn of(file: &InputFile, view: &View, text: &[u8], within: Span) -> Option<Self> {
        let text = &text[..within.end];
        let (stop, place) = Place::of_stop(text, within.start)?;
        let string = stop.expected.is_inside_string().then(|| "string".to_owned());
        let byte = view.raw_offset(stop.at);
        Some(Self {
            byte,
            position: file.position(byte),
            found: visible::name_at(text, stop.at),
            spelled: visible::spelled_at(text, stop.at),
            expected: stop.expected.words(),
            pointer: place.pointer(text),
            open: string.into_iter().chain(place.still_open()).collect(),
        })
    }
}

impl fmt::Display for StrictStop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "byte {} ({}): expected {}, found {}",
            self.byte, self.position, self.expected, self.spelled
        )?;
        if !self.pointer.is_empty() {
            write!(f, "; at {}", visible::excerpt(self.pointer.as_bytes(), 200))?;
        }
        if !self.open.is_empty() {
            write!(f, "; still open: {}", self.open.join(", "))?;
        }
        Ok(())
    }
}
