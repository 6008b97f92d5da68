//! A repair, traced value by value to the original.

use std::sync::OnceLock;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

use super::align::{Entry, align, pair_members};
use super::fitting::{Ambiguity, Fitting};
use super::flags::Flags;
use super::items::Sides;
use super::original::{Asides, Original, abandoned_attempt};
use super::outline::{Id, NodeKind, Outline, TooLarge};
use super::{ReviewVerdict, Status, Text, leaf, words};
use crate::diagnose::Contract;
use crate::finding::Edited;
use crate::json::strict::{self, Stop};
use crate::json::{Container, skip_whitespace};
use crate::source::{BOM, Limit, LimitsMet, Side, Span};
use crate::transcript::{Ending, Part, Role};

/// Something that the verdict leaves unsaid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// A phrase that is safe to print.
    pub message: String,
    /// The original is A and the repair B.
    pub side: Side,
    pub span: Span,
}

/// The undamaged source.
#[derive(Clone, Debug)]
pub struct Truth(Outline);

impl Truth {
    /// `None` unless the text is JSON, perhaps in a fence.
    pub fn read(text: Text) -> Result<Option<Self>, TooLarge> {
        let outline = |span: Span| Outline::of_valid(&text.json_text(), span.start).map(Self);
        json_span(text).ok().map(outline).transpose()
    }
}

/// The values of a repair, or where it stops being JSON.
pub struct Repaired {
    found: Result<Span, Stop>,
    outline: Outline,
}

impl Repaired {
    pub fn read(text: Text) -> Result<Self, TooLarge> {
        let found = json_span(text);
        let outline = match found {
            Ok(span) => Outline::of_valid(&text.json_text(), span.start)?,
            Err(_) => Outline::empty(text.bytes.clone()),
        };
        Ok(Self { found, outline })
    }
}

#[derive(Debug)]
pub struct Review {
    pub verdict: ReviewVerdict,
    /// Where the original ends, if that is before its root closes.
    pub cut: Option<usize>,
    /// Where the repair stops being JSON. It then has no values.
    pub invalid: Option<Stop>,
    /// The repair's JSON, without any fence.
    pub payload: Option<Span>,
    pub notes: Vec<Note>,
    pub limits: LimitsMet,
    /// Set if the repair takes one of several readings.
    pub ambiguity: Option<Ambiguity>,
    /// The first way in which the repair breaks the contract. Safe to print.
    pub breach: Option<String>,
    /// The original as it was written. The outline is of `edited`, in which one reading's slips are undone.
    pub(super) written: Bytes,
    pub(super) edited: Edited,
    /// A reading was chosen, by the text or by the contract.
    pub(super) is_weighed: bool,
    pub(super) original: Outline,
    pub(super) repaired: Outline,
    /// The original only seems cut: its closing brackets stand in a comment.
    pub(super) ends_in_comment: bool,
    /// The original is a sound wrapper that was not opened, and a reply inside it is broken.
    pub wraps_broken_reply: bool,
    pub(super) asides: Asides,
    pub(super) documents: usize,
    /// The document of the original that the repair stands for.
    pub(super) root: Option<Id>,
    fitting: Fitting,
    /// The index of the fitting reading that the values are traced to.
    taken: usize,
    /// The readings differ in one value, which is flagged for that reason alone.
    flags_doubt: bool,
    flags: OnceLock<Flags>,
    /// The fingerprints of the original's values, once a story needs them.
    original_prints: OnceLock<HashSet<u64>>,
    entries: Vec<Entry>,
    counts: [usize; Status::ALL.len()],
    /// The truth, and its value in the place of each of the repair's doubtful ones.
    truth: Option<(Outline, HashMap<Id, Id>)>,
}

pub fn review(
    original: Text,
    repaired: Text,
    contract: &Contract,
    truth: Option<Truth>,
) -> Result<Review, TooLarge> {
    let (before, after) =
        both(original.bytes, || Original::read(original, contract), || Repaired::read(repaired));
    review_read((original, before?), (repaired, after?), contract, truth)
}

/// [`review`], for a caller that has read each side already.
pub fn review_read(
    (original, mut before): (Text, Original),
    (repaired, after): (Text, Repaired),
    contract: &Contract,
    truth: Option<Truth>,
) -> Result<Review, TooLarge> {
    // A repair that takes another reading is traced to that one, since it made nothing up.
    if let Some(other @ 1..) =
        after.found.ok().and_then(|span| before.fitting.taken_by(span.of(&after.outline.text)))
    {
        before = Original::read_as(original, before.fitting, other)?;
    }
    trace((original, before), (repaired, after), contract, truth)
}

