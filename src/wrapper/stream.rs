//! Streams: server-sent events, one chunk a line, or an array of chunks.

use memchr::memchr2;

use super::api::{ApiForm, Reply, is_ollama_line};
use super::literal::{Literal, Members, starts_at};
use super::part::numbered;
use super::{HEAD, MAX_PARTS, Part, Wrapper, head, line_at};
use crate::json::{Value, skip_whitespace};
use crate::source::{Span, View, ViewBuilder};

/// Joins chunks into replies. A capture may hold several, such as a dropped one and its retry.
pub struct Streams<'v> {
    view: &'v View,
    current: Reply<'v>,
    form: Option<ApiForm>,
    finished: Vec<Vec<Part>>,
}

impl<'v> Streams<'v> {
    pub fn new(view: &'v View) -> Self {
        Self { view, current: Reply::new(view), form: None, finished: Vec::new() }
    }

    /// Takes a value if it starts or continues a stream. `is_event` says that it came after `data:`.
    pub fn take(&mut self, value: Value, is_event: bool) -> bool {
        let running = self.form.filter(|_| self.current.is_started());
        let form = match (ApiForm::of(value), running) {
            (Some(form), _) if form.is_chunk || (is_event && form.api != Wrapper::ApiError) => form,
            (Some(form), Some(running)) if form.api == running.api && !self.current.has_stopped() => form,
            (None, Some(running)) if running.api == Wrapper::Ollama && value.has("done") => running,
            (form, _) if running.is_some() || (is_event && form.is_some()) => {
                let error = value.member("error").or(value.is("type", "error").then_some(value));
                if let Some(error) = error {
                    if running.is_none() {
                        self.current.take(value, ApiForm { api: Wrapper::ApiError, is_chunk: true });
                    }
                    self.current.fail(error);
                }
                return error.is_some();
            }
            _ => return false,
        };
        let starts_anew = matches!(value.word("type"), Some(b"message_start" | b"response.created"));
        let has_no_end_mark = form.api == Wrapper::Gemini && self.current.has_stopped() && form.is_chunk;
        if starts_anew || has_no_end_mark || self.current.is_done {
            self.end_reply();
        }
        self.form = Some(form);
        self.current.take(value, ApiForm { is_chunk: true, ..form });
        true
    }

    /// `data: [DONE]`.
    pub fn done(&mut self) {
        self.current.is_done = self.current.is_started();
    }

    fn end_reply(&mut self) {
        let reply = std::mem::replace(&mut self.current, Reply::new(self.view));
        if reply.is_started() && self.finished.len() <= MAX_PARTS {
            self.finished.push(reply.finish());
        }
    }

    fn is_empty(&self) -> bool {
        self.finished.is_empty() && !self.current.is_started()
    }

    pub fn finish(mut self) -> Vec<Part> {
        self.end_reply();
        numbered("stream", self.finished)
    }
}

pub fn open(view: &View, start: usize) -> Option<Vec<Part>> {
    let text = view.text();
    let is_events = [&b"data:"[..], b"event:", b"id:", b"retry:", b":"]
        .iter()
        .any(|field| text[start..].starts_with(field));
    if is_events { open_events(view, start, false) } else { open_chunks(view, start) }
}

/// The line at `at`, which in an event may also end at a bare CR.
fn event_line(text: &[u8], at: usize) -> Span {
    Span::new(at, memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |found| at + found))
}

/// Where the data starts, if the line is a `data:` line.
fn data_start(text: &[u8], line: Span) -> Option<usize> {
    line.of(text)
        .starts_with(b"data:")
        .then(|| skip_whitespace(&text[..line.end], line.start + b"data:".len()))
}

/// No string runs over two lines, so a line that ends inside one was clipped.
fn may_go_on(literal: &Literal) -> bool {
    let last = literal.tree.values().next_back();
    !literal.closed && last.is_some_and(|last| last.is_closed() || last.is_object() || last.is_array())
}

