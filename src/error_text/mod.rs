//! Reads an error message or a traceback: who wrote it, what it proves, what it quotes of the reply,
//! and the likely causes. It never needs the bytes that failed.

mod causes;
mod fields;
mod frameworks;
mod messages;
mod place;
mod record;
mod stack;
mod template;
mod wording;

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;
pub use causes::Cause;
pub use fields::Field;
pub use frameworks::Quotation;
pub use messages::{Complaint, Dialect, Unit};
pub use place::Place;
pub use stack::is_nodes_echo;

use crate::json::strict;
use crate::source::{Limit, LimitsMet, RawSpan, Span, View, ViewBuilder};
use crate::transcript::Quoted;
use template::Hit;

/// Of a longer text, only the end is read as an error, or else the beginning.
pub const MAX_LENGTH: usize = 256 << 10;

/// How to get the bytes that an error does not quote.
pub const GET_THE_BYTES: &str = "Get the bytes by running the program again under the recorder: \
    `fencescope record -o run.jsonl -- COMMAND`";

#[derive(Clone, Debug)]
pub struct ErrorText {
    /// The text, with any error that was logged inside a string taken out of it.
    pub view: View,
    /// The words that say what went wrong.
    message: Span,
    pub dialect: Option<&'static Dialect>,
    pub framework: Option<&'static str>,
    pub complaint: Complaint,
    pub place: Option<Place>,
    /// How far into the text the parser stopped.
    distance: Option<usize>,
    /// The character or the token that it stopped at.
    pub found: Option<String>,
    /// The text around that, and where in it the parser stopped.
    pub snippet: Option<(View, usize)>,
    /// Likeliest first.
    pub causes: Vec<&'static Cause>,
    pub fields: Vec<Field>,
    pub quotations: Vec<Quotation>,
    /// What was being parsed, if the traceback shows that it was not the model's text.
    layer: Option<&'static str>,
    /// It was written as a JSON object.
    pub is_record: bool,
    pub limits: LimitsMet,
}

impl ErrorText {
    /// Reads a text that the user says is an error.
    pub fn of(text: &str) -> Self {
        Self::read(&View::raw(text.to_owned()))
    }

    pub fn read(view: &View) -> Self {
        if view.len() <= MAX_LENGTH {
            return Self::read_whole(view);
        }
        let mut error = Self::read_whole(&view.slice(Span::new(view.len() - MAX_LENGTH, view.len())));
        if error.complaint == Complaint::Unknown {
            // The end may be all of a long reply that the message quotes.
            let mut head = Self::read_whole(&view.slice(Span::new(0, MAX_LENGTH)));
            let end = head.view.text().trim_ascii_end().len();
            for copy in head.quotations.iter_mut().filter(|copy| copy.span.end >= end) {
                copy.clip = Some(Span::at(copy.span.end));
            }
            error = if head.complaint == Complaint::Unknown { error } else { head };
        }
        Self { limits: error.limits | Limit::ErrorLength.when(true), ..error }
    }

