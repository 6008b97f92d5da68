//! The cases under `tests/cases/transcripts`, against their model-labelled expectations.
//!
//! A row of `index.json` has `args` and `right`, the answer in words. The other keys check it: `exit`;
//! `says` and `never`, patterns for the headline and next move; `kinds`, of which a finding must be
//! one; `json`, values by dotted path; `writes`, the JSON on stdout.

use std::path::Path;

use regex::RegexBuilder;
use serde_json::Value;

use crate::run_in;

fn has_finding(value: &Value, kinds: &[Value]) -> bool {
    match value {
        Value::Object(members) => {
            (kinds.contains(&value["kind"]) && value["span"].is_array())
                || members.values().any(|member| has_finding(member, kinds))
        }
        Value::Array(items) => items.iter().any(|item| has_finding(item, kinds)),
        _ => false,
    }
}

#[test]
fn each_case_gets_its_right_answer() {
    check_cases("transcripts");
}

/// Checks every row of `tests/cases/TOPIC/index.json`.
pub fn check_cases(topic: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(topic);
    let rows: Vec<Value> =
        serde_json::from_slice(&std::fs::read(folder.join("index.json")).unwrap()).unwrap();
    for row in rows {
        let arguments: Vec<&str> =
            row["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        let run = run_in(&folder, &arguments);
        let (answer, about) =
            (run.answer(), format!("{arguments:?}\nright: {}\ngot: {}", row["right"], run.answer()));
        let matches = |key: &str| {
            row[key].as_str().map(|pattern| {
                RegexBuilder::new(pattern).case_insensitive(true).build().unwrap().is_match(&answer)
            })
        };
        assert!(
            row["exit"].as_i64().map_or(run.code < 2, |code| code == i64::from(run.code)),
            "exit {}: {about}",
            run.code
        );
        assert!(matches("says") != Some(false) && matches("never") != Some(true), "{about}");
        if !row["writes"].is_null() {
            assert_eq!(run.json(), row["writes"], "{about}");
        }
        let report = || run_in(&folder, &[&arguments[..], &["--json"]].concat()).json();
        assert!(row["kinds"].as_array().is_none_or(|kinds| has_finding(&report(), kinds)), "{about}");
        for (path, wanted) in row["json"].as_object().into_iter().flatten() {
            assert_eq!(
                report().pointer(&format!("/{}", path.replace('.', "/"))),
                Some(wanted),
                "{path}: {about}"
            );
        }
    }
}
