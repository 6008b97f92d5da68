//! Writes a recording as things happen. Nothing reaches the file before its credentials are masked.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hyper::HeaderMap;

use super::remask::mask_in_place;
use crate::host::files::{Overwrite, create_private, write_to};
use crate::source::{LimitsMet, os_words};
use crate::traffic::{BodySaver, Route, Secrets};
use crate::transcript::recording::{Event, Exit, Head, Headers, Piece, SavedRoute, VERSION};

/// This much of stderr is saved as it comes. After that, only its last `TAIL` bytes, every `TAIL_PERIOD`.
const EAGER_STDERR: usize = 256 << 10;
const TAIL: usize = 64 << 10;
const TAIL_PERIOD: Duration = Duration::from_secs(5);
/// A credential may be used only after it was printed. What was written is then masked again: at once
/// until this many bytes have been reread, and after that at the end.
const EAGER_REREADING: u64 = 2 << 20;

type OnFailure = Box<dyn FnOnce(&str) + Send>;

pub struct Journal {
    started: Instant,
    state: Mutex<JournalState>,
}

pub(super) struct JournalState {
    file: File,
    size: u64,
    /// Told once why the file cannot be written. Nothing more is then tried, so that it has no gaps.
    on_failure: Option<OnFailure>,
    pub secrets: Secrets,
    /// Up to this offset, the file was written without knowing every credential.
    unmasked_until: u64,
    reread: u64,
    pub requests: u64,
    pub largest_response: u64,
    stderr: Stderr,
}

#[derive(Default)]
struct Stderr {
    saver: BodySaver,
    tail: Vec<u8>,
    /// This many bytes at the end of `tail` are not in the file yet.
    unsaved: usize,
    saved: usize,
    last_save_ms: f64,
}

/// What a finished journal holds.
pub struct Totals {
    pub requests: u64,
    pub largest_response: u64,
    pub is_whole: bool,
    pub stderr_tail: Vec<u8>,
    pub limits: LimitsMet,
}

impl Journal {
    pub fn create(
        path: &Path,
        overwrite: Overwrite,
        on_failure: impl FnOnce(&str) + Send + 'static,
    ) -> anyhow::Result<Self> {
        Ok(Self::new(create_private(path, overwrite)?, Box::new(on_failure)))
    }

    /// In a file that has no name, and goes when we do.
    pub fn temporary() -> anyhow::Result<Self> {
        Ok(Self::new(tempfile::tempfile()?, Box::new(|_| {})))
    }

