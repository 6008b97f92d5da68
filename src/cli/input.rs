//! Turns the paths on a command line into bytes.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;

use super::say;
use crate::host::{Remote, RemoteError};
use crate::source::{DEFAULT_MAX_SIZE, Input, LoadError, Source, counted, visible};

#[derive(Args, Clone, Debug)]
pub struct InputOptions {
    /// Refuse larger input; takes K, M and G, as in 64M [default: 1G]
    #[arg(long, value_name = "BYTES", value_parser = parse_size, default_value_t = DEFAULT_MAX_SIZE, hide_default_value = true)]
    pub max_size: u64,
}

impl InputOptions {
    /// Finds the input and does whatever may need the terminal; reading the result may still be slow.
    pub fn open(&self, path: &Path) -> anyhow::Result<Input> {
        Ok(match self.fetch(path)? {
            Some(source) => source.into(),
            None => self.open_local(path)?,
        })
    }

    pub fn load(&self, path: &Path) -> anyhow::Result<Source> {
        Ok(self.open(path)?.read()?)
    }

    fn open_local(&self, path: &Path) -> Result<Input, LoadError> {
        static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);
        let name = path.to_string_lossy();
        if matches!(&*name, "-" | "/dev/stdin" | "/dev/fd/0") && STDIN_TAKEN.swap(true, Ordering::Relaxed) {
            return Err(LoadError::new(
                &name,
                "standard input can be read only once; give a file for the other input",
            ));
        }
        Input::open(path, self.max_size)
    }

    /// The file behind `HOST:PATH`, or `None` for a local name.
    fn fetch(&self, path: &Path) -> Result<Option<Source>, LoadError> {
        let Some(remote) = Remote::parse(path) else { return Ok(None) };
        let name = path.to_string_lossy();
        let neither = |other: String| LoadError::new(&name, format!("no such local file, and {other}"));
        let remote = remote.map_err(|cause| neither(format!("not HOST:PATH either: {cause}")))?;
        let host = &remote.host;
        say(format!("reading {name} over ssh"));
        let fetched = remote.fetch(self.max_size, relay).map_err(|error| match error {
            RemoteError::TooLarge => LoadError::too_large(&name, self.max_size),
            cause => neither(format!("reading it from the host {host} over ssh failed: {cause}")),
        })?;
        if fetched.banner > 0 {
            say(format!(
                "left out {} that the startup files on {host} printed",
                counted(fetched.banner, "byte")
            ));
        }
        Ok(Some(Source::new(name, fetched.bytes)))
    }
}

/// Shows a line from ssh, if somebody is there to act on it.
fn relay(line: &[u8]) {
    if io::stderr().is_terminal() {
        let _ = writeln!(io::stderr(), "  {}", visible::excerpt(line, 500));
    }
}

fn parse_size(text: &str) -> Result<u64, String> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        _ => None,
    };
    let size = digits.parse::<u64>().ok().zip(shift).and_then(|(count, shift)| count.checked_mul(1 << shift));
    size.ok_or_else(|| "expected a number of bytes, such as 4096, 64M or 2G".into())
}
