//! Where the user is in the list, and what each key does.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use memchr::memmem::Finder;
use ratatui::Frame;
use ratatui::layout::Rect;

use super::pairs::Pairs;
use super::preview::Preview;
use super::records::Records;
use super::{Listing, draw};
use crate::report::{OpenOptions, Settings, Severity};
use crate::survey::Plan;
use crate::tui::{Flow, Inspector, Screen, Theme};

pub const HELP: [(&str, &str); 14] = [
    ("↓ ↑  j k", "move; also PgUp PgDn, Ctrl-d -u -f -b, g G"),
    ("← →  h l", "the previous, the next period or group"),
    ("n N", "the next, the previous one in trouble"),
    ("Enter", "inspect it; Esc there comes back"),
    ("Space  m", "mark it; Enter opens two side by side"),
    ("/", "filter: every word must match; -word must not"),
    ("", "shapes, causes, verdicts, names and dates all count"),
    ("f", "step through the usual filters"),
    ("b", "chart by hour, day or week"),
    ("y", "copy its place"),
    ("Esc", "clear the marks, then the filter"),
    ("mouse", "the wheel scrolls; click to select, again to open"),
    ("Ctrl-z", "suspend"),
    ("q Ctrl-c", "quit"),
];

pub struct Browser {
    pub(super) theme: Theme,
    pub(super) listing: Box<dyn Listing>,
    /// `None` once everything has been read.
    pub(super) progress: Option<f64>,
    pub(super) filter: String,
    pub(super) is_typing: bool,
    pub(super) shows_help: bool,
    /// The items that pass the filter, in the order of the list.
    pub(super) shown: Vec<usize>,
    /// Positions in `shown`.
    pub(super) cursor: usize,
    pub(super) top: usize,
    pub(super) marks: Vec<usize>,
    pub(super) notice: Option<String>,
    /// Where the list was last drawn.
    pub(super) list_area: Rect,
    /// Of the list's columns, as far as rows have been seen.
    pub(super) widths: Vec<usize>,
    /// The item that was last read again, and what came of it.
    pub(super) preview: Option<(usize, Option<Preview>)>,
    /// How many items the filter has seen.
    filtered: usize,
    /// Until the user moves, the cursor follows the answer as it changes.
    is_settled: bool,
    inspector: Option<Inspector>,
    open_options: OpenOptions,
    settings: Settings,
}

impl Browser {
    pub fn survey(plan: Plan, open_options: OpenOptions, settings: Settings, theme: Theme) -> Self {
        let settings = Settings { consumer: Some(plan.consumer), ..settings };
        Self::new(Box::new(Records::start(plan)), open_options, settings, theme)
    }

    pub fn pairs(
        folders: [std::path::PathBuf; 2],
        open_options: OpenOptions,
        settings: Settings,
        theme: Theme,
    ) -> Self {
        Self::new(
            Box::new(Pairs::start(folders, open_options, settings.clone())),
            open_options,
            settings,
            theme,
        )
    }

    fn new(listing: Box<dyn Listing>, open_options: OpenOptions, settings: Settings, theme: Theme) -> Self {
        Self {
            theme,
            listing,
            progress: Some(0.0),
            filter: String::new(),
            is_typing: false,
            shows_help: false,
            shown: Vec::new(),
            cursor: 0,
            top: 0,
            marks: Vec::new(),
            notice: None,
            list_area: Rect::default(),
            widths: Vec::new(),
            preview: None,
            filtered: 0,
            is_settled: false,
            inspector: None,
            open_options,
            settings,
        }
    }

    pub(super) fn selected(&self) -> Option<usize> {
        self.shown.get(self.cursor).copied()
    }

