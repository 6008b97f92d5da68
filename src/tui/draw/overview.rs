//! The first screen: hashes, shape, the failure, hexdump heads and the differences, all at once.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::facts::Fact;
use super::{facts, hex, side_areas, side_panes, side_title, strip, text};
use crate::source::{Side, grouped};
use crate::tui::inspector::{Follow, Scene, State};
use crate::tui::widgets::pane::{Pane, indented, padded, rows, take_top};
use crate::tui::widgets::words::{self, Styled, Words};

/// The text keeps this many rows before anything optional gets any.
const TEXT_ROWS: u16 = 4;
/// From this height there are rows for the parser's words, the findings and the diagnosis.
const ROOMY: u16 = 24;

pub fn draw(buffer: &mut Buffer, area: Rect, state: &mut State, scene: &Scene) {
    if scene.sides().len() == 1 && area.width >= 76 && area.height >= 14 {
        one_file(buffer, area, state, scene);
    } else {
        side_by_side(buffer, area, state, scene);
    }
    state.follow = Follow::No;
}

fn side_by_side(buffer: &mut Buffer, mut area: Rect, state: &mut State, scene: &Scene) {
    let is_roomy = area.height >= ROOMY;
    if is_roomy {
        why(buffer, &mut area, state, scene);
    }
    let width = side_areas(area, state, scene)[0].1.width.saturating_sub(2);
    let mut panes = side_panes(buffer, area, state, scene);
    let (theme, cells) = (state.theme, usize::from(width.saturating_sub(1)));
    let lines_of = |&(side, _): &(Side, Pane)| -> Vec<Vec<Words>> {
        let facts =
            [facts::of_bytes(theme, scene, side, cells), facts::of_parsing(theme, scene, side, is_roomy)];
        facts.iter().flatten().map(|fact| fact.lines(theme, cells)).collect()
    };
    let facts: Vec<_> = panes.iter().map(lines_of).collect();
    // Each fact takes the same rows on both sides, so that the eye can go straight across.
    for index in 0..facts.iter().map(Vec::len).max().unwrap_or(0) {
        let height = facts.iter().filter_map(|facts| facts.get(index)).map(Vec::len).max().unwrap_or(0);
        for ((_, pane), facts) in panes.iter_mut().zip(&facts) {
            words::put_lines(
                buffer,
                indented(pane.take(rows(height))),
                facts.get(index).cloned().unwrap_or_default(),
            );
        }
    }
    let spare = panes[0].1.free_rows().saturating_sub(TEXT_ROWS + 1);
    let listed = findings_rows(state, scene, spare);
    // The heads are worth a row of text, on any terminal that has six for the two.
    let heads = (spare / 6)
        .min(4)
        .max(if spare >= 2 { 2 } else { u16::from(panes[0].1.free_rows() >= 5) })
        .min(rows(hex::head_rows(width, scene)));
    let mut bodies = Vec::new();
    for (side, pane) in &mut panes {
        if listed > 0 {
            pane.divide(buffer, findings_title(state, scene, *side));
            list_findings(buffer, padded(pane.take(listed)), state, scene, *side);
        }
        if heads > 0 {
            pane.divide(buffer, Vec::new());
            hex::head(buffer, pane.take(heads), width, state, scene, *side);
        }
        if pane.free_rows() > 1 {
            pane.divide(buffer, Vec::new());
        }
        bodies.push((*side, pane.rest()));
    }
    text::draw(buffer, &bodies, state, scene);
    panes.iter().for_each(|(side, pane)| strip::draw(buffer, pane.bottom_edge(), state, scene, *side));
}

/// The facts beside the hexdump, over the text at full width.
fn one_file(buffer: &mut Buffer, area: Rect, state: &mut State, scene: &Scene) {
    const LEAST_FACT_CELLS: u16 = 39;
    const MOST_DUMP_CELLS: u16 = 72;
    let (theme, side) = (state.theme, Side::A);
    let mut pane = Pane::open(buffer, area, side_title(state, scene, side, area.width), theme.faint());
    let dump_cells = hex::cells_used(
        (area.width - 2 - LEAST_FACT_CELLS.max(area.width / 2 - 3)).min(MOST_DUMP_CELLS),
        scene,
    );
    let lines = |facts: Vec<Fact>, width: u16| -> Vec<Words> {
        facts.iter().flat_map(|fact| fact.lines(theme, width.into())).collect()
    };
    let left = area.width - 4 - dump_cells;
    let of_bytes = lines(facts::of_bytes(theme, scene, side, left.into()), left);
    let top = pane.take(rows(of_bytes.len()));
    words::put_lines(buffer, indented(top), of_bytes);
    let dump = Rect { x: top.right() - dump_cells, width: dump_cells, ..top };
    hex::head(buffer, dump, dump_cells, state, scene, side);
    let of_parsing = lines(facts::of_parsing(theme, scene, side, area.height >= ROOMY), area.width - 4);
    let height = rows(of_parsing.len()).min(pane.free_rows().saturating_sub(TEXT_ROWS));
    words::put_lines(buffer, indented(pane.take(height)), of_parsing);
    let listed = findings_rows(state, scene, pane.free_rows());
    if listed > 0 {
        pane.divide(buffer, findings_title(state, scene, side));
        list_findings(buffer, padded(pane.take(listed)), state, scene, side);
    }
    pane.divide(buffer, Vec::new());
    text::draw(buffer, &[(side, pane.rest())], state, scene);
    strip::draw(buffer, pane.bottom_edge(), state, scene, side);
}

