//! Server-sent events that a plain client, which parses each `data:` line alone, cannot read.

use bstr::ByteSlice;
use memchr::memchr2;

use super::Wrapper;
use super::literal::Literal;
use crate::finding::{Finding, Kind};
use crate::json::{skip_whitespace, strict};
use crate::source::{Limit, LimitsMet, Span, View, ViewBuilder, visible};
use crate::transcript::api::ApiForm;
use crate::transcript::{Found, Part, Role, Speaker, found};

/// A split event is put together from at most this many lines.
const MOST_LINES: usize = 32;

/// The line at `at`, which in an event may also end at a bare CR.
pub fn event_line(text: &[u8], at: usize) -> Span {
    Span::new(at, memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |found| at + found))
}

/// What follows `data:`, if the line has that field.
pub fn data_of(text: &[u8], line: Span) -> Option<Span> {
    line.of(text)
        .starts_with(b"data:")
        .then(|| Span::new(line.start + b"data:".len(), line.end).trimmed(text))
}

pub fn is_end_mark(data: &[u8]) -> bool {
    data == b"[DONE]"
}

/// Warns of events with no blank line between them. A capture often loses those, so this is said only
/// of a file that is the stream itself, and of a reply that has no other fault.
pub fn note_missing_blank_lines(view: &View, found: &mut [Found]) {
    let text = view.text();
    let is_own_file = view.to_raw(Span::new(0, text.len())).as_span() == Span::new(0, text.len());
    let has_blank_line = || ["\n\n", "\n\r\n", "\r\r"].iter().any(|gap| text.trim_ascii().contains_str(gap));
    let is_event = |line: &&[u8]| line.strip_prefix(b"data:").is_some_and(strict::is_valid);
    if !is_own_file || has_blank_line() || text.lines().filter(is_event).nth(1).is_none() {
        return;
    }
    let is_sound =
        |part: &&mut Part| !part.has_faults() && !part.ending.is_abnormal() && strict::is_valid(part.text());
    if let Some(part) = found::parts_mut(found).last().filter(is_sound) {
        let message =
            "no blank line ends its events, so a client that follows the standard joins them and fails";
        let next = "If the capture dropped the blank lines, all is well; else have the server end each event with one.";
        part.faults.push(Finding::new(Kind::StreamFraming, Span::at(0), message).with_next(next));
    }
}

/// The stream with each event whole on one line, and a part for each that a client would choke on.
pub fn mend(view: &View, start: usize) -> (View, Vec<Part>) {
    let text = view.text();
    let (mut mended, mut faults) = (ViewBuilder::new(view), Vec::new());
    let (mut at, mut copied, mut unjoined_to) = (start, start, 0);
    let mut fault = |data: Span, offset: usize, message: String, next: &str| {
        let mut part = Part::new(Speaker::Api, Role::Event, vec![Wrapper::Stream], view.slice(data));
        part.faults.push(Finding::new(Kind::StreamFraming, Span::at(offset), message).with_next(next));
        faults.push(part);
    };
    while at < text.len() {
        let line = event_line(text, at);
        at = line.end + 1;
        let Some(data) = data_of(text, line) else { continue };
        let literal = Literal::read(&text[..data.end], data.start);
        if data.is_empty() || is_end_mark(data.of(text)) || (literal.closed && literal.end == data.end) {
            continue;
        }
        let glued = if literal.closed { glued_starts(text, data, literal.end) } else { Vec::new() };
        if let Some(first) = glued.first() {
            let message = format!(
                "{} events are glued on one line, so a plain client parses them as one and fails",
                glued.len() + 1
            );
            fault(
                data,
                first.start - data.start,
                message,
                "Find the proxy or the buffer that drops the blank line between events.",
            );
            for gap in glued {
                mended.copy(Span::new(copied, gap.start));
                mended.put(gap, b"\ndata: ");
                copied = gap.end;
            }
            continue;
        }
        let continued = continuation(text, data, &mut unjoined_to);
        if let Ok((pieces, is_legal)) = continued {
            if !is_legal {
                let message =
                    "an event is split in two here, so a client that parses each piece alone fails on both"
                        .into();
                fault(
                    data,
                    data.len(),
                    message,
                    "Buffer what is read until the blank line that ends an event, and only then parse.",
                );
            }
            for (before, piece) in [data].iter().chain(&pieces).zip(&pieces) {
                mended.copy(Span::new(copied, before.end));
                mended.put(Span::new(before.end, piece.start), if is_legal { b" " } else { b"" });
                (copied, at) = (piece.start, piece.end + 1);
            }
        } else if skip_whitespace(text, line.end) < text.len()
            || (literal.tree.root().is_none() && !b"[DONE]".starts_with(data.of(text)))
        {
            // The last event of a dropped stream is cut too, but of that its reply's ending tells.
            let shown = visible::excerpt(data.of(text), 30);
            let is_keep_alive = matches!(data.of(text).to_ascii_lowercase()[..], [b':', ..])
                || ["ping", "keep", "heartbeat"].iter().any(|word| shown.to_lowercase().starts_with(word));
            let (message, next) = match is_keep_alive {
                true => (
                    format!(
                        "the keep-alive `{shown}` is sent as a data: event, which a plain client parses as JSON"
                    ),
                    "Have the proxy pass a comment on as it is, with no data: before it.",
                ),
                false => (
                    format!("the event `{shown}` is not JSON, so a plain client fails here"),
                    "Find what wrote or cut that event; a piece of the reply may be lost with it.",
                ),
            };
            let limits = continued.err().into_iter().flat_map(LimitsMet::iter);
            fault(data, 0, limits.fold(message, |said, limit| format!("{said}; {}", limit.words())), next);
        }
    }
    mended.copy(Span::new(copied, text.len()));
    (mended.finish(), faults)
}

