//! The format of a recording: a head line, then one event a line, in the order in which they happened.
//!
//! ```text
//! {"fencescope_recording":1,"started":"2026-03-02T10:14:07Z","program":"python","routes":[…]}
//! {"event":"request","id":1,"ms":412.5,"route":"OPENAI_BASE_URL","method":"POST","path":"/chat/completions",…}
//! {"event":"sent","id":1,"ms":412.5,"text":"{\"model\":…"}
//! {"event":"response","id":1,"ms":903.1,"status":200,"headers":[…]}
//! {"event":"chunk","id":1,"ms":903.2,"text":"data: {…"}
//! {"event":"end","id":1,"ms":2210.9,"how":"complete"}
//! ```

use data_encoding::BASE64;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::source::{Span, line_at};

pub const VERSION: u32 = 1;
const FIRST_KEY: &[u8] = b"\"fencescope_recording\":";
const LONGEST_SEARCH: usize = 4 << 10;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Head {
    pub fencescope_recording: u32,
    /// RFC 3339. Every `ms` counts from here.
    pub started: String,
    /// Without its arguments, which may hold a key.
    pub program: Option<String>,
    pub routes: Vec<SavedRoute>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SavedRoute {
    pub variable: String,
    pub upstream: String,
}

/// Names and values, with one character for each byte.
pub type Headers = Vec<(String, String)>;

pub fn header<'h>(headers: &'h Headers, name: &str) -> &'h str {
    headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Request(RequestHead),
    /// A piece of a request's body.
    Sent(Chunk),
    Response(ResponseHead),
    /// A piece of a response's body.
    Chunk(Chunk),
    End(End),
    Stderr {
        ms: f64,
        /// How many bytes before these were not saved.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        skipped: Option<usize>,
        #[serde(flatten)]
        bytes: Piece,
    },
    Exit(Exit),
    /// A later release may add events.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct RequestHead {
    pub id: u64,
    pub ms: f64,
    /// The variable through which it came.
    pub route: String,
    pub method: String,
    /// What follows the route's base URL, with the query.
    pub path: String,
    pub headers: Headers,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ResponseHead {
    pub id: u64,
    pub ms: f64,
    pub status: u16,
    /// Set if it is not the usual one for the status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub headers: Headers,
}

impl ResponseHead {
    /// Whether it redirects to a whole URL, which the program then asks without us.
    pub fn leads_away(&self) -> bool {
        let location = header(&self.headers, "location");
        (300..400).contains(&self.status) && (location.contains("://") || location.starts_with("//"))
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Chunk {
    pub id: u64,
    pub ms: f64,
    /// A compressed body repeated a credential. It starts again here, decompressed so that it could be masked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unpacked: bool,
    #[serde(flatten)]
    pub bytes: Piece,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct End {
    pub id: u64,
    pub ms: f64,
    pub how: How,
    /// What the network said, unless it is complete.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The response's body repeated a credential, so it is not exact.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum How {
    Complete,
    /// The server could not be reached, or closed the connection early.
    Dropped,
    /// The program closed the connection first.
    Left,
    /// The rest passed through and was not saved.
    Unsaved,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Exit {
    pub ms: f64,
    /// As in a shell, death by a signal is 128 plus its number.
    pub status: i32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
}

impl Exit {
    /// By a hang-up, Ctrl-c, Ctrl-\ or `kill`, which is someone's wish and no failure.
    pub fn was_stopped(self) -> bool {
        matches!(self.status, 129..=131 | 143)
    }

    pub fn words(self) -> String {
        match self.signal {
            Some(signal) => format!("was ended by signal {signal}"),
            None => format!("exited with status {}", self.status),
        }
    }
}

/// Any bytes, in the most readable spelling that is exact.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Piece {
    Text(String),
    /// One character for each byte, for text that is not UTF-8 or is cut inside a character.
    Latin1(String),
    Base64(String),
}

pub fn to_latin1(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| char::from(byte)).collect()
}

pub fn from_latin1(text: &str) -> Option<Vec<u8>> {
    text.chars().map(|character| u8::try_from(character).ok()).collect()
}

impl Piece {
    pub fn of(bytes: Vec<u8>) -> Self {
        let is_binary = |byte: &u8| *byte < b' ' && !b"\t\n\r\x1b".contains(byte);
        if bytes.iter().take(256).any(is_binary) {
            return Self::Base64(BASE64.encode(&bytes));
        }
        String::from_utf8(bytes).map_or_else(|error| Self::Latin1(to_latin1(error.as_bytes())), Self::Text)
    }

    pub fn into_bytes(self) -> Option<Vec<u8>> {
        match self {
            Self::Text(text) => Some(text.into_bytes()),
            Self::Latin1(text) => from_latin1(&text),
            Self::Base64(digits) => BASE64.decode(digits.as_bytes()).ok(),
        }
    }

    fn is_sound(&self) -> bool {
        matches!(self, Self::Text(_)) || self.clone().into_bytes().is_some()
    }

    /// The bytes of an event's line.
    pub fn in_line(line: &[u8]) -> Option<Vec<u8>> {
        match serde_json::from_slice(line).ok()? {
            Event::Sent(Chunk { bytes, .. }) | Event::Chunk(Chunk { bytes, .. }) => bytes.into_bytes(),
            Event::Stderr { bytes, .. } => bytes.into_bytes(),
            _ => None,
        }
    }
}

/// The lines that hold a body. They stay in the file, which may be larger than memory.
#[derive(Clone, Debug, Default)]
pub struct BodyLines {
    pub lines: Vec<Span>,
    /// See [`Chunk::unpacked`].
    pub is_unpacked: bool,
}

impl BodyLines {
    fn add(&mut self, chunk: &Chunk, line: Span) {
        if chunk.unpacked {
            *self = Self { lines: Vec::new(), is_unpacked: true };
        }
        self.lines.push(line);
    }

    /// The compression that the saved bytes still have.
    pub fn encoding<'h>(&self, headers: &'h Headers) -> &'h str {
        if self.is_unpacked { "" } else { header(headers, "content-encoding") }
    }
}

