//! The Turns tab: the list, one pane for each file, over the selected row's text.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{TWO_PANES, file_name, halves, text};
use crate::source::{Side, char_span, char_start, counted, grouped, visible};
use crate::transcript::{Part, Role};
use crate::tui::Theme;
use crate::tui::inspector::{Follow, Scene, State};
use crate::tui::keymap::{Action, Asking, Field, NEXT, PREVIOUS};
use crate::tui::turns::{Entries, Entry, Item, Turns};
use crate::tui::widgets::controls::Hint;
use crate::tui::widgets::list::{Column, Row, Table};
use crate::tui::widgets::pane::{Pane, padded, rows};
use crate::tui::widgets::words::{self, Styled, Words};

/// A pane this wide has a column each for the tool and the status.
const WIDE: u16 = 64;
/// The list leaves this many rows for the text, if it can keep as many itself.
const TEXT_ROWS: u16 = 4;

pub fn draw(buffer: &mut Buffer, area: Rect, state: &mut State, scene: &Scene) {
    let (theme, turns) = (state.theme, &state.turns);
    let is_pair = turns.entries.files.pair.is_some();
    let areas = if is_pair && area.width >= TWO_PANES { halves(area) } else { vec![(turns.side, area)] };
    let open = |&(side, area): &(Side, Rect)| {
        (side, Pane::open(buffer, area, list_title(state, side, area.width), theme.faint()))
    };
    let mut panes: Vec<(Side, Pane)> = areas.iter().map(open).collect();
    let (free, is_wide) = (panes[0].1.free_rows(), areas[0].1.width >= WIDE);
    let most = if free > 2 * TEXT_ROWS {
        free - (free / 3).max(TEXT_ROWS) - 1
    } else {
        free.saturating_sub(3).max(free.min(3))
    };
    let height = rows(turns.lines.len().max(1) + usize::from(is_wide)).min(most);
    let lists: Vec<(Side, Rect)> = panes.iter_mut().map(|(side, pane)| (*side, pane.take(height))).collect();
    list(buffer, &lists, &mut state.turns, theme, is_wide);
    if panes[0].1.free_rows() > 1 {
        preview(buffer, &mut panes, state, scene);
    }
}

fn list_title(state: &State, side: Side, width: u16) -> Words {
    let (theme, turns) = (state.theme, &state.turns);
    let (files, filter) = (&turns.entries.files, turns.filter.text().trim());
    let file = &files.report(side).file;
    let count = match filter {
        "" if state.is_only_the_start => Styled::new(" · its first turns", theme.faint()),
        "" if file.transcript.is_none() => Styled::new(" · one reply", theme.faint()),
        "" => Styled::new(format!(" · {}", counted(file.turn_count(), "turn")), theme.faint()),
        _ => Styled::new(format!(" · {filter}"), theme.accent().bold()),
    };
    let name = words::tail(&file_name(file), usize::from(width).saturating_sub(6 + count.width()).max(8));
    let letter = files.pair.as_ref().map(|_| Styled::new(format!("{side} "), theme.side(side).bold()));
    letter.into_iter().chain([Styled::new(name, theme.strong()), count]).collect()
}

fn list(buffer: &mut Buffer, panes: &[(Side, Rect)], turns: &mut Turns, theme: Theme, is_wide: bool) {
    let Turns { entries, lines, list, .. } = turns;
    let last_turn = entries.files.reports.iter().map(|report| report.file.turn_count()).max().unwrap_or(0);
    let digits = last_turn.to_string().len().max(if is_wide { 4 } else { 1 });
    let marks = Column::Fixed(1 + usize::from(entries.files.runs().is_some()));
    let columns = [marks, Column::Fixed(digits), Column::Fixed(7), Column::Fitted, Column::Fixed(8)];
    let cells = RowCells { entries, theme, digits, is_wide, width: panes[0].1.width.into() };
    let row = |index: usize, pane: usize| match lines[index].folded {
        0 => cells.of(&entries.all[lines[index].entries.start], panes[pane].0),
        count => {
            let words = format!("{:1$}⋯ {2}", "", digits + 4, counted(count, "equal turn"));
            Row::Across(vec![Styled::new(words, theme.faint())])
        }
    };
    let titles: &[&str] = if is_wide { &["", "turn", "speaker", "tool", "status", "text"] } else { &[] };
    let table =
        Table { columns: &columns[..if is_wide { 5 } else { 3 }], titles, count: lines.len(), row: &row };
    list.draw(buffer, &panes.iter().map(|pane| pane.1).collect::<Vec<_>>(), theme, &table);
}

