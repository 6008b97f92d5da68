//! Screens opened from one another: [`Flow::Open`] puts one on top, and [`Flow::Back`] takes it off.

use std::ops::DerefMut;

use crossterm::event::Event;
use ratatui::Frame;

use super::{Flow, Screen};

pub struct Stack<R> {
    pub root: R,
    opened: Vec<Box<dyn Screen>>,
}

impl<R: DerefMut<Target: Screen + Sized>> Stack<R> {
    pub fn new(root: R) -> Self {
        Self { root, opened: Vec::new() }
    }

    fn top(&mut self) -> &mut dyn Screen {
        match self.opened.last_mut() {
            Some(screen) => &mut **screen,
            None => &mut *self.root,
        }
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        self.top().draw(frame);
    }

    /// What is left for the terminal to do: quit, or copy.
    pub fn handle(&mut self, event: Event) -> Flow {
        match self.top().handle(event) {
            Flow::Open(screen) => self.opened.push(screen),
            Flow::Back => drop(self.opened.pop()),
            flow => return flow,
        }
        Flow::Continue
    }

    /// Only the root's failure ends the program. Another screen closes, and the one under it says why.
    pub fn tick(&mut self) -> anyhow::Result<bool> {
        let is_busy = self.root.tick()?;
        let on_top = self.opened.last_mut().map_or(Ok(false), |screen| screen.tick());
        let is_top_busy = on_top.unwrap_or_else(|error| {
            self.opened.pop();
            self.top().say(format!("{error:#}"));
            true
        });
        Ok(is_busy || is_top_busy)
    }
}
