//! Replies in a text log: as a quoted string, as a printed response, bare after a label, or with their
//! newlines escaped.
//!
//! A payload among a few lines of a program's noise is no log, since those lines are what broke the parser.
//! So the whole text is read first, and [`Log::is_convincing`] decides.

mod label;
mod objects;
mod replies;
mod stamp;
mod strings;
#[cfg(test)]
mod tests;

use foldhash::HashSet;
use memchr::memmem;

use super::Wrapper;
use super::literal::starts_at;
use super::quoted::Quoted;
use crate::source::{Span, View, ViewBuilder, ansi, line_at};
use crate::transcript::api::has_telltale;
use crate::transcript::attempt::holds_json;
use crate::transcript::part::RecordPlace;
use crate::transcript::structure::Walker;
use crate::transcript::{Found, MAX_PARTS, Part, Role, Unread, found};
use label::{Label, Purpose};
use stamp::{LineOrigin, opening_origin, origin_at, starts_entry, starts_word};

/// Brackets and quotes that lead nowhere make us read bytes again. Past this many times, a line is unread.
const REREADINGS: usize = 16;

struct Line {
    /// Trimmed.
    span: Span,
    origin: LineOrigin,
    /// `log-line`, if this line or the text as a whole is stamped.
    wrappers: &'static [Wrapper],
}

struct Log<'v> {
    view: &'v View,
    walker: Walker<'v>,
    is_stamped: bool,
    /// More lines will come, so one reply is enough.
    is_growing: bool,
    /// The label that an earlier line of this entry gave to what follows it.
    heading: Label,
    /// A label is looked for no further back than the last value.
    value_end: usize,
    known_entry_end: usize,
    fields_tried_to: usize,
    in_traceback: bool,
    /// Bytes read in search of values.
    work: usize,
    /// The quoted chunks of a stream, joined, and what was around the first.
    chunks: Option<(ViewBuilder, Vec<Wrapper>)>,
    is_mid_chunk: bool,
    /// The index of the note that this entry's reply has no JSON, until some turns up.
    awaited_reply: Option<usize>,
    /// Texts that are labelled as replies and hold no JSON, by their index among what was found.
    prose_replies: Vec<(usize, &'v [u8])>,
    labels_of_json: HashSet<&'v [u8]>,
    /// An API's message, or a string that is labelled as a reply.
    has_sure_reply: bool,
    quoted_replies: usize,
    bare_replies: usize,
    /// Entries with a payload on lines of its own that no label explains, and where the last one ends.
    unlabelled_entries: usize,
    unlabelled_end: usize,
    /// In a log with no stamps, the label that begins each entry.
    own_stamp: Option<&'v [u8]>,
    /// It has been said that the words beside some reply may be the model's.
    has_noted_words: bool,
    /// A payload on lines of its own, as the reply of a program that also logs would be.
    has_loose_payload: bool,
}

pub fn open(view: &View, start: usize) -> Option<Vec<Found>> {
    let text = view.text();
    let is_stamped = opening_origin(text, start) == LineOrigin::Log;
    let own_stamp = (!is_stamped).then(|| repeated_label(text, start)).flatten();
    let is_stamped = is_stamped || own_stamp.is_some();
    let is_labelled = || match text[start..] {
        [b'[', b'A'..=b'Z' | b'a'..=b'z', ..] => true,
        [b'{' | b'[' | b'`', ..] | [] => false,
        // A JSON string alone is the finding `double-encoded`.
        [b'"', ..] => Quoted::at(text, start).is_some_and(|quoted| quoted.is_joined()),
        _ => true,
    };
    if !is_stamped && (origin_at(text, start) == LineOrigin::Prose || !is_labelled()) {
        return None;
    }
    let plain = without_colour(view);
    Log { own_stamp, ..Log::new(&plain, is_stamped) }.read(super::text_start(plain.text()))
}

