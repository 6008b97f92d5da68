use super::*;

/// Each line is `ORIGINAL => REPAIRED`, with `↵` for a newline.
#[track_caller]
fn check(verdict: Verdict, table: &str) {
    let mut wrong = Vec::new();
    for line in table.trim().lines() {
        let line = line.trim_start().replace('↵', "\n");
        let (original, expected) = line.split_once(" => ").unwrap();
        let found = mended(original.as_bytes())
            .map(|(text, review)| (String::from_utf8(text).unwrap(), review.verdict));
        wrong.extend(
            (found != Some((expected.into(), verdict))).then(|| format!("{line}\n    but {found:?}")),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn only_the_faulty_bytes_change() {
    check(
        Verdict::Faithful,
        r#"
        { "a" : 1.50 , "b":"\u00e9"}↵ => { "a" : 1.50 , "b":"\u00e9"}↵
        {↵  a: 'it\'s', “b”: [True, None,],↵}↵ => {↵  "a": "it's", "b": [true, null]↵}↵
        {"a": 1 /* one */ "b": "x↵y\d"} => {"a": 1,  "b": "x\ny\\d"}
        {"a": [1 "b": 2} => {"a": [1], "b": 2}
        [{"a": 1 {"a": 2}] => [{"a": 1}, {"a": 2}]
        {a:"x"b:1} => {"a":"x","b":1}
        {"a": 1, \↵"b": 2} => {"a": 1, ↵"b": 2}
        {"a": [, "b": 2025-01-02"} => {"a": [], "b": "2025-01-02"}
        {"a": "say \"hi\", "b": "dir\", "c": 1} => {"a": "say \"hi\"", "b": "dir\\", "c": 1}
        {'a': [(1, 'b'), ('c',), (None, (2, 3))], 'd': ()} => {"a": [[1, "b"], ["c"], [null, [2, 3]]], "d": []}
        {"a': 1} => {"a": 1}
        {"a": 1, "b": } => {"a": 1 }
        {"a": [1]), "b": 2} => {"a": [1], "b": 2}
        {"a": 00417, "b": "\ud83c"} => {"a": "00417", "b": "\\ud83c"}
        {"a": "say "hi, "b": "c"} => {"a": "say \"hi", "b": "c"}
        Here:↵```json↵{"a": 1,}↵```↵Done. => {"a": 1}↵
        "#,
    );
}

#[test]
fn a_cut_is_closed_with_only_what_was_there() {
    check(
        Verdict::Incomplete,
        r#"
        {"a": ["b", "c\u00 => {"a": ["b", "c"]}
        {"a": 1, "b": tr => {"a": 1, "b": true}
        {'a': 1, 'b': Fa => {"a": 1, "b": false}
        {'a': 'b => {"a": "b"}
        {a: hel => {"a": "hel"}
        {a: => {}
        {"a": 1.5e => {"a": 1.5}
        {"a": 1, "b": - => {"a": 1}
        {"a": 1 "b": => {"a": 1}
        {"a": [1, "b": => {"a": [1]}
        {"a": 1, // then↵ "b => {"a": 1}
        [1, ..., 9] => [1,  9]
        {"a": ..., "b": 1, "c": ..., "d": 2} => { "b": 1, "d": 2}
        ```json↵{"a": "b↵``` => {"a": "b"}↵
        "#,
    );
}

#[test]
fn what_has_no_faithful_repair_is_refused() {
    for (original, reason) in [
        (&br#"{"a": NaN}"#[..], "NaN is not a JSON number"),
        (br#"{"a": date(2024, 1)}"#, "date(2024, 1) is code, not a JSON value"),
        (br#"{"a": , "b": 1}"#, "a value is missing here"),
        (br#"{"a": [1] or so}"#, "or so is text that belongs to no value"),
        (b"{\"a\": \"\xff\"}", "‹ff› is not UTF-8"),
        (b"I cannot do that.", "the text holds no JSON"),
    ] {
        assert_eq!(mend(Owned::new(original).text()).unwrap_err().reason, reason);
    }
}
