//! The readings that fit a broken document.
//!
//! A reading is a list of assumed slips, such as "a `]` was lost here", under which the tolerant reader
//! reads the text. Wherever that reader has to guess, each slip that could explain the place is tried
//! and given a [`cost`]. One that is clearly cheapest is taken, and those that cost about as much stay
//! as rivals. [`words`] and [`escapes`] add what no grammar decides: backslashes, numerals and `#`.

mod cost;
mod escapes;
mod inner_quotes;
mod slips;
mod words;

use bytes::Bytes;

use self::cost::{MARGIN, SLIP, Score, Site, Trial, USUAL};
pub use self::escapes::accidental_escape;
use self::slips::Slip;
use super::tolerant::{self, Fault};
use crate::finding::{Edit, Edited, Kind};
use crate::source::Span;

/// The slips of one document are tried on this many bytes in all, and on no more than `TRIALS` copies.
const WORK: usize = 128 << 20;
const TRIALS: usize = 4096;
/// A larger document is only read once, and any guess in it stays open.
const WEIGHED: usize = 4 << 20;
const MOST_READINGS: usize = 64;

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
}

impl Default for Readings {
    fn default() -> Self {
        Self { all: vec![Reading::default()], doubt: None, open_doubt: None }
    }
}

/// The ways to read one place, the likeliest first. `None` is the tolerant reader's own.
struct Choice {
    ways: Vec<(Option<Fault>, bool)>,
    doubt: Doubt,
}

/// What is known so far, in offsets of the document.
#[derive(Default)]
struct Choices {
    list: Vec<Choice>,
    open_doubt: Option<Doubt>,
}

impl Choices {
    fn settle(&mut self, slip: Fault) {
        let doubt = Doubt { span: slip.span, phrase: slip.phrase };
        self.list.push(Choice { ways: vec![(Some(slip), false)], doubt });
    }

    /// Adds `other` as a second way to read its place. Several places with the same doubt are one choice.
    fn doubt(&mut self, other: Fault, phrase: &'static str) {
        match self.list.iter_mut().rev().take(MOST_READINGS).find(|choice| choice.doubt.phrase == phrase) {
            Some(Choice { ways, .. }) => {
                ways.iter_mut().flat_map(|way| &mut way.0).for_each(|slip| slip.fix.extend(other.fix.clone()))
            }
            None => {
                let doubt = Doubt { span: other.span, phrase };
                self.list.push(Choice { ways: vec![(None, false), (Some(other), false)], doubt });
            }
        }
    }

    fn leave_open(&mut self, span: Span, phrase: &'static str) {
        self.open_doubt.get_or_insert(Doubt { span, phrase });
    }

    fn likeliest(&self) -> impl Iterator<Item = &Fault> {
        self.list.iter().filter_map(|choice| choice.ways[0].0.as_ref())
    }

    fn likeliest_edits(&self) -> impl Iterator<Item = &Edit> {
        self.likeliest().flat_map(|slip| &slip.fix)
    }

    /// Moves every offset as `place` says.
    fn moved(mut self, place: impl Fn(Span) -> Span) -> Self {
        for choice in &mut self.list {
            choice.doubt.span = place(choice.doubt.span);
            choice.ways.iter_mut().flat_map(|way| &mut way.0).for_each(|slip| slip.move_by(&place));
        }
        self.open_doubt = self.open_doubt.map(|doubt| Doubt { span: place(doubt.span), ..doubt });
        self
    }

    /// Every combination of ways, as far as there is room.
    fn into_readings(self, room: usize) -> Readings {
        let mut readings = Readings { open_doubt: self.open_doubt, ..Readings::default() };
        for Choice { ways, doubt } in self.list {
            let has_rival = ways.iter().skip(1).any(|(_, is_remote)| !is_remote);
            if ways.len() > 1
                && (readings.doubt.is_none()
                    || has_rival && readings.all[1..].iter().all(|other| other.is_remote))
            {
                readings.doubt = Some(doubt);
            }
            let known = readings.all.len();
            let others = ways.iter().skip(1).flat_map(|way| (0..known).map(move |index| (way, index)));
            for ((slip, is_remote), index) in others {
                if readings.all.len() >= room {
                    readings.open_doubt = readings.open_doubt.or(has_rival.then_some(doubt));
                    break;
                }
                let mut other = readings.all[index].clone();
                other.slips.extend(slip.clone());
                other.is_remote |= is_remote;
                readings.all.push(other);
            }
            readings.all[..known].iter_mut().for_each(|reading| reading.slips.extend(ways[0].0.clone()));
        }
        readings
    }
}

impl Readings {
    /// The readings of the document that fills `span`, which takes in any spare brackets after it.
    pub fn of(text: &Bytes, span: Span) -> Self {
        let document = text.slice(span.start..span.end);
        let mut choices = if document.len() <= WEIGHED { weigh(&document) } else { unweighed(&document) };
        let settled = Edited::new(&document, choices.likeliest_edits());
        let of_words = words::choices(&settled.text).moved(|span| settled.original_span(span));
        choices.list.extend(of_words.list);
        choices.open_doubt = choices.open_doubt.or(of_words.open_doubt);
        let room = (WORK / 4 / document.len().max(1)).clamp(2, MOST_READINGS);
        choices.moved(|within| within.shifted(span.start)).into_readings(room)
    }

    pub fn likeliest(&self) -> &Reading {
        &self.all[0]
    }

    /// Set if the text alone does not say which reading is meant.
    pub fn unsettled(&self) -> Option<Doubt> {
        self.doubt.filter(|_| self.all[1..].iter().any(|other| !other.is_remote)).or(self.open_doubt)
    }
}

