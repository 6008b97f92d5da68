use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::{Agreement, Period, Record, SurveyFile};
use crate::consumer::Consumer;
use crate::finding::Kind;
use crate::report::{Judgement, Severity, Status};
use crate::shape::Shape;
use crate::source::{counted, grouped};
use crate::transcript::Fields;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Accepted and rejected. What is unreadable is no transcript.
    pub total: usize,
    pub accepted: usize,
    pub rejected: usize,
    pub at_risk: usize,
    pub value_differs: usize,
    pub schema_failures: usize,
    pub shapes: BTreeMap<Shape, usize>,
}

impl Counts {
    fn add(&mut self, judgement: &Judgement) {
        self.total += 1;
        self.accepted += usize::from(judgement.status != Status::Rejected);
        self.rejected += usize::from(judgement.status == Status::Rejected);
        self.at_risk += usize::from(judgement.at_risk);
        self.value_differs += usize::from(judgement.value_differs);
        self.schema_failures += usize::from(judgement.schema_error.is_some());
        judgement.shape.into_iter().for_each(|shape| *self.shapes.entry(shape).or_default() += 1);
    }

    pub fn merge(&mut self, other: &Self) {
        self.total += other.total;
        self.accepted += other.accepted;
        self.rejected += other.rejected;
        self.at_risk += other.at_risk;
        self.value_differs += other.value_differs;
        self.schema_failures += other.schema_failures;
        for (&shape, count) in &other.shapes {
            *self.shapes.entry(shape).or_default() += count;
        }
    }

    /// The shapes, commonest first.
    pub fn ranked_shapes(&self) -> Vec<(Shape, usize)> {
        let mut shapes: Vec<(Shape, usize)> =
            self.shapes.iter().map(|(&shape, &count)| (shape, count)).collect();
        shapes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        shapes
    }
}

/// `12.5%`. Only none is 0% and only all is 100%.
pub fn share(count: usize, total: usize) -> String {
    match (count * 2000 + total) / (2 * total.max(1)) {
        _ if count == 0 => "0%".into(),
        _ if count == total => "100%".into(),
        0 => "<0.1%".into(),
        tenths => format!("{}.{}%", tenths.min(999) / 10, tenths.min(999) % 10),
    }
}

/// How often something happened, and where first.
#[derive(Clone, Debug)]
pub struct Listed {
    pub count: usize,
    pub first: Record,
}

/// The counts of a survey. Its size depends on the hours covered, not on the number of records.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub all: Counts,
    pub unreadable: usize,
    /// The model's turns that nothing asked to be JSON.
    pub prose: usize,
    /// Turns with something to remark on that is no rejection, by its label; and the first of them.
    pub oddities: BTreeMap<&'static str, usize>,
    pub odd_places: Vec<Record>,
    /// Transcripts with no time.
    pub undated: usize,
    /// The first unreadable places, and the first that fail the schema.
    pub unreadable_places: Vec<Record>,
    pub schema_places: Vec<Record>,
    /// The fields that were read, as far as files differ in them.
    pub fields: Vec<Fields>,
    /// What came of the user's parser, and the first places of each outcome that is trouble.
    pub trials: BTreeMap<Agreement, (usize, Vec<Record>)>,
    causes: BTreeMap<&'static str, Listed>,
    hours: BTreeMap<i64, Counts>,
    list_length: usize,
    /// Its fields have been noted.
    last_file: Option<Arc<SurveyFile>>,
}

impl Tally {
    /// Lists of places stop at `list_length` entries.
    pub fn new(list_length: usize) -> Self {
        Self { list_length, ..Self::default() }
    }

    pub fn add(&mut self, record: &Record) {
        let limit = self.list_length;
        let list = |places: &mut Vec<Record>| places.extend((places.len() < limit).then(|| record.clone()));
        let Ok(judgement) = &record.outcome else {
            self.unreadable += 1;
            return list(&mut self.unreadable_places);
        };
        if let Some(trial) = &record.trial {
            let (count, places) = self.trials.entry(trial.outcome).or_default();
            *count += 1;
            if trial.outcome.is_trouble() {
                list(places);
            }
        }
        if let Some(oddity) = record.oddity {
            *self.oddities.entry(oddity.label).or_default() += 1;
            list(&mut self.odd_places);
        }
        match judgement.status {
            Status::Prose => return self.prose += usize::from(record.oddity.is_none()),
            Status::Unjudged => return,
            _ => self.all.add(judgement),
        }
        if judgement.schema_error.is_some() {
            list(&mut self.schema_places);
        }
        if let Some(cause) = &record.cause {
            self.causes
                .entry(cause.name)
                .or_insert_with(|| Listed { count: 0, first: record.clone() })
                .count += 1;
        }
        match record.time {
            Some(time) => self.hours.entry(Period::Hour.start(time)).or_default().add(judgement),
            None => self.undated += 1,
        }
        if self.last_file.as_ref().is_none_or(|last| !Arc::ptr_eq(last, &record.file)) {
            self.last_file = Some(Arc::clone(&record.file));
            let is_new = |fields: &Fields| self.fields.len() < 8 && !self.fields.contains(fields);
            let new = record.file.fields.clone().filter(is_new);
            self.fields.extend(new);
        }
    }

