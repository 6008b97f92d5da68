use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bytes::Bytes;

use super::{counted, visible};

pub const DEFAULT_MAX_SIZE: u64 = 1 << 30;

/// The bytes of one input, read once and never changed.
#[derive(Clone, Debug)]
pub struct Source {
    /// As the user gave it. Pass it through [`visible`] before showing it.
    pub name: String,
    pub bytes: Bytes,
}

impl Source {
    pub fn new(name: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }

    /// Reads a file, a pipe, a device, or standard input for `-`.
    pub fn load(path: &Path, max_size: u64) -> Result<Self, LoadError> {
        Input::open(path, max_size)?.read()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", visible::line(name.as_bytes()))]
pub struct LoadError {
    name: String,
    cause: String,
}

impl LoadError {
    pub fn new(name: &str, cause: impl Into<String>) -> Self {
        Self { name: name.to_owned(), cause: cause.into() }
    }

    pub fn io(name: &str, error: &io::Error) -> Self {
        Self::new(name, os_words(error))
    }

    pub fn too_large(name: &str, max_size: u64) -> Self {
        let limit = counted(usize::try_from(max_size).unwrap_or(usize::MAX), "byte");
        Self::new(name, format!("larger than the limit of {limit}; raise it with --max-size"))
    }
}

/// The system's words for an error, without its number.
pub fn os_words(error: &io::Error) -> String {
    let words = error.to_string();
    words.split(" (os error").next().unwrap_or(&words).to_lowercase()
}

/// An opened input. Opening is quick and finds most errors; reading may be slow.
pub struct Input {
    name: String,
    content: Content,
    known_size: u64,
    max_size: u64,
}

enum Content {
    Unread(Box<dyn Read + Send>),
    Read(Bytes),
}

impl From<Source> for Input {
    fn from(Source { name, bytes }: Source) -> Self {
        Self { name, known_size: bytes.len() as u64, content: Content::Read(bytes), max_size: u64::MAX }
    }
}

impl Input {
    /// Its size, if that is known before reading.
    pub fn size(&self) -> Option<usize> {
        usize::try_from(self.known_size).ok().filter(|&size| size > 0)
    }

    pub fn open(path: &Path, max_size: u64) -> Result<Self, LoadError> {
        let name = path.to_string_lossy().into_owned();
        if name == "-" {
            return Ok(Self::from_reader(name, io::stdin(), max_size));
        }
        let failed = |error| LoadError::io(&name, &error);
        let metadata = std::fs::metadata(path).map_err(failed)?;
        if metadata.is_dir() {
            return Err(LoadError::new(&name, "is a directory, not a file"));
        }
        let known_size = if metadata.is_file() { metadata.len() } else { 0 };
        if known_size > max_size {
            return Err(LoadError::too_large(&name, max_size));
        }
        let file = File::open(path).map_err(failed)?;
        Ok(Self { known_size, ..Self::from_reader(name, file, max_size) })
    }

    pub fn from_reader(name: String, reader: impl Read + Send + 'static, max_size: u64) -> Self {
        Self { name, content: Content::Unread(Box::new(reader)), known_size: 0, max_size }
    }

    /// Its first bytes, which [`Self::read`] still gives too. Only for a file: there an error comes again.
    pub fn peek(&mut self, most: usize) -> Source {
        let head = match &mut self.content {
            Content::Read(bytes) => bytes.slice(..most.min(bytes.len())),
            Content::Unread(reader) => {
                let mut head = Vec::with_capacity(most);
                let _ = reader.take(most as u64).read_to_end(&mut head);
                let (head, rest) = (Bytes::from(head), std::mem::replace(reader, Box::new(io::empty())));
                *reader = Box::new(io::Cursor::new(head.clone()).chain(rest));
                head
            }
        };
        Source::new(&self.name, head)
    }

    pub fn read(self) -> Result<Source, LoadError> {
        let Self { name, content, known_size, max_size } = self;
        let reader = match content {
            Content::Unread(reader) => reader,
            Content::Read(bytes) => return Ok(Source { name, bytes }),
        };
        let failed = |error| LoadError::io(&name, &error);
        let mut bytes = Vec::new();
        // One spare byte lets the read see the end without growing the buffer.
        let capacity = usize::try_from(known_size).unwrap_or(usize::MAX).saturating_add(1);
        bytes.try_reserve_exact(capacity).map_err(|error| failed(error.into()))?;
        let mut limited = reader.take(max_size);
        limited.read_to_end(&mut bytes).map_err(failed)?;
        if limited.limit() == 0 && limited.into_inner().read(&mut [0]).map_err(failed)? > 0 {
            return Err(LoadError::too_large(&name, max_size));
        }
        Ok(Source::new(name, bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peek_takes_nothing_away() {
        let mut input = Input::from_reader("x".into(), &b"abcd"[..], 4);
        assert_eq!(input.peek(3).bytes, &b"abc"[..]);
        assert_eq!(input.read().unwrap().bytes, &b"abcd"[..]);
    }

    #[test]
    fn the_limit_is_inclusive() {
        let read = |limit| Input::from_reader("x".into(), &b"abcd"[..], limit).read();
        assert_eq!(read(4).unwrap().bytes, &b"abcd"[..]);
        assert!(read(3).unwrap_err().to_string().contains("--max-size"));
    }
}
