use crossterm::event::{Event, MouseButton, MouseEventKind};
use proptest::prelude::*;

use super::{Session, demo, request};
use crate::source::{Input, Side};
use crate::testing::{any_transcript, seeded};
use crate::tui::inspector::{Request, SideInput, Tab};

const CLICK: MouseEventKind = MouseEventKind::Down(MouseButton::Left);

impl Session {
    fn cursor(&self) -> (Side, usize) {
        (self.state().side, self.state().offset.0)
    }
}

#[test]
fn keys_move_the_one_cursor() {
    use Side::{A, B};
    let files: &[(&str, &[u8])] =
        &[("a", b"[1,\n\"\xc3\xa9\",\n3]\n"), ("b", b"[1,\n0,\n\"\xc3\xa9\",\n4]\n")];
    let cases = [
        ("", (B, 4)),
        ("n", (B, 13)),
        ("nn", (B, 4)),
        ("N", (B, 13)),
        ("n\t", (A, 10)),
        ("g\tj", (B, 4)),
        ("g\tjj", (A, 4)),
        ("g\tjjll", (A, 7)),
        ("g\tjj3ll", (A, 6)),
        ("j$", (B, 12)),
        ("G", (B, 15)),
        ("Gl", (B, 16)),
        (":0xd\n", (B, 13)),
        (":3:3\n", (B, 10)),
        ("/c3 a9\n", (B, 8)),
        ("/,\nn", (B, 11)),
        ("/3]\n", (A, 10)),
    ];
    for (keys, cursor) in cases {
        assert_eq!(Session::on(files).press(keys).cursor(), cursor, "{keys:?}");
    }
    Session::on(files).press(":99\n").shows("There is no 99: the file has 16 bytes in 4 lines.");
}

#[test]
fn one_key_reaches_the_culprit_from_anywhere() {
    let mut session = Session::new(demo("verdict"), (80, 24));
    session.press("g4e").shows("7b · {").shows("orders_{before,after}");
    assert_eq!((session.state().tab, session.state().offset.0), (Tab::Text, 2598));
    session.press("y");
    assert!(session.copied.unwrap().starts_with("verdict.txt: byte 2,598 (0xa26) · 31:43 · 7b"));
}

#[test]
fn a_pasted_traceback_names_its_consumer_and_jumps() {
    let mut session = Session::on(&[("reply", b"{\"a\": 1} in f.{x,y} [1,]")]);
    let traceback = "Traceback (most recent call last):\r  File \"x.py\"\rjson.decoder.JSONDecodeError: Extra data: line 1 column 10 (char 9)";
    session.press("g").send(Event::Paste(traceback.into())).shows("gives exactly that error");
    session
        .send(Event::Paste("Extra data: line 9 column 9 (char 99)".into()))
        .shows("probably not the bytes");
    session.press("cbraces+python\n").shows("Python rejects a valid payload").shows("✗ braces+python3.13");
    assert_eq!(session.state().offset.0, 14);
}

#[test]
fn stepping_through_the_chain_shrinks_the_diff_to_nothing() {
    let mut session = Session::new(demo("hosts"), (80, 24));
    session
        .shows("11 differences")
        .press("]")
        .shows("9 differences")
        .press("]")
        .shows("nothing; all 93 bytes are equal");
    session.press("[[").shows("11 differences");
    let (a, b) = (
        b"```json\n{\"a\":1,\"b\":[2,3],\"c\":4}\n```\n",
        b"{\n  \"a\": 1,\n  \"b\": [\n    2,\n    3\n  ],\n  \"c\": 5\n}\n",
    );
    Session::on(&[("a", a), ("b", b)]).press("d").shows("Residue: 1 difference");
}

#[test]
fn a_what_if_is_saved_to_a_new_file_only() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fixed.json");
    let mut session = Session::on(&[("reply", b"[1, 2,]")]);
    let save = format!("s{}\n", path.display());
    session.press("4j").press(&save).shows("Saved /");
    assert_eq!(std::fs::read(&path).unwrap(), b"[1, 2]");
    std::fs::write(&path, "mine").unwrap();
    session.press(&save).shows("exists");
    assert_eq!(std::fs::read(&path).unwrap(), b"mine");
}