struct RowCells<'a> {
    entries: &'a Entries,
    theme: Theme,
    digits: usize,
    is_wide: bool,
    width: usize,
}

impl RowCells<'_> {
    fn of(&self, entry: &Entry, side: Side) -> Row {
        let Self { entries, theme, digits, .. } = *self;
        let Some(item) = entry.items[side.index()] else { return Row::Across(Vec::new()) };
        let severity = entry.severities[side.index()];
        let ink = severity.map_or(theme.faint(), |severity| theme.severity(severity));
        let sign = match (entry.differs, entry.items[side.other().index()]) {
            (false, _) if entry.is_unequal => "≈",
            (false, _) => " ",
            (true, Some(_)) => "~",
            (true, None) => "+",
        };
        let sign = entries.files.runs().map(|_| Styled::new(sign, theme.side(side)));
        let marks =
            sign.into_iter().chain(severity.map(|severity| Styled::new(severity.glyph(), ink))).collect();
        let (mut turn, mut tool, mut status) = (String::new(), None, "");
        let (speaker, mut text) = match item {
            Item::Setting(index) => {
                let words = entries.files.runs().map(|runs| runs.settings[index].words(side));
                ("request".into(), vec![Styled::new(words.unwrap_or_default(), theme.side(side))])
            }
            Item::Unread(index) => {
                let place = &entries.unread[side.index()][index];
                let line = place.line.map_or(String::new(), |line| format!("line {}: ", grouped(line)));
                (Styled::new("unread", ink), vec![Styled::new(format!("{line}{}", place.reason), ink)])
            }
            Item::Part(index) => {
                let part = &entries.files.report(side).parts()[index];
                (turn, tool, status) =
                    (part.turn.to_string(), part.tool.clone(), entries.status(side, index));
                let style = if part.speaker.prompts() { theme.faint() } else { Style::new() };
                (Styled::new(part.speaker.name(), style), self.text(entry, part, side))
            }
        };
        let mut cells =
            vec![marks, vec![Styled::new(format!("{turn:>digits$}"), theme.faint())], vec![speaker]];
        let other_tool = entries.part(entry, side.other()).map(|other| &other.tool);
        let is_other_tool = entry.differs && other_tool.is_some_and(|other| *other != tool);
        let tool_style = if is_other_tool { theme.difference(side) } else { theme.accent() };
        if self.is_wide {
            cells.push(tool.map(|tool| Styled::new(tool, tool_style)).into_iter().collect());
            cells.push(vec![Styled::new(status, ink)]);
        } else if let Some(tool) =
            tool.filter(|_| entries.part(entry, side).is_some_and(|part| part.role.is_call()))
        {
            text.splice(0..0, [Styled::new(tool, tool_style), " ".into()]);
        }
        cells.push(text);
        Row::Cells(cells)
    }

    /// The start of a part's text on one line; or, if two differ only further on, that place.
    fn text(&self, entry: &Entry, part: &Part, side: Side) -> Words {
        let (theme, text) = (self.theme, part.text());
        let kind = match (part.changed_from, part.role) {
            (Some(turn), _) => Some(Styled::new(format!("≠ turn {turn}: "), theme.warn())),
            (
                _,
                Role::Reasoning
                | Role::Commentary
                | Role::Refusal
                | Role::Attachment
                | Role::Stray
                | Role::Record
                | Role::Event,
            ) => Some(Styled::new(format!("{}: ", part.noun()), theme.special())),
            _ => part.choice.map(|choice| Styled::new(format!("choice {choice}: "), theme.special())),
        };
        let mut line: Words = kind.into_iter().collect();
        if text.is_empty() {
            let why = part.ending.evidence().unwrap_or("empty".into());
            line.push(Styled::new(
                why,
                if part.api_error().is_some() { theme.warn() } else { theme.faint() },
            ));
            return line;
        }
        let Some(parting) = entry.parting.map(|at| char_start(text, at)) else {
            let is_quiet = !entry.differs && (part.speaker.prompts() || part.role.is_incidental());
            let text = on_one_line(text.trim_ascii_start(), self.width);
            let style = if entry.differs { theme.side(side) } else { Style::new() };
            line.push(Styled::new(text, if is_quiet { theme.faint() } else { style }));
            return line;
        };
        let before =
            on_one_line(&text[char_start(text, parting.saturating_sub(self.width))..parting], usize::MAX);
        let tool = part.tool.as_ref().filter(|_| part.role.is_call()).map_or(0, |tool| tool.len() + 1);
        let room = self.width.saturating_sub(self.digits + if self.is_wide { 38 } else { 14 + tool });
        line.push(words::tail(&before, room / 2).into());
        line.push(match &text[parting..] {
            [] => Styled::new("∎", theme.difference(side)),
            rest => Styled::new(on_one_line(rest, self.width), theme.side(side)),
        });
        line
    }
}

