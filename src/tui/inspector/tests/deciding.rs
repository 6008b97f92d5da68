use std::sync::Arc;

use crossterm::event::{Event, KeyCode};
use insta::assert_snapshot;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::style::{Color, Modifier};
use serde_json::{Value, json};

use super::{Request, Session, request};
use crate::diagnose::Contract;
use crate::report::Settings;
use crate::tui::stack::Stack;
use crate::tui::{Flow, Screen};

/// A reply of about 3 KB that the token limit cut, and a careless repair of it.
fn order() -> (String, String) {
    let line = |n: usize| json!({"sku": format!("K-{}", 200 + n), "name": format!("Walnut shelf, {} cm", 40 + 5 * n), "qty": n % 4 + 1, "price": 1250 + 75 * n});
    let note = "Deliver to the side entrance, since the lift in the main hall is out of order until spring. ";
    let whole = json!({
        "order": "A-7731",
        "notes": format!("{}The door code is 4471, and the porter leaves at five. {note}", note.repeat(3)),
        "lines": (0..20).map(line).collect::<Vec<_>>(),
        "status": "pa",
    });
    let mut repair = whole.clone();
    repair["notes"] = whole["notes"].as_str().unwrap().replace("4471", "4477").into();
    repair["lines"].as_array_mut().unwrap().remove(7);
    repair["status"] = "paid".into();
    repair["billing"] = json!({"method": "card", "vat": 19});
    (format!("{whole:#}").trim_end_matches("\"\n}").into(), repair.to_string())
}

fn reviewing(original: &str, repair: &str, keys: Option<&str>, size: (u16, u16)) -> Session {
    let contract = Arc::new(Contract { keys: keys.map(|keys| keys.parse().unwrap()), schema: None });
    let files = request(&[("reply.txt", original.as_bytes()), ("repaired.json", repair.as_bytes())]);
    Session::new(
        Request { review: Some(None), settings: Settings { contract, ..Settings::default() }, ..files },
        size,
    )
}

const KEYS: Option<&str> = Some("order:str,notes:str,lines:list,status:str");

#[test]
fn a_reply_of_realistic_size_is_decided_row_by_row() {
    let (original, repair) = order();
    for (name, size) in [("small", (80, 24)), ("large", (132, 40))] {
        let mut session = reviewing(&original, &repair, KEYS, size);
        assert_snapshot!(format!("undecided_{name}"), session.press("5").screen());
        assert_snapshot!(format!("unfolded_{name}"), session.press("\njot5\n").screen());
    }
}

#[test]
fn what_is_saved_is_what_was_decided_and_overwrites_nothing() {
    let (folder, (original, repair)) = (tempfile::tempdir().unwrap(), order());
    let path = folder.path().join("out.json");
    let save = format!("s{}\n", path.display());
    let mut session = reviewing(&original, &repair, KEYS, (120, 30));
    session.press("5").shows("4 of 4 left").shows("Contract: ✗").press("s").shows("cannot be saved yet");
    session.press("A").shows("all 4 decided").shows("breaks the contract");
    session.press("U").shows("4 of 4 left").press("U").shows("no decision to undo");
    session.press("otpart\n").shows("not JSON").shows("3 of 4 left");
    session
        .shows("value: part")
        .press("\x15\"partial\"\n")
        .shows("2 of 4 left")
        .press("O")
        .shows("Contract: ✓ holds");
    session.shows("A person supplied 1 value, at /status").press(&save).shows("Supplied by a person");

    let mut wanted: Value = serde_json::from_str(&format!("{original}\"}}")).unwrap();
    wanted["status"] = "partial".into();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), wanted.to_string());
    session.press("\x1bgx").press(&save).shows("exists and was left alone");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), wanted.to_string());
}

