mod deciding;
mod first_screen;
mod keys;
mod layout;
mod pictures;
mod reading;
mod screens;
mod turns;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;

use super::{Inspector, Request, SideInput, Stage, State};
use crate::report::Settings;
use crate::source::Source;
use crate::tui::{Flow, Screen, Theme};

/// The real inspector on a terminal in memory.
struct Session {
    inspector: Inspector,
    terminal: Terminal<TestBackend>,
    copied: Option<String>,
}

fn request(files: &[(&str, &[u8])]) -> Request {
    let side_inputs = files.iter().map(|&(name, bytes)| SideInput::from(Source::new(name, bytes.to_vec())));
    Request { side_inputs: side_inputs.collect(), ..Request::default() }
}

fn demo(case: &str) -> Request {
    let read =
        |name: &str| std::fs::read(format!("{}/assets/demo/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let pair = |a, b| request(&[(a, &read(a)), (b, &read(b))]);
    match case {
        "hosts" => pair("laptop.json", "server.txt"),
        "garbled" => pair("sent.json", "received.json"),
        "valid" => request(&[("sent.json", &read("sent.json"))]),
        "quote" => {
            let settings = Settings { consumer: "python".parse().ok(), ..Settings::default() };
            Request { settings, ..request(&[("review.json", &read("review.json"))]) }
        }
        "runs" => pair("laptop.jsonl", "server.jsonl"),
        "repair" => Request { review: Some(None), ..pair("cut.json", "repaired.json") },
        _ => {
            let settings =
                Settings { consumer: "fence-or-braces+python".parse().ok(), ..Settings::default() };
            Request { settings, ..request(&[("verdict.txt", &read("verdict.txt"))]) }
        }
    }
}

impl Session {
    fn new(request: Request, (width, height): (u16, u16)) -> Self {
        let terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        let mut session =
            Self { inspector: Inspector::open(request, Theme { colour: true }), terminal, copied: None };
        session.settle();
        session
    }

    fn on(files: &[(&str, &[u8])]) -> Self {
        Self::new(request(files), (80, 24))
    }

    fn settle(&mut self) {
        while self.inspector.tick().unwrap() {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        self.terminal.draw(|frame| self.inspector.draw(frame)).unwrap();
    }

    fn send(&mut self, event: Event) -> &mut Self {
        if let Flow::Copy(text) = self.inspector.handle(event) {
            self.copied = Some(text);
        }
        self.settle();
        self
    }

    /// `\n` is Enter, `\t` is Tab and `\x1b` is Esc; other control characters are Ctrl and a letter.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.send(Event::Key(match key {
                '\n' => KeyCode::Enter.into(),
                '\t' => KeyCode::Tab.into(),
                '\x1b' => KeyCode::Esc.into(),
                '\x01'..='\x1a' => {
                    KeyEvent::new(KeyCode::Char(char::from(key as u8 + 0x60)), KeyModifiers::CONTROL)
                }
                _ => KeyCode::Char(key).into(),
            }));
        }
        self
    }

    fn mouse(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) -> &mut Self {
        self.send(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
    }

    fn state(&self) -> &State {
        match &self.inspector.stage {
            Stage::Open(state) => state,
            _ => panic!("still loading"),
        }
    }

    fn buffer(&self) -> &Buffer {
        self.terminal.backend().buffer()
    }

    fn screen(&self) -> String {
        let buffer = self.buffer();
        let row = |y| {
            let mut covered = 0;
            let cells = (0..buffer.area.width).map(|x| buffer[(x, y)].symbol()).filter(|symbol| {
                let is_shown = covered == 0;
                covered = if is_shown {
                    unicode_width::UnicodeWidthStr::width(*symbol).max(1) - 1
                } else {
                    covered - 1
                };
                is_shown
            });
            cells.collect::<String>().trim_end().to_owned() + "\n"
        };
        (0..buffer.area.height).map(row).collect()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "{text:?} is not on the screen:\n{}", self.screen());
        self
    }
}
