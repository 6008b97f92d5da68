use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::report::{FilePair, OpenOptions, Settings};
use crate::source::Source;
use crate::testing::seeded;

fn sides(texts: &[&[u8]], consumer: &str) -> Vec<Arc<Inspection>> {
    let settings = Settings { consumer: consumer.parse().ok(), ..Settings::default() };
    let sources = texts.iter().map(|text| Source::new("private.txt", text.to_vec())).collect();
    match <[_; 2]>::try_from(OpenOptions::default().open_reports(sources, &settings).unwrap()) {
        Ok(files) => FilePair::new(files).pair.sides.to_vec(),
        Err(files) => vec![Arc::clone(files[0].inspection())],
    }
}

fn shared(texts: &[&[u8]], consumer: &str) -> Share {
    Share::of(&sides(texts, consumer), &Cancel::default()).unwrap()
}

fn text(share: &Share, side: usize) -> String {
    String::from_utf8_lossy(&share.texts[side].bytes).into_owned()
}

fn kept(share: &Share) -> Vec<String> {
    share.kept.iter().map(|word| String::from_utf8_lossy(word).into_owned()).collect()
}

fn long_reply() -> String {
    let order = |number: usize| {
        let note = if number == 171 { "a BAD parcel" } else { "leave it at the door, Müller said" };
        json!({"id": 48_000 + number, "customer": format!("Customer {number}"), "items": [{"sku": "K-20"}], "note": note})
    };
    json!({"orders": Vec::from_iter((0..300).map(order))}).to_string().replace("BAD", "\"glass\"")
}

#[test]
fn a_long_reply_with_one_bad_quote_becomes_a_few_bytes() {
    assert!(long_reply().len() > 30_000);
    for consumer in ["", "node", "jq", "go", "pydantic", "smolagents"] {
        let share = shared(&[long_reply().as_bytes()], consumer);
        assert!(share.texts[0].bytes.len() < 20, "{consumer}: {}", text(&share, 0));
        assert_eq!(share.texts[0].fault.as_ref().unwrap().kind, "unescaped-quote");
        assert_eq!((share.kept.len(), share.limits.len()), (0, 0), "{consumer}");
    }
}

