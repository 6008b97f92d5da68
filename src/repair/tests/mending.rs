use super::*;

/// Each line is `ORIGINAL => REPAIRED`, with `↵` for a newline.
#[track_caller]
fn check(verdict: ReviewVerdict, table: &str) {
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
        ReviewVerdict::Faithful,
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
        {mode: quiet, lang: TR, dir: etc, ids: [001,002]} => {"mode": "quiet", "lang": "TR", "dir": "etc", "ids": ["001","002"]}
        {"a": "dial "+1 555" now"} => {"a": "dial \"+1 555\" now"}
        {"quote": """, "n": 1} => {"quote": "\"", "n": 1}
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
        ReviewVerdict::Incomplete,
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
        [1, 2, etc.] => [1, 2 ]
        [1, etc., 9] => [1, 9]
        {"a": nil => {"a": "nil"}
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
        (br#"{"a": """hi""", "n": 1}"#, r#""""hi""" is text in triple quotes, which JSON does not have"#),
        (br#"{"a": "x" + "y", "b": 2}"#, r#""x" + "y" is code that joins strings, not a JSON value"#),
        (
            b"[1,000, 2,000]",
            "1,000 is one number with a comma in it, or two numbers, and JSON in neither case",
        ),
        (br#"{"a": """hi"#, r#""""hi is text in triple quotes, which JSON does not have"#),
        (b"[1, tru]", "tru is not quite true, false or null"),
        (b"{a: nil}", "nil is another language's null, not a JSON value"),
        (b"{a: <value>}", "<value> is a placeholder, not a value"),
        (b"I cannot do that.", "the text holds no JSON"),
    ] {
        assert_eq!(mend(Owned::new(original).text()).unwrap_err().reason, reason);
    }
}

#[test]
fn an_escape_that_may_be_an_accident_is_pointed_out() {
    for (original, note) in [
        (r#"{"p":"C:\Users\bob\new"}"#, Some(r#"\bob is read as a backspace and "ob""#)),
        (r#"{"t":"\alpha + \frac{1}{2}"}"#, Some(r#"\frac is read as a form feed and "rac""#)),
        (r#"{"p": "C:\temp"}"#, Some(r#"\temp is read as a tab and "emp""#)),
        (r#"{"\d\n": 1}"#, Some(r"\n is read as a newline")),
        (r"{p: dir\new}", Some(r#"\new is read as a newline and "ew""#)),
        (r#"{"a": "one\ntwo", "b": "\d", "c": "\d\\new",}"#, None),
        (r"{'a': 'it\'s\nso'}", None),
    ] {
        let (_, review) = mended(original.as_bytes()).unwrap();
        let found = review.notes.iter().find_map(|note| note.message.split_once(", but its backslash"));
        assert_eq!(
            (review.verdict, found.map(|found| found.0)),
            (ReviewVerdict::Faithful, note),
            "{original}"
        );
        assert_eq!(review.next().starts_with("Use it"), note.is_none(), "{original}");
    }
}