#[test]
fn decisions_that_are_not_saved_are_left_only_at_the_second_asking() {
    let folder = tempfile::tempdir().unwrap();
    let mut screens = Stack::new(Box::new(reviewing("[1, 2,]", "[1, 3]", None, (80, 24)).inspector));
    let mut quits = |keys: &str| {
        let flows = keys.chars().map(|key| {
            let flow = screens
                .handle(Event::Key(if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) }.into()));
            while screens.tick().unwrap() {
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
            matches!(flow, Flow::Quit)
        });
        flows.filter(|&has_quit| has_quit).count() > 0
    };
    assert!(quits("5q") && !quits("oq") && !quits("jq") && quits("q") && quits("Uq"));
    // From another tab, `s` leads to the Values tab. The first `q` closes the page that says "Saved".
    assert!(quits(&format!("o2s{}\nqq", folder.path().join("out.json").display())));
    assert!(!quits("gxq"));

    let mut screens = Stack::new(Box::new(Session::on(&[("reply.txt", b"[NaN]")]).inspector));
    let mut terminal = Terminal::new(TestBackend::new(80, 24)).unwrap();
    for (key, wanted) in [
        (KeyCode::Char('R'), "1 of 1 left"),
        (KeyCode::Char('x'), "All is decided"),
        (KeyCode::Char('j'), "Before your decisions: unfaithful"),
        (KeyCode::Esc, "1 decision not saved. Esc again"),
        (KeyCode::Esc, "Broken JSON"),
    ] {
        screens.handle(Event::Key(key.into()));
        while screens.tick().unwrap() {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        terminal.draw(|frame| screens.draw(frame)).unwrap();
        assert!(terminal.backend().to_string().contains(wanted), "{wanted}:\n{}", terminal.backend());
    }
}

#[test]
fn a_repair_that_lacks_a_part_is_not_saved_whatever_is_decided() {
    let choices = json!({"choices": [{"message": {"content": "[1,2,]"}}, {"message": {"content": "[3,4]"}}]});
    let mut session = reviewing(&choices.to_string(), "[1,5]", None, (120, 30));
    session.press("5o").shows("The repair covers only").press("s").shows("no decision answers this");
}

#[test]
fn only_the_changed_characters_are_loud_on_both_sides() {
    let (original, repair) =
        (r#"{"note": "pay 120 EUR by Friday",}"#, r#"{"note": "pay 720 EUR by Friday"}"#);
    let mut session = reviewing(original, repair, None, (100, 24));
    for (keys, wanted) in [("2$", "17"), ("5", "1717")] {
        let cells = session.press(keys).buffer().content.iter();
        let loud = cells.filter(|cell| cell.fg == Color::Red && cell.modifier.contains(Modifier::REVERSED));
        assert_eq!(
            loud.map(|cell| cell.symbol()).filter(|&symbol| symbol != "▲").collect::<String>(),
            wanted
        );
    }
}

/// Presses `R` and then `keys` on the screen that it opens.
fn built_in(original: &str, keys: &str) -> anyhow::Result<String> {
    let mut session = Session::on(&[("reply.txt", original.as_bytes())]);
    let Flow::Open(mut screen) = session.inspector.handle(Event::Key(KeyCode::Char('R').into())) else {
        panic!("R opens a screen")
    };
    for key in keys
        .chars()
        .map(|key| Some(if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) }))
        .chain([None])
    {
        while screen.tick()? {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        session.terminal.draw(|frame| screen.draw(frame)).unwrap();
        key.map(|key| screen.handle(Event::Key(key.into())));
    }
    Ok(session.screen())
}

#[test]
fn a_lone_broken_file_opens_its_built_in_repair_even_one_that_is_refused() {
    let ambiguous = r#"{"tags": ["new", "id": 7}"#;
    assert_snapshot!("readings", built_in(ambiguous, "").unwrap());
    let in_response =
        json!({"choices": [{"message": {"content": "[1]"}}, {"message": {"content": "[1, 2,]"}}]})
            .to_string();
    for (original, keys, wanted) in [
        (ambiguous, "j\n", "All is decided"),
        (ambiguous, "j\nU", "1 of 1 left"),
        (&order().0, "t\"paid\"\n", "but the original is incomplete"),
        (r#"{"score": NaN}"#, "o", "the original has no JSON value"),
        (r#"{"score": NaN}"#, "t0\n", "A person supplied 1 value"),
        (&in_response, "", "The repair is faithful: both values"),
    ] {
        let screen = built_in(original, keys).unwrap();
        assert!(screen.contains(wanted), "{wanted}:\n{screen}");
    }
    assert!(built_in("[1]", "").unwrap_err().to_string().contains("nothing to repair"));
    assert!(built_in("No JSON here.", "").unwrap_err().to_string().contains("holds no JSON"));
}
