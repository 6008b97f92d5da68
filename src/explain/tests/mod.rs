mod chains;
mod honesty;

use std::path::Path;

use super::*;

fn explained(a: &[u8], b: &[u8]) -> Option<Explanation> {
    let [a, b] = [a, b].map(Bytes::copy_from_slice);
    let explanation = explain(&a, &b, [None; 2], &Cancel::default()).unwrap().0?;
    let (original, result) = if explanation.from == Side::A { (a, b) } else { (b, a) };
    assert_eq!(explanation.after(usize::MAX, &original) == result, explanation.verified);
    assert_eq!(explanation.residue.is_empty(), explanation.verified);
    Some(explanation)
}

/// The names of the steps, with `!` after each lossy one.
fn names(explanation: &Explanation) -> String {
    let name = |step: &Step| format!("{}{}", step.name(), if step.is_lossy() { "!" } else { "" });
    explanation.steps.iter().map(name).collect::<Vec<_>>().join(" ")
}

/// The proven chain from `original` to `result`, which must not depend on which comes first.
fn proven(original: &[u8], result: &[u8]) -> String {
    let [forth, back] = [(original, result, Side::A), (result, original, Side::B)].map(|(a, b, from)| {
        match explained(a, b) {
            Some(found) if found.verified && found.from == from => names(&found),
            Some(found) if found.verified => format!("backwards: {}", names(&found)),
            _ => "not proven".into(),
        }
    });
    assert_eq!(forth, back);
    forth
}

#[test]
fn every_shared_pair_is_proven_by_its_steps() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let expected: serde_json::Value =
        serde_json::from_slice(&std::fs::read(cases.join("expected.json")).unwrap()).unwrap();
    for pair in expected["pairs"].as_array().unwrap() {
        let name = pair["name"].as_str().unwrap();
        let [a, b] =
            ["a", "b"].map(|side| std::fs::read(cases.join(format!("pairs/{name}.{side}.txt"))).unwrap());
        let steps: Vec<&str> =
            pair["steps"].as_array().unwrap().iter().map(|step| step.as_str().unwrap()).collect();
        assert_eq!(proven(&a, &b).replace('!', ""), steps.join(" "), "{name}");
    }
}

