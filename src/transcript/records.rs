//! JSON Lines, and the items of an array: records that each hold messages, or a reply in one field.

use memchr::memchr2_iter;

use super::api::{has_telltale, message};
use super::attempt::holds_json;
use super::fields::{Fields, ReadOptions, has_reply_member, is_list_of_strings};
use super::found::{self, Found, Unread};
use super::part::RecordPlace;
use super::structure::Walker;
use super::wrapper::{self, Literal, Members, open_nested, string_view};
use super::{Ending, MAX_PARTS, Part, Role, Speaker, Wrapper, api, document};
use crate::finding::{Edit, Finding, Kind};
use crate::json::Value;
use crate::source::{RawSpan, Span, View, char_at, filled_lines, visible};

/// How many leading records decide a file's fields.
pub const SAMPLE_RECORDS: usize = 200;
const TIME_KEYS: [&str; 8] =
    ["ts", "time", "timestamp", "@timestamp", "created_at", "asctime", "datetime", "at"];

fn read_line(text: &[u8], line: Span) -> (Literal<'_>, bool) {
    let literal = Literal::read(&text[..line.end], line.start);
    let is_record = literal.closed && literal.end == line.end;
    (literal, is_record)
}

/// The first lines of a text that may be JSON Lines.
pub struct Sample<'v> {
    view: &'v View,
    pub lines: Vec<Span>,
    records: Vec<Literal<'v>>,
}

impl<'v> Sample<'v> {
    pub fn of(view: &'v View) -> Self {
        let lines = filled_lines(view.text(), 0).map(|(_, line)| line).take(SAMPLE_RECORDS).collect();
        Self { view, lines, records: Vec::new() }
    }

    /// How many lines have a brace at each end. That is quick to tell, even of a huge one.
    pub fn braced(&self) -> usize {
        self.lines.iter().filter(|line| matches!(line.of(self.view.text()), [b'{', .., b'}'])).count()
    }

    /// Reads the lines that are whole objects, and returns how many there are.
    pub fn read(&mut self) -> usize {
        let text = self.view.text();
        let objects = self.lines.iter().filter(|line| text[line.start] == b'{');
        let read = objects.map(|&line| read_line(text, line));
        self.records = read.filter_map(|(literal, is_record)| is_record.then_some(literal)).collect();
        self.records.len()
    }

    fn records(&self) -> Vec<Value<'_>> {
        self.records.iter().filter_map(|literal| literal.tree.root()).collect()
    }

    pub fn has_field(&self, pointer: &str) -> bool {
        self.records().into_iter().any(|record| record.at_pointer(pointer).is_some())
    }

    pub fn fields(&self, options: &ReadOptions) -> Fields {
        Fields::of(self.view, &self.records(), options)
    }
}

/// Opens lines that are records, and not merely payloads one after another.
pub fn open(view: &View, nesting: usize) -> Option<Vec<Found>> {
    // In a longer line, only a key of its own counts, so that a tree is seldom built.
    const SHORT: usize = 1 << 20;
    let text = view.text();
    let (_, first) = filled_lines(text, 0).next()?;
    let is_single = Span::new(first.end, text.len()).trimmed(text).is_empty();
    let may_be_entry = || match first.len() < SHORT {
        true => wrapper::names_a_level(text),
        false => {
            wrapper::names_a_level(text)
                && crate::json::keys_of(text, first.start).any(wrapper::names_a_level)
        }
    };
    if first.of(text).starts_with(b"```") || (is_single && !may_be_entry()) {
        return None;
    }
    let mut sample = Sample::of(view);
    let enough = if first.of(text).ends_with(b"}") { 1 } else { 2 };
    let is_most = |count: usize, sample: &Sample| count >= enough && count * 4 >= sample.lines.len();
    let is_fence = |line: &Span| line.of(text).starts_with(b"```");
    if !is_most(sample.braced(), &sample)
        || sample.lines.iter().any(is_fence)
        || !is_most(sample.read(), &sample)
    {
        return None;
    }
    let (records, options) = (sample.records(), ReadOptions::default());
    let mut fields = sample.fields(&options);
    let is_traced = records.len() * 2 >= sample.lines.len() && is_trace(&records, &fields, is_single);
    if !is_traced {
        fields.text = None;
    }
    // Lines with nothing between them but prose, or with a pretty document's brackets, are no log.
    let is_log = records.len() * 2 >= sample.lines.len() || fields.has_messages;
    let is_worth_reading = is_traced || (!is_single && is_log && (fields.has_messages || has_telltale(text)));
    let mut found = is_worth_reading.then(|| read_unopened(view, &fields, &options, 1, nesting));
    // A program's log with no reply in it is no reply that was written twice.
    let is_entry = |record: &Value| {
        record.first_of(&TIME_KEYS).is_some() && record.first_of(&["type", "event", "level"]).is_some()
    };
    if nesting == 0
        && !is_single
        && records.iter().all(is_entry)
        && !found.as_deref().is_some_and(found::tells_of_a_model)
    {
        let (span, next) = (
            view.to_raw(Span::new(0, text.len())),
            "If a field holds one, name it with `fencescope survey --text`.",
        );
        let unread = Unread::odd(span, "no record of this log holds a reply in a form that is known", next);
        found.get_or_insert_default().push(Found::Unread(Unread { is_unopened: true, ..unread }));
    }
    found
}

