use std::sync::{Arc, OnceLock};

use super::{ConsumerVerdict, InputFile, StrictStop};
use crate::consumer::{Consumer, ConsumerInput, Outcome, Payload};
use crate::diagnose::{Evidence, Findings, most_telling};
use crate::error_text::GET_THE_BYTES;
use crate::finding::{Finding, Kind};
use crate::json::readings::Sought;
use crate::json::skip_whitespace;
use crate::json::syntax::Syntax;
use crate::shape::{Layout, Markup};
use crate::source::{
    self, Decoded, Digest, Limit, LimitsMet, LineIndex, Position, RawOffset, RawSpan, Span, View,
};
use crate::transcript::{Part, Role, Wrapper, possible_error};

/// The text that should have been JSON, and what holds for it whoever consumes it.
///
/// The layout and the findings are in offsets of [`Self::text`]; consumers' outcomes are in offsets
/// of [`Self::seen`]. The two differ only where the bytes are not UTF-8.
#[derive(Debug)]
pub struct Analysis {
    pub file: Arc<InputFile>,
    /// Which of the wrapper's parts this is; `None` for the file itself.
    pub part_index: Option<usize>,
    /// The user named this part, so it is judged whatever it is.
    pub is_chosen: bool,
    /// The bytes that a consumer was given.
    pub seen: View,
    /// The same in UTF-8.
    pub text: Decoded,
    /// How many entries its lists keep.
    pub limit: usize,
    /// For an inner text; the file has its own.
    lines: Option<LineIndex>,
    layout: OnceLock<Layout>,
    syntax: OnceLock<Arc<Syntax>>,
    findings: OnceLock<Findings>,
    consumer_input: OnceLock<ConsumerInput>,
    matrix: OnceLock<Vec<ConsumerVerdict>>,
    whole_stop: OnceLock<Option<StrictStop>>,
    payload_stop: OnceLock<Option<StrictStop>>,
    payload_sha256: OnceLock<Option<Digest>>,
}

impl Analysis {
    /// Of the file's own text.
    pub fn of(file: Arc<InputFile>, limit: usize) -> Self {
        Self::of_part(file, None, limit)
    }

    pub fn chosen(self, is_chosen: bool) -> Self {
        Self { is_chosen, ..self }
    }

    /// For a count of causes: its findings are the same, but may not say that other readings fit.
    pub fn without_rival_readings(mut self) -> Self {
        self.layout();
        self.layout.get_mut().into_iter().for_each(|layout| layout.sought = Sought::Likeliest);
        self
    }

    pub fn of_part(file: Arc<InputFile>, part_index: Option<usize>, limit: usize) -> Self {
        let part = part_index.and_then(|index| file.parts().get(index));
        let (seen, text) = match part {
            Some(part) => (part.view.clone(), source::decode(&part.view)),
            None => (View::raw(file.raw().clone()), file.decoded.clone()),
        };
        Self {
            part_index: part.and(part_index),
            is_chosen: false,
            lines: part.map(|_| LineIndex::new(text.view.bytes().clone())),
            file,
            seen,
            text,
            limit,
            layout: OnceLock::new(),
            syntax: OnceLock::new(),
            findings: OnceLock::new(),
            consumer_input: OnceLock::new(),
            matrix: OnceLock::new(),
            whole_stop: OnceLock::new(),
            payload_stop: OnceLock::new(),
            payload_sha256: OnceLock::new(),
        }
    }

    pub fn part(&self) -> Option<&Part> {
        self.file.parts().get(self.part_index?)
    }

    /// Outermost first.
    pub fn wrappers(&self) -> Vec<Wrapper> {
        let packing = self.file.unpacked.as_ref().map(|unpacked| unpacked.packing.wrapper());
        packing
            .into_iter()
            .chain(self.part().into_iter().flat_map(|part| part.wrappers.iter().copied()))
            .collect()
    }

    /// The raw span for a span of the text.
    pub fn to_raw(&self, span: Span) -> RawSpan {
        self.text.view.to_raw(span)
    }

    /// The file's line and column for an offset of the text.
    pub fn position(&self, offset: usize) -> Position {
        self.file.position(self.text.view.raw_offset(offset))
    }

    /// The line and column of an offset, counted in the text itself, as its consumer and the screen's gutter count.
    pub fn text_position(&self, offset: usize) -> Position {
        let offset = offset.min(self.text.view.len());
        self.lines.as_ref().map_or_else(|| self.position(offset), |lines| lines.position(offset))
    }

    pub fn text_line(&self, offset: usize) -> usize {
        self.text_position(offset).line
    }

    pub fn text_position_of_raw(&self, raw: RawOffset) -> Position {
        self.text_position(self.text.view.offset_of_raw(raw))
    }

