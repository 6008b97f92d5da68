//! Two transcripts, turn by turn: which turns go together, and where the runs part.

mod answer;
mod requests;

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
pub use requests::SettingChange;
use serde::Serialize;

use super::{Analysis, FileReport, Inspection, PairReport};
use crate::diff::{Change, Item, align_items, has_missed_twins};
use crate::json::digest::ValueDigest;
use crate::json::strict;
use crate::source::{Limit, LimitsMet, Side};
use crate::transcript::{Part, Role, Speaker};

#[derive(Debug)]
pub struct Runs {
    pub files: [Arc<FileReport>; 2],
    /// Every turn of both, in order.
    pub rows: Vec<TurnPair>,
    /// Each setting and tool that differs, at the first row where it does.
    pub settings: Vec<SettingChange>,
    /// The first turn that really differs; or else the first whose request does.
    pub divergence: Option<Divergence>,
    /// The first place where one run fails and the other does not.
    pub failure: Option<(Side, PartPair)>,
    pub limits: LimitsMet,
}

#[derive(Clone, Debug)]
pub struct TurnPair {
    /// The indexes of each side's parts; empty where it has no such turn.
    pub parts: [Range<usize>; 2],
    /// `Respelled` if they differ only in spelling, reasoning, or the ids and times in a tool's result.
    pub change: Change,
    /// False also for a turn on one side that holds only reasoning.
    pub is_difference: bool,
}

/// Two parts that go together, or one that has no like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartPair {
    pub row: usize,
    pub parts: [Option<usize>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    /// Settings, and what the system and the user said.
    Request,
    Reply,
    ToolResult,
}

impl Layer {
    pub fn of(part: &Part) -> Self {
        match part.speaker {
            Speaker::System | Speaker::User => Self::Request,
            Speaker::Tool => Self::ToolResult,
            Speaker::Model | Speaker::Api | Speaker::Unknown => Self::Reply,
        }
    }

    pub fn words(self) -> &'static str {
        ["the request", "the reply", "a tool's result"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Divergence {
    pub place: PartPair,
    pub layer: Layer,
    /// The first value that differs, or the setting.
    pub pointer: Option<String>,
}

/// The parts that a comparison looks at.
fn counts(report: &FileReport, part: &Part) -> bool {
    !part.role.is_incidental() && report.settings.includes(part)
}

fn item(part: &Part, digest: fn(&Part) -> ValueDigest) -> Item {
    let content =
        part.circumstance().map(ValueDigest::of_leaf).into_iter().fold(digest(part), ValueDigest::then);
    Item { kind: part.kind_hash(), content }
}

/// What the parts of a turn say, by `digest`.
fn turn_item(report: &FileReport, parts: &Range<usize>, digest: fn(&Part) -> ValueDigest) -> Item {
    let counted = report.parts()[parts.clone()].iter().filter(|part| counts(report, part));
    let items = counted.map(|part| item(part, digest));
    // A turn's last part tells most of its kind: the call, and not the words before it.
    let item = items.reduce(|before, next| Item { content: before.content.then(next.content), ..next });
    item.unwrap_or_else(|| Item { kind: 0, content: ValueDigest::of_leaf(()) })
}

/// One side's turns, on the way to being aligned.
struct Turns<'r> {
    report: &'r FileReport,
    parts: Vec<Range<usize>>,
    items: Vec<Item>,
    spellings: HashSet<u64>,
}

impl<'r> Turns<'r> {
    fn of(report: &'r FileReport) -> Self {
        let mut end = 0;
        let turns = report.parts().chunk_by(|one, next| one.turn == next.turn);
        let parts: Vec<Range<usize>> = turns
            .map(|turn| {
                end += turn.len();
                end - turn.len()..end
            })
            .collect();
        let items: Vec<Item> =
            parts.iter().map(|turn| turn_item(report, turn, Part::spelling_digest)).collect();
        Self { report, parts, spellings: items.iter().map(|item| item.content.stable).collect(), items }
    }

    /// Each exchange's turns, with a hash of what it asked.
    fn exchanges(&self) -> Vec<(Vec<usize>, u64)> {
        let first_part = |turn: usize| &self.report.parts()[self.parts[turn].start];
        let turns: Vec<usize> = (0..self.parts.len()).collect();
        let asked = |turns: &[usize]| {
            let prompts = turns.iter().filter(|&&turn| first_part(turn).speaker.prompts());
            prompts.fold(ValueDigest::of_leaf(()), |all, &turn| all.then(self.items[turn].content)).stable
        };
        let exchanges = turns.chunk_by(|&one, &next| first_part(one).record == first_part(next).record);
        exchanges.map(|turns| (turns.to_vec(), asked(turns))).collect()
    }

