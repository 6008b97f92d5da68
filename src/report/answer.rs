//! The one sentence that leads a report, and the next move.

use super::{Culprit, Inspection, Remark};
use crate::consumer::Closeness;
use crate::finding::{Category, Finding, Kind};
use crate::source::{LimitsMet, Printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Fine,
    Wary,
    Broken,
}

impl Severity {
    pub fn glyph(self) -> &'static str {
        ["✓", "!", "✗"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub severity: Severity,
    pub sentence: Printable,
    /// A chain of transforms, and whether its replay gave the other file exactly.
    pub chain: Option<(Printable, bool)>,
    pub next: Option<Printable>,
    /// The limits that were met on the way to it.
    pub limits: LimitsMet,
}

impl Answer {
    pub fn new(severity: Severity, sentence: impl Into<Printable>, next: Option<&str>) -> Self {
        let (next, limits) = (next.map(Printable::from), LimitsMet::default());
        Self { severity, sentence: sentence.into(), chain: None, next, limits }
    }

    /// Adds limits that were met. One that may hide a fault takes a ✓ away.
    pub(super) fn limited_by(mut self, limits: LimitsMet) -> Self {
        self.limits |= limits;
        if self.severity == Severity::Fine && self.limits.hiding_a_fault().is_some() {
            self.severity = Severity::Wary;
            self.sentence = format!("A limit was met, and may hide a fault. {}", self.sentence).into();
        }
        self
    }

    /// The sentence, with the chain and whether it is proven.
    pub fn text(&self) -> Printable {
        match &self.chain {
            Some((chain, proven)) => {
                format!("{} {chain}, {}.", self.sentence, if *proven { "proven" } else { "in part" }).into()
            }
            None => self.sentence.clone(),
        }
    }

    /// Adds the two remarks that matter most. They take a ✓ away, and give the next move if there was none.
    pub(super) fn with_remarks(mut self, remarks: &[Remark]) -> Self {
        let mut remarks: Vec<&Remark> = remarks.iter().collect();
        remarks.sort_by_key(|remark| std::cmp::Reverse(remark.severity));
        let Some(worst) = remarks.first() else { return self };
        if worst.severity > self.severity || self.next.is_none() {
            self.next = Some(worst.next.as_str().into());
        }
        let said: Vec<&str> = remarks.iter().take(2).map(|remark| remark.sentence.as_str()).collect();
        let sentence = match worst.severity > self.severity {
            true => format!("{} {}", said.join(" "), self.sentence),
            false => format!("{} {}", self.text(), said.join(" ")),
        };
        let chain = self.chain.filter(|_| worst.severity > self.severity);
        Self { severity: self.severity.max(worst.severity), sentence: sentence.into(), chain, ..self }
    }

    pub(super) fn of_inspection(inspection: &Inspection) -> Self {
        match inspection.error().zip(inspection.error_match()) {
            Some((error, _)) if inspection.is_of_own_error() => Self::of_own_error(inspection, error),
            Some((error, found)) => Self::of_bytes(inspection).beside_error(inspection, error, found),
            None => Self::of_bytes(inspection),
        }
    }

    fn of_bytes(inspection: &Inspection) -> Self {
        if let Some(part) = inspection.analysis.part().filter(|_| !inspection.is_judged()) {
            return match inspection.lead_culprit() {
                Some(lead) => {
                    let sentence = format!(
                        "The {} is not judged, but holds broken JSON: {}.",
                        part.noun(),
                        blame(inspection, lead)
                    );
                    Self::new(Severity::Wary, sentence, Some(Remark::BROKEN_TEXT_NEXT))
                }
                None => Self::new(
                    Severity::Fine,
                    format!("The {} is not judged: nothing asks it to be JSON.", part.noun()),
                    None,
                ),
            };
        }
        if let Some(answer) = Self::of_surroundings(inspection) {
            return answer;
        }
        let verdict = inspection.verdict();
        let matched = inspection.error_match().filter(|found| found.outcome.is_some());
        let closeness = matched.map(|found| found.closeness);
        let lead = inspection.lead_culprit();
        let (name, next) = (verdict.plain_name(), lead.map(|lead| lead.next.as_str()));
        let blame = lead.map(|lead| blame(inspection, lead));
        let payload = inspection.analysis.layout().payload();
        if inspection.has_own_consumer() && !verdict.accepted {
            let how = inspection
                .error_match()
                .and_then(|found| found.preprocessing)
                .map_or_else(String::new, |step| format!(", after {step}"));
            let ties: String = inspection
                .error_match()
                .into_iter()
                .flat_map(|found| &found.ties)
                .map(|parser| format!(" or {}", parser.versioned_name()))
                .collect();
            let versioned = verdict.versioned_name();
            let unmodelled =
                inspection.error().and_then(|error| error.dialect).filter(|dialect| !dialect.is_modelled);
            let who = match closeness {
                Some(Closeness::Exact) => format!("{versioned}{ties} gives exactly that error{how}"),
                Some(_) if let Some(dialect) = unmodelled => {
                    format!("{} stops where strict JSON breaks{how}", dialect.label)
                }
                Some(_) => format!("{name} stops at that position, in other words{how}"),
                None if payload.is_some_and(|payload| payload.valid) => {
                    format!("{name} rejects a valid payload")
                }
                None => format!("{name} rejects it"),
            };
            return match blame.filter(|_| verdict.cause.is_some()) {
                Some(blame) => Self::new(Severity::Broken, format!("{who}: {blame}."), next),
                None => Self::new(
                    Severity::Broken,
                    format!("{who}: {}.", verdict.words(160)),
                    Some("No byte is at fault: this consumer does not suit the text. Use another."),
                ),
            };
        }
        if verdict.value_differs {
            let because = blame
                .filter(|_| verdict.cause.is_some())
                .map_or_else(String::new, |blame| format!(". The cause: {blame}"));
            return Self::new(
                Severity::Broken,
                format!("{name} accepts it, but {}{because}.", verdict.words(160)),
                Some("Do not trust that value; extract with `fencescope extract`."),
            );
        }
        let (Some(lead), Some(blame)) = (lead, blame) else { return Self::of_clean(inspection) };
        let markup = inspection.analysis.layout().markup.as_ref();
        let is_marked_call = markup.is_some_and(|markup| !markup.dialect.is_unmarked);
        let (severity, open_options) = match payload {
            _ if lead.breaks_contract => (Severity::Broken, "The payload breaks the contract:".into()),
            _ if verdict.accepted && inspection.has_own_consumer() => (
                if lead.is_mild { Severity::Fine } else { Severity::Wary },
                format!("{name} accepts it, though"),
            ),
            _ if verdict.accepted => (Severity::Wary, "Valid JSON, but".into()),
            _ if is_marked_call => (Severity::Broken, "A tool call was left as text:".into()),
            Some(payload) if payload.valid => (Severity::Broken, "The payload is valid, but".into()),
            Some(_) => (Severity::Broken, "Broken JSON:".into()),
            None => (Severity::Broken, "No payload:".into()),
        };
        Self::new(severity, format!("{open_options} {blame}."), next)
    }

