//! The dialects of real JSON parsers: what each accepts, and its words when it does not.

mod go;
mod jq;
mod node;
mod pydantic;
pub(super) mod python;
mod serde;
mod strict;
#[cfg(test)]
mod vectors;
pub(super) mod walk;

use super::scan::{Inexact, Slice};
use super::{Departure, ParseResult, Returned};
use crate::source::{Span, visible};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parser {
    Strict,
    Python311,
    Python313,
    Node20,
    Node26,
    Jq16,
    Jq18,
    Go,
    Serde,
    Pydantic,
}

impl Parser {
    pub const ALL: [Self; 10] = [
        Self::Strict,
        Self::Python311,
        Self::Python313,
        Self::Node20,
        Self::Node26,
        Self::Jq16,
        Self::Jq18,
        Self::Go,
        Self::Serde,
        Self::Pydantic,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Strict => "strict",
            Self::Python311 => "python3.11",
            Self::Python313 => "python3.13",
            Self::Node20 => "node20",
            Self::Node26 => "node26",
            Self::Jq16 => "jq1.6",
            Self::Jq18 => "jq1.8",
            Self::Go => "go",
            Self::Serde => "serde",
            Self::Pydantic => "pydantic",
        }
    }

    /// As people call it.
    pub fn plain_name(self) -> &'static str {
        match self {
            Self::Strict => "Strict JSON",
            Self::Python311 | Self::Python313 => "Python",
            Self::Node20 | Self::Node26 => "Node",
            Self::Jq16 | Self::Jq18 => "jq",
            Self::Go => "Go",
            Self::Serde => "serde_json",
            Self::Pydantic => "Pydantic",
        }
    }

    /// `Python 3.13`, for those that are modelled in several versions.
    pub fn versioned_name(self) -> String {
        let version = self.name().trim_start_matches(char::is_alphabetic);
        format!("{} {version}", self.plain_name()).trim_end().to_owned()
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "python" => Some(Self::Python313),
            "node" => Some(Self::Node26),
            "jq" => Some(Self::Jq18),
            _ => Self::ALL.into_iter().find(|parser| parser.name() == name).or_else(|| Self::like(name)),
        }
    }

    /// The modelled version that another, such as `python3.12.4` or `node22`, behaves like.
    fn like(name: &str) -> Option<Self> {
        let (language, version) = name.split_at(name.find(|mark: char| mark.is_ascii_digit())?);
        let numbers: Vec<u32> =
            version.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        match (language, &numbers[..]) {
            ("python", [3, 9..=12, ..]) => Some(Self::Python311),
            ("python", [3] | [3, 13 | 14, ..]) => Some(Self::Python313),
            ("node", [20, ..]) => Some(Self::Node20),
            ("node", [22..=26, ..]) => Some(Self::Node26),
            _ => None,
        }
    }

    pub(super) fn parse(self, slice: Slice) -> ParseResult {
        let (returned, inexact) = match self {
            Self::Strict => strict::parse(slice),
            Self::Python311 => python::Python::V3_11.parse(slice),
            Self::Python313 => python::Python::V3_13.parse(slice),
            Self::Node20 => node::Node::V20.parse(slice),
            Self::Node26 => node::Node::V26.parse(slice),
            Self::Jq16 => jq::Jq::V1_6.parse(slice),
            Self::Jq18 => jq::Jq::V1_8.parse(slice),
            Self::Go => go::parse(slice),
            Self::Serde => serde::parse(slice),
            Self::Pydantic => pydantic::parse(slice),
        }?;
        Ok(self.converted(slice, returned, inexact))
    }

    pub(super) fn converted(self, slice: Slice, returned: Returned, inexact: Inexact) -> Returned {
        let Returned { value, change } = returned;
        Returned { value, change: change.or_else(|| self.loss(slice, value, inexact)) }
    }

    /// What is lost when this parser turns the accepted `value` into its own types.
    fn loss(self, slice: Slice, value: Span, inexact: Inexact) -> Option<Departure> {
        if let Some((invalid, _)) = slice.narrowed(value).invalid_utf8() {
            return Some(Departure::at(invalid.start, "U+FFFD in place of bytes that are not UTF-8"));
        }
        let number = match self {
            Self::Strict | Self::Jq18 => None,
            Self::Python311 | Self::Python313 | Self::Pydantic => inexact.infinite,
            Self::Serde => inexact.in_64_bits,
            Self::Node20 | Self::Node26 | Self::Jq16 | Self::Go => inexact.in_double.or(inexact.infinite),
        };
        number.filter(|&number| value.covers(number)).map(|number| other_number(slice.text(), number))
    }
}

/// An accepted value, with the numbers in it that not every parser can hold.
type Parsed = Result<(Returned, Inexact), super::Rejection>;

fn other_number(text: &[u8], number: Span) -> Departure {
    Departure::at(
        number.start,
        format!("another value in place of {}", visible::excerpt(number.of(text), 30)),
    )
}

fn lost_surrogate(backslash: usize) -> Departure {
    Departure::at(backslash, "U+FFFD in place of half a surrogate pair")
}
