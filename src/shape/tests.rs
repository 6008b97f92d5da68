use proptest::prelude::*;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::*;
use crate::json::strict;
use crate::testing::{any_transcript, document, seeded};

fn layout(text: impl AsRef<[u8]>) -> Layout {
    Layout::of(&Bytes::copy_from_slice(text.as_ref()))
}

#[test]
fn the_payload_is_what_the_writer_meant() {
    use Shape::*;
    // `⟨` and `⟩` enclose the payload, and `~` stands for three backticks.
    let cases = [
        (" \n", Empty, 0),
        ("I cannot do that [1].", NoJson, 0),
        ("Use {name} or f.{x,y}; see row[\"id\"].", NoJson, 0),
        ("<html><script>var a = {\"b\": 1}</script>", NoJson, 0),
        ("<think>{\"a\": 1}", NoJson, 0),
        ("~sh\ncurl -d '{\"a\": 1}'\n~", NoJson, 0),
        ("dict\": \"reject\",\n \"checks\": [\n {\"ok\": true}\n ]\n}\n", NoJson, 0),
        ("ice\"], \"o\": {\"x\": 1}}", NoJson, 0),
        ("~json\nlse, \"o\": {\"x\": 1}}\n~", NoJson, 0),
        ("[1, 2], \"o\": {\"x\": 1}}", NoJson, 0),
        ("Sure: ⟨{\"x\": 1}⟩}", BareInProse, 0),
        ("a text.\n\", \"n\": 9, \"related\": [] }", NoJson, 0),
        ("1, [2]]", NoJson, 0),
        ("name: \"x\", tags: [\"a\",\"b\"]}", NoJson, 0),
        ("cfg: {\"a\": 1}, n: 2}", NoJson, 0),
        ("name: x\ntags: [\"a\", \"b\"]\nage: 3", NoJson, 0),
        ("name = 'x'\nports = [80, 443]\nhosts = [\"a\"]", NoJson, 0),
        ("search(query=\"x\", filters={\"a\": 1})", NoJson, 0),
        ("~json\n{\"a\": 1}\n~\n, \"b\": 2}", NoJson, 0),
        ("I could not fill in `{\"name\": \"string\"}` because the file is empty.", NoJson, 0),
        ("Sorry, I can't. The function returns {} when empty.", NoJson, 0),
        ("It is ⟨{\"a\": 1}⟩ and not {\"a\": 2}.", BareInProse, 1),
        ("Answer: `⟨{\"a\": 1}⟩`", BareInProse, 0),
        ("Done: ⟨{\"ok\": true}⟩ See a.{c,h}.", BareInProse, 0),
        ("Action: search\nInput: ⟨{\"q\": 1}⟩\nObservation: none", BareInProse, 0),
        ("callback(⟨{\"a\": 1}⟩);", BareInProse, 0),
        ("⟨{\"a\": 1}, c: 2}⟩", Raw, 0),
        ("⟨{\"a\": 1}⟩\nConfidence: 9", BareInProse, 0),
        ("⟨{\"code\": \"f(\"}\") }\", \"ok\": false}⟩", Raw, 0),
        ("⟨[1, 2], 3]⟩", Raw, 0),
        ("~json\n⟨{\n \"a\": {\"id\": 1}}\n \"b\": 5\n}⟩\n~", Fenced, 0),
        ("It holds `[{}]` or `f({\"a\": 1})`.\n~json\n⟨{\"a\": 2}⟩\n~", FencedInProse, 0),
        ("It prints:\n~\n\"hi\"\n~\nSo:\n~json\n⟨{\"a\": 2}⟩\n~", FencedInProse, 0),
        ("~json\n⟨[1, 2]⟩\n~\nAgain:\n~json\n[1,2]\n~", FencedInProse, 0),
        ("⟨{\"a\": 1}⟩\n{\"a\": 1}", Raw, 1),
        ("⟨{\"a\": 1}⟩, as you asked :]", BareInProse, 0),
        ("⟨[1]⟩,[2]", Raw, 1),
        ("⟨{\"js\": \"log(\"}\"); f([1], [2]);\"}⟩", Raw, 0),
        ("⟨[[\"a\"],]⟩\nDone.", BareInProse, 0),
        ("⟨42⟩\n", Raw, 0),
        ("\u{feff}⟨[1]⟩", Raw, 0),
        ("⟨{mode: quiet}⟩", Raw, 0),
        ("⟨[NaN]⟩", Raw, 0),
        ("⟨{⟩", Raw, 0),
        ("⟨\"a\": 1}⟩", Raw, 0),
        ("⟨{\"a\": 1}, \"b\": 2}⟩", Raw, 0),
        ("⟨{\"a\": 1}⟩}", Raw, 0),
        ("⟨{\"a\": \"~json\\n{}\\n~\"}⟩", Raw, 0),
        ("\x1b[1m⟨{\x1b[0m\"a\": 1}⟩\x1b[0m", Raw, 0),
        ("⟨{\"a\": 1}⟩{\"a\": 2}\n{\"a\": 3}", Raw, 2),
        ("⟨[1, 2]⟩\n{\"b\": 2}", Raw, 1),
        ("⟨{\"a\": \"Fl⟩{\"a\": \"Fluss\"}", Raw, 1),
        ("~json\r\n⟨{}⟩\r\n~\r\n", Fenced, 0),
        ("~json ⟨{\"a\": 1}⟩~", Fenced, 0),
        ("~json⟨{\"a\": 1}⟩\n~", Fenced, 0),
        ("~\n⟨{\"a\": 1}⟩~", Fenced, 0),
        ("~json\n⟨{\"a\": \"x\n~sh\nls\n~\n\"}⟩\n~", Fenced, 0),
        ("~json\n⟨{\"a\": \"cut⟩\n~", Fenced, 0),
        ("~json\n// reply.json\n⟨{\"a\": 1}⟩\n~", Fenced, 0),
        ("~python\n⟨{'a': True}⟩\n~", Fenced, 0),
        ("    ~json\n    ⟨{\"a\": 1}⟩\n    ~", Fenced, 0),
        ("Here: ~json\n⟨{\"a\": 1}⟩\n~\nDone {x}.", FencedInProse, 0),
        ("~sh\nls {a,b}\n~\n~json\n⟨[1]⟩\n~", FencedInProse, 0),
        ("1. Result:\n   ~json\n⟨{\"a\": 1}⟩\n   ~\n", FencedInProse, 0),
        ("Open with {\" like so:\n~json\n⟨{\"a\": 1}⟩\n~", FencedInProse, 0),
        ("~json\n⟨{\"a\": 1}⟩\n~\nOr:\n~json\n{\"a\": 2}\n~", FencedInProse, 1),
        ("<think>\n~json\n{\"a\": 0}\n</think>\n~json\n⟨{\"a\": 1}⟩\n~", FencedInProse, 0),
        ("~json\n⟨{\"a\": 1}⟩\n``", UnclosedFence, 0),
        ("~json\n⟨{\"a\": [1,⟩\n", UnclosedFence, 0),
        ("See [1] and [2, 3]: ⟨{\"a\": 1}⟩ in f.{x,y} or {}", BareInProse, 0),
        ("[motd] 2 updates\n[2026-03-02 10:14] ⟨{\"a\": 1}⟩", BareInProse, 0),
        ("[1] Smith says:\n⟨{\"a\": 1,}⟩", BareInProse, 0),
        ("Draft {\"a\": 0}.</think>⟨{\"a\": 1}⟩", BareInProse, 0),
        ("The primes are ⟨[2, 3, 5]⟩.", BareInProse, 0),
        ("⟨{\"a\": 1⟩\n\nHope this helps.", BareInProse, 0),
        ("Like ⟨{\"x\": 0}⟩, so: {'a': 1}", BareInProse, 1),
    ];
    for (marked, shape, rivals) in cases {
        let marked = marked.replace('~', "```");
        let payload =
            marked.find('⟨').zip(marked.find('⟩')).map(|(start, end)| Span::new(start, end - '⟨'.len_utf8()));
        let layout = layout(marked.replace(['⟨', '⟩'], ""));
        let found = (layout.shape, layout.payload().map(|payload| payload.span), layout.rivals().count());
        assert_eq!(found, (shape, payload, rivals), "{marked:?}");
    }
}

