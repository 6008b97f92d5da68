//! A review on the Values tab: what is to be decided, over the selected value's bytes on both sides.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::paint::{Paint, SHORT};
use super::side_panes;
use super::values::{Columns, in_place, list_pane};
use crate::repair::{Decision, Flag, Status, Traced};
use crate::report::DecidedRepair;
use crate::source::{Side, Span, char_span, char_start, grouped, visible};
use crate::tui::Theme;
use crate::tui::inspector::{ReviewRow, ReviewRows, Scene, State};
use crate::tui::keymap::{Action, Asking, Deciding, NEXT, PREVIOUS};
use crate::tui::widgets::controls::Hint;
use crate::tui::widgets::list::{Row, Table};
use crate::tui::widgets::pane::{padded, take_bottom};
use crate::tui::widgets::words::{self, Styled, Words};

/// Only so many changes around the first are marked, since a pane shows no more.
const MOST_MARKED: usize = 2000;
/// The changes in longer values are not sought while drawing.
const LONGEST_IN_A_ROW: usize = 1 << 16;
/// In values longer than this they are sought only if the scene does not have them.
const QUICK: usize = 1 << 10;

pub fn draw(buffer: &mut Buffer, mut area: Rect, state: &mut State, scene: &Scene, rows: &ReviewRows) {
    let (theme, columns) = (state.theme, Columns::of(area));
    let is_done = rows.decisions.left(&rows.repair.review) == 0;
    let progress = DecidedRepair::progress(&rows.decisions, &rows.repair.review);
    let title = Styled::new(progress, if is_done { theme.good() } else { theme.warn() });
    let contract = state.has_contract(scene).then(|| contract_line(theme, rows));
    let mut list = list_pane(buffer, &mut area, theme, title, rows.len() + usize::from(contract.is_some()));
    if let Some(line) = contract {
        words::put(buffer, padded(take_bottom(&mut list, 1)), line);
    }
    let row = |index, _| {
        rows.get(index).map_or(Row::Across(Vec::new()), |row| line(theme, scene, rows, row, columns))
    };
    let [a, b] = rows.by_side(["original", "repair"]);
    let table =
        Table { columns: &columns.widths(), titles: &["", "pointer", a, b], count: rows.len(), row: &row };
    state.values_list.draw(buffer, &[list], theme, &table);

    let selected = state.values_list.selected;
    let (row, spans) = (rows.get(selected), rows.spans(selected));
    let changes =
        if let Some(ReviewRow::Flag(flag)) = row { changes(scene, rows, flag) } else { Default::default() };
    for (side, mut pane) in side_panes(buffer, area, state, scene) {
        let (is_original, changes) = (side == rows.repair.original, &changes[side.index()]);
        let (mut text, mut paint) =
            (scene.texts()[side.index()], Paint::plain(theme).with_syntax(scene.syntax(side)));
        let mut focus = changes.first().copied().or(spans[side.index()]).map(|span| span.start);
        let mut caption = None;
        match row {
            Some(ReviewRow::Reading(index)) if !is_original => {
                let (json, parting) = reading_in_place(rows, index, text);
                (text, focus, paint.syntax) = (json, Some(parting.start), None);
                paint.mark(parting, theme.doubt());
                caption = Some(vec![Styled::new(format!("as reading {}", index + 1), theme.accent())]);
            }
            Some(ReviewRow::Reading(_)) => spans[side.index()].into_iter().for_each(|span| {
                paint.mark(if span.is_empty() { char_span(text, span.start) } else { span }, theme.doubt())
            }),
            Some(ReviewRow::Flag(flag)) => {
                // Where characters are marked, the rest of the value keeps its own colour.
                let whole = spans[side.index()].filter(|_| changes.is_empty());
                whole.into_iter().for_each(|span| paint.mark(span, theme.accent()));
                for &span in changes.iter().take(MOST_MARKED) {
                    match span.is_empty() {
                        true => paint.mark(char_span(text, span.start), theme.accent().underlined()),
                        false => paint
                            .mark(span, change_style(theme, !flag.value().status().is_unfaithful(), span)),
                    }
                }
                let truth = flag.value().true_value().filter(|_| is_original);
                caption = truth.map(|truth| {
                    vec![Styled::new("truth ", theme.accent()), visible::excerpt(truth, 200).into()]
                });
                focus = focus.or(rows.repair.review.cut.filter(|_| is_original));
            }
            _ => spans[side.index()].into_iter().for_each(|span| paint.mark(span, theme.accent())),
        }
        caption.into_iter().for_each(|caption| words::put(buffer, padded(pane.take(1)), caption));
        in_place(buffer, padded(pane.rest()), theme, text, focus, &paint);
    }
}

