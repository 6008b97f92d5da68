//! Which layer made two hosts disagree, what to do, and what not to do.

use serde::Serialize;

use super::comparison::Loss;
use super::contrast::Rejection;
use super::{Inspection, PairReport};
use crate::diff::Change;
use crate::explain::Effect;
use crate::finding::{Category, Kind};
use crate::shape::Candidate;
use crate::source::{Cancelled, Side, visible};
use crate::transcript::Ending;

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

impl Diagnosis {
    fn leading(self, leads: bool) -> Self {
        Self { leads, ..self }
    }
}

pub(super) fn diagnose(pair: &PairReport) -> Result<Vec<Diagnosis>, Cancelled> {
    let comparison = &pair.comparison;
    let (explanation, same_value) = (comparison.explanation()?, comparison.same_value());
    let is_proven = comparison.proof()?.is_some();
    let is_lossy = explanation.is_some_and(|found| found.is_lossy());
    let is_one_reply = is_proven || same_value == Some(true) || only_coerced(pair)?;
    let stream = stream(pair)?.or(missing_characters(pair)?);
    let rejection =
        rejection(pair).filter(|_| !is_proven && stream.is_none() && (same_value.is_some() || !is_lossy));
    let helper = helper(pair).filter(|_| is_one_reply);
    let mut found: Vec<Diagnosis> =
        [rejection, helper, stream, coercion(pair)?, contract(pair)].into_iter().flatten().collect();
    let is_first = found.is_empty();
    found.extend(path(pair)?);
    match same_value {
        _ if comparison.is_identical() => {
            found.extend(parser(pair).or_else(|| found.is_empty().then(same_on_both)))
        }
        Some(true) if is_lossy => {}
        Some(true) if !is_proven && pair.sides.iter().all(|side| has_prose(side)) => found.push(entry(
            "the text around the payload",
            "the payloads agree, and the prose around them does not",
            "These may be two replies with one payload. Compare how each host extracts it.",
            "Do not treat either as a copy of the other.",
        )),
        Some(true) => found.push(derivative()),
        None if differs_before_cut(pair)? => found.push(entry(
            PROMPT,
            "they also differ before the cut, so they may be two different replies",
            "Compare the prompt, the model and its settings too.",
            "Do not complete one from the other.",
        )),
        Some(false) if !is_one_reply && !comparison.loss()?.is_some_and(Loss::is_scattered) => {
            found.push(two_replies(pair)?.leading(is_first && !is_lossy));
        }
        _ if is_proven && found.is_empty() => found.push(derivative()),
        _ if found.is_empty() => found.extend(broken_text(pair)),
        _ => {}
    }
    found.extend(number_types(pair)?);
    Ok(found)
}

/// The step that did most harm, of those that have no entry of their own.
fn path(pair: &PairReport) -> Result<Option<Diagnosis>, Cancelled> {
    let Some(found) = pair.comparison.explanation()? else { return Ok(None) };
    // Without a proof, prose on one side may just be another reply's.
    let steps = found.steps.iter().filter(|step| {
        matches!(step.traits().effect, Effect::Other | Effect::LineEndings)
            && (found.verified || !step.traits().drops_prose)
    });
    let worst = steps.min_by_key(|step| (!step.is_lossy(), step.traits().effect == Effect::LineEndings));
    Ok(worst.map(|step| {
        let to = found.from.other();
        let (explains, avoid) = if found.verified {
            ("explains", "Do not blame the model.")
        } else {
            ("explains a part of", "Do not expect that to explain the rest.")
        };
        let because = format!("{} {explains} what {to} holds", step.name());
        entry(
            "the path to the file",
            because,
            format!("On the way to {to}, look for {}.", step.cause()),
            avoid,
        )
        .leading(step.is_lossy() && found.verified)
    }))
}

/// People rerun the model, so the reply that fails is often not a copy of the one that works.
fn rejection(pair: &PairReport) -> Option<Diagnosis> {
    let Rejection { side, cause, next } = pair.lone_rejection()?;
    Some(
        entry(TEXT, format!("in {side}, {cause}"), next, "Do not count on another run to avoid it.")
            .leading(true),
    )
}

fn two_replies(pair: &PairReport) -> Result<Diagnosis, Cancelled> {
    let because = "the values differ, as those of two different replies do";
    Ok(if pair.comparison.loss()?.is_some() {
        let next = "If the model was run twice, compare the prompt, the model and its settings.";
        entry(PROMPT, "two replies can also differ by just that", next, "Do not complete one from the other.")
    } else if pair.lone_rejection().is_some() {
        let next = "If the values should agree as well, compare the prompt, the model and its settings.";
        entry(PROMPT, because, next, "Do not treat either as a copy of the other.")
    } else {
        let next = "Unless one was edited, these are two different replies. Compare the prompt, the model and its settings.";
        entry(PROMPT, because, next, "Do not look for the cause in the transport or the parser.")
    })
}

