use proptest::prelude::*;

use super::*;
use crate::source::{View, decode};
use crate::testing::{any_transcript, seeded};

fn analyse(text: &[u8]) -> (Decoded, Layout, Findings) {
    let decoded = decode(&View::raw(text.to_vec()));
    let layout = Layout::of(decoded.view.bytes());
    let findings = Findings::of(&decoded, &layout, 1000);
    (decoded, layout, findings)
}

#[test]
fn each_finding_starts_at_its_culprit() {
    use Kind::*;
    // `⟨` stands before each culprit, and `~` for three backticks.
    let cases: &[(&str, &[Kind])] = &[
        (r#"{"a": "one\nnote: A:\ntwo", "b": "groß“ é…", "c": 9007199254740991, "d": {"a": 1}}"#, &[]),
        (r#"{"a": "one ~ run"}"#, &[]),
        ("⟨Sure:\n⟨~json\n{}\n~\n⟨Bye {x}", &[ProseBefore, MarkdownFence, ProseAfter]),
        ("⟨~json\n{\"a\": 1⟨,}\n~", &[MarkdownFence, TrailingComma]),
        ("⟨~json\n{\"a\": \"x\n⟨", &[UnclosedFence, Truncated]),
        ("⟨~json\n[1, 2⟨\n~", &[MarkdownFence, Truncated]),
        (
            "⟨Use ⟨{x}: {\"a\": 1} ⟨in f.⟨{a,{b}} or { or ⟨{c}",
            &[ProseBefore, StrayBrace, ProseAfter, StrayBrace, StrayBrace],
        ),
        ("{\"a\": 1}⟨}\n", &[MismatchedBracket]),
        ("{\n \"a\": \"x⟨\n \"b\": 1\n}", &[UnclosedString]),
        ("{\"a\": \"x⟨\n~json\n⟨{\"a\": 2}\n~", &[Restart, MultipleCandidates]),
        ("⟨~⟨ json\n{}\n~", &[MarkdownFence, MarkdownFence]),
        ("{\"a\": 1}⟨,\n", &[TrailingComma]),
        ("{\"a\": 1},⟨{\"a\": 2}", &[Concatenated]),
        ("⟨<|im_start|>{}⟨<|im_end|>", &[SpecialToken, SpecialToken]),
        ("⟨<think>hm</think>\n{}", &[ThinkBlock]),
        ("⟨<think>hm", &[ThinkBlock]),
        ("⟨<!DOCTYPE html><title>502</title>", &[Html]),
        ("⟨<html><body><pre>[1, 2]⟨</pre></body></html>", &[Html, ProseAfter]),
        ("{⟨&quot;a&quot;: 1}", &[Html]),
        ("{\"a\": 1 ⟨// the count}", &[Comment]),
        ("⟨~json\n{\"a\": [1, ⟨# two 2], \"b\": {}}\n~", &[MarkdownFence, Comment]),
        ("{\"a\": 1, ⟨/* two \"b\": 2}", &[Comment]),
        ("{\"a\": 1, ⟨// as in {\"b\": 2}⟨", &[Comment, Truncated]),
        (r#"{"a": 1, ⟨// x "s": "use } here", "b": "long te⟨"#, &[Comment, Truncated]),
        (r#"{"a": 1, ⟨// x "s": "(0, 5]", "b": 2}"#, &[Comment]),
        ("{\"u\": {\"a\": 1, ⟨// x \"b\": 2},\n \"c\": 3}", &[Comment]),
        ("[{}, ⟨// in (0, 5]\n {}⟨", &[Comment, Truncated]),
        ("[1, ⟨// in (0, 5] and the⟨", &[Comment, Truncated]),
        ("{\n \"a\": 1,\n ⟨// \"x\": 1},\n \"b\": {}⟨", &[Comment, Truncated]),
        ("[1, ⟨// in (0, 5]\n 2,⟨", &[Comment, Truncated]),
        ("{\"a\": [1 ⟨// one]⟨", &[Comment, Truncated]),
        ("{\"a\": 1 ⟨/* } */⟨", &[Comment, Truncated]),
        ("⟨// a.json\n/* b */ {\"a\": 1} ⟨// done", &[Comment, Comment]),
        ("⟨me\": \"a\", \"o\": {\"x\": 1}}", &[MismatchedBracket]),
        (" ⟨I cannot help.", &[NoJson]),
        ("⟨\u{feff}{}⟨\0\0", &[Bom, InvisibleCharacter]),
        ("⟨\x1b[1m{\x1b[0m\"a\": 1}\x1b[0m", &[AnsiEscape]),
        (r#"{"a": 1, "b": 2, ⟨"\u0061": 3}"#, &[DuplicateKey]),
        ("{\"na⟨\u{200b}me\": 1}", &[InvisibleCharacter]),
        ("[⟨-9007199254740993, 9007199254740993.0]", &[UnsafeInteger]),
        (r#"["caf⟨Ã©", "it⟨\u00e2\u20ac\u2122s", "⟨ÐŸÑ€Ð¸"]"#, &[Mojibake, Mojibake, Mojibake]),
        (r#"["C:⟨\temp", "a ⟨\times b", "\\frac"]"#, &[AccidentalEscape, AccidentalEscape]),
    ];
    for (marked, kinds) in cases {
        let marked = marked.replace('~', "```");
        let offsets =
            marked.match_indices('⟨').enumerate().map(|(index, (at, mark))| at - index * mark.len());
        let (_, _, findings) = analyse(marked.replace('⟨', "").as_bytes());
        let found: Vec<_> = findings.list.iter().map(|finding| (finding.kind, finding.span.start)).collect();
        assert_eq!(found, kinds.iter().copied().zip(offsets).collect::<Vec<_>>(), "{marked:?}");
    }
}

#[test]
fn messages_are_plain_phrases_with_no_brackets() {
    for (text, message) in [
        (r#"{"a": [1, "x"#, "the text ends inside the string at /a/1"),
        (r#"{"n": 12"#, "the text ends at `12`, which may not be the whole value of /n"),
        (r#"{"n":"#, "the text ends at the key `\"n\"`, before its value"),
        (r#"{"n": [[1],"#, "the text ends before its 2 closing brackets"),
        ("[\"a\nb\nc\"]", "a line break inside a string is not escaped, the first of 2"),
        ("[\"a\u{8}\"]", "U+0008 BACKSPACE inside a string is not escaped"),
    ] {
        assert_eq!(analyse(text.as_bytes()).2.list[0].message, message);
    }
}

#[test]
fn a_document_too_large_to_weigh_keeps_its_doubts() {
    let padding = "x".repeat(crate::json::readings::Readings::WEIGHED);
    for (member, is_in_doubt) in [("[1 200]", true), (r#""a " b""#, true), ("[1,]", false)] {
        let findings = analyse(format!(r#"{{"pad": "{padding}", "m": {member}}}"#).as_bytes()).2.list;
        assert_eq!(findings[0].message.contains("several readings"), is_in_doubt, "{member}");
    }
}

#[test]
fn the_lead_is_the_payloads_fault_then_the_last_stray_brace() {
    for (text, lead) in [("Sure:\n```json\n[1,]\n```", ","), ("{\"a\": 1} see {b} and {c}", "{c}")] {
        let (_, layout, findings) = analyse(text.as_bytes());
        let index = most_telling(&findings.list, layout.payload().map(|payload| payload.span)).unwrap();
        assert_eq!(findings.list[index].span.of(text.as_bytes()), lead.as_bytes());
    }
}

proptest! {
    #![proptest_config(seeded(6000))]

    #[test]
    fn whatever_is_not_valid_has_a_finding_within_bounds(bytes in any_transcript()) {
        let (decoded, _, findings) = analyse(&bytes);
        prop_assert!(crate::json::strict::is_valid(&bytes) || !findings.list.is_empty(), "{}", bytes.escape_ascii());
        for finding in &findings.list {
            prop_assert!(decoded.view.to_raw(finding.span).end.0 <= bytes.len());
            prop_assert!(!finding.message.chars().any(char::is_control), "{}", finding.message);
        }
    }
}
