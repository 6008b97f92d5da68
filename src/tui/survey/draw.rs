//! Paints the browser. Only the visible rows are built.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::{Clear, Widget};

use super::browser::{Browser, HELP};
use super::preview::Preview;
use crate::source::{Side, counted, grouped, visible};
use crate::tui::draw::pane::{Pane, padded, rows, take_bottom, take_top};
use crate::tui::draw::spinner;
use crate::tui::draw::words::{self, Words};

/// From this width on, the selected record's text stands beside the list.
const WIDTH_FOR_PAGE: u16 = 116;

const KEYS: [(&str, &str); 7] = [
    ("Enter", "inspect"),
    ("n/N", "trouble"),
    ("/", "filter"),
    ("f", "presets"),
    ("Space", "mark"),
    ("←/→", "period"),
    ("b", "hour, day, week"),
];
const GROUPED_KEYS: [(&str, &str); 4] =
    [("Enter", "compare"), ("←/→", "group"), ("n/N", "trouble"), ("/", "filter")];

pub fn browser(frame: &mut Frame, browser: &mut Browser) {
    let whole = frame.area();
    let (buffer, mut area) = (frame.buffer_mut(), whole);
    browser.list_area = Rect::default();
    if area.width < 24 || area.height < 10 {
        // No pane fits, but the answer may.
        return words::put_lines(buffer, area, answer(browser, area.width.into(), area.height.into()));
    }
    title(buffer, take_top(&mut area, 1), browser);
    keys(buffer, padded(take_bottom(&mut area, 1)), browser);
    let lines = answer(browser, padded(area).width.into(), usize::from(area.height / 6).clamp(2, 4));
    words::put_lines(buffer, padded(take_top(&mut area, rows(lines.len()))), lines);
    if browser.preview.as_ref().map(|&(item, _)| item) != browser.selected() {
        browser.preview = browser.selected().map(|item| (item, browser.listing.preview(item)));
    }
    let has_page = area.width >= WIDTH_FOR_PAGE && !browser.listing.is_grouped();
    if area.height >= 12 {
        about(buffer, padded(take_bottom(&mut area, 2)), browser, has_page);
    }
    panes(buffer, area, browser, has_page);
    if browser.shows_help {
        help(buffer, whole, browser);
    }
}

fn title(buffer: &mut Buffer, area: Rect, browser: &Browser) {
    let theme = browser.theme;
    let right = match browser.progress {
        Some(done) => {
            let filled = (done * 10.0) as usize;
            let bar = if done > 0.0 {
                format!("{:━<filled$}{:╌<1$} {2:.0}% ", "", 10 - filled.min(10), done * 100.0)
            } else {
                String::new()
            };
            Span::styled(format!("{} reading {bar}", spinner()), theme.warn())
        }
        None => Span::styled("fencescope ", theme.faint()),
    };
    let name =
        words::tail(&browser.listing.titles().1, usize::from(area.width).saturating_sub(right.width() + 11));
    let left = vec![Span::styled(" Survey ", theme.selected()), Span::raw(format!(" {name}"))];
    words::put_apart(buffer, area, left, vec![right], 8);
}

fn answer(browser: &Browser, width: usize, most: usize) -> Vec<Words> {
    let theme = browser.theme;
    if browser.progress.is_some() && browser.listing.words().is_empty() {
        return vec![vec![Span::styled("Reading…", theme.warn())], Vec::new()];
    }
    let answer = browser.listing.answer();
    let so_far = if browser.progress.is_some() { "So far: " } else { "" };
    let glyph = Span::styled(format!("{} ", answer.severity.glyph()), theme.severity(answer.severity).bold());
    let sentence = [Span::styled(so_far, theme.warn()), Span::styled(answer.sentence, theme.strong())];
    let mut lines = words::labelled(glyph, &sentence, width, most.max(3) - 1);
    let room = most.saturating_sub(lines.len());
    let next =
        |next| words::labelled(Span::styled("Next: ", theme.accent()), &[Span::raw(next)], width, room);
    lines.extend(answer.next.into_iter().flat_map(next));
    lines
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
        pane = Pane::open(buffer, area, vec![Span::raw(heading)], theme.faint());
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
    if !browser.shown.is_empty() {
        let place = format!(" {} of {} ", grouped(browser.cursor + 1), grouped(browser.shown.len()));
        let edge = Rect { width: rest.width, ..pane.bottom_edge() };
        let width = rows(place.len()).min(edge.width);
        words::put(
            buffer,
            Rect { x: edge.right() - width, width, ..edge },
            vec![Span::styled(place, theme.faint())],
        );
    }
}

fn list_title(browser: &Browser) -> Words {
    let all = counted(browser.listing.words().len(), browser.listing.titles().0);
    if browser.filter.trim().is_empty() {
        return vec![Span::raw(all)];
    }
    let filter = Span::styled(visible::line(browser.filter.as_bytes()), browser.theme.accent().bold());
    vec![Span::raw(format!("{} of {all}: ", grouped(browser.shown.len()))), filter]
}

