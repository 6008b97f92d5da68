//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::interrupt::{on_interrupt, stop_if_interrupted};
use super::os_words;
use crate::source::visible;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overwrite {
    Refuse,
    Allow,
}

impl Overwrite {
    pub fn when(force: bool) -> Self {
        if force { Self::Allow } else { Self::Refuse }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("{}: already exists; pass --force to overwrite it", .0.display())]
    Exists(PathBuf),
    #[error("{}: {}", .0.display(), os_words(.1))]
    Io(PathBuf, io::Error),
}

/// Writes `bytes` to `path`. After an error or Ctrl-c the path is as it was, and nothing is left over.
pub fn save(path: &Path, bytes: &[u8], overwrite: Overwrite) -> Result<(), SaveError> {
    let mut file = NewFile::create(path, overwrite)?;
    let _guard = file.draft_path().map(Path::to_owned).map(|draft| {
        on_interrupt(move || {
            let _ = fs::remove_file(draft);
        })
    });
    file.write(bytes)?;
    file.finish()
}

/// Creates a file that only its owner can read, to be written in place. A device or a pipe is just opened.
pub(super) fn create_private(path: &Path, overwrite: Overwrite) -> Result<File, SaveError> {
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::AlreadyExists => SaveError::Exists(path.to_owned()),
        _ => SaveError::Io(path.to_owned(), error),
    };
    let mut target = path.to_owned();
    match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => return File::options().write(true).open(path).map_err(failed),
        // Whoever has the old file open must not see the new bytes.
        Ok(_) if overwrite == Overwrite::Allow => {
            target = fs::canonicalize(path).map_err(failed)?;
            fs::remove_file(&target).map_err(failed)?;
        }
        _ => {}
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create_new(true).open(target).map_err(failed)
}

/// Writes the exact bytes, unless the file is a terminal, as `-o /dev/stdout` may be.
pub(super) fn write_to(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    if file.is_terminal() {
        file.write_all(visible::json_text(bytes).as_bytes())
    } else {
        file.write_all(bytes)
    }
}

/// Whether two paths lead to one regular file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.is_file() && fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

/// Writes files that belong together, unless one of the names is taken. Returns a sentence that says so.
pub fn save_new(files: &[(PathBuf, bytes::Bytes)]) -> anyhow::Result<String> {
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.is_file()) {
        anyhow::bail!("{} exists and was left alone. Choose a new name.", taken.display());
    }
    files.iter().try_for_each(|(path, bytes)| save(path, bytes, Overwrite::Refuse))?;
    let names: Vec<String> = files.iter().map(|(path, _)| path.display().to_string()).collect();
    Ok(format!("Saved {}.", names.join(" and ")))
}

/// A file being written under the name `NAME.XXXXXX.partial`, which is removed if this is dropped.
pub(super) struct NewFile {
    path: PathBuf,
    /// `path` with links followed, so that a link is written through and not replaced.
    target: PathBuf,
    overwrite: Overwrite,
    file: File,
    /// `None` for a device or a pipe, which is written directly.
    draft: Option<TempPath>,
}

impl NewFile {
    pub fn create(path: &Path, overwrite: Overwrite) -> Result<Self, SaveError> {
        let failed = |error| SaveError::Io(path.to_owned(), error);
        let existing = fs::metadata(path).ok();
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        let (file, draft) = if names_folder || path.is_dir() {
            return Err(failed(io::Error::other("is a directory, not a file")));
        } else if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            (File::options().write(true).open(path).map_err(failed)?, None)
        } else if overwrite == Overwrite::Refuse && path.symlink_metadata().is_ok() {
            return Err(SaveError::Exists(path.to_owned()));
        } else {
            let (file, draft) = draft_beside(&target).map_err(failed)?;
            if let Some(existing) = existing {
                file.set_permissions(existing.permissions()).map_err(failed)?;
            }
            (file, Some(draft))
        };
        Ok(Self { path: path.to_owned(), target, overwrite, file, draft })
    }

    pub fn draft_path(&self) -> Option<&Path> {
        self.draft.as_deref()
    }

    /// Leaves the draft on disk unless `finish` renames it.
    pub fn keep_draft(&mut self) {
        if let Some(draft) = &mut self.draft {
            draft.disable_cleanup(true);
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), SaveError> {
        write_to(&mut self.file, bytes).map_err(|error| SaveError::Io(self.path.clone(), error))
    }

    pub fn finish(self) -> Result<(), SaveError> {
        let Self { path, target, overwrite, file, draft } = self;
        let Some(draft) = draft else { return Ok(()) };
        // Some file systems report a full disk only here.
        let renamed = file.sync_all().and_then(|()| {
            drop(file);
            stop_if_interrupted();
            match overwrite {
                Overwrite::Allow => Ok(draft.persist(target)?),
                Overwrite::Refuse => Ok(draft.persist_noclobber(target)?),
            }
        });
        renamed.map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => SaveError::Exists(path),
            _ => SaveError::Io(path, error),
        })
    }
}

fn draft_beside(target: &Path) -> io::Result<(File, TempPath)> {
    let name = target.file_name().ok_or_else(|| io::Error::other("is not a file name"))?.to_string_lossy();
    // Leaves room for the suffix in a name of 255 bytes.
    let prefix = format!("{}.", &name[..name.floor_char_boundary(200)]);
    let folder = target.parent().unwrap_or(Path::new("."));
    // Opened by hand to get the usual permissions, not a temporary file's private ones.
    let draft = tempfile::Builder::new()
        .prefix(&prefix)
        .suffix(".partial")
        .make_in(folder, |path| File::create_new(path));
    Ok(draft?.into_parts())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_existing_file_is_replaced_only_with_permission() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        save(&path, b"one", Overwrite::Refuse).unwrap();
        assert!(matches!(save(&path, b"two", Overwrite::Refuse), Err(SaveError::Exists(_))));
        assert_eq!(fs::read(&path).unwrap(), b"one");
        save(&path, b"three", Overwrite::Allow).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"three");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_file_that_appears_meanwhile_is_not_lost() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let file = NewFile::create(&path, Overwrite::Refuse).unwrap();
        fs::write(&path, "theirs").unwrap();
        assert!(matches!(file.finish(), Err(SaveError::Exists(_))));
        assert_eq!(fs::read(&path).unwrap(), b"theirs");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn overwriting_keeps_links_and_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&real, &link).unwrap();
        save(&link, b"new", Overwrite::Allow).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
