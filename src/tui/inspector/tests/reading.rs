//! Colour, structure, folds, pointers and decoded strings, on replies of a realistic size.

use insta::assert_snapshot;
use ratatui::style::{Color, Modifier};

use super::{Session, demo};

const VALID: &str = include_str!("../../../../assets/demo/sent.json");

impl Session {
    /// The colour and modifiers of the cell in which `text` starts.
    pub(super) fn look_of(&self, text: &str) -> (Color, Modifier) {
        let screen = self.screen();
        let (y, (before, _)) =
            screen.lines().enumerate().find_map(|(y, line)| Some((y, line.split_once(text)?))).unwrap();
        let cell = &self.buffer()[(before.chars().count() as u16, y as u16)];
        (cell.fg, cell.modifier)
    }

    #[track_caller]
    pub(super) fn hides(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "{text:?} is on the screen:\n{}", self.screen());
        self
    }
}

#[test]
fn long_replies_on_a_small_and_a_large_terminal() {
    let screens = [
        ("quote", "", "quote"),
        ("quote", "2b", "quote_as_it_lies"),
        ("valid", "Z", "valid_folded"),
        ("garbled", "2g", "garbled"),
        ("garbled", "\"", "garbled_decoded"),
    ];
    for (case, keys, name) in screens {
        for (size, suffix) in [((80, 24), ""), ((132, 40), "_large")] {
            assert_snapshot!(format!("{name}{suffix}"), Session::new(demo(case), size).press(keys).screen());
        }
    }
}

