//! Where the JSON is in a text: fences, prose, think blocks and payload candidates.

mod blocks;
mod fence;
mod markup;
mod passed_over;
mod probe;
mod tail;
#[cfg(test)]
mod tests;
mod walk;

use std::fmt;
use std::sync::OnceLock;

use bytes::Bytes;
use serde::{Serialize, Serializer};

pub use markup::{Dialect, Flaw, Markup, TextCall};
pub use passed_over::PassedOver;
pub use walk::{THINK_TAGS, starts_with_html};

use crate::json::items::Item;
use crate::json::readings::{Readings, Sought};
use crate::json::squeezed;
use crate::json::syntax::Syntax;
use crate::source::{Limit, LimitsMet, Span, ansi, char_at, visible};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    Raw,
    Fenced,
    FencedInProse,
    BareInProse,
    UnclosedFence,
    NoJson,
    Empty,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Raw => "raw",
            Self::Fenced => "fenced",
            Self::FencedInProse => "fenced-in-prose",
            Self::BareInProse => "bare-in-prose",
            Self::UnclosedFence => "unclosed-fence",
            Self::NoJson => "no-json",
            Self::Empty => "empty",
        }
    }

    pub fn is_fenced(self) -> bool {
        matches!(self, Self::Fenced | Self::FencedInProse | Self::UnclosedFence)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Shape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fence {
    /// From the opening marks through the closing ones.
    pub span: Span,
    pub body: Span,
    /// The words after the opening marks, such as `json`.
    pub info: Span,
    /// False if the closing marks are missing or too short.
    pub closed: bool,
    /// CommonMark reads it the same way.
    pub standard: bool,
    /// It stands in a block quote, so its lines start with `>`.
    pub quoted: bool,
}

impl Fence {
    /// The closing marks, even if they are too short. Empty if there are none.
    pub fn closer(&self, text: &[u8]) -> Span {
        let after_body = Span::new(self.body.end, self.span.end).of(text);
        let marks = after_body.iter().rev().take_while(|byte| matches!(byte, b'`' | b'~')).count();
        Span::new(self.span.end - marks, self.span.end)
    }
}

/// How surely a candidate is what the writer meant, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Inside a think block. Never the payload.
    Draft,
    /// Slight and inside a sentence, such as `[1, 2]` or `{}`.
    Mention,
    /// In inline code, where writers talk about a value.
    InlineCode,
    /// Broken and inside a sentence, or slight and on a line of its own.
    Doubtful,
    Likely,
    /// In a JSON fence, or the very start of the text.
    Declared,
}

/// A stretch of text that is JSON, or was meant to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub span: Span,
    pub valid: bool,
    /// Its index in [`Layout::fences`].
    pub fence: Option<usize>,
    pub standing: Standing,
    /// Only whitespace comes before it on its line.
    pub starts_line: bool,
    /// The tolerant reader reproduces `span` when given the text up to here.
    pub limit: usize,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub shape: Shape,
    pub fences: Vec<Fence>,
    /// In text order.
    pub candidates: Vec<Candidate>,
    /// Think blocks, tags included.
    pub thinking: Vec<Span>,
    limits_of_walk: LimitsMet,
    /// JSON that lost its start. It is no candidate, and nor is anything inside it.
    pub tail: Option<Span>,
    /// The best candidate, if even that is no payload, and why.
    pub passed_over: Option<(Span, PassedOver)>,
    /// Tool calls that were left in the text.
    pub markup: Option<Markup>,
    /// Some of the containers in a long, valid candidate, which need not be scanned again.
    pub items: Vec<Item>,
    /// Which readings of a broken candidate are looked for.
    pub sought: Sought,
    payload: Option<usize>,
    payload_readings: OnceLock<Readings>,
    ordinary: Span,
    harmless: Option<(Span, usize)>,
    text: Bytes,
    /// The text with the `>` of quoted fences blanked, if there are any.
    unquoted: Option<Bytes>,
}

impl Layout {
    pub fn of(text: &Bytes) -> Self {
        let mut found = walk::walk(text);
        found.demote_printouts(text);
        let markup = Markup::find(found.unquoted.as_deref().unwrap_or(text), &found);
        markup.iter().for_each(|markup| markup.correct(&mut found));
        let best = found
            .candidates
            .iter()
            .map(|candidate| candidate.standing)
            .max()
            .filter(|&best| best > Standing::Draft);
        let mut layout = Self {
            shape: Shape::NoJson,
            payload: found.candidates.iter().position(|candidate| Some(candidate.standing) == best),
            fences: found.fences,
            candidates: found.candidates,
            thinking: found.thinking,
            limits_of_walk: found.limits,
            passed_over: None,
            sought: Sought::All,
            payload_readings: OnceLock::new(),
            ordinary: found.ordinary,
            items: found.items,
            harmless: found.harmless,
            markup,
            // Beside a real payload, it is more likely prose that quotes a member.
            tail: found.tail.or(found.fragment.filter(|_| best < Some(Standing::Likely))),
            text: text.clone(),
            unquoted: found.unquoted.map(Bytes::from),
        };
        // Of values in a row, the first is the payload and the others are concatenated to it.
        while let Some(index) = layout.payload.and_then(|index| index.checked_sub(1))
            && layout.candidates[index].standing >= Standing::Doubtful
            && layout.adjoins(&layout.candidates[index], &layout.candidates[index + 1])
        {
            layout.payload = Some(index);
        }
        layout.passed_over = layout.reason_to_pass_over();
        layout.payload = layout.payload.filter(|_| layout.passed_over.is_none());
        layout.shape = layout.classify();
        layout
    }

