//! Tool calls that a server left in the text, in the model's own markup.

mod cursor;
mod dialects;
mod grammars;
mod literal;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use bstr::ByteSlice;
use bytes::Bytes;

pub use dialects::Dialect;

use self::cursor::{Cursor, Miss};
use self::dialects::DIALECTS;
use self::grammars::Reader;
use super::walk::Found;
use super::{Candidate, Layout, skip_blank};
use crate::json::tolerant::special_token_end;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct TextCall {
    pub dialect: &'static Dialect,
    /// `None` if the text breaks off before it. May hold anything: escape it for display.
    pub name: Option<String>,
    /// As JSON; `None` if they are cut or broken.
    pub arguments: Option<String>,
    pub span: Span,
}

/// What is wrong with the markup itself.
#[derive(Clone, Debug)]
pub enum Flaw {
    Cut,
    Json(Candidate),
    /// The phrase is safe to print.
    Markup {
        at: usize,
        phrase: String,
    },
}

#[derive(Clone, Debug)]
pub struct Markup {
    /// That of the first call.
    pub dialect: &'static Dialect,
    /// In text order, and never empty.
    pub calls: Vec<TextCall>,
    /// Each run of calls with its markers, in text order.
    pub blocks: Vec<Span>,
    /// The first.
    pub flaw: Option<Flaw>,
    json: Vec<Candidate>,
}

/// Each call with broken JSON may cost a search to the end of the text, so reading stops after this many.
const MAX_BROKEN: usize = 64;

/// Finds every word that a marked dialect can begin with.
static OPENERS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let words = DIALECTS.iter().filter(|dialect| !dialect.is_unmarked).flat_map(Dialect::openers);
    AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(words).ok()
});

impl Markup {
    /// The markup of a text whose layout is not otherwise needed. Cheap where there is none.
    pub fn of(text: &Bytes) -> Option<Self> {
        Self::find(text, &Found::default())?;
        Layout::of(text).markup
    }

    pub(super) fn find(text: &[u8], found: &Found) -> Option<Self> {
        let is_json = |only: &Candidate| only.valid && only.span == Span::new(0, text.len()).trimmed(text);
        if found.candidates.first().is_some_and(is_json) {
            return unmarked(text, 0);
        }
        let thinking_end = memchr::memchr_iter(b'<', text).find(|&at| text[at..].starts_with(b"</think>"));
        let after_thinking = thinking_end.map_or(0, |at| at + "</think>".len());
        marked(text, found).or_else(|| unmarked(text, after_thinking)).or_else(|| {
            // After a sentence, JSON is more likely the answer than a call.
            let last_line = text.trim_ascii_end().rfind_byte(b'\n')?;
            let is_in_fence = found.fences.last().is_some_and(|fence| fence.span.contains(last_line));
            unmarked(text, last_line)
                .filter(|markup| !is_in_fence && markup.dialect.grammar == dialects::Grammar::Python)
        })
    }

    /// Whether reading stopped at its bound, so that more calls may follow.
    pub fn is_partial(&self) -> bool {
        self.json.iter().filter(|json| !json.valid).count() >= MAX_BROKEN
    }

    pub fn span(&self) -> Span {
        let ends = self.blocks.first().zip(self.blocks.last());
        ends.map_or_else(Span::default, |(first, last)| Span::new(first.start, last.end))
    }

    /// Whether byte `at` is a part of the markup.
    pub fn holds(&self, at: usize) -> bool {
        self.blocks
            .get(self.blocks.partition_point(|block| block.end <= at))
            .is_some_and(|block| block.contains(at))
    }

    /// What a server's tool parser may give to its JSON parser: a broken call's JSON, or all that follows
    /// the first marker.
    pub fn parsed_pieces(&self, text: &[u8]) -> Vec<Span> {
        let broken =
            self.json.iter().find(|json| !json.valid).map(|json| Span::new(json.span.start, json.limit));
        let inside = self.blocks.first().and_then(|block| {
            let start = special_token_end(text, block.start)?;
            let inner = Span::new(start, block.end.max(start)).of(text);
            Some(Span::sized(start, inner.strip_suffix(self.dialect.tail.as_bytes()).unwrap_or(inner).len()))
        });
        broken.into_iter().chain(inside).flat_map(|piece| [piece.trimmed(text), piece]).collect()
    }

    /// The calls as JSON, if all of them are whole: one object, or an array of several.
    pub fn as_json(&self) -> Option<String> {
        let object = |call: &TextCall| {
            let name = literal::json_string(call.name.as_ref()?.as_bytes());
            Some(format!("{{\"name\": {name}, \"arguments\": {}}}", call.arguments.as_ref()?))
        };
        let objects = self.calls.iter().map(object).collect::<Option<Vec<_>>>()?;
        Some(if objects.len() == 1 { objects.concat() } else { format!("[{}]", objects.join(",\n ")) })
    }

