use std::path::Path;
use std::sync::Arc;

use crossterm::event::{Event, KeyCode};
use proptest::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::report::{OpenOptions, ParserNotRun, Settings, UserOutcome, UserParser};
use crate::source::DEFAULT_MAX_SIZE;
use crate::survey::{DEFAULT_CONSUMER, Plan};
use crate::testing::seeded;
use crate::tui::stack::Stack;
use crate::tui::{Browser, Theme};

type Screens = Stack<Box<Browser>>;

const THEME: Theme = Theme { colour: false };

fn write(folder: &Path, name: &str, text: &str) {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

fn settle(browser: &mut Screens) {
    while browser.tick().unwrap() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

/// Two weeks in which bare replies grow common, and a few are rejected.
fn survey(count: usize) -> (TempDir, Screens) {
    survey_with(count, None)
}

fn survey_with(count: usize, user_parser: Option<Arc<dyn UserParser>>) -> (TempDir, Screens) {
    let line = |index: usize| {
        let day = index * 14 / count;
        let reply = match index % 20 {
            0 if day >= 11 => "Done: {\"ok\": true} See a.{c,h}.".into(),
            turn if turn <= day / 2 + 1 => format!("Done: {{\"n\": {index}}}"),
            _ => format!("```json\n{{\"n\": {index}}}\n```"),
        };
        format!("{}\n", json!({"ts": 1_772_409_600 + index * 14 * 86_400 / count, "reply": reply}))
    };
    let folder = tempdir().unwrap();
    write(folder.path(), "log.jsonl", &(0..count).map(line).collect::<String>());
    let plan = Plan {
        paths: vec![folder.path().join("log.jsonl")],
        text: None,
        time: None,
        settings: Settings { usual_consumer: Some(DEFAULT_CONSUMER), user_parser, ..Settings::default() },
        raw: false,
        max_size: DEFAULT_MAX_SIZE,
        keep: true,
        jobs: None,
    };
    let mut browser = Stack::new(Box::new(Browser::survey(plan, OpenOptions::default(), THEME)));
    settle(&mut browser);
    (folder, browser)
}

fn pairs() -> (TempDir, Screens) {
    let folder = tempdir().unwrap();
    for (name, a, b) in [
        ("one.json", "{\"n\": 1}\n", "```json\n{\"n\": 1}\n```\n"),
        ("same.json", "{}", "{}"),
        ("two.json", "{\"n\": 2}\n", "```json\n{\"n\": 2}\n```\n"),
        ("windows.json", "{\n\"n\": 3\n}\n", "{\r\n\"n\": 3\r\n}\r\n"),
    ] {
        write(&folder.path().join("a"), name, a);
        write(&folder.path().join("b"), name, b);
    }
    write(folder.path(), "a/lone.json", "{}");
    let folders = ["a", "b"].map(|name| folder.path().join(name));
    let mut browser =
        Stack::new(Box::new(Browser::pairs(folders, OpenOptions::default(), Settings::default(), THEME)));
    settle(&mut browser);
    (folder, browser)
}

fn shown(browser: &mut Screens, width: u16, height: u16) -> Vec<String> {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| browser.draw(frame)).unwrap();
    let rows = terminal.backend().buffer().content.chunks(usize::from(width.max(1)));
    rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().into()).collect()
}

/// The screen at 80×24 after some keys, less the title, which holds a temporary path.
fn after(browser: &mut Screens, keys: &str) -> String {
    for key in keys.chars() {
        shown(browser, 80, 24);
        browser.handle(Event::Key(code(key).into()));
        settle(browser);
    }
    shown(browser, 80, 24)[1..].join("\n")
}

fn code(key: char) -> KeyCode {
    match key {
        '\n' => KeyCode::Enter,
        '\x1b' => KeyCode::Esc,
        _ => KeyCode::Char(key),
    }
}

#[test]
fn the_first_screen_has_the_chart_and_the_first_rejection() {
    insta::assert_snapshot!(after(&mut survey(280).1, ""));
}