/// Whether the text field is a logged reply, and not a member of payloads that follow one another.
fn is_trace(records: &[Value], fields: &Fields, is_single: bool) -> bool {
    let Some(pointer) = &fields.text else { return false };
    let is_traced = |&record: &Value| {
        let Some(field) = record.at_pointer(pointer) else { return false };
        let is_timed = record.first_of(&TIME_KEYS).is_some();
        if is_single {
            let holds_reply =
                has_reply_member(record) || record.children().any(|child| api::ApiForm::of(child).is_some());
            return is_timed && record.first_of(&["level", "levelname", "severity"]).is_some() && holds_reply;
        }
        let is_labelled = records.len() > 2 || is_timed || record.has("model") || has_reply_member(record);
        field.string().is_none_or(|text| is_labelled && holds_json(&text))
    };
    records.iter().any(is_traced)
}

/// Reads whole lines of a file whose fields are known. The first has the number `first_line`.
pub fn read_lines(view: &View, fields: &Fields, options: &ReadOptions, first_line: usize) -> Vec<Found> {
    let found = read_unopened(view, fields, options, first_line, 0);
    if options.raw { found } else { open_nested(found) }
}

fn read_unopened(
    view: &View,
    fields: &Fields,
    options: &ReadOptions,
    first_line: usize,
    nesting: usize,
) -> Vec<Found> {
    let text = view.text();
    let mut reader = RecordReader::new(view, fields, options, Wrapper::JsonLines, nesting);
    for (number, line) in filled_lines(text, 0) {
        let (known, number, span) =
            (reader.walker.found.len(), Some(first_line + number - 1), view.to_raw(line));
        let (literal, is_record) = read_line(text, line);
        reader.is_strict = literal.is_strict;
        let mut own = None;
        match literal.tree.root() {
            _ if options.text.as_deref() == Some("") => {
                reader.walker.found.push(Part::quoted(Vec::new(), view.slice(line)).into());
            }
            Some(record) if is_record => reader.find_parts(record),
            Some(chunk) if api::ApiForm::of(chunk).is_some_and(|form| form.is_chunk) => {
                reader.find_parts(chunk)
            }
            record => {
                // What arrived of a reply shows the cut better than the line does.
                record.filter(|_| literal.end == line.end).inspect(|&record| reader.find_parts(record));
                let is_shown =
                    found::parts(&reader.walker.found[known..]).any(|part| part.ending == Ending::Cut);
                reader.walker.found.truncate(if is_shown { usize::MAX } else { known });
                own = (text[line.start] == b'{' && !is_shown).then_some(line);
                reader.walker.found.push(Found::Unread(not_a_record(view, line, &literal)));
            }
        }
        reader.walker.found.extend(document::skipped(view, &literal));
        let separator = line_separator(text, line).map(|at| view.raw_offset(at));
        let holds_it =
            |part: &Part| separator.is_some_and(|at| holds_json(part.text()) && part.span().contains(at));
        if separator.is_some() && !found::parts(&reader.walker.found[known..]).any(holds_it) {
            own = Some(line);
        }
        // A fault of the line itself shows best on the line itself.
        let own = own.map(|line| Part::new(Speaker::Unknown, Role::Record, Vec::new(), view.slice(line)));
        reader.walker.found.extend(own.map(Found::from));
        for part in found::parts_mut(&mut reader.walker.found[known..]).filter(|part| holds_it(part)) {
            part.faults
                .extend(separator.and_then(|at| separator_fault(&part.view, part.view.offset_of_raw(at))));
        }
        reader.stamp(known, literal.tree.root(), RecordPlace { line: number, span });
        if reader.walker.found.len() > 2 * MAX_PARTS {
            reader.walker.found.push(Found::Unread(Unread::past_the_last_part(view, span.end)));
            break;
        }
    }
    reader.finish()
}

