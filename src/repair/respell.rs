//! The original's values, spelled as JSON.

use super::Text;
use super::fitting::Fitting;
use super::leaf::{CutWord, Meaning, has_no_valid_part};
use super::mend::{Unmendable, mend_reading};
use super::original::Original;
use super::outline::{Id, NodeKind, Outline};
use crate::diagnose::Contract;
use crate::json::readings::Reading;
use crate::json::{Container, Scalar, is_whitespace, strict, string};

/// JSON on its way into a text.
#[derive(Clone, Debug, Default)]
pub struct Piece {
    pub text: String,
    /// The flag of each value that a person typed, and where in `text` it starts.
    pub typed: Vec<(usize, usize)>,
}

impl Piece {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), typed: Vec::new() }
    }

    pub fn typed(flag: usize, json: &str) -> Self {
        Self { text: json.into(), typed: vec![(flag, 0)] }
    }

    pub fn push(&mut self, other: &Self) {
        self.typed.extend(other.typed.iter().map(|&(flag, at)| (flag, self.text.len() + at)));
        self.text.push_str(&other.text);
    }
}

/// How the text that a value goes into is laid out.
#[derive(Clone, Copy, Default)]
pub struct Spacing {
    /// It has line breaks, so the value keeps its own.
    has_lines: bool,
    /// What follows a colon or a comma.
    pub space: &'static str,
}

impl Spacing {
    pub fn of(outline: &Outline, root: Id) -> Self {
        let spelling = outline.spelling(root);
        let mut values = (root + 1..outline.node(root).next).map(|id| outline.node(id).span.start);
        let is_tight = values.any(|at| matches!(outline.text[..at], [.., b':' | b',']));
        Self { has_lines: spelling.contains(&b'\n'), space: if is_tight { "" } else { " " } }
    }

    /// The line break and indentation that stand before `at`.
    pub fn break_before(self, text: &[u8], at: usize) -> Option<&str> {
        let blank = text[..at].iter().rev().take_while(|&&byte| is_whitespace(byte)).count();
        str::from_utf8(&text[at - blank..at]).ok().filter(|blank| self.has_lines && blank.contains('\n'))
    }
}

/// What to write for a value.
pub enum Pick {
    Own,
    Nothing,
    Other(Piece),
}

fn as_written(spelling: &[u8]) -> Option<String> {
    str::from_utf8(spelling).ok().filter(|_| strict::is_valid(spelling)).map(str::to_owned)
}

fn quoted(text: &[u8]) -> Option<String> {
    serde_json::to_string(str::from_utf8(text).ok()?).ok()
}

pub fn key_json(outline: &Outline, id: Id) -> Option<String> {
    as_written(outline.key_spelling(id))
        .filter(|key| key.starts_with('"'))
        .or_else(|| quoted(&outline.key(id)?))
}

/// A leaf that is cut goes as far as it went. `None` if no JSON value is equal to it.
pub fn leaf_json(outline: &Outline, id: Id) -> Option<String> {
    let (node, spelling) = (outline.node(id), outline.spelling(id));
    let is_cut_word = node.cut && matches!(node.kind, NodeKind::Scalar(Scalar::Number | Scalar::Bare));
    match (is_cut_word.then(|| CutWord::of(spelling)), outline.meaning(id)) {
        (Some(CutWord::Keyword(word)), _) => Some(word.into()),
        (Some(CutWord::Number(digits)), _) => as_written(digits),
        (_, Meaning::Foreign) => None,
        (_, Meaning::Empty(Container::Object)) => Some("{}".into()),
        (_, Meaning::Empty(Container::Array)) => Some("[]".into()),
        (_, Meaning::Text(text)) => as_written(spelling)
            .filter(|_| node.kind == NodeKind::Scalar(Scalar::String))
            .or_else(|| quoted(&text)),
        (_, Meaning::Number(word) | Meaning::Keyword(word)) => as_written(&word),
    }
}

/// Whether a string has an escape such as `\ud83d` without its partner, which [`leaf_json`] makes text.
pub fn has_half_character(outline: &Outline, id: Id) -> bool {
    let (spelling, mut at) = (if outline.is_leaf(id) { outline.spelling(id) } else { &[] }, 0);
    while let Some(found) = memchr::memchr(b'\\', &spelling[at..]) {
        at = match string::escape(spelling, at + found) {
            Ok((_, end)) => end,
            Err(stop) if stop.expected == strict::Expected::SurrogatePair => return true,
            Err(_) => at + found + 1,
        };
    }
    false
}

