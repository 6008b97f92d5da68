use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

use crate::source::visible;

/// The version that heads every JSON report.
const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Warn,
    Accent,
    Strong,
    Faint,
}

/// Where a report is written. Pass users' text through [`visible`] before it gets here.
pub struct Out<'w> {
    writer: Box<dyn Write + 'w>,
    colour: bool,
}

impl<'w> Out<'w> {
    pub fn new(writer: impl Write + 'w, colour: bool) -> Self {
        Self { writer: Box::new(writer), colour }
    }

    /// `text`, in the terminal's own palette if colour is on.
    pub fn paint(&self, tone: Tone, text: impl Display) -> String {
        let code = match tone {
            Tone::Good => "32",
            Tone::Bad => "1;31",
            Tone::Warn => "33",
            Tone::Accent => "36",
            Tone::Strong => "1",
            Tone::Faint => "2",
        };
        if self.colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_string() }
    }

    /// `✓ text` or `✗ text`.
    pub fn mark(&self, good: bool, text: impl Display) -> String {
        if good {
            self.paint(Tone::Good, format!("✓ {text}"))
        } else {
            self.paint(Tone::Bad, format!("✗ {text}"))
        }
    }

    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.writer, "{text}")
    }

    /// Writes an object as an indented report headed by `"format"`.
    pub fn report(&mut self, body: &impl Serialize) -> io::Result<()> {
        self.line(visible::json(&serde_json::to_string_pretty(&Headed { format: FORMAT, body })?))
    }

    /// Writes an object as one line headed by `"format"`.
    pub fn record(&mut self, body: &impl Serialize) -> io::Result<()> {
        self.line(visible::json(&serde_json::to_string(&Headed { format: FORMAT, body })?))
    }

    /// Call this last: a full disk shows only here.
    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

#[derive(Serialize)]
struct Headed<'a, T> {
    format: u32,
    #[serde(flatten)]
    body: &'a T,
}
