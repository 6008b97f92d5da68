use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

use crate::report::Severity;
use crate::source::{Printable, visible};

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

/// In the order of [`Tone`].
const TONES: [&str; 6] = ["\x1b[32m", "\x1b[1;31m", "\x1b[33m", "\x1b[36m", "\x1b[1m", "\x1b[2m"];
const RESET: &str = "\x1b[0m";

impl Tone {
    pub fn of(severity: Severity) -> Self {
        [Self::Good, Self::Warn, Self::Bad][severity as usize]
    }
}

/// Where a report is written. All that it writes is [`Printable`], but for line breaks and its own colours.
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
        if self.colour { format!("{}{text}{RESET}", TONES[tone as usize]) } else { text.to_string() }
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
        let (text, mut line, mut from) = (text.to_string() + "\n", String::new(), 0);
        for (at, _) in text.match_indices(['\n', '\x1b']) {
            let colours = TONES.iter().chain([&RESET]).filter(|_| self.colour);
            if let Some(own) = colours.chain([&"\n"]).find(|own| text[at..].starts_with(**own)) {
                line.extend([&Printable::from(&text[from..at]), *own]);
                from = at + own.len();
            }
        }
        self.writer.write_all(line.as_bytes())
    }

    /// Writes an object as an indented report headed by `"format"`.
    pub fn report(&mut self, body: &impl Serialize) -> io::Result<()> {
        writeln!(
            self.writer,
            "{}",
            visible::json(&serde_json::to_string_pretty(&Headed { format: FORMAT, body })?)
        )
    }

    /// Writes an object as one line headed by `"format"`.
    pub fn record(&mut self, body: &impl Serialize) -> io::Result<()> {
        writeln!(self.writer, "{}", visible::json(&serde_json::to_string(&Headed { format: FORMAT, body })?))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_line_breaks_and_colours_reach_the_terminal() {
        let mut written = Vec::new();
        let mut out = Out::new(&mut written, true);
        out.line(format!("\n{}\r", out.paint(Tone::Good, "a\x1b[2J"))).unwrap();
        drop(out);
        assert_eq!(str::from_utf8(&written).unwrap(), "\n\x1b[32ma‹ESC›[2J\x1b[0m‹CR›\n");
    }
}
