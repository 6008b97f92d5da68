//! Where the user is in the list, and what each command does.

use crossterm::event::Event;
use ratatui::Frame;

use super::error_search::ErrorSearch;
use super::preview::{PREVIEW_SIZE, Preview};
use super::{Listing, draw};
use crate::report::{OpenOptions, Settings, Severity};
use crate::tui::job::Job;
use crate::tui::keymap::{Action, Asking, Motion};
use crate::tui::widgets::controls::{Command, Controls};
use crate::tui::widgets::filter::Filter;
use crate::tui::widgets::list::List;
use crate::tui::{Flow, Inspector, Screen, Theme};

/// What the selection keeps to while items arrive.
#[derive(Clone, Copy)]
enum Anchor {
    /// Until the user moves, the item that the answer is about.
    Lead,
    Item(usize),
}

pub struct Browser {
    pub(super) theme: Theme,
    pub(super) listing: Box<dyn Listing>,
    /// Of the listing, and then of the search. `None` once both are over.
    pub(super) progress: Option<f64>,
    pub(super) controls: Controls,
    pub(super) filter: Filter,
    /// Its indexes are positions in the filter's `shown`.
    pub(super) list: List,
    pub(super) marks: Vec<usize>,
    /// For the pasted error. It starts once the listing is whole.
    pub(super) search: Option<ErrorSearch>,
    pub(super) preview: Option<Preview>,
    /// The item that the preview is of, and the job while it is being read.
    previewed: Option<(usize, Option<Job<Option<Preview>>>)>,
    anchor: Anchor,
    open_options: OpenOptions,
    settings: Settings,
}

impl Browser {
    pub fn new(
        listing: Box<dyn Listing>,
        open_options: OpenOptions,
        settings: Settings,
        theme: Theme,
    ) -> Self {
        Self {
            theme,
            controls: Controls::new(listing.scopes()),
            listing,
            progress: Some(0.0),
            filter: Filter::default(),
            list: List::default(),
            marks: Vec::new(),
            search: None,
            preview: None,
            previewed: None,
            anchor: Anchor::Lead,
            open_options,
            settings,
        }
    }

    pub fn selected(&self) -> Option<usize> {
        self.filter.shown.get(self.list.selected).copied()
    }

    fn select(&mut self, position: usize) {
        self.list.selected = position;
        self.anchor = self.selected().map_or(self.anchor, Anchor::Item);
    }

    fn go(&mut self, motion: Motion) {
        self.list.go(motion, self.filter.shown.len(), |_| true);
        self.select(self.list.selected);
    }

    /// Filters the items that are new, and finds the anchor's row.
    fn catch_up(&mut self) {
        let is_wanted = |item| self.search.as_ref().is_none_or(|search| search.found.contains_key(&item));
        self.filter.catch_up(self.listing.words(), is_wanted);
        if self.listing.has_pairs() {
            self.filter.shown.sort_by_cached_key(|&item| (self.listing.section(item), item));
        }
        let anchor = match self.anchor {
            Anchor::Lead => self.listing.lead(),
            Anchor::Item(item) => Some(item),
        };
        self.list.selected = self.filter.shown.iter().position(|&item| Some(item) == anchor).unwrap_or(0);
    }

    fn set_filter(&mut self, text: impl Into<String>) {
        self.filter = Filter::new(text);
        self.catch_up();
    }

    /// Judges everything again. The filter and the place are kept.
    fn restart(&mut self, settings: Settings) {
        match self.listing.restart(&settings) {
            Ok(()) => {
                (self.previewed, self.marks) = (None, Vec::new());
                self.adopt(settings);
            }
            Err(reason) => self.controls.say(reason),
        }
    }

    fn adopt(&mut self, settings: Settings) {
        (self.settings, self.search, self.progress) = (settings, None, Some(0.0));
        self.set_filter(self.filter.text().to_owned());
    }

    fn next_trouble(&mut self, forward: bool) {
        let (shown, from) = (&self.filter.shown, self.list.selected);
        let count = shown.len();
        let nearest = |severity: Severity| {
            let mut around =
                (1..=count).map(|step| (from + if forward { step } else { count - step }) % count);
            around.find(|&position| self.listing.severity(shown[position]) == severity)
        };
        match nearest(Severity::Broken).or_else(|| nearest(Severity::Wary)) {
            Some(position) => self.select(position),
            None => self.controls.say("Nothing in this list is in trouble."),
        }
    }

    /// Goes to the first item of the neighbouring period or group.
    fn next_section(&mut self, forward: bool) {
        let here = self.selected().and_then(|item| self.listing.section(item));
        let sections = (self.filter.shown.iter().enumerate())
            .filter_map(|(position, &item)| Some((self.listing.section(item)?, position)));
        let beyond = sections
            .filter(|&(section, _)| if forward { Some(section) > here } else { Some(section) < here });
        let nearest =
            beyond.min_by_key(|&(section, position)| (if forward { section } else { -section }, position));
        self.select(nearest.map_or(self.list.selected, |(_, position)| position));
    }

