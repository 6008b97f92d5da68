//! Work that must not hold up a frame. All reading and writing of files goes through here.

use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// Work on fewer bytes than this is usually done within a frame.
pub const INSTANT: usize = 1 << 14;
pub const FRAME: Duration = Duration::from_millis(16);
pub const PATIENCE: Duration = Duration::from_millis(100);

/// A result that is on its way from another thread. Dropping it abandons the work.
pub struct Job<T> {
    receiver: Receiver<T>,
    result: Option<T>,
}

impl<T: Send + 'static> Job<T> {
    /// Returns at once.
    pub fn spawn(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = channel();
        std::thread::spawn(move || _ = sender.send(work()));
        Self { receiver, result: None }
    }

    /// Waits a moment for the result, so that nothing flickers.
    pub fn briefly_awaited(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let mut job = Self::spawn(work);
        job.wait(PATIENCE);
        job
    }

    /// Waits that moment only for work on a small `size`, in bytes.
    pub fn start(size: usize, work: impl FnOnce() -> T + Send + 'static) -> Self {
        if size < INSTANT { Self::briefly_awaited(work) } else { Self::spawn(work) }
    }

    pub fn wait(&mut self, most: Duration) {
        self.result = self.result.take().or_else(|| self.receiver.recv_timeout(most).ok());
    }

    pub fn poll(&mut self) -> Option<T> {
        self.result.take().or_else(|| self.receiver.try_recv().ok())
    }
}
