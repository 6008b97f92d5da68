//! Braces in prose that stretch a first-`{`-to-last-`}` extraction past the payload.

use memchr::memchr2_iter;

use super::surroundings::glued_end;
use super::{Collector, quoted};
use crate::finding::{Edit, Finding, Kind};
use crate::shape::Layout;
use crate::source::Span;

pub(super) fn strays(layout: &Layout, found: &mut Collector) {
    let text = layout.json_text();
    let is_bare_object = |payload: &&crate::shape::Candidate| {
        payload.valid && payload.fence.is_none() && text[payload.span.start] == b'{'
    };
    let Some(payload) = layout.payload().filter(is_bare_object) else { return };
    let mut report = |category: Span, effect: &str| {
        found.add(|| {
            let braces = memchr2_iter(b'{', b'}', category.of(text))
                .map(|at| Edit::delete(Span::sized(category.start + at, 1)));
            Finding::new(
                Kind::StrayBrace,
                category,
                format!("{} in the prose {effect}", quoted(category, text)),
            )
            .with_fix(braces)
        });
    };
    for category in
        groups(text, Span::new(0, payload.span.start)).filter(|category| text[category.start] == b'{')
    {
        report(category, "starts a greedy { to } extraction too early");
    }
    for category in groups(text, Span::new(glued_end(layout, payload), text.len()))
        .filter(|category| text[category.end - 1] == b'}')
    {
        report(category, "stretches a greedy { to } extraction");
    }
}

/// Each outermost `{…}` in `within`, and each brace that has no partner there.
fn groups(text: &[u8], within: Span) -> impl Iterator<Item = Span> {
    let (mut open, mut groups) = (Vec::new(), Vec::<Span>::new());
    for at in memchr2_iter(b'{', b'}', within.of(text)).map(|at| within.start + at) {
        if text[at] == b'{' {
            open.push(groups.len());
        } else if let Some(index) = open.pop() {
            groups.truncate(index + 1);
            groups[index].end = at + 1;
            continue;
        }
        groups.push(Span::sized(at, 1));
    }
    groups.into_iter()
}
