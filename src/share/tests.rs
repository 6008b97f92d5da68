use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::diagnose::{Contract, Formats, Schema};
use crate::print::share::{ShareJson, answer, markdown};
use crate::report::{FilePair, OpenOptions, Settings};
use crate::source::Source;
use crate::testing::seeded;

fn sides(texts: &[&[u8]], consumer: &str) -> Vec<Arc<Inspection>> {
    sides_under(texts, Settings { consumer: consumer.parse().ok(), ..Settings::default() })
}

fn under_contract(text: &str, contract: Contract) -> Vec<Arc<Inspection>> {
    sides_under(&[text.as_bytes()], Settings { contract: Arc::new(contract), ..Settings::default() })
}

fn schema(schema: &serde_json::Value) -> Contract {
    let source = Source::new("schema", schema.to_string().into_bytes());
    Contract { keys: None, schema: Some(Schema::compile(&source, None, Formats::Noted).unwrap()) }
}

fn sides_under(texts: &[&[u8]], settings: Settings) -> Vec<Arc<Inspection>> {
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
        let all = markdown(&share);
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

fn percent_encoded(text: &str) -> String {
    text.bytes()
        .map(
            |byte| {
                if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") }
            },
        )
        .collect()
}

fn ascii_escaped(text: &str) -> String {
    let escape =
        |unit: u16| if unit < 0x80 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") };
    text.encode_utf16().map(escape).collect()
}

fn as_latin1(text: &str) -> String {
    text.bytes().map(char::from).collect()
}

#[test]
fn a_respelled_pair_takes_few_trials_and_keeps_no_words_length() {
    let reply = json!({"name": "山田太郎".repeat(16), "town": "Zürich", "card": 4_111_111_111_111_111_u64})
        .to_string();
    for other in [percent_encoded(&reply), ascii_escaped(&reply), as_latin1(&reply)] {
        let sides = sides(&[reply.as_bytes(), other.as_bytes()], "");
        let share =
            Share::within(&sides, Trials { cutting: 400, replacing: 100 }, &Cancel::default()).unwrap();
        assert!(share.chain.is_some() && share.limits.is_empty() && share.kept.is_empty(), "{share:?}");
        assert!(text(&share, 0).chars().filter(|letter| letter.is_alphanumeric()).count() <= 2, "{share:?}");
    }
}

#[test]
fn a_banner_before_a_respelled_reply_loses_its_words_too() {
    let reply = json!({"name": "山田太郎".repeat(16), "town": "Bern"}).to_string();
    let share =
        shared(&[reply.as_bytes(), format!("Welcome to db7\n{}", ascii_escaped(&reply)).as_bytes()], "");
    assert_eq!(share.chain.as_ref().unwrap().steps.len(), 2);
    assert!(share.limits.is_empty() && text(&share, 0).len() < 16, "{share:?}");
    assert!(["山", "5c71", "Bern", "db7"].iter().all(|word| !markdown(&share).contains(word)), "{share:?}");
    assert!(kept(&share).iter().all(|word| "Welcome to".contains(word)), "{share:?}");
}

#[test]
fn the_message_is_about_the_cause_or_says_that_it_is_not() {
    let reply = b"```json\n{\"sum\": \"\\(p\\)\"}\n```";
    let share = shared(&[reply], "");
    let fault = share.texts[0].fault.as_ref().unwrap();
    assert!(
        fault.kind == "invalid-escape" && fault.message.as_ref().unwrap().contains("backslash"),
        "{share:?}"
    );
    assert!(share.consumer.is_none() && markdown(&share).contains("invalid-escape: `\\"), "{share:?}");
    assert!(
        markdown(&shared(&[reply], "python")).contains("another fault, which is met first: a Markdown fence")
    );
}

#[test]
fn a_fault_in_a_value_does_not_move_into_a_key() {
    for (reply, consumer) in [
        (r#"{"name": "Ann", "town": "Ber"#, "python"),
        ("```json\n{\"name\": \"Ann {of} Ber", "fence-or-braces+python"),
        (r#"{"items": [{"note": "the 27" box was wet", "sum": 3}, {"tags": []}]}"#, "instructor"),
    ] {
        let result = text(&shared(&[reply.as_bytes()], consumer), 0);
        assert!(result.contains(":\"") || result.contains("[\""), "{result}");
    }
}

#[test]
fn a_comment_hides_the_closing_bracket_only_if_it_did() {
    let reply = "{\n \"a\": 1, // first\n \"b\": 2 // second\n}";
    for (reply, hides) in [(reply.to_owned(), false), (reply.replace('\n', " "), true)] {
        let share = shared(&[reply.as_bytes()], "");
        let fault = share.texts[0].fault.as_ref().unwrap();
        assert_eq!((fault.kind, fault.description.contains("closing bracket")), ("comment", hides));
    }
}

#[test]
fn a_changed_number_stays_a_changed_number() {
    let share = shared(&[br#"{"sum": 202.0, "id": "k17"}"#, br#"{"sum": 220.0, "id": "k71"}"#], "");
    let difference = share.difference.as_ref().unwrap().text().to_string();
    assert!(!difference.contains(['"', '“']) && !difference.contains("missing"), "{difference}");
    let unrelated = shared(&[br#"{"name": "Ann", "paid": True}"#, br#"{"town": "Bern"}"#], "");
    assert!(unrelated.limits[0].contains("how else they differ is not kept"));
}

#[test]
fn the_report_names_who_speaks_in_plain_words() {
    let contract = schema(&json!({"properties": {"age": {"type": "integer"}}}));
    let breach = Share::of(&under_contract(r#"{"age": "old"}"#, contract), &Cancel::default()).unwrap();
    assert!(markdown(&breach).contains("Message of the schema"));
    let python = shared(&[b"[7,]"], "fence-or-braces+python");
    assert!(
        answer(&python).text().contains("for Python.") && markdown(&python).contains("Message of Python")
    );
    let error = json!({"error": {"message": "Slow down, Ann", "type": "rate_limit_error"}}).to_string();
    let report = markdown(&shared(&[error.as_bytes()], ""));
    assert!(report.contains("api-error") && !report.contains("Message of"), "{report}");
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
fn the_weighing_of_each_trial_is_counted() {
    let (text, cancel) = (br#"{"a": "x, "b": [1, 2]}"#, Cancel::default());
    let mut case = Case::of(&sides(&[text], ""), &cancel).unwrap();
    assert!(case.reproduce(&case.start.clone(), &cancel).unwrap().is_some());
    assert!(case.weighing_work > 10 * text.len(), "{}", case.weighing_work);
}

#[test]
fn a_bound_is_said_and_lets_no_word_through() {
    let sides = sides(&[long_reply().as_bytes()], "");
    let share = Share::within(&sides, Trials { cutting: 0, ..TRIALS }, &Cancel::default()).unwrap();
    assert!(share.limits[0].starts_with("Cutting stopped"));
    assert_eq!(kept(&share), [""; 0]);
    assert!(matches!(
        Share::within(&sides, Trials { cutting: 0, replacing: 0 }, &Cancel::default()),
        Err(NotShared::Cannot(_))
    ));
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

/// No three of its characters in a row occur in the report's own English, its sizes or its escapes.
fn rare_word() -> impl Strategy<Value = String> {
    prop_oneof!["[gmph]{3,8}", "[GMP][gmph]{2,6}", "[4-6]{4,9}", "[а-я]{3,6}", "[一-龥]{3,4}"]
}

fn runs_of_three(word: &str) -> Vec<String> {
    Vec::from_iter(word.chars()).windows(3).map(String::from_iter).collect()
}

proptest! {
    #![proptest_config(seeded(27))]

    #[test]
    fn no_part_of_a_word_survives_a_contract_an_escape_or_a_chain(words in prop::collection::vec(rare_word(), 6), first in 0..9_usize) {
        let [a, b, c, d, e, host] = &words[..] else { unreachable!() };
        let (a, d) = (format!("{a}m"), format!("{d}g"));
        let whole = json!({&a: format!("{b} {c} я"), &d: [e]}).to_string();
        let pair = |other: String| sides(&[whole.as_bytes(), other.as_bytes()], "");
        let originals = match first {
            0 => under_contract(&whole, schema(&json!({"title": host, "properties": {&a: {"enum": [e, host]}}}))),
            1 => under_contract(&whole, schema(&json!({"required": [format!("{host}p")]}))),
            2 => under_contract(&whole, Contract { keys: Some(format!("{a}:int,{d}:list").parse().unwrap()), schema: None }),
            3 => sides(&[ascii_escaped(&whole).replace(']', ",]").as_bytes()], ""),
            4 => pair(ascii_escaped(&whole)),
            5 => pair(as_latin1(&whole)),
            6 => pair(percent_encoded(&whole)),
            7 => pair(format!("Welcome to {host}\n{whole}")),
            _ => pair(whole.replace(e.as_str(), &format!("{e}{host}"))),
        };
        let share = Share::of(&originals, &Cancel::default()).unwrap();
        let mut json = serde_json::to_value(ShareJson::of(Ok(&share))).unwrap();
        // Those are the texts once more, in digits that could spell a number by chance.
        json["texts"].as_array_mut().unwrap().iter_mut().for_each(|text| text["hex"] = "".into());
        let all = format!("{}{json}", markdown(&share));
        for run in words.iter().flat_map(|word| runs_of_three(word)) {
            for spelling in [ascii_escaped(&run), percent_encoded(&run), as_latin1(&run), run] {
                prop_assert!(!all.contains(&spelling), "{spelling} in {all}");
            }
        }
    }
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
            for run in words.iter().flat_map(|word| runs_of_three(word)) {
                prop_assert!(!result.contains(&run) || listed.contains(&run), "{run} in {result}");
            }
            let again = sides(&[&share.texts[index].bytes], &consumer.to_string());
            prop_assert_eq!(again[0].verdict().accepted, original.verdict().accepted);
        }
        // No fault needs one of these words, so none is left, even listed.
        let report = markdown(&share);
        let own = words_of(&report);
        prop_assert!(words.iter().all(|word| !own.contains(word)) && !report.contains("90210"), "{report}");
    }
}