    /// Leaves as candidates in the markup only the JSON of whole calls: one parameter is never the payload.
    pub(super) fn correct(&self, found: &mut Found) {
        let overlaps = |span: Span| {
            let next = self.blocks.get(self.blocks.partition_point(|block| block.end <= span.start));
            next.is_some_and(|block| block.overlaps(span))
        };
        let own = self.json.iter().map(|json| {
            match found.candidates.binary_search_by_key(&json.span.start, |known| known.span.start) {
                Ok(index) if found.candidates[index].span == json.span && json.valid => Candidate {
                    standing: found.candidates[index].standing.max(json.standing),
                    ..found.candidates[index]
                },
                _ => *json,
            }
        });
        let own: Vec<Candidate> = own.collect();
        found.candidates.retain(|candidate| !overlaps(candidate.span));
        found.candidates.extend(own);
        found.candidates.sort_by_key(|candidate| candidate.span);
        found.tail = found.tail.filter(|tail| !overlaps(*tail));
        found.fragment = found.fragment.filter(|fragment| !overlaps(*fragment));
        // A call on gpt-oss's analysis channel, or a tag in a parameter, is no reasoning.
        found.thinking.retain(|block| !self.holds(block.start));
    }

    fn append(&mut self, mut more: Self) {
        self.calls.append(&mut more.calls);
        self.blocks.append(&mut more.blocks);
        self.json.append(&mut more.json);
        self.flaw = self.flaw.take().or(more.flaw);
    }
}

fn marked(text: &[u8], found: &Found) -> Option<Markup> {
    let (mut all, mut at, mut read_to) = (None::<Markup>, 0, 0);
    // A marker in a JSON string is no call, so a large payload need not be searched.
    let valid = found.candidates.iter().filter(|candidate| candidate.valid);
    let skipped = valid.map(|candidate| candidate.span).max_by_key(|span| span.len()).unwrap_or_default();
    let find =
        |from: usize, to: usize| OPENERS.as_ref()?.find(aho_corasick::Input::new(text).range(from..to));
    let next = |at: usize| match at <= skipped.start {
        true => find(at, skipped.start).or_else(|| find(skipped.end, text.len())),
        false => find(at, text.len()),
    };
    let mut broken = 0;
    while let Some(opener) = next(at).filter(|_| broken < MAX_BROKEN) {
        let (start, word) = (opener.start(), &text[opener.range()]);
        let mut dialects = DIALECTS.iter().filter(|dialect| !dialect.is_unmarked);
        let is_plain_word = word[0].is_ascii_alphabetic();
        let is_in_place = match word {
            b"Action:" => start == 0 || text[start - 1] == b'\n',
            b"call:" | b"functions." => start == read_to || !text[start - 1].is_ascii_alphanumeric(),
            _ => !is_in_sentence(&text[..start], &text[opener.end()..]),
        };
        // A dialect that reads it whole wins over an earlier one that finds it cut.
        let block = (is_in_place && !is_only_shown(text, found, start, read_to))
            .then(|| {
                let first = dialects.find_map(|dialect| block(text, start, dialect))?;
                let is_cut = |block: &Markup| matches!(block.flaw, Some(Flaw::Cut)) && block.calls.len() == 1;
                let better = is_cut(&first).then(|| {
                    dialects.filter_map(|dialect| block(text, start, dialect)).find(|other| !is_cut(other))
                });
                Some(better.flatten().unwrap_or(first))
            })
            .flatten()
            .filter(|block| {
                // A word that ends a sentence is no call that was cut.
                let is_only_begun = matches!(block.flaw, Some(Flaw::Cut)) && block.calls[0].name.is_none();
                !is_only_begun
                    || (!is_plain_word
                        && (start == 0
                            || text[start - 1] == b'\n'
                            || opener.end() < text.trim_ascii_end().len()))
            });
        at = opener.end();
        if let Some(block) = block {
            read_to = block.span().end;
            broken += block.json.iter().filter(|json| !json.valid).count();
            at = at.max(read_to);
            match &mut all {
                Some(all) => all.append(block),
                None => all = Some(block),
            }
        }
    }
    all
}

/// Whether a marker stands between two plain words, as in `Use <tool_call> tags.`
fn is_in_sentence(before: &[u8], after: &[u8]) -> bool {
    let Some(after) = after.strip_prefix(b" ") else { return false };
    let word = after.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    matches!(before, [.., last, b' '] if last.is_ascii_alphabetic())
        && word > 0
        && matches!(after[word..], [b'.' | b',' | b':', b' ' | b'\n', ..] | [b' ', b'a'..=b'z', ..])
}