    fn new(file: File, on_failure: OnFailure) -> Self {
        // Caught, a file size limit is a write error like a full disk.
        #[cfg(unix)]
        let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
        let mut secrets = Secrets::default();
        for (name, value) in std::env::vars_os() {
            secrets.learn_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        let (on_failure, stderr) = (Some(on_failure), Stderr::default());
        let state = JournalState {
            file,
            size: 0,
            on_failure,
            secrets,
            unmasked_until: 0,
            reread: 0,
            requests: 0,
            largest_response: 0,
            stderr,
        };
        Self { started: Instant::now(), state: Mutex::new(state) }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, JournalState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn ms(&self) -> f64 {
        self.started.elapsed().as_micros() as f64 / 1e3
    }

    pub fn begin(&self, program: Option<String>, routes: &[Route]) {
        let mut state = self.lock();
        let saved = |route: &Route| SavedRoute {
            variable: route.variable.clone(),
            upstream: state.secrets.mask_url(&route.upstream),
        };
        let routes = routes.iter().map(saved).collect();
        let started = format!("{:.3}", jiff::Timestamp::now());
        state.write(&Head { fencescope_recording: VERSION, started, program, routes });
    }

    /// Call it now and then with no bytes too, so that a tail that waits is saved.
    pub fn stderr(&self, bytes: &[u8]) {
        self.lock().take_stderr(self.ms(), Some(bytes));
    }

    /// `ending` is the program's status and signal, if there was a program.
    pub fn finish(&self, ending: Option<(i32, Option<i32>)>) -> (Option<Exit>, Totals) {
        let (mut state, ms) = (self.lock(), self.ms());
        state.take_stderr(ms, None);
        let exit = ending.map(|(status, signal)| Exit { ms, status, signal });
        exit.into_iter().for_each(|exit| state.write(&Event::Exit(exit)));
        state.mask_again();
        let mut stderr_tail = std::mem::take(&mut state.stderr.tail);
        state.secrets.mask(&mut stderr_tail);
        let JournalState { requests, largest_response, .. } = *state;
        (
            exit,
            Totals {
                requests,
                largest_response,
                is_whole: state.on_failure.is_some(),
                stderr_tail,
                limits: state.secrets.limits_met(),
            },
        )
    }

    /// All that was written, unless that is more than `limit` bytes or went to a pipe.
    pub fn read_back(&self, limit: u64) -> Option<Vec<u8>> {
        let (mut state, mut bytes) = (self.lock(), Vec::new());
        state.file.metadata().ok().filter(|file| file.is_file() && file.len() <= limit)?;
        state.file.rewind().and_then(|()| state.file.read_to_end(&mut bytes)).ok().map(|_| bytes)
    }
}

impl JournalState {
    pub fn write(&mut self, event: &impl serde::Serialize) {
        let Some(mut line) = self.on_failure.as_ref().and_then(|_| serde_json::to_vec(event).ok()) else {
            return;
        };
        line.push(b'\n');
        match write_to(&mut self.file, &line) {
            Ok(()) => self.size += line.len() as u64,
            Err(error) => self.on_failure.take().into_iter().for_each(|tell| tell(&os_words(&error))),
        }
    }

    /// Learns the credentials of a request or a response, and gives its path and its headers as they are saved.
    pub fn mask_head(&mut self, path: Option<&str>, headers: &HeaderMap) -> (String, Headers) {
        let known = self.secrets.learned;
        let pairs: Vec<_> = headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect();
        let saved_path = self.secrets.mask_url(path.unwrap_or_default());
        let saved_headers = self.secrets.mask_headers(&pairs, path.is_some());
        if path.is_some() && self.secrets.learned > known {
            self.unmasked_until = self.size;
            self.reread = self.reread.saturating_add(self.size);
            if self.reread <= EAGER_REREADING {
                self.mask_again();
            }
        }
        (self.secrets.masked(&saved_path), saved_headers)
    }

    /// `None` is the end of it.
    fn take_stderr(&mut self, ms: f64, bytes: Option<&[u8]>) {
        let stderr = &mut self.stderr;
        let chunks = match bytes {
            Some([]) => Vec::new(),
            Some(bytes) => stderr.saver.push(ms, bytes, &self.secrets),
            None => stderr.saver.finish(ms, &self.secrets),
        };
        for chunk in chunks {
            stderr.unsaved += chunk.bytes.len();
            stderr.tail.extend(chunk.bytes);
        }
        let is_eager = stderr.saved < EAGER_STDERR;
        let is_due = is_eager || bytes.is_none() || ms - stderr.last_save_ms > TAIL_PERIOD.as_millis() as f64;
        let length = stderr.unsaved.min(if is_eager { usize::MAX } else { TAIL });
        let due = (is_due && length > 0).then(|| stderr.tail[stderr.tail.len() - length..].to_vec());
        if stderr.tail.len() > 4 * TAIL {
            stderr.tail.drain(..stderr.tail.len() - TAIL);
        }
        if let Some(mut due) = due {
            let skipped = Some(stderr.unsaved - length).filter(|&skipped| skipped > 0);
            (stderr.unsaved, stderr.saved, stderr.last_save_ms) = (0, stderr.saved + length, ms);
            self.secrets.mask(&mut due);
            self.write(&Event::Stderr { ms, skipped, bytes: Piece::of(due) });
        }
    }

    /// A pipe cannot be rewritten, and a failure here is no reason to stop.
    fn mask_again(&mut self) {
        let until = std::mem::take(&mut self.unmasked_until);
        if until > 0 && self.file.metadata().is_ok_and(|file| file.is_file()) {
            let _ = mask_in_place(&self.file, until, &self.secrets);
            let _ = self.file.seek(SeekFrom::End(0));
        }
    }
}
