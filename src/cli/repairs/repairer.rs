//! The flags that name somebody else's repairer.

use std::time::Duration;

use anyhow::{Context, bail};
use clap::Args;

use super::chat::ChatRepairer;
use super::command::CommandRepairer;
use crate::cli::options::parse_seconds;
use crate::cli::say;
use crate::host::Endpoint;
use crate::repair::Repairer;
use crate::source::counted;

#[derive(Args)]
#[command(next_help_heading = "Another repairer")]
pub struct RepairerOptions {
    /// A command line that reads the broken text on stdin and prints the repair
    #[arg(long, value_name = "CMD", conflicts_with_all = ["endpoint", "model", "retries"])]
    run: Option<String>,
    /// The full URL of an OpenAI-compatible chat endpoint [default: $ENDPOINT]; the key is $API_KEY
    #[arg(long, value_name = "URL")]
    endpoint: Option<Option<String>>,
    /// The model to ask the endpoint for
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    model: Option<String>,
    /// How often to try a request again after a timeout, a rate limit or a server error [default: 0]
    #[arg(long, value_name = "N", requires = "endpoint")]
    retries: Option<u32>,
    /// How long one repair may take
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    timeout: Duration,
}

pub enum OtherRepairer {
    Command(CommandRepairer),
    Chat(Box<ChatRepairer>),
}

impl OtherRepairer {
    pub fn as_dyn(&self) -> &dyn Repairer {
        match self {
            Self::Command(command) => command,
            Self::Chat(chat) => &**chat,
        }
    }
}

impl RepairerOptions {
    /// `None` for the built-in one. Nothing is sent or started yet.
    pub fn repairer(&self) -> anyhow::Result<Option<OtherRepairer>> {
        let url = match (&self.run, &self.endpoint) {
            (Some(line), _) => {
                return Ok(Some(OtherRepairer::Command(CommandRepairer {
                    line: line.clone(),
                    timeout: self.timeout,
                })));
            }
            (None, None) => return Ok(None),
            (None, Some(Some(url))) => url.clone(),
            (None, Some(None)) => {
                variable("ENDPOINT")?.context("--endpoint needs a URL, after it or in ENDPOINT")?
            }
        };
        let endpoint =
            Endpoint::new(&url, variable("API_KEY")?.as_deref(), self.timeout, self.retries.unwrap_or(0))?;
        Ok(Some(OtherRepairer::Chat(Box::new(ChatRepairer::new(endpoint, self.model.clone())))))
    }

    /// Says where the user's text is about to go.
    pub fn announce(&self, repairer: Option<&OtherRepairer>, requests: usize) {
        let Some(OtherRepairer::Chat(chat)) = repairer else { return };
        let retries = match self.retries {
            Some(retries @ 1..) => format!(", and may repeat each {}", counted(retries as usize, "time")),
            _ => String::new(),
        };
        say(format!("sending {} to {}{retries}", counted(requests, "request"), chat.name()));
        if chat.endpoint.exposes_key() {
            say("this is plain HTTP, so API_KEY crosses the network unencrypted");
        }
    }
}

fn variable(name: &str) -> anyhow::Result<Option<String>> {
    match std::env::var(name) {
        Ok(value) => Ok(Some(value).filter(|value| !value.trim().is_empty())),
        Err(std::env::VarError::NotPresent) => Ok(None),
        // The error itself would show the value.
        Err(_) => bail!("{name} is not UTF-8"),
    }
}
