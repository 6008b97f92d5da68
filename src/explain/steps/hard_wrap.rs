//! Long lines broken at a width.
//!
//! Wrappers differ in where they break, so the breaks are read off the pair and then held to a width.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use bstr::ByteSlice;
use unicode_width::UnicodeWidthStr;

use crate::explain::splices::Splices;
use crate::json::Quotes;
use crate::source::{Span, counted};

/// A newline after less than this is no evidence of a width.
const NARROWEST: usize = 10;
/// Some wrappers keep this many columns free.
const MARGIN: usize = 2;
/// A width may count bytes, characters or cells.
const MEASURES: [fn(&[u8]) -> usize; 3] =
    [<[u8]>::len, |line| line.chars().count(), |line| line.to_str_lossy().width()];
const ERASE_LINE: &[u8] = b"\x1b[K\n";

#[derive(Debug)]
struct HardWrap {
    breaks: Splices,
    /// The widest line.
    width: usize,
    /// Every break is at exactly that many bytes.
    is_fold: bool,
    /// The breaks were read off the goal alone.
    is_guess: bool,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    if pair.has_more(b"\n") {
        propose_from_both(pair, moves);
    }
    if !pair.is_large() && pair.goal_sample.trim_ascii_end().contains(&b'\n') {
        propose_from_the_goal(pair.goal, moves);
    }
}

/// The lines of the goal that look broken, for when other steps hide the breaks from a comparison.
fn propose_from_the_goal(goal: &[u8], moves: &mut Moves) {
    let lines: Vec<&[u8]> = goal.split(|&byte| byte == b'\n').collect();
    let measures = if goal.is_ascii() { &MEASURES[..1] } else { &MEASURES[..] };
    for (index, measure) in measures.iter().enumerate() {
        let width = lines.iter().map(|line| measure(line)).max().unwrap_or(0);
        let is_full = |line: &[u8]| measure(line) == width;
        // The longest line of any text is full, so it takes a second sign to believe that it was broken.
        let is_open = |line: &[u8]| {
            Quotes::new(line).is_inside(line.len()) || !b",{}[].:".contains(&line[line.len() - 1])
        };
        let full_lines_broke =
            width >= NARROWEST * 2 && lines.iter().any(|line| is_full(line) && is_open(line));
        let (mut breaks, mut at, mut is_fold) = (Splices::default(), 0, index == 0);
        for [line, next] in lines.array_windows() {
            at += line.len();
            let overflows =
                line.ends_with(b" ") && measure(line) + measure(first_word(next)) + MARGIN > width;
            if !next.is_empty() && (overflows || (full_lines_broke && is_full(line))) {
                breaks.push(Span::at(at), b"\n");
                is_fold &= is_full(line);
            } else {
                at += 1;
            }
        }
        if breaks.len() > 0 && width >= NARROWEST * 2 {
            moves.last(Odds::Rare, HardWrap { breaks, width, is_fold, is_guess: true });
        }
    }
}

fn first_word(text: &[u8]) -> &[u8] {
    Span::new(0, 4096).of(text).split_inclusive(u8::is_ascii_whitespace).next().unwrap_or_default()
}

fn propose_from_both(pair: &Unexplained, moves: &mut Moves) {
    let Some(breaks) = Splices::read(pair, |in_now, in_goal| {
        let (before, now, goal) = (&pair.now[..in_now], &pair.now[in_now..], &pair.goal[in_goal..]);
        redrawn_word(before, goal).or_else(|| plain_break(now, goal))
    }) else {
        return;
    };
    let fitted = MEASURES.into_iter().enumerate().find_map(|(index, measure)| {
        width_of(pair.now, &breaks, measure).map(|(width, all_full)| (width, all_full && index == 0))
    });
    if let Some((width, all_full)) = fitted {
        let is_fold = all_full && breaks.iter().all(|(span, noise)| span.is_empty() && noise == b"\n");
        moves.next(Odds::Common, HardWrap { breaks, width, is_fold, is_guess: false });
    }
}

/// A newline, perhaps after padding, in place of any spaces.
fn plain_break(now: &[u8], goal: &[u8]) -> Option<(usize, usize)> {
    let spaces = |text: &[u8]| text.iter().take_while(|&&byte| byte == b' ').count();
    let padding = spaces(goal);
    let next_line = goal[padding..].strip_prefix(b"\n")?;
    Some((spaces(now).saturating_sub(spaces(next_line)), padding + 1))
}

