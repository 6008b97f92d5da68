//! The pictures in the docs are the real screen, drawn as SVG. `UPDATE_PICTURES=1 cargo test pictures` redraws them.

use std::fmt::Write;

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

use super::{Session, demo};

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

#[test]
fn pictures_are_of_the_real_screen() {
    let pictures = [
        ("quote", "quote", "", 29),
        ("garbled", "garbled", "2ge", 29),
        ("decoded", "garbled", "\"", 29),
        ("structure", "valid", "2:/findings\nzgjzg", 38),
        ("hosts", "hosts", "", 25),
        ("runs", "runs", "", 20),
        ("steps", "hosts", "3]]", 20),
        ("verdict", "verdict", "", 25),
        ("parsers", "verdict", "4", 34),
        ("repair", "repair", "", 25),
        ("values", "repair", "5", 24),
    ];
    for (name, case, keys, rows) in pictures {
        let columns = if matches!(case, "quote" | "garbled" | "valid") { 112 } else { 96 };
        let picture = svg(Session::new(demo(case), (columns, rows)).press(keys).buffer()).unwrap();
        let path = format!("{}/docs/pictures/{name}.svg", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("UPDATE_PICTURES").is_some() {
            std::fs::write(&path, &picture).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).unwrap() == picture,
            "{name}.svg is stale: run UPDATE_PICTURES=1 cargo test pictures"
        );
    }
}
