//! The JSON of `inspect`. Its keys are a promise: add to them, never rename.
//!
//! Fields are written in the order in which they are declared.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::error::ErrorJson;
use super::limits::Limits;
use crate::consumer::Closeness;
use crate::diagnose::{SchemaError, WhatIf};
use crate::finding::{Finding, Kind};
use crate::report::{Analysis, Answer, ConsumerVerdict, FileReport, Inspection, Status, StrictStop};
use crate::shape::Shape;
use crate::source::{Digest, Encoding, Position, Printable, RawOffset, RawSpan};
use crate::transcript::{Part, Speaker, Unread, Wrapper};

#[derive(Serialize)]
pub struct InspectJson<'a> {
    path: String,
    answer: AnswerJson,
    bytes: usize,
    sha256: Digest,
    encoding: Encoding,
    bom: bool,
    line_endings: String,
    final_newline: bool,
    decompressed_bytes: Option<usize>,
    wrappers: Vec<Wrapper>,
    part: Option<usize>,
    parts: Vec<PartJson>,
    parts_total: usize,
    unread: Vec<UnreadJson>,
    unread_total: usize,
    shape: Shape,
    fences: Vec<FenceJson>,
    fences_total: usize,
    stop: Option<StopJson>,
    payload: Option<PayloadJson>,
    candidates: Vec<CandidateJson>,
    candidates_total: usize,
    findings: Vec<FindingJson<'a>>,
    findings_total: usize,
    calls_in_text: Vec<TextCallJson>,
    verdict: VerdictJson<'a>,
    verdicts: Vec<VerdictJson<'a>>,
    what_if: Vec<WhatIfJson<'a>>,
    schema_errors: Vec<SchemaErrorJson>,
    schema_errors_total: usize,
    error: Option<ErrorJson<'a>>,
    error_match: Option<Closeness>,
    limits: Vec<String>,
}

#[derive(Serialize)]
struct PartJson {
    label: String,
    span: RawSpan,
    ending: &'static str,
    turn: usize,
    speaker: Speaker,
    tool: Option<Printable>,
    call_id: Option<Printable>,
    time: Option<String>,
    status: Status,
    cause: Option<CauseJson>,
    changed_from: Option<usize>,
}

/// As a finding is written. Its kind may also be `schema` or `consumer`.
#[derive(Serialize)]
struct CauseJson {
    kind: &'static str,
    span: RawSpan,
    line: usize,
    column: usize,
    message: String,
    next: String,
}

impl PartJson {
    fn of(limits: &mut Limits, report: &FileReport, (index, part): (usize, &Part)) -> Self {
        let cause = report.cause(index).map(|cause| {
            let Position { line, column } = report.file.position(cause.span.start);
            CauseJson {
                kind: cause.name,
                span: cause.span,
                line,
                column,
                message: limits.text(&cause.message),
                next: cause.next,
            }
        });
        Self {
            label: limits.text(&part.label()),
            span: part.span(),
            ending: part.ending.name(),
            turn: part.turn,
            speaker: part.speaker,
            tool: part.tool.clone(),
            call_id: part.call_id.clone(),
            time: part
                .time
                .and_then(|second| jiff::Timestamp::from_second(second).ok())
                .map(|time| time.to_string()),
            status: report.judgements()[index].status,
            cause,
            changed_from: part.changed_from,
        }
    }
}

#[derive(Serialize)]
pub(super) struct UnreadJson {
    span: RawSpan,
    reason: Printable,
}

impl UnreadJson {
    pub(super) fn of(unread: &Unread) -> Self {
        Self { span: unread.span, reason: unread.reason.clone() }
    }
}

#[derive(Serialize)]
struct TextCallJson {
    dialect: &'static str,
    name: Option<String>,
    arguments: Option<Box<RawValue>>,
    span: RawSpan,
}

#[derive(Serialize)]
struct FenceJson {
    span: RawSpan,
    body: RawSpan,
    info: String,
    closed: bool,
    standard: bool,
}

#[derive(Serialize)]
struct PayloadJson {
    span: RawSpan,
    valid: bool,
    sha256: Option<Digest>,
    stop: Option<StopJson>,
}

