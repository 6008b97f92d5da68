//! What each command does to the state.

use super::{Follow, State, Tab};
use crate::tui::Flow;
use crate::tui::keymap::{Action, Asking, Motion};
use crate::tui::widgets::controls::Command;

impl State {
    pub(super) fn obey(&mut self, command: Command) -> Flow {
        if self.tab == Tab::Turns
            && let Some(flow) = self.obey_on_turns(&command)
        {
            return flow;
        }
        if let Some(flow) = self.obey_on_decoded(&command).or_else(|| self.obey_on_review(&command)) {
            return flow;
        }
        match command {
            Command::Do(action) => return self.apply(action),
            Command::Typed(..) => {}
            Command::Submit(Asking::Search, text) => self.search_for(text),
            Command::Submit(Asking::Error, text) => self.judge_anew(self.settings().with_error(&text)),
            Command::Submit(_, text) if text.trim().is_empty() => {}
            Command::Submit(Asking::Place, text) => self.go_to(text.trim_start()),
            Command::Submit(Asking::Consumer, name) => match self.settings().with_consumer(&name) {
                Ok(settings) => self.judge_anew(settings),
                Err(problem) => self.say(problem),
            },
            Command::Submit(Asking::SavePath, path) => self.save_copy(path),
            Command::Submit(Asking::Filter | Asking::SaveDecided | Asking::Value, _) => {}
            Command::Wheel(rows) if self.tab.is_list() => self.move_selection(Motion::Rows(rows)),
            Command::Wheel(rows) => self.scroll(rows),
            Command::Click(at) | Command::Drag(at) => self.click(at),
        }
        Flow::Continue
    }

    fn apply(&mut self, action: Action) -> Flow {
        let in_list = self.tab.is_list();
        match action {
            Action::Show(index) => self.open_tab(Tab::ALL[index]),
            Action::Move(motion) if in_list => self.move_selection(motion),
            Action::Sideways(_) | Action::RowEdge(_) if in_list => {}
            Action::Move(Motion::Rows(count)) => self.move_rows(count),
            Action::Move(Motion::Edge(end)) => self.move_to_edge(end),
            Action::Move(pages) => {
                self.scroll(pages.rows(self.geometry.page));
                self.move_rows(pages.rows(self.geometry.page));
            }
            Action::Sideways(forward) => self.move_sideways(forward),
            Action::RowEdge(end) => self.move_to_row_edge(end),
            Action::SwitchSide => self.switch_side(),
            Action::Difference(forward) if self.found.is_some() => self.search(forward),
            Action::Difference(forward) => self.go_to_difference(forward),
            Action::Fault(forward) => self.go_to_finding(forward),
            Action::Step(forward) => {
                self.step_to(|applied| if forward { applied + 1 } else { applied.saturating_sub(1) })
            }
            Action::Residue => self.step_to(|applied| if applied == 0 { usize::MAX } else { 0 }),
            Action::Part(forward) => self.change_part(forward),
            Action::Ask(Asking::SavePath) if self.selected_copy().is_none() => {
                self.say("Select a fix on the Parsers tab (4) to save its edited copy.")
            }
            Action::Ask(Asking::Consumer) => {
                self.controls.ask(Asking::Consumer, self.selected_consumer().unwrap_or_default())
            }
            Action::Ask(asking) => self.controls.ask(asking, ""),
            Action::Enter if in_list => self.jump_to_selection(),
            Action::Enter => {
                (self.tab, self.follow) =
                    (if self.tab == Tab::Text { Tab::Hex } else { Tab::Text }, Follow::Centre)
            }
            Action::CopyPlace => return self.copy_place(),
            Action::CopyPayload => return self.copy_payload(),
            Action::Wrap => (self.wrap, self.text_left, self.follow) = (!self.wrap, 0, Follow::Centre),
            Action::Layout => self.switch_layout(),
            Action::Fold => self.fold(false),
            Action::FoldAll => self.fold(true),
            Action::Decode => self.decode_string(),
            Action::Unwrap => self.switch_layer(),
            Action::Review => self.switch_review(),
            Action::Mend => return self.open_built_in_repair(),
            Action::Reload => self.reload(),
            Action::Report => self.show_report(),
            Action::OpenShare => return self.share(),
            Action::Doctor => self.show_doctor(),
            Action::Help
            | Action::Suspend
            | Action::Mark
            | Action::CopyMarkdown
            | Action::CopyCommand
            | Action::Decide(_)
            | Action::Preset
            | Action::Period
            | Action::FilterBy(_)
            | Action::Follow => {}
            Action::Escape if self.stepped.is_some() => self.step_to(|_| 0),
            Action::Escape if self.found.is_none() && self.shade.is_none() && self.twins == [None; 2] => {
                if !self.returns_to_turns {
                    return Flow::Back;
                }
                self.open_tab(Tab::Turns);
            }
            Action::Escape => (self.found, self.shade, self.twins) = (None, None, [None; 2]),
            Action::Quit => return Flow::Quit,
        }
        Flow::Continue
    }
}