fn trace(
    (original, before): (Text, Original),
    (repaired, Repaired { found, outline }): (Text, Repaired),
    contract: &Contract,
    truth: Option<Truth>,
) -> Result<Review, TooLarge> {
    let Original { outline: source, documents, asides, edited, fitting, taken } = before;
    let (reading, written) = (&fitting.fits[taken].reading, original.json_text());

    let sides = Sides { original: &source, repaired: &outline };
    let root = found.ok().and_then(|_| sides.likest(documents.iter().map(|document| document.root), 0));
    let (mut entries, is_by_position) = if found.is_ok() { align(sides, root) } else { Default::default() };
    for entry in entries.iter_mut().filter(|entry| !reading.slips.is_empty() && entry.status == Status::Kept)
    {
        if entry
            .original
            .is_some_and(|id| edited.original_span(source.node(id).span).of(&written) != source.spelling(id))
        {
            entry.status = Status::Normalized;
        }
    }
    let mut counts = [0; Status::ALL.len()];
    entries.iter().for_each(|entry| counts[entry.status as usize] += 1);
    // The two made-up statuses share a rank, so that a made-up tail reads in text order.
    let rank = |entry: &Entry| entry.status.max(Status::Invented);
    if !entries.is_sorted_by_key(rank) {
        entries.sort_by_key(rank);
    }

    let chosen = documents.iter().filter(|document| Some(document.root) == root);
    let cut = chosen.chain(&documents).find_map(|document| document.cut);
    let ends_in_comment = cut.is_some_and(|cut| cut.is_by_comment);
    let cut = cut.map(|cut| edited.original_span(Span::at(cut.at)).start);
    let ambiguity = (fitting.is_ambiguous || taken > 0).then(|| fitting.ambiguity()).flatten();
    let breaches =
        found.ok().filter(|_| !contract.is_empty()).map(|span| contract.check(&outline.text, span, 1));
    let breach = breaches.as_ref().and_then(|errors| errors.listed.first());
    let verdict = match entries.first() {
        None => ReviewVerdict::Invalid,
        Some(worst) if worst.status.is_unfaithful() => ReviewVerdict::Unfaithful,
        Some(_) if ambiguity.is_some() => ReviewVerdict::Ambiguous,
        Some(_) if cut.is_some() || asides.omissions.count > 0 => ReviewVerdict::Incomplete,
        Some(_) => ReviewVerdict::Faithful,
    };
    let limits = original.layout.limits_met()
        | Limit::ItemPairing.when(is_by_position && verdict == ReviewVerdict::Unfaithful);
    // What the search of the original missed, the repair may have dropped.
    let verdict =
        if limits.hiding_a_fault().is_some() { verdict.max(ReviewVerdict::Incomplete) } else { verdict };
    let truth = truth.map(|Truth(truth)| {
        let places = places_in_truth(&truth, &outline, &entries);
        (truth, places)
    });
    let mut review = Review {
        verdict,
        cut,
        ends_in_comment,
        wraps_broken_reply: false,
        invalid: found.err(),
        payload: found.ok(),
        notes: Vec::new(),
        limits,
        ambiguity,
        breach: breach.map(|error| error.brief(300)),
        written,
        edited,
        is_weighed: !reading.slips.is_empty()
            || fitting.ruled_out > 0
            || abandoned_attempt(original.layout).is_some(),
        original: source,
        repaired: outline,
        asides,
        documents: documents.len(),
        root,
        fitting,
        taken,
        flags_doubt: false,
        flags: OnceLock::new(),
        original_prints: OnceLock::new(),
        entries,
        counts,
        truth,
    };
    review.flag_doubt();
    review.notes = words::notes(&review, original, repaired, &documents);
    review.notes.splice(0..0, words::reading_notes(&review, original, &review.fitting, taken));
    review.notes.extend(breach.zip(review.breach.as_ref()).map(|(error, words)| Note {
        message: format!("the repair breaks the contract: {words}"),
        side: Side::B,
        span: error.span,
    }));
    Ok(review)
}

/// Runs the two side by side if `text` is large enough to repay a thread.
fn both<A: Send, B: Send>(
    text: &Bytes,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if text.len() > 1 << 18 { rayon::join(a, b) } else { (a(), b()) }
}

/// The JSON of a text that is JSON, or that holds exactly one fence of it. Else, where it breaks.
pub(super) fn json_span(text: Text) -> Result<Span, Stop> {
    let (layout, json) = (text.layout, text.layout.json_text());
    let mut within = Span::new(if json.starts_with(BOM) { BOM.len() } else { 0 }, json.len());
    if let Some(fence) = layout.payload_fence().filter(|_| layout.rivals().next().is_none()) {
        within = fence.body;
    }
    let json = &json[..within.end];
    let fills = |span: Span| {
        span.start == skip_whitespace(json, within.start) && skip_whitespace(json, span.end) == json.len()
    };
    if let Some(payload) = layout.payload().filter(|payload| payload.valid && fills(payload.span)) {
        return Ok(payload.span);
    }
    let shifted = |stop: Stop| Stop { at: stop.at + within.start, ..stop };
    strict::document(within.of(json), &mut ()).map(|span| span.shifted(within.start)).map_err(shifted)
}

