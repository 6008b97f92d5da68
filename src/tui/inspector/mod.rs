//! The inspector: what it shows, where the user is in it, and what each key does.

mod action;
mod command;
mod cursor;
mod deciding;
mod decoded;
mod files;
mod first_turns;
mod lists;
mod live;
mod mouse;
mod review_rows;
mod scene;
mod search;
mod showing;
mod spot;
mod state;
mod structure;
#[cfg(test)]
mod tests;
mod turn_keys;

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::Event;
use ratatui::Frame;

pub use decoded::{Decoded, DecodedString};
pub use files::Files;
pub use lists::ParserRow;
pub use live::Live;
pub use review_rows::{ReviewRow, ReviewRows};
pub use scene::Scene;
pub use spot::{Level, Spot};
pub use state::{Follow, Geometry, State, Tab};

use super::job::{FRAME, Job};
use super::keymap::{self, Action};
use super::{Flow, Screen, Theme, draw};
use crate::repair::Truth;
use crate::report::{Analysis, FileReport, OpenOptions, Settings, read_all};
use crate::source::{Input, LoadError, Source};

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
    /// Looking for turns in its first bytes.
    Peeking(Job<(Box<Request>, Option<Box<State>>)>),
    /// With those turns, if there are any.
    Loading(Job<anyhow::Result<Box<State>>>, Option<Box<State>>),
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
            _ => Stage::Loading(Job::start(size, move || load(request, theme)), None),
        };
        Self { theme, stage }
    }

    /// The report on its only input, once that has been read.
    pub(super) fn lone_report(&self) -> Option<&Arc<FileReport>> {
        let Stage::Open(state) = &self.stage else { return None };
        state.files().reports.first().filter(|_| state.files().pair.is_none())
    }

    pub(super) fn allow_going_back(&mut self) {
        if let Stage::Open(state) = &mut self.stage {
            state.can_go_back = true;
        }
    }

    /// Whether the repair on show passes its review, once there is one.
    pub fn repair_passes(&self) -> Option<bool> {
        let Stage::Open(state) = &self.stage else { return None };
        Some(state.files().repair()?.review.passes())
    }

    /// For a list to open: whole files, or parts of them such as the records of a survey.
    pub fn of_analyses(
        read: impl FnOnce() -> Result<Vec<Arc<Analysis>>, LoadError> + Send + 'static,
        open_options: OpenOptions,
        settings: Settings,
        theme: Theme,
    ) -> Self {
        let load = move || {
            let analyses = read()?;
            let (is_pair, paths) = (analyses.len() == 2, vec![None; analyses.len()]);
            let report = |analysis: &Arc<Analysis>| {
                let (file, limit) = (&analysis.file, analysis.limit);
                let of = |file: &Arc<_>, chosen| {
                    Arc::new(FileReport::new(Arc::clone(file), settings.clone(), chosen, limit))
                };
                let whole = of(file, open_options.part.filter(|&index| index < file.parts().len()));
                // Two records are compared with each other, and not the conversations that they are in.
                let alone = analysis.part_index.filter(|_| is_pair && file.parts().len() > 1);
                alone.map(|part| of(&whole.detached(part).file, None)).unwrap_or(whole)
            };
            let part = analyses.first().filter(|_| !is_pair).and_then(|analysis| analysis.part_index);
            let files = Files::new(analyses.iter().map(report).collect(), None);
            let mut state = State::new(files, part, theme, open_options, paths);
            state.can_go_back = true;
            Ok(Box::new(state))
        };
        Self { theme, stage: Stage::Loading(Job::briefly_awaited(load), None) }
    }
}

fn load(request: Request, theme: Theme) -> anyhow::Result<Box<State>> {
    let Request { side_inputs, open_options, settings, review } = request;
    let (inputs, paths) =
        side_inputs.into_iter().map(|side_input| (side_input.input, side_input.path)).unzip();
    let files = Files::new(open_options.open_reports(read_all(inputs)?, &settings)?, review);
    Ok(Box::new(State::new(files, None, theme, open_options, paths)))
}

impl Screen for Inspector {
    fn draw(&mut self, frame: &mut Frame) {
        match &mut self.stage {
            Stage::Deferred(request) => {
                let (mut request, theme) = (std::mem::take(request), self.theme);
                draw::loading(frame, theme);
                self.stage = Stage::Peeking(Job::spawn(move || {
                    let first_turns = State::of_first_turns(&mut request, theme);
                    (request, first_turns)
                }));
            }
            Stage::Peeking(_) | Stage::Loading(_, None) => draw::loading(frame, self.theme),
            Stage::Open(state) | Stage::Loading(_, Some(state)) => draw::inspector(frame, state),
        }
    }

    fn handle(&mut self, event: Event) -> Flow {
        match &mut self.stage {
            Stage::Open(state) => return state.handle(event),
            Stage::Loading(_, Some(first_turns)) => return first_turns.handle_on_first_turns(event),
            _ => {}
        }
        match event.as_key_event().and_then(|key| keymap::action_of(key, &[])) {
            Some(Action::Quit) => Flow::Quit,
            Some(Action::Escape) => Flow::Back,
            _ => Flow::Continue,
        }
    }

    fn tick(&mut self) -> anyhow::Result<bool> {
        if let Stage::Peeking(job) = &mut self.stage {
            job.wait(FRAME);
            if let Some((request, first_turns)) = job.poll() {
                let theme = self.theme;
                self.stage = Stage::Loading(Job::spawn(move || load(*request, theme)), first_turns);
            }
        }
        if let Stage::Loading(job, first_turns) = &mut self.stage
            && let Some(loaded) = job.poll()
        {
            let mut state = loaded?;
            first_turns.take().into_iter().for_each(|first| state.follow_first_turns(first));
            self.stage = Stage::Open(state);
        }
        match &mut self.stage {
            Stage::Deferred(_) | Stage::Peeking(_) | Stage::Loading(_, None) => Ok(true),
            Stage::Open(state) | Stage::Loading(_, Some(state)) => Ok(state.tick()),
        }
    }

    fn unsaved_decisions(&self) -> usize {
        let Stage::Open(state) = &self.stage else { return 0 };
        state.decision_logs.iter().map(deciding::DecisionLog::unsaved).sum()
    }

    fn say(&mut self, message: String) {
        if let Stage::Open(state) = &mut self.stage {
            state.say(message);
        }
    }
}
