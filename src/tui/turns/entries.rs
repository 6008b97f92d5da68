//! Everything that the Turns tab can list, in order. It is made once, off the drawing thread.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::diff::Change;
use crate::report::{Answer, FileReport, Repair, Runs, Severity, Status};
use crate::source::Side;
use crate::transcript::{Part, Unread};
use crate::tui::inspector::Files;
use crate::tui::job::Job;
use crate::tui::keymap::Field;
use crate::tui::widgets::filter;

/// A key steps through these first, and then through any others by the alphabet.
const FIRST_STATUSES: [&str; 7] = ["rejected", "contract", "unread", "changed", "broken", "error", "differs"];

/// What one side has in a row. Each holds an index: of its file's parts or unread places, or of
/// the runs' settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Part(usize),
    Unread(usize),
    Setting(usize),
}

#[derive(Clone, Default)]
pub struct Entry {
    pub items: [Option<Item>; 2],
    pub severities: [Option<Severity>; 2],
    /// The runs really differ here.
    pub differs: bool,
    /// It has two parts whose bytes differ, if only in spelling, ids or times.
    pub is_unequal: bool,
    /// Where two parts that differ stop being equal, in their texts.
    pub parting: Option<usize>,
    /// Of two runs, the aligned turn that it belongs to.
    pub run_row: Option<usize>,
}

impl Entry {
    pub fn part(&self, side: Side) -> Option<usize> {
        match self.items[side.index()]? {
            Item::Part(index) => Some(index),
            _ => None,
        }
    }

    pub fn is_fault(&self) -> bool {
        self.severities.iter().any(|&severity| severity > Some(Severity::Fine))
    }

    /// The first side that has something here.
    pub fn first(&self) -> Option<(Side, Item)> {
        Side::BOTH.into_iter().find_map(|side| Some((side, self.items[side.index()]?)))
    }
}

pub struct Entries {
    pub files: Files,
    pub all: Vec<Entry>,
    /// For each entry, the lowercase words that a filter is matched against.
    pub words: Vec<Box<str>>,
    pub unread: [Vec<Unread>; 2],
    /// The entries that differ.
    pub differences: Vec<usize>,
    /// The entry that the answer is about.
    pub lead: usize,
    /// The entry whose texts are [`Files::leads`], unless it is shown in another way.
    pub of_leads: Option<usize>,
    /// Of the whole files, for the tab's headline.
    answer: Arc<OnceLock<Answer>>,
}

impl Entries {
    pub fn of(files: Files) -> Self {
        let unread = [0, 1].map(|side| {
            let places = files.reports.get(side).into_iter().flat_map(|report| report.file.unread());
            let mut places: Vec<Unread> = places.cloned().collect();
            places.sort_by_key(|place| place.span.start);
            places
        });
        let mut all = files.runs().map_or_else(|| by_index(&files), |runs| aligned(&files, runs));
        for &side in files.sides() {
            all = with_unread(all, side, files.report(side), &unread[side.index()]);
        }
        let mut entries = Self {
            differences: (0..all.len()).filter(|&index| all[index].differs).collect(),
            words: Vec::new(),
            lead: 0,
            of_leads: None,
            answer: Arc::default(),
            files,
            all,
            unread,
        };
        entries.find_lead();
        if entries.has_tab() {
            // Explaining a pair may take a while, and the list need not wait for that.
            let (files, answer) = (entries.files.clone(), Arc::clone(&entries.answer));
            let mut job = Job::start(files.size(), move || {
                let found = files.repair().map(Repair::answer).or_else(|| files.answer().ok().cloned());
                found.map(|found| answer.set(found))
            });
            // A list that is replaced at every new turn must not flicker.
            if entries.files.report(Side::A).file.is_followed {
                job.wait(Duration::MAX);
            }
            entries.mark_suspect();
            entries.words = entries.all.iter().map(|entry| entries.words_of(entry)).collect();
        }
        entries
    }

    pub fn has_tab(&self) -> bool {
        self.all.len() > 1 || self.files.runs().is_some() || self.files.report(Side::A).file.is_followed
    }

    /// `None` while it is being worked out, and if there is no tab.
    pub fn answer(&self) -> Option<&Answer> {
        self.answer.get()
    }

    /// False where one text is what the user asked about: a lone reply, a document, `--part`, a review.
    pub fn opens_on_tab(&self) -> bool {
        let report = self.files.report(Side::A);
        let has_many = match &self.files.pair {
            Some(pair) => pair.runs.is_some() && self.files.review.is_none(),
            None if report.file.is_followed => true,
            None => report.file.has_turns() && report.parts().len() != 1 && report.chosen.is_none(),
        };
        self.has_tab() && has_many
    }

