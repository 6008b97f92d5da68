//! Answers requests from a recording, whose bodies stay on disk until they are served.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use anyhow::{anyhow, ensure};
use bytes::Bytes;
use hyper::Response;
use hyper::body::Frame;
use hyper::ext::ReasonPhrase;
use tokio::time::Sleep;

use super::server::refusal;
use super::{Body, Failure};
use crate::source::{BOM, Span, os_words};
use crate::traffic::{Asked, Match, Matcher, Mismatch, Replayed, RunEnd};
use crate::transcript::Packing;
use crate::transcript::recording::{
    Exchange, How, Piece, Recording, RequestHead, ResponseHead, from_latin1, header,
};

/// Where the program gave up waiting, it is given this much longer to do so again.
const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_HEAD: u64 = 1 << 20;

pub struct Playback {
    pub recording: Recording,
    file: Mutex<File>,
    progress: Mutex<(Matcher, Replayed)>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The file itself, or an unpacked copy of one that is compressed or is a pipe.
fn seekable(path: &Path, max_size: u64) -> io::Result<File> {
    let mut reader = BufReader::new(File::open(path)?);
    let packing = Packing::by_signature(reader.fill_buf()?);
    if packing.is_none() && reader.get_ref().metadata()?.is_file() {
        return Ok(reader.into_inner());
    }
    let source: Box<dyn Read> =
        if let Some(packing) = packing { packing.file_reader(reader) } else { Box::new(reader) };
    let mut copy = tempfile::tempfile()?;
    match io::copy(&mut source.take(max_size.saturating_add(1)), &mut copy)? {
        size if size > max_size => Err(io::Error::other("too large; raise the limit with --max-size")),
        _ => Ok(copy),
    }
}

fn index(file: &File) -> anyhow::Result<Recording> {
    let (mut reader, mut line) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    reader.rewind()?;
    let mut at = reader.by_ref().take(LONGEST_HEAD).read_until(b'\n', &mut line)?;
    let mut recording = Recording::new(line.strip_prefix(BOM).unwrap_or(&line))
        .map_err(|why| anyhow!("{why}; make one with `fencescope record`"))?;
    for number in 2.. {
        line.clear();
        let length = reader.read_until(b'\n', &mut line)?;
        if length == 0 {
            break;
        } else if !line.trim_ascii().is_empty() {
            recording.add(number, Span::sized(at, length), &line);
        }
        at += length;
        // Only the last line may be cut. Without any other, the bytes served would not be the recorded ones.
        let is_damaged = !recording.odd_lines.is_empty() && line.ends_with(b"\n");
        ensure!(!is_damaged, "line {number} is no event of a recording, so it cannot be replayed exactly");
    }
    Ok(recording)
}

impl Playback {
    pub fn open(path: &Path, max_size: u64) -> anyhow::Result<Self> {
        let file = seekable(path, max_size).map_err(|error| anyhow!(os_words(&error)))?;
        let playback = Self { recording: index(&file)?, file: Mutex::new(file), progress: Mutex::default() };
        for exchange in &playback.recording.exchanges {
            let asked = playback.asked(exchange)?;
            lock(&playback.progress).0.add(&asked);
        }
        Ok(playback)
    }

    fn piece(&self, place: Span) -> io::Result<Vec<u8>> {
        let (mut file, mut line) = (lock(&self.file), vec![0; place.len()]);
        file.seek(SeekFrom::Start(place.start as u64))?;
        file.read_exact(&mut line)?;
        Piece::in_line(&line).ok_or(io::Error::other("the recording changed during the replay"))
    }

    fn joined(&self, lines: &[Span]) -> io::Result<Vec<u8>> {
        Ok(lines.iter().map(|&place| self.piece(place)).collect::<io::Result<Vec<_>>>()?.concat())
    }

    fn asked(&self, exchange: &Exchange) -> io::Result<Asked> {
        let Exchange { request, sent, .. } = exchange;
        Ok(Asked::new(request, sent.encoding(&request.headers), &self.joined(&sent.lines)?))
    }

    /// The whole recording, unless it has more than `limit` bytes.
    pub fn read_back(&self, limit: u64) -> Option<Vec<u8>> {
        let (mut file, mut bytes) = (lock(&self.file), Vec::new());
        file.metadata().ok().filter(|file| file.len() <= limit)?;
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).ok().map(|_| bytes)
    }

    pub fn outcome(&self, here: Option<RunEnd>) -> io::Result<Replayed> {
        let stderr = self.joined(&self.recording.stderr)?;
        let (matcher, so_far) = &*lock(&self.progress);
        let recorded = self.recording.exit.map(|exit| RunEnd::new(exit, stderr));
        Ok(Replayed { unused: matcher.unused(), here, recorded, ..so_far.clone() })
    }