    fn read_whole(view: &View) -> Self {
        let (view, has_untried_strings) = unquoted(view);
        let quotations = frameworks::quotations(&view);
        let text = view.text();
        let is_said = |hit: &Hit| {
            !stack::is_source_code(text, hit.span.start)
                && !stack::is_in_repr(text, hit.span.start)
                && !quotations.iter().any(|quotation| quotation.span.contains(hit.span.start))
        };
        let of_parser =
            last_message(text, is_said).map(|(dialect, proves, hit)| (Some(dialect), proves, hit));
        // A token limit that was met before a retry says nothing of the reply that came next.
        let is_past = |hit: Hit| {
            of_parser.is_some_and(|(.., last)| {
                hit.span.start < last.span.start
                    && !stack::is_one_chain(text, hit.span.start, last.span.start)
            })
        };
        let wrappers: Vec<_> = frameworks::FRAMEWORKS
            .iter()
            .filter_map(|&(name, words, proves)| {
                Some((name, template::hits(text, words).find(is_said)?, proves))
            })
            .filter(|&(_, hit, proves)| proves != Some(Complaint::TokenLimit) || !is_past(hit))
            .collect();
        let of_wrapper = wrappers.iter().find_map(|&(_, hit, proves)| Some((None, proves?, hit)));
        // A cut reply fails in the parser too, and the wrapper knows why it was cut.
        let limit = of_wrapper.filter(|&(_, proves, _)| proves == Complaint::TokenLimit);
        let said = limit.or(of_parser).or(of_wrapper);
        let has_untried = || templates().any(|words| template::has_untried_places(text, words));
        let limits = Limit::ErrorPlaces.when(said.is_none() && (has_untried_strings || has_untried()));
        let mut error = Self {
            message: said
                .map(|(.., hit)| hit.span)
                .or_else(|| stack::exception_line(text))
                .unwrap_or_default(),
            dialect: said.and_then(|(dialect, ..)| dialect),
            framework: wrappers.first().map(|&(name, ..)| name),
            complaint: said.map_or(Complaint::Unknown, |(_, complaint, _)| complaint),
            place: None,
            distance: None,
            found: None,
            snippet: None,
            causes: Vec::new(),
            fields: Vec::new(),
            quotations,
            layer: None,
            is_record: false,
            limits,
            view,
        };
        match said {
            Some((.., hit)) if error.complaint.is_about_fields() => error.read_fields(hit),
            Some((.., hit)) => {
                error.read_stop(hit);
                error.rank_causes();
                error.heed_layer();
            }
            None => {}
        }
        error
    }

    /// Reads a file, if it is an error and not a reply that talks about one.
    pub fn in_file(view: &View) -> Option<Self> {
        let text = view.text().trim_ascii();
        let end = &text[text.len().saturating_sub(MAX_LENGTH)..];
        if text.starts_with(b"{")
            && let Some(error) = Self::in_record(view)
        {
            return Some(error);
        }
        let has_stack =
            || [end, &text[..MAX_LENGTH / 16]].into_iter().any(|part| stack::next_start(part).is_some());
        if end.len() < text.len() && (opens_as_json(text) || !has_stack()) {
            return None;
        }
        // zod's message is itself JSON, but no reply opens a list with such an issue.
        let is_issues = text.starts_with(b"[")
            && ["\"code\"", "\"path\"", "\"message\""].iter().all(|key| text.contains_str(key));
        if opens_as_json(text) && !is_issues && !text.contains_str("\nTraceback (most") {
            return None;
        }
        let error = Self::read(view);
        if is_issues && opens_as_json(text) {
            return (error.parser() == Some("zod") && !error.fields.is_empty()).then_some(error);
        }
        let quoted: Vec<Span> = error.quotations.iter().map(|quotation| quotation.span).collect();
        let message = (error.complaint != Complaint::Unknown).then_some(error.message);
        stack::is_error(error.view.text(), message, &quoted).then_some(error)
    }

    /// The last of the file's error records that has a message that we know.
    fn in_record(view: &View) -> Option<Self> {
        let end = Span::new(view.len().saturating_sub(MAX_LENGTH), view.len());
        // A log may end in thousands of them, and each reading tries every template.
        static TELLING_WORDS: LazyLock<Option<AhoCorasick>> =
            LazyLock::new(|| AhoCorasick::new(templates().map(template::longest_word)).ok());
        let may_fit =
            |span: &Span| TELLING_WORDS.as_ref().is_none_or(|words| words.is_match(span.of(view.text())));
        record::error_records(view.text(), end)
            .filter(may_fit)
            .map(|span| Self::read(&view.slice(span)))
            .find(|error| error.complaint != Complaint::Unknown)
            .map(|error| Self { is_record: true, ..error })
    }

