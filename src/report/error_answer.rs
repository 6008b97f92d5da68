//! What an error adds to an answer: on its own, and beside the bytes.

use super::answer::blame;
use super::{Answer, Culprit, Inspection, Severity};
use crate::consumer::{Closeness, Consumer, ErrorMatch, Extractor};
use crate::error_text::{Complaint, ErrorText, GET_THE_BYTES};
use crate::source::{Span, visible};
use crate::transcript::Ending;

/// The headline names this many causes.
const NAMED: usize = 4;

impl Inspection {
    /// The finding in these bytes that gave the error, where that can be relied on.
    pub fn culprit_of_error(&self) -> Option<&Culprit> {
        let (error, lead) = (self.error()?, self.lead_culprit()?);
        let stop = self.error_match()?.outcome.as_ref().map(|outcome| outcome.stop);
        let is_sure = match self.analysis.part().map(|part| &part.ending) {
            _ if error.complaint.is_about_fields() || self.analysis.file.is_bare_error() => false,
            // The beginning of a reply can show a fault, but its cut is the error's own.
            Some(Ending::Clipped(_)) => {
                stop.flatten().is_some_and(|stop| stop < self.analysis.seen.len())
                    && lead.kind != "truncated"
                    && error.causes.iter().any(|cause| cause.kind == lead.kind)
            }
            _ if self.is_of_own_error() => {
                // Frameworks take off fences and prose, so those cannot be why one found nothing to use.
                let is_harmless =
                    error.complaint == Complaint::NoPayload && lead.is_mild && self.has_valid_payload();
                error.complaint != Complaint::Empty && (stop.is_some() || !is_harmless)
            }
            _ => stop.is_some(),
        };
        is_sure.then_some(lead)
    }

    /// The kinds of finding that may have given the error, likeliest first.
    pub fn kinds_of_error(&self) -> Vec<&'static str> {
        let likely = self.error().into_iter().flat_map(|error| &error.causes).map(|cause| cause.kind);
        let mut kinds: Vec<&str> = Vec::new();
        for kind in self.culprit_of_error().map(|culprit| culprit.kind).into_iter().chain(likely) {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        kinds
    }

    /// Whether only the bytes could confirm the answer, and its next move does not already say so.
    pub fn error_needs_bytes(&self) -> bool {
        self.error().is_some_and(|error| !error.complaint.is_about_fields() && error.causes.len() == 1)
            && self.analysis.part().is_none_or(|part| matches!(part.ending, Ending::Clipped(_)))
            && self.culprit_of_error().is_none()
    }

    /// Whether the next move for an error on its own is to get the bytes.
    pub fn error_leaves_only_bytes(&self) -> bool {
        self.error().is_some_and(|error| {
            !error.complaint.is_about_fields()
                && if self.quotes_valid_json() { error.dialect.is_some() } else { error.causes.len() != 1 }
        })
    }

    fn quotes_valid_json(&self) -> bool {
        self.analysis.part().is_some_and(|part| !matches!(part.ending, Ending::Clipped(_)))
            && self.has_valid_payload()
    }

    /// Whether the error is the file itself, and not one that the user gave beside it.
    pub fn is_of_own_error(&self) -> bool {
        self.settings.error.is_none() && self.analysis.file.own_error().is_some()
    }

    fn has_valid_payload(&self) -> bool {
        self.analysis.layout().payload().is_some_and(|payload| payload.valid)
    }
}

impl Answer {
    /// Of an error that is all the user has.
    pub(super) fn of_own_error(inspection: &Inspection, error: &ErrorText) -> Self {
        let part = inspection.analysis.part();
        let is_whole = part.is_some_and(|part| !matches!(part.ending, Ending::Clipped(_)));
        match inspection.culprit_of_error() {
            Some(culprit) => {
                let closeness = inspection.error_match().map(|found| found.closeness);
                // A server's own parser rewrites markup before any JSON parser sees it.
                let doubt = match closeness == Some(Closeness::None) && inspection.analysis.markup().is_none()
                {
                    true => " This copy does not give that very message, so pasting may have changed it.",
                    false => "",
                };
                let payload =
                    inspection.analysis.layout().payload().filter(|payload| is_whole && !payload.valid);
                let is_inside = |other: &&Culprit| {
                    let at = inspection.analysis.text.view.offset_of_raw(other.span.start);
                    culprit.is_mild
                        && !other.is_mild
                        && payload.is_some_and(|payload| payload.span.covers(Span::at(at)))
                };
                let deeper = inspection.culprits().iter().find(is_inside).map_or_else(String::new, |other| {
                    format!(" The JSON itself is broken too: {}.", blame(inspection, other))
                });
                let copy = if is_whole { "the reply" } else { "the start of the reply" };
                let sentence = format!(
                    "{} failed, and the error has {copy}: {}.{deeper}{doubt}",
                    error.speaker(),
                    blame(inspection, culprit)
                );
                Self::new(Severity::Broken, sentence, Some(&culprit.next))
            }
            None if inspection.quotes_valid_json() && !error.complaint.is_about_fields() => {
                let (why, next) = match error.dialect {
                    None => (
                        "so its fields or its format are at fault",
                        "Check that reply against what is expected of it, with --keys or --schema.",
                    ),
                    Some(_) => ("so that is a later value in the text, or a changed copy", GET_THE_BYTES),
                };
                let sentence =
                    format!("{} failed, but the JSON that it quotes is valid, {why}.", error.speaker());
                Self::new(Severity::Broken, sentence, Some(next))
            }
            None => Self::of_message(error),
        }
    }

