//! The only code that starts processes, opens sockets or saves files.
//!
//! - [`run_filter`] runs a user's command line on some bytes, with bounded time and output.
//! - [`save`] writes a file that appears whole or not at all.
//! - [`Remote`] reads `HOST:PATH`; [`capture`] and [`Shell`] get a command's output.
//! - [`Endpoint`] posts JSON to the URL that the user named.
//! - [`Server`] stands between a program that [`run_program`] runs and its models, and a [`Journal`] saves what passes.
//! - [`on_interrupt`] handles fatal signals, except while such a program gets them.

use std::path::{Path, PathBuf};

use crate::source::os_words;

mod capture;
mod files;
mod interrupt;
mod net;
mod process;
mod program;
mod remote;
mod shells;

pub use capture::capture;
pub use files::{Overwrite, is_same_file, save, save_new};
pub use interrupt::{OnInterrupt, on_interrupt, undo_unfinished};
pub use net::{Backend, Endpoint, Forward, Journal, Playback, Server};
pub use process::{Finished, fatal_signal, last_words, run_filter};
pub use program::{end_as, is_in_foreground, run_program, wait_for_signal};
pub use remote::{Remote, RemoteError};
pub use shells::{Shell, Startup, exec_in_own_session};

/// Where a shell would find a program.
pub fn find_program(name: &Path) -> Option<PathBuf> {
    let runs = |path: &PathBuf| {
        #[cfg(unix)]
        let allowed = rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
        #[cfg(not(unix))]
        let allowed = true;
        allowed && path.is_file()
    };
    let endings: &[&str] = if cfg!(windows) { &["exe", "cmd", "bat"] } else { &[] };
    let spellings = |path: PathBuf| {
        endings.iter().map(|ending| path.with_extension(ending)).chain([path.clone()]).find(runs)
    };
    if name.components().count() > 1 {
        return spellings(name.to_owned());
    }
    std::env::split_paths(&std::env::var_os("PATH")?).find_map(|folder| spellings(folder.join(name)))
}
