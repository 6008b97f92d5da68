//! Reads what the writer meant from broken JSON, and notes each fault once, at its culprit byte.
//!
//! Valid JSON reads exactly as it does strictly. Where damage allows several readings, this reader
//! makes a first guess from what follows nearby; [`super::readings`] weighs it against the others.

mod brackets;
mod comments;
mod foreign;
mod omissions;
pub(super) mod peek;
mod python;
mod quoted;
mod rest;
mod string_body;
mod structure;
#[cfg(test)]
mod tests;
mod words;

pub use omissions::{says_text_is_omitted, says_writer_starts_again};
pub use peek::{after_string_prefix, is_quoted_key, is_value, special_token_end};
pub use rest::{has_far_rest, members_go_on, rest_of_value};
pub(super) use words::quoting;
pub use words::{Bare, read_bare};

use self::comments::Comments;
use super::{Container, Visitor};
use crate::finding::{Edit, Kind};
use crate::source::Span;

/// Later repeats of a fault are counted and mended, but their places are not kept.
const MOST_PLACED: usize = 999;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: Kind,
    pub span: Span,
    /// What is wrong, in plain words.
    pub phrase: &'static str,
    /// How often the same habit recurs after `span`, such as the rest of a dict's single quotes.
    pub repeats: usize,
    /// Where the first [`MOST_PLACED`] of those are.
    pub again: Vec<Span>,
    /// The smallest edits that mend it and its repeats. Empty if none is known.
    pub fix: Vec<Edit>,
}

impl Fault {
    pub fn new(kind: Kind, span: Span, phrase: &'static str, fix: impl IntoIterator<Item = Edit>) -> Self {
        Self { kind, span, phrase, repeats: 0, again: Vec::new(), fix: fix.into_iter().collect() }
    }

    pub fn recurs_at(&mut self, span: Span) {
        self.repeats += 1;
        self.again.extend((self.again.len() < MOST_PLACED).then_some(span));
    }
}

/// What was being read when the value broke off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CutIn {
    /// A key, or what lies between it and its value. The span is the key so far.
    Key(Span),
    String(Span),
    /// A number, keyword or bare word that touches the end, and so may have gone on.
    Word(Span),
    /// Between members: after a bracket, a comma or a finished value.
    Gap,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cut {
    pub inside: CutIn,
    /// The end of the last value or opening bracket. Only a comma and a key can follow it.
    pub last_value_end: usize,
    /// Outermost first. The visitor has not been told to close them.
    pub open: Vec<Container>,
    /// A second attempt at the same document starts where this one ends.
    pub restarted: bool,
    /// The brackets that would close it are there, but in this comment: `{"a": 1 // one}`.
    pub comment: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct TolerantScan {
    pub span: Span,
    /// Set if the text, a fence or prose came before the root closed. A cut is not among the faults.
    pub cut: Option<Cut>,
    /// In the order met, which is text order but for a few bytes.
    pub faults: Vec<Fault>,
    /// Also counts the faults past the caller's limit.
    pub fault_count: usize,
    /// Bytes of look-ahead spent, for callers that bound their work over many readings.
    pub look_ahead: usize,
}

/// Reads one value from `start`, ignoring what follows unless that is more of it. Keeps the first `max_faults` faults.
pub fn read(text: &[u8], start: usize, max_faults: usize, visitor: &mut impl Visitor) -> TolerantScan {
    read_leaping_from(start, text, start, max_faults, visitor)
}

/// From `next_leap` on, valid containers are left to the strict scanner. That changes only the speed.
fn read_leaping_from(
    next_leap: usize,
    text: &[u8],
    start: usize,
    max_faults: usize,
    visitor: &mut impl Visitor,
) -> TolerantScan {
    let start = super::skip_whitespace(text, start.min(text.len()));
    let faults = Faults { limit: max_faults, ..Faults::default() };
    let mut reader = Reader {
        text,
        start,
        at: start,
        last_value_end: start,
        open: Vec::new(),
        parentheses: Vec::new(),
        comments: Comments::default(),
        look_ahead: 0,
        next_leap,
        faults,
        visitor,
    };
    let cut = reader.root().err().map(|Broke { inside, restarted }| Cut {
        inside,
        last_value_end: reader.last_value_end,
        open: reader.open.iter().map(|level| level.container).collect(),
        restarted,
        comment: reader.comment_behind_cut(inside).filter(|_| !restarted),
    });
    TolerantScan {
        span: Span::new(start, reader.at.max(start)),
        cut,
        faults: reader.faults.kept,
        fault_count: reader.faults.count,
        look_ahead: reader.look_ahead,
    }
}

#[derive(Clone, Copy)]
struct Level {
    container: Container,
    /// Opened with `{{`.
    doubled: bool,
    /// Opened with `(`.
    tuple: bool,
}

/// The value ended before its root closed; the reader stands at its end.
struct Broke {
    inside: CutIn,
    restarted: bool,
}

impl Broke {
    fn cut(inside: CutIn) -> Self {
        Self { inside, restarted: false }
    }
}

struct Reader<'a, V> {
    text: &'a [u8],
    start: usize,
    at: usize,
    last_value_end: usize,
    open: Vec<Level>,
    /// Where each open parenthesis that makes no tuple will close.
    parentheses: Vec<usize>,
    comments: Comments,
    look_ahead: usize,
    /// The strict scanner has failed on the text up to here, and is not tried on it again.
    next_leap: usize,
    faults: Faults,
    visitor: &'a mut V,
}

