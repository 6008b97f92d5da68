//! The first screen: hashes, shape, the failure, hexdump heads and the differences, all at once.

use std::sync::Arc;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::facts::{Detail, Fact};
use super::{facts, hex, side_areas, side_panes, side_title, strip, text};
use crate::source::{Side, grouped};
use crate::tui::Theme;
use crate::tui::grid::TextGrid;
use crate::tui::inspector::{Follow, Scene, State};
use crate::tui::widgets::pane::{Pane, indented, padded, rows, take_top};
use crate::tui::widgets::words::{self, Styled, Words};

/// On a roomy terminal, a long text keeps this many rows before anything optional gets any.
const TEXT_ROWS: u16 = 13;
/// From this height there are rows for the parser's words and the diagnosis. Below it the text comes first.
const ROOMY: u16 = 24;
/// From this width a lone file has its hexdump beside its facts.
const WIDE: u16 = 76;

pub fn draw(buffer: &mut Buffer, mut area: Rect, state: &mut State, scene: &Scene) {
    let detail = if area.height >= ROOMY { Detail::Roomy } else { Detail::Usual };
    if detail == Detail::Roomy {
        why(buffer, &mut area, state, scene);
    }
    let most = if detail == Detail::Roomy { TEXT_ROWS } else { area.height };
    // The borders and the rule above the text take three.
    let spare = area.height.saturating_sub(3 + text_rows(area, most, state, scene));
    match Lone::of(area, state.theme, scene, detail).filter(|lone| lone.rows() <= spare) {
        Some(lone) => lone.draw(buffer, area, spare, state, scene),
        None => side_by_side(buffer, area, (detail, spare), state, scene),
    }
    state.follow = Follow::No;
}

/// The rows that the texts would fill, up to `most`. Folds do not count, so that folding moves nothing else.
fn text_rows(area: Rect, most: u16, state: &State, scene: &Scene) -> u16 {
    const SURELY_LONG: usize = 2048;
    const BORDERS_AND_GUTTER: u16 = 6;
    if scene.texts().iter().any(|text| text.len() > SURELY_LONG) {
        return most;
    }
    let width = side_areas(area, state, scene)[0].1.width.saturating_sub(BORDERS_AND_GUTTER).max(1);
    let notes = Side::BOTH.map(|side| {
        state.spots(scene, side).iter().filter(|spot| spot.has_note()).map(|spot| spot.text.start).collect()
    });
    let syntax = Side::BOTH.map(|side| scene.syntax(side).map(Arc::as_ref));
    let grid = TextGrid::new(scene.texts(), scene.text_alignment(), width.into(), notes)
        .with_syntax(syntax, Some(Default::default()));
    rows(grid.rows_from(Default::default()).take(most.into()).count())
}

/// Each side's facts as lines. A fact takes the same rows on both sides, so that the eye can go straight across.
fn level(theme: Theme, sides: &[Vec<Fact>], cells: usize) -> Vec<Vec<Words>> {
    let mut lines = vec![Vec::new(); sides.len()];
    for index in 0..sides.iter().map(Vec::len).max().unwrap_or(0) {
        for (lines, facts) in lines.iter_mut().zip(sides) {
            lines.extend(facts.get(index).into_iter().flat_map(|fact| fact.lines(theme, cells)));
        }
        let height = lines.iter().map(Vec::len).max().unwrap_or(0);
        lines.iter_mut().for_each(|lines| lines.resize(height, Vec::new()));
    }
    lines
}

