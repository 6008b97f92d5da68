use insta::assert_snapshot;
use ratatui::style::Modifier;

use super::{Session, demo, request};
use crate::source::Side;

#[test]
fn every_tab_of_the_demos() {
    let screens = [
        ("hosts", "", "overview"),
        ("hosts", "2", "text"),
        ("hosts", "3", "hex"),
        ("hosts", "5", "values"),
        ("hosts", "]", "step"),
        ("hosts", "?", "help"),
        ("verdict", "", "overview"),
        ("verdict", "4", "parsers"),
        ("runs", "", "turns"),
        ("runs", "\n", "overview"),
        ("runs", "z", "unfolded"),
        ("runs", "?", "help"),
        ("repair", "", "overview"),
        ("repair", "5", "values"),
    ];
    for (case, keys, name) in screens {
        assert_snapshot!(format!("{case}_{name}"), Session::new(demo(case), (80, 24)).press(keys).screen());
    }
}

#[test]
fn a_large_terminal_gets_more_and_a_tiny_one_the_answer() {
    for (name, size) in [("large", (132, 40)), ("narrow", (44, 18)), ("tiny", (22, 6))] {
        assert_snapshot!(format!("hosts_{name}"), Session::new(demo("hosts"), size).screen());
        assert_snapshot!(format!("runs_{name}"), Session::new(demo("runs"), size).screen());
    }
}

#[test]
fn wide_invisible_and_invalid_text_keeps_its_columns() {
    let a = "{\"青岛\": \"e\u{301}😀\",\n\"k\":\u{a0}1, \"s\": \"\u{202e}\x1b[2J\"}".as_bytes();
    let b = ["{\"青岛\": \"é😀\",\r\n\"k\": 1, \"s\": \"".as_bytes(), b"\xff\"}\n"].concat();
    assert_snapshot!(Session::on(&[("a\x1b[31m", a), ("b", &b)]).press("2").screen());
}

#[test]
fn every_pair_shows_its_differing_bytes_on_the_first_screen() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/pairs")).unwrap();
    let names: Vec<_> = folder
        .filter_map(|entry| Some(entry.unwrap().path().to_str()?.strip_suffix(".a.txt")?.to_owned()))
        .collect();
    assert_eq!(names.len(), 11);
    for name in names {
        let [a, b] = ["a", "b"].map(|side| std::fs::read(format!("{name}.{side}.txt")).unwrap());
        let mut session = Session::new(request(&[("a", &a), ("b", &b)]), (80, 24));
        session.shows("proven").shows("sha256");
        assert!(session.state().geometry.hex.iter().all(|dump| !dump.is_empty()), "{name}");
        let mut cells =
            Side::BOTH.into_iter().flat_map(|side| session.state().geometry.text[side.index()].positions());
        assert!(cells.any(|cell| session.buffer()[cell].modifier.contains(Modifier::REVERSED)), "{name}");
        assert!(session.screen().contains(['~', '+']), "{name}");
    }
}
