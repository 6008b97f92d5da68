use std::borrow::Cow;

use bytes::Bytes;

use crate::source::Span;

/// Replaces the bytes under `span` with `text`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: Cow<'static, str>,
}

impl Edit {
    pub fn replace(span: Span, text: impl Into<Cow<'static, str>>) -> Self {
        Self { span, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<Cow<'static, str>>) -> Self {
        Self::replace(Span::at(at), text)
    }

    pub fn delete(span: Span) -> Self {
        Self::replace(span, "")
    }
}

/// A copy of `text` with the edits made. Insertions at one place keep their order, and an edit that
/// overlaps an earlier one replaces only what that one left.
pub fn apply<'a>(text: &[u8], edits: impl IntoIterator<Item = &'a Edit>) -> Vec<u8> {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| edit.span);
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    for edit in edits {
        out.extend_from_slice(Span::new(copied, edit.span.start.max(copied)).of(text));
        out.extend_from_slice(edit.text.as_bytes());
        copied = copied.max(edit.span.end);
    }
    out.extend_from_slice(text.get(copied..).unwrap_or_default());
    out
}

/// A text with edits made, and the way from its offsets to those of the original and back.
#[derive(Clone, Debug, Default)]
pub struct Edited {
    pub text: Bytes,
    /// What each edit replaced and what it wrote, in text order.
    changes: Vec<[Span; 2]>,
}

impl Edited {
    pub fn new<'a>(text: &Bytes, edits: impl IntoIterator<Item = &'a Edit>) -> Self {
        let mut edits: Vec<&Edit> = edits.into_iter().collect();
        edits.sort_by_key(|edit| edit.span);
        let mut changes: Vec<[Span; 2]> = Vec::with_capacity(edits.len());
        for edit in &edits {
            let [old_end, new_end] = changes.last().map_or([0; 2], |change| change.map(|span| span.end));
            let old = Span::new(edit.span.start.max(old_end), edit.span.end.max(old_end));
            changes.push([old, Span::sized(new_end + old.start - old_end, edit.text.len())]);
        }
        Self { text: if edits.is_empty() { text.clone() } else { apply(text, edits).into() }, changes }
    }

    /// The bytes of the original that `span` stands for. What an edit inserted stands for none.
    pub fn original_span(&self, span: Span) -> Span {
        let start = self.across(span.start, 1, true);
        Span::new(start, self.across(span.end, 1, false).max(start))
    }

    /// Where `span` of the original went, with whatever was inserted at its ends.
    pub fn edited_span(&self, span: Span) -> Span {
        let start = self.across(span.start, 0, false);
        Span::new(start, self.across(span.end, 0, true).max(start))
    }

    /// Takes `at` from one `side` of the changes to the other. A change that is empty on this side and
    /// stands right at `at` counts as passed if `passes`.
    fn across(&self, at: usize, side: usize, passes: bool) -> usize {
        let is_passed = |change: &[Span; 2]| {
            change[side].end < at || (change[side].end == at && (passes || !change[side].is_empty()))
        };
        let passed = self.changes.partition_point(is_passed);
        match (self.changes[..passed].last(), self.changes.get(passed)) {
            (_, Some(next)) if next[side].start < at => next[1 - side].start,
            (Some(last), _) => last[1 - side].end + at - last[side].end,
            _ => at,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_cross_between_a_text_and_its_edited_copy() {
        let edits = [Edit::insert(1, "\""), Edit::delete(Span::new(4, 5))];
        let edited = Edited::new(&Bytes::from(r#"[a"]]x"#), &edits);
        assert_eq!(edited.text, r#"["a"]x"#);
        assert_eq!(edited.original_span(Span::new(1, 4)), Span::new(1, 3));
        assert_eq!(edited.original_span(Span::new(0, 5)), Span::new(0, 4));
        assert_eq!(edited.original_span(Span::new(5, 6)), Span::new(5, 6));
        assert_eq!(edited.edited_span(Span::new(1, 3)), Span::new(1, 4));
    }

    #[test]
    fn edits_apply_in_text_order() {
        let edits = [
            Edit::insert(3, "]"),
            Edit::insert(3, "}"),
            Edit::delete(Span::new(0, 2)),
            Edit::delete(Span::new(1, 2)),
        ];
        assert_eq!(apply(b"ab1", &edits), b"1]}");
    }
}
