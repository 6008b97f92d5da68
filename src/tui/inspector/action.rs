//! Keys become actions, and actions change the state.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::prompt::Asking;
use super::{Follow, Overlay, State, Tab};
use crate::tui::Flow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Show(usize),
    Rows(isize),
    /// In halves of a page.
    Pages(isize),
    Sideways {
        forward: bool,
    },
    RowEdge {
        end: bool,
    },
    Edge {
        end: bool,
    },
    SwitchSide,
    Difference {
        forward: bool,
    },
    Finding {
        forward: bool,
    },
    Step {
        forward: bool,
    },
    Residue,
    Part {
        forward: bool,
    },
    Ask(Asking),
    Enter,
    CopyPlace,
    CopyPayload,
    Wrap,
    Unwrap,
    Review,
    Reload,
    Report,
    Doctor,
    Help,
    Escape,
    Quit,
}

/// The help overlay: groups of keys, and what each does.
pub const HELP: [(&str, &[(&str, &str)]); 4] = [
    (
        "Move",
        &[
            ("1 … 5", "choose a tab"),
            ("←↓↑→ hjkl", "move the cursor"),
            ("PgUp PgDn", "a page; also Ctrl-b, -f"),
            ("Ctrl-u -d", "half a page"),
            ("g G  0 $", "ends of the file, of a row"),
            ("Tab", "the other side"),
            ("mouse", "the wheel scrolls; click"),
        ],
    ),
    (
        "Find",
        &[
            ("e E", "the culprit; other findings"),
            ("n N", "next, previous difference"),
            ("/", "search text, or hex: c2 a0"),
            (":", "go to 120, 0x78 or 3:14"),
            ("Enter", "jump to a row's bytes"),
            ("p", "paste an error to match"),
            ("c", "choose the consumer"),
        ],
    ),
    (
        "Look",
        &[
            ("] [", "step through the chain"),
            ("d", "only what no step explains"),
            ("v", "review a repair, or not"),
            ("u  < >", "outer or inner; its parts"),
            ("w", "wrap long lines, or not"),
            ("i", "the whole report"),
            ("D", "doctor, on this host"),
        ],
    ),
    (
        "Do",
        &[
            ("y Y", "copy the place, the payload"),
            ("s", "save a what-if's copy"),
            ("r", "read the files again"),
            ("Esc", "close, clear or go back"),
            ("Ctrl-z", "suspend"),
            ("q Ctrl-c", "quit"),
        ],
    ),
];

impl Action {
    pub fn of(key: KeyEvent) -> Option<Self> {
        use KeyCode::*;
        if key.modifiers == KeyModifiers::CONTROL {
            let halves = [('d', 1), ('u', -1), ('f', 2), ('b', -2)];
            return halves
                .into_iter()
                .find(|&(letter, _)| key.code == Char(letter))
                .map(|(_, halves)| Self::Pages(halves));
        }
        Some(match key.code {
            Char(digit @ '1'..='5') => Self::Show(digit as usize - '1' as usize),
            Down | Char('j') => Self::Rows(1),
            Up | Char('k') => Self::Rows(-1),
            PageDown | Char(' ') => Self::Pages(2),
            PageUp => Self::Pages(-2),
            code @ (Right | Char('l') | Left | Char('h')) => {
                Self::Sideways { forward: matches!(code, Right | Char('l')) }
            }
            Char(key @ ('0' | '$')) => Self::RowEdge { end: key == '$' },
            code @ (Home | Char('g') | End | Char('G')) => {
                Self::Edge { end: matches!(code, End | Char('G')) }
            }
            Tab | BackTab => Self::SwitchSide,
            Char(key @ ('n' | 'N')) => Self::Difference { forward: key == 'n' },
            Char(key @ ('e' | 'E')) => Self::Finding { forward: key == 'e' },
            Char(key @ (']' | '[')) => Self::Step { forward: key == ']' },
            Char(key @ ('>' | '<')) => Self::Part { forward: key == '>' },
            Char('d') => Self::Residue,
            Char('/') => Self::Ask(Asking::Search),
            Char(':') => Self::Ask(Asking::Place),
            Char('p') => Self::Ask(Asking::Error),
            Char('c') => Self::Ask(Asking::Consumer),
            Char('s') => Self::Ask(Asking::SavePath),
            Enter => Self::Enter,
            Char('y') => Self::CopyPlace,
            Char('Y') => Self::CopyPayload,
            Char('w') => Self::Wrap,
            Char('u') => Self::Unwrap,
            Char('v') => Self::Review,
            Char('r') => Self::Reload,
            Char('i') => Self::Report,
            Char('D') => Self::Doctor,
            Char('?') | F(1) => Self::Help,
            Esc => Self::Escape,
            Char('q') => Self::Quit,
            _ => return None,
        })
    }
}