/// At most `characters` of a text, with each run of blanks and line breaks as one space.
fn on_one_line(text: &[u8], characters: usize) -> String {
    /// So many bytes are looked at, however blank they are.
    const MOST: usize = 2048;
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\n' | b'\t');
    let mut start = text[..char_span(text, char_start(text, text.len().min(MOST))).end].to_vec();
    start.iter_mut().filter(|byte| is_blank(byte)).for_each(|byte| *byte = b' ');
    start.dedup_by(|next, last| *next == b' ' && *last == b' ');
    visible::excerpt(&start, characters)
}

/// `call to refund · rejected · line 8`.
fn preview_title(entries: &Entries, entry: &Entry, side: Side, theme: Theme) -> Words {
    let ink = entry.severities[side.index()].map_or(theme.faint(), |severity| theme.severity(severity));
    match (entry.items[side.index()], entries.part(entry, side)) {
        (Some(Item::Part(index)), Some(part)) => {
            let status = Some(entries.status(side, index)).filter(|status| !status.is_empty());
            let status = status.map(|status| Styled::new(format!(" · {status}"), ink));
            let line =
                part.line().map(|line| Styled::new(format!(" · line {}", grouped(line)), theme.faint()));
            [Some(part.noun().into()), status, line].into_iter().flatten().collect()
        }
        (Some(Item::Unread(_)), _) => vec![Styled::new("not read", ink)],
        (Some(_), _) => vec!["request".into()],
        (None, _) => Vec::new(),
    }
}

