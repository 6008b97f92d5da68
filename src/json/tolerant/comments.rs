//! Comments, and the members and brackets that one takes along where a line break was lost.

use bstr::ByteSlice;

use super::{CutIn, Reader, omissions};
use crate::finding::{Edit, Kind};
use crate::json::{Aside, Container, Quotes, Visitor, unopened_closers};
use crate::source::Span;

impl<V: Visitor> Reader<'_, V> {
    pub(super) fn note_comment(&mut self, span: Span) {
        let words = span.of(self.text).trim_ascii_end();
        let hidden = self.closers_hidden_in(words);
        if hidden > 0 {
            self.hidden_closers.get_or_insert((span, 0)).1 += hidden;
        }
        let holds_member = words.contains_str("\":") || words.contains_str("':");
        let aside = match omissions::judge_comment(self.text, span, self.top() == Some(Container::Object)) {
            _ if holds_member && hidden > 0 => Aside::Omission,
            Aside::Comment if holds_member => Aside::UnclearComment,
            aside => aside,
        };
        self.visitor.aside(aside, span);
        self.faults.add(Kind::Comment, span, "a comment, which JSON does not allow", [Edit::delete(span)]);
    }

    /// How many of the open containers a comment with no end mark seems to close.
    fn closers_hidden_in(&self, words: &[u8]) -> usize {
        if matches!(words, [b'/', b'*', .., b'*', b'/']) {
            return 0;
        }
        let count_and_end = |offsets: &mut dyn Iterator<Item = usize>| {
            let pairs = unopened_closers(words, offsets).zip(self.open.iter().rev());
            let owed = pairs.take_while(|&(at, level)| words[at] == level.container.closer());
            owed.fold((0, 0), |(count, _), (at, _)| (count + 1, at + 1))
        };
        // One stray quote turns the strings inside out, so brackets up to the very end count in any case.
        match count_and_end(&mut (0..words.len())) {
            (count, end) if end == words.len() => count,
            _ => count_and_end(&mut Quotes::new(words).outside()).0,
        }
    }

    /// The comment to blame, if the value seems cut only because comments hold its closing brackets.
    pub(super) fn comment_behind_cut(&self, inside: CutIn) -> Option<Span> {
        let (comment, hidden) = self.hidden_closers?;
        let ends_in_bracket =
            inside == CutIn::Gap && matches!(self.text[..self.at].trim_ascii_end(), [.., b'}' | b']']);
        (hidden >= self.open.len() && (comment.end >= self.at || ends_in_bracket)).then_some(comment)
    }
}
