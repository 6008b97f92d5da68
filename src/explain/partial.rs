//! Chains that explain only a part, and the differences that they leave.

use bytes::Bytes;
use memchr::memmem;

use super::Explanation;
use super::evidence::{Moves, Unexplained, start_alike};
use super::finish::replay;
use super::search::State;
use crate::diff::{Diff, Hunk, HunkKind, common_prefix};
use crate::source::{Cancel, Cancelled, Limit, Side, Span};

/// A longer residue is no help to a reader.
pub const LONGEST_RESIDUE: usize = 100_000;
/// The closest states are compared by a true diff: this many, or as many as fit the allowance.
const CANDIDATES: usize = 16;
const DIFF_ALLOWANCE: usize = 1 << 20;

/// True if a large pair is mostly equal, and differs in places in ways that no step could cause.
/// Every try would copy it for nothing.
pub fn is_edited(pair: &Unexplained) -> Result<bool, Cancelled> {
    const STRETCH: usize = 4 << 20;
    const EQUAL_RUN: usize = 1024;
    const EDITS: usize = 3;
    let [now, goal] =
        [pair.now, pair.goal].map(|text| Span::sized(pair.shared.saturating_sub(64), STRETCH).of(text));
    if now.len().min(goal.len()) < STRETCH {
        return Ok(false);
    }
    let recurs = |at: usize| memmem::find(&goal[..STRETCH / 8], &now[at..at + EQUAL_RUN]).is_some();
    if !(1..8).any(|probe| recurs(probe * STRETCH / 64)) {
        return Ok(false);
    }

    // The first hunk may be a banner, and the last is where the stretch was cut.
    let diff = Diff::of(now, goal, pair.cancel)?;
    let is_edited = diff.iter().filter(|hunk| is_edit(now, goal, hunk)).nth(EDITS + 1).is_some();
    if is_edited && diff.iter().take(diff.len() - 1).any(|hunk| !hunk.kind.is_text()) {
        pair.meets(Limit::EditedFiles);
    }
    Ok(is_edited)
}

/// Plain letters or digits differ, and not as two spellings of one number.
fn is_edit(now: &[u8], goal: &[u8], hunk: &Hunk) -> bool {
    let words = [word_around(now, hunk.a), word_around(goal, hunk.b)];
    let [before, after] = words.map(|word| str::from_utf8(word).ok()?.parse::<f64>().ok());
    let bytes = || hunk.a.of(now).iter().chain(hunk.b.of(goal));
    hunk.kind.is_text()
        && bytes().any(u8::is_ascii_alphanumeric)
        && bytes().all(|byte| byte.is_ascii() && !b"*\\".contains(byte))
        && (before.is_none() || before != after)
}

/// An edit with text on both sides. Text on one side alone may be a banner or a cut.
fn is_rewording(now: &[u8], goal: &[u8], hunk: &Hunk) -> bool {
    !hunk.a.is_empty() && !hunk.b.is_empty() && is_edit(now, goal, hunk)
}

pub fn first_differ_in_a_word(files: [&Bytes; 2], cancel: &Cancel) -> Result<bool, Cancelled> {
    let around = Span::sized(common_prefix(files[0], files[1]).saturating_sub(64), 512);
    let [a, b] = files.map(|file| around.of(file));
    Ok(Diff::of(a, b, cancel)?.iter().next().is_some_and(|hunk| is_rewording(a, b, &hunk)))
}

/// `span`, widened over the characters of a number.
fn word_around(text: &[u8], span: Span) -> &[u8] {
    let in_number = |byte: &&u8| b"0123456789.eE+-".contains(byte);
    let before = text[..span.start].iter().rev().take(64).take_while(in_number).count();
    let after = text[span.end..].iter().take(64).take_while(in_number).count();
    &text[span.start - before..span.end + after]
}

/// How much there is to read in a diff.
fn burden(diff: &Diff) -> usize {
    const PER_HUNK: usize = 16;
    diff.iter().map(|hunk| PER_HUNK + hunk.a.len().max(hunk.b.len())).sum()
}

/// A step has to earn its place by removing a hunk, and an unusual one by removing several.
fn price(state: &State) -> usize {
    let steps = state.transforms().count();
    steps * 12 + (state.cost - steps * Moves::STEP) / 2
}

#[derive(Default)]
pub struct Best {
    pub explanation: Option<Explanation>,
    /// Some chain leaves the same document with no word changed, so more steps might have proven it.
    pub is_near: bool,
    /// A chain was passed over only for the length of its residue.
    pub is_too_long: bool,
}

