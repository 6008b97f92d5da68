//! Flags, the characters that changed, and what decisions make of a repair.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::Value as Json;

use super::*;
use crate::repair::outline::{Id, NodeKind, Outline};
use crate::testing::{damaged_document, document, seeded, value};

fn outcome(original: &str, repaired: &str, orders: &[&str]) -> Result<Decided, String> {
    let (original, repaired, contract) = (Owned::new(original), Owned::new(repaired), Contract::default());
    let review = review(original.text(), repaired.text(), &contract, None).unwrap();
    let orders = orders.iter().map(|order| order.parse()).collect::<Result<Vec<Order>, _>>()?;
    Ok(Decisions::of_orders(&review, [original.text(), repaired.text()], &orders)?
        .carry_out(&review, &contract))
}

/// The text that would be saved, or why none would.
fn saved(original: &str, repaired: &str, orders: &[&str]) -> String {
    let text = |decided: Decided| decided.obstacle.unwrap_or(String::from_utf8(decided.text.into()).unwrap());
    outcome(original, repaired, orders).map_or_else(|problem| problem, text)
}

const MOVED_OUT: &str = r#"{"a":{"x":1,"y":2},"c":3,}"#;
const MOVED_IN: &str = r#"{"b":2,"m":{"a":1,"z":9}}"#;

