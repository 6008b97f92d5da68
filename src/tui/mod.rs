//! The screen. Its state is plain data, changed by actions and drawn from the same reports that
//! `print` writes.

mod draw;
mod grid;
mod inspector;
mod palette;
mod survey;
mod terminal;
mod theme;

use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};
use ratatui::Frame;

pub use inspector::{Inspector, Request, SideInput};
pub use survey::Browser;
pub use theme::Theme;

/// What the event loop does next.
pub enum Flow {
    Continue,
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
}

/// Shows a screen until the user quits. The terminal is restored however that happens.
pub fn run(screen: &mut impl Screen) -> anyhow::Result<()> {
    // A small input is ready, or has failed, before the terminal is touched.
    let mut busy = screen.tick()?;
    for _ in 0..10 {
        if busy {
            std::thread::sleep(Duration::from_millis(1));
            busy = screen.tick()?;
        }
    }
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
            match event::read()? {
                Event::Key(key) if key.kind == KeyEventKind::Release => {}
                Event::Key(key)
                    if key.modifiers == KeyModifiers::CONTROL && key.code == KeyCode::Char('c') =>
                {
                    return Ok(());
                }
                Event::Key(key)
                    if key.modifiers == KeyModifiers::CONTROL && key.code == KeyCode::Char('z') =>
                {
                    session.suspend()?
                }
                event => match screen.handle(event) {
                    Flow::Quit => return Ok(()),
                    Flow::Copy(text) => session.copy(&text)?,
                    Flow::Continue | Flow::Back => {}
                },
            }
        }
        busy = screen.tick()?;
    }
}
