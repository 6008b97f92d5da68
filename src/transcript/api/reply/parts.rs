//! Turns what a [`Reply`] has gathered into parts, each with its ending.

use std::collections::BTreeMap;

use super::{Draft, FEW, Reply, Slot, Text};
use crate::finding::{Finding, Kind};
use crate::source::{Span, ViewBuilder};
use crate::transcript::api::faults;
use crate::transcript::{Ending, Part, Role, Speaker, Wrapper};

/// The index of an empty text that stands in for an answer.
const STAND_IN: usize = usize::MAX;

impl Reply<'_> {
    pub fn finish(mut self) -> Vec<Part> {
        self.give_each_choice_an_answer();
        let stream = self.is_streamed().then_some(Wrapper::Stream);
        let api = self.form.map(|form| form.api);
        self.into_parts([stream, api])
    }

    /// The parts of a message that no response is around.
    pub fn finish_as(mut self, wrapper: Wrapper) -> Vec<Part> {
        if self.is_cut || self.stops.iter().any(|(_, ending)| ending.is_abnormal()) {
            self.give_each_choice_an_answer();
        }
        self.into_parts([None, Some(wrapper)])
    }

    /// A choice that said nothing gets an empty text, to carry its ending.
    fn give_each_choice_an_answer(&mut self) {
        let answers = |draft: &Draft| match draft.role {
            Role::Text | Role::Refusal => !draft.is_empty,
            role => role.is_arguments() || role == Role::FreeTextCall,
        };
        let mut choices =
            self.drafts.iter().map(|draft| draft.slot.choice).chain(self.stops.iter().map(|stop| stop.0));
        if choices.all(|choice| choice == 0) && self.drafts.iter().any(answers) {
            return;
        }
        let mut is_answered: BTreeMap<usize, bool> =
            self.stops.iter().map(|&(choice, _)| (choice, false)).collect();
        self.drafts
            .iter()
            .for_each(|draft| *is_answered.entry(draft.slot.choice).or_default() |= answers(draft));
        if is_answered.is_empty() {
            is_answered.insert(0, false);
        }
        for (choice, _) in is_answered.into_iter().filter(|(_, is_answered)| !is_answered) {
            let is_blank = |draft: &Draft| (draft.slot.choice, draft.role) == (choice, Role::Text);
            let slot = self.drafts.iter().take(FEW).find(|draft| is_blank(draft)).map(|draft| draft.slot);
            self.draft(slot.unwrap_or(Slot { choice, role: Role::Text, index: 0 })).slot.index = STAND_IN;
        }
    }

    fn into_parts(mut self, wrappers: [Option<Wrapper>; 2]) -> Vec<Part> {
        let mut drafts = std::mem::take(&mut self.drafts);
        drafts.retain(|draft| {
            !draft.is_empty
                || draft.role.is_call()
                || draft.role == Role::ToolResult
                || draft.slot.index == STAND_IN
        });
        drafts.sort_by_key(|draft| (draft.slot.choice, draft.role != Role::Reasoning));
        drafts.chunk_by_mut(|one, next| one.slot.choice == next.slot.choice).for_each(mark_commentary);
        let has_choices = drafts
            .first()
            .zip(drafts.last())
            .is_some_and(|(first, last)| first.slot.choice != last.slot.choice);
        let mut parts = Vec::with_capacity(drafts.len());
        let mut drafts = drafts.into_iter().peekable();
        while let Some(draft) = drafts.next() {
            let choice = draft.slot.choice;
            let is_last = drafts.peek().is_none_or(|next| next.slot.choice != choice);
            let part = self.part(draft, is_last, wrappers);
            parts.push(Part { choice: has_choices.then_some(choice), ..part });
        }
        faults::note_answer_in_reasoning(&mut parts);
        parts.last_mut().into_iter().for_each(|last| last.faults.extend(self.doubled.take()));
        if self.call_sources > 1 {
            let mut known = foldhash::HashSet::default();
            parts.retain(|part| !part.role.is_call() || known.insert((part.choice, part.content_digest())));
        }
        parts
    }

    fn ending(&self, draft: &mut Draft, is_last: bool) -> Ending {
        let reason = self.error.as_ref().or(self.stop_of(draft.slot.choice));
        match (draft.ending.take(), reason) {
            (Some(Ending::Cut), _) if self.is_streamed() => Ending::Dropped,
            (Some(ending), _) => ending,
            _ if draft.role == Role::Refusal => Ending::Refused,
            // A later text began, so whatever ended the reply did not end this one.
            (_, None | Some(Ending::Limit(_))) if !is_last => Ending::Unknown,
            (_, Some(reason)) => reason.clone(),
            _ if self.is_streamed() && !self.is_done => Ending::Dropped,
            _ if self.is_cut && draft.is_empty => Ending::Cut,
            _ => Ending::Unknown,
        }
    }

    fn part(&self, mut draft: Draft, is_last: bool, wrappers: [Option<Wrapper>; 2]) -> Part {
        let ending = self.ending(&mut draft, is_last);
        let has_no_arguments = draft.is_empty && draft.role == Role::ToolCall && !ending.is_abnormal();
        // Where arguments are a string, the program hands them to a parser whatever they are.
        let lack = match (&draft.text, wrappers[1]) {
            (Text::One(_), api) if api != Some(Wrapper::Anthropic) => Some("an empty string"),
            (Text::Empty(_), Some(Wrapper::OpenAiChat)) => Some("null or missing"),
            _ => None,
        };
        let mut view = match draft.text {
            Text::Empty(at) => self.view.slice(Span::at(at)),
            Text::One(quoted) => quoted.decode(self.view),
            Text::Joined(builder) => builder.finish(),
            Text::Whole(view) => view,
        };
        let mut faults = Vec::new();
        if has_no_arguments {
            let mut builder = ViewBuilder::new(&view);
            builder.put(Span::at(0), b"{}");
            view = builder.finish();
            faults.extend(lack.map(|lack| {
                let message = format!("the call's arguments are {lack}, which is read here as {{}}");
                Finding::new(Kind::Empty, Span::at(0), message)
                    .with_next("Treat empty arguments as {} before parsing; a JSON parser rejects them.")
            }));
        }
        faults.extend(draft.shared.map(|(at, count)| {
            let message = format!("{count} parallel calls are streamed under one index or none, so a plain client joins their arguments");
            Finding::new(Kind::StreamFraming, Span::at(at), message).with_next("Have the server give each call its own index; until then, start a new call at each new id.")
        }));
        if faults.is_empty() && draft.role != Role::Reasoning {
            faults.extend(draft.deltas.fault(view.text(), draft.tool.as_deref()));
        }
        let speaker = match draft.role {
            Role::ToolResult => Speaker::Tool,
            Role::Stray => Speaker::Unknown,
            _ if draft.is_empty && matches!(ending, Ending::Error(_)) => Speaker::Api,
            _ => self.speaker,
        };
        // A record and a log may come around it yet.
        let mut around = Vec::with_capacity(4);
        around.extend(wrappers.into_iter().flatten());
        let (tool, call_id, request) = (draft.tool, draft.call_id, self.request.clone());
        Part {
            tool,
            call_id,
            is_error: draft.is_error,
            request,
            ending,
            faults,
            ..Part::new(speaker, draft.role, around, view)
        }
    }
}

/// What the model says before a call that its server runs is no part of the answer that follows.
fn mark_commentary(choice: &mut [Draft]) {
    let answer = choice.iter().rposition(|draft| draft.role == Role::Text).unwrap_or(0);
    let search = choice[..answer].iter().rposition(|draft| draft.role == Role::ServerCall).unwrap_or(0);
    choice[..search]
        .iter_mut()
        .filter(|draft| draft.role == Role::Text)
        .for_each(|draft| draft.role = Role::Commentary);
}