/// `print("LLM response:", reply)` leaves no stamp, but the same label at the start of three lines or more.
/// A model may itself write `Answer:` or `Output:` that often.
fn repeated_label(text: &[u8], start: usize) -> Option<&[u8]> {
    let length = text[start..]
        .iter()
        .take(40)
        .take_while(|byte| byte.is_ascii_alphabetic() || b" _".contains(byte))
        .count();
    let span = Span::sized(start, length + 1);
    let is_models =
        |label: &[u8]| [b"answer:", b"output:"].iter().any(|word| label.eq_ignore_ascii_case(*word));
    let label = Some(span.of(text)).filter(|label| label.ends_with(b":") && !is_models(label))?;
    Label::at_colon(text, span).filter(|label| label.purpose == Purpose::Reply)?;
    memmem::find_iter(text, &[b"\n", label].concat()).nth(1).map(|_| label)
}

/// Opens a stamped log that is being followed, from its first reply on.
pub fn open_growing(view: &View) -> Option<Vec<Found>> {
    (opening_origin(view.text(), super::text_start(view.text())) == LineOrigin::Log).then_some(())?;
    let plain = without_colour(view);
    Log { is_growing: true, ..Log::new(&plain, true) }.read(super::text_start(plain.text()))
}

/// A colour code in a reply would be escaped, so these are the logger's.
fn without_colour(view: &View) -> View {
    let (mut plain, mut copied) = (ViewBuilder::new(view), 0);
    for code in ansi::sequences(view.text()) {
        plain.copy(Span::new(copied, code.start.max(copied)));
        copied = copied.max(code.end);
    }
    if copied == 0 {
        return view.clone();
    }
    plain.copy(Span::new(copied, view.len()));
    plain.finish()
}

impl<'v> Log<'v> {
    fn new(view: &'v View, is_stamped: bool) -> Self {
        let mut walker = Walker::new(view, 0);
        walker.is_sequence = true;
        walker.streams.wrappers = &[Wrapper::LogLine];
        Self {
            view,
            walker,
            is_stamped,
            is_growing: false,
            heading: Label::default(),
            value_end: 0,
            known_entry_end: 0,
            fields_tried_to: 0,
            in_traceback: false,
            work: 0,
            chunks: None,
            is_mid_chunk: false,
            awaited_reply: None,
            prose_replies: Vec::new(),
            labels_of_json: HashSet::default(),
            has_sure_reply: false,
            quoted_replies: 0,
            bare_replies: 0,
            unlabelled_entries: 0,
            unlabelled_end: 0,
            own_stamp: None,
            has_noted_words: false,
            has_loose_payload: false,
        }
    }

    fn read(mut self, start: usize) -> Option<Vec<Found>> {
        let (view, text) = (self.view, self.view.text());
        let (mut at, mut number) = (start, 1 + bytecount::count(&text[..start], b'\n'));
        while at < text.len() {
            let known = self.walker.found.len();
            let (last_line, next) = line_at(text, self.read_line(at, at == start));
            if self.has_loose_payload && !self.is_stamped {
                return None;
            }
            for found in &mut self.walker.found[known..] {
                let place = RecordPlace {
                    line: Some(number),
                    span: view.to_raw(Span::new(at, last_line.end.max(at))),
                };
                match found {
                    Found::Unread(unread) => unread.line = Some(number),
                    _ => found::parts_mut(std::slice::from_mut(found))
                        .for_each(|part| part.record = Some(place)),
                }
            }
            number += bytecount::count(&text[at..next], b'\n');
            at = next;
            if self.walker.found.len() > 2 * MAX_PARTS {
                self.walker.found.push(Found::Unread(Unread::past_the_last_part(view, view.raw_offset(at))));
                break;
            }
        }
        self.finish()
    }

    fn is_convincing(&self) -> bool {
        self.has_sure_reply
            || self.quoted_replies + self.bare_replies > usize::from(!self.is_growing)
            || (self.has_several_payloads() && self.bare_replies > 0)
            || (!self.has_loose_payload && (self.quoted_replies > 0 || self.chunks.is_some()))
    }

    /// A reply among a program's noise is only one.
    fn has_several_payloads(&self) -> bool {
        self.is_stamped && self.unlabelled_entries + self.bare_replies > 1
    }