    /// False if a text is plainly no error. Far quicker than reading it.
    pub fn may_be_in(text: &[u8]) -> bool {
        ["rror", "RROR", "xception", " line ", "invalid character", "JSON input", "panic"]
            .iter()
            .any(|word| text.contains_str(word))
    }

    /// Whether `json` holds what a validator says that it was given. False if it says nothing of that.
    pub fn fits_values_of(&self, json: &[u8]) -> bool {
        let Ok(answer) = serde_json::from_slice(json) else { return false };
        let mut verdicts = self.fields.iter().filter_map(|field| field.is_as_in(&answer)).peekable();
        verdicts.peek().is_some() && verdicts.all(|fits| fits)
    }

    /// Whether a pasted text is better read as a reply than as an error.
    pub fn is_reply(pasted: &str) -> bool {
        let is_error = Self::in_file(&View::raw(pasted.to_owned())).is_some();
        !is_error && (pasted.contains(['{', '[']) || Self::of(pasted).complaint == Complaint::Unknown)
    }

    fn read_fields(&mut self, hit: Hit) {
        let text = self.view.text();
        self.fields = fields::named(text, self.parser().unwrap_or_default(), hit);
        let specific = self.fields.iter().map(|field| field.cause).find(|&cause| cause != causes::FIELDS);
        let is_missing = |field: &Field| field.cause == causes::FIELDS && field.held == fields::Held::Nothing;
        let completed = self.framework == Some("LangChain") && self.fields.iter().any(is_missing);
        let is_echo = self.quotations.last().is_some_and(|copy| copy.view.text().contains_str("\"$schema\""));
        let specific = specific.or(is_echo.then_some(causes::ECHOED));
        self.causes = specific.into_iter().chain([causes::FIELDS]).collect();
        self.causes.extend(completed.then_some(causes::COMPLETED));
    }

    fn read_stop(&mut self, hit: Hit) {
        let (text, Some(dialect)) = (self.view.text(), self.dialect) else { return };
        self.found = hit.found.map(|found| found.of(text).to_str_lossy().into_owned());
        // A parser's own copy of the reply may lie between its words and its position.
        let line_end = |at: usize| stack::line_around(text, at).end;
        let is_spread =
            dialect.name == "jackson" || (dialect.name, self.complaint) == ("ruby", Complaint::Control);
        let source = text[hit.span.end..].find("\n at [Source").filter(|&gap| is_spread && gap < 1500);
        let from = source.map_or(hit.span.start, |gap| hit.span.end + gap + 1);
        let own_copy = self
            .quotations
            .iter()
            .find(|copy| is_spread && (from..=line_end(from)).contains(&copy.span.start));
        let from = own_copy.map_or(from, |copy| copy.span.end);
        let end = if is_spread {
            line_end(text.len().min(line_end(from) + 1))
        } else {
            line_end(from.max(hit.span.end))
        };
        let unit = if text[hit.span.end..end].contains_str("(byte[])") { Unit::Bytes } else { dialect.unit };
        let mut words_end = from.max(hit.span.end);
        if let Some((place, length)) = Place::first_in(&text[from..end], unit) {
            (self.place, words_end) = (Some(place), words_end.max(from + length));
            // Jackson and Gson have already moved past what they complain of.
            let passed = match (dialect.name, self.found.as_ref().map(|found| found.chars().count())) {
                ("jackson", Some(length)) => length + usize::from(length > 1),
                _ => 0,
            };
            self.distance = Some(place.distance().saturating_sub(passed));
        }
        if dialect.name == "node" && self.complaint != Complaint::NotText {
            words_end = words_end.max(self.read_snippet(hit).unwrap_or(0));
            self.snippet = self.marked_line(hit).or(self.snippet.take());
        }
        self.message.end = words_end;
    }

