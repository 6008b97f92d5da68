//! Paints the browser. Only the visible rows are built.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::Browser;
use crate::source::{Side, counted, grouped};
use crate::tui::keymap::{Action, Asking, NEXT, PREVIOUS};
use crate::tui::widgets::controls::{Controls, Hint};
use crate::tui::widgets::headline::{self, spinner};
use crate::tui::widgets::list::{Column, Row, Table};
use crate::tui::widgets::pane::{Pane, is_tiny, padded, rows, take_bottom, take_top};
use crate::tui::widgets::words::{self, Styled, Words};

/// From this width on, the selected record's text stands beside the list.
const WIDTH_FOR_PAGE: u16 = 116;

pub fn browser(frame: &mut Frame, browser: &mut Browser) {
    let whole = frame.area();
    let (buffer, mut area) = (frame.buffer_mut(), whole);
    Controls::reserve(&mut area);
    if is_tiny(whole) {
        words::put_lines(buffer, area, answer(browser, area.width.into(), usize::from(area.height) + 1));
    } else {
        title(buffer, take_top(&mut area, 1), browser);
        let lines = answer(browser, padded(area).width.into(), usize::from(area.height / 6).clamp(2, 4));
        words::put_lines(buffer, padded(take_top(&mut area, rows(lines.len()))), lines);
        let has_page = area.width >= WIDTH_FOR_PAGE && !browser.listing.has_pairs();
        if area.height >= 12 {
            about(buffer, padded(take_bottom(&mut area, 2)), browser, has_page);
        }
        panes(buffer, area, browser, has_page);
    }
    let hints = hints(browser);
    browser.controls.draw(buffer, whole, browser.theme, &hints);
}

fn hints(browser: &Browser) -> Vec<Hint> {
    use Action::*;
    let (marks, has_pairs) = (browser.marks.len(), browser.listing.has_pairs());
    let has_sections = browser.selected().is_some_and(|item| browser.listing.section(item).is_some());
    let enter = [if has_pairs { "compare" } else { "inspect" }, "compare with A", "compare A and B"];
    let sideways = &[Sideways(PREVIOUS), Sideways(NEXT)];
    vec![
        (true, &[Enter], enter[marks.min(2)]),
        (marks == 1, &[Mark], "mark B"),
        (marks > 0, &[Escape], "unmark"),
        (has_pairs, sideways, "group"),
        (true, &[Fault(NEXT), Fault(PREVIOUS)], "trouble"),
        (true, &[Ask(Asking::Filter)], "filter"),
        (true, &[Ask(Asking::Consumer)], "consumer"),
        (true, &[Ask(Asking::Error)], "error"),
        (marks == 0, &[Mark], "mark"),
        (true, &[Preset], "presets"),
        (has_sections && !has_pairs, sideways, "period"),
        (has_sections, &[Period], "hour, day, week"),
        (true, &[Reload], "reload"),
    ]
}

fn title(buffer: &mut Buffer, area: Rect, browser: &Browser) {
    let theme = browser.theme;
    let right = match browser.progress {
        Some(done) => {
            let filled = ((done * 10.0) as usize).min(10);
            let bar = if done > 0.0 {
                format!("{}{} {:.0}% ", "━".repeat(filled), "╌".repeat(10 - filled), done * 100.0)
            } else {
                String::new()
            };
            let work = if browser.search.is_some() { "matching" } else { "reading" };
            Styled::new(format!("{} {work} {bar}", spinner()), theme.warn())
        }
        None => Styled::new("fencescope ", theme.faint()),
    };
    let name =
        words::tail(&browser.listing.titles().1, usize::from(area.width).saturating_sub(right.width() + 11));
    let left = vec![Styled::new(" Survey ", theme.selected()), Styled::raw(format!(" {name}"))];
    words::put_apart(buffer, area, left, vec![right], 8);
}

fn answer(browser: &Browser, width: usize, most: usize) -> Vec<Words> {
    let theme = browser.theme;
    if browser.progress.is_some() && browser.listing.words().is_empty() {
        return vec![vec![Styled::new("Reading…", theme.warn())], Vec::new()];
    }
    let noun = browser.listing.titles().0;
    let answer =
        browser.search.as_ref().map_or_else(|| browser.listing.answer(), |search| search.answer(noun));
    headline::lines(theme, if browser.progress.is_some() { "So far: " } else { "" }, answer, width, most)
}

