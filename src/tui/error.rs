//! The first screen: an error with no bytes to show, or the wait for one to be pasted. Anything else
//! goes straight to the inspector.

use std::sync::Arc;

use crossterm::event::Event;
use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::keymap::{Action, Asking, Motion, Scope};
use super::widgets::controls::{Command, Controls};
use super::widgets::headline;
use super::widgets::pane::{Pane, is_tiny, padded, rows, take_top};
use super::widgets::words::{self, Styled, Words};
use super::{Flow, Inspector, Request, Screen, Theme};
use crate::error_text::{ErrorText, GET_THE_BYTES};
use crate::report::{FileReport, OpenOptions};
use crate::source::{Source, char_span, visible};

pub struct FirstScreen {
    theme: Theme,
    inspector: Option<Inspector>,
    /// The user asked for the error's own text.
    shows_text: bool,
    controls: Controls,
    scrolled: usize,
    page: usize,
}

impl FirstScreen {
    /// With no input, it waits for a paste.
    pub fn open(request: Request, theme: Theme) -> Self {
        let inspector = (!request.side_inputs.is_empty()).then(|| Inspector::open(request, theme));
        Self {
            theme,
            inspector,
            shows_text: false,
            controls: Controls::new(&[Scope::Error]),
            scrolled: 0,
            page: 1,
        }
    }

    /// The report on an error whose words are all the evidence there is.
    fn error_report(&self) -> Option<Arc<FileReport>> {
        let report = self.inspector.as_ref()?.lone_report()?;
        report.file.own_error()?;
        let inspection = report.inspection();
        (inspection.is_of_own_error() && inspection.culprit_of_error().is_none()).then(|| Arc::clone(report))
    }

    /// The inspector, if it is on show.
    fn inspector(&mut self) -> Option<&mut Inspector> {
        let is_shown = self.shows_text || self.error_report().is_none();
        self.inspector.as_mut().filter(|_| is_shown)
    }

    fn paste(&mut self, text: String) {
        let open_options = OpenOptions { is_error: !ErrorText::is_reply(&text), ..OpenOptions::default() };
        let side_inputs = vec![Source::new("pasted", text).into()];
        *self = Self::open(Request { side_inputs, open_options, ..Request::default() }, self.theme);
    }

    fn draw_invitation(&self, buffer: &mut Buffer, area: Rect) {
        let theme = self.theme;
        let lines = [
            Styled::new("Paste an error line, a whole traceback or a model's reply.", theme.strong()),
            Styled::raw(
                "You will see what it proves, its likely causes, and the byte at fault if it is there.",
            ),
            Styled::new("For a file, run fencescope FILE. fencescope --help lists the rest.", theme.faint()),
        ];
        let spaced = |line: Styled| [vec![Vec::new()], words::wrap(&[line], area.width.into(), 3)].concat();
        words::put_lines(buffer, area, lines.into_iter().flat_map(spaced));
    }

    fn draw_report(&mut self, buffer: &mut Buffer, mut area: Rect, report: &FileReport) {
        let (theme, width) = (self.theme, usize::from(padded(area).width));
        let most = if is_tiny(area) { area.height.into() } else { 6 };
        let mut answer = report.answer().clone();
        // The pane ends with how to get the bytes, and has the room to say all of it.
        if report.inspection().error_leaves_only_bytes() {
            answer.next = Some("Get the bytes, as described below.".into());
        }
        let answer = headline::lines(theme, "", answer, width, most);
        words::put_lines(buffer, padded(take_top(&mut area, rows(answer.len()))), answer);
        let Some(error) = report.file.own_error().filter(|_| area.height > 2) else { return };
        let title = vec![Styled::new(error.speaker().trim_end_matches(','), theme.strong())];
        let mut pane = Pane::open(buffer, area, title, theme.faint());
        let inside = padded(pane.rest());
        let lines = evidence(theme, error, inside.width.into());
        self.page = inside.height.into();
        self.scrolled = self.scrolled.min(lines.len().saturating_sub(self.page));
        let below = lines.len().saturating_sub(self.scrolled + self.page);
        if below > 0 {
            words::put(
                buffer,
                pane.bottom_edge(),
                vec![Styled::new(format!("─ ↓ {below} more "), theme.faint())],
            );
        }
        words::put_lines(buffer, inside, lines.into_iter().skip(self.scrolled));
    }
}

