//! A review in plain words, which the printed report and the screen share. All are safe to print.

use super::fitting::{Ambiguity, Fitting};
use super::original::{Document, Tally, abandoned_attempt};
use super::outline::NodeKind;
use super::{Note, Review, ReviewVerdict, Status, Text, Traced, leaf};
use crate::source::{BOM, Side, Span, char_start, counted, grouped, visible};

/// Values and pointers in a sentence are cut to this many characters.
const QUOTED: usize = 32;

/// Notes list this many readings.
const LISTED: usize = 6;

impl Ambiguity {
    pub fn next(&self) -> &'static str {
        match self.is_open {
            true => "Decide that value on the screen, or ask for the reply again.",
            false => {
                "Choose a reading on the screen, settle it with --schema or --keys, or ask for the reply again."
            }
        }
    }

    /// The telling part of a reading that can be chosen.
    pub fn reading(&self, index: usize) -> &str {
        self.readings.get(index).map_or("the likeliest; others may fit, but cannot be listed", String::as_str)
    }

    /// Each of the first readings after its label, and a count of the rest.
    pub fn lines(&self) -> impl Iterator<Item = (String, String)> + '_ {
        let listed = self.readings.iter().take(LISTED).enumerate();
        let rest = self.readings.len().checked_sub(LISTED).filter(|&rest| rest > 0);
        listed
            .map(|(index, json)| (format!("reading {}", index + 1), json.clone()))
            .chain(rest.map(|rest| ("readings".into(), format!("and {rest} more"))))
    }
}

impl Review {
    /// The answer, in one sentence.
    pub fn headline(&self) -> String {
        let first = self.flags().next();
        if let Some(Ambiguity { doubt, .. }) =
            self.ambiguity.as_ref().filter(|_| self.verdict == ReviewVerdict::Ambiguous)
        {
            return format!("The repair takes one of several readings: {}.", doubt.phrase);
        }
        if let Some(breach) = self.breach.as_ref().filter(|_| self.verdict == ReviewVerdict::Faithful) {
            return format!("The repair changes only the syntax, but breaks the contract: {breach}.");
        }
        match (self.verdict, first) {
            (ReviewVerdict::Invalid, _) if self.repaired.text.trim_ascii().is_empty() => {
                "The repair is empty.".into()
            }
            (ReviewVerdict::Invalid, _) => {
                let expected = self.invalid.map_or("a value", |stop| stop.expected.words());
                format!("The repair is not JSON: expected {expected}.")
            }
            (ReviewVerdict::Unfaithful, Some(worst)) => {
                format!("The repair {}: {}.", self.deeds(), worst.sentence())
            }
            (ReviewVerdict::Incomplete, _) if self.is_only_limited() => {
                "A limit was met, so the original may hold more than the repair shows.".into()
            }
            (ReviewVerdict::Incomplete, _) if self.ends_in_comment => {
                "The original's closing bracket stands in a comment, which may hide more values.".into()
            }
            (ReviewVerdict::Incomplete, Some(last)) => {
                format!("The original is cut off: {}.", last.sentence())
            }
            (ReviewVerdict::Incomplete, None) if self.cut.is_some() => match self.asides.cut_key {
                Some(key) => {
                    format!("The original is cut off at the key {}, before its value.", self.quote(key))
                }
                _ => "The original is cut off: nothing was made up, but more may have followed.".into(),
            },
            (ReviewVerdict::Incomplete, None) => format!(
                "The original leaves something out ({}), and the repair does not show it.",
                self.quote(self.asides.omissions.first)
            ),
            _ => match self.values().len() {
                1 => "The repair is faithful: its one value comes from the original.".into(),
                2 => "The repair is faithful: both values come from the original.".into(),
                count => {
                    format!("The repair is faithful: all {} values come from the original.", grouped(count))
                }
            },
        }
    }

