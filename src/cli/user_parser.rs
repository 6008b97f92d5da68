//! The parser that `--run` names.

use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;

use crate::host;
use crate::report::{ParserNotRun, UserOutcome, UserParser};
use crate::source::visible;

/// What Python, Node, Ruby and jq say when they cannot load the program that they were given.
const LOAD_FAILURES: [&str; 8] = [
    "can't open file",
    "No module named",
    "ImportError:",
    "IndentationError:",
    "Cannot find module",
    "Cannot find package",
    "(LoadError)",
    "compile error",
];

#[derive(clap::Args, Clone, Debug)]
pub struct UserParserOptions {
    /// Set your real parser beside the consumer: a command line that reads stdin and exits 0 to accept
    #[arg(long, value_name = "CMD")]
    run: Option<String>,
    /// How long the command of --run may take on one reply
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = super::options::parse_seconds)]
    timeout: Duration,
}

impl UserParserOptions {
    pub fn parser(&self, max_output: u64) -> Option<Arc<dyn UserParser>> {
        Some(Arc::new(CommandParser { command: self.run.clone()?, timeout: self.timeout, max_output }))
    }
}

/// A command line that exits 0 if it accepts its standard input.
#[derive(Debug)]
struct CommandParser {
    command: String,
    timeout: Duration,
    max_output: u64,
}

impl UserParser for CommandParser {
    fn name(&self) -> String {
        format!("run: {}", visible::line(self.command.as_bytes()))
    }

    fn run(&self, bytes: &[u8]) -> Result<UserOutcome, ParserNotRun> {
        let finished = host::run_filter(&self.command, bytes, self.timeout, self.max_output)
            .map_err(|error| ParserNotRun(error.to_string()))?;
        // A shell reports its child's SIGABRT, SIGKILL or SIGSEGV as 128 more.
        let relayed = finished.status.code().filter(|code| matches!(code, 134 | 137 | 139));
        let signal = host::fatal_signal(finished.status).or(relayed.map(|code| code - 128));
        Ok(if finished.succeeded() {
            UserOutcome::Accepted(finished.stdout)
        } else if finished.timed_out {
            UserOutcome::Stopped(format!("timed out after {:?}; raise it with --timeout", self.timeout))
        } else if finished.overflowed {
            UserOutcome::Stopped("wrote more than --max-size".into())
        } else if let Some(signal) = signal {
            let said = host::last_words(&finished.stderr).map(|words| format!(": {words}"));
            UserOutcome::Stopped(format!("ended with signal {signal}{}", said.unwrap_or_default()))
        } else {
            let said =
                if finished.stderr.trim_ascii().is_empty() { &finished.stdout } else { &finished.stderr };
            let output = String::from_utf8_lossy(said).into_owned();
            let message = telling_line(&output)
                .map_or_else(|| format!("ended with {}", finished.status), str::to_owned);
            // A rejection may quote the reply, and a reply may be about such an error.
            let is_said = |words: &&str| message.contains(words) && !bytes.contains_str(words);
            // Python prints no traceback for a script that it cannot compile.
            let is_bad_script = output.starts_with("  File \"") && message.starts_with("SyntaxError");
            if LOAD_FAILURES.iter().any(is_said) || is_bad_script {
                return Err(ParserNotRun(format!("cannot run `{}`: {message}", self.command)));
            }
            UserOutcome::Rejected { message, output }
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
