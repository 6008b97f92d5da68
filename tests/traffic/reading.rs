//! A recording is a transcript like any other.

use super::*;

#[test]
fn the_programs_error_is_matched_to_the_turn_that_caused_it() {
    let (host, upstream) = (Host::new(), Upstream::parrot());
    let program = host.record(&upstream);
    for reply in ["{'forgiven': 1}", "{\"a\": 1}", "Sorry, I cannot.", "{\"b\": 2}"] {
        program.ask(reply);
    }
    let ended = program.end(&python_fails("Expecting value: line 1 column 1 (char 0)"));
    ended.exits(1).says("✗ Turn 6's reply");
    host.run("run.jsonl").exits(1).says("✗ Turn 6's reply");
    host.run("survey run.jsonl").exits(1);
}

#[test]
fn a_program_that_fails_for_its_own_reasons_takes_the_tick_away() {
    let (host, upstream) = (Host::new(), Upstream::parrot());
    let program = host.record(&upstream);
    program.ask("{\"a\": 1}");
    let ended = program.end("printf '%s\\n' 'Traceback (most recent call last):' 'KeyError: 7' >&2; exit 1");
    assert!(!ended.says("The program exited with status 1: KeyError: 7").stderr.contains('✓'));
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
