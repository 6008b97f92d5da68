//! Keeps the pictures and tables of `docs` equal to the code. A test fails if one is stale, and
//! `UPDATE_DOCS=1 cargo test docs` rewrites them.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use crate::consumer::{Extractor, Framework, Parser};
use crate::finding::{Category, Kind};

/// A cell that is written on the page, where it is found again by the first cell of its row.
pub const BY_HAND: String = String::new();

/// Holds a file of `docs` to what `current` makes of its present text.
pub fn keep_current(file: &str, current: impl FnOnce(&str) -> String) {
    // Several tests may have a table on one page.
    static WRITING: Mutex<()> = Mutex::new(());
    let _alone = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(file);
    let old = std::fs::read_to_string(&path).unwrap_or_default();
    let new = current(&old);
    if new != old {
        let may_write = std::env::var_os("UPDATE_DOCS").is_some();
        assert!(may_write, "docs/{file} is stale: run UPDATE_DOCS=1 cargo test docs");
        std::fs::write(path, new).unwrap();
    }
}

/// Holds the rows of the reference's table that follows `<!-- from the code: NAME -->`.
pub fn keep_table<const N: usize>(page: &str, name: &str, rows: impl IntoIterator<Item = [String; N]>) {
    let rows: Vec<_> = rows.into_iter().collect();
    assert!(!rows.is_empty(), "{name} has no rows");
    keep_current(&format!("reference/{page}"), |text| with_rows(text, name, &rows));
}

fn with_rows<const N: usize>(text: &str, name: &str, rows: &[[String; N]]) -> String {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let marker = format!("<!-- from the code: {name} -->");
    let marked = lines.iter().position(|line| *line == marker).unwrap_or_else(|| panic!("no {marker}"));
    // Past the marker, the column titles and their rule.
    let start = marked + 3;
    let end = start + lines[start..].iter().take_while(|line| line.starts_with('|')).count();
    let old: Vec<Vec<&str>> = lines[start..end]
        .iter()
        .map(|line| line.trim_matches('|').split(" | ").map(str::trim).collect())
        .collect();
    let line = |row: &[String; N]| {
        let written = old.iter().find(|cells| cells[0] == row[0]);
        let cell = |column: usize| match written.and_then(|cells| cells.get(column)) {
            _ if row[column] != BY_HAND => row[column].replace('|', "\\|"),
            Some(&cell) if !cell.is_empty() => cell.to_owned(),
            _ => panic!("write a row for {} under {marker}", row[0]),
        };
        format!("| {} |", (0..N).map(cell).collect::<Vec<_>>().join(" | "))
    };
    let new: Vec<String> = rows.iter().map(line).collect();
    lines.splice(start..end, new);
    lines.join("\n") + "\n"
}

pub fn code(name: impl std::fmt::Display) -> String {
    format!("`{name}`")
}

/// The strings in the methods with this signature, for a file or folder of `src` that has no list of its names.
fn names_in(source: &str, signature: &str) -> Vec<String> {
    let function = regex::Regex::new(&format!(r"(?s){}.*?\n    \}}", regex::escape(signature))).unwrap();
    let files = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(source));
    let mut names = Vec::new();
    for text in files.into_iter().filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()) {
        let strings = function.find_iter(&text).flat_map(|body| body.as_str().split('"').skip(1).step_by(2));
        names.extend(strings.map(code));
    }
    names.sort();
    names.dedup();
    names
}

#[test]
fn the_kinds_are_current() {
    use Category::*;
    for category in [AroundPayload, Syntax, Bytes, Suspect] {
        let kinds = Kind::ALL.iter().filter(|kind| kind.category() == category);
        let rows = kinds.map(|kind| [code(kind), BY_HAND, kind.next().into()]);
        keep_table("findings.md", &format!("{category:?}"), rows);
    }
}

#[test]
fn the_consumers_are_current() {
    keep_table("consumers.md", "extractors", Extractor::ALL.map(|one| [code(one.name()), BY_HAND]));
    let described = |name| [code(name), BY_HAND, BY_HAND, BY_HAND];
    keep_table("consumers.md", "parsers", Parser::ALL.map(Parser::name).map(described));
    keep_table("consumers.md", "frameworks", Framework::ALL.map(Framework::name).map(described));
}

#[test]
fn the_steps_and_wrappers_are_current() {
    let steps = names_in("explain/steps", "fn name(&self)").into_iter();
    keep_table("transforms.md", "steps", steps.map(|name| [name, BY_HAND, BY_HAND]));
    let wrappers = names_in("transcript/wrapper/name.rs", "fn name(self)").into_iter();
    keep_table("wrappers.md", "wrappers", wrappers.map(|name| [name, BY_HAND]));
}

const PAGE: &str =
    "<!-- from the code: x -->\n| a | b | c |\n|---|---|---|\n| gone | 1 | 2 |\n| k | mine | old |\n\nEnd\n";

#[test]
fn a_table_follows_the_code_and_keeps_what_is_written_by_hand() {
    let page = with_rows(PAGE, "x", &[["k".into(), BY_HAND, "a|b".into()]]);
    assert!(page.ends_with("|---|\n| k | mine | a\\|b |\n\nEnd\n"), "{page}");
}

#[test]
#[should_panic(expected = "write a row for new")]
fn a_new_name_must_be_described() {
    with_rows(PAGE, "x", &[["new".into(), BY_HAND, BY_HAND]]);
}
