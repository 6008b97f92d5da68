//! The screen over many transcripts: a summary above a filterable list, from which the inspector opens.

mod browser;
mod chart;
mod draw;
mod pairs;
mod preview;
mod records;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

use crate::tui::draw::words::Words;
pub use browser::Browser;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use preview::Preview;

use super::Theme;
use crate::report::{Analysis, Answer, Severity};
use crate::source::LoadError;

/// Reads one transcript or two again, for the inspector.
type Opener = Box<dyn FnOnce() -> Result<Vec<Arc<Analysis>>, LoadError> + Send>;

/// What the browser lists: the records of a survey, or two folders' pairs. Items keep their index.
trait Listing {
    /// Takes in what has arrived. Returns how far along the work is, from 0 to 1, or `None` once it is over.
    fn receive(&mut self) -> Option<f64>;
    /// For each item, the lowercase words that a filter is matched against.
    fn words(&self) -> &[Box<str>];
    /// What an item is called, and what the whole is.
    fn titles(&self) -> (&'static str, String);
    fn answer(&self) -> Answer;
    /// The filters that `f` steps through.
    fn presets(&self) -> &'static [&'static str];
    fn severity(&self, item: usize) -> Severity;
    fn place(&self, item: usize) -> String;
    /// The columns of a row. The last gets whatever width is left.
    fn cells(&self, item: usize, theme: Theme) -> Vec<Words>;
    /// Two lines about an item.
    fn about(&self, item: usize, theme: Theme) -> [Words; 2];
    /// Reads an item again.
    fn preview(&self, _item: usize) -> Option<Preview> {
        None
    }
    /// The item that the answer is about, to start at.
    fn lead(&self) -> Option<usize> {
        None
    }
    /// The period or group that an item is in. Left and right step through them.
    fn section(&self, item: usize) -> Option<i64>;
    /// Whether the list is in the order of the sections, not of the input.
    fn is_grouped(&self) -> bool;
    /// Draws the summary in at most `area`, and returns the rows used and a title for them.
    fn draw_summary(
        &mut self,
        buffer: &mut Buffer,
        area: Rect,
        selected: Option<usize>,
        theme: Theme,
    ) -> (u16, String);
    /// Changes the summary's period, if it has one.
    fn next_period(&mut self) {}
    fn opener(&self, items: &[usize]) -> Opener;
}

/// Batches of items, each with its words, made on a thread of their own.
struct Feed<T> {
    batches: Receiver<Vec<(T, Box<str>)>>,
    items: Vec<T>,
    words: Vec<Box<str>>,
}

impl<T: Send + 'static> Feed<T> {
    /// A frame takes in at most this many items, so that keys never wait long.
    const ITEMS_A_FRAME: usize = 20_000;

    fn start(batches: impl Iterator<Item = Vec<T>> + Send + 'static, words: fn(&T) -> String) -> Self {
        let (sender, receiver) = sync_channel(256);
        let with_words = move |item: T| {
            let words = words(&item).to_lowercase().into();
            (item, words)
        };
        std::thread::spawn(move || {
            batches.into_iter().all(|batch| sender.send(batch.into_iter().map(with_words).collect()).is_ok())
        });
        Self { batches: receiver, items: Vec::new(), words: Vec::new() }
    }

    /// Shows each new item to `count`. Returns false once no more will come.
    fn receive(&mut self, mut count: impl FnMut(&T)) -> bool {
        let known = self.items.len();
        while self.items.len() < known + Self::ITEMS_A_FRAME {
            match self.batches.try_recv() {
                Ok(batch) => {
                    for (item, words) in batch {
                        count(&item);
                        self.items.push(item);
                        self.words.push(words);
                    }
                }
                Err(error) => return error == TryRecvError::Empty,
            }
        }
        true
    }
}