    /// The causes of rejections, commonest first.
    pub fn causes(&self) -> Vec<(&'static str, &Listed)> {
        let mut causes: Vec<(&'static str, &Listed)> =
            self.causes.iter().map(|(&kind, listed)| (kind, listed)).collect();
        causes.sort_by_key(|(_, listed)| std::cmp::Reverse(listed.count));
        causes
    }

    /// The periods that have any transcript, by their start.
    pub fn periods(&self, period: Period) -> BTreeMap<i64, Counts> {
        let mut periods: BTreeMap<i64, Counts> = BTreeMap::new();
        for (&hour, counts) in &self.hours {
            periods.entry(period.start(hour)).or_default().merge(counts);
        }
        periods
    }

    /// The starts of the first and the last hour.
    pub fn extent(&self) -> Option<(i64, i64)> {
        Some((*self.hours.first_key_value()?.0, *self.hours.last_key_value()?.0))
    }

    /// How many replies had one of these outcomes with the user's parser.
    pub fn tried(&self, is_wanted: impl Fn(Agreement) -> bool) -> usize {
        self.trials.iter().filter(|(outcome, _)| is_wanted(**outcome)).map(|(_, (count, _))| count).sum()
    }

    /// The answer: how the user's parser stands to the consumer, if it was run, and the consumer's verdicts.
    pub fn headline(&self, consumer: Consumer) -> String {
        let own = self.trial_sentence(consumer).map(|sentence| sentence + " ");
        own.unwrap_or_default() + &self.consumer_sentence(consumer)
    }

    fn trial_sentence(&self, consumer: Consumer) -> Option<String> {
        let all = Some(self.tried(|_| true)).filter(|&all| all > 0)?;
        let (undecided, differing) =
            (self.tried(Agreement::is_undecided), self.tried(Agreement::is_disagreement));
        let ways = [
            (Agreement::OnlyCommandRejects, "it alone rejects"),
            (Agreement::OnlyCommandAccepts, "it alone accepts"),
            (Agreement::OtherValue, "it returns another value for"),
        ];
        let ways = ways
            .iter()
            .filter_map(|(outcome, words)| Some(format!("{words} {}", grouped(self.trials.get(outcome)?.0))));
        let rest = match undecided {
            0 => String::new(),
            count => format!("; it gave no verdict on {}", grouped(count)),
        };
        let of_all = |count| format!("{} of {}", grouped(count), grouped(all));
        Some(match differing {
            _ if undecided == all => format!("Your parser gave no verdict on {}.", of_all(all)),
            0 => format!("Your parser agrees with {consumer} on {}{rest}.", of_all(all - undecided)),
            _ => format!(
                "Your parser disagrees with {consumer} on {}: {}{rest}.",
                of_all(differing),
                ways.collect::<Vec<_>>().join(", ")
            ),
        })
    }

    fn trial_next(&self) -> Option<&'static str> {
        let (&worst, (count, _)) = self.trials.last_key_value()?;
        let rejects_all = || {
            *count > 1 && self.trials.keys().all(|&other| other == worst || other == Agreement::BothReject)
        };
        Some(match worst {
            Agreement::OnlyCommandRejects if rejects_all() => {
                "It rejects every reply. Check that it reads standard input and exits 0 to accept."
            }
            Agreement::OnlyCommandRejects => {
                "Read why it rejects those; a change from that consumer to yours would lose them."
            }
            Agreement::OnlyCommandAccepts => {
                "Check what it returns for those: to accept a reply is not to read it rightly."
            }
            Agreement::OtherValue => "Decide which value is right where the two differ.",
            Agreement::NotStarted => "Correct the command of --run.",
            Agreement::NoVerdict => "Run it by hand on one of those; for a slow parser, raise --timeout.",
            _ => return None,
        })
    }

    fn consumer_sentence(&self, consumer: Consumer) -> String {
        let Counts { total, rejected, at_risk, schema_failures, value_differs, .. } = self.all;
        let all = counted(total, "transcript");
        let verdict = match rejected {
            _ if total == 0 && self.prose + self.oddities.len() > 0 => {
                "No turn is a tool call or should be JSON".into()
            }
            _ if total == 0 => "No transcripts were read".into(),
            0 => format!("{consumer} accepts {}{all}", if total == 1 { "" } else { "all " }),
            _ => format!("{consumer} rejects {} of {all}", grouped(rejected)),
        };
        let more = [
            (schema_failures, "against the schema"),
            (value_differs, "misread"),
            (at_risk, "at risk"),
            (self.unreadable, "unreadable"),
            (self.prose, "in prose, not judged"),
        ];
        let more = more
            .into_iter()
            .chain(self.oddities.iter().map(|(&label, &count)| (count, label)))
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("; {} {what}", grouped(count)));
        format!("{verdict}{}.", more.collect::<String>())
    }

    /// The next move, for the commonest trouble.
    pub fn next(&self) -> Option<&str> {
        let commonest = self.causes().first().and_then(|(_, listed)| listed.first.cause.as_ref());
        match commonest {
            _ if let Some(next) = self.trial_next() => Some(next),
            Some(cause) => Some(&cause.next),
            None if self.all.schema_failures > 0 => {
                Some("Compare the failing payloads with what the prompt asks for.")
            }
            None if self.all.at_risk > 0 => Some(Kind::StrayBrace.next()),
            None => Some(self.odd_places.first()?.oddity?.next),
        }
    }

    /// A ✓ says that everything was read and nothing is wrong.
    pub fn severity(&self) -> Severity {
        match self.all.value_differs + self.unreadable + self.oddities.len() {
            _ if !self.is_clean() => Severity::Broken,
            0 if self.all.total + self.prose > 0 => Severity::Fine,
            _ => Severity::Wary,
        }
    }

    pub fn is_clean(&self) -> bool {
        self.all.rejected + self.all.schema_failures + self.tried(Agreement::is_trouble) == 0
    }
}
