//! `share`, through the real binary and a real shell.
#![cfg(test)]

use std::path::Path;
use std::process::Output;

use assert_cmd::cargo::{cargo_bin, cargo_bin_cmd};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde_json::{Value, json};
use tempfile::TempDir;

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

fn run(folder: &TempDir, arguments: &[&str]) -> Output {
    cargo_bin_cmd!("fencescope").current_dir(folder).args(arguments).output().unwrap()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn report(folder: &TempDir, arguments: &[&str]) -> Value {
    let output = run(folder, &[arguments, &["--json"]].concat());
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", text(&output.stderr)))
}

/// Runs a line in `sh`, where `fencescope` gives its report as JSON.
#[cfg(unix)]
fn replay(line: &str) -> Value {
    let script = format!("fencescope() {{ \"$BINARY\" \"$@\" --json; }}\n{line}");
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", &script]).env("BINARY", cargo_bin!("fencescope")).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{line}: {}", text(&output.stderr)))
}

const REPLY: &[u8] = br#"{"customer": "Ann Okafor", "note": "a "fragile" parcel"}"#;

#[test]
fn the_reproducer_goes_to_stdout_or_to_a_new_file() {
    let folder = folder(&[("a", REPLY), ("fine", b"{}")]);
    let piped = run(&folder, &["share", "a"]);
    assert_eq!((piped.status.code(), &*text(&piped.stdout)), (Some(0), r#"{"x":""x"}"#));
    assert!(text(&piped.stderr).contains("No word of yours is in it."));
    assert!(run(&folder, &["share", "a", "-o", "small.txt"]).stdout.is_empty());
    assert_eq!(std::fs::read(folder.path().join("small.txt")).unwrap(), piped.stdout);
    assert_eq!(run(&folder, &["share", "a", "-o", "a"]).status.code(), Some(2));
    assert_eq!(std::fs::read(folder.path().join("a")).unwrap(), REPLY);

    let fine = run(&folder, &["share", "fine", "-o", "none.txt"]);
    assert_eq!(
        (fine.status.code(), &*text(&fine.stderr)),
        (Some(1), "Nothing to share: a strict parser accepts it.\n")
    );
    assert!(!folder.path().join("none.txt").exists());
    assert_eq!(report(&folder, &["share", "fine"])["shared"], false);
}

#[cfg(unix)]
#[test]
fn markdown_holds_only_text_and_a_command_that_gives_the_same_bytes() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/single");
    let own =
        [&b"-%s $(id) `id` {}"[..], b"<html><b>Ann</b></html>", b"\xff\xfe{\0}\0", b"{\"a\": \"\\d\x1b\"}"];
    let named =
        ["fence-in-string", "python-literals", "zero-width-space", "think-with-draft", "end-of-turn-token"];
    let named = named.map(|name| std::fs::read(cases.join(format!("{name}.txt"))).unwrap());
    for reply in own.into_iter().chain(named.iter().map(Vec::as_slice)) {
        let folder = folder(&[("acme.txt", reply)]);
        let markdown = text(&run(&folder, &["share", "acme.txt", "--markdown", "--consumer", "node"]).stdout);
        assert!(!markdown.contains("acme") && !markdown.contains(['\x1b', '\0', '\u{200b}']), "{markdown}");
        let events: Vec<Event> = Parser::new(&markdown).collect();
        let is_markup = |event: &Event| {
            matches!(event, Event::Html(_) | Event::InlineHtml(_))
                || matches!(event, Event::Start(tag) if !matches!(tag, Tag::Paragraph | Tag::Strong | Tag::CodeBlock(_)))
        };
        assert!(!events.iter().any(is_markup), "{markdown}");
        let shell = Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced("sh".into())));
        let Some(Event::Text(line)) = events.iter().skip_while(|event| **event != shell).nth(1) else {
            panic!("{markdown}")
        };
        run(&folder, &["share", "acme.txt", "--consumer", "node", "-o", "small"]);
        let (replayed, saved) = (replay(line), report(&folder, &["inspect", "small", "--consumer", "node"]));
        assert_eq!((&replayed["sha256"], &replayed["verdict"]), (&saved["sha256"], &saved["verdict"]));
        assert_eq!(replayed["verdict"]["accepted"], false);
    }
}

#[cfg(unix)]
#[test]
fn a_pair_is_saved_as_two_files_and_its_command_proves_the_chain() {
    let folder =
        folder(&[("a", b"```json\n{\"name\": \"Ann\"}\n```\n"), ("b", b"{\n  \"name\": \"Ann\"\n}\n")]);
    let shared = report(&folder, &["share", "a", "b", "-o", "x.txt"]);
    let replayed = replay(shared["command"].as_str().unwrap());
    assert_eq!(replayed["explanation"]["verified"], true);
    assert_eq!(replayed["explanation"]["steps"], shared["chain"]["steps"]);
    assert_eq!(report(&folder, &["compare", "x.a.txt", "x.b.txt"])["b"]["sha256"], replayed["b"]["sha256"]);
    assert_eq!(shared["kept"], json!([]));
}

