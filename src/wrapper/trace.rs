//! JSON Lines whose records each hold a transcript.

use memchr::memchr2_iter;

use super::fields::{follow, has_reply_member, infer_text_field};
use super::literal::{Literal, Members};
use super::quoted::Quoted;
use super::{
    Ending, HEAD, MAX_PARTS, Opened, Part, Role, Wrapper, api, head, holds_json, line_at, open_nested,
};
use crate::finding::{Edit, Finding, Kind};
use crate::json::{Value, skip_whitespace};
use crate::source::{Span, View, char_at, filled_lines, visible};

/// How many records decide whether a file is a trace.
const SAMPLE: usize = 50;
const TIME_KEYS: [&str; 8] =
    ["ts", "time", "timestamp", "@timestamp", "created_at", "asctime", "datetime", "at"];

pub fn open(view: &View, start: usize) -> Option<Vec<Part>> {
    let text = view.text();
    let pointer = text_field(text, start)?;
    let mut parts = Vec::new();
    for (number, line) in filled_lines(text, start) {
        let literal = Literal::read(&text[..line.end], line.start);

        let found = literal.tree.root().and_then(|record| open_record(view, record, &pointer, false));
        let is_readable = literal.closed && literal.end == line.end;
        let mut found = found.unwrap_or_default();
        // A fault of the line itself shows best on the line itself.
        let separator = line_separator(text, line);
        let holds_it = |part: &Part, at: usize| {
            holds_json(part.view.text())
                && part.view.to_raw(Span::new(0, part.view.len())).contains(view.raw_offset(at))
        };
        if (found.is_empty() && !is_readable)
            || separator.is_some_and(|at| !found.iter().any(|part| holds_it(part, at)))
        {
            found.retain(|part| holds_json(part.view.text()));
            found.push(Part {
                role: Role::Text,
                ..Part::quoted(Vec::new(), "whole record", view.slice(line))
            });
        }
        for mut part in found {
            if let Some(at) = separator.filter(|&at| holds_it(&part, at)) {
                part.faults.extend(separator_fault(&part.view, part.view.offset_of_raw(view.raw_offset(at))));
            }
            parts.push(part.behind(&[Wrapper::JsonLines], "").on_line(number));
        }
        if parts.len() > MAX_PARTS {
            break;
        }
    }
    Some(parts)
}

/// The pointer to the text, if the lines are a trace and not merely payloads one after another.
fn text_field(text: &[u8], start: usize) -> Option<String> {
    if text.get(start) != Some(&b'{') {
        return None;
    }
    // A record may be long, but a document on one line must not cost a search for its end.
    let text = &text[..text.len().min(start + 16 * HEAD)];
    let first = line_at(text, start).0.trimmed(text);
    let is_single = skip_whitespace(text, first.end) == text.len();
    if !first.of(text).ends_with(b"}") || (is_single && first.len() > head(text, start).len()) {
        return None;
    }
    let sample: Vec<(Literal, Span)> = filled_lines(text, start)
        .take(SAMPLE)
        .map(|(_, line)| (Literal::read(&text[..line.end], line.start), line))
        .collect();
    let whole = sample.iter().filter(|(literal, line)| literal.closed && literal.end == line.end);
    let records: Vec<Value> = whole.filter_map(|(literal, _)| literal.tree.root()).collect();
    if records.first()?.span() != first || records.len() * 2 < sample.len() {
        return None;
    }
    let is_timed = |record: Value| TIME_KEYS.iter().any(|key| record.has(key));
    if is_single {
        let record = records[0];
        let is_log_entry =
            is_timed(record) && ["level", "levelname", "severity"].iter().any(|key| record.has(key));
        let holds_reply =
            || has_reply_member(record) || record.children().any(|child| api::ApiForm::of(child).is_some());
        return infer_text_field(&records).ok().filter(|_| is_log_entry && holds_reply());
    }
    let pointer = infer_text_field(&records).ok()?;
    let is_traced = |record: &Value| {
        let Some(field) = follow(*record, &pointer) else { return false };
        let is_labelled =
            records.len() > 2 || is_timed(*record) || record.has("model") || has_reply_member(*record);
        speaker(field).is_some() || field.string().is_none_or(|text| is_labelled && holds_json(&text))
    };
    records.iter().any(is_traced).then_some(pointer)
}

/// The chat role beside a field.
fn speaker(field: Value<'_>) -> Option<&[u8]> {
    let role = field.parent()?.word("role")?;
    matches!(role, b"user" | b"system" | b"developer" | b"assistant" | b"model" | b"tool").then_some(role)
}

fn open_record(view: &View, record: Value, pointer: &str, raw: bool) -> Option<Vec<Part>> {
    let text = view.text();
    let field = follow(record, pointer).filter(|field| field.spelling() != b"null");
    let Some(field) = field else { return api::open_value(view, record) };
    let span = field.span();
    let Some(quoted) = Quoted::at(&text[..span.end], span.start) else {
        let is_payload = (raw || !pointer.is_empty()) && (field.is_object() || field.is_array());
        let as_it_is = || vec![Part { role: Role::Text, ..Part::quoted(Vec::new(), "", view.slice(span)) }];
        return api::open_value(view, field).filter(|_| !raw).or_else(|| is_payload.then(as_it_is));
    };

    let mut part = Part::quoted(Vec::new(), "", quoted.decode(view));
    let around = [&text[span.end..record.span().end], &text[record.span().start..span.start]];
    part.ending = if quoted.closed { Ending::mentioned(around) } else { Ending::Cut };
    if let Some(role) = speaker(field).filter(|role| !matches!(*role, b"assistant" | b"model")) {
        (part.role, part.label) = (Role::Prompt, visible::line(role));
    }
    Some(vec![part])
}

/// Opens the field at `pointer` of a record of `view`'s text; with `raw`, no wrapper inside it.
pub fn open_field(view: &View, record: Value, pointer: &str, raw: bool) -> Option<Opened> {
    let parts = open_record(view, record, pointer, raw)?.into_iter();
    let parts = parts.map(|part| part.behind(&[Wrapper::JsonLines], "")).collect();
    Some(if raw { Opened::new(parts, Vec::new()) } else { open_nested(parts) })
}

/// The first character in a line that JSON allows but Python's `splitlines` and others break at.
fn line_separator(text: &[u8], line: Span) -> Option<usize> {
    let mut leads = memchr2_iter(0xe2, 0xc2, line.of(text)).map(|found| line.start + found);
    leads.find(|&at| matches!(char_at(text, at), Some('\u{85}' | '\u{2028}' | '\u{2029}')))
}

fn separator_fault(view: &View, at: usize) -> Option<Finding> {
    let character = char_at(view.text(), at)?;
    let span = Span::sized(at, character.len_utf8());
    let message = format!(
        "a raw {}, where Unicode-aware line splitters cut this record in two",
        visible::name(character)
    );
    let finding = Finding::new(Kind::InvisibleCharacter, span, message)
        .with_next("Split the file on \\n only, not with splitlines(), or have the writer escape it.");
    Some(finding.with_fix([Edit::replace(span, format!("\\u{:04x}", u32::from(character)))]))
}
