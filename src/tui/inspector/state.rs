use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::Event;
use ratatui::layout::Rect;

use super::deciding::DecisionLog;
use super::showing::Subject;
use super::{Decoded, Files, Level, Scene, Spot};
use crate::repair::Decisions;
use crate::report::{Answer, OpenOptions};
use crate::source::{RawOffset, RawSpan, Side, Span};
use crate::tui::grid::{Folds, RowAt, TextGrid};
use crate::tui::job::{FRAME, Job};
use crate::tui::keymap::Scope;
use crate::tui::turns::{Entries, Turns};
use crate::tui::widgets::controls::{Command, Controls};
use crate::tui::widgets::list::List;
use crate::tui::widgets::overlay::Overlay;
use crate::tui::widgets::words::Words;
use crate::tui::{Flow, Theme};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Turns,
    Overview,
    Text,
    Hex,
    Parsers,
    Values,
}

impl Tab {
    /// In the order of their keys, from 0.
    pub const ALL: [Self; 6] =
        [Self::Turns, Self::Overview, Self::Text, Self::Hex, Self::Parsers, Self::Values];

    pub fn is_list(self) -> bool {
        matches!(self, Self::Parsers | Self::Values)
    }
}

/// How the next frame brings the cursor into view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follow {
    /// The user scrolled away from it.
    No,
    /// Scroll as little as will do.
    Near,
    /// After a jump: show what surrounds it.
    Centre,
}

/// Where the last frame put things. Movement and the mouse go by it.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    pub tabs: Vec<(Rect, Tab)>,
    pub text: [Rect; 2],
    pub hex: [Rect; 2],
    /// On the Overview, the offset that each row of a hexdump starts at.
    pub hex_rows: [Vec<usize>; 2],
    pub strips: [Rect; 2],
    /// The findings on the Overview, each area with the index of its first.
    pub findings: [(Rect, usize); 2],
    pub text_width: usize,
    pub hex_width: usize,
    /// Rows in whatever scrolls.
    pub page: usize,
}

