//! The bytes of a file or a pipe, as they arrive.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::time::SystemTime;

use flate2::{Crc, CrcReader};

use super::POLL;

/// Before more is read, so many bytes at each end of what was read must be unchanged.
const EDGE: usize = 4096;
const CHUNK: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 512;

/// What became of a file, so that reading starts over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Rotated,
    Truncated,
    Rewritten,
}

impl Fate {
    /// To follow "was".
    pub fn word(self) -> &'static str {
        ["rotated", "truncated", "rewritten"][self as usize]
    }
}

pub enum Arrival {
    /// Often none.
    Bytes(Vec<u8>),
    Missing,
    Restart(Fate),
    /// The last bytes of a pipe.
    End(Vec<u8>),
}

pub struct Tail {
    path: PathBuf,
    opened: Option<Opened>,
}

enum Opened {
    File(GrowingFile),
    Pipe(Receiver<io::Result<Vec<u8>>>),
}

impl Tail {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), opened: None }
    }

    /// About `most` bytes at most. It never waits for any.
    pub fn read(&mut self, most: usize) -> io::Result<Arrival> {
        if self.opened.is_none() {
            self.opened = match open(&self.path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                opened => Some(opened?),
            };
        }
        match &mut self.opened {
            None => Ok(Arrival::Missing),
            Some(Opened::File(file)) => file.read(&self.path, most),
            Some(Opened::Pipe(chunks)) => {
                let mut bytes = Vec::new();
                while bytes.len() < most {
                    match chunks.try_recv() {
                        Ok(chunk) => bytes.extend(chunk?),
                        Err(TryRecvError::Empty) => break,
                        Err(TryRecvError::Disconnected) => return Ok(Arrival::End(bytes)),
                    }
                }
                Ok(Arrival::Bytes(bytes))
            }
        }
    }
}

fn open(path: &Path) -> io::Result<Opened> {
    if path == "-" {
        return Ok(pipe(|| Ok(io::stdin()), false));
    }
    let found = fs::metadata(path)?;
    if found.is_dir() {
        return Err(io::Error::other("is a directory, not a file"));
    } else if found.is_file() {
        return Ok(Opened::File(GrowingFile::new(File::open(path)?)));
    }
    // A pipe with a name of its own may get another writer. `/dev/stdin` and `<(…)` will not.
    let (is_named, path) = (!path.starts_with("/dev") && !path.starts_with("/proc"), path.to_owned());
    Ok(pipe(move || File::open(path), is_named))
}

/// Both opening and reading a pipe may wait for ever, so they get a thread.
fn pipe<R: Read>(open: impl FnOnce() -> io::Result<R> + Send + 'static, outlives_writers: bool) -> Opened {
    let (sender, chunks) = sync_channel(CHUNKS_AHEAD);
    std::thread::spawn(move || {
        let pass_on = || {
            let (mut reader, mut buffer) = (open()?, vec![0; CHUNK]);
            loop {
                match reader.read(&mut buffer) {
                    Ok(0) if outlives_writers => std::thread::sleep(POLL),
                    Ok(count) if count == 0 || sender.send(Ok(buffer[..count].to_vec())).is_err() => {
                        return Ok(());
                    }
                    Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                    _ => {}
                }
            }
        };
        pass_on().or_else(|error| sender.send(Err(error)))
    });
    Opened::Pipe(chunks)
}

struct GrowingFile {
    file: File,
    /// Of what was read: its length, its checksum, and its first and last bytes.
    length: u64,
    checksum: Crc,
    first: Vec<u8>,
    last: Vec<u8>,
    modified: Option<SystemTime>,
}

impl GrowingFile {
    fn new(file: File) -> Self {
        Self { file, length: 0, checksum: Crc::new(), first: Vec::new(), last: Vec::new(), modified: None }
    }

    fn read(&mut self, path: &Path, most: usize) -> io::Result<Arrival> {
        // Looked for first: whatever was written to the old file before then is still read.
        let successor = fs::metadata(path).ok().filter(|found| found.is_file() && found.len() > 0);
        let own = self.file.metadata()?;
        let was_touched = std::mem::replace(&mut self.modified, own.modified().ok()) != self.modified;
        let fate = if own.len() < self.length {
            Fate::Truncated
        } else if own.len() > self.length {
            let bytes = self.bytes_at(self.length, most)?;
            // Checked after the read, since the file may be cut and refilled at any moment.
            if self.has_same_edges()? {
                self.note(&bytes);
                return Ok(Arrival::Bytes(bytes));
            }
            Fate::Rewritten
        } else if was_touched && !self.begins_as_read(&self.file)? {
            Fate::Rewritten
        } else {
            let successor = successor.filter(|found| identity(found) != identity(&own));
            return self.move_on(successor.and_then(|_| File::open(path).ok()));
        };
        *self = Self::new(self.file.try_clone()?);
        Ok(Arrival::Restart(fate))
    }

    /// A program that saves by renaming a longer copy over the file has only appended to it.
    fn move_on(&mut self, successor: Option<File>) -> io::Result<Arrival> {
        match successor {
            Some(file) if self.begins_as_read(&file)? => self.file = file,
            Some(file) => {
                *self = Self::new(file);
                return Ok(Arrival::Restart(Fate::Rotated));
            }
            None => {}
        }
        Ok(Arrival::Bytes(Vec::new()))
    }

    fn bytes_at(&self, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (&self.file, Vec::new());
        file.seek(SeekFrom::Start(offset))?;
        file.take(most as u64).read_to_end(&mut bytes).map(|_| bytes)
    }

    fn note(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.checksum.update(bytes);
        self.first.extend(bytes.iter().take(EDGE - self.first.len()));
        self.last.extend(&bytes[bytes.len().saturating_sub(EDGE)..]);
        self.last.drain(..self.last.len().saturating_sub(EDGE));
    }

    fn has_same_edges(&self) -> io::Result<bool> {
        Ok(self.bytes_at(0, self.first.len())? == self.first
            && self.bytes_at(self.length - self.last.len() as u64, self.last.len())? == self.last)
    }

    fn begins_as_read(&self, mut file: &File) -> io::Result<bool> {
        file.rewind()?;
        let mut start = CrcReader::new(file.take(self.length));
        Ok(io::copy(&mut start, &mut io::sink())? == self.length && start.crc().sum() == self.checksum.sum())
    }
}

#[cfg(unix)]
fn identity(file: &Metadata) -> impl PartialEq + use<> {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

/// Windows may give a new file the creation time of the one that it replaces.
#[cfg(not(unix))]
fn identity(file: &Metadata) -> impl PartialEq + use<> {
    (file.created().ok(), file.modified().ok())
}