    /// Finds the exchange that answers a request, and notes how well it fits.
    fn choose(&self, head: &RequestHead, bodies: [&[u8]; 2]) -> io::Result<Option<&Exchange>> {
        let [unmasked, asked] =
            bodies.map(|body| Asked::new(head, header(&head.headers, "content-encoding"), body));
        let (matcher, replayed) = &mut *lock(&self.progress);
        // The key of this run may be a plain word, which the prompt has too.
        let found = matcher.take(if matcher.has(&unmasked) { &unmasked } else { &asked });
        let exchange = match found {
            Match::Same(index) | Match::ByOrder(index) => self.recording.exchanges.get(index),
            Match::None => None,
        };
        let is_inexact = |exchange: &Exchange| {
            exchange.end.as_ref().is_none_or(|end| end.masked || end.how == How::Unsaved)
        };
        replayed.requests += 1;
        let response = exchange.and_then(|exchange| exchange.response.as_ref());
        replayed.led_away += usize::from(response.is_some_and(ResponseHead::leads_away));
        replayed.inexact += usize::from(exchange.is_some_and(is_inexact));
        replayed.mismatches += usize::from(!matches!(found, Match::Same(_)));
        if replayed.mismatches > 0 && replayed.first_mismatch.is_none() {
            let recorded = exchange.map(|exchange| self.asked(exchange)).transpose()?;
            let difference = recorded.map(|recorded| asked.difference(&recorded));
            replayed.first_mismatch = Some(Mismatch { number: head.id, target: asked.target, difference });
        }
        Ok(exchange)
    }

    /// `bodies` are the request's as it came, and with its credentials masked.
    pub(super) async fn answer(
        self: &Arc<Self>,
        request: &RequestHead,
        bodies: [&[u8]; 2],
    ) -> Result<Response<Body>, Failure> {
        let Some(exchange) = self.choose(request, bodies)? else {
            return Ok(refusal("the recording has no response left for this request"));
        };
        let ending = Ending::of(exchange);
        let Some(head) = &exchange.response else {
            let Ending::Drop(wait, why) = ending else { return Err("the recording has no response".into()) };
            wait.await;
            return Err(why.into());
        };
        let mut response = Response::builder().status(head.status);
        let is_void = |name: &str| {
            exchange.received.is_unpacked && matches!(name, "content-encoding" | "content-length")
        };
        for (name, value) in head.headers.iter().filter(|(name, _)| !is_void(name)) {
            response = response.header(name, from_latin1(value).unwrap_or_default());
        }
        if let Some(reason) = head.reason.as_deref().and_then(from_latin1) {
            response = response.extension(ReasonPhrase::try_from(reason)?);
        }
        let lines = exchange.received.lines.clone().into_iter();
        Ok(response.body(Body::new(Recorded {
            playback: Arc::clone(self),
            lines,
            has_just_sent: false,
            ending,
        }))?)
    }
}

enum Ending {
    Complete,
    /// After this wait the connection is dropped, for this reason.
    Drop(Pin<Box<Sleep>>, String),
}

impl Ending {
    fn of(exchange: &Exchange) -> Self {
        let (wait, why) = match &exchange.end {
            Some(end) if end.how == How::Complete => return Self::Complete,
            Some(end) if end.how == How::Left => {
                let waited =
                    Duration::try_from_secs_f64((end.ms - exchange.request.ms) / 1e3).unwrap_or_default();
                (waited.saturating_add(PATIENCE), None)
            }
            end => (Duration::ZERO, end.as_ref().and_then(|end| end.why.clone())),
        };
        Self::Drop(
            Box::pin(tokio::time::sleep(wait)),
            why.unwrap_or("the recording has no more of it".into()),
        )
    }
}

/// A recorded body, in its chunks.
struct Recorded {
    playback: Arc<Playback>,
    lines: std::vec::IntoIter<Span>,
    has_just_sent: bool,
    ending: Ending,
}

impl hyper::body::Body for Recorded {
    type Data = Bytes;
    type Error = Failure;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        task: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Failure>>> {
        // Pausing makes hyper write each chunk by itself.
        if std::mem::take(&mut self.has_just_sent) {
            task.waker().wake_by_ref();
            return Poll::Pending;
        }
        if let Some(line) = self.lines.next() {
            self.has_just_sent = true;
            return Poll::Ready(Some(
                self.playback.piece(line).map(|bytes| Frame::data(bytes.into())).map_err(Failure::from),
            ));
        }
        let Ending::Drop(wait, why) = &mut self.ending else { return Poll::Ready(None) };
        ready!(wait.as_mut().poll(task));
        Poll::Ready(Some(Err(why.as_str().into())))
    }

    fn is_end_stream(&self) -> bool {
        self.lines.len() == 0 && matches!(self.ending, Ending::Complete)
    }
}
