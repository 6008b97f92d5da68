//! What every screen has: a bottom line that holds a prompt, a message or the keys, and an overlay.
//! Events pass through here first, and the screen gets what is left.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use super::overlay::Overlay;
use super::pane::{padded, take_bottom};
use super::words::{self, Styled, Words};
use crate::source::{Printable, counted};
use crate::tui::keymap::{self, Action, Asking, Motion, Scope};
use crate::tui::{Flow, Theme};

const WHEEL_ROWS: isize = 3;
/// Terminals drop longer clipboard writes without a word.
const MOST_COPIED: usize = 70_000;
/// A decided repair is saved under this name if none is typed.
pub const USUAL_NAME: &str = "decided.json";

/// What the user asked of the screen.
pub enum Command {
    Do(Action),
    /// A prompt's text has changed. Esc empties it.
    Typed(Asking, String),
    Submit(Asking, String),
    Wheel(isize),
    Click(Position),
    Drag(Position),
}

/// Whether to offer some actions on the bottom line, and a word for them. The keymap gives their keys.
pub type Hint = (bool, &'static [Action], &'static str);

pub struct Controls {
    pub scopes: &'static [Scope],
    prompt: Option<(Asking, String)>,
    /// Stands in place of the keys until the next one is pressed.
    message: Option<Printable>,
    pub overlay: Option<Overlay>,
}

