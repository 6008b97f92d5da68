//! The limits that can change an answer, and what is said of each.
//!
//! Code that gives up at a bound adds its [`Limit`] to the [`LimitsMet`] of its result. Each report
//! joins those of its sections, and the text, the JSON and the screen show them with the answer.
//! Bytes that were not read at all are an `Unread` instead, which has a place.

use std::ops::{BitOr, BitOrAssign};

/// How much of a child's stderr is kept. The end is kept, since a traceback's cause comes last.
pub const MAX_STDERR: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Brackets,
    FarRest,
    MarkdownDepth,
    LateUtf16,
    BrokenCalls,
    SplitEvent,
    Findings,
    ShapeTrials,
    ShapeErrors,
    ErrorLength,
    ErrorPlaces,
    ErrorRivals,
    ParserOutput,
    FollowWindow,
    TurnPairing,
    ItemPairing,
    ValueDepth,
    LargeRuns,
    LargeFiles,
    EditedFiles,
    ChainWork,
    ChainLength,
    PartsUnwrapped,
    MaskedSecrets,
    Residue,
    Credentials,
}

/// In the order of [`Limit`].
#[rustfmt::skip]
const WORDS: [(Limit, &str); 26] = [
    (Limit::Brackets, "the text has so many brackets that broken candidates may have been missed"),
    (Limit::FarRest, "the payload may go on: the rest of a value is sought only within 16 KiB and 8 brackets"),
    (Limit::MarkdownDepth, "a fence inside more than 32 quotes or lists was read as text"),
    (Limit::LateUtf16, "only the first 4 KiB decide the encoding, and later bytes look like UTF-16"),
    (Limit::BrokenCalls, "calls in the text are read only up to the 64th with broken JSON"),
    (Limit::SplitEvent, "the pieces of a split event are sought only within 32 lines"),
    (Limit::Findings, "the parser stops past the findings that are kept, so the cause may be another; --all keeps them all"),
    (Limit::ShapeTrials, "the search for a wrong shape stops at 48 copies or 16 MiB in all"),
    (Limit::ShapeErrors, "a wrong shape is not looked for past 10,000 schema errors"),
    (Limit::ErrorLength, "only 256 KiB of the error were read"),
    (Limit::ErrorPlaces, "a known message was sought only in 64 quoted strings, and at the last 256 places that begin like one"),
    (Limit::ErrorRivals, "only 200 parts after the first that fits the error were tried, so another may fit as well or better"),
    (Limit::ParserOutput, "the error was sought only in the last 64 KiB that your parser printed"),
    (Limit::FollowWindow, "--follow has moved past earlier requests, so a schema may go unchecked and a repeated turn may count again"),
    (Limit::TurnPairing, "turns are matched 64 at a time, so some that show as changed may only have moved"),
    (Limit::ItemPairing, "a long run of unequal items was paired by position, so one dropped item may show as many altered"),
    (Limit::ValueDepth, "values deeper than 32 levels are compared whole, so a difference lies below its pointer"),
    (Limit::LargeRuns, "runs over 1 MiB are not searched for steps that turn one whole file into the other"),
    (Limit::LargeFiles, "files over 1 MiB are tried only with the steps that their first difference calls for"),
    (Limit::EditedFiles, "files over 4 MiB with five edits or more are not searched for steps that explain their other differences"),
    (Limit::ChainWork, "the search for an explanation stopped at its bound, with steps left to try"),
    (Limit::ChainLength, "no explanation of more than 8 steps was tried"),
    (Limit::PartsUnwrapped, "only the first 6 parts, and the one nearest in length, were tried as the source of the other file"),
    (Limit::MaskedSecrets, "no explanation that masks more than 32 secrets was tried"),
    (Limit::Residue, "an explanation that leaves more than 100,000 differences is not shown"),
    (Limit::Credentials, "only 512 spellings of credentials are masked at a time, so a body that repeats an earlier one may be saved with it"),
];

impl Limit {
    /// A phrase that stands on its own.
    pub fn words(self) -> &'static str {
        WORDS[self as usize].1
    }

    /// Whether a fault may lie behind it. The others only make the account of a known fault less exact.
    fn may_hide_a_fault(self) -> bool {
        matches!(
            self,
            Self::Brackets | Self::FarRest | Self::MarkdownDepth | Self::LateUtf16 | Self::FollowWindow
        )
    }

    pub fn when(self, is_met: bool) -> LimitsMet {
        LimitsMet(u32::from(is_met) << self as u32)
    }
}

/// A set of limits; `|` joins two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LimitsMet(u32);

impl LimitsMet {
    pub fn add(&mut self, limit: Limit) {
        *self |= limit.when(true);
    }

    pub fn iter(self) -> impl Iterator<Item = Limit> {
        WORDS.iter().map(|&(limit, _)| limit).filter(move |&limit| self.0 & limit.when(true).0 != 0)
    }

    /// The first that a ✓ must not stand on.
    pub fn hiding_a_fault(self) -> Option<Limit> {
        if self.0 == 0 { None } else { self.iter().find(|limit| limit.may_hide_a_fault()) }
    }

    pub fn phrases(self) -> Vec<String> {
        self.iter().map(|limit| limit.words().into()).collect()
    }
}

impl BitOr for LimitsMet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for LimitsMet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_has_its_own_row_and_is_in_the_reference() {
        let page = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference/limits.md");
        let page = std::fs::read_to_string(page).unwrap();
        for (index, (limit, words)) in WORDS.into_iter().enumerate() {
            assert_eq!(limit as usize, index);
            assert_eq!(limit.when(true).phrases(), [words]);
            assert!(page.contains(words), "the reference lacks: {words}");
        }
    }
}