impl State {
    pub(super) fn apply(&mut self, action: Action) -> Flow {
        if self.overlay.is_some() {
            self.apply_to_overlay(action);
            return Flow::Continue;
        }
        let in_list = matches!(self.tab, Tab::Parsers | Tab::Values);
        match action {
            Action::Show(index) => {
                self.tab = self.tabs().get(index).copied().unwrap_or(self.tab);
                self.follow = Follow::Centre;
            }
            Action::Rows(count) if in_list => self.move_selection(count),
            Action::Pages(halves) if in_list => self.move_selection(self.rows_in(halves)),
            Action::Edge { end } if in_list => self.move_selection(if end { isize::MAX } else { isize::MIN }),
            Action::Sideways { .. } | Action::RowEdge { .. } if in_list => {}
            Action::Rows(count) => self.move_rows(count),
            Action::Pages(halves) => {
                self.scroll(self.rows_in(halves));
                self.move_rows(self.rows_in(halves));
            }
            Action::Sideways { forward } => self.move_sideways(forward),
            Action::RowEdge { end } => self.move_to_row_edge(end),
            Action::Edge { end } => self.move_to_edge(end),
            Action::SwitchSide => self.switch_side(),
            Action::Difference { forward } if self.found.is_some() => self.search(forward),
            Action::Difference { forward } => self.go_to_difference(forward),
            Action::Finding { forward } => self.go_to_finding(forward),
            Action::Step { forward } => {
                self.step_to(|applied| if forward { applied + 1 } else { applied.saturating_sub(1) })
            }
            Action::Residue => self.step_to(|applied| if applied == 0 { usize::MAX } else { 0 }),
            Action::Part { forward } => self.change_part(forward),
            Action::Ask(asking) => self.ask(asking),
            Action::Enter if in_list => self.jump_to_selection(),
            Action::Enter => {
                (self.tab, self.follow) =
                    (if self.tab == Tab::Text { Tab::Hex } else { Tab::Text }, Follow::Centre)
            }
            Action::CopyPlace => return self.copy_place(),
            Action::CopyPayload => return self.copy_payload(),
            Action::Wrap => (self.wrap, self.text_left, self.follow) = (!self.wrap, 0, Follow::Centre),
            Action::Unwrap => self.switch_layer(),
            Action::Review => self.switch_review(),
            Action::Reload => self.reload(),
            Action::Report => self.show_report(),
            Action::Doctor => self.show_doctor(),
            Action::Help => self.overlay = Some((Overlay::Help, 0)),
            Action::Escape if self.stepped.is_some() => self.step_to(|_| 0),
            Action::Escape if self.found.is_none() && self.shade.is_none() && self.twins == [None; 2] => {
                return Flow::Back;
            }
            Action::Escape => (self.found, self.shade, self.twins) = (None, None, [None; 2]),
            Action::Quit => return Flow::Quit,
        }
        Flow::Continue
    }

    fn rows_in(&self, halves: isize) -> isize {
        (self.geometry.page.cast_signed() * halves.abs() / 2).max(1) * halves.signum()
    }

    /// Drawing holds the overlay's first row to what it has.
    fn apply_to_overlay(&mut self, action: Action) {
        let rows = match action {
            Action::Rows(count) => count,
            Action::Pages(halves) => self.rows_in(halves),
            Action::Edge { end } => {
                if end {
                    isize::MAX
                } else {
                    isize::MIN
                }
            }
            _ => return self.overlay = None,
        };
        if let Some((_, top)) = &mut self.overlay {
            *top = top.saturating_add_signed(rows);
        }
    }
}