/// The scene that the other tabs show, as text.
fn preview(buffer: &mut Buffer, panes: &mut [(Side, Pane)], state: &mut State, scene: &Scene) {
    let (theme, turns) = (state.theme, &state.turns);
    let entry = turns.entry().filter(|_| turns.line().is_some() && !turns.is_on_fold());
    let mut bodies = Vec::new();
    for (side, pane) in panes {
        pane.divide(
            buffer,
            entry.map_or(Vec::new(), |entry| preview_title(&turns.entries, entry, *side, theme)),
        );
        let body = pane.rest();
        let note = match entry {
            None if turns.is_on_fold() => {
                "Equal but for spelling, reasoning, ids and times. Enter unfolds them.".into()
            }
            None => "Nothing matches; Esc shows all.".into(),
            Some(entry)
                if entry.items[side.index()].is_none()
                    && (turns.entries.files.runs().is_some() || entry.part(side.other()).is_none()) =>
            {
                format!("Only in {}.", side.other())
            }
            Some(_) if !state.is_showing_wanted() => continue,
            Some(_) => {
                match (scene.sides().len(), &turns.entries.files.pair) {
                    (1, _) => bodies.push((Side::A, body)),
                    (_, Some(_)) => bodies.push((*side, body)),
                    // A turn that came back changed, beside what it was.
                    (_, None) => bodies.extend(halves(body)),
                }
                continue;
            }
        };
        let (body, note): (Rect, String) = (padded(body), note);
        words::put_lines(
            buffer,
            body,
            words::wrap(&[Styled::new(note, theme.faint())], body.width.into(), 3),
        );
    }
    text::draw(buffer, &bodies, state, scene);
    if !bodies.is_empty() {
        state.follow = Follow::No;
    }
}

/// What is wrong with the selected row, and where it stands in the list.
pub fn status(buffer: &mut Buffer, area: Rect, state: &State, scene: &Scene) {
    let (theme, turns, entries) = (state.theme, &state.turns, &state.turns.entries);
    let Some(entry) = turns.entry().filter(|_| turns.line().is_some()) else { return };
    let culprit = || {
        let spots = scene.sides().iter().flat_map(|&side| state.spots(scene, side));
        let spot = spots.filter(|_| entry.is_fault() && state.is_showing_wanted()).find(|spot| spot.leads)?;
        Some(spot.message.clone())
    };
    let changed = || {
        let (part, turn) = Side::BOTH
            .iter()
            .find_map(|&side| entries.part(entry, side).and_then(|part| Some((part, part.changed_from?))))?;
        Some(format!(
            "Turn {} should repeat turn {}, and came back changed.",
            grouped(part.turn),
            grouped(turn)
        ))
    };
    let unread = entries.unread_answer(entry).map(|answer| answer.sentence.to_string());
    let left = unread.or_else(changed).or_else(culprit).map(Styled::raw).into_iter().collect();
    let right = match entries.differences.binary_search(&turns.selected) {
        Ok(index) if turns.filter.text().is_empty() => {
            format!("difference {} of {}", grouped(index + 1), grouped(entries.differences.len()))
        }
        _ => format!("row {} of {}", grouped(turns.list.selected + 1), grouped(turns.lines.len())),
    };
    words::put_apart(buffer, padded(area), left, vec![Styled::new(right, theme.accent())], usize::MAX);
}

pub fn hints(state: &State, width: u16) -> Vec<Hint> {
    use Action::*;
    let (turns, files) = (&state.turns, state.files());
    let (is_runs, is_filtered) = (files.runs().is_some(), !turns.filter.text().is_empty());
    vec![
        (is_filtered || state.can_go_back, &[Escape], if is_filtered { "all" } else { "back" }),
        (true, &[Enter], if turns.is_on_fold() { "unfold" } else { "inspect" }),
        (files.pair.is_some() && width < TWO_PANES, &[SwitchSide], "side"),
        (is_runs, &[Difference(NEXT), Difference(PREVIOUS)], "difference"),
        (true, &[Fault(NEXT)], "fault"),
        (true, &[Ask(Asking::Filter)], "filter"),
        (is_runs && !is_filtered, &[Fold], if turns.has_folds() { "unfold" } else { "fold" }),
        (turns.entry().is_some_and(|entry| entry.is_fault()), &[OpenShare], "share"),
        (true, &[FilterBy(Field::Speaker)], "speaker"),
        (true, &[FilterBy(Field::Tool)], "tool"),
        (true, &[FilterBy(Field::Status)], "status"),
        (true, &[Ask(Asking::Consumer)], "consumer"),
        (true, &[Report], "report"),
        (true, &[Reload], "reload"),
    ]
}