    /// Requests that are under way at once arrive in any order. One that `other` lacks stays behind the one
    /// before it.
    fn take_order_of(&mut self, other: &Self) {
        let mut places: HashMap<u64, Vec<usize>> = HashMap::default();
        for (place, (_, asked)) in other.exchanges().into_iter().enumerate().rev() {
            places.entry(asked).or_default().push(place);
        }
        let (mut place, mut placed) = (0, Vec::new());
        for (turns, asked) in self.exchanges() {
            place = places.get_mut(&asked).and_then(Vec::pop).unwrap_or(place);
            placed.extend(turns.into_iter().map(|turn| (place, turn)));
        }
        placed.sort_unstable();
        (self.parts, self.items) =
            placed.into_iter().map(|(_, turn)| (self.parts[turn].clone(), self.items[turn])).unzip();
    }

    fn by_value(&self, turn: usize) -> Item {
        turn_item(self.report, &self.parts[turn], Part::content_digest)
    }

    /// Most turns have a twin on the other side byte for byte, and only the rest need reading as JSON.
    fn items_against(&self, other: &Self) -> Vec<Item> {
        let has_twin = |item: &Item| other.spellings.contains(&item.content.stable);
        let item = |(turn, item): (usize, &Item)| if has_twin(item) { *item } else { self.by_value(turn) };
        self.items.iter().enumerate().map(item).collect()
    }
}

impl Runs {
    /// Whether two files have more to compare than one reply each.
    pub fn suits(files: &[Arc<FileReport>; 2]) -> bool {
        let [mut a, mut b] =
            files.each_ref().map(|report| report.parts().iter().filter(|part| !part.role.is_incidental()));
        let calls_differ =
            |a: &Part, b: &Part| a.tool.as_ref().zip(b.tool.as_ref()).is_some_and(|(a, b)| a != b);
        files.iter().all(|report| report.file.has_turns() && report.chosen.is_none())
            && a.next()
                .zip(b.next())
                .is_some_and(|(one, other)| calls_differ(one, other) || a.next().or(b.next()).is_some())
    }

    pub fn of(files: [Arc<FileReport>; 2]) -> Self {
        let read = |side: usize| (files[side].judgements(), Turns::of(&files[side])).1;
        let (a, mut b) = rayon::join(|| read(0), || read(1));
        if let [Some(one), Some(other)] = files.each_ref().map(|report| report.file.program())
            && (one.is_concurrent || other.is_concurrent)
        {
            b.take_order_of(&a);
        }
        let (a_items, b_items) = rayon::join(|| a.items_against(&b), || b.items_against(&a));
        let mut runs = Self {
            files: files.clone(),
            rows: Vec::new(),
            settings: Vec::new(),
            divergence: None,
            failure: None,
            limits: LimitsMet::default(),
        };
        let row = |[in_a, in_b]: [Option<usize>; 2]| {
            let parts = [
                in_a.map_or(0..0, |turn| a.parts[turn].clone()),
                in_b.map_or(0..0, |turn| b.parts[turn].clone()),
            ];
            let is_same = |(in_a, in_b): (usize, usize)| {
                a_items[in_a] == b_items[in_b] || a.by_value(in_a) == b.by_value(in_b)
            };
            runs.turn_pair(parts, in_a.zip(in_b).is_some_and(is_same))
        };
        let pairs = align_items(&a_items, &b_items);
        let limits = Limit::TurnPairing.when(has_missed_twins(&a_items, &b_items, &pairs));
        (runs.rows, runs.limits) = (pairs.into_iter().map(row).collect(), limits);
        runs.settings = requests::changes(&runs);
        runs.divergence = runs.find_divergence();
        runs.failure = runs.find_failure();
        runs
    }

    pub fn part(&self, side: Side, index: usize) -> &Part {
        &self.files[side.index()].parts()[index]
    }

    /// The parts of one side of a row.
    pub fn parts_of(&self, row: &TurnPair, side: Side) -> &[Part] {
        &self.files[side.index()].parts()[row.parts[side.index()].clone()]
    }

    pub fn turn_numbers(&self, row: &TurnPair) -> [Option<usize>; 2] {
        Side::BOTH.map(|side| self.parts_of(row, side).first().map(|part| part.turn))
    }

