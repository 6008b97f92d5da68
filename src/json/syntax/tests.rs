use bytes::Bytes;
use proptest::prelude::*;

use super::*;
use crate::json::readings::{Readings, Sought};
use crate::testing::{damaged_document, seeded};

fn syntax(text: impl Into<Bytes>) -> Syntax {
    let text = text.into();
    let whole = Span::new(0, text.len());
    Syntax::of(text.clone(), |builder| match crate::json::strict::document(&text, &mut ()) {
        Ok(span) => builder.valid(span),
        Err(_) => builder.broken(whole, Readings::of(&text, whole, Sought::All).likeliest()),
    })
}

#[test]
fn pointers_hold_up_to_a_fault_and_past_it() {
    // The pointer is that of the byte after the `§`.
    let cases = [
        (r#"§{"a": 1}"#, ""),
        (r#"{"§a/b" : [1, 2]}"#, "/a~1b"),
        (r#"{"a": [1§, 2]}"#, "/a/0"),
        (r#"{"a": [1,§ 2]}"#, "/a/1"),
        (r#"{"a": [1, 2§]}"#, "/a"),
        (r#"{"a": "say "no" twice", "b": [{"c": §true}]}"#, "/b/0/c"),
        (r#"{"a": "say "§no" twice", "b": 1}"#, "/a"),
        (r#"{"a": "lost its quote, "b": §2, "c": 3}"#, "/b"),
        (r#"{'a': [None, /* x */ §True], b: 2}"#, "/a/1"),
        (r#"{"a": [{"b": "cut he§"#, "/a/0/b"),
    ];
    for (marked, pointer) in cases {
        let (at, syntax) = (marked.find('§').unwrap(), syntax(marked.replace('§', "")));
        assert_eq!(syntax.pointer_at(at).as_deref(), Some(pointer), "{marked}");
        assert_eq!(syntax.pointer_at(syntax.find(0, pointer).unwrap().span.start).unwrap(), pointer);
    }
}

#[test]
fn a_long_document_is_entered_anywhere() {
    let row = |index: usize| {
        format!(r#"{{"id":{index},"text":"{}","tags":[[],{{}}]}}"#, "x".repeat(index % 7 * 300))
    };
    let text = format!(r#"{{"rows":[{}],"last":0}}"#, (0..400).map(row).collect::<Vec<_>>().join(","));
    let syntax = syntax(text.clone());
    assert!(syntax.checkpoints.len() > 50);
    for index in [0, 1, 57, 398, 399] {
        let pointer = format!("/rows/{index}/id");
        let found = syntax.find(text.len() / 2, &pointer).unwrap().span;
        assert_eq!(found.of(text.as_bytes()), index.to_string().as_bytes());
        assert_eq!(syntax.pointer_at(found.start), Some(pointer));
    }
    assert_eq!(syntax.find(0, "/last").unwrap().span.start, text.len() - 2);
    assert_eq!(["/rows/400", "/rows/x", "/id", "/last/0"].map(|pointer| syntax.find(0, pointer)), [None; 4]);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn every_token_is_found_again_in_order(text in damaged_document()) {
        let syntax = syntax(text.clone());
        let tokens: Vec<Token> = syntax.walk_from(0).collect();
        prop_assert_eq!(tokens.len(), syntax.count);
        prop_assert!(tokens.is_sorted_by(|a, b| a.span.end <= b.span.start));
        prop_assert!(tokens.last().is_none_or(|last| last.depth == 0 && last.span.end <= text.len()));
    }
}
