//! Puts each reply through the user's own parser, and holds the result against the consumer's.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use serde::Serialize;

use super::record::PartPlace;
use super::{Progress, Record};
use crate::diff::{ValueRow, ValueTable, same_value};
use crate::json::strict;
use crate::report::{Analysis, Settings, UserOutcome, UserParser};
use crate::source::{Cancel, Span, visible};

/// One slow reply holds up the output, but so many after it are still tried.
const UNDER_WAY: usize = 1024;
const MESSAGE_LENGTH: usize = 200;

/// How the command's result stands to the consumer's. Of a turn's parts, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    SameValue,
    /// No value was compared.
    BothAccept,
    BothReject,
    /// It timed out, crashed or wrote too much.
    NoVerdict,
    NotStarted,
    OtherValue,
    OnlyCommandAccepts,
    OnlyCommandRejects,
}

impl Agreement {
    pub const ALL: [Self; 8] = [
        Self::SameValue,
        Self::BothAccept,
        Self::BothReject,
        Self::OnlyCommandRejects,
        Self::OnlyCommandAccepts,
        Self::OtherValue,
        Self::NoVerdict,
        Self::NotStarted,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::SameValue => "same-value",
            Self::BothAccept => "both-accept",
            Self::BothReject => "both-reject",
            Self::NoVerdict => "no-verdict",
            Self::NotStarted => "not-started",
            Self::OtherValue => "other-value",
            Self::OnlyCommandAccepts => "only-run-accepts",
            Self::OnlyCommandRejects => "only-run-rejects",
        }
    }

    pub fn is_disagreement(self) -> bool {
        self >= Self::OtherValue
    }

    pub fn is_undecided(self) -> bool {
        matches!(self, Self::NoVerdict | Self::NotStarted)
    }

    pub fn is_trouble(self) -> bool {
        self.is_disagreement() || self.is_undecided()
    }
}

impl Serialize for Agreement {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What came of one turn.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub outcome: Agreement,
    /// The command's own verdict, if it gave one.
    pub accepted: Option<bool>,
    /// Safe to print.
    pub message: Option<String>,
}

/// A judged part that waits for the command, with what the consumer made of it.
#[derive(Clone, Debug)]
pub struct Untried {
    text: Bytes,
    /// The consumer's words for a rejection; else the value that it returns, if that is known exactly.
    expected: Result<Option<Bytes>, String>,
    /// Set if its turn has other parts.
    pub(super) noun: Option<String>,
    pub(super) place: Option<Box<PartPlace>>,
}

impl Untried {
    pub(super) fn of(analysis: &Analysis, settings: &Settings) -> Self {
        let text = analysis.seen.bytes().clone();
        let outcome = analysis.consumer_input().run(settings.consumer_of(analysis));
        // A parser that changes a value, as Node rounds a long integer, returns what no text here spells.
        let is_changed = |value: &Bytes| {
            let is_payload = |payload: Bytes| strict::is_valid(&payload) && same_value(&payload, value);
            outcome.value_differs && analysis.layout().payload_bytes().is_none_or(is_payload)
        };
        let value = outcome.value.map(|span| text.slice_ref(span.of(&text)));
        let expected = match outcome.accepted {
            true => Ok(value.filter(|value| strict::is_valid(value) && !is_changed(value))),
            false => Err(shortened(outcome.message.as_deref().unwrap_or("no JSON was found"))),
        };
        Self { text, expected, noun: None, place: None }
    }

    fn run(&self, parser: &dyn UserParser) -> Trial {
        use Agreement::*;
        let (outcome, accepted, message) = match (parser.run(&self.text), &self.expected) {
            (Err(error), _) => (NotStarted, None, Some(shortened(&error.0))),
            (Ok(UserOutcome::Stopped(why)), _) => (NoVerdict, None, Some(shortened(&why))),
            (Ok(UserOutcome::Rejected { message, .. }), Err(_)) => {
                (BothReject, Some(false), Some(shortened(&message)))
            }
            (Ok(UserOutcome::Rejected { message, .. }), Ok(_)) => {
                (OnlyCommandRejects, Some(false), Some(format!("yours rejects it: {}", shortened(&message))))
            }
            (Ok(UserOutcome::Accepted(_)), Err(words)) => (
                OnlyCommandAccepts,
                Some(true),
                Some(format!("yours accepts it; the consumer says: {words}")),
            ),
            (Ok(UserOutcome::Accepted(printed)), Ok(Some(value))) if is_result(&printed, value) => {
                let difference = first_difference(value, &printed);
                (if difference.is_some() { OtherValue } else { SameValue }, Some(true), difference)
            }
            (Ok(UserOutcome::Accepted(_)), Ok(_)) => (BothAccept, Some(true), None),
        };
        let message = message.map(|words| {
            match self.noun.as_ref().filter(|_| outcome.is_trouble() && outcome != NotStarted) {
                Some(noun) => format!("the {noun}: {words}"),
                None => words,
            }
        });
        Trial { outcome, accepted, message }
    }
}

