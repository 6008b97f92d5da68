//! The first turns of a long conversation, listed while the rest of it is read.

use bytes::Bytes;
use crossterm::event::Event;

use super::{Files, Request, State, Tab};
use crate::json::{Tree, ValueKind, tolerant};
use crate::report::Settings;
use crate::source::Source;
use crate::tui::keymap::{Action, Asking, Motion};
use crate::tui::widgets::controls::Command;
use crate::tui::{Flow, Theme};

/// Some screens of turns, and a few milliseconds of work.
const HEAD: usize = 512 << 10;

/// The start of a file as a file of its own: its whole lines, or the whole items of its longest list.
///
/// `{"messages":[{…},{…},{"ro` gives `{"messages":[{…},{…}]}`.
fn closed(head: &Bytes) -> Option<Bytes> {
    let mut tree = Tree::new(head);
    let reading = tolerant::read(head, 0, 0, &mut tree);
    tree.finish(reading.span.end);
    if reading.cut.is_none() || reading.fault_count > 0 {
        return Some(head.slice(..=memchr::memrchr(b'\n', head)?));
    }
    let open = std::iter::successors(tree.root(), |value| value.children().last());
    let list = open.filter(|value| value.is_array()).max_by_key(|list| list.children().count())?;
    let last_whole = list.children().nth(list.children().count().checked_sub(2)?)?;
    let closers = std::iter::successors(Some(list), |value| value.parent()).filter_map(|value| {
        let ValueKind::Container(container) = value.kind() else { return None };
        Some(container.closer())
    });
    Some(head[..last_whole.span().end].iter().copied().chain(closers).collect())
}

impl State {
    /// `None` unless there is one input, whose start has turns. The input can still be read whole.
    pub(super) fn of_first_turns(request: &mut Request, theme: Theme) -> Option<Box<Self>> {
        let [only] = &mut request.side_inputs[..] else { return None };
        let Source { name, bytes } = only.input.peek(HEAD);
        // A user's command is not started for a list that lasts a second.
        let settings = Settings { user_parser: None, ..request.settings.clone() };
        let head = vec![Source::new(name, closed(&bytes)?)];
        let files = Files::new(request.open_options.open_reports(head, &settings).ok()?, None);
        let mut state = Self::new(files, None, theme, request.open_options, vec![None]);
        state.is_only_the_start = true;
        state.turns.go(Motion::Edge(false));
        state.show_selection();
        (state.tab == Tab::Turns).then(|| Box::new(state))
    }

    /// Only the list works: hashes, reports and copies would be those of the start alone.
    pub(super) fn handle_on_first_turns(&mut self, event: Event) -> Flow {
        let command = self.command_of(event).filter(|command| {
            let is_on_list = matches!(
                command,
                Command::Typed(..)
                    | Command::Wheel(_)
                    | Command::Submit(Asking::Filter, _)
                    | Command::Do(
                        Action::Move(_)
                            | Action::Ask(Asking::Filter)
                            | Action::FilterBy(_)
                            | Action::Help
                            | Action::Escape
                            | Action::Quit
                    )
            );
            if !is_on_list {
                self.say("That works once the whole file has been read.");
            }
            is_on_list
        });
        self.has_been_browsed |= command.is_some();
        self.carry_out(command)
    }

    /// Takes over the user's place. Without one, the cursor stays on the whole file's first fault.
    pub(super) fn follow_first_turns(&mut self, mut first: Box<Self>) {
        if first.has_been_browsed && self.tab == Tab::Turns {
            self.turns.continue_from(&first.turns);
            std::mem::swap(&mut self.controls, &mut first.controls);
            self.show_selection();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_is_closed_after_its_last_whole_item() {
        for (head, expected) in [
            (r#"{"m":[{"a":[1]},{"b":2},{"c":[3,"#, Some(r#"{"m":[{"a":[1]},{"b":2}]}"#)),
            (" [\n{},\n{\"a", Some(" [\n{}]")),
            ("{\"a\":1}\n{\"a\":2}\n{\"a", Some("{\"a\":1}\n{\"a\":2}\n")),
            ("INFO one\nINFO tw", Some("INFO one\n")),
            (r#"{"a":"one long string"#, None),
        ] {
            assert_eq!(closed(&Bytes::from(head)), expected.map(Bytes::from), "{head}");
        }
    }
}
