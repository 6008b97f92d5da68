use std::sync::mpsc::{Receiver, channel};

/// Work on fewer bytes than this is done within a frame, so it is done on the spot and nothing flickers.
const INSTANT: usize = 1 << 14;

/// Runs `work` on a thread of its own, unless `size` is small. Quitting never waits for it.
pub fn in_background(size: usize, work: impl FnOnce() + Send + 'static) {
    if size < INSTANT {
        work();
    } else {
        std::thread::spawn(work);
    }
}

/// A result that is on its way.
pub struct Job<T>(Receiver<T>);

impl<T: Send + 'static> Job<T> {
    pub fn start(size: usize, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = channel();
        in_background(size, move || _ = sender.send(work()));
        Self(receiver)
    }

    pub fn poll(&self) -> Option<T> {
        self.0.try_recv().ok()
    }
}
