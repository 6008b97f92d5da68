//! The inspector on a file that is still growing. It keeps to the last turn until the user leaves that.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use crossterm::event::Event;
use ratatui::Frame;

use super::{Files, State, Tab};
use crate::follow::{Fate, Follower, NO_TURN_YET, Plan, Standing};
use crate::report::{FileReport, InputFile, OpenOptions, Settings};
use crate::source::{LoadError, counted, visible};
use crate::transcript::recording::Exit;
use crate::tui::job::Job;
use crate::tui::keymap::{Action, Motion, NEXT, PREVIOUS};
use crate::tui::turns::{Entries, Turns};
use crate::tui::widgets::controls::{Command, Controls};
use crate::tui::widgets::pane::{padded, take_top};
use crate::tui::widgets::words::{self, Styled, Words};
use crate::tui::{Flow, Screen, Theme, draw};

/// Of a file that is rotated or truncated, so many earlier states stay in reach.
const EARLIER_PAGES: usize = 4;
/// While a long file is being caught up with, the list changes this often.
const CATCHING_UP: Duration = Duration::from_secs(2);

/// Of everything since the start.
#[derive(Clone, Copy)]
struct Counts {
    turns: usize,
    faults: usize,
}

struct Update {
    standing: Standing,
    /// Set if there is something new to list.
    file: Option<Arc<InputFile>>,
    counts: Counts,
    under_way: usize,
    is_unknown: bool,
    exit: Option<Exit>,
}

impl Update {
    const FIRST: Self = Self {
        standing: Standing::Behind,
        file: None,
        counts: Counts { turns: 0, faults: 0 },
        under_way: 0,
        is_unknown: false,
        exit: None,
    };
}

/// The file as it was last read, between one rotation and the next.
#[derive(Clone)]
struct Page {
    number: usize,
    file: Arc<InputFile>,
    counts: Counts,
    fate: Option<Fate>,
}

enum Made {
    First(Box<State>),
    Next(Box<Turns>),
}

pub struct Live {
    name: String,
    theme: Theme,
    open_options: OpenOptions,
    /// The follower counts faults under whatever consumer the user has chosen since.
    settings: Arc<Mutex<Settings>>,
    updates: Receiver<Result<Update, LoadError>>,
    latest: Update,
    trouble: Option<String>,
    pages: VecDeque<Page>,
    restarts: usize,
    shown: Option<(Page, Box<State>)>,
    /// A page on its way, and which of its ends to select.
    making: Option<(Page, bool, Job<Made>)>,
    is_paused: bool,
    /// The faults that are not new: those that were there at the start, or when the user last went to one.
    old_faults: Option<usize>,
    /// Until there is a turn to show.
    controls: Controls,
}

fn follow(plan: Plan, settings: &Weak<Mutex<Settings>>, updates: &SyncSender<Result<Update, LoadError>>) {
    let (mut follower, mut state) = (Follower::new(plan), Update::FIRST);
    let (mut last_sent, mut latest) = (Instant::now(), None);
    while let Some(settings) = settings.upgrade() {
        follower.plan.settings = settings.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let (standing, snapshot) = match follower.step() {
            Ok(step) => step,
            Err(error) => return drop(updates.send(Err(error))),
        };
        let has_changed = std::mem::replace(&mut state.standing, standing) != standing || snapshot.is_some();
        if let Some(snapshot) = snapshot {
            state.counts.turns += snapshot.new_turns();
            state.counts.faults += snapshot.new_faults();
            (state.under_way, state.is_unknown) = (snapshot.under_way, snapshot.is_unknown);
            state.exit = snapshot.exit.or(state.exit).filter(|_| !matches!(standing, Standing::Restarted(_)));
            // A chunk or a line of bookkeeping changes nothing in the list.
            let is_stale = !snapshot.news.is_empty()
                || (snapshot.file.is_followed && (latest.is_some() || snapshot.exit.is_some()));
            latest = is_stale.then_some(snapshot.file);
        }
        let file = latest.take_if(|_| standing != Standing::Behind || last_sent.elapsed() > CATCHING_UP);
        if file.is_some() {
            last_sent = Instant::now();
        }
        if (has_changed && updates.send(Ok(Update { file, ..state })).is_err()) || standing == Standing::Ended
        {
            return;
        }
        follower.rest();
    }
}

