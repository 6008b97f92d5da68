//! fencescope is a terminal program. Its interface is the command line and its JSON; this library
//! exists for the binary and the fuzz targets.

mod bench;
mod cli;
mod consumer;
mod diagnose;
mod diff;
mod doctor;
mod error_text;
mod explain;
mod finding;
mod follow;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzz;
mod host;
mod json;
mod print;
mod repair;
mod report;
mod shape;
mod share;
mod source;
mod survey;
#[cfg(test)]
mod testing;
mod traffic;
mod transcript;
mod tui;

#[doc(hidden)]
pub use cli::run;