fn list(buffer: &mut Buffer, area: Rect, browser: &mut Browser) {
    let (theme, height) = (browser.theme, usize::from(area.height).max(1));
    browser.list_area = area;
    // After a jump, the rows around the cursor are worth seeing too.
    if browser.cursor.abs_diff(browser.top + height / 2) > height / 2 + 3 {
        browser.top = browser.cursor.saturating_sub(height / 2);
    }
    let lowest = (browser.cursor + 1).saturating_sub(height);
    browser.top = browser.top.clamp(lowest, browser.cursor).min(browser.shown.len().saturating_sub(height));
    let items = &browser.shown[browser.top..browser.shown.len().min(browser.top + height)];
    if items.is_empty() && !browser.filter.is_empty() {
        return words::put(
            buffer,
            padded(area),
            vec![Span::styled("Nothing matches; Esc clears the filter.", theme.faint())],
        );
    }
    let cells: Vec<Vec<Words>> = items.iter().map(|&item| browser.listing.cells(item, theme)).collect();
    // Columns only widen, so that they hold still while the list scrolls.
    for row in &cells {
        browser.widths.resize(row.len() - 1, 0);
        browser.widths.iter_mut().zip(row).for_each(|(width, cell)| *width = words::width(cell).max(*width));
    }
    let mut widths = browser.widths.clone();
    if let Some((name, others)) = widths.split_first_mut() {
        // The name gives way first, then the columns after it, so that the verdict always shows.
        let mut spare = usize::from(area.width).saturating_sub(24 + (*name).min(16));
        for width in others.iter_mut().rev() {
            *width = if *width + 2 <= spare { *width } else { 0 };
            spare -= if *width > 0 { *width + 2 } else { 0 };
        }
        *name = (*name).min(16 + spare).min(usize::from(area.width) / 2);
    }
    for ((&item, row), cells) in items.iter().zip(area.rows()).zip(cells) {
        let is_selected = Some(item) == browser.selected();
        let pointer = Span::styled(if is_selected { "▶" } else { " " }, theme.accent());
        let severity = browser.listing.severity(item);
        let mark =
            match browser.marks.iter().position(|&marked| marked == item).map(|index| Side::BOTH[index]) {
                Some(side) => Span::styled(side.to_string(), theme.difference(side).bold()),
                None => Span::styled(severity.glyph(), theme.severity(severity)),
            };
        let mut line = vec![pointer, mark, Span::raw(" ")];
        for (column, mut cell) in cells.into_iter().enumerate() {
            match (widths.get(column), &mut cell[..]) {
                (Some(0), _) => continue,
                (Some(&width), [name]) if column == 0 => {
                    name.content = words::tail(&name.content, width).into()
                }
                _ => {}
            }
            line.extend(widths.get(column).map_or(cell.clone(), |width| words::column(&cell, width + 2)));
        }
        if is_selected {
            line.iter_mut().for_each(|span| span.style = span.style.bold());
        }
        words::put(buffer, Rect { width: row.width - 1, ..row }, line);
    }
}

/// Two lines on the selected item. The second is its text, unless the pane beside the list has that.
fn about(buffer: &mut Buffer, area: Rect, browser: &Browser, has_page: bool) {
    let Some(item) = browser.selected() else { return };
    let [first, second] = browser.listing.about(item, browser.theme);
    let text =
        preview(browser).filter(|_| !has_page).map(|preview| preview.line(area.width.into(), browser.theme));
    area.rows().zip([first, text.unwrap_or(second)]).for_each(|(row, line)| words::put(buffer, row, line));
}

fn preview(browser: &Browser) -> Option<&Preview> {
    browser.preview.as_ref()?.1.as_ref()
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
    let lines =
        preview(browser).map(|preview| preview.page(inside.width.into(), inside.height.into(), theme));
    words::put_lines(buffer, inside, lines.unwrap_or_default());
}

fn keys(buffer: &mut Buffer, area: Rect, browser: &Browser) {
    let theme = browser.theme;
    let line = if browser.is_typing {
        let hint = "words of the name, date, shape, verdict or cause; -word excludes";
        let typed = words::tail(&visible::line(browser.filter.as_bytes()), usize::from(area.width) - 2);
        let hint = Span::styled(if typed.is_empty() { hint } else { "" }, theme.faint());
        vec![
            Span::styled("/", theme.accent().bold()),
            typed.into(),
            Span::styled(" ", theme.cursor(Style::new())),
            hint,
        ]
    } else if let Some(notice) = &browser.notice {
        vec![Span::styled(visible::line(notice.as_bytes()), theme.warn())]
    } else {
        let offered: &[(&str, &str)] = match browser.marks.len() {
            0 if browser.listing.is_grouped() => &GROUPED_KEYS,
            0 => &KEYS,
            1 => &[("Enter", "compare with A"), ("Space", "mark B"), ("Esc", "unmark"), ("/", "filter")],
            _ => &[("Enter", "compare A and B"), ("Esc", "unmark"), ("/", "filter")],
        };
        let line = |count: usize| -> Words {
            let keys = offered[..count].iter().chain(&[("?", "help"), ("q", "quit")]);
            keys.flat_map(|&(key, meaning)| {
                [Span::styled(key, theme.accent().bold()), format!(" {meaning}  ").into()]
            })
            .collect()
        };
        let mut lines = (0..=offered.len()).rev().map(line);
        lines.find(|line| words::width(line) <= area.width.into()).unwrap_or_default()
    };
    words::put(buffer, area, line);
}

fn help(buffer: &mut Buffer, whole: Rect, browser: &Browser) {
    let theme = browser.theme;
    let (width, height) = (whole.width.min(66), whole.height.min(rows(HELP.len() + 2)));
    let area =
        Rect::new(whole.x + (whole.width - width) / 2, whole.y + (whole.height - height) / 2, width, height);
    Clear.render(area, buffer);
    let title = vec![Span::styled("Keys", theme.strong()), Span::styled(" · Esc closes", theme.faint())];
    let mut pane = Pane::open(buffer, area, title, theme.accent());
    for ((key, meaning), row) in HELP.into_iter().zip(padded(pane.rest()).rows()) {
        words::put(
            buffer,
            row,
            vec![Span::styled(format!("{key:<10}"), theme.accent().bold()), Span::raw(meaning)],
        );
    }
}
