//! Damage at every byte of generated documents, judged by oracles that share no code with the review.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::Value as Json;

use super::*;
use crate::json::{Tree, Value};
use crate::source::Span;
use crate::testing::{any_transcript, document, seeded};

/// Documents with awkward strings, and realistic ones.
fn any_document() -> impl Strategy<Value = Vec<u8>> {
    let realistic = (any::<u64>(), any::<bool>()).prop_map(|(seed, pretty)| {
        let value = crate::bench::document(&mut fastrand::Rng::with_seed(seed));
        if pretty { format!("{value:#}") } else { value.to_string() }.into_bytes()
    });
    prop_oneof![3 => document(), 1 => realistic]
}

/// What is known of `value` from the first `cut` bytes of the document, with keys in reverse order.
fn known(value: Value, cut: usize) -> Option<Json> {
    let there = value.spelling().get(..cut.checked_sub(value.span().start)?.min(value.span().len()))?;
    let longest = |closer: &[u8]| {
        (1..=there.len()).rev().find_map(|end| serde_json::from_slice(&[&there[..end], closer].concat()).ok())
    };
    let children = || value.children().filter_map(|child| Some((child, known(child, cut)?)));
    match there.first()? {
        b'[' => Some(children().map(|(_, item)| item).collect()),
        b'{' => {
            let members: Vec<_> = children()
                .map(|(child, member)| (String::from_utf8(child.key().unwrap().into()).unwrap(), member))
                .collect();
            Some(members.into_iter().rev().collect())
        }
        b'"' if there != value.spelling() => longest(b"\""),
        b'-' | b'0'..=b'9' => longest(b""),
        _ => serde_json::from_slice(value.spelling()).ok(),
    }
}

fn made_up(review: &Review) -> BTreeSet<String> {
    let values = review.values().filter(|value| value.status().is_made_up());
    let is_leaf = |value: &Traced| value.entry.repaired.is_some_and(|id| review.repaired.is_leaf(id));
    values.filter(is_leaf).map(|value| value.pointer(usize::MAX)).collect()
}

/// The letters and digits of a text, less those that mending `\n`, `\t`, `None` or `.5` may add.
fn letters(text: &[u8]) -> String {
    let text: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_punctuation()).collect();
    let text = String::from_utf8_lossy(&text).replace("None", "null").to_lowercase();
    text.chars().filter(|character| character.is_alphanumeric() && !"nt0".contains(*character)).collect()
}

