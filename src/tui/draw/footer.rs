//! The status line, which names the character under the cursor, and the line of keys.

use std::time::{SystemTime, UNIX_EPOCH};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::pane::padded;
use super::words::{self, Words};
use crate::source::{self, RawSpan, char_span, char_start, grouped, visible};
use crate::tui::inspector::{Scene, State, Tab};

pub fn spinner() -> char {
    let tick = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() / 120);
    ['◐', '◓', '◑', '◒'][(tick % 4) as usize]
}

/// `byte 0 (0x0) · 1:1 · 60 · U+0060 GRAVE ACCENT`, and for an inner character the escape that it came from.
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
        _ if outer != char_span(view.text(), at).of(view.text()) => {
            format!(" · written {}", visible::excerpt(outer, 24))
        }
        bytes => bytes.iter().fold(" ·".into(), |digits, byte| format!("{digits} {byte:02x}")),
    };
    format!(
        "byte {offset} ({:#x}) · {}{spelling} · {}",
        offset.0,
        file.position(offset),
        visible::name_at(view.text(), at)
    )
}

pub fn status(buffer: &mut Buffer, area: Rect, state: &State, scene: &Scene) {
    let theme = state.theme;
    let letter =
        scene.comparison().map(|_| Span::styled(format!("{} ", state.side), theme.side(state.side).bold()));
    let left = letter.into_iter().chain([Span::raw(place_words(state, scene))]).collect();
    let right = match state.difference(scene) {
        Some((Some(index), count)) => format!("difference {} of {}", grouped(index + 1), grouped(count)),
        _ => String::new(),
    };
    words::put_apart(buffer, padded(area), left, vec![Span::styled(right, theme.accent())], usize::MAX);
}

/// Most useful first, since a narrow terminal drops them from the end.
fn offered(state: &State) -> Vec<(&'static str, &'static str)> {
    let scene = &state.base;
    let (is_pair, in_list) = (scene.comparison().is_some(), matches!(state.tab, Tab::Parsers | Tab::Values));
    let parts = scene.analysis(state.side).file.opened.as_ref().map_or(0, |opened| opened.parts.len());
    let has_chain = scene.answer().is_some_and(|answer| answer.chain.is_some());
    let keys = [
        (in_list, "Enter", "jump"),
        (state.tab == Tab::Parsers, "c", "choose consumer"),
        (state.tab == Tab::Parsers, "s", "save fix"),
        (!in_list && state.found.is_some(), "n/N", "match"),
        (!in_list && state.found.is_none() && is_pair, "n/N", "difference"),
        (!in_list, "e", "culprit"),
        (has_chain && state.tab != Tab::Parsers, "]/[", "steps"),
        (
            scene.repair().is_some() && state.tab != Tab::Parsers,
            "v",
            if state.is_reviewing() { "diff" } else { "review" },
        ),
        (parts > 0, "u", "outer/inner"),
        (parts > 1, "</>", "part"),
        (is_pair, "Tab", "side"),
        (!is_pair || state.tab == Tab::Parsers, "p", "paste error"),
        (true, "/", "search"),
        (true, ":", "go to"),
        (true, "y", "copy"),
        (state.tab == Tab::Text, "w", "wrap"),
        (true, "i", "report"),
        (true, "r", "reload"),
    ];
    keys.into_iter().filter(|key| key.0).map(|(_, key, meaning)| (key, meaning)).collect()
}

pub fn keys(buffer: &mut Buffer, area: Rect, state: &State) {
    let (theme, area) = (state.theme, padded(area));
    let shown = |(key, meaning): (&'static str, &str)| {
        vec![Span::styled(key, theme.accent().bold()), Span::raw(format!(" {meaning}  "))]
    };
    let line: Words = if let Some(prompt) = &state.prompt {
        let (label, hint) = prompt.words();
        let typed = words::tail(
            &visible::line(prompt.text.as_bytes()),
            usize::from(area.width).saturating_sub(label.len() + 1),
        );
        let hint = Span::styled(if typed.is_empty() { hint } else { "" }, theme.faint());
        vec![
            Span::styled(label, theme.accent().bold()),
            Span::raw(typed),
            Span::styled(" ", theme.cursor(Default::default())),
            hint,
        ]
    } else if let Some(message) = &state.message {
        vec![Span::styled(visible::line(message.as_bytes()), theme.warn())]
    } else {
        let always =
            [shown(("?", "help")), vec![Span::styled("q", theme.accent().bold()), Span::raw(" quit")]]
                .concat();
        let mut used = words::width(&always);
        let fits = |key: &Words| {
            used += words::width(key);
            used <= area.width.into()
        };
        offered(state).into_iter().map(shown).take_while(fits).flatten().chain(always).collect()
    };
    words::put(buffer, area, line);
}
