//! Holds every framework to what the real one did.

use crate::consumer::{Consumer, ConsumerInput, Framework, Outcome, Payload};
use crate::source::Span;

/// `~` stands for three backticks, and `«»` mark the payload.
fn run(framework: Framework, marked: &str) -> Outcome {
    let marked = marked.replace('~', "```");
    let text = marked.replace(['«', '»'], "");
    let payload = marked.find('«').zip(marked.find('»')).map(|(start, end)| {
        let span = Span::new(start, end - '«'.len_utf8());
        let bytes = span.of(text.as_bytes()).to_vec().into();
        Payload { span, bytes, rivals: false, is_ordinary: false }
    });
    ConsumerInput::new(text.into(), payload).run(Consumer::Framework(framework))
}

#[test]
fn each_accepts_rejects_or_misleads_as_measured() {
    // One letter for each of `Framework::ALL`: the payload (o), an error (e) or something else (!).
    let table = [
        ("~json\n«{\"a\":1}»\n~", "ooooo"),
        ("~json\r\n«{\"a\":1}»\r\n~", "ooooo"),
        ("~json\n«{\"a\":1}»\n", "ooooo"),
        ("~JSON\n«{\"a\":1}»\n~", "eoooo"),
        ("~json \n«{\"a\":1}»\n~", "oooeo"),
        ("~json\n«[{\"a\":1},{\"a\":2}]»\n~", "ooeee"),
        (r#"«[{"a":1}]»"#, "oo!o!"),
        (r#"Sure: «{"a":1}»"#, "eooeo"),
        (r#"«{"a":1}» Done."#, "oooeo"),
        (r#"«{"a":1}» see f.{x,y}"#, "ooeee"),
        (r#"«{"a":1}» see [1]"#, "o!oeo"),
        (r#"See [1]: «{"a":1}»"#, "eooeo"),
        (r#"3 items: «{"a":1}»"#, "!ooeo"),
        ("a) x]\n~json\n«{\"a\":1}»\n~", "!oooo"),
        ("~json\n«{\"a\":1}»\n~\n~json\n{\"a\":2}\n~", "o!eoe"),
        ("~sh\nls\n~\n~json\n«{\"a\":1}»\n~", "eoooo"),
        (r#"<think>{"a":0}</think>«{"a":1}»"#, "eoeee"),
        (r#"«{"a":1,"n":12»"#, "!eeee"),
        (r#"«{"a":[{"id":1},{"id":2},{"id":3,"s":"re»"#, "!!eee"),
        (r#"«{"a":{"x":1},"b":2,}»"#, "e!eee"),
        (r#"«{"a":[1,2}»"#, "!eeee"),
        (r#"«{"a":1,"b":None}»"#, "eeeee"),
        (r#"«{"a":1 "b":2}»"#, "eeeee"),
        ("«{a:1}»", "eeeee"),
        (r#"«{"a": 012, "b": no, "c": 1e3, "d": 12:30}»"#, "eeeee"),
        ("«{\"a\":\"x\ny\"}»", "oeeeo"),
        ("~json\n«{\"a\":\"~json x~\"}»\n~", "ooooo"),
        ("~json\n«{\"a\":\"{x} ~\"}»\n~", "oooeo"),
        ("\u{feff}«{\"a\":1}»", "eooeo"),
        ("", "eee!e"),
        ("No.", "eeeee"),
        ("1. Result:\n~json\n«{\"a\":1}»\n~", "!oooo"),
        ("\"Done\" is the state:\n~json\n«{\"a\":1}»\n~", "!oooo"),
        (r#"«{"a":1}» {"#, "oooeo"),
        (r#"«{"a":1e999}»"#, "!!!!!"),
        (r#"«{"a":1}» :]"#, "!ooeo"),
        (r#"«{"a":1,"b":True,"c":3»"#, "!eeee"),
        (r#"«[{"id":1},{"id":2,"s":"x»"#, "!!!e!"),
    ];
    for (text, expected) in table {
        let letters = Framework::ALL.map(|framework| match run(framework, text) {
            outcome if outcome.value_differs => '!',
            outcome if outcome.accepted => 'o',
            _ => 'e',
        });
        assert_eq!(String::from_iter(letters), expected, "{text:?}");
    }
}

#[test]
fn a_wrong_result_is_put_in_words() {
    for (framework, text, phrase) in [
        (Framework::Langchain, r#"«[{"s":"re»"#, "a value it completed by closing a string and 2 brackets"),
        (
            Framework::Langchain,
            r#"«{"a":1,"b":Tr»"#,
            "a value it completed by dropping 7 bytes and closing 1 bracket",
        ),
        (Framework::Instructor, r#"«{"a":1}» see [1]"#, "[1], which is not the payload"),
        (Framework::LlamaIndex, r#"«[{"a":1}]»"#, r#"only a part of the payload: {"a":1}"#),
    ] {
        assert_eq!(run(framework, text).returned.unwrap(), phrase);
    }
}

#[test]
fn messages_are_the_frameworks_own() {
    let message = |framework, text: &str| run(framework, text).message.unwrap();
    assert!(
        message(Framework::Smolagents, r#"Thinking out loud first: {"a":1,}"#).ends_with("\n'nking out'.")
    );
    assert!(message(Framework::Smolagents, "{\"a\":1},\n{}").starts_with("JSON is invalid: you probably"));
    assert!(
        message(Framework::Langchain, " No. ").starts_with("Invalid json output: No.\nFor troubleshooting")
    );
    assert!(message(Framework::Instructor, &("{x} ".repeat(40) + "{}")).ends_with("work limit exceeded"));
    assert!(message(Framework::Instructor, &"é".repeat((1 << 20) + 1)).ends_with("1 MiB character limit"));
    assert!(crate::consumer::text::quoted(&vec![b'x'; (1 << 20) + 1]).ends_with("first 1 MiB of the input)"));
}