    fn turn_pair(&self, parts: [Range<usize>; 2], says_the_same: bool) -> TurnPair {
        let mut row = TurnPair { parts, change: Change::Same, is_difference: false };
        let [a, b] = Side::BOTH.map(|side| self.parts_of(&row, side));
        let counted = |side: Side| {
            self.parts_of(&row, side).iter().filter(move |part| counts(&self.files[side.index()], part))
        };
        let is_masked_alike = || {
            let ([a], [b]) = (a, b) else { return false };
            [a.role, b.role] == [Role::ToolResult; 2]
                && a.circumstance() == b.circumstance()
                && equal_but_for_ids(a.text(), b.text())
        };
        let (change, is_difference) = match (a, b) {
            (_, []) => (Change::OnlyA, counted(Side::A).next().is_some()),
            ([], _) => (Change::OnlyB, counted(Side::B).next().is_some()),
            _ if says_the_same && a.iter().map(Part::text).eq(b.iter().map(Part::text)) => {
                (Change::Same, false)
            }
            _ if says_the_same || is_masked_alike() => (Change::Respelled, false),
            _ => (Change::Changed, true),
        };
        (row.change, row.is_difference) = (change, is_difference);
        row
    }

    /// The parts of a row, aligned, each pair with whether it differs.
    pub fn part_pairs(&self, row: usize) -> Vec<(PartPair, bool)> {
        let turn = &self.rows[row];
        let parts = Side::BOTH.map(|side| {
            let all = turn.parts[side.index()].clone();
            let counted: Vec<usize> = all
                .clone()
                .filter(|&index| counts(&self.files[side.index()], self.part(side, index)))
                .collect();
            if counted.is_empty() && !turn.is_difference { all.collect() } else { counted }
        });
        let pairs = self.align_parts(row, parts, Part::content_digest).into_iter();
        pairs.map(|(pair, differs)| (pair, differs && turn.is_difference)).collect()
    }

    /// Every part of a row that `--tool` leaves in, aligned, each pair with whether it differs in any byte.
    pub fn exact_part_pairs(&self, row: usize) -> Vec<(PartPair, bool)> {
        let is_included =
            |side: Side, index| self.files[side.index()].settings.includes(self.part(side, index));
        let parts = Side::BOTH.map(|side| {
            self.rows[row].parts[side.index()].clone().filter(|&index| is_included(side, index)).collect()
        });
        self.align_parts(row, parts, Part::spelling_digest)
    }

    fn align_parts(
        &self,
        row: usize,
        parts: [Vec<usize>; 2],
        digest: fn(&Part) -> ValueDigest,
    ) -> Vec<(PartPair, bool)> {
        let [a, b] = Side::BOTH.map(|side| {
            parts[side.index()].iter().map(|&index| item(self.part(side, index), digest)).collect::<Vec<_>>()
        });
        let pair = |[in_a, in_b]: [Option<usize>; 2]| {
            let differs = in_a.map(|at| a[at]) != in_b.map(|at| b[at]);
            (PartPair { row, parts: [in_a.map(|at| parts[0][at]), in_b.map(|at| parts[1][at])] }, differs)
        };
        align_items(&a, &b).into_iter().map(pair).collect()
    }

    /// The pair of a row that is most worth a look: one that fails, else one that differs, else the last.
    pub fn telling_pair(&self, row: usize) -> Option<PartPair> {
        let pairs = self.part_pairs(row);
        let is_judged = |pair: &PartPair| {
            Side::BOTH.iter().any(|side| {
                pair.parts[side.index()]
                    .is_some_and(|index| self.files[side.index()].judgements()[index].status.is_judged())
            })
        };
        let rank = |(pair, differs): &&(PartPair, bool)| {
            (self.fails(*pair).contains(&true), *differs, is_judged(pair))
        };
        pairs.iter().rev().max_by_key(rank).map(|(pair, _)| *pair)
    }

    /// Whether a part of either side of a row fails.
    pub fn has_failure(&self, row: usize) -> bool {
        let judgements = |side: usize| &self.files[side].judgements()[self.rows[row].parts[side].clone()];
        judgements(0).iter().chain(judgements(1)).any(|judgement| judgement.status.fails())
    }

    pub fn fails(&self, pair: PartPair) -> [bool; 2] {
        [0, 1].map(|side| {
            pair.parts[side].is_some_and(|index| self.files[side].judgements()[index].status.fails())
        })
    }

    pub fn differences(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|&row| self.rows[row].is_difference)
    }

    /// Either part of a pair.
    pub fn some_part(&self, pair: PartPair) -> Option<(Side, &Part)> {
        Side::BOTH.into_iter().find_map(|side| Some((side, self.part(side, pair.parts[side.index()]?))))
    }