#[test]
fn a_quoted_fence_yields_its_payload_without_the_marks() {
    let layout = layout("> ~~~json\n> {\n>   \"a\": \">\"\n> }\n> ~~~\n");
    assert!(layout.payload().unwrap().valid && layout.fences[0].standard);
    assert_eq!(layout.payload_bytes().unwrap(), "{\n  \"a\": \">\"\n}");
}

#[test]
fn fences_that_end_before_commonmark_says_are_searched_within_the_allowance() {
    let fences = |count: usize| layout("```json\n{\"a\": \"x```\n".repeat(count));
    assert_eq!(fences(20).limits_met(), LimitsMet::default());
    let many = fences(4000);
    assert_eq!(many.limits_met(), Limit::Brackets.when(true));
    assert!(many.fences.len() < 200, "{}", many.fences.len());
}

fn markdown() -> impl Strategy<Value = String> {
    const PREFIXES: &[&str] = &["", "", "", " ", "  ", "   ", "> ", ">", "- ", "1. ", "2. ", "> - ", "- > "];
    const LINES: &[&str] = &["```", "```", "````", "~~~", "``` a b", "~~~sh", "words", "", "# title", "***"];
    let line = (prop::sample::select(PREFIXES), prop::sample::select(LINES));
    prop::collection::vec(line.prop_map(|(prefix, rest)| format!("{prefix}{rest}\n")), 0..9)
        .prop_map(|lines| lines.concat())
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn standard_fences_are_commonmarks(text in markdown()) {
        let fenced = |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
        let referee: Vec<usize> = Parser::new(&text).into_offset_iter().filter(|(event, _)| fenced(event)).map(|(_, range)| range.start).collect();
        let ours: Vec<usize> = layout(&text).fences.iter().filter(|fence| fence.standard).map(|fence| fence.span.start).collect();
        prop_assert_eq!(ours, referee);
    }

    #[test]
    fn spans_are_ordered_and_validity_is_the_scanners(text in any_transcript()) {
        let layout = layout(&text);
        let mut last_end = 0;
        for candidate in &layout.candidates {
            prop_assert!(last_end <= candidate.span.start && candidate.span.end <= text.len(), "{}", text.escape_ascii());
            prop_assert_eq!(candidate.valid, strict::is_valid(candidate.span.of(layout.json_text())), "{}", text.escape_ascii());
            last_end = candidate.span.end;
        }
        prop_assert!(layout.fences.iter().all(|fence| fence.span.covers(fence.body) && fence.span.end <= text.len()));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_document_is_found_bare_or_fenced(json in document()) {
        for (before, after, shape) in [("", "\n", Shape::Raw), ("Sure:\n```json\n", "\n```\nSee {a,b} [1].", Shape::FencedInProse), ("Sure:\n", "\nSee f.{a,b}", Shape::BareInProse)] {
            let layout = layout([before.as_bytes(), &json, after.as_bytes()].concat());
            prop_assert_eq!((layout.shape, layout.payload_bytes()), (shape, Some(json.clone().into())));
        }
    }
}

#[test]
fn a_long_document_with_a_late_fault_is_one_payload() {
    let item = format!("{{\"a\": \"{}\", \"b\": [1]}},", "x".repeat(200));
    let text = format!("[{0}{{\"a\": \"x \"y\" z\"}},{0}{{}}]", item.repeat(400));
    let layout = Layout::of(&format!("{text}\nDone.").into());
    assert_eq!(
        layout.payload().map(|payload| (payload.span, payload.valid)),
        Some((Span::new(0, text.len()), false))
    );
}
