//! A transcript that is still being written.
//!
//! `tail` gets the new bytes, through rotation and truncation; `window` reads them and tells what is
//! new; `finished` keeps back what is only half there. A caller takes turns at [`Follower::step`] and
//! [`Follower::rest`].

mod finished;
mod tail;
#[cfg(test)]
mod tests;
mod window;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use tail::Fate;
use tail::{Arrival, Tail};
use window::Window;

use crate::report::{InputFile, Judgement, OpenOptions, Settings, Severity};
use crate::source::LoadError;
use crate::transcript::Unread;
use crate::transcript::recording::Exit;

/// Asking a file for its size this often costs next to nothing, and works on every file system.
const POLL: Duration = Duration::from_millis(100);
/// While nothing comes, the pause grows to this.
const IDLE_POLL: Duration = Duration::from_millis(400);

/// What to follow, and how to judge it.
#[derive(Clone)]
pub struct Plan {
    pub path: PathBuf,
    /// JSON Pointers into each record; `None` to infer them.
    pub text: Option<String>,
    pub time: Option<String>,
    pub settings: Settings,
    /// Of the bytes held in memory.
    pub max_size: u64,
    /// The most bytes that are read again when more arrive.
    pub window: usize,
    /// Hold every byte, so that offsets on the screen are the file's own.
    pub is_for_screen: bool,
}

impl Plan {
    pub const WINDOW: usize = 8 << 20;

    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}

/// What to add to a place in a snapshot, to get its place in the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shift {
    pub bytes: usize,
    pub lines: usize,
}

/// The file as far as it is finished.
pub struct Snapshot {
    pub file: Arc<InputFile>,
    pub news: Vec<News>,
    /// Turns that have begun and not ended.
    pub under_way: usize,
    /// It has bytes, and no sign of a turn in them.
    pub is_unknown: bool,
    /// Set once, when a recording says how its program ended.
    pub exit: Option<Exit>,
    pub shift: Shift,
}

pub struct News {
    pub item: Item,
    pub severity: Option<Severity>,
}

pub enum Item {
    /// An index of the file's parts.
    Part(usize, Judgement),
    Unread(Unread),
    /// A pipe has closed on one text that has no turns.
    Whole(Judgement),
}

/// How the input stands after a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Missing,
    /// More is there to be read at once.
    Behind,
    Waiting,
    /// The snapshot is the last of the old file.
    Restarted(Fate),
    Ended,
}

pub struct Follower {
    pub plan: Plan,
    tail: Tail,
    window: Window,
    pause: Duration,
}

impl Follower {
    pub fn new(plan: Plan) -> Self {
        Self { tail: Tail::new(&plan.path), plan, window: Window::default(), pause: Duration::ZERO }
    }

    /// Takes in what has arrived. There is a snapshot if any line of it is finished.
    pub fn step(&mut self) -> Result<(Standing, Option<Snapshot>), LoadError> {
        let started = Instant::now();
        let most = self.window.step(&self.plan);
        let arrival = self.tail.read(most).map_err(|error| LoadError::io(&self.plan.name(), &error))?;
        let (standing, bytes) = match arrival {
            Arrival::Bytes(bytes) if bytes.len() >= most => (Standing::Behind, bytes),
            Arrival::Bytes(bytes) => (Standing::Waiting, bytes),
            Arrival::Missing => (Standing::Missing, Vec::new()),
            Arrival::Restart(fate) => (Standing::Restarted(fate), Vec::new()),
            Arrival::End(bytes) => (Standing::Ended, bytes),
        };
        if !bytes.is_empty() {
            self.window.append(&bytes, &self.plan)?;
        }
        let snapshot = match standing {
            Standing::Restarted(_) => std::mem::take(&mut self.window).read(&self.plan, true),
            Standing::Ended => {
                self.window.read(&self.plan, true).map(|last| self.or_whole(last)).transpose()?
            }
            _ if bytes.is_empty() => None,
            _ => self.window.read(&self.plan, false),
        };
        self.pause = match standing {
            Standing::Missing | Standing::Waiting if bytes.is_empty() => {
                (self.pause + POLL / 20).clamp(POLL, IDLE_POLL)
            }
            // A file that never stops growing is then read for half of the time at most.
            Standing::Waiting => POLL.max(started.elapsed()),
            _ => Duration::ZERO,
        };
        Ok((standing, snapshot))
    }

    pub fn rest(&self) {
        std::thread::sleep(self.pause);
    }

    /// What had no turns to the end is judged as any other file.
    fn or_whole(&self, last: Snapshot) -> Result<Snapshot, LoadError> {
        if !last.is_unknown {
            return Ok(last);
        }
        let file = Arc::new(InputFile::open(last.file.source.clone(), OpenOptions::default())?);
        let judgement = Judgement::of_file(&file, &self.plan.settings).0;
        let severity = Some(if judgement.status.fails() { Severity::Broken } else { Severity::Fine });
        Ok(Snapshot {
            file,
            news: vec![News { item: Item::Whole(judgement), severity }],
            is_unknown: false,
            ..last
        })
    }
}

impl Snapshot {
    pub fn new_turns(&self) -> usize {
        let turn = |news: &News| match news.item {
            Item::Part(index, _) => Some(self.file.parts()[index].turn),
            _ => None,
        };
        self.news.iter().filter_map(turn).collect::<Vec<_>>().chunk_by(PartialEq::eq).count()
    }

    pub fn new_faults(&self) -> usize {
        self.news.iter().filter(|news| news.severity > Some(Severity::Fine)).count()
    }
}

/// For a file whose lines have told of no turn so far.
pub const NO_TURN_YET: &str = "No line so far holds a turn. If a field has the reply, name it with --text; --text '' takes each whole line.";
