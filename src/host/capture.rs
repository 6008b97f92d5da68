//! A command's stdout, saved untouched.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use sha2::{Digest, Sha256};

use super::files::{NewFile, Overwrite, SaveError};
use super::interrupt::on_interrupt;
use super::process::{RunError, each_chunk, platform};
use crate::source::LoadError;

pub struct Captured {
    pub bytes: usize,
    pub sha256: String,
    pub status: ExitStatus,
}

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error(transparent)]
    TooLarge(#[from] LoadError),
    #[error("reading the command's output")]
    Read(#[from] io::Error),
    #[error("{cause}; what was saved until then is in {}", draft.display())]
    Partial { cause: Box<Self>, draft: PathBuf },
}

/// Runs `program` with our stdin and stderr. `path` appears once it holds all that the program
/// wrote, however the program ended. If we are the ones to fail or be interrupted, the bytes so far
/// stay in a `.partial` file, which the error or `interrupted` names.
pub fn capture(
    program: &OsString,
    arguments: &[OsString],
    path: &Path,
    overwrite: Overwrite,
    max_size: u64,
    interrupted: fn(&Path),
) -> Result<Captured, CaptureError> {
    let mut file = NewFile::create(path, overwrite)?;
    let draft = file.draft_path().map(Path::to_owned);
    let _tell = draft.clone().map(|draft| {
        on_interrupt(move || {
            if keep_unless_empty(&draft) {
                interrupted(&draft);
            }
        })
    });
    let spawned = Command::new(program).args(arguments).stdout(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| RunError::io(program.to_string_lossy(), &error))?;
    let id = child.id();
    let running = on_interrupt(move || platform::ask_to_end(id));
    file.keep_draft();

    let (mut bytes, mut hash) = (0, Sha256::new());
    let stdout = child.stdout.take().ok_or_else(|| io::Error::other("no pipe to the child"))?;
    let copied = each_chunk(stdout, |chunk| {
        bytes += chunk.len();
        if bytes as u64 > max_size {
            return Err(LoadError::too_large(&path.to_string_lossy(), max_size).into());
        }
        hash.update(chunk);
        file.write(chunk).map_err(CaptureError::from)
    });
    let saved = copied.inspect_err(|_| platform::ask_to_end(id)).and_then(|()| {
        let status = child.wait()?;
        drop(running);
        file.finish()?;
        Ok(status)
    });
    match (saved, draft) {
        (Ok(status), _) => {
            let sha256 = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
            Ok(Captured { bytes, sha256, status })
        }
        (Err(cause), Some(draft)) if keep_unless_empty(&draft) => {
            Err(CaptureError::Partial { cause: cause.into(), draft })
        }
        (Err(cause), _) => Err(cause),
    }
}

fn keep_unless_empty(draft: &Path) -> bool {
    let has_bytes = draft.metadata().is_ok_and(|draft| draft.len() > 0);
    if !has_bytes {
        let _ = std::fs::remove_file(draft);
    }
    has_bytes
}
