//! The only code that starts processes, opens sockets or reads shell files.
//!
//! - [`run_filter`] runs a user's command line on some bytes, with bounded time and output.
//! - [`save`] writes a file that appears whole or not at all.
//! - [`on_interrupt`] is the one place that handles fatal signals.

mod files;
mod interrupt;
mod process;

pub use files::{Overwrite, save};
pub use interrupt::on_interrupt;
pub use process::{Finished, RunError, run_filter};

/// The system's words for an error, without its number.
fn os_words(error: &std::io::Error) -> String {
    let words = error.to_string();
    words.split(" (os error").next().unwrap_or(&words).to_lowercase()
}
