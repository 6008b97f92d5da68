//! Pydantic AI's `strip_markdown_fences`, then pydantic. It sees only a fence that opens on `{`.

use memchr::memmem;

use crate::consumer::scan::Slice;
use crate::consumer::text::{BACKTICKS, is_space, skip, strip};
use crate::consumer::{Attempt, Departure, Parser, Returned};
use crate::source::Span;

pub fn run(whole: Slice) -> Attempt {
    let text = whole.text();
    if text.is_empty() {
        return (
            Some(whole.span),
            Ok(Returned::changed(whole.span, Departure::overall("{} in place of an empty reply"))),
        );
    }
    let fenced = if text.starts_with(b"{") || !whole.may_have_fence() { None } else { fenced_object(text) };
    let span = fenced.unwrap_or(whole.span);
    (Some(span), Parser::Pydantic.parse(whole.narrowed(span)))
}

fn fenced_object(text: &[u8]) -> Option<Span> {
    let start = last_backticks(text).find_map(|at| {
        let after_word = skip(text, at + BACKTICKS.len(), |letter| letter.is_alphanumeric() || letter == '_');
        match text[after_word..] {
            [b'\n', b'{', ..] => Some(after_word + 1),
            [b'\r', b'\n', b'{', ..] => Some(after_word + 2),
            _ => None,
        }
    })?;
    let closers = memmem::find_iter(&text[start..], BACKTICKS).map(|found| start + found);
    closers
        .chain([text.len()])
        .map(|closer| strip(text, Span::new(start, closer), is_space))
        .find(|object| object.of(text).ends_with(b"}"))
}

/// The last three of each run of three or more backticks.
fn last_backticks(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut from = 0;
    std::iter::from_fn(move || {
        from = skip(text, from + memmem::find(&text[from..], BACKTICKS)?, |mark| mark == '`');
        Some(from - BACKTICKS.len())
    })
}