    /// What happened where [`Self::cut`] is.
    pub fn cut_words(&self) -> &'static str {
        if self.ends_in_comment { "ended by a comment" } else { "cut off" }
    }

    fn is_only_limited(&self) -> bool {
        self.limits.hiding_a_fault().is_some() && self.cut.is_none() && self.asides.omissions.count == 0
    }

    /// Whether a parser may get something else from a faithful repair than the writer meant.
    pub fn may_mislead(&self) -> bool {
        self.asides.escapes.count + self.asides.unclear_comments.count > 0
            || self.repaired.has_duplicates.is_some()
            || self.wraps_broken_reply
    }

    pub fn next(&self) -> &'static str {
        match self.verdict {
            ReviewVerdict::Faithful if self.breach.is_some() => {
                "Ask for the reply again; a repair cannot make it keep the contract."
            }
            ReviewVerdict::Faithful if self.wraps_broken_reply => {
                "A reply inside this wrapper is still broken. Add --unwrap to repair that."
            }
            ReviewVerdict::Faithful if self.asides.unclear_comments.count > 0 => {
                "Read the comment in the notes first: it may stand for items that were left out."
            }
            ReviewVerdict::Faithful if self.asides.escapes.count > 0 => {
                "Check the backslashes before you use it. Double each one that is meant literally."
            }
            ReviewVerdict::Faithful if self.repaired.has_duplicates.is_some() => {
                "A key stands twice. Decide which value is meant before you use it."
            }
            ReviewVerdict::Faithful
                if self.is_weighed || self.asides.guesses.count + self.asides.bare_texts.count > 0 =>
            {
                "Check the places in the notes first: there, the likeliest reading was taken."
            }
            ReviewVerdict::Faithful => "Use it. Only the syntax changed.",
            ReviewVerdict::Ambiguous => self.ambiguity.as_ref().map_or("", Ambiguity::next),
            ReviewVerdict::Incomplete if self.is_only_limited() => {
                "Read the original yourself before you use it."
            }
            ReviewVerdict::Incomplete | ReviewVerdict::Unfaithful if self.ends_in_comment => {
                "Read the original's last comment first: where it was meant to end is not known."
            }
            ReviewVerdict::Incomplete if self.cut.is_some() => {
                "Ask for the reply again. Use this only if a part of the data will do."
            }
            ReviewVerdict::Incomplete => {
                "Ask again for the whole value; the omitted items cannot be recovered."
            }
            ReviewVerdict::Unfaithful if self.documents > 1 && self.made_up() == 0 => {
                "Do not use it. Split the original's documents, or ask for exactly one."
            }
            ReviewVerdict::Unfaithful if self.made_up() > 0 && self.cut.is_some() => {
                "Do not use it. Ask for the reply again; what was cut cannot be repaired."
            }
            ReviewVerdict::Unfaithful => {
                "Do not use it as it is. Check each flagged value against its source."
            }
            ReviewVerdict::Invalid => "Do not use it. Try `fencescope repair` on the original.",
        }
    }

    /// `2 invented, 1 dropped, 7 kept`.
    pub fn summary(&self) -> String {
        let counts = self.counts().map(|(status, count)| format!("{} {status}", grouped(count)));
        counts.collect::<Vec<_>>().join(", ")
    }

    /// `made up 2 values and dropped 1`.
    fn deeds(&self) -> String {
        let others = [Status::Dropped, Status::Altered, Status::Moved]
            .map(|status| (status.name(), self.count(status)));
        let done = [("made up", self.made_up())].into_iter().chain(others).filter(|&(_, count)| count > 0);
        let amount = |index, count| if index == 0 { counted(count, "value") } else { grouped(count) };
        let mut deeds: Vec<String> = done
            .enumerate()
            .map(|(index, (verb, count))| format!("{verb} {}", amount(index, count)))
            .collect();
        let last = deeds.pop().unwrap_or_default();
        if deeds.is_empty() { last } else { format!("{} and {last}", deeds.join(", ")) }
    }

    fn quote(&self, span: Span) -> String {
        visible::excerpt(self.edited.original_span(span).of(&self.written), QUOTED)
    }
}

