//! The ways in which programs cut a payload out of a reply.

mod braces;
mod fence_or_braces;
mod first_fence;
mod outer_fence;

use super::scan::Slice;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extractor {
    Whole,
    OuterFence,
    FirstFence,
    Braces,
    FenceOrBraces,
    /// Takes the payload that the layout found, so the subject runs it.
    Anchored,
}

impl Extractor {
    /// Simplest first.
    pub const ALL: [Self; 6] =
        [Self::Whole, Self::OuterFence, Self::FirstFence, Self::Braces, Self::FenceOrBraces, Self::Anchored];

    pub fn name(self) -> &'static str {
        match self {
            Self::Whole => "whole",
            Self::OuterFence => "outer-fence",
            Self::FirstFence => "first-fence",
            Self::Braces => "braces",
            Self::FenceOrBraces => "fence-or-braces",
            Self::Anchored => "anchored",
        }
    }

    /// What it takes from the bytes alone. `None` if it finds nothing.
    pub(super) fn take(self, whole: Slice) -> Option<Span> {
        let text = whole.text();
        match self {
            Self::FirstFence if !whole.may_have_fence() => None,
            Self::FenceOrBraces if !whole.may_have_fence() => braces::take(text),
            Self::Whole => Some(Span::new(0, text.len())),
            Self::OuterFence => Some(outer_fence::take(text)),
            Self::FirstFence => first_fence::take(text),
            Self::Braces => braces::take(text),
            Self::FenceOrBraces => fence_or_braces::body(text).or_else(|| braces::take(text)),
            Self::Anchored => None,
        }
    }

    /// Whether it finds a fence in `text` and takes the body. False for those that look for none.
    pub fn takes_fence(self, text: &[u8]) -> bool {
        match self {
            Self::OuterFence => outer_fence::body(text).is_some(),
            Self::FirstFence => first_fence::take(text).is_some(),
            Self::FenceOrBraces => fence_or_braces::body(text).is_some(),
            Self::Whole | Self::Braces | Self::Anchored => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Extractor::*;
    use crate::consumer::scan::Scans;

    #[test]
    fn each_takes_what_its_description_says() {
        let cases = [
            (OuterFence, "\u{feff} ```json\n{}\n\n```\n\u{a0}", Some("{}\n")),
            (OuterFence, "```json\r\n{}\r\n```\r\n", Some("{}\r")),
            (OuterFence, "```\n\n```", Some("")),
            (OuterFence, "```json\n```", Some("```json\n```")),
            (OuterFence, "```json\n{}\n````", Some("```json\n{}\n````")),
            (OuterFence, "Hi\n```json\n{}\n```\n", Some("Hi\n```json\n{}\n```")),
            (FirstFence, "a ```\n```sh\nls\n```\n```json\n{}\n```", Some("ls\n")),
            (FirstFence, "```json\n{}", Some("{}")),
            (FirstFence, "```json\n```", Some("")),
            (FirstFence, " ```json\n{}\n ```", None),
            (Braces, "a {1} b {2} c", Some("{1} b {2}")),
            (Braces, "} {", None),
            (FenceOrBraces, "{x} ```json {} ``` ```", Some(" {} ")),
            (FenceOrBraces, "```JSON\n{}```", Some("JSON\n{}")),
            (FenceOrBraces, "```json\n{} {x}", Some("{} {x}")),
        ];
        for (extractor, text, taken) in cases {
            let found =
                extractor.take(Scans::new(text.into()).whole()).map(|span| &text[span.start..span.end]);
            assert_eq!(found, taken, "{extractor:?} {text:?}");
        }
    }
}