/// The facts, the findings and the hexdumps share `spare` rows. With too few, the hash moves into the top
/// border, the hexdump into the rule, and the facts onto one row.
fn side_by_side(
    buffer: &mut Buffer,
    area: Rect,
    (detail, spare): (Detail, u16),
    state: &mut State,
    scene: &Scene,
) {
    let (theme, areas) = (state.theme, side_areas(area, state, scene));
    let width = areas[0].1.width.saturating_sub(2);
    let cells = usize::from(width.saturating_sub(1));
    let all_of = |&(side, _): &(Side, Rect)| -> Vec<Fact> {
        let facts =
            [facts::of_bytes(theme, scene, side, cells), facts::of_parsing(theme, scene, side, detail)];
        facts.into_iter().flatten().collect()
    };
    let mut lines = level(theme, &areas.iter().map(all_of).collect::<Vec<_>>(), cells);
    let mut panes = side_panes(buffer, area, state, scene);
    let mut shapes = vec![Vec::new(); areas.len()];
    if rows(lines[0].len()) > spare {
        let brief: Vec<_>;
        (brief, shapes) = areas.iter().map(|&(side, _)| facts::in_brief(theme, scene, side, cells)).unzip();
        lines = level(theme, &brief, cells);
        let titles =
            areas.iter().map(|&(side, area)| words::width(&side_title(state, scene, side, area.width)));
        let room = cells.saturating_sub(titles.max().unwrap_or(0) + 3);
        panes
            .iter()
            .for_each(|(side, pane)| pane.put_corner(buffer, facts::identity(theme, scene, *side, room)));
    }
    let spare = spare.saturating_sub(rows(lines[0].len()));
    let listed = findings_rows(state, scene, spare.saturating_sub(3));
    let spare = spare - listed - u16::from(listed > 0);
    let heads = if spare >= 3 { (spare / 3).clamp(2, 4).min(rows(hex::head_rows(width, scene))) } else { 0 };
    let mut bodies = Vec::new();
    for (((side, pane), lines), shape) in panes.iter_mut().zip(lines).zip(shapes) {
        words::put_lines(buffer, indented(pane.take(rows(lines.len()))), lines);
        if listed > 0 {
            pane.divide(buffer, findings_title(state, scene, *side));
            list_findings(buffer, padded(pane.take(listed)), state, scene, *side);
        }
        if heads > 0 {
            pane.divide(buffer, Vec::new());
            hex::head(buffer, pane.take(heads), width, state, scene, *side);
        }
        if pane.free_rows() > 1 {
            let beside_dump = usize::from(width.saturating_sub(hex::CELLS_IN_RULE + 3));
            let fitting = (0..=shape.len()).rfind(|&count| words::width(&shape[..count]) <= beside_dump);
            let rule = pane.divide(buffer, shape[..fitting.unwrap_or(0)].to_vec());
            if heads == 0 {
                hex::in_rule(buffer, rule, state, scene, *side);
            }
        }
        bodies.push((*side, pane.rest()));
    }
    text::draw(buffer, &bodies, state, scene);
    panes.iter().for_each(|(side, pane)| strip::draw(buffer, pane.bottom_edge(), state, scene, *side));
}

/// One file's facts beside its hexdump, over the text at full width.
struct Lone {
    of_bytes: Vec<Words>,
    of_parsing: Vec<Words>,
    dump_cells: u16,
}

impl Lone {
    fn of(area: Rect, theme: Theme, scene: &Scene, detail: Detail) -> Option<Self> {
        const LEAST_FACT_CELLS: u16 = 39;
        const MOST_DUMP_CELLS: u16 = 72;
        if scene.sides().len() > 1 || area.width < WIDE {
            return None;
        }
        let room = area.width - 2 - LEAST_FACT_CELLS.max(area.width / 2 - 3);
        let dump_cells = hex::cells_used(room.min(MOST_DUMP_CELLS), scene);
        let lines = |facts: Vec<Fact>, width: u16| -> Vec<Words> {
            facts.iter().flat_map(|fact| fact.lines(theme, width.into())).collect()
        };
        let left = area.width - 4 - dump_cells;
        Some(Self {
            of_bytes: lines(facts::of_bytes(theme, scene, Side::A, left.into()), left),
            of_parsing: lines(facts::of_parsing(theme, scene, Side::A, detail), area.width - 4),
            dump_cells,
        })
    }

    fn rows(&self) -> u16 {
        rows(self.of_bytes.len() + self.of_parsing.len())
    }

    fn draw(self, buffer: &mut Buffer, area: Rect, spare: u16, state: &mut State, scene: &Scene) {
        let (side, listed) = (Side::A, findings_rows(state, scene, spare - self.rows()));
        let mut pane =
            Pane::open(buffer, area, side_title(state, scene, side, area.width), state.theme.faint());
        let top = pane.take(rows(self.of_bytes.len()));
        words::put_lines(buffer, indented(top), self.of_bytes);
        let dump = Rect { x: top.right() - self.dump_cells, width: self.dump_cells, ..top };
        hex::head(buffer, dump, self.dump_cells, state, scene, side);
        words::put_lines(buffer, indented(pane.take(rows(self.of_parsing.len()))), self.of_parsing);
        if listed > 0 {
            pane.divide(buffer, findings_title(state, scene, side));
            list_findings(buffer, padded(pane.take(listed)), state, scene, side);
        }
        pane.divide(buffer, Vec::new());
        text::draw(buffer, &[(side, pane.rest())], state, scene);
        strip::draw(buffer, pane.bottom_edge(), state, scene, side);
    }
}

/// How many of `spare` rows list findings, under a rule that takes one more. A lone finding is marked in
/// the text, and needs no list.
fn findings_rows(state: &State, scene: &Scene, spare: u16) -> u16 {
    let most = scene.sides().iter().map(|&side| state.listed_spots(scene, side).len()).max().unwrap_or(0);
    if most > 1 && spare >= 3 { rows(most).min((spare / 2).max(2)) } else { 0 }
}

fn findings_title(state: &State, scene: &Scene, side: Side) -> Words {
    let listed = state.listed_spots(scene, side).len();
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
