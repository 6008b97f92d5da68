//! The first screen: hashes, shape, the failure, hexdump heads and the differences, all at once.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::parsers::outcome_mark;
use super::{facts, hex, side_areas, side_panes, side_title, strip, text};
use crate::report::Inspection;
use crate::source::{Side, grouped};
use crate::tui::Theme;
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
    let facts: Vec<_> = panes
        .iter()
        .map(|&(side, _)| facts::of(state, scene, side, width.saturating_sub(1).into(), is_roomy))
        .collect();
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
    let most_spots = panes.iter().map(|&(side, _)| state.spots(scene, side).len()).max().unwrap_or(0);
    let listed = if spare >= 11 { rows(most_spots).min(spare / 4) } else { 0 };
    // The heads are worth a row of text, on any terminal that has six for the two.
    let heads = (spare / 3)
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

/// The facts and the findings side by side, over the text at full width.
fn one_file(buffer: &mut Buffer, mut area: Rect, state: &mut State, scene: &Scene) {
    let (theme, side, is_roomy) = (state.theme, Side::A, area.height >= ROOMY);
    let left_width = (area.width / 2).max(44);
    let facts = facts::of(state, scene, side, usize::from(left_width) - 3, is_roomy).concat();
    let heads = (area.height / 8).min(rows(hex::head_rows(left_width - 2, scene))).max(1);
    let height = (rows(facts.len()) + heads + 3).min(area.height - TEXT_ROWS);
    let top = take_top(&mut area, height);
    let mut pane = Pane::open(
        buffer,
        Rect { width: left_width, ..top },
        side_title(state, scene, side, left_width),
        theme.faint(),
    );
    words::put_lines(buffer, indented(pane.take(rows(facts.len()))), facts);
    pane.divide(buffer, Vec::new());
    hex::head(buffer, pane.rest(), left_width - 2, state, scene, side);

    let right = Rect { x: top.x + left_width, width: top.width - left_width, ..top };
    let mut pane = Pane::open(buffer, right, findings_title(state, scene, side), theme.faint());
    let listed = rows(state.spots(scene, side).len().max(1)).min(pane.free_rows());
    list_findings(buffer, padded(pane.take(listed)), state, scene, side);
    for (title, lines) in scene.parsed(side).into_iter().flat_map(|inspection| tallies(theme, inspection)) {
        let wrapped = |line: &Words| {
            words::labelled(line[0].clone(), &line[1..], right.width.saturating_sub(4).into(), 2)
        };
        let lines: Vec<Words> = lines.iter().flat_map(wrapped).collect();
        if !lines.is_empty() && pane.free_rows() > rows(lines.len()) {
            pane.divide(buffer, vec![Styled::new(title, theme.strong())]);
            words::put_lines(buffer, padded(pane.take(rows(lines.len()))), lines);
        }
    }

    let mut pane = Pane::open(buffer, area, Vec::new(), theme.faint());
    text::draw(buffer, &[(side, pane.rest())], state, scene);
    strip::draw(buffer, pane.bottom_edge(), state, scene, side);
}

/// The fixes that were tried, and how the consumers divide. Each line starts with its mark.
fn tallies(theme: Theme, inspection: &Inspection) -> [(&'static str, Vec<Words>); 2] {
    let fixes = inspection.what_ifs().rows.iter().skip(1);
    let fixes = fixes.map(|row| {
        vec![outcome_mark(theme, row.passes(), row.outcome.value_differs), Styled::raw(row.label())]
    });
    let kinds = [(true, false, "the payload"), (true, true, "something else"), (false, false, "an error")];
    let consumers = kinds.into_iter().filter_map(|(accepted, differs, words)| {
        let count = inspection
            .modelled_verdicts()
            .filter(|verdict| (verdict.accepted, verdict.value_differs) == (accepted, differs))
            .count();
        let verb = if count == 1 { "gives" } else { "give" };
        (count > 0).then(|| {
            vec![outcome_mark(theme, accepted, differs), Styled::raw(format!("{count} {verb} {words}"))]
        })
    });
    [("What if", fixes.collect()), ("Consumers", consumers.collect())]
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
            let detail = Some(step.detail())
                .filter(|detail| !detail.is_empty())
                .map_or_else(String::new, |detail| detail + "; ");
            entries.push((
                format!("{} {}", index + 1, step.name()),
                vec![lossy, Styled::raw(detail), Styled::new(step.cause(), theme.faint())],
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
