//! The kinds of finding, and the plain types that the analysis modules share.

mod edit;
mod kind;

pub use edit::{Edit, Edited, apply};
pub use kind::{Category, Kind};

use crate::source::Span;

/// One fault or suspicion. Its spans are offsets in the analysed text; reports map them to the raw file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    /// Starts at the culprit byte.
    pub span: Span,
    /// Where the same fault recurs.
    pub again: Vec<Span>,
    /// What is wrong, as a phrase that can follow a position. Safe to print.
    pub message: String,
    /// The next move, as a sentence.
    pub next: String,
    /// The next move is its own, and not the usual one for its kind.
    pub has_own_next: bool,
    /// The smallest edits that remove it. Empty where any fix would make up or discard data.
    pub fix: Vec<Edit>,
}

impl Finding {
    pub fn new(kind: Kind, span: Span, message: impl Into<String>) -> Self {
        Self {
            kind,
            span,
            again: Vec::new(),
            message: message.into(),
            next: kind.next().into(),
            has_own_next: false,
            fix: Vec::new(),
        }
    }

    /// A comment that takes the closing bracket with it. Any other can be deleted.
    pub fn hides_the_end(&self) -> bool {
        self.kind == Kind::Comment && self.fix.is_empty()
    }

    /// Mending the text cannot bring back all that was meant.
    pub fn loses_data(&self) -> bool {
        matches!(self.kind, Kind::Truncated | Kind::Restart | Kind::Ellipsis | Kind::UnclosedString)
            || self.hides_the_end()
    }

    pub fn move_by(&mut self, place: impl Fn(Span) -> Span) {
        let spans = self.again.iter_mut().chain(self.fix.iter_mut().map(|edit| &mut edit.span));
        spans.chain([&mut self.span]).for_each(|span| *span = place(*span));
    }

    pub fn with_fix(self, fix: impl IntoIterator<Item = Edit>) -> Self {
        Self { fix: fix.into_iter().collect(), ..self }
    }

    pub fn with_next(self, next: impl Into<String>) -> Self {
        Self { next: next.into(), has_own_next: true, ..self }
    }
}
