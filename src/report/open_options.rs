//! From inputs to reports.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Analysis, FileReport, InputFile, LIST_LIMIT, Settings};
use crate::source::{DEFAULT_MAX_SIZE, Input, LoadError, Source, counted, visible};

/// Below this size a thread costs more than it saves.
pub(super) const WORTH_A_THREAD: usize = 1 << 18;

/// How inputs become readings.
#[derive(Clone, Copy, Debug)]
pub struct OpenOptions {
    pub unwrap: bool,
    /// The user says that the text is an error.
    pub is_error: bool,
    /// The index of a wrapper's part, in place of the most telling one.
    pub part: Option<usize>,
    pub max_size: u64,
    /// How many entries lists keep.
    pub limit: usize,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self { unwrap: true, is_error: false, part: None, max_size: DEFAULT_MAX_SIZE, limit: LIST_LIMIT }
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
    /// A chosen part or tool applies to each file that has it, and one of them must.
    pub fn open_reports(
        self,
        sources: Vec<Source>,
        settings: &Settings,
    ) -> Result<Vec<Arc<FileReport>>, LoadError> {
        let files = each(sources, |source| InputFile::open(source, self).map(Arc::new));
        let files = files.into_iter().collect::<Result<Vec<_>, _>>()?;
        if let (Some(index), Some(file)) = (self.part, files.iter().max_by_key(|file| file.parts().len()))
            && index >= file.parts().len().max(1)
        {
            let cause = format!(
                "has {}, so there is no --part {}",
                counted(file.parts().len().max(1), "part"),
                index + 1
            );
            return Err(LoadError::new(&file.source.name, cause));
        }
        let parts = || files.iter().filter(|file| file.has_turns()).flat_map(|file| file.parts());
        if let (Some(tool), Some(file)) = (&settings.tool, files.iter().find(|file| file.has_turns()))
            && !parts().any(|part| settings.includes(part))
        {
            let called: BTreeSet<&str> =
                parts().filter(|part| part.role.is_call()).filter_map(|part| part.tool.as_deref()).collect();
            let others = if called.is_empty() {
                "or to any other".into()
            } else {
                format!("only to {}", Vec::from_iter(called).join(", "))
            };
            let cause = format!("has no call to {tool}, {others}");
            return Err(LoadError::new(&file.source.name, visible::excerpt(cause.as_bytes(), 400)));
        }
        let report = |file: Arc<InputFile>| {
            let chosen = self.part.filter(|&index| index < file.parts().len());
            Arc::new(FileReport::new(file, settings.clone(), chosen, self.limit))
        };
        Ok(files.into_iter().map(report).collect())
    }

    /// The text of each file that its report would be about.
    pub fn open_all(self, sources: Vec<Source>) -> Result<Vec<Arc<Analysis>>, LoadError> {
        let reports = self.open_reports(sources, &Settings::default())?;
        Ok(reports.iter().map(|report| Arc::clone(&report.inspection().analysis)).collect())
    }
}