#[test]
fn two_folders_are_grouped_by_explanation() {
    let (_folder, mut browser) = pairs();
    insta::assert_snapshot!(after(&mut browser, "g"));
    assert!(after(&mut browser, "l").contains("▶! windows.json"));
    assert!(after(&mut browser, "\n").contains("line-endings"));
}

fn chat(arguments: &str) -> String {
    let call = |arguments| json!({"role": "assistant", "tool_calls": [{"function": {"name": "pay", "arguments": arguments}}]});
    json!([{"role": "user", "content": "Pay."}, call("[1,]"), {"role": "user", "content": "Again."}, call(arguments)]).to_string()
}

#[test]
fn a_pair_of_runs_opens_side_by_side_and_any_of_its_turns_may_give_the_error() {
    let (folder, mut browser) = pairs();
    write(folder.path(), "a/run.json", &chat("[2]"));
    write(folder.path(), "b/run.json", &chat("[2] [3]"));
    let screen = after(&mut browser, "rpExtra data: line 1 column 5 (char 4)\n");
    assert!(screen.contains("that error in 1 of 6"), "{screen}");
    let screen = after(&mut browser, "\n");
    assert!(
        screen.contains("On B: Turn 4's call to pay fails") && screen.contains("▶~✗ 4 model"),
        "{screen}"
    );
    assert!(after(&mut browser, "\n\x1b\x1b").contains("that error in 1 of 6"));
}

#[test]
fn a_record_opens_among_the_turns_of_its_conversation() {
    let (folder, mut browser) = survey(2);
    let line = |arguments| format!("{{\"messages\": {}}}\n", chat(arguments));
    write(folder.path(), "log.jsonl", &(line("[2]") + &line("[3]")));
    let screen = after(&mut browser, "rG\n");
    assert!(screen.contains("Turn 2's call to pay fails") && screen.contains("▶✓    4 model"), "{screen}");
    let screen = after(&mut browser, "\x1bgjmG\n");
    assert!(screen.contains("/0 is 2 in A and 3 in B"), "{screen}");
}

