//! The built-in repairer: the tolerant reader's smallest edits, and the closing of a cut.

use std::collections::BTreeMap;

use super::Text;
use super::fitting::{Ambiguity, Fitting};
use super::leaf::{CutWord, finished_part};
use super::original::{Extent, abandoned_attempt, extents, may_be_data};
use crate::diagnose::Contract;
use crate::finding::{Edit, Kind, apply};
use crate::json::readings::Reading;
use crate::json::tolerant::{self, Bare, Cut, CutIn, Fault, read_bare};
use crate::json::{Aside, Container, Scalar, Visitor, skip_whitespace, strict};
use crate::source::{BOM, Span, char_span, char_start, visible};

#[derive(Clone, Debug)]
pub struct Mended {
    pub text: Vec<u8>,
    /// How often each kind of fault was mended.
    pub faults: BTreeMap<Kind, usize>,
}

/// Why no repair was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmendable {
    /// A phrase that is safe to print.
    pub reason: String,
    /// `None` if there is no JSON at all.
    pub span: Option<Span>,
    /// Set if it could be mended in several ways.
    pub ambiguity: Option<Ambiguity>,
}

impl Unmendable {
    fn new(reason: impl Into<String>, span: Option<Span>) -> Self {
        Self { reason: reason.into(), span, ambiguity: None }
    }
}

/// Mends the payload. It adds no value, but it may have to leave some out, so review the result.
pub fn mend(original: Text, contract: &Contract) -> Result<Mended, Unmendable> {
    let fitting = Fitting::of(original, contract);
    let mended = mend_reading(original, &fitting.fits[0].reading)?;
    match fitting.is_ambiguous.then(|| fitting.ambiguity()).flatten() {
        Some(ambiguity) => {
            let refusal = Unmendable::new(ambiguity.doubt.phrase, Some(ambiguity.doubt.span));
            Err(Unmendable { ambiguity: Some(ambiguity), ..refusal })
        }
        None => Ok(mended),
    }
}

pub(super) fn mend_reading(original: Text, reading: &Reading) -> Result<Mended, Unmendable> {
    let extent = extents(original.layout).next().ok_or_else(|| match original.layout.passed_over {
        Some((_, reason)) => Unmendable::new(format!("the JSON in the text {}", reason.phrase()), None),
        None => Unmendable::new("the text holds no JSON", None),
    })?;
    let mut mended = if extent.candidate.is_some_and(|candidate| candidate.valid) && reading.slips.is_empty()
    {
        let text = framed(original.layout.json_text(), extent.span, extent.span, Vec::new());
        Mended { text, faults: BTreeMap::new() }
    } else {
        let edited = reading.applied_to(original.layout.json_bytes());
        let Extent { span, limit, .. } = extent.within(&edited);
        mend_faults(&edited.text, span.start, limit).map_err(|refusal| Unmendable {
            span: refusal.span.map(|span| edited.original_span(span)),
            ..refusal
        })?
    };
    for slip in &reading.slips {
        *mended.faults.entry(slip.kind).or_default() += 1 + slip.repeats;
    }
    mended.faults.extend(abandoned_attempt(original.layout).map(|_| (Kind::Restart, 1)));
    Ok(mended)
}

fn mend_faults(text: &[u8], start: usize, limit: usize) -> Result<Mended, Unmendable> {
    let mut holes = Holes { text, value_end: start, ..Holes::default() };
    let mut reading = tolerant::read(&text[..limit], start, usize::MAX, &mut holes);
    let ending = reading.cut.as_ref().map(|cut| holes.ending(cut, reading.span));
    let kept = Span::new(start, ending.as_ref().map_or(reading.span.end, |ending| ending.0));

    let mut faults = BTreeMap::new();
    let mut edits = Vec::new();
    let is_in_comment = reading.cut.as_ref().is_some_and(|cut| cut.comment.is_some());
    let ends_in_value = reading.cut.is_some_and(|cut| match cut.inside {
        CutIn::Word(word) => word.start <= kept.end,
        inside => matches!(inside, CutIn::String(_)),
    });
    let first_fault = reading.faults.first().map(|fault| fault.span);
    // Where insertions meet, the quote that opens a key comes after the comma before it.
    reading.faults.sort_by_key(|fault| fault.kind == Kind::UnquotedKey);
    for fault in reading.faults {
        let is_passed = fault.span.start >= kept.end || holes.swallow(fault.span);
        if is_passed && fault.fix.is_empty() {
            continue;
        }
        let (kind, count, before) = (fault.kind, 1 + fault.repeats, edits.len());
        // Of the insertions at the very end, those that would begin another member must go.
        let begins_member = !ends_in_value && matches!(kind, Kind::MissingComma | Kind::UnquotedKey);
        let stays =
            |edit: &Edit| edit.span.end <= kept.end && !(begins_member && edit.span.start == kept.end);
        edits.extend(
            fix(text, fault, &holes)?.into_iter().filter(|edit| stays(edit) && !holes.swallow(edit.span)),
        );
        if edits.len() > before {
            *faults.entry(kind).or_default() += count;
        }
    }
    edits.extend(holes.edits.into_iter().filter(|edit| edit.span.end <= kept.end));
    if let Some((end, closing)) = ending {
        faults.entry(if is_in_comment { Kind::Comment } else { Kind::Truncated }).or_insert(1);
        edits.push(Edit::insert(end, closing));
    }
    let text = framed(text, reading.span, kept, edits);
    match first_fault {
        None if text.trim_ascii().is_empty() => Err(Unmendable::new("it is cut off before any value", None)),
        _ if !strict::is_valid(&text) => Err(Unmendable::new("no small edits make it JSON", first_fault)),
        _ => Ok(Mended { text, faults }),
    }
}