fn evidence(theme: Theme, error: &ErrorText, width: usize) -> Vec<Words> {
    let row =
        |label: &str, text: &[Styled]| words::labelled(Styled::new(label, theme.faint()), text, width, 6);
    let mut lines =
        row("says  ", &[Styled::new(visible::excerpt(error.message().as_bytes(), 300), theme.warn())]);
    if let Some((view, at)) = &error.snippet {
        let (text, stop) = (view.text(), char_span(view.text(), *at));
        let piece = |bytes: &[u8]| visible::excerpt(bytes, 200);
        let marked = Styled::new(piece(stop.of(text)), theme.culprit());
        lines.extend(row(
            "stop  ",
            &[piece(&text[..stop.start]).into(), marked, piece(&text[stop.end..]).into()],
        ));
    }
    if let Some(tail) = error.quotations.last().and_then(|copy| copy.tail.as_ref()) {
        lines.extend(row("ends  ", &[format!("…{tail}").into()]));
    }
    for field in &error.fields {
        lines.extend(words::labelled(Styled::new("✗ ", theme.bad()), &[field.words().into()], width, 4));
    }
    if !error.complaint.is_about_fields() {
        lines.extend(row("bytes ", &[GET_THE_BYTES.into()]));
    }
    for (index, cause) in error.causes.iter().enumerate() {
        let name = [Styled::new(cause.name, theme.strong()), format!(": {}", cause.sign).into()];
        lines.extend((index == 0).then(Vec::new));
        lines.extend(words::labelled(
            Styled::new(format!("{}. ", index + 1), theme.accent().bold()),
            &name,
            width,
            4,
        ));
        lines.extend(row("   ", &[Styled::new(cause.next, theme.faint())]));
    }
    lines
}

impl Screen for FirstScreen {
    fn draw(&mut self, frame: &mut Frame) {
        if let Some(inspector) = self.inspector() {
            return inspector.draw(frame);
        }
        let (whole, report) = (frame.area(), self.error_report());
        let (buffer, mut area) = (frame.buffer_mut(), whole);
        Controls::reserve(&mut area);
        match &report {
            Some(report) => self.draw_report(buffer, area, report),
            None => self.draw_invitation(buffer, padded(area)),
        }
        let hints = [
            (
                report.is_some(),
                &[Action::Move(Motion::Rows(1)), Action::Move(Motion::Rows(-1))][..],
                "scroll",
            ),
            (report.is_some(), &[Action::Enter], "the text"),
            (true, &[Action::Ask(Asking::Error)], "type an error"),
        ];
        self.controls.draw(buffer, whole, self.theme, &hints);
    }

    fn handle(&mut self, event: Event) -> Flow {
        if let Some(inspector) = self.inspector() {
            let flow = inspector.handle(event);
            self.shows_text &= !matches!(flow, Flow::Back);
            return flow;
        }
        let mut scroll = |rows: isize| self.scrolled = self.scrolled.saturating_add_signed(rows);
        match self.controls.handle(event) {
            Some(Command::Do(Action::Move(motion))) => scroll(motion.rows(self.page)),
            Some(Command::Wheel(rows)) => scroll(rows),
            Some(Command::Do(Action::Quit)) => return Flow::Quit,
            Some(Command::Do(Action::Ask(Asking::Error))) => self.controls.ask(Asking::Error, ""),
            Some(Command::Do(Action::Ask(_) | Action::Reload)) => {
                self.controls.say("That needs a reply to work on.")
            }
            Some(Command::Do(Action::Enter)) if let Some(inspector) = &mut self.inspector => {
                inspector.allow_going_back();
                self.shows_text = true;
            }
            Some(Command::Submit(_, text)) if !text.trim().is_empty() => self.paste(text),
            _ => {}
        }
        Flow::Continue
    }

    fn tick(&mut self) -> anyhow::Result<bool> {
        self.inspector.as_mut().map_or(Ok(false), Inspector::tick)
    }

    fn say(&mut self, message: String) {
        match self.inspector() {
            Some(inspector) => inspector.say(message),
            None => self.controls.say(message),
        }
    }
}
