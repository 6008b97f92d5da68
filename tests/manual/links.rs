//! Every relative link leads to a file and a heading, and every page and picture is linked to.

use std::collections::BTreeSet;
use std::path::Path;

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::{events, files, pages, read};

/// As GitHub makes them: `## HOST:PATH and more` is `hostpath-and-more`.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut title) = (Vec::new(), String::new());
    for event in events(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => title.clear(),
            Event::Text(text) | Event::Code(text) => title += &text.to_lowercase().replace(' ', "-"),
            Event::End(TagEnd::Heading(_)) => {
                anchors.push(title.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).collect());
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_link_resolves_and_every_file_is_linked_to() {
    let (mut faults, mut linked) = (Vec::new(), BTreeSet::new());
    for page in pages() {
        for event in events(&read(&page)) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
                continue;
            };
            if dest_url.starts_with("https://") {
                continue;
            }
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&read(&target)).contains(&anchor.into())) {
                faults.push(format!("{}: {dest_url} leads nowhere", page.display()));
            } else if !file.is_empty() {
                linked.insert(target.canonicalize().unwrap());
            }
        }
    }
    let unused = files("docs").into_iter().filter(|file| !linked.contains(&file.canonicalize().unwrap()));
    faults.extend(unused.map(|file| format!("nothing links to {}", file.display())));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_page_that_the_code_names_exists() {
    let named = regex::Regex::new(r"\bdocs/[a-z/-]+\.md").unwrap();
    let is_code =
        |file: &Path| file.extension().is_some_and(|end| ["rs", "py", "sh"].iter().any(|code| end == *code));
    for file in ["src", "tests", ".ci"].into_iter().flat_map(files).filter(|file| is_code(file)) {
        for page in named.find_iter(&read(&file)) {
            assert!(crate::repo().join(page.as_str()).exists(), "{}: {}", file.display(), page.as_str());
        }
    }
}
