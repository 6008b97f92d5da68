//! Runs the commands that the pages show. docs/contributing.md says how a block is written.

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use rayon::prelude::*;

use crate::sandbox::Sandbox;
use crate::{events, files, pages, read};

/// The benchmark needs a release build, gigabytes of input and a quiet machine, so a person runs it.
const RUN_BY_HAND: [&str; 2] = ["cargo build --release", "python3 tests/speed/"];

/// A command on a page.
#[derive(Default)]
struct Example {
    line: String,
    /// The output under it.
    shown: String,
    /// `None` for a command that runs until it is stopped.
    status: Option<i32>,
    needs_other_programs: bool,
}

/// It ends in a backslash, or inside quotes.
fn is_unfinished(line: &str) -> bool {
    line.ends_with('\\') || shell_words::split(line).is_err()
}

/// `note` is the comment above the block, such as `<!-- needs python; exits 0 1 -->`.
fn examples_in(block: &str, note: &str) -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    for line in block.lines() {
        let typed = if block.starts_with("$ ") { line.strip_prefix("$ ") } else { Some(line) };
        match (typed, examples.last_mut()) {
            (_, Some(last)) if is_unfinished(&last.line) => last.line += &format!("\n{line}"),
            (Some(line), _) => examples.push(Example {
                line: line.split("  # ").next().unwrap().trim_end().into(),
                needs_other_programs: note.contains("needs "),
                ..Example::default()
            }),
            (None, last) => last.unwrap().shown += &format!("{line}\n"),
        }
    }
    let noted = note.split_once("exits ").map_or("", |(_, rest)| rest.trim_end().trim_end_matches("-->"));
    let mut statuses = noted.split_whitespace().map(|word| (word != "never").then(|| word.parse().unwrap()));
    for example in &mut examples {
        example.status = statuses.next().unwrap_or(Some(example.shown.starts_with('✗').into()));
    }
    examples
}

/// The commands of a page, less those that CI runs: the start of a line of a script in `.ci`, or a block
/// that such a script takes from under its heading.
fn examples(page: &str) -> Vec<Example> {
    let scripts: String = files(".ci").iter().map(read).collect();
    let (mut found, mut text) = (Vec::new(), String::new());
    let (mut heading, mut note, mut language) = (String::new(), String::new(), String::new());
    for event in events(page) {
        match event {
            Event::Html(comment) => note = comment.into_string(),
            Event::Text(more) => text += &more,
            Event::Start(tag) => {
                text.clear();
                if let Tag::CodeBlock(CodeBlockKind::Fenced(name)) = tag {
                    language = name.into_string();
                }
            }
            Event::End(TagEnd::Heading(_)) => heading = text.clone(),
            Event::End(TagEnd::CodeBlock) => {
                let [heading, note, language] = [&mut heading, &mut note, &mut language].map(std::mem::take);
                let starts = ["$ ", "fencescope ", "cargo ", "python", "pip "];
                let looks_typed = text.lines().any(|line| starts.iter().any(|start| line.starts_with(start)));
                let is_data = ["", "text", "json"].contains(&&*language) && !looks_typed;
                if !is_data && !scripts.contains(&format!("recipe '{heading}'")) {
                    found.extend(examples_in(&text, &note));
                }
            }
            _ => {}
        }
    }
    found.retain(|Example { line, .. }| {
        let is_run_by = |run: &str| format!("{} ", run.trim()).starts_with(&format!("{line} "));
        let is_in_ci = line == ".ci/run" || !line.starts_with("fencescope") && scripts.lines().any(is_run_by);
        !is_in_ci && !RUN_BY_HAND.iter().any(|start| line.starts_with(start))
    });
    found
}

/// Blank space does not count. `…` stands for any text, and an output that has one may also go on.
fn fits(shown: &str, output: &str) -> bool {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let pieces: Vec<_> = shown.split('…').map(|piece| regex::escape(&words(piece))).collect();
    let end = if shown.is_empty() || shown.contains('…') { "" } else { "$" };
    regex::Regex::new(&format!("^{}{end}", pieces.join(".*"))).unwrap().is_match(&words(output))
}

/// The commands of one page run in order, in one folder.
fn faults(page: &str, has_other_programs: bool) -> Vec<String> {
    let mut examples = examples(page);
    if has_other_programs && !examples.iter().any(|example| example.needs_other_programs) {
        return Vec::new();
    }
    examples.retain(|example| has_other_programs || !example.needs_other_programs);
    let sandbox = Sandbox::new(has_other_programs);
    let fault = |Example { line, shown, status, .. }: &Example| {
        if line.contains("://") || line.contains("--to ") {
            return Some(format!("$ {line}\nnames a server, and only the test's own may be reached"));
        }
        let (ended, output) = match status {
            Some(_) => sandbox.run(line, |_| false),
            None => sandbox.run(&format!("exec {line}"), |output| !output.is_empty() && fits(shown, output)),
        };
        // A pipeline's status does not tell that a program in it is missing.
        let is_missing = output.lines().any(|line| line.starts_with("sh: ") && line.ends_with("not found"));
        (ended != *status || is_missing || !fits(shown, &output)).then(|| {
            format!("$ {line}\n{output}ended with {ended:?}, but the page has {status:?} and:\n{shown}")
        })
    };
    examples.iter().filter_map(fault).collect()
}

fn run_every_page(has_other_programs: bool) {
    let on_page = |page| {
        let faults = faults(&read(&page), has_other_programs);
        faults.into_iter().map(|fault| format!("{page:?}\n{fault}")).collect::<Vec<_>>()
    };
    let faults: Vec<String> = pages().into_par_iter().flat_map(on_page).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn every_command_does_what_its_page_shows() {
    run_every_page(false);
}

#[test]
#[ignore = "needs Python, DuckDB, jq and an ssh server: .ci/checks/manual.sh runs it"]
fn so_does_every_command_that_needs_other_programs() {
    run_every_page(true);
}

#[test]
fn a_command_in_a_sentence_or_a_table_is_the_start_of_one_that_runs() {
    let pages: Vec<String> = pages().iter().map(read).collect();
    let run: Vec<Example> = pages.iter().flat_map(|page| examples(page)).collect();
    assert!(run.len() > 30);
    for event in pages.iter().flat_map(|page| events(page)) {
        if let Event::Code(code) = event
            && code.starts_with("fencescope ")
        {
            assert!(run.iter().any(|example| example.line.contains(&*code)), "no block runs `{code}`");
        }
    }
}

#[test]
fn a_wrong_or_untested_command_is_a_fault() {
    let count = |page: &str| faults(page, false).len();
    assert_eq!(count("<!-- exits 0 3 -->\n```console\n$ echo a b c\na … c\n$ exit 3\n```"), 0);
    for page in [
        "```console\n$ echo a b\na\n```",
        "```sh\nfencescope check server.txt --consumer python\n```",
        "```sh\npython3 app.py | cat\n```",
        "```text\nfencescope --no-such-flag\n```",
        "```sh\necho http://127.0.0.1\n```",
    ] {
        assert_eq!(count(page), 1, "{page}");
    }
}