    fn finish(mut self) -> Option<Vec<Found>> {
        // `reply='Sorry, no.'` is a failed reply if other lines have JSON under that label.
        for (index, _) in self.prose_replies.iter().filter(|(_, label)| !self.labels_of_json.contains(label))
        {
            self.walker.found[*index] = Found::Message(Vec::new());
        }
        if !self.is_convincing() {
            let is_all_prompts = found::has_messages(&self.walker.found)
                && found::parts(&self.walker.found)
                    .all(|part| part.speaker.prompts() || part.role == Role::Stray);
            let reason = if self.has_several_payloads() {
                "this log has JSON in several entries, and no label calls any of it a reply"
            } else if is_all_prompts && !self.has_loose_payload && self.is_stamped {
                "this log has prompts, and no reply in a form that is known"
            } else {
                return None;
            };
            let span = self.view.to_raw(Span::new(0, self.view.len()));
            let unread = Unread::unopened(span, reason, "Log each reply as a quoted string, after `reply=`.");
            self.walker.found.push(Found::Unread(unread));
        }
        let chunks = self.chunks.map(|(text, wrappers)| Part::quoted(wrappers, text.finish()).into());
        Some(self.walker.finish().into_iter().chain(chunks).collect())
    }

    /// Reads the line at `start`, and any more that a value on it runs over. Returns where it stopped.
    fn read_line(&mut self, start: usize, is_first: bool) -> usize {
        let text = self.view.text();
        let span = line_at(text, start).0.trimmed(text);
        // A traceback quotes the program's source. One that was pasted alone may quote the reply.
        if span.is_empty() || (self.in_traceback && span.start > start) {
            return start;
        }
        self.in_traceback = !is_first && span.of(text).ends_with(b"Traceback (most recent call last):");
        let origin = if self.has_own_stamp(start) { LineOrigin::Log } else { origin_at(text, span.start) };
        let is_stamped = self.is_stamped || origin == LineOrigin::Log;
        let line = Line { span, origin, wrappers: if is_stamped { &[Wrapper::LogLine] } else { &[] } };
        let is_entry = origin == LineOrigin::Log && span.start == start;
        if is_entry {
            (self.heading, self.awaited_reply) = (Label::default(), None);
        }
        let known = self.walker.found.len();
        let end = self.read_values(&line);
        if self.walker.found.len() == known && origin == LineOrigin::Log {
            self.read_escaped(&line);
        }
        if span.of(text).ends_with(b"data: [DONE]") {
            self.walker.streams.done();
        }
        if self.walker.found.len() > known {
            self.heading = Label::default();
            if let Some(index) = self.awaited_reply.take() {
                self.walker.found[index] = Found::Message(Vec::new());
            }
        } else if (is_entry || span.of(text).ends_with(b":")) && self.value_end < span.end {
            self.read_heading(&line);
        }
        end
    }

    /// Notes the label on a line that gave nothing, since its value may follow on the next.
    fn read_heading(&mut self, line: &Line) {
        let text = self.view.text();
        let Some(label) =
            Label::at_colon(text, Span::new(self.value_end.max(line.span.start), line.span.end))
        else {
            return;
        };
        if !self.outranks_heading(label, line) {
            return;
        }
        self.heading = label;
        if label.purpose == Purpose::Reply && self.awaited_reply.is_none() {
            self.awaited_reply = Some(self.walker.found.len());
            self.prose_replies.push((self.walker.found.len(), label.word.of(text)));
            self.leave_unread(
                Span::new(label.word.start, line.span.end),
                false,
                "no JSON follows a label that has some elsewhere",
            );
        }
    }

    fn read_values(&mut self, line: &Line) -> usize {
        let (text, end) = (self.view.text(), line.span.end);
        let (mut at, mut may_have_fields) = (line.span.start, None);
        while at < end {
            if self.work > REREADINGS * end.max(self.known_entry_end).max(4096) {
                self.give_up(Span::new(at, end));
                break;
            }
            let from = at;
            at = match text[at] {
                b'{' => self.read_object(at, line),
                b'[' if opens_array(Span::sized(at, 80).of(text)) => self.read_object(at, line),
                b'`' if opens_fence(text, at, line) => self.read_fence(at, line),
                b'"' | b'\'' | b'A'..=b'Z' | b'a'..=b'z' if starts_word(text, at) => {
                    let is_field = at >= self.fields_tried_to
                        && starts_field(text, at)
                        && *may_have_fields.get_or_insert_with(|| {
                            matches!(text[end - 1], b'(' | b'[' | b'{') || has_telltale(line.span.of(text))
                        });
                    if starts_at(text, at) {
                        self.read_object(at, line)
                    } else if let Some(quoted) = Quoted::at(text, at) {
                        self.read_string(quoted, at, line)
                    } else {
                        is_field.then(|| self.read_fields(at, line)).flatten().unwrap_or(at + 1)
                    }
                }
                _ => at + 1,
            }
            .max(from + 1);
            if at > from + 1 {
                self.value_end = at;
            }
        }
        at.max(end)
    }

