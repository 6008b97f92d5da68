//! Screens opened from one another: [`Flow::Open`] puts one on top, and [`Flow::Back`] takes it off.

use std::ops::DerefMut;

use crossterm::event::{Event, KeyEvent};
use ratatui::Frame;

use super::{Flow, Screen};
use crate::source::counted;

pub struct Stack<R> {
    pub root: R,
    opened: Vec<Box<dyn Screen>>,
    /// The key that was last pressed, if it was held back since it would have lost decisions.
    held_back: Option<KeyEvent>,
}

impl<R: DerefMut<Target: Screen + Sized>> Stack<R> {
    pub fn new(root: R) -> Self {
        Self { root, opened: Vec::new(), held_back: None }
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
        let key = event.as_key_event();
        let is_repeated = key.is_some() && self.held_back.take() == key;
        let flow = self.top().handle(event);
        let mut unsaved = self.opened.iter().map(|screen| screen.unsaved_decisions());
        let (lost, way) = match flow {
            Flow::Quit => (unsaved.sum::<usize>() + self.root.unsaved_decisions(), "q again quits"),
            Flow::Back => (unsaved.next_back().unwrap_or(0), "Esc again goes back"),
            _ => (0, ""),
        };
        match flow {
            _ if lost > 0 && !is_repeated => {
                self.held_back = key;
                self.top().say(format!("{} not saved. {way} all the same.", counted(lost, "decision")));
            }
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
