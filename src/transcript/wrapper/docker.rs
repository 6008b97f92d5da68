//! Docker's json-file log, which keeps each line that a container printed in a record of its own.

use super::literal::{Literal, Members};
use super::quoted::Quoted;
use super::{Wrapper, head, stream};
use crate::json::{Value, skip_whitespace};
use crate::source::{View, ViewBuilder, line_at};
use crate::transcript::{Ending, Found, Part, records};

const STREAMS: [&str; 2] = ["stdout", "stderr"];

/// Opens the log into what the container wrote to each stream.
pub fn open(view: &View, start: usize) -> Option<Vec<Found>> {
    let text = view.text();
    // Docker cuts longer lines into records of 16 KiB.
    stream_of(Literal::read(head(text, start), start).tree.root()?)?;
    let mut outputs: [Option<(ViewBuilder, Ending)>; 2] = [None, None];
    let (mut at, mut index, mut is_split) = (start, 0, false);
    while at < text.len() {
        let line = line_at(text, at).0.trimmed(text);
        let literal = Literal::read(&text[..line.end], line.start);
        at = skip_whitespace(text, line.end);
        let (record, is_last) = (literal.tree.root()?, at == text.len());
        // A record that is cut off has lost its stream's name, and most likely continues the last.
        if literal.closed || !is_last {
            index = stream_of(record).filter(|_| literal.closed && literal.end == line.end)?;
        }
        let Some(log) = record.member("log") else { break };
        let quoted = Quoted::at(&text[..log.span().end], log.span().start)?;
        let (output, ending) =
            outputs[index].get_or_insert_with(|| (ViewBuilder::new(view), Ending::Unknown));
        quoted.decode_into(output, text);
        if !quoted.closed {
            *ending = Ending::Cut;
        }
        is_split |=
            log.string().is_some_and(|piece| is_fragment(&piece) || !(is_last || piece.ends_with(b"\n")));
    }
    let part = |(name, output): (&str, Option<(ViewBuilder, Ending)>)| {
        let (output, ending) = output?;
        Some(Part {
            ending,
            name: Some(name.into()),
            ..Part::quoted(vec![Wrapper::DockerLog], output.finish())
        })
    };
    let joined: Vec<Part> = STREAMS.into_iter().zip(outputs).filter_map(part).collect();
    // Where each record holds a whole reply, joining would make one transcript of many.
    let belong_together = is_split || joined.iter().any(|part| stream::open(&part.view, 0).is_some());
    let apart = (!belong_together).then(|| records::open(view, 0)).flatten();
    Some(apart.unwrap_or_else(|| joined.into_iter().map(Found::from).collect()))
}

/// The index of the record's stream, if it is a record of Docker's.
fn stream_of(record: Value) -> Option<usize> {
    let is_known = |member: Value| {
        member.key().is_some_and(|key| matches!(&*key, b"log" | b"stream" | b"time" | b"attrs"))
    };
    record.member("log")?.string_body()?;
    let fits = record.has("time") && record.children().all(is_known);
    STREAMS.iter().position(|name| fits && record.is("stream", name))
}

/// Whether a record's text begins or ends a reply whose other lines are in other records.
fn is_fragment(piece: &[u8]) -> bool {
    let piece = piece.trim_ascii();
    let is_fence_line = piece.starts_with(b"```") && !piece.iter().any(|byte| b"\n{[".contains(byte));
    is_fence_line
        || matches!(piece.last(), Some(b'{' | b'['))
        || bytecount::count(piece, b'}') > bytecount::count(piece, b'{')
}