/// The gaps between values that follow each other on one line, with any `data:` in them.
fn glued_starts(text: &[u8], data: Span, mut end: usize) -> Vec<Span> {
    let (text, mut gaps) = (&text[..data.end], Vec::new());
    while end < data.end {
        let field = skip_whitespace(text, end);
        let start = skip_whitespace(
            text,
            field + if text[field..].starts_with(b"data:") { b"data:".len() } else { 0 },
        );
        let next = Literal::read(text, start);
        if next.tree.root().is_none() {
            break;
        }
        gaps.push(Span::new(end, start));
        end = if next.closed { next.end } else { data.end };
    }
    gaps
}

/// The pieces on later lines that make `data` one value, and whether they are, as the standard allows,
/// the next `data:` lines of the same event.
/// Lines before `unjoined_to` are known not to make one event, and are not tried again.
fn continuation(text: &[u8], data: Span, unjoined_to: &mut usize) -> Result<(Vec<Span>, bool), LimitsMet> {
    if !matches!(data.of(text).first(), Some(b'{' | b'[')) {
        return Err(LimitsMet::default());
    }
    let is_event = |piece: Span| {
        is_end_mark(piece.of(text))
            || Literal::read(&text[..piece.end], piece.start)
                .tree
                .root()
                .is_some_and(|root| ApiForm::of(root).is_some())
    };
    let following = |&line: &Span| {
        let next = line.end + 1 + usize::from(text[line.end..].starts_with(b"\r\n"));
        (next < text.len()).then(|| event_line(text, next))
    };
    let lines = || std::iter::successors(Some(event_line(text, data.start)), following).skip(1);
    let same_event: Vec<Span> = lines()
        .map_while(|line| data_of(text, line).filter(|&piece| data.start >= *unjoined_to && !is_event(piece)))
        .collect();
    *unjoined_to = same_event.last().map_or(*unjoined_to, |last| last.end);
    let joined = |pieces: &[Span], gap: &[u8]| {
        [data].iter().chain(pieces).map(|piece| piece.of(text)).collect::<Vec<_>>().join(gap)
    };
    let ends_the_text = same_event.last().is_some_and(|last| skip_whitespace(text, last.end) == text.len());
    // A line break may stand between two tokens, and never inside a string.
    let folded = joined(&same_event, b"\n");
    if !same_event.is_empty()
        && strict::document(&folded, &mut ())
            .err()
            .is_none_or(|stop| ends_the_text && stop.at == folded.len())
    {
        return Ok((same_event, true));
    }
    let pieces = lines()
        .take(MOST_LINES)
        .filter(|line| !line.is_empty())
        .map(|line| data_of(text, line).unwrap_or(line));
    let offered = pieces.clone().count();
    let pieces: Vec<Span> =
        pieces.take_while(|&piece| !is_event(piece) || !strict::is_valid(piece.of(text))).collect();
    let count = (1..=pieces.len()).find(|&count| strict::is_valid(&joined(&pieces[..count], b"")));
    let may_go_on = || pieces.len() == offered && lines().nth(MOST_LINES).is_some();
    count.map(|count| (pieces[..count].to_vec(), false)).ok_or_else(|| Limit::SplitEvent.when(may_go_on()))
}