    /// When nothing catches the error, Node prints the failing line above it, and a caret under that.
    fn marked_line(&self, hit: Hit) -> Option<(View, usize)> {
        let text = self.view.text();
        let above = text[..stack::line_around(text, hit.span.start).start].trim_ascii_end();
        let carets = stack::line_around(text, above.len().checked_sub(1)?);
        let line = stack::line_around(text, carets.start.checked_sub(1)?);
        let at = carets.of(text).find_byte(b'^').filter(|&at| at < line.len())?;
        (is_nodes_echo(text, line.start) && line.of(text)[..at].is_ascii())
            .then(|| (self.view.slice(line), at))
    }

    /// V8 quotes ten characters on each side of the token, with dots where the text goes on.
    fn read_snippet(&mut self, hit: Hit) -> Option<usize> {
        const CONTEXT: usize = 10;
        const CLOSING: &str = " is not valid JSON";
        let text = self.view.text();
        let rest = &text[hit.span.end..text.len().min(hit.span.end + 200)];
        let quoted = &rest[..rest.find(CLOSING)?];
        let end = hit.span.end + quoted.len() + CLOSING.len();
        let (has_more_before, has_more_after) = (quoted.starts_with(b"..."), quoted.ends_with(b"..."));
        let start = hit.span.end + if has_more_before { 4 } else { 1 };
        let length = (hit.span.end + quoted.len()).checked_sub(start + if has_more_after { 4 } else { 1 })?;
        let view = self.view.slice(Span::sized(start, length));
        let (snippet, found) = (view.text(), self.found.as_deref()?);
        let units: usize = snippet.chars().map(char::len_utf16).sum();
        let offset = if has_more_before { CONTEXT } else { units.saturating_sub(CONTEXT) };
        let place = Place { line_and_column: None, offset: Some(offset), unit: Unit::Utf16 };
        // Pasting may have squeezed its whitespace, so the count is believed only if the token is there.
        let counted = place
            .byte_in(snippet)
            .filter(|&at| (has_more_before || has_more_after) && snippet[at..].starts_with_str(found));
        let only = || snippet.find(found).filter(|&at| at == 0 || snippet.rfind(found) == Some(at));
        if let Some(at) = counted.or_else(only) {
            self.distance = Some(if has_more_before { usize::MAX } else { snippet[..at].trim_ascii().len() });
            self.snippet = Some((view, at));
        }
        Some(end)
    }

    fn rank_causes(&mut self) {
        let copy = self.quotations.last();
        if copy.is_some_and(|copy| copy.clip.is_none() && copy.view.text().trim_ascii().is_empty()) {
            self.complaint = Complaint::Empty;
        }
        if let Some((copy, place)) = copy.zip(self.place).filter(|_| self.parser() == Some("pydantic")) {
            let at = place.byte_in(copy.view.text()).filter(|&at| at < copy.view.len());
            self.snippet = at.map(|at| (copy.view.clone(), at));
        }
        let ahead = self.snippet.as_ref().map(|(view, at)| view.text()[*at..].to_str_lossy().into_owned());
        let words = || (self.complaint == Complaint::NotText).then(|| self.message());
        let found = ahead.or_else(|| self.found.clone()).or_else(words);
        self.causes = causes::likely(self.complaint, self.distance, found.as_deref());
        if let Some((view, at)) = self.snippet.as_ref().filter(|_| self.parser() == Some("node"))
            && let Some(cause) = causes::at_stop(self.complaint, &view.text()[..*at], &view.text()[*at..])
        {
            self.causes = vec![cause];
        }
        // One value to a line is a stream; prose mostly comes after a blank line or several of JSON.
        let is_next_line = self.place.is_some_and(|place| place.line_and_column == Some((2, 1)));
        let quotes_a_value =
            copy.is_some_and(|copy| copy.clip.is_none() && strict::is_valid(copy.view.text()));
        // Nor does a model write prose after a call's arguments.
        let is_of_call = || self.view.text().contains_str("tool call arguments");
        if (self.complaint == Complaint::Trailing && (is_next_line || is_of_call())) || quotes_a_value {
            self.causes.sort_by_key(|&cause| cause != causes::GLUED);
        }
        // How the reply ends rules some causes out.
        if let Some(tail) = copy.and_then(|copy| copy.tail.as_deref()) {
            let is_closed = tail.trim_end_matches("\\n").trim_end().ends_with(['}', ']']);
            let is_unlikely = |cause: &&Cause| match self.complaint {
                Complaint::Trailing => (*cause == causes::AFTER) == is_closed,
                Complaint::Value | Complaint::Key | Complaint::Comma | Complaint::Colon => {
                    *cause == causes::CUT
                }
                _ => false,
            };
            self.causes.sort_by_key(is_unlikely);
        }
        // These have a message of their own for a text that ends early.
        if matches!(self.parser(), Some("serde" | "pydantic" | "orjson" | "go" | "jackson" | "dotnet"))
            && matches!(
                self.complaint,
                Complaint::Value | Complaint::Key | Complaint::Comma | Complaint::Colon
            )
        {
            self.causes.retain(|&cause| cause != causes::CUT && cause != causes::EMPTY);
        }
    }

