//! The logs of Docker and of Kubernetes, which keep each line that a container printed in a record of its own.

use super::literal::{Literal, Members};
use super::quoted::Quoted;
use super::{Wrapper, head, open_once, stream};
use crate::json::Value;
use crate::source::{Span, View, ViewBuilder, filled_lines, line_at, visible};
use crate::transcript::attempt::holds_json;
use crate::transcript::part::RecordPlace;
use crate::transcript::{Ending, Found, Part, Unread, found, records};

const STREAMS: [&str; 2] = ["stdout", "stderr"];

struct Record {
    /// An index of `STREAMS`. A record that is cut off may have lost it.
    stream: Option<usize>,
    piece: Piece,
    is_cut: bool,
}

enum Piece {
    Quoted(Quoted),
    /// With its line's ending, unless the next record continues it.
    Plain(Span),
}

/// Reads the record on the line that starts at an offset.
type RecordReader = fn(&[u8], usize) -> Option<Record>;
const FORMATS: [(Wrapper, RecordReader); 2] =
    [(Wrapper::DockerLog, docker_record), (Wrapper::CriLog, cri_record)];

/// `{"log":"text\n","stream":"stdout","time":"…"}`
fn docker_record(text: &[u8], start: usize) -> Option<Record> {
    let keys = ["{\"log\"", "{\"stream\"", "{\"time\"", "{\"attrs\""];
    keys.iter().find(|key| text[start..].starts_with(key.as_bytes()))?;
    let line = line_at(text, start).0.trimmed(text);
    let literal = Literal::read(&text[..line.end], line.start);
    let record = literal.tree.root().filter(|_| literal.end == line.end || !literal.closed)?;
    let log = record.member("log").filter(|log| log.string_body().is_some())?;
    let quoted = Quoted::of(text, log)?;
    let is_known = |member: Value| matches!(member.plain_key(), b"log" | b"stream" | b"time" | b"attrs");
    let fits = record.has("time") && record.children().all(is_known);
    let stream = STREAMS.iter().position(|name| fits && record.is("stream", name));
    let is_last = text[line.end..].trim_ascii_start().is_empty();
    (if literal.closed { stream.is_some() } else { is_last }).then_some(Record {
        stream,
        is_cut: !quoted.closed,
        piece: Piece::Quoted(quoted),
    })
}

/// `2026-03-02T10:14:07.1Z stdout F text`, with `P` in place of `F` if the next record continues it.
fn cri_record(text: &[u8], start: usize) -> Option<Record> {
    text.get(start).filter(|byte| byte.is_ascii_digit())?;
    let (line, next) = line_at(text, start);
    let mut words = line.of(text).splitn(4, |&byte| byte == b' ');
    words.next().filter(|time| time.get(4) == Some(&b'-') && time.get(10) == Some(&b'T'))?;
    let stream = words.next().and_then(|word| STREAMS.iter().position(|name| name.as_bytes() == word))?;
    let is_partial = match words.next()? {
        [tag @ (b'P' | b'F')] | [tag @ (b'P' | b'F'), b':', ..] => *tag == b'P',
        _ => return None,
    };
    let from = line.end - words.next().unwrap_or_default().len();
    let piece = Piece::Plain(Span::new(from, if is_partial { line.end } else { next }));
    Some(Record { stream: Some(stream), piece, is_cut: is_partial })
}

impl Piece {
    fn append_to(&self, output: &mut ViewBuilder, text: &[u8]) {
        match self {
            Self::Quoted(quoted) => quoted.decode_into(output, text),
            Self::Plain(span) => output.copy(*span),
        }
    }

    fn view(&self, log: &View) -> View {
        match self {
            Self::Quoted(quoted) => quoted.decode(log),
            Self::Plain(span) => log.slice(*span),
        }
    }
}

