//! A recording is a transcript like any other.

use super::*;

#[test]
fn the_programs_error_is_matched_to_the_turn_that_caused_it() {
    let (host, upstream) = (Host::new(), Upstream::parrot());
    let program = host.record(&upstream);
    for reply in ["```json\n{\"forgiven\": 1}\n```", "{\"a\": 1}", "Sorry, I cannot.", "{\"b\": 2}"] {
        program.ask(reply);
    }
    let ended = program.end(&python_fails("Expecting value: line 1 column 1 (char 0)"));
    ended.exits(1).says("✗ Turn 6's reply");
    host.run("run.jsonl").exits(1).says("✗ Turn 6's reply");
    host.run("survey run.jsonl --consumer python").exits(1).says("2 of 4");
}

#[test]
fn a_program_that_fails_for_its_own_reasons_takes_the_tick_away() {
    let (host, upstream) = (Host::new(), Upstream::parrot());
    let program = host.record(&upstream);
    program.ask("{\"a\": 1}");
    let ended = program.end("printf '%s\\n' 'Traceback (most recent call last):' 'KeyError: 7' >&2; exit 1");
    assert!(!ended.says("The program exited with status 1: KeyError: 7").stderr.contains('✓'));
    assert!(!host.run("survey run.jsonl").says("the recorded program failed").stdout.contains('✓'));

    let host = Host::new();
    let program = host.record(&upstream);
    program.ask("{\"a\": 1,}");
    let caught = python_fails("Extra data: line 1 column 2 (char 1)").replace("exit 1", "");
    let ended = program.end(&format!(
        "{caught} printf '%s\\n' 'Traceback (most recent call last):' 'KeyError: 7' >&2; exit 1"
    ));
    ended.says("✗ The program exited with status 1: KeyError: 7. Turn 2's reply fails");
}

#[test]
fn the_headline_says_only_what_the_recording_shows() {
    let extra = python_fails("Extra data: line 9 column 2 (char 99)");
    let cases = [
        ("{\"a\": 1}", &*extra, "No recorded reply gives the program's error"),
        ("{\"a\": 1,}", "", "so it may cope with that"),
        ("Answer in JSON only.", "", "! Turn 2's reply is prose, though its prompt speaks of JSON"),
        ("{\"a\": 1}", "exit 130", "The program was interrupted"),
    ];
    for (reply, ending, words) in cases {
        let (host, upstream) = (Host::new(), Upstream::parrot());
        let program = host.record(&upstream);
        program.ask(reply);
        program.end(ending).says(words);
    }
}

#[test]
fn requests_that_were_under_way_at_once_compare_in_any_order() {
    let host = Host::new();
    for (name, prompts) in [("a", ["[1]", "[2]"]), ("b", ["[2]", "[1]"])] {
        let both_have_come = std::sync::Barrier::new(2);
        let upstream = Upstream::new(move |request, stream| {
            both_have_come.wait();
            stream
                .write_all(&response(
                    "200 OK",
                    "",
                    completion(if request.contains("[1]") { "{}" } else { "[]" }),
                ))
                .unwrap();
        });
        let program = host.start(&format!("record -o {name}.jsonl"), &[("OPENAI_BASE_URL", &upstream.url)]);
        let streams =
            prompts.map(|content| (program.send("/chat", "", &prompt(content)), upstream.request()));
        let _ = (streams.map(|(mut stream, _)| read_rest(&mut stream)), program.end(""));
    }
    host.run("compare a.jsonl b.jsonl").says("The runs agree in all 4 turns");
}

#[test]
fn the_requests_schema_applies_and_the_culprit_is_a_byte_of_the_file() {
    let (host, upstream) = (Host::new(), Upstream::parrot());
    let program = host.record(&upstream);
    let format =
        json!({"type": "json_schema", "json_schema": {"name": "n", "schema": {"required": ["total"]}}});
    let request =
        json!({"messages": [{"role": "user", "content": "{\"sum\": 1}"}], "response_format": format});
    read_rest(&mut program.send("/chat/completions", "", &request.to_string()));
    program.end("").exits(0).says("✗").says("total");

    let body = completion("{\"café\": ~1}");
    let (before, after) = body.as_bytes().split_at(body.find('é').unwrap() + 1);
    let (host, upstream) =
        (Host::new(), Upstream::always([STREAM_HEAD, &chunk(before), &chunk(after), &chunk("")].concat()));
    let program = host.record(&upstream);
    program.ask("Go");
    program.end("");
    let report: Value = serde_json::from_str(&host.run("inspect --json run.jsonl").stdout).unwrap();
    assert_eq!(report["parts"][1]["cause"]["span"][0], host.saved().find('~').unwrap(), "{report}");
}

#[test]
fn a_response_that_the_sdk_cannot_use_is_named() {
    let cases = [
        (response("429 Too Many Requests", "", r#"{"error": {"message": "slow down"}}"#), "slow down"),
        (response("200 OK", "Content-Type: text/html\r\n", "<html><body>Log in</body></html>"), "✗"),
        (response("200 OK", "", ""), "✗"),
        (response("200 OK", "", r#"{"odd": true}"#), "no form that is known"),
    ];
    for (answer, words) in cases {
        let (host, upstream) = (Host::new(), Upstream::always(answer));
        let program = host.record(&upstream);
        program.ask("Go");
        assert!(!program.end("").says(words).stderr.contains('✓'));
    }
}

#[test]
fn an_exchange_that_is_no_chat_is_read_or_named_or_left_alone() {
    let cases = [
        (r#"{"inputs": "Go"}"#, "", r#"[{"generated_text": "{\"a\": 1,}"}]"#, "comma"),
        (r#"{"odd": "Go"}"#, "", r#"{"odder": "{"}"#, "no form that is known"),
        (r#"{"odd": "#, "", "{}", "the body of request 1 is not JSON"),
        (r#"{"model": "m", "input": "Go"}"#, "Content-Type: audio/mpeg\r\n", "ID3\u{1}", "no reply"),
        (r#"{"model": "m", "input": "Go"}"#, "", r#"{"data": [{"embedding": [1]}]}"#, "no reply"),
    ];
    for (request, headers, body, words) in cases {
        let (host, upstream) = (Host::new(), Upstream::always(response("200 OK", headers, body)));
        let program = host.record(&upstream);
        read_rest(&mut program.send("/other", "Content-Type: application/json\r\n", request));
        program.end("").says(words);
    }
}

#[test]
fn two_recordings_compare_turn_by_turn() {
    let host = Host::new();
    for (name, amount) in [("a", 10), ("b", 9999)] {
        let upstream = Upstream::new(move |request, stream| {
            let reply = json!({"refund": if request.contains("second") { amount } else { 0 }});
            stream.write_all(&response("200 OK", "", completion(&reply.to_string()))).unwrap();
        });
        let program = host.start(&format!("record -o {name}.jsonl"), &[("OPENAI_BASE_URL", &upstream.url)]);
        let _ = (program.ask("first"), program.ask("second"), program.end(""));
    }
    host.run("compare a.jsonl b.jsonl").says("agree for 3 turns").says("9999");
}
