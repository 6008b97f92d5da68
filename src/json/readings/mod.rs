//! The readings that fit a broken document.
//!
//! A reading is a list of assumed slips, such as "a `]` was lost here", under which the tolerant reader
//! reads the text. Wherever that reader has to guess, each slip that could explain the place is tried
//! and given a [`cost`]. One that is clearly cheapest is taken, and those that cost about as much stay
//! as rivals. [`words`] and [`escapes`] add what no grammar decides: backslashes, numerals and `#`.

mod choices;
mod cost;
mod escapes;
mod inner_quotes;
mod over_escaped;
mod slips;
mod weigh;
mod words;

use bytes::Bytes;

pub use self::cost::{Guesses, are_harmless};
pub use self::escapes::accidental_escape;
use self::weigh::{unweighed, weigh};
use super::strict;
use super::tolerant::Fault;
use crate::finding::{Edited, Kind};
use crate::source::Span;

/// The slips of one document are tried on this many bytes in all.
const WORK: usize = 128 << 20;

const MOST_READINGS: usize = 64;

/// Rivals take most of the work, and a count of causes does not need them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sought {
    Likeliest,
    All,
}

impl Sought {
    /// Words and the two usual escapes give only rivals, or slips that no finding rests on.
    pub fn needs_words(self, document: &[u8]) -> bool {
        let is_odd = |at: usize| !matches!(document.get(at + 1), Some(b'"' | b'n'));
        self == Self::All || memchr::memchr_iter(b'\\', document).any(is_odd)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Their fixes make the text say plainly what this reading takes it to mean.
    pub slips: Vec<Fault>,
    /// It fits, but not well enough to stand in the way of the first reading.
    pub is_remote: bool,
}

impl Reading {
    pub fn applied_to(&self, text: &Bytes) -> Edited {
        Edited::new(text, self.slips.iter().flat_map(|slip| &slip.fix))
    }
}

/// A place that can be read in more than one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub span: Span,
    /// Stands on its own: "a bracket may be missing or spare in several places".
    pub phrase: &'static str,
}

#[derive(Clone, Debug)]
pub struct Readings {
    /// The likeliest comes first. Never empty.
    pub all: Vec<Reading>,
    /// Where they first part.
    pub doubt: Option<Doubt>,
    /// A doubt whose readings are not all listed, so that ruling out the others settles nothing.
    pub open_doubt: Option<Doubt>,
    /// What it took to weigh them, as the bytes of plain text that could be read in that time.
    pub work: usize,
}

impl Default for Readings {
    fn default() -> Self {
        Self { all: vec![Reading::default()], doubt: None, open_doubt: None, work: 0 }
    }
}

impl Readings {
    /// A larger document is only read once, and any guess in it stays open.
    pub const WEIGHED: usize = 4 << 20;

    /// The readings of the document that fills `span`, which takes in any spare brackets after it.
    pub fn of(text: &Bytes, span: Span, sought: Sought) -> Self {
        let document = text.slice(span.start..span.end);
        if let Some(level) = over_escaped::spare_level(&document) {
            return Self::under(level, &document, sought).moved(|within| within.shifted(span.start));
        }
        // The commonest large case needs no slow read at all.
        let is_only_cut =
            || strict::value(&document, 0, &mut ()).is_err_and(|stop| stop.at == document.len());
        if document.len() > Self::WEIGHED && !document.contains(&b'\\') && is_only_cut() {
            return Self::default();
        }
        let mut choices =
            if document.len() <= Self::WEIGHED { weigh(&document, sought) } else { unweighed(&document) };
        let settled = Edited::new(&document, choices.likeliest_edits());
        if sought.needs_words(&settled.text) {
            let of_words = words::choices(&settled.text).moved(|span| settled.original_span(span));
            choices.list.extend(of_words.list);
            choices.open_doubt = choices.open_doubt.or(of_words.open_doubt);
        }
        let room = (WORK / 4 / document.len().max(1)).clamp(2, MOST_READINGS);
        choices.moved(|within| within.shifted(span.start)).into_readings(room)
    }

    /// Whether the reader's own guesses are all that can be said of where the values of `document` lie.
    pub fn are_only_guessed(document: &[u8]) -> bool {
        document.len() > Self::WEIGHED && over_escaped::spare_level(document).is_none()
    }

    /// The readings of what `slip` makes of `document`, each with that slip as its first.
    fn under(slip: Fault, document: &Bytes, sought: Sought) -> Self {
        let edited = Edited::new(document, &slip.fix);
        let mut readings = Self::of(&edited.text, Span::new(0, edited.text.len()), sought)
            .moved(|span| edited.original_span(span));
        readings.all.iter_mut().for_each(|reading| reading.slips.insert(0, slip.clone()));
        readings
    }

    fn moved(mut self, place: impl Fn(Span) -> Span) -> Self {
        self.all.iter_mut().flat_map(|reading| &mut reading.slips).for_each(|slip| slip.move_by(&place));
        self.doubt.iter_mut().chain(&mut self.open_doubt).for_each(|doubt| doubt.span = place(doubt.span));
        self
    }

    pub fn likeliest(&self) -> &Reading {
        &self.all[0]
    }

    /// Set if the text alone does not say which reading is meant.
    pub fn unsettled(&self) -> Option<Doubt> {
        self.doubt.filter(|_| self.all[1..].iter().any(|other| !other.is_remote)).or(self.open_doubt)
    }
}

impl Fault {
    pub fn move_by(&mut self, place: impl Fn(Span) -> Span) {
        self.span = place(self.span);
        self.again.iter_mut().for_each(|span| *span = place(*span));
        self.fix.iter_mut().for_each(|edit| edit.span = place(edit.span));
    }

    /// True if it says how a backslash is meant, which moves no value.
    pub fn is_about_escape(&self) -> bool {
        matches!(self.kind, Kind::AccidentalEscape | Kind::InvalidEscape)
    }
}
