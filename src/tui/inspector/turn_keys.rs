//! What each command does on the Turns tab.

use super::showing::ONE_REPLY;
use super::{Follow, State, Tab};
use crate::tui::Flow;
use crate::tui::keymap::{Action, Asking, Motion};
use crate::tui::turns::Entry;
use crate::tui::widgets::controls::Command;

impl State {
    pub(super) fn open_tab(&mut self, tab: Tab) {
        if !self.tabs().contains(&tab) {
            return self.say(if tab == Tab::Turns {
                ONE_REPLY
            } else {
                "Values are compared between two texts."
            });
        }
        let involves_turns = tab == Tab::Turns || self.tab == Tab::Turns;
        if self.tab == Tab::Turns && tab != Tab::Turns {
            self.turns.unfold();
        }
        (self.tab, self.follow) = (tab, Follow::Centre);
        if tab == Tab::Turns {
            self.leave_steps();
            (self.returns_to_turns, self.is_untouched, self.wrap, self.text_left) = (true, true, true, 0);
        }
        if involves_turns {
            self.show_selection();
        }
    }

    /// `None` for a command that does the same on every tab.
    pub(super) fn obey_on_turns(&mut self, command: &Command) -> Option<Flow> {
        let turns = &mut self.turns;
        match *command {
            Command::Typed(Asking::Filter, ref text) => turns.set_filter(text),
            Command::Wheel(rows) => turns.go(Motion::Rows(rows)),
            Command::Click(at) | Command::Drag(at) => match turns.list.index_at(at) {
                Some(line) if line == turns.list.selected && matches!(command, Command::Click(_)) => {
                    self.enter()
                }
                Some(line) => turns.select_line(line),
                None => return None,
            },
            Command::Do(action) => match action {
                Action::Move(motion) => turns.go(motion),
                Action::Enter => self.enter(),
                Action::SwitchSide if turns.entries.files.pair.is_some() => turns.side = turns.side.other(),
                Action::SwitchSide => {}
                Action::Fault(forward) => {
                    self.go_to_line(forward, Entry::is_fault, "No fault is in this list.")
                }
                Action::Difference(forward) if turns.entries.files.runs().is_some() => {
                    self.go_to_line(forward, |entry| entry.differs, "No difference is in this list.")
                }
                Action::Difference(forward) => {
                    self.go_to_line(forward, Entry::is_fault, "No fault is in this list.")
                }
                Action::Ask(Asking::Filter) => self.controls.ask(Asking::Filter, turns.filter.text()),
                Action::FilterBy(field) => turns.step_filter(field),
                Action::Fold if turns.entries.files.runs().is_some() => turns.switch_folds(),
                Action::Fold => self.say("Only the equal turns of two runs fold."),
                Action::Unwrap => {
                    self.open_tab(Tab::Text);
                    return None;
                }
                Action::Escape if !turns.filter.text().is_empty() => turns.set_filter(""),
                Action::Escape => return Some(Flow::Back),
                _ => return None,
            },
            _ => return None,
        }
        self.show_selection();
        Some(Flow::Continue)
    }

    fn enter(&mut self) {
        if self.turns.is_on_fold() {
            self.turns.unfold();
        } else if self.turns.line().is_some() {
            self.open_tab(Tab::Overview);
        }
    }

    fn go_to_line(&mut self, forward: bool, is_wanted: fn(&Entry) -> bool, otherwise: &str) {
        if !self.turns.go_to_next(forward, is_wanted) {
            self.say(otherwise);
        }
    }
}
