//! Comments, and the members and brackets that one takes along where a line break was lost.

use bstr::ByteSlice;

use super::{CutIn, Reader, omissions, peek};
use crate::finding::{Edit, Kind};
use crate::json::{Aside, Container, Quotes, Visitor, unopened_closers};
use crate::source::Span;

#[derive(Default)]
pub(super) struct Comments {
    last: Option<Span>,
    /// The first that holds members and their closing bracket, and how many brackets all such hold.
    hiding: Option<(Span, usize)>,
}

fn holds_member(words: &[u8]) -> bool {
    words.contains_str("\":") || words.contains_str("':")
}

impl<V: Visitor> Reader<'_, V> {
    pub(super) fn note_comment(&mut self, span: Span) {
        let in_object = self.top() == Some(Container::Object);
        let mut aside = omissions::judge_comment(self.text, span, in_object);
        if holds_member(span.of(self.text)) {
            // On a line of its own, a member was commented out on purpose.
            let follows_member = in_object && peek::indentation(self.text, span.start).is_none();
            let hidden = if follows_member { self.closers_hidden_in(span) } else { 0 };
            if hidden > 0 {
                self.comments.hiding.get_or_insert((span, 0)).1 += hidden;
                aside = Aside::Omission;
            } else if aside == Aside::Comment {
                aside = Aside::UnclearComment;
            }
        }
        self.comments.last = Some(span);
        self.visitor.aside(aside, span);
        self.faults.add(Kind::Comment, span, "a comment, which JSON does not allow", [Edit::delete(span)]);
    }

    /// How many of the open containers a comment with no end mark seems to close.
    fn closers_hidden_in(&self, comment: Span) -> usize {
        let words = comment.of(self.text).trim_ascii_end();
        let count_and_end = |offsets: &mut dyn Iterator<Item = usize>| {
            let pairs = unopened_closers(words, offsets).zip(self.open.iter().rev());
            let owed = pairs.take_while(|&(at, level)| words[at] == level.container.closer());
            owed.fold((0, 0), |(count, _), (at, _)| (count + 1, at + 1))
        };
        match count_and_end(&mut (0..words.len())) {
            _ if matches!(words, [b'/', b'*', .., b'*', b'/']) => 0,
            // One stray quote turns the strings inside out, so brackets up to the very end count in any case.
            (count, end) if end == words.len() => count,
            _ if holds_member(words) => count_and_end(&mut Quotes::new(words).outside()).0,
            _ => 0,
        }
    }

    /// The comment to blame, if the value seems cut only because comments hold its closing brackets.
    pub(super) fn comment_behind_cut(&self, inside: CutIn) -> Option<Span> {
        let owed = self.open.len().max(1);
        let last = self.comments.last.filter(|&last| last.end >= self.at);
        last.filter(|&last| self.closers_hidden_in(last) >= owed).or_else(|| {
            let (first, hidden) = self.comments.hiding?;
            let ends_in_bracket = matches!(self.text[..self.at].trim_ascii_end(), [.., b'}' | b']']);
            (hidden >= owed && inside == CutIn::Gap && ends_in_bracket).then_some(first)
        })
    }
}