fn not_a_record(view: &View, line: Span, literal: &Literal) -> Unread {
    let (text, span) = (&view.text()[..line.end], view.to_raw(line));
    let is_object = text[line.start] == b'{';
    let stop = if is_object { crate::json::skip_whitespace(text, literal.end) } else { line.start };
    let reason = match &text[stop..] {
        [] => "not JSON: the record is cut off".into(),
        rest => format!("not a JSON object, at: {}", visible::excerpt(rest, 30)),
    };
    let unread = Unread::odd(span, reason, "Find what cut that line or wrote it among the records.");
    Unread { fails: is_object || holds_json(line.of(text)), ..unread }
}

/// Reads records one by one.
pub struct RecordReader<'v> {
    view: &'v View,
    walker: Walker<'v>,
    fields: &'v Fields,
    options: &'v ReadOptions,
    wrapper: Wrapper,
    /// The record is known to be valid JSON.
    is_strict: bool,
}

impl<'v> RecordReader<'v> {
    pub fn new(
        view: &'v View,
        fields: &'v Fields,
        options: &'v ReadOptions,
        wrapper: Wrapper,
        nesting: usize,
    ) -> Self {
        let mut walker = Walker::new(view, nesting);
        walker.is_sequence = true;
        Self { view, walker, fields, options, wrapper, is_strict: false }
    }

    pub fn read(&mut self, record: Value, line: Option<usize>, span: RawSpan) {
        let known = self.walker.found.len();
        self.find_parts(record);
        self.stamp(known, Some(record), RecordPlace { line, span });
    }

    pub fn finish(self) -> Vec<Found> {
        self.walker.finish()
    }

    fn find_parts(&mut self, record: Value) {
        let pointer = self.fields.text.as_deref();
        let field = pointer.and_then(|pointer| record.at_pointer(pointer));
        let speaker = field.and_then(Value::parent).and_then(message::speaker);
        let is_own = self.options.text.is_some() || self.options.raw;
        let string = field.filter(|field| field.string_body().is_some() && (is_own || speaker.is_none()));
        self.walker.reserved = string.map(Value::index);
        let has_messages = !is_own && self.walker.walk(record);
        self.walker.reserved = None;
        let payload = field.filter(|field| is_own && (field.is_object() || field.is_array()));
        let found = match (string, payload, pointer) {
            (Some(string), ..) => {
                self.string_part(string, speaker, self.ending_around(string, record)).map(Found::from)
            }
            (_, Some(list), Some(pointer)) if self.fields.lists_replies && is_list_of_strings(list) => {
                let ending = self.ending_around(list, record);
                let replies: Vec<Part> = list
                    .children()
                    .filter(|item| !item.is_null())
                    .filter_map(|item| self.string_part(item, speaker, ending.clone()))
                    .collect();
                let no_text = list.children().find(|item| item.is_null());
                let lack = match no_text {
                    Some(_) => Some(self.lacks_text(record, &format!("an item of {pointer}"), no_text)),
                    None => replies.is_empty().then(|| self.lacks_text(record, pointer, field)),
                };
                self.walker.found.extend(replies.into_iter().map(Found::from));
                lack.map(Found::Unread)
            }
            (_, Some(payload), _) if self.options.raw || !self.walker.walk(payload) => {
                let reply =
                    Part::new(Speaker::Model, Role::Text, Vec::new(), self.view.slice(payload.span()));
                self.walker.found.push(reply.into());
                self.may_list_replies(payload).map(Found::Unread)
            }
            (_, None, Some(pointer)) if !has_messages => {
                Some(Found::Unread(self.lacks_text(record, pointer, field)))
            }
            _ => None,
        };
        self.walker.found.extend(found);
    }