#[test]
fn an_inner_character_leads_to_its_escape() {
    let reply = br#"{"choices":[{"message":{"content":"{\"a\":\u00a01}"}},{"message":{"content":"[2]"}}]}"#;
    let mut session = Session::on(&[("reply", reply)]);
    session.press("\n").shows("openai-chat").shows(r"written \u00a0 · U+00A0 NO-BREAK SPACE");
    session.press("u").shows("outer").shows(r"5c · \");
    assert_eq!(session.state().offset.0, 42);
    session.press("u>").shows("choice 1 (2 of").shows("[2]∎");
}

#[test]
fn a_broken_side_and_its_repair_are_offered_for_review() {
    let mut session = Session::on(&[("fixed", br#"{"a": 1, "b": "down"}"#), ("cut", br#"{"a": 1, "b": "d"#)]);
    session.shows("if A is a repair of B, it is unfaithful").press("v").shows("The repair made up 1 value");
    session.press("5\n");
    assert_eq!(session.cursor(), (Side::A, 14));
    assert_eq!(session.press("\t").cursor(), (Side::B, 14));
}

#[test]
fn reloading_reads_the_file_again_and_survives_its_loss() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_owned();
    std::fs::write(&file, "[1,]").unwrap();
    let side_input =
        SideInput { input: Input::open(file.path(), 99).unwrap(), path: Some(file.path().into()) };
    let mut session =
        Session::new(Request { side_inputs: vec![side_input], ..Request::default() }, (100, 24));
    std::fs::write(&file, "[1]").unwrap();
    session.shows("trailing-comma").press("r").shows("Valid JSON");
    std::fs::remove_file(&path).unwrap();
    session.press("r").shows("no such file").shows("Valid JSON");
    #[cfg(unix)]
    {
        crate::testing::replace_with_pipe(&path);
        session.press("r").shows("no longer a regular file").shows("Valid JSON");
    }
}

#[test]
fn the_mouse_picks_tabs_and_bytes_and_scrolls() {
    let text: String = (0..200).map(|line| format!("line {line:03}\n")).collect();
    let mut session = Session::on(&[("log", text.as_bytes())]);
    session.mouse(CLICK, (14, 0));
    let area = session.state().geometry.text[0];
    session.mouse(MouseEventKind::ScrollDown, (0, 0)).mouse(CLICK, (area.x + 5, area.y));
    assert_eq!((session.state().tab, session.state().offset.0), (Tab::Text, 2 * 9 + 5));
    let strip = session.state().geometry.strips[0];
    session.mouse(CLICK, (strip.x + strip.width / 2, strip.y)).shows("line 100");
}

#[test]
fn a_difference_deep_in_one_long_line_is_in_sight_wrapped_or_not() {
    let line = |word| format!("[{}\"{word}\",{}0]", "12345,".repeat(20_000), "12345,".repeat(20_000));
    let mut session = Session::on(&[("a", line("left").as_bytes()), ("b", line("right").as_bytes())]);
    session
        .shows("byte 120,002")
        .press("2w")
        .shows("\"left\"")
        .shows("\"right\"")
        .press("G3n")
        .shows("72 69 67");
}

fn event() -> impl Strategy<Value = (char, u16, u16)> {
    const KEYS: &str = "012345jjkkhl^zZb\"tf$gGnNeE][d<>uvwyYi?/:cp \t\n\n\x1b\x04\x15\x06\x02MMWR";
    (prop::sample::select(KEYS.chars().collect::<Vec<_>>()), 0..130_u16, 0..45_u16)
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn no_bytes_size_or_keys_panic_or_reach_the_terminal(
        files in prop::collection::vec(any_transcript(), 1..=2),
        is_review: bool,
        size in (0..130_u16, 0..45_u16),
        events in prop::collection::vec(event(), 0..30),
    ) {
        let files: Vec<_> = files.iter().map(|bytes| ("file", &bytes[..])).collect();
        let mut session = Session::new(Request { review: is_review.then_some(None), ..request(&files) }, size);
        for (key, x, y) in events {
            match key {
                'M' => session.mouse(CLICK, (x, y)),
                'W' => session.mouse(MouseEventKind::ScrollDown, (x, y)),
                'R' => {
                    session.terminal.backend_mut().resize(x, y);
                    session.send(Event::Resize(x, y))
                }
                key => session.press(&key.to_string()),
            };
            let (state, screen) = (session.state(), session.screen());
            prop_assert!(state.offset.0 <= state.scene().analysis(state.side).file.raw().len());
            prop_assert!(!screen.chars().any(crate::source::visible::is_invisible), "{:?}", screen);
        }
    }
}

#[test]
fn a_payload_too_large_for_a_clipboard_is_not_copied() {
    let mut session = Session::on(&[("a", format!("[\"{}\"]", "x".repeat(70_000)).as_bytes())]);
    session.press("Y").shows("at most 70,000 bytes");
    assert_eq!(session.copied, None);
}