fn missing_characters(pair: &PairReport) -> Result<Option<Diagnosis>, Cancelled> {
    let Some((loss, because)) = pair.comparison.loss()?.zip(pair.missing_characters()?) else {
        return Ok(None);
    };
    if pair.comparison.same_value().is_some() && pair.lone_rejection().is_some() {
        return Ok(None);
    }
    let start = if loss.is_scattered() { "Find" } else { "If both hold one reply, find" };
    // In PHP and Perl the string "0" is false.
    let test = if loss.pieces.iter().all(|piece| piece == "0") {
        "takes \"0\" for empty"
    } else {
        "skips or trims a chunk"
    };
    let next = format!("{start} what drops text on the way to {}, such as code that {test}.", loss.side);
    Ok(Some(entry(STREAM, because, next, "Do not guess what is missing from that side alone.").leading(true)))
}

fn number_types(pair: &PairReport) -> Result<Option<Diagnosis>, Cancelled> {
    Ok(pair.retyped_numbers()?.map(|because| {
        let next = "A typed reader refuses a float as an integer. Find what holds every number as a double, \
                    such as protobuf's Struct, Gson or jq.";
        entry("number types", because, next, "Do not loosen the field to a float.").leading(true)
    }))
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
pub(super) fn differs_before_cut(pair: &PairReport) -> Result<bool, Cancelled> {
    if pair.comparison.explanation()?.is_some() || pair.comparison.loss()?.is_some() {
        return Ok(false);
    }
    let payload = |side: Side| {
        let layout = pair.side(side).analysis.layout();
        layout.payload().map(|payload| {
            (
                payload.valid,
                payload.span.of(layout.json_text()).iter().filter(|byte| !byte.is_ascii_whitespace()),
            )
        })
    };
    Ok(Side::BOTH.into_iter().any(|side| {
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
    }))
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
const TEXT: &str = "the text itself";
const PROMPT: &str = "the prompt";

fn helper(pair: &PairReport) -> Option<Diagnosis> {
    let layout = |side: Side| pair.side(side).analysis.layout();
    let bare = Side::BOTH.into_iter().find(|&side| {
        layout(side).payload().is_some()
            && !layout(side).shape.is_fenced()
            && layout(side.other()).shape.is_fenced()
    })?;
    Some(entry(
        "a local helper or editor",
        format!("{bare} is {} and {} is {}", layout(bare).shape, bare.other(), layout(bare.other()).shape),
        format!("Something on {bare}'s host rewrites output. Run `fencescope doctor` there."),
        "Do not change the prompt.",
    ))
}

fn stream(pair: &PairReport) -> Result<Option<Diagnosis>, Cancelled> {
    // A text can look cut without being so, as when a step has taken a closing quote.
    let proof = pair.comparison.proof()?.filter(|found| {
        pair.comparison.has_valid_payload(found.from)
            && found.steps.iter().all(|step| step.traits().effect != Effect::Cut)
    });
    // Where only a few characters are missing, the entry for those says more.
    let is_explained = proof.is_some() || pair.comparison.loss()?.is_some_and(Loss::is_scattered);
    Ok(bad_join(pair).or_else(|| cut(pair).filter(|_| !is_explained)))
}

fn bad_join(pair: &PairReport) -> Option<Diagnosis> {
    let is_glued = |side: Side| {
        pair.side(side).analysis.findings().list.iter().any(|finding| finding.kind == Kind::Concatenated)
    };
    let side = Side::BOTH.into_iter().find(|&side| is_glued(side) && !is_glued(side.other()))?;
    let next = format!("Find what joined two values in {side}: a retry, an append or a shared buffer.");
    Some(
        entry(STREAM, format!("{side} holds several values in a row"), next, "Do not blame the model.")
            .leading(true),
    )
}

fn cut(pair: &PairReport) -> Option<Diagnosis> {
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
    if text(side).is_empty() {
        let next =
            format!("Read the raw response behind {side}: its status, its stop reason and any tool calls.");
        return Some(entry(
            STREAM,
            format!("{side} is empty"),
            next,
            "Do not let an empty reply pass for a result.",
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
        let [a, b] = pair.spellings(row).map(Option::unwrap_or_default);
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
        format!("the schema fails on {side}: {}", first.brief(200)),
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
        TEXT,
        format!("in {side}, {}", lead.message),
        lead.next.clone(),
        "Do not repair it without a review.",
    ))
}
