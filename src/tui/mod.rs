//! The screen. Its state is plain data, changed by actions and drawn from the same reports that
//! `print` writes.

mod browser;
mod draw;
mod error;
mod grid;
mod inspector;
mod job;
mod keymap;
mod palette;
mod share;
mod stack;
mod survey;
mod terminal;
mod theme;
mod turns;
mod widgets;

use std::time::Duration;

use crossterm::event::{self, Event, KeyModifiers};
use ratatui::Frame;

pub use browser::Browser;
pub use error::FirstScreen;
pub use inspector::{Inspector, Live, Request, SideInput};
pub use theme::Theme;

use keymap::Action;
use stack::Stack;

/// What the event loop does next.
pub enum Flow {
    Continue,
    /// Shows another screen until it goes back.
    Open(Box<dyn Screen>),
    /// Esc, with nothing left to close. The outermost screen ignores it.
    Back,
    Quit,
    /// Puts the text on the terminal's clipboard.
    Copy(String),
}

pub trait Screen {
    fn draw(&mut self, frame: &mut Frame);

    /// Takes a key press, a mouse event or a paste. Ctrl-c and Ctrl-z never get here.
    fn handle(&mut self, event: Event) -> Flow;

    /// Takes in what background work has finished. True if some is still running.
    fn tick(&mut self) -> anyhow::Result<bool>;

    /// Puts a message on its bottom line.
    fn say(&mut self, message: String);

    /// How many a person would lose if it were closed.
    fn unsaved_decisions(&self) -> usize {
        0
    }
}

/// Shows a screen until the user quits. The terminal is restored however that happens.
pub fn run(screen: &mut impl Screen) -> anyhow::Result<()> {
    let mut screen = Stack::new(screen);
    // A small input is ready, or has failed, before the terminal is touched.
    let mut busy = screen.tick()?;
    let mut session = terminal::Session::start()?;
    let mut stale = true;
    loop {
        if session.was_asked_to_stop() {
            session.suspend()?;
            stale = true;
        }
        if stale {
            session.draw(|frame| screen.draw(frame))?;
        }
        stale = busy;
        let mut wait = Duration::from_millis(if busy { 30 } else { 200 });
        // Keys that have piled up are all taken before the next frame.
        while event::poll(wait)? {
            (wait, stale) = (Duration::ZERO, true);
            let event = event::read()?;
            // These two work whatever is open, even a prompt.
            let with_control = event.as_key_event().filter(|key| key.modifiers == KeyModifiers::CONTROL);
            match with_control.and_then(|key| keymap::action_of(key, &[])) {
                _ if event.is_key_release() => {}
                Some(Action::Quit) => return Ok(()),
                Some(Action::Suspend) => session.suspend()?,
                _ => match screen.handle(event) {
                    Flow::Quit => return Ok(()),
                    Flow::Copy(text) => session.copy(&text)?,
                    _ => {}
                },
            }
        }
        busy = screen.tick()?;
    }
}
