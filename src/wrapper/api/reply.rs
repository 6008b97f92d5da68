use std::collections::BTreeMap;

use super::partial_args::{PartialArgs, will_continue};
use super::{ApiForm, error_ending, role_of_arguments};
use crate::json::Value;
use crate::source::{Span, View, ViewBuilder, visible};
use crate::wrapper::literal::{Members, append_as_json, is_elided};
use crate::wrapper::quoted::Quoted;
use crate::wrapper::{Ending, MAX_PARTS, Part, Role, Wrapper};

/// Which text of a reply a piece belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub choice: usize,
    pub role: Role,
    pub index: usize,
}

struct Draft {
    slot: Slot,
    role: Role,
    tool: String,
    text: ViewBuilder,
    is_empty: bool,
    /// Set if the wrapper, not the API, ended the text.
    ending: Option<Ending>,
}

/// Gathers the texts of one response, or of the chunks of one stream.
pub struct Reply<'v> {
    view: &'v View,
    form: Option<ApiForm>,
    drafts: Vec<Draft>,
    slots: BTreeMap<Slot, usize>,
    stops: BTreeMap<usize, Ending>,
    error: Option<Ending>,
    /// By choice, the call whose arguments are arriving in pieces.
    open_calls: BTreeMap<usize, (Slot, PartialArgs)>,
    /// The stream said that it is over, perhaps without a reason.
    pub is_done: bool,
    /// Where an empty text stands.
    anchor: usize,
    is_cut: bool,
}

impl<'v> Reply<'v> {
    pub fn new(view: &'v View) -> Self {
        let (slots, stops) = (BTreeMap::new(), BTreeMap::new());
        Self {
            view,
            form: None,
            drafts: Vec::new(),
            slots,
            stops,
            error: None,
            open_calls: BTreeMap::new(),
            is_done: false,
            anchor: 0,
            is_cut: false,
        }
    }

    pub fn is_started(&self) -> bool {
        self.form.is_some()
    }

    pub fn has_stopped(&self) -> bool {
        !self.stops.is_empty()
    }

    pub fn take(&mut self, value: Value, form: ApiForm) {
        self.form.get_or_insert(form);
        self.note(value);
        super::read(self, value, form.api);
    }

    /// Remembers how far the wrapper reaches.
    pub(super) fn note(&mut self, value: Value) {
        self.is_cut = !value.is_closed();
        self.anchor = if self.is_cut { value.span().end } else { value.span().start };
    }

    fn draft(&mut self, slot: Slot) -> Option<&mut Draft> {
        if !self.slots.contains_key(&slot) && self.drafts.len() <= MAX_PARTS {
            self.slots.insert(slot, self.drafts.len());
            let mut text = ViewBuilder::new(self.view);
            text.copy(Span::at(self.anchor));
            let (role, tool) = (slot.role, String::new());
            self.drafts.push(Draft { slot, role, tool, text, is_empty: true, ending: None });
        }
        self.drafts.get_mut(*self.slots.get(&slot)?)
    }

    /// Appends a string to a text. Anything else in its place adds nothing.
    pub(super) fn append(&mut self, slot: Slot, piece: Option<Value>) {
        let Some(piece) = piece else { return };
        let view = self.view;
        let quoted = Quoted::at(&view.text()[..piece.span().end], piece.span().start);
        if quoted.is_none() && !is_elided(piece) {
            return;
        }
        let Some(draft) = self.draft(slot) else { return };
        let Some(quoted) = quoted else {
            draft.text.copy(Span::at(piece.span().start));
            (draft.is_empty, draft.ending) = (false, Some(Ending::Clipped(view.to_raw(piece.span()))));
            return;
        };
        if draft.is_empty || !quoted.body().is_empty() {
            quoted.decode_into(&mut draft.text, view.text());
            draft.is_empty = quoted.body().is_empty();
        }
        if let Some(mark) = quoted.clip {
            draft.ending = Some(Ending::Clipped(view.to_raw(mark)));
        } else if !piece.is_closed() {
            draft.ending = Some(Ending::Cut);
        }
    }