    /// What the rest of the record says of how the reply in `field` ended.
    fn ending_around(&self, field: Value, record: Value) -> Ending {
        let (text, span) = (self.view.text(), field.span());
        Ending::mentioned([&text[span.end..record.span().end], &text[record.span().start..span.start]])
    }

    fn string_part(&self, string: Value, speaker: Option<Speaker>, ending: Ending) -> Option<Part> {
        let inner = match self.is_strict {
            true => wrapper::Quoted::of_json(string.span()).decode(self.view),
            false => string_view(self.view, string)?,
        };
        Some(match speaker.filter(|speaker| speaker.prompts()) {
            Some(speaker) => Part::new(speaker, Role::Text, Vec::new(), inner),
            None => {
                let ending = if string.is_closed() { ending } else { Ending::Cut };
                Part { ending, ..Part::new(Speaker::Model, Role::Quoted, Vec::new(), inner) }
            }
        })
    }

    /// Too few strings hold JSON for each to be taken for a reply, but the others may be refusals.
    fn may_list_replies(&self, list: Value) -> Option<Unread> {
        let mut strings = list.children().filter_map(Value::string);
        (!self.options.raw && is_list_of_strings(list) && strings.any(|text| holds_json(&text))).then(|| {
            let reason = "a list of strings is judged as one reply, though one of them holds JSON";
            let next = "If each string is a reply, name one: add /0 to the pointer of --text.";
            Unread::odd(self.view.to_raw(list.span()), reason, next)
        })
    }

    fn lacks_text(&self, record: Value, pointer: &str, field: Option<Value>) -> Unread {
        let shown = visible::excerpt(pointer.as_bytes(), 80);
        let reason = match field {
            _ if pointer.is_empty() => "not an API response, unlike the other lines".into(),
            Some(field) => format!("{shown} is {}, not text", visible::excerpt(field.spelling(), 30)),
            None => format!("has no {shown}{}", self.fields.hint),
        };
        let next = "If that record holds a reply, name its field with `fencescope survey --text`.";
        Unread::odd(self.view.to_raw(record.span()), reason, next)
    }

    /// Gives what was found since `known` the place and the time of its record.
    fn stamp(&mut self, known: usize, record: Option<Value>, place: RecordPlace) {
        if self.fields.text.is_some() && self.fields.left_out.is_some_and(|at| place.span.contains(at)) {
            let reason = "the reply is sought among only 400 fields, and a later one holds JSON too";
            let next = "If that is the reply, name its field with `fencescope survey --text`.";
            self.walker.found.push(Found::Unread(Unread::odd(place.span, reason, next)));
        }
        let new = &mut self.walker.found[known..];
        let time =
            record.filter(|_| !new.is_empty()).and_then(|record| self.fields.time_of(record, self.options));
        for part in found::parts_mut(new) {
            (part.record, part.time) = (Some(place), time.or(part.time));
            part.put_behind(&[self.wrapper]);
        }
        for found in new {
            if let Found::Unread(unread) = found {
                unread.line = place.line;
            }
        }
    }
}

/// The first character in a line that JSON allows but Python's `splitlines` and others break at.
fn line_separator(text: &[u8], line: Span) -> Option<usize> {
    let mut leads = memchr2_iter(0xe2, 0xc2, line.of(text)).map(|found| line.start + found);
    leads.find(|&at| matches!(char_at(text, at), Some('\u{85}' | '\u{2028}' | '\u{2029}')))
}

fn separator_fault(view: &View, at: usize) -> Option<Finding> {
    let character = char_at(view.text(), at)?;
    let span = Span::sized(at, character.len_utf8());
    let message = format!(
        "a raw {}, where Unicode-aware line splitters cut this record in two",
        visible::name(character)
    );
    let finding = Finding::new(Kind::InvisibleCharacter, span, message)
        .with_next("Split the file on \\n only, not with splitlines(), or have the writer escape it.");
    Some(finding.with_fix([Edit::replace(span, format!("\\u{:04x}", u32::from(character)))]))
}
