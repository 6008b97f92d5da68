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

/// Where only the packaging is at fault, a sentence that names who does return this payload: our
/// own extractor, and a framework.
pub(super) fn who_returns_payload(analysis: &Analysis, kind: Kind) -> Option<String> {
    use Kind::*;
    let layout = analysis.layout();
    let is_around = kind.is_packaging()
        || matches!(kind, UnclosedFence | FenceInString | StrayBrace | ThinkBlock | SpecialToken);
    layout.payload().filter(|payload| is_around && payload.valid && layout.rivals().next().is_none())?;
    let delivers = |consumer: &Consumer| analysis.consumer_input().run(*consumer).delivers();
    let extract = delivers(&Consumer::Pipeline(Extractor::Anchored, Parser::Python313))
        && analysis.limits_met().hiding_a_fault().is_none();
    let framework = Framework::ALL.into_iter().find(|&framework| delivers(&Consumer::Framework(framework)));
    Some(match (extract, framework.map(Framework::plain_name)) {
        (true, Some(framework)) => format!("`fencescope extract` and {framework} return this payload."),
        (true, None) => "`fencescope extract` returns this payload.".into(),
        (false, framework) => format!("{} returns this payload.", framework?),
    })
}
