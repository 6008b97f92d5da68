//! Copies one exchange into the journal as it passes.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use hyper::body::{Body as HttpBody, Frame, SizeHint};
use hyper::ext::ReasonPhrase;
use hyper::http::{request, response};

use super::client::failure_words;
use super::{Body, Failure, Journal};
use crate::traffic::{BodySaver, Saved};
use crate::transcript::recording::{
    Chunk, End, Event, How, Piece, RequestHead, ResponseHead, header, to_latin1,
};

/// Saves one body. The response's also ends the exchange: when it is dropped, if not before.
pub struct Tap {
    journal: Arc<Journal>,
    id: u64,
    is_response: bool,
    saver: BodySaver,
    size: u64,
    is_done: bool,
}

impl Tap {
    /// Saves the request's head. Gives that, the tap for its body and the tap for its response.
    pub fn begin(
        journal: &Arc<Journal>,
        route: &str,
        path: &str,
        parts: &request::Parts,
    ) -> (RequestHead, Self, Self) {
        let mut state = journal.lock();
        state.requests += 1;
        let (id, (path, headers)) = (state.requests, state.mask_head(Some(path), &parts.headers));
        let head = RequestHead {
            id,
            ms: journal.ms(),
            route: route.into(),
            method: parts.method.to_string(),
            path,
            headers,
        };
        state.write(&Event::Request(head.clone()));
        let tap = |is_response, saver| Self {
            journal: Arc::clone(journal),
            id,
            is_response,
            saver,
            size: 0,
            is_done: false,
        };
        let sent = tap(false, BodySaver::new(header(&head.headers, "content-encoding")));
        (head, sent, tap(true, BodySaver::default()))
    }

    pub fn save_response_head(&mut self, parts: &response::Parts) {
        let mut state = self.journal.lock();
        let (_, headers) = state.mask_head(None, &parts.headers);
        let reason = parts
            .extensions
            .get::<ReasonPhrase>()
            .map(|reason| state.secrets.masked(&to_latin1(reason.as_bytes())));
        self.saver = BodySaver::new(header(&headers, "content-encoding"));
        let (id, ms, status) = (self.id, self.journal.ms(), parts.status.as_u16());
        state.write(&Event::Response(ResponseHead { id, ms, status, reason, headers }));
    }

    /// `None` is the body's end.
    fn save(&mut self, bytes: Option<&[u8]>) {
        let (mut state, now) = (self.journal.lock(), self.journal.ms());
        let chunks = match bytes {
            Some(bytes) => self.saver.push(now, bytes, &state.secrets),
            None => self.saver.finish(now, &state.secrets),
        };
        for Saved { ms, bytes, unpacked } in chunks.into_iter().filter(|chunk| !chunk.bytes.is_empty()) {
            self.size += bytes.len() as u64;
            let chunk = Chunk { id: self.id, ms, unpacked, bytes: Piece::of(bytes) };
            state.write(&if self.is_response { Event::Chunk(chunk) } else { Event::Sent(chunk) });
        }
        state.largest_response = state.largest_response.max(if self.is_response { self.size } else { 0 });
    }

    pub fn end(&mut self, how: How, failure: Option<&Failure>) {
        if std::mem::replace(&mut self.is_done, true) {
            return;
        }
        self.save(None);
        let mut state = self.journal.lock();
        let (how, why) = match self.saver.is_withheld() {
            true => {
                (How::Unsaved, Some("it is compressed, and too long to be cleared of credentials".into()))
            }
            false => (how, failure.map(|failure| state.secrets.masked(&failure_words(failure)))),
        };
        if self.is_response {
            state.write(&Event::End(End {
                id: self.id,
                ms: self.journal.ms(),
                how,
                why,
                masked: self.saver.has_masked,
            }));
        }
    }

    /// `cut` is the flag of the connection that a response goes out on.
    pub fn around(mut self, body: Body, cut: Option<Arc<AtomicBool>>) -> Body {
        if body.is_end_stream() {
            self.end(How::Complete, None);
        }
        Body::new(Tapped { body, tap: self, cut })
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.end(How::Left, None);
    }
}

struct Tapped {
    body: Body,
    tap: Tap,
    cut: Option<Arc<AtomicBool>>,
}

impl Tapped {
    fn is_cut(&self) -> bool {
        self.cut.as_ref().is_some_and(|cut| cut.load(Ordering::Relaxed))
    }
}

impl HttpBody for Tapped {
    type Data = Bytes;
    type Error = Failure;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        task: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Failure>>> {
        if self.is_cut() {
            return Poll::Pending;
        }
        let frame = ready!(Pin::new(&mut self.body).poll_frame(task));
        match &frame {
            Some(Ok(frame)) => {
                frame.data_ref().into_iter().for_each(|bytes| self.tap.save(Some(bytes)));
                if frame.is_trailers() || self.body.is_end_stream() {
                    self.tap.end(How::Complete, None);
                }
            }
            Some(Err(failure)) => {
                self.tap.end(How::Dropped, Some(failure));
                if let Some(cut) = &self.cut {
                    cut.store(true, Ordering::Relaxed);
                    return Poll::Pending;
                }
            }
            None => self.tap.end(How::Complete, None),
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        !self.is_cut() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
