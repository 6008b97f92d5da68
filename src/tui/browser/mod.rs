//! A summary above a list that can be filtered, whose rows open in the inspector.
//! A [`Listing`] says what the rows are.

mod draw;
mod error_search;
mod preview;
mod state;

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

pub use state::Browser;

use super::Theme;
use super::keymap::Scope;
use super::widgets::list::Column;
use super::widgets::words::Words;
use crate::report::{Analysis, Answer, Settings, Severity};
use crate::source::LoadError;

/// For each item, its one text or two; one that is no part stands for its whole file. An item is read only
/// when it is asked for, so on another thread.
pub type Readings = Box<dyn Iterator<Item = Result<Vec<Arc<Analysis>>, LoadError>> + Send>;

/// What a browser lists, such as a survey's records or two folders' pairs. Items keep their index.
/// No method may read a file.
pub trait Listing {
    /// Which keys work here.
    fn scopes(&self) -> &'static [Scope];
    /// Takes in what has arrived. Returns how far along the work is, from 0 to 1, or `None` once it is over.
    fn receive(&mut self) -> Option<f64>;
    /// Starts over under other settings, or says why it cannot.
    fn restart(&mut self, settings: &Settings) -> Result<(), &'static str>;
    /// For each item, the lowercase words that a filter is matched against.
    fn words(&self) -> &[Box<str>];
    /// What an item is called, and what the whole is.
    fn titles(&self) -> (&'static str, String);
    fn answer(&self) -> Answer;
    /// The filters that `f` steps through.
    fn presets(&self) -> &'static [&'static str];
    fn severity(&self, item: usize) -> Severity;
    fn place(&self, item: usize) -> String;
    /// For all of a row's cells but the last.
    fn columns(&self) -> &'static [Column];
    fn cells(&self, item: usize, theme: Theme) -> Vec<Words>;
    /// Two lines about an item.
    fn about(&self, item: usize, theme: Theme) -> [Words; 2];
    /// The item that the answer is about, to start at.
    fn lead(&self) -> Option<usize> {
        None
    }
    /// The period or group that an item is in. Left and right step through them.
    fn section(&self, item: usize) -> Option<i64>;
    /// Each item is two texts. The list is then in the order of the sections, and has no preview.
    fn has_pairs(&self) -> bool;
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
    /// An item of more than `max_size` bytes gives an error.
    fn read(&self, items: &[usize], max_size: u64) -> Readings;
}
