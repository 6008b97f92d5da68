//! What in a growing text is finished. The rest would look broken, and is only not all there yet.

use crate::json::strict;
use crate::source::{Encoding, RawOffset, RawSpan, Span, View, decode};
use crate::transcript::{Ending, Part, Transcript, Unread, Wrapper};

/// The length of the whole lines, and of a last one that lacks only its newline.
pub fn whole_lines(bytes: &[u8]) -> usize {
    let end = last_line_start(bytes, bytes.len());
    let rest = bytes[end..].trim_ascii();
    if rest.starts_with(b"{") && rest.ends_with(b"}") && strict::is_valid(rest) { bytes.len() } else { end }
}

/// The start of the line that holds the byte `at`, in UTF-8 or UTF-16.
pub fn last_line_start(bytes: &[u8], at: usize) -> usize {
    let encoding = decode(&View::raw(bytes[..bytes.len().min(64) & !1].to_vec())).encoding;
    let mut ends = memchr::memrchr_iter(b'\n', &bytes[..at]).filter_map(|found| match encoding {
        Encoding::Utf16Le => (found % 2 == 0 && bytes.get(found + 1) == Some(&0)).then_some(found + 2),
        Encoding::Utf16Be => (found % 2 == 1 && bytes[found - 1] == 0).then_some(found + 1),
        _ => Some(found + 1),
    });
    ends.next().unwrap_or(0)
}

/// Takes the turns that are still being written out of a transcript of `view`, and returns where each starts.
pub fn hold_back(transcript: &mut Transcript, view: &View) -> Vec<RawOffset> {
    match &transcript.program {
        Some(program) if program.exit.is_some() => Vec::new(),
        Some(program) => hold_back_exchanges(program.unfinished.clone(), transcript),
        None => hold_back_turns(transcript, view),
    }
}

/// A recording says which of its exchanges are open. `requests` are their first lines, in order.
fn hold_back_exchanges(requests: Vec<RawSpan>, transcript: &mut Transcript) -> Vec<RawOffset> {
    let starts: Vec<RawOffset> = requests.iter().map(|line| line.start).collect();
    let request_of = |part: &Part| part.record.map(|record| record.span.start).unwrap_or_default();
    // Turns are numbered in the order of their requests, so a reply that has not begun keeps a number free.
    let mut unanswered = starts.clone();
    for reply in transcript.parts.chunk_by(|one, next| one.record == next.record).filter_map(<[Part]>::last) {
        unanswered.retain(|&start| reply.speaker.prompts() || start != request_of(reply));
    }
    transcript.parts.retain(|part| starts.binary_search(&request_of(part)).is_err());
    for part in &mut transcript.parts {
        part.turn += unanswered.partition_point(|&start| start < request_of(part));
    }
    transcript.unread.retain(|place| starts.binary_search(&place.span.start).is_err());
    starts
}

fn hold_back_turns(transcript: &mut Transcript, view: &View) -> Vec<RawOffset> {
    let end = view.raw_offset(Span::new(0, view.len()).trimmed(view.text()).end);
    let is_open = |part: &Part| {
        let count =
            |marks: &[u8; 2]| marks.iter().map(|&mark| bytecount::count(part.text(), mark)).sum::<usize>();
        // Nothing closes a bare body, or a container's output.
        let is_endless = matches!(
            part.wrappers.last(),
            Some(Wrapper::Http | Wrapper::Chunked | Wrapper::DockerLog | Wrapper::CriLog)
        );
        // A record on a whole line will get no more bytes.
        part.wrappers.first() != Some(&Wrapper::JsonLines)
            && (is_endless
                || matches!(part.ending, Ending::Dropped | Ending::Cut)
                || (part.span().end >= end && count(b"{[") > count(b"}]")))
    };
    // A stream was dropped for good once another turn has begun and ended since its last chunk.
    let (mut open, mut starts, mut latest_start) = (Vec::new(), Vec::new(), None);
    for turn in transcript.parts.chunk_by(|one, next| one.turn == next.turn).rev() {
        let start = turn.iter().map(|part| part.span().start).min();
        if !turn.iter().any(is_open) {
            latest_start = latest_start.max(start);
        } else if turn.iter().any(|part| Some(part.span().end) > latest_start) {
            open.push(turn[0].turn);
            starts.extend(start);
        }
    }
    transcript.parts.retain(|part| !open.contains(&part.turn));
    let may_mend = |place: &Unread| place.line.is_none() && (place.is_unopened || place.span.end >= end);
    transcript.unread.retain(|place| !may_mend(place));
    starts
}
