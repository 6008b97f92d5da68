//! Whether the bracket at an offset begins JSON, how far that reaches, and how surely it is meant.

use std::sync::LazyLock;

use memchr::memmem;

use super::walk::Walker;
use super::{Standing, skip_blank};
use crate::json::items::{Item, ItemList, item_at};
use crate::json::ordinary::Ordinary;
use crate::json::readings::are_harmless;
use crate::json::{Container, Scalar, Visitor, skip_whitespace, strict, string, tolerant};
use crate::source::{Limit, Span};

pub(super) struct Probe {
    pub span: Span,
    pub valid: bool,
    pub is_cut: bool,
    pub starts_line: bool,
    pub standing: Standing,
    pub limit: usize,
    /// Where a strict parser ends the value, if it reads one. More of it may follow.
    pub strict_end: Option<usize>,
}

/// A quick look at the first token: could the bracket at `at` begin JSON rather than prose?
pub(super) fn is_promising(text: &[u8], at: usize) -> bool {
    let near = &text[..text.len().min(at + 4096)];
    let Some(&bracket @ (b'{' | b'[')) = near.get(at) else { return false };
    let doubled = near[at..].starts_with(b"{{");
    let rest = &near[skip_blank(near, at + 1 + usize::from(doubled))..];
    let word = rest
        .iter()
        .take(64)
        .take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80)
        .count();
    string::opening_quote(&rest[tolerant::after_string_prefix(rest, 0)..]).is_some()
        || matches!(rest, [] | [b'/', b'/' | b'*', ..] | [b'#', b' ', ..] | [b'\\', b'n', ..])
        || match bracket {
            b'{' => {
                rest[0] == b'}'
                    || (word > 0 && matches!(rest[word..].trim_ascii_start(), [b':', ..] | [b'"', b':', ..]))
            }
            _ => {
                b"{[]-0123456789".contains(&rest[0])
                    || ["true", "false", "null", "True", "False", "None", "NaN"]
                        .iter()
                        .any(|name| name.as_bytes() == &rest[..word])
            }
        }
}

/// What a tolerant reading found, as evidence that it read JSON and not prose.
#[derive(Default)]
struct Census<'t> {
    text: &'t [u8],
    /// Containers that a strict scan has passed, and this reading has yet to reach.
    known_valid: &'t [Item],
    keys: usize,
    quoted_keys: usize,
    containers: usize,
    well_formed_scalars: usize,
}

impl Visitor for Census<'_> {
    fn open(&mut self, _container: Container, _at: usize) {
        self.containers += 1;
    }

    fn key(&mut self, span: Span) {
        let key = span.of(self.text);
        let is_enclosed =
            string::opening_quote(key).is_some() && string::body(self.text, span, true).end < span.end;
        self.keys += 1;
        self.quoted_keys += usize::from(is_enclosed);
    }

    fn scalar(&mut self, scalar: Scalar, _span: Span) {
        self.well_formed_scalars += usize::from(scalar != Scalar::Bare);
    }

    fn try_container(&mut self, text: &[u8], start: usize) -> Result<usize, strict::Stop> {
        let end = match item_at(&mut self.known_valid, start).filter(|item| item.span.end <= text.len()) {
            Some(item) => item.span.end,
            None => strict::value(text, start, &mut ())?,
        };
        // One quoted key settles it.
        if self.quoted_keys == 0 {
            let _ = strict::value(text, start, self);
        }
        Ok(end)
    }
}

