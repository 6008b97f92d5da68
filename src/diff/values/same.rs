//! Whether two texts hold the same value. They are read in lockstep for as long as they allow it.

use memchr::memmem;

use super::{Children, same_scalar};
use crate::json::strict::{self, Expected};
use crate::json::{digest, skip_whitespace, string};
use crate::source::Span;

/// Numbers are compared exactly and strings decoded. Key order is ignored, and of duplicate keys the
/// last counts. Both texts must be valid JSON.
pub fn same_value(a: &[u8], b: &[u8]) -> bool {
    a == b || in_lockstep(a, b).unwrap_or_else(|| by_digest(a, b))
}

fn by_digest(a: &[u8], b: &[u8]) -> bool {
    digest::of_document(a).is_some_and(|digest| Some(digest) == digest::of_document(b))
}

/// An object that is open on both sides.
struct Object {
    start: (usize, usize),
    /// In A, the key of the member being read.
    key: Span,
    /// The arrays open inside that member.
    arrays: usize,
}

/// `None` if only digests of the whole texts can tell.
fn in_lockstep(a: &[u8], b: &[u8]) -> Option<bool> {
    // An object is read again when its order differs; nesting must not make that quadratic.
    let mut rereading_allowance = a.len() * 2;
    let mut open: Vec<Object> = Vec::new();
    let (mut in_a, mut in_b) = (0, 0);
    let mut last_scalar = Span::default();
    loop {
        (in_a, in_b) = (skip_whitespace(a, in_a), skip_whitespace(b, in_b));
        match (a.get(in_a), b.get(in_b)) {
            (None, None) => return Some(true),
            (Some(mark @ (b'{' | b'}' | b'[' | b']' | b',' | b':')), Some(other)) if mark == other => {
                match (mark, open.last_mut()) {
                    (b'{', _) => open.push(Object { start: (in_a, in_b), key: Span::default(), arrays: 0 }),
                    (b'}', _) => drop(open.pop()),
                    (b'[', Some(object)) => object.arrays += 1,
                    (b']', Some(object)) => object.arrays = object.arrays.checked_sub(1)?,
                    (b':', Some(object)) => object.key = last_scalar,
                    _ => {}
                }
                (in_a, in_b) = (in_a + 1, in_b + 1);
                continue;
            }
            _ => {}
        }
        if let (Ok((_, end_a)), Ok((_, end_b))) =
            (strict::scalar(a, in_a, Expected::Value), strict::scalar(b, in_b, Expected::Value))
            && same_scalar(&a[in_a..end_a], &b[in_b..end_b])
        {
            last_scalar = Span::new(in_a, end_a);
            (in_a, in_b) = (end_a, end_b);
            continue;
        }
        // Within an array the order is fixed, so the member that holds it differs for certain.
        if let Some(object) = open.pop_if(|object| object.arrays == 0) {
            let (digest_a, end_a) = digest::of_value(a, object.start.0)?;
            let (digest_b, end_b) = digest::of_value(b, object.start.1)?;
            rereading_allowance = rereading_allowance.checked_sub(end_a - object.start.0)?;
            (in_a, in_b) = (end_a, end_b);
            if digest_a == digest_b {
                continue;
            }
        }
        let overwritten = is_overwritten(a, in_a, &open, a) || is_overwritten(b, in_b, &open, a);
        return (!overwritten).then_some(false);
    }
}

/// Does a later duplicate of an open key replace the member that `at` is in? Keys are spans of `keys`.
fn is_overwritten(text: &[u8], mut at: usize, open: &[Object], keys: &[u8]) -> bool {
    /// Searching for this many keys is still quicker than parsing.
    const SEARCHED_KEYS: usize = 4;
    for (depth, object) in open.iter().enumerate().rev() {
        let mut remaining = open[..=depth].iter().map(|object| object.key.of(keys));
        if depth < SEARCHED_KEYS && !remaining.any(|key| may_hold_key(&text[at..], key)) {
            return false;
        }
        let mut children = Children { text, at };
        for _ in 0..object.arrays {
            while children.item().is_some() {}
            children.at += 1;
        }
        let key = string::decode(object.key.of(keys));
        while let Some((name, _)) = children.member() {
            if string::decode(name.of(text)) == key {
                return true;
            }
        }
        at = children.at + 1;
    }
    false
}

/// False only if `text` has no spelling of `key`.
fn may_hold_key(text: &[u8], key: &[u8]) -> bool {
    let escapes_ascii = |at: usize| matches!(text.get(at + 4), Some(b'2'..=b'7'));
    !key.iter().all(|byte| byte.is_ascii() && !b"\\/".contains(byte))
        || memmem::find(text, key).is_some()
        || memmem::find_iter(text, b"\\u00").any(escapes_ascii)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{seeded, value};

    #[test]
    fn meaning_decides_and_spelling_does_not() {
        let cases = [
            (r#"{"a":1.0,"b":"\u00e9"}"#, r#" { "b": "é", "a": 1 } "#, true),
            (r#"[9007199254740993]"#, r#"[9007199254740992]"#, false),
            (r#"{"a":[1,{"x":1}],"a":2}"#, r#"{"a":[1,{"x":7}],"a":2}"#, true),
            (r#"{"a":[[1],3],"\u0061":2}"#, r#"{"a":[[1,5]],"\u0061":2}"#, true),
            (r#"{"k":{"a":[1],"b":2},"z":1}"#, r#"{"k":{"a":[2],"b":2},"z":1}"#, false),
            (r#"{"a":1,"a":2}"#, r#"{"a":2,"a":1}"#, false),
            (r#"{"a":[1]}"#, r#"{"a":[],"a":[1]}"#, true),
            (r#"[1,2]"#, r#"[2,1]"#, false),
            (r#"[{}]"#, r#"[[]]"#, false),
            (r#"{"a":"1"}"#, r#"{"a":1}"#, false),
        ];
        for (a, b, same) in cases {
            assert_eq!(same_value(a.as_bytes(), b.as_bytes()), same, "{a} {b}");
            assert_eq!(same_value(b.as_bytes(), a.as_bytes()), same, "{b} {a}");
        }
    }

    #[test]
    fn depth_costs_neither_stack_nor_quadratic_time() {
        let nest = |tail: &str| r#"{"k":"#.repeat(50_000) + "0" + &tail.repeat(50_000);
        assert!(same_value(nest(r#","x":1,"y":2}"#).as_bytes(), nest(r#","y":2,"x":1}"#).as_bytes()));
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn agrees_with_serde_json(a in value(), b in value()) {
            let mut sorted = a.clone();
            sorted.sort_all_objects();
            prop_assert!(same_value(a.to_string().as_bytes(), format!("{sorted:#}").as_bytes()), "sorted");
            let same = same_value(a.to_string().as_bytes(), b.to_string().as_bytes());
            prop_assert_eq!(same, a == b);
        }
    }
}