    pub fn part(&self, entry: &Entry, side: Side) -> Option<&Part> {
        self.files.report(side).parts().get(entry.part(side)?)
    }

    pub fn of_part(&self, side: Side, part: usize) -> Option<usize> {
        self.all.iter().position(|entry| entry.part(side) == Some(part))
    }

    /// The entry with a part that gives the pasted error.
    pub fn of_error(&self) -> Option<usize> {
        self.files.settings().error.as_ref()?;
        self.files.sides().iter().find_map(|&side| {
            let inspection = self.files.report(side).inspection();
            inspection.error_match()?.outcome.as_ref()?;
            self.of_part(side, inspection.analysis.part_index?)
        })
    }

    fn find_lead(&mut self) {
        let (files, leads) = (&self.files, self.files.leads());
        let lead_part = |side: Side| leads.get(side.index())?.analysis.part_index;
        let is_of_leads = |entry: &Entry| {
            matches!(entry.first(), Some((_, Item::Part(_))))
                && Side::BOTH
                    .iter()
                    .all(|&side| entry.part(side).is_none_or(|own| Some(own) == lead_part(side)))
        };
        let of_leads = self.all.iter().position(is_of_leads);
        let first_with =
            |severity| self.all.iter().position(|entry| entry.severities.contains(&Some(severity)));
        let fault = first_with(Severity::Broken).or_else(|| first_with(Severity::Wary));
        let runs = files.runs().filter(|_| files.repair().is_none());
        let lead = match runs {
            Some(runs) if runs.failure.is_some() || runs.differences().next().is_some() => {
                runs.focus().and_then(|focus| {
                    self.all.iter().position(|entry| Side::BOTH.map(|side| entry.part(side)) == focus.parts)
                })
            }
            Some(_) => fault,
            None if files.pair.is_some() || files.report(Side::A).chosen.is_some() => of_leads,
            None => of_leads
                .filter(|&index| fault.is_none() || !leads[0].passes() && self.all[index].is_fault())
                .or(fault),
        };
        let lead = self.of_error().or(lead).unwrap_or(0);
        let of_leads = of_leads.filter(|_| runs.is_none());
        (self.lead, self.of_leads) = (lead, of_leads);
    }

    /// A part may pass and still be what the answer warns of, as one with a repeated key is.
    fn mark_suspect(&mut self) {
        if let (Some(index), [lead]) = (self.of_leads, self.files.leads()) {
            let severity = &mut self.all[index].severities[0];
            *severity = severity.map(|own| own.max(lead.answer().severity.min(Severity::Wary)));
        }
    }

    /// A word for how a part stands; empty if it is not judged and nothing is odd.
    pub fn status(&self, side: Side, index: usize) -> &'static str {
        let report = self.files.report(side);
        let (part, judgement) = (&report.parts()[index], &report.judgements()[index]);
        match judgement.status {
            status if status.fails() => status.name(),
            _ if part.changed_from.is_some() => "changed",
            _ if judgement.is_broken => "broken",
            _ if part.api_error().is_some() => "error",
            Status::Unjudged => "",
            status => status.name(),
        }
    }

    /// What a filter can ask of an entry.
    fn fields<'a>(&'a self, entry: &Entry) -> Vec<(Field, &'a str)> {
        let mut fields = Vec::from_iter(entry.differs.then_some((Field::Status, "differs")));
        for side in Side::BOTH {
            if let Some(Item::Unread(_)) = entry.items[side.index()] {
                fields.push((Field::Status, "unread"));
            }
            if let Some((index, part)) = entry.part(side).zip(self.part(entry, side)) {
                let status = self.files.report(side).judgements()[index].status.name();
                let statuses = [status, self.status(side, index)].into_iter().filter(|name| !name.is_empty());
                fields.extend(statuses.map(|name| (Field::Status, name)));
                fields.push((Field::Speaker, part.speaker.name()));
                fields.extend(part.tool.as_deref().map(|tool| (Field::Tool, tool)));
            }
        }
        fields.sort_unstable();
        fields.dedup();
        fields
    }

    /// The values that a field has in some entries, in the order that a key steps through them.
    pub fn values_among(&self, entries: &[usize], wanted: Field) -> Vec<String> {
        let fields = entries.iter().flat_map(|&index| self.fields(&self.all[index]));
        let values: BTreeSet<&str> =
            fields.filter(|(field, _)| *field == wanted).map(|(_, value)| value).collect();
        let values: BTreeSet<String> = values.into_iter().map(filter_word).collect();
        let first: &[&str] = match wanted {
            Field::Status => &FIRST_STATUSES,
            Field::Speaker => &["model", "tool", "user"],
            Field::Tool => &[],
        };
        let mut values = Vec::from_iter(values);
        values.sort_by_key(|value| first.iter().position(|first| first == value).unwrap_or(first.len()));
        values
    }

    /// Its fields, its turn and its texts.
    fn words_of(&self, entry: &Entry) -> Box<str> {
        let fields = self.fields(entry).into_iter();
        let mut words: String =
            fields.map(|(field, value)| filter::field(field.name(), &filter_word(value))).collect();
        for side in Side::BOTH {
            match (entry.items[side.index()], self.part(entry, side), self.files.runs()) {
                (_, Some(part), _) => {
                    words += &filter::field("turn", &part.turn.to_string());
                    if side == Side::A || entry.is_unequal || entry.part(Side::A).is_none() {
                        words += &String::from_utf8_lossy(part.text());
                    }
                }
                (Some(Item::Unread(index)), ..) => words += &self.unread[side.index()][index].reason,
                (Some(Item::Setting(index)), _, Some(runs)) => {
                    words += &format!("request {} ", runs.settings[index].words(side))
                }
                _ => {}
            }
        }
        words.to_lowercase().into()
    }
}