#[test]
fn colours_hold_past_a_fault_and_change_where_a_string_goes_wrong() {
    let mut session = Session::new(demo("quote"), (120, 40));
    let plain = Modifier::empty();
    assert_eq!(session.press("2").look_of("When the provider"), (Color::Green, plain));
    assert_eq!(session.look_of("and a status"), (Color::Yellow, Modifier::ITALIC));
    assert_eq!(session.look_of("Answer 409"), (Color::Green, plain));
    assert_eq!(session.look_of(r#""id": "R4""#), (Color::LightBlue, plain));
    assert_eq!(session.look_of("134"), (Color::Magenta, plain));
}

#[test]
fn a_pointer_leads_to_the_true_offset_in_either_layout() {
    let mut session = Session::new(demo("valid"), (100, 30));
    let offset = VALID.find("\"mail/refund_notice").unwrap();
    session.press("2:/findings/4/file\n").shows("   /findings/4/file").shows("┊");
    assert_eq!(session.state().offset.0, offset);
    assert_eq!(session.press("b").hides("┊").state().offset.0, offset);
    assert_eq!(session.press("bj^").state().offset.0, VALID.find("\"line\": 12,").unwrap());
    session.press(":/findings/7\n").shows("There is no value at /findings/7.");
    Session::new(demo("quote"), (80, 24)).press(":/checks/3/passed\n").shows("66 · f   /checks/3/passed");
}

#[test]
fn a_pointer_is_taken_to_the_letter() {
    let mut session = Session::on(&[("a", br#"{"a": [5, 6], "b ": 7, "b": 8}"#)]);
    session.press(":/a/01\n").shows("no value at /a/01.").press(":/a/+1\n").shows("no value at /a/+1.");
    assert_eq!(session.press(":/b \n").state().offset.0, 20);
    assert_eq!(session.press(":/a/1 \n").state().offset.0, 10);
    let deep = "[".repeat(70) + &"]".repeat(70);
    Session::on(&[("a", deep.as_bytes())]).press(&format!(":{}\n", "/0".repeat(65))).shows("for 64 levels");
}

#[test]
fn members_past_the_most_folds_become_one_row() {
    let long = format!("[{}]", vec![r#"["a value worth folding"]"#; 20_005].join(",\n"));
    Session::on(&[("a", long.as_bytes())]).press("2ZG").shows("⋯ 5 items").hides("folding");
}

#[test]
fn a_fold_is_one_step_wide_and_opens_for_a_jump() {
    let mut session = Session::new(demo("valid"), (100, 30));
    session
        .press("2:/findings\nz")
        .shows(r#""findings": [{"id": "R1", "severity": "high","#)
        .shows(" ⋯ 7 items ],")
        .hides("R2")
        .shows("   /findings\n");
    assert_eq!(session.press("l").state().offset.0, VALID.find("], \"patch\"").unwrap());
    session
        .press("hz")
        .shows("A retried")
        .press("Z")
        .hides("A retried")
        .press("/one sock\n")
        .shows("one sock");
}

#[test]
fn equal_values_fold_away_but_no_difference_or_finding_does() {
    let row = |index: usize| format!(r#"{{"id": {index}, "note": "much the same in both"}}"#);
    let a = format!("[{}]", (0..900).map(row).collect::<Vec<_>>().join(", "));
    let a = a.replace(r#""id": 20,"#, r#""id": 20, "id": 21,"#);
    let b = a.replace(r#""id": 700,"#, r#""id": "late","#);
    let mut session = Session::new(super::request(&[("a", a.as_bytes()), ("b", b.as_bytes())]), (140, 40));
    session.press("2g").shows("⋯ 18 equal items").shows("⋯ 677 equal items").shows("⋯ 197 equal items");
    session.shows(r#""late""#).shows(r#""id": 20, "id": 21"#).press("Z").hides("equal items");
}

#[test]
fn one_line_beside_its_pretty_twin_is_indented_alike() {
    let pretty =
        serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(VALID).unwrap()).unwrap();
    let mut session =
        Session::new(super::request(&[("a", pretty.as_bytes()), ("b", VALID.as_bytes())]), (120, 30));
    let screen = session.press("2g").screen();
    let column =
        |key| screen.lines().find_map(|line| Some(line.rsplit_once(key)?.0.chars().count())).unwrap();
    assert_eq!(["\"title\"", "\"author\""].map(column), [column("\"number\""); 2]);
}

#[test]
fn a_string_is_decoded_beside_its_counterpart_wherever_that_stands() {
    let (a, b) =
        (br#"{"n": 1, "code": "if x:\n\tsay(\"a\")"}"#, br#"{"code": "if x:\n\tsay(\"b\")", "n": 1}"#);
    let mut session = Session::on(&[("a", a), ("b", b)]);
    session.press(":/code\n\"").shows(r#"→say("a")"#).shows(r#"→say("b")"#).shows("1 difference");
    assert!(session.press("Y").copied.as_ref().unwrap().starts_with("if x:\n\tsay(\""));
    session.press("\x1b").hides("decoded").press(":/n\n\"").shows("Put the cursor on a string");
}

#[test]
fn places_in_a_wrapped_reply_agree_with_its_gutter() {
    let reply = br#"{"choices":[{"message":{"content":"{\n  \"a\": 1,\n  \"b\": tru\n}"}}]}"#;
    let mut session = Session::new(super::request(&[("reply", reply)]), (120, 24));
    session
        .shows("(3:8 of its text, byte 60)")
        .shows("· 3:8 ·")
        .shows(r#"3   "b": tru"#)
        .shows("23  7b 5c 6e");
    session.press(":2:8\n").shows("31 · 1   /a");
}

#[test]
fn clean_bare_json_raises_no_warning() {
    let mut session = Session::new(demo("valid"), (200, 40));
    session.shows("✓ Valid JSON").hides("! ").press("4").hides("! ").hides("first-fence");
    session.press("c\x15first-fence+jq\n").shows("! first-fence+jq1.8");
}

#[test]
fn a_folded_container_shows_its_first_members_and_keeps_to_one_row() {
    let row = |id: usize| serde_json::json!({"id": id, "name": "Zoë Müller", "note": "so long ".repeat(30)});
    let rows: Vec<_> = (4471..4480).map(row).collect();
    for text in [serde_json::to_string_pretty(&rows).unwrap(), serde_json::json!(rows).to_string()] {
        let open = |size| Session::new(super::request(&[("a", text.as_bytes())]), size);
        let unspaced = |size| open(size).press("2Z").screen().replace(' ', "");
        assert!(
            unspaced((80, 24)).contains(r#"{"id":4479,"name":"ZoëMüller",⋯3keys}"#),
            "{}",
            unspaced((80, 24))
        );
        assert!(unspaced((40, 24)).contains(r#"{"id":4479,⋯3keys}"#), "{}", unspaced((40, 24)));
    }
}

#[test]
fn every_repeat_of_a_fault_is_marked_and_visited() {
    let text = r#"{"a": "x \( y \) z", "b": "one \. two"}"#;
    let mut session = Session::on(&[("a", text.as_bytes())]);
    assert_eq!(session.press("2").look_of(r"\) z"), (Color::Red, Modifier::BOLD | Modifier::UNDERLINED));
    for (offset, _) in text.match_indices('\\') {
        assert_eq!(session.press("e").state().offset.0, offset);
    }
    let mut session = Session::new(demo("quote"), (80, 24));
    session.press("ee").shows("2 of 2 · another unescaped-quote").shows("▲");
    assert!(session.look_of(r#"" and a status"#).1.contains(Modifier::REVERSED));
}

#[test]
fn a_decoded_string_keeps_its_faults_and_the_cursor() {
    let mut session = Session::new(demo("quote"), (120, 24));
    session.press("\"").shows("decoded");
    assert!(session.look_of(r#""refund failed"#).1.contains(Modifier::REVERSED | Modifier::UNDERLINED));
    assert_eq!(session.look_of(r#"" and a status"#), (Color::Red, Modifier::REVERSED | Modifier::BOLD));
}

#[test]
fn a_line_taken_out_of_a_string_is_marked_whole() {
    let code =
        |lines: &str| format!(r#"{{"code": "import os\n{lines}import functools\n{}"}}"#, "pass ".repeat(20));
    let mut session = Session::on(&[("a", code(r"import re\n").as_bytes()), ("b", code("").as_bytes())]);
    assert_eq!(
        session.press("2").screen().matches(r"┊ import functools\n").count(),
        2,
        "{}",
        session.screen()
    );
}

#[test]
fn the_parsers_tab_colours_the_syntax() {
    let mut session = Session::new(demo("valid"), (100, 30));
    assert_eq!(session.press("4").look_of("482"), (Color::Magenta, Modifier::empty()));
}
