use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::testing::{NOISE, any_transcript, seeded};

/// The diff, checked against everything that it promises.
fn checked(a: &[u8], b: &[u8]) -> Diff {
    let diff = Diff::of(a, b, &Cancel::default()).unwrap();
    let (mut rebuilt, mut copied) = (Vec::new(), 0);
    for (index, hunk) in diff.iter().enumerate() {
        assert!(index == 0 || hunk.a.start > copied, "hunks touch");
        assert!(!hunk.a.is_empty() || !hunk.b.is_empty());
        assert_eq!(diff.iter_from(index).next(), Some(hunk));
        rebuilt.extend_from_slice(&a[copied..hunk.a.start]);
        assert_eq!(rebuilt.len(), hunk.b.start);
        rebuilt.extend_from_slice(&b[hunk.b.start..hunk.b.end]);
        copied = hunk.a.end;
    }
    rebuilt.extend_from_slice(&a[copied..]);
    assert!(rebuilt == b, "the hunks do not rebuild B");
    assert_eq!(diff.iter_from(diff.len()).next(), None);
    diff
}

fn pieces<'t>(a: &'t str, b: &'t str) -> Vec<(&'t str, &'t str)> {
    let diff = checked(a.as_bytes(), b.as_bytes());
    diff.iter().map(|hunk| (&a[hunk.a.start..hunk.a.end], &b[hunk.b.start..hunk.b.end])).collect()
}

fn records(range: std::ops::Range<usize>) -> String {
    let note = "the same long note in every single record, so that neighbours look alike";
    range
        .map(|id| format!("{{\"id\": {id}, \"note\": \"{note}\", \"n\": {}}},\n", id * 7919 % 1000))
        .collect()
}

#[test]
fn hunks_read_as_a_person_would_mark_them() {
    type Pieces = &'static [(&'static str, &'static str)];
    let cases: &[(&str, &str, Pieces)] = &[
        ("```json\n{\"a\":1}\n```\n", "{\"a\":1}\n", &[("```json\n", ""), ("```\n", "")]),
        ("[\"quiet\", 12345]", "[\"verbose\", 12945]", &[("quiet", "verbose"), ("3", "9")]),
        ("[\"é\"]", "[\"è\"]", &[("é", "è")]),
        ("{\n \"a\": 1,\n \"b\": 2\n}", "{\n \"b\": 2\n}", &[(" \"a\": 1,\n", "")]),
        ("{\"ab\":1,\"ac\":2}", "{\"ac\":2}", &[("\"ab\":1,", "")]),
        ("{\"a\":[1]}", "{ \"a\": [2] }", &[("", " "), ("", " "), ("1", "2"), ("", " ")]),
        ("x0123456789abcdefy", "z0123456789abcdefw", &[("x", "z"), ("y", "w")]),
        (
            "Bring the ladder down",
            "Several of the guests left",
            &[("Bring the ladder down", "Several of the guests left")],
        ),
    ];
    for &(a, b, expected) in cases {
        assert_eq!(pieces(a, b), expected, "{a} {b}");
    }
}

#[test]
fn kinds_add_up_to_a_summary() {
    let cases: &[(&str, &[u8], &str)] = &[
        (
            "{\n\"a\": 1\n}",
            "\u{feff}{\r\n\"a\":\u{a0}1\r\n}".as_bytes(),
            "BOM ×1, CRLF ×2, no-break space ×1, nothing else",
        ),
        ("[1]", b"[2]\n", "changed text ×1, final newline ×1"),
        ("[\"é/\"]", br#"["\u00e9/"]"#, "escape ×1, nothing else"),
        ("[\"é\"]", b"[\"\xe9\"]", "encoding ×1, nothing else"),
        ("[\"é\"]", "[\"e\u{301}\"]".as_bytes(), "Unicode normalisation ×1, nothing else"),
        ("[\"a\"]", "[“a”\u{200b}]".as_bytes(), "smart punctuation ×1, changed text ×1"),
        ("[1,0]", b"\x1b[1m[\x1b[0m1,\x1b[0;39m0\x1b[0m]", "ANSI escape ×4, nothing else"),
        ("[1]\n", b"\xff\xfe[\x001\0]\0\r\0\n\0", "BOM ×1, encoding ×3, CRLF ×1, nothing else"),
        ("{}", b"```json\n{}\n```", "fence ×2, nothing else"),
        ("{}", b"{}", "no differences"),
    ];
    for &(a, b, summary) in cases {
        assert_eq!(checked(a.as_bytes(), b).summary(), summary, "{a}");
    }
}

#[test]
fn kinds_are_listed_in_the_order_of_their_numbers() {
    assert!(HunkKind::ALL.iter().enumerate().all(|(number, &kind)| kind as usize == number));
}

#[test]
fn look_alike_records_realign_after_a_deletion() {
    for count in [300, 12_000] {
        let a = records(0..count);
        let b = (records(0..10) + &records(50..count)).replace(&format!(" {},", count - 9), " -1,");
        let diff = checked(a.as_bytes(), b.as_bytes());
        assert!(diff.len() <= 6 && !diff.approximate, "{} hunks", diff.len());
    }
}

#[test]
fn scattered_edits_are_found_one_by_one_even_in_text_that_repeats() {
    for a in [records(0..12_000), "{\"a\": [1, 2, 3]},\n".repeat(70_000)] {
        let mut b = a.clone();
        (1..=100).rev().for_each(|edit| b.insert(edit * 11_003, '#'));
        let diff = checked(a.as_bytes(), b.as_bytes());
        assert_eq!((diff.counts(), diff.approximate), (vec![(HunkKind::Inserted, 100)], false));
    }
}

#[test]
fn one_edit_stands_out_from_a_change_of_layout() {
    let a = records(0..3000);
    let b = a.replace(": ", ":").replace('\n', "").replace(":1500,", ":15x0,");
    let diff = checked(a.as_bytes(), b.as_bytes());
    assert_eq!(diff.iter().filter(|hunk| hunk.kind.is_text()).count(), 1);
}

#[test]
fn unrelated_files_are_approximate_and_not_shredded() {
    let mut random = fastrand::Rng::with_seed(1);
    let [a, b] = [(); 2].map(|()| (0..100_000).map(|_| random.alphanumeric() as u8).collect::<Vec<u8>>());
    let diff = checked(&a, &b);
    assert_eq!((diff.len(), diff.approximate), (1, true));
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn any_two_texts_align(a in any_transcript(), b in any_transcript(), wide in 0..8) {
        let mark = |text: Vec<u8>, mark: &[u8], wanted| if wanted { [mark, &text].concat() } else { text };
        checked(&mark(a, b"\xff\xfe", wide < 2), &mark(b, b"\xfe\xff", wide == 1));
    }

    #[test]
    fn one_splice_gives_no_more_than_its_own_bytes(a in any_transcript(), at: Index, noise in select(NOISE)) {
        let at = crate::source::char_start(&a, at.index(a.len() + 1));
        let b = [&a[..at], noise, &a[at..]].concat();
        let marked: usize = checked(&a, &b).iter().map(|hunk| hunk.a.len() + hunk.b.len()).sum();
        let is_text = str::from_utf8(&b).is_ok() && sniff_utf16(&b).is_none();
        prop_assert!(!is_text || marked == noise.len(), "{marked} bytes marked");
    }
}