    /// Passes the items that the filter has not seen through it. The cursor stays on its item.
    fn apply_filter(&mut self, selected: Option<usize>) {
        let filter = self.filter.to_lowercase();
        let terms: Vec<(bool, Finder)> = (filter.split_whitespace().filter(|word| *word != "-"))
            .map(|word| (!word.starts_with('-'), Finder::new(word.strip_prefix('-').unwrap_or(word))))
            .collect();
        let words = self.listing.words();
        let passes = |&item: &usize| {
            terms.iter().all(|(wanted, term)| term.find(words[item].as_bytes()).is_some() == *wanted)
        };
        self.shown.extend((self.filtered..words.len()).filter(passes));
        self.filtered = words.len();
        if self.listing.is_grouped() {
            self.shown.sort_by_cached_key(|&item| (self.listing.section(item), item));
        }
        self.cursor = self.shown.iter().position(|&item| Some(item) == selected).unwrap_or(0);
    }

    fn set_filter(&mut self, filter: String) {
        let selected = self.selected();
        (self.filter, self.filtered, self.is_settled) = (filter, 0, true);
        self.shown.clear();
        self.apply_filter(selected);
    }

    fn move_by(&mut self, rows: isize) {
        self.cursor = self.cursor.saturating_add_signed(rows).min(self.shown.len().saturating_sub(1));
    }

    fn next_trouble(&mut self, forward: bool) {
        let count = self.shown.len();
        let nearest = |severity: Severity| {
            let mut around =
                (1..=count).map(|step| (self.cursor + if forward { step } else { count - step }) % count);
            around.find(|&position| self.listing.severity(self.shown[position]) == severity)
        };
        match nearest(Severity::Broken).or_else(|| nearest(Severity::Wary)) {
            Some(position) => self.cursor = position,
            None => self.notice = Some("Nothing in this list is in trouble.".into()),
        }
    }

    /// Goes to the first item of the neighbouring period or group.
    fn next_section(&mut self, forward: bool) {
        let here = self.selected().and_then(|item| self.listing.section(item));
        let sections = self
            .shown
            .iter()
            .enumerate()
            .filter_map(|(position, &item)| Some((self.listing.section(item)?, position)));
        let beyond = sections
            .filter(|&(section, _)| if forward { Some(section) > here } else { Some(section) < here });
        let nearest =
            beyond.min_by_key(|&(section, position)| (if forward { section } else { -section }, position));
        self.cursor = nearest.map_or(self.cursor, |(_, position)| position);
    }

    fn toggle_mark(&mut self) {
        let Some(item) = self.selected() else { return };
        if self.listing.is_grouped() {
            self.notice = Some("Each row is already a pair: Enter opens it.".into());
        } else if self.marks.contains(&item) {
            self.marks.retain(|&marked| marked != item);
        } else {
            // A third mark replaces the second, so that one record can be held against many.
            self.marks.truncate(1);
            self.marks.push(item);
        }
    }

    /// Opens the two marked items, or the one marked beside the selected, or the selected alone.
    fn open(&mut self) {
        let mut items = self.marks.clone();
        items.extend(self.selected().filter(|item| items.len() < 2 && !items.contains(item)));
        if !items.is_empty() {
            let opener = self.listing.opener(&items);
            self.inspector =
                Some(Inspector::of_analyses(opener, self.open_options, self.settings.clone(), self.theme));
        }
    }

    fn next_preset(&mut self) {
        let presets = self.listing.presets();
        let next = presets.iter().position(|preset| *preset == self.filter).map_or(0, |index| index + 1);
        let has_match = |preset: &&&str| {
            self.listing.words().iter().any(|words| preset.split(' ').all(|word| words.contains(word)))
        };
        self.set_filter(presets[next..].iter().find(has_match).map_or("", |preset| preset).into());
    }

