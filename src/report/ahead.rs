//! Computes on several cores what a full report will ask for. That changes only how soon it is ready.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::open_options::WORTH_A_THREAD;
use super::{FilePair, Inspection, PairReport};

/// Runs the jobs in their order, if there are enough bytes to repay threads. Put the long ones first, so
/// that the short ones even out the end.
///
/// A section that two jobs need is computed by one and awaited by the other, which a work-stealing pool
/// could deadlock on. One thread more than there are cores makes up for that waiting.
fn overlap(bytes: usize, jobs: &[&(dyn Fn() + Sync)]) {
    if bytes < WORTH_A_THREAD {
        return;
    }
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            job();
        }
    };
    let threads = jobs.len().min(1 + thread::available_parallelism().map_or(1, usize::from));
    thread::scope(|scope| (0..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work))));
}

impl Inspection {
    pub fn compute_all(&self) {
        overlap(
            self.analysis.file.raw().len(),
            &[&|| self.compute_findings(), &|| self.compute_hashes(), &|| self.compute_verdicts()],
        );
    }

    fn compute_findings(&self) {
        _ = (self.analysis.findings(), self.schema_errors());
    }

    fn compute_hashes(&self) {
        let analysis = &self.analysis;
        _ = (analysis.file.sha256(), analysis.file.line_endings(), analysis.payload_sha256());
    }

    fn compute_verdicts(&self) {
        let analysis = &self.analysis;
        _ = (analysis.payload_stop(), analysis.whole_stop(), analysis.matrix(), self.what_ifs());
    }

    /// The first place that is printed would otherwise wait for a whole file's lines to be counted.
    fn count_lines(&self) {
        self.analysis.position(self.analysis.text.view.len());
    }
}

impl PairReport {
    pub fn compute_all(&self) {
        let [a, b] = &self.sides;
        overlap(
            a.analysis.file.raw().len() + b.analysis.file.raw().len(),
            &[
                &|| _ = self.answer(),
                &|| a.compute_findings(),
                &|| b.compute_findings(),
                &|| a.compute_hashes(),
                &|| b.compute_hashes(),
                &|| _ = self.comparison.diff(),
                &|| a.compute_verdicts(),
                &|| b.compute_verdicts(),
                &|| a.count_lines(),
                &|| b.count_lines(),
            ],
        );
    }
}

impl FilePair {
    /// Of two runs, the printed report leaves out the differences between the whole files.
    pub fn compute_all(&self, has_hunks: bool) {
        if self.runs.is_none() {
            return self.pair.compute_all();
        }
        overlap(
            self.files.iter().map(|report| report.file.raw().len()).sum(),
            &[
                &|| _ = self.answer(),
                &|| _ = self.files[0].file.sha256(),
                &|| _ = self.files[1].file.sha256(),
                &|| _ = has_hunks.then(|| self.pair.comparison.diff()),
            ],
        );
    }
}