    fn toggle_mark(&mut self) {
        let Some(item) = self.selected() else { return };
        if self.marks.contains(&item) {
            self.marks.retain(|&marked| marked != item);
        } else {
            // A third mark replaces the second, so that one record can be held against many.
            self.marks.truncate(1);
            self.marks.push(item);
        }
    }

    /// Opens the two marked items, or the one marked beside the selected, or the selected alone.
    fn open(&mut self) -> Flow {
        let mut items = self.marks.clone();
        items.extend(self.selected().filter(|item| items.len() < 2 && !items.contains(item)));
        if items.is_empty() {
            return Flow::Continue;
        }
        self.select(self.list.selected);
        let readings = self.listing.read(&items, self.open_options.max_size);
        let read = || Ok(readings.collect::<Result<Vec<_>, _>>()?.concat());
        Flow::Open(Box::new(Inspector::of_analyses(
            read,
            self.open_options,
            self.settings.clone(),
            self.theme,
        )))
    }

    fn apply(&mut self, action: Action) -> Flow {
        match action {
            Action::Move(motion) => self.go(motion),
            Action::Sideways(forward) => self.next_section(forward),
            Action::Fault(forward) => self.next_trouble(forward),
            Action::Mark => self.toggle_mark(),
            Action::Enter => return self.open(),
            Action::Ask(Asking::Filter) => self.controls.ask(Asking::Filter, self.filter.text()),
            Action::Ask(asking) => self.controls.ask(asking, ""),
            Action::Preset => {
                self.set_filter(self.filter.next_preset(self.listing.presets(), self.listing.words()))
            }
            Action::Period => self.listing.next_period(),
            Action::Reload => self.restart(self.settings.clone()),
            Action::CopyPlace => {
                let Some(place) = self.selected().map(|item| self.listing.place(item)) else {
                    return Flow::Continue;
                };
                self.controls.say(crate::tui::widgets::controls::copied(&place));
                return Flow::Copy(place);
            }
            Action::Escape if !self.marks.is_empty() => self.marks.clear(),
            Action::Escape if !self.filter.text().is_empty() => self.set_filter(""),
            Action::Escape if self.settings.error.is_some() => {
                self.adopt(self.settings.clone().with_error(""))
            }
            Action::Escape => return Flow::Back,
            Action::Quit => return Flow::Quit,
            _ => {}
        }
        Flow::Continue
    }

    /// Takes in the listing's new items, and after them the search's.
    fn receive(&mut self) {
        if self.search.is_none() {
            self.progress = self.listing.receive();
            if self.progress.is_some() || self.settings.error.is_none() {
                return self.catch_up();
            }
        }
        let start = || ErrorSearch::start(&*self.listing, &self.settings, self.open_options.max_size);
        self.progress = self.search.get_or_insert_with(start).receive();
        self.set_filter(self.filter.text().to_owned());
    }

    /// True while the selected item is being read.
    fn update_preview(&mut self) -> bool {
        let selected = self.selected().filter(|_| !self.listing.has_pairs());
        if selected != self.previewed.as_ref().map(|&(item, _)| item) {
            self.preview = None;
            self.previewed = selected.map(|item| {
                let mut readings = self.listing.read(&[item], PREVIEW_SIZE.min(self.open_options.max_size));
                let settings = Settings { error: None, user_parser: None, ..self.settings.clone() };
                (
                    item,
                    Some(Job::briefly_awaited(move || {
                        Some(Preview::of(readings.next()?.ok()?.pop()?, settings))
                    })),
                )
            });
        }
        let Some((_, job)) = &mut self.previewed else { return false };
        if let Some(preview) = job.as_mut().and_then(Job::poll) {
            (self.preview, *job) = (preview, None);
        }
        job.is_some()
    }
}

impl Screen for Browser {
    fn draw(&mut self, frame: &mut Frame) {
        draw::browser(frame, self);
    }

    fn handle(&mut self, event: Event) -> Flow {
        match self.controls.handle(event) {
            Some(Command::Do(action)) => return self.apply(action),
            Some(Command::Typed(Asking::Filter, text)) => self.set_filter(text),
            Some(Command::Submit(Asking::Error, text)) => self.adopt(self.settings.clone().with_error(&text)),
            Some(Command::Submit(Asking::Consumer, name)) if !name.trim().is_empty() => {
                match self.settings.clone().with_consumer(&name) {
                    Ok(settings) => self.restart(settings),
                    Err(problem) => self.controls.say(problem),
                }
            }
            Some(Command::Wheel(rows)) => self.go(Motion::Rows(rows)),
            Some(Command::Click(at)) => match self.list.index_at(at) {
                Some(position) if position == self.list.selected => return self.open(),
                Some(position) if position < self.filter.shown.len() => self.select(position),
                _ => {}
            },
            _ => {}
        }
        Flow::Continue
    }

    fn tick(&mut self) -> anyhow::Result<bool> {
        if self.progress.is_some() {
            self.receive();
        }
        Ok(self.update_preview() || self.progress.is_some())
    }

    fn say(&mut self, message: String) {
        self.controls.say(message);
    }
}
