//! A different reply must never be explained away.

use proptest::prelude::*;

use super::chains::{hosts, passed_through, reply};
use super::{explained, names};
use crate::testing::{any_transcript, seeded, value};

#[test]
fn noise_never_stands_in_for_a_payload() {
    let pairs = [
        ("{\"ok\": true}\n", "{\"ok\": false}\n{\"ok\": true}\n"),
        ("{\"ok\": true}\n", "Last login: today {\"ok\": false}\n{\"ok\": true}\n"),
        ("{\"ok\": true}\n", "{\"was\":\n{\"ok\": true}\n}\n"),
        ("[1, 2]\n", "[0,\n[1, 2]\n]\n"),
        ("true\n", "false\ntrue\n"),
        ("{\"ok\": true}", "<think>{\"ok\": true}</think>{\"ok\": false}"),
        ("Sure, here it is:\n{\"ok\": true}\n", "I am not sure at all.\n{\"ok\": true}\n"),
        ("{\"ok\": true}", "***"),
        ("{\"ok\": true, \"n\": 1}", "{***}"),
        ("{\"ok\": true, \"n\": 1}", "{\"ok\": ***}"),
        ("{\"ok\": true}", ""),
        ("{\"ok\": true}", "{\""),
        ("```json\n{\"ok\": true}\n```", "```json\n"),
        ("12345678901", "1234567"),
        ("2", "12"),
        ("safe\n", "not safe\n"),
        ("{\"city\": \"青岛\"}", "{\"city\": \"\"}"),
        ("{\"city\": \"青岛\"}", "{\"city\": \"\u{fffd}\"}"),
        ("{\"note\": \"go now\"}", "{\"note\": \"go\"}"),
        ("{\"n\": 9007199254740993}", "{\"n\": 9007199254740994}"),
        ("I cannot help with that.", "Last login: today\n"),
    ];
    for (a, b) in pairs {
        let found = explained(a.as_bytes(), b.as_bytes()).filter(|found| found.verified);
        assert_eq!(found.as_ref().map(names), None, "{a:?} {b:?}");
    }
}

#[test]
fn a_chain_that_explains_next_to_nothing_is_not_offered() {
    let pairs = [
        ("{\"verdict\": \"approve\"}", "{\"verdict\": \"reject\"}"),
        ("{\"verdict\": \"approve\"}\n", "I am sorry, but I cannot review this change."),
        ("```json\n{\"rows\": [10, 20, 30]}\n```", "{\n  \"error\": \"quota exceeded\"\n}\n"),
    ];
    for (a, b) in pairs {
        assert_eq!(explained(a.as_bytes(), b.as_bytes()).as_ref().map(names), None, "{a:?} {b:?}");
    }
}

#[test]
fn a_secret_is_not_repeated_in_the_report() {
    let found = explained(br#"{"key": "hunter2"}"#, br#"{"key": "***"}"#).unwrap();
    assert!(found.verified && !serde_json::to_string(&found).unwrap().contains("hunter2"));
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn another_value_is_never_verified(data in value(), frame in 0..3_usize, hosts in hosts(), other in "[a-z0-9 é]{0,9}") {
        let original = reply("approve", &data, frame);
        let result = passed_through(&hosts, &reply(&other, &data, frame));
        let found = explained(original.as_bytes(), &result).filter(|found| found.verified);
        prop_assert_eq!(found.as_ref().map(names), None);
    }

    #[test]
    fn any_pair_ends_with_its_residue_in_bounds(a in any_transcript(), b in any_transcript(), hosts in hosts()) {
        for b in [b, passed_through(&hosts, &String::from_utf8_lossy(&a))] {
            for hunk in explained(&a, &b).iter().flat_map(|found| &found.residue) {
                prop_assert!(hunk.a.end <= a.len() && hunk.b.end <= b.len());
            }
        }
    }
}