    fn heed_layer(&mut self) {
        let is_of_syntax =
            self.dialect.is_some() && self.quotations.is_empty() && self.complaint != Complaint::NotText;
        let traceback = stack::around(self.view.text(), self.message.start);
        if let Some(layer) = causes::Layer::of(traceback).filter(|_| is_of_syntax) {
            (self.layer, self.causes) = (Some(layer.name), layer.narrow(&self.causes));
        }
    }

    pub fn parser(&self) -> Option<&'static str> {
        let is_pydantic = self.view.text()[..self.message.start].ends_with(b"Invalid JSON: ");
        self.dialect
            .map(|dialect| if is_pydantic && dialect.name == "serde" { "pydantic" } else { dialect.name })
    }

    /// The words that say what went wrong. They may quote the reply: escape them for display.
    pub fn message(&self) -> String {
        let text = self.view.text();
        // `validation error for Order` is found by its words, and has a count before them.
        let count =
            text[..self.message.start].strip_suffix(b" ").filter(|_| self.complaint == Complaint::Contract);
        let digits =
            count.map_or(0, |before| before.iter().rev().take_while(|byte| byte.is_ascii_digit()).count());
        let start = self.message.start - if digits > 0 { digits + 1 } else { 0 };
        text[start..self.message.end].trim_ascii().to_str_lossy().into_owned()
    }

    pub fn message_span(&self) -> RawSpan {
        self.view.to_raw(self.message)
    }

    /// The line that has the message, and then those above it.
    pub fn lines_upwards(&self) -> impl Iterator<Item = &[u8]> {
        let text = self.view.text();
        text[..stack::line_around(text, self.message.start).end].lines().rev()
    }

    /// Where its first stack trace begins.
    pub fn stack_start(&self) -> Option<RawSpan> {
        stack::next_start(self.view.text()).map(|at| self.view.to_raw(Span::at(at)))
    }

    /// Whether a string at `span` is the traceback's own: source code, or a validator's `repr`.
    pub fn is_own_text(&self, span: RawSpan) -> bool {
        let (text, at) = (self.view.text(), self.view.span_of_raw(span).start);
        stack::is_source_code(text, at)
            || stack::is_in_repr(text, at)
            || self.quotations.iter().any(|quotation| quotation.span.covers(Span::at(at)))
    }

    /// Where a copy was clipped.
    pub fn clip_of(&self, quotation: &Quotation) -> Option<RawSpan> {
        quotation.clip.map(|clip| self.view.to_raw(clip))
    }

    pub fn stops_at_start(&self) -> bool {
        self.complaint == Complaint::Value && self.place.is_some() && self.distance == Some(0)
    }

    /// Whether a modelled consumer would have to give these very words, were they of the bytes at hand.
    pub fn is_modelled_in_full(&self) -> bool {
        let is_whole = match (self.parser(), self.complaint) {
            (Some("go"), _) | (Some("node"), Complaint::CutOrEmpty) => true,
            (Some("node"), Complaint::Value) => self.message().ends_with("is not valid JSON"),
            _ => self.place.is_some(),
        };
        is_whole && self.dialect.is_some_and(|dialect| dialect.is_modelled)
    }
}

