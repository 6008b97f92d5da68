//! The program gets what it would have got without us.

use std::sync::{Barrier, Mutex};

use super::*;

#[test]
fn status_headers_and_bytes_pass_unchanged_both_ways() {
    let body: Vec<u8> = (0..=255).collect();
    let headers = "X-Odd-CASE: 1\r\nLocation: /elsewhere\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nKeep-Alive: timeout=5\r\n";
    let (host, upstream) = (Host::new(), Upstream::always(response("307 Go Away", headers, &body)));
    let program = host.record(&upstream);
    let got = read_rest(&mut program.send(
        "/a%2Fb/../c?x=1&y",
        "Authorization: Bearer k\r\nx-TWO: é\r\nTE: gzip\r\n",
        "hi",
    ));
    let sent = upstream.request();
    let address = upstream.url.trim_start_matches("http://");
    let expected = "Authorization: Bearer k\r\nx-TWO: é\r\nContent-Length: 2\r\n\r\nhi";
    assert_eq!(sent, format!("POST /v1/a%2Fb/../c?x=1&y HTTP/1.1\r\nHost: {address}\r\n{expected}"));
    let head = "HTTP/1.1 307 Go Away\r\nX-Odd-CASE: 1\r\nLocation: /elsewhere\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\n";
    assert!(text(&got).starts_with(&format!("{head}Content-Length: 256\r\n")), "{}", text(&got));
    assert_eq!(body_of(&got), body);
    program.end("").exits(0).says("1 request saved in run.jsonl");
    assert!(upstream.requests.try_recv().is_err(), "the redirect was followed");
}

#[test]
fn chunks_pass_as_they_arrive_and_many_requests_at_once() {
    const STREAMS: usize = 20;
    let all_have_started = Arc::new(Barrier::new(STREAMS + 1));
    let barrier = Arc::clone(&all_have_started);
    let upstream = Upstream::new(move |request, stream| {
        stream.write_all(&[STREAM_HEAD, &chunk("first;")].concat()).unwrap();
        barrier.wait();
        stream.write_all(&[chunk(request.rsplit('\n').next().unwrap()), chunk("")].concat()).unwrap();
    });
    let host = Host::new();
    let program = host.record(&upstream);
    let mut streams: Vec<TcpStream> =
        (0..STREAMS).map(|n| program.send("/x", "", &format!("n{n}"))).collect();
    for stream in &mut streams {
        assert!(read_until(stream, "first;\r\n").ends_with("first;\r\n"));
    }
    assert_eq!(host.events("chunk").len(), STREAMS, "each is saved as it happens");
    all_have_started.wait();
    for (n, stream) in streams.iter_mut().enumerate() {
        assert_eq!(read_rest(stream), [chunk(format!("n{n}")), chunk("")].concat());
    }
    program.end("").exits(0);
    assert!(host.events("end").iter().map(|end| &end["how"]).eq([&json!("complete"); STREAMS]));
}

#[test]
fn a_dropped_upstream_is_a_dropped_connection_and_is_not_asked_again() {
    let arrived = chunk(delta("{\"a\": "));
    for before_the_drop in [Vec::new(), [STREAM_HEAD, &arrived].concat()] {
        let (host, upstream) = (Host::new(), Upstream::always(before_the_drop.clone()));
        let program = host.record(&upstream);
        let got = program.ask("Go");
        assert!(
            if before_the_drop.is_empty() { got.is_empty() } else { body_of(&got) == arrived },
            "{}",
            text(&got)
        );
        program.end("").says(if got.is_empty() { "request 1 got no response" } else { "dropped" });
        assert_eq!(
            (upstream.requests.try_iter().count(), &host.events("end")[0]["how"]),
            (1, &json!("dropped"))
        );
        host.run("inspect run.jsonl").exits(1);

        let again = host.replay();
        let replayed = again.ask("Go");
        assert!(if got.is_empty() { replayed.is_empty() } else { body_of(&replayed) == arrived });
        again.end("").exits(0);
    }
}

#[test]
fn a_client_that_leaves_ends_the_upstream_request() {
    for has_head in [false, true] {
        let (tell, closed) = channel();
        let tell = Mutex::new(tell);
        let upstream = Upstream::new(move |_, stream| {
            stream
                .write_all(&if has_head { [STREAM_HEAD, &chunk("one")].concat() } else { Vec::new() })
                .unwrap();
            tell.lock().unwrap().send(stream.read(&mut [0]).map_err(|error| error.kind())).unwrap();
        });
        let host = Host::new();
        let program = host.record(&upstream);
        let mut stream = program.send("/chat/completions", "", &prompt("Go"));
        upstream.request();
        read_until(&mut stream, if has_head { "one\r\n" } else { "" });
        drop(stream);
        assert_eq!(closed.recv().unwrap(), Ok(0));
        program.end("").says("the program stopped waiting");
    }
}