fn panes(buffer: &mut Buffer, area: Rect, browser: &mut Browser, has_page: bool) {
    let theme = browser.theme;
    let mut inside = area;
    take_top(&mut inside, 1);
    let most = if area.height >= 12 && !browser.listing.words().is_empty() {
        (area.height * 2 / 5 + 1).min(16)
    } else {
        0
    };
    let summary = padded(padded(take_top(&mut inside, most)));
    let selected = browser.selected();
    let (used, heading) = if most > 0 {
        browser.listing.draw_summary(buffer, summary, selected, theme)
    } else {
        (0, String::new())
    };
    let mut pane;
    if used > 0 {
        pane = Pane::open(buffer, area, vec![Styled::raw(heading)], theme.faint());
        pane.take(used);
        pane.divide(buffer, list_title(browser));
    } else {
        pane = Pane::open(buffer, area, list_title(browser), theme.faint());
    }
    let mut rest = pane.rest();
    if has_page {
        let width = (rest.width / 2).min(rest.width - 72);
        rest.width -= width;
        page(buffer, Rect { x: rest.right(), width, ..rest }, browser);
    }
    list(buffer, rest, browser);
    if !browser.filter.shown.is_empty() {
        let place =
            format!(" {} of {} ", grouped(browser.list.selected + 1), grouped(browser.filter.shown.len()));
        let edge = Rect { width: rest.width, ..pane.bottom_edge() };
        let width = rows(place.len()).min(edge.width);
        words::put(
            buffer,
            Rect { x: edge.right() - width, width, ..edge },
            vec![Styled::new(place, theme.faint())],
        );
    }
}

fn list_title(browser: &Browser) -> Words {
    let all = counted(browser.listing.words().len(), browser.listing.titles().0);
    let reasons = [browser.search.as_ref().map(|_| "that error"), Some(browser.filter.text().trim())];
    let reasons: Vec<&str> = reasons.into_iter().flatten().filter(|reason| !reason.is_empty()).collect();
    if reasons.is_empty() {
        return vec![all.into()];
    }
    let reasons = Styled::new(reasons.join(", "), browser.theme.accent().bold());
    vec![format!("{} of {all}: ", grouped(browser.filter.shown.len())).into(), reasons]
}

fn list(buffer: &mut Buffer, area: Rect, browser: &mut Browser) {
    let Browser { theme, ref listing, ref filter, ref marks, ref mut list, .. } = *browser;
    let row = |position: usize, _| {
        let (item, severity) = (filter.shown[position], listing.severity(filter.shown[position]));
        let mark = match marks.iter().zip(Side::BOTH).find(|&(&marked, _)| marked == item) {
            Some((_, side)) => Styled::new(side.to_string(), theme.difference(side).bold()),
            None => Styled::new(severity.glyph(), theme.severity(severity)),
        };
        Row::Cells([vec![vec![mark]], listing.cells(item, theme)].concat())
    };
    let columns = &[&[Column::Fixed(1)], listing.columns()].concat();
    list.draw(buffer, &[area], theme, &Table { columns, titles: &[], count: filter.shown.len(), row: &row });
    if filter.shown.is_empty() && !listing.words().is_empty() && browser.progress.is_none() {
        words::put(buffer, padded(area), vec![Styled::new("Nothing matches; Esc shows all.", theme.faint())]);
    }
}

/// Two lines on the selected item. The second is its text, unless the pane beside the list has that.
fn about(buffer: &mut Buffer, area: Rect, browser: &Browser, has_page: bool) {
    let Some(item) = browser.selected() else { return };
    let [first, second] = browser.listing.about(item, browser.theme);
    let text = browser
        .preview
        .as_ref()
        .filter(|_| !has_page)
        .map(|preview| preview.line(area.width.into(), browser.theme));
    area.rows().zip([first, text.unwrap_or(second)]).for_each(|(row, line)| words::put(buffer, row, line));
}

/// The selected item's text, to the right of a rule.
fn page(buffer: &mut Buffer, area: Rect, browser: &Browser) {
    let theme = browser.theme;
    for y in area.y - 1..=area.bottom() {
        let glyph = if y < area.y {
            "┬"
        } else if y == area.bottom() {
            "┴"
        } else {
            "│"
        };
        buffer.set_string(area.x, y, glyph, Style::reset().patch(theme.faint()));
    }
    let inside = padded(Rect { x: area.x + 1, width: area.width - 1, ..area });
    browser.preview.iter().for_each(|preview| preview.draw(buffer, inside, theme));
}