fn fix(text: &[u8], fault: Fault, holes: &Holes) -> Result<Vec<Edit>, Unmendable> {
    let Fault { kind, span, phrase, .. } = fault;
    match kind {
        // Like any invalid escape it keeps its backslash, so nothing is lost.
        Kind::LoneSurrogate => Ok(vec![Edit::insert(span.start, "\\")]),
        _ if !fault.fix.is_empty() && kind != Kind::NonFiniteNumber => Ok(fault.fix),
        _ if holes.junk.binary_search(&span).is_ok() => Ok(vec![Edit::delete(span)]),
        _ => {
            let culprit = visible::excerpt(span.of(text), 32);
            let reason = match kind {
                Kind::InvalidUtf8 => format!("{culprit} is not UTF-8"),
                _ if span.is_empty() || kind == Kind::MismatchedBracket => phrase.into(),
                _ if phrase.starts_with("is ") => format!("{culprit} {phrase}"),
                _ => format!("{culprit} is {phrase}"),
            };
            Err(Unmendable::new(reason, Some(span)))
        }
    }
}

/// The `kept` part of `document`, edited. Whitespace around it stays if that is all there is.
fn framed(text: &[u8], document: Span, kept: Span, mut edits: Vec<Edit>) -> Vec<u8> {
    let first = if text.starts_with(BOM) { BOM.len() } else { 0 };
    let is_alone =
        skip_whitespace(text, first) == document.start && skip_whitespace(text, document.end) == text.len();
    edits.push(Edit::delete(Span::new(0, if is_alone { first } else { kept.start })));
    let mut mended = apply(&text[..kept.end], &edits);
    mended.extend_from_slice(if is_alone { &text[document.end..] } else { b"\n" });
    mended
}

/// Follows a reading, and takes out the members whose value was left out.
#[derive(Default)]
struct Holes<'t> {
    text: &'t [u8],
    /// The end of the last value or opening bracket, and of the one before.
    value_end: usize,
    earlier_end: usize,
    /// The innermost container has a member that stays.
    has_member: bool,
    /// A member since `value_end` is to go.
    is_open: bool,
    key_start: Option<usize>,
    /// In text order.
    edits: Vec<Edit>,
    /// Stray punctuation, in text order.
    junk: Vec<Span>,
}

impl Holes<'_> {
    /// True if `span` lies in a hole, where no other edit may be made.
    fn swallow(&self, span: Span) -> bool {
        let before = self.edits.partition_point(|hole| hole.span.start <= span.start);
        self.edits[..before].last().is_some_and(|hole| {
            let is_at_edge = span.is_empty() && span.start == hole.span.start;
            span.start < hole.span.end && !is_at_edge
        })
    }

    fn value(&mut self, span: Span) {
        let start = self.key_start.take().unwrap_or(span.start);
        self.fill(start, if self.has_member { "," } else { "" });
        (self.earlier_end, self.value_end, self.has_member) = (self.value_end, span.end, true);
    }

    /// Ends the open hole at the whitespace before `end`.
    fn fill(&mut self, end: usize, with: &'static str) {
        if std::mem::take(&mut self.is_open) {
            let hole = Span::new(self.value_end, end.max(self.value_end));
            let length = hole.of(self.text).trim_ascii_end().len();
            self.edits.push(Edit::replace(Span::sized(hole.start, length), with));
        }
    }

    /// Where the text that stays ends, and what closes it.
    fn ending(&self, cut: &Cut, document: Span) -> (usize, String) {
        let (end, last) = match cut.inside {
            CutIn::String(token) => (finished_part(self.text, token).end, "\""),
            CutIn::Word(word) if word.end == self.value_end => match CutWord::of(word.of(self.text)) {
                CutWord::Keyword(keyword) if word.len() < keyword.len() => (word.start, keyword),
                CutWord::Number([]) => (self.earlier_end, ""),
                CutWord::Number(valid) => (word.start + valid.len(), ""),
                _ => (word.end, ""),
            },
            _ if self.is_open => (self.value_end, ""),
            _ => (cut.last_value_end, ""),
        };
        let closers = cut.open.iter().rev().map(|container| char::from(container.closer()));
        (end.clamp(document.start, document.end), last.chars().chain(closers).collect())
    }
}

impl Visitor for Holes<'_> {
    fn open(&mut self, _container: Container, at: usize) {
        // An object that lost its opening brace starts at its first key.
        let bracket = char_span(self.text, at);
        let is_written = !tolerant::is_quoted_key(self.text, at);
        self.value(if is_written { bracket } else { Span::at(at) });
        self.has_member = false;
    }

    fn close(&mut self, end: usize) {
        self.fill(char_start(self.text, end.saturating_sub(1)), "");
        (self.value_end, self.has_member, self.key_start) = (end, true, None);
    }

    fn key(&mut self, span: Span) {
        self.key_start = Some(span.start);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        if scalar == Scalar::Bare && read_bare(span.of(self.text)) == Bare::Omission {
            (self.is_open, self.key_start) = (true, None);
        } else {
            self.value(span);
        }
    }

    fn aside(&mut self, aside: Aside, span: Span) {
        if aside == Aside::Junk && !may_be_data(span.of(self.text)) {
            self.junk.push(span);
        }
    }
}
