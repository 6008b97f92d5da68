//! Finds the items that give a pasted error.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};

use super::{Listing, Readings};
use crate::consumer::Closeness;
use crate::report::{Analysis, Answer, FileReport, Inspection, Settings, Severity};
use crate::source::{LoadError, counted, grouped};

pub struct ErrorSearch {
    /// For each item, the consumer that gives the error there, if any does.
    results: Receiver<(usize, Result<Option<String>, LoadError>)>,
    pub found: BTreeMap<usize, String>,
    tried: usize,
    unreadable: usize,
    total: usize,
}

impl ErrorSearch {
    /// Tries every item, but those in trouble first, since the error is most likely theirs.
    pub fn start(listing: &dyn Listing, settings: &Settings, max_size: u64) -> Self {
        let mut items: Vec<usize> = (0..listing.words().len()).collect();
        items.sort_by_cached_key(|&item| listing.severity(item) != Severity::Broken);
        let readings: Readings = listing.read(&items, max_size);
        let (settings, total, (sender, results)) = (settings.clone(), items.len(), channel());
        std::thread::spawn(move || {
            let consumer_of = |analysis: Arc<Analysis>| {
                let report =
                    FileReport::new(Arc::clone(&analysis.file), settings.clone(), None, analysis.limit);
                let inspection = match analysis.part_index {
                    Some(_) => &Inspection::new(analysis, settings.clone()),
                    None => &**report.inspection(),
                };
                let is_exact = inspection.error_match()?.closeness == Closeness::Exact;
                is_exact.then(|| inspection.verdict().short_name().to_owned())
            };
            let tried = readings.map(|texts| Ok(texts?.into_iter().find_map(consumer_of)));
            items.into_iter().zip(tried).try_for_each(|result| sender.send(result))
        });
        Self { results, found: BTreeMap::new(), tried: 0, unreadable: 0, total }
    }

    /// Like [`Listing::receive`].
    pub fn receive(&mut self) -> Option<f64> {
        loop {
            match self.results.try_recv() {
                Ok((item, Ok(consumer))) => self.found.extend(consumer.map(|consumer| (item, consumer))),
                Ok((_, Err(_))) => self.unreadable += 1,
                Err(TryRecvError::Empty) => return Some(self.tried as f64 / self.total.max(1) as f64),
                Err(TryRecvError::Disconnected) => return None,
            }
            self.tried += 1;
        }
    }

    pub fn answer(&self, noun: &str) -> Answer {
        let tried = counted(self.tried - self.unreadable, noun);
        let unread = match self.unreadable {
            0 => String::new(),
            count => format!("; {} could not be read", grouped(count)),
        };
        let Some(first) = self.found.values().next() else {
            let sentence = format!("No consumer gives exactly that error in {tried}{unread}.");
            return Answer::new(Severity::Wary, sentence, Some("Check that the failing run is in here."));
        };
        let who = if self.found.values().all(|other| other == first) { first } else { "Some consumer" };
        let count = grouped(self.found.len());
        let sentence = format!("{who} gives exactly that error in {count} of {tried}{unread}.");
        Answer::new(
            Severity::Broken,
            sentence,
            Some("Press Enter for the culprit, or Esc for the whole list."),
        )
    }
}