    fn give_up(&mut self, rest: Span) {
        if holds_json(rest.of(self.view.text())) {
            let reason = "it has too many brackets and quotes that lead nowhere";
            let next = "If it holds a reply, copy that to a file of its own.";
            self.walker.found.push(Found::Unread(Unread::failing(self.view.to_raw(rest), reason, next)));
        }
    }

    /// What the log calls the value at `at`.
    fn label(&self, at: usize, line: &Line) -> Label {
        let label = Label::of(self.view.text(), self.words_before(at, line));
        if self.outranks_heading(label, line) { label } else { self.heading }
    }

    fn words_before(&self, at: usize, line: &Line) -> Span {
        Span::new(self.value_end.max(line.span.start).min(at), at)
    }

    /// A prompt may say `Answer like this:`, so only a label as short as `LLM response:` ends one.
    fn outranks_heading(&self, label: Label, line: &Line) -> bool {
        let is_short =
            label.end == Some(label.word.end + 1) && label.word.start <= line.span.start + "model ".len();
        // A reply may likewise say `Here is the JSON for your request:` on a line of its own.
        let is_inside = match self.heading.purpose {
            Purpose::Prompt => true,
            Purpose::Reply => {
                line.origin != LineOrigin::Log
                    && label.purpose == Purpose::Prompt
                    && self.view.text()[line.span.start].is_ascii_uppercase()
            }
            Purpose::Unknown => false,
        };
        label.purpose != Purpose::Unknown && (!is_inside || is_short)
    }

    fn has_own_stamp(&self, line_start: usize) -> bool {
        self.own_stamp.is_some_and(|stamp| self.view.text()[line_start..].starts_with(stamp))
    }

    /// Where the next stamped line starts.
    fn entry_end(&mut self, line: &Line) -> usize {
        let text = self.view.text();
        if self.known_entry_end < line.span.end {
            let mut at = line.span.start;
            self.known_entry_end = loop {
                let (passed, next) = line_at(text, at);
                // Google's SDK prints a text as it is, in triple quotes.
                let text_end = memmem::find(passed.of(text), b"=\"\"\"")
                    .and_then(|equals| Quoted::at(text, at + equals + 1))
                    .map(|quoted| quoted.end);
                at = text_end.unwrap_or(next);
                if at == text.len()
                    || (text_end.is_none() && (self.has_own_stamp(at) || starts_entry(text, at)))
                {
                    break at;
                }
            };
        }
        self.known_entry_end
    }
}

/// At the start of a line, or at the end of one after a label. Others are within some text.
fn opens_fence(text: &[u8], at: usize, line: &Line) -> bool {
    let info = || text[at..line.span.end].iter().skip(3);
    text[at..].starts_with(b"```")
        && (at == line.span.start
            || (line.span.end - at < 16
                && info().all(u8::is_ascii_alphabetic)
                && text[..at].trim_ascii_end().ends_with(b":")))
}

/// Not `[INFO]`, `[12:00]` or `kwargs['a']`.
fn opens_array(text: &[u8]) -> bool {
    let first = text[1..].trim_ascii_start();
    let digits = first.iter().take_while(|byte| byte.is_ascii_digit()).count();
    matches!(first, [b'{' | b'"' | b'[', ..]) || (digits > 0 && first.get(digits) == Some(&b','))
}

/// Whether `name=` starts at `at`.
fn starts_field(text: &[u8], at: usize) -> bool {
    let name =
        text[at..].iter().take(40).take_while(|byte| byte.is_ascii_lowercase() || **byte == b'_').count();
    name > 0 && text.get(at + name) == Some(&b'=') && !text[..at].ends_with(b"_")
}
