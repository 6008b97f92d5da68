//! What the first screen gives its rows to, and that its parts agree.

use insta::assert_snapshot;

use super::{Session, demo, request};

/// A fenced reply whose string holds LaTeX and raw line breaks.
fn fenced_and_broken() -> String {
    let step = "We know that \\(p + q = 7\\), so the sum is what the question asks for.\n";
    format!("```json\n{{\n  \"reasoning\": \"{}\",\n  \"answer\": \"7\"\n}}\n```", step.repeat(30))
}

#[test]
fn a_long_text_gets_most_of_a_small_terminal() {
    for case in ["quote", "valid", "garbled", "repair"] {
        let session = Session::new(demo(case), (80, 24));
        assert!(session.state().geometry.text[0].height > 12, "{}", session.screen());
    }
    assert_snapshot!(Session::new(demo("garbled"), (80, 24)).screen());
}

#[test]
fn both_hexdumps_show_the_difference_under_the_cursor() {
    for size in [(80, 24), (132, 40)] {
        Session::new(demo("garbled"), size).shows("e2 82 ac").shows("c3 a2 e2 80");
        let text = |first, last| format!(r#"["{}", {first}, "{0}", {last}]"#, "the same ".repeat(90));
        let (a, b) = (text(111, 333), text(222, 444));
        let mut session = Session::new(request(&[("a", a.as_bytes()), ("b", b.as_bytes())]), size);
        session.shows("31 31 31").shows("32 32 32").press("n").shows("33 33 33").shows("34 34 34");
    }
}

#[test]
fn a_fence_around_broken_json_is_shown_as_the_first_of_two_obstacles() {
    let text = fenced_and_broken();
    for (size, name) in [((80, 24), "fenced_and_broken"), ((132, 40), "fenced_and_broken_large")] {
        let mut session = Session::new(request(&[("reply.txt", text.as_bytes())]), size);
        session.shows("is not a JSON escape").shows("strict does not get that far: a Markdown fence");
        assert_snapshot!(name, session.hides("backtick").screen());
        session.press("4").shows("first   ▲ byte 0").shows("then    ▲ byte 39").hides("culprit ▲");
    }
}

#[test]
fn the_next_move_is_whole_and_names_the_screens_keys() {
    let fenced = "Here:\n```json\n{\"a\": 1}\n```";
    Session::on(&[("a", fenced.as_bytes())]).shows("payload.\n").shows("S share");
    let cut = r#"{"choices": [{"finish_reason": "length", "message": {"content": "{\"a_rather_long_key\": \"x"}}]}"#;
    Session::on(&[("a", cut.as_bytes())]).shows("rest.\n");
    let mut session = Session::on(&[("a", br#"{"tags": ["new", "id": 7}"#)]);
    session.shows("likeliest of several readings").shows("Press R").hides("fencescope repair");
    Session::new(demo("valid"), (160, 24)).hides("S share");
}

#[test]
fn a_headline_quotes_long_values_where_they_part() {
    let text =
        |word| format!(r#"{{"note": "{} {word} and so on, and so forth"}}"#, "the same words".repeat(4));
    let (a, b) = (text("left"), text("right"));
    let mut session = Session::new(request(&[("a", a.as_bytes()), ("b", b.as_bytes())]), (132, 24));
    session
        .shows("/note has “… same words left and so on, …” in A and “… same words right and so on,…” in B");
}

#[test]
fn a_garbled_key_is_mojibake_and_nothing_else() {
    Session::on(&[("a", "{\"å®¢æ\u{88}·\": 1}".as_bytes())]).shows("mojibake").hides("invisible");
}

#[test]
fn a_hexdump_marks_the_bytes_that_it_skips() {
    Session::new(demo("quote"), (132, 40)).shows(" 0000  7b 22").shows("⋯05e1  ");
}