/// How many of `free` rows list findings. A lone finding is marked in the text, and needs no list.
fn findings_rows(state: &State, scene: &Scene, free: u16) -> u16 {
    let most = scene.sides().iter().map(|&side| state.spots(scene, side).len()).max().unwrap_or(0);
    if most > 1 && free >= 11 { rows(most).min(free / 5) } else { 0 }
}

fn findings_title(state: &State, scene: &Scene, side: Side) -> Words {
    let listed = state.spots(scene, side).len();
    let total = scene
        .analysed(side)
        .filter(|_| !state.is_reviewing())
        .map_or(listed, |inspection| inspection.culprits_total());
    let count = if total > listed {
        format!(" {} of {}", grouped(listed), grouped(total))
    } else {
        format!(" {}", grouped(total))
    };
    vec![
        Styled::new(if state.is_reviewing() { "Flagged" } else { "Findings" }, state.theme.strong()),
        Styled::new(count, state.theme.faint()),
    ]
}

fn list_findings(buffer: &mut Buffer, area: Rect, state: &mut State, scene: &Scene, side: Side) {
    let (first, mut lines) = facts::findings(state, scene, side, area);
    if lines.is_empty() && scene.analysed(side).is_some() {
        lines.push(vec![Styled::new("✓ none", state.theme.good())]);
    }
    state.geometry.findings[side.index()] = (area, first);
    words::put_lines(buffer, area, lines.iter().flat_map(|line| words::wrap(line, area.width.into(), 1)));
}

/// The steps of the explanation and the diagnosis, in a box of their own.
fn why(buffer: &mut Buffer, area: &mut Rect, state: &State, scene: &Scene) {
    let (theme, width) = (state.theme, usize::from(area.width.saturating_sub(4)));
    let Some(pair) = scene.explained().filter(|_| state.stepped.is_none()) else { return };
    let mut entries: Vec<(String, Words)> = Vec::new();
    if let Some(repair) = scene.repair().filter(|_| state.is_reviewing()) {
        entries.extend(
            repair.review.notes.iter().map(|note| ("note".into(), vec![Styled::raw(note.message.clone())])),
        );
    } else {
        for (index, step) in pair
            .comparison
            .explanation()
            .ok()
            .flatten()
            .into_iter()
            .flat_map(|found| &found.steps)
            .enumerate()
        {
            let lossy = Styled::new(if step.is_lossy() { "lossy: " } else { "" }, theme.bad().bold());
            let (detail, cause) = (step.detail(), step.cause());
            let cause = if state.headline_says(cause) { "" } else { cause };
            let detail = if detail.is_empty() || cause.is_empty() { detail } else { detail + "; " };
            entries.push((
                format!("{} {}", index + 1, step.name()),
                vec![lossy, Styled::raw(detail), Styled::new(cause, theme.faint())],
            ));
        }
        for entry in pair.diagnosis().unwrap_or_default() {
            entries.push((
                entry.layer.into(),
                vec![Styled::raw(format!("{}. ", entry.because)), Styled::new(entry.avoid, theme.warn())],
            ));
        }
    }
    let cells = entries.iter().map(|(label, _)| label.len() + 2).max().unwrap_or(0);
    let lines = entries.into_iter().flat_map(|(label, text)| {
        words::labelled(Styled::new(format!("{label:<cells$}"), theme.accent()), &text, width, 2)
    });
    let lines: Vec<Words> = lines.take(usize::from(area.height / 4)).collect();
    if !lines.is_empty() {
        let mut pane = Pane::open(
            buffer,
            take_top(area, rows(lines.len() + 2)),
            vec![Styled::new("Why", theme.strong())],
            theme.faint(),
        );
        words::put_lines(buffer, padded(pane.rest()), lines);
    }
}
