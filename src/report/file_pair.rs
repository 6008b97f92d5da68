//! Two whole files: turn by turn if they are runs, and else one reply beside another.

use std::sync::{Arc, OnceLock};

use super::{Answer, Diagnosis, FileReport, Inspection, PairReport, Remark, Runs, Severity};
use crate::explain::Explanation;
use crate::source::{Cancelled, Limit, LimitsMet, Side, counted};

/// Runs larger than this, together, are not searched for steps that turn one whole file into the other.
const LARGEST_EXPLAINED_RUNS: usize = 1 << 20;

#[derive(Debug)]
pub struct FilePair {
    pub files: [Arc<FileReport>; 2],
    pub runs: Option<Arc<Runs>>,
    /// The two texts that the headline is about.
    pub pair: Arc<PairReport>,
    answer: OnceLock<Result<Answer, Cancelled>>,
}

impl FilePair {
    pub fn new(files: [Arc<FileReport>; 2]) -> Self {
        let runs = Runs::suits(&files).then(|| Arc::new(Runs::of(files.clone())));
        let focus = runs.as_ref().and_then(|runs| runs.focus());
        let sides = Side::BOTH.map(|side| {
            let (own, other) = (&files[side.index()], &files[side.other().index()]);
            match (&runs, focus.and_then(|focus| focus.parts[side.index()])) {
                (Some(_), part) => own.inspection_of(part.or_else(|| own.worst())),
                (None, _) => match own.twin_of(other) {
                    Some(twin) => own.inspection_of(Some(twin)),
                    None => Arc::clone(own.inspection()),
                },
            }
        });
        Self { files, runs, pair: Arc::new(PairReport::new(sides)), answer: OnceLock::new() }
    }

    /// The judged parts of a file that a lone reply on the other side was not compared with.
    pub(super) fn left_out(&self, side: Side) -> usize {
        self.files[side.index()].judged().count().saturating_sub(1) * usize::from(self.runs.is_none())
    }

    /// Of every part. `None` unless each that is judged has a valid payload.
    pub fn same_value(&self) -> Option<bool> {
        match &self.runs {
            Some(runs) => runs.same_value(),
            None => match self.pair.comparison.same_value()? {
                true if self.files.iter().any(|report| report.lost_reply().is_some()) => None,
                true if self
                    .pair
                    .sides
                    .iter()
                    .any(|side| side.analysis.limits_met().hiding_a_fault().is_some()) =>
                {
                    None
                }
                is_same => Some(is_same && Side::BOTH.iter().all(|&side| self.left_out(side) == 0)),
            },
        }
    }

    /// Whether [`Self::explanation`] was looked for.
    fn is_searched(&self) -> bool {
        self.files.iter().all(|report| report.file.turn_count() <= 1 || !report.file.has_turns())
            || self.files.iter().map(|report| report.file.raw().len()).sum::<usize>()
                <= LARGEST_EXPLAINED_RUNS
    }

    /// The steps that turn one whole file into the other.
    pub fn explanation(&self) -> Result<Option<&Explanation>, Cancelled> {
        if self.is_searched() { self.pair.comparison.explanation() } else { Ok(None) }
    }

    /// The limits that may have kept [`Self::explanation`] from a proof.
    pub fn limits_of_search(&self) -> Result<LimitsMet, Cancelled> {
        match self.is_searched() {
            true => self.pair.comparison.limits_of_search(),
            false => Ok(Limit::LargeRuns.when(!self.pair.comparison.is_identical())),
        }
    }

    pub fn diagnosis(&self) -> Result<Vec<Diagnosis>, Cancelled> {
        let Some(runs) = self.runs.as_ref().filter(|_| !self.pair.comparison.is_identical()) else {
            return Ok(self.parts_alone()?.as_ref().unwrap_or(&self.pair).diagnosis()?.to_vec());
        };
        let of_parts = runs.failure.and_then(|(_, pair)| runs.detached_pair(pair));
        Ok(match of_parts {
            Some(pair) => pair.diagnosis()?.to_vec(),
            None => Vec::new(),
        })
    }

    pub fn answer(&self) -> Result<&Answer, Cancelled> {
        self.answer.get_or_init(|| self.find_answer()).as_ref().map_err(|&cancelled| cancelled)
    }

