//! The inputs as wholes, under the same reports that `inspect`, `compare` and `review` print.

use std::sync::Arc;

use crate::print::review::Reviewed;
use crate::print::{self, Out};
use crate::repair::Truth;
use crate::report::{Answer, FilePair, FileReport, Inspection, Repair, Runs, Settings};
use crate::source::{Cancelled, Side};

#[derive(Clone)]
pub struct Files {
    /// One or two.
    pub reports: Vec<Arc<FileReport>>,
    pub pair: Option<Arc<FilePair>>,
    /// Set if the command was `review`, with its truth, so that a reload reviews again.
    pub review: Option<Option<Truth>>,
    /// Why that review could not be made.
    pub review_error: Option<String>,
}

impl Files {
    /// Judges every part, so it is not for the drawing thread.
    pub fn new(reports: Vec<Arc<FileReport>>, review: Option<Option<Truth>>) -> Self {
        let mut review_error = None;
        let pair = <[_; 2]>::try_from(reports.clone()).ok().map(|both| {
            let reviewed = review.clone().map(|truth| FilePair::reviewed(both.clone(), truth)).transpose();
            let reviewed = reviewed.map_err(|error| review_error = Some(error.to_string()));
            Arc::new(reviewed.ok().flatten().unwrap_or_else(|| FilePair::new(both)))
        });
        Self { reports, pair, review, review_error }
    }

    pub fn sides(&self) -> &'static [Side] {
        &Side::BOTH[..self.reports.len()]
    }

    /// With one file, either side is that file.
    pub fn report(&self, side: Side) -> &FileReport {
        &self.reports[side.index().min(self.reports.len() - 1)]
    }

    pub fn settings(&self) -> &Settings {
        &self.reports[0].settings
    }

    pub fn size(&self) -> usize {
        self.reports.iter().map(|report| report.file.raw().len()).sum()
    }

    pub fn runs(&self) -> Option<&Runs> {
        self.pair.as_ref()?.runs.as_deref()
    }

    /// The text of each file that the answer is about.
    pub fn leads(&self) -> &[Arc<Inspection>] {
        match &self.pair {
            Some(files) => &files.pair.sides,
            None => std::slice::from_ref(self.reports[0].inspection()),
        }
    }

    /// The review that the command line asked for.
    pub fn repair(&self) -> Option<&Repair> {
        let is_made = self.review.is_some() && self.review_error.is_none();
        self.pair.as_ref().filter(|_| is_made)?.pair.comparison.repair()
    }

    pub fn answer(&self) -> Result<&Answer, Cancelled> {
        self.pair.as_ref().map_or_else(|| Ok(self.reports[0].answer()), |files| files.answer())
    }

    pub fn print(&self, out: &mut Out) -> anyhow::Result<()> {
        match (&self.pair, self.repair()) {
            (Some(files), Some(repair)) => {
                Ok(Reviewed { sides: &files.pair.comparison.sides, repair, mended: None }.print(out)?)
            }
            (Some(files), None) => print::compare::report(out, files),
            (None, _) => Ok(print::inspect::report(out, &self.reports[0])?),
        }
    }

    /// Stops the comparison, which is then of no further use.
    pub fn abandon(&self) {
        self.pair.iter().for_each(|files| files.pair.comparison.cancel.cancel());
    }
}
