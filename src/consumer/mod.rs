//! What real programs do with a transcript: extractors, parser dialects and frameworks.
//!
//! Build one [`ConsumerInput`] from the bytes and [`ConsumerInput::run`] any [`Consumer`] on it; the runs share
//! their scans. [`match_error`] finds the consumer that printed a pasted error.

mod extractor;
mod framework;
mod habits;
mod input;
mod parser;
mod pasted;
mod scan;
mod text;

use std::fmt;
use std::str::FromStr;

pub use extractor::Extractor;
pub use framework::Framework;
pub use input::{ConsumerInput, Payload};
pub use parser::Parser;
pub use pasted::{Closeness, ErrorMatch, PastedError, match_error, says_error};
use serde::{Serialize, Serializer};

use crate::source::{Span, visible};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Consumer {
    Pipeline(Extractor, Parser),
    Framework(Framework),
}

impl Consumer {
    pub const DEFAULT: Self = Self::Pipeline(Extractor::Whole, Parser::Strict);

    /// Each parser on the whole text, each other extractor with its usual parser, and each framework.
    pub fn matrix() -> impl Iterator<Item = Self> {
        let parsers = Parser::ALL.map(|parser| Self::Pipeline(Extractor::Whole, parser));
        let extractors = Extractor::ALL.into_iter().filter_map(|extractor| match extractor {
            Extractor::Whole => None,
            Extractor::FirstFence => Some(Self::Pipeline(extractor, Parser::Jq18)),
            _ => Some(Self::Pipeline(extractor, Parser::Python313)),
        });
        parsers.into_iter().chain(extractors).chain(Framework::ALL.map(Self::Framework))
    }
}

impl fmt::Display for Consumer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pipeline(extractor, parser) => f.pad(&format!("{}+{}", extractor.name(), parser.name())),
            Self::Framework(framework) => f.pad(framework.name()),
        }
    }
}

impl Serialize for Consumer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl FromStr for Consumer {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let name = written.trim().to_ascii_lowercase();
        if let Some(framework) = Framework::ALL.into_iter().find(|framework| framework.name() == name) {
            return Ok(Self::Framework(framework));
        }
        let find_extractor = |name: &str| Extractor::ALL.into_iter().find(|known| known.name() == name);
        let (first, second) = name.split_once('+').unwrap_or((Extractor::Whole.name(), &name));
        let shown = |part: &str| visible::excerpt(part.as_bytes(), 40);
        let problem = match (find_extractor(first), Parser::named(second)) {
            (Some(extractor), Some(parser)) => return Ok(Self::Pipeline(extractor, parser)),
            _ if find_extractor(&name).is_some() => format!("`{name}` needs a parser, as in {name}+python"),
            (None, _) => format!("no extractor is named `{}`", shown(first)),
            (_, None) => format!("no parser or framework is named `{}`", shown(second)),
        };
        Err(format!(
            "{problem}. Give EXTRACTOR+PARSER, a parser or a framework. Extractors: {}. \
             Parsers: {} (python, node and jq mean the newest). Frameworks: {}",
            Extractor::ALL.map(Extractor::name).join(", "),
            Parser::ALL.map(Parser::name).join(", "),
            Framework::ALL.map(Framework::name).join(", "),
        ))
    }
}

/// What one consumer made of a subject. Offsets are in the subject's bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub consumer: Consumer,
    pub accepted: bool,
    /// What the parser was given. `None` if the extractor found nothing, or refused.
    pub span: Option<Span>,
    /// The byte at which the parser gave up; the span's end if it ran out of text.
    pub stop: Option<usize>,
    /// The real program's words for a rejection. They may quote the input: escape them for display.
    pub message: Option<String>,
    /// If accepted, the text of the value that it returns; empty if it returns none.
    pub value: Option<Span>,
    /// Accepted, but what it returns is not the payload.
    pub value_differs: bool,
    /// With `value_differs`: a phrase that completes "returns …". Safe to print.
    pub returned: Option<String>,
    /// With `value_differs`: the byte at which the result departs from the payload, if one does.
    pub departs_at: Option<usize>,
}

/// A parser's or a framework's answer, before it is held against the payload.
type ParseResult = Result<Returned, Rejection>;

#[derive(Debug)]
struct Returned {
    /// The text of the value.
    value: Span,
    /// Set if the result is not what that text says.
    change: Option<Departure>,
}

impl Returned {
    fn exactly(value: Span) -> Self {
        Self { value, change: None }
    }

    fn changed(value: Span, change: Departure) -> Self {
        Self { value, change: Some(change) }
    }
}

#[derive(Clone, Debug)]
struct Departure {
    at: Option<usize>,
    /// Completes "returns …".
    phrase: String,
}

impl Departure {
    fn at(at: usize, phrase: impl Into<String>) -> Self {
        Self { at: Some(at), phrase: phrase.into() }
    }

    fn overall(phrase: &str) -> Self {
        Self { at: None, phrase: phrase.into() }
    }
}

#[derive(Debug)]
struct Rejection {
    stop: Option<usize>,
    message: String,
    /// The parser's own error, where a framework hides it behind other words.
    inner: Option<String>,
}

impl Rejection {
    fn at(stop: usize, message: impl Into<String>) -> Self {
        Self { stop: Some(stop), message: message.into(), inner: None }
    }

    fn overall(message: impl Into<String>) -> Self {
        Self { stop: None, message: message.into(), inner: None }
    }
}

/// What was taken from the text, and what came of it.
type Attempt = (Option<Span>, ParseResult);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_canonical_and_read_back() {
        for (written, canonical) in [
            ("strict", "whole+strict"),
            ("Node", "whole+node26"),
            ("node22.3.0", "whole+node26"),
            ("braces+python3.12", "braces+python3.11"),
            ("python3.14", "whole+python3.13"),
            ("fence-or-braces+python", "fence-or-braces+python3.13"),
            ("first-fence+jq", "first-fence+jq1.8"),
            ("pydantic-ai", "pydantic-ai"),
        ] {
            assert_eq!(written.parse::<Consumer>().unwrap().to_string(), canonical);
        }
        assert_eq!(Consumer::matrix().count(), 20);
        assert!(Consumer::matrix().all(|consumer| consumer.to_string().parse() == Ok(consumer)));
    }

    #[test]
    fn a_wrong_name_says_which_part_is_wrong() {
        for (written, start) in [
            ("braces", "`braces` needs a parser"),
            ("curly+go", "no extractor is named `curly`"),
            ("braces+ruby", "no parser or framework is named `ruby`"),
        ] {
            let error = written.parse::<Consumer>().unwrap_err();
            assert!(error.starts_with(start) && error.contains("python3.11"), "{error}");
        }
    }
}