#[derive(Serialize)]
struct CandidateJson {
    span: RawSpan,
    valid: bool,
    role: &'static str,
}

pub fn inspect(report: &FileReport) -> InspectJson<'_> {
    side(report, report.inspection(), report.answer())
}

/// A file, with the details of one text in it.
pub(super) fn side<'a>(report: &FileReport, inspection: &'a Inspection, answer: &Answer) -> InspectJson<'a> {
    let analysis = &*inspection.analysis;
    let (file, layout) = (&analysis.file, analysis.layout());
    let (findings, schema_errors, what_ifs) =
        (analysis.findings(), inspection.schema_errors(), inspection.what_ifs());
    let (parts, unread_total) = (file.parts(), file.unread().count());
    let mut listed: Vec<&Finding> = findings.list.iter().chain(inspection.misfits()).collect();
    listed.sort_by_key(|finding| finding.span.start);
    let (findings_total, calls) = (findings.total + inspection.misfits().len(), report.calls_in_text());
    let limits =
        &mut Limits { entries: analysis.limit, notes: (inspection.limits_met() | answer.limits).phrases() };
    limits.notes.extend(file.damage.iter().map(|damage| damage.reason.to_string()));
    limits.notes.extend(what_ifs.limit.clone());
    InspectJson {
        path: limits.text(&file.source.name),
        answer: AnswerJson::of(answer),
        bytes: file.source.bytes.len(),
        sha256: file.sha256(),
        encoding: file.decoded.encoding,
        bom: file.decoded.has_bom(),
        line_endings: file.line_endings().label().to_lowercase(),
        final_newline: file.line_endings().final_newline,
        decompressed_bytes: file.unpacked.as_ref().map(|unpacked| unpacked.bytes.len()),
        wrappers: analysis.wrappers(),
        part: analysis.part_index.map(|index| index + 1),
        parts: limits.list("parts", parts.len(), parts.iter().enumerate(), |limits, part| {
            PartJson::of(limits, report, part)
        }),
        parts_total: parts.len(),
        unread: limits.list("unread", unread_total, file.unread(), |_, unread| UnreadJson::of(unread)),
        unread_total,
        shape: layout.shape,
        fences: limits.list("fences", layout.fences.len(), &layout.fences, |limits, fence| FenceJson {
            span: analysis.to_raw(fence.span),
            body: analysis.to_raw(fence.body),
            info: limits.text(&String::from_utf8_lossy(fence.info.of(layout.json_text()))),
            closed: fence.closed,
            standard: fence.standard,
        }),
        fences_total: layout.fences.len(),
        stop: analysis.whole_stop().map(|stop| StopJson::of(limits, stop)),
        payload: layout.payload().map(|payload| PayloadJson {
            span: analysis.to_raw(payload.span),
            valid: payload.valid,
            sha256: analysis.payload_sha256(),
            stop: analysis.payload_stop().map(|stop| StopJson::of(limits, stop)),
        }),
        candidates: limits.list("candidates", layout.candidates.len(), &layout.candidates, |_, candidate| {
            CandidateJson {
                span: analysis.to_raw(candidate.span),
                valid: candidate.valid,
                role: layout.role(candidate),
            }
        }),
        candidates_total: layout.candidates.len(),
        findings: limits.list("findings", findings_total, listed, |limits, found| {
            FindingJson::of(limits, analysis, found)
        }),
        findings_total,
        calls_in_text: limits.list("calls_in_text", calls.len(), calls, |limits, (call, span)| {
            TextCallJson {
                dialect: call.dialect.name,
                name: call.name.map(|name| limits.text(&name)),
                arguments: call.arguments.and_then(|json| RawValue::from_string(json).ok()),
                span,
            }
        }),
        verdict: VerdictJson::of(limits, inspection, inspection.verdict()),
        verdicts: inspection.verdicts().map(|row| VerdictJson::of(limits, inspection, row)).collect(),
        what_if: what_ifs.rows.iter().map(|row| WhatIfJson::of(limits, analysis, row)).collect(),
        schema_errors: limits.list(
            "schema_errors",
            schema_errors.total,
            &schema_errors.listed,
            |limits, error| SchemaErrorJson::of(limits, analysis, error),
        ),
        schema_errors_total: schema_errors.total,
        error: ErrorJson::of(limits, inspection),
        error_match: inspection.error_match().filter(|_| !file.is_bare_error()).map(|found| found.closeness),
        limits: std::mem::take(&mut limits.notes),
    }
}