#[test]
fn each_transform_is_found_in_its_natural_direction() {
    let reply = "{\"to\": \"Café\", \"n\": 1.5}\n";
    let cases: &[(&str, &str, &str)] = &[
        ("Sure:\n```json\n[1, 2]\n```\nDone.", "[1, 2]", "strip-fence"),
        ("```json\n{\"a\":1}\n```", "\n{\"a\":1}\n", "strip-fence"),
        ("```\n{\"a\":1}\n```\n```\n{\"a\":2}\n```\n", "{\"a\":1}\n", "strip-fence!"),
        ("Here is the result: {\"a\": 1}. Enjoy!", "{\"a\": 1}", "strip-prose"),
        ("The verdict follows.\n{\"a\": 1}\n", "{\"a\": 1}\n", "strip-prose"),
        ("<think>{\"a\": 0}?</think>\n\n{\"a\": 1}\n", "{\"a\": 1}\n", "strip-think"),
        ("\n {\"a\": 1} ", "{\"a\": 1}", "trim"),
        ("{\"a\":[],\"b\":[1]}", "{\n\t\"a\": [],\n\t\"b\": [\n\t\t1\n\t]\n}\n", "pretty-print"),
        ("{\"a\":1,\"a\":2.50}", "{\n  \"a\": 2.5\n}\n", "pretty-print!"),
        ("{\"b\":1.0,\"7\":\"\\/\"}", "{\"7\":\"/\",\"b\":1}", "minify"),
        (reply, "{\"to\":\"Café\",\"n\":1.5}\n", "minify"),
        (reply, "{\"n\": 1.5, \"to\": \"Café\"}\n", "sort-keys"),
        (reply, "{\"to\": \"Caf\\u00e9\", \"n\": 1.5}\n", "ascii-escape"),
        ("[9007199254740993]", "[9007199254740992]", "round-numbers!"),
        (reply, reply.trim_end(), "final-newline"),
        (reply, "{\"to\": \"Café\", \"n\": 1.5}\r\n", "line-endings"),
        (reply, "{\"to\": \"CafÃ©\", \"n\": 1.5}\n", "mojibake!"),
        (reply, "{\"to\": \"Caf├⌐\", \"n\": 1.5}\n", "mojibake!"),
        (reply, "{\"to\": \"Caf\\u00c3\\u00a9\", \"n\": 1.5}\n", "mojibake! ascii-escape"),
        (reply, "{\"to\": \"Caf??\", \"n\": 1.5}\n", "lossy-decode!"),
        (reply, "{\"to\": \"Cafe\u{301}\", \"n\": 1.5}\n", "unicode-normalize!"),
        (reply, "\x1b[1m{\"to\": \x1b[32m\"Café\"\x1b[0m, \"n\": 1.5}\n", "ansi-colour"),
        (reply, "\x1b]0;me@web: ~/app\x07{\"to\": \"Café\", \"n\": 1.5}\n", "ansi-colour"),
        (reply, "{\"to\": \"Café\", \"n\": 1.5}\nConnection to web closed.\n", "banner"),
        (reply, "web-1  | {\"to\": \"Café\", \"n\": 1.5}\n", "line-prefix"),
        (reply, "{\"to\": \"[MASKED]\", \"n\": 1.5}\n", "mask!"),
        ("{\n  \"a\": \"x  y\"\n}\n", "{ \"a\": \"x y\" }\n", "collapse-whitespace!"),
        (reply, "{\"to\": \"Café\", \"n\": 1,5}\n", "decimal-comma!"),
        (reply, "{“to”: “Café”, “n”:\u{a0}1.5}\n", "smart-punctuation!"),
        (reply, r#""{\"to\": \"Café\", \"n\": 1.5}\n""#, "json-encode"),
        ("{'cmd': 'a  b'}", "{'cmd': 'a b'}", "collapse-whitespace!"),
        ("{'cmd':  'a b',}", "{'cmd': 'a b',}", "collapse-whitespace"),
        ("{\"poem\": \"one\n  two\"}", "{\"poem\": \"one\ntwo\"}", "collapse-whitespace!"),
        ("{\"up\": 2, \"by\": [1.5, -5]}", "{\"up\": 2.0, \"by\": [1.5, -5.0]}", "integers-to-floats"),
        (reply, "%7B%22to%22%3A+%22Caf%C3%A9%22%2C+%22n%22%3A+1.5%7D%0A", "percent-encode"),
        (reply, "{\"to\": \"Caf%c3%a9\", \"n\": 1.5}\n", "percent-encode!"),
        (
            "{\"lang\": \"C++\", \"q\": \"a%26b c\"}",
            "{\"lang\": \"C  \", \"q\": \"a&b c\"}",
            "percent-decode!",
        ),
        (r#"{"t": "x = \"保存する\""}"#, r#"{"t": "x = \"菫晏ｭ倥☆繧欺""}"#, "mojibake!"),
        (r#"{"city": "青岛市", "n": 1}"#, r#"{"city": "闈掑矝甯?, "n": 1}"#, "mojibake!"),
        ("[\"中文\"]", "[\n  \"涓\u{e15f}枃\"\n]\n", "pretty-print mojibake!"),
        (reply, "{\"to\": \"Caf챕\", \"n\": 1.5}\n", "mojibake!"),
        (reply, "{\"to\": \"Café\", \"", "truncate!"),
        ("{\"a\":\"long enough\"}", "{\r\n  \"a\": \"long", "pretty-print line-endings truncate!"),
        (
            r#"{"choices":[{"message":{"role":"assistant","content":"```json\n{\"a\":1}\n```"},"finish_reason":"stop"}]}"#,
            "{\"a\":1}",
            "unwrap strip-fence",
        ),
    ];
    let found: Vec<String> = cases.iter().map(|(a, b, _)| proven(a.as_bytes(), b.as_bytes())).collect();
    let wrong: Vec<_> = cases.iter().zip(&found).filter(|(case, found)| case.2 != *found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(proven(reply.as_bytes(), b"{\"to\": \"Caf\xe9\", \"n\": 1.5}\n"), "encoding");
    assert_eq!(proven("[\"表示\"]".as_bytes(), b"[\"\x95\x5c\x8e\xa6\"]"), "encoding");
}

#[test]
fn a_gzip_file_is_unwrapped() {
    let text = Bytes::from_static(b"[1]");
    let found = explain(&text, &text, [None, Some(Packing::Gzip)], &Cancel::default()).unwrap().0.unwrap();
    assert_eq!((found.from, found.shell().unwrap()), (Side::B, "gzip -dc".into()));
    assert!(explain(&text, &text, [Some(Packing::Gzip); 2], &Cancel::default()).unwrap().0.is_none());
}

#[test]
fn a_cut_at_a_well_known_size_is_pointed_out() {
    let whole = format!("[{}0]", "\"item\",\n".repeat(20_000));
    let found = explained(whole.as_bytes(), &whole.replace('\n', "\r\n").as_bytes()[..65_536]).unwrap();
    assert_eq!(found.steps[1].detail(), "cut after 65,536 bytes: 64 KiB, the size of a pipe's buffer");
}

#[test]
fn the_residue_is_the_real_difference_in_both_files() {
    let a = "```json\n{\"zone\":\"north\",\"keep\":7,\"job\":\"rotate\"}\n```\n";
    let results = [
        (
            "{\r\n  \"zone\": \"north\",\r\n  \"keep\": 90,\r\n  \"job\": \"rotate\"\r\n}\r\n",
            "strip-fence pretty-print line-endings",
        ),
        ("{\"job\":\"rotate\",\"keep\":90,\"zone\":\"north\"}\n", "strip-fence sort-keys"),
        (
            "{\"zone\":\"north\",\"keep\":\x1b[1m90\x1b[0m,\"job\":\x1b[1m\"rotate\"\x1b[0m}\n",
            "strip-fence ansi-colour",
        ),
    ];
    for (b, steps) in results {
        let found = explained(b.as_bytes(), a.as_bytes()).unwrap();
        let left: Vec<_> =
            found.residue.iter().map(|hunk| (hunk.b.of(a.as_bytes()), hunk.a.of(b.as_bytes()))).collect();
        assert_eq!((names(&found).as_str(), found.from), (steps, Side::B));
        assert_eq!(left, [(&b"7"[..], &b"90"[..])], "{steps}");
    }
}

#[test]
fn a_step_says_what_it_is_in_json() {
    let found = explained(b"[1]", b"[\n  1\n]\n").unwrap();
    let step = &serde_json::to_value(&found).unwrap()["steps"][0];
    assert_eq!(
        (&step["name"], &step["lossy"], &step["shell"]),
        (&"pretty-print".into(), &false.into(), &"jq .".into())
    );
    assert_eq!(step["indent"], 2);
}

#[test]
fn a_bound_is_named_only_where_more_search_could_have_given_a_proof() {
    use crate::source::Limit;
    let original = Bytes::from_static(
        b"{\n  \"name\": \"Zo\xc3\xab Quinn\",\n  \"city\": \"Lowestoft, Suffolk\",\n  \"age\": 41\n}\n",
    );
    let changed = String::from_utf8_lossy(&original).replace('\n', "\r\n").replace('ë', "Ã«");
    let reworded = Bytes::from(changed.replace("41", "57").replace("Quinn", "Adams"));
    let changed = Bytes::from(changed);
    let usual = search::Bounds::of([&original, &changed]);
    let limits = |result: &Bytes, bounds| {
        Vec::from_iter(search::run([&original, result], bounds, &Cancel::default()).unwrap().1.iter())
    };
    assert_eq!(limits(&changed, usual), []);
    assert_eq!(limits(&changed, search::Bounds { steps: 1, ..usual }), [Limit::ChainLength]);
    assert!(limits(&changed, search::Bounds { steps: 1, work: 1, ..usual }).contains(&Limit::ChainWork));
    assert_eq!(limits(&reworded, search::Bounds { steps: 1, work: 1, ..usual }), []);
    assert_eq!(limits(&reworded, search::Bounds { residue: 1, ..usual }), [Limit::Residue]);
}