    fn find_divergence(&self) -> Option<Divergence> {
        let Some(row) = self.differences().next() else {
            let setting = self.settings.first()?;
            return Some(Divergence {
                place: self.telling_pair(setting.row)?,
                layer: Layer::Request,
                pointer: Some(setting.pointer.clone()),
            });
        };
        let place = self.telling_pair(row)?;
        let pointer = self
            .attached(place)
            .filter(|pair| pair.comparison.same_value() == Some(false))
            .and_then(|pair| Some(pair.comparison.values().ok()??.rows.first()?.pointer.clone()));
        let [a, b] = Side::BOTH.map(|side| Some(self.part(side, place.parts[side.index()]?).omitted_before));
        let is_history = a.zip(b).is_some_and(|(a, b)| a != b);
        Some(Divergence {
            place,
            layer: if is_history { Layer::Request } else { Layer::of(self.some_part(place)?.1) },
            pointer,
        })
    }

    fn find_failure(&self) -> Option<(Side, PartPair)> {
        let rows = (0..self.rows.len()).filter(|&row| self.has_failure(row));
        rows.flat_map(|row| self.part_pairs(row)).find_map(|(pair, _)| match self.fails(pair) {
            [true, false] => Some((Side::A, pair)),
            [false, true] => Some((Side::B, pair)),
            _ => None,
        })
    }

    /// The pair that the headline is about.
    pub fn focus(&self) -> Option<PartPair> {
        self.failure.map(|(_, pair)| pair).or(self.divergence.as_ref().map(|divergence| divergence.place))
    }

    /// Two parts as they lie in their files; `None` if one side has none.
    pub fn attached(&self, pair: PartPair) -> Option<PairReport> {
        let [a, b] = [0, 1].map(|side| Some(self.files[side].inspection_of(Some(pair.parts[side]?))));
        Some(PairReport::new([a?, b?]))
    }

    /// The parts of a pair as files of their own, so that their bytes, and not their logs', are compared.
    pub fn detached(&self, pair: PartPair) -> Vec<Arc<Analysis>> {
        let file = |side: Side| Some(self.files[side.index()].detached(pair.parts[side.index()]?));
        Side::BOTH.into_iter().filter_map(file).collect()
    }

    pub fn detached_pair(&self, pair: PartPair) -> Option<PairReport> {
        let inspect = |analysis| Arc::new(Inspection::new(analysis, self.files[0].settings.clone()));
        Some(PairReport::new(<[_; 2]>::try_from(self.detached(pair)).ok()?.map(inspect)))
    }

    /// `None` unless every judged part has a valid payload.
    pub fn same_value(&self) -> Option<bool> {
        let is_valid = |report: &FileReport| {
            let has_payload = |index| {
                report.analysis_of(Some(index)).layout().payload().is_some_and(|payload| payload.valid)
            };
            report.judged().all(|index| strict::is_valid(report.parts()[index].text()) || has_payload(index))
        };
        let is_only_packaging = |(pair, differs): (PartPair, bool)| {
            !differs
                || self.attached(pair).is_some_and(|found| {
                    let parts = found
                        .sides
                        .each_ref()
                        .map(|side| side.analysis.part().map(|part| (part.kind_hash(), part.circumstance())));
                    parts[0] == parts[1]
                        && found.sides.iter().all(|side| side.is_judged())
                        && found.comparison.same_value() == Some(true)
                })
        };
        let is_read = self.files.iter().all(|report| report.lost_reply().is_none());
        let is_same = self.settings.is_empty()
            && self.differences().flat_map(|row| self.part_pairs(row)).all(is_only_packaging);
        (self.files.iter().all(|report| is_valid(report)) && (is_read || !is_same)).then_some(is_same)
    }
}

/// Whether two texts are equal once each time and UUID in them is left out.
fn equal_but_for_ids(a: &[u8], b: &[u8]) -> bool {
    /// `0` stands for a digit, and `f` for a hex digit.
    const FORMS: [&[u8]; 3] =
        [b"0000-00-00T00:00:00", b"0000-00-00 00:00:00", b"ffffffff-ffff-ffff-ffff-ffffffffffff"];
    fn masked(mut text: &[u8]) -> impl Iterator<Item = Option<u8>> {
        std::iter::from_fn(move || {
            let fits = |(wanted, byte): (&u8, &u8)| match wanted {
                b'0' => byte.is_ascii_digit(),
                b'f' => byte.is_ascii_hexdigit(),
                _ => wanted == byte,
            };
            let Some(form) =
                FORMS.iter().find(|form| form.len() <= text.len() && form.iter().zip(text).all(fits))
            else {
                return text.split_off_first().map(|&byte| Some(byte));
            };
            text = &text[form.len()..];
            if let [b'.', fraction @ ..] = text {
                text = &fraction[fraction.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
            }
            Some(None)
        })
    }
    masked(a).eq(masked(b))
}