#[derive(Serialize)]
pub(super) struct AnswerJson {
    text: Printable,
    next: Option<Printable>,
}

impl AnswerJson {
    pub(super) fn of(answer: &Answer) -> Self {
        Self { text: answer.text(), next: answer.next.clone() }
    }
}

#[derive(Serialize)]
struct StopJson {
    byte: RawOffset,
    line: usize,
    column: usize,
    found: String,
    expected: &'static str,
    pointer: String,
    open: Vec<String>,
}

impl StopJson {
    fn of(limits: &mut Limits, stop: StrictStop) -> Self {
        let StrictStop { byte, position, found, expected, pointer, open, .. } = stop;
        let pointer = limits.text(&pointer);
        Self { byte, line: position.line, column: position.column, found, expected, pointer, open }
    }
}

#[derive(Serialize)]
struct FindingJson<'a> {
    kind: Kind,
    span: RawSpan,
    line: usize,
    column: usize,
    message: String,
    next: &'a str,
}

impl<'a> FindingJson<'a> {
    fn of(limits: &mut Limits, analysis: &Analysis, finding: &'a Finding) -> Self {
        let position = analysis.position(finding.span.start);
        Self {
            kind: finding.kind,
            span: analysis.to_raw(finding.span),
            line: position.line,
            column: position.column,
            message: limits.text(&finding.message),
            next: &finding.next,
        }
    }
}

#[derive(Serialize)]
struct VerdictJson<'a> {
    consumer: String,
    accepted: bool,
    span: Option<RawSpan>,
    stop: Option<RawOffset>,
    message: Option<String>,
    cause: Option<FindingJson<'a>>,
    value_differs: bool,
    returns: Option<&'a str>,
}

impl<'a> VerdictJson<'a> {
    fn of(limits: &mut Limits, inspection: &'a Inspection, verdict: &'a ConsumerVerdict) -> Self {
        let (analysis, brief) = (&inspection.analysis, inspection.brief_message(verdict));
        Self {
            consumer: limits.text(&verdict.name),
            accepted: verdict.accepted,
            span: verdict.span,
            stop: verdict.stop,
            message: brief.as_ref().or(verdict.message.as_ref()).map(|message| limits.text(message)),
            cause: verdict
                .cause
                .map(|index| FindingJson::of(limits, analysis, &analysis.findings().list[index])),
            value_differs: verdict.value_differs,
            returns: verdict.returned.as_deref(),
        }
    }
}

#[derive(Serialize)]
struct WhatIfJson<'a> {
    fixes: &'a [&'static str],
    edits: Vec<EditJson>,
    accepted: bool,
    value_differs: bool,
    contract_holds: Option<bool>,
    message: Option<String>,
}

#[derive(Serialize)]
struct EditJson {
    span: RawSpan,
    text: String,
}

impl<'a> WhatIfJson<'a> {
    fn of(limits: &mut Limits, analysis: &Analysis, row: &'a WhatIf) -> Self {
        Self {
            fixes: &row.fixes,
            edits: limits.list("edits", row.edits.len(), &row.edits, |limits, edit| EditJson {
                span: analysis.to_raw(edit.span),
                text: limits.text(&edit.text),
            }),
            accepted: row.outcome.accepted,
            value_differs: row.outcome.value_differs,
            contract_holds: row.breaches.map(|count| count == 0),
            message: row.outcome.message.as_ref().map(|message| limits.text(message)),
        }
    }
}

#[derive(Serialize)]
pub(super) struct SchemaErrorJson {
    pub pointer: String,
    pub span: RawSpan,
    pub message: String,
}

impl SchemaErrorJson {
    fn of(limits: &mut Limits, analysis: &Analysis, error: &SchemaError) -> Self {
        Self {
            pointer: limits.text(&error.pointer),
            span: analysis.to_raw(error.span),
            message: limits.text(&error.message),
        }
    }
}

/// Writes pairs as an object, in their order.
pub(super) fn as_object<S: Serializer>(pairs: &[(&str, usize)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}
