//! Holds every dialect to what the real parsers printed.

use proptest::prelude::*;
use serde_json::Value;

use crate::consumer::{Consumer, ConsumerInput, Outcome};
use crate::json::strict;
use crate::source::BOM;
use crate::testing::{any_transcript, seeded};

fn run(consumer: &str, text: &[u8]) -> Outcome {
    ConsumerInput::new(text.to_vec().into(), None).run(consumer.parse().unwrap())
}

/// The message in a recorded cell, without what the recording added to it.
fn recorded(column: &str, cell: &str) -> Option<String> {
    if cell.starts_with("OK") || cell.starts_with("rc0") {
        return None;
    }
    let message =
        cell.strip_prefix("ERR ").or(cell.split_once("parse error: ").map(|(_, rest)| rest)).unwrap();
    Some(match column {
        "go" => message.rsplit_once(" @").map_or(message, |(words, _)| words).to_owned(),
        "node20" | "node26" => message.to_owned(),
        _ => ["UnicodeDecodeError: ", "ValueError: "]
            .iter()
            .fold(message.to_owned(), |rest, class| rest.replace(class, "")),
    })
}

/// Node's messages were recorded with their control characters and backslashes escaped.
fn escaped_like_node(message: &str) -> String {
    let quoted = serde_json::to_string(message).unwrap();
    quoted[1..quoted.len() - 1].replace("\\\"", "\"")
}