/// What stands before a prompt's text, and what stands in for the text while it is empty.
fn prompt_words(asking: Asking, scopes: &[Scope]) -> (&'static str, &'static str) {
    match asking {
        Asking::Search => ("/", "text, or hex such as c2 a0; Enter alone repeats"),
        Asking::Filter if scopes.contains(&Scope::Turns) => {
            ("/", "speaker:model tool:refund status:rejected, or any word; -word excludes")
        }
        Asking::Filter => ("/", "words of the name, date, shape, verdict or cause; -word excludes"),
        Asking::Place => (":", "a byte such as 120 or 0x78, line:column, or a pointer such as /items/0"),
        Asking::Error => ("error: ", "paste the error line or the whole traceback"),
        Asking::Consumer => ("consumer: ", "such as node, fence-or-braces+python or langchain"),
        Asking::SavePath if scopes.contains(&Scope::Share) => {
            ("save as: ", "a new file; one that ends in .md gets the report")
        }
        Asking::SavePath => ("save the edited copy as: ", "a new file"),
        Asking::SaveDecided => ("save the repair as: ", "a new file; Enter alone takes decided.json"),
        Asking::Value => ("value: ", r#"JSON, such as "down", 443 or null"#),
    }
}

/// What to say with a [`Flow::Copy`]. By default tmux drops what a program copies, without a word.
pub fn copied(what: &str) -> String {
    // The tests of other screens must not depend on where they run.
    copied_words(what, !cfg!(test) && std::env::var_os("TMUX").is_some())
}

fn copied_words(what: &str, is_in_tmux: bool) -> String {
    match is_in_tmux {
        true => format!("Copied, if tmux has `set -g set-clipboard on`: {what}"),
        false => format!("Copied {what}"),
    }
}

impl Controls {
    pub fn new(scopes: &'static [Scope]) -> Self {
        Self { scopes, prompt: None, message: None, overlay: None }
    }

    /// An empty message takes the last one back.
    pub fn say(&mut self, message: impl Into<Printable>) {
        self.message = Some(message.into()).filter(|message| !message.is_empty());
    }

    /// Puts `bytes` on the clipboard, or says why not. `what` names them, as in `the payload`,
    /// and `other_way` is for bytes that are too many.
    pub fn copy(&mut self, what: &str, bytes: &[u8], other_way: &str) -> Flow {
        let (flow, message) = match str::from_utf8(bytes) {
            Ok(text) if text.len() <= MOST_COPIED => {
                let what = format!("{what}, {}.", counted(text.len(), "byte"));
                (Flow::Copy(text.to_owned()), copied(&what))
            }
            Ok(_) => (
                Flow::Continue,
                format!(
                    "A terminal's clipboard takes at most {}; {other_way}.",
                    counted(MOST_COPIED, "byte")
                ),
            ),
            Err(_) => {
                (Flow::Continue, format!("Not copied: {what} is not UTF-8, so a clipboard would change it."))
            }
        };
        self.say(message);
        flow
    }

    /// Opens the prompt, with `text` already in it.
    pub fn ask(&mut self, asking: Asking, text: impl Into<String>) {
        self.prompt = Some((asking, text.into()));
    }

    pub fn handle(&mut self, event: Event) -> Option<Command> {
        let command = match event {
            Event::Key(key) => self.press(key),
            Event::Paste(text) => Some(self.paste(&text)),
            Event::Mouse(mouse) => self.point(mouse),
            _ => None,
        }?;
        match (&mut self.overlay, command) {
            (None, Command::Do(Action::Help)) => self.overlay = Some(Overlay::help(self.scopes)),
            (None, command) => return Some(command),
            (Some(overlay), Command::Do(Action::Move(motion))) => overlay.scroll(motion),
            (Some(overlay), Command::Wheel(rows)) => overlay.scroll(Motion::Rows(rows)),
            (Some(_), Command::Do(_) | Command::Click(_) | Command::Drag(_)) => self.overlay = None,
            (Some(_), command) => {
                self.overlay = None;
                return Some(command);
            }
        }
        None
    }

    fn press(&mut self, key: KeyEvent) -> Option<Command> {
        self.message = None;
        let Some((asking, mut text)) = self.prompt.take() else {
            return keymap::action_of(key, self.scopes).map(Command::Do);
        };
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Esc, _) => return Some(Command::Typed(asking, String::new())),
            (KeyCode::Enter, _) => return Some(Command::Submit(asking, text)),
            (KeyCode::Down | KeyCode::Up, _) if asking == Asking::Filter => return None,
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(text.pop()),
            (KeyCode::Char('u' | 'w'), true) => text.clear(),
            (KeyCode::Char(character), false) => text.push(character),
            _ => {}
        }
        self.ask(asking, &text);
        Some(Command::Typed(asking, text))
    }

    /// Outside a prompt, the only thing worth pasting is an error.
    fn paste(&mut self, pasted: &str) -> Command {
        self.message = None;
        // Terminals send a pasted line break as CR.
        let pasted = pasted.replace("\r\n", "\n").replace('\r', "\n");
        let Some((asking, text)) = &mut self.prompt else { return Command::Submit(Asking::Error, pasted) };
        text.push_str(&pasted);
        Command::Typed(*asking, text.clone())
    }

    fn point(&mut self, mouse: MouseEvent) -> Option<Command> {
        let at = Position::new(mouse.column, mouse.row);
        let command = match mouse.kind {
            MouseEventKind::ScrollDown => Command::Wheel(WHEEL_ROWS),
            MouseEventKind::ScrollUp => Command::Wheel(-WHEEL_ROWS),
            MouseEventKind::Down(MouseButton::Left) => Command::Click(at),
            MouseEventKind::Drag(MouseButton::Left) => Command::Drag(at),
            _ => return None,
        };
        self.message = None;
        Some(command)
    }

    /// Takes the bottom line out of `area`, unless that would leave no room for the answer.
    pub fn reserve(area: &mut Rect) -> Rect {
        take_bottom(area, u16::from(area.height > 2))
    }

    /// Draws the bottom line of `whole`, and the overlay over all of it, so call it last.
    /// The most useful hints come first, since a narrow terminal drops them from the end.
    pub fn draw(&mut self, buffer: &mut Buffer, whole: Rect, theme: Theme, hints: &[Hint]) {
        let area = padded(Self::reserve(&mut { whole }));
        let line = match (&self.prompt, &self.message) {
            (Some((asking, text)), complaint) => {
                let (label, hint) = prompt_words(*asking, self.scopes);
                let room = usize::from(area.width).saturating_sub(label.len() + 1);
                vec![
                    Styled::new(label, theme.accent().bold()),
                    words::tail(&Printable::from(text.as_str()), room).into(),
                    Styled::new(" ", theme.cursor(Style::new())),
                    match complaint {
                        Some(complaint) => Styled::new(format!("  {complaint}"), theme.warn()),
                        None => Styled::new(if text.is_empty() { hint } else { "" }, theme.faint()),
                    },
                ]
            }
            (None, Some(message)) => vec![Styled::new(message.clone(), theme.warn())],
            (None, None) => self.keys(theme, hints, area.width.into()),
        };
        words::put(buffer, area, line);
        if let Some(overlay) = &mut self.overlay {
            overlay.draw(buffer, whole, theme);
        }
    }

    fn keys(&self, theme: Theme, hints: &[Hint], width: usize) -> Words {
        let shown = |&(is_offered, actions, meaning): &Hint| {
            let keys = keymap::keys_for(actions, self.scopes).filter(|_| is_offered)?;
            Some(vec![Styled::new(keys, theme.accent().bold()), format!(" {meaning}").into(), "  ".into()])
        };
        let always: [Hint; 2] = [(true, &[Action::Help], "help"), (true, &[Action::Quit], "quit")];
        let mut always: Words = always.iter().filter_map(shown).flatten().collect();
        always.pop();
        let mut used = words::width(&always);
        let fits = |key: &Words| {
            used += words::width(key);
            used <= width
        };
        hints.iter().filter_map(shown).take_while(fits).flatten().chain(always).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copying_says_what_could_keep_it_from_the_clipboard() {
        assert_eq!(copied_words("it.", true), "Copied, if tmux has `set -g set-clipboard on`: it.");
        assert_eq!(copied_words("it.", false), "Copied it.");
        let mut controls = Controls::new(&[]);
        for (bytes, reason) in
            [(vec![b'x'; MOST_COPIED + 1], "at most 70,000 bytes"), (vec![0xff], "not UTF-8")]
        {
            assert!(matches!(controls.copy("the text", &bytes, "save it"), Flow::Continue));
            assert!(controls.message.as_ref().unwrap().contains(reason));
        }
    }
}