fn shortened(words: &str) -> String {
    visible::excerpt(words.as_bytes(), MESSAGE_LENGTH)
}

/// Whether a command printed what it parsed. In place of an object or an array, `true` or `3` is a status.
fn is_result(printed: &[u8], value: &[u8]) -> bool {
    let starts =
        |text: &[u8], marks: &[u8]| text.trim_ascii().first().is_some_and(|byte| marks.contains(byte));
    strict::is_valid(printed) && (starts(printed, b"{[\"n") || !starts(value, b"{["))
}

fn first_difference(value: &[u8], printed: &[u8]) -> Option<String> {
    if same_value(value, printed) {
        return None;
    }
    let whole = |text| (text, Span::new(0, <[u8]>::len(text)));
    let table = ValueTable::of(whole(value), whole(printed), usize::MAX, &Cancel::default()).ok()?;
    // Every parser reads a long decimal as the nearest float, and prints that in fewer digits.
    let is_same_float = |row: &ValueRow| {
        let float = |text: &[u8]| str::from_utf8(text).ok()?.parse::<f64>().ok();
        row.a.zip(row.b).map(|(a, b)| (a.of(value), b.of(printed))).is_some_and(|(a, b)| {
            a.iter().any(|byte| b".eE".contains(byte)) && float(a).is_some_and(|a| Some(a) == float(b))
        })
    };
    let row = table.rows.iter().find(|row| row.change.is_difference() && !is_same_float(row))?;
    let spelling =
        |span: Option<Span>, text| span.map_or("nothing".into(), |span| visible::excerpt(span.of(text), 60));
    let place = match row.pointer.as_str() {
        "" => String::new(),
        pointer => format!("at {} ", visible::excerpt(pointer.as_bytes(), 80)),
    };
    Some(format!(
        "{place}yours returns {}, and the consumer {}",
        spelling(row.b, printed),
        spelling(row.a, value)
    ))
}

fn try_record(mut record: Record, parser: &dyn UserParser) -> Record {
    let trials = std::mem::take(&mut record.untried).into_iter().map(|part| (part.run(parser), part.place));
    if let Some((trial, place)) =
        trials.reduce(|worst, next| if next.0.outcome > worst.0.outcome { next } else { worst })
    {
        // The record then opens on the part that they differ about.
        record.part = place.filter(|_| trial.outcome.is_trouble()).or(record.part);
        record.trial = Some(Box::new(trial));
    }
    record
}

/// Runs `jobs` commands at a time, and keeps the order. The threads only wait, so they are not rayon's.
pub fn run_all(
    batches: impl Iterator<Item = Vec<Record>> + Send + 'static,
    parser: &Arc<dyn UserParser>,
    jobs: usize,
    progress: Progress,
) -> impl Iterator<Item = Vec<Record>> + Send + 'static {
    let (places, results) = sync_channel::<Receiver<Record>>(UNDER_WAY);
    let (work, queue) = sync_channel::<(Record, SyncSender<Record>)>(0);
    let queue = Arc::new(Mutex::new(queue));
    for _ in 0..jobs {
        let (queue, parser, progress) = (Arc::clone(&queue), Arc::clone(parser), progress.clone());
        let next = move || queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
        std::thread::spawn(move || {
            for (record, result) in std::iter::from_fn(next) {
                let _ = result.send(try_record(record, &*parser));
                progress.count_tried();
            }
        });
    }
    std::thread::spawn(move || {
        batches.flatten().all(|record| {
            let (result, place) = sync_channel(1);
            places.send(place).is_ok() && work.send((record, result)).is_ok()
        })
    });
    results.into_iter().filter_map(|place| Some(vec![place.recv().ok()?]))
}