/// What the selected row is, in place of the cursor's character.
pub fn status(buffer: &mut Buffer, area: Rect, state: &State, scene: &Scene) {
    let Some(rows) = state.review_rows(scene) else { return };
    let (story, count) = match rows.get(state.values_list.selected) {
        Some(ReviewRow::Reading(_)) => {
            (rows.repair.review.ambiguity.as_ref().map_or("", |found| found.doubt.phrase).into(), 0)
        }
        Some(ReviewRow::Flag(flag)) => {
            let story =
                rows.decisions.of(flag).map_or_else(|| flag.story(), |decision| flag.effect(decision));
            (format!("{}: {story}", flag.label()), changes(scene, &rows, flag)[0].len())
        }
        Some(ReviewRow::Value(value)) => (format!("{}: {}", value.status(), value.story()), 0),
        None => return,
    };
    let places = match count {
        0 | 1 => String::new(),
        MOST_MARKED.. => "many places".into(),
        _ => format!("{} places", grouped(count)),
    };
    words::put_apart(
        buffer,
        padded(area),
        vec![story.into()],
        vec![Styled::new(places, state.theme.accent())],
        40,
    );
}

pub fn hints(state: &State) -> Vec<Hint> {
    use Action::*;
    let scene = state.scene();
    let Some(rows) = state.review_rows(&scene) else { return Vec::new() };
    let (row, left) = (rows.get(state.values_list.selected), rows.decisions.left(&rows.repair.review));
    let flag = if let Some(ReviewRow::Flag(flag)) = row { Some(flag) } else { None };
    let is_reading = matches!(row, Some(ReviewRow::Reading(_)));
    let is_open = flag.is_some_and(|flag| rows.unfolded.contains(&flag.group().unwrap_or(flag).index));
    let is_folded = flag.is_some_and(Flag::is_subtree) && !is_open;
    vec![
        (left == 0, &[Ask(Asking::SavePath)], "save"),
        (is_reading, &[Enter], "choose"),
        (flag.is_some(), &[Decide(Deciding::Original)], "original"),
        (flag.is_some(), &[Decide(Deciding::Repair)], "accept"),
        (flag.is_some(), &[Decide(Deciding::Drop)], "drop"),
        (flag.is_some(), &[Decide(Deciding::Type)], "type"),
        (!rows.decisions.is_empty(), &[Decide(Deciding::Undo)], "undo"),
        (is_folded, &[Sideways(NEXT)], "unfold"),
        (is_open, &[Sideways(PREVIOUS)], "fold"),
        (state.can_go_back || state.returns_to_turns, &[Escape], "back"),
        (!is_reading && !is_folded, &[Enter], "jump"),
        (left > 1, &[Difference(NEXT), Difference(PREVIOUS)], "undecided"),
        (left > 1, &[Decide(Deciding::RestOriginal), Decide(Deciding::RestRepair)], "all the rest"),
        (true, &[Review], "diff"),
    ]
}

fn contract_line(theme: Theme, rows: &ReviewRows) -> Words {
    let verdict = match rows.decided.as_ref().map(|decided| &decided.breach) {
        None => Styled::new("checking…", theme.faint()),
        Some(None) => Styled::new("✓ holds", theme.good()),
        Some(Some(breach)) => Styled::new(format!("✗ {breach}"), theme.bad()),
    };
    vec![Styled::new("Contract: ", theme.accent()), verdict]
}

/// In A and in B.
fn changes(scene: &Scene, rows: &ReviewRows, flag: Flag) -> [Vec<Span>; 2] {
    let spans = rows.by_side([flag.value().original(), flag.value().repaired()]);
    let longest = spans.iter().flatten().map(|span| span.len()).max().unwrap_or(0);
    if longest > QUICK && flag.value().status() == Status::Altered && !flag.is_subtree() {
        let known = Side::BOTH.map(|side| {
            let span = spans[side.index()].filter(|_| rows.decisions.reread().is_none());
            let known =
                span.map(|span| scene.changed(side, span).iter().filter(move |&&known| span.covers(known)));
            known.into_iter().flatten().take(MOST_MARKED).copied().collect::<Vec<Span>>()
        });
        if longest > LONGEST_IN_A_ROW || !known[0].is_empty() {
            return known;
        }
    }
    let changes = flag.changes();
    rows.by_side([0, 1].map(|role| changes.iter().filter_map(|change| change[role]).collect()))
}

/// A block of colour is unreadable over more than a few words.
pub fn change_style(theme: Theme, is_mild: bool, span: Span) -> Style {
    match (is_mild, span.len() <= SHORT || !theme.colour) {
        (true, true) => theme.doubt(),
        (true, false) => theme.warn(),
        (false, true) => theme.culprit(),
        (false, false) => theme.bad(),
    }
}

