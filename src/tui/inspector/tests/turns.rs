use crossterm::event::{Event, KeyCode, MouseButton, MouseEventKind};
use insta::assert_snapshot;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Session, demo, request};
use crate::report::{FilePair, OpenOptions, Settings, Severity};
use crate::source::{Input, Source};
use crate::testing::{any_transcript, seeded};
use crate::tui::Screen;
use crate::tui::inspector::{Request, SideInput, Stage, State, Tab, load};
use crate::tui::job::Job;

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn says(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

fn call(tool: &str, arguments: &str) -> Value {
    let call = json!({"id": tool, "type": "function", "function": {"name": tool, "arguments": arguments}});
    json!({"role": "assistant", "tool_calls": [call]})
}

fn lines(records: &[Value]) -> Vec<u8> {
    records.iter().flat_map(|record| format!("{record}\n").into_bytes()).collect()
}

fn conversation() -> Vec<u8> {
    lines(&[
        user("Refund my order."),
        call("get", r#"{"order": 7}"#),
        json!({"role": "tool", "tool_call_id": "get", "content": "shipped, status:rejected"}),
        call("get_policy", r#"{"topic": "late",}"#),
        user("Well?"),
        call("refund", r#"{"amount": NaN}"#),
        says("Done."),
    ])
}

impl Session {
    #[track_caller]
    fn is_on(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        let line = screen.lines().find(|line| line.contains('▶')).unwrap_or_default();
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(line.contains(text), "{text:?} is not selected:\n{screen}");
        self
    }
}

#[test]
fn a_conversation_opens_on_its_first_fault_and_enter_inspects_it() {
    let mut session = Session::on(&[("chat.jsonl", &conversation())]);
    let list = session.screen();
    assert_snapshot!(list);
    session.press("e").is_on("6 model refund rejected").press("e").is_on("4 model get_policy");
    session.press("\n").shows("sha256").shows("trailing-comma");
    assert_eq!(session.press("\x1b").screen(), list);
    session
        .press("gj2")
        .shows("✓ Turn 2: Valid JSON")
        .press("<")
        .shows("Turn 1: The user message is not judged");
    session.press("0").is_on("1 user").press("i").shows("Report").shows("fails (2 of 3 do)");
}

#[test]
fn a_lone_reply_beside_an_unread_place_loses_its_tick() {
    let log = [lines(&[json!({"choices": [{"message": {"content": "[1]"}}]})]), b"42\n".into()].concat();
    let mut session = Session::on(&[("log", &log)]);
    let (_, answer) = session.state().headline().unwrap();
    assert_eq!(*answer.text(), *printed_answer(&[log]));
    assert_ne!(answer.severity, Severity::Fine);
    session.shows("sha256");
}

#[test]
fn a_lone_reply_is_held_against_each_part_of_a_run() {
    let mut session = Session::on(&[("reply", br#"{"order": 8}"#), ("chat", &conversation())]);
    session.shows("had no like").press("0gj").is_on("2 model get").shows(r#"{"order": 8}"#);
    session.shows("A reply · one reply");
    session.press("\n").shows("Turn 2: Different JSON values: /order is 8 in A and 7 in B");
}

#[test]
fn a_review_of_two_runs_starts_on_its_worst_part() {
    let [a, b] = [r#"{"to": "Li"#, r#"{"to": "Lisbon"}"#]
        .map(|last| lines(&[user("Go."), call("get", "{}"), call("ship", last)]));
    let mut session =
        Session::new(Request { review: Some(None), ..request(&[("a", &a), ("b", &b)]) }, (80, 24));
    session.shows("See turn 3's call to ship").press("0").is_on("3 model ship").shows("made up");
    session.press("k\n\n").shows("Turn 2: The repair");
    assert_eq!(session.inspector.repair_passes(), Some(false));
}

#[test]
fn a_lone_reply_has_no_such_tab() {
    let mut session = Session::on(&[("reply", br#"{"choices":[{"message":{"content":"[1]"}}]}"#)]);
    assert!(!session.screen().contains("Turns"));
    assert_eq!(session.press("0").shows("no other turns").state().tab, Tab::Overview);
}

#[test]
fn filters_combine_and_a_whole_name_is_no_prefix() {
    let mut session = Session::on(&[("chat", &conversation())]);
    session.press("f").shows("status:rejected").shows("row 1 of 2").press("\x1b");
    session.press("s").shows("speaker:model").shows("of 4");
    session.press("t").shows("speaker:model tool:get ").shows("row 1 of 1").is_on("2 model get ok");
    session.press("ttt").shows("of 4").press("f").shows("status:rejected").shows("of 2");
    session.press("\x1b/SHIPPED\n").is_on("3 tool").press("/ nothing\n").shows("Nothing matches");
    session.press("\n\x1b").is_on("3 tool").shows("of 7");
}

#[test]
fn the_consumer_the_tool_and_an_error_choose_the_lead() {
    let mut session = Session::on(&[("chat", &conversation())]);
    session.press("Gcpython\n").is_on("4 model get_policy").press("e").is_on("7 model rejected");
    session.press("pUnexpected token 'N', \"{\"amount\": NaN}\" is not valid JSON\n").is_on("6 model refund");
    let settings = Settings { tool: Some("refund".into()), ..Settings::default() };
    Session::new(Request { settings, ..request(&[("chat", &conversation())]) }, (80, 24))
        .is_on("6 model refund");
}

#[test]
fn an_unread_line_is_a_row_and_takes_the_tick_away() {
    let reply = json!({"choices": [{"message": {"content": "[1]"}}]});
    let log = format!("{reply}\n{{\"choices\": [{{\"message\": {{\"cont\n{reply}\n");
    let mut session = Session::on(&[("log", log.as_bytes())]);
    session.shows("✗").press("e").is_on("unread line 2").press("\n").shows("✗ Not read");
}

#[test]
fn a_turn_that_came_back_changed_stands_beside_what_it_was() {
    let exchange = |messages: &[Value], reply: Value| json!({"request": {"messages": messages}, "response": {"choices": [{"message": reply}]}});
    let log = lines(&[
        exchange(&[user("Pay.")], call("pay", r#"{"sum": 10}"#)),
        exchange(&[user("Pay."), call("pay", r#"{"sum": 99}"#), user("Thanks.")], says("Bye.")),
    ]);
    let mut session = Session::on(&[("log", &log)]);
    session
        .is_on("changed ≠ turn 2")
        .shows(r#"~1 {"sum": 10}"#)
        .press("\n")
        .shows("/sum is 10 in A and 99 in B");
}

#[test]
fn reloading_keeps_the_place_and_the_filter() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, conversation()).unwrap();
    let side_input =
        SideInput { input: Input::open(file.path(), 9999).unwrap(), path: Some(file.path().into()) };
    let mut session = Session::new(Request { side_inputs: vec![side_input], ..Request::default() }, (80, 24));
    session.press("sj").is_on("6 model refund");
    std::fs::write(&file, [conversation(), lines(&[user("More."), call("late", "{}")])].concat()).unwrap();
    session.press("r").is_on("6 model refund").shows("row 3 of 5");
    std::fs::write(&file, "[1]").unwrap();
    assert_eq!(session.press("r").shows("Valid JSON").state().tab, Tab::Overview);
}

#[test]
fn two_runs_fold_and_open_as_bytes_with_their_chain() {
    let mut session = Session::new(demo("runs"), (80, 24));
    session.is_on("14 model refund").press("n").is_on("15 tool").press("nn").is_on("max_tokens 4096");
    session.press("\n").shows("/max_tokens is 4096 in A and 256 in B");
    session
        .press("\x1bj")
        .is_on("13 equal turns")
        .press("\n")
        .is_on("1 system")
        .press("z")
        .is_on("13 equal turns");
    session.press("e\n]").shows("Step 1 of 1: A → truncate").press("\x1b\x1b").is_on("14 model refund");
    session.press("u").shows("The outer text");
    let (state, server) = (session.state(), include_str!("../../../../assets/demo/server.jsonl"));
    assert!(server[..state.offset.0].ends_with(r#"\"K-2"#));
    session.press("u").shows("Turn 14: ").press(">>").shows("Turn 16: The texts differ");
    session.press("0").mouse(MouseEventKind::Down(MouseButton::Left), (50, 5)).is_on("max_tokens");
}

#[test]
fn an_inserted_turn_leaves_a_gap_and_the_rest_level() {
    let [a, b] = [false, true].map(|retries| {
        let mut turns = vec![user("Go."), call("get", "{}"), user("On."), call("put", "[1]"), says("Done.")];
        turns.splice(3..3, retries.then(|| call("wait", r#"{"for": 2"#)));
        lines(&turns)
    });
    let mut session = Session::on(&[("a", &a), ("b", &b)]);
    assert_snapshot!(session.screen());
    session.press("\n").shows("Turn 4, only in B").press(">").shows("Turn 4 (5 in B)");
}

#[test]
fn long_runs_open_on_their_one_difference() {
    let [a, b] = ["10", "9999"].map(|amount| {
        let turn = |index| {
            call("pay", &format!(r#"{{"n": {index}, "sum": {}}}"#, if index == 2500 { amount } else { "1" }))
        };
        lines(&(1..=3000).map(turn).collect::<Vec<_>>())
    });
    let mut session = Session::on(&[("a", &a), ("b", &b)]);
    session.shows("2,499 equal turns").shows("500 equal turns").is_on("2500 model").shows("9999");
    session.press("zG").is_on("3000 model").press("N").is_on("2500 model");
}

fn printed_answer(files: &[Vec<u8>]) -> String {
    let sources = files.iter().map(|bytes| Source::new("file", bytes.clone())).collect();
    match <[_; 2]>::try_from(OpenOptions::default().open_reports(sources, &Settings::default()).unwrap()) {
        Ok(both) => FilePair::new(both).answer().unwrap().text().to_string(),
        Err(one) => one[0].answer().text().to_string(),
    }
}

/// Runs of a few turns, some of them broken, with now and then a line that cannot be read.
fn any_run() -> impl Strategy<Value = Vec<u8>> {
    let turns = [
        user("Go."),
        says("Hi."),
        says(""),
        call("a", "{}"),
        call("a", "{\"é\": "),
        call("b", "[1,]"),
        says("\u{1b}[2J"),
    ];
    let mut choices: Vec<Vec<u8>> = turns.into_iter().map(|turn| lines(&[turn])).collect();
    choices.push(b"{\"role\": \"assistant\", \"content\": \"cu\n".into());
    prop::collection::vec(prop::sample::select(choices), 0..9).prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_first_headline_is_the_printed_one_and_no_key_panics(
        files in prop::collection::vec(prop_oneof![4 => any_run(), 1 => any_transcript()], 1..=2),
        keys in "[00125jjkgGnNeEstfz<>uv\\]y/\t\n\n\x1b\x1b]{0,24}",
        size in (0..140_u16, 0..30_u16),
    ) {
        let mut session = Session::on(&files.iter().map(|bytes| ("file", &bytes[..])).collect::<Vec<_>>());
        if !session.state().is_reviewing() {
            let (about, answer) = session.state().headline().unwrap();
            prop_assert_eq!(about + &answer.text(), printed_answer(&files));
        }
        session.terminal.backend_mut().resize(size.0, size.1);
        session.send(Event::Resize(size.0, size.1)).press(&keys);
        prop_assert!(!session.screen().chars().any(crate::source::visible::is_invisible));
    }
}

/// A conversation of 700 KB with one broken call near its end, on its first turns.
fn on_first_turns(as_file: impl Fn(&[Value]) -> Vec<u8>) -> (Session, std::sync::mpsc::Sender<()>) {
    let exchange = |number| [user(&format!("q{number} {}", "x".repeat(4000))), says("Yes.")];
    let mut turns: Vec<Value> = (1..=175).flat_map(exchange).collect();
    turns.push(call("refund", "{,}"));
    let (mut request, mut session) = (request(&[("long", &as_file(&turns))]), Session::on(&[("x", b"1")]));
    let (theme, (release, held)) = (session.inspector.theme, std::sync::mpsc::channel());
    let first_turns = State::of_first_turns(&mut request, theme);
    let rest = Job::spawn(move || held.recv().map(|()| load(request, theme))?);
    session.inspector.stage = Stage::Loading(rest, first_turns);
    (session, release)
}

#[test]
fn a_long_conversation_lists_its_first_turns_and_concludes_nothing_from_them() {
    let as_document = |turns: &[Value]| json!({"messages": turns}).to_string().into_bytes();
    for (as_file, keys, selected) in
        [(&lines as &dyn Fn(&[Value]) -> Vec<u8>, "", 350), (&as_document, "gj1", 1)]
    {
        let (mut session, release) = on_first_turns(as_file);
        for key in keys.chars() {
            session.inspector.handle(Event::Key(KeyCode::Char(key).into()));
        }
        session.terminal.draw(|frame| session.inspector.draw(frame)).unwrap();
        session.shows("reading the rest").shows("its first turns").shows("q2 ");
        assert_eq!(session.screen().contains("once the whole file"), keys.contains('1'));
        release.send(()).unwrap();
        session.settle();
        assert_eq!(session.shows("351 turns").shows("✗").state().turns.selected, selected);
    }
}
