//! The list on the Turns tab: which entries are shown or folded, and which is selected.

mod entries;
mod texts;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

pub use entries::{Entries, Entry, Item};

use super::keymap::{Field, Motion};
use super::widgets::filter::Filter;
use super::widgets::list::List;
use crate::source::Side;

/// One entry, or a folded stretch of them.
#[derive(Clone)]
pub struct Line {
    pub entries: Range<usize>,
    /// How many turns are folded into it; 0 for an entry.
    pub folded: usize,
}

pub struct Turns {
    pub entries: Arc<Entries>,
    pub filter: Filter,
    pub lines: Vec<Line>,
    /// Its indexes are those of `lines`.
    pub list: List,
    /// The selected entry. It stays while a filter matches nothing.
    pub selected: usize,
    /// The side that a narrow terminal shows.
    pub side: Side,
    is_folding: bool,
    /// Entries whose stretch the user has unfolded.
    unfolded: BTreeSet<usize>,
}

impl Turns {
    pub fn new(entries: Entries) -> Self {
        let runs = entries.files.runs();
        let mut turns = Self {
            side: runs.and_then(|runs| runs.failure).map_or(Side::A, |(side, _)| side),
            // Runs that agree would fold into one line.
            is_folding: runs.is_some() && entries.all.iter().any(|entry| entry.differs || entry.is_fault()),
            selected: entries.lead,
            entries: Arc::new(entries),
            filter: Filter::default(),
            lines: Vec::new(),
            list: List::default(),
            unfolded: BTreeSet::new(),
        };
        turns.set_filter("");
        turns
    }

    /// Takes over the filter, the folds and the place of the list that it replaces.
    pub fn continue_from(&mut self, old: &Self) {
        let place = old.entry().and_then(|entry| {
            let (side, _) = entry.first()?;
            Some((side, old.entries.part(entry, side)?.turn, entry.part(side)?))
        });
        let nearest = place.and_then(|(side, turn, part)| {
            let distance = |entry: &Entry| {
                Some((self.entries.part(entry, side)?.turn.abs_diff(turn), entry.part(side)?.abs_diff(part)))
            };
            self.entries
                .all
                .iter()
                .enumerate()
                .filter_map(|(index, entry)| Some((distance(entry)?, index)))
                .min()
        });
        self.selected =
            nearest.map_or(old.selected.min(self.entries.all.len().saturating_sub(1)), |(_, index)| index);
        (self.list, self.side, self.unfolded) = (old.list.clone(), old.side, old.unfolded.clone());
        self.is_folding &= old.is_folding;
        self.set_filter(old.filter.text());
    }

    pub fn entry(&self) -> Option<&Entry> {
        self.entries.all.get(self.selected)
    }

    pub fn line(&self) -> Option<&Line> {
        self.lines.get(self.list.selected)
    }

    pub fn is_on_fold(&self) -> bool {
        self.line().is_some_and(|line| line.folded > 0)
    }

    pub fn set_filter(&mut self, text: impl Into<String>) {
        self.filter = Filter::new(text);
        self.filter.catch_up(&self.entries.words, |_| true);
        self.lay_out();
    }

    /// Puts the next value of one field in the filter, and after the last none. Other words stay.
    pub fn step_filter(&mut self, field: Field) {
        let (prefix, text) = (format!("{}:", field.name()), self.filter.text().to_lowercase());
        let (own, others): (Vec<&str>, Vec<&str>) =
            text.split_whitespace().partition(|word| word.starts_with(&prefix));
        let mut others = Filter::new(others.join(" "));
        others.catch_up(&self.entries.words, |_| true);
        let values = self.entries.values_among(&others.shown, field);
        let current = values.iter().position(|value| own.iter().any(|word| word[prefix.len()..] == **value));
        let next = values.get(current.map_or(0, |index| index + 1)).map(|value| format!("{prefix}{value}"));
        self.set_filter(format!("{} {}", others.text(), next.unwrap_or_default()).trim());
    }