impl Walker<'_> {
    /// The JSON with which `within` begins. More is believed here than in the middle of prose: a
    /// lone scalar, bare words, an object that lost its opening brace.
    pub(super) fn probe_leading(&mut self, within: Span) -> Option<Probe> {
        let text = &self.json_text()[..within.end];
        let start = skip_blank(text, within.start);
        let is_bracket = matches!(text.get(start)?, b'{' | b'[')
            || ["｛", "［"].iter().any(|wide| text[start..].starts_with(wide.as_bytes()));
        let last = text.trim_ascii_end().last();
        if is_bracket || (tolerant::is_quoted_key(text, start) && last == Some(&b'}')) {
            let is_enclosed =
                matches!(last, Some(b'}' | b']')) || text.trim_ascii_end().ends_with("｝".as_bytes());
            return (is_enclosed || is_promising(text, start))
                .then(|| self.probe(start, within.end, true))?;
        }
        let (end, valid) = match strict::value(text, start, &mut ()) {
            Ok(end) => (end, true),
            // A string of JSON, cut short.
            Err(stop)
                if stop.at >= text.trim_ascii_end().len()
                    && matches!(text[start..], [b'"', b'{' | b'[', ..]) =>
            {
                (stop.at, false)
            }
            Err(_) => return None,
        };
        let rest = &text[skip_blank(text, end)..];
        let span = Span::new(start, end).trimmed(text);
        (rest.is_empty() || rest.starts_with(b"``") || tolerant::special_token_end(rest, 0).is_some())
            .then_some(Probe {
                span,
                valid,
                is_cut: !valid,
                starts_line: true,
                standing: Standing::Declared,
                limit: within.end,
                strict_end: valid.then_some(end),
            })
    }

    pub(super) fn probe(&mut self, start: usize, limit: usize, leading: bool) -> Option<Probe> {
        if start < self.known_invalid_until {
            return None;
        }
        let text = &self.json_text()[..limit];
        let mut list = ItemList::new(Ordinary::new(text), start);
        let scanned = strict::value(text, start, &mut list);
        let ItemList { inner: ordinary, items, .. } = list;
        match scanned {
            Ok(end)
                if text[start] != b'"' && tolerant::rest_of_value(text, Span::new(start, end)).is_none() =>
            {
                let has_keys = text[start] == b'{' && skip_whitespace(text, start + 1) + 1 < end
                    || memchr::memchr(b'{', &text[start + 1..end]).is_some();
                if ordinary.holds && end - start > self.found.ordinary.len() {
                    (self.found.ordinary, self.found.items) = (Span::new(start, end), items);
                }
                self.rank(
                    Span::new(start, end),
                    limit,
                    leading,
                    if has_keys { Standing::Likely } else { Standing::Mention },
                    true,
                    false,
                )
            }
            _ if self.allowance == 0 => {
                self.found.limits.add(Limit::Brackets);
                self.known_invalid_until = scanned.unwrap_or_else(|stop| stop.at);
                None
            }
            _ => {
                Some(Probe { strict_end: scanned.ok(), ..self.probe_broken(start, limit, leading, &items)? })
            }
        }
    }

    fn probe_broken(
        &mut self,
        start: usize,
        limit: usize,
        leading: bool,
        known_valid: &[Item],
    ) -> Option<Probe> {
        let text = &self.json_text()[..limit];
        let mut census = Census { text, known_valid, ..Census::default() };
        let reading = tolerant::read(text, start, usize::from(leading), &mut census);
        let (span, is_cut) = (reading.span.trimmed(text), reading.cut.is_some());
        let valid = !is_cut && reading.fault_count == 0;
        let Census { keys, quoted_keys, containers, well_formed_scalars, .. } = census;
        let has_rest = !valid && keys == 0 && strict::value(text, start, &mut ()).is_ok();
        let spare = text[span.end..].iter().take(64).take_while(|byte| b"}] \r\n".contains(byte)).count();
        let fills = skip_blank(text, span.end + spare) == limit;
        let opens_with_quote = string::opening_quote(&text[skip_blank(text, start + 1)..]).is_some();
        let swallowed = (is_cut || !leading).then(|| json_fence_in(text, span)).flatten();
        if leading && are_harmless(&reading, text) {
            self.found.harmless = Some((span, limit));
        }
        self.allowance = self.allowance.saturating_sub(span.len() + reading.look_ahead);
        if let Some(fence) = swallowed {
            return self.probe_broken(start, fence, leading, &[]);
        }
        let standing = match () {
            () if quoted_keys > 0 && is_cut => Standing::Likely,
            () if quoted_keys > 0 || (leading && keys > 0) => Standing::Doubtful,
            () if keys > 0
                || well_formed_scalars > 1
                || has_rest
                || (containers > 1 && well_formed_scalars > 0)
                || (is_cut && opens_with_quote) =>
            {
                Standing::Mention
            }
            () if leading && (fills || is_cut || opens_with_quote) => Standing::Mention,
            () => return None,
        };
        self.rank(span, limit, leading, standing, valid, is_cut)
    }

    /// Raises a candidate's standing by where it stands.
    fn rank(
        &self,
        span: Span,
        limit: usize,
        leading: bool,
        by_content: Standing,
        valid: bool,
        is_cut: bool,
    ) -> Option<Probe> {
        let text = &self.json_text()[..limit];
        let indentation = text[..span.start].iter().rev().take_while(|byte| b" \t".contains(byte)).count();
        let starts_line = leading || matches!(text[..span.start - indentation].last(), None | Some(b'\n'));
        let next = skip_blank(text, span.end);
        let ends_line =
            next == limit || text[span.end..next].contains(&b'\n') || b"`<{[]},".contains(&text[next]);
        let follows_candidate = self.found.candidates.last().is_some_and(|last| {
            matches!(text.get(last.span.end..span.start - indentation), Some(b"" | b","))
                && last.standing > Standing::Mention
        });
        let standing = match by_content {
            Standing::Mention if leading && next == limit => Standing::Declared,
            Standing::Mention if (starts_line && ends_line) || follows_candidate => Standing::Doubtful,
            Standing::Mention if is_notation(text, span) => return None,
            Standing::Mention => Standing::Mention,
            _ if leading => Standing::Declared,
            _ if starts_line => Standing::Likely,
            _ if is_inline_code(text, span) => Standing::InlineCode,
            standing => standing,
        };
        Some(Probe {
            span,
            valid,
            is_cut,
            starts_line,
            standing,
            limit,
            strict_end: valid.then_some(span.end),
        })
    }
}

/// True for a footnote such as `[1]`, a subscript such as `row["id"]`, a link or an empty checkbox.
fn is_notation(text: &[u8], span: Span) -> bool {
    let written = span.of(text);
    let before = span.start.checked_sub(1).map(|at| text[at]);
    let is_attached = before.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_])$".contains(&byte))
        || text.get(span.end) == Some(&b'(');
    let is_footnote = written.len() < 8
        && written[0] == b'['
        && written != b"[]"
        && !written.contains(&b',')
        && !written.contains(&b'"');
    is_attached || is_footnote
}

/// True if a backtick before `span` on its line is still open, and another follows it there.
fn is_inline_code(text: &[u8], span: Span) -> bool {
    const NEAR: usize = 256;
    let is_in_line = |byte: &&u8| **byte != b'\n';
    let before =
        text[..span.start].iter().rev().take(NEAR).take_while(is_in_line).filter(|&&byte| byte == b'`');
    let mut after = text[span.end..].iter().take(NEAR).take_while(is_in_line);
    before.count() % 2 == 1 && after.any(|&byte| byte == b'`')
}

/// The first fence line in `span` that JSON follows. A stray quote in prose must not hide it.
fn json_fence_in(text: &[u8], span: Span) -> Option<usize> {
    static FENCE_LINE: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new(b"\n```"));
    let mut lines = FENCE_LINE.find_iter(span.of(text)).map(|found| span.start + found + 1);
    lines.find(|&line| super::fence::json_after_info(text, line + super::blocks::marks(&text[line..])).1)
}
