use std::fmt::Debug;

use super::Analysis;
use crate::consumer::{Closeness, Consumer, Extractor, Outcome, match_error};
use crate::error_text::ErrorText;
use crate::shape::Shape;
use crate::source::{RawOffset, RawSpan, Span, visible};

/// What one consumer made of a transcript.
#[derive(Clone, Debug)]
pub struct ConsumerVerdict {
    /// Safe to print.
    pub name: String,
    /// `None` for the user's own command.
    pub consumer: Option<Consumer>,
    pub accepted: bool,
    /// What the extractor took.
    pub span: Option<RawSpan>,
    pub stop: Option<RawOffset>,
    /// The real parser's words. They may quote the input.
    pub message: Option<String>,
    /// An index into the reading's findings.
    pub cause: Option<usize>,
    pub value_differs: bool,
    /// With `value_differs`, completes "returns …".
    pub returned: Option<String>,
    /// It only takes fenced JSON, and this is bare, so nobody would use it here. Lists leave it out.
    pub(super) is_moot: bool,
    /// The user's own command timed out or crashed, and so said nothing of the text.
    pub(super) was_stopped: bool,
    /// All that the user's own command said.
    pub(super) output: String,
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
            is_moot: matches!(outcome.consumer, Consumer::Pipeline(Extractor::FirstFence, _))
                && outcome.span.is_none_or(Span::is_empty)
                && analysis.layout().shape == Shape::Raw,
            was_stopped: false,
            output: String::new(),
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

    /// A long message without the reply that a framework repeats in it. `None` for any other.
    pub fn message_without_reply(&self) -> Option<String> {
        const LONG: usize = 400;
        let Some(Consumer::Framework(framework)) = self.consumer else { return None };
        let own_words =
            framework.words_before_reply(self.message.as_ref().filter(|words| words.len() > LONG)?)?;
        Some(format!("{own_words}… [the reply; see --all]"))
    }

    /// What two verdicts must share to be shown as one. Where the payload came through, the span is no news.
    fn outcome(&self) -> impl PartialEq + '_ {
        let taken = self.span.filter(|_| !self.accepted || self.value_differs);
        (self.accepted, taken, self.stop, self.cause, &self.message, &self.returned, self.consumer.is_some())
    }

    /// For a headline: `Python`.
    pub fn plain_name(&self) -> &str {
        match self.consumer {
            Some(Consumer::Pipeline(_, parser)) => parser.plain_name(),
            Some(Consumer::Framework(framework)) => framework.plain_name(),
            None => &self.name,
        }
    }

    /// For a headline in which the version is the news: `Python 3.13`.
    pub fn versioned_name(&self) -> String {
        match self.consumer {
            Some(Consumer::Pipeline(_, parser)) => parser.versioned_name(),
            _ => self.plain_name().into(),
        }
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
        for verdict in verdicts.into_iter().filter(|verdict| !verdict.is_moot) {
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

/// The user's real parser.
pub trait UserParser: Debug + Send + Sync {
    /// Safe to print.
    fn name(&self) -> String;

    fn run(&self, bytes: &[u8]) -> Result<UserOutcome, ParserNotRun>;
}

pub enum UserOutcome {
    /// With what it printed.
    Accepted(Vec<u8>),
    /// The telling line, and all that it said.
    Rejected { message: String, output: String },
    /// Why it came to no verdict.
    Stopped(String),
}

/// The user's parser never got to judge its input.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ParserNotRun(pub String);

impl ConsumerVerdict {
    pub(super) fn of_user_parser(analysis: &Analysis, parser: &dyn UserParser) -> Result<Self, ParserNotRun> {
        let outcome = parser.run(analysis.seen.text())?;
        let was_stopped = matches!(outcome, UserOutcome::Stopped(_));
        let rejection = match outcome {
            UserOutcome::Accepted(_) => None,
            UserOutcome::Rejected { message, output } => Some((message, output)),
            UserOutcome::Stopped(why) => Some((why, String::new())),
        };
        let mut verdict = Self {
            name: parser.name(),
            consumer: None,
            accepted: rejection.is_none(),
            span: Some(analysis.seen.to_raw(Span::new(0, analysis.seen.len()))),
            stop: None,
            message: None,
            cause: None,
            value_differs: false,
            returned: None,
            is_moot: false,
            was_stopped,
            output: String::new(),
        };
        let Some((message, output)) = rejection else { return Ok(verdict) };
        verdict.message = Some(message);
        // If it speaks like a parser that we know, that parser's stop is its stop.
        let like = match_error(analysis.consumer_input(), &ErrorText::of(&output), Consumer::DEFAULT);
        verdict.output = output;
        if let Some(outcome) = like.outcome.filter(|_| like.closeness == Closeness::Exact) {
            let known = Self::of(analysis, &outcome);
            (verdict.span, verdict.stop, verdict.cause) = (known.span, known.stop, known.cause);
        }
        Ok(verdict)
    }
}
