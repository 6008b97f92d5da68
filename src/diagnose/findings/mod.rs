//! Every finding in a text. None depends on the consumer.

mod artefacts;
mod braces;
mod markup;
mod payload;
mod surroundings;
mod suspects;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use crate::finding::{Category, Edit, Finding, Kind};
use crate::shape::Layout;
use crate::source::{BOM, Decoded, Encoding, Span, char_span, visible};

#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// In text order.
    pub list: Vec<Finding>,
    /// Also counts those past the limit.
    pub total: usize,
}

impl Findings {
    /// Keeps at most `limit` findings of each sort (in the payload, suspect, stray braces and so on),
    /// so that a flood of one cannot hide another.
    pub fn of(decoded: &Decoded, layout: &Layout, limit: usize) -> Self {
        if let Some(all) = artefacts::undecoded(layout, limit) {
            return all;
        }
        let mut all = Self::default();
        let mut collect = |find: &dyn Fn(&mut Collector)| {
            let mut collector = Collector { found: Self::default(), limit };
            find(&mut collector);
            all.total += collector.found.total;
            all.list.append(&mut collector.found.list);
        };
        collect(&|found| {
            payload::faults(layout, found);
            encoding(decoded, layout, found);
        });
        collect(&|found| surroundings::describe(layout, found));
        collect(&|found| braces::strays(layout, found));
        collect(&|found| artefacts::in_strings(layout, found));
        markup::explain(layout, limit, &mut all);
        all.list.sort_by_key(|finding| {
            (finding.span.start, !matches!(finding.kind, Kind::Utf16 | Kind::InvalidUtf8))
        });
        // Colour codes inside and around the payload are one fault.
        let mut colours = all
            .list
            .extract_if(.., |finding| finding.kind == Kind::AnsiEscape)
            .collect::<Vec<_>>()
            .into_iter();
        if let Some(mut first) = colours.next() {
            all.total -= colours.len();
            first.fix.extend(colours.flat_map(|more| more.fix));
            all.list.insert(all.list.partition_point(|finding| finding.span.start < first.span.start), first);
        }
        all
    }
}

/// Counts every finding, and builds only those under the limit.
struct Collector {
    found: Findings,
    limit: usize,
}

impl Collector {
    fn add(&mut self, build: impl FnOnce() -> Finding) {
        self.found.total += 1;
        if self.found.list.len() < self.limit {
            self.found.list.push(build());
        }
    }

    /// Adds a finding that a text has at most a few of, whatever the limit.
    fn add_always(&mut self, finding: Finding) {
        self.found.total += 1;
        self.found.list.push(finding);
    }
}

/// The index of the finding to lead with: what loses data, else any fault in the payload, else a stray
/// brace, and only then a mere fence or prose.
pub fn most_telling(findings: &[Finding], payload: Option<Span>) -> Option<usize> {
    let rank = |finding: &Finding| {
        let in_payload = payload.is_some_and(|payload| payload.covers(Span::at(finding.span.start)));
        match (finding.kind, finding.kind.category()) {
            (Kind::Utf16 | Kind::StreamFraming | Kind::ApiError, _) => 0,
            (Kind::Truncated | Kind::Restart, _) => 1,
            _ if finding.loses_data() => 2,
            (Kind::TokenArtefact, _) if !finding.fix.is_empty() => 2,
            (Kind::FenceInString, _) => 8,
            (Kind::Bom, _) => 4,
            (Kind::ThinkBlock, _) if payload.is_none() => 3,
            (Kind::Concatenated | Kind::Empty | Kind::Html, _) | (_, Category::Syntax) => 3,
            (_, Category::Bytes) if in_payload => 3,
            (Kind::NoJson | Kind::ToolCallMarkup, _) => 4,
            (Kind::MultipleCandidates, _) | (_, Category::Suspect) => 5,
            (Kind::ThinkBlock | Kind::SpecialToken, _) => 6,
            (Kind::StrayBrace, _) => 7,
            (Kind::UnclosedFence, _) | (_, Category::Bytes) => 9,
            (Kind::MarkdownFence, _) => 10,
            _ => 11,
        }
    };
    // Of stray braces after the payload, the last is the one that a greedy span runs to.
    let is_late_brace = |finding: &Finding| {
        finding.kind == Kind::StrayBrace && payload.is_some_and(|payload| finding.span.start >= payload.end)
    };
    let order = |finding: &Finding| {
        (rank(finding), is_late_brace(finding), Reverse(is_late_brace(finding).then_some(finding.span.start)))
    };
    (0..findings.len()).min_by_key(|&index| order(&findings[index]))
}

fn encoding(decoded: &Decoded, layout: &Layout, found: &mut Collector) {
    let text = decoded.view.text();
    if decoded.encoding.is_utf16() {
        let mark = if decoded.has_bom() { "with" } else { "without" };
        let message =
            format!("the file is {} {mark} a BOM, and parsers expect UTF-8", decoded.encoding.label());
        return found.add_always(Finding::new(Kind::Utf16, char_span(text, 0), message));
    }
    if decoded.has_bom() {
        let span = Span::new(0, BOM.len());
        found.add_always(
            Finding::new(Kind::Bom, span, "a UTF-8 byte order mark (ef bb bf) comes before the text")
                .with_fix([Edit::delete(span)]),
        );
    }
    let payload = layout.payload().map_or(Span::default(), |payload| payload.span);
    let first_invalid =
        |within: Span| Some(within.start + simdutf8::compat::from_utf8(within.of(text)).err()?.valid_up_to());
    match decoded.encoding {
        Encoding::Windows1252 => {
            let span = char_span(text, text.iter().position(|byte| !byte.is_ascii()).unwrap_or(0));
            let character = String::from_utf8_lossy(span.of(text));
            let (byte, ..) = encoding_rs::WINDOWS_1252.encode(&character);
            let message = format!(
                "byte 0x{:02x} is not UTF-8; the file reads as Windows-1252, where it is {}",
                byte.first().unwrap_or(&0),
                visible::name_at(text, span.start)
            );
            found.add_always(Finding::new(Kind::InvalidUtf8, span, message));
        }
        Encoding::InvalidUtf8 => {
            let around = [Span::new(0, payload.start), Span::new(payload.end, text.len())];
            // The reader names most of those in the payload, and a cut may halve a character.
            let is_named = found
                .found
                .list
                .iter()
                .any(|found| matches!(found.kind, Kind::InvalidUtf8 | Kind::Truncated));
            if let Some(at) = around.into_iter().chain((!is_named).then_some(payload)).find_map(first_invalid)
            {
                found.add_always(Finding::new(
                    Kind::InvalidUtf8,
                    Span::sized(at, 1),
                    format!("byte 0x{:02x} is not UTF-8", text[at]),
                ));
            }
        }
        _ => {}
    }
}

/// Some of the text in quotation marks, safe to print.
fn quoted(span: Span, text: &[u8]) -> String {
    format!("`{}`", visible::excerpt(span.of(text), 32))
}
