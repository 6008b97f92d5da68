use super::*;

const TRAILING: &str = "Expecting property name enclosed in double quotes: line 1 column 9 (char 8)";

/// A recording of these prompts, whose program then ran `ending`.
fn recorded(prompts: &[&str], ending: &str) -> Host {
    let (host, upstream) = (Host::new(), Upstream::parrot());
    let program = host.record(&upstream);
    prompts.iter().for_each(|prompt| drop(program.ask(prompt)));
    program.end(ending);
    host
}

fn replayed(host: &Host, prompts: &[&str], ending: &str) -> (Vec<String>, Ended) {
    let program = host.replay();
    (prompts.iter().map(|prompt| text(body_of(&program.ask(prompt)))).collect(), program.end(ending))
}

#[test]
fn any_bytes_come_back_in_their_chunks_with_no_server() {
    let pieces: [&[u8]; 5] = [b"caf\xc3", b"\xa9 \"\\\n", b"\0\x01\xff", "é\u{2028}".as_bytes(), b""];
    let body = pieces.map(chunk).concat();
    let (host, upstream) = (Host::new(), Upstream::always([STREAM_HEAD, &body].concat()));
    let program = host.record(&upstream);
    program.ask("Go");
    program.end("");
    let again = host.start("replay run.jsonl", &[("OPENAI_BASE_URL", &upstream.url)]);
    let got = again.ask("Go");
    assert!(
        body_of(&got) == body && text(&got).contains("content-type: text/event-stream"),
        "{}",
        text(&got)
    );
    again
        .end("")
        .exits(0)
        .says("✓ The request is the recorded one")
        .says("✓ This host ended as the recorded one did");
    assert_eq!(upstream.requests.try_iter().count(), 1);
}

#[test]
fn requests_match_by_content_and_then_by_order() {
    let host = recorded(&["[1]", "[2]", "[3]"], "");
    let (bodies, ended) = replayed(&host, &["[3]", "[1]", "[2]"], "");
    assert_eq!(bodies, ["[3]", "[1]", "[2]"].map(completion));
    ended.exits(0).says("All 3 requests are the recorded ones");

    let (bodies, ended) = replayed(&host, &["[1]", "[9]", "[3]", "[4]"], "");
    assert!(bodies[1] == completion("[2]") && bodies[3].contains("no response left"));
    ended
        .exits(1)
        .says(r#"Request 2 differs from the recorded one: /messages/0/content is "[9]" here and "[2]" in"#);
    ended.says("1 later request did not match");
    replayed(&host, &["[1]"], "").1.exits(1).says("2 recorded requests never came");
}

#[test]
fn it_says_whether_it_is_the_bytes_or_the_code() {
    let (prompts, fails) = (["{\"a\": 1,}"], python_fails(TRAILING));
    let host = recorded(&prompts, &fails);
    replayed(&host, &prompts, &fails)
        .1
        .exits(1)
        .says("ended as the recorded one did")
        .says("look at the bytes");
    replayed(&host, &prompts, "").1.exits(0).says("ended differently").says("it is the code");
    replayed(&host, &prompts, &python_fails("Extra data: line 1 column 2 (char 1)"))
        .1
        .exits(1)
        .says("Both fail");
    let (_, unfair) = replayed(&host, &["other"], "");
    assert!(!unfair.exits(1).stderr.contains("it is the code"));
    let (_, cut_short) = replayed(&recorded(&["[1]", prompts[0]], &fails), &["[1]"], "");
    assert!(!cut_short.exits(1).stderr.contains("it is the code"));
    replayed(&recorded(&prompts, "exit 5"), &prompts, "exit 5").1.says("no parser's error");
    replayed(&recorded(&prompts, ""), &prompts, "exit 5").1.exits(5).says("it is the code");
}

#[test]
fn a_stand_in_key_may_be_a_word_of_the_prompt() {
    let host = recorded(&["for example"], "");
    let program = host.start("replay run.jsonl", &[("OPENAI_API_KEY", "example")]);
    program.ask("for example");
    program.end("").exits(0);
}

#[test]
fn a_redirect_on_the_same_server_is_recorded_and_one_to_another_is_named() {
    let upstream = Upstream::new(|request, stream| {
        let answer = match request.split(' ').nth(1) {
            Some("/v1/old") => response("307 Temporary Redirect", "Location: /v2/new\r\n", ""),
            Some("/v2/new") => response("200 OK", "", completion("[2]")),
            _ => response("307 Temporary Redirect", "Location: http://127.0.0.1:9/\r\n", ""),
        };
        stream.write_all(&answer).unwrap();
    });
    let host = Host::new();
    let follow = |program: Running| {
        let mut stream = program.connect(&format!("GET {}/old HTTP/1.1\r\n\r\n", program.base().1));
        assert!(read_until(&mut stream, "\r\n\r\n").contains("ocation: /v2/new\r\n"));
        let next = "GET /v2/new HTTP/1.1\r\nConnection: close\r\n\r\n";
        assert!(
            text(&read_rest(&mut program.connect(next))).contains("404"),
            "another caller has not shown the token"
        );
        stream.write_all(next.as_bytes()).unwrap();
        assert_eq!(body_of(&read_rest(&mut stream)), completion("[2]").as_bytes());
        program.ask("Go");
        program.end("")
    };
    follow(host.record(&upstream)).says("request 3 sent the program elsewhere");
    follow(host.replay()).says("! All 3 requests").says("on to a real server");
}

#[test]
fn what_is_no_sound_recording_is_refused() {
    let host = recorded(&["[1]", "[2]"], "");
    let saved = host.saved();
    let cases = [
        ("{}\n".to_owned(), "not a recording"),
        (saved.replace("\"fencescope_recording\":1", "\"fencescope_recording\":2"), "format 2"),
        (saved.replacen("\"event\":\"chunk\"", "\"event\"", 1), "line 5 is no event"),
    ];
    for (text, words) in cases {
        std::fs::write(host.path("bad"), text).unwrap();
        host.run("replay bad -- true").exits(2).says(words);
    }
    std::fs::write(host.path("run.jsonl"), &saved[..saved.rfind("{\"event\":\"exit").unwrap() + 9]).unwrap();
    replayed(&host, &["[1]", "[2]"], "").1.exits(0).says("does not say how its own ended");
}

#[test]
fn a_recording_of_format_1_is_still_replayed_and_judged() {
    let host = Host::new();
    std::fs::write(host.path("run.jsonl"), include_str!("format-1.jsonl")).unwrap();
    let program = host.replay();
    assert!(text(&program.ask("Go")).contains("caf"));
    program
        .end(&python_fails(TRAILING))
        .says("The request is the recorded one")
        .says("ended as the recorded one did");
    host.run("inspect run.jsonl").exits(1).says("comma");
}
