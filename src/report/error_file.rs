//! A file that is an error, or a log with one in it: which of its texts are replies.

use bstr::ByteSlice;

use super::InputFile;
use crate::consumer::{Closeness, Consumer, ConsumerInput, match_error};
use crate::error_text::{Complaint, ErrorText, Quotation, is_nodes_echo};
use crate::source::{RawSpan, Span, View};
use crate::transcript::{self, Part, Role, Speaker};

#[derive(Debug)]
pub struct FileError {
    pub text: ErrorText,
    /// The file is the error, and any reply in it is the error's own copy. Otherwise it is a log.
    pub stands_alone: bool,
}

impl InputFile {
    /// The error that this file is.
    pub fn own_error(&self) -> Option<&ErrorText> {
        self.error.as_ref().filter(|error| error.stands_alone).map(|error| &error.text)
    }

    /// The error that a recorded program printed, if it is about JSON. It counts as if it had been pasted.
    pub(super) fn program_error(&self) -> Option<String> {
        self.program()
            .and(self.error.as_ref())
            .map(|error| error.text.view.text().to_str_lossy().into_owned())
    }

    /// Whether it is an error that quotes no reply, so that there are no bytes to judge.
    pub fn is_bare_error(&self) -> bool {
        self.own_error().is_some() && self.parts().is_empty()
    }

    /// Follows [`Self::read_transcript`]. `is_error` is set if the user said that the text is one.
    pub fn read_error(&mut self, is_error: bool) {
        if let Some(program) = self.program() {
            let text = ErrorText::read(&program.last_words());
            self.error =
                (text.complaint != Complaint::Unknown).then_some(FileError { text, stands_alone: false });
            return;
        }
        let view = &self.decoded.view;
        let Some(error) = (if is_error { Some(ErrorText::read(view)) } else { ErrorText::in_file(view) })
        else {
            return;
        };
        let is_logged = |part: &&Part| part.role != Role::Stray && !error.is_own_text(part.span());
        let logged: Vec<&Part> = self.parts().iter().filter(is_logged).collect();
        let replies = || logged.iter().filter(|part| part.speaker != Speaker::Api);
        let is_api_error = logged.iter().any(|part| part.speaker == Speaker::Api);
        let is_in_reply = replies().any(|part| part.span().contains(error.message_span().start));
        if (is_in_reply && !is_error)
            || (is_api_error && error.dialect.is_none() && error.quotations.is_empty())
        {
            return;
        }
        let stands_alone = if replies().next().is_some() {
            // instructor prints each response inside its error.
            let stands_alone = is_error || error.framework == Some("instructor");
            // A copy that the log also holds in full adds nothing; any other is a reply that failed.
            let whole: Vec<_> = replies().map(|part| part.view.bytes().clone()).collect();
            let is_only_copy = |part: &Part| {
                error.quotations.iter().any(|copy| copy.view.text() == part.text())
                    && !whole.iter().any(|reply| reply.starts_with(part.text()))
            };
            if let Some(transcript) = &mut self.transcript {
                transcript
                    .keep(|part| !error.is_own_text(part.span()) || (!stands_alone && is_only_copy(part)));
            }
            stands_alone
        } else {
            let mut copies = best_copies(&error);
            // A record is JSON itself, and may hold the reply in a field of any name.
            let in_field =
                || self.parts().iter().map(|part| &part.view).find(|field| gives(field, &error)).cloned();
            let printed = match copies.is_empty() {
                true if error.is_record => in_field(),
                true => printed_reply(view, &error),
                false => None,
            };
            let has_other_json = printed.as_ref().is_some_and(|reply| !gives(reply, &error));
            copies.extend(printed.map(|reply| (reply, None)));
            if is_error || !has_other_json {
                copies.truncate(if has_other_json { 0 } else { usize::MAX });
                self.transcript = transcript::of_quotations(view, copies);
            }
            is_error || !has_other_json
        };
        self.error = Some(FileError { text: error, stands_alone });
    }
}

/// Each quoted reply once, with where it was clipped. A clipped copy gives way to a whole one.
fn best_copies(error: &ErrorText) -> Vec<(View, Option<RawSpan>)> {
    let all = &error.quotations;
    let is_best = |&(index, copy): &(usize, &Quotation)| {
        !all.iter().enumerate().any(|(other_index, other)| {
            match (error.clip_of(copy), error.clip_of(other)) {
                (Some(_), None) => other.view.text().starts_with(copy.view.text()),
                (None, Some(_)) => false,
                _ => other_index < index && other.view.text() == copy.view.text(),
            }
        })
    };
    all.iter().enumerate().filter(is_best).map(|(_, copy)| (copy.view.clone(), error.clip_of(copy))).collect()
}

/// JSON that the program printed on lines of its own, up to the error that follows it.
fn printed_reply(view: &View, error: &ErrorText) -> Option<View> {
    let text = view.text();
    let message = view.offset_of_raw(error.message_span().start);
    let own_line = text[..message].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    let stack = error.stack_start().map_or(own_line, |stack| view.offset_of_raw(stack.start));
    let starts = || [0].into_iter().chain(text.find_iter("\n").map(|newline| newline + 1));
    let opens = |&at: &usize| matches!(text[at..], [b'{', ..] | [b'`', b'`', b'`', b'j' | b'J', ..]);
    let start = starts().find(opens).filter(|_| !error.complaint.is_about_fields())?;
    let end = if start < own_line { stack.min(own_line).max(start) } else { text.len() };
    (!is_nodes_echo(text, start)).then(|| view.slice(Span::new(start, end).trimmed(text)))
}

fn gives(reply: &View, error: &ErrorText) -> bool {
    let input = ConsumerInput::new(reply.bytes().clone(), None);
    match_error(&input, error, Consumer::DEFAULT).closeness == Closeness::Exact
}
