//! What an error says for itself, as text and as JSON.

use std::io;

use serde::Serialize;

use super::inspect::{fact, heading, rest_note, shown};
use super::limits::Limits;
use super::{Out, Tone, excerpt};
use crate::error_text::{ErrorText, Field, GET_THE_BYTES};
use crate::report::Inspection;
use crate::source::{char_span, visible};

#[derive(Serialize)]
pub(super) struct ErrorJson<'a> {
    parser: Option<&'static str>,
    framework: Option<&'static str>,
    message: String,
    causes: Vec<&'static str>,
    fields: Vec<&'a Field>,
}

impl<'a> ErrorJson<'a> {
    pub(super) fn of(limits: &mut Limits, inspection: &'a Inspection) -> Option<Self> {
        let error =
            inspection.error().or(inspection.analysis.file.error.as_ref().map(|error| &error.text))?;
        let causes = match inspection.error() {
            Some(_) => inspection.kinds_of_error(),
            None => error.causes.iter().map(|cause| cause.kind).collect(),
        };
        Some(Self {
            parser: error.parser(),
            framework: error.framework,
            message: limits.text(&error.message()),
            causes,
            fields: limits.list("fields", error.fields.len(), &error.fields, |_, field| field),
        })
    }
}

/// The evidence under the answer to an error on its own.
pub(super) fn evidence(out: &mut Out, inspection: &Inspection, error: &ErrorText) -> io::Result<()> {
    heading(out, "The error")?;
    fact(out, "from", error.speaker().trim_end_matches(','))?;
    fact(out, "says", visible::excerpt(error.message().as_bytes(), 300))?;
    if inspection.culprit_of_error().is_some() {
        return Ok(());
    }
    if let Some((view, at)) = &error.snippet {
        fact(out, "stop", format!("at byte {} of the error, in what it quotes", view.raw_offset(*at)))?;
        excerpt::caret(out, "", view.text(), char_span(view.text(), *at), Tone::Bad)?;
    }
    if let Some(tail) = error.quotations.last().and_then(|copy| copy.tail.as_ref()) {
        fact(out, "ends", format!("…{}", visible::line(tail.as_bytes())))?;
    }
    if !error.fields.is_empty() {
        heading(out, "Fields")?;
        for field in error.fields.iter().take(shown(inspection)) {
            out.line(format!("  {}", out.mark(false, field.words())))?;
        }
        rest_note(out, error.fields.len(), shown(inspection))?;
    }
    if error.causes.len() > 1 {
        heading(out, "Likely causes")?;
        for (index, cause) in error.causes.iter().enumerate() {
            let kind = out.paint(Tone::Faint, format!("[{}]", cause.kind));
            out.line(format!("  {}. {}  {kind}", index + 1, out.paint(Tone::Strong, cause.name)))?;
            out.line(format!("     If so, {}.", cause.sign))?;
            out.line(format!("     Then: {}", cause.next))?;
        }
    }
    if inspection.error_needs_bytes() {
        heading(out, "To be sure")?;
        out.line(format!("  {GET_THE_BYTES}"))?;
    }
    Ok(())
}