impl Traced<'_> {
    /// Its pointer, shortened, or `the root`.
    pub fn place(self) -> String {
        place(&self.pointer(4 * QUOTED * 2))
    }

    /// What happened, as a phrase: `"d became "down"`.
    pub fn story(self) -> String {
        let (before, after) = self.excerpts();
        let is_remnant =
            self.entry.original.is_some_and(|id| self.review.original.node(id).kind == NodeKind::Remnant);
        match self.status() {
            Status::Altered => self.misread_escape().unwrap_or_else(|| format!("{before} became {after}")),
            Status::Extended | Status::Normalized => format!("{before} became {after}"),
            Status::Invented if self.occurs_in_original() => {
                format!("{after} is in the original, but not in this place")
            }
            Status::Invented => format!("{after} is not in the original"),
            Status::Dropped if is_remnant => format!("the text {before} is gone"),
            Status::Dropped => format!("{before} is gone"),
            Status::Moved => {
                format!(
                    "{after} was at {}",
                    place(&self.original_pointer(4 * QUOTED * 2).unwrap_or_default())
                )
            }
            Status::Unfinished if self.repaired().is_none() => format!("only {before} had begun"),
            Status::Unfinished if matches!(&*after, "true" | "false" | "null") => {
                format!("{before} can only be {after}")
            }
            Status::Unfinished => format!("{after} may have gone on"),
            Status::Kept => after,
        }
    }

    /// Where the two sides part, as an offset in each as it was written.
    fn partings(self) -> [usize; 2] {
        let Review { original, repaired, edited, .. } = self.review;
        match (self.status(), self.entry.original.zip(self.entry.repaired)) {
            (Status::Extended | Status::Altered | Status::Unfinished, Some((a, b))) => {
                let [in_edited, in_repair] = leaf::parting(original, a, repaired, b);
                [edited.original_span(Span::sized(original.node(a).span.start, in_edited)).len(), in_repair]
            }
            _ => [0; 2],
        }
    }

    /// The two sides may be spelled alike and still differ: `\times` is a word in one, and a tab and
    /// `imes` in the other.
    fn misread_escape(self) -> Option<String> {
        let [in_original, in_repair] = self.partings();
        let before = self.original()?.of(&self.review.written).get(in_original..)?;
        let after = self.repaired()?.of(&self.review.repaired.text).get(in_repair..)?;
        let is_alike =
            matches!(after, [b'\\', b'b' | b'f' | b'n' | b'r' | b't', ..]) && before.starts_with(&after[..2]);
        is_alike.then(|| {
            format!("{}, though its backslash is meant literally", escape_words(after, Span::new(0, 2)))
        })
    }

    /// Both sides, from a little before where they part if they are long.
    pub(super) fn excerpts(self) -> (String, String) {
        let (repaired, partings) = (&self.review.repaired, self.partings());
        let excerpt = |span: Option<Span>, text: &[u8], parting: usize| {
            let value = span.unwrap_or_default().of(text);
            let parting = parting.min(value.len());
            match parting > QUOTED - 8 {
                true => format!(
                    "…{}",
                    visible::excerpt(&value[char_start(value, parting - QUOTED / 2)..], QUOTED)
                ),
                false => visible::excerpt(value, QUOTED),
            }
        };
        (
            excerpt(self.original(), &self.review.written, partings[0]),
            excerpt(self.repaired(), &repaired.text, partings[1]),
        )
    }
}

fn place(pointer: &str) -> String {
    if pointer.is_empty() { "the root".into() } else { visible::excerpt(pointer.as_bytes(), 2 * QUOTED) }
}

/// `\times is read as a tab and "imes"`.
fn escape_words(text: &[u8], escape: Span) -> String {
    let meaning = match escape.of(text) {
        b"\\b" => "a backspace",
        b"\\f" => "a form feed",
        b"\\r" => "a carriage return",
        b"\\t" => "a tab",
        _ => "a newline",
    };
    let letters =
        text[escape.end..].iter().take_while(|byte| byte.is_ascii_alphabetic()).take(QUOTED).count();
    let word = visible::line(&text[escape.start..escape.end + letters]);
    format!(
        "{word} is read as {meaning}{}",
        match letters {
            0 => String::new(),
            _ => format!(" and \"{}\"", visible::line(Span::sized(escape.end, letters).of(text))),
        }
    )
}