impl Live {
    pub fn start(plan: Plan, open_options: OpenOptions, theme: Theme) -> Self {
        let name =
            if plan.path == *"-" { "standard input".into() } else { visible::line(plan.name().as_bytes()) };
        let (settings, (sender, updates)) = (Arc::new(Mutex::new(plan.settings.clone())), sync_channel(2));
        let shared = Arc::downgrade(&settings);
        std::thread::spawn(move || follow(plan, &shared, &sender));
        Self {
            name,
            theme,
            open_options,
            settings,
            updates,
            latest: Update::FIRST,
            trouble: None,
            pages: VecDeque::new(),
            restarts: 0,
            shown: None,
            making: None,
            is_paused: false,
            old_faults: None,
            controls: Controls::new(&[]),
        }
    }

    fn receive(&mut self, mut update: Update) {
        if let Some(file) = update.file.take() {
            let replaced = self.pages.pop_back_if(|page| page.number == self.restarts);
            self.pages.push_back(Page { number: self.restarts, file, counts: update.counts, fate: None });
            let oldest = (self.pages.len() > EARLIER_PAGES + 1).then(|| self.pages.pop_front());
            // Freeing a long run takes longer than a frame.
            std::thread::spawn(move || drop((replaced, oldest)));
        }
        if let Standing::Restarted(fate) = update.standing {
            let shown = self.shown.iter_mut().map(|(page, _)| page);
            let all =
                self.pages.iter_mut().chain(shown).chain(self.making.iter_mut().map(|making| &mut making.0));
            all.filter(|page| page.number == self.restarts).for_each(|page| page.fate = Some(fate));
            self.restarts += 1;
        }
        if update.standing != Standing::Behind {
            self.old_faults.get_or_insert(update.counts.faults);
        }
        self.latest = update;
    }

    /// Whether the cursor rests on the last turn, with nothing open.
    fn is_following(&self) -> bool {
        let is_at_end = |state: &State| {
            state.tab == Tab::Turns
                && state.turns.list.selected + 1 >= state.turns.lines.len()
                && state.controls.overlay.is_none()
                && state.arrival.is_none()
        };
        !self.is_paused && self.shown.as_ref().is_none_or(|(_, state)| is_at_end(state))
    }

    fn settings(&self) -> Settings {
        let first = || self.settings.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.shown.as_ref().map_or_else(first, |(_, state)| state.settings())
    }

    fn make(&mut self, page: Page, end: bool) {
        let (file, settings, is_first) = (Arc::clone(&page.file), self.settings(), self.shown.is_none());
        let (theme, open_options) = (self.theme, self.open_options);
        let job = Job::spawn(move || {
            let files =
                Files::new(vec![Arc::new(FileReport::new(file, settings, None, open_options.limit))], None);
            match is_first {
                true => Made::First(Box::new(State::new(files, None, theme, open_options, vec![None]))),
                false => Made::Next(Box::new(Turns::new(Entries::of(files)))),
            }
        });
        self.making = Some((page, end, job));
    }

    fn show(&mut self, page: Page, end: bool, made: Made) {
        // The user may have moved, or chosen another consumer, while it was being made.
        let is_wanted = self.is_following()
            || self.is_paused && self.shown.as_ref().is_some_and(|(shown, _)| shown.number != page.number);
        let consumer = self.settings().consumer;
        match (made, &mut self.shown) {
            (Made::First(state), _) => self.shown = Some((page, state)),
            (Made::Next(mut turns), Some((shown, state)))
                if is_wanted && turns.entries.files.settings().consumer == consumer =>
            {
                turns.list = state.turns.list.clone();
                turns.set_filter(state.turns.filter.text());
                state.adopt(*turns, None);
                *shown = page;
            }
            _ => return,
        }
        self.go_to(end);
    }

