//! The exchanges of a recording, and how its program ended.

use std::sync::Arc;

use data_encoding::BASE64;

use super::body::{Body, ROOM_FOR_BODIES};
use super::unknown_api::{holds_no_reply, open_unknown_api};
use crate::json::strict;
use crate::source::{RawSpan, Span, View, ViewBuilder, filled_lines, visible};
use crate::transcript::part::RecordPlace;
use crate::transcript::recording::{
    BodyLines, Exchange, Exit, Headers, How, Recording, ResponseHead, header, starts_recording,
};
use crate::transcript::wrapper::{Literal, Members, Quoted, Wrapper, json_string, open_data, text_start};
use crate::transcript::{Ending, Found, Part, Role, Speaker, Unread, found};

/// What a recording knows of its program.
#[derive(Clone, Debug)]
pub struct ProgramEnd {
    /// `None` if the recording stops first, or had no command.
    pub exit: Option<Exit>,
    pub stderr: View,
    pub requests: usize,
    /// Some request was sent before the one before it was answered.
    pub is_concurrent: bool,
    /// The lines of the requests whose exchanges have no end.
    pub unfinished: Vec<RawSpan>,
}

impl ProgramEnd {
    /// The part of stderr that tells how it ended. Of a Python program that failed, that is its last
    /// traceback and those chained to it: an earlier one was caught.
    pub fn last_words(&self) -> View {
        const CHAINS: [&str; 2] = ["another exception occurred:", "of the following exception:"];
        let text = self.stderr.text();
        let is_chained =
            |&at: &usize| CHAINS.iter().any(|words| text[..at].trim_ascii_end().ends_with(words.as_bytes()));
        let starts = memchr::memmem::rfind_iter(text, b"Traceback (most recent call last):");
        let start =
            starts.filter(|_| self.exit.is_some_and(|exit| exit.status != 0)).find(|at| !is_chained(at));
        self.stderr.slice(Span::new(start.unwrap_or(0), text.len()))
    }
}

/// `None` if the text is not a recording.
pub fn open(view: &View) -> Option<(Vec<Found>, Option<ProgramEnd>)> {
    let (text, start) = (view.text(), text_start(view.text()));
    let mut lines = starts_recording(&text[start..]).then(|| filled_lines(text, start))?;
    let (_, first) = lines.next()?;
    let mut recording = match Recording::new(first.of(text)) {
        Ok(recording) => recording,
        Err(why) => {
            let next = "Open it with the release that wrote it, or record again.";
            let unread = Unread::unopened(view.to_raw(first), format!("this is {why}"), next);
            return Some((vec![Found::Unread(unread)], None));
        }
    };
    lines.for_each(|(number, line)| recording.add(number, line, line.of(text)));
    let started = recording.head.started.parse::<jiff::Timestamp>().ok();
    let (mut found, mut room) = (Vec::new(), ROOM_FOR_BODIES);
    for (number, exchange) in (1..).zip(&recording.exchanges) {
        let mut opened = open_exchange(view, exchange, number, &mut room);
        let record = RecordPlace { line: Some(exchange.line.0), span: view.to_raw(exchange.line.1) };
        for part in found::parts_mut(&mut opened) {
            let ms = match &exchange.end {
                Some(end) if !part.speaker.prompts() => end.ms,
                _ => exchange.request.ms,
            };
            part.record = Some(record);
            part.time = started.map(|started| ((started.as_millisecond() as f64 + ms) / 1e3) as i64);
        }
        found.append(&mut opened);
    }
    found.extend(recording.odd_lines.iter().map(|&(number, line)| {
        let (reason, next) = match line.end == text.len() {
            true => ("the recording stops inside it", "What came before it is whole."),
            false => ("it is no event of the recording", "Find what changed the file, or record again."),
        };
        let unread = Unread::odd(view.to_raw(line), reason, next);
        Found::Unread(Unread { line: Some(number), fails: line.end < text.len(), ..unread })
    }));
    let stderr = joined(view, &recording.stderr);
    let overlap =
        |pair: &[Exchange]| pair[0].response.as_ref().is_some_and(|head| head.ms > pair[1].request.ms);
    let is_concurrent = recording.exchanges.windows(2).any(overlap);
    let unfinished = recording.exchanges.iter().filter(|exchange| exchange.end.is_none());
    let unfinished = unfinished.map(|exchange| view.to_raw(exchange.line.1)).collect();
    Some((
        found,
        Some(ProgramEnd {
            exit: recording.exit,
            stderr,
            is_concurrent,
            requests: recording.exchanges.len(),
            unfinished,
        }),
    ))
}

