//! One pass over a text, line by line through prose and in leaps over JSON.

use memchr::memmem;

use super::blocks::{Blocks, marks};
use super::probe::{Probe, is_promising};
use super::{Candidate, Fence, Standing, skip_blank};
use crate::json::items::Item;
use crate::source::{BOM, Limit, LimitsMet, Span, ansi, line_at};

pub const THINK_TAGS: [(&str, &str); 6] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis", "<|end|>"),
];

#[derive(Default)]
pub(super) struct Found {
    pub fences: Vec<Fence>,
    pub candidates: Vec<Candidate>,
    pub thinking: Vec<Span>,
    pub unquoted: Option<Vec<u8>>,
    pub limits: LimitsMet,
    pub tail: Option<Span>,
    /// The first value that is only a member of broken JSON, with what stands before it on its line.
    pub fragment: Option<Span>,
    /// The longest valid container that every parser reads alike.
    pub ordinary: Span,
    pub items: Vec<Item>,
    /// The span and limit of a broken candidate whose one fault leaves nothing to weigh.
    pub harmless: Option<(Span, usize)>,
}

impl Found {
    /// Beside a fence that says `json`, a value without keys in a plain fence is what some code prints.
    pub fn demote_printouts(&mut self, text: &[u8]) {
        let says_json = |candidate: &Candidate| {
            let info = candidate.fence.map(|index| self.fences[index].info.of(text));
            info.and_then(<[u8]>::first_chunk::<4>).is_some_and(|word| word.eq_ignore_ascii_case(b"json"))
        };
        if self
            .candidates
            .iter()
            .any(|candidate| candidate.standing == Standing::Declared && says_json(candidate))
        {
            for candidate in &mut self.candidates {
                if candidate.fence.is_some()
                    && !says_json(candidate)
                    && memmem::find(candidate.span.of(text), b"\":").is_none()
                {
                    candidate.standing = candidate.standing.min(Standing::InlineCode);
                }
            }
        }
    }
}

pub(super) struct Walker<'t> {
    pub text: &'t [u8],
    pub found: Found,
    pub blocks: Blocks,
    /// Bytes left for tolerant reading. Prose full of brackets would otherwise be read many times.
    pub allowance: usize,
    /// With the allowance spent, brackets before this offset are not tried again.
    pub known_invalid_until: usize,
    in_think_block: bool,
    /// Closing tags that were looked for and are nowhere further on.
    absent_closers: Vec<&'static str>,
}

pub(super) fn walk(text: &[u8]) -> Found {
    let mut walker = Walker {
        text,
        found: Found::default(),
        blocks: Blocks::default(),
        allowance: 4 * text.len() + (1 << 22),
        known_invalid_until: 0,
        in_think_block: false,
        absent_closers: Vec::new(),
    };
    match html_page_json(text) {
        Some(block) => walker.search_plain(block),
        None => walker.search_reply(if text.starts_with(BOM) { BOM.len() } else { 0 }),
    }
    walker.found.limits |= Limit::MarkdownDepth.when(walker.blocks.has_missed_fence);
    walker.found
}

/// True if `text` begins with one of HTML's own tags. A model's `<json>` or `<answer>` is none.
pub fn starts_with_html(text: &[u8]) -> bool {
    const TAGS: [&str; 14] = [
        "!doctype", "html", "head", "body", "div", "pre", "code", "p", "b", "h1", "title", "center", "span",
        "br",
    ];
    let head = Span::sized(skip_blank(text, 0), 16).of(text).to_ascii_lowercase();
    let name = head.strip_prefix(b"<").and_then(|tag| tag.split(|byte| b" \r\n/>".contains(byte)).next());
    name.is_some_and(|name| TAGS.iter().any(|tag| tag.as_bytes() == name))
}

/// For an HTML page, where JSON may stand: in its `<pre>`, as a browser saves it, and not in its scripts.
fn html_page_json(text: &[u8]) -> Option<Span> {
    let is_page = starts_with_html(text)
        && ["<script", "<style", "<body", "<BODY"]
            .iter()
            .any(|tag| memmem::find(text, tag.as_bytes()).is_some());
    let block = || {
        memmem::find(text, b"<pre")
            .and_then(|start| Some(Span::sized(start, memmem::find(&text[start..], b"</pre>")?)))
    };
    is_page.then(|| block().unwrap_or_default())
}

/// The next byte of prose that may begin something: a line end, a fence, a tag, a bracket or an escape.
fn next_of_note(text: &[u8], mut at: usize) -> usize {
    let is_of_note = |byte: &u8| b"\n`<{[\x1b".iter().fold(false, |any, mark| any | (mark == byte));
    // Without an early exit, the test of a whole block becomes a few vector instructions.
    while text[at..]
        .first_chunk::<32>()
        .is_some_and(|block| !block.iter().fold(false, |any, byte| any | is_of_note(byte)))
    {
        at += 32;
    }
    at + text[at..].iter().take_while(|byte| !is_of_note(byte)).count()
}