#[cfg(unix)]
#[test]
fn a_contract_is_cut_down_and_renamed_with_the_text() {
    let order = json!({"type": "object", "required": ["customer_id", "quantity"], "description": "An Acme order",
        "properties": {"customer_id": {"type": "string"}, "quantity": {"type": "integer", "maximum": 250},
            "tier": {"enum": ["gold", "silver"]}, "placed": {"type": "string", "format": "date"}}});
    let schema =
        json!({"properties": {"order": {"$ref": "#/$defs/Order"}}, "$defs": {"Order": order}}).to_string();
    for (order, complaint) in [
        (json!({"customer_id": "Okafor", "quantity": "many"}), "is not of type"),
        (json!({"customer_id": "Okafor", "quantity": 731}), "maximum"),
        (json!({"customer_id": "Okafor", "quantity": 3, "tier": "bronze"}), "is not one of"),
        (json!({"customer_id": "Okafor", "quantity": 3, "placed": "today"}), "date"),
        (json!({"customerId": "Okafor", "quantity": 3}), "required"),
    ] {
        let folder =
            folder(&[("a", json!({"order": order}).to_string().as_bytes()), ("s", schema.as_bytes())]);
        let shared = report(&folder, &["share", "a", "--schema", "s", "--formats", "-o", "x.txt"]);
        let printed = shared.to_string();
        for word in ["rder", "custom", "quantity", "Okafor", "Acme", "gold", "bronze", "250", "731", "today"]
        {
            assert!(!printed.contains(word), "{word} in {printed}");
        }
        let errors = &replay(shared["command"].as_str().unwrap())["schema_errors"];
        assert!(
            errors[0]["message"].as_str().unwrap().contains(complaint) && errors[1].is_null(),
            "{errors}"
        );
        assert_eq!(shared["schema"], text(&std::fs::read(folder.path().join("x.schema.json")).unwrap()));
    }
    let folder = folder(&[("a", br#"{"name": "Ann", "dry_run": "false"}"#)]);
    let shared = report(&folder, &["share", "a", "--keys", "name:str,dry_run:bool"]);
    assert_eq!((&shared["keys"], &shared["texts"][0]["text"]), (&json!("x:bool"), &json!(r#"{"x":""}"#)));
    assert_eq!(report(&folder, &["share", "a", "--keys", "secret:int"])["keys"], "x:int");
    assert_eq!(
        replay(shared["command"].as_str().unwrap())["schema_errors"][0]["message"],
        "wrong type for x: str"
    );
}

#[test]
fn of_a_conversation_the_chosen_part_is_shared_with_the_schema_that_it_carries() {
    let call = |name: &str, arguments: &str| json!({"role": "assistant", "tool_calls": [{"id": name, "type": "function", "function": {"name": name, "arguments": arguments}}]});
    let parameters = json!({"type": "object", "properties": {"amount": {"type": "integer"}}});
    let log = json!({"model": "m", "tools": [{"type": "function", "function": {"name": "refund", "parameters": parameters}}],
        "messages": [{"role": "user", "content": "Ann wants her money"}, call("lookup", r#"{"who": "Ann",}"#), call("refund", r#"{"amount": "ten"}"#)]});
    let folder = folder(&[("log", log.to_string().as_bytes())]);
    assert_eq!(report(&folder, &["share", "log"])["texts"][0]["cause"], "trailing-comma");
    for choice in [["--tool", "refund"], ["--part", "3"]] {
        let shared = report(&folder, &[&["share", "log"], &choice[..]].concat());
        assert_eq!(shared["schema"], r#"{"properties":{"x":{"type":"integer"}}}"#);
        assert_eq!(shared["texts"][0]["text"], r#"{"x":""}"#);
    }
}

#[test]
fn a_pasted_error_chooses_the_consumer() {
    let folder = folder(&[("a", br#"{"name": "Ann"} and so on"#)]);
    let shared = report(&folder, &["share", "a", "--error", "Extra data: line 1 column 17 (char 16)"]);
    assert_eq!(shared["texts"][0]["message"], "Extra data: line 1 column 3 (char 2)");
    let other = report(&folder, &["share", "a", "--error", "Extra data: line 9 column 1 (char 99)"]);
    assert!(other["limits"][0].as_str().unwrap().contains("another failure"));
}

#[cfg(unix)]
#[test]
fn the_users_parser_is_the_judge_and_is_never_quoted() {
    let folder = folder(&[("a", br#"{"name": "Ann", "role": "admin"}"#)]);
    let parser = "if grep -q admin; then echo '/srv/acme/check.py: forbidden role' >&2; exit 1; fi";
    let shared = report(&folder, &["share", "a", "--run", parser]);
    assert_eq!((&shared["kept"], &shared["consumer"]), (&json!(["admin"]), &json!("run")));
    assert!(!shared.to_string().contains("acme") && !shared.to_string().contains("Ann"));
    assert_eq!(run(&folder, &["share", "a", "--run", "cat"]).status.code(), Some(1));
    assert_eq!(run(&folder, &["share", "a", "--run", "sleep 9", "--timeout", "0.1"]).status.code(), Some(2));
}

#[test]
fn a_frameworks_message_repeats_a_long_reply_only_on_request() {
    let folder = folder(&[("a", format!("Sorry. {}", "No. ".repeat(900)).as_bytes())]);
    let quotes = |flags: &[&str]| {
        let report = report(&folder, &[&["inspect", "a"], flags].concat());
        let long = report["verdicts"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["message"].to_string().len() > 400);
        long.map(|row| row["consumer"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(quotes(&[]), [""; 0]);
    assert_eq!(quotes(&["--consumer", "langchain"]), ["langchain"]);
    assert_eq!(quotes(&["--all"]), ["langchain", "llama-index"]);
    assert!(
        text(&run(&folder, &["inspect", "a"]).stdout)
            .contains("Invalid json output: … [the reply; see --all]")
    );
}
