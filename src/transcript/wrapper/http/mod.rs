//! Captures of HTTP: what `curl -i` and `curl -v` print, and the messages as they were sent.

mod body;
mod har;
mod head;
pub mod recorded;
#[cfg(test)]
mod tests;
mod unknown_api;
mod verbose;

pub use body::ROOM_FOR_BODIES;
pub use har::HarEntry;

use super::{Literal, Wrapper, open_data};
use crate::source::{Span, View, ViewBuilder, line_at, visible};
use crate::transcript::part::RecordPlace;
use crate::transcript::structure::Walker;
use crate::transcript::{Ending, Found, Unread, found};
use body::Body;
use head::Head;

/// What a terminal shows before the first message: the command, curl's notes and its progress meter.
const PREAMBLES: [&str; 7] = ["$ curl ", "% curl ", "curl ", "* ", "Note: ", "% Total ", "> "];

pub fn open(view: &View, start: usize) -> Option<Vec<Found>> {
    let (first, is_verbose) = first_message(view.text(), start)?;
    let mut found = command_body(view, Span::new(start, first));
    let complaint = verbose::complaint(view.text());
    let has_notes = is_verbose || first > start || complaint.is_some();
    // Lengths count bytes, and compressed bytes are no text.
    let (bytes, first) = view.before_code_page(first);
    let (messages, first) = if has_notes { (verbose::messages(&bytes, first), 0) } else { (bytes, first) };
    found.extend(open_messages(&messages, first)?);
    found.extend(complaint.map(|span| {
        let reason = format!("the transfer failed ({})", visible::excerpt(span.of(view.text()), 100));
        Found::Unread(Unread::odd(
            view.to_raw(span),
            reason,
            "Retry, and check timeouts and proxies on the way.",
        ))
    }));
    Some(found)
}

/// Where it starts, and whether `curl -v` marked it.
fn first_message(text: &[u8], start: usize) -> Option<(usize, bool)> {
    let has_preamble = PREAMBLES.iter().any(|preamble| text[start..].starts_with(preamble.as_bytes()));
    if !has_preamble && !matches!(text.get(start), Some(b'A'..=b'Z' | b'<')) {
        return None;
    }
    let (mut at, is_like_markdown) = (start, matches!(text.get(start), Some(b'*' | b'>' | b'N')));
    while at < text.len() && !["```", "{\""].iter().any(|body| text[at..].starts_with(body.as_bytes())) {
        let (line, next) = line_at(text, at);
        let rest = verbose::after_meter(line.of(text));
        let first = line.end - rest.len();
        if verbose::starts_message(rest) || (!is_like_markdown && Head::at(text, first).is_some()) {
            return Some((first, verbose::starts_message(rest)));
        }
        at = if has_preamble { next } else { text.len() };
    }
    None
}

/// The request that a curl command sends with `-d`.
fn command_body(view: &View, command: Span) -> Vec<Found> {
    let text = &view.text()[..command.end];
    let mut walker = Walker::new(view, 1);
    if let Some(quote) = memchr::memmem::find(command.of(text), b" '{") {
        let literal = Literal::read(text, command.start + quote + 2);
        literal.tree.root().filter(|_| literal.is_strict).map(|root| walker.walk(root));
    }
    walker.finish()
}