#[test]
fn a_record_that_changed_says_so_and_one_that_did_not_still_opens() {
    let (folder, mut browser) = survey(3);
    let log = std::fs::read_to_string(folder.path().join("log.jsonl")).unwrap();
    let edited = log.replace(": 1}", ": 7}");
    write(folder.path(), "log.jsonl", &edited[..edited.len() - 9]);
    let said = |browser: &mut Screens, keys| {
        after(browser, keys);
        shown(browser, 200, 24).concat().contains("changed since it was listed")
    };
    assert!(!said(&mut browser, "g\n") && said(&mut browser, "\x1bj\n") && said(&mut browser, "j\n"));
    assert!(after(&mut browser, "rgj\n").contains(r#"{"n": 7}"#));
}

#[derive(Debug)]
struct WantsFence;

impl UserParser for WantsFence {
    fn name(&self) -> String {
        "run: fence".into()
    }

    fn run(&self, bytes: &[u8]) -> Result<UserOutcome, ParserNotRun> {
        let rejected = UserOutcome::Rejected { message: "no fence".into(), output: String::new() };
        Ok(if bytes.starts_with(b"```") { UserOutcome::Accepted(Vec::new()) } else { rejected })
    }
}

#[test]
fn the_first_filter_keeps_where_the_users_parser_disagrees() {
    let (_folder, mut browser) = survey_with(20, Some(Arc::new(WantsFence)));
    let screen = after(&mut browser, "f");
    assert!(
        screen.contains("2 of 20 records: disagrees") && screen.contains("yours rejects it: no fence"),
        "{screen}"
    );
}

#[test]
fn filters_narrow_the_list() {
    let (_folder, mut browser) = survey(280);
    assert!(after(&mut browser, "f").contains("3 of 280 records: rejected"));
    assert!(after(&mut browser, "\x1b/BARE 03-15 -stray\n").contains("7 of 280 records"));
    // Filters also see the path, so the word must be longer than its random part.
    assert!(after(&mut browser, "/ nosuchword").contains("Nothing matches"));
    assert!(after(&mut browser, "\x1bgl").contains("21 of 280"));
    assert!(after(&mut browser, "nn").contains("241 of 280"));
}

#[test]
fn enter_inspects_and_escape_returns() {
    let (folder, mut browser) = survey(280);
    let list = after(&mut browser, "");
    let inspector = after(&mut browser, "\n");
    assert!(inspector.contains("log.jsonl:221") && inspector.contains("bare-in-prose"), "{inspector}");
    assert_eq!(after(&mut browser, "\x1b"), list);
    let pair = after(&mut browser, "gmjm\n");
    assert!(pair.contains("/n is 0 in A and 1 in B"), "{pair}");
    drop(folder);
    assert!(after(&mut browser, "\x1b\n").contains("log.jsonl:1: "));
}

#[test]
fn another_consumer_judges_every_record_and_the_place_is_kept() {
    let (folder, mut browser) = survey(280);
    let screen = after(&mut browser, "Gkcpython\n");
    assert!(screen.contains("rejects 280 of 280") && screen.contains("▶✗ line 279"), "{screen}");
    assert!(after(&mut browser, "\n").contains("Python rejects a valid payload"));
    assert!(after(&mut browser, "\x1bcpithon\n").contains("pithon"));
    write(folder.path(), "log.jsonl", "{\"reply\": \"[1]\"}\n{\"reply\": \"[2]\"}\n");
    assert!(after(&mut browser, "r").contains("accepts all 2"));
}

#[test]
fn a_pasted_error_finds_its_records() {
    let (_folder, mut browser) = survey(280);
    let screen = after(&mut browser, "gpExtra data: line 1 column 14 (char 13)\n");
    assert!(screen.contains("that error in 3 of 280 records") && screen.contains("▶✗ line 221"), "{screen}");
    assert!(after(&mut browser, "\n").contains("gives exactly that error: `{c,h}`"));
    assert!(after(&mut browser, "\x1b\x1b").contains("221 of 280"));
    assert!(after(&mut browser, "pExtra data: line 9 column 1 (char 99)\n").contains("No consumer gives"));
}

#[test]
fn a_few_records_get_a_chart_only_on_request() {
    let (_folder, mut browser) = survey(12);
    assert!(!after(&mut browser, "").contains("UTC"));
    assert!(after(&mut browser, "b").contains("by day, UTC"));
}

#[test]
fn the_help_lists_only_the_keys_that_work() {
    let (records, pairs) = (after(&mut survey(12).1, "?"), after(&mut pairs().1, "?"));
    assert!(records.contains("Space m   mark") && !records.contains("choose a tab"), "{records}");
    assert!(pairs.contains("choose the consumer") && !pairs.contains("mark"), "{pairs}");
}

#[cfg(unix)]
#[test]
fn a_log_that_became_a_pipe_holds_up_no_key() {
    let (folder, mut browser) = survey(60);
    crate::testing::replace_with_pipe(&folder.path().join("log.jsonl"));
    for key in "G\n\x1bk".chars() {
        browser.handle(Event::Key(code(key).into()));
        browser.tick().unwrap();
    }
    assert!(shown(&mut browser, 80, 24).concat().contains("59 of 60"));
}

#[test]
fn a_long_log_is_browsed_to_its_end() {
    let (_folder, mut browser) = survey(100_000);
    assert!(browser.root.selected().is_some());
    assert!(after(&mut browser, "G").contains("{\"n\": 99999}"));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn no_keys_or_size_panic(keys in "[jkhlgGnNm/fb?yrcp\n\x1b-]{0,16}", sizes in prop::collection::vec((0..140_u16, 0..50_u16), 16), is_pairs: bool) {
        let (_folder, mut browser) = if is_pairs { pairs() } else { survey(60) };
        for (key, (width, height)) in keys.chars().zip(sizes) {
            browser.handle(Event::Key(code(key).into()));
            browser.tick().unwrap();
            shown(&mut browser, width, height);
            prop_assert!(browser.root.selected().is_none_or(|item| item < 60));
        }
    }
}
