//! Which text of the files the tabs show: it follows the Turns tab's selection, and `u`.

use std::sync::Arc;

use super::{Scene, State, Tab};
use crate::report::{Answer, Inspection, Settings};
use crate::source::{RawOffset, Side};
use crate::transcript::Part;
use crate::tui::job::{FRAME, Job, PATIENCE};
use crate::tui::turns::Entries;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The texts that the files' own answer is about.
    Leads,
    Entry(usize),
    /// An entry that the selection passes over, for which the user's `--run` command is not started.
    Glance(usize),
    /// The files as they are, not unwrapped.
    Outer,
}

impl Subject {
    pub(super) fn of_entry(entries: &Entries, index: usize) -> Self {
        let is_compared = entries.all.get(index).is_some_and(|entry| entries.before_change(entry).is_some());
        if entries.of_leads == Some(index) && !is_compared { Self::Leads } else { Self::Entry(index) }
    }

    pub(super) fn scene(self, entries: &Entries) -> Scene {
        let (files, settings) = (&entries.files, entries.files.settings());
        let entry = |index: usize, settings: &Settings| match entries.all.get(index) {
            Some(entry) => Scene::of_texts(entries.texts(entry, settings), files.review.is_some()),
            None => Scene::of_files(files),
        };
        match self {
            Self::Leads => Scene::of_files(files),
            Self::Entry(index) => entry(index, settings),
            Self::Glance(index) => entry(index, &Settings { user_parser: None, ..settings.clone() }),
            Self::Outer => {
                let outer = files.sides().iter().map(|&side| files.report(side).analysis_of(None));
                let inspect = |analysis| Arc::new(Inspection::new(Arc::new(analysis), settings.clone()));
                Scene::of_texts(outer.map(inspect).collect(), false)
            }
        }
    }
}

impl State {
    /// Asks for another subject. The cursor will go to `landing`, or else where its answer points.
    pub(super) fn show(&mut self, subject: Subject, landing: Option<(Side, RawOffset)>) {
        if subject != self.wanted {
            (self.wanted, self.landing) = (subject, landing);
        }
    }

    pub(super) fn show_selection(&mut self) {
        let is_glance = self.tab == Tab::Turns && self.files().settings().user_parser.is_some();
        match Subject::of_entry(&self.turns.entries, self.turns.selected) {
            Subject::Entry(index) if is_glance => self.show(Subject::Glance(index), None),
            subject => self.show(subject, None),
        }
    }

    /// Whether the scene is of what was last asked for.
    pub fn is_showing_wanted(&self) -> bool {
        self.shown == Some(self.wanted)
    }

    /// Makes one scene at a time, so that a held key leaves no queue of work behind it.
    pub(super) fn follow_wanted(&mut self) {
        self.receive_scene();
        if self.next_scene.is_some() || self.is_showing_wanted() {
            return;
        }
        let (subject, entries) = (self.wanted, Arc::clone(&self.turns.entries));
        let mut job = Job::spawn(move || subject.scene(&entries));
        // On another tab, the next key is meant for the new scene.
        job.wait(if self.tab == Tab::Turns { FRAME } else { PATIENCE });
        self.next_scene = Some((subject, job));
        self.receive_scene();
    }

    fn receive_scene(&mut self) {
        let arrived = self.next_scene.as_mut().and_then(|(subject, job)| Some((*subject, job.poll()?)));
        let Some((subject, scene)) = arrived else { return };
        self.leave_steps();
        self.base.abandon();
        (self.base, self.shown, self.next_scene) = (Arc::new(scene), Some(subject), None);
        let (side, offset) = self.landing.unwrap_or((Side::A, RawOffset::at(0)));
        self.side = if self.base.sides().contains(&side) { side } else { Side::A };
        self.offset = offset.min(RawOffset::at(self.base.analysis(self.side).file.raw().len()));
        (self.home, self.is_untouched) = (self.side, self.landing.is_none());
        (self.text_top, self.text_left, self.hex_top) = Default::default();
        if !self.tabs().contains(&self.tab) {
            self.tab = Tab::Overview;
        }
    }

