//! Which layer made two hosts disagree, what to do, and what not to do.

use serde::Serialize;

use super::{Inspection, PairReport};
use crate::diff::Change;
use crate::finding::{Category, Kind};
use crate::shape::Candidate;
use crate::source::{Cancelled, Side, visible};
use crate::wrapper::Ending;

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    pub layer: &'static str,
    /// What was seen. Safe to print.
    pub because: String,
    pub next: String,
    pub avoid: &'static str,
    /// The headline takes its next move from this entry, though others come before it.
    #[serde(skip)]
    pub(super) leads: bool,
}

fn entry(
    layer: &'static str,
    because: impl Into<String>,
    next: impl Into<String>,
    avoid: &'static str,
) -> Diagnosis {
    Diagnosis { layer, because: because.into(), next: next.into(), avoid, leads: false }
}

pub(super) fn diagnose(pair: &PairReport) -> Result<Vec<Diagnosis>, Cancelled> {
    let mut found: Vec<Diagnosis> =
        [helper(pair), stream(pair), coercion(pair)?, contract(pair)].into_iter().flatten().collect();
    let comparison = &pair.comparison;
    let explanation = comparison.explanation()?;
    let is_explained = explanation.is_some_and(|found| found.verified);
    // A cut and a missing fence have their entries above, and a new layout has its own below.
    let is_covered = |name| {
        ["truncate", "strip-fence", "pretty-print", "minify", "sort-keys", "ascii-escape", "final-newline"]
            .contains(&name)
    };
    let steps = explanation.into_iter().flat_map(|found| found.steps.iter().map(|step| (found.from, step)));
    if let Some((from, step)) = steps
        .filter(|(_, step)| !is_covered(step.name()))
        .min_by_key(|(_, step)| (!step.is_lossy(), step.name() == "line-endings"))
    {
        let (name, to) = (step.name(), from.other());
        found.push(Diagnosis {
            leads: step.is_lossy() && is_explained,
            ..entry(
                "the path to the file",
                format!(
                    "{name} {} what {to} holds",
                    if is_explained { "explains" } else { "explains a part of" }
                ),
                format!("On the way to {to}, look for {}.", step.cause()),
                "Do not blame the model.",
            )
        });
    }
    match comparison.same_value() {
        _ if comparison.is_identical() => {
            found.extend(parser(pair).or_else(|| found.is_empty().then(same_on_both)))
        }
        Some(true) if explanation.is_some_and(|found| found.is_lossy()) => {}
        Some(true) if !is_explained && pair.sides.iter().all(|side| has_prose(side)) => found.push(entry(
            "the text around the payload",
            "the payloads agree, and the prose around them does not",
            "These may be two replies with one payload. Compare how each host extracts it.",
            "Do not treat either as a copy of the other.",
        )),
        Some(true) => found.push(derivative()),
        None if explanation.is_none() && differs_before_cut(pair) => found.push(entry(
            PROMPT,
            "they also differ before the cut, so they may be two different replies",
            "Compare the prompt, the model and its settings too.",
            "Do not complete one from the other.",
        )),
        Some(false) if !is_explained && !only_coerced(pair)? => found.push(Diagnosis {
            leads: found.iter().all(|entry| entry.layer == HELPER),
            ..entry(
                PROMPT,
                "the values differ: these are two different replies",
                "These are two different replies. Compare the prompt, the model and its settings.",
                "Do not look for the cause in the transport or the parser.",
            )
        }),
        _ if is_explained && found.is_empty() => found.push(derivative()),
        _ if found.is_empty() => found.extend(broken_text(pair)),
        _ => {}
    }
    Ok(found)
}

fn has_prose(inspection: &Inspection) -> bool {
    inspection
        .analysis
        .findings()
        .list
        .iter()
        .any(|finding| matches!(finding.kind, Kind::ProseBefore | Kind::ProseAfter))
}