    /// An API's error or a badly framed stream is the answer, whatever a parser makes of the text.
    fn of_surroundings(inspection: &Inspection) -> Option<Self> {
        let (analysis, part) = (&inspection.analysis, inspection.analysis.part()?);
        let findings = &analysis.findings().list;
        let around = findings.iter().find(|found| {
            found.kind == Kind::StreamFraming || (found.kind == Kind::ApiError && part.api_error().is_some())
        })?;
        let severity = if inspection.passes() { Severity::Wary } else { Severity::Broken };
        let place =
            |finding: &Finding| format!("({})", analysis.place_words(analysis.to_raw(finding.span).start));
        let fault = findings.iter().find(|found| found.kind.category() == Category::Syntax);
        let sentence = match (around.kind, fault) {
            (Kind::ApiError, Some(fault)) => format!(
                "{}. The model's text is broken: {} {}.",
                capitalised(&around.message),
                fault.message,
                place(fault)
            ),
            (Kind::ApiError, None)
                if let Some(call) = findings.iter().find(|found| found.kind == Kind::ToolCallMarkup) =>
            {
                format!("{}. {} {}.", capitalised(&around.message), capitalised(&call.message), place(call))
            }
            (Kind::ApiError, None) => format!("{}.", capitalised(&around.message)),
            _ if inspection.passes() => format!("The {} is valid JSON, but {}.", part.noun(), around.message),
            _ => format!("{} {}.", capitalised(&around.message), place(around)),
        };
        Some(Self::new(severity, sentence, Some(&around.next)))
    }

    fn of_clean(inspection: &Inspection) -> Self {
        if let Some(Ok(own)) = inspection.user_verdict()
            && !own.accepted
        {
            if own.was_stopped {
                let sentence =
                    format!("Nothing here is suspect, but your parser gave no verdict: {}.", own.words(160));
                return Self::new(Severity::Wary, sentence, Some("Run that command on the text by hand."));
            }
            let sentence =
                format!("Nothing here is suspect, but your parser rejects it: {}.", own.words(160));
            return Self::new(
                Severity::Broken,
                sentence,
                Some("Look at what that command asks of the data; the syntax is not at fault."),
            );
        }
        if let Some(note) = inspection.schema_errors().notes.first() {
            let words = note.brief(300);
            let sentence = format!("Valid JSON, and the contract holds but for a format: {words}.");
            return Self::new(Severity::Wary, sentence, Some("Give --formats to make that an error."));
        }
        if inspection.has_own_consumer() {
            return Self::new(
                Severity::Fine,
                format!("{} accepts it, and nothing is suspect.", inspection.verdict().plain_name()),
                None,
            );
        }
        match inspection.analysis.parser_verdicts().find(|verdict| !verdict.accepted) {
            Some(verdict) => {
                let sentence = format!(
                    "Valid JSON, but past a limit of {}: {}.",
                    verdict.versioned_name(),
                    verdict.words(120)
                );
                Self::new(
                    Severity::Wary,
                    sentence,
                    Some("Use a parser without that limit, or change the data."),
                )
            }
            None if !inspection.settings.has_contract(inspection.analysis.part()) => {
                Self::new(Severity::Fine, "Valid JSON, and nothing is suspect.", None)
            }
            None => Self::new(Severity::Fine, "Valid JSON, and the contract holds.", None),
        }
    }
}

pub(super) fn capitalised(phrase: &str) -> String {
    let mut characters = phrase.chars();
    characters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(characters).collect()
}

/// A culprit's message with its place.
pub(super) fn blame(inspection: &Inspection, culprit: &Culprit) -> String {
    format!("{} ({})", culprit.message, inspection.analysis.place_words(culprit.span.start))
}
