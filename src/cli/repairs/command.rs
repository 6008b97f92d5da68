//! Asks a command line for a repair.

use std::time::Duration;

use bytes::Bytes;

use super::max_reply;
use crate::host::{Finished, fatal_signal, last_words, run_filter};
use crate::repair::{Attempt, Repairer};
use crate::source::{counted, visible};

/// A shell line that reads the broken text and prints the repair.
pub struct CommandRepairer {
    pub line: String,
    pub timeout: Duration,
}

impl Repairer for CommandRepairer {
    fn name(&self) -> String {
        visible::line(self.line.as_bytes())
    }

    fn repair(&self, broken: &[u8]) -> anyhow::Result<Attempt> {
        let finished = run_filter(&self.line, broken, self.timeout, max_reply(broken))?;
        if finished.succeeded() {
            return Ok(Attempt::new(Ok(finished.stdout.into()), finished.elapsed));
        }
        let failed = Attempt::new(Err(failure(&finished, self.timeout, max_reply(broken))), finished.elapsed);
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