/// The value `top`, with what `pick` says in place of each value in it.
pub fn value_json(outline: &Outline, top: Id, spacing: Spacing, pick: impl Fn(Id) -> Pick) -> Option<Piece> {
    let (mut out, mut id) = (Piece::default(), top);
    // Each open container, and whether anything was written in it.
    let mut open: Vec<(Id, Container, bool)> = Vec::new();
    loop {
        while let Some((closed, container, is_filled)) = open.pop_if(|open| outline.node(open.0).next <= id) {
            let last_line =
                spacing.break_before(&outline.text, outline.node(closed).span.end.saturating_sub(1));
            out.text.extend(last_line.filter(|_| is_filled));
            out.text.push(container.closer().into());
        }
        if id >= outline.node(top).next {
            return Some(out);
        }
        let (node, picked) = (outline.node(id), pick(id));
        if matches!(picked, Pick::Nothing)
            || (id != top && matches!(picked, Pick::Own) && has_no_valid_part(outline, id))
        {
            id = node.next;
            continue;
        }
        if let Some((_, container, is_filled)) = open.last_mut() {
            let (comma, space) =
                if std::mem::replace(is_filled, true) { (",", spacing.space) } else { ("", "") };
            let gap = spacing.break_before(&outline.text, outline.member_span(id).start);
            out.text.extend([comma, gap.unwrap_or(space)]);
            if *container == Container::Object {
                out.text.extend([&key_json(outline, id)?, ":", spacing.space]);
            }
        }
        match (picked, node.kind) {
            (Pick::Other(piece), _) => out.push(&piece),
            (_, NodeKind::Container(container)) if !outline.is_leaf(id) => {
                out.text.push(if container == Container::Object { '{' } else { '[' });
                open.push((id, container, false));
                id += 1;
                continue;
            }
            _ => out.text.push_str(&leaf_json(outline, id)?),
        }
        id = node.next;
    }
}

/// The built-in repair, for a person to review. Where [`super::mend`] refuses, it takes the likeliest
/// reading and writes `null` for a value that JSON lacks. The review flags both.
pub fn draft(original: Text, contract: &Contract) -> Result<Vec<u8>, Unmendable> {
    draft_reading(original, &Fitting::of(original, contract).fits[0].reading, BareWords::Doubted)
}

/// What a draft makes of the words without quotes, other than the one that the repairer refused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BareWords {
    /// They become `null`, so that a review flags them.
    Doubted,
    /// They become strings, so that the readings which differ in one can be told apart.
    Quoted,
}

pub(super) fn draft_reading(
    original: Text,
    reading: &Reading,
    words: BareWords,
) -> Result<Vec<u8>, Unmendable> {
    let refusal = match mend_reading(original, reading) {
        Ok(mended) => return Ok(mended.text),
        Err(refusal) => refusal,
    };
    let too_large =
        |limit: super::TooLarge| Unmendable { reason: limit.to_string(), span: None, ambiguity: None };
    let Original { outline, documents, edited, .. } =
        Original::read_as(original, Fitting::only(reading.clone()), 0).map_err(too_large)?;
    let (Some(document), Some(culprit)) = (documents.first(), refusal.span) else { return Err(refusal) };
    let is_hole = |id: Id| {
        let node = outline.node(id);
        // The repairer names only its first refusal, and any bare word may be another, as `tru` is.
        let is_word = || {
            words == BareWords::Doubted
                && node.kind == NodeKind::Scalar(Scalar::Bare)
                && !node.cut
                && matches!(outline.meaning(id), Meaning::Text(_))
        };
        let is_culprit = || is_word() || edited.original_span(node.span).overlaps(culprit);
        outline.is_leaf(id)
            && !has_no_valid_part(&outline, id)
            && (is_culprit() || leaf_json(&outline, id).is_none())
    };
    let pick = |id| if is_hole(id) { Pick::Other(Piece::plain("null")) } else { Pick::Own };
    // With nothing to flag, the review would vouch for a guess.
    let drafted = outline
        .ids()
        .any(is_hole)
        .then(|| value_json(&outline, document.root, Spacing::of(&outline, document.root), pick));
    drafted.flatten().map(|piece| (piece.text + "\n").into_bytes()).ok_or(refusal)
}
