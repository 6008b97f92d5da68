//! The help, and printed reports, over the rest of the screen.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::{Clear, Widget};

use super::pane::{Pane, padded, rows};
use super::words::{self, Styled, Words};
use crate::source::{Printable, Side};
use crate::tui::Theme;
use crate::tui::keymap::{self, LABEL_CELLS, Motion, Scope};

const HELP_COLUMN: usize = 38;

enum Content {
    Help(&'static [Scope]),
    Page(Vec<Printable>),
}

pub struct Overlay {
    title: &'static str,
    content: Content,
    /// The first line shown, and how many were.
    top: usize,
    height: usize,
}

fn help(theme: Theme, scopes: &[Scope], width: usize) -> Vec<Words> {
    let group = |(title, keys): &(&str, Vec<(String, &str)>)| -> Vec<Words> {
        let keys = keys.iter().map(|(key, meaning)| {
            vec![Styled::new(format!("{key:<LABEL_CELLS$}"), theme.accent().bold()), Styled::raw(*meaning)]
        });
        [vec![Styled::new(*title, theme.strong())]].into_iter().chain(keys).collect()
    };
    let mut lines = Vec::new();
    for groups in keymap::help(scopes).chunks(if width >= 2 * HELP_COLUMN { 2 } else { 1 }) {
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
    let mouse = ["the wheel scrolls; a click chooses".into()];
    lines.extend(words::labelled(Styled::new("Mouse ", theme.strong()), &mouse, width, 2));
    if scopes.contains(&Scope::Inspector) {
        lines.extend(glyphs(theme, width));
    }
    if scopes.contains(&Scope::Turns) {
        let differs = theme.side(Side::A);
        let marks = [
            ("✓", theme.good(), "passes"),
            ("!", theme.warn(), "odd"),
            ("✗", theme.bad(), "fails"),
            ("~", differs, "differs"),
            ("+", differs, "added"),
            ("≈", differs, "equal in other bytes"),
        ];
        lines.extend(legend(theme, width, "Rows  ", &marks));
    }
    lines
}

fn legend(
    theme: Theme,
    width: usize,
    title: &'static str,
    entries: &[(&'static str, Style, &str)],
) -> Vec<Words> {
    let entries = entries.iter().flat_map(|(glyph, style, meaning)| {
        [Styled::new(*glyph, *style), Styled::raw(format!(" {meaning}")).unbroken(), "  ".into()]
    });
    words::labelled(Styled::new(title, theme.strong()), &entries.collect::<Words>(), width, 4)
}

fn glyphs(theme: Theme, width: usize) -> Vec<Words> {
    let mut lines = Vec::new();
    let legend = |title, entries: &[_]| legend(theme, width, title, entries);
    let differs = theme.side(Side::A);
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
            ("┊", theme.faint(), "not in the file"),
            ("⋯", theme.faint(), "folded"),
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

fn page(theme: Theme, lines: &[Printable], width: usize) -> Vec<Words> {
    let wrapped = |line: &Printable| {
        let text = line.trim_start();
        let style = if text.len() == line.len() { theme.strong() } else { Default::default() };
        let indent = Styled::raw(" ".repeat((line.len() - text.len()).min(width / 2)));
        let lines = words::labelled(indent, &[Styled::new(text.to_owned(), style)], width, 12);
        if lines.is_empty() { vec![Vec::new()] } else { lines }
    };
    lines.iter().flat_map(wrapped).collect()
}

impl Overlay {
    pub(super) fn help(scopes: &'static [Scope]) -> Self {
        Self { title: "Keys", content: Content::Help(scopes), top: 0, height: 0 }
    }

    /// A printed report.
    pub fn page(title: &'static str, text: &[u8]) -> Self {
        let lines = text.split(|&byte| byte == b'\n').map(Printable::from).collect();
        Self { title, content: Content::Page(lines), top: 0, height: 0 }
    }

    /// Drawing holds it to the lines that there are.
    pub(super) fn scroll(&mut self, motion: Motion) {
        self.top = self.top.saturating_add_signed(motion.rows(self.height));
    }

    pub(super) fn draw(&mut self, buffer: &mut Buffer, whole: Rect, theme: Theme) {
        let widest = if matches!(self.content, Content::Help(_)) { rows(2 * HELP_COLUMN + 4) } else { 124 };
        let width = whole.width.min(widest);
        let inner = usize::from(width.saturating_sub(4));
        let lines = match &self.content {
            Content::Help(scopes) => help(theme, scopes, inner),
            Content::Page(lines) => page(theme, lines, inner),
        };
        let height = rows(lines.len() + 2).min(whole.height);
        let area = Rect::new(
            whole.x + (whole.width - width) / 2,
            whole.y + (whole.height - height) / 2,
            width,
            height,
        );
        Clear.render(area, buffer);
        self.height = usize::from(height.saturating_sub(2));
        self.top = self.top.min(lines.len().saturating_sub(self.height));
        let hint = if self.height < lines.len() {
            format!(" · {} of {} lines; ↓↑ scroll, Esc closes", self.top + self.height, lines.len())
        } else {
            " · Esc closes".into()
        };
        let title = vec![Styled::new(self.title, theme.strong()), Styled::new(hint, theme.faint())];
        let mut pane = Pane::open(buffer, area, title, theme.accent());
        words::put_lines(buffer, padded(pane.rest()), lines.into_iter().skip(self.top));
    }
}
