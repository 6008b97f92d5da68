//! Somebody else's repairer.

use std::time::Duration;

use bytes::Bytes;

/// A command or an endpoint.
pub trait Repairer: Sync {
    /// Safe to print and to save.
    fn name(&self) -> String;

    /// Fails only if it cannot be tried at all.
    fn repair(&self, broken: &[u8]) -> anyhow::Result<Attempt>;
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
