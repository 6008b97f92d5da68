//! Paints the inspector. It changes the state only to scroll and to note where things were put.

mod decoded;
mod facts;
mod footer;
mod header;
mod hex;
mod ink;
mod overview;
mod paint;
mod parsers;
mod review;
mod strip;
mod text;
mod turns;
mod values;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

pub use footer::{place_words, pointer};
pub use hex::hex_byte_in_cell;
pub use paint::Paint;
pub use text::preview;

use super::Theme;
use super::inspector::{Follow, Geometry, Scene, State, Tab};
use crate::report::InputFile;
use crate::source::Side;
use crate::tui::widgets::controls::Controls;
use crate::tui::widgets::headline::spinner;
use crate::tui::widgets::pane::{Pane, is_tiny, take_bottom, take_top};
use crate::tui::widgets::words::{self, Styled};

/// Narrower than this, a pair shows one side at a time.
const TWO_PANES: u16 = 60;

pub fn loading(frame: &mut Frame, theme: Theme) {
    let line = vec![
        Styled::new(format!(" {} reading", spinner()), theme.accent()),
        Styled::new("   press q to leave", theme.faint()),
    ];
    let area = frame.area();
    words::put(frame.buffer_mut(), area, line);
}

pub fn inspector(frame: &mut Frame, state: &mut State) {
    let (whole, scene) = (frame.area(), state.scene());
    let buffer = frame.buffer_mut();
    let Geometry { text_width, hex_width, page, .. } = state.geometry;
    state.geometry = Geometry { text_width, hex_width, page, ..Geometry::default() };
    let is_on_turns = state.tab == Tab::Turns;
    let mut area = whole;
    let hints = match &state.decoded {
        Some(string) => decoded::hints(string),
        None if is_on_turns => turns::hints(state, whole.width),
        None => footer::hints(state),
    };
    Controls::reserve(&mut area);
    if is_tiny(whole) {
        // No pane fits, but the answer may.
        header::answer_alone(buffer, area, state);
        return state.controls.draw(buffer, whole, state.theme, &hints);
    }
    header::tabs(buffer, take_top(&mut area, 1), state);
    if let Some(line) = state.live_line.clone() {
        words::put(buffer, crate::tui::widgets::pane::padded(take_top(&mut area, 1)), line);
    }
    let status = take_bottom(&mut area, 1);
    match &state.decoded {
        Some(string) => decoded::status(buffer, status, state, string),
        None if is_on_turns => turns::status(buffer, status, state, &scene),
        None if state.is_deciding() => review::status(buffer, status, state, &scene),
        None => footer::status(buffer, status, state, &scene),
    }
    header::answer(buffer, &mut area, state, &scene);
    match state.tab {
        _ if state.decoded.is_some() => decoded::draw(buffer, area, state),
        Tab::Turns => turns::draw(buffer, area, state, &scene),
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
    state.controls.draw(buffer, whole, state.theme, &hints);
}

/// Each side that fits, with its share of `area`.
fn side_areas(area: Rect, state: &State, scene: &Scene) -> Vec<(Side, Rect)> {
    if scene.sides().len() == 1 || area.width < TWO_PANES {
        return vec![(state.side, area)];
    }
    halves(area)
}

fn halves(area: Rect) -> Vec<(Side, Rect)> {
    let left = Rect { width: area.width / 2, ..area };
    vec![(Side::A, left), (Side::B, Rect { x: left.right(), width: area.width - left.width, ..area })]
}

fn file_name(file: &InputFile) -> String {
    if file.source.name == "-" { "standard input".into() } else { file.name() }
}

/// A side's letter and the end of its file's name, in at most `width` cells.
fn side_title(state: &State, scene: &Scene, side: Side, width: u16) -> Vec<Styled> {
    let (theme, analysis) = (state.theme, scene.analysis(side));
    let role = match scene.repair().filter(|_| state.is_reviewing()) {
        Some(repair) => {
            if repair.original == side {
                " · original"
            } else {
                " · repair"
            }
        }
        None if analysis.part().is_some_and(|part| part.view.is_raw()) => "",
        None if analysis.part_index.is_some() => " · inner",
        None => {
            if analysis.file.transcript.is_some() {
                " · outer"
            } else {
                ""
            }
        }
    };
    let name = words::tail(&file_name(&analysis.file), usize::from(width).saturating_sub(8 + role.len()));
    let is_focused = state.side == side;
    let letter = Styled::new(format!("{side} "), theme.side(side).bold());
    let title = [
        Styled::new(name, if is_focused { theme.strong() } else { Default::default() }),
        Styled::new(role, theme.faint()),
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
