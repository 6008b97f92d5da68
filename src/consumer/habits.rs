//! What can be said of a consumer, and of its outcome, without running it again.

use super::text::find_backticks;
use super::{Consumer, ConsumerInput, Extractor, Framework, Outcome, Parser};
use crate::finding::Kind;
use crate::source::Span;

impl Consumer {
    /// False if the parser is given every byte.
    pub fn extracts(self) -> bool {
        !matches!(self, Self::Pipeline(Extractor::Whole, _))
    }

    /// It takes the first `{` to the last `}`, at least when it finds no fence.
    pub fn may_take_braces(self) -> bool {
        matches!(
            self,
            Self::Pipeline(Extractor::Braces | Extractor::FenceOrBraces, _)
                | Self::Framework(Framework::LlamaIndex | Framework::Smolagents)
        )
    }

    /// It searches for backticks, and so finds a fence that has prose around it.
    pub fn looks_for_fence(self) -> bool {
        matches!(
            self,
            Self::Pipeline(Extractor::FirstFence | Extractor::FenceOrBraces, _)
                | Self::Framework(Framework::Langchain | Framework::PydanticAi)
        )
    }

    /// Whether `taken`, which it took from `text`, is what it holds to be a fence's body.
    pub fn took_fence(self, text: &[u8], taken: Span) -> bool {
        match self {
            Self::Pipeline(extractor, _) => extractor.takes_fence(text),
            Self::Framework(_) => {
                self.looks_for_fence() && find_backticks(text, Span::new(0, taken.start)).is_some()
            }
        }
    }

    /// Its parser reads past some or all faults of this kind.
    pub fn may_tolerate(self, kind: Kind) -> bool {
        use Kind::*;
        match self {
            Self::Pipeline(_, Parser::Strict | Parser::Serde) => false,
            Self::Pipeline(_, Parser::Python311 | Parser::Python313) => {
                matches!(kind, NonFiniteNumber | LoneSurrogate)
            }
            Self::Pipeline(_, Parser::Node20 | Parser::Node26 | Parser::Go) => {
                matches!(kind, InvalidUtf8 | LoneSurrogate)
            }
            Self::Pipeline(_, Parser::Jq16 | Parser::Jq18) => {
                matches!(kind, NonFiniteNumber | BadNumber | LoneSurrogate | InvalidUtf8 | Bom | Concatenated)
            }
            Self::Framework(Framework::Langchain | Framework::Smolagents) => {
                matches!(kind, NonFiniteNumber | LoneSurrogate | ControlCharacter)
            }
            Self::Pipeline(_, Parser::Pydantic) | Self::Framework(_) => kind == NonFiniteNumber,
        }
    }
}

impl ConsumerInput {
    /// What a consumer says is wrong, less the positions and what it quotes. `None` if it accepts.
    pub fn complaint(&self, consumer: Consumer) -> Option<String> {
        let (outcome, inner) = self.run_with_inner_message(consumer);
        let message = outcome.message?;
        let own_words = match consumer {
            Consumer::Framework(framework) => framework.words_before_reply(&message),
            Consumer::Pipeline(..) => None,
        };
        Some(wording(own_words.unwrap_or(&message)) + &wording(&inner.unwrap_or_default()))
    }
}

/// `invalid character 'k' at 17` gives `invalid character '' at`.
fn wording(message: &str) -> String {
    /// What follows one of these is about the text that was found.
    const BEFORE_QUOTES: [&str; 3] = [", found ", "Unexpected token", " (while parsing"];
    let end = BEFORE_QUOTES.iter().filter_map(|words| Some(message.find(words)? + words.len())).min();
    let is_quoted_letter = |piece: &str| {
        piece.chars().count() == 1 && !piece.starts_with(|first: char| first.is_ascii_punctuation())
    };
    let pieces: Vec<&str> = message[..end.unwrap_or(message.len())]
        .split('\'')
        .map(|piece| if is_quoted_letter(piece) { "" } else { piece })
        .collect();
    let words = pieces.join("'");
    words
        .split(' ')
        .filter(|word| !word.contains(|letter: char| letter.is_ascii_digit()))
        .collect::<Vec<_>>()
        .join(" ")
}

impl Outcome {
    /// Accepted, and what it returns is the payload.
    pub fn delivers(&self) -> bool {
        self.accepted && !self.value_differs
    }

    /// Python could not read the bytes as text, so nothing was parsed.
    pub fn fails_to_decode(&self) -> bool {
        self.says(&["'utf-8' codec can't decode"])
    }

    /// jq has judged a word or a string's escapes, at the byte that ended it.
    pub fn blames_last_token(&self) -> bool {
        self.says(&["Invalid literal", "Invalid numeric literal", "Invalid \\uXXXX\\uXXXX"])
    }

    /// Rejected for a depth, size or magnitude that JSON itself allows.
    pub fn meets_limit(&self) -> bool {
        self.says(&[
            "maximum recursion depth",
            "Exceeds the limit",
            "Exceeds depth limit",
            "invalid character '[' exceeded",
            "invalid character '{' exceeded",
            "json: cannot unmarshal number",
            "recursion limit",
            "number out of range",
            "JSON extraction input",
            "JSON extraction nesting",
        ])
    }

    /// Only a message's start counts, since the rest may quote the input.
    fn says(&self, starts: &[&str]) -> bool {
        let words = self.message.as_deref().unwrap_or_default().trim_start_matches("Invalid JSON: ");
        starts.iter().any(|start| words.starts_with(start))
    }
}
