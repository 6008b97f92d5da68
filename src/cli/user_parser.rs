//! The parser that `--run` names.

use std::time::Duration;

use crate::host;
use crate::report::{ParserNotRun, UserParser, UserRejection};
use crate::source::visible;

/// A command line that exits 0 if it accepts its standard input.
#[derive(Debug)]
pub struct CommandParser {
    pub command: String,
    pub timeout: Duration,
    pub max_output: u64,
}

impl UserParser for CommandParser {
    fn name(&self) -> String {
        format!("run: {}", visible::line(self.command.as_bytes()))
    }

    fn reject(&self, bytes: &[u8]) -> Result<Option<UserRejection>, ParserNotRun> {
        let finished = host::run_filter(&self.command, bytes, self.timeout, self.max_output)
            .map_err(|error| ParserNotRun(error.to_string()))?;
        let stopped = |message| Some(UserRejection { message, output: String::new() });
        Ok(if finished.succeeded() {
            None
        } else if finished.timed_out {
            stopped(format!("timed out after {:?}; raise it with --timeout", self.timeout))
        } else if finished.overflowed {
            stopped("wrote more than --max-size".into())
        } else {
            let said =
                if finished.stderr.trim_ascii().is_empty() { &finished.stdout } else { &finished.stderr };
            let output = String::from_utf8_lossy(said).into_owned();
            let message = telling_line(&output)
                .map_or_else(|| format!("ended with {}", finished.status), str::to_owned);
            Some(UserRejection { message, output })
        })
    }
}

/// The last unindented line that names an error, since stack frames come before it or after; else the last line.
fn telling_line(output: &str) -> Option<&str> {
    let mut lines = output.lines().filter(|line| !line.trim().is_empty());
    let names_error = |line: &&str| {
        !line.starts_with([' ', '\t'])
            && ["error", "exception"].iter().any(|word| line.to_ascii_lowercase().contains(word))
    };
    lines.clone().rfind(names_error).or_else(|| lines.next_back()).map(str::trim)
}
