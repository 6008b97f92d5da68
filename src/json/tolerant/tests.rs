use proptest::prelude::*;

use super::*;
use crate::finding::apply;
use crate::json::{Tree, strict};
use crate::testing::{any_transcript, damaged_document, document, seeded};

fn reading(text: &[u8]) -> TolerantScan {
    read(text, 0, usize::MAX, &mut ())
}

/// `⟨` in `marked` stands before each culprit.
#[track_caller]
fn check(marked: &str, kinds: &[Kind], mended: Option<&str>) {
    let text = marked.replace('⟨', "");
    let offsets = marked.match_indices('⟨').enumerate().map(|(index, (at, mark))| at - index * mark.len());
    let reading = reading(text.as_bytes());
    let found: Vec<_> = reading.faults.iter().map(|fault| (fault.kind, fault.span.start)).collect();
    assert_eq!(found, kinds.iter().copied().zip(offsets).collect::<Vec<_>>(), "{marked}");
    assert_eq!((reading.cut, reading.span.end), (None, text.len()), "{marked}");
    if let Some(mended) = mended {
        let edited = apply(text.as_bytes(), reading.faults.iter().flat_map(|fault| &fault.fix));
        assert_eq!(String::from_utf8_lossy(&edited), mended);
    }
}

#[test]
fn one_fault_gives_one_finding_and_its_smallest_fix() {
    use Kind::*;
    let cases = [
        (r#"{"a": [1⟨, ]}"#, TrailingComma, r#"{"a": [1 ]}"#),
        (r#"{"a": 1⟨ "b": 2}"#, MissingComma, r#"{"a": 1, "b": 2}"#),
        (r#"{"a": "x"⟨"b": 2}"#, MissingComma, r#"{"a": "x","b": 2}"#),
        (r#"[{}⟨{}]"#, MissingComma, r#"[{},{}]"#),
        (r#"{⟨'a': 'it\'s "x"', 'b': 'it's'}"#, SingleQuotes, r#"{"a": "it's \"x\"", "b": "it's"}"#),
        ("{⟨“a”: “b”}", SmartQuotes, r#"{"a": "b"}"#),
        ("{\"a\": \"b⟨”\n}", SmartQuotes, "{\"a\": \"b\"\n}"),
        (r#"{"a": "b⟨”, "c": "d"}"#, SmartQuotes, r#"{"a": "b", "c": "d"}"#),
        (r#"{"a⟨”: "b"}"#, SmartQuotes, r#"{"a": "b"}"#),
        ("{⟨a: 1, b_c: 2}", UnquotedKey, r#"{"a": 1, "b_c": 2}"#),
        (r#"{"a": 1, ⟨b": 2}"#, UnquotedKey, r#"{"a": 1, "b": 2}"#),
        (r#"{"a": ⟨None}"#, PythonLiteral, r#"{"a": null}"#),
        (r#"{"a": ⟨(1, ("b",), ())}"#, PythonLiteral, r#"{"a": [1, ["b"], []]}"#),
        ("[⟨-Infinity]", NonFiniteNumber, r#"["-Infinity"]"#),
        ("[⟨.5]", BadNumber, "[0.5]"),
        (r#"{"a": ⟨00417}"#, BadNumber, r#"{"a": "00417"}"#),
        (r#"{"a": ⟨1,5, "b": 2}"#, BadNumber, r#"{"a": "1,5", "b": 2}"#),
        ("{\"a\": \"x\" ⟨// it's \"so\"\n}", Comment, "{\"a\": \"x\" \n}"),
        ("[1, ⟨/* ] */ 2]", Comment, "[1,  2]"),
        ("[1, ⟨..., 9]", Ellipsis, "[1,  9]"),
        ("[1, 2, ⟨etc.]", Ellipsis, "[1, 2 ]"),
        ("[1, 2 ⟨and so on]", Ellipsis, "[1, 2 ]"),
        (r#"{"a": "b", ⟨etc...}"#, Ellipsis, r#"{"a": "b" }"#),
        ("[1, ⟨... 40 more]", Ellipsis, "[1 ]"),
        (
            r#"{"a": "Box ⟨"glass", keep up", "b": 2}"#,
            UnescapedQuote,
            r#"{"a": "Box \"glass\", keep up", "b": 2}"#,
        ),
        (r#"{"a": "a 5⟨" disk", "b": "c"}"#, UnescapedQuote, r#"{"a": "a 5\" disk", "b": "c"}"#),
        (r#"{"a": "say ⟨"hi""}"#, UnescapedQuote, r#"{"a": "say \"hi\""}"#),
        (
            r#"{"a": "o = {⟨"m": "f", "n": 2};", "b": 1}"#,
            UnescapedQuote,
            r#"{"a": "o = {\"m\": \"f\", \"n\": 2};", "b": 1}"#,
        ),
        (r##"["<a href=⟨"#top">"]"##, UnescapedQuote, r##"["<a href=\"#top\">"]"##),
        ("[\"a⟨\nb\nc\"]", ControlCharacter, r#"["a\nb\nc"]"#),
        (r#"["C:⟨\Users\docs"]"#, InvalidEscape, r#"["C:\\Users\\docs"]"#),
        (r#"{"a": "C:\\x⟨\", "b": 1}"#, InvalidEscape, r#"{"a": "C:\\x\\", "b": 1}"#),
        (r#"["⟨\ud83c"]"#, LoneSurrogate, r#"["\ufffd"]"#),
        (r#"{"a": [1⟨}"#, MismatchedBracket, r#"{"a": [1]}"#),
        (r#"{"a": [1⟨}, "b": 2}"#, MismatchedBracket, r#"{"a": [1], "b": 2}"#),
        (r#"{"a": [1]⟨], "b": 2}"#, MismatchedBracket, r#"{"a": [1], "b": 2}"#),
        (r#"{"a": [1, ⟨"b": 2}"#, MismatchedBracket, r#"{"a": [1], "b": 2}"#),
        (r#"{"a": [{"b": 1}, ⟨"b": 2}]}"#, MismatchedBracket, r#"{"a": [{"b": 1}, {"b": 2}]}"#),
        (r#"[{"a": 1, ⟨{"a": 2}]"#, MismatchedBracket, r#"[{"a": 1}, {"a": 2}]"#),
        (r#"{"a": 1⟨}, "b": 2}"#, MismatchedBracket, r#"{"a": 1, "b": 2}"#),
        (r#"⟨"a": 1}"#, MismatchedBracket, r#"{"a": 1}"#),
        (r#"⟨{{"a": {{"b": 1}}}}"#, DoubledBraces, r#"{"a": {"b": 1}}"#),
        (r#"{"l": ["a", ⟨b, "c"], "n": 1}"#, Syntax, r#"{"l": ["a", "b", "c"], "n": 1}"#),
        (r#"{"a"⟨ 1}"#, Syntax, r#"{"a": 1}"#),
        (r#"{"a": "x⟨, "b": 1}"#, UnclosedString, r#"{"a": "x", "b": 1}"#),
        (r#"{"a⟨: 1, "b": 1}"#, UnclosedString, r#"{"a": 1, "b": 1}"#),
        (r#"{"a": ⟨http://x/y}"#, Syntax, r#"{"a": "http://x/y"}"#),
        ("{\"a\": ⟨\u{200b}6}", InvisibleCharacter, r#"{"a": 6}"#),
        ("{\"a\": 1⟨\u{200b}6}", InvisibleCharacter, r#"{"a": 16}"#),
        (r#"{"a": "x"⟨，"b": 1}"#, LookalikeCharacter, r#"{"a": "x","b": 1}"#),
        ("[⟨−5]", LookalikeCharacter, "[-5]"),
        ("{⟨\x1b[34m\"a\"\x1b[0m: 1}", AnsiEscape, r#"{"a": 1}"#),
    ];
    for (marked, kind, mended) in cases {
        check(marked, &[kind], Some(mended));
    }
}

#[test]
fn what_only_a_guess_would_mend_has_no_fix() {
    let words = "tru tr Fals nul flase nil NONE NA $null <value> ${HOME} ??? TODO true|false";
    let values = words.split(' ').chain([
        r#""""hi""""#,
        "'''\nsay 'hi', \"b\": 1\n'''",
        r#""""say "hi"""""#,
        r#""foo" + "bar""#,
        "'foo' +\n 'bar'+'baz'",
        r#""foo" + str(n) + "bar""#,
        r#""foo" + name"#,
        r#"name + "bar""#,
    ]);
    for value in values {
        for marked in [format!(r#"{{"a": ⟨{value}, "b": "c"}}"#), format!("[1, ⟨{value}]")] {
            check(&marked, &[Kind::Syntax], Some(&marked.replace('⟨', "")));
        }
    }
    check(r#"["a", ⟨nil, "b"]"#, &[Kind::Syntax], Some(r#"["a", nil, "b"]"#));
    check("[⟨1,000, ⟨0,05]", &[Kind::BadNumber; 2], Some("[1,000, 0,05]"));
}

#[test]
fn scanning_recovers_after_each_fault() {
    use Kind::*;
    check(
        r#"{"a": ⟨True, ⟨/* c */ "b": [1⟨,], "c": 2⟨,}"#,
        &[PythonLiteral, Comment, TrailingComma, TrailingComma],
        None,
    );
    check(r#"{"a": ⟨date(2024, 1), "b": "x" ⟨(sic), "c": ⟨}"#, &[Syntax, Syntax, Syntax], None);
}

#[test]
fn a_value_that_closed_too_early_goes_on_over_any_number_of_items() {
    for count in [1, 4, 5, 500] {
        let items = r#", {"i": 1}"#.repeat(count);
        let text = format!(r#"{{"items": [{{"i": 0}}]}}{items}]}}"#);
        assert_eq!(reading(text.as_bytes()).span.end, text.len(), "{count}");
        assert_eq!(reading(format!("{{}}{items}").as_bytes()).fault_count, 0, "{count}");
    }
    for width in 1..20 {
        let row = format!("[{}],\n", "1".repeat(width)).repeat(4000);
        assert_eq!(reading(row.as_bytes()).fault_count, 0, "{width}");
    }
    assert_eq!(reading(b"{}\x0c~~~}").fault_count, 0);
}

#[test]
fn a_valid_string_with_a_curly_quote_and_a_colon_is_no_key() {
    let reading = reading("\"seat“: 8}\"".as_bytes());
    assert_eq!((reading.cut, reading.fault_count), (None, 0));
}

#[test]
fn a_second_attempt_or_prose_ends_the_value() {
    for (text, end, restarted) in [
        (r#"{"sky": "Fl{"sky": "Fluss"}"#, 11, true),
        (r#"{"a": 1, "b{"a": 1, "b": 2}"#, 11, true),
        (r#"{"a": 1, {"a": 1, "b": 2}"#, 9, true),
        (r#"{"a": 1, "b": nu{"a": 1, "b": null}"#, 16, true),
        ("{\"a\": 1\n\nNote: that is all.", 7, false),
        ("{\"a\": [1,\n```", 9, false),
    ] {
        let reading = reading(text.as_bytes());
        assert_eq!(
            (reading.span.end, reading.cut.map(|cut| cut.restarted), reading.fault_count),
            (end, Some(restarted), 0),
            "{text}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn valid_json_reads_as_it_does_strictly(text in document()) {
        let mut tree = Tree::new(&text);
        let reading = read_leaping_from(usize::MAX, &text, 0, 9, &mut tree);
        prop_assert_eq!((reading.cut, reading.faults), (None, vec![]));
        let strict = Tree::parse(&text, Span::new(0, text.len())).unwrap();
        let parts = |tree: &Tree| tree.values().map(|value| (value.kind(), value.span(), value.key_span())).collect::<Vec<_>>();
        prop_assert_eq!(parts(&tree), parts(&strict));
    }

    #[test]
    fn a_cut_at_any_byte_is_a_cut_and_nothing_else(text in document()) {
        for end in 1..text.len() {
            let reading = reading(&text[..end]);
            let is_plain_cut = reading.cut.is_some_and(|cut| !cut.restarted) && reading.faults.is_empty();
            prop_assert!(is_plain_cut, "{}", text[..end].escape_ascii());
        }
    }
}

proptest! {
    #![proptest_config(seeded(6000))]

    #[test]
    fn leaping_over_valid_containers_changes_nothing(text in prop_oneof![any_transcript(), damaged_document()]) {
        let [leaping, stepping] = [0, usize::MAX].map(|from| {
            let mut tree = Tree::new(&text);
            let TolerantScan { span, cut, faults, .. } = read_leaping_from(from, &text, 0, usize::MAX, &mut tree);
            (span, cut, faults, Vec::from_iter(tree.values().map(|value| (value.kind(), value.span(), value.key_span()))))
        });
        prop_assert_eq!(leaping, stepping, "{}", text.escape_ascii());
    }

    #[test]
    fn what_is_invalid_has_a_fault_or_a_cut_within_bounds(text in any_transcript()) {
        let reading = reading(&text);
        let spans = reading.faults.iter().flat_map(|fault| fault.fix.iter().map(|edit| edit.span).chain([fault.span]));
        prop_assert!(spans.chain([reading.span]).all(|span| span.end <= text.len()));
        let clean = reading.cut.is_none() && reading.fault_count == 0;
        prop_assert_eq!(clean, strict::is_valid(reading.span.of(&text)), "{}", text.escape_ascii());
    }
}
