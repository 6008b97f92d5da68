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
        {"a": [1, 2 "b": 2} => {"a": [1, 2], "b": 2}
        [{"a": 1 {"a": 2}] => [{"a": 1}, {"a": 2}]
        {a:"x"b:1} => {"a":"x","b":1}
        {"a": 1, \↵"b": 2} => {"a": 1, ↵"b": 2}
        {"a": [, "b": 2025-01-02"} => {"a": [], "b": "2025-01-02"}
        {"a": "say \"hi\", "b": "C:\dir\", "c": 1} => {"a": "say \"hi\"", "b": "C:\\dir\\", "c": 1}
        {'a': [(1, 'b'), ('c',), (None, (2, 3))], 'd': ()} => {"a": [[1, "b"], ["c"], [null, [2, 3]]], "d": []}
        {mode: quiet, lang: TR, dir: etc, on: 2025-01-02} => {"mode": "quiet", "lang": "TR", "dir": "etc", "on": "2025-01-02"}
        {"a": "dial "+1 555" now"} => {"a": "dial \"+1 555\" now"}
        {"a': 1} => {"a": 1}
        {"a": [1]), "b": 2} => {"a": [1], "b": 2}
        {"b": "\ud83c"} => {"b": "\\ud83c"}
        Here:↵```json↵{"a": 1,}↵```↵Done. => {"a": 1}↵
        "#,
    );
}

#[test]
fn what_follows_and_the_layout_say_where_a_quote_or_bracket_belongs() {
    check(
        ReviewVerdict::Faithful,
        r#"
        {↵  "why": "Four.↵  "answer": "4"↵} => {↵  "why": "Four.",↵  "answer": "4"↵}
        {↵  "a": "So \boxed{9}↵↵"b": 9↵} => {↵  "a": "So \\boxed{9}",↵↵"b": 9↵}
        {↵  'a': {↵    'b': 'x,↵    'c': None↵  }↵} => {↵  "a": {↵    "b": "x",↵    "c": null↵  }↵}
        {↵  "a": [↵    "x↵  ]↵}↵Done. => {↵  "a": [↵    "x"↵  ]↵}↵
        [↵  "a,↵  "b"↵] => [↵  "a",↵  "b"↵]
        [↵  "a↵  "b"↵] => [↵  "a",↵  "b"↵]
        {↵  "a": {↵    "b": 1,↵  "c": 2,↵  "d": 3↵} => {↵  "a": {↵    "b": 1},↵  "c": 2,↵  "d": 3↵}
        [↵  [↵    1,↵    2,↵  [↵    3↵  ]↵] => [↵  [↵    1,↵    2],↵  [↵    3↵  ]↵]
        {↵  "a": {"id": 1}}↵  "b": 5↵} => {↵  "a": {"id": 1},↵  "b": 5↵}
        {"a": 1, b": 2, "c": 3} => {"a": 1, "b": 2, "c": 3}
        {items: [1, 2, ok: false} => {"items": [1, 2], "ok": false}
        {"code": "if (x) { print("}") }", "ok": false} => {"code": "if (x) { print(\"}\") }", "ok": false}
        {"a": "call f("x", "y") now", "b": 1} => {"a": "call f(\"x\", \"y\") now", "b": 1}
        {"a": "a 27" monitor"} => {"a": "a 27\" monitor"}
        {""a"":""b""} => {"a":"b"}
        {"a": "Fl{"a": "Fluss"} => {"a": "Fluss"}↵
        "#,
    );
}

#[test]
fn a_word_that_a_second_attempt_cuts_short_is_closed_like_any_cut_word() {
    // The second attempt is the shorter, and is left out.
    check(
        ReviewVerdict::Unfaithful,
        r#"
        {"sku": "K-20", "qty": 2, "owner": nu{"sku": "K-20", "qty": 2} => {"sku": "K-20", "qty": 2, "owner": null}↵
        "#,
    );
}

#[test]
fn a_backslash_is_read_by_the_writers_other_backslashes() {
    check(
        ReviewVerdict::Faithful,
        r#"
        ["\frac{1}{2} = \sqrt{x}\nand \times 2"] => ["\\frac{1}{2} = \\sqrt{x}\nand \\times 2"]
        ["\(a \ne b\)", "\tan x \to 0"] => ["\\(a \\ne b\\)", "\\tan x \\to 0"]
        ["\[(\\d+)\]"] => ["\\[(\\d+)\\]"]
        ["\[ *(\\w+)\\s*\]"] => ["\\[ *(\\w+)\\s*\\]"]
        ["\[ x^2 \\, dx \]"] => ["\\[ x^2 \\, dx \\]"]
        ["\[ a \\[2pt] b \]"] => ["\\[ a \\\\[2pt] b \\]"]
        ["\[ a \\ b \]"] => ["\\[ a \\\\ b \\]"]
        ["$$\ne^{i\\pi} = -1\n$$", "$$\nu = x$$",] => ["$$\ne^{i\\pi} = -1\n$$", "$$\nu = x$$"]
        ["$(a).hide();\ne.stop();\n$(b).show();", "n=${A}\ni=${B}",] => ["$(a).hide();\ne.stop();\n$(b).show();", "n=${A}\ni=${B}"]
        ["\begin{cases} 1 \\ 2 \end{cases}"] => ["\\begin{cases} 1 \\\\ 2 \\end{cases}"]
        ["one\top\nu = 1",] => ["one\top\nu = 1"]
        ["C:\Users\bob\new\tmp"] => ["C:\\Users\\bob\\new\\tmp"]
        ["\\host\share\new"] => ["\\\\host\\share\\new"]
        ["\b\d+\b"] => ["\\b\\d+\\b"]
        ["\(\lVert x \rVert \natural\)"] => ["\\(\\lVert x \\rVert \\natural\\)"]
        ["it\'s"] => ["it's"]
        {'a': '\x41\033[0m\U0001f600', 'b': "it's\x21"} => {"a": "A\u001b[0m😀", "b": "it's!"}
        "#,
    );
}

#[test]
fn text_that_is_still_escaped_loses_a_level_in_its_strings_too() {
    check(
        ReviewVerdict::Faithful,
        r#"
        {\"a\": \"one\\ntwo\"} => {"a": "one\ntwo"}
        {\"a\": \"say \\\"hi\\\"\"} => {"a": "say \"hi\""}
        {\"a\": \"x\\\"}\", \"p\": \"C:\\\\new\",} => {"a": "x\"}", "p": "C:\\new"}
        {\\\"a\\\": \\\"x\\\\ny\\\"} => {"a": "x\ny"}
        "#,
    );
    assert_eq!(flagged(&reviewed(r#"{\"a\": \"x\\ny\"}"#, r#"{"a": "x\\ny"}"#)), "unfaithful: /a altered");
}

#[test]
fn a_python_literal_keeps_its_value() {
    check(
        ReviewVerdict::Faithful,
        r#"
        {u'name': u'Bob, Jr', u'l': [u'a', u'b']} => {"name": "Bob, Jr", "l": ["a", "b"]}
        {'a': r'\n\d\'\\', 'b': b'abc', 'c': r"\t"} => {"a": "\\n\\d\\'\\\\", "b": "abc", "c": "\\t"}
        {'a': (1), 'b': ('x,y'), 'c': ((1, 2)), 'd': ['x', (2)]} => {"a": 1, "b": "x,y", "c": [1, 2], "d": ["x", 2]}
        ['\N{DEGREE SIGN}'] => ["°"]
        "#,
    );
}

#[test]
fn members_with_bare_keys_and_second_attempts_are_kept() {
    check(
        ReviewVerdict::Faithful,
        r#"
        {↵ name: "x",↵ cfg: {"a": 1}},↵ n: 2↵} => {↵ "name": "x",↵ "cfg": {"a": 1},↵ "n": 2↵}
        {"a": 1}, c: 2} => {"a": 1, "c": 2}
        {"a": 1, "b": "hel↵Sorry, let me start again.↵{"a": 1, "b": "hello"} => {"a": 1, "b": "hello"}↵
        "#,
    );
}

#[test]
fn what_may_have_another_value_is_not_written() {
    for original in [
        r#"{"a": \"x\\ny\"}"#,
        r#"{"a": 1}, c: 2"#,
        r"{'b': b'\xc3\xa9'}",
        "{'b': f'{x}'}",
        "{'a': (1 + 2), 'b': 2}",
        "{'a': size(1), 'b': 2}",
        r#"{"a": (1), "b": 2}"#,
        r#"["\(a \ntriangleleft c\)"]"#,
        r#"{"user": "CORP\tsmith", "home": "C:\Users\tsmith"}"#,
        r#"{"user": "CORP\nancy", "home": "C:\Users\nancy"}"#,
    ] {
        assert_eq!(mended(original.as_bytes()).map(|(text, _)| String::from_utf8(text)), None, "{original}");
    }
}

#[test]
fn a_contract_is_advised_only_where_it_could_settle_the_doubt() {
    for (original, could) in [(r#"{"price": $5.00}"#, false), (r#"{"zip": 00417}"#, true)] {
        let refusal = mend(Owned::new(original).text(), &Contract::default()).unwrap_err();
        assert_eq!(refusal.ambiguity.unwrap().next().contains("--schema"), could, "{original}");
    }
}

#[test]
fn a_remark_is_judged_by_its_words_and_its_place() {
    let (omission, unclear, harmless) = ("Ask again", "Read the comment", "Use it");
    for (original, next) in [
        ("[{\"a\": 1}, {\"a\": 2}]\n... and 40 more", omission),
        ("[1, 2,\n // showing 2 of 50\n]", omission),
        ("[1, 2 // cut for length\n]", omission),
        ("[1, 2, // list goes on\n]", omission),
        ("[1, 2, // abbreviated\n]", omission),
        ("[1, 2, // only first two shown\n]", omission),
        ("[1, 2,\n // 省略\n]", omission),
        ("[\"a\", and many others]", omission),
        ("[\"a\", . . .]", omission),
        ("[\"a\",\n ⋮\n \"b\"]", omission),
        ("[1, 2,\n // you get the idea\n]", unclear),
        ("{\"a\": 1,\n /* und so weiter */}", unclear),
        ("{\"a\": 1, // remaining balance\n \"b\": 2}", harmless),
        ("{\"a\": 1 // additional fee in USD\n}", harmless),
        ("[1, 2,]\nAdd more detail if needed.", harmless),
        ("[1, 2,]\nTom has 5 more apples.", harmless),
    ] {
        let found = mended(original.as_bytes()).unwrap().1.next();
        assert!(found.starts_with(next), "{original}: {found}");
    }
}

fn settled_by(original: &str, keys: Option<&str>) -> Result<String, Vec<String>> {
    let contract = Contract { keys: keys.map(|keys| keys.parse().unwrap()), ..Contract::default() };
    let mended = mend(Owned::new(original).text(), &contract);
    mended
        .map(|mended| String::from_utf8(mended.text).unwrap())
        .map_err(|refusal| refusal.ambiguity.unwrap().readings)
}

#[test]
fn where_several_readings_fit_they_are_shown_and_none_is_written() {
    let cases: &[(&str, &[&str])] = &[
        (
            r#"["a, "b", "c"]"#,
            &[r#"["a, \"b","c"]"#, r#"["a","b","c"]"#, r#"["a, b","c"]"#, r#"["a, \"b\"","c"]"#],
        ),
        (r#"{"a": [1, "b": 2}"#, &[r#"{"a":[1],"b":2}"#, r#"{"a":1,"b":2}"#]),
        (
            r#"["He said "hi", 2]"#,
            &[r#"["He said \"hi",2]"#, r#"["He said hi",2]"#, r#"["He said \"hi\"",2]"#],
        ),
        (r#"{"next\_step": 1}"#, &[r#"{"next\\_step":1}"#, r#"{"next_step":1}"#]),
        (r#"["\x41"]"#, &[r#"["\\x41"]"#, r#"["A"]"#]),
        (r#"["src\new\dir"]"#, &[r#"["src\new\\dir"]"#, r#"["src\\new\\dir"]"#]),
        ("[1, `a`]", &[r#"[1,"`a`"]"#, r#"[1,"a"]"#]),
        ("[1 200 300]", &["[1,200,300]", "[1200300]"]),
        ("{n: 1,5}", &[r#"{"n":"1,5"}"#, r#"{"n":15}"#, r#"{"n":1.5}"#]),
        ("[\n#one,\n#two\n]", &["[]", r##"["#one","#two"]"##]),
        ("{a: x b: 2}", &[r#"{"a":"x b: 2"}"#, r#"{"a":"x","b":2}"#]),
    ];
    for (original, readings) in cases {
        assert_eq!(settled_by(original, None).unwrap_err(), *readings, "{original}");
    }
}

#[test]
fn a_contract_settles_what_the_text_leaves_open() {
    for (original, keys, settled) in [
        (r#"{"a": [1, "b": 2}"#, "a:list,b:int", r#"{"a": [1], "b": 2}"#),
        (r#"{"a": [1, "b": 2}"#, "a:int,b:int", r#"{"a": 1, "b": 2}"#),
        (r#"{"a": {"b": 1, "c": 2}"#, "a:dict,c:int", r#"{"a": {"b": 1}, "c": 2}"#),
        (r#"{"a": "So: "b": "4"}"#, "a:str,b:str", r#"{"a": "So:", "b": "4"}"#),
        (r#"{"zip": 00417}"#, "zip:str", r#"{"zip": "00417"}"#),
        (r#"{"n": -2,000.50}"#, "n:float", r#"{"n": -2000.50}"#),
        (r#"{"next\_step": 1}"#, "next_step:int", r#"{"next_step": 1}"#),
    ] {
        assert_eq!(settled_by(original, Some(keys)).as_deref(), Ok(settled), "{original}");
    }
    // One that no reading keeps rules out none.
    assert_eq!(settled_by(r#"{"a": [1, "b": 2}"#, Some("z:int")).unwrap_err().len(), 2);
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
        {"a": [1, 2, "b": => {"a": [1, 2]}
        {"a": 1, // then↵ "b => {"a": 1}
        [1, 2, etc.] => [1, 2 ]
        [1, etc., 9] => [1,  9]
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
        (br#"{"a": 1, "b": }"#, "a value is missing here"),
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
        (b"\0\t-", "it is cut off before any value"),
    ] {
        assert_eq!(mend(Owned::new(original).text(), &Contract::default()).unwrap_err().reason, reason);
    }
}

#[test]
fn an_escape_that_may_be_an_accident_is_pointed_out() {
    for (original, note) in [
        (r#"{"p": "C:\temp"}"#, Some(r#"\temp is read as a tab and "emp""#)),
        (r#"{"\d\n": 1}"#, Some(r"\n is read as a newline")),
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

#[test]
fn a_closing_bracket_in_a_comment_is_not_called_a_cut() {
    for original in
        [r#"{"a": 1, // one "b": 2}"#, r#"{"a": 1 # one}"#, "{\"a\": 1, /* one \"b\": [2]}\nDone."]
    {
        let (text, review) = mended(original.as_bytes()).unwrap();
        assert_eq!((&text[..8], review.verdict), (&br#"{"a": 1}"#[..], ReviewVerdict::Incomplete));
        assert!(review.headline().contains("stands in a comment"), "{original}: {}", review.headline());
    }
    let (_, review) = mended(b"[\n{\"a\": 1, // x \"b\": 2},\n{\"a\": 3, // x \"b\": 4}\n]").unwrap();
    assert_eq!(review.verdict, ReviewVerdict::Incomplete);
    for on_purpose in ["{\n // \"old\": {\"x\": 1,\n // \"y\": 2},\n \"b\": 2\n}", "[1, // \"x\": (0, 5]\n2]"]
    {
        assert_eq!(mended(on_purpose.as_bytes()).unwrap().1.verdict, ReviewVerdict::Faithful, "{on_purpose}");
    }
    assert!(mended(b"{\"a\": 1 // x \"b\": 2\n}").unwrap().1.may_mislead());
    let (_, review) = mended(br#"{"a": 1, // as in {"b": 2}"#).unwrap();
    assert!(review.headline().contains("is cut off"), "{}", review.headline());
}