/// One payload is cut and the other is valid, and whitespace aside the first does not begin the second.
fn differs_before_cut(pair: &PairReport) -> bool {
    let payload = |side: Side| {
        let layout = pair.side(side).analysis.layout();
        layout.payload().map(|payload| {
            (
                payload.valid,
                payload.span.of(layout.json_text()).iter().filter(|byte| !byte.is_ascii_whitespace()),
            )
        })
    };
    Side::BOTH.into_iter().any(|side| {
        let is_only_cut = pair
            .side(side)
            .analysis
            .findings()
            .list
            .iter()
            .filter(|finding| finding.kind.category() == Category::Syntax)
            .map(|finding| finding.kind)
            .eq([Kind::Truncated]);
        is_only_cut
            && payload(side)
                .zip(payload(side.other()))
                .is_some_and(|((_, cut), (valid, whole))| valid && cut.zip(whole).any(|(a, b)| a != b))
    })
}

fn derivative() -> Diagnosis {
    entry(
        "a saved derivative",
        "the same reply in another layout",
        "A derivative was saved. Capture again with `fencescope capture`.",
        "Do not treat the derivative as the truth.",
    )
}

const STREAM: &str = "the stream or a bad join";
pub(super) const PROMPT: &str = "the prompt";
const HELPER: &str = "a local helper or editor";

fn helper(pair: &PairReport) -> Option<Diagnosis> {
    let layout = |side: Side| pair.side(side).analysis.layout();
    let bare = Side::BOTH.into_iter().find(|&side| {
        layout(side).payload().is_some()
            && !layout(side).shape.is_fenced()
            && layout(side.other()).shape.is_fenced()
    })?;
    Some(entry(
        HELPER,
        format!("{bare} is {} and {} is {}", layout(bare).shape, bare.other(), layout(bare.other()).shape),
        format!("Something on {bare}'s host rewrites output. Run `fencescope doctor` there."),
        "Do not change the prompt.",
    ))
}

fn stream(pair: &PairReport) -> Option<Diagnosis> {
    let text = |side: Side| pair.side(side).analysis.text.view.text().trim_ascii();
    let findings = |side: Side| pair.side(side).analysis.findings().list.iter();
    let is_cut = |&side: &Side| {
        findings(side).any(|finding| finding.kind == Kind::Truncated)
            || (text(side).is_empty() && !text(side.other()).is_empty())
    };
    let is_headless = |&side: &Side| {
        let layout = pair.side(side).analysis.layout();
        let lacks_brace = |payload: &Candidate| {
            !payload.valid
                && !matches!(layout.json_text()[payload.span.start], b'{' | b'[' | 0x80..)
                && payload.span.of(layout.json_text()).ends_with(b"}")
        };
        layout.tail.is_some() || layout.payload().is_some_and(lacks_brace)
    };
    let is_glued = |side: Side| findings(side).any(|finding| finding.kind == Kind::Concatenated);
    if let Some(side) = Side::BOTH.into_iter().find(|&side| is_glued(side) && !is_glued(side.other())) {
        let next = format!("Find what joined two values in {side}: a retry, an append or a shared buffer.");
        return Some(Diagnosis {
            leads: true,
            ..entry(STREAM, format!("{side} holds several values in a row"), next, "Do not blame the model.")
        });
    }
    let cut = Side::BOTH.into_iter().find(is_cut);
    let side = cut.or_else(|| Side::BOTH.into_iter().find(is_headless))?;
    if let Some(part) = pair
        .side(side)
        .analysis
        .part()
        .filter(|part| cut.is_some() && matches!(part.ending, Ending::Limit(_)))
    {
        let because = format!("{side} is cut short: {}", part.ending.evidence().unwrap_or_default());
        return Some(entry(
            "the token limit",
            because,
            "Raise the token limit, or ask for less.",
            "Do not repair the cut; the rest was never written.",
        ));
    }
    Some(entry(
        STREAM,
        if cut.is_some() {
            format!("{side} is cut short")
        } else {
            format!("{side} is missing its opening brace")
        },
        format!("Log byte lengths at each hop to {side}, to find where the stream loses bytes."),
        "Do not blame the model.",
    ))
}

