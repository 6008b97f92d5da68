//! The cases under `tests/cases`, against their model-labelled expectations.

use serde_json::Value;

use crate::{case, run};

fn expected(group: &str) -> Vec<Value> {
    let all: Value = serde_json::from_slice(&std::fs::read(case("expected.json")).unwrap()).unwrap();
    all[group].as_array().unwrap().clone()
}

#[test]
fn each_transcript_has_its_finding_at_its_byte_and_its_payload() {
    for wanted in expected("single") {
        let name = wanted["name"].as_str().unwrap();
        let consumer = wanted["consumer"].as_str().unwrap_or("strict");
        let report =
            run(&["inspect", "--json", "--consumer", consumer, &case(&format!("single/{name}.txt"))], "")
                .json();
        let is_among = |key: &str, value: &Value| wanted[key].as_array().unwrap().contains(value);
        let is_wanted =
            |found: &Value| is_among("kinds", &found["kind"]) && is_among("offsets", &found["span"][0]);
        assert!(
            report["findings"].as_array().unwrap().iter().any(is_wanted),
            "{name}: {}",
            report["findings"]
        );
        assert!(consumer == "strict" || is_wanted(&report["verdict"]["cause"]), "{name}");
        if let Some(span) = wanted.get("payload") {
            assert_eq!(&report["payload"]["span"], span, "{name}");
        }
    }
}

#[test]
fn each_pair_is_proven_and_diagnosed_without_blaming_the_prompt() {
    for wanted in expected("pairs") {
        let name = wanted["name"].as_str().unwrap();
        let [a, b] = ["a", "b"].map(|side| case(&format!("pairs/{name}.{side}.txt")));
        let compared = run(&["compare", "--json", &a, &b], "");
        let report = compared.json();
        assert_eq!((compared.code, &report["explanation"]["verified"]), (1, &Value::Bool(true)), "{name}");
        let diagnosis = report["diagnosis"].as_array().unwrap();
        assert!(
            !diagnosis.is_empty() && diagnosis.iter().all(|entry| entry["layer"] != "the prompt"),
            "{name}"
        );
        let is_lossy = report["explanation"]["lossy"] == true;
        assert_eq!(
            report["answer"]["text"].as_str().unwrap().starts_with("The data changed"),
            is_lossy,
            "{name}"
        );
    }
}
