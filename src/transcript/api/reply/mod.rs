//! Gathers the texts of one message or response, or of the chunks of one stream.

mod parts;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::message::Call;
use super::partial_args::{PartialArgs, will_continue};
use super::{ApiForm, error, faults};
use crate::finding::Finding;
use crate::json::{Value, string};
use crate::source::{Printable, Span, View, ViewBuilder};
use crate::transcript::wrapper::{Members, Quoted, as_json, is_elided};
use crate::transcript::{Ending, Request, Role, Speaker, Wrapper};

/// A reply has few texts, and beyond this many they are found through a map.
const FEW: usize = 8;

/// Which text of a reply a piece belongs to. Calls of every kind have the role [`Role::ToolCall`] here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    choice: usize,
    role: Role,
    index: usize,
}

enum Text {
    /// Nothing yet, at this offset.
    Empty(usize),
    /// One string, which is the usual case and the cheap one.
    One(Quoted),
    Joined(ViewBuilder),
    Whole(View),
}

struct Draft {
    slot: Slot,
    role: Role,
    tool: Option<Printable>,
    call_id: Option<Printable>,
    text: Text,
    is_empty: bool,
    is_error: bool,
    /// Set if the wrapper, not the API, ended the text.
    ending: Option<Ending>,
    /// Where a stream began another call under this one's index, and how many calls it then holds.
    shared: Option<(usize, usize)>,
    deltas: faults::Deltas,
}

impl Draft {
    fn builder(&mut self, view: &View) -> Option<&mut ViewBuilder> {
        if !matches!(self.text, Text::Joined(_)) {
            let mut builder = ViewBuilder::new(view);
            if let Text::One(first) = &self.text {
                first.decode_into(&mut builder, view.text());
            }
            self.text = Text::Joined(builder);
        }
        match &mut self.text {
            Text::Joined(builder) => Some(builder),
            _ => None,
        }
    }
}

pub struct Reply<'v> {
    pub(super) view: &'v View,
    pub(super) speaker: Speaker,
    pub(super) request: Option<Arc<Request>>,
    /// The text that comes next is said on the way to the answer.
    pub(super) is_commentary: bool,
    /// The stream said that it is over, perhaps without a reason.
    pub is_done: bool,
    pub chunk_count: usize,
    form: Option<ApiForm>,
    drafts: Vec<Draft>,
    slots: BTreeMap<Slot, usize>,
    /// Adjacent texts join, so this counts the calls and results that came between them.
    text_index: usize,
    /// From how many members of a whole message its calls came. Several may list the same ones.
    call_sources: usize,
    stops: Vec<(usize, Ending)>,
    error: Option<Ending>,
    /// A field that a careless join of deltas repeated.
    pub(super) doubled: Option<Finding>,
    /// By choice, the call whose arguments are arriving in pieces.
    open_calls: BTreeMap<usize, (Slot, PartialArgs)>,
    /// Where an empty text stands.
    anchor: usize,
    is_cut: bool,
}

impl<'v> Reply<'v> {
    pub fn new(view: &'v View, speaker: Speaker) -> Self {
        Self {
            view,
            speaker,
            request: None,
            is_commentary: false,
            is_done: false,
            chunk_count: 0,
            form: None,
            drafts: Vec::new(),
            slots: BTreeMap::new(),
            text_index: 0,
            call_sources: 0,
            stops: Vec::new(),
            error: None,
            doubled: None,
            open_calls: BTreeMap::new(),
            anchor: 0,
            is_cut: false,
        }
    }

    pub fn has_stopped(&self, choice: usize) -> bool {
        self.stop_of(choice).is_some()
    }

    fn stop_of(&self, choice: usize) -> Option<&Ending> {
        let index = self.stops.binary_search_by_key(&choice, |(choice, _)| *choice).ok()?;
        Some(&self.stops[index].1)
    }

    pub(super) fn is_response(&self) -> bool {
        self.form.is_some()
    }

    pub(super) fn is_streamed(&self) -> bool {
        self.form.is_some_and(|form| form.is_chunk)
    }

    pub fn take(&mut self, value: Value, form: ApiForm) {
        self.form.get_or_insert(form);
        self.chunk_count += 1;
        self.note(value);
        super::read(self, value, form.api);
    }

    /// Remembers how far the wrapper reaches.
    pub(super) fn note(&mut self, value: Value) {
        self.is_cut = !value.is_closed();
        self.anchor = if self.is_cut { value.span().end } else { value.span().start };
    }

    fn find(&self, slot: Slot) -> Option<usize> {
        let mut first = self.drafts.iter().take(FEW);
        first.position(|draft| draft.slot == slot).or_else(|| self.slots.get(&slot).copied())
    }

