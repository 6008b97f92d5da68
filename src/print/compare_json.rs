//! The JSON of `compare`. Its keys are a promise: add to them, never rename.

use serde::Serialize;

use super::json::{AnswerJson, InspectJson, side};
use super::limits::Limits;
use crate::diff::{Change, Hunk};
use crate::explain::Step;
use crate::report::{Diagnosis, FilePair, Layer, SettingChange};
use crate::source::{Cancelled, RawSpan, Side};

#[derive(Serialize)]
pub struct CompareJson<'a> {
    answer: AnswerJson,
    a: InspectJson<'a>,
    b: InspectJson<'a>,
    identical: bool,
    same_value: Option<bool>,
    first_difference: Option<usize>,
    summary: String,
    hunks: Vec<Hunk>,
    hunks_total: usize,
    approximate: bool,
    explanation: Option<ExplanationJson<'a>>,
    diagnosis: Vec<Diagnosis>,
    values: Vec<ValueChangeJson>,
    turns: Vec<TurnJson>,
    turns_total: usize,
    divergence: Option<DivergenceJson>,
    settings: Vec<&'a SettingChange>,
    limits: Vec<String>,
}

#[derive(Serialize)]
struct ExplanationJson<'a> {
    from: Side,
    steps: &'a [Step],
    verified: bool,
    lossy: bool,
    shell: Option<String>,
    residue: Vec<Hunk>,
    residue_total: usize,
}

#[derive(Serialize)]
struct ValueChangeJson {
    pointer: String,
    change: Change,
    a: Option<RawSpan>,
    b: Option<RawSpan>,
}

pub fn compare(files: &FilePair) -> Result<CompareJson<'_>, Cancelled> {
    let (pair, runs) = (&files.pair, files.runs.as_deref());
    let comparison = &pair.comparison;
    let diff = comparison.diff()?;
    let met = files.answer()?.limits | files.limits_of_search()?;
    let limits = &mut Limits { entries: pair.sides[0].analysis.limit, notes: met.phrases() };
    let explanation = files.explanation()?.map(|found| ExplanationJson {
        from: found.from,
        steps: &found.steps,
        verified: found.verified,
        lossy: found.is_lossy(),
        shell: found.shell(),
        residue: limits.list("residue", found.residue.len(), &found.residue, |_, &hunk| hunk),
        residue_total: found.residue.len(),
    });
    let values = comparison.values()?.filter(|_| comparison.same_value() == Some(false)).map(|table| {
        let rows = table.rows.iter().filter(|row| row.change.is_difference());
        limits.list("values", table.differences(), rows, |limits, row| {
            let [a, b] = [(0, row.a), (1, row.b)]
                .map(|(side, span)| span.map(|span| pair.sides[side].analysis.to_raw(span)));
            ValueChangeJson { pointer: limits.text(&row.pointer), change: row.change, a, b }
        })
    });
    let turns = runs.map(|runs| {
        limits.list("turns", runs.rows.len(), &runs.rows, |_, row| {
            let [a, b] = runs.turn_numbers(row);
            TurnJson { a, b, change: row.change }
        })
    });
    let divergence = runs.and_then(|runs| {
        let divergence = runs.divergence.as_ref()?;
        let [a, b] = runs.turn_numbers(&runs.rows[divergence.place.row]);
        Some(DivergenceJson {
            a,
            b,
            layer: divergence.layer,
            pointer: divergence.pointer.as_deref().map(|pointer| limits.text(pointer)),
        })
    });
    let (turns, divergence) = match turns {
        Some(turns) => (turns, divergence),
        None => lone_turn(files, values.as_deref().unwrap_or_default()),
    };
    let [a, b] = [0, 1].map(|index| {
        let (report, inspection) = (&files.files[index], &pair.sides[index]);
        side(report, inspection, if runs.is_some() { inspection.answer() } else { report.answer() })
    });
    let settings = runs.map_or(&[][..], |runs| &runs.settings);
    Ok(CompareJson {
        answer: AnswerJson::of(files.answer()?),
        a,
        b,
        identical: comparison.is_identical(),
        same_value: files.same_value(),
        first_difference: diff.first_difference,
        summary: diff.summary(),
        hunks: limits.list("hunks", diff.len(), diff.iter(), |_, hunk| hunk),
        hunks_total: diff.len(),
        approximate: diff.approximate,
        explanation,
        diagnosis: files.diagnosis()?,
        values: values.unwrap_or_default(),
        turns_total: runs.map_or(1, |runs| runs.rows.len()),
        turns,
        divergence,
        settings: limits.list("settings", settings.len(), settings, |_, setting| setting),
        limits: std::mem::take(&mut limits.notes),
    })
}

#[derive(Serialize)]
struct TurnJson {
    a: Option<usize>,
    b: Option<usize>,
    change: Change,
}

#[derive(Serialize)]
struct DivergenceJson {
    a: Option<usize>,
    b: Option<usize>,
    layer: Layer,
    pointer: Option<String>,
}

/// Two lone replies are two transcripts of one turn.
fn lone_turn(files: &FilePair, values: &[ValueChangeJson]) -> (Vec<TurnJson>, Option<DivergenceJson>) {
    let [in_a, in_b] = &files.pair.sides;
    let [a, b] = [in_a, in_b].map(|side| Some(side.analysis.part().map_or(1, |part| part.turn)));
    let change = match files.pair.comparison.same_value() {
        _ if in_a.analysis.seen.text() == in_b.analysis.seen.text() => Change::Same,
        Some(true) if in_a.passes() == in_b.passes() => Change::Respelled,
        _ => Change::Changed,
    };
    let pointer = values.first().map(|first| first.pointer.clone());
    let divergence = change.is_difference().then_some(DivergenceJson { a, b, layer: Layer::Reply, pointer });
    (vec![TurnJson { a, b, change }], divergence)
}