/// Opens the log into what the container wrote to each stream.
pub fn open(view: &View, start: usize) -> Option<Vec<Found>> {
    let text = view.text();
    // Docker and CRI cut longer lines into records of 16 KiB, so a record always fits.
    let (wrapper, read) =
        FORMATS.into_iter().find(|&(_, read)| opens_with_records(head(text, start), start, read))?;
    let mut outputs: [Option<(ViewBuilder, Ending)>; 2] = [None, None];
    let (mut index, mut is_split, mut unread) = (0, false, Vec::new());
    let mut is_mid_line = [false; 2];
    for (number, line) in filled_lines(text, start) {
        let Some(record) = read(text, line.start) else {
            let reason =
                format!("not a record of the container's log: {}", visible::excerpt(line.of(text), 30));
            let odd = Unread::odd(
                view.to_raw(line),
                reason,
                "Find what cut that line or wrote it among the records.",
            );
            unread.push(Found::Unread(Unread {
                line: Some(number),
                fails: holds_json(line.of(text)),
                ..odd
            }));
            continue;
        };
        index = record.stream.unwrap_or(index);
        let (output, ending) =
            outputs[index].get_or_insert_with(|| (ViewBuilder::new(view), Ending::Unknown));
        record.piece.append_to(output, text);
        *ending = if record.is_cut { Ending::Cut } else { Ending::Unknown };
        if !is_split && wrapper == Wrapper::DockerLog {
            let piece = record.piece.view(view);
            is_split = is_fragment(piece.text()) || is_mid_line[index];
            is_mid_line[index] = !piece.text().ends_with(b"\n");
        }
    }
    let part = |(name, output): (&str, Option<(ViewBuilder, Ending)>)| {
        let (output, ending) = output?;
        Some(Part { ending, name: Some(name.into()), ..Part::quoted(vec![wrapper], output.finish()) })
    };
    let mut joined: Vec<Part> = STREAMS.into_iter().zip(outputs).filter_map(part).collect();
    // Beside a stream that holds JSON, one that holds none is the program's own chatter.
    if joined.iter().any(|part| holds_json(part.text())) {
        joined.retain(|part| holds_json(part.text()));
    }
    // Where each line is a whole reply, joining would make one transcript of many.
    let is_one = |part: &Part| is_split || stream::open(&part.view, 0).is_some() || is_log(part);
    if wrapper == Wrapper::DockerLog
        && !joined.iter().any(is_one)
        && let Some(apart) = records::open(view, 0)
    {
        return Some(apart);
    }
    let found =
        joined.into_iter().flat_map(|part| replies_by_line(&part).unwrap_or_else(|| vec![part.into()]));
    Some(found.chain(unread).collect())
}

/// Whether the text starts with a record, or with what is left of one and then two.
fn opens_with_records(text: &[u8], start: usize, read: RecordReader) -> bool {
    let is_record = |at: usize| read(text, at).is_some_and(|record| record.stream.is_some());
    is_record(start) || {
        let (first, second) = line_at(text, start);
        is_record(second)
            && is_record(line_at(text, second).1)
            && !first.of(text).ends_with(b":")
            && !first.of(text).starts_with(b"```")
    }
}

fn is_log(output: &Part) -> bool {
    super::log::open(&output.view, super::text_start(output.text())).is_some()
}

/// The lines of a CRI log's stream, if there are several and each is a payload of its own.
fn replies_by_line(output: &Part) -> Option<Vec<Found>> {
    let text = output.text();
    let lines = || filled_lines(text, 0).map(|(_, line)| line);
    let is_payload = |line: Span| matches!(line.of(text), [b'{', ..]) && !is_fragment(line.of(text));
    let fits = output.wrappers == [Wrapper::CriLog] && lines().nth(1).is_some() && lines().all(is_payload);
    if !fits || open_once(&output.view).is_some_and(|found| found::tells_of_a_model(&found)) {
        return None;
    }
    let reply = |line: Span| {
        let record = Some(RecordPlace { line: Some(1), span: output.view.to_raw(line) });
        let ending = if line.end == text.len() { output.ending.clone() } else { Ending::Unknown };
        Part { record, ending, ..Part::quoted(output.wrappers.clone(), output.view.slice(line)) }.into()
    };
    Some(lines().map(reply).collect())
}

/// Whether a record's text begins or ends a reply whose other lines are in other records.
fn is_fragment(piece: &[u8]) -> bool {
    let piece = piece.trim_ascii();
    let is_fence_line = piece.starts_with(b"```") && !piece.iter().any(|byte| b"\n{[".contains(byte));
    is_fence_line
        || matches!(piece.last(), Some(b'{' | b'['))
        || bytecount::count(piece, b'}') > bytecount::count(piece, b'{')
}
