//! Stretches that the structured layout shows as a short label.

use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use super::{Alignment, Match};
use crate::json::Container;
use crate::json::syntax::{Syntax, Token, TokenKind, Walk};
use crate::source::{Side, Span, char_start, counted, visible};

/// Fewer bytes than this are read as quickly as a label.
const WORTH_FOLDING: usize = 80;
/// A folded string keeps this many bytes in sight.
const STRING_HEAD: usize = 20;
/// From this many equal neighbours, all but the first and the last become one row.
const SHORTEST_RUN: usize = 6;
/// A folded container shows at most this many cells of its first members.
const WIDEST_PREVIEW: usize = 72;
const MOST_FOLDS: usize = 20_000;
/// Deeper containers are not looked into.
const DEEPEST: usize = 64;

/// What a fold hides of one text.
#[derive(Clone, Copy, Debug)]
struct Hidden {
    span: Span,
    count: usize,
    noun: &'static str,
    /// Whole members, and not the inside of one value.
    is_run: bool,
}

impl Hidden {
    fn members(container: Container, span: Span, count: usize, is_run: bool) -> Self {
        Self { span, count, noun: if container == Container::Object { "key" } else { "item" }, is_run }
    }

    /// The inside of the value that starts with `first`, which `walk` has just read.
    fn inside(text: &[u8], first: Token, walk: &mut Walk) -> Option<Self> {
        if let TokenKind::Open(container) = first.kind {
            let (closer, members) = walk.close(first.depth).filter(|&(_, members)| members > 0)?;
            return Some(Self::members(
                container,
                Span::new(first.span.end, closer.span.start),
                members,
                false,
            ));
        }
        (first.is_string() && first.span.len() >= 2 * WORTH_FOLDING).then(|| {
            let head = Span::sized(first.span.start, STRING_HEAD).of(text);
            let kept = head.iter().rposition(|&byte| byte == b' ').unwrap_or(STRING_HEAD);
            let span =
                Span::new(char_start(text, first.span.start + kept), char_start(text, first.span.end - 1));
            Self { span, count: span.len(), noun: "byte", is_run: false }
        })
    }
}

#[derive(Clone, Debug)]
pub struct Fold {
    pub spans: [Span; 2],
    /// Where the row that shows it ends, at the latest.
    pub reach: [usize; 2],
    /// It has a row of its own.
    pub is_run: bool,
    pub differs: bool,
    /// `8 keys`
    count: String,
    /// It is the inside of a container, and the same on both sides.
    has_preview: bool,
}

/// The first members of `inside` on one line, as many as fit in `cells`. The last is never shown.
fn preview(inside: &[u8], cells: usize) -> String {
    let head = &inside[..char_start(inside, inside.len().min(8 * WIDEST_PREVIEW))];
    let lines: Vec<&[u8]> = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect();
    let line = visible::line(lines.join(&b' ').trim_ascii());
    let ends_after = |mark: char| {
        let ends = line.match_indices(mark).map(|(at, _)| at + 1);
        ends.take_while(|&end| line[..end].width() <= cells.min(WIDEST_PREVIEW)).last()
    };
    line[..ends_after(',').or_else(|| ends_after(' ')).unwrap_or(0)].trim_end().to_owned()
}

impl Fold {
    /// Hides the same columns on both sides, so that they stay level.
    fn new(texts: [&[u8]; 2], alignment: &Alignment, side: Side, hidden: Hidden) -> Self {
        let level_with = |column: usize| match alignment.segments_from_column(column).next() {
            Some(segment) if segment.matched != Match::Equal => [0, 1].map(|index| {
                char_start(texts[index], segment.offsets_at(column)[index]).max(segment.spans[index].start)
            }),
            _ => alignment.offsets_at(column),
        };
        let past = |offset: usize| alignment.column_of(side, offset - 1) + 1;
        let (first, last) = (alignment.column_of(side, hidden.span.start), past(hidden.span.end));
        let (start, end) = (level_with(first), level_with(last));
        let closer = usize::from(!hidden.is_run);
        let rest = texts[side.index()].get(hidden.span.end + closer..).unwrap_or_default();
        let spacing = rest.iter().take(8).take_while(|byte| b", \r".contains(byte)).count();
        let row_end = hidden.span.end + closer + spacing + usize::from(rest.get(spacing) == Some(&b'\n'));
        let mut segments = alignment.segments_from_column(first).take_while(|segment| segment.column < last);
        let differs = segments.any(|segment| matches!(segment.matched, Match::Differs(_)));
        let equal = if alignment.diff().is_some() && !differs { "equal " } else { "" };
        Self {
            spans: [0, 1].map(|index| Span::new(start[index], end[index].max(start[index]))),
            reach: level_with(past(row_end.min(texts[side.index()].len()))),
            is_run: hidden.is_run,
            differs,
            count: counted(hidden.count, &format!("{equal}{}", hidden.noun)),
            has_preview: !hidden.is_run && !differs && hidden.noun != "byte",
        }
    }