/// The chain that leaves least, if it explains a fair part and what it leaves is the same document.
pub fn best(
    files: [&Bytes; 2],
    mut states: Vec<State>,
    longest_residue: usize,
    cancel: &Cancel,
) -> Result<Best, Cancelled> {
    let mut found = Best::default();
    let [from_a, from_b, ..] = &states[..] else { return Ok(found) };
    let starts = [from_a.distance, from_b.distance];
    let start = |state: &State| starts[state.from.index()];
    states.retain(|state| {
        state.cost > 0
            && state.distance <= start(state)
            && !state.transforms().any(|step| step.traits().needs_proof)
    });
    states.sort_by_key(|state| (state.distance.0 + state.cost / 25, state.cost));
    states.dedup_by(|next, last| next.now == last.now && next.goal == last.goal);
    let size = files[0].len() + files[1].len();
    let is_large = size > DIFF_ALLOWANCE * 8;
    states.retain(|state| {
        !is_large || (state.distance.0 * 2 < start(state).0 && start_alike(&state.now, &state.goal, cancel))
    });
    let mut best: Option<(usize, usize, State)> = None;
    for state in states.into_iter().take((DIFF_ALLOWANCE / size).clamp(1, CANDIDATES)) {
        let diff = Diff::of(&state.now, &state.goal, cancel)?;
        let (in_now, in_goal) =
            diff.iter().fold((0, 0), |sum, hunk| (sum.0 + hunk.a.len(), sum.1 + hunk.b.len()));
        let is_related = in_now * 2 < state.now.len() && in_goal * 2 < state.goal.len();
        let (left, score) = (burden(&diff), burden(&diff) + price(&state));
        let is_readable = (1..=longest_residue).contains(&diff.len());
        found.is_near |= is_related && !diff.iter().any(|hunk| is_rewording(&state.now, &state.goal, &hunk));
        found.is_too_long |= is_related && diff.len() > longest_residue;
        if is_related && is_readable && best.as_ref().is_none_or(|(least, ..)| score < *least) {
            best = Some((score, left, state));
        }
    }
    let Some((score, left, state)) = best else { return Ok(found) };
    let whole = (!is_large).then(|| Diff::of(files[0], files[1], cancel)).transpose()?;
    let whole = whole.filter(|whole| !whole.approximate).map_or(usize::MAX, |whole| burden(&whole));
    if whole <= score.max(left + left / 8) {
        return Ok(found);
    }
    // To say that data was damaged takes more evidence than to say that it was laid out anew.
    let explanation =
        with_residue(files, &state, cancel)?.filter(|chain| !chain.is_lossy() || left < whole / 2);
    Ok(Best { explanation, ..found })
}

fn with_residue(
    files: [&Bytes; 2],
    state: &State,
    cancel: &Cancel,
) -> Result<Option<Explanation>, Cancelled> {
    let [original, result] = [state.from, state.from.other()].map(|side| files[side.index()]);
    let mut steps = Vec::new();
    let Some(mut text) = replay(&state.applied, original.clone(), &mut steps) else { return Ok(None) };
    for (transform, before) in &state.peeled {
        let hunks: Vec<Hunk> = Diff::of(before, &text, cancel)?.iter().collect();
        let moved = transform.moved(&|offset| carried(&hunks, Span::at(offset)).0.start);
        let Some(after) = replay([moved.as_ref().unwrap_or(transform)], text, &mut steps) else {
            return Ok(None);
        };
        text = after;
    }
    let left = Diff::of(&text, result, cancel)?;
    if steps.is_empty() || !(1..=LONGEST_RESIDUE).contains(&left.len()) {
        return Ok(None);
    }
    let back = Diff::of(&text, original, cancel)?;
    let mut back = back.iter().peekable();
    let mut nearby = Vec::new();
    let mut residue = Vec::new();
    for hunk in left.iter() {
        nearby.drain(..nearby.len().saturating_sub(2));
        while let Some(passed) = back.next_if(|next| next.a.start <= hunk.a.end) {
            if passed.a.end < hunk.a.start {
                nearby.clear();
            }
            nearby.push(passed);
        }
        let (traced, is_exact) = carried(&nearby, hunk.a);
        let findable = !is_exact && original.len() * left.len() < DIFF_ALLOWANCE * 64;
        let source = findable.then(|| found_in(original, &text, hunk.a)).flatten().unwrap_or(traced);
        let kind = match (state.from, hunk.kind) {
            (Side::B, HunkKind::Inserted) => HunkKind::Deleted,
            (Side::B, HunkKind::Deleted) => HunkKind::Inserted,
            (_, kind) => kind,
        };
        let (a, b) = if state.from == Side::A { (source, hunk.b) } else { (hunk.b, source) };
        residue.push(Hunk { a, b, kind });
    }
    Ok(Some(Explanation { from: state.from, steps, verified: false, residue }))
}

/// Carries a span of a diff's A over to its B. True if it lay in equal bytes.
fn carried(hunks: &[Hunk], span: Span) -> (Span, bool) {
    let carry = |offset: usize, passed: usize, edge: fn(Span) -> usize| match passed.checked_sub(1) {
        None => (offset, true),
        Some(last) if offset < hunks[last].a.end => (edge(hunks[last].b), false),
        Some(last) => (hunks[last].b.end + offset - hunks[last].a.end, true),
    };
    let first = hunks.partition_point(|hunk| hunk.a.start <= span.start);
    let last = hunks.partition_point(|hunk| hunk.a.start < span.end);
    let (start, is_exact) = carry(span.start, first, |whole| whole.start);
    let end = if span.is_empty() { start } else { carry(span.end, last, |whole| whole.end).0 };
    (Span::new(start, end.max(start)), is_exact && first >= last)
}

/// Where text that a step has moved stands in the original, if it can be told by its surroundings.
fn found_in(original: &[u8], text: &[u8], span: Span) -> Option<Span> {
    [(16, 16), (8, 0), (0, 8), (2, 0), (0, 2), (0, 0)].into_iter().find_map(|(before, after)| {
        let start = span.start.saturating_sub(before);
        let mut places = memmem::find_iter(original, Span::new(start, span.end + after).of(text));
        let only = places.next().filter(|_| places.next().is_none())?;
        Some(Span::sized(only + span.start - start, span.len()))
    })
}
