//! Where a fence ends: where CommonMark says, unless the JSON in it shows that the writer meant otherwise.

use std::sync::LazyLock;

use memchr::memmem;

use super::blocks::marks;
use super::walk::Walker;
use super::{Fence, Standing, skip_blank};
use crate::source::{Limit, Span, line_at};

/// Fences with these info words are searched for JSON. Others count only if JSON fills them.
fn may_hold_json(info: &[u8]) -> bool {
    let word =
        info.split(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default().to_ascii_lowercase();
    word.starts_with(b"json")
        || ["", "text", "txt", "plaintext", "markdown", "md", "output"]
            .iter()
            .any(|name| name.as_bytes() == word)
}

/// The end of the info word at `start`, and whether JSON follows it on the same line or the next.
pub(super) fn json_after_info(text: &[u8], start: usize) -> (usize, bool) {
    let word_end =
        start + text[start..].iter().take(32).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    (word_end, super::probe::is_promising(text, skip_blank(text, word_end)))
}

impl Walker<'_> {
    /// Reads the fence whose marks begin a line at `start`. Returns where to go on.
    pub(super) fn block_fence(&mut self, start: usize, limit: usize) -> usize {
        let text = &self.text[..limit];
        let length = marks(&text[start..]);
        let (line, body_start) = line_at(text, start);
        let (word_end, has_json) = json_after_info(text, start + length);
        if has_json && skip_blank(text, word_end) < line.end {
            return self.inline_fence(start, limit);
        }
        let info = Span::new(start + length, line.end).trimmed(text);
        let quoted = self.blocks.is_quoted();
        let (body_end, closer_end) = self.commonmark_end(text, &text[start..start + length], body_start);
        let span = Span::new(start, closer_end.unwrap_or(body_end));
        let fence = Fence {
            span,
            body: Span::new(body_start, body_end),
            info,
            closed: closer_end.is_some(),
            standard: true,
            quoted,
        };
        self.fill(fence, length, limit)
    }

    /// Reads the marks at `start`, which CommonMark takes for no fence. Returns where to go on.
    pub(super) fn inline_fence(&mut self, start: usize, limit: usize) -> usize {
        let text = &self.text[..limit];
        let length = marks(&text[start..]);
        let (word_end, has_json) = json_after_info(text, start + length);
        let padding = text[word_end..].iter().take_while(|byte| b" \t\r".contains(byte)).count();
        let ends_line = text.get(word_end + padding) == Some(&b'\n');
        let info = Span::new(start + length, word_end);
        // Marks at the end of a line with no info word and no JSON after them close something.
        if length < 3 || !(has_json || (ends_line && !info.is_empty())) {
            return start + length;
        }
        let body_start = word_end + padding + usize::from(ends_line);
        let closer =
            memmem::find(&text[body_start..], &text[start..start + 3]).map(|found| body_start + found);
        let end = closer.map_or(limit, |closer| closer + marks(&text[closer..]));
        let body = Span::new(body_start, closer.unwrap_or(limit));
        let fence = Fence {
            span: Span::new(start, end),
            body,
            info,
            closed: closer.is_some(),
            standard: false,
            quoted: false,
        };
        self.fill(fence, length, limit)
    }

    /// The end of the body, and of the closing marks if there are any. Blanks block-quote marks.
    fn commonmark_end(&mut self, text: &[u8], opener: &[u8], mut at: usize) -> (usize, Option<usize>) {
        static FINDERS: LazyLock<[memmem::Finder; 2]> =
            LazyLock::new(|| ["```", "~~~"].map(memmem::Finder::new));
        let finder = &FINDERS[usize::from(opener[0] == b'~')];
        while at < text.len() {
            if self.blocks.is_top_level() {
                let Some(found) = finder.find(&text[at..]) else { break };
                at += memchr::memrchr(b'\n', &text[at..at + found]).map_or(0, |newline| newline + 1);
            }
            let (line, next) = line_at(text, at);
            let Some(content) = self.blocks.inside(line.of(text)) else { return (at, None) };
            if self.blocks.is_quoted() {
                self.found.unquoted.get_or_insert_with(|| self.text.to_vec())[at..at + content.at]
                    .iter_mut()
                    .filter(|byte| **byte == b'>')
                    .for_each(|mark| *mark = b' ');
            }
            if let Some(closer) = content.unindented().filter(|closer| closer.rest().starts_with(opener)) {
                let length = marks(closer.rest());
                if closer.rest()[length..].trim_ascii().is_empty() {
                    return (at, Some(at + closer.at + length));
                }
            }
            at = next;
        }
        (text.len(), None)
    }

    /// Finds the candidates in a fence, corrects its end by them, and records it.
    fn fill(&mut self, mut fence: Fence, length: usize, limit: usize) -> usize {
        let searched = may_hold_json(fence.info.of(self.text));
        let (index, first_new) = (self.found.fences.len(), self.found.candidates.len());
        let mut searched_from = fence.body.start;
        let mut first = self.probe_leading(fence.body);
        let left_open = first.as_ref().map_or(fence.body.is_empty() && !fence.closed, |probe| probe.is_cut);
        if left_open && fence.body.end < limit {
            // Backticks in a string, or a line indented too little for its list item, end no JSON.
            let longer = self.probe_leading(Span::new(fence.body.start, limit));
            let is_closed_after =
                |end| marks(&self.text[skip_blank(self.json_text(), end).min(limit)..limit]) >= 3;
            first = longer
                .filter(|probe| !probe.is_cut && (is_closed_after(probe.span.end) || probe.valid))
                .or(first);
        }
        if searched && self.note_tail(fence.body, first.as_ref()) {
            searched_from = fence.body.end;
        } else if let Some(probe) = first {
            searched_from = probe.span.end;
            // The text between the two ends will be searched for a closer again, so that is paid for.
            let standard = fence;
            self.end_after_json(&mut fence, probe.span.end, length, limit);
            let searched_again = standard.span.end.saturating_sub(fence.span.end);
            if searched_again > self.allowance {
                fence = standard;
                self.found.limits.add(Limit::Brackets);
            }
            self.allowance = self.allowance.saturating_sub(searched_again);
            let fills = skip_blank(self.json_text(), probe.span.end) >= fence.body.end;
            if searched || fills {
                self.record(
                    &probe,
                    if searched { Standing::Declared } else { probe.standing.min(Standing::Likely) },
                );
            }
        }
        if searched {
            self.search_plain(Span::new(searched_from.min(fence.body.end), fence.body.end));
        }
        self.found.candidates[first_new..].iter_mut().for_each(|candidate| candidate.fence = Some(index));
        self.found.fences.push(fence);
        fence.span.end
    }

    /// Marks right after the JSON close its fence, even if they share its line or are too few.
    fn end_after_json(&self, fence: &mut Fence, json_end: usize, length: usize, limit: usize) {
        let text = &self.json_text()[..limit];
        let next = skip_blank(text, json_end);
        let closer = Span::sized(next, marks(&text[next..]));
        let overruns = json_end > fence.body.end;
        let is_own_closer = fence.closed && closer.end == fence.span.end;
        let is_inner = fence.closed && (3..length).contains(&closer.len());
        if !overruns && (closer.is_empty() || is_own_closer || is_inner || next >= fence.body.end) {
            return;
        }
        let line_start =
            memchr::memrchr(b'\n', &text[json_end..next]).map_or(next, |newline| json_end + newline + 1);
        fence.body.end = if closer.is_empty() { json_end } else { line_start };
        fence.span.end = if closer.is_empty() { json_end } else { closer.end };
        fence.closed = closer.len() >= length;
        fence.standard = false;
    }
}
