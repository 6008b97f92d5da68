//! The three gates' answers for one transcript. Spans are of the raw file.

mod check;
mod extract;
mod lint;

use std::sync::Arc;

pub use check::Check;
pub use extract::extract;
pub use lint::Lint;
use serde::Serialize;

use super::{Analysis, FileReport, Settings};
use crate::diagnose::{SchemaErrors, most_telling};
use crate::finding::{Category, Finding, Kind};
use crate::source::{Encoding, Position, RawSpan, Span, char_span, visible};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// There is a payload, and it is whole and strictly valid.
    Valid,
    /// Nothing else could be meant.
    Single,
    Fenced,
    First,
    BareBrace,
    Consumer,
    Contract,
    /// No reply lies in what could not be read, and no limit may hide a fault.
    Read,
}

/// A broken rule, and where.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub rule: Rule,
    /// The finding behind it, if there is one.
    pub kind: Option<Kind>,
    pub span: RawSpan,
    pub line: usize,
    pub column: usize,
    /// Safe to print.
    pub message: String,
}

impl Problem {
    /// `span` is of the reading's text.
    fn new(analysis: &Analysis, rule: Rule, span: Span, message: impl Into<String>) -> Self {
        let Position { line, column } = analysis.position(span.start);
        Self { rule, kind: None, span: analysis.to_raw(span), line, column, message: message.into() }
    }

    fn of_finding(analysis: &Analysis, rule: Rule, finding: &Finding) -> Self {
        Self { kind: Some(finding.kind), ..Self::new(analysis, rule, finding.span, &finding.message) }
    }
}

/// The texts that a gate judges: the judged parts, or the file itself.
fn texts(report: &FileReport) -> impl Iterator<Item = Arc<Analysis>> {
    let whole = (!report.file.has_turns() && report.chosen.is_none()).then_some(None);
    let parts = report.judged().map(Some).filter(move |_| whole.is_none());
    whole.into_iter().chain(parts).map(|part| Arc::new(report.analysis_of(part)))
}

/// The one problem of a file that fails and is an error: what looks like JSON in it is the error's own.
fn as_error(analysis: &Analysis) -> Option<Problem> {
    let span = analysis.text.view.span_of_raw(analysis.file.error_in_place_of_reply()?);
    let message = "this is an error message, not a reply; `fencescope inspect` explains it";
    Some(Problem { kind: Some(Kind::NoJson), ..Problem::new(analysis, Rule::Valid, span, message) })
}

/// What explains `errors`, where the data is there but in the wrong shape.
fn wrong_shape(analysis: &Analysis, settings: &Settings, errors: &SchemaErrors) -> Option<(Kind, String)> {
    let misfits = settings.misfits(analysis, errors).list;
    let phrases: Vec<&str> = misfits.iter().take(3).map(|misfit| misfit.message.as_str()).collect();
    Some((misfits.first()?.kind, phrases.join("; ")))
}

fn lost_reply(report: &FileReport) -> Option<Problem> {
    let unread = report.lost_reply()?;
    let Position { line, column } = report.file.position(unread.span.start);
    Some(Problem {
        rule: Rule::Read,
        kind: None,
        span: unread.span,
        line,
        column,
        message: unread.reason.to_string(),
    })
}

/// A gate does not vouch for a payload whose rest or rival may have been missed.
fn hidden_fault(analysis: &Analysis) -> Option<Problem> {
    let limit = analysis.limits_met().hiding_a_fault()?;
    let place = analysis.layout().payload().map_or(Span::at(0), |payload| payload.span);
    Some(Problem::new(analysis, Rule::Read, place, limit.words()))
}

/// Why there is no whole, valid payload, in text order; empty if there is one.
fn invalidity(analysis: &Analysis) -> Vec<Problem> {
    let problem = |finding| Problem::of_finding(analysis, Rule::Valid, finding);
    let Some(payload) = analysis.layout().payload() else {
        let findings = &analysis.findings().list;
        let telling = most_telling(findings, None).map(|index| problem(&findings[index]));
        return vec![
            telling.unwrap_or_else(|| Problem::new(analysis, Rule::Valid, Span::at(0), "there is no JSON")),
        ];
    };
    let text = payload.span.of(analysis.text.view.text());
    if analysis.text.encoding == Encoding::Windows1252
        && let Some(at) = text.iter().position(|byte| !byte.is_ascii())
    {
        let span = char_span(text, at).shifted(payload.span.start);
        let message = "the payload is not UTF-8; to read it as Windows-1252 would be a guess";
        return vec![Problem {
            kind: Some(Kind::InvalidUtf8),
            ..Problem::new(analysis, Rule::Valid, span, message)
        }];
    }
    if payload.valid {
        // A wrapper may know that a text which looks whole is not.
        let mut known = Vec::new();
        analysis.part().inspect(|part| part.explain(&mut known));
        let cuts = known.iter().filter(|found| matches!(found.kind, Kind::Truncated | Kind::ApiError));
        return cuts.map(|cut| Problem::of_finding(analysis, Rule::Valid, cut)).collect();
    }
    let is_fault = |found: &&Finding| match found.kind {
        Kind::Truncated => true,
        Kind::Utf16 => false,
        Kind::InvisibleCharacter if found.fix.is_empty() => false,
        kind => {
            matches!(kind.category(), Category::Syntax | Category::Bytes)
                && payload.span.contains(found.span.start)
        }
    };
    let mut problems: Vec<Problem> = analysis.findings().list.iter().filter(is_fault).map(problem).collect();
    if problems.is_empty() {
        problems.push(Problem::new(
            analysis,
            Rule::Valid,
            payload.span,
            "the payload that starts here is not valid JSON",
        ));
    }
    problems
}

fn rivalry(analysis: &Analysis) -> Option<Problem> {
    let layout = analysis.layout();
    let (payload, rival) = layout.payload().zip(layout.rivals().next())?;
    let kind = if layout.adjoins(payload, rival) { Kind::Concatenated } else { Kind::MultipleCandidates };
    let message =
        format!("this could be the payload as well as the JSON at {}", analysis.position(payload.span.start));
    Some(Problem { kind: Some(kind), ..Problem::new(analysis, Rule::Single, rival.span, message) })
}

/// The ways in which the payload breaks a contract, and how many more there are past the limit.
fn breaches(analysis: &Analysis, settings: &Settings) -> (Vec<Problem>, usize) {
    let errors = settings.breaches_of_payload(analysis);
    let problems = errors.listed.iter().map(|error| {
        Problem::new(analysis, Rule::Contract, error.span, visible::line(error.sentence().as_bytes()))
    });
    let mut problems: Vec<Problem> = problems.collect();
    if let Some((first, (kind, words))) = problems.first_mut().zip(wrong_shape(analysis, settings, &errors)) {
        (first.kind, first.message) = (Some(kind), format!("{} ({words})", first.message));
    }
    (problems, errors.total - errors.listed.len())
}