    /// Beside a rival that could be the answer, the payload stays, so that neither wins by default.
    fn reason_to_pass_over(&self) -> Option<(Span, PassedOver)> {
        let reason = |candidate: &Candidate| {
            PassedOver::of(self.json_text(), candidate, candidate.fence.map(|index| &self.fences[index]))
        };
        let payload = self.payload().filter(|_| self.markup.is_none())?;
        let first = reason(payload)?;
        let mut others = self.candidates.iter().filter(|other| self.competes(other));
        others.all(|other| reason(other).is_some()).then_some((payload.span, first))
    }

    /// The limits that the search for JSON met.
    pub fn limits_met(&self) -> LimitsMet {
        let may_go_on = |payload: &Candidate| {
            payload.valid
                && crate::json::tolerant::has_far_rest(&self.json_text()[..payload.limit], payload.span)
        };
        self.limits_of_walk
            | Limit::FarRest.when(self.payload().is_some_and(may_go_on))
            | Limit::BrokenCalls.when(self.markup.as_ref().is_some_and(Markup::is_partial))
    }

    /// The JSON that the writer meant, valid or not.
    pub fn payload(&self) -> Option<&Candidate> {
        self.candidates.get(self.payload?)
    }

    /// Whether `span` is known to hold an object or array that every parser reads alike.
    pub fn is_ordinary(&self, span: Span) -> bool {
        span == self.ordinary && !span.is_empty() && self.unquoted.is_none()
    }

    pub fn payload_fence(&self) -> Option<&Fence> {
        self.fences.get(self.payload()?.fence?)
    }

    /// The text in which to scan a candidate. It has the same offsets, but no block-quote marks.
    pub fn json_text(&self) -> &[u8] {
        self.json_bytes()
    }

    /// [`Self::json_text`], to keep.
    pub fn json_bytes(&self) -> &Bytes {
        self.unquoted.as_ref().unwrap_or(&self.text)
    }

    /// The ways in which a candidate can be read. Spare brackets after it may be its own.
    pub fn readings(&self, candidate: &Candidate) -> Readings {
        let (span, text) = (candidate.span, &self.json_text()[..candidate.limit]);
        let spare = text[span.end..].iter().take_while(|byte| b"}] \t\r\n".contains(byte)).count();
        let whole = Span::new(span.start, span.end + spare).trimmed(text);
        let weigh = || Readings::of(self.json_bytes(), whole, self.sought);
        let is_plain =
            || self.harmless == Some((span, candidate.limit)) && !self.sought.needs_words(span.of(text));
        if whole == span && (candidate.valid || is_plain()) {
            Readings::default()
        } else if self.payload() == Some(candidate) {
            self.payload_readings.get_or_init(weigh).clone()
        } else {
            weigh()
        }
    }

    /// The [`Readings::work`] that the payload has taken so far.
    pub fn weighing_work(&self) -> usize {
        self.payload_readings.get().map_or(0, |readings| readings.work)
    }

    /// Takes the readings that `other` has weighed, if it is of the same text and sought no fewer.
    pub fn reuse_readings_of(&self, other: &Self) {
        let is_alike = self.text == other.text && [Sought::All, self.sought].contains(&other.sought);
        if let Some(readings) = other.payload_readings.get().filter(|_| is_alike) {
            self.payload_readings.get_or_init(|| readings.clone());
        }
    }

    /// The tokens of every candidate but the mere mentions. The payload is read as its findings read it.
    pub fn syntax(&self) -> Syntax {
        Syntax::of(self.json_bytes().clone(), |builder| {
            for (index, candidate) in self.candidates.iter().enumerate() {
                let (span, is_payload) = (candidate.span, self.payload == Some(index));
                if !is_payload && matches!(candidate.standing, Standing::Mention | Standing::InlineCode) {
                    continue;
                }
                if candidate.valid {
                    builder.valid(span);
                } else if is_payload && span.len() <= Readings::WEIGHED {
                    builder
                        .broken(Span::new(span.start, candidate.limit), self.readings(candidate).likeliest());
                } else {
                    builder.broken(span, &Default::default());
                }
            }
        })
    }