    fn draft(&mut self, slot: Slot) -> &mut Draft {
        let index = self.find(slot).unwrap_or_else(|| {
            if self.drafts.len() >= FEW {
                self.slots.insert(slot, self.drafts.len());
            }
            let (role, text) = (slot.role, Text::Empty(self.anchor));
            self.drafts.push(Draft {
                slot,
                role,
                tool: None,
                call_id: None,
                text,
                is_empty: true,
                is_error: false,
                ending: None,
                shared: None,
                deltas: faults::Deltas::default(),
            });
            self.drafts.len() - 1
        });
        &mut self.drafts[index]
    }

    /// Continues the text, the reasoning or the refusal of a choice.
    pub(super) fn say(&mut self, choice: usize, role: Role, piece: Option<Value>) {
        let role = if role == Role::Text && self.is_commentary { Role::Commentary } else { role };
        // A delta of OpenAI's continues its message's one text, whatever came between.
        let has_one_text =
            self.form.is_some_and(|form| matches!(form.api, Wrapper::OpenAiChat | Wrapper::Ollama));
        self.append(Slot { choice, role, index: if has_one_text { 0 } else { self.text_index } }, piece);
    }

    /// Appends a string to a text. Anything else in its place adds nothing.
    fn append(&mut self, slot: Slot, piece: Option<Value>) {
        let Some(piece) = piece else { return };
        let view = self.view;
        let Some(quoted) = Quoted::of(view.text(), piece) else {
            if is_elided(piece) {
                let draft = self.draft(slot);
                draft.builder(view).into_iter().for_each(|text| text.copy(Span::at(piece.span().start)));
                (draft.is_empty, draft.ending) = (false, Some(Ending::Clipped(view.to_raw(piece.span()))));
            }
            return;
        };
        let is_delta = self.is_streamed() && !quoted.body().is_empty();
        let draft = self.draft(slot);
        if is_delta {
            draft.deltas.note(view.text(), quoted.body());
        }
        if let Some(mark) = quoted.clip {
            draft.ending = Some(Ending::Clipped(view.to_raw(mark)));
        } else if !piece.is_closed() {
            draft.ending = Some(Ending::Cut);
        }
        if draft.is_empty {
            (draft.is_empty, draft.text) = (quoted.body().is_empty(), Text::One(quoted));
        } else if let Some(builder) = (!quoted.body().is_empty()).then(|| draft.builder(view)).flatten() {
            quoted.decode_into(builder, view.text());
        }
    }

    /// Takes a value as a text of its own: a string's text, or anything else as JSON.
    pub(super) fn take_whole(&mut self, choice: usize, role: Role, value: Value) {
        self.text_index += 1;
        self.fill(Slot { choice, role, index: self.fresh_index() }, value);
    }

    fn fill(&mut self, slot: Slot, value: Value) {
        if value.string_body().is_some() || is_elided(value) || Quoted::of(self.view.text(), value).is_some()
        {
            return self.append(slot, Some(value));
        }
        let text = Text::Whole(as_json(self.view, value));
        let draft = self.draft(slot);
        (draft.text, draft.is_empty, draft.ending) =
            (text, false, (!value.is_closed()).then_some(Ending::Cut));
        if draft.role == Role::ToolCall {
            draft.role = Role::ParsedToolCall;
        }
    }

    /// Starts or continues a tool call, whose arguments are a string or an object.
    pub(super) fn call(&mut self, choice: usize, index: usize, call: Call) {
        let slot = Slot { choice, role: Role::ToolCall, index };
        self.text_index += usize::from(self.find(slot).is_none());
        let (view, id) = (self.view, name(call.id));
        let is_delta = self.form.is_some_and(|form| form.is_chunk && form.api == Wrapper::OpenAiChat);
        let draft = self.draft(slot);
        draft.deltas.repeats_name |= is_delta && draft.tool.is_some() && draft.tool == name(call.name);
        // Some servers repeat the name, or a new id, with each piece of one call.
        if name(call.name).is_some()
            && draft.tool.is_some()
            && (id.is_none() || id != draft.call_id)
            && !draft.is_empty
        {
            let so_far = draft.builder(view).map_or(&[][..], |builder| builder.text());
            let (length, is_whole) = (so_far.len(), so_far.trim_ascii_end().ends_with(b"}"));
            if is_whole
                && (id.is_some()
                    || call.arguments.and_then(Value::string).is_some_and(|piece| piece.starts_with(b"{")))
            {
                draft.shared = Some(draft.shared.map_or((length, 2), |(first, count)| (first, count + 1)));
            }
        }
        draft.tool = draft.tool.take().or(name(call.name));
        draft.call_id = draft.call_id.take().or(id);
        if call.role != Role::ToolCall {
            draft.role = call.role;
        }
        call.arguments.inspect(|&arguments| self.fill(slot, arguments));
    }