/// True for `"false"` against `false`, or `"12"` against `12`.
fn is_quoted_twin(quoted: &[u8], plain: &[u8]) -> bool {
    quoted
        .strip_prefix(b"\"")
        .and_then(|rest| rest.strip_suffix(b"\""))
        .is_some_and(|inner| inner.eq_ignore_ascii_case(plain))
}

/// The differences between the payloads, each with whether it is a value against its quoted twin.
fn differences(pair: &PairReport) -> Result<Vec<(&str, bool)>, Cancelled> {
    let table = if pair.comparison.same_value() == Some(false) { pair.comparison.values()? } else { None };
    let rows = table.into_iter().flat_map(|table| &table.rows).filter(|row| row.change.is_difference());
    let judged = rows.map(|row| {
        let [a, b] = [(0, row.a), (1, row.b)]
            .map(|(side, span)| span.unwrap_or_default().of(pair.sides[side].analysis.layout().json_text()));
        (
            row.pointer.as_str(),
            row.change == Change::TypeChanged && (is_quoted_twin(a, b) || is_quoted_twin(b, a)),
        )
    });
    Ok(judged.collect())
}

fn only_coerced(pair: &PairReport) -> Result<bool, Cancelled> {
    let differences = differences(pair)?;
    Ok(!differences.is_empty() && differences.iter().all(|&(_, coerced)| coerced))
}

fn coercion(pair: &PairReport) -> Result<Option<Diagnosis>, Cancelled> {
    fn quoted_bool(inspection: &Inspection) -> Option<&str> {
        let text = inspection.analysis.layout().json_text();
        let mut errors = inspection.schema_errors().listed.iter();
        errors
            .find(|error| {
                ["true", "false"].iter().any(|word| is_quoted_twin(error.span.of(text), word.as_bytes()))
            })
            .map(|error| error.pointer.as_str())
    }
    let between = differences(pair)?.into_iter().find(|&(_, coerced)| coerced).map(|(pointer, _)| pointer);
    Ok(between.or_else(|| pair.sides.iter().find_map(|side| quoted_bool(side))).map(|pointer| {
        let place = visible::excerpt(pointer.as_bytes(), 60);
        entry(
            "coercion",
            format!("{place} is a string that only spells the value"),
            format!("Reject the reply in which {place} is a string, and find what quoted it."),
            "Do not cast it: in most languages the string \"false\" is true.",
        )
    }))
}

fn contract(pair: &PairReport) -> Option<Diagnosis> {
    let side = Side::BOTH.into_iter().find(|&side| pair.side(side).schema_errors().total > 0)?;
    let first = pair.side(side).schema_errors().listed.first()?;
    Some(entry(
        "the contract",
        format!("the schema fails on {side}: {}", visible::excerpt(first.sentence().as_bytes(), 200)),
        "Fix the keys, so that the prompt and the schema agree.",
        "Do not strip fences on one host only.",
    ))
}

fn parser(pair: &PairReport) -> Option<Diagnosis> {
    Some(entry(
        "the parser or its version",
        format!("identical bytes on which parsers disagree: {}", pair.sides[0].analysis.parsers_disagree()?),
        "Compare the parser and its version on both hosts: `fencescope doctor --against`.",
        "Do not look for the cause in the transport; the bytes arrived whole.",
    ))
}

fn same_on_both() -> Diagnosis {
    entry(
        "not the bytes",
        "both hosts hold the same bytes, and the parsers agree on them",
        "If the hosts still disagree, compare how each extracts the payload.",
        "Do not assume that these files are the bytes that were parsed.",
    )
}

fn broken_text(pair: &PairReport) -> Option<Diagnosis> {
    let side = pair.troubled_side()?;
    let lead = pair.side(side).lead_culprit()?;
    Some(entry(
        "the text itself",
        format!("in {side}, {}", lead.message),
        lead.next.clone(),
        "Do not repair it without a review.",
    ))
}