    /// The payload's bytes, less the `> ` that a block quote puts before each of its lines.
    pub fn payload_bytes(&self) -> Option<Bytes> {
        let span = self.payload()?.span;
        if !self.payload_fence().is_some_and(|fence| fence.quoted) {
            return Some(self.text.slice(span.start..span.end));
        }
        let lines = span.of(&self.text).split_inclusive(|&byte| byte == b'\n');
        let blanked = span.of(self.json_text()).split_inclusive(|&byte| byte == b'\n');
        let unmarked = lines.zip(blanked).map(|(line, blanked)| {
            match line.iter().zip(blanked).rposition(|(a, b)| a != b) {
                Some(mark) => line[mark + 1..].strip_prefix(b" ").unwrap_or(&line[mark + 1..]),
                None => line,
            }
        });
        Some(unmarked.flatten().copied().collect())
    }

    /// The other candidates that could have been meant.
    pub fn rivals(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|other| self.is_rival(other))
    }

    /// The other candidates that only say the payload again.
    pub fn repeats(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|other| self.competes(other) && !self.is_rival(other))
    }

    /// True if both are valid, and differ in nothing but layout.
    pub fn are_equal(&self, a: &Candidate, b: &Candidate) -> bool {
        let text = self.json_text();
        a.valid && b.valid && squeezed(a.span.of(text)).eq(squeezed(b.span.of(text)))
    }

    /// Equal values in a row stay rivals: they may be two calls, or two records.
    fn is_rival(&self, other: &Candidate) -> bool {
        let is_repeat = |payload: &Candidate| {
            let search = || self.candidates.partition_point(|earlier| earlier.span < other.span);
            let before = self.candidates.element_offset(other).unwrap_or_else(search).checked_sub(1);
            payload.standing >= Standing::Doubtful
                && self.are_equal(payload, other)
                && before.is_none_or(|before| !self.adjoins(&self.candidates[before], other))
        };
        self.competes(other) && !self.payload().is_some_and(is_repeat)
    }

    fn competes(&self, other: &Candidate) -> bool {
        self.payload().is_some_and(|payload| {
            let set_apart = payload.starts_line || payload.fence.is_some();
            let least = if set_apart { Standing::Likely } else { Standing::Doubtful };
            other.span != payload.span
                && (other.standing >= least.min(payload.standing) || self.adjoins(payload, other))
        })
    }

    /// `payload`, `rival`, `repeat`, `draft` or `mention`.
    pub fn role(&self, candidate: &Candidate) -> &'static str {
        match candidate.standing {
            _ if self.payload() == Some(candidate) => "payload",
            Standing::Draft => "draft",
            _ if self.is_rival(candidate) => "rival",
            _ if self.competes(candidate) => "repeat",
            _ => "mention",
        }
    }

    /// True if nothing but whitespace or a comma parts `second` from the end of `first`.
    pub fn adjoins(&self, first: &Candidate, second: &Candidate) -> bool {
        let text = self.json_text();
        let next = skip_blank(text, first.span.end);
        second.span.start == next
            || (text.get(next) == Some(&b',') && second.span.start == skip_blank(text, next + 1))
    }

    fn classify(&self) -> Shape {
        let text = self.json_text();
        let is_blank = |start, end| skip_blank(&text[..end], start) == end;
        let Some(payload) = self.payload() else {
            return match self.fences.last() {
                _ if is_blank(0, text.len()) => Shape::Empty,
                Some(fence)
                    if !fence.closed
                        && is_blank(fence.body.start, fence.body.end)
                        && !fence.info.is_empty() =>
                {
                    Shape::UnclosedFence
                }
                _ => Shape::NoJson,
            };
        };
        match self.payload_fence() {
            Some(fence) if !fence.closed => Shape::UnclosedFence,
            Some(fence) if is_blank(0, fence.span.start) && is_blank(fence.span.end, text.len()) => {
                Shape::Fenced
            }
            Some(_) => Shape::FencedInProse,
            None => {
                let chain = self.candidates.iter().skip(self.payload.unwrap_or(0) + 1);
                let last =
                    chain.fold(payload, |last, next| if self.adjoins(last, next) { next } else { last });
                let spare =
                    text[last.span.end..].iter().take_while(|byte| b"}], \r\n".contains(byte)).count();
                if is_blank(0, payload.span.start) && is_blank(last.span.end + spare, text.len()) {
                    Shape::Raw
                } else {
                    Shape::BareInProse
                }
            }
        }
    }
}

/// The first offset from `at` that shows on a screen: whitespace, invisible characters and colour
/// codes are skipped.
pub fn skip_blank(text: &[u8], mut at: usize) -> usize {
    loop {
        at = crate::json::skip_whitespace(text, at);
        if text.get(at).is_none_or(u8::is_ascii_graphic) {
            return at;
        }
        let invisible = || char_at(text, at).filter(|&character| visible::is_invisible(character));
        match ansi::sequence_end(text, at).or_else(|| Some(at + invisible()?.len_utf8())) {
            Some(end) => at = end,
            None => return at,
        }
    }
}