    fn go_to(&mut self, end: bool) {
        if let Some((_, state)) = self.shown.as_mut().filter(|(_, state)| state.turns.entries.has_tab()) {
            state.turns.go(Motion::Edge(end));
            if state.tab != Tab::Turns {
                state.open_tab(Tab::Turns);
            }
            state.show_selection();
            state.choose_keys();
        }
    }

    /// The page that lies beyond the edge of the list, if the cursor is at that edge.
    fn neighbour(&self, forward: bool) -> Option<Page> {
        let (shown, state) = self.shown.as_ref().filter(|(_, state)| state.tab == Tab::Turns)?;
        let (row, rows) = (state.turns.list.selected, state.turns.lines.len());
        match forward {
            NEXT => self.pages.iter().find(|page| row + 1 >= rows && page.number > shown.number),
            PREVIOUS => self.pages.iter().rfind(|page| row == 0 && page.number < shown.number),
        }
        .cloned()
    }

    fn status(&self) -> Words {
        let (theme, Update { standing, counts, under_way, .. }) = (self.theme, &self.latest);
        let shown = self.shown.as_ref().map(|(page, _)| page);
        let is_held = !self.is_following() && self.latest.standing != Standing::Ended;
        let state = match (&self.trouble, standing) {
            (Some(trouble), _) => Styled::new(format!("■ stopped: {trouble}"), theme.bad().bold()),
            (_, Standing::Ended) => Styled::new("■ the pipe has closed", theme.strong()),
            _ if is_held => Styled::new("‖ paused", theme.warn().bold()),
            (_, Standing::Behind) => Styled::new("● catching up", theme.warn().bold()),
            _ => Styled::new("● following", theme.good().bold()),
        };
        let some = |count: usize, noun: &str| (count > 0).then(|| counted(count, noun));
        let faults = counts.faults - self.old_faults.unwrap_or(counts.faults);
        let turns = shown.filter(|_| !self.is_following()).map_or(0, |page| counts.turns - page.counts.turns);
        let earlier = self.pages.iter().rfind(|page| shown.is_some_and(|shown| page.number < shown.number));
        let history = match shown.and_then(|page| page.fate) {
            Some(fate) => Some(Styled::new(
                format!("the file was {} since these bytes were read", fate.word()),
                theme.warn(),
            )),
            None => earlier
                .and_then(|page| page.fate)
                .map(|fate| Styled::new(format!("{}; ↑ at the top goes back", fate.word()), theme.faint())),
        };
        let notes = [
            some(faults, "new fault").map(|words| Styled::new(words, theme.bad().bold())),
            history,
            self.latest.exit.map(|exit| Styled::raw(format!("the program {}", exit.words()))),
            some(turns, "new turn").map(Styled::raw),
            some(*under_way, "turn").map(|words| Styled::raw(format!("{words} under way"))),
        ];
        let notes = notes.into_iter().flatten().flat_map(|note| [Styled::new(" · ", theme.faint()), note]);
        let key = [
            Styled::new("  F", theme.accent().bold()),
            if self.is_following() { " pause" } else { " follow" }.into(),
        ];
        let has_key =
            shown.is_some() && (turns > 0 || self.trouble.is_none() && *standing != Standing::Ended);
        [state].into_iter().chain(notes).chain(key.into_iter().filter(|_| has_key)).collect()
    }