    /// The fullest label for `cells`: `"id": 7, ⋯ 8 keys`, then `⋯ 8 keys`, then `⋯`. `text` is A's.
    pub fn label(&self, text: &[u8], cells: usize) -> String {
        if self.is_run {
            return format!("⋯ {}", self.count);
        }
        let count = format!(" ⋯ {} ", self.count);
        match cells.checked_sub(count.width()) {
            Some(left) if self.has_preview => preview(self.spans[0].of(text), left) + &count,
            Some(_) => count,
            None => " ⋯ ".into(),
        }
    }
}

/// In text order. They do not overlap.
#[derive(Clone, Debug, Default)]
pub struct Folds(Arc<[Fold]>);

impl Folds {
    pub fn all(&self) -> &[Fold] {
        &self.0
    }

    /// The bytes that are hidden with the one at `offset`.
    pub fn around(&self, side: Side, offset: usize) -> Option<Span> {
        let next = self.0.partition_point(|fold| fold.spans[side.index()].end <= offset);
        self.0.get(next).map(|fold| fold.spans[side.index()]).filter(|span| span.contains(offset))
    }

    pub fn without(&self, side: Side, hidden: Span) -> Self {
        Self(self.0.iter().filter(|fold| fold.spans[side.index()] != hidden).cloned().collect())
    }

    /// Folds the value at `offset`, or else the container around it, or opens it if it is folded.
    /// Also gives the offset at which its inside starts.
    pub fn toggled(
        &self,
        (texts, alignment): ([&[u8]; 2], &Alignment),
        syntax: &Syntax,
        side: Side,
        offset: usize,
    ) -> Option<(Self, usize)> {
        if let Some(hidden) = self.around(side, offset) {
            return Some((self.without(side, hidden), hidden.start));
        }
        let inside = |offset| {
            let mut walk = syntax.walk_from(offset);
            let token = walk.next().filter(|token| token.depth > 0 || token.span.start <= offset)?;
            Hidden::inside(texts[side.index()], walk.value_after(token), &mut walk)
        };
        let hidden = inside(offset).or_else(|| inside(syntax.walk_from(offset).levels().last()?.start))?;
        if hidden.span.is_empty() {
            return None;
        }
        if self.around(side, hidden.span.start) == Some(hidden.span) {
            return Some((self.without(side, hidden.span), hidden.span.start));
        }
        let new = Fold::new(texts, alignment, side, hidden);
        let precedes = |a: &Fold, b: &Fold| (0..2).all(|index| a.spans[index].end <= b.spans[index].start);
        let before = self.0.iter().filter(|fold| precedes(fold, &new));
        let after = self.0.iter().filter(|fold| precedes(&new, fold));
        Some((Self(before.chain([&new]).chain(after).cloned().collect()), hidden.span.start))
    }

    /// Folds each member of the document at `start`; where that would leave one label, each member of that.
    pub fn of_members(
        (texts, alignment): ([&[u8]; 2], &Alignment),
        syntax: &Syntax,
        side: Side,
        start: usize,
    ) -> Self {
        let members_of = |start| hidden_members(syntax, texts[side.index()], start);
        let mut found = members_of(start);
        while let [(only, Hidden { is_run: false, .. })] = found[..]
            && !only.is_string()
            && only.depth < DEEPEST
            && let inner @ [_, ..] = &members_of(only.span.start)[..]
        {
            found = inner.to_vec();
        }
        Self(found.into_iter().map(|(_, hidden)| Fold::new(texts, alignment, side, hidden)).collect())
    }