    /// Starts or continues a tool call, whose arguments are a string or an object.
    pub(super) fn call(
        &mut self,
        choice: usize,
        index: usize,
        name: Option<&[u8]>,
        arguments: Option<Value>,
    ) {
        let (view, slot) = (self.view, Slot { choice, role: Role::ToolCall, index });
        let Some(draft) = self.draft(slot) else { return };
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            draft.tool = visible::excerpt(name, 60);
        }
        match arguments {
            Some(object) if role_of_arguments(object) == Role::ParsedToolCall && !is_elided(object) => {
                append_as_json(&mut draft.text, view, object.span());
                (draft.role, draft.is_empty) = (Role::ParsedToolCall, false);
                draft.ending = (!object.is_closed()).then_some(Ending::Cut);
            }
            piece => self.append(slot, piece),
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
        self.call(choice, slot.index, name, None);
        let Some(draft) = self.draft(slot) else { return };
        (draft.role, draft.is_empty) = (Role::ParsedToolCall, false);
        for piece in pieces.into_iter().flat_map(Value::children) {
            arguments.add(&mut draft.text, view, piece);
        }
        if will_continue(call) || !call.is_closed() {
            self.open_calls.insert(choice, (slot, arguments));
        } else {
            draft.text.put(Span::sized(call.span().end - 1, 1), &arguments.closing());
        }
    }

    /// An index that no text has yet, for tool calls that come without one.
    pub(super) fn fresh_index(&self) -> usize {
        self.drafts.len()
    }

    pub(super) fn has_text(&self) -> bool {
        self.drafts.iter().any(|draft| !draft.is_empty)
    }

    /// Takes the stop reason from `holder`'s member `field`, if it has one.
    pub(super) fn stop(&mut self, choice: usize, holder: Value, field: &str) {
        if let Some(word) = holder.word(field).filter(|word| !word.is_empty()) {
            self.stops.insert(choice, Ending::of_reason(field, word));
        }
    }

    pub fn fail(&mut self, error: Value) {
        self.anchor = error.span().start;
        self.error = Some(error_ending(error));
        // Groq returns what the model wrote beside its complaint about it.
        self.append(Slot { choice: 0, role: Role::Text, index: 0 }, error.member("failed_generation"));
    }

    pub fn finish(mut self) -> Vec<Part> {
        self.keep_one_answer_a_choice();
        let is_streamed = self.form.is_some_and(|form| form.is_chunk);
        let stream = is_streamed.then_some(Wrapper::Stream);
        let wrappers: Vec<Wrapper> = stream.into_iter().chain(self.form.map(|form| form.api)).collect();
        let last: BTreeMap<usize, Slot> =
            self.drafts.iter().map(|draft| (draft.slot.choice, draft.slot)).collect();
        let mut parts = Vec::new();
        for draft in std::mem::take(&mut self.drafts) {
            let Slot { choice, role, .. } = draft.slot;
            let reason = self.error.as_ref().or(self.stops.get(&choice)).cloned();
            let ending = match (draft.ending, reason) {
                (Some(Ending::Cut), _) if is_streamed => Ending::Dropped,
                (Some(ending), _) => ending,
                _ if role == Role::Refusal => Ending::Refused,
                // A later text began, so whatever ended the reply did not end this one.
                (_, None | Some(Ending::Limit(_))) if last.get(&choice) != Some(&draft.slot) => {
                    Ending::Unknown
                }
                (_, Some(reason)) => reason,
                _ if is_streamed && !self.is_done => Ending::Dropped,
                _ if self.is_cut && draft.is_empty => Ending::Cut,
                _ => Ending::Unknown,
            };
            let what = match role {
                Role::ToolCall => format!("tool call {}", draft.tool).trim_end().into(),
                Role::Reasoning => "reasoning".into(),
                Role::Refusal => "refusal".into(),
                _ => String::new(),
            };
            let part = Part {
                role: draft.role,
                ending,
                ..Part::quoted(wrappers.clone(), what, draft.text.finish())
            };
            parts.push(if last.len() > 1 { part.behind(&[], &format!("choice {choice}")) } else { part });
        }
        parts
    }

    /// Drops empty texts, but leaves each choice an answer to carry its ending.
    fn keep_one_answer_a_choice(&mut self) {
        let mut unanswered: BTreeMap<usize, bool> = self.stops.keys().map(|&choice| (choice, true)).collect();
        for draft in &self.drafts {
            let answers = draft.role == Role::ToolCall || (!draft.is_empty && draft.role != Role::Reasoning);
            *unanswered.entry(draft.slot.choice).or_insert(true) &= !answers;
        }
        if unanswered.is_empty() {
            unanswered.insert(0, true);
        }
        for (&choice, _) in unanswered.iter().filter(|(_, unanswered)| **unanswered) {
            self.draft(Slot { choice, role: Role::Text, index: 0 });
        }
        let stands_in = |slot: Slot| {
            slot.role == Role::Text && slot.index == 0 && unanswered.get(&slot.choice) == Some(&true)
        };
        self.drafts.retain(|draft| !draft.is_empty || draft.role == Role::ToolCall || stands_in(draft.slot));
        self.drafts.sort_by_key(|draft| (draft.slot.choice, draft.role != Role::Reasoning));
    }
}
