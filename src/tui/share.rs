//! What `S` opens over the inspector: the failure as it can be passed on.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::Event;
use ratatui::Frame;
use ratatui::style::Style;

use super::job::Job;
use super::keymap::{Action, Asking, Motion, Scope};
use super::widgets::controls::{Command, Controls};
use super::widgets::headline;
use super::widgets::pane::{Pane, padded, rows, take_top};
use super::widgets::words::{self, Styled, Words};
use super::{Flow, Screen, Theme};
use crate::host;
use crate::print::share::{Section, SectionStyle, answer, markdown, sections};
use crate::report::{Answer, Inspection, Severity};
use crate::share::{NotShared, Share};
use crate::source::Cancel;

pub struct SharePage {
    theme: Theme,
    controls: Controls,
    cancel: Cancel,
    reducing: Option<Job<Result<Share, NotShared>>>,
    saving: Option<Job<String>>,
    /// `None` while it is being made.
    answer: Option<Answer>,
    share: Option<Share>,
    sections: Vec<Section>,
    /// The first line shown, and how many fit.
    top: usize,
    page: usize,
}

impl SharePage {
    /// Returns at once; the work is done on another thread, and stops when the page is closed.
    pub fn open(sides: Vec<Arc<Inspection>>, theme: Theme) -> Self {
        let cancel = Cancel::default();
        let own = cancel.clone();
        let reducing = Some(Job::spawn(move || Share::of(&sides, &own)));
        let controls = Controls::new(&[Scope::Share]);
        Self {
            theme,
            controls,
            cancel,
            reducing,
            saving: None,
            answer: None,
            share: None,
            sections: Vec::new(),
            top: 0,
            page: 0,
        }
    }

    fn lines(&self, width: usize) -> Vec<Words> {
        let mut lines = Vec::new();
        for Section { label, lines: own, style } in &self.sections {
            let label = Styled::new(format!("{label}: "), self.theme.accent());
            if *style == SectionStyle::Sentence {
                lines.extend(words::wrap(&[label, own.concat().into()], width, usize::MAX));
            } else {
                lines.push(vec![label]);
                let style = if *style == SectionStyle::Verbatim { self.theme.strong() } else { Style::new() };
                let wrapped =
                    |line| words::labelled("  ".into(), &[Styled::new(line, style)], width, usize::MAX);
                lines.extend(own.iter().cloned().flat_map(wrapped));
            }
        }
        lines
    }

    fn save(&mut self, path: PathBuf) {
        let Some(share) = &self.share else { return };
        let files = match path.extension().is_some_and(|extension| extension == "md") {
            true => vec![(path, markdown(share).into())],
            false => share.files(&path),
        };
        self.saving = Some(Job::briefly_awaited(move || {
            host::save_new(&files).unwrap_or_else(|error| error.to_string())
        }));
    }
}

impl Screen for SharePage {
    fn draw(&mut self, frame: &mut Frame) {
        let (whole, theme) = (frame.area(), self.theme);
        let (buffer, mut area) = (frame.buffer_mut(), whole);
        Controls::reserve(&mut area);
        let width = usize::from(padded(area).width);
        let head = match self.answer.clone() {
            Some(answer) => headline::lines(theme, "", answer, width, 4),
            None => vec![vec![
                format!("{} Cutting it down, and replacing its words…", headline::spinner()).into(),
            ]],
        };
        words::put_lines(buffer, padded(take_top(&mut area, rows(head.len()))), head);
        if self.share.is_some() {
            let lines = self.lines(width.saturating_sub(2));
            let area = take_top(&mut area, rows(lines.len() + 2));
            let mut pane =
                Pane::open(buffer, area, vec![Styled::new("Share", theme.strong())], theme.faint());
            self.page = pane.free_rows().into();
            self.top = self.top.min(lines.len().saturating_sub(self.page));
            let below = lines.len().saturating_sub(self.top + self.page);
            if below > 0 {
                words::put(
                    buffer,
                    pane.bottom_edge(),
                    vec![Styled::new(format!("─ ↓ {below} more "), theme.faint())],
                );
            }
            words::put_lines(buffer, padded(pane.rest()), lines.into_iter().skip(self.top));
        }
        let is_ready = self.share.is_some();
        let hints = [
            (is_ready, &[Action::CopyMarkdown][..], "copy as Markdown"),
            (is_ready, &[Action::CopyCommand], "copy the command"),
            (is_ready, &[Action::Ask(Asking::SavePath)], "save"),
            (true, &[Action::Escape], "back"),
        ];
        self.controls.draw(buffer, whole, theme, &hints);
    }

