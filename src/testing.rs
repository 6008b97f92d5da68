//! Generators shared by the property tests.

pub mod docs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::Value;

/// Runs `cases` cases, the same ones every time.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0x00fe_11ce),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn words() -> impl Strategy<Value = String> {
    const WORDS: &[&str] = &[
        "a",
        "id",
        "path",
        "/srv/cache",
        " ",
        "café",
        "青岛",
        "😀",
        "\"",
        "\\",
        "\n",
        "\t",
        "{",
        "}",
        "[",
        "]",
        ",",
        ": ",
        "it's",
        "12",
        "true",
        "e\u{301}",
    ];
    prop::collection::vec(select(WORDS), 0..4).prop_map(|words| words.concat())
}

/// An object or an array, a few levels deep.
pub fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        2 => (-2000..2000).prop_map(Value::from),
        1 => (-9000..9000).prop_map(|number| Value::from(f64::from(number) / 8.0)),
        4 => words().prop_map(Value::from),
    ];
    container(leaf.prop_recursive(3, 16, 4, container).boxed())
}

fn container(inner: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    prop_oneof![
        1 => prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
        2 => prop::collection::vec((words(), inner), 0..4).prop_map(|members| Value::Object(members.into_iter().collect())),
    ]
}

/// A valid document, minified or indented.
pub fn document() -> impl Strategy<Value = Vec<u8>> {
    (value(), any::<bool>()).prop_map(|(value, pretty)| {
        if pretty { format!("{value:#}") } else { value.to_string() }.into_bytes()
    })
}

/// Pieces that break JSON in the ways that models, shells and logs do.
pub const NOISE: &[&[u8]] = &[
    b"",
    b"\"",
    b"'",
    b",",
    b":",
    b"{",
    b"}",
    b"[",
    b"]",
    b"\\",
    b"\n",
    b"\r\n",
    b" ",
    b"0",
    b"-",
    b".",
    b"e9",
    b"x",
    b"```",
    b"\n```json\n",
    b"\n```\n",
    b"\n> ",
    b"~~~",
    b"// c",
    b"/*",
    b"...",
    b"True",
    b"NaN",
    b"\\u",
    b"\\ud83d",
    b"\\ude00",
    b"\xff",
    b"\xc3",
    b"\0",
    b"\xef\xbb\xbf",
    b"\xc2\xa0",
    b"\xe2\x80\x9c",
    b"\xe2\x80\x9d",
    b"\xef\xbc\x8c",
    b"\x1b[31m",
    b"<think>",
    b"</think>",
    b"<|im_end|>",
    b"Here it is: ",
    b"{x,y}",
];

/// A document with up to three pieces of noise spliced in, and sometimes cut short.
pub fn damaged_document() -> impl Strategy<Value = Vec<u8>> {
    let splices = prop::collection::vec((any::<Index>(), 0..3_usize, select(NOISE)), 0..4);
    (document(), splices, prop::option::weighted(0.2, any::<Index>())).prop_map(|(mut text, splices, cut)| {
        for (at, removed, noise) in splices {
            let at = at.index(text.len() + 1);
            text.splice(at..(at + removed).min(text.len()), noise.iter().copied());
        }
        text.truncate(cut.map_or(usize::MAX, |cut| cut.index(text.len() + 1)));
        text
    })
}

/// Damaged documents, runs of noise and arbitrary bytes.
pub fn any_transcript() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        3 => damaged_document(),
        2 => prop::collection::vec(select(NOISE), 0..24).prop_map(|pieces| pieces.concat()),
        1 => prop::collection::vec(any::<u8>(), 0..64),
    ]
}

/// Leaves at `path` a pipe that nobody writes to.
#[cfg(unix)]
pub fn replace_with_pipe(path: &std::path::Path) {
    let _ = std::fs::remove_file(path);
    assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
}