/// What is being made in the background.
pub(super) enum Arrival {
    /// The files read again, with a word to the user.
    Reloaded(Box<Turns>, &'static str),
    /// The files under other settings.
    Judged(Box<Turns>),
    /// So many steps, applied to the texts of a subject.
    Step(Subject, usize, Arc<Scene>),
}

/// What came of work that leaves the scene as it is, such as saving a file.
pub(super) enum Outcome {
    Message(String),
    Page(Overlay),
    /// These decisions were written to a file, as the page says.
    Saved(Arc<Decisions>, Overlay),
    /// A change that holds only while this scene is on show.
    InScene(Arc<Scene>, Box<dyn FnOnce(&mut State) + Send>),
}

pub struct State {
    pub theme: Theme,
    /// The files, and the list of all that is in them.
    pub turns: Turns,
    /// The texts on show, as they are.
    pub base: Arc<Scene>,
    /// What `base` is of; `None` if of files that have since been replaced.
    pub(super) shown: Option<Subject>,
    pub(super) wanted: Subject,
    /// Where the cursor goes once `wanted` is shown, if not where its answer points.
    pub(super) landing: Option<(Side, RawOffset)>,
    pub(super) next_scene: Option<(Subject, Job<Scene>)>,
    /// The user has been on the Turns tab, so Esc goes back there.
    pub returns_to_turns: bool,
    /// Shown instead while stepping through the explanation: how many steps are applied, and the result.
    pub stepped: Option<(usize, Arc<Scene>)>,
    pub tab: Tab,
    pub side: Side,
    /// The cursor, as an offset in the raw file of `side`. It may stand at the very end.
    pub offset: RawOffset,
    /// The side that the user chose. The cursor leaves it only where that side has a gap.
    pub(super) home: Side,
    /// The cell that vertical movement aims for.
    pub(super) aim: Option<usize>,
    pub follow: Follow,
    pub text_top: RowAt,
    /// The first cell shown when lines are not wrapped.
    pub text_left: usize,
    /// The first column of the alignment that the Hex tab shows.
    pub hex_top: usize,
    pub wrap: bool,
    /// Long lines are broken and indented by their JSON.
    pub is_structured: bool,
    /// `None` until the user folds or opens something: a pair's equal values are then folded.
    pub(super) chosen_folds: Option<Folds>,
    /// The scene's, at the last frame.
    pub layout_stage: usize,
    /// Shown in place of the tab.
    pub decoded: Option<Box<Decoded>>,
    /// The spot that `e` last went to.
    pub spot: Option<(Side, usize)>,
    pub parser_list: List,
    pub values_list: List,
    pub(super) decision_logs: Vec<DecisionLog>,
    /// A value's bytes on each side, in offsets of the texts.
    pub twins: [Option<Span>; 2],
    /// What a consumer took, in offsets of that side's text.
    pub shade: Option<(Side, Span)>,
    /// The last match of the search, in the raw file. While there is one, `n` repeats the search.
    pub found: Option<(Side, RawSpan)>,
    pub(super) query: String,
    pub controls: Controls,
    /// Of a file that is followed: how that stands.
    pub live_line: Option<Words>,
    /// It lists the first turns of a file that is still being read, and so concludes nothing.
    pub is_only_the_start: bool,
    pub(super) has_been_browsed: bool,
    /// A list opened it, so Esc has somewhere to go.
    pub can_go_back: bool,
    pub geometry: Geometry,
    /// `None` until the user chooses: the review is then shown if no chain explains the pair.
    pub(super) wants_review: Option<bool>,
    /// The cursor has not been moved since the scene arrived, so it goes where the answer points.
    pub(super) is_untouched: bool,
    pub(super) open_options: OpenOptions,
    /// For each side, the file to read again.
    pub(super) paths: Vec<Option<PathBuf>>,
    pub(super) arrival: Option<Job<anyhow::Result<Arrival>>>,
    pub(super) errands: Vec<Job<anyhow::Result<Outcome>>>,
}

impl State {
    /// Judges the files. `part` is one of A's to start on, in place of the one that the answer is about.
    pub(super) fn new(
        files: Files,
        part: Option<usize>,
        theme: Theme,
        open_options: OpenOptions,
        paths: Vec<Option<PathBuf>>,
    ) -> Self {
        let (wants_review, mut turns) = (files.review.as_ref().map(|_| true), Turns::new(Entries::of(files)));
        let entries = Arc::clone(&turns.entries);
        let start = part.and_then(|part| entries.of_part(Side::A, part));
        start.into_iter().for_each(|entry| turns.reveal(entry));
        // A record of a survey was chosen from a list already. Only a conversation adds something to it.
        let is_conversation =
            || entries.files.report(Side::A).parts().iter().any(|part| part.speaker.prompts());
        let is_on_turns = entries.opens_on_tab() && (start.is_none() || is_conversation());
        let subject = match is_on_turns || start.is_some() {
            true => Subject::of_entry(&entries, turns.selected),
            false => Subject::Leads,
        };
        let mut state = Self {
            theme,
            turns,
            base: Arc::new(subject.scene(&entries)),
            shown: Some(subject),
            wanted: subject,
            landing: None,
            next_scene: None,
            returns_to_turns: is_on_turns,
            stepped: None,
            tab: if is_on_turns { Tab::Turns } else { Tab::Overview },
            side: Side::A,
            offset: RawOffset::at(0),
            home: Side::A,
            aim: None,
            follow: Follow::Centre,
            text_top: RowAt::default(),
            text_left: 0,
            hex_top: 0,
            wrap: true,
            is_structured: true,
            chosen_folds: None,
            layout_stage: 0,
            decoded: None,
            spot: None,
            parser_list: List::default(),
            values_list: List::default(),
            decision_logs: Vec::new(),
            twins: [None; 2],
            shade: None,
            found: None,
            query: String::new(),
            controls: Controls::new(&[]),
            live_line: None,
            is_only_the_start: false,
            has_been_browsed: false,
            can_go_back: false,
            geometry: Geometry { text_width: 32, hex_width: 8, page: 8, ..Geometry::default() },
            wants_review,
            is_untouched: true,
            open_options,
            paths,
            arrival: None,
            errands: Vec::new(),
        };
        state.choose_keys();
        state
    }

    pub fn files(&self) -> &Files {
        &self.turns.entries.files
    }

    pub(super) fn choose_keys(&mut self) {
        self.controls.scopes = match (self.tab, self.files().reports[0].file.is_followed) {
            (Tab::Turns, false) => &[Scope::Turns, Scope::Tabs],
            (Tab::Turns, true) => &[Scope::Turns, Scope::Tabs, Scope::Live],
            _ if self.is_deciding() => &[Scope::Decisions, Scope::Inspector, Scope::Tabs],
            (_, false) => &[Scope::Inspector, Scope::Tabs],
            (_, true) => &[Scope::Inspector, Scope::Tabs, Scope::Live],
        };
    }