    pub fn raw_of_text_position(&self, position: Position) -> Option<RawOffset> {
        match &self.lines {
            Some(lines) => Some(self.text.view.raw_offset(lines.offset(position)?)),
            None => self.file.offset(position),
        }
    }

    /// `3:14, byte 120`. The byte is the file's; where the text has lines of its own, it says so.
    pub fn place_words(&self, raw: RawOffset) -> String {
        let (in_text, in_file) = (self.text_position_of_raw(raw), self.file.position(raw));
        // What is wrong with a wrapper has no place in the text.
        let whole = self.to_raw(Span::new(0, self.text.view.len()));
        match in_text != in_file && (whole.start..=whole.end).contains(&raw) {
            true => format!("{in_text} of its text, byte {raw}"),
            false => format!("{in_file}, byte {raw}"),
        }
    }

    pub fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| match self.file.is_bare_error() {
            true => Layout::of(&bytes::Bytes::new()),
            false => Layout::of(self.text.view.bytes()),
        })
    }

    pub fn syntax(&self) -> &Arc<Syntax> {
        self.syntax.get_or_init(|| Arc::new(self.layout().syntax()))
    }

    /// The calls that were left in the text. A name and arguments are just data where a tool or a schema
    /// takes them.
    pub fn markup(&self) -> Option<&Markup> {
        let takes_data = self.part().is_some_and(|part| part.role.is_arguments() || part.schema().is_some());
        self.layout().markup.as_ref().filter(|markup| !takes_data || !markup.dialect.is_unmarked)
    }

    pub fn findings(&self) -> &Findings {
        self.findings.get_or_init(|| {
            let mut findings = Findings::of(&self.text, self.layout(), self.limit);
            // What looks like JSON in a traceback is its own.
            if let Some(error) = self.file.own_error().filter(|_| self.part_index.is_none()) {
                let span = self.text.view.span_of_raw(error.message_span());
                let finding = Finding::new(Kind::NoJson, span, "this is an error message, not a reply");
                findings.list = vec![finding.with_next(GET_THE_BYTES)];
                findings.total = 1;
                return findings;
            }
            let mut unlisted = findings.total - findings.list.len();
            if let Some(part) = self.part() {
                part.explain(&mut findings.list);
                findings.list.retain(|found| found.kind != Kind::ToolCallMarkup || self.markup().is_some());
            } else if !self.file.has_turns() {
                let strings = 0..self.file.parts().len();
                unlisted += strings.len().saturating_sub(self.limit);
                findings.list.extend(strings.take(self.limit).filter_map(|index| self.broken_string(index)));
                findings.list.sort_by_key(|finding| finding.span.start);
            }
            let is_unvouched =
                self.part().is_none_or(|part| part.role == Role::Quoted && part.api_error().is_none());
            if let Some(words) = is_unvouched.then(|| possible_error(self.text.view.text())).flatten() {
                let message =
                    format!("it has the layout of a server's error ({words}), and may be no reply at all");
                findings.list.insert(0, Finding::new(Kind::ApiError, Span::at(0), message));
            }
            super::advice::name_setting(self.part(), &mut findings.list);
            findings.total = findings.list.len() + unlisted;
            findings
        })
    }

    /// The fault in a string of a document, as a finding of the document.
    fn broken_string(&self, index: usize) -> Option<Finding> {
        let inner = Self::of_part(Arc::clone(&self.file), Some(index), self.limit);
        let (findings, payload) =
            (&inner.findings().list, inner.layout().payload().map(|payload| payload.span));
        let fault = &findings[most_telling(findings, payload)?];
        let message = format!("the {} holds broken JSON: {}", inner.part()?.noun(), fault.message);
        let finding = Finding::new(fault.kind, self.text.view.span_of_raw(inner.to_raw(fault.span)), message);
        Some(
            finding
                .with_next(format!("If anything parses that string, inspect it with --part {}.", index + 1)),
        )
    }

    pub fn consumer_input(&self) -> &ConsumerInput {
        self.consumer_input.get_or_init(|| {
            ConsumerInput::new(
                self.seen.bytes().clone(),
                Payload::of(&self.seen, &self.text.view, self.layout()),
            )
        })
    }

    pub fn evidence(&self) -> Evidence<'_> {
        Evidence {
            seen: &self.seen,
            decoded: &self.text,
            layout: self.layout(),
            findings: &self.findings().list,
        }
    }

    pub fn matrix(&self) -> &[ConsumerVerdict] {
        self.matrix.get_or_init(|| {
            // A verdict waits for the findings, which another thread may be at, so all consumers run first.
            let outcomes: Vec<Outcome> =
                Consumer::matrix().map(|one| self.consumer_input().run(one)).collect();
            outcomes.iter().map(|outcome| ConsumerVerdict::of(self, outcome)).collect()
        })
    }

    /// The rows of the matrix in which a parser is given every byte.
    pub fn parser_verdicts(&self) -> impl Iterator<Item = &ConsumerVerdict> {
        self.matrix().iter().filter(|verdict| verdict.consumer.is_some_and(|consumer| !consumer.extracts()))
    }

    /// `Python 3.13 accepts it and Node 26 rejects it`, if the parsers do not all say the same.
    pub fn parsers_disagree(&self) -> Option<String> {
        let real = || self.parser_verdicts().skip(1);
        let accepting = real().find(|verdict| verdict.accepted)?;
        match real().find(|verdict| !verdict.accepted) {
            Some(rejecting) => Some(format!(
                "{} accepts it and {} rejects it",
                accepting.versioned_name(),
                rejecting.versioned_name()
            )),
            None => {
                let (right, wrong) = (
                    real().find(|verdict| !verdict.value_differs)?,
                    real().find(|verdict| verdict.value_differs)?,
                );
                Some(format!(
                    "{} returns the payload and {} {}",
                    right.versioned_name(),
                    wrong.versioned_name(),
                    wrong.words(80)
                ))
            }
        }
    }

    /// Where a strict parser stops on all of the bytes.
    pub fn whole_stop(&self) -> Option<StrictStop> {
        let find = || {
            let all = Span::new(0, self.seen.len());
            let accepted = self.consumer_input().run(Consumer::DEFAULT).accepted;
            (!accepted).then(|| StrictStop::of(&self.file, &self.seen, self.seen.text(), all))?
        };
        self.whole_stop.get_or_init(find).clone()
    }

    /// Where a strict parser stops on the payload alone.
    pub fn payload_stop(&self) -> Option<StrictStop> {
        let payload = self.layout().payload().filter(|payload| !payload.valid)?;
        let text = self.layout().json_text();
        let find = || {
            let is_first =
                std::ptr::eq(text, self.seen.text()) && payload.span.start == skip_whitespace(text, 0);
            let is_inside = |stop: &StrictStop| stop.byte < self.to_raw(payload.span).end;
            let same = is_first.then(|| self.whole_stop()).flatten().filter(is_inside);
            same.or_else(|| StrictStop::of(&self.file, &self.text.view, text, payload.span))
        };
        self.payload_stop.get_or_init(find).clone()
    }

    /// `fenced (json)`. Safe to print.
    pub fn shape_words(&self) -> String {
        let layout = self.layout();
        match layout.payload_fence().map(|fence| fence.info.of(layout.json_text())) {
            Some(info) if !info.is_empty() => {
                format!("{} ({})", layout.shape, source::visible::excerpt(info, 12))
            }
            _ => layout.shape.to_string(),
        }
    }

    /// `gzip › openai-chat › choice 1 (2 of 3)`, or `None` if nothing was unwrapped. Safe to print.
    pub fn wrapper_words(&self) -> Option<String> {
        let mut words: Vec<String> = self.wrappers().iter().map(Wrapper::to_string).collect();
        let count = self.file.parts().len();
        if let Some((part, index)) = self.part().zip(self.part_index).filter(|_| count > 1) {
            words.push(format!("{} ({} of {})", part.label(), index + 1, source::grouped(count)));
        }
        (!words.is_empty()).then(|| words.join(" › "))
    }

    /// The limits that were met in reading the text.
    pub fn limits_met(&self) -> LimitsMet {
        let layout = self.layout();
        let is_all_json = layout.payload().is_some_and(|payload| {
            payload.valid && payload.span.len() == self.text.view.text().trim_ascii().len()
        });
        let may_be_utf16 = !is_all_json && !self.text.encoding.is_utf16();
        layout.limits_met() | Limit::LateUtf16.when(may_be_utf16 && source::has_late_utf16(self.seen.text()))
    }

    /// Whether the finding that made a consumer stop may be among those that were only counted.
    pub fn stops_past_findings(&self, outcome: &Outcome) -> bool {
        let findings = self.findings();
        let last_sure =
            findings.list.get(self.limit.saturating_sub(1)).filter(|_| findings.total > findings.list.len());
        last_sure.zip(outcome.stop).is_some_and(|(last, stop)| {
            let stop = self.seen.raw_offset(stop);
            let is_at_stop = |found: &Finding| {
                let span = self.to_raw(found.span);
                (span.start..=span.end).contains(&stop)
            };
            stop > self.to_raw(last.span).end && !findings.list.iter().any(is_at_stop)
        })
    }

    pub fn payload_sha256(&self) -> Option<Digest> {
        *self.payload_sha256.get_or_init(|| Some(self.file.sha256_of(&self.layout().payload_bytes()?)))
    }
}