impl<V> Reader<'_, V> {
    fn top(&self) -> Option<Container> {
        self.open.last().map(|level| level.container)
    }

    fn parent(&self) -> Option<Container> {
        self.open.iter().nth_back(1).map(|level| level.container)
    }

    fn closes_tuple(&self, at: usize) -> bool {
        self.text.get(at) == Some(&b')')
            && (self.open.last().is_some_and(|level| level.tuple) || self.parentheses.last() == Some(&at))
    }

    /// How far the next look-ahead may go. The allowance grows with the text read, so the sum is linear.
    fn horizon(&self) -> usize {
        const ONE_LOOK: usize = 1 << 16;
        let allowance = (4 * ONE_LOOK + 2 * (self.at - self.start)).saturating_sub(self.look_ahead);
        allowance.min(ONE_LOOK)
    }

    /// True if the text at `at` begins the document over again.
    fn restarts_at(&self, at: usize) -> bool {
        const ENOUGH: usize = 24;
        let attempt = Span::new(self.start, at.max(self.start)).of(self.text).trim_ascii_end();
        let begun = &attempt[..attempt.len().min(ENOUGH)];
        begun.len() >= 4 && begun.contains(&b'"') && self.text[at..].starts_with(begun) || self.reopens_at(at)
    }

    /// True if a line opens with the document's own bracket and first key at `at`. Where an array is
    /// waiting for its next item, that is more likely one of those.
    fn reopens_at(&self, at: usize) -> bool {
        let opening = |at: usize| {
            let near = Span::sized(at, 128).of(self.text);
            let colon = near.iter().position(|&byte| byte == b':').filter(|_| near.starts_with(b"{"))?;
            Some(super::squeezed(&near[..colon]).collect::<Vec<u8>>())
        };
        at > self.start
            && self.parent() != Some(Container::Array)
            && self.top() == Some(Container::Object)
            && peek::indentation(self.text, at).is_some()
            && opening(at).is_some_and(|again| Some(again) == opening(self.start))
    }
}

fn is_habit_of_quoting(kind: Kind) -> bool {
    matches!(kind, Kind::SingleQuotes | Kind::SmartQuotes | Kind::UnquotedKey)
}

#[derive(Default)]
struct Faults {
    kept: Vec<Fault>,
    count: usize,
    limit: usize,
    /// Faults that absorb their repeats: the kind, the phrase, and the index if it was kept.
    habits: Vec<(Kind, &'static str, Option<usize>)>,
}

impl Faults {
    fn add(
        &mut self,
        kind: Kind,
        span: Span,
        phrase: &'static str,
        fix: impl IntoIterator<Item = Edit>,
    ) -> Option<usize> {
        self.count += 1;
        // A fault that loses data leads the report, so a flood of others leaves room for one.
        let has_room_left = self.limit > 0 && matches!(kind, Kind::Ellipsis | Kind::UnclosedString);
        (self.kept.len() < self.limit || (has_room_left && self.kept.len() == self.limit)).then(|| {
            self.kept.push(Fault::new(kind, span, phrase, fix));
            self.kept.len() - 1
        })
    }

    /// Adds a fault, or counts it as a repeat of the same habit.
    fn habit(&mut self, kind: Kind, span: Span, phrase: &'static str, fix: impl IntoIterator<Item = Edit>) {
        match self.habits.iter().find(|habit| habit.0 == kind && habit.1 == phrase) {
            Some(&(_, _, Some(index))) => {
                self.kept[index].recurs_at(span);
                self.kept[index].fix.extend(fix);
            }
            Some(_) => {}
            None => {
                let index = self.add(kind, span, phrase, fix);
                self.habits.push((kind, phrase, index));
            }
        }
    }

    /// Adds edits to the running habit of this kind, without counting a repeat.
    fn extend_habit(&mut self, kind: Kind, fix: impl IntoIterator<Item = Edit>) {
        if let Some(&(_, _, Some(index))) = self.habits.iter().rfind(|habit| habit.0 == kind) {
            self.kept[index].fix.extend(fix);
        }
    }

    fn end_habits(&mut self, ended: impl Fn(Kind) -> bool) {
        self.habits.retain(|habit| !ended(habit.0));
    }
}