/// The bytes that these lines hold.
fn joined(view: &View, lines: &[Span]) -> View {
    let (text, mut strings, mut pieces) = (view.text(), ViewBuilder::new(view), Vec::new());
    for line in lines {
        let literal = Literal::read(&text[..line.end], line.start);
        let piece = literal.tree.root().and_then(|event| event.first_of(&["text", "latin1", "base64"]));
        if let Some((piece, quoted)) = piece.and_then(|piece| Some((piece, Quoted::of(text, piece)?))) {
            let start = strings.text().len();
            quoted.decode_into(&mut strings, text);
            pieces.push((piece.plain_key().to_vec(), Span::new(start, strings.text().len())));
        }
    }
    let strings = strings.finish();
    if pieces.iter().all(|(spelling, _)| spelling == b"text") {
        return strings;
    }
    let mut bytes = ViewBuilder::new(&strings);
    for (spelling, span) in pieces {
        let (piece, at) = (span.of(strings.text()), |offset: usize| span.start + offset);
        match &spelling[..] {
            b"base64" => {
                let decoded = BASE64.decode(piece).unwrap_or_default();
                for (index, three) in decoded.chunks(3).enumerate() {
                    bytes.put(Span::sized(at(4 * index), 4), three);
                }
            }
            b"latin1" => {
                for (offset, character) in str::from_utf8(piece).unwrap_or_default().char_indices() {
                    bytes.put(Span::sized(at(offset), character.len_utf8()), &[character as u8]);
                }
            }
            _ => bytes.copy(span),
        }
    }
    bytes.finish()
}

fn body_of(view: &View, exchange: &Exchange, lines: &BodyLines, headers: &Headers, room: &mut usize) -> Body {
    let empty = || view.slice(Span::at(exchange.line.1.start));
    let mut body = Body::new(
        Wrapper::Recording,
        if lines.lines.is_empty() { empty() } else { joined(view, &lines.lines) },
    );
    body.unpack(lines.encoding(headers).as_bytes(), room);
    body
}

fn open_request(body: &Body, exchange: &Exchange) -> Vec<Found> {
    let mut found =
        open_data(&body.part.view, 1).filter(|found| found::has_messages(found)).unwrap_or_default();
    found::parts_mut(&mut found).for_each(|part| part.put_behind(&body.part.wrappers));
    // Gemini names the model only in the path, as in `/v1beta/models/gemini-2.5-flash:generateContent`.
    let model = exchange.request.path.split_once("/models/").and_then(|(_, rest)| rest.split_once(':'));
    if let (Some((model, _)), Some(Found::History { request, .. })) = (model, found.first_mut())
        && let Some(request) = Arc::get_mut(request.get_or_insert_default())
    {
        request.settings.insert(0, ("model".into(), json_string(model.as_bytes()).into()));
    }
    found
}

