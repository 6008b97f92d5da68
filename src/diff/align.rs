//! The alignment: settle whitespace in a linear pass, cut large gaps at anchors, refine small ones.
//!
//! Work is bounded by allowances that depend on size alone, so every host gets the same hunks.

use super::common::{Cut, Gap, Texts};
use super::hunks::Hunks;
use super::{Hunk, HunkKind, anchors, refine};
use crate::json::skip_whitespace;
use crate::source::{BOM, Cancel, Cancelled};

/// A gap with no longer side than this goes straight to `similar`.
const SMALL_GAP: usize = 2048;
/// The most of each side that `similar` is given at once.
const WINDOW: usize = 16 << 10;
/// From this size on it pays to step from edit to edit instead of fingerprinting everything.
const LARGE_GAP: usize = 1 << 20;
/// Edits that come more often than this may be a run of look-alike records, out of step by one.
const SPARSE_EDIT_DISTANCE: usize = 16 << 10;
/// The bytes that `similar` may be given in all, besides a share of the input. Short and long gaps have
/// one each, so that an unrelated stretch does not blur the small edits after it.
const REFINE_ALLOWANCE: usize = 1 << 20;
const SHORT_GAP: usize = 256;
/// The bytes that may be fingerprinted in all, besides twice the input.
const FINGERPRINT_ALLOWANCE: usize = 16 << 20;

/// The hunks, and whether they are approximate.
pub fn align(a: &[u8], b: &[u8], cancel: &Cancel) -> Result<(Hunks, bool), Cancelled> {
    let size = a.len() + b.len();
    let mut aligner = Aligner {
        texts: Texts { a, b },
        cancel,
        to_do: Vec::new(),
        hunks: Hunks::default(),
        last: None,
        approximate: false,
        refine_allowances: [REFINE_ALLOWANCE + size / 256; 2],
        fingerprint_allowance: FINGERPRINT_ALLOWANCE + size * 2,
        sparse_edits: 0,
    };
    let mark = |text: &[u8]| if text.starts_with(BOM) { BOM.len() } else { 0 };
    let start = if mark(a) == mark(b) { (0, 0) } else { (mark(a), mark(b)) };
    aligner.emit(Gap::between((0, 0), start));
    aligner.to_do.push((Gap::between(start, (a.len(), b.len())), Method::Anchors));
    while let Some((gap, method)) = aligner.to_do.pop() {
        cancel.check()?;
        aligner.settle(gap, method)?;
    }
    aligner.flush(a.len() + 1);
    Ok((aligner.hunks, aligner.approximate))
}

/// How to go on with a gap that is too large to refine at once.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Anchors,
    /// It is known to have no anchors.
    Windows,
}

struct Aligner<'t> {
    texts: Texts<'t>,
    cancel: &'t Cancel,
    /// The leftmost gap is on top.
    to_do: Vec<(Gap, Method)>,
    hunks: Hunks,
    /// Held back, since the next difference may touch it. True if it is known to be whitespace.
    last: Option<(Gap, bool)>,
    approximate: bool,
    refine_allowances: [usize; 2],
    fingerprint_allowance: usize,
    sparse_edits: usize,
}

/// Takes `cost` from an allowance, if it has that much.
fn spend(allowance: &mut usize, cost: usize) -> bool {
    allowance.checked_sub(cost).map(|left| *allowance = left).is_some()
}

/// True if two texts start with the same mark or the same word. One shared letter may be chance.
#[inline]
fn go_on_alike(a: &[u8], b: &[u8]) -> bool {
    const CONVINCING: usize = 8;
    let is_letter = |text: &[u8], at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let mut in_word = (0..CONVINCING).take_while(|&at| is_letter(a, at) && is_letter(b, at));
    a.first() == b.first() && in_word.all(|at| a[at] == b[at])
}

