//! Somebody else's repairer.

use std::time::Duration;

use bytes::Bytes;

use super::Chat;
use crate::host::{Finished, RunError, fatal_signal, last_words, run_filter};
use crate::source::{counted, visible};

/// A reply may be this large, or four times the broken text if that is more.
const MAX_REPLY: u64 = 16 << 20;

pub enum Repairer {
    /// A shell line that reads the broken text and prints the repair.
    Command {
        line: String,
        timeout: Duration,
    },
    Chat(Chat),
}

pub struct Attempt {
    /// The repair as it came, or why there is none, in words that are safe to print.
    pub reply: Result<Bytes, String>,
    /// What else is known of a reply, such as that the token limit cut it.
    pub remark: Option<String>,
    /// What the reply or the failure was read from: an HTTP body, or a failed command's output.
    pub response: Option<Bytes>,
    pub elapsed: Duration,
}

impl Attempt {
    pub fn new(reply: Result<Bytes, String>, elapsed: Duration) -> Self {
        Self { reply, remark: None, response: None, elapsed }
    }
}

impl Repairer {
    /// Safe to print and to save.
    pub fn name(&self) -> String {
        match self {
            Self::Command { line, .. } => visible::line(line.as_bytes()),
            Self::Chat(Chat { endpoint, model: None }) => endpoint.name(),
            Self::Chat(Chat { endpoint, model: Some(model) }) => {
                format!("{} ({})", endpoint.name(), visible::line(model.as_bytes()))
            }
        }
    }

    /// Fails only if the command cannot be run at all.
    pub fn repair(&self, broken: &[u8]) -> Result<Attempt, RunError> {
        let max_reply = MAX_REPLY.max(4 * broken.len() as u64);
        let (line, timeout) = match self {
            Self::Chat(chat) => return Ok(chat.ask(broken, max_reply)),
            Self::Command { line, timeout } => (line, *timeout),
        };
        let finished = run_filter(line, broken, timeout, max_reply)?;
        if finished.succeeded() {
            return Ok(Attempt::new(Ok(finished.stdout.into()), finished.elapsed));
        }
        let failed = Attempt::new(Err(failure(&finished, timeout, max_reply)), finished.elapsed);
        Ok(Attempt {
            response: Some(Bytes::from(finished.stdout)).filter(|output| !output.is_empty()),
            ..failed
        })
    }
}

fn failure(finished: &Finished, timeout: Duration, max_reply: u64) -> String {
    let end = match fatal_signal(finished.status) {
        _ if finished.timed_out => return format!("no reply within {} s", timeout.as_secs_f64()),
        _ if finished.overflowed => {
            return format!("the reply is larger than {}", counted(max_reply as usize, "byte"));
        }
        Some(signal) => format!("ended by signal {signal}"),
        None => format!("exit {}", finished.status.code().unwrap_or(1)),
    };
    last_words(&finished.stderr).map_or(end.clone(), |words| format!("{end}: {words}"))
}