fn open_exchange(view: &View, exchange: &Exchange, number: usize, room: &mut usize) -> Vec<Found> {
    let sent = body_of(view, exchange, &exchange.sent, &exchange.request.headers, room);
    let (mut found, sent) = (open_request(&sent, exchange), sent.part.view);
    let (is_asked, place) = (!found.is_empty(), view.to_raw(exchange.line.1));
    let how = exchange.end.as_ref().map(|end| end.how);
    let why = exchange.end.as_ref().and_then(|end| end.why.as_deref()).unwrap_or("no reason was given");
    let why = visible::excerpt(why.as_bytes(), 200);
    let is_json = header(&exchange.request.headers, "content-type").contains("json");
    if is_json && !is_asked && !sent.text().is_empty() && !strict::is_valid(sent.text()) {
        let next = "Find what builds that request, and have it use a JSON library.";
        found.push(Found::Unread(Unread::odd(
            place,
            format!("the body of request {number} is not JSON"),
            next,
        )));
    }
    let is_media = |head: &&ResponseHead| {
        ["audio/", "image/", "video/"]
            .iter()
            .any(|kind| header(&head.headers, "content-type").starts_with(kind))
    };
    let mut response = match exchange.response.as_ref().filter(|head| !is_media(head)) {
        Some(head) => {
            let mut body = body_of(view, exchange, &exchange.received, &head.headers, room);
            match how {
                Some(How::Complete) => {}
                Some(How::Dropped) => (body.part.ending, body.unread) = (Ending::Dropped, Vec::new()),
                _ => (body.part.ending, body.unread) = (Ending::Unfinished, Vec::new()),
            }
            open_response(&sent, body, head.status, is_asked)
        }
        None => Vec::new(),
    };
    let is_over = |part: &Part| !matches!(part.ending, Ending::Unfinished | Ending::Dropped | Ending::Cut);
    let has_whole_reply = found::has_replies(&response) && found::parts(&response).all(is_over);
    let what = format!("the response to request {number}");
    let trouble = match how {
        _ if exchange.response.as_ref().is_some_and(ResponseHead::leads_away) => Some(Unread::odd(
            place,
            format!("{what} sent the program elsewhere, past the recorder"),
            "Set the base URL to where it leads, and record again.",
        )),
        Some(How::Complete) if exchange.end.as_ref().is_some_and(|end| end.masked) => Some(Unread::odd(
            place,
            format!("{what} repeated a credential, which is saved as asterisks"),
            "A fault at those asterisks is not the model's.",
        )),
        Some(How::Complete) => None,
        // A client need not wait for what follows a stream's last event.
        Some(How::Left) if has_whole_reply => None,
        Some(How::Left) => {
            let seconds = exchange.end.as_ref().map_or(0.0, |end| end.ms - exchange.request.ms) / 1e3;
            let reason = format!("the program stopped waiting for {what} after {seconds:.1} s");
            Some(Unread::odd(place, reason, "Unless it was interrupted or meant to, raise its timeout."))
        }
        Some(How::Dropped) if exchange.response.is_none() => Some(Unread::failing(
            place,
            format!("request {number} got no response ({why})"),
            "Check the base URL, the proxy variables and that the server is up.",
        )),
        Some(How::Dropped) => Some(Unread::failing(
            place,
            format!("the server dropped the connection during {what}"),
            "Retry the request, and check timeouts and proxies on the way.",
        )),
        Some(How::Unsaved) => Some(Unread::failing(
            place,
            format!("the rest of {what} was not saved ({why})"),
            "Have the program ask for no compression, and record again.",
        )),
        None => Some(Unread::failing(
            place,
            format!("the recording stops before the end of {what}"),
            "It is still under way, or the recorder was killed or its disk was full.",
        )),
    };
    if !matches!(how, Some(How::Complete | How::Dropped)) {
        let unfinished = found::parts_mut(&mut response).filter(|part| !is_over(part));
        unfinished.for_each(|part| part.ending = Ending::Unfinished);
    }
    found.extend(response.into_iter().chain(trouble.map(Found::Unread)));
    found
}

fn open_response(sent: &View, body: Body, status: u16, is_asked: bool) -> Vec<Found> {
    if status >= 400 {
        let mut found = body.into_error(format!("HTTP {status}"));
        found::parts_mut(&mut found).for_each(|part| (part.speaker, part.role) = (Speaker::Api, Role::Text));
        return found;
    } else if status < 200 {
        let next = "Have the program use the API over HTTP, and record again.";
        return vec![Found::Unread(Unread::odd(
            body.part.span(),
            "a WebSocket passed through, and was not saved",
            next,
        ))];
    } else if !body.is_readable || status >= 300 {
        return body.unread;
    }
    let Body { part: whole, unread, .. } = body;
    let mut found = open_data(&whole.view, 1).filter(|found| found::has_messages(found)).unwrap_or_default();
    if found.is_empty() {
        found = open_unknown_api(sent, &whole.view, is_asked);
    }
    found::parts_mut(&mut found).for_each(|part| part.put_inside(&whole));
    // Whatever answers a posted document could be a reply.
    if found.is_empty() && (is_asked || sent.text().starts_with(b"{")) && !holds_no_reply(&whole.view) {
        found.push(if !is_asked || strict::is_valid(whole.text()) {
            let next = "Take its text out with jq, and inspect that.";
            Found::Unread(Unread::odd(whole.span(), "a response is in no form that is known", next))
        } else {
            // The SDK's own parser fails on this.
            whole.into()
        });
    }
    found.extend(unread);
    found
}
