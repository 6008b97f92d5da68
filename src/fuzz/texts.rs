//! Targets that take one text as it stands.

use bstr::ByteSlice;
use bytes::Bytes;
use serde_json::Value as Json;

use super::{DIVIDER, assert_edits_inside, assert_inside, assert_printable};
use crate::diagnose::{Contract, Findings};
use crate::doctor;
use crate::doctor::script::{self, ShellDialect, Statement};
use crate::json::{Container, Tree, Value, ValueKind, number, strict, tolerant};
use crate::repair::{Review, ReviewVerdict, Text, looks_like_repair, mend, review};
use crate::report::LIST_LIMIT;
use crate::shape::Layout;
use crate::source::{Span, View, decode};

/// The strict scanner agrees with serde_json, and the tolerant reader with the strict scanner.
pub fn scanner(text: &[u8]) {
    let ours = Tree::parse(text, Span::new(0, text.len()));
    let is_serde_limit = |error: &serde_json::Error| {
        ["recursion limit", "number out of range"].iter().any(|limit| error.to_string().starts_with(limit))
    };
    match (&ours, serde_json::from_slice::<Json>(text)) {
        // serde_json gives keys with this prefix a meaning of its own.
        _ if text.contains_str("$serde_json::private") => {}
        (_, Err(error)) if is_serde_limit(&error) => {}
        (Ok(tree), Ok(referee)) => assert_eq!(tree.root().map(to_serde), Some(referee)),
        (ours, referee) => assert_eq!(ours.is_ok(), referee.is_ok(), "validity differs from serde_json's"),
    }
    if let Err(stop) = &ours {
        // A text cut inside a surrogate pair is blamed on the pair, which is up to 12 bytes long.
        let earlier = strict::document(&text[..stop.at], &mut ()).err();
        assert!(earlier.is_none_or(|earlier| earlier.at + 12 > stop.at), "an earlier stop was passed");
    }

    let mut tree = Tree::new(text);
    let analysis = tolerant::read(text, 0, usize::MAX, &mut tree);
    tree.finish(analysis.span.end);
    assert_inside(analysis.span, text);
    for fault in &analysis.faults {
        assert_inside(fault.span, text);
        assert_edits_inside(&fault.fix, text);
    }
    let is_clean = analysis.cut.is_none() && analysis.fault_count == 0;
    assert_eq!(is_clean, strict::is_valid(analysis.span.of(text)), "faults and validity disagree");
    for value in tree.values() {
        assert_inside(value.span(), text);
        assert!(value.parent().is_none_or(|parent| parent.span().covers(value.span())));
        let _ = (value.key(), value.string());
    }
    if let Ok(strict) = ours {
        let part = |value: Value| (value.kind(), value.span(), value.key_span());
        assert!(tree.values().map(part).eq(strict.values().map(part)), "valid JSON was read differently");
    }
}

/// Recursion is safe here: serde_json has accepted the depth.
fn to_serde(value: Value) -> Json {
    let text = |bytes: &[u8]| str::from_utf8(bytes).expect("valid strings are UTF-8").to_owned();
    let member = |child: Value| (text(&child.key().expect("members have keys")), to_serde(child));
    match (value.kind(), value.string()) {
        (ValueKind::Container(Container::Array), _) => value.children().map(to_serde).collect(),
        (ValueKind::Container(Container::Object), _) => value.children().map(member).collect(),
        (_, Some(string)) => text(&string).into(),
        (_, None) => serde_json::from_slice(value.spelling()).expect("a scalar is JSON on its own"),
    }
}

/// Fences and candidates are ordered and judged rightly, and whatever is not JSON has a finding.
pub fn fences(raw: &[u8]) {
    let decoded = decode(&View::raw(raw.to_vec()));
    let text = decoded.view.bytes();
    let layout = Layout::of(text);
    assert!(layout.fences.is_sorted_by(|a, b| a.span.end <= b.span.start), "fences overlap");
    assert!(layout.candidates.is_sorted_by(|a, b| a.span.end <= b.span.start), "candidates overlap");
    for fence in &layout.fences {
        assert_inside(fence.span, text);
        assert!(fence.span.covers(fence.body), "a body leaves its fence");
        assert!(fence.span.covers(fence.closer(text)));
    }
    for candidate in &layout.candidates {
        assert_inside(candidate.span, text);
        assert_eq!(candidate.valid, strict::is_valid(candidate.span.of(layout.json_text())));
    }
    if let Some((payload, bytes)) = layout.payload().zip(layout.payload_bytes()) {
        assert!(!payload.valid || strict::is_valid(&bytes), "a valid payload's bytes are not JSON");
    }
    if let Ok(whole) = strict::document(text, &mut ()) {
        let payload = layout.payload().map(|payload| (payload.span, payload.valid));
        assert_eq!(payload, Some((whole, true)), "valid JSON is not its own payload");
    }

    let findings = Findings::of(&decoded, &layout, LIST_LIMIT).list;
    assert!(strict::is_valid(raw) || !findings.is_empty(), "invalid, yet without a finding");
    assert!(findings.is_sorted_by_key(|finding| finding.span.start), "findings are out of order");
    for finding in &findings {
        assert_inside(finding.span, text);
        assert_inside(decoded.view.to_raw(finding.span).as_span(), raw);
        assert_edits_inside(&finding.fix, text);
        assert_printable(&finding.message);
        assert_printable(&finding.next);
    }
}

