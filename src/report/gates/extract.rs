//! `extract`: the one valid payload, or the reason why there is none.

use std::sync::Arc;

use bytes::Bytes;

use super::{Problem, as_error, breaches, hidden_fault, invalidity, lost_reply, rivalry, texts};
use crate::report::{Analysis, FileReport};

/// The payload of the first judged part, if every judged part has one; and the text that this is about.
pub fn extract(report: &FileReport) -> (Arc<Analysis>, Result<Bytes, Problem>) {
    let refusal = |analysis: Arc<Analysis>| {
        let problem = rivalry(&analysis)
            .or_else(|| invalidity(&analysis).into_iter().next())
            .or_else(|| breaches(&analysis, &report.settings).0.into_iter().next())
            .or_else(|| hidden_fault(&analysis))?;
        let problem = as_error(&analysis).unwrap_or(problem);
        Some((analysis, Err(problem)))
    };
    let first = texts(report).next().unwrap_or_else(|| Arc::new(report.analysis_of(report.worst())));
    let mut all = std::iter::once(Arc::clone(&first)).chain(texts(report).skip(1));
    let lost = lost_reply(report).map(|problem| (Arc::clone(&first), Err(problem)));
    lost.or_else(|| all.find_map(refusal)).unwrap_or_else(|| {
        let payload = first.layout().payload_bytes().unwrap_or_default();
        (first, Ok(payload))
    })
}
