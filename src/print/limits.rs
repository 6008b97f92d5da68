use std::io;

use super::{Out, Tone};
use crate::source::{LimitsMet, grouped};

/// Messages and paths stop at this many bytes, unless `--all` is given.
pub(super) const TEXT_LIMIT: usize = 4096;

/// Shortens lists and texts, and keeps a note of each that it did.
pub(super) struct Limits {
    pub entries: usize,
    pub notes: Vec<String>,
}

impl Limits {
    pub fn list<T, Entry>(
        &mut self,
        name: &str,
        total: usize,
        items: impl IntoIterator<Item = T>,
        mut entry: impl FnMut(&mut Self, T) -> Entry,
    ) -> Vec<Entry> {
        if total > self.entries {
            self.notes.push(format!(
                "{name}: {} of {} are listed; --all lists them all",
                grouped(self.entries),
                grouped(total)
            ));
        }
        items.into_iter().take(self.entries).map(|item| entry(self, item)).collect()
    }

    pub fn text(&mut self, text: &str) -> String {
        const NOTE: &str = "messages and paths stop at 4 KiB; --all gives them whole";
        let shown = shortened(text, self.entries == usize::MAX);
        if shown != text && !self.notes.iter().any(|note| note == NOTE) {
            self.notes.push(NOTE.into());
        }
        shown
    }
}

/// A line for each limit that an answer met.
pub(super) fn met(out: &mut Out, indent: &str, limits: LimitsMet) -> io::Result<()> {
    limits.iter().try_for_each(|limit| {
        out.line(format!("{indent}{} {}.", out.paint(Tone::Warn, "Limit:"), limit.words()))
    })
}

pub(super) fn shortened(text: &str, all: bool) -> String {
    const MARK: &str = "… [shortened; see --all]";
    if all || text.len() <= TEXT_LIMIT {
        return text.into();
    }
    format!("{}{MARK}", &text[..text.floor_char_boundary(TEXT_LIMIT - MARK.len())])
}
