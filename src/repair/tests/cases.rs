use super::*;

/// Each line is `ORIGINAL => REPAIRED => EXPECTED`, with `↵` for a newline.
#[track_caller]
fn check(table: &str) {
    let mut wrong = Vec::new();
    for line in table.trim().lines() {
        let line = line.trim_start().replace('↵', "\n");
        let [original, repaired, expected] = line.split(" => ").collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let found = flagged(&reviewed(original, repaired));
        wrong.extend((found != expected).then(|| format!("{line}\n    but {found}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn syntax_spelling_and_key_order_change_nothing() {
    check(
        r#"
        {b: 'it\'s', 'a': [True, None, .5, +1,],} => {"a": [true, null, 0.5, 1.0], "b": "it's"} => faithful:
        {"a": "\u00e9", "b": [ ], "c": 1e2} => {"c":100,"b":[],"a":"é"} => faithful:
        {"a": "C:\docs", "b": hello world} => {"a": "C:\\docs", "b": "hello world"} => faithful:
        Sure:↵```json↵{"a": 1, // one↵}↵```↵I set "a": 1 for you [1]. => {"a": 1} => faithful:
        <think>{"a": 0}</think>{"a": 1,} => ```json↵{"a": 1}↵``` => faithful:
        {"a": ../up} => {"a": "../up"} => faithful:
        {"a": """hi""", "b": nil} => {"a": "hi", "b": "nil"} => faithful:
        'yes' => "yes" => faithful:
        {"a": 1,} => {"a": 1,} => invalid:
        {"a": 1,} => Here: {"a": 1} => invalid:
        {"a": 1,} => ```json↵{"a": 1} {"a": 2}↵``` => invalid:
        "#,
    );
}

#[test]
fn a_cut_value_is_unfinished_or_extended() {
    check(
        r#"
        {"n": 120 => {"n": 120} => incomplete: /n unfinished
        {"n": 120 => {"n": 1200} => unfaithful: /n extended
        {"n": 120 => {"n": 12} => unfaithful: /n altered
        {"n": 120, => {"n": 1200} => unfaithful: /n altered
        {"n": 1.5e- => {"n": 1.5} => incomplete: /n unfinished
        {"n": 1. => {"n": 1.25} => unfaithful: /n extended
        {"a": 1, "n": - => {"a": 1} => incomplete: /n unfinished
        {"n": - => {"n": -0} => unfaithful: /n extended
        {"ok": tr => {"ok": true} => incomplete: /ok unfinished
        {"ok": tr => {"ok": "tr"} => unfaithful: /ok altered
        {"ok": true => {"ok": true} => incomplete:
        {"s": "d => {"s": "down"} => unfaithful: /s extended
        {"s": "d↵ => {"s": "d\n"} => incomplete: /s unfinished
        {"s": "down => {"s": "do"} => unfaithful: /s altered
        {"s": "caf\u00 => {"s": "caf"} => incomplete: /s unfinished
        {"s": "caf\u00 => {"s": "café"} => unfaithful: /s extended
        {"s": "a\ud83d => {"s": "a"} => incomplete: /s unfinished
        {"a": 1, "s": " => {"a": 1} => unfaithful: /s dropped
        {"a": 1, "ke => {"a": 1} => incomplete:
        {"a": 1, "ke => {"a": 1, "ke": null} => unfaithful: /ke invented
        {"a": [ => {"a": []} => incomplete: /a unfinished
        {"a": [ => {"a": [7]} => unfaithful: /a extended, /a/0 invented
        [{"a": 1}, {"a => [{"a": 1}, {}] => incomplete: /1 unfinished
        [{"a": 1}, {"a": 2 => [{"a": 1}, {"a": 2, "b": 1}, {"a": 2}] => unfaithful: /1/b invented, /2/a invented, /1/a unfinished
        ```json↵{"s": "ab↵``` => {"s": "ab"} => incomplete: /s unfinished
        [1, 2 ... 9] => [1, 2, 9] => incomplete:
        [1, // ... and more↵] => [1] => incomplete:
        {"a": ..., "b": 1} => {"b": 1} => incomplete:
        [1, ...] => [1, "..."] => unfaithful: /1 invented
        "#,
    );
}

#[test]
fn values_are_traced_by_structure_and_not_by_presence() {
    check(
        r#"
        {"a": "ok", "b": => {"a": "ok", "b": "ok"} => unfaithful: /b invented
        {"a": 1, "b": 2,} => {"a": 2, "b": 1} => unfaithful: /a altered, /b altered
        {"a": {"b": 1, "c": 2},} => {"a": {"b": 1}, "c": 2} => unfaithful: /c moved
        {"a": true,} => {"b": true} => unfaithful: /b invented, /a dropped
        {"a": "1",} => {"a": 1} => unfaithful: /a altered
        {"a": NaN} => {"a": null} => unfaithful: /a altered
        {"a": 9007199254740993,} => {"a": 9007199254740992} => unfaithful: /a altered
        {"a": "C:\docs"} => {"a": "C:docs"} => unfaithful: /a altered
        {"a": {"x": 1},} => {"a": "x"} => unfaithful: /a/x dropped, /a altered
        {"a": 1, "a": 2} => {"a": 2} => unfaithful: /a dropped
        {"a": 1, "a": 2,} => {"a": 1, "a": 2} => faithful:
        {"a": 1}{"b": 2} => {"b": 2} => unfaithful: /a dropped
        {"a": 1}{"b": 2} => [{"a": 1}, {"b": 2}] => unfaithful: /0/a moved, /1/b moved
        [1, 2, 3, 4,] => [1, 3, 4] => unfaithful: /1 dropped
        [1, 2, 3,] => [0, 1, 2, 3] => unfaithful: /0 invented
        [{"i": 1}, {"i": 2},] => [{"i": 2}, {"i": 1}] => unfaithful: /1/i moved
        [{"i": 1, "n": "a"}, {"i": 2, "n": "b"},] => [{"i": 2, "n": "B"}] => unfaithful: /0/i dropped, /0/n dropped, /0/n altered
        I cannot do that. => {} => unfaithful:  invented
        "#,
    );
}

#[test]
fn text_that_could_not_be_read_does_not_vanish() {
    check(
        r#"
        {"a": [1] or so, "b": 2} => {"a": [1], "b": 2} => unfaithful:  dropped
        {"a": "one", "two"} => {"a": "one"} => unfaithful: /two dropped
        {"a": , "b": 1} => {"b": 1} => unfaithful: /a dropped
        {"a": 1}, "b": 2 => {"a": 1} => unfaithful:  dropped
        [1, 2], 3, 4] => [1, 2] => unfaithful: /1 dropped, /2 dropped, /0 moved, /1 moved
        "name": "x", "items": [{"a": 1}] => [{"a": 1}] => unfaithful: /name dropped, /0/a moved
        me": "x", "item": {"a": 1} => {"a": 1} => unfaithful: /a invented
        {"a": 1}, as you asked. => {"a": 1} => faithful:
        "#,
    );
}

#[test]
fn a_repair_that_takes_one_of_several_readings_is_ambiguous() {
    check(
        r#"
        {"r": [[1, 2, [3]], "n": 1} => {"r": [[1], 2, [3]], "n": 1} => ambiguous:
        {"r": [[1, 2, [3]], "n": 1} => {"r": [[1, 2], [3]], "n": 1} => ambiguous:
        {"r": [[1, 2, [3]], "n": 1} => {"r": [[1, 2], [4]], "n": 1} => unfaithful: /r/1/0 invented, /r/0/2/0 dropped
        {"a": {"b": 1, "c": 2} => {"a": {"b": 1}, "c": 2} => ambiguous:
        {"a": {"b": 1, "c": 2} => {"a": {"b": 1, "c": 2}} => incomplete:
        {"n": -2,000.00} => {"n": "-2,000.00"} => ambiguous:
        {"n": -2,000.00} => {"n": -2000} => ambiguous:
        {"n": 2 * 3} => {"n": "2 * 3"} => ambiguous:
        [↵#one,↵#two↵] => [] => ambiguous:
        "#,
    );
}

#[test]
fn a_lost_key_a_swallowed_member_or_an_omission_is_never_faithful() {
    check(
        r#"
        {"a": 1, "b": } => {"a": 1} => unfaithful: /b dropped
        {↵ "a": "x↵ "b": "4"↵} => {"a": "x", "b": "4"} => faithful:
        {↵ "a": "x↵ "b": "4"↵} => {"a": "x\n \"b\": \"4"} => unfaithful: /b dropped, /a altered
        ["\sqrt{2} \times 3"] => ["\\sqrt{2} \times 3"] => unfaithful: /0 altered
        [1, 2 // rest omitted↵] => [1, 2] => incomplete:
        [1, 2, /* 40 more */] => [1, 2] => incomplete:
        {"a": 1,↵ # the remaining fields go here↵} => {"a": 1} => incomplete:
        ["a", "b", and many more] => ["a", "b"] => incomplete:
        ["a", <snip>, "z"] => ["a", "z"] => incomplete:
        [1, 2,]↵(Other rows omitted for brevity.) => [1, 2] => incomplete:
        [1, 2 // both checked↵] => [1, 2] => faithful:
        "#,
    );
}

#[test]
fn one_gap_in_a_long_list_shifts_nothing() {
    let mut random = fastrand::Rng::with_seed(5);
    for kinds in [2, 10, 100_000] {
        let items: Vec<u32> = (0..3000).map(|_| random.u32(..kinds)).collect();
        let mut changed = items.clone();
        changed.remove(2500);
        changed.insert(1500, 100_001);
        changed.remove(100);
        let review = reviewed(format!("{items:?}"), format!("{changed:?}"));
        assert_eq!(review.summary(), "1 invented, 2 dropped, 2,998 kept", "{kinds}");
    }
}

#[test]
fn made_up_bytes_are_marked_and_checked_against_the_truth() {
    let repaired = r#"{"s": "\u00e9 down", "n": 3, "m": 1}"#;
    let truth = Truth::read(Owned::new(r#"{"s": "é degraded", "n": 3.0}"#).text()).unwrap();
    let review =
        review(Owned::new(r#"{"s": "é d"#).text(), Owned::new(repaired).text(), &Contract::default(), truth)
            .unwrap();
    let made_up = |value: Traced| value.made_up().map(|span| &repaired[span.start..span.end]);
    let found: Vec<_> = review.values().map(|value| (made_up(value), value.is_right())).collect();
    assert_eq!(found, [(Some("own"), Some(false)), (Some("3"), Some(true)), (Some("1"), Some(false))]);
    assert_eq!((review.cut, review.right_guesses()), (Some(11), Some((1, 3))));
    assert_eq!(review.headline(), r#"The repair made up 3 values: at /s, "é d became "\u00e9 down"."#);
}

#[test]
fn a_long_value_is_quoted_where_it_changed() {
    let long = "é".repeat(40);
    let review = reviewed(format!("['{long} 5 mg']"), format!(r#"["{} 50 mg"]"#, "\\u00e9".repeat(40)));
    let story = review.get(0).unwrap().story();
    assert!(story.contains("é 5 mg' became …") && story.ends_with(" 50 mg\""), "{story}");
}

#[test]
fn a_value_under_a_new_key_is_not_said_to_be_absent() {
    let review = reviewed(r#"{"user_nme":"a","b":1,}"#, r#"{"user_name":"a","b":1,"c":2}"#);
    assert_eq!(flagged(&review), "unfaithful: /user_name invented, /c invented, /user_nme dropped");
    let stories: Vec<_> = review.values().take(2).map(Traced::story).collect();
    assert_eq!(stories, [r#""a" is in the original, but not in this place"#, "2 is not in the original"]);
}

#[test]
fn depth_has_a_limit() {
    let (deep, empty) = (Owned::new("[".repeat(10_001)), Owned::new("[]"));
    assert_eq!(review(deep.text(), empty.text(), &Contract::default(), None).err(), Some(TooLarge::Depth));
    assert_eq!(
        reviewed("[".repeat(10_000), "[".repeat(10_000) + &"]".repeat(10_000)).verdict,
        ReviewVerdict::Incomplete
    );
}

#[test]
fn a_repair_is_told_from_another_reply() {
    let looks = |a: &[u8], b: &[u8]| looks_like_repair(Owned::new(a).text(), Owned::new(b).text());
    for entry in std::fs::read_dir("tests/cases/repairs").unwrap() {
        let path = entry.unwrap().path().display().to_string();
        if let Some(name) = path.strip_suffix(".broken.txt") {
            let [broken, repaired] =
                [path.clone(), format!("{name}.repaired.txt")].map(|path| std::fs::read(path).unwrap());
            assert!(looks(&broken, &repaired) && !looks(&repaired, &broken), "{name}");
        }
    }
    assert!(looks(br#"{"status": "d"#, br#"{"status": "down", "since": 3}"#));
    assert!(!looks(br#"{"status": "d"#, br#"{"status": "up"}"#));
    assert!(!looks(br#"{"city": "Oslo", "days": 2,"#, br#"{"city": "Lima", "days": 2}"#));
    assert!(!looks(b"```json\n{\"a\": 1}\n```", br#"{"a": 1}"#));
}