/// The cursor goes back over the start of a word, erases it, and prints it again on the next line.
fn redrawn_word(before: &[u8], goal: &[u8]) -> Option<(usize, usize)> {
    let back =
        crate::source::ansi::sequence_end(goal, 0).filter(|&length| goal[length - 1] == b'D').unwrap_or(0);
    let next_line = goal[back..].strip_prefix(ERASE_LINE)?;
    let columns = if back == 0 { 0 } else { goal[2..back - 1].to_str().ok()?.parse::<usize>().ok()? };
    let repeated = (0..=before.len().min(columns.min(256) * 4)).find(|&length| {
        let word = &before[before.len() - length..];
        word.to_str().is_ok_and(|word| word.width() == columns || word.len() == columns)
            && next_line.starts_with(word)
    })?;
    Some((0, back + ERASE_LINE.len() + repeated))
}

/// The width that makes every break necessary, and whether every broken line fills it.
fn width_of(text: &[u8], breaks: &Splices, measure: fn(&[u8]) -> usize) -> Option<(usize, bool)> {
    let (mut widest, mut narrowest, mut least_overflow) = (0, usize::MAX, usize::MAX);
    let (mut start, mut carried) = (0, 0);
    for (span, noise) in breaks.iter() {
        let mut lines = text[start..span.start].rsplit(|&byte| byte == b'\n');
        let line = lines.next()?;
        let width = measure(line) + if line.len() == span.start - start { carried } else { 0 };
        widest = lines.map(measure).fold(widest.max(width), usize::max);
        narrowest = narrowest.min(width);
        least_overflow = least_overflow.min(width + span.len() + measure(first_word(&text[span.end..])));
        (start, carried) = (span.end, noise.rsplit(|&byte| byte == b'\n').next().map_or(0, measure));
    }
    let last_line = text[start..].lines().next().map_or(0, measure);
    // A text that was also cut short has lost its later breaks, so only a lone break is held to this.
    let is_lone_and_early = breaks.len() == 1 && last_line > widest * 2 && widest < NARROWEST * 4;
    let fits = widest >= NARROWEST && least_overflow + MARGIN > widest && !is_lone_and_early;
    fits.then_some((widest, narrowest == widest))
}

impl Transform for HardWrap {
    fn name(&self) -> &'static str {
        "hard-wrap"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        self.breaks.apply(text)
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        let mut joins = Splices::default();
        for (earlier, (place, _)) in self.breaks.iter().enumerate() {
            joins.push(Span::sized(place.start + earlier, 1), b"");
        }
        joins.apply(text)
    }

    fn damages(&self, before: &Bytes, after: &Bytes) -> bool {
        let mut quotes = Quotes::new(before);
        let in_word = |at: usize| {
            before[at.saturating_sub(1)..]
                .iter()
                .take(2)
                .all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(byte))
        };
        after.contains_str(ERASE_LINE)
            || self.breaks.iter().any(|(span, _)| quotes.is_inside(span.start) || in_word(span.start))
            || super::changes_a_token(before, after)
    }

    /// One newline is what a wrapper leaves, but so does a different reply.
    fn traits(&self) -> Traits {
        Traits { needs_proof: self.is_guess || self.breaks.len() == 1, ..Traits::default() }
    }

    fn detail(&self) -> String {
        let about = if self.is_fold { "" } else { "about " };
        format!("{} at {about}{} columns", counted(self.breaks.len(), "break"), self.width)
    }

    fn cause(&self) -> &'static str {
        if self.breaks.iter().any(|(_, noise)| noise.contains_str(ERASE_LINE)) {
            "a CLI that wraps words as it streams, such as ollama run without --nowordwrap"
        } else {
            "Rich's console, PowerShell's formatter, fold, or copying from a terminal"
        }
    }

    fn shell(&self) -> Option<String> {
        self.is_fold.then(|| format!("fold -b -w {}", self.width))
    }

    fn parameters(&self) -> Value {
        json!({"width": self.width, "breaks": self.breaks.len()})
    }
}
