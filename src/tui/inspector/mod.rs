//! The inspector: what it shows, where the user is in it, and what each key does.

mod action;
mod command;
mod cursor;
mod job;
mod lists;
mod mouse;
mod prompt;
mod scene;
mod spot;
mod state;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{Event, KeyCode};
use ratatui::Frame;

pub use action::HELP;
pub use lists::{ParserRow, ValueList};
pub use prompt::Prompt;
pub use scene::Scene;
pub use spot::{Level, Spot};
pub use state::{Follow, Geometry, Overlay, State, Tab};

use super::{Flow, Screen, Theme, draw};
use crate::repair::{ReviewVerdict, Truth};
use crate::report::{Analysis, OpenOptions, Settings, read_all};
use crate::source::{Input, LoadError, Source};
use job::Job;

/// One side's bytes, not yet read.
pub struct SideInput {
    pub input: Input,
    /// Set for a file that can be read again.
    pub path: Option<PathBuf>,
}

impl From<Source> for SideInput {
    fn from(source: Source) -> Self {
        Self { input: source.into(), path: None }
    }
}

/// What to open: one origin or two.
#[derive(Default)]
pub struct Request {
    pub side_inputs: Vec<SideInput>,
    pub open_options: OpenOptions,
    pub settings: Settings,
    /// Review B as the repair of A, against the undamaged source if there is one.
    pub review: Option<Option<Truth>>,
}

pub struct Inspector {
    theme: Theme,
    stage: Stage,
}

/// Reading this much keeps both cores busy, so it starts only once the first frame is drawn.
const LARGE: usize = 1 << 22;

enum Stage {
    Deferred(Box<Request>),
    Loading(Job<anyhow::Result<State>>),
    Open(Box<State>),
}

impl Inspector {
    /// Returns at once; the inputs are read in the background.
    pub fn open(request: Request, theme: Theme) -> Self {
        let size = request
            .side_inputs
            .iter()
            .map(|side_input| side_input.input.size().unwrap_or(usize::MAX))
            .fold(0, usize::saturating_add);
        let stage = match size {
            LARGE..usize::MAX => Stage::Deferred(Box::new(request)),
            _ => Stage::Loading(Job::start(size, move || load(request, theme))),
        };
        Self { theme, stage }
    }

    /// The verdict of the review on show, once there is one.
    pub fn verdict(&self) -> Option<ReviewVerdict> {
        let Stage::Open(state) = &self.stage else { return None };
        Some(state.scene().repair()?.review.verdict)
    }

    /// Opens readings that are not simply files, such as the records of a survey.
    pub fn of_analyses(
        read: impl FnOnce() -> Result<Vec<Arc<Analysis>>, LoadError> + Send + 'static,
        open_options: OpenOptions,
        settings: Settings,
        theme: Theme,
    ) -> Self {
        let load = move || {
            let analyses = read()?;
            let paths = vec![None; analyses.len()];
            Ok(State::new(Scene::start(analyses, &settings, None, None), theme, open_options, paths, None))
        };
        Self { theme, stage: Stage::Loading(Job::start(usize::MAX, load)) }
    }
}

fn load(request: Request, theme: Theme) -> anyhow::Result<State> {
    let Request { side_inputs, open_options, settings, review } = request;
    let (inputs, paths) =
        side_inputs.into_iter().map(|side_input| (side_input.input, side_input.path)).unzip();
    let scene = Scene::start(open_options.open_all(read_all(inputs)?)?, &settings, review.clone(), None);
    Ok(State::new(scene, theme, open_options, paths, review))
}

impl Screen for Inspector {
    fn draw(&mut self, frame: &mut Frame) {
        match &mut self.stage {
            Stage::Deferred(request) => {
                let (request, theme) = (std::mem::take(&mut **request), self.theme);
                draw::loading(frame, theme);
                self.stage = Stage::Loading(Job::start(usize::MAX, move || load(request, theme)));
            }
            Stage::Loading(_) => draw::loading(frame, self.theme),
            Stage::Open(state) => draw::inspector(frame, state),
        }
    }

    fn handle(&mut self, event: Event) -> Flow {
        match (&mut self.stage, event) {
            (Stage::Open(state), event) => state.handle(event),
            (_, Event::Key(key)) if key.code == KeyCode::Char('q') => Flow::Quit,
            (_, Event::Key(key)) if key.code == KeyCode::Esc => Flow::Back,
            _ => Flow::Continue,
        }
    }

    fn tick(&mut self) -> anyhow::Result<bool> {
        if let Stage::Loading(job) = &self.stage
            && let Some(loaded) = job.poll()
        {
            self.stage = Stage::Open(Box::new(loaded?));
        }
        match &mut self.stage {
            Stage::Deferred(_) | Stage::Loading(_) => Ok(true),
            Stage::Open(state) => Ok(state.tick()),
        }
    }
}