/// Calls that were left in the text lie in order inside it, and those that are whole give JSON.
pub fn markup(raw: &[u8]) {
    let decoded = decode(&View::raw(raw.to_vec()));
    let text = decoded.view.bytes();
    let layout = Layout::of(text);
    let Some(markup) = &layout.markup else { return };
    assert!(!markup.calls.is_empty());
    assert!(markup.calls.is_sorted_by_key(|call| call.span.start), "calls are out of order");
    assert!(markup.blocks.is_sorted_by(|a, b| a.end <= b.start), "blocks overlap");
    for call in &markup.calls {
        assert_inside(call.span, text);
        let arguments = call.arguments.as_deref().unwrap_or("{}");
        assert!(strict::is_valid(arguments.as_bytes()), "arguments are not JSON: {arguments}");
    }
    markup.blocks.iter().chain(&markup.parsed_pieces(text)).for_each(|&span| assert_inside(span, text));
    assert!(markup.as_json().is_none_or(|calls| strict::is_valid(calls.as_bytes())), "calls are not JSON");
    for finding in Findings::of(&decoded, &layout, LIST_LIMIT).list {
        assert_inside(finding.span, text);
        assert_printable(&finding.message);
    }
}

/// Our repair is JSON, is stable, and is written only if it holds nothing that the original lacks.
/// Any second file gets a review.
pub fn repair(bytes: &[u8]) {
    let (original, other) = bytes.split_once_str(DIVIDER).unwrap_or((bytes, b""));
    let original = LaidOut::new(original);
    if !other.is_empty() {
        let other = LaidOut::new(other);
        looks_like_repair(original.text(), other.text());
        checked_review(&original, &other);
    }
    let ours = match mend(original.text(), &Contract::default()) {
        Ok(mended) => LaidOut::new(&mended.text),
        Err(refusal) => return assert_printable(&refusal.reason),
    };
    assert!(strict::is_valid(&ours.bytes), "our repair is not JSON");
    assert_eq!(
        mend(ours.text(), &Contract::default()).ok().map(|again| again.text),
        Some(ours.bytes.to_vec())
    );
    let review = checked_review(&original, &ours);
    assert_ne!(review.verdict, ReviewVerdict::Invalid);
    if original.layout.payload().is_some_and(|payload| payload.valid) {
        assert_eq!(review.made_up(), 0, "a copy of the payload is called made up");
    }
    // Python's `\x41` and its like stand for letters and digits that are not written.
    let has_coded_character =
        original.bytes.array_windows().any(|pair| matches!(pair, [b'\\', b'x' | b'U' | b'N' | b'0'..=b'7']));
    if review.verdict != ReviewVerdict::Unfaithful && !has_coded_character {
        // An oracle that shares no code with the review. Mending may spell keywords and escapes.
        let is_data = |byte: &u8| byte.is_ascii_alphanumeric() && !b"truefalsenbcd0123456789".contains(byte);
        let has_number = |tree: Tree| tree.values().any(|value| number::is_valid(value.spelling()));
        let has_digit = original.bytes.iter().any(|byte| byte.is_ascii_digit() || !byte.is_ascii());
        let parsed = Tree::parse(&ours.bytes, Span::new(0, ours.bytes.len()));
        assert!(has_digit || !parsed.is_ok_and(has_number), "our repair invents a number");
        let mut source = original.bytes.iter().copied().filter(is_data);
        let is_there = |letter| source.any(|there| there == letter);
        assert!(ours.bytes.iter().copied().filter(is_data).all(is_there), "our repair invents text");
    }
}

struct LaidOut {
    bytes: Bytes,
    layout: Layout,
}

impl LaidOut {
    fn new(text: &[u8]) -> Self {
        let bytes = Bytes::copy_from_slice(text);
        Self { layout: Layout::of(&bytes), bytes }
    }

    fn text(&self) -> Text<'_> {
        Text { bytes: &self.bytes, layout: &self.layout }
    }
}

fn checked_review(original: &LaidOut, repaired: &LaidOut) -> Review {
    let review =
        review(original.text(), repaired.text(), &Contract::default(), None).expect("fuzz inputs are small");
    assert_printable(&review.headline());
    review.notes.iter().for_each(|note| assert_printable(&note.message));
    for value in review.values() {
        assert_printable(&value.story());
        value.original().into_iter().for_each(|span| assert_inside(span, &original.bytes));
        value.repaired().into_iter().for_each(|span| assert_inside(span, &repaired.bytes));
        assert!(value.made_up().is_none_or(|span| value.repaired().is_some_and(|whole| whole.covers(span))));
        assert!(review.verdict >= ReviewVerdict::Unfaithful || !value.status().is_unfaithful());
        value.pointer(usize::MAX);
    }
    review
}

/// A startup file is read to its end in each dialect, and suspects are on lines that exist.
pub fn shell(raw: &[u8]) {
    fn assert_spans(statements: &[Statement], text: &[u8]) {
        for statement in statements {
            assert_inside(statement.span, text);
            statement.words.iter().chain(&statement.attached).for_each(|word| assert_inside(word.span, text));
            assert_spans(&statement.body, text);
        }
    }
    let lines = 1..=1 + raw.iter().filter(|byte| b"\r\n".contains(byte)).count();
    for dialect in [ShellDialect::Posix, ShellDialect::Fish, ShellDialect::PowerShell] {
        let script = script::parse(raw, dialect);
        assert_spans(&script.statements, raw);
        script.comments.iter().for_each(|&comment| assert_inside(comment, raw));
        for suspect in doctor::examine_alone(raw, dialect).suspects {
            assert!(lines.contains(&suspect.line));
            assert!(suspect.excerpt.iter().all(|shown| lines.contains(&shown.line)));
        }
    }
}