/// Follows the repair's pointers in the truth. No item may slide here: a guess is right only in its place.
fn places_in_truth(truth: &Outline, repaired: &Outline, entries: &[Entry]) -> HashMap<Id, Id> {
    let doubtful = entries.iter().take_while(|entry| entry.status.needs_decision());
    let doubtful: HashSet<Id> = doubtful.filter_map(|entry| entry.repaired).collect();
    let mut places = HashMap::default();
    let mut pending = if doubtful.is_empty() { Vec::new() } else { vec![(0, 0)] };
    while let Some((a, b)) = pending.pop() {
        places.extend(doubtful.contains(&b).then_some((b, a)));
        match (truth.node(a).kind, repaired.node(b).kind) {
            (left, right) if left != right => {}
            (NodeKind::Container(Container::Object), _) => {
                let members: (Vec<Id>, Vec<Id>) =
                    (truth.children(a).collect(), repaired.children(b).collect());
                pair_members(Sides { original: truth, repaired }, &members.0, &members.1, &mut pending);
            }
            _ => pending.extend(truth.children(a).zip(repaired.children(b))),
        }
    }
    places
}

impl Review {
    /// Adds what the original's wrapper knows: it may have been cut although its text looks whole.
    pub fn heed(&mut self, part: Option<&Part>) {
        let Some(part) = part.filter(|part| part.ending.is_abnormal()) else { return };
        let end = self.written.len();
        self.ends_in_comment = false;
        let closed_for_it = matches!(part.ending, Ending::Limit(_)) && part.role == Role::ParsedToolCall;
        if closed_for_it || matches!(part.ending, Ending::Clipped(_) | Ending::Cut | Ending::Unfinished) {
            self.cut.get_or_insert(end);
            self.verdict = self.verdict.max(ReviewVerdict::Incomplete);
        }
        self.notes.extend(part.ending.evidence().map(|message| Note {
            message,
            side: Side::A,
            span: Span::at(end),
        }));
    }

    /// Puts the value in doubt, if it needs no decision otherwise, right after those that do. Where the
    /// readings also differ elsewhere, as with a lost bracket, no one value stands for the choice.
    fn flag_doubt(&mut self) {
        let Some(Ambiguity { doubt, .. }) = &self.ambiguity else { return };
        let first = self.doubtful();
        let holds_doubt = |(_, value): &(usize, Traced)| {
            value.original().is_some_and(|span| span.covers(doubt.span) || span.overlaps(doubt.span))
        };
        let Some((index, value)) = self.values().enumerate().skip(first).find(holds_doubt) else { return };
        if self.fitting.differ_only_at(&value.pointer(usize::MAX)) {
            self.entries[first..=index].rotate_right(1);
            self.flags_doubt = true;
        }
    }

    /// Whether a reading must be chosen, since no flagged value stands for that choice.
    pub fn needs_reading(&self) -> bool {
        !self.flags_doubt && self.reading_count() > 0
    }

    /// How many of the first values belong to a flag.
    pub fn flagged(&self) -> usize {
        self.doubtful() + usize::from(self.flags_doubt)
    }