    /// The side with a part that gives the pasted error.
    fn side_with_error(&self) -> Option<Side> {
        let gives_it = |report: &FileReport| {
            report.settings.error.is_some()
                && report.inspection().error_match().is_some_and(|found| found.outcome.is_some())
        };
        // Where both recorded programs failed, what the user wants to know is how the runs differ.
        let have_both_failed =
            self.files.iter().all(|report| report.file.program().is_some() && gives_it(report));
        Side::BOTH.into_iter().find(|side| !have_both_failed && gives_it(&self.files[side.index()]))
    }

    /// The two texts as files of their own, where one is a turn among many and no steps turn one whole
    /// file into the other. How the rest of the files differ then says nothing about them.
    pub fn parts_alone(&self) -> Result<Option<PairReport>, Cancelled> {
        let is_among_many =
            |report: &Arc<FileReport>| report.file.has_turns() && report.file.turn_count() > 1;
        let is_apart = self.runs.is_none()
            && self.files.iter().any(is_among_many)
            && !self.pair.comparison.is_identical();
        if !is_apart || self.explanation()?.is_some_and(|found| found.verified) {
            return Ok(None);
        }
        Ok(Some(PairReport::new([0, 1].map(|side| {
            let (report, analysis) = (&self.files[side], &self.pair.sides[side].analysis);
            let alone =
                analysis.part_index.map_or_else(|| Arc::clone(analysis), |index| report.detached(index));
            Arc::new(Inspection::new(alone, report.settings.clone()))
        }))))
    }

    fn about_parts(&self, alone: &PairReport) -> Result<Answer, Cancelled> {
        let answer = alone.answer()?.clone();
        Ok(match self.pair.sides.iter().all(|side| side.passes()) {
            true if alone.comparison.is_identical() => {
                Answer::new(answer.severity, "The two parts are identical.", None).limited_by(answer.limits)
            }
            true => answer,
            // A fault is named at its place in the file.
            false => Answer { sentence: self.pair.answer()?.sentence.clone(), ..answer },
        })
    }

    fn find_answer(&self) -> Result<Answer, Cancelled> {
        let answer = match &self.runs {
            Some(_) if self.pair.comparison.is_identical() => {
                let own = self.files[0].answer();
                return Ok(Answer {
                    sentence: format!("Identical bytes. {}", own.sentence).into(),
                    ..own.clone()
                });
            }
            Some(runs) if let Some(side) = self.side_with_error() => {
                let (own, parting) = (
                    self.files[side.index()].answer(),
                    runs.differences().next().and_then(|row| runs.about_earlier(row)),
                );
                Answer {
                    sentence: format!("On {side}: {} {}", own.sentence, parting.unwrap_or_default())
                        .trim_end()
                        .into(),
                    ..own.clone()
                }
            }
            Some(runs) if runs.focus().is_none() => {
                let proven = self.explanation()?.filter(|found| found.verified);
                Answer { chain: proven.map(super::pair::chain), ..runs.answer()? }
                    .limited_by(self.limits_of_search()?)
            }
            Some(runs) => runs.answer()?.limited_by(self.pair.limits_of_texts()?),
            None => match self.parts_alone()? {
                Some(parts) => self.about_parts(&parts)?,
                None => self.pair.answer()?.clone(),
            },
        };
        let of_side = |side: Side| {
            let left_out = Some(self.left_out(side)).filter(|&count| count > 0).map(|count| Remark {
                severity: Severity::Broken,
                sentence: format!("{} had no like to compare with.", counted(count, "more part")),
                next: "Compare two whole transcripts, or choose one part with --part.".into(),
            });
            // Where the runs already differ, only what was not read could change the answer.
            let report = &self.files[side.index()];
            let remarks = if answer.severity == Severity::Broken {
                report.unread_remark().into_iter().collect()
            } else {
                report.remarks()
            };
            left_out
                .into_iter()
                .chain(remarks)
                .map(move |remark| Remark { sentence: format!("{side}: {}", remark.sentence), ..remark })
        };
        let remarks: Vec<Remark> = Side::BOTH.into_iter().flat_map(of_side).collect();
        Ok(answer
            .with_remarks(&remarks)
            .limited_by(self.runs.as_ref().map(|runs| runs.limits).unwrap_or_default()))
    }
}
