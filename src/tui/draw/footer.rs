//! The status line, which names the character under the cursor, and the line of keys.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::report::Severity;
use crate::source::{self, RawSpan, char_at, char_span, char_start, grouped, visible};
use crate::tui::grid::{Glyph, Look};
use crate::tui::inspector::{Scene, State, Tab};
use crate::tui::keymap::{Action, Asking, NEXT, PREVIOUS};
use crate::tui::widgets::controls::Hint;
use crate::tui::widgets::pane::padded;
use crate::tui::widgets::words::{self, Styled};

/// `byte 0 (0x0) · 1:1 · 67 · g`, and for an inner character the escape that it came from.
pub fn place_words(state: &State, scene: &Scene) -> String {
    let (analysis, offset) = (scene.analysis(state.side), state.offset);
    let (file, inner) = (&analysis.file, &analysis.text.view);
    let character_in = |view: &source::View| {
        let at = char_start(view.text(), view.offset_of_raw(offset));
        (at, view.to_raw(char_span(view.text(), at)))
    };
    // Between the pieces of an inner text, the cursor is on a byte of the wrapper.
    let is_inner = character_in(inner).1.contains(offset)
        || character_in(inner).1 == RawSpan { start: offset, end: offset };
    let view = if is_inner { inner } else { &file.decoded.view };
    let (at, raw) = character_in(view);
    let outer = file.decoded.view.span_of_raw(raw).of(file.decoded.view.text());
    let spelling = match raw.as_span().of(file.raw()) {
        [] => String::new(),
        _ if view.is_unpacked() => " · in the body packed here".into(),
        _ if outer != char_span(view.text(), at).of(view.text()) => {
            format!(" · written {}", visible::excerpt(outer, 24))
        }
        bytes => bytes.iter().fold(" ·".into(), |digits, byte| format!("{digits} {byte:02x}")),
    };
    let position = match is_inner {
        true => analysis.text_position(at).to_string(),
        false => format!("{} of the file", file.position(offset)),
    };
    let character = match char_at(view.text(), at)
        .and_then(|character| Glyph::at(view.text(), at).zip(Some(character)))
    {
        Some((glyph, character)) if glyph.look == Look::Text && character.is_ascii() => character.into(),
        Some((glyph, character)) if glyph.look == Look::Text => {
            format!("{character} U+{:04X}", u32::from(character))
        }
        Some((_, ' ')) => "space".into(),
        _ => visible::name_at(view.text(), at),
    };
    format!("byte {offset} ({:#x}) · {position}{spelling} · {character}", offset.0)
}

/// The JSON Pointer of the value under the cursor, unless that is a root.
pub fn pointer(state: &State, scene: &Scene) -> Option<String> {
    let (offset, text) = (state.text_offset(scene), scene.texts()[state.side.index()]);
    // The label of a folded container stands for the container, not for its first member.
    let hidden = state.folds(scene).and_then(|folds| folds.around(state.side, offset));
    let opener =
        hidden.and_then(|hidden| hidden.start.checked_sub(1)).filter(|&at| b"[{".contains(&text[at]));
    let pointer = scene.syntax(state.side)?.pointer_at(opener.unwrap_or(offset))?;
    (!pointer.is_empty()).then(|| visible::line(pointer.as_bytes()))
}

pub fn status(buffer: &mut Buffer, area: Rect, state: &State, scene: &Scene) {
    let theme = state.theme;
    let letter =
        scene.comparison().map(|_| Styled::new(format!("{} ", state.side), theme.side(state.side).bold()));
    let mut left: Vec<_> = letter.into_iter().chain([Styled::raw(place_words(state, scene))]).collect();
    let right = match state.difference(scene) {
        Some((Some(index), count)) => format!("difference {} of {}", grouped(index + 1), grouped(count)),
        _ => String::new(),
    };
    if let Some(pointer) = pointer(state, scene) {
        let room = usize::from(padded(area).width).saturating_sub(words::width(&left) + 3);
        // The count of differences gives way before the pointer becomes too short to read.
        let room = room.saturating_sub(right.len() + 1).max(room.min(16));
        left.extend([Styled::raw("   "), Styled::new(words::tail(&pointer, room), theme.key())]);
    }
    words::put_apart(buffer, padded(area), left, vec![Styled::new(right, theme.accent())], usize::MAX);
}

pub fn hints(state: &State) -> Vec<Hint> {
    use Action::*;
    if state.is_deciding() {
        return super::review::hints(state);
    }
    let scene = &state.base;
    let (is_pair, in_list, in_parsers) =
        (scene.comparison().is_some(), state.tab.is_list(), state.tab == Tab::Parsers);
    let is_wrapped = state.files().reports.iter().any(|report| report.file.transcript.is_some());
    let has_chain = scene.answer().is_some_and(|answer| answer.chain.is_some());
    let (is_searching, review) =
        (state.found.is_some(), if state.is_reviewing() { "diff" } else { "review" });
    let next = if is_searching { "match" } else { "difference" };
    let shows_text = matches!(state.tab, Tab::Overview | Tab::Text);
    let has_findings = scene.sides().iter().any(|&side| !state.spots(scene, side).is_empty());
    let has_trouble = scene.answer().is_some_and(|answer| answer.severity != Severity::Fine);
    let is_long = scene.texts().iter().any(|text| text.len() > 512);
    vec![
        (state.can_go_back || state.returns_to_turns, &[Escape], "back"),
        (in_list, &[Enter], "jump"),
        (in_parsers, &[Ask(Asking::Consumer)], "choose consumer"),
        (in_parsers, &[Ask(Asking::SavePath)], "save fix"),
        (!in_list && (is_searching || is_pair), &[Difference(NEXT), Difference(PREVIOUS)], next),
        (!in_list && has_findings, &[Fault(NEXT)], "culprit"),
        (state.can_mend(), &[Mend], "repair"),
        (has_chain && !in_parsers, &[Step(NEXT), Step(PREVIOUS)], "steps"),
        (scene.repair().is_some() && !in_parsers, &[Review], review),
        (has_trouble, &[OpenShare], "share"),
        (shows_text && is_long, &[Fold], "fold"),
        (shows_text && is_long, &[Decode], "decode"),
        (shows_text && is_long, &[Layout], if state.is_structured { "bytes" } else { "structure" }),
        (is_wrapped, &[Unwrap], "outer/inner"),
        (state.turns.entries.has_tab(), &[Part(PREVIOUS), Part(NEXT)], "part"),
        (is_pair, &[SwitchSide], "side"),
        (!is_pair || in_parsers, &[Ask(Asking::Error)], "paste error"),
        (true, &[Ask(Asking::Search)], "search"),
        (true, &[Ask(Asking::Place)], "go to"),
        (true, &[CopyPlace], "copy"),
        (state.tab == Tab::Text, &[Wrap], "wrap"),
        (true, &[Report], "report"),
        (true, &[Reload], "reload"),
    ]
}
