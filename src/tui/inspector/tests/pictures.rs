//! The pictures in the docs are the real screen, drawn as SVG. `UPDATE_DOCS=1 cargo test docs` redraws them.

use std::fmt::Write;

use crossterm::event::{Event, KeyCode};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

use super::{Request, demo, request};
use crate::diagnose::{Contract, Formats, Schema};
use crate::report::{OpenOptions, Settings};
use crate::source::{DEFAULT_MAX_SIZE, Source};
use crate::survey::{DEFAULT_CONSUMER, Plan};
use crate::testing::docs::keep_current;
use crate::tui::stack::Stack;
use crate::tui::{Browser, FirstScreen, Screen, Theme};

const THEME: Theme = Theme { colour: true };

const CELL: (usize, usize) = (9, 18);
const PAPER: &str = "#1d1f21";

fn ink(cell: &Cell) -> &'static str {
    match cell.fg {
        Color::Red => "#e06c75",
        Color::Green => "#98c379",
        Color::Yellow => "#f0c674",
        Color::LightBlue => "#81b2e8",
        Color::Magenta => "#c39ad6",
        Color::Cyan => "#7fcfc7",
        Color::DarkGray => "#868b92",
        _ => "#dcdfe2",
    }
}

/// Fonts differ in whether these fill their cell, so they are drawn as lines.
fn strokes(symbol: &str) -> Option<&'static str> {
    Some(match symbol {
        "─" => "m0 9h9",
        "│" => "m4.5 0v18",
        "┊" => "m4.5 2v2m0 4v2m0 4v2",
        "├" => "m4.5 0v18m0-9h4.5",
        "┤" => "m4.5 0v18m0-9h-4.5",
        "╭" => "m9 9q-4.5 0-4.5 9",
        "╮" => "m0 9q4.5 0 4.5 9",
        "╰" => "m9 9q-4.5 0-4.5-9",
        "╯" => "m0 9q4.5 0 4.5-9",
        "━" => "m0 8h9m-9 1h9m-9 1h9",
        _ => return None,
    })
}

fn svg(buffer: &Buffer) -> Result<String, std::fmt::Error> {
    let columns = usize::from(buffer.area.width);
    let (width, height) = (columns * CELL.0 + 16, usize::from(buffer.area.height) * CELL.1 + 16);
    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"-8 -8 {width} {height}\" \
         font-family=\"'DejaVu Sans Mono',Menlo,Consolas,monospace\" font-size=\"15\">\n\
         <rect x=\"-8\" y=\"-8\" width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"{PAPER}\"/>\n"
    );
    for (row, cells) in buffer.content.chunks(columns).enumerate() {
        let (mut left, top) = (0, row * CELL.1);
        for run in cells.chunk_by(|a, b| a.style() == b.style()) {
            let (mut fill, modifier) = (ink(&run[0]), run[0].modifier);
            if modifier.contains(Modifier::REVERSED) {
                write!(
                    out,
                    r#"<rect x="{left}" y="{top}" width="{}" height="{}" fill="{fill}"/>"#,
                    run.len() * CELL.0,
                    CELL.1
                )?;
                fill = PAPER;
            }
            let (mut path, mut places, mut text) = (String::new(), String::new(), String::new());
            for (x, symbol) in
                run.iter().enumerate().map(|(index, cell)| (left + index * CELL.0, cell.symbol()))
            {
                if let Some(strokes) = strokes(symbol) {
                    write!(path, "M{x} {top}{strokes}")?;
                } else if symbol != " " {
                    write!(places, "{x} ")?;
                    text += &symbol.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                }
            }
            if !path.is_empty() {
                write!(out, r#"<path d="{path}" fill="none" stroke="{fill}"/>"#)?;
            }
            if !text.is_empty() {
                let weight = if modifier.contains(Modifier::BOLD) { r#" font-weight="bold""# } else { "" };
                let slant = if modifier.contains(Modifier::ITALIC) { r#" font-style="italic""# } else { "" };
                write!(
                    out,
                    r#"<text x="{}" y="{}" fill="{fill}"{weight}{slant}>{text}</text>"#,
                    places.trim_end(),
                    top + 14
                )?;
            }
            left += run.len() * CELL.0;
        }
        out.push('\n');
    }
    Ok(out + "</svg>\n")
}

/// Draws the screen as it stands after these keys. `\n` is Enter.
fn keep_picture(name: &str, screen: impl Screen, keys: &str, (columns, rows): (u16, u16)) {
    let mut terminal = Terminal::new(TestBackend::new(columns, rows)).unwrap();
    let mut screen = Stack::new(Box::new(screen));
    for key in [None].into_iter().chain(keys.chars().map(Some)) {
        if let Some(key) = key {
            screen.handle(Event::Key(if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) }.into()));
        }
        while screen.tick().unwrap() {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        terminal.draw(|frame| screen.draw(frame)).unwrap();
    }
    keep_current(&format!("pictures/{name}.svg"), |_| svg(terminal.backend().buffer()).unwrap());
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/assets/demo/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_docs_have_pictures_of_the_real_screen() {
    let file = |name| request(&[(name, &sample(name))]);
    let schema = Source::new("job.schema.json", sample("job.schema.json"));
    let contract = Contract { keys: None, schema: Schema::compile(&schema, None, Formats::Noted).ok() };
    let settings =
        Settings { consumer: "python".parse().ok(), contract: contract.into(), ..Settings::default() };
    let pictures = [
        ("quote", demo("quote"), "", (112, 29)),
        ("share", demo("quote"), "S", (96, 12)),
        ("garbled", demo("garbled"), "2ge", (112, 29)),
        ("decoded", demo("garbled"), "\"", (112, 29)),
        ("structure", demo("valid"), "2:/findings\nzgjzg", (112, 38)),
        ("hosts", demo("hosts"), "", (96, 25)),
        ("keys", demo("hosts"), "?", (96, 28)),
        ("steps", demo("hosts"), "3]]", (96, 20)),
        ("runs", demo("runs"), "", (96, 20)),
        ("verdict", demo("verdict"), "", (96, 25)),
        ("parsers", demo("verdict"), "4", (96, 34)),
        ("repair", demo("repair"), "", (96, 25)),
        ("values", demo("repair"), "5", (96, 24)),
        ("error", file("traceback.txt"), "", (96, 23)),
        ("turns", file("server.jsonl"), "", (96, 28)),
        ("recording", file("recording.jsonl"), "", (96, 25)),
        ("contract", Request { settings, ..file("job.json") }, "", (96, 22)),
    ];
    for (name, request, keys, size) in pictures {
        keep_picture(name, FirstScreen::open(request, THEME), keys, size);
    }
    let plan = Plan {
        paths: vec!["assets/demo/replies.jsonl".into()],
        text: None,
        time: None,
        settings: Settings { usual_consumer: Some(DEFAULT_CONSUMER), ..Settings::default() },
        raw: false,
        max_size: DEFAULT_MAX_SIZE,
        keep: true,
        jobs: None,
    };
    keep_picture("survey", Browser::survey(plan, OpenOptions::default(), THEME), "", (96, 30));
}