    /// Makes the lines, and selects the one that has the selected entry, or else the next.
    fn lay_out(&mut self) {
        let single = |index| Line { entries: index..index + 1, folded: 0 };
        self.lines = match self.is_folding && self.filter.text().trim().is_empty() {
            true => self.folded_lines(),
            false => self.filter.shown.iter().copied().map(single).collect(),
        };
        let position = self.lines.partition_point(|line| line.entries.end <= self.selected);
        self.select_line(position.min(self.lines.len().saturating_sub(1)));
    }

    fn folded_lines(&self) -> Vec<Line> {
        let is_quiet = |entry: &Entry| entry.run_row.is_some() && !entry.differs && !entry.is_fault();
        // Each turn: whether it is quiet, its number of entries, and whether both runs have it.
        let turns = self.entries.all.chunk_by(|one, next| one.run_row == next.run_row).map(|turn| {
            let is_in_both = (0..2).all(|side| turn.iter().any(|entry| entry.items[side].is_some()));
            (turn.iter().all(is_quiet), turn.len(), is_in_both)
        });
        let (turns, mut lines, mut end) = (turns.collect::<Vec<_>>(), Vec::new(), 0);
        for stretch in turns.chunk_by(|one, next| one.0 == next.0) {
            let entries = end..end + stretch.iter().map(|turn| turn.1).sum::<usize>();
            let folded = stretch.iter().filter(|turn| turn.2).count();
            end = entries.end;
            if stretch[0].0 && folded > 1 && self.unfolded.range(entries.clone()).next().is_none() {
                lines.push(Line { entries, folded });
            } else {
                lines.extend(entries.map(|index| Line { entries: index..index + 1, folded: 0 }));
            }
        }
        lines
    }

    pub fn select_line(&mut self, position: usize) {
        if let Some(Line { entries, .. }) = self.lines.get(position) {
            (self.list.selected, self.selected) =
                (position, self.selected.clamp(entries.start, entries.end - 1));
        }
    }

    /// Selects an entry, and takes away any fold or filter that hides it.
    pub fn reveal(&mut self, entry: usize) {
        if self.filter.shown.binary_search(&entry).is_err() {
            self.set_filter("");
        }
        self.selected = entry;
        self.lay_out();
        self.unfold();
    }

    pub fn go(&mut self, motion: Motion) {
        self.list.go(motion, self.lines.len(), |_| true);
        self.select_line(self.list.selected);
    }

    /// Goes to the next line that is wanted, round the ends. False if there is none.
    pub fn go_to_next(&mut self, forward: bool, is_wanted: impl Fn(&Entry) -> bool) -> bool {
        let (count, from) = (self.lines.len(), self.list.selected);
        let mut around = (1..=count).map(|step| (from + if forward { step } else { count - step }) % count);
        let found = around.find(|&position| is_wanted(&self.entries.all[self.lines[position].entries.start]));
        found.inspect(|&position| self.select_line(position)).is_some()
    }

    /// Goes to the neighbouring entry that the filter shows, even into a fold.
    pub fn step(&mut self, forward: bool) {
        let shown = &self.filter.shown;
        let next = match forward {
            true => shown.iter().find(|&&entry| entry > self.selected).or(shown.first()),
            false => shown.iter().rfind(|&&entry| entry < self.selected).or(shown.last()),
        };
        if let Some(&entry) = next {
            self.reveal(entry);
        }
    }

    /// Opens the selected fold, if it is one.
    pub fn unfold(&mut self) {
        if self.is_on_fold() {
            self.unfolded.insert(self.selected);
            self.lay_out();
        }
    }

    pub fn has_folds(&self) -> bool {
        self.is_folding && self.unfolded.is_empty()
    }

    /// Unfolds everything; or, if anything has been unfolded, folds it all again.
    pub fn switch_folds(&mut self) {
        self.is_folding = !self.has_folds();
        self.unfolded.clear();
        self.lay_out();
    }
}