    /// The headline, after words that narrow it if it does not speak for the whole files.
    pub fn headline(&self) -> Option<(String, Answer)> {
        let entries = &self.turns.entries;
        let entry = match self.shown {
            _ if self.is_only_the_start => return None,
            _ if self.tab == Tab::Turns => return Some((String::new(), entries.answer()?.clone())),
            Some(Subject::Entry(index) | Subject::Glance(index)) => entries.all.get(index),
            Some(Subject::Outer) => return Some(("The outer text: ".into(), self.answer()?)),
            Some(Subject::Leads) => None,
            None => return None,
        };
        match entry.and_then(|entry| entries.unread_answer(entry)) {
            Some(answer) => Some((String::new(), answer)),
            None => Some((entry.map_or(String::new(), |entry| entries.title(entry) + ": "), self.answer()?)),
        }
    }

    /// Whether these words are already on the screen, so that nothing under the headline need repeat them.
    pub fn headline_says(&self, words: &str) -> bool {
        let answer = self.headline().filter(|_| self.stepped.is_none());
        answer.is_some_and(|(_, answer)| {
            [Some(answer.sentence), answer.next].iter().flatten().any(|said| said.contains(words))
        })
    }

    /// The cursor stays on its byte of the file, so an inner character leads to the escape that it came from.
    pub(super) fn switch_layer(&mut self) {
        let entries = Arc::clone(&self.turns.entries);
        let files = &entries.files;
        if files.reports.iter().all(|report| report.file.transcript.is_none()) {
            return self.say(if self.open_options.unwrap {
                "There is no wrapper around this text."
            } else {
                "--raw has turned unwrapping off."
            });
        }
        let leads_are_outer = files.leads().iter().all(|lead| lead.analysis.part_index.is_none());
        let cursor = self.cursor_in_files();
        if !(self.wanted == Subject::Outer || self.wanted == Subject::Leads && leads_are_outer) {
            self.say("The outer text, as the file has it. u goes back in.");
            return self.show(if leads_are_outer { Subject::Leads } else { Subject::Outer }, Some(cursor));
        }
        let (side, offset) = cursor;
        let covers_cursor = |part: &Part| (part.span().start..=part.span().end).contains(&offset);
        let part = files.report(side).parts().iter().position(covers_cursor);
        let entry = part.and_then(|part| entries.of_part(side, part));
        entry.into_iter().for_each(|entry| self.turns.reveal(entry));
        // The texts of two runs are taken out of their files, and count their bytes anew.
        let landing = entry.filter(|_| files.runs().is_none()).map(|_| cursor);
        self.show(Subject::of_entry(&entries, self.turns.selected), landing);
    }

    fn cursor_in_files(&self) -> (Side, RawOffset) {
        let (entries, shown) = (&self.turns.entries, &self.base.analysis(self.side).file);
        let sides =
            [self.side, self.side.other()].into_iter().filter(|side| entries.files.sides().contains(side));
        if let Some(side) = sides.clone().find(|&side| Arc::ptr_eq(shown, &entries.files.report(side).file)) {
            return (side, self.offset);
        }
        let in_entry = self.turns.entry().and_then(|entry| {
            let side = sides.clone().find(|side| entry.items[side.index()].is_some())?;
            Some((side, entries.offset_in_file(entry, side, self.offset)))
        });
        in_entry.unwrap_or((Side::A, RawOffset::at(0)))
    }

    pub(super) fn change_part(&mut self, forward: bool) {
        if !self.turns.entries.has_tab() {
            return self.say(ONE_REPLY);
        }
        self.turns.step(forward);
        self.show_selection();
    }
}

pub(super) const ONE_REPLY: &str = "There are no other turns, choices or tool calls here.";