    fn type_key(&mut self, key: KeyEvent) {
        let mut filter = self.filter.clone();
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Enter | KeyCode::Down | KeyCode::Up, _) => return self.is_typing = false,
            (KeyCode::Esc, _) => (filter, self.is_typing) = (String::new(), false),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => _ = filter.pop(),
            (KeyCode::Char('u' | 'w'), true) => filter.clear(),
            (KeyCode::Char(character), false) => filter.push(character),
            _ => return,
        }
        self.set_filter(filter);
    }

    fn press(&mut self, key: KeyEvent) -> Flow {
        use KeyCode::*;
        let page = (self.list_area.height as isize).max(2);
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (Char('d'), true) => self.move_by(page / 2),
            (Char('u'), true) => self.move_by(-page / 2),
            (Char('f'), true) | (PageDown, _) => self.move_by(page),
            (Char('b'), true) | (PageUp, _) => self.move_by(-page),
            (_, true) => {}
            (Down | Char('j'), _) => self.move_by(1),
            (Up | Char('k'), _) => self.move_by(-1),
            (Home | Char('g'), _) => self.move_by(isize::MIN),
            (End | Char('G'), _) => self.move_by(isize::MAX),
            (code @ (Right | Char('l') | Left | Char('h')), _) => {
                self.next_section(matches!(code, Right | Char('l')))
            }
            (Char(key @ ('n' | 'N' | 'e' | 'E')), _) => self.next_trouble(key.is_lowercase()),
            (Char(' ' | 'm'), _) => self.toggle_mark(),
            (Enter, _) => self.open(),
            (Char('/'), _) => self.is_typing = true,
            (Char('f'), _) => self.next_preset(),
            (Char('b'), _) => self.listing.next_period(),
            (Char('y'), _) => return self.copy_place(),
            (Char('?') | F(1), _) => self.shows_help = true,
            (Esc, _) if !self.marks.is_empty() => self.marks.clear(),
            (Esc, _) => self.set_filter(String::new()),
            (Char('q'), _) => return Flow::Quit,
            _ => {}
        }
        Flow::Continue
    }

    fn copy_place(&mut self) -> Flow {
        let Some(place) = self.selected().map(|item| self.listing.place(item)) else { return Flow::Continue };
        self.notice = Some(format!("Copied {place}"));
        Flow::Copy(place)
    }

    fn point(&mut self, mouse: MouseEvent) {
        match mouse.kind {
            MouseEventKind::ScrollDown => self.move_by(3),
            MouseEventKind::ScrollUp => self.move_by(-3),
            MouseEventKind::Down(MouseButton::Left)
                if self.list_area.contains((mouse.column, mouse.row).into()) =>
            {
                match self.top + usize::from(mouse.row - self.list_area.y) {
                    position if position == self.cursor => self.open(),
                    position if position < self.shown.len() => self.cursor = position,
                    _ => {}
                }
            }
            _ => return,
        }
        self.is_settled = true;
    }
}

impl Screen for Browser {
    fn draw(&mut self, frame: &mut Frame) {
        match &mut self.inspector {
            Some(inspector) => inspector.draw(frame),
            None => draw::browser(frame, self),
        }
    }

    fn handle(&mut self, event: Event) -> Flow {
        if let Some(inspector) = &mut self.inspector {
            match inspector.handle(event) {
                Flow::Back => self.inspector = None,
                flow => return flow,
            }
            return Flow::Continue;
        }
        match event {
            Event::Key(key) => {
                (self.notice, self.is_settled) = (None, true);
                if self.is_typing {
                    self.type_key(key);
                } else if !std::mem::take(&mut self.shows_help) {
                    return self.press(key);
                }
            }
            Event::Paste(text) => self.set_filter(format!("{}{}", self.filter, text.trim())),
            Event::Mouse(mouse) => self.point(mouse),
            _ => {}
        }
        Flow::Continue
    }

    fn tick(&mut self) -> anyhow::Result<bool> {
        if self.progress.is_some() {
            self.progress = self.listing.receive();
            self.apply_filter(self.selected());
            if !self.is_settled {
                // There is no filter yet, so an item's index is its position.
                self.cursor = self.listing.lead().unwrap_or(0);
            }
        }
        // A record that can no longer be read is no reason to end the survey.
        let is_inspecting =
            self.inspector.as_mut().map_or(Ok(false), Inspector::tick).unwrap_or_else(|error| {
                (self.inspector, self.notice) = (None, Some(format!("{error:#}")));
                true
            });
        Ok(self.progress.is_some() || is_inspecting)
    }
}