    pub(super) fn sides(&self) -> Sides<'_> {
        Sides { original: &self.original, repaired: &self.repaired }
    }

    pub(super) fn flag_table(&self) -> &Flags {
        self.flags.get_or_init(|| Flags::of(self))
    }

    /// The fitting readings that a person can choose from. If none is listed, that is the one taken.
    fn choosable(&self) -> Vec<usize> {
        match self.ambiguity.as_ref().filter(|_| self.invalid.is_none()) {
            None => Vec::new(),
            Some(ambiguity) if ambiguity.readings.is_empty() => {
                Some(self.taken).filter(|_| !self.flags_doubt).into_iter().collect()
            }
            Some(_) => {
                (0..self.fitting.fits.len()).filter(|&fit| self.fitting.fits[fit].json.is_some()).collect()
            }
        }
    }

    /// How many readings there are to choose from.
    pub fn reading_count(&self) -> usize {
        self.choosable().len()
    }

    /// The one that the values are traced to; past the last if it cannot be chosen.
    pub fn reading_taken(&self) -> usize {
        self.choosable().iter().position(|&fit| fit == self.taken).unwrap_or(usize::MAX)
    }

    /// The JSON of a reading, if there are several.
    pub fn reading_json(&self, index: usize) -> Option<&[u8]> {
        self.fitting.fits[*self.choosable().get(index)?].json.as_deref()
    }

    /// Whether the repair is one of the readings, and nothing else.
    pub fn is_a_reading(&self) -> bool {
        self.payload.is_some_and(|span| self.fitting.taken_by(span.of(&self.repaired.text)).is_some())
    }

    pub(super) fn under_reading(
        &self,
        [original, repaired]: [Text; 2],
        index: usize,
    ) -> Result<Self, TooLarge> {
        let fit = self.choosable().get(index).copied().unwrap_or(self.taken);
        let before = Original::read_as(original, self.fitting.clone(), fit)?;
        trace((original, before), (repaired, Repaired::read(repaired)?), &Contract::default(), None)
    }

    /// True if the repair can be used as it is: it is faithful, and keeps any contract.
    pub fn passes(&self) -> bool {
        self.verdict == ReviewVerdict::Faithful && self.breach.is_none()
    }

    /// What needs a decision comes first; within a status, text order.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Traced<'_>> {
        self.entries.iter().map(|&entry| Traced { review: self, entry })
    }

    /// The value at `index` of [`Self::values`], in constant time.
    pub fn get(&self, index: usize) -> Option<Traced<'_>> {
        self.entries.get(index).map(|&entry| Traced { review: self, entry })
    }

    pub fn count(&self, status: Status) -> usize {
        self.counts[status as usize]
    }

    /// How many values are extended or invented.
    pub fn made_up(&self) -> usize {
        self.count(Status::Extended) + self.count(Status::Invented)
    }

    /// The statuses that occur, worst first.
    pub fn counts(&self) -> impl Iterator<Item = (Status, usize)> + '_ {
        Status::ALL.into_iter().map(|status| (status, self.count(status))).filter(|&(_, count)| count > 0)
    }

    /// How many of the first values need a decision.
    pub fn doubtful(&self) -> usize {
        self.entries.partition_point(|entry| entry.status.needs_decision())
    }

    /// Given a truth: how many of the made-up values are right, and how many there are.
    pub fn right_guesses(&self) -> Option<(usize, usize)> {
        self.truth.as_ref()?;
        let guesses = self.values().take_while(|value| value.status().is_made_up());
        let right = guesses.filter(|value| value.is_right() == Some(true)).count();
        Some((right, self.made_up()))
    }
}

/// One leaf of either side, and what became of it.
#[derive(Clone, Copy)]
pub struct Traced<'r> {
    pub(super) review: &'r Review,
    pub(super) entry: Entry,
}

impl<'r> Traced<'r> {
    pub fn status(self) -> Status {
        self.entry.status
    }

    pub fn original(self) -> Option<Span> {
        self.entry.original.map(|id| self.review.edited.original_span(self.review.original.node(id).span))
    }

    pub fn repaired(self) -> Option<Span> {
        self.entry.repaired.map(|id| self.review.repaired.node(id).span)
    }

    /// True if the original holds the repair's value anywhere at all.
    pub(super) fn occurs_in_original(self) -> bool {
        let Review { original, repaired, original_prints, .. } = self.review;
        let prints = original_prints.get_or_init(|| original.prints.iter().copied().collect());
        self.entry.repaired.is_some_and(|id| prints.contains(&repaired.node(id).print))
    }

    /// The part of [`Self::repaired`] for which the original has nothing.
    pub fn made_up(self) -> Option<Span> {
        let Review { original, repaired, .. } = self.review;
        match self.status() {
            Status::Invented => self.repaired(),
            Status::Extended => {
                Some(leaf::extension(original, self.entry.original?, repaired, self.entry.repaired?))
            }
            _ => None,
        }
    }

    /// The pointer in the repair, or in the original for a value that is gone. One that is longer
    /// than `enough` bytes may lack its end. It is not safe to print.
    pub fn pointer(self, enough: usize) -> String {
        match self.entry.repaired {
            Some(id) => self.review.repaired.pointer(id, enough),
            None => self.original_pointer(enough).unwrap_or_default(),
        }
    }

    pub fn original_pointer(self, enough: usize) -> Option<String> {
        self.entry.original.map(|id| self.review.original.pointer(id, enough))
    }

    /// Given a truth, for a value of the repair that needs a decision: does the truth hold it there?
    pub fn is_right(self) -> Option<bool> {
        self.review.truth.as_ref().filter(|_| self.status().needs_decision())?;
        let repaired = self.repaired()?.of(&self.review.repaired.text);
        Some(self.true_value().is_some_and(|truth| crate::diff::same_value(truth, repaired)))
    }

    /// What the truth has in the place of a value that needs a decision, as written there.
    pub fn true_value(self) -> Option<&'r [u8]> {
        let (truth, places) = self.review.truth.as_ref()?;
        Some(truth.spelling(*places.get(&self.entry.repaired?)?))
    }
}