fn damaged_at_every_byte(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    const STRAYS: &[&[u8]] = &[b"\"", b"'", b",", b":", b"{", b"}", b"[", b"]", b"\\", b"\n", b" x"];
    (0..text.len()).flat_map(move |at| {
        let stray = STRAYS[(at + text.len()) % STRAYS.len()];
        [[&text[..at], &text[at + 1..]].concat(), [&text[..at], stray, &text[at..]].concat()]
    })
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn after_any_cut_the_honest_repair_passes_and_every_guess_is_caught(text in any_document()) {
        let tree = Tree::parse(&text, Span::new(0, text.len())).unwrap();
        let whole: Json = serde_json::from_slice(&text).unwrap();
        for cut in 1..text.len() {
            let (broken, shown) = (&text[..cut], text[..cut].escape_ascii());
            let honest = known(tree.root().unwrap(), cut).unwrap();
            let review = reviewed(broken, format!("{honest:#}"));
            prop_assert_eq!((review.verdict, review.cut), (ReviewVerdict::Incomplete, Some(cut)), "{}", shown);

            let (ours, review) = mended(broken).unwrap();
            prop_assert_eq!(review.verdict, ReviewVerdict::Incomplete, "{}", shown);
            prop_assert_eq!(&serde_json::from_slice::<Json>(&ours).unwrap(), &honest, "{}", shown);

            // Even the true tail is made up, since the original does not hold it.
            let is_known = |pointer: &String| match (honest.pointer(pointer), whole.pointer(pointer).unwrap()) {
                (Some(Json::Number(known)), Json::Number(truth)) => known.as_f64() == truth.as_f64(),
                // A cut backslash may be kept as it stands.
                (Some(Json::String(known)), Json::String(truth)) if *truth == format!("{known}\\") => broken.ends_with(b"\\"),
                (known, truth) => known == Some(truth),
            };
            let guessed = tree.values().filter(|value| value.is_leaf()).map(Value::pointer).filter(|pointer| !is_known(pointer));
            prop_assert_eq!(made_up(&reviewed(broken, &text)), guessed.collect::<BTreeSet<_>>(), "{}", shown);
        }
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn after_any_damage_our_repair_adds_nothing_and_loses_nothing_silently(text in any_document()) {
        for broken in damaged_at_every_byte(&text) {
            let Some((ours, review)) = mended(&broken) else { continue };
            let shown = format!("{} => {}", broken.escape_ascii(), ours.escape_ascii());
            prop_assert_ne!(review.verdict, ReviewVerdict::Invalid, "{}", shown);
            if review.verdict == ReviewVerdict::Unfaithful {
                // It is not written.
                continue;
            }
            let (before, after) = (letters(&broken), letters(&ours));
            if review.verdict == ReviewVerdict::Faithful && review.notes.is_empty() {
                prop_assert_eq!(before, after, "{}", shown);
            } else {
                let mut source = before.chars().chain("truefalsenull".chars());
                prop_assert!(after.chars().all(|letter| source.any(|there| there == letter)), "{}", shown);
            }

            let mut planted: Json = serde_json::from_slice(&ours).unwrap();
            match &mut planted {
                Json::Object(members) => drop(members.insert("planted".into(), true.into())),
                Json::Array(items) => items.push("planted".into()),
                _ => continue,
            }
            prop_assert_eq!(reviewed(&broken, planted.to_string()).verdict, ReviewVerdict::Unfaithful, "{}", shown);
        }
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_two_texts_get_a_review_within_bounds(original in any_transcript(), other in document()) {
        let ours = mended(&original).map(|(text, _)| text);
        for repaired in ours.into_iter().chain([other]) {
            let review = reviewed(&original, &repaired);
            prop_assert!(!review.headline().is_empty());
            looks_like_repair(Owned::new(&original).text(), Owned::new(&repaired).text());
            for value in review.values() {
                prop_assert!(!value.story().is_empty());
                prop_assert!(value.original().is_none_or(|span| span.end <= original.len()));
                prop_assert!(value.made_up().is_none_or(|span| value.repaired().unwrap().covers(span)));
            }
        }
    }
}

/// Every invalid text that is `text` with one bracket, quote or comma lost or added. The quote of a `\"`
/// is left alone: `"a\docs"` has to be read as a path, though it might have been `"a\"docs"`.
fn slipped(text: &str) -> impl Iterator<Item = String> {
    const MARKS: &str = "{}[]\",";
    let places = (0..=text.len()).filter(|&at| {
        text.is_char_boundary(at) && !(text[..at].ends_with('\\') && text[at..].starts_with('"'))
    });
    let slipped = places.flat_map(move |at| {
        let (before, after) = text.split_at(at);
        let lost = after.strip_prefix(|mark| MARKS.contains(mark)).map(|after| format!("{before}{after}"));
        MARKS.chars().map(move |mark| format!("{before}{mark}{after}")).chain(lost)
    });
    slipped.filter(|text| serde_json::from_str::<Json>(text).is_err())
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn one_lost_or_added_mark_never_gives_a_faithful_repair_that_is_wrong(text in any_document(), first in 0..7_usize) {
        let truth: Json = serde_json::from_slice(&text).unwrap();
        let text = String::from_utf8(text).unwrap();
        for broken in slipped(&text).skip(first).step_by(1 + text.len() / 40) {
            if let Some((ours, review)) = mended(broken.as_bytes()) && review.verdict == ReviewVerdict::Faithful {
                prop_assert_eq!(&serde_json::from_slice::<Json>(&ours).unwrap(), &truth, "{}", broken);
            }
        }
    }
}
