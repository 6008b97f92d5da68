//! What the headline of `compare` leads with, and the advice that goes with it.

use serde_json::Value;

use crate::compare;

fn layers(report: &Value) -> Vec<&str> {
    report["diagnosis"].as_array().unwrap().iter().map(|entry| entry["layer"].as_str().unwrap()).collect()
}

/// Asserts how the headline starts, and that it or the next move has each of `words`.
fn assert_says(report: &Value, start: &str, words: &[&str]) {
    let answer = &report["answer"];
    let said = format!("{} {}", answer["text"].as_str().unwrap(), answer["next"].as_str().unwrap());
    assert!(said.starts_with(start) && words.iter().all(|word| said.contains(word)), "{said}");
}

#[test]
fn a_rerun_that_is_rejected_leads_with_its_cause() {
    let good = "{\n  \"path\": \"/srv/build\",\n  \"dry_run\": false\n}\n";
    let other = r#"{"path": "/srv/cache", "dry_run": true}"#;
    for flags in [&[][..], &["--keys", "path:str"]] {
        let report = compare(good, format!("```json\n{other}\n```\n"), flags);
        assert_says(
            &report,
            "A parses and B does not: ",
            &["fence", "differ too: /path", "Extract the fence's body"],
        );
    }
    let report = compare(format!("Here it is: {other}"), good, &[]);
    assert_says(&report, "B parses and A does not: ", &["Extract the payload"]);
    assert_eq!(layers(&report), ["the text itself", "the prompt"]);
    let report = compare(good, "```json\n{\"path\": \"/srv/cache\", \"dry_run\": true,}\n```", &[]);
    assert_says(&report, "A holds valid JSON and B does not", &["Turn on JSON mode"]);
    let report = compare(good, format!("```json\n{other}\n```\n"), &["--consumer", "outer-fence+python"]);
    assert_says(&report, "Different JSON values", &[]);
    assert_eq!(layers(&report), ["the prompt"]);
}

#[test]
fn values_beside_the_payload_are_compared_too() {
    let report = compare(r#"{"a":1}{"pay":5}"#, r#"{"a":1}{"pay":700}"#, &[]);
    assert_says(&report, "Different JSON values", &["/pay is 5 in A and 700 in B"]);
    assert_eq!(report["same_value"], false);
    assert_eq!(compare(r#"{"a":1}"#, r#"{"a":1}{"pay":5}"#, &[])["same_value"], false);
    assert_eq!(compare(r#"{"a":1}{"b":2}"#, r#"{"a": 1} {"b": 2}"#, &[])["same_value"], true);
}

#[test]
fn integers_that_became_floats_are_named() {
    let words = ["/up is the integer 2 in A and the float 2.0 in B", "typed reader"];
    for b in [r#"{"up": 2.0, "down": 5.0}"#, "```\n{\"down\": 5, \"up\": 2.0}\n```"] {
        let report = compare(r#"{"up": 2, "down": 5}"#, b, &["--consumer", "outer-fence+python"]);
        assert_says(&report, "Same JSON value", &words);
    }
    assert_says(&compare("[1.50]", "[1.5]", &[]), "Same JSON value, different bytes.", &[]);
}

#[test]
fn missing_characters_are_not_called_another_reply() {
    let whole = r#"{"parcel": "TK70Q-08Z", "grams": 2500}"#;
    let report = compare(whole, r#"{"parcel": "TK7Q-8Z", "grams": 250}"#, &[]);
    assert_says(&report, "B is A with 3 characters missing: “0” ×3.", &["takes \"0\" for empty"]);
    assert_eq!(layers(&report), ["the stream or a bad join"]);
    let report = compare(whole.replace("2500", "250"), whole, &[]);
    assert_says(
        &report,
        "Different JSON values",
        &["A is B with 1 character missing", "If both hold one reply"],
    );
    let report = compare(whole, whole.replace("\"grams\":", ""), &[]);
    assert_says(&report, "A holds valid JSON and B does not", &["B is A with 8 characters missing"]);
    for (a, b) in [
        (r#"["red", "green", "tan"]"#, r#"["red", "green"]"#),
        ("[1, 2, 3,]", "[1, 2, 3]"),
        (whole, &whole.replace(' ', "").replace("2500", "25")),
    ] {
        assert!(!compare(a, b, &[])["answer"].to_string().contains(" missing: "), "{a}");
    }
}

#[test]
fn a_quote_lost_to_a_code_page_is_not_called_a_cut() {
    let [a, b] = [r#"{"c": "t = \"保存する\"\nok = 1"}"#, r#"{"c": "t = \"菫晏ｭ倥☆繧欺"\nok = 1"}"#];
    let error =
        compare(b, b, &["--consumer", "python"])["a"]["verdict"]["message"].as_str().unwrap().to_owned();
    for flags in [&[][..], &["--error", &error]] {
        let report = compare(a, b, flags);
        assert_says(&report, "", &["mojibake, proven", "code page 932"]);
        assert_eq!(layers(&report), ["the path to the file"]);
    }
}

#[test]
fn an_empty_reply_is_not_blamed_on_lost_bytes() {
    assert_says(
        &compare("{\"a\": 1}", "", &[]),
        "A holds valid JSON and B does not",
        &["raw response behind B"],
    );
}

#[test]
fn a_backslash_inside_a_big5_character_is_not_called_a_cut() {
    let report = compare(r#"{"t":"許功蓋"}"#, b"{\"t\":\"\xb3\\\xa5\\\xbb\\\"}", &[]);
    assert_says(&report, "", &["Big5"]);
    assert_eq!(layers(&report), ["the path to the file"]);
}
