//! The help, and printed reports, over the rest of the screen.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;
use ratatui::widgets::{Clear, Widget};

use super::pane::{Pane, padded, rows};
use super::words::{self, Words};
use crate::tui::Theme;
use crate::tui::inspector::{HELP, Overlay, State};

const HELP_COLUMN: usize = 38;

fn help(theme: Theme, width: usize) -> Vec<Words> {
    let group = |(title, keys): &(&'static str, &[(&str, &'static str)])| -> Vec<Words> {
        let keys = keys.iter().map(|(key, meaning)| {
            vec![Span::styled(format!("{key:<10}"), theme.accent().bold()), Span::raw(*meaning)]
        });
        [vec![Span::styled(*title, theme.strong())]].into_iter().chain(keys).collect()
    };
    let mut lines = Vec::new();
    for groups in HELP.chunks(if width >= 2 * HELP_COLUMN { 2 } else { 1 }) {
        let groups: Vec<_> = groups.iter().map(group).collect();
        for row in 0..=groups.iter().map(Vec::len).max().unwrap_or(0) {
            lines.push(
                groups
                    .iter()
                    .flat_map(|group| {
                        words::column(group.get(row).map_or(&[], Vec::as_slice), HELP_COLUMN.min(width))
                    })
                    .collect(),
            );
        }
    }
    let legend = |title: &'static str, entries: &[(&'static str, ratatui::style::Style, &str)]| {
        let entries = entries.iter().flat_map(|(glyph, style, meaning)| {
            [Span::styled(*glyph, *style), Span::raw(format!("\u{a0}{meaning}  "))]
        });
        words::labelled(Span::styled(title, theme.strong()), &entries.collect::<Words>(), width, 4)
    };
    let differs = theme.side(crate::source::Side::A);
    lines.extend(legend(
        "Map   ",
        &[
            ("━", theme.good(), "payload"),
            ("═", theme.special(), "fence"),
            ("╌", theme.faint(), "prose"),
            ("■", differs, "difference"),
            ("▲", theme.bad(), "culprit"),
        ],
    ));
    lines.extend(legend(
        "Text  ",
        &[
            ("↵", theme.faint(), "LF"),
            ("→", theme.faint(), "tab"),
            ("‹CR›", theme.special(), "invisible"),
            ("‹ff›", theme.special(), "invalid"),
            ("∎", theme.faint(), "end"),
            ("~", differs, "differs"),
            ("+", differs, "added"),
        ],
    ));
    lines.extend(legend(
        "Hex   ",
        &[
            ("--", theme.faint(), "gap"),
            ("←", theme.special(), "CR"),
            ("⋄", theme.special(), "NUL"),
            ("•", theme.special(), "control"),
            ("×", theme.special(), "not ASCII"),
        ],
    ));
    lines
}

fn page(theme: Theme, lines: &[String], width: usize) -> Vec<Words> {
    let wrapped = |line: &String| {
        let text = line.trim_start();
        let style = if text.len() == line.len() { theme.strong() } else { Default::default() };
        let indent = Span::raw(" ".repeat((line.len() - text.len()).min(width / 2)));
        let lines = words::labelled(indent, &[Span::styled(text.to_owned(), style)], width, 12);
        if lines.is_empty() { vec![Vec::new()] } else { lines }
    };
    lines.iter().flat_map(wrapped).collect()
}

pub fn draw(buffer: &mut Buffer, whole: Rect, state: &mut State) {
    let theme = state.theme;
    let Some((overlay, top)) = &mut state.overlay else { return };
    let width =
        whole.width.min(if matches!(overlay, Overlay::Help) { rows(2 * HELP_COLUMN + 4) } else { 124 });
    let inner = usize::from(width.saturating_sub(4));
    let (title, lines) = match overlay {
        Overlay::Help => ("Keys", help(theme, inner)),
        Overlay::Page { title, lines } => (*title, page(theme, lines, inner)),
    };
    let height = rows(lines.len() + 2).min(whole.height);
    let area =
        Rect::new(whole.x + (whole.width - width) / 2, whole.y + (whole.height - height) / 2, width, height);
    Clear.render(area, buffer);
    let shown = usize::from(height.saturating_sub(2));
    *top = (*top).min(lines.len().saturating_sub(shown));
    let hint = if shown < lines.len() {
        format!(" · {} of {} lines; ↓↑ scroll, Esc closes", *top + shown, lines.len())
    } else {
        " · Esc closes".into()
    };
    let mut pane = Pane::open(
        buffer,
        area,
        vec![Span::styled(title, theme.strong()), Span::styled(hint, theme.faint())],
        theme.accent(),
    );
    words::put_lines(buffer, padded(pane.rest()), lines.into_iter().skip(*top));
    state.geometry.page = shown;
}