    /// From the error's words alone.
    fn of_message(error: &ErrorText) -> Self {
        let names: Vec<&str> = error.causes.iter().take(NAMED).map(|cause| cause.name).collect();
        let (sentence, next) = match (&error.causes[..], error.complaint.is_about_fields()) {
            ([], _) => (
                format!(
                    "This is an error, but no message of a JSON parser that we know: {}",
                    visible::excerpt(error.message().as_bytes(), 200)
                ),
                format!("If a model's reply led to it, look at that. {GET_THE_BYTES}"),
            ),
            ([only], true) => (format!("{}.", error.proof()), only.next.into()),
            ([first, ..], true) => {
                (format!("{}. Likely: {}.", error.proof(), names.join("; or ")), first.next.into())
            }
            ([only], _) => (format!("{}. That points to {}.", error.proof(), only.name), only.next.into()),
            _ => (
                format!("{}. Likeliest first: {}.", error.proof(), names.join("; ")),
                format!("The bytes will tell which. {GET_THE_BYTES}"),
            ),
        };
        Self::new(Severity::Broken, sentence, Some(&next))
    }

    /// Puts what a pasted error says of these bytes together with `self`, their diagnosis.
    pub(super) fn beside_error(self, inspection: &Inspection, error: &ErrorText, found: &ErrorMatch) -> Self {
        let with = |answer: Self, more: &str| Self {
            sentence: format!("{} {more}", answer.sentence).into(),
            ..answer
        };
        match found.closeness {
            Closeness::None if inspection.analysis.file.program().is_some() => Self::new(
                Severity::Broken,
                format!(
                    "No recorded reply gives the program's error: {}.",
                    visible::excerpt(error.message().as_bytes(), 160)
                ),
                Some("Look at what else it parses, or at how it changes a reply before parsing it."),
            ),
            Closeness::None => Self::new(
                Severity::Wary,
                "No consumer gives that error here, so these are probably not the bytes that failed.",
                Some(GET_THE_BYTES),
            ),
            Closeness::Unknown if self.severity == Severity::Broken && !error.complaint.is_about_fields() => {
                self
            }
            Closeness::Unknown if error.complaint.is_about_fields() => {
                let next = self.next.clone().or(error.causes.first().map(|cause| cause.next.into()));
                if self.severity == Severity::Fine {
                    return Self::new(Severity::Wary, format!("{}.", error.proof()), next.as_deref());
                }
                let answer = Self { next, ..self };
                with(answer, &format!("By the error: {}.", error.proof()))
            }
            Closeness::Unknown => {
                let advice = match error.complaint {
                    Complaint::Unknown => {
                        "If a key or a type is at fault, check the payload with --keys or --schema."
                    }
                    _ => "Give your own parser with --run, to see whether it rejects these bytes.",
                };
                let next = self.next.clone().or(Some(advice.into()));
                let answer = Self { severity: self.severity.max(Severity::Wary), next, ..self };
                with(answer, "That error is not one that we can check against these bytes.")
            }
            _ if found.outcome.is_none() => {
                let blamed = inspection
                    .lead_culprit()
                    .map(|lead| format!(" The likely cause: {}.", blame(inspection, lead)));
                let why = blamed.unwrap_or_else(|| " The syntax is not at fault.".into());
                let sentence = format!("Your parser gives exactly that error.{why}");
                Self { severity: Severity::Broken, sentence: sentence.into(), ..self }
            }
            _ => match other_reading(inspection, found) {
                Some((who, culprit)) => {
                    let next = self
                        .next
                        .as_ref()
                        .map(|next| format!("{next} In the second case: {}", culprit.next).into());
                    let more = format!("So does {who}, for another reason: {}.", blame(inspection, culprit));
                    with(Self { next, ..self }, &more)
                }
                None => self,
            },
        }
    }
}

/// Another consumer that gives the same message because of a different finding, and that finding.
fn other_reading<'a>(inspection: &'a Inspection, found: &ErrorMatch) -> Option<(String, &'a Culprit)> {
    let (analysis, first) = (&inspection.analysis, inspection.verdict().cause?);
    let findings = &analysis.findings().list;
    found.others.iter().filter(|_| inspection.settings.consumer.is_none()).find_map(|other| {
        let finding = &findings[analysis.evidence().cause(other)?];
        let is_it = |culprit: &&Culprit| {
            culprit.kind == finding.kind.name() && culprit.span == analysis.to_raw(finding.span)
        };
        let culprit =
            inspection.culprits().iter().find(is_it).filter(|_| finding.kind != findings[first].kind)?;
        let who = match other.consumer {
            Consumer::Pipeline(Extractor::Braces, _) => "code that takes the first { to the last }".into(),
            consumer => consumer.to_string(),
        };
        Some((who, culprit))
    })
}
