use std::time::Duration;

use super::Analysis;
use crate::consumer::{Closeness, Consumer, Outcome, match_error};
use crate::host::{self, RunError};
use crate::source::{Span, visible};

/// What one consumer made of a transcript, in offsets of the raw file.
#[derive(Clone, Debug)]
pub struct ConsumerVerdict {
    /// Safe to print.
    pub name: String,
    /// `None` for the user's own command.
    pub consumer: Option<Consumer>,
    pub accepted: bool,
    /// What the extractor took.
    pub span: Option<Span>,
    pub stop: Option<usize>,
    /// The real parser's words. They may quote the input.
    pub message: Option<String>,
    /// An index into the reading's findings.
    pub cause: Option<usize>,
    pub value_differs: bool,
    /// With `value_differs`, completes "returns …".
    pub returned: Option<String>,
}

impl ConsumerVerdict {
    pub(super) fn of(analysis: &Analysis, outcome: &Outcome) -> Self {
        Self {
            name: outcome.consumer.to_string(),
            consumer: Some(outcome.consumer),
            accepted: outcome.accepted,
            span: outcome.span.map(|span| analysis.seen.to_raw(span)),
            stop: outcome.stop.map(|stop| analysis.seen.raw_offset(stop)),
            message: outcome.message.clone(),
            cause: analysis.evidence().cause(outcome),
            value_differs: outcome.value_differs,
            returned: outcome.returned.clone(),
        }
    }

    /// The message, or what comes back in place of the payload. Safe to print.
    pub fn words(&self, characters: usize) -> String {
        match (&self.message, &self.returned) {
            (Some(message), _) if !self.accepted => visible::excerpt(message.as_bytes(), characters),
            (_, Some(returned)) => format!("returns {returned}"),
            _ => if self.accepted { "accepted" } else { "rejected" }.into(),
        }
    }

    /// What two verdicts must share to be shown as one. Where the payload came through, the span is no news.
    fn outcome(&self) -> impl PartialEq + '_ {
        let taken = self.span.filter(|_| !self.accepted || self.value_differs);
        (self.accepted, taken, self.stop, self.cause, &self.message, &self.returned, self.consumer.is_some())
    }

    /// The consumer's name, without the extractor that takes everything.
    pub fn short_name(&self) -> &str {
        self.name.strip_prefix("whole+").unwrap_or(&self.name)
    }
}

/// Consumers that say the same about the same bytes.
pub struct VerdictGroup<'a> {
    pub first: &'a ConsumerVerdict,
    pub members: Vec<&'a ConsumerVerdict>,
}

impl<'a> VerdictGroup<'a> {
    /// Rejections come first, then wrong values, then the rest.
    pub fn all(verdicts: impl IntoIterator<Item = &'a ConsumerVerdict>) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        for verdict in verdicts {
            let same = |group: &&mut Self| group.first.outcome() == verdict.outcome();
            match groups.iter_mut().find(same) {
                Some(group) => group.members.push(verdict),
                None => groups.push(Self { first: verdict, members: vec![verdict] }),
            }
        }
        groups.sort_by_key(|group| {
            (group.first.consumer.is_some(), group.first.accepted, !group.first.value_differs)
        });
        groups
    }

    pub fn names(&self) -> String {
        self.members.iter().map(|verdict| verdict.short_name()).collect::<Vec<_>>().join(", ")
    }
}

/// The user's real parser: a command line that exits 0 if it accepts its standard input.
#[derive(Clone, Debug)]
pub struct UserParser {
    pub command: String,
    pub timeout: Duration,
    pub max_output: u64,
}

impl UserParser {
    pub(super) fn judge(&self, analysis: &Analysis) -> Result<ConsumerVerdict, RunError> {
        let finished = host::run_filter(&self.command, analysis.seen.text(), self.timeout, self.max_output)?;
        let mut verdict = ConsumerVerdict {
            name: format!("run: {}", visible::line(self.command.as_bytes())),
            consumer: None,
            accepted: finished.succeeded(),
            span: Some(analysis.seen.to_raw(Span::new(0, analysis.seen.len()))),
            stop: None,
            message: None,
            cause: None,
            value_differs: false,
            returned: None,
        };
        if finished.timed_out {
            verdict.message = Some(format!("timed out after {:?}; raise it with --timeout", self.timeout));
        } else if finished.overflowed {
            verdict.message = Some("wrote more than --max-size".into());
        } else if !verdict.accepted {
            let said = String::from_utf8_lossy(if finished.stderr.trim_ascii().is_empty() {
                &finished.stdout
            } else {
                &finished.stderr
            });
            verdict.message = Some(
                telling_line(&said).map_or_else(|| format!("ended with {}", finished.status), str::to_owned),
            );
            // If it speaks like a parser that we know, that parser's stop is its stop.
            let like = match_error(analysis.consumer_input(), &said, Consumer::DEFAULT);
            if let Some(known) = like
                .outcome
                .filter(|_| like.closeness == Closeness::Exact)
                .map(|outcome| ConsumerVerdict::of(analysis, &outcome))
            {
                (verdict.span, verdict.stop, verdict.cause) = (known.span, known.stop, known.cause);
            }
        }
        Ok(verdict)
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