impl Walker<'_> {
    pub(super) fn json_text(&self) -> &[u8] {
        self.found.unquoted.as_deref().unwrap_or(self.text)
    }

    pub(super) fn record(&mut self, probe: &Probe, standing: Standing) {
        let &Probe { span, valid, starts_line, limit, .. } = probe;
        self.found.candidates.push(Candidate { span, valid, fence: None, standing, starts_line, limit });
    }

    fn search_reply(&mut self, start: usize) {
        let whole = Span::new(start, self.text.len());
        match self.probe_leading(whole) {
            first if self.note_tail(whole, first.as_ref()) => {}
            Some(probe) => {
                self.record(&probe, probe.standing);
                self.search_markdown(Span::new(probe.span.end, whole.end), false);
            }
            None => self.search_markdown(whole, true),
        }
    }

    /// True if `within`, which begins with the JSON `first` if with any, is a document that lost its start.
    pub(super) fn note_tail(&mut self, within: Span, first: Option<&Probe>) -> bool {
        let text = self.json_text();
        // A spare bracket after an object, or a lost brace alone, is that object's own fault.
        let is_inner_array = |first: &Probe| {
            text[first.span.start] == b'[' && first.strict_end.is_some_and(|end| text.get(end) == Some(&b','))
        };
        let is_tail = first.is_none_or(is_inner_array) && super::tail::is_tail(within.of(text));
        self.found.tail = self.found.tail.or(is_tail.then(|| within.trimmed(self.text)));
        is_tail
    }

    fn search_markdown(&mut self, within: Span, mut starts_line: bool) {
        let text = &self.text[..within.end];
        let mut at = within.start;
        while at < text.len() {
            if starts_line && let Some(offset) = self.blocks.next_line(line_at(text, at).0.of(text)) {
                at = self.block_fence(at + offset, within.end);
            } else {
                at = next_of_note(text, at);
                at = match text.get(at) {
                    None => break,
                    Some(b'\n') => at + 1,
                    Some(b'`') if marks(&text[at..]) >= 3 => self.inline_fence(at, within.end),
                    Some(_) => {
                        self.think_block(at, within.end).unwrap_or_else(|| self.bracket(at, within.end))
                    }
                };
            }
            starts_line = text[at - 1] == b'\n';
        }
    }

    /// Searches a fence's body, where no other fence or tag counts.
    pub(super) fn search_plain(&mut self, within: Span) {
        let mut at = within.start;
        while let Some(found) = memchr::memchr3(b'{', b'[', 0x1b, &self.text[at..within.end]) {
            at = self.bracket(at + found, within.end);
        }
    }

    /// Records the candidate at `at`, if there is one. Returns where to go on.
    fn bracket(&mut self, at: usize, limit: usize) -> usize {
        let text = &self.json_text()[..limit];
        if let Some(end) = ansi::sequence_end(text, at) {
            return end;
        }
        let Some(probe) = is_promising(text, at).then(|| self.probe(at, limit, false)).flatten() else {
            return at + 1;
        };
        if let Some(tail) = super::tail::around(&self.json_text()[..limit], probe.span) {
            self.found.fragment.get_or_insert(tail);
            return tail.end;
        }
        self.record(&probe, probe.standing);
        probe.span.end.max(at + 1)
    }

    /// Reads the think block that opens or closes at `at`. Returns where to go on.
    fn think_block(&mut self, at: usize, limit: usize) -> Option<usize> {
        let rest = &self.text[at..limit];
        if self.in_think_block || !matches!(rest[0], b'<' | b'[') || self.text[..at].ends_with(b"`") {
            return None;
        }
        // Some chat templates put the opening tag in the prompt, so the reply holds only the closing one.
        if rest.starts_with(b"</think>")
            && self.found.thinking.is_empty()
            && skip_blank(self.text, at + "</think>".len()) < limit
        {
            return Some(self.note_thinking(Span::new(0, at + "</think>".len()), 0));
        }
        let (opener, closer) =
            THINK_TAGS.into_iter().find(|(opener, _)| rest.starts_with(opener.as_bytes()))?;
        let close =
            (!self.absent_closers.contains(&closer)).then(|| memmem::find(rest, closer.as_bytes())).flatten();
        if close.is_none() && !self.absent_closers.contains(&closer) {
            self.absent_closers.push(closer);
        }
        // A tag that never closes is only a mention, unless it begins its line.
        if close.is_none() && at > skip_blank(&self.text[..at.min(64)], 0) && self.text[at - 1] != b'\n' {
            return None;
        }
        let body = Span::new(at + opener.len(), close.map_or(limit, |found| at + found));
        let first_draft = self.found.candidates.len();
        self.in_think_block = true;
        self.search_markdown(body, false);
        self.in_think_block = false;
        Some(self.note_thinking(Span::new(at, close.map_or(limit, |_| body.end + closer.len())), first_draft))
    }

    fn note_thinking(&mut self, block: Span, first_draft: usize) -> usize {
        self.found.candidates[first_draft..]
            .iter_mut()
            .for_each(|candidate| candidate.standing = Standing::Draft);
        self.found.thinking.push(block);
        self.blocks.close_all();
        block.end
    }
}
