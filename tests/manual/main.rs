//! README.md and docs: their links resolve, and their commands do what they show.
#![cfg(test)]
#![cfg(unix)]

mod commands;
mod links;
mod sandbox;

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser};

fn repo() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Every file under a folder of the clone.
fn files(folder: &str) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(repo().join(folder));
    walk.into_iter().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect()
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(repo().join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let mut pages = files("docs");
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.push(repo().join("README.md"));
    pages
}

fn events(page: &str) -> impl Iterator<Item = Event<'_>> {
    Parser::new_ext(page, Options::ENABLE_TABLES)
}

#[test]
fn the_reference_has_every_key_of_the_json_reports() {
    let (reference, sandbox) = (read("docs/reference/json.md"), sandbox::Sandbox::new(false));
    for command in [
        "inspect verdict.txt",
        "compare laptop.json server.txt",
        "review cut.json repaired.json --decide =repair -o out.json",
        "survey replies.jsonl",
        "share review.json",
        "check job.json",
        "lint job.json",
        "extract job.json",
        "bench --per-class 1",
        "doctor --home .",
    ] {
        let name = command.split(' ').next().unwrap();
        let section = reference.split("\n## ").find(|section| section.starts_with(name)).expect(name);
        let words: Vec<&str> = section.split(|c: char| !(c.is_alphanumeric() || c == '_')).collect();
        let (_, output) = sandbox.run(&format!("fencescope {command} --json 2>/dev/null"), |_| false);
        let report: serde_json::Map<_, _> = serde_json::from_str(&output).expect(command);
        // What every report has stands at the top of the page.
        for key in report.keys().filter(|key| !["format", "answer", "limits"].contains(&key.as_str())) {
            assert!(words.contains(&key.trim_end_matches("_total")), "json.md lacks `{key}` of {name}");
        }
    }
}
