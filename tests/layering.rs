//! The layering of docs/architecture.md. A module that is not named here is analysis.

use std::path::Path;

/// A path, and the only top-level modules that may use it.
const RESERVED: &[(&str, &[&str])] = &[
    ("crate::share", &["share", "print", "tui", "cli"]),
    ("crate::host", &["host", "doctor", "tui", "cli"]),
    ("crate::doctor", &["doctor", "print", "tui", "cli"]),
    ("crate::print", &["print", "tui", "cli"]),
    ("crate::tui", &["tui", "cli"]),
    ("crate::cli", &["cli"]),
    ("ratatui", &["tui"]),
    ("crossterm", &["tui", "cli"]),
    ("clap", &["cli"]),
    ("hyper", &["host"]),
    ("tokio", &["host"]),
    ("std::net", &["host"]),
    ("std::process", &["host", "tui", "cli", "main"]),
];

/// Every path in the code, with groups spelt out: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn paths(code: &str) -> Vec<String> {
    let (mut found, mut open) = (Vec::new(), vec![String::new()]);
    for piece in code.split_inclusive(|c: char| !(c.is_alphanumeric() || c == '_' || c == ':')) {
        let word = piece.trim_end_matches(|c: char| !(c.is_alphanumeric() || c == '_'));
        let path = format!("{}{word}", open.last().map_or("", String::as_str));
        if piece.ends_with("::{") {
            open.push(format!("{path}::"));
        } else if piece.ends_with('}') && open.len() > 1 {
            open.pop();
        }
        found.push(path);
    }
    found
}

fn trespasses(module: &str, text: &str) -> Vec<&'static str> {
    let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let paths = paths(&code.join("\n"));
    let is_used = |reserved: &str| {
        let inside = format!("{reserved}::");
        paths.iter().any(|path| path.starts_with(&inside) || (path == reserved && reserved.contains("::")))
    };
    let barred = RESERVED.iter().filter(|(_, users)| !users.contains(&module));
    barred.map(|&(reserved, _)| reserved).filter(|reserved| is_used(reserved)).collect()
}

#[test]
fn analysis_imports_neither_the_host_nor_the_interface() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut files, mut found) = (0, Vec::new());
    for entry in walkdir::WalkDir::new(&source) {
        let path = entry.unwrap().into_path();
        let Some(name) = path.strip_prefix(&source).unwrap().to_str().unwrap().strip_suffix(".rs") else {
            continue;
        };
        let folders: Vec<&str> = name.split(['/', '\\']).collect();
        if folders.iter().any(|folder| ["tests", "testing", "fuzz"].contains(folder)) {
            continue;
        }
        files += 1;
        let text = std::fs::read_to_string(&path).unwrap();
        found.extend(trespasses(folders[0], &text).iter().map(|used| format!("{name}.rs uses {used}")));
    }
    assert!(files > 100);
    assert_eq!(found, [""; 0]);
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    for code in ["use crate::host;", "use crate::{json::{a, b},\n host::save};", "f(crate::host::save(x))"] {
        assert_eq!(trespasses("new", code), ["crate::host"], "{code}");
        assert_eq!(trespasses("cli", code), [""; 0], "{code}");
    }
    assert_eq!(trespasses("new", "use crate::{json}; let host = \"clap\"; use ratatui::Frame;"), ["ratatui"]);
}
