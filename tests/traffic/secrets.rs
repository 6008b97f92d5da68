//! Credentials are forwarded, and never saved or printed.

use flate2::write::GzEncoder;

use super::*;

#[test]
fn no_credential_is_saved_wherever_it_is_repeated() {
    let secrets = [
        "sk-header-1",
        "query-key-2",
        "cookie-val-3",
        "set-cookie-4",
        "url-pass-5",
        "env-key-6",
        "odd-head-7",
    ];
    let echo = json!({"error": {"message": format!("bad {}", secrets[..6].join(" "))}}).to_string();
    let answer = echo.clone();
    let upstream = Upstream::new(move |_, stream| {
        let head = "HTTP/1.1 401 No\r\nSet-Cookie: s=set-cookie-4\r\nX-Seen: sk-header-1\r\nTransfer-Encoding: chunked\r\n\r\n";
        let chunks: Vec<u8> = answer.as_bytes().chunks(5).chain([&[][..]]).flat_map(chunk).collect();
        stream.write_all(&[head.as_bytes(), &chunks].concat()).unwrap();
    });
    let (host, url) = (Host::new(), upstream.url.replace("//", "//me:url-pass-5@"));
    let mut program =
        host.start("record -o run.jsonl", &[("OPENAI_BASE_URL", &url), ("OTHER_API_KEY", "env-key-6")]);
    program.tell("printf 'early sk-head' >&2; sleep 0.3; echo er-1 >&2; sleep 0.3; echo told");
    program.line();
    let headers = "Authorization: Bearer sk-header-1\r\nCookie: c=cookie-val-3\r\nX-Mine: odd-head-7\r\n";
    let got =
        read_rest(&mut program.send("/chat?key=query-key-2", headers, &prompt("my key is sk-header-1")));
    assert_eq!(
        body_of(&got),
        echo.as_bytes().chunks(5).chain([&[][..]]).flat_map(chunk).collect::<Vec<u8>>()
    );
    let sent = upstream.request();
    assert!([0, 1, 2, 6].iter().all(|&index| sent.contains(secrets[index])), "{sent}");
    let ended = program.end("echo late query-key-2 >&2; exit 1");

    let pieces = |kind| {
        host.events(kind).iter().map(|event| event["text"].as_str().unwrap().to_owned()).collect::<String>()
    };
    let ours = ended.stderr.split_once("fencescope:").unwrap().1;
    let seen = [
        host.saved(),
        pieces("chunk"),
        pieces("stderr"),
        ours.into(),
        host.run("inspect --all run.jsonl").stdout,
    ];
    for secret in secrets {
        assert!(seen.iter().all(|text| !text.contains(secret)), "{secret} in {seen:#?}");
    }
    assert_eq!(pieces("chunk").len(), echo.len());
    assert!(ended.stderr.starts_with("early sk-header-1 late query-key-2"), "the program's own words pass");
}

#[test]
fn a_compressed_body_that_repeats_a_key_is_saved_masked_and_replayed_plain() {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::best());
    packed.write_all(completion("[\"sk-packed-1\"]").as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    let upstream = Upstream::always(response("200 OK", "Content-Encoding: gzip\r\n", &packed));
    for (key, is_repeated) in [("sk-packed-1", true), ("sk-another", false)] {
        let host = Host::new();
        let ask = |program: &Running| {
            read_rest(&mut program.send("/chat", &format!("x-api-key: {key}\r\n"), &prompt("Go")))
        };
        let program = host.record(&upstream);
        assert_eq!(body_of(&ask(&program)), packed);
        program.end("").says(if is_repeated { "saved as asterisks" } else { "✓" });
        let reply = host.run("extract --unwrap run.jsonl").stdout;
        assert_eq!(reply.trim(), if is_repeated { "[\"***********\"]" } else { "[\"sk-packed-1\"]" });

        let again = host.replay();
        let got = ask(&again);
        assert_eq!((text(&got).contains("gzip"), body_of(&got) == packed), (!is_repeated, !is_repeated));
        assert_eq!(again.end("").stderr.contains("saved masked"), is_repeated);
    }
}