#[test]
fn a_word_stays_only_as_far_as_the_fault_needs_it() {
    for (reply, kind, stays) in [
        (&br#"{"paid": True, "by": "Ann"}"#[..], "python-literal", &["True"][..]),
        (br#"{"zip": 04177}"#, "bad-number", &["0"]),
        (br#"{"home": "C:\Users\ann"}"#, "invalid-escape", &[]),
        (br#"{"mood": "\ud83d glad"}"#, "lone-surrogate", &[]),
        (b"{\"name\": \"Zo\xeb\"}", "invalid-utf8", &[]),
        ("{\"名前\": \"山田\"，\"年齢\": 41}".as_bytes(), "lookalike-character", &["，"]),
        ("\u{feff}{\"имя\": \"Анна 🎂\"}".as_bytes(), "bom", &["\u{feff}"]),
    ] {
        let share = shared(&[reply], "");
        assert_eq!(share.texts[0].fault.as_ref().unwrap().kind, kind);
        assert_eq!(kept(&share), stays, "{}", text(&share, 0));
    }
}

#[test]
fn the_parsers_complaint_stays_the_same() {
    for (reply, start) in [
        (r#"{"name": "Ann", "town": "Ber"#, "Unterminated string"),
        (r#"{"name": "Ann", "town""#, "Expecting ':' delimiter"),
        (r#"{"name": "Ann", "town": "Bern""#, "Expecting ',' delimiter"),
    ] {
        let share = shared(&[reply.as_bytes()], "python");
        assert!(
            share.texts[0].fault.as_ref().unwrap().message.as_ref().unwrap().starts_with(start),
            "{reply}"
        );
    }
}

#[test]
fn a_wrapper_stays_only_where_it_is_a_part_of_the_cause() {
    let response = |content: &str, reason: &str| {
        let choice = json!({"message": {"role": "assistant", "content": content}, "finish_reason": reason});
        json!({"id": "chatcmpl-77", "model": "acme-tuned", "choices": [choice]}).to_string()
    };
    assert_eq!(text(&shared(&[response(r#"["Ann",]"#, "stop").as_bytes()], ""), 0), r#"["",]"#);
    let cut = shared(&[response(r#"{"name": "An"#, "length").as_bytes()], "");
    assert_eq!(kept(&cut), ["choices", "message", "content", "finish_reason", "length"]);
    assert!(cut.texts[0].fault.as_ref().unwrap().description.contains("token limit"));

    let event = |content: &str, reason: Option<&str>| {
        format!(
            "data: {}\n\n",
            json!({"id": "c-7", "choices": [{"delta": {"content": content}, "finish_reason": reason}]})
        )
    };
    let events = ["{\"", "name", "\":", "\"Ann\""].map(|piece| event(piece, None)).concat()
        + &event("", Some("length"));
    let stream = text(&shared(&[events.as_bytes()], ""), 0);
    assert!(stream.len() < 130 && stream.contains("length") && !stream.contains("Ann"), "{stream}");
    for event in stream.split_terminator("\n\n") {
        assert!(crate::json::strict::is_valid(event.strip_prefix("data: ").unwrap().as_bytes()), "{stream}");
    }

    // Words in base64 cannot be seen, so a wrapper that holds them is not passed on.
    let body = data_encoding::BASE64.encode(response(r#"{"name": "An"#, "length").as_bytes());
    let content = json!({"mimeType": "application/json", "encoding": "base64", "text": body});
    let entry = json!({"request": {"method": "POST", "url": "/v1/chat/completions"}, "response": {"status": 200, "content": content}});
    let packed = shared(&[json!({"log": {"entries": [entry]}}).to_string().as_bytes()], "");
    assert!(packed.kept.is_empty() && packed.limits[0].contains("wrapper could not be kept"), "{packed:?}");
}

#[test]
fn an_encoding_stays() {
    let utf16: Vec<u8> = "\u{feff}{\"name\": \"Ann\"}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(&shared(&[&utf16], "").texts[0].bytes[..], b"\xff\xfe{\0}\0");
}

#[test]
fn a_pair_keeps_its_chain_and_loses_its_words() {
    let reply = r#"{"name": "山田", "town": "Bern", "age": 41}"#;
    for (other, step) in [
        (reply.replace("山田", r"\u5c71\u7530"), "ascii-escape"),
        (format!("Welcome to db7.acme.example\n{reply}"), "banner"),
        (reply[..31].to_owned(), "truncate"),
    ] {
        let share = shared(&[reply.as_bytes(), other.as_bytes()], "");
        let chain = share.chain.as_ref().unwrap();
        assert_eq!(Vec::from_iter(chain.steps.iter().map(|step| step.name())), [step]);
        assert_eq!(chain.after(1, &share.texts[0].bytes), share.texts[1].bytes);
        let all = crate::print::share::markdown(&share);
        for word in ["山", "田", "5c71", "7530", "Bern", "acme", "db7", "private"] {
            assert!(!all.contains(word), "{word} in {all}");
        }
    }
    let lines = shared(&[b"{\n\"name\": \"Ann\"\n}\n", b"{\r\n\"name\": \"Ann\"\r\n}\r\n"], "");
    assert_eq!(text(&lines, 0).replace('\n', "\r\n"), text(&lines, 1));
    let same = shared(&[b"[7,]", b"[7,]"], "");
    assert!(same.texts.len() == 1 && same.limits[0].contains("only the one that fails"));
    let retyped = shared(&[reply.as_bytes(), reply.replace("41", "\"41\"").as_bytes()], "");
    assert_eq!([text(&retyped, 0), text(&retyped, 1)], [r#"{"x":1}"#, r#"{"x":"1"}"#]);
}

#[test]
fn what_holds_no_whole_reply_is_refused() {
    let recording = "interactions:\n- request:\n    method: POST\n  response:\n    body: Ann\n";
    for text in [recording, "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)\n"] {
        let share = Share::of(&sides(&[text.as_bytes()], ""), &Cancel::default());
        assert!(matches!(share, Err(NotShared::Cannot(_))), "{share:?}");
    }
}

#[test]
fn a_bound_is_said_and_lets_no_word_through() {
    let sides = sides(&[long_reply().as_bytes()], "");
    let share = Share::within(&sides, [0, TRIALS], &Cancel::default()).unwrap();
    assert!(share.limits[0].starts_with("Cutting stopped"));
    assert_eq!(kept(&share), [""; 0]);
    assert!(matches!(Share::within(&sides, [0, 0], &Cancel::default()), Err(NotShared::Cannot(_))));
}

const FAULTS: [&str; 16] = [
    "\"", ",", "'", "\n", "\\", "}", "]", ":", "“", "\u{a0}", "```", " // ", "0", "Ã©", "<think>", "\\ud83d",
];

fn word() -> impl Strategy<Value = String> {
    prop_oneof![
        "[a-z]{3,8}",
        "[A-Z][a-z]{2,6}",
        "[1-9][0-9]{2,9}",
        "[а-я]{3,6}",
        "[一-龥]{2,4}",
        "[ء-غ]{3,5}",
        "[क-ह]{3,4}"
    ]
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn no_word_of_the_input_survives_unlisted(
        words in prop::collection::vec(word(), 7),
        (fault, place, is_cut) in (prop::sample::select(&FAULTS[..]), any::<prop::sample::Index>(), prop::bool::weighted(0.2)),
        consumer in prop::sample::select(Vec::from_iter(Consumer::matrix())),
        form in 0..5,
    ) {
        let [a, b, c, d, e, f, g] = &words[..] else { unreachable!() };
        let whole = json!({a: format!("{b} {c}"), d: [{e: f}, 90_210]}).to_string();
        let (head, tail) = whole.split_at(whole.floor_char_boundary(place.index(whole.len())));
        let broken = if is_cut { head.to_owned() } else { format!("{head}{fault}{tail}") };
        let texts = match form {
            0 => vec![format!("{g}:\n```json\n{broken}\n```")],
            1 => vec![json!({"id": g, "choices": [{"message": {"content": broken}, "finish_reason": "length"}]}).to_string()],
            2 => vec![whole.clone(), broken],
            _ => vec![broken],
        };
        let originals = sides(&Vec::from_iter(texts.iter().map(String::as_bytes)), &consumer.to_string());
        let share = match Share::of(&originals, &Cancel::default()) {
            Err(NotShared::Passes(_)) => {
                prop_assert!(originals[0].passes());
                return Ok(());
            }
            share => share.unwrap(),
        };
        let words_of = |text: &str| -> Vec<String> {
            text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
        };
        let (given, listed) = (words_of(&texts.join(" ")), kept(&share).join(" "));
        for (index, original) in originals.iter().enumerate().take(share.texts.len()) {
            let result = text(&share, index);
            for word in words_of(&result) {
                prop_assert!(!given.contains(&word) || words_of(&listed).contains(&word), "{word} in {result}");
            }
            let again = sides(&[&share.texts[index].bytes], &consumer.to_string());
            prop_assert_eq!(again[0].verdict().accepted, original.verdict().accepted);
        }
        // No fault needs one of these words, so none is left, even listed.
        let report = crate::print::share::markdown(&share);
        let own = words_of(&report);
        prop_assert!(words.iter().all(|word| !own.contains(word)) && !report.contains("90210"), "{report}");
    }
}