fn opens_as_json(text: &[u8]) -> bool {
    let inside = text.strip_prefix(b"```json").map_or(text, <[u8]>::trim_ascii_start);
    match inside {
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start(), [b'{' | b'[' | b'"' | b'\'' | b']', ..] | []),
        // An error may itself be pasted in quotes.
        [b'"', rest @ ..] => !["Error: ", "undefined\" is", "[object "]
            .iter()
            .any(|words| rest.find(words).is_some_and(|at| rest[..at].iter().all(u8::is_ascii_alphabetic))),
        [first, ..] => *first == b'{',
        [] => true,
    }
}

/// The last thing that a parser or a validator says: earlier ones were caught, or tried again.
fn last_message(text: &[u8], is_said: impl Fn(&Hit) -> bool) -> Option<(&'static Dialect, Complaint, Hit)> {
    let mut last: Option<(&'static Dialect, Complaint, Hit)> = None;
    for dialect in messages::DIALECTS {
        for &(complaint, words) in dialect.messages {
            let Some(hit) = template::hits(text, words).find(&is_said) else { continue };
            let needed = messages::SHARED.iter().find(|shared| shared.0 == words).map(|shared| shared.1);
            let is_alone = text[..hit.span.start].trim_ascii().is_empty();
            if !is_alone && needed.is_some_and(|signs| !signs.iter().any(|sign| text.contains_str(sign))) {
                continue;
            }
            // On one line the earlier row wins, since it is the more exact.
            let is_later = |(.., known): &(_, _, Hit)| {
                hit.span.start > known.span.end && text[known.span.end..hit.span.start].contains(&b'\n')
            };
            if last.as_ref().is_none_or(is_later) {
                last = Some((dialect, complaint, hit));
            }
        }
    }
    last
}

fn templates() -> impl Iterator<Item = &'static str> {
    let rows = messages::DIALECTS.iter().flat_map(|dialect| dialect.messages).map(|row| row.1);
    rows.chain(frameworks::FRAMEWORKS.iter().map(|row| row.1))
}

/// Turns CRLF into LF, and opens each string that holds an error, as in `Exception('Invalid json output: \n…')`.
/// Also tells whether the tries ran out.
fn unquoted(view: &View) -> (View, bool) {
    let text = view.text();
    let is_error = |inner: &[u8]| templates().any(|words| template::fits(inner, words));
    let (mut builder, mut copied, mut at, mut tries) = (ViewBuilder::new(view), 0, 0, 64);
    while at < text.len() {
        let before = text[at.saturating_sub(16)..at].trim_ascii_end();
        let is_value =
            matches!(before.last(), Some(b'(' | b'=' | b':')) && !before.ends_with(b"input_value=");
        let quoted = (is_value && tries > 0 && matches!(text[at], b'"' | b'\''))
            .then(|| Quoted::at(text, at))
            .flatten();
        if let Some(quoted) = quoted.filter(|quoted| quoted.closed) {
            let is_escaped = quoted.body().of(text).contains(&b'\\');
            tries -= usize::from(is_escaped);
            if is_escaped && is_error(quoted.decode(view).text()) {
                builder.copy(Span::new(copied, at));
                quoted.decode_into(&mut builder, text);
                builder.put(Span::new(quoted.end - 1, quoted.end), b"\n");
                copied = quoted.end;
            }
            at = quoted.end;
        } else {
            if text[at..].starts_with(b"\r\n") {
                builder.copy(Span::new(copied, at));
                copied = at + 1;
            }
            at += 1;
        }
    }
    if copied == 0 {
        return (view.clone(), tries == 0);
    }
    builder.copy(Span::new(copied, text.len()));
    (builder.finish(), tries == 0)
}
