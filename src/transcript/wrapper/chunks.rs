//! Joins chunks into replies. A capture may hold several: one after another, or under way at once.

use memchr::memmem;

use super::Wrapper;
use super::literal::Members;
use crate::json::Value;
use crate::source::{Span, View};
use crate::transcript::api::{ApiForm, Reply};
use crate::transcript::{Found, Speaker, found};

/// This many streams may be under way at once.
const MOST_OPEN: usize = 256;
/// A stream's next chunk is looked for in this many bytes.
const LOOK_AHEAD: usize = 64 << 10;

struct Stream<'v> {
    id: Option<Vec<u8>>,
    /// Some servers give each chunk an id of its own, which then tells nothing.
    has_steady_id: bool,
    form: ApiForm,
    reply: Reply<'v>,
    /// Its index among what was found.
    place: usize,
}

pub struct Streams<'v> {
    view: &'v View,
    /// The one that had a chunk last comes last.
    open: Vec<Stream<'v>>,
    /// The ids of unfinished streams that had to make room.
    pushed_out: foldhash::HashSet<Vec<u8>>,
    places: Vec<usize>,
    chunk_count: usize,
    /// What lies around the chunks.
    pub wrappers: &'static [Wrapper],
}

impl<'v> Streams<'v> {
    pub fn new(view: &'v View) -> Self {
        Self {
            view,
            open: Vec::new(),
            pushed_out: Default::default(),
            places: Vec::new(),
            chunk_count: 0,
            wrappers: &[],
        }
    }

    pub fn chunk_count(&self) -> usize {
        self.chunk_count
    }

    /// Takes a value if it starts or continues a stream. `is_event` says that it came after `data:`.
    pub fn take(
        &mut self,
        value: Value,
        form: Option<ApiForm>,
        is_event: bool,
        found: &mut Vec<Found>,
    ) -> bool {
        let running = self.open.last().filter(|stream| !stream.reply.is_done);
        // These APIs' last chunk looks like a whole response.
        let ends_running = |form: ApiForm| {
            matches!(form.api, Wrapper::Gemini | Wrapper::Ollama | Wrapper::OpenAiCompletion)
                && running.is_some_and(|stream| {
                    stream.form.api == form.api && !stream.reply.has_stopped(choice_of(value))
                })
        };
        let form = match (form, running) {
            (Some(form), _)
                if form.is_chunk || (is_event && form.api != Wrapper::ApiError) || ends_running(form) =>
            {
                form
            }
            (None, Some(stream)) if stream.form.api == Wrapper::Ollama && value.has("done") => stream.form,
            _ => return self.take_error(value, is_event && form.is_some(), found),
        };
        self.chunk_count += 1;
        let id = value
            .first_of(&["id", "responseId", "response_id"])
            .and_then(super::word_of)
            .filter(|id| !id.is_empty());
        // Azure opens with such a chunk, and a chunk of token counts may close a stream.
        if value.member("choices").is_some_and(Value::is_leaf) && !value.has("error") {
            return true;
        }
        if id.is_some_and(|id| !self.pushed_out.is_empty() && self.pushed_out.remove(id)) {
            let reason = format!(
                "more than {MOST_OPEN} streams are under way at once, so this one was read in pieces"
            );
            let (span, next) =
                (self.view.to_raw(value.span()), "Take out its chunks by their id, and inspect those.");
            found.push(Found::Unread(crate::transcript::Unread::failing(span, reason, next)));
        }
        match self.continued_by(value, form, id) {
            Some(index) => {
                let mut stream = self.open.remove(index);
                stream.has_steady_id |= id.is_some() && stream.id.as_deref() == id;
                self.open.push(stream);
            }
            None => self.start(form, id, found),
        }
        if let Some(stream) = self.open.last_mut() {
            stream.reply.take(value, ApiForm { is_chunk: true, ..form });
        }
        true
    }

