//! The three gates' answers for one transcript. Spans are of the raw file.

mod check;
mod extract;
mod lint;

pub use check::Check;
pub use extract::extract;
pub use lint::Lint;
use serde::Serialize;

use super::Reading;
use crate::diagnose::{Contract, most_telling};
use crate::finding::{Finding, Group, Kind};
use crate::source::{Encoding, Position, Span, char_span, visible};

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
}

/// A broken rule, and where.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub rule: Rule,
    /// The finding behind it, if there is one.
    pub kind: Option<Kind>,
    pub span: Span,
    pub line: usize,
    pub column: usize,
    /// Safe to print.
    pub message: String,
}

impl Problem {
    /// `span` is of the reading's text.
    fn new(reading: &Reading, rule: Rule, span: Span, message: impl Into<String>) -> Self {
        let Position { line, column } = reading.position(span.start);
        Self { rule, kind: None, span: reading.to_raw(span), line, column, message: message.into() }
    }

    fn of_finding(reading: &Reading, rule: Rule, finding: &Finding) -> Self {
        Self { kind: Some(finding.kind), ..Self::new(reading, rule, finding.span, &finding.message) }
    }
}

/// Why there is no whole, valid payload, in text order; empty if there is one.
fn invalidity(reading: &Reading) -> Vec<Problem> {
    let problem = |finding| Problem::of_finding(reading, Rule::Valid, finding);
    let Some(payload) = reading.layout().payload() else {
        let findings = &reading.findings().list;
        let telling = most_telling(findings, None).map(|index| problem(&findings[index]));
        return vec![
            telling.unwrap_or_else(|| Problem::new(reading, Rule::Valid, Span::at(0), "there is no JSON")),
        ];
    };
    let text = payload.span.of(reading.text.view.text());
    if reading.text.encoding == Encoding::Windows1252
        && let Some(at) = text.iter().position(|byte| !byte.is_ascii())
    {
        let span = char_span(text, at).shifted(payload.span.start);
        let message = "the payload is not UTF-8; to read it as Windows-1252 would be a guess";
        return vec![Problem {
            kind: Some(Kind::InvalidUtf8),
            ..Problem::new(reading, Rule::Valid, span, message)
        }];
    }
    if payload.valid {
        // A wrapper may know that a text which looks whole is not.
        let mut known = Vec::new();
        reading.part().inspect(|part| part.explain(&mut known));
        let cuts = known.iter().filter(|found| found.kind == Kind::Truncated);
        return cuts.map(|cut| Problem::of_finding(reading, Rule::Valid, cut)).collect();
    }
    let is_fault = |found: &&Finding| match found.kind {
        Kind::Truncated => true,
        Kind::Utf16 => false,
        Kind::InvisibleCharacter if found.fix.is_empty() => false,
        kind => {
            matches!(kind.group(), Group::Syntax | Group::Bytes) && payload.span.contains(found.span.start)
        }
    };
    let mut problems: Vec<Problem> = reading.findings().list.iter().filter(is_fault).map(problem).collect();
    if problems.is_empty() {
        problems.push(Problem::new(
            reading,
            Rule::Valid,
            payload.span,
            "the payload that starts here is not valid JSON",
        ));
    }
    problems
}

fn rivalry(reading: &Reading) -> Option<Problem> {
    let layout = reading.layout();
    let (payload, rival) = layout.payload().zip(layout.rivals().next())?;
    let kind = if layout.adjoins(payload, rival) { Kind::Concatenated } else { Kind::MultipleCandidates };
    let message =
        format!("this could be the payload as well as the JSON at {}", reading.position(payload.span.start));
    Some(Problem { kind: Some(kind), ..Problem::new(reading, Rule::Single, rival.span, message) })
}

/// The ways in which the payload breaks `contract`, and how many more there are past the limit.
fn breaches(reading: &Reading, contract: &Contract) -> (Vec<Problem>, usize) {
    let layout = reading.layout();
    let Some(payload) = layout.payload() else { return (Vec::new(), 0) };
    let errors = contract.check(layout.json_text(), payload.span, reading.limit);
    let problems = errors.listed.iter().map(|error| {
        Problem::new(reading, Rule::Contract, error.span, visible::line(error.sentence().as_bytes()))
    });
    (problems.collect(), errors.total - errors.listed.len())
}