    /// The scene on show.
    pub fn scene(&self) -> Arc<Scene> {
        Arc::clone(self.stepped.as_ref().map_or(&self.base, |(_, scene)| scene))
    }

    pub fn tabs(&self) -> &'static [Tab] {
        let sides = self.files().sides().len().max(self.base.sides().len());
        &Tab::ALL[usize::from(!self.turns.entries.has_tab())..4 + sides]
    }

    pub fn is_reviewing(&self) -> bool {
        let is_unexplained =
            || self.base.answer().is_some_and(|answer| !matches!(answer.chain, Some((_, true))));
        // Two runs are two generations, so one is taken for the other's repair only on request.
        let is_likely = || !self.turns.entries.opens_on_tab() && is_unexplained();
        self.stepped.is_none() && self.base.repair().is_some() && self.wants_review.unwrap_or_else(is_likely)
    }

    pub(super) fn answer(&self) -> Option<Answer> {
        match self.base.repair().filter(|_| self.is_reviewing()) {
            Some(repair) => Some(self.answer_of_review(repair)),
            None => self.base.answer().cloned(),
        }
    }

    pub fn spots<'a>(&self, scene: &'a Scene, side: Side) -> &'a [Spot] {
        scene.spots(side, self.is_reviewing())
    }

    /// The spots that the list of findings shows, each with its index among all.
    pub fn listed_spots<'a>(&self, scene: &'a Scene, side: Side) -> Vec<(usize, &'a Spot)> {
        self.spots(scene, side).iter().enumerate().filter(|(_, spot)| spot.level != Level::Repeat).collect()
    }

    pub fn grid<'a>(&self, scene: &'a Scene) -> TextGrid<'a> {
        let notes = Side::BOTH.map(|side| {
            let spots = self.spots(scene, side).iter().enumerate();
            spots
                .filter(|&(index, spot)| spot.has_note() || self.spot == Some((side, index)))
                .map(|(_, spot)| spot.text.start)
                .collect()
        });
        TextGrid::new(scene.texts(), scene.text_alignment(), self.geometry.text_width, notes)
            .wrapping(self.wrap)
            .with_syntax(Side::BOTH.map(|side| scene.syntax(side).map(Arc::as_ref)), self.folds(scene))
    }

    /// The cursor, in the text of its side.
    pub fn text_offset(&self, scene: &Scene) -> usize {
        scene.analysis(self.side).text.view.offset_of_raw(self.offset)
    }

    fn is_busy(&self) -> bool {
        self.waiting_for().is_some()
    }

    pub fn waiting_for(&self) -> Option<&'static str> {
        if self.is_only_the_start {
            return Some("reading the rest");
        }
        let busy = [self.scene(), Arc::clone(&self.base)].into_iter().find(|scene| scene.is_busy());
        let has_job = self.arrival.is_some() || !self.is_showing_wanted() || !self.errands.is_empty();
        let has_job = has_job || self.decision_logs.iter().any(DecisionLog::is_busy);
        let lacks_answer = self.turns.entries.has_tab() && self.turns.entries.answer().is_none();
        let work = has_job.then_some("working").or(lacks_answer.then_some("explaining"));
        busy.map(|scene| scene.waiting_for()).or(work)
    }

    pub(super) fn say(&mut self, message: impl Into<String>) {
        self.controls.say(message.into());
    }

    pub(super) fn handle(&mut self, event: Event) -> Flow {
        let command = self.command_of(event);
        self.carry_out(command)
    }

    pub(super) fn command_of(&mut self, event: Event) -> Option<Command> {
        if matches!(event, Event::Resize(..)) {
            self.follow = Follow::Near;
        }
        self.controls.handle(event)
    }

    pub(super) fn carry_out(&mut self, command: Option<Command>) -> Flow {
        let flow = command.map_or(Flow::Continue, |command| self.obey(command));
        self.choose_keys();
        // Keys that have piled up on the Turns tab ask for one scene, at the next frame.
        if self.tab != Tab::Turns {
            self.tick();
        }
        flow
    }

    /// Runs `work` on another thread, and gives its result to `then` if the scene is still on show.
    pub(super) fn work_out<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Scene) -> anyhow::Result<T> + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let scene = self.scene();
        let mut errand = Job::start(scene.size(), move || {
            let result = work(&scene)?;
            Ok(Outcome::InScene(scene, Box::new(|state| then(state, result))))
        });
        errand.wait(FRAME);
        self.is_untouched = false;
        self.errands.push(errand);
    }

    /// True while work is running.
    pub(super) fn tick(&mut self) -> bool {
        if let Some(arrival) = self.arrival.as_mut().and_then(Job::poll) {
            self.arrival = None;
            match arrival {
                Ok(arrival) => self.receive(arrival),
                Err(error) => self.say(format!("{error:#}")),
            }
        }
        for mut errand in std::mem::take(&mut self.errands) {
            match errand.poll() {
                Some(Ok(Outcome::Message(message))) => self.say(message),
                Some(Ok(Outcome::Page(page))) => self.controls.overlay = Some(page),
                Some(Ok(Outcome::Saved(decisions, page))) => {
                    self.note_saved(&decisions);
                    self.controls.overlay = Some(page);
                }
                Some(Ok(Outcome::InScene(scene, change))) if Arc::ptr_eq(&scene, &self.scene()) => {
                    change(self)
                }
                Some(Ok(Outcome::InScene(..))) => {}
                Some(Err(error)) => self.say(format!("{error:#}")),
                None => self.errands.push(errand),
            }
        }
        self.follow_wanted();
        self.follow_decisions();
        self.choose_keys();
        // Read first: work that ends after this is seen by the next tick.
        let is_busy = self.is_busy();
        if self.is_untouched {
            self.go_where_the_answer_points();
            self.is_untouched = is_busy;
        }
        is_busy
    }

    fn receive(&mut self, arrival: Arrival) {
        self.leave_steps();
        match arrival {
            Arrival::Reloaded(mut turns, message) => {
                turns.continue_from(&self.turns);
                let is_kept = self.tab != Tab::Turns && !self.is_untouched;
                self.adopt(*turns, is_kept.then_some((self.side, self.offset)));
                self.say(message);
            }
            Arrival::Judged(mut turns) => {
                let entries = Arc::clone(&turns.entries);
                turns.continue_from(&self.turns);
                // On another tab the user is asking about the text on show, unless an error is found elsewhere.
                let is_new_question =
                    self.tab == Tab::Turns || self.wanted == Subject::Leads && !self.returns_to_turns;
                let lead = entries.of_error().or(is_new_question.then_some(entries.lead));
                lead.into_iter().for_each(|entry| turns.reveal(entry));
                self.adopt(*turns, None);
                if entries.files.runs().is_some()
                    && entries.files.settings().error.is_some()
                    && self.tab == Tab::Turns
                {
                    self.say(match entries.of_error() {
                        Some(_) => "The selected turn gives that error. Enter says how.",
                        None => "No part of either run gives that error.",
                    });
                }
            }
            Arrival::Step(subject, _, scene) if subject != self.wanted || self.tab == Tab::Turns => {
                scene.abandon()
            }
            Arrival::Step(_, count, scene) => self.stepped = Some((count, scene)),
        }
        self.offset = self.offset.min(RawOffset::at(self.scene().analysis(self.side).file.raw().len()));
    }

    pub(super) fn adopt(&mut self, turns: Turns, landing: Option<(Side, RawOffset)>) {
        let old = std::mem::replace(&mut self.turns, turns);
        old.entries.files.abandon();
        // Freeing a long run takes longer than a frame.
        std::thread::spawn(move || drop(old));
        (self.shown, self.next_scene) = (None, None);
        if !self.turns.entries.has_tab() {
            self.tab = if self.tab == Tab::Turns { Tab::Overview } else { self.tab };
            self.returns_to_turns = false;
            self.choose_keys();
        }
        if self.returns_to_turns && self.wanted != Subject::Outer
            || matches!(self.wanted, Subject::Entry(_) | Subject::Glance(_))
        {
            self.show_selection();
        }
        self.landing = landing;
    }

    /// Returns to the files as they are, and forgets what pointed into the last scene.
    pub(super) fn leave_steps(&mut self) {
        if let Some((_, scene)) = self.stepped.take() {
            scene.abandon();
        }
        (self.spot, self.twins, self.shade, self.found) = (None, [None; 2], None, None);
        (self.chosen_folds, self.decoded) = (None, None);
        (self.parser_list, self.values_list, self.follow) =
            (List::default(), List::default(), Follow::Centre);
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.leave_steps();
        self.base.abandon();
        self.files().abandon();
        // A copy that is being saved gets its chance.
        self.errands.iter_mut().for_each(|errand| errand.wait(Duration::from_secs(1)));
    }
}
