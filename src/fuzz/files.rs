//! Targets that open a whole file, as the commands do.

use std::collections::HashSet;
use std::fmt::Debug;
use std::sync::Arc;

use bstr::ByteSlice;
use serde_json::Value as Json;

use super::{DIVIDER, assert_inside, assert_printable};
use crate::diagnose::Findings;
use crate::error_text::ErrorText;
use crate::print::{self, Out};
use crate::report::{FilePair, FileReport, LIST_LIMIT, OpenOptions, PairReport, Settings, Severity, Status};
use crate::shape::Layout;
use crate::share::Share;
use crate::source::{Cancel, RawOffset, Source, Span, View, decode, line_at};
use crate::traffic::{Asked, Match, Matcher};
use crate::transcript;
use crate::transcript::recording::{Exchange, Piece, Recording};

/// The reports on one file or on two. Only a compressed file may be refused.
fn open(bytes: &[u8], is_error: bool, settings: &Settings) -> Vec<Arc<FileReport>> {
    let files = bytes.splitn_str(2, DIVIDER).map(|file| Source::new("input", file.to_vec())).collect();
    let options = OpenOptions { max_size: 1 << 17, is_error, ..OpenOptions::default() };
    options.open_reports(files, settings).unwrap_or_else(|refusal| {
        let is_packed = |file: &[u8]| transcript::Packing::by_signature(file).is_some();
        assert!(bytes.splitn_str(2, DIVIDER).any(is_packed), "refused: {refusal:?}");
        Vec::new()
    })
}

fn assert_prints_safely<E: Debug>(print: impl FnOnce(&mut Out) -> Result<(), E>) {
    let mut printed = Vec::new();
    print(&mut Out::new(&mut printed, false)).expect("printed");
    str::from_utf8(&printed).expect("reports are UTF-8").split('\n').for_each(assert_printable);
}

fn assert_inspects(report: &FileReport) {
    let json = serde_json::to_value(print::json::inspect(report)).expect("serialised");
    assert_spans_inside(&json, report.file.raw());
    assert_prints_safely(|out| print::inspect::report(out, report));
}

