//! The parts of a next move that depend on more than the finding: the request, and the consumers.

use super::Analysis;
use crate::consumer::{Consumer, Extractor, Framework, Parser};
use crate::finding::{Finding, Kind};
use crate::transcript::{Part, Role};

/// Puts the request setting that prevents a model's slip before the slip's own next move.
pub(super) fn name_setting(part: Option<&Part>, findings: &mut [Finding]) {
    let was_asked = part.and_then(|part| part.request.as_ref()).is_some_and(|request| request.asks_for_json);
    let setting = match part.map(|part| part.role) {
        // The model may have written it rightly.
        _ if part.is_some_and(Part::has_faults) => return,
        Some(Role::ToolCall) => "Make the tool strict, on a server that enforces it.",
        Some(Role::Text) if was_asked => "The request asks for JSON: check that this server enforces that.",
        Some(Role::Text | Role::Quoted) | None => "Turn on JSON mode or a response schema.",
        Some(_) => return,
    };
    for found in findings.iter_mut().filter(|found| found.kind.is_slip() && !found.has_own_next) {
        found.next = format!("{setting} {}", found.next);
    }
}

/// Where only the packaging is at fault, a sentence that names who does return this payload: the
/// simplest extractor, and a framework.
pub(super) fn who_returns_payload(analysis: &Analysis, kind: Kind) -> Option<String> {
    use Kind::*;
    let layout = analysis.layout();
    let is_around = kind.is_packaging()
        || matches!(kind, UnclosedFence | FenceInString | StrayBrace | ThinkBlock | SpecialToken);
    layout.payload().filter(|payload| is_around && payload.valid && layout.rivals().next().is_none())?;
    let delivers = |consumer: &Consumer| analysis.consumer_input().run(*consumer).delivers();
    let extractors = [Extractor::OuterFence, Extractor::Anchored];
    let pipeline = extractors
        .map(|extractor| Consumer::Pipeline(extractor, Parser::Python313))
        .into_iter()
        .find(delivers)?;
    let name = match pipeline {
        Consumer::Pipeline(Extractor::Anchored, _) => format!("`fencescope extract` ({pipeline})"),
        _ => pipeline.to_string(),
    };
    Some(match Framework::ALL.map(Consumer::Framework).into_iter().find(delivers) {
        Some(framework) => format!("{name} and {framework} return this payload."),
        None => format!("{name} returns this payload."),
    })
}