#[test]
fn every_dialect_says_what_the_real_parser_said() {
    let columns = [
        ("py311", "python3.11"),
        ("py313", "python3.13"),
        ("node20", "node20"),
        ("node26", "node26"),
        ("jq16", "jq1.6"),
        ("jq18", "jq1.8"),
        ("go", "go"),
        ("serde", "serde"),
    ];
    let lines = std::fs::read_to_string("tests/cases/parser-vectors.jsonl").unwrap();
    assert_eq!(lines.lines().count(), 109);
    for line in lines.lines() {
        // Half an emoji cannot be a Rust string; Node prints it as U+FFFD.
        let vector: Value = serde_json::from_str(
            &line.replace("'\\ud83d'", "'\\ufffd'").replace("'\\\\ud83d', \\\"", "'\\ufffd', \\\""),
        )
        .unwrap();
        let hex = vector["hex"].as_str().unwrap();
        let text: Vec<u8> =
            (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect();
        for (column, consumer) in columns {
            // The text-mode columns saw translated newlines.
            let column = if column.starts_with("py") && text.contains(&b'\r') { "py311b" } else { column };
            let cell = vector[column].as_str().unwrap();
            let outcome = run(consumer, &text);
            let ours = outcome.message.map(|message| {
                if column.starts_with("node") { escaped_like_node(&message) } else { message }
            });
            let theirs = recorded(column, cell);
            let is_shortened = |theirs: &str| {
                text.len() > 4000
                    && ours.as_ref().is_some_and(|ours| ours.starts_with(&theirs[..40.min(theirs.len())]))
            };
            assert!(
                ours == theirs || theirs.as_deref().is_some_and(is_shortened),
                "{consumer} on {}: {ours:?}, not {theirs:?}",
                vector["name"]
            );
            if let ("go", Some((_, offset))) = (column, cell.rsplit_once(" @")) {
                assert_eq!(
                    (outcome.stop.unwrap() + 1).min(text.len()).to_string(),
                    offset,
                    "{}",
                    vector["name"]
                );
            }
        }
    }
}

#[test]
fn stops_are_bytes_whatever_the_parser_counts() {
    for parser in ["strict", "python", "node", "go", "serde", "pydantic"] {
        assert_eq!(run(parser, "[\"é😀\" 1]".as_bytes()).stop, Some(10), "{parser}");
    }
    assert_eq!(run("jq", "[\"é😀\" 1]".as_bytes()).stop, Some(11));
    assert_eq!(run("jq", &[BOM, b"[1,]"].concat()).stop, Some(6));
    let sliced = run("braces+python", "é: {\"é\": 1} {x}".as_bytes());
    assert_eq!(
        (sliced.stop, sliced.message.unwrap().as_str()),
        (Some(14), "Extra data: line 1 column 10 (char 9)")
    );
}

#[test]
fn nesting_ends_where_it_was_measured_to() {
    for (parser, arrays, objects) in [
        ("python3.11", 994, 994),
        ("python3.13", 9998, 9998),
        ("jq1.6", 256, 128),
        ("jq1.8", 10_000, 5000),
        ("go", 10_000, 10_000),
        ("serde", 127, 127),
        ("pydantic", 201, 200),
    ] {
        for extra in [0, 1] {
            let array = "[".repeat(arrays + extra) + &"]".repeat(arrays + extra);
            let object = "{\"a\":".repeat(objects + extra) + "1" + &"}".repeat(objects + extra);
            assert_eq!(
                [array, object].map(|text| run(parser, text.as_bytes()).accepted),
                [extra == 0; 2],
                "{parser}"
            );
        }
    }
}

#[test]
fn a_silent_loss_is_flagged() {
    let differing = |text: &[u8]| -> Vec<&str> {
        let parsers = ["strict", "python", "node", "jq1.6", "jq1.8", "go", "serde"];
        parsers.into_iter().filter(|parser| run(parser, text).value_differs).collect()
    };
    assert_eq!(differing(b"[9007199254740993]"), ["node", "jq1.6", "go"]);
    assert_eq!(differing(b"[12345678901234567890123]"), ["node", "jq1.6", "go", "serde"]);
    assert_eq!(differing(b"[9007199254740992, 0.12345678901234567890]"), [""; 0]);
    assert_eq!(differing(b"[1e999]"), ["python", "node", "jq1.6"]);
    assert_eq!(differing(b"[NaN]"), ["jq1.6", "jq1.8"]);
    assert_eq!(differing(b"[\"\xff\"]"), ["node", "jq1.6", "jq1.8", "go"]);
    assert_eq!(differing(br#"["\ude00"]"#), ["jq1.6", "jq1.8", "go"]);
    assert_eq!(run("jq", b"{} {}").returned.unwrap(), "2 values, one after another");
    assert_eq!(run("first-fence+jq", b"{}").returned.unwrap(), "nothing");
}

#[test]
fn jq_1_6_drops_what_is_open_at_a_record_separator() {
    for (text, message) in [
        ("[1, \"\x1e\"]", None),
        ("[tr\x1e]", Some("Invalid literal at line 1, column 4")),
        ("[\"a\x1e\"]", Some("Invalid numeric literal at line 1, column 4")),
        ("{\"a\"\x1e 1,\n2}", Some("Expected value before ',' at line 1, column 8")),
    ] {
        assert_eq!(run("jq1.6", text.as_bytes()).message.as_deref(), message, "{text:?}");
    }
}

#[test]
fn in_jq_1_6_a_nul_hides_the_rest_of_a_long_lines_piece() {
    let outcome = run("jq1.6", format!("[1,\0{} x]\n", " ".repeat(4100)).as_bytes());
    assert_eq!(
        (outcome.message.unwrap().as_str(), outcome.stop),
        ("Invalid numeric literal at line 1, column 15", Some(4106))
    );
}

#[test]
fn strict_names_what_it_found() {
    for (text, message) in [
        (&b"```"[..], "expected a value, found a backtick"),
        (b"{\"a\": 1", "expected a comma or }, found the end of the text"),
        (b"\"\\ud83d\"", "expected both halves of a surrogate pair, found only \\ud83d"),
        (b"\"\xff\"", "expected valid UTF-8, found byte 0xff"),
    ] {
        assert_eq!(run("strict", text).message.unwrap(), message);
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn strict_stops_where_the_scanner_does(text in any_transcript()) {
        prop_assert_eq!(run("strict", &text).stop, strict::document(&text, &mut ()).err().map(|stop| stop.at));
    }

    #[test]
    fn outcomes_are_well_formed(text in any_transcript()) {
        let input = ConsumerInput::new(text.clone().into(), None);
        for outcome in Consumer::matrix().map(|consumer| input.run(consumer)) {
            prop_assert_eq!(outcome.accepted, outcome.message.is_none());
            prop_assert_eq!(outcome.value_differs, outcome.returned.is_some());
            prop_assert!(outcome.span.is_none_or(|span| span.end <= text.len()));
            prop_assert!(outcome.stop.is_none_or(|stop| stop <= text.len()));
        }
    }
}
