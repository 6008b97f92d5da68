//! What on this host rewrites output. It reads files and starts no process.
//!
//! [`examine`] follows the startup files, which [`script::parse`] reads without running them.

mod against;
mod excerpt;
mod facts;
mod helpers;
mod paths;
mod rules;
pub mod script;
mod startup;
#[cfg(test)]
mod tests;
mod walk;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use against::{HostDifferences, OtherCheckup};
pub use facts::{HostFacts, InstalledProgram};
#[cfg(any(fuzzing, test))]
pub use walk::examine_alone;

use crate::source::LoadError;

#[derive(Debug, Serialize)]
pub struct Checkup {
    pub host: HostFacts,
    /// Those that change data come first; then in reading order.
    pub suspects: Vec<Suspect>,
    /// The startup files that were read.
    pub files: Vec<String>,
    /// What could not be read or followed, so that a clean report is not taken for more than it is.
    pub unread: Vec<Unexamined>,
}

/// Reports from other versions may lack what is marked `default`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Suspect {
    pub file: String,
    pub line: usize,
    pub name: String,
    pub reason: String,
    #[serde(default)]
    pub kind: Offence,
    /// Its lines, with `…` for whatever may be a secret.
    #[serde(default)]
    pub excerpt: Vec<ExcerptLine>,
}

/// How the reason for a script begins.
const SCRIPT: &str = "a script on PATH";

impl Suspect {
    /// Unlike an alias or a function, a script is also found when no shell takes part.
    pub fn is_script(&self) -> bool {
        self.reason.starts_with(SCRIPT)
    }
}

/// In order of how much it explains.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Offence {
    Fences,
    Shadows,
    Json,
    Redirects,
    Prints,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ExcerptLine {
    pub line: usize,
    pub text: String,
    /// The line that does it, and not its context.
    pub guilty: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unexamined {
    pub file: String,
    pub line: Option<usize>,
    pub reason: String,
}

/// Examines `home`; without it, the user's own home and the system's startup files.
pub fn examine(home: Option<&Path>) -> Result<Checkup, LoadError> {
    let folder = home.map(Path::to_owned).or_else(std::env::home_dir);
    let folder =
        folder.ok_or_else(|| LoadError::new("~", "no home folder is known; name one with --home"))?;
    let name = folder.to_string_lossy();
    std::fs::read_dir(&folder).map_err(|error| LoadError::io(&name, &error))?;
    let folder: PathBuf =
        std::path::absolute(&folder).map_err(|error| LoadError::io(&name, &error))?.components().collect();

    let walk::StartupFindings { mut suspects, files, unread } = walk::examine(&folder, home.is_none());
    suspects.sort_by_key(|suspect| suspect.kind);
    Ok(Checkup { host: HostFacts::gather(&folder), suspects, files, unread: unread.into_iter().collect() })
}

/// `path` with `~` for the home folder.
pub fn from_home(path: &str, home: &str) -> String {
    match path.strip_prefix(home) {
        Some(rest) if !home.is_empty() && rest.starts_with(['/', '\\']) => format!("~{rest}"),
        _ => path.to_owned(),
    }
}