    /// Folds the values that a pair shares byte for byte. `kept` are sorted offsets of A that stay in sight.
    pub fn of_equal_values(
        texts: [&[u8]; 2],
        alignment: &Alignment,
        syntax: &Syntax,
        kept: &[usize],
    ) -> Self {
        let mut hidden = Vec::new();
        let equal = alignment.segments_from_column(0).filter(|segment| segment.matched == Match::Equal);
        for span in
            equal.map(|segment| segment.spans[0]).filter(|span| span.len() >= WORTH_FOLDING).take(MOST_FOLDS)
        {
            let stops =
                kept[kept.partition_point(|&at| at < span.start)..].iter().take_while(|&&at| at < span.end);
            let mut start = span.start;
            for &end in stops.chain([&span.end]) {
                if end >= start + WORTH_FOLDING && hidden.len() < MOST_FOLDS {
                    whole_values(syntax, texts[0], Span::new(start, end), &mut hidden);
                }
                start = end + 1;
            }
        }
        hidden.sort_by_key(|hidden| hidden.span.start);
        Self(hidden.into_iter().map(|hidden| Fold::new(texts, alignment, Side::A, hidden)).collect())
    }
}

/// The inside of each member of the container at `start`, with its first token. Past [`MOST_FOLDS`]
/// of them, all the rest are hidden as one.
fn hidden_members(syntax: &Syntax, text: &[u8], start: usize) -> Vec<(Token, Hidden)> {
    let (mut walk, mut found) = (syntax.walk_from(start), Vec::new());
    let Some(Token { kind: TokenKind::Open(container), depth, .. }) =
        walk.find(|token| token.kind != TokenKind::Close)
    else {
        return found;
    };
    let mut passed = 0;
    while let Some(token) = walk.next().filter(|token| token.depth > depth) {
        if token.starts_member && found.len() == MOST_FOLDS {
            found.extend(walk.close(depth).map(|(closer, members)| {
                let rest = Span::new(token.span.start, closer.span.start).trimmed(text);
                (token, Hidden::members(container, rest, members.saturating_sub(passed), true))
            }));
            break;
        }
        passed += usize::from(token.starts_member);
        let inside = Hidden::inside(text, token, &mut walk).filter(|inside| inside.span.len() > STRING_HEAD);
        found.extend(inside.map(|inside| (token, inside)));
    }
    found
}

/// Members of one container that follow each other.
#[derive(Default)]
struct Neighbours {
    /// The first few and the last, each with its inside.
    listed: Vec<(Span, Option<Hidden>)>,
    count: usize,
    end_before_last: usize,
    has_keys: bool,
}

impl Neighbours {
    fn push(&mut self, member: Span, inside: Option<Hidden>) {
        self.end_before_last = self.listed.last().map_or(0, |(last, _)| last.end);
        self.listed.truncate(SHORTEST_RUN - 1);
        self.listed.push((member, inside.filter(|inside| inside.span.len() >= WORTH_FOLDING)));
        self.count += 1;
    }

    fn fold(mut self, hidden: &mut Vec<Hidden>) {
        if self.count >= SHORTEST_RUN {
            let run = Span::new(self.listed[1].0.start, self.end_before_last);
            let container = if self.has_keys { Container::Object } else { Container::Array };
            hidden.extend(
                (run.len() >= WORTH_FOLDING).then(|| Hidden::members(container, run, self.count - 2, true)),
            );
            self.listed.drain(1..SHORTEST_RUN - 1);
        }
        hidden.extend(self.listed.into_iter().filter_map(|(_, inside)| inside));
    }
}

/// Adds what can be hidden of the largest members that lie wholly in `within`. A root stays open.
fn whole_values(syntax: &Syntax, text: &[u8], within: Span, hidden: &mut Vec<Hidden>) {
    let (mut walk, mut neighbours) = (syntax.walk_from(within.start), Neighbours::default());
    while let Some(first) =
        walk.next().filter(|token| token.span.end <= within.end && hidden.len() < MOST_FOLDS)
    {
        if !first.starts_member || first.span.start < within.start {
            std::mem::take(&mut neighbours).fold(hidden);
            continue;
        }
        let (value, mut ahead) = (walk.value_after(first), walk.clone());
        let inside = Hidden::inside(text, value, &mut ahead);
        if ahead.end() <= within.end {
            neighbours.push(Span::new(first.span.start, ahead.end()), inside);
            (neighbours.has_keys, walk) = (first.kind == TokenKind::Key, ahead);
        } else {
            std::mem::take(&mut neighbours).fold(hidden);
        }
    }
    neighbours.fold(hidden);
}
