//! What the browser lists of many transcripts: a survey's records, or two folders' pairs.

mod chart;
mod pairs;
mod records;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

use super::{Browser, Theme};
use crate::report::{OpenOptions, Settings};
use crate::survey::Plan;

impl Browser {
    pub fn survey(plan: Plan, open_options: OpenOptions, theme: Theme) -> Self {
        // The inspector that a record opens in names the consumer that the list was judged by.
        let settings = Settings { consumer: Some(plan.settings.reader()), ..plan.settings.clone() };
        Self::new(Box::new(records::Records::start(plan)), open_options, settings, theme)
    }

    pub fn pairs(folders: [PathBuf; 2], open_options: OpenOptions, settings: Settings, theme: Theme) -> Self {
        Self::new(
            Box::new(pairs::Pairs::start(folders, open_options, &settings)),
            open_options,
            settings,
            theme,
        )
    }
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