    fn handle(&mut self, event: Event) -> Flow {
        let Some(command) = self.controls.handle(event) else { return Flow::Continue };
        let mut scroll = |motion: Motion| self.top = self.top.saturating_add_signed(motion.rows(self.page));
        match (command, &self.share) {
            (Command::Do(Action::Quit), _) => return Flow::Quit,
            (Command::Do(Action::Escape), _) => return Flow::Back,
            (Command::Do(Action::Move(motion)), _) => scroll(motion),
            (Command::Wheel(rows), _) => scroll(Motion::Rows(rows)),
            (Command::Do(Action::CopyMarkdown), Some(share)) => {
                return self.controls.copy(
                    "the report as Markdown",
                    markdown(share).as_bytes(),
                    "s saves it",
                );
            }
            (Command::Do(Action::CopyCommand), Some(share)) => {
                return self.controls.copy("the command", share.command().as_bytes(), "s saves the text");
            }
            (Command::Do(Action::Ask(Asking::SavePath)), Some(_)) => self.controls.ask(Asking::SavePath, ""),
            (Command::Submit(Asking::SavePath, path), _) if !path.trim().is_empty() => self.save(path.into()),
            (Command::Do(Action::Ask(Asking::Error | Asking::Consumer) | Action::Reload), _) => {
                self.controls.say("Go back with Esc for that, and press S again.")
            }
            _ => {}
        }
        Flow::Continue
    }

    fn tick(&mut self) -> anyhow::Result<bool> {
        if let Some(result) = self.reducing.as_mut().and_then(Job::poll) {
            self.answer = Some(match &result {
                Ok(share) => answer(share),
                Err(NotShared::Cannot(why)) => {
                    Answer::new(Severity::Broken, format!("Not shared: {why}."), None)
                }
                Err(other) => Answer::new(Severity::Fine, other.to_string(), None),
            });
            (self.share, self.reducing) = (result.ok(), None);
            self.sections = self.share.as_ref().map(sections).unwrap_or_default();
        }
        if let Some(message) = self.saving.as_mut().and_then(Job::poll) {
            self.saving = None;
            self.controls.say(message);
        }
        Ok(self.reducing.is_some() || self.saving.is_some())
    }

    fn say(&mut self, message: String) {
        self.controls.say(message);
    }
}

impl Drop for SharePage {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.saving.iter_mut().for_each(|job| job.wait(Duration::from_secs(1)));
    }
}

#[cfg(test)]
mod tests {
    use crossterm::event::KeyCode;
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    use super::*;
    use crate::source::Source;
    use crate::tui::{Inspector, Request};

    fn settle(screen: &mut dyn Screen) {
        while screen.tick().unwrap() {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn press(screen: &mut dyn Screen, key: char) -> Flow {
        let code = if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) };
        let flow = screen.handle(Event::Key(code.into()));
        settle(screen);
        flow
    }

    fn page_of(reply: &'static str) -> Box<dyn Screen> {
        let request =
            Request { side_inputs: vec![Source::new("acme.txt", reply).into()], ..Request::default() };
        let mut inspector = Inspector::open(request, Theme { colour: true });
        settle(&mut inspector);
        let Flow::Open(mut page) = press(&mut inspector, 'S') else { panic!("S opened nothing") };
        settle(&mut *page);
        page
    }

    fn drawn(page: &mut dyn Screen, width: u16, height: u16) -> String {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| page.draw(frame)).unwrap();
        terminal.backend().to_string()
    }

    #[test]
    fn the_page_shows_copies_and_saves_the_reproducer() {
        let mut page = page_of(r#"{"name": "Ann", "paid": True}"#);
        let shown = drawn(&mut *page, 80, 24);
        assert!(shown.contains(r#"{"x":True}"#) && shown.contains("Kept from the original"), "{shown}");
        assert!(!shown.contains("Ann") && !shown.contains("acme"));
        [(1, 1), (3, 2), (20, 5)]
            .into_iter()
            .for_each(|(width, height)| drop(drawn(&mut *page, width, height)));
        assert!(
            matches!(press(&mut *page, 'y'), Flow::Copy(text) if text.starts_with("**Cause:** python-literal"))
        );
        assert!(matches!(press(&mut *page, 'Y'), Flow::Copy(text) if text.starts_with("printf ")));
        let folder = tempfile::tempdir().unwrap();
        for (name, start) in [("small.txt", r#"{"x":True}"#), ("small.md", "**Cause:**")] {
            let path = folder.path().join(name);
            format!("s{}\n", path.display()).chars().for_each(|key| drop(press(&mut *page, key)));
            assert!(std::fs::read_to_string(path).unwrap().starts_with(start));
        }
        assert!(drawn(&mut *page_of("{}"), 80, 24).contains("Nothing to share: a strict parser accepts it."));
    }
}
