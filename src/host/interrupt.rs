//! What must be undone if a signal ends the program: children ended, unfinished files removed.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

type Action = Box<dyn FnOnce() + Send>;

static ACTIONS: Mutex<BTreeMap<u64, Action>> = Mutex::new(BTreeMap::new());

fn actions() -> MutexGuard<'static, BTreeMap<u64, Action>> {
    ACTIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Withdraws its action when dropped.
#[must_use]
pub struct OnInterrupt(u64);

/// Runs `action`, on another thread, if Ctrl-c, a hang-up or `kill` arrives while the guard lives.
/// The program then dies of that signal. Off Unix the action never runs.
pub fn on_interrupt(action: impl FnOnce() + Send + 'static) -> OnInterrupt {
    HeldSignals::hold().release(action)
}

/// While this lives a signal waits, so that none falls between starting a child and naming its action.
pub(super) struct HeldSignals(MutexGuard<'static, BTreeMap<u64, Action>>);

impl HeldSignals {
    pub fn hold() -> Self {
        static WATCH: Once = Once::new();
        WATCH.call_once(signals::watch);
        Self(actions())
    }

    pub fn release(mut self, action: impl FnOnce() + Send + 'static) -> OnInterrupt {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let key = NEXT.fetch_add(1, Ordering::Relaxed);
        self.0.insert(key, Box::new(action));
        OnInterrupt(key)
    }
}

/// Runs every action that is left. For the very end of the program: nothing can be started after it.
pub fn undo_unfinished() {
    let mut actions = actions();
    while let Some((_, action)) = actions.pop_last() {
        action();
    }
    std::mem::forget(actions);
}

impl Drop for OnInterrupt {
    fn drop(&mut self) {
        stop_if_interrupted();
        actions().remove(&self.0);
    }
}

/// Does not return once a signal has arrived. Ctrl-c also ends our children, and without this
/// their end could be taken for a finished job before the watching thread wakes.
pub fn stop_if_interrupted() {
    while signals::arrived() {
        std::thread::park();
    }
}

#[cfg(unix)]
pub(super) mod signals {
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::sync::{Arc, LazyLock};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;

    static ARRIVED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

    pub fn arrived() -> bool {
        ARRIVED.load(Ordering::SeqCst)
    }

    pub fn watch() {
        // Caught, a file size limit is a write error like a full disk.
        let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
        let fatal = not_ignored(&[SIGHUP, SIGINT, SIGQUIT, SIGTERM]);
        let Ok(mut signals) = Signals::new(&fatal) else { return };
        for signal in fatal {
            let _ = signal_hook::flag::register(signal, Arc::clone(&ARRIVED));
        }
        std::thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                super::undo_unfinished();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
                std::process::exit(128 + signal);
            }
        });
    }

    /// Leaves out the signals that `nohup` or a shell told us to ignore, where the system shows them.
    pub fn not_ignored(signals: &[i32]) -> Vec<i32> {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
        signals.iter().copied().filter(|number| ignored >> (number - 1) & 1 == 0).collect()
    }
}

#[cfg(not(unix))]
mod signals {
    pub fn arrived() -> bool {
        false
    }

    pub fn watch() {}
}