/// The data of the line after the one that ends at `end`, if that is no event of its own.
fn continuation(text: &[u8], end: usize) -> Option<Span> {
    let next = end + 1 + usize::from(text[end..].starts_with(b"\r\n"));
    let line = event_line(text, next.min(text.len()));
    let data = Span::new(data_start(text, line)?, line.end);
    let is_event = data.of(text).starts_with(b"[DONE]")
        || Literal::read(&text[..data.end], data.start).tree.root().and_then(ApiForm::of).is_some();
    (!is_event).then_some(data)
}

/// The text with the `data:` lines of each event joined into one.
fn unfolded(view: &View, start: usize) -> View {
    let text = view.text();
    let (mut joined, mut at, mut copied) = (ViewBuilder::new(view), start, start);
    while at < text.len() {
        let line = event_line(text, at);
        let mut end = line.end;
        if data_start(text, line).is_some_and(|data| may_go_on(&Literal::read(&text[..end], data))) {
            while let Some(more) = continuation(text, end) {
                joined.copy(Span::new(copied, end));
                joined.put(Span::new(end, more.start), b" ");
                (copied, end) = (more.start, more.end);
            }
        }
        at = end + 1;
    }
    joined.copy(Span::new(copied, text.len()));
    joined.finish()
}

fn open_events(view: &View, start: usize, is_unfolded: bool) -> Option<Vec<Part>> {
    let text = view.text();
    let mut streams = Streams::new(view);
    let mut at = start;
    while at < text.len() && !(streams.is_empty() && at > start + HEAD) {
        let line = event_line(text, at);
        at = line.end + 1;
        let Some(data) = data_start(text, line) else { continue };
        if text[data..line.end].starts_with(b"[DONE]") {
            streams.done();
            continue;
        }
        let literal = Literal::read(&text[..line.end], data);
        let Some(value) = literal.tree.root() else { continue };
        if !is_unfolded && may_go_on(&literal) && continuation(text, line.end).is_some() {
            return open_events(&unfolded(view, start), 0, true);
        }
        streams.take(value, true);
    }
    Some(streams.finish()).filter(|parts| !parts.is_empty())
}

/// Chunks with nothing but whitespace or commas between them, perhaps inside an array.
fn open_chunks(view: &View, start: usize) -> Option<Vec<Part>> {
    let text = view.text();
    let first = if text.get(start) == Some(&b'[') { skip_whitespace(text, start + 1) } else { start };
    let in_array = first > start;
    let opening = Literal::read(head(text, first), first);
    let root = opening.tree.root()?;
    let is_followed = skip_whitespace(text, opening.end) < text.len();
    let form = ApiForm::of(root).or_else(|| bare_ollama(root, text, opening.end))?;
    let is_gemini_array = in_array && form.api == Wrapper::Gemini;
    let is_sequence = form.is_chunk && opening.closed && is_followed;
    if !is_gemini_array && !is_sequence {
        return None;
    }
    let mut streams = Streams::new(view);
    streams.form = Some(form);
    let mut at = first;
    while at < text.len() {
        if !starts_at(text, at) {
            at = skip_whitespace(text, if text[at] == b',' { at + 1 } else { line_at(text, at).1 });
            continue;
        }
        let literal = Literal::read(text, at);
        match literal.tree.root() {
            Some(value) if at == first => streams.current.take(value, ApiForm { is_chunk: true, ..form }),
            Some(value) => _ = streams.take(value, in_array),
            None => {}
        }
        at = skip_whitespace(text, literal.end.max(at + 1));
    }
    Some(streams.finish().into_iter().map(|part| part.behind(opening.dialect.as_slice(), "")).collect())
}

/// Lines of just a text and `done` are Ollama's only if there are several, and the first is not done.
fn bare_ollama(first: Value, text: &[u8], end: usize) -> Option<ApiForm> {
    let follows = |value: Value| is_ollama_line(value) || value.word("error").is_some();
    let second = skip_whitespace(text, end);
    let fits = first.is("done", "false")
        && is_ollama_line(first)
        && Literal::read(head(text, second), second).tree.root().is_some_and(follows);
    fits.then_some(ApiForm { api: Wrapper::Ollama, is_chunk: true })
}