    /// The index of the open stream that a chunk belongs to.
    fn continued_by(&self, chunk: Value, form: ApiForm, id: Option<&[u8]>) -> Option<usize> {
        let same_id = self.open.iter().rposition(|stream| id.is_some() && stream.id.as_deref() == id);
        let index = same_id.or(self.open.len().checked_sub(1))?;
        let Stream { reply, id: own_id, has_steady_id, .. } = &self.open[index];
        let has_role = || {
            chunk.items("choices").any(|choice| choice.member("delta").is_some_and(|delta| delta.has("role")))
        };
        let has_text = || chunk.items("choices").any(|choice| !choice.has("finish_reason"));
        let starts_anew = matches!(chunk.word("type"), Some(b"message_start" | b"response.created"))
            || (reply.has_stopped(choice_of(chunk))
                && if form.api == Wrapper::Gemini {
                    form.is_chunk && same_id.is_none()
                } else {
                    // OpenRouter repeats the role beside the token counts.
                    has_role() && has_text() && !(same_id.is_some() && chunk.has("usage"))
                });
        let comes_again = |id: &[u8]| {
            let ahead = Span::sized(chunk.span().end, LOOK_AHEAD).of(self.view.text());
            memmem::find(ahead, &[b"\"", id, b"\""].concat()).is_some()
        };
        let is_another = match (same_id, id, own_id) {
            (None, Some(id), Some(own_id)) => {
                *has_steady_id || (reply.chunk_count == 1 && (comes_again(own_id) || comes_again(id)))
            }
            _ => false,
        };
        (!starts_anew && !is_another && !reply.is_done).then_some(index)
    }

    fn start(&mut self, form: ApiForm, id: Option<&[u8]>, found: &mut Vec<Found>) {
        if self.open.len() >= MOST_OPEN {
            let oldest = self.open.remove(0);
            let is_unfinished = !oldest.reply.is_done && !oldest.reply.has_stopped(0);
            self.pushed_out.extend(oldest.id.clone().filter(|_| is_unfinished));
            self.close(oldest, found);
        }
        let (place, reply) = (found.len(), Reply::new(self.view, Speaker::Model));
        found.push(Found::Message(Vec::new()));
        self.places.push(place);
        self.open.push(Stream { id: id.map(<[u8]>::to_vec), has_steady_id: false, form, reply, place });
    }

    /// An error ends the stream that is under way. As an event it may also be all that there is.
    fn take_error(&mut self, value: Value, may_start: bool, found: &mut Vec<Found>) -> bool {
        let is_running = self.open.last().is_some_and(|stream| !stream.reply.is_done);
        let error = (is_running || may_start)
            .then(|| value.member("error").or(value.is("type", "error").then_some(value)));
        let Some(error) = error.flatten() else { return false };
        let form = ApiForm { api: Wrapper::ApiError, is_chunk: true };
        if !is_running {
            self.start(form, None, found);
        }
        if let Some(stream) = self.open.last_mut() {
            if !is_running {
                stream.reply.take(value, form);
            }
            stream.reply.fail(error);
        }
        self.chunk_count += 1;
        true
    }

    /// `data: [DONE]`.
    pub fn done(&mut self) {
        self.open.last_mut().into_iter().for_each(|stream| stream.reply.is_done = true);
    }

    fn close(&self, stream: Stream, found: &mut [Found]) {
        let mut parts = stream.reply.finish();
        parts.iter_mut().for_each(|part| part.put_behind(self.wrappers));
        if let Some(place) = found.get_mut(stream.place) {
            *place = Found::Message(parts);
        }
    }

    pub fn finish(&mut self, found: &mut [Found]) {
        for stream in std::mem::take(&mut self.open) {
            self.close(stream, found);
        }
        let mut places = self.places.iter().peekable();
        let streams = found.iter_mut().enumerate().filter(|(index, _)| places.next_if_eq(&index).is_some());
        found::number("stream", streams.map(|(_, stream)| stream).collect::<Vec<_>>().into_iter());
    }
}

fn choice_of(chunk: Value) -> usize {
    let first = chunk.first_of(&["choices", "candidates"]).and_then(|list| list.children().next());
    first.and_then(|first| first.number("index")).unwrap_or(0)
}