/// Whether a marker stands in code, in a JSON string or in a draft. What opens before `read_to` lies in
/// a call's own arguments, and does not count.
fn is_only_shown(text: &[u8], found: &Found, at: usize, read_to: usize) -> bool {
    fn around<T>(list: &[T], at: usize, span: impl Fn(&T) -> Span) -> Option<Span> {
        list[..list.partition_point(|item| span(item).start < at)]
            .last()
            .map(span)
            .filter(|span| span.contains(at))
    }
    let fence = around(&found.fences, at, |fence| fence.span);
    let json = around(&found.candidates, at, |candidate| candidate.span);
    let draft =
        around(&found.thinking, at, |block| *block).filter(|block| skip_blank(text, block.end) < text.len());
    let before = &text[read_to.max(at.saturating_sub(256))..at];
    let line = before.rsplit_str("\n").next().unwrap_or_default();
    let is_indented_code =
        line.starts_with(b"    ") && line.trim_ascii().is_empty() && read_to == 0 && at > skip_blank(text, 0);
    [fence, json, draft].into_iter().flatten().any(|span| span.start >= read_to)
        || bytecount::count(line, b'`') % 2 == 1
        || is_indented_code
}

/// Calls without a marker count only if they are all that is left of the text from `start`.
fn unmarked(text: &[u8], start: usize) -> Option<Markup> {
    let start = skip_blank(text, start);
    // Each such dialect starts with a bracket, or with a name that is glued to one or to `function`.
    let after_name =
        text[start..].iter().find(|byte| !byte.is_ascii_alphanumeric() && !b"_-.".contains(byte));
    if !matches!(after_name, Some(b'{' | b'[')) && !text[start..].starts_with(b"function") {
        return None;
    }
    let mut dialects = DIALECTS.iter().filter(|dialect| dialect.is_unmarked);
    dialects.find_map(|dialect| {
        let block = block(text, start, dialect)?;
        let end = skip_blank(text, block.span().end);
        let is_all = skip_blank(text, special_token_end(text, end).unwrap_or(end)) == text.len();
        (is_all && block.calls[0].name.is_some()).then_some(block)
    })
}

/// The calls of one dialect that follow each other from `start`.
fn block(text: &[u8], start: usize, dialect: &'static Dialect) -> Option<Markup> {
    let mut cursor = Cursor::new(text, start);
    cursor.take(dialect.wrapper[0]).ok()?;
    let mut reader = Reader { dialect, cursor, calls: Vec::new(), json: Vec::new() };
    let mut broken = 0;
    loop {
        let (before, calls, json) = (reader.cursor.clone(), reader.calls.len(), reader.json.len());
        if call(&mut reader).is_none() {
            reader.cursor = before;
            reader.calls.truncate(calls);
            reader.json.truncate(json);
            break;
        }
        broken += reader.json[json..].iter().filter(|json| !json.valid).count();
        if reader.cursor.rest().is_empty() || broken >= MAX_BROKEN {
            break;
        }
    }
    reader.calls.first()?;
    reader.cursor.close(dialect.wrapper[1]);
    let Reader { cursor, calls, json, .. } = reader;
    Some(Markup { dialect, calls, blocks: vec![Span::new(start, cursor.at)], flaw: cursor.flaw, json })
}

/// One head, the calls after it, and its tail.
fn call(reader: &mut Reader) -> Option<()> {
    let (dialect, start, first) = (reader.dialect, reader.cursor.next(), reader.calls.len());
    reader.cursor.name = None;
    let head = reader.cursor.take(dialect.head);
    if head == Err(Miss::Other) {
        return None;
    }
    if head.is_err() || reader.cursor.rest().is_empty() {
        // Plain words that the text ends in prove nothing.
        let taken = Span::new(start, reader.cursor.at.max(start)).of(reader.cursor.text);
        let is_begun = matches!(taken, [b'<' | b'[', ..]) || taken.contains_str("to=functions.");
        let is_wrapped = taken.is_empty()
            && !dialect.wrapper[0].is_empty()
            && reader.cursor.text[..start].trim_ascii_end().ends_with(b">");
        ((is_begun || is_wrapped) && !dialect.is_unmarked).then_some(())?;
        let arguments = reader.cut();
        reader.add(start, reader.name(), arguments);
        return Some(());
    }
    reader.body()?;
    // A bracket too many is the commonest flaw of a call whose JSON is otherwise whole.
    let mut after = reader.cursor.clone();
    let spare = after.next();
    while after.eat("}") || after.eat("]") {}
    if after.at > spare && !dialect.is_unmarked {
        after.note(spare, "nothing opened this closing bracket");
        reader.cursor = after;
    }
    reader.cursor.close(dialect.tail);
    if let [only] = &mut reader.calls[first..] {
        only.span = Span::new(start, reader.cursor.at);
    }
    Some(())
}
