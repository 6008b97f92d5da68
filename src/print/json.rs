//! The JSON of `inspect` and `compare`. Its keys are a promise: add to them, never rename.

use serde_json::{Value, json};

use super::limits::Limits;
use crate::diagnose::WhatIf;
use crate::finding::Finding;
use crate::report::{Analysis, Answer, ConsumerVerdict, Inspection, PairReport, StrictStop};
use crate::source::Cancelled;

pub fn inspect(inspection: &Inspection) -> Value {
    let analysis = &*inspection.analysis;
    let (file, layout) = (&analysis.file, analysis.layout());
    let (findings, schema_errors, what_ifs) =
        (analysis.findings(), inspection.schema_errors(), inspection.what_ifs());
    let parts = file.opened.as_ref().map_or(&[][..], |opened| &opened.parts);
    let limits = &mut Limits { entries: analysis.limit, notes: analysis.limits_met() };
    limits.notes.extend(what_ifs.limit.clone());
    let mut report = json!({
        "path": limits.text(&file.source.name),
        "answer": answer(inspection.answer()),
        "bytes": file.source.bytes.len(),
        "sha256": file.sha256(),
        "encoding": file.decoded.encoding,
        "bom": file.decoded.has_bom(),
        "line_endings": file.line_endings().label().to_lowercase(),
        "final_newline": file.line_endings().final_newline,
        "decompressed_bytes": file.gunzipped.as_ref().map(|gunzipped| gunzipped.bytes.len()),
        "wrappers": analysis.wrappers(),
        "part": analysis.part_index.map(|index| index + 1),
        "parts": limits.list("parts", parts.len(), parts, |limits, part| json!({
            "label": limits.text(&part.label),
            "span": part.view.to_raw(crate::source::Span::new(0, part.view.len())),
            "ending": part.ending.name(),
        })),
        "shape": layout.shape,
        "fences": limits.list("fences", layout.fences.len(), &layout.fences, |limits, fence| json!({
            "span": analysis.to_raw(fence.span),
            "body": analysis.to_raw(fence.body),
            "info": limits.text(&String::from_utf8_lossy(fence.info.of(layout.json_text()))),
            "closed": fence.closed,
            "standard": fence.standard,
        })),
        "fences_total": layout.fences.len(),
        "stop": analysis.whole_stop().map(|found| stop(limits, &found)),
        "payload": layout.payload().map(|payload| json!({
            "span": analysis.to_raw(payload.span),
            "valid": payload.valid,
            "sha256": analysis.payload_sha256(),
            "stop": analysis.payload_stop().map(|found| stop(limits, &found)),
        })),
        "candidates": limits.list("candidates", layout.candidates.len(), &layout.candidates, |_, candidate| json!({
            "span": analysis.to_raw(candidate.span),
            "valid": candidate.valid,
            "role": layout.role(candidate),
        })),
        "candidates_total": layout.candidates.len(),
        "findings": limits.list("findings", findings.total, &findings.list, |limits, found| finding(limits, analysis, found)),
        "findings_total": findings.total,
        "verdict": verdict(limits, analysis, inspection.verdict()),
        "verdicts": inspection.verdicts().map(|row| verdict(limits, analysis, row)).collect::<Value>(),
        "what_if": what_ifs.rows.iter().map(|row| what_if(limits, analysis, row)).collect::<Value>(),
        "schema_errors": limits.list("schema_errors", schema_errors.total, &schema_errors.listed, |limits, error| json!({
            "pointer": limits.text(&error.pointer),
            "span": analysis.to_raw(error.span),
            "message": limits.text(&error.message),
        })),
        "schema_errors_total": schema_errors.total,
        "error_match": inspection.error_match().map(|found| found.closeness),
    });
    report["limits"] = json!(limits.notes);
    report
}

pub fn compare(pair: &PairReport) -> Result<Value, Cancelled> {
    let comparison = &pair.comparison;
    let diff = comparison.diff()?;
    let limits = &mut Limits { entries: pair.sides[0].analysis.limit, notes: Vec::new() };
    let explanation = comparison.explanation()?.map(|found| {
        json!({
            "from": found.from,
            "steps": found.steps,
            "verified": found.verified,
            "lossy": found.is_lossy(),
            "shell": found.shell(),
            "residue": limits.list("residue", found.residue.len(), &found.residue, |_, hunk| json!(hunk)),
            "residue_total": found.residue.len(),
        })
    });
    let values = comparison.values()?.filter(|_| comparison.same_value() == Some(false)).map(|table| {
        let rows = table.rows.iter().filter(|row| row.change.is_difference());
        limits.list("values", table.differences(), rows, |limits, row| {
            let [a, b] = [(0, row.a), (1, row.b)]
                .map(|(side, span)| span.map(|span| pair.sides[side].analysis.to_raw(span)));
            json!({ "pointer": limits.text(&row.pointer), "change": row.change, "a": a, "b": b })
        })
    });
    let mut report = json!({
        "answer": answer(pair.answer()?),
        "a": inspect(&pair.sides[0]),
        "b": inspect(&pair.sides[1]),
        "identical": comparison.is_identical(),
        "same_value": comparison.same_value(),
        "first_difference": diff.first_difference,
        "summary": diff.summary(),
        "hunks": limits.list("hunks", diff.len(), diff.iter(), |_, hunk| json!(hunk)),
        "hunks_total": diff.len(),
        "approximate": diff.approximate,
        "explanation": explanation,
        "diagnosis": pair.diagnosis()?,
        "values": values.unwrap_or_default(),
    });
    report["limits"] = json!(limits.notes);
    Ok(report)
}

pub(super) fn answer(answer: &Answer) -> Value {
    json!({ "text": answer.text(), "next": answer.next })
}

fn stop(limits: &mut Limits, stop: &StrictStop) -> Value {
    json!({
        "byte": stop.byte,
        "line": stop.position.line,
        "column": stop.position.column,
        "found": stop.found,
        "expected": stop.expected,
        "pointer": limits.text(&stop.pointer),
        "open": stop.open,
    })
}

fn finding(limits: &mut Limits, analysis: &Analysis, finding: &Finding) -> Value {
    let position = analysis.position(finding.span.start);
    json!({
        "kind": finding.kind,
        "span": analysis.to_raw(finding.span),
        "line": position.line,
        "column": position.column,
        "message": limits.text(&finding.message),
        "next": finding.next,
    })
}

fn verdict(limits: &mut Limits, analysis: &Analysis, verdict: &ConsumerVerdict) -> Value {
    json!({
        "consumer": limits.text(&verdict.name),
        "accepted": verdict.accepted,
        "span": verdict.span,
        "stop": verdict.stop,
        "message": verdict.message.as_ref().map(|message| limits.text(message)),
        "cause": verdict.cause.map(|index| finding(limits, analysis, &analysis.findings().list[index])),
        "value_differs": verdict.value_differs,
        "returns": verdict.returned,
    })
}

fn what_if(limits: &mut Limits, analysis: &Analysis, row: &WhatIf) -> Value {
    let edit = |limits: &mut Limits, edit: &crate::finding::Edit| json!({ "span": analysis.to_raw(edit.span), "text": limits.text(&edit.text) });
    json!({
        "fixes": row.fixes,
        "edits": limits.list("edits", row.edits.len(), &row.edits, edit),
        "accepted": row.outcome.accepted,
        "value_differs": row.outcome.value_differs,
        "message": row.outcome.message.as_ref().map(|message| limits.text(message)),
    })
}