/// `None` if there is no response.
fn open_messages(view: &View, start: usize) -> Option<Vec<Found>> {
    let text = view.text();
    let (mut next, mut room) = (Head::at(text, start).map(|head| (start, head)), ROOM_FOR_BODIES);
    let mut exchanges: Vec<(Span, Vec<Found>)> = Vec::new();
    let mut request: Option<(usize, Vec<Found>)> = None;
    while let Some((start, head)) = next {
        let (mut body, end) = read_body(view, &head);
        next = Head::find(text, end);
        body.unpack(head.header("content-encoding"), &mut room);
        let is_empty = body.part.text().trim_ascii().is_empty() && body.unread.is_empty();
        let response = match head.status {
            None if is_empty => continue,
            None => {
                let mut found = open_data(&body.part.view, 1).filter(|found| found::has_messages(found));
                found
                    .iter_mut()
                    .flat_map(|found| found::parts_mut(found))
                    .for_each(|part| part.put_behind(&body.part.wrappers));
                request = found.map(|found| (start, found));
                continue;
            }
            // A proxy, a redirect, a demand to log in and `100 Continue` each come before the real response.
            Some(100..200 | 300..400 | 407) if next.is_some() => continue,
            Some(..300 | 401) if next.is_some() && is_empty => continue,
            Some(400..) => body.into_error(visible::excerpt(head.first_line.trim_ascii_end(), 60)),
            Some(_) => body.is_readable.then(|| body.part.into()).into_iter().chain(body.unread).collect(),
        };
        let (start, mut found) = request.take().unwrap_or((start, Vec::new()));
        found.extend(response);
        exchanges.push((Span::new(start, end), found));
    }
    if exchanges.len() > 1 {
        for (index, (span, found)) in exchanges.iter_mut().enumerate() {
            for part in found::parts_mut(found) {
                part.record = Some(RecordPlace { line: None, span: view.to_raw(*span) });
                part.name_after(&format!("response {}", index + 1));
            }
        }
    }
    let unanswered = request.into_iter().flat_map(|(_, found)| found);
    (!exchanges.is_empty())
        .then(|| exchanges.into_iter().flat_map(|(_, found)| found).chain(unanswered).collect())
}

/// The body after `head`, and where it ends.
fn read_body(view: &View, head: &Head) -> (Body, usize) {
    let text = view.text();
    let is_chunked = head.header("transfer-encoding").to_ascii_lowercase().ends_with(b"chunked");
    if let Some(read) = is_chunked.then(|| join_chunks(view, head.end)).flatten() {
        return read;
    }
    let span = head.measured_body(text).unwrap_or_else(|| {
        Span::new(head.end, Head::find(text, head.end).map_or(text.len(), |(start, _)| start))
    });
    (Body::new(Wrapper::Http, view.slice(span)), span.end)
}

/// The size on the line at `at`, as in `1f4` or `1f4;name=value`, and where the chunk's bytes start.
fn chunk_size(text: &[u8], at: usize) -> Option<(usize, usize)> {
    let (line, next) = line_at(text, at);
    let digits = line.of(text).split(|&byte| byte == b';').next()?.trim_ascii_end();
    let digits =
        str::from_utf8(digits).ok().filter(|digits| digits.len() <= 8 && !digits.starts_with('+'))?;
    Some((usize::from_str_radix(digits, 16).ok()?, next))
}

/// `None` if the client has already joined them, as curl does without `--raw`.
fn join_chunks(view: &View, start: usize) -> Option<(Body, usize)> {
    let text = view.text();
    chunk_size(text, start)
        .filter(|&(size, data)| data < text.len() || (size == 0 && text.ends_with(b"\r\n")))?;
    let (mut joined, mut at) = (ViewBuilder::new(view), start);
    joined.copy(Span::at(start));
    let is_whole = loop {
        let Some((size, data)) = chunk_size(text, at) else { break false };
        if size == 0 {
            at = data;
            break true;
        }
        let end = text.len().min(data.saturating_add(size));
        joined.copy(Span::new(data, end));
        let (rest, next) = line_at(text, end);
        if !rest.is_empty() {
            at = end;
            break false;
        }
        at = next;
    };
    let mut body = Body::new(Wrapper::Http, joined.finish());
    body.part.wrappers.push(Wrapper::Chunked);
    if !is_whole && text[at..].trim_ascii().is_empty() {
        body.part.ending = Ending::Cut;
        body.doubt(
            "a chunked body ends before its last chunk".into(),
            "Find what closed the connection or cut the capture.",
        );
    } else if !is_whole {
        body.doubt(
            "a chunk of a body is not as long as it says".into(),
            "Capture it again as binary, or without `--raw`.",
        );
    }
    Some((body, at))
}