/// Every byte of every part maps into the raw file, and every finding into its part.
pub fn wrappers(raw: &[u8]) {
    let Some(opened) = transcript::read(&decode(&View::raw(raw.to_vec())).view) else { return };
    for part in &opened.parts {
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

/// A file of turns passes only if every judged part does, and has a tick only if all of it was read.
pub fn transcripts(bytes: &[u8]) {
    let files = open(bytes, false, &Settings::default());
    for report in &files {
        assert!(report.parts().is_sorted_by_key(|part| part.turn), "turns are out of order");
        let has_unread = report.file.transcript.iter().any(|read| !read.unread.is_empty());
        let has_fault = report.judged().any(|part| report.judgements()[part].status != Status::Ok);
        assert!(!(has_fault && report.file.has_turns() && report.passes()), "it passes with a part at fault");
        // Unless a consumer is named, what passes has JSON in it.
        let mut passed = report.judged().filter(|&part| report.judgements()[part].status == Status::Ok);
        let has_json =
            |part: usize| report.analysis_of(Some(part)).layout().payload().is_some_and(|json| json.valid);
        assert!(report.settings.error.is_some() || passed.all(has_json), "a part passes with no valid JSON");
        assert!(
            !has_unread || report.answer().severity != Severity::Fine,
            "it has a tick, and a part unread"
        );
        assert_inspects(report);
    }
    if let Ok(files) = <[_; 2]>::try_from(files) {
        assert_prints_safely(|out| print::compare::report(out, &FilePair::new(files)));
    }
}

/// An error points only at its own bytes, and is explained on its own or with the reply that follows it.
pub fn errors(bytes: &[u8]) {
    let (message, reply) = bytes.split_once_str(DIVIDER).map_or((bytes, None), |(a, b)| (a, Some(b)));
    let error = ErrorText::read(&View::raw(message.to_vec()));
    let clips = error.quotations.iter().filter_map(|copy| error.clip_of(copy));
    for span in clips.chain(error.stack_start()).chain([error.message_span()]) {
        assert_inside(span.as_span(), message);
    }
    assert!(
        error.snippet.as_ref().is_none_or(|(view, at)| *at <= view.len()),
        "the stop is past the snippet"
    );
    let settings = Settings { error: reply.map(|_| message.to_str_lossy().into()), ..Settings::default() };
    open(reply.unwrap_or(message), reply.is_none(), &settings).iter().for_each(|one| assert_inspects(one));
}

/// A recording opens as a transcript, and a replay finds each of its requests again.
pub fn recordings(bytes: &[u8]) {
    let (first, mut at) = line_at(bytes, 0);
    let Ok(mut recording) = Recording::new(first.of(bytes)) else { return };
    for number in 2.. {
        if at >= bytes.len() {
            break;
        }
        let (line, next) = line_at(bytes, at);
        recording.add(number, line, line.of(bytes));
        at = next;
    }
    let (mut matcher, mut requests) = (Matcher::default(), Vec::new());
    for Exchange { request, sent, .. } in &recording.exchanges {
        let pieces =
            sent.lines.iter().map(|line| Piece::in_line(line.of(bytes)).expect("it was read before"));
        requests.push(Asked::new(request, sent.encoding(&request.headers), &Vec::from_iter(pieces).concat()));
    }
    requests.iter().for_each(|asked| matcher.add(asked));
    for (index, asked) in requests.iter().enumerate() {
        assert_eq!(matcher.take(asked), Match::Same(index));
        assert_printable(&asked.difference(&requests[0]));
    }
    open(bytes, false, &Settings::default()).iter().for_each(|report| assert_inspects(report));
}

/// No word of the input is in the reproducer without being listed, and the reproducer fails.
pub fn share(bytes: &[u8]) {
    let sides = match <[_; 2]>::try_from(open(bytes, false, &Settings::default())) {
        Ok(files) => FilePair::new(files).pair.sides.to_vec(),
        Err(files) => files.iter().map(|report| Arc::clone(report.inspection())).collect(),
    };
    let Some(Ok(share)) = (!sides.is_empty()).then(|| Share::of(&sides, &Cancel::default())) else { return };
    assert!(share.texts.len() == 2 || share.texts[0].fault.is_some(), "the reproducer has no fault");
    // A shorter word may be a stand-in's by chance, and so may an escape.
    let words = |text: &[u8]| -> HashSet<Vec<u8>> {
        let words = text.split(|byte| !byte.is_ascii_alphanumeric());
        let is_escape = |word: &[u8]| matches!(word, b"u00e9" | b"ud800" | b"udc00");
        words.filter(|word| word.len() >= 4 && !is_escape(word)).map(<[u8]>::to_vec).collect()
    };
    let (given, listed) = (words(bytes), bstr::join(" ", &share.kept));
    for text in &share.texts {
        // What is kept is listed as the file's encoding reads it.
        let read = decode(&View::raw(text.bytes.clone())).view;
        for word in words(read.text()).intersection(&given) {
            assert!(listed.contains_str(word), "{} is not listed", word.as_bstr());
        }
    }
    assert_prints_safely(|out| print::share::report(out, &share));
    print::share::markdown(&share).split('\n').for_each(assert_printable);
}

/// `inspect` or `compare` prints nothing that a terminal would obey, its spans lie in the files, its
/// hunks rebuild B from A, and what it calls proven replays.
pub fn report(bytes: &[u8]) {
    let sides = open(bytes, false, &Settings::default());
    sides.iter().for_each(|side| assert_inspects(side));
    if let Ok(sides) = <[_; 2]>::try_from(sides) {
        let files = FilePair::new(sides);
        assert_prints_safely(|out| print::compare::report(out, &files));
        print::compare_json::compare(&files).expect("not cancelled");
        assert_replays(&files.pair);
    }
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