fn filter_word(name: &str) -> String {
    name.to_lowercase().replace(' ', "_")
}

fn of_parts(files: &Files, parts: [Option<usize>; 2]) -> Entry {
    let severities = Side::BOTH.map(|side| files.report(side).severity_of(parts[side.index()]?));
    let [a, b] = Side::BOTH.map(|side| Some(files.report(side).parts()[parts[side.index()]?].text()));
    let is_unequal = a.zip(b).is_some_and(|(a, b)| a != b);
    Entry { items: parts.map(|part| part.map(Item::Part)), severities, is_unequal, ..Entry::default() }
}

/// One file's parts; or those of two that are not compared as runs, side by side as they come.
fn by_index(files: &Files) -> Vec<Entry> {
    let counts = [0, 1].map(|side| files.reports.get(side).map_or(0, |report| report.parts().len()));
    let entry = |index| of_parts(files, counts.map(|count| (index < count).then_some(index)));
    (0..counts[0].max(counts[1])).map(entry).collect()
}

/// The settings that differ, and then every part of both runs.
fn aligned(files: &Files, runs: &Runs) -> Vec<Entry> {
    let setting = |index| Entry { items: [Some(Item::Setting(index)); 2], differs: true, ..Entry::default() };
    let mut all: Vec<Entry> = (0..runs.settings.len()).map(setting).collect();
    for (row, turn) in runs.rows.iter().enumerate() {
        let compared = if turn.change == Change::Same { Vec::new() } else { runs.part_pairs(row) };
        let mut pairs: Vec<_> = compared.iter().map(|(pair, differs)| (pair.parts, *differs)).collect();
        // What is left, such as reasoning, is listed though it is not compared.
        let [mut a, mut b] = [0, 1].map(|side| {
            let taken: BTreeSet<usize> = compared.iter().filter_map(|(pair, _)| pair.parts[side]).collect();
            turn.parts[side].clone().filter(move |index| !taken.contains(index))
        });
        pairs.extend(
            std::iter::repeat_with(|| ([a.next(), b.next()], false))
                .take_while(|(parts, _)| *parts != [None; 2]),
        );
        if pairs.len() > compared.len() {
            pairs.sort_by_key(|(parts, _)| {
                (0..2).filter_map(|side| Some(parts[side]? - turn.parts[side].start)).max()
            });
        }
        all.extend(pairs.into_iter().map(|(parts, differs)| {
            let parting = parts[0].zip(parts[1]).filter(|_| differs).map(|(a, b)| {
                let (a, b) = (runs.part(Side::A, a).text(), runs.part(Side::B, b).text());
                a.iter().zip(b).take_while(|(a, b)| a == b).count()
            });
            Entry { differs, parting, run_row: Some(row), ..of_parts(files, parts) }
        }));
    }
    all
}

/// Puts each unread place before the first part that follows it in the file.
fn with_unread(entries: Vec<Entry>, side: Side, report: &FileReport, places: &[Unread]) -> Vec<Entry> {
    if places.is_empty() {
        return entries;
    }
    let entry_of = |(index, place): (usize, &Unread)| {
        let mut entry = Entry::default();
        entry.items[side.index()] = Some(Item::Unread(index));
        entry.severities[side.index()] = Some(severity_of(place));
        entry
    };
    let (mut all, mut places) = (Vec::new(), places.iter().enumerate().peekable());
    for entry in entries {
        let start = entry.part(side).map(|index| report.parts()[index].span().start);
        all.extend(
            std::iter::from_fn(|| places.next_if(|(_, place)| Some(place.span.start) < start)).map(entry_of),
        );
        all.push(entry);
    }
    all.extend(places.map(entry_of));
    all
}

pub fn severity_of(place: &Unread) -> Severity {
    if place.fails { Severity::Broken } else { Severity::Wary }
}
