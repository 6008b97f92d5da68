//! The review of a repair, over every part of the two files.

use std::sync::Arc;

use super::runs::PartPair;
use super::{Comparison, FilePair, FileReport, PairReport, Repair, Runs};
use crate::diff::Change;
use crate::json::strict;
use crate::repair::{Note, ReviewVerdict, TooLarge, Truth};
use crate::source::{Side, Span, counted};

/// What is wrong with a repair outside the pair of texts that was reviewed.
#[derive(Clone, Debug)]
pub struct Objection {
    pub verdict: ReviewVerdict,
    pub sentence: String,
    pub next: String,
}

impl Objection {
    fn new(verdict: ReviewVerdict, sentence: String, next: &str) -> Self {
        Self { verdict, sentence, next: next.into() }
    }

    /// For a repair of one part of a file, where others need one too.
    pub fn of_other_faults(report: &FileReport) -> Option<Self> {
        let mut broken = report
            .judged()
            .filter(|&index| report.judgements()[index].is_broken && Some(index) != report.worst());
        let (mended, other) = (&report.parts()[report.worst()?], &report.parts()[broken.next()?]);
        let sentence = format!(
            "The repair covers only {}, and {} is broken too.",
            report.name_of(mended),
            report.name_of(other)
        );
        Some(Self::new(ReviewVerdict::Incomplete, sentence, "Repair one part at a time, with --part N."))
    }

    pub fn of_unread(report: &FileReport) -> Option<Self> {
        let remark = report.unread_remark()?;
        Some(Self::new(ReviewVerdict::Incomplete, remark.sentence, &remark.next))
    }
}

impl Repair {
    /// An objection that is worse than the review's own verdict takes its place. Any other is a note.
    pub fn object(&mut self, objection: Option<Objection>) {
        let Some(objection) = objection else { return };
        if objection.verdict > self.review.verdict {
            (self.review.verdict, self.objection, self.objection_leads) =
                (objection.verdict, Some(objection), true);
        } else {
            let message = objection.sentence.trim_end_matches('.').into();
            self.review.notes.push(Note { message, side: Side::A, span: Span::at(0) });
            self.objection.get_or_insert(objection);
        }
    }
}

impl FilePair {
    /// Reviews B as the repair of A. The pair is then the two texts with the worst verdict.
    pub fn reviewed(files: [Arc<FileReport>; 2], truth: Option<Truth>) -> Result<Self, TooLarge> {
        let mut whole = Self::new(files);
        let (mut place, mut objection) = (None, whole.objection_to_lone_pair());
        let mut is_untouched = false;
        if let Some(runs) = whole.runs.clone() {
            let mut worst = None;
            for pair in pairs_to_review(&runs) {
                let Some(report) = runs.attached(pair).filter(|_| is_repairable(&runs, pair)) else {
                    objection = objection.or(Some(objection_to(&runs, pair)));
                    continue;
                };
                let Repair { review, .. } =
                    report.comparison.review(Side::A, &report.sides[0].contract(), None)?;
                let rank = Some((review.verdict, !review.passes()));
                if rank > worst {
                    (worst, whole.pair) = (rank, Arc::new(report));
                }
            }
            let setting = runs.settings.first().map(|setting| {
                format!("The repair changes what stands beside a reply: {}.", setting.clause(Side::B))
            });
            objection = objection
                .or(setting
                    .map(|sentence| Objection::new(ReviewVerdict::Unfaithful, sentence, KEEP_THE_REST)));
            is_untouched = worst.is_none();
            if is_untouched {
                whole.pair = any_like_pair(&runs).map_or(whole.pair, Arc::new);
            }
            place = whole.pair.sides[0].analysis.part().map(|part| whole.files[0].name_of(part));
        }
        let comparison: &Comparison = &whole.pair.comparison;
        rayon::join(|| comparison.sides[0].layout(), || comparison.sides[1].layout());
        let mut repair =
            Repair { place, ..comparison.review(Side::A, &whole.pair.sides[0].contract(), truth)? };
        // Two runs of prose have no text that is JSON, and that is no fault of the repair.
        if is_untouched && !whole.pair.sides[0].is_judged() {
            repair.review.verdict = ReviewVerdict::Faithful;
            let sentence = "The repair changes nothing: no part is JSON, and every part is as it was.".into();
            repair.objection = Some(Objection::new(ReviewVerdict::Faithful, sentence, "Use either."));
            repair.objection_leads = true;
        }
        repair.object(objection);
        whole.files.iter().for_each(|report| repair.object(Objection::of_unread(report)));
        comparison.set_repair(repair);
        Ok(whole)
    }