#[test]
fn decisions_change_their_values_and_no_other_byte() {
    #[rustfmt::skip]
    let cases: &[(&str, &str, &[&str], &str)] = &[
        (r#"{"a": "d"#, r#"{ "a" : "down",  "b":1e3 }"#, &["/a=original", "/b=repair"], r#"{ "a" : "d",  "b":1e3 }"#),
        (r#"{"a": "d"#, r#"{"a": "down", "b": 1}"#, &[r#"/a="x=y""#, "/b=original"], r#"{"a": "x=y"}"#),
        (r#"{"a": "d"#, r#"{"a": "down", "b": 1}"#, &["/a=drop", "/b=drop"], "{}"),
        (r#"{"a": "d"#, r#"{"a": "down", "b": 1}"#, &["/a=drop", "/b=[1, {}]"], r#"{"b": [1, {}]}"#),
        (r#"{"a=b": 1, "c/~": 2,}"#, r#"{"a=b": 5, "c/~": 6}"#, &["/a=b=original", "/c~1~0=7"], r#"{"a=b": 1, "c/~": 7}"#),
        // Values that are cut, or not JSON as they stand.
        (r#"{"a": 1, "b": tr"#, r#"{"a": 1}"#, &["/b=original"], r#"{"a": 1, "b": true}"#),
        (r#"["caf\u00"#, r#"["café"]"#, &["/0=original"], r#"["caf"]"#),
        ("[1, 2.", "[1, 2.5]", &["/1=original"], "[1, 2]"),
        ("{a: {b: 'it\\'s', c: [None,]}, d: 1}", r#"{"d":1}"#, &["/a=original"], r#"{"a":{"b":"it's","c":[null]},"d":1}"#),
        (r#"{"p": "C:\docs"}"#, r#"{"p": "C:docs"}"#, &["/p=original"], r#"{"p": "C:\\docs"}"#),
        (r#"{"a": , "b": 1}"#, r#"{"a": "", "b": 1}"#, &["/a=2"], r#"{"a": 2, "b": 1}"#),
        (r#"{"a": , "b": 1}"#, r#"{"b": 1}"#, &["/a=2"], r#"{"a": 2, "b": 1}"#),
        // Dropped items return beside their neighbours, whatever their indexes.
        ("[1, 2, 3, 4, 5,]", "[2, 4]", &["=original"], "[1, 2, 3, 4, 5]"),
        ("[1, 2, 3, 4, 5,]", "[2, 4]", &["/0=drop", "/2=30", "/4=original"], "[2, 30, 4, 5]"),
        ("[\n  1,\n  2,\n  3,\n]", "[\n  1,\n  3\n]\n", &["/1=original"], "[\n  1,\n  2,\n  3\n]\n"),
        (r#"["a", "b", true, 7,]"#, r#"["b", true, 8, {}]"#, &["/0=original", "/2=original", "/3=drop"], r#"["a", "b", true, 7]"#),
        (r#"{"a": [1, 2],}"#, r#"{"a": []}"#, &["/a/0=drop", "/a/1=original"], r#"{"a": [2]}"#),
        // Subtrees, whole and in part.
        (r#"{"a": 1,}"#, r#"{"a": 1, "m": {"x": [1], "y": 2}}"#, &["/m=drop"], r#"{"a": 1}"#),
        (r#"{"a": 1,}"#, r#"{"a": 1, "m": {"x": [1], "y": 2}}"#, &["/m/x=drop", "/m=repair"], r#"{"a": 1, "m": {"y": 2}}"#),
        (r#"{"a": 1,}"#, r#"{"a": 1, "m": {"x": [1], "y": 2}}"#, &["/m/x/0=drop", "1.2=original"], r#"{"a": 1}"#),
        (r#"{"m": {"x": 1, "y": 2}, "a": 3,}"#, r#"{"a": 3}"#, &["/m/x=drop", "/m/y=5"], r#"{"m": {"y": 5}, "a": 3}"#),
        (r#"{"a": {"b": 1}, "c": 2,}"#, r#"{"c": 2, "b": 1}"#, &["=original"], r#"{"a": {"b": 1}, "c": 2}"#),
        // A value that moved is decided on its own, unless all around it moved too.
        (MOVED_OUT, r#"{"c":3,"m":{"x":1,"z":5}}"#, &["/a=original", "/m=repair"], r#"{"a":{"x":1,"y":2},"c":3,"m":{"x":1,"z":5}}"#),
        (MOVED_OUT, r#"{"c":3,"m":{"x":1,"z":5}}"#, &["/a=original", "/m=original"], r#"{"a":{"x":1,"y":2},"c":3}"#),
        (MOVED_OUT, r#"{"c":3,"x":1}"#, &[r#"/a={"q":1}"#, "/x=repair"], r#"{"a":{"q":1},"c":3,"x":1}"#),
        (MOVED_OUT, r#"{"c":3,"x":1}"#, &["/a=drop", "/x=repair"], r#"{"c":3,"x":1}"#),
        (MOVED_OUT, r#"{"c":3,"x":1}"#, &["/a=drop", "/x=original"], r#"{"a":{"x":1},"c":3}"#),
        (r#"{"a":1,"b":2,}"#, MOVED_IN, &["/m=drop", "/m/a=original"], r#"{"a":1,"b":2}"#),
        (r#"{"a":1,"b":2,}"#, MOVED_IN, &["/m=original", "/m/a=repair"], r#"{"b":2,"m":{"a":1}}"#),
        (r#"{"a":1,"b":2,}"#, r#"{"m":{"a":1,"b":2}}"#, &["1=original"], r#"{"a":1,"b":2}"#),
        (r#"{"a":{"x":1},"a":{"y":2},}"#, r#"{"a":{"y":2}}"#, &["/a=original"], r#"{"a":{"x":1}}"#),
        (r#"{"t": ["new", "id": 7, "a": NaN}"#, r#"{"t":["new"],"id":7,"a":0}"#, &["reading=1", "/a=null"], r#"{"t":["new"],"id":7,"a":null}"#),
        (r#"{"a": [1, 2],}"#, r#"{"a": {"x": 1, "y": 3}}"#, &["/a=original"], r#"{"a": [1, 2]}"#),
        (r#"{"a": 1, "a": 2}"#, r#"{"a": 2}"#, &["/a=original"], r#"{"a": 1}"#),
        (r#"{"a": 1, "a": 2}"#, r#"{"a": 2}"#, &["/a=repair"], r#"{"a": 2}"#),
        ("[1, 2,]", "Here:\n```json\n[1, 3]\n```\n", &["/1=original"], "[1, 2]\n"),
        (r#"{"t": ["new", "id": 7}"#, r#"{"t":["new"],  "id":7}"#, &["reading=1"], r#"{"t":["new"],  "id":7}"#),
        (r#"{"t": ["new", "id": 7}"#, r#"{"t":["new"],  "id":7}"#, &["reading=2"], r#"{"t":"new",  "id":7}"#),
        (r#"{"z": 00417}"#, r#"{"z": 417}"#, &["/z=4170"], r#"{"z": 4170}"#),
        (r#"{"z": 00417}"#, r#"{"z": 417}"#, &["reading=1"], r#"{"z": "00417"}"#),
        (r#"{"z": 00417}"#, r#"{"z": 417}"#, &["reading=2"], r#"{"z": 417}"#),
        (r#"{"n": 1/2, "m": 3}"#, r#"{"n": "1/2", "m": 3}"#, &["/n=0.5"], r#"{"n": 0.5, "m": 3}"#),
        (r#"{"t": ["new", "id": 7}"#, r#"{"t":["new"],"id":8}"#, &["reading=1", "/id=original"], r#"{"t":["new"],"id":7}"#),
    ];
    for (original, repaired, orders, wanted) in cases {
        assert_eq!(saved(original, repaired, orders), *wanted, "{original} {repaired} {orders:?}");
    }
}

#[test]
fn what_cannot_be_saved_says_why() {
    #[rustfmt::skip]
    let cases: &[(&str, &str, &[&str], &str)] = &[
        ("[1, 2,]", "[5, 6]", &["/0=repair"], "1 decision is still to be made"),
        ("[1,]", "[1, [2, 3]]", &["/1/0=repair"], "1 decision is still to be made"),
        (r#"{"t": ["new", "id": 7}"#, r#"{"t":["new"],"id":7}"#, &[], "1 decision is still to be made"),
        (r#"{"t": ["new", "id": 7}"#, r#"{"t":["new"],"id":7}"#, &["reading=3"], "no reading 3"),
        ("[1, 2,]", "[1, 6]", &["reading=1"], "not ambiguous"),
        ("[1, 2,]", "[1, 6]", &["/0=drop"], "/0 is not flagged"),
        ("[1, 2,]", "[1, 6]", &["/2=drop"], "neither the original nor the repair has /2"),
        ("[1, 2,]", "[1, 6]", &["2=drop"], "no number 2"),
        ("[1, 2,]", "[1, 6]", &["=drop"], "not flagged itself"),
        ("[1, 2,]", "[1, 6]", &["/1=down"], "text needs its quotes"),
        ("[1, 2,]", "[1, 6]", &["/~2=drop"], "~0"),
        ("[1, 2,]", "[1, 6]", &["/1=drop", "1=repair"], "decided twice"),
        ("[00417]", "[417]", &[], "1 decision is still to be made"),
        ("[00417]", "[417]", &["/0=original"], "several ways"),
        (r#"[true, "xx", "y",]"#, r#"["xz", "y"]"#, &["/0=original"], "give the number 1"),
        (r#"{"n": 1/2}"#, r#"{"n": "1/2"}"#, &["reading=1"], "cannot be listed"),
        ("[NaN]", "[null]", &["/0=original"], "no JSON value"),
        ("[1]\n[2, 3]", "[1]", &["1=original"], "no place"),
        ("12,", "13", &["=drop"], "no JSON at all"),
        (r#"[true, {"n": 1},]"#, r#"[{"n": 2}]"#, &["/1/n=repair"], "flagged as /0/n"),
        (r#"{"a": [1, 2],}"#, r#"{"a": {"x": 1, "y": 3}}"#, &["/a/y=drop"], "as a whole"),
        (r#"{"a": 1, "a": 2, "a": 3}"#, r#"{"a": 3}"#, &["/a=original"], "fits 2 flagged values"),
        (r#"{"a": 1, "a": 2, "a": 3}"#, r#"{"a": 3}"#, &["1=original", "2=original"], "two values were chosen"),
        ("[1,]", "[1", &[], "not JSON"),
        (MOVED_OUT, r#"{"c":3,"x":1}"#, &["/a=drop"], "1 decision is still to be made"),
        (MOVED_OUT, r#"{"c":3,"x":1}"#, &["/a=5", "/x=original"], "/x is to be in /a, which is replaced"),
        (r#"{"a":1,"b":2,}"#, MOVED_IN, &["/m=drop"], "1 decision is still to be made"),
        (r#"{"a":1,"b":2,}"#, MOVED_IN, &["/m=drop", "/m/a=repair"], "/m/a is to be in /m, which is dropped"),
        (r#"{"a":{"x":1},"a":{"y":2},}"#, r#"{"a":{"y":2}}"#, &["=original"], "1 decision is still to be made"),
        (r#"{"n": 1/2}"#, r#"{"n": "1/2"}"#, &["/n=original"], "there; type a value"),
        // A value that no repair can mend hides no doubt elsewhere.
        (r#"{"p": 1,299.00, "a": NaN}"#, r#"{"p": "1,299.00", "a": "NaN"}"#, &["/a=null"], "1 decision is still to be made"),
        (r#"{"t": ["new", "id": 7, "a": NaN}"#, r#"{"t":["new"],"id":7,"a":0}"#, &["/a=null"], "1 decision is still to be made"),
    ];
    for (original, repaired, orders, wanted) in cases {
        let said = saved(original, repaired, orders);
        assert!(said.contains(wanted), "{original} {repaired} {orders:?}: {said}");
    }
}

#[test]
fn what_happens_beyond_the_decided_value_is_said() {
    for (original, repaired, orders, note) in [
        (MOVED_OUT, r#"{"c":3,"x":1}"#, &["/a=original", "/x=repair"][..], "the value at /x is there twice"),
        (r#"{"a":{"x":1},"c":3,}"#, r#"{"c":3,"x":1}"#, &["/a=7"], "/x is left out, since it came from /a"),
        (r#"{"n":"caf\u00e9 \ud83d"}"#, r#"{"n":"caf"}"#, &["/n=original"], "/n holds half of a character"),
    ] {
        let notes = outcome(original, repaired, orders).unwrap().notes;
        assert!(notes.iter().any(|own| own.contains(note)), "{notes:?}");
    }
    let review = reviewed(r#"{"a":1,"b":2,}"#, MOVED_IN);
    let subtree = review.flags().next().unwrap();
    assert_eq!(subtree.story(), r#"an object is new, with 1 value invented and 1 moved: {"a":1,"z":9}"#);
    assert_eq!(subtree.effect(&Decision::Original), "what was made up in it is left out");
    assert_eq!(
        reviewed(r#"["C:\docs"]"#, r#"["C"]"#).flags().next().unwrap().effect(&Decision::Original),
        r#""C:\docs", written as "C:\\docs", takes the place of "C""#
    );
}

#[test]
fn choosing_the_same_reading_again_keeps_what_was_decided_since() {
    let (a, b) = (Owned::new("[00417]"), Owned::new("[417]"));
    let (texts, review) = ([a.text(), b.text()], reviewed("[00417]", "[417]"));
    let mut decisions = Decisions::default().with_reading(&review, texts, review.reading_taken()).unwrap();
    decisions.decide(review.flags().next().unwrap(), Decision::typed("5").unwrap()).unwrap();
    let again = decisions.with_reading(&review, texts, review.reading_taken()).unwrap();
    assert_eq!(again.carry_out(&review, &Contract::default()).text, "[5]");
}

#[test]
fn readings_are_listed_beside_a_value_that_none_can_mend() {
    let review = reviewed(r#"{"p": 1,299.00, "a": NaN}"#, r#"{"p": "1,299.00", "a": "NaN"}"#);
    assert_eq!(
        review.ambiguity.unwrap().readings,
        [r#"{"p":"1,299.00","a":null}"#, r#"{"p":1299.00,"a":null}"#]
    );
}

#[test]
fn a_supplied_value_is_named_by_its_pointer_in_the_result() {
    let decided = outcome(r#"["a", "b", 7,]"#, r#"["b", 8]"#, &["/0=original", "/1=9"]).unwrap();
    assert_eq!((&*decided.text, &*decided.supplied[0].1), (&br#"["a", "b", 9]"#[..], "/2"));
}

#[test]
fn the_worst_flag_leads_and_a_subtree_is_one() {
    let review = reviewed(
        r#"{"note": "a, b", "gone": [1, 2], "amount": 100,}"#,
        r#"{"pad": "", "note": "a b", "amount": 1000}"#,
    );
    let flags: Vec<_> = review.flags().map(|flag| (flag.value().pointer(99), flag.members().len())).collect();
    assert_eq!(
        flags,
        [("/amount", 0), ("/gone", 2), ("/pad", 0), ("/note", 0)].map(|(at, count)| (at.into(), count))
    );
    assert!(review.headline().ends_with("at /amount, 100 became 1000."));
}

#[test]
fn only_the_changed_characters_are_marked() {
    let cases: [(&str, &str, &[[&str; 2]]); 6] = [
        ("['caf\\u00e9 costs 12,\nor so']", r#"["café costs 13,\nor so"]"#, &[["2", "3"]]),
        (r#"["2 \times 3 and C:\docs"]"#, r#"["2 \times 3 and C:docs"]"#, &[["\\t", "\\t"], ["\\", ""]]),
        ("[1250,]", "[12500]", &[["", "0"]]),
        (r#"["12",]"#, "[12]", &[["\"", ""], ["\"", ""]]),
        ("[true,]", "[false]", &[["true", "false"]]),
        (r#"["d"#, r#"["down"]"#, &[["", "own"]]),
    ];
    for (original, repaired, wanted) in cases {
        let changes = reviewed(original, repaired).flags().next().unwrap().changes();
        let texts = |[a, b]: [Option<crate::source::Span>; 2]| {
            [(a, original), (b, repaired)].map(|(span, text)| &text[span.unwrap().start..span.unwrap().end])
        };
        assert_eq!(changes.into_iter().map(texts).collect::<Vec<_>>(), wanted, "{original}");
    }
}

#[test]
fn an_escape_that_is_spelled_alike_on_both_sides_is_explained() {
    let review = reviewed(r#"["\( \alpha \cdot 2 \times 3"]"#, r#"["\\( \\alpha \\cdot 2 \times 3"]"#);
    assert!(
        review.headline().contains(r#"\times is read as a tab and "imes", though"#),
        "{}",
        review.headline()
    );
}

#[test]
fn a_draft_is_made_where_the_repairer_refuses_and_never_passes() {
    for (original, wanted) in [
        (r#"{"t": ["new", "id": 7}"#, r#"ambiguous:"#),
        (r#"{"a": NaN, "b": tru, "c": 1}"#, "unfaithful: /a altered, /b altered"),
        (r#"{"a": , "c": 1}"#, "unfaithful: /a dropped"),
        (r#"{"a": "cu"#, "incomplete: /a unfinished"),
    ] {
        let text = draft(Owned::new(original).text(), &Contract::default()).unwrap();
        assert_eq!(flagged(&reviewed(original, text)), wanted);
    }
}

fn pointers_in(value: &Json) -> Vec<String> {
    let text = value.to_string().into_bytes();
    let tree = crate::json::Tree::parse(&text, crate::source::Span::new(0, text.len())).unwrap();
    tree.values().map(crate::json::Value::pointer).collect()
}

/// Takes a member out of its container and puts it into one of those that remain, with any `company`.
fn move_member(value: &mut Json, index: &Index, company: Option<&Json>) -> Option<()> {
    let pointer = index.get(&pointers_in(value)).clone();
    let key = crate::json::pointer_tokens(&pointer).last()?.into_owned();
    let mut moved = match value.pointer_mut(pointer.rsplit_once('/')?.0)? {
        Json::Array(items) => items.remove(key.parse().ok()?),
        members => members.as_object_mut()?.remove(&key)?,
    };
    if let Some(company) = company {
        moved = serde_json::json!({&key: moved, "beside": company});
    }
    let mut homes = pointers_in(value);
    homes.retain(|home| value.pointer(home).is_some_and(|home| home.is_array() || home.is_object()));
    match value.pointer_mut(&homes[index.index(7919) % homes.len()])? {
        Json::Array(items) => items.push(moved),
        members => drop(
            members.as_object_mut()?.insert(if company.is_some() { "around".into() } else { key }, moved),
        ),
    }
    Some(())
}

/// `value` with some of its parts dropped, replaced, wrapped, swapped, moved or added.
fn mangled(mut value: Json, slips: &[(Index, u8, Json)]) -> Json {
    for (index, how, other) in slips {
        if *how >= 6 {
            move_member(&mut value, index, (*how == 7).then_some(other));
            continue;
        }
        let pointers = pointers_in(&value);
        match (how, value.pointer_mut(&pointers[index.index(pointers.len())]).unwrap()) {
            (0, Json::Array(items)) if !items.is_empty() => drop(items.remove(index.index(items.len()))),
            (0, Json::Object(members)) => members.retain(|key, _| key.len() % 2 == 0),
            (1, Json::Array(items)) => items.insert(index.index(items.len() + 1), other.clone()),
            (1, Json::Object(members)) => drop(members.insert("new".into(), other.clone())),
            (2, Json::Array(items)) => items.reverse(),
            (3, place) => *place = Json::Array(vec![place.take()]),
            (4, place) => *place = other.clone(),
            (_, place) => *place = 7.into(),
        }
    }
    value
}

fn slips() -> impl Strategy<Value = Vec<(Index, u8, Json)>> {
    prop::collection::vec((any::<Index>(), prop_oneof![0..2_u8, 0..6_u8, 6..8_u8], value()), 1..4)
}

fn spelled(value: &Json, is_pretty: bool) -> Vec<u8> {
    if is_pretty { format!("{value:#}") } else { value.to_string() }.into_bytes()
}

/// A damaged text with our draft or any document, and a document with a mangled copy.
fn any_pair() -> impl Strategy<Value = (Vec<u8>, Vec<u8>)> {
    let drafted =
        (damaged_document(), document(), slips(), 0..3).prop_map(|(original, other, slips, how)| {
            let ours = draft(Owned::new(&original).text(), &Contract::default()).ok().filter(|_| how > 0);
            let value = ours.as_ref().and_then(|ours| serde_json::from_slice(ours).ok()).filter(|_| how > 1);
            (original, value.map(|value| spelled(&mangled(value, &slips), true)).or(ours).unwrap_or(other))
        });
    let copied = (value(), slips(), any::<[bool; 2]>())
        .prop_map(|(value, slips, [a, b])| (spelled(&value, a), spelled(&mangled(value, &slips), b)));
    prop_oneof![drafted, copied]
}

/// The scalars among `ids`, each with the keys on the way to it. Indexes are left out, since they shift.
fn scalars(outline: &Outline, ids: impl IntoIterator<Item = Id>) -> Vec<String> {
    let is_scalar = |&id: &Id| matches!(outline.node(id).kind, NodeKind::Scalar(_));
    let described = |id| {
        let way = std::iter::successors(Some(id), |&id| outline.parent(id));
        let keys: Vec<_> = way.map(|id| outline.key(id).map(|key| key.escape_ascii().to_string())).collect();
        format!("{} in {keys:?}", outline.spelling(id).escape_ascii())
    };
    ids.into_iter().filter(is_scalar).map(described).collect()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn mixed_decisions_give_what_each_says_and_change_nothing_else(
        (value, slips) in (prop::collection::vec(value(), 1..4), slips()),
        choices in prop::collection::vec((any::<Index>(), 0..4_usize), 1..6),
    ) {
        let value = Json::Object(value.into_iter().enumerate().map(|(at, own)| (format!("k{at}"), own)).collect());
        let (original, repaired) = (value.to_string(), mangled(value, &slips).to_string());
        let (review, mut decisions) = (reviewed(&original, &repaired), Decisions::default());
        let flags: Vec<Flag> = (0..).map_while(|index| review.flag(index)).collect();
        let all = [Decision::Original, Decision::Repair, Decision::Drop, Decision::typed(r#""by hand""#).unwrap()];
        for (index, choice) in choices.iter().filter(|_| !flags.is_empty()) {
            let _ = decisions.decide(*index.get(&flags), all[*choice].clone());
        }
        decisions.decide_rest(&review, &Decision::Repair, |_| true);
        let decided = decisions.carry_out(&review, &Contract::default());
        // Decisions that exclude each other are refused, and one that takes another's key says so.
        if decided.obstacle.is_some() || decided.notes.iter().any(|note| note.contains("a key holds one value")) {
            return Ok(());
        }
        let (mut staying, mut put_back) = (BTreeSet::from_iter(review.repaired.ids()), BTreeSet::new());
        for &flag in &flags {
            let (entry, decision) = (flag.value().entry, decisions.of(flag));
            if decision.is_some_and(|decision| *decision != Decision::Repair) {
                entry.repaired.map(|b| staying.remove(&b));
            }
            if decision == Some(&Decision::Original) {
                put_back.extend(entry.original.into_iter().flat_map(|a| a..review.original.node(a).next));
            }
        }
        let result = Outline::of_valid(&decided.text, 0).unwrap();
        let (typed, mut found): (Vec<_>, Vec<_>) = scalars(&result, result.ids()).into_iter().partition(|own| own.contains("by hand"));
        let mut wanted = [scalars(&review.repaired, staying), scalars(&review.original, put_back)].concat();
        found.sort();
        wanted.sort();
        let made: Vec<_> = decisions.made(&review).map(|(flag, decision)| (flag.value().place(), decision.name())).collect();
        let shown = format!("{original} and {repaired} under {made:?} gave {}", decided.text.escape_ascii());
        prop_assert_eq!(found, wanted, "{}", shown);
        prop_assert_eq!(typed.len(), made.iter().filter(|(_, name)| *name == "typed").count(), "{}", shown);
    }

    #[test]
    fn any_set_of_decisions_gives_valid_json(
        (original, repaired) in any_pair(),
        reading in any::<Index>(),
        choices in prop::collection::vec((any::<Index>(), 0..4_usize), 0..10),
    ) {
        let (a, b, contract) = (Owned::new(&original), Owned::new(&repaired), Contract::default());
        let first = review(a.text(), b.text(), &contract, None).unwrap();
        let mut decisions = Decisions::default();
        if first.reading_count() > 0 {
            decisions = decisions.with_reading(&first, [a.text(), b.text()], reading.index(first.reading_count())).unwrap();
        }
        let start = decisions.clone();
        let review = start.review(&first);
        let flags: Vec<Flag> = (0..).map_while(|index| review.flag(index)).collect();
        let all = [Decision::Original, Decision::Repair, Decision::Drop, Decision::typed(r#"{"by": "hand"}"#).unwrap()];
        for (index, choice) in choices.iter().filter(|_| !flags.is_empty()) {
            let flag = *index.get(&flags);
            prop_assert!(!flag.story().is_empty() && !flag.changes().is_empty());
            let _ = decisions.decide(flag, all[*choice].clone());
            let decided = decisions.carry_out(&first, &contract);
            let shown = format!("{} and {} gave {}", original.escape_ascii(), repaired.escape_ascii(), decided.text.escape_ascii());
            prop_assert!(serde_json::from_slice::<serde::de::IgnoredAny>(&decided.text).is_ok(), "{}", shown);
            prop_assert_eq!(decisions.left(&first), review.flags().filter(|&flag| !decisions.is_decided(flag)).count());
            let result = serde_json::from_slice::<Json>(&decided.text).ok().filter(|_| first.repaired.has_duplicates.is_none());
            for (result, (_, pointer)) in result.iter().cycle().zip(&decided.supplied) {
                prop_assert_eq!(result.pointer(&format!("{pointer}/by")), Some(&"hand".into()), "{}", shown);
            }
        }
    }

    #[test]
    fn taking_one_side_throughout_gives_that_side(value in value(), slips in slips(), [a, b] in any::<[bool; 2]>()) {
        let (original, repaired) = (spelled(&value, a), spelled(&mangled(value.clone(), &slips), b));
        let (review, shown) = (reviewed(&original, &repaired), format!("{} and {}", original.escape_ascii(), repaired.escape_ascii()));
        let throughout = |decision| {
            let mut decisions = Decisions::default();
            decisions.decide_rest(&review, &decision, |_| true);
            decisions.carry_out(&review, &Contract::default())
        };
        let (as_repaired, as_original) = (throughout(Decision::Repair), throughout(Decision::Original));
        prop_assert_eq!((&*as_repaired.text, as_repaired.obstacle), (&*repaired, None), "{}", shown);
        prop_assert_eq!(as_original.obstacle, None, "{}", shown);
        prop_assert_eq!(serde_json::from_slice::<Json>(&as_original.text).unwrap(), value, "{}", shown);
    }
}
