//! From inputs to readings, and all of their sections on both cores.

use std::sync::Arc;

use super::{Analysis, InputFile, Inspection, LIST_LIMIT, PairReport};
use crate::source::{DEFAULT_MAX_SIZE, Input, LoadError, Source, counted};

/// Below this size a thread costs more than it saves.
const WORTH_A_THREAD: usize = 1 << 18;

/// How inputs become readings.
#[derive(Clone, Copy, Debug)]
pub struct OpenOptions {
    pub unwrap: bool,
    /// The index of a wrapper's part, in place of the most telling one.
    pub part: Option<usize>,
    pub max_size: u64,
    /// How many entries lists keep.
    pub limit: usize,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self { unwrap: true, part: None, max_size: DEFAULT_MAX_SIZE, limit: LIST_LIMIT }
    }
}

/// Applies `work` to one item, or to two side by side.
fn each<T: Send, R: Send>(mut items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    match items.pop() {
        Some(last) if !items.is_empty() => {
            let (mut done, last) =
                rayon::join(|| items.into_iter().map(&work).collect::<Vec<R>>(), || work(last));
            done.push(last);
            done
        }
        only => only.map(work).into_iter().collect(),
    }
}

pub fn read_all(inputs: Vec<Input>) -> Result<Vec<Source>, LoadError> {
    each(inputs, Input::read).into_iter().collect()
}

impl OpenOptions {
    /// A chosen part applies to each file that has it, and one of them must.
    pub fn open_all(self, sources: Vec<Source>) -> Result<Vec<Arc<Analysis>>, LoadError> {
        let files = each(sources, |source| InputFile::open(source, self.unwrap, self.max_size).map(Arc::new));
        let files = files.into_iter().collect::<Result<Vec<_>, _>>()?;
        let parts = |file: &InputFile| file.opened.as_ref().map_or(0, |opened| opened.parts.len());
        let chosen = |file: &InputFile| self.part.filter(|&index| index < parts(file).max(1));
        if let (Some(index), Some(file)) = (self.part, files.iter().max_by_key(|file| parts(file)))
            && chosen(file).is_none()
        {
            let cause =
                format!("has {}, so there is no --part {}", counted(parts(file).max(1), "part"), index + 1);
            return Err(LoadError::new(&file.source.name, cause));
        }
        let read = |file: Arc<InputFile>| match chosen(&file) {
            Some(index) => Analysis::of_part(file, Some(index), self.limit),
            None => Analysis::of(file, self.limit),
        };
        Ok(files.into_iter().map(|file| Arc::new(read(file))).collect())
    }
}

/// Runs the jobs on a thread each, if there are enough bytes to repay that. Sections that two jobs
/// need are computed by one and awaited by the other, which a work-stealing pool could deadlock on.
fn overlap(bytes: usize, jobs: &[&(dyn Fn() + Sync)]) {
    if bytes >= WORTH_A_THREAD {
        std::thread::scope(|scope| {
            jobs.iter().for_each(|job| drop(std::thread::Builder::new().spawn_scoped(scope, job)))
        });
    }
}

impl Inspection {
    /// Computes ahead what a full report asks for. It changes only how soon that is ready.
    pub fn compute_all(&self) {
        let analysis = &self.analysis;
        overlap(
            analysis.file.raw().len(),
            &[
                &|| _ = (analysis.file.sha256(), analysis.file.line_endings(), analysis.payload_sha256()),
                &|| _ = (analysis.findings(), self.schema_errors()),
                &|| _ = (analysis.matrix(), self.what_ifs()),
            ],
        );
    }
}

impl PairReport {
    pub fn compute_all(&self) {
        overlap(
            self.sides.iter().map(|side| side.analysis.file.raw().len()).sum(),
            &[
                &|| self.sides[0].compute_all(),
                &|| self.sides[1].compute_all(),
                &|| _ = self.comparison.diff(),
                &|| _ = self.answer(),
            ],
        );
    }
}
