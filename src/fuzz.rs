//! Entry points for the fuzz targets in `tests/fuzz`. Each panics if a promise is broken.

#![allow(clippy::expect_used, reason = "a panic is how a fuzz target reports")]

use bstr::ByteSlice;
use bytes::Bytes;
use serde_json::Value as Json;

use crate::diagnose::Contract;
use crate::diagnose::Findings;
use crate::doctor::script::{self, ShellDialect, Statement};
use crate::finding::Edit;
use crate::json::{Container, Tree, Value, ValueKind, strict, tolerant};
use crate::print::{self, Out};
use crate::repair::{Review, ReviewVerdict, Text, looks_like_repair, mend, review};
use crate::report::{FilePair, LIST_LIMIT, OpenOptions, PairReport, Settings};
use crate::shape::Layout;
use crate::source::{RawOffset, Source, Span, View, decode};
use crate::{doctor, transcript};

/// Parts an input into two files, for the targets that take a pair.
const DIVIDER: &str = "\n====\n";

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

/// Every byte of every part maps into the raw file, and every finding into its part.
pub fn wrappers(raw: &[u8]) {
    let Some(opened) = transcript::read(&decode(&View::raw(raw.to_vec())).view) else { return };
    for part in &opened.parts {
        assert!(!part.wrappers.is_empty());
        assert_printable(&part.label());
        let view = &part.view;
        let origins: Vec<Span> =
            (0..view.len()).map(|at| view.to_raw(Span::sized(at, 1)).as_span()).collect();
        assert!(origins.is_sorted_by_key(|span| span.start), "a view runs backwards");
        origins.into_iter().for_each(|span| assert_inside(span, raw));
        assert_inside(view.to_raw(Span::at(view.len())).as_span(), raw);
        assert!(view.offset_of_raw(RawOffset::at(raw.len() / 2)) <= view.len());
    }
    opened.unread.iter().for_each(|unread| assert_inside(unread.span.as_span(), raw));
    let Some(part) = opened.parts.last() else { return };
    let decoded = decode(&part.view);
    let mut findings = Findings::of(&decoded, &Layout::of(decoded.view.bytes()), LIST_LIMIT).list;
    part.explain(&mut findings);
    for finding in &findings {
        assert_inside(decoded.view.to_raw(finding.span).as_span(), raw);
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
    if review.verdict != ReviewVerdict::Unfaithful {
        // An oracle that shares no code with the review. Mending may spell keywords and escapes.
        let is_data = |byte: &u8| byte.is_ascii_alphanumeric() && !b"truefalsenbcd0123456789".contains(byte);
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

/// `inspect` or `compare` prints nothing that a terminal would obey, its spans lie in the files, its
/// hunks rebuild B from A, and what it calls proven replays.
pub fn report(bytes: &[u8]) {
    let files = bytes.splitn_str(2, DIVIDER).map(|file| Source::new("input", file.to_vec())).collect();
    let options = OpenOptions { max_size: 1 << 16, ..OpenOptions::default() };
    let Ok(sides) = options.open_reports(files, &Settings::default()) else { return };
    for side in &sides {
        let report = serde_json::to_value(print::json::inspect(side)).expect("serialised");
        assert_spans_inside(&report, side.file.raw());
    }
    let mut printed = Vec::new();
    let mut out = Out::new(&mut printed, false);
    match <[_; 2]>::try_from(sides) {
        Err(sides) => {
            sides.iter().try_for_each(|side| print::inspect::report(&mut out, side)).expect("printed");
        }
        Ok(sides) => {
            let files = FilePair::new(sides);
            print::compare::report(&mut out, &files).expect("printed");
            print::compare_json::compare(&files).expect("not cancelled");
            assert_replays(&files.pair);
        }
    }
    drop(out);
    str::from_utf8(&printed).expect("reports are UTF-8").split('\n').for_each(assert_printable);
}

fn assert_replays(pair: &PairReport) {
    let files = pair.sides.each_ref().map(|side| side.analysis.file.raw());
    let [a, b] = files;
    let (mut rebuilt, mut copied) = (Vec::new(), 0);
    for hunk in pair.comparison.diff().expect("not cancelled").iter() {
        rebuilt.extend_from_slice(&a[copied..hunk.a.start]);
        rebuilt.extend_from_slice(hunk.b.of(b));
        copied = hunk.a.end;
    }
    rebuilt.extend_from_slice(&a[copied..]);
    assert_eq!(rebuilt, *b, "the hunks do not rebuild B");
    if let Some(chain) = pair.comparison.explanation().expect("not cancelled").filter(|chain| chain.verified)
    {
        let replayed = chain.after(chain.steps.len(), files[chain.from.index()]);
        assert_eq!(replayed, files[chain.from.other().index()], "a proven chain does not replay");
    }
}

fn assert_spans_inside(report: &Json, raw: &[u8]) {
    match report {
        Json::Array(items) => items.iter().for_each(|item| assert_spans_inside(item, raw)),
        Json::Object(members) => members.values().for_each(|member| assert_spans_inside(member, raw)),
        _ => {}
    }
    for offset in [&report["span"][1], &report["body"][1], &report["stop"]] {
        assert!(
            offset.as_u64().is_none_or(|offset| offset <= raw.len() as u64),
            "outside the file: {report}"
        );
    }
}

#[track_caller]
fn assert_inside(span: Span, text: &[u8]) {
    assert!(span.start <= span.end && span.end <= text.len(), "{span} is outside {} bytes", text.len());
}

#[track_caller]
fn assert_edits_inside(edits: &[Edit], text: &[u8]) {
    for edit in edits {
        assert_inside(edit.span, text);
    }
}

/// No control character and no bidirectional override or isolate.
#[track_caller]
fn assert_printable(line: &str) {
    let is_obeyed =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    assert!(!line.contains(is_obeyed), "unsafe to print: {line:?}");
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Keeps the targets in step with the code.
    #[test]
    fn every_seed_passes_every_target() {
        let folders = ["cases/single", "cases/repairs", "fuzz/seeds/shell", "fuzz/seeds/wrappers"];
        for entry in folders.iter().flat_map(|folder| fs::read_dir(format!("tests/{folder}")).unwrap()) {
            let path = entry.unwrap().path();
            println!("{}", path.display());
            let bytes = fs::read(path).unwrap();
            [scanner, fences, wrappers, repair, shell, report].iter().for_each(|target| target(&bytes));
        }
    }
}