/// A reading's JSON, and the character at which it parts from the reading that is most like it.
fn reading_in_place<'a>(rows: &'a ReviewRows, index: usize, repair: &'a [u8]) -> (&'a [u8], Span) {
    let first = &rows.repair.review;
    let json = first.reading_json(index).unwrap_or(repair);
    let others = (0..first.reading_count())
        .filter(|&other| other != index)
        .filter_map(|other| first.reading_json(other));
    match others.map(|other| crate::diff::common_prefix(json, other)).max() {
        Some(shared) => (json, char_span(json, char_start(json, shared))),
        None => {
            let near = first.ambiguity.as_ref().map_or(0, |found| found.doubt.span.start);
            (json, Span::at(near.min(json.len())))
        }
    }
}

fn line(theme: Theme, scene: &Scene, rows: &ReviewRows, row: ReviewRow, columns: Columns) -> Row {
    let spelled = |value: Traced, changes: [Vec<Span>; 2]| {
        let spans = rows.by_side([value.original(), value.repaired()]);
        [0, 1].map(|side| {
            excerpt(theme, scene.texts()[side], spans[side], &changes[side], value.status(), columns.value)
        })
    };
    let flag = match row {
        ReviewRow::Flag(flag) => flag,
        ReviewRow::Value(value) => {
            let [a, b] = spelled(value, Default::default());
            let status = vec![Styled::new(format!("✓ {}", value.status()), theme.faint())];
            return Row::Cells(vec![status, columns.pointer("", &value.pointer(512)), a, b]);
        }
        ReviewRow::Reading(index) => {
            let (glyph, style) = match rows.decisions.reading() {
                None => ("?", theme.warn()),
                Some(chosen) if chosen == index => ("✓", theme.good()),
                Some(_) => (" ", theme.faint()),
            };
            let json = rows.repair.review.ambiguity.as_ref().map_or("", |found| found.reading(index));
            return Row::Across(vec![
                Styled::new(format!("{glyph} reading {:<5}", index + 1), style),
                json.into(),
            ]);
        }
    };
    let (value, decision) = (flag.value(), rows.decisions.of(flag));
    let status = match decision {
        Some(decision) => Styled::new(format!("✓ {}", decision.name()), theme.good()),
        None if rows.decisions.is_decided(flag) => Styled::new("✓ one by one", theme.good()),
        None if value.status().is_unfaithful() => Styled::new(format!("✗ {}", value.status()), theme.bad()),
        None => Styled::new(format!("! {}", flag.label()), theme.warn()),
    };
    let count = grouped(flag.members().len());
    let lead = match (flag.is_subtree(), rows.unfolded.contains(&flag.index), value.is_right()) {
        (true, true, _) => format!("▾{count} "),
        (true, false, _) => format!("▸{count} "),
        (.., right) => {
            let truth = right.map_or("", |right| if right { "right: " } else { "wrong: " });
            format!("{}{truth}", if flag.group().is_some() { "   " } else { "" })
        }
    };
    let mut cells = rows.by_side(spelled(value, changes(scene, rows, flag)));
    if let Some(Decision::Typed(json)) = decision {
        cells[1] = vec![visible::excerpt(json.as_bytes(), columns.value).into()];
    }
    if let Some(decision) = decision {
        let taken =
            [*decision == Decision::Original, matches!(decision, Decision::Repair | Decision::Typed(_))];
        for (cell, is_taken) in cells.iter_mut().zip(taken) {
            let style = if is_taken { theme.taken() } else { theme.faint().crossed_out() };
            cell.iter_mut().for_each(|piece| piece.style = style);
        }
    }
    let [a, b] = rows.by_side(cells);
    Row::Cells(vec![vec![status], columns.pointer(&lead, &value.pointer(512)), a, b])
}

/// A value in about `cells`, from a little before its first change, so that the change is in sight.
fn excerpt(
    theme: Theme,
    text: &[u8],
    span: Option<Span>,
    changes: &[Span],
    status: Status,
    cells: usize,
) -> Words {
    let Some(span) = span else { return vec![Styled::new("—", theme.faint())] };
    if matches!(span.of(text), [b'{' | b'[', ..]) {
        let squeezed: Vec<u8> = crate::json::squeezed(span.of(text)).take(4 * cells + 4).collect();
        let style = if changes.is_empty() { Style::new() } else { theme.bad() };
        return vec![Styled::new(visible::excerpt(&squeezed, cells), style)];
    }
    let first = changes.first().map_or(span.start, |change| change.start);
    let is_far = first + 4 > span.start + cells;
    let mut at =
        if is_far { char_start(text, first.saturating_sub(cells / 3)).max(span.start) } else { span.start };
    let mut line = vec![Styled::raw(if at > span.start { "…" } else { "" })];
    let mut piece = |end: usize, style| {
        let end = end.min(span.end).max(at);
        line.push(Styled::new(visible::excerpt(Span::new(at, end).of(text), cells), style));
        at = end;
    };
    for &change in changes.iter().take(cells) {
        piece(change.start, Style::new());
        piece(change.end, change_style(theme, !status.is_unfaithful(), change));
    }
    piece(span.end, Style::new());
    line
}