impl Aligner<'_> {
    fn settle(&mut self, gap: Gap, method: Method) -> Result<(), Cancelled> {
        let mut gap = self.texts.trim(gap);
        if !gap.is_one_sided() {
            gap = self.pass_layout(gap)?;
        }
        if gap.is_one_sided() || gap.longer() <= 2 {
            self.emit(gap);
            return Ok(());
        }
        if method == Method::Anchors && gap.longer() > SMALL_GAP {
            let cuts = self.cuts(gap)?;
            if !cuts.is_empty() {
                let mut end = gap.end();
                for cut in cuts.into_iter().rev().chain([gap.start()]) {
                    self.to_do.push((Gap::between(cut, end), Method::Anchors));
                    end = cut;
                }
                return Ok(());
            }
        }
        self.refine(gap)
    }

    /// Walks over equal bytes and differences of whitespace. Returns what is left.
    fn pass_layout(&mut self, mut gap: Gap) -> Result<Gap, Cancelled> {
        let (a, b) = (&self.texts.a[..gap.a.end], &self.texts.b[..gap.b.end]);
        loop {
            self.cancel.check()?;
            gap = self.texts.trim_start(gap);
            let (in_a, in_b) = gap.start();
            let end = match (&a[in_a..], &b[in_b..]) {
                ([b'\r', b'\n', ..], [b'\n', ..]) => (in_a + 1, in_b),
                ([b'\n', ..], [b'\r', b'\n', ..]) => (in_a, in_b + 1),
                _ => {
                    let mut end = (skip_whitespace(a, in_a), skip_whitespace(b, in_b));
                    if end == gap.start() || !go_on_alike(&a[end.0..], &b[end.1..]) {
                        return Ok(gap);
                    }
                    while end.0 > in_a && end.1 > in_b && a[end.0 - 1] == b[end.1 - 1] {
                        end = (end.0 - 1, end.1 - 1);
                    }
                    end
                }
            };
            self.hold(Gap::between(gap.start(), end), true);
            gap = Gap::between(end, gap.end());
        }
    }

    fn cuts(&mut self, gap: Gap) -> Result<Vec<Cut>, Cancelled> {
        let sparse = self.sparse_edits * SPARSE_EDIT_DISTANCE < gap.a.start + LARGE_GAP;
        if sparse && gap.longer() > LARGE_GAP {
            self.sparse_edits += 1;
            if let Some(cut) = anchors::after_edit(self.texts, gap) {
                return Ok(vec![cut]);
            }
        }
        if spend(&mut self.fingerprint_allowance, gap.size()) {
            anchors::unique(self.texts, gap, self.cancel)
        } else {
            Ok(Vec::new())
        }
    }

    /// Refines the start of `gap`, and all of it if it fits the window.
    fn refine(&mut self, gap: Gap) -> Result<(), Cancelled> {
        let end_of = |text, start: usize, end: usize| {
            if end - start > WINDOW { crate::source::char_start(text, start + WINDOW) } else { end }
        };
        let end =
            (end_of(self.texts.a, gap.a.start, gap.a.end), end_of(self.texts.b, gap.b.start, gap.b.end));
        let window = Gap::between(gap.start(), end);
        // Text that repeats itself has no anchors, but a short look often finds the way back.
        if window != gap
            && let Some(cut) = anchors::after_edit(self.texts, within_windows(gap))
        {
            self.to_do.push((Gap::between(cut, gap.end()), Method::Windows));
            self.to_do.push((Gap::between(gap.start(), cut), Method::Windows));
            return Ok(());
        }
        let allowance = &mut self.refine_allowances[usize::from(window.longer() > SHORT_GAP)];
        if !spend(allowance, window.size()) {
            self.give_up(gap);
            return Ok(());
        }
        let mut parts = refine::differences(self.texts, window);
        let unequal: usize = parts.iter().map(|part| part.size()).sum();
        // The search takes time in proportion to the square of what differs.
        *allowance = allowance.saturating_sub(unequal * unequal / 2048);
        if unequal * 8 > window.size() * 7 && window != gap {
            self.give_up(gap);
            return Ok(());
        }
        if window != gap {
            self.approximate = true;
            // Near its edge the window's alignment is forced, so only the first half is believed.
            let middle = (gap.a.start + WINDOW / 2, gap.b.start + WINDOW / 2);
            parts.truncate(parts.partition_point(|part| part.a.end < middle.0 && part.b.end < middle.1));
            let Some(last) = parts.last() else {
                self.give_up(gap);
                return Ok(());
            };
            self.to_do.push((Gap::between(last.end(), gap.end()), Method::Windows));
        }
        for part in parts {
            let rest = self.pass_layout(part)?;
            self.emit(self.texts.trim_end(rest));
        }
        Ok(())
    }

    fn give_up(&mut self, gap: Gap) {
        self.approximate = true;
        self.emit(gap);
    }

    fn emit(&mut self, gap: Gap) {
        if !gap.is_empty() {
            self.hold(gap, false);
        }
    }

    #[inline]
    fn hold(&mut self, gap: Gap, is_whitespace: bool) {
        match self.last {
            Some((last, _)) if last.end() == gap.start() => {
                let joined = self.texts.trim(Gap::between(last.start(), gap.end()));
                self.last = (!joined.is_empty()).then_some((joined, false));
            }
            _ => {
                self.flush(gap.a.start);
                self.last = Some((gap, is_whitespace));
            }
        }
    }

    /// `next` is where in A the following hunk starts.
    #[inline]
    fn flush(&mut self, next: usize) {
        let (gap, kind) = match self.last.take() {
            None => return,
            Some((gap, true)) => (gap, HunkKind::of_whitespace(self.texts, gap)),
            Some((gap, false)) => {
                let gap = self.slid(gap, next);
                (gap, HunkKind::of(self.texts, gap))
            }
        };
        self.hunks.push(Hunk { a: gap.a, b: gap.b, kind });
    }

    /// An insertion among repeated bytes could as well stand a little earlier or later. Moves it to where
    /// it is whole lines (also of a string), whole members or a whole control sequence.
    fn slid(&self, gap: Gap, next: usize) -> Gap {
        const FURTHEST: usize = 1024;
        if !gap.is_one_sided() {
            return gap;
        }
        let (text, span) = if gap.a.is_empty() { (self.texts.b, gap.b) } else { (self.texts.a, gap.a) };
        let before = (gap.a.start - self.hunks.end().0).saturating_sub(usize::from(self.hunks.len() > 0));
        let after = (next - gap.a.end).saturating_sub(1);
        let repeats = |start: &usize| text[*start] == text[start + span.len()];
        let back = (span.start - before.min(FURTHEST)..span.start).rev().take_while(repeats).count();
        let forth = (span.start..span.start + after.min(FURTHEST)).take_while(repeats).count();
        let find =
            |fits: &dyn Fn(usize) -> bool| (span.start - back..=span.start + forth).rfind(|&at| fits(at));
        let whole = |closer: u8, openers: &[u8]| {
            find(&|at| text[at + span.len() - 1] == closer && (at == 0 || openers.contains(&text[at - 1])))
        };
        let follows_escaped_line = |at: usize| text[..at].ends_with(br"\n");
        let start = whole(b'\n', b"\n")
            .or_else(|| find(&|at| follows_escaped_line(at) && follows_escaped_line(at + span.len())))
            .or_else(|| whole(b',', b",{["))
            .or_else(|| find(&|at| text[at] == crate::source::ansi::ESC))
            .unwrap_or(span.start);
        let moved = |offset: usize| offset + start - span.start;
        Gap::between((moved(gap.a.start), moved(gap.b.start)), (moved(gap.a.end), moved(gap.b.end)))
    }
}

/// The start of `gap`: as much as keeps any cut that [`anchors::after_edit`] finds within the window.
fn within_windows(gap: Gap) -> Gap {
    Gap::between(gap.start(), (gap.a.end.min(gap.a.start + WINDOW), gap.b.end.min(gap.b.start + WINDOW)))
}