    /// The index of the first call of a list. In a stream, each chunk's list continues the one before.
    pub(super) fn begin_list_of_calls(&mut self) -> usize {
        self.call_sources += usize::from(!self.is_streamed());
        if self.is_streamed() { 0 } else { self.fresh_index() }
    }

    pub(super) fn note_call_in_content(&mut self) {
        self.call_sources = self.call_sources.max(1);
    }

    pub(super) fn is_call_empty(&self, choice: usize, index: usize) -> bool {
        self.find(Slot { choice, role: Role::ToolCall, index })
            .is_none_or(|found| self.drafts[found].is_empty)
    }

    /// Takes a tool's result: a string, blocks of text, or any other value.
    pub(super) fn result(
        &mut self,
        holder: Value,
        call_id: Option<&[u8]>,
        tool: Option<&[u8]>,
        body: Option<Value>,
    ) {
        self.text_index += 1;
        let slot = Slot { choice: 0, role: Role::ToolResult, index: self.fresh_index() };
        let draft = self.draft(slot);
        (draft.call_id, draft.tool) = (name(call_id), name(tool));
        draft.is_error = holder
            .first_word(&["is_error", "isError", "status"])
            .is_some_and(|word| matches!(word, b"true" | b"True" | b"error"));
        let Some(body) = body else { return };
        let is_text = |block: Value| block.has("text") && block.children().count() <= 4;
        match body.children().next().filter(|_| body.is_array()) {
            Some(_) if body.children().all(is_text) => {
                body.children().for_each(|block| self.append(slot, block.member("text")))
            }
            _ => self.fill(slot, body),
        }
    }

    pub(super) fn has_open_call(&self, choice: usize) -> bool {
        self.open_calls.contains_key(&choice)
    }

    /// Starts or continues a tool call whose arguments come as scalars with their paths.
    pub(super) fn call_in_pieces(&mut self, choice: usize, call: Value, pieces: Option<Value>) {
        let (view, name) = (self.view, call.word("name"));
        let fresh = Slot { choice, role: Role::ToolCall, index: self.fresh_index() };
        let open = self.open_calls.remove(&choice).filter(|_| name.is_none());
        let (slot, mut arguments) = open.unwrap_or((fresh, PartialArgs::default()));
        self.call(choice, slot.index, Call { name, id: call.word("id"), ..Call::piece(None) });
        let draft = self.draft(slot);
        (draft.role, draft.is_empty) = (Role::ParsedToolCall, false);
        let Some(text) = draft.builder(view) else { return };
        for piece in pieces.into_iter().flat_map(Value::children) {
            arguments.add(text, view, piece);
        }
        if will_continue(call) || !call.is_closed() {
            self.open_calls.insert(choice, (slot, arguments));
        } else {
            text.put(Span::sized(call.span().end - 1, 1), &arguments.closing());
        }
    }

    /// An index that no text has yet, and that no stream would give.
    pub(super) fn fresh_index(&self) -> usize {
        (1 << 31) + self.drafts.len()
    }

    pub(super) fn has_text(&self) -> bool {
        self.drafts.iter().any(|draft| !draft.is_empty)
    }

    pub(super) fn clear(&mut self) {
        self.drafts.clear();
        self.slots.clear();
    }

    /// Takes the stop reason from `holder`'s member `field`, if it has one.
    pub(super) fn stop(&mut self, choice: usize, holder: Value, field: &'static str) {
        let Some(word) = holder.word(field).filter(|word| !word.is_empty()) else { return };
        self.doubled = self.doubled.take().or_else(|| faults::doubled(field, word));
        let ending = Ending::of_reason(field, word);
        match self.stops.binary_search_by_key(&choice, |(choice, _)| *choice) {
            Ok(index) => self.stops[index].1 = ending,
            Err(index) => self.stops.insert(index, (choice, ending)),
        }
    }

    pub fn fail(&mut self, error: Value) {
        self.anchor = error.span().start;
        self.error = Some(error::ending(error));
        if let Some(quoted) = error::quoted_reply(self.view, error).filter(|quoted| quoted.len() > 0) {
            let draft = self.draft(Slot { choice: 0, role: Role::Text, index: self.fresh_index() });
            (draft.text, draft.is_empty) = (Text::Whole(quoted), false);
        }
    }
}

fn name(word: Option<&[u8]>) -> Option<Printable> {
    word.filter(|word| !word.is_empty()).map(|word| (*string::decode(word)).into())
}
