//! Paints the inspector. It changes the state only to scroll and to note where things were put.

mod facts;
mod footer;
mod header;
mod hex;
mod list;
mod overlay;
mod overview;
mod paint;
pub mod pane;
mod parsers;
mod strip;
mod text;
mod values;
pub mod words;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

pub use footer::{place_words, spinner};
pub use hex::hex_byte_in_cell;

use super::Theme;
use super::inspector::{Follow, Geometry, Scene, State, Tab};
use crate::source::Side;
use pane::{Pane, take_bottom, take_top};

/// Narrower than this, a pair shows one side at a time.
const TWO_PANES: u16 = 60;

pub fn loading(frame: &mut Frame, theme: Theme) {
    let line = vec![
        Span::styled(format!(" {} reading", spinner()), theme.accent()),
        Span::styled("   q quits", theme.faint()),
    ];
    let area = frame.area();
    words::put(frame.buffer_mut(), area, line);
}

pub fn inspector(frame: &mut Frame, state: &mut State) {
    let (whole, scene) = (frame.area(), state.scene());
    let buffer = frame.buffer_mut();
    let Geometry { text_width, hex_width, page, .. } = state.geometry;
    state.geometry = Geometry { text_width, hex_width, page, ..Geometry::default() };
    let mut area = whole;
    if area.width < 24 || area.height < 10 {
        // No pane fits, but the answer may.
        if area.height > 2 {
            footer::keys(buffer, take_bottom(&mut area, 1), state);
        }
        return header::answer_alone(buffer, area, state);
    }
    header::tabs(buffer, take_top(&mut area, 1), state);
    footer::keys(buffer, take_bottom(&mut area, 1), state);
    footer::status(buffer, take_bottom(&mut area, 1), state, &scene);
    header::answer(buffer, &mut area, state, &scene);
    match state.tab {
        Tab::Overview => overview::draw(buffer, area, state, &scene),
        Tab::Text | Tab::Hex => {
            let mut panes = side_panes(buffer, area, state, &scene);
            let bodies: Vec<_> = panes.iter_mut().map(|(side, pane)| (*side, pane.rest())).collect();
            if state.tab == Tab::Text {
                text::draw(buffer, &bodies, state, &scene)
            } else {
                hex::draw(buffer, &bodies, state, &scene)
            }
            panes
                .iter()
                .for_each(|(side, pane)| strip::draw(buffer, pane.bottom_edge(), state, &scene, *side));
            state.follow = Follow::No;
        }
        Tab::Parsers => parsers::draw(buffer, area, state, &scene),
        Tab::Values => values::draw(buffer, area, state, &scene),
    }
    overlay::draw(buffer, whole, state);
}

/// Each side that fits, with its share of `area`.
fn side_areas(area: Rect, state: &State, scene: &Scene) -> Vec<(Side, Rect)> {
    if scene.sides().len() == 1 || area.width < TWO_PANES {
        return vec![(state.side, area)];
    }
    let left = Rect { width: area.width / 2, ..area };
    vec![(Side::A, left), (Side::B, Rect { x: left.right(), width: area.width - left.width, ..area })]
}

/// A side's letter and the end of its file's name, in at most `width` cells.
fn side_title(state: &State, scene: &Scene, side: Side, width: u16) -> Vec<Span<'static>> {
    let (theme, analysis) = (state.theme, scene.analysis(side));
    let role = match scene.repair().filter(|_| state.is_reviewing()) {
        Some(repair) => {
            if repair.original == side {
                " · original"
            } else {
                " · repair"
            }
        }
        None if analysis.part_index.is_some() => " · inner",
        None => {
            if analysis.file.opened.is_some() {
                " · outer"
            } else {
                ""
            }
        }
    };
    let name = if analysis.file.source.name == "-" { "standard input".into() } else { analysis.file.name() };
    let name = words::tail(&name, usize::from(width).saturating_sub(8 + role.len()));
    let is_focused = state.side == side;
    let letter = Span::styled(format!("{side} "), theme.side(side).bold());
    let title = [
        Span::styled(name, if is_focused { theme.strong() } else { Default::default() }),
        Span::styled(role, theme.faint()),
    ];
    scene.comparison().map(|_| letter).into_iter().chain(title).collect()
}

fn side_panes(buffer: &mut Buffer, area: Rect, state: &State, scene: &Scene) -> Vec<(Side, Pane)> {
    let pane = |(side, area): (Side, Rect)| {
        let border = if state.side == side && scene.comparison().is_some() {
            state.theme.accent()
        } else {
            state.theme.faint()
        };
        (side, Pane::open(buffer, area, side_title(state, scene, side, area.width), border))
    };
    side_areas(area, state, scene).into_iter().map(pane).collect()
}