/// How the reading was chosen, or which others fit.
pub(super) fn reading_notes(review: &Review, original: Text, fitting: &Fitting, taken: usize) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut note = |span, message: String| notes.push(Note { message, side: Side::A, span });
    if let Some(ambiguity) = &review.ambiguity {
        note(ambiguity.doubt.span, ambiguity.doubt.phrase.into());
        ambiguity.lines().for_each(|(label, json)| note(ambiguity.doubt.span, format!("{label}: {json}")));
    }
    if let Some(doubt) = fitting.doubt.filter(|_| fitting.ruled_out > 0) {
        note(doubt.span, format!("the contract rules out {}", counted(fitting.ruled_out, "other reading")));
    }
    if let Some(attempt) = abandoned_attempt(original.layout) {
        note(attempt, "a first attempt breaks off, and the second one repeats all of it".into());
    }
    let slips = fitting.fits[taken].reading.slips.iter();
    let (escapes, others): (Vec<_>, Vec<_>) = slips.partition(|slip| slip.is_about_escape());
    for sort in [others, escapes] {
        let Some(first) = sort.first() else { continue };
        let more = sort.iter().map(|slip| 1 + slip.repeats).sum::<usize>() - 1;
        let more = if more > 0 { format!(" (and {} more)", grouped(more)) } else { String::new() };
        let culprit = match first.phrase.starts_with("is ") {
            true => format!("{} ", visible::excerpt(first.span.of(&review.written), QUOTED)),
            false => String::new(),
        };
        note(first.span, format!("as read here, {culprit}{}{more}", first.phrase));
    }
    notes
}

pub(super) fn notes(review: &Review, original: Text, repaired: Text, documents: &[Document]) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut note = |side, span, message: String| {
        let span = if side == Side::A { review.edited.original_span(span) } else { span };
        notes.push(Note { message, side, span });
    };
    if let Some(fence) = repaired.layout.payload_fence() {
        note(Side::B, fence.span, "the repair is fenced, so it does not parse as it stands".into());
    }
    if repaired.bytes.starts_with(BOM) {
        note(Side::B, Span::sized(0, BOM.len()), "the repair starts with a byte order mark".into());
    }
    if let Some(object) = review.repaired.has_duplicates {
        let message = "this object of the repair has a key twice, and most parsers keep only the last";
        note(Side::B, review.repaired.node(object).span, message.into());
    }
    match documents {
        [] => match original.layout.passed_over {
            Some((span, reason)) => {
                note(Side::A, span, format!("the JSON in the original {}", reason.phrase()))
            }
            None => note(Side::A, Span::at(0), "the original holds no JSON".into()),
        },
        [_] => {}
        [_, second, ..] => {
            let message = format!("the original holds {}", counted(documents.len(), "document"));
            note(Side::A, review.original.node(second.root).span, message);
        }
    }
    let asides = review.asides;
    let escape = escape_words(&review.original.text, asides.escapes.first)
        + ", but its backslash may be meant literally";
    for (Tally { count, first }, message) in [
        (asides.escapes, escape.as_str()),
        (asides.omissions, "the original marks an omission"),
        (asides.unclear_comments, "a comment stands where an item could, and may mark an omission"),
        (
            asides.guesses,
            "a quote or bracket of the original is out of place, and is read in the likeliest way",
        ),
        (asides.bare_texts, "a value without quotes in the original is read as a string"),
        (asides.comments, "a comment of the original does not count as data"),
        (asides.prose, "a line of text outside the original's JSON does not count as data"),
    ] {
        match count {
            0 => {}
            1 => note(Side::A, first, message.into()),
            _ => note(Side::A, first, format!("{message} (and {} more)", grouped(count - 1))),
        }
    }

    notes
}