    fn objection_to_lone_pair(&self) -> Option<Objection> {
        let name = |side: Side| {
            self.pair.side(side).analysis.part().map(|part| self.files[side.index()].name_of(part))
        };
        let next = "Review two whole transcripts, or choose one part with --part or --tool.";
        match Side::BOTH.map(|side| self.left_out(side)) {
            [0, 0] => None,
            [more, 0] => {
                let sentence = format!(
                    "The repair covers only {}; the original has {}.",
                    name(Side::A)?,
                    counted(more, "more part")
                );
                Some(Objection::new(ReviewVerdict::Incomplete, sentence, next))
            }
            [_, more] => {
                let sentence = format!("The repair has {} than the original.", counted(more, "more part"));
                Some(Objection::new(ReviewVerdict::Unfaithful, sentence, next))
            }
        }
    }
}

const KEEP_THE_REST: &str = "Do not use it. A repair changes only the syntax of broken JSON.";

/// The parts that the repair changed, and those that it should have.
fn pairs_to_review(runs: &Runs) -> impl Iterator<Item = PartPair> {
    let pairs =
        (0..runs.rows.len()).filter(|&row| runs.rows[row].change != Change::Same || runs.has_failure(row));
    let pairs = pairs.flat_map(|row| runs.exact_part_pairs(row));
    pairs.filter(|(pair, differs)| *differs || runs.fails(*pair).contains(&true)).map(|(pair, _)| pair)
}

/// Whether a pair is the same call or reply on both sides, and one that should be JSON.
fn is_repairable(runs: &Runs, pair: PartPair) -> bool {
    let [Some(a), Some(b)] = pair.parts else { return false };
    let judgement = &runs.files[0].judgements()[a];
    let (old, new) = (runs.part(Side::A, a), runs.part(Side::B, b));
    let is_same_but_for_text = old.circumstance() == new.circumstance() || old.text() != new.text();
    old.kind_hash() == new.kind_hash()
        && is_same_but_for_text
        && (judgement.status.is_judged() || judgement.is_broken || strict::is_valid(old.text()))
}

/// Where the repair changed no JSON, one text stands for all.
fn any_like_pair(runs: &Runs) -> Option<PairReport> {
    let mut pairs = (0..runs.rows.len()).flat_map(|row| runs.part_pairs(row));
    let is_judged = |pair: PartPair| {
        pair.parts[0].is_some_and(|index| runs.files[0].judgements()[index].status.is_judged())
    };
    runs.attached(pairs.find(|&(pair, _)| is_judged(pair) && is_repairable(runs, pair))?.0)
}

fn objection_to(runs: &Runs, pair: PartPair) -> Objection {
    let name =
        |side: Side| Some(runs.files[side.index()].name_of(runs.part(side, pair.parts[side.index()]?)));
    let noun = |side: Side| Some(runs.part(side, pair.parts[side.index()]?).noun());
    let deed = match (name(Side::A), name(Side::B)) {
        (Some(old), Some(_)) if noun(Side::A) == noun(Side::B) => {
            format!("changes {old}, which needed no repair")
        }
        (Some(old), Some(_)) => format!("turns {old} into a {}", noun(Side::B).unwrap_or_default()),
        (Some(old), None) => format!("drops {old}"),
        (None, new) => format!("makes up {}", new.unwrap_or_default()),
    };
    Objection::new(ReviewVerdict::Unfaithful, format!("The repair {deed}."), KEEP_THE_REST)
}
