use std::borrow::Cow;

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

#[cfg(test)]
mod tests {
    use super::*;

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
