//! Flags that several commands share.

use std::io::{self, BufWriter, IsTerminal, Write};

use clap::{Args, ValueEnum};

use super::say;
use crate::print::Out;
use crate::source::visible;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Colour {
    Auto,
    Always,
    Never,
}

impl Colour {
    pub fn is_on(self, terminal: bool) -> bool {
        let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        self == Self::Always || (self == Self::Auto && terminal && !refused)
    }
}

#[derive(Args, Clone, Debug)]
pub struct OutputOptions {
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
    /// Print, even on a terminal
    #[arg(long)]
    pub plain: bool,
    /// Do not shorten lists, messages or paths
    #[arg(long)]
    pub all: bool,
    /// When to use colour; auto honours NO_COLOR
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: Colour,
}

impl OutputOptions {
    /// Buffered: end with [`Out::flush`].
    pub fn stdout(&self) -> Out<'static> {
        Out::new(BufWriter::new(Stdout), self.color.is_on(io::stdout().is_terminal()))
    }

    pub fn stderr(&self) -> Out<'static> {
        Out::new(BufWriter::new(io::stderr()), self.color.is_on(io::stderr().is_terminal()))
    }

    pub fn wants_screen(&self) -> bool {
        !self.json && !self.plain && io::stdout().is_terminal()
    }
}

/// Standard output that discards what a closed pipe refuses, so that `check FILE | head -1` ends
/// quietly and still exits with its verdict. A command that streams should use `io::stdout`, and stop.
pub struct Stdout;

fn unless_closed<T>(result: io::Result<T>, discarded: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(discarded),
        Err(error) => Err(io::Error::new(error.kind(), format!("standard output: {error}"))),
        written => written,
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(io::stdout().flush(), ())
    }
}

/// Writes a reply's JSON to standard output. A pipe or a file gets the exact bytes. A terminal gets
/// nothing that it would obey, and its prompt on a new line.
pub fn write_payload(bytes: &[u8]) -> io::Result<()> {
    if !io::stdout().is_terminal() {
        return Stdout.write_all(bytes).and_then(|()| Stdout.flush());
    }
    let shown = visible::json_text(bytes);
    writeln!(Stdout, "{}", shown.strip_suffix('\n').unwrap_or(&shown))?;
    if shown.as_bytes() != bytes {
        say("invisible characters are shown as escapes; a pipe or a file gets the exact bytes");
    }
    Stdout.flush()
}

pub fn parse_seconds(text: &str) -> Result<std::time::Duration, String> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds > 0.0 && seconds <= YEAR);
    seconds
        .map(std::time::Duration::from_secs_f64)
        .ok_or_else(|| "expected a positive number of seconds, such as 10 or 0.5".into())
}
