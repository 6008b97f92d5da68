//! Given one consumer and one contract, the commands agree.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{called, exchanges, lines, response, result, run, said, tool};

fn message() -> impl Strategy<Value = Value> {
    let text = prop_oneof![
        6 => Just("{\"n\": 1}"),
        4 => select(vec![
            "{\"n\": \"1\"}",
            "{\"n\": 1,}",
            "{\"n\": NaN}",
            "{\"n\": 1",
            "[1, 2]",
            "```json\n{\"n\": 1}\n```",
            "```json\n{\"n\": 1}\n```\nSee [1].",
            "Done: {\"n\": 1} in f.{a,b}",
            "No.",
        ]),
    ];
    (0..6, text).prop_map(|(kind, text)| match kind {
        0 => said("user", text),
        1 => result("f", text),
        2 | 3 => called("f", text),
        _ => said("assistant", text),
    })
}

/// The same messages as a reply alone, a list of responses, a request, a log of messages or of exchanges.
fn file() -> impl Strategy<Value = String> {
    (prop::collection::vec(message(), 0..4), message(), 0..5).prop_map(|(earlier, last, form)| {
        let text = last["content"].as_str().unwrap_or("{}").to_owned();
        let messages =
            [vec![said("user", "Go")], earlier, vec![called("f", "{\"n\": 2}"), said("assistant", &text)]]
                .concat();
        let replies = messages.iter().filter(|message| message["role"] == "assistant");
        match form {
            0 => text,
            1 => lines(replies.map(|reply| response(reply, "stop"))),
            2 => json!({"messages": messages, "tools": [tool("f")]}).to_string(),
            3 => lines(messages),
            _ => exchanges(&messages, &json!({"tools": [tool("f")]})),
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_command_gives_one_verdict(
        text in file(),
        consumer in select(vec!["strict", "python", "outer-fence+node", "fence-or-braces+python", "anchored+go", "instructor", "langchain"]),
        contract in select(vec!["", " --keys n:int"]),
    ) {
        let flags = format!("--consumer {consumer}{contract}");
        let inspected = run(&format!("inspect --json {flags}"), &[&text]);
        for command in ["check --unwrap", "survey"] {
            prop_assert_eq!(run(&format!("{command} {flags}"), &[&text]).code, inspected.code, "{}", command);
        }
        // Lint asks for more than a consumer does, and never for less.
        let linted = run(&format!("lint --unwrap {flags}"), &[&text]);
        prop_assert!(linted.code >= inspected.code);
        let compared = run(&format!("compare --json {flags}"), &[&text, &format!("{text}\n")]).json();
        prop_assert_eq!(&compared["a"]["parts"], &inspected.json()["parts"]);
    }
}

#[test]
fn a_call_in_text_keeps_its_result_where_a_surveys_block_ends() {
    let call = crate::said("assistant", "<tool_call>{\"name\": \"f\", \"arguments\": {}}</tool_call>");
    // The results are the long lines, so every block would end just after a call.
    let result = crate::said("user", &format!("<tool_response>{}</tool_response>", "x".repeat(40_000)));
    let turns = std::iter::repeat_n([call, result], 30).flatten();
    let log = crate::lines(
        [crate::said("user", "Go.")].into_iter().chain(turns).chain([crate::said("assistant", "{\"a\": 1}")]),
    );
    assert_eq!((crate::run("inspect", &[&log]).code, crate::run("survey", &[&log]).code), (0, 0));
}