#[test]
fn only_a_caller_that_knows_the_path_is_served_and_only_by_the_upstream() {
    let (host, upstream, other) =
        (Host::new(), Upstream::always(response("200 OK", "", "")), Upstream::always(""));
    let program = host.record(&upstream);
    let (base, other_address) = (program.base().1, other.url.trim_start_matches("http://"));
    let status = |line: &str| {
        let request = format!("{line} HTTP/1.1\r\nHost: {other_address}\r\nConnection: close\r\n\r\n");
        read_until(&mut program.connect(&request), "\r\n")
    };
    let (guess, no_route) = (format!("/{}/0", "0".repeat(32)), format!("{base}99"));
    for target in
        ["/", "/v1/models", "/0", &guess, &no_route, &format!("{base}@{other_address}/"), &other.url]
    {
        assert!(status(&format!("GET {target}")).contains("404"), "{target}");
    }
    assert!(status(&format!("CONNECT {other_address}")).contains("404"));
    assert!(upstream.requests.try_recv().is_err());
    for target in [format!("{}{base}/x", other.url), format!("{base}//{other_address}/")] {
        assert!(
            status(&format!("GET {target}")).contains("200") && upstream.request().starts_with("GET /v1/")
        );
    }
    program.end("").says("2 requests");
    assert!(other.requests.try_recv().is_err());
}

#[test]
fn the_proxy_of_the_upstreams_scheme_is_used_and_the_program_is_exempt_from_it() {
    let [plain, tunnel, direct] = [(); 3].map(|()| Upstream::always(response("403 Forbidden", "", "")));
    let with_login = plain.url.replace("//", "//me:pass-word@");
    let ask = |upstream: &str, exempt: &str| {
        let host = Host::new();
        let proxies = [("http_proxy", &*with_login), ("HTTPS_PROXY", &tunnel.url), ("NO_PROXY", exempt)];
        let program =
            host.start("record -o run.jsonl", &[&proxies[..], &[("OPENAI_BASE_URL", upstream)]].concat());
        program.ask("Go");
        let ended = program.end("echo $no_proxy $NO_PROXY");
        assert!(!host.saved().contains("pass-word"));
        ended.stdout
    };
    assert_eq!(ask(&direct.url, "a.test"), "a.test,127.0.0.1 a.test,127.0.0.1\n");
    let proxied = plain.request();
    assert!(proxied.starts_with(&format!("POST {}/chat/completions ", direct.url)), "{proxied}");
    assert!(proxied.contains("Basic bWU6cGFzcy13b3Jk"));
    ask(&direct.url.replace("http", "https"), "");
    assert!(tunnel.request().starts_with(&direct.url.replace("http://", "CONNECT ")));
    assert!(direct.requests.try_recv().is_err());
    ask(&direct.url, "127.0.0.1");
    assert!(direct.request().starts_with("POST /chat/completions "));
}

#[test]
fn a_websocket_passes_through() {
    let upstream = Upstream::new(|_, stream| {
        stream
            .write_all(
                b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
            )
            .unwrap();
        let said = read_until(stream, "!");
        stream.write_all(said.to_uppercase().as_bytes()).unwrap();
    });
    let host = Host::new();
    let program = host.record(&upstream);
    let base = program.base().1;
    let mut stream = program
        .connect(&format!("GET {base}/live HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"));
    assert!(read_until(&mut stream, "\r\n\r\n").contains("Upgrade: websocket"));
    stream.write_all(b"hello!").unwrap();
    assert_eq!(read_until(&mut stream, "!"), "HELLO!");
    program.end("").exits(0).says("WebSocket");
}

#[test]
fn with_a_port_and_no_command_it_serves_until_it_is_stopped() {
    let (host, upstream) = (Host::new(), Upstream::parrot());
    let server =
        Running::new(&mut host.command(&format!("record -o run.jsonl --port 0 --to {}/v1", upstream.url)));
    assert_eq!(body_of(&server.ask("[1]")), completion("[1]").as_bytes());
    let port = server.base().0.rsplit(':').next().unwrap();
    host.run(&format!("record -o other.jsonl --port {port}")).exits(2).says("address already in use");
    assert!(!host.path("other.jsonl").exists());
    server.signal("INT");
    Ended::of(server.child).exits(0).says("✓");
}