    fn draw_wait(&mut self, frame: &mut Frame) {
        let (whole, theme) = (frame.area(), self.theme);
        let (buffer, mut area) = (frame.buffer_mut(), padded(whole));
        Controls::reserve(&mut area);
        words::put(buffer, take_top(&mut area, 1), self.status());
        let (name, latest) = (&self.name, &self.latest);
        let sentence = match latest.standing {
            _ if latest.standing == Standing::Behind || !self.pages.is_empty() => format!("Reading {name}…"),
            Standing::Missing => {
                format!("{name} does not exist yet. Its turns will show here as they are written.")
            }
            Standing::Ended => format!("Nothing came from {name}."),
            _ => format!("Waiting for the first turn in {name}."),
        };
        let is_stuck = latest.is_unknown && self.pages.is_empty();
        let lines = [Some(Styled::new(sentence, theme.strong())), is_stuck.then(|| Styled::raw(NO_TURN_YET))];
        let spaced = |line: Styled| [vec![Vec::new()], words::wrap(&[line], area.width.into(), 3)].concat();
        words::put_lines(buffer, area, lines.into_iter().flatten().flat_map(spaced));
        self.controls.draw(buffer, whole, theme, &[]);
    }
}

impl Screen for Live {
    fn draw(&mut self, frame: &mut Frame) {
        let status = self.status();
        let Some((_, state)) = &mut self.shown else { return self.draw_wait(frame) };
        state.live_line = Some(status);
        draw::inspector(frame, state);
    }

    fn handle(&mut self, event: Event) -> Flow {
        let Some((page, state)) = &mut self.shown else {
            return if matches!(self.controls.handle(event), Some(Command::Do(Action::Quit))) {
                Flow::Quit
            } else {
                Flow::Continue
            };
        };
        let (command, listed_faults) = (state.command_of(event), page.counts.faults);
        let beyond = match command {
            Some(Command::Do(Action::Move(Motion::Rows(rows)))) => {
                self.neighbour(rows > 0).map(|page| (page, rows > 0))
            }
            _ => None,
        };
        match (&command, beyond) {
            (Some(Command::Do(Action::Follow)), _) if self.is_following() => self.is_paused = true,
            (Some(Command::Do(Action::Follow | Action::Reload)), _) => {
                (self.is_paused, self.making) = (false, None);
                self.go_to(NEXT);
            }
            (_, Some((page, forward))) => {
                // The end of an earlier page is not the end of the file.
                self.is_paused = page.fate.is_some();
                if !self.is_paused {
                    self.making = None;
                    return Flow::Continue;
                }
                self.make(page, !forward);
            }
            _ => {
                if matches!(command, Some(Command::Do(Action::Fault(_) | Action::Difference(_)))) {
                    self.old_faults = self.old_faults.max(Some(listed_faults));
                }
                return self.shown.as_mut().map_or(Flow::Continue, |(_, state)| state.carry_out(command));
            }
        }
        Flow::Continue
    }

    fn tick(&mut self) -> anyhow::Result<bool> {
        let mut has_changed = false;
        while let Ok(update) = self.updates.try_recv() {
            has_changed = true;
            match update {
                Ok(update) => self.receive(update),
                Err(error) if self.pages.is_empty() => return Err(error.into()),
                Err(error) => self.trouble = Some(error.to_string()),
            }
        }
        if let Some(made) = self.making.as_mut().and_then(|(.., job)| job.poll())
            && let Some((page, end, _)) = self.making.take()
        {
            has_changed = true;
            self.show(page, end, made);
        }
        // The next list waits for the work on this one, which would otherwise pile up.
        let is_working = self.shown.as_mut().is_some_and(|(_, state)| state.tick());
        let is_new =
            |page: &&Page| self.shown.as_ref().is_none_or(|(shown, _)| !Arc::ptr_eq(&shown.file, &page.file));
        if let Some(page) = self
            .pages
            .back()
            .filter(is_new)
            .filter(|_| !is_working && self.making.is_none() && self.is_following())
        {
            self.make(page.clone(), NEXT);
        }
        let settings = self.settings();
        *self.settings.lock().unwrap_or_else(PoisonError::into_inner) = settings;
        let is_behind = self.latest.standing == Standing::Behind && self.trouble.is_none();
        Ok(has_changed || is_working || is_behind || self.making.is_some())
    }

    fn say(&mut self, message: String) {
        self.shown.iter_mut().for_each(|(_, state)| state.say(message.clone()));
    }
}