#[derive(Clone, Debug)]
pub struct Exchange {
    /// The number and the place of the request's line.
    pub line: (usize, Span),
    pub request: RequestHead,
    pub sent: BodyLines,
    pub response: Option<ResponseHead>,
    pub received: BodyLines,
    /// `None` if the recording stops first.
    pub end: Option<End>,
}

/// A recording's events, sorted into exchanges.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub head: Head,
    /// In the order of their requests.
    pub exchanges: Vec<Exchange>,
    pub stderr: Vec<Span>,
    pub exit: Option<Exit>,
    /// The numbers and places of the lines that are no event, or belong to no request.
    pub odd_lines: Vec<(usize, Span)>,
    index_by_id: HashMap<u64, usize>,
}

/// We write the key first, but a tool may have sorted it elsewhere in its line.
pub fn starts_recording(text: &[u8]) -> bool {
    let start = &text[..text.len().min(LONGEST_SEARCH)];
    start.starts_with(b"{") && memchr::memmem::find(line_at(start, 0).0.of(start), FIRST_KEY).is_some()
}

impl Recording {
    /// Starts from the first line, or says why that cannot be read.
    pub fn new(first_line: &[u8]) -> Result<Self, String> {
        match serde_json::from_slice::<Head>(first_line) {
            _ if !starts_recording(first_line) => Err("not a recording".into()),
            Ok(head) if head.fencescope_recording == VERSION => Ok(Self { head, ..Self::default() }),
            Ok(head) => Err(format!(
                "a recording of format {}, and this release reads format {VERSION}",
                head.fencescope_recording
            )),
            Err(_) => Err("a recording whose first line is damaged".into()),
        }
    }

    pub fn add(&mut self, number: usize, place: Span, line: &[u8]) {
        if serde_json::from_slice(line).ok().and_then(|event| self.take(event, (number, place))).is_none() {
            self.odd_lines.push((number, place));
        }
    }

    fn take(&mut self, event: Event, line: (usize, Span)) -> Option<()> {
        match event {
            Event::Request(request) => {
                self.index_by_id.insert(request.id, self.exchanges.len());
                let (sent, received) = Default::default();
                self.exchanges.push(Exchange { line, request, sent, response: None, received, end: None });
            }
            Event::Sent(Chunk { bytes, .. }) | Event::Chunk(Chunk { bytes, .. }) if !bytes.is_sound() => {
                return None;
            }
            Event::Sent(chunk) => self.exchange(chunk.id)?.sent.add(&chunk, line.1),
            Event::Chunk(chunk) => self.exchange(chunk.id)?.received.add(&chunk, line.1),
            Event::Response(head) => _ = self.exchange(head.id)?.response.insert(head),
            Event::End(end) => _ = self.exchange(end.id)?.end.insert(end),
            Event::Stderr { .. } => self.stderr.push(line.1),
            Event::Exit(exit) => self.exit = Some(exit),
            Event::Unknown => {}
        }
        Some(())
    }

    fn exchange(&mut self, id: u64) -> Option<&mut Exchange> {
        self.exchanges.get_mut(*self.index_by_id.get(&id)?)
    }
}
