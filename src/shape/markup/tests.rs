use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::diagnose::{Findings, most_telling};
use crate::finding::Kind;
use crate::source::{View, decode};
use crate::testing::seeded;

/// Two calls in each spelling, made from the models' chat templates and parsers.
fn samples() -> Vec<Value> {
    let lines = include_str!("../../../tests/cases/tool-calls/spellings.jsonl").lines();
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn layout(text: &str) -> Layout {
    Layout::of(&Bytes::copy_from_slice(text.as_bytes()))
}

fn calls(text: &str) -> Value {
    let markup = Markup::of(&Bytes::copy_from_slice(text.as_bytes()));
    let describe = |call: TextCall| {
        let arguments = call.arguments.map(|json| serde_json::from_str::<Value>(&json).unwrap());
        json!({"name": call.name, "arguments": arguments})
    };
    markup.into_iter().flat_map(|markup| markup.calls).map(describe).collect()
}

fn findings(text: &[u8]) -> (Layout, Findings) {
    let decoded = decode(&View::raw(text.to_vec()));
    let layout = Layout::of(decoded.view.bytes());
    let findings = Findings::of(&decoded, &layout, 100);
    (layout, findings)
}

fn lead(text: &str) -> (Kind, usize) {
    let (layout, all) = findings(text.as_bytes());
    let found = &all.list[most_telling(&all.list, layout.payload().map(|payload| payload.span)).unwrap()];
    (found.kind, found.span.start)
}

#[test]
fn every_spelling_is_read_whole_stripped_and_after_prose() {
    for sample in samples() {
        let text = sample["text"].as_str().unwrap();
        assert_eq!(calls(text), sample["calls"], "{text}");
        let markup = layout(text).markup.unwrap();
        assert_eq!(markup.dialect.name, sample["dialect"], "{text}");
        assert!(markup.flaw.is_none(), "{text}");
        assert_eq!(lead(text).0, Kind::ToolCallMarkup, "{text}");
        assert_eq!(calls(&format!("<think>Hm.</think>\n{text}\n")), sample["calls"], "{text}");
        if !markup.dialect.is_unmarked {
            assert_eq!(calls(&format!("I will look.\n{text}")), sample["calls"], "{text}");
        }
        if let Some(stripped) = sample["stripped"].as_str() {
            assert_eq!(calls(stripped), sample["calls"], "{stripped}");
        }
    }
}

#[test]
fn parallel_calls_are_all_listed() {
    for pair in samples().chunks(2).filter(|pair| pair[0]["dialect"] != "pythonic") {
        let text = format!("{}\n{}", pair[0]["text"].as_str().unwrap(), pair[1]["text"].as_str().unwrap());
        assert_eq!(calls(&text), json!([pair[0]["calls"][0], pair[1]["calls"][0]]), "{text}");
    }
    for text in [
        "[f(n=1), g()]",
        r#"[TOOL_CALLS][{"name": "f", "arguments": {"n": 1}}, {"name": "g", "arguments": "{}"}]"#,
        r#"{"name": "f", "parameters": {"n": 1}}; {"name": "g", "parameters": {}}"#,
        r#"<minimax:tool_call><invoke name="f"><parameter name="n">1</parameter></invoke><invoke name="g"></invoke>"#,
        "<|tool_call_begin|> f:0 <|tool_call_argument_begin|> {\"n\": 1} <|tool_call_end|> functions.g:1{}",
    ] {
        let expected = json!([{"name": "f", "arguments": {"n": 1}}, {"name": "g", "arguments": {}}]);
        assert_eq!(calls(text), expected, "{text}");
    }
}

#[test]
fn a_cut_call_is_truncated_and_has_no_arguments() {
    for sample in samples().iter().step_by(2) {
        let text = sample["text"].as_str().unwrap();
        let first = text.find("sku").unwrap().min(text.find("bins").unwrap());
        for end in (first + 5..text.find("qty").unwrap() + 3).filter(|&end| text.is_char_boundary(end)) {
            let cut = &text[..end];
            assert_eq!(calls(cut), json!([{"name": "check_stock", "arguments": null}]), "{cut}");
            assert_eq!(lead(cut).0, Kind::Truncated, "{cut}");
        }
    }
}

#[test]
fn broken_markup_has_its_culprit() {
    use Kind::*;
    // `⟨` stands before the culprit.
    for (marked, kind) in [
        (r#"<tool_call>{"name": "f", "arguments": {"n": 1⟨,}}</tool_call>"#, TrailingComma),
        (r#"<function=f>{"n": {"m": 1}⟨</function>"#, MismatchedBracket),
        (r#"[TOOL_CALLS]f[ARGS]{}[TOOL_CALLS]g[ARGS]{"n": ⟨True}"#, PythonLiteral),
        (r#"<tool_call>{"name": "f", "arguments": {}}⟨}</tool_call>"#, ToolCallMarkup),
        (r#"<function=f⟨={"n": 1}</function>"#, ToolCallMarkup),
        ("<function=f><parameter=a>1⟨<parameter=b>2</parameter></function>", ToolCallMarkup),
        ("<tool_call>f<arg_key>a</arg_key>⟨1</arg_value></tool_call>", ToolCallMarkup),
        (r#"call:f{a:<|"|>x<|"|>,b:⟨'y'}"#, ToolCallMarkup),
        (r#"[say(text="a "⟨b" c")]"#, ToolCallMarkup),
        ("<tool_call>\n⟨please run it\n</tool_call>", ToolCallMarkup),
    ] {
        assert_eq!(lead(&marked.replace('⟨', "")), (kind, marked.find('⟨').unwrap()), "{marked}");
    }
}

#[test]
fn a_count_that_reached_its_bound_is_a_least_one() {
    let text = "<tool_call>{\"name\": \"f\", \"arguments\": {,}}</tool_call>\n".repeat(100);
    assert!(findings(text.as_bytes()).1.list.iter().any(|found| found.message.contains("at least 64 calls")));
}

#[test]
fn one_parameter_is_never_the_payload() {
    let text = "<function=w>\n<parameter=a>\n```json\n{\"a\": 1}\n</parameter>\n</function>\n<function=v></function>";
    assert!(layout(text).candidates.is_empty());
    assert_eq!(calls(text).as_array().unwrap().len(), 2);
}

#[test]
fn markup_that_is_only_shown_is_no_call() {
    let call = r#"<tool_call>{"name": "f", "arguments": {}}</tool_call>"#;
    for text in [
        &format!("Qwen writes:\n```xml\n{call}\n```\nThat is all."),
        &format!("Qwen writes `{call}` for it."),
        &format!("Qwen writes:\n\n    {call}\n"),
        &format!("<think>{call}</think>No need."),
        &format!("Here: {}", json!({"example": "<function=f>{}</function>"})),
        "Use the <tool_call> tag, and close it with </tool_call>.",
        "The tag is <tool_call>",
        "Action: none is needed.",
        "Your call: functions. The assistant gave an analysis",
        "[see(1)]",
        r#"Use <tool_call> tags. {"a": 1}"#,
        r#"<tool_call> tags. {"a": 1}"#,
        r#"Wrap it in <tool_call> like: {"a": 1}"#,
        r#"here{"a": 1}"#,
        r#"json{"a": 1}"#,
        r#"undefined{"a": 1}"#,
        r#"{"name": "f", "parameters": {"type": "object", "properties": {}}}"#,
        r#"{"name": "run", "parameters": {"rate": 1}, "owner": "me"}"#,
    ] {
        assert!(layout(text).markup.is_none(), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn spliced_markup_keeps_every_span_in_order(picks in prop::collection::vec((0..54usize, 0..200usize, 0..300usize), 1..4)) {
        static SAMPLES: LazyLock<Vec<Value>> = LazyLock::new(samples);
        let piece = |&(index, start, length): &(usize, usize, usize)| {
            Span::sized(start.saturating_sub(120), length).of(SAMPLES[index]["text"].as_str().unwrap().as_bytes())
        };
        let text = picks.iter().flat_map(piece).copied().collect::<Vec<u8>>();
        crate::fuzz::fences(&text);
        for call in findings(&text).0.markup.iter().flat_map(|markup| &markup.calls) {
            prop_assert!(call.arguments.as_ref().is_none_or(|json| crate::json::strict::is_valid(json.as_bytes())));
        }
    }
}

#[test]
fn the_docs_have_every_dialect() {
    use crate::testing::docs::{code, keep_table};
    let row = |dialect: &Dialect| {
        let [vllm, sglang] =
            dialect.parsers.map(|name| if name.is_empty() { "none".into() } else { code(name) });
        [code(dialect.name), dialect.title.into(), vllm, sglang]
    };
    let rows: std::collections::BTreeSet<_> = DIALECTS.iter().map(row).collect();
    keep_table("tool-calls.md", "dialects", rows);
}