const TOO_MANY: &str = "a quote or bracket is out of place, and the text is too long to try every reading";

fn unweighed(document: &[u8]) -> Choices {
    let mut choices = Choices::default();
    let mut guesses = cost::Guesses { text: document, first: None, has_quote: false };
    tolerant::read(document, 0, 0, &mut guesses);
    guesses.first.into_iter().for_each(|guess| choices.leave_open(guess, TOO_MANY));
    choices
}

/// Goes through the places that the reader had to guess at, from left to right.
fn weigh(document: &Bytes) -> Choices {
    let mut choices = Choices::default();
    let mut current = Trial::of(document, []);
    let mut trials_left = (WORK / document.len().max(1)).min(TRIALS);
    let mut done = 0;
    while let Some(site) = current.sites.iter().copied().find(|site| site.original.start >= done) {
        done = site.original.start + 1;
        let slips = slips::around(&current, site);
        let Some(left) = trials_left.checked_sub(slips.len() + 1) else {
            let mut unweighed = current.sites.iter().filter(|other| other.original >= site.original);
            unweighed
                .find(|site| site.is_guess)
                .into_iter()
                .for_each(|site| choices.leave_open(site.original, TOO_MANY));
            break;
        };
        trials_left = left;
        let ways = rank(document, &choices, &current, site, slips);
        let is_changed = ways[0].0.is_some();
        if site.is_unpaired && !is_changed && ways.len() == 1 {
            choices.leave_open(
                site.original,
                "a quote inside a string has no partner, so it may be text or end the string",
            );
        }
        let phrase = ways.iter().take(2).flat_map(|way| &way.0).next().map_or("", slips::doubt_phrase);
        choices.list.push(Choice { ways, doubt: Doubt { span: site.original, phrase } });
        if is_changed {
            current = Trial::of(document, choices.likeliest_edits());
        } else if site.is_hopeless {
            break;
        }
    }
    choices
}

/// The ways to read `site` that fit, the likeliest first, each with whether it is remote.
fn rank(
    document: &Bytes,
    choices: &Choices,
    current: &Trial,
    site: Site,
    slips: Vec<Slip>,
) -> Vec<(Option<Fault>, bool)> {
    struct Way {
        slip: Option<Fault>,
        score: Score,
        cost: u32,
        may_lead: bool,
        /// It is all that is wrong with the text.
        explains_all: bool,
    }
    let own = current.score;
    let mut ways =
        vec![Way { slip: None, score: own, cost: own.total(), may_lead: true, explains_all: false }];
    for Slip { mut fault, cost, may_lead } in slips {
        fault.move_by(|span| current.edited.original_span(span));
        let trial = Trial::of(document, choices.likeliest_edits().chain(&fault.fix));
        let score = trial.score;
        // Without one quote, all that follows would pass for a string that is cut.
        let swallows_rest = score.is_cut()
            && fault.kind == Kind::UnescapedQuote
            && fault.fix.len() == 1
            && trial.tokens.len() < current.tokens.len();
        if swallows_rest
            || score.hopeless > own.hopeless
            || score.left_open > own.left_open
            || trial.ends_early
        {
            continue;
        }
        let mended =
            Span::new(fault.span.start.min(site.original.start), fault.span.end.max(site.original.end));
        let is_mended =
            !trial.sites.iter().any(|left| left.is_grave && mended.covers(Span::at(left.original.start)));
        // A slip that needs a further guess to make sense of the text is only a story about it.
        let is_known = |left: &Site| {
            current.sites.binary_search_by_key(&left.original.start, |known| known.original.start).is_ok()
        };
        let is_mended = is_mended && trial.sites.iter().all(|left| !left.is_grave || is_known(left));
        // Only a clearly better reading may call a text whole that looks cut.
        let hides_cut = own.is_cut() && !score.is_cut() && cost + score.total() + MARGIN > own.total();
        let explains_all = cost <= SLIP
            && score.faults == 0
            && choices.likeliest().next().is_none()
            && fault.fix.len() == 1
            && fault.fix[0].text.len() <= 1;
        let may_lead = may_lead && is_mended && !hides_cut && !(site.is_hopeless && score.is_cut());
        // Several brackets are often lost at one place, but a quote that mends nothing there explains little.
        let cost = cost + if is_mended || fault.kind == Kind::MismatchedBracket { 0 } else { USUAL };
        ways.push(Way { slip: Some(fault), score, cost: cost + score.total(), may_lead, explains_all });
    }
    ways.sort_by_key(|way| way.cost);
    let first = ways.remove(ways.iter().position(|way| way.may_lead).unwrap_or(0));
    let mut seen = vec![first.score.print];
    let mut fitting = vec![(first.slip, false)];
    for way in ways {
        let fits =
            way.cost < first.cost + MARGIN || (way.explains_all && way.score.layout <= first.score.layout);
        if fits && way.score.hopeless <= first.score.hopeless && !seen.contains(&way.score.print) {
            seen.push(way.score.print);
            fitting.push((way.slip, first.score.is_cut() && !way.score.is_cut()));
        }
    }
    fitting
}

impl Fault {
    pub fn move_by(&mut self, place: impl Fn(Span) -> Span) {
        self.span = place(self.span);
        self.fix.iter_mut().for_each(|edit| edit.span = place(edit.span));
    }

    /// True if it says how a backslash is meant, which moves no value.
    pub fn is_about_escape(&self) -> bool {
        matches!(self.kind, Kind::AccidentalEscape | Kind::InvalidEscape)
    }
}
