//! Where a reply with no quotes around it begins and ends: which words near its payload are the model's.

use bstr::ByteSlice;

use super::label::{Label, Purpose, begins_sentence};
use super::stamp::{LineOrigin, origin_at};
use super::{Line, Log};
use crate::json::skip_whitespace;
use crate::source::{Span, filled_lines, line_at};
use crate::transcript::Role;
use crate::transcript::attempt::holds_json;

/// `Hope this helps!` does, and a program's `Retrying...` does not.
fn ends_sentence(words: &[u8]) -> bool {
    [".", "!", "?", "。", "！", "？"].iter().any(|mark| words.ends_with(mark.as_bytes()))
        && !words.ends_with(b"..")
}

/// `Hope this helps`, or `JSON follows.` with its end mark, but not `SAVED.`
fn is_sentence(line: &[u8]) -> bool {
    begins_sentence(line)
        || (line.first().is_some_and(u8::is_ascii_uppercase) && line.contains(&b' ') && ends_sentence(line))
}

/// `- a is the count` does, and a rule or a progress bar does not.
fn has_three_words(line: &[u8]) -> bool {
    let is_word = |word: &&[u8]| !word.is_empty() && word.iter().all(u8::is_ascii_alphabetic);
    line.split(u8::is_ascii_whitespace).filter(is_word).nth(2).is_some()
}

/// `> Note: estimated.` is, and `done`, `--- END ---` or a progress bar is not.
fn is_phrase(line: &[u8]) -> bool {
    let is_rule = matches!(line, [first, second, third, ..] if first == second && second == third);
    line.chars().any(char::is_alphabetic)
        && (line.contains(&b' ') || ends_sentence(line))
        && !is_rule
        && !line.contains_str("%|")
}

/// Past the `**` of `**Note:**`, and the like.
fn first_word(text: &[u8], start: usize) -> usize {
    start + text[start..].iter().take(4).take_while(|mark| b"*#( ".contains(mark)).count()
}

/// Whether a line is like `Prompt: …` or `Fallback reply: {…}`, and not like `Your question: …`.
fn has_label(text: &[u8], line: Span) -> bool {
    Label::first_in(text, line).is_some_and(|label| {
        let end = label.end.unwrap_or(line.start);
        let words = &text[line.start..end];
        let is_addressed = words.starts_with(b"Your ") || words.starts_with(b"For ");
        let is_label = bytecount::count(words, b' ') < 3 && !is_addressed;
        is_label && (label.purpose == Purpose::Prompt || holds_json(&text[end..line.end]))
    })
}

impl Log<'_> {
    /// A sentence between the label and the payload is the model's too. Returns the reply's end.
    pub(super) fn take_reply(&mut self, payload: Span, label: Label, line: &Line) -> usize {
        let text = self.view.text();
        let lead =
            Span::new(label.end.unwrap_or(payload.start).min(payload.start), payload.start).trimmed(text);
        let begins_as_prose =
            label.has_sentence || begins_sentence(lead.of(text)) || lead.of(text).starts_with(b"<");
        let is_models_lead = begins_as_prose && !lead.of(text).contains(&b'=');
        let trailing = self.words_after(payload.end, line);
        let is_models = trailing.filter(|&words| self.are_models(words, payload.end));
        let end = is_models.map_or(payload.end, |words| words.end);
        let start = if is_models_lead { lead.start } else { payload.start };
        self.push_text(Role::Quoted, Span::new(start, end), line);
        let left_out = trailing.filter(|_| is_models.is_none());
        let left_out = left_out.or((begins_as_prose && !is_models_lead).then_some(lead));
        if let Some(words) = left_out.filter(|_| !self.has_noted_words) {
            self.has_noted_words = true;
            self.leave_unread(
                words,
                false,
                "the words beside its reply, here and later taken for the program's",
            );
        }
        self.labels_of_json.insert(label.word.of(text));
        self.bare_replies += 1;
        end
    }

    /// The prose between a payload and the next entry or traceback.
    fn words_after(&mut self, payload_end: usize, line: &Line) -> Option<Span> {
        self.is_stamped.then_some(())?;
        let text = &self.view.text()[..self.entry_end(line).max(payload_end)];
        let start = skip_whitespace(text, payload_end);
        let is_on_same_line = !text[payload_end..start].contains(&b'\n');
        let first_word = first_word(text, start);
        let is_begun = begins_sentence(&text[first_word..]);
        let is_unstamped = self.own_stamp.is_some() || line.origin != LineOrigin::Log;
        let is_prose = if is_on_same_line {
            // Another payload on the line is read by itself, and a field is the logger's.
            let mut rest = text[start..].iter().take_while(|&&byte| byte != b'\n');
            is_begun && !rest.any(|byte| b"={[".contains(byte))
        } else {
            let words = line_at(text, start).0.trimmed(text).of(text);
            // A program's own remarks are stamped like its replies, and follow them at once.
            let stands_apart = !is_unstamped || bytecount::count(&text[payload_end..start], b'\n') > 1;
            let is_worded = || {
                is_begun || is_sentence(words) || has_three_words(words) || (stands_apart && is_phrase(words))
            };
            (origin_at(text, start) == LineOrigin::Prose && is_worded()) || (is_begun && first_word > start)
        };
        is_prose.then_some(())?;
        // Where replies have no stamps, only its label tells a line of the program's.
        let is_programs = |line: Span| {
            line.of(text).starts_with(b"Traceback (most") || (is_unstamped && has_label(text, line))
        };
        let lines = filled_lines(&text[start..], 0).map(|(_, line)| line.shifted(start));
        let last = lines.take_while(|&line| !is_programs(line)).last()?;
        self.work += last.end - start;
        Some(Span::new(start, last.end).trimmed(text))
    }

    /// The nearer that words are to the program's own, the more they must read like a model's.
    fn are_models(&self, words: Span, payload_end: usize) -> bool {
        let text = &self.view.text()[..words.end];
        let first_line = line_at(text, first_word(text, words.start)).0.trimmed(text).of(text);
        match bytecount::count(&text[payload_end..words.start], b'\n') {
            // A logger may well add `Saved to the database.`
            0 => ends_sentence(first_line) && !first_line.ends_with(b"."),
            _ if !is_sentence(first_line) => false,
            1 if self.own_stamp.is_some() => ends_sentence(first_line) || ends_sentence(words.of(text)),
            _ => true,
        }
    }
}
