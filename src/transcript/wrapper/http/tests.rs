use std::io::Read;

use data_encoding::{BASE64, HEXLOWER};
use flate2::Compression;
use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
use serde_json::{Value, json};

use super::body::Body;
use crate::source::{Span, View};
use crate::transcript::tests::{check, opened, summary, unread};
use crate::transcript::{Found, Wrapper};

const RESPONSE: &str = r#"{"choices":[{"message":{"content":"[1,\n2,]"}}]}"#;
const REPLY: &str = "openai-chat | text | unknown | [1,\n2,]";

fn packed(encoding: &str, text: &[u8]) -> Vec<u8> {
    let (mut bytes, level) = (Vec::new(), Compression::default());
    match encoding {
        "gzip" => GzEncoder::new(text, level).read_to_end(&mut bytes).unwrap(),
        "deflate" => ZlibEncoder::new(text, level).read_to_end(&mut bytes).unwrap(),
        "Deflate" => DeflateEncoder::new(text, level).read_to_end(&mut bytes).unwrap(),
        // One stored block and an empty last one.
        "br" => return [&((text.len() - 1) << 4 | 1 << 20).to_le_bytes()[..3], text, &[3]].concat(),
        _ => return ruzstd::encoding::compress_to_vec(text, ruzstd::encoding::CompressionLevel::Fastest),
    };
    bytes
}

fn response(header: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 200 OK\r\n{header}\r\n\r\n").as_bytes(), body].concat()
}

fn chunked(body: &[u8]) -> Vec<u8> {
    let chunk = |chunk: &[u8]| [format!("{:x};a=b\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat();
    body.chunks(20).chain([&b""[..]]).flat_map(chunk).collect()
}

#[test]
fn compressed_bodies_open_and_their_damage_fails() {
    let kinds = [
        ("gzip", "gzip"),
        ("deflate", "deflate"),
        ("Deflate", "deflate"),
        ("br", "brotli"),
        ("zstd", "zstd"),
    ];
    for (encoding, name) in kinds {
        let (header, body) = (format!("Content-Encoding: {encoding}"), packed(encoding, RESPONSE.as_bytes()));
        let with_newline = response(&header, &[&body[..], b"\n"].concat());
        assert_eq!(summary(&with_newline), [format!("http {name} {REPLY}")]);
        assert_eq!(unread(&with_newline), [""; 0]);
        let in_chunks = response(&format!("{header}\r\ntransfer-encoding: chunked"), &chunked(&body));
        assert_eq!(summary(in_chunks), [format!("http chunked {name} {REPLY}")]);
        assert_eq!(summary(response(&header, RESPONSE.as_bytes())), [format!("http {REPLY}")]);
        let cut = unread(response(&header, &body[..body.len() - 6]));
        assert!(cut[0].starts_with(&format!("fails: in a body, the {name} stream is cut off")), "{cut:?}");
    }
    for encoding in ["gzip", "deflate", "zstd"] {
        let mut body = packed(encoding, RESPONSE.as_bytes());
        *body.last_mut().unwrap() ^= 0x40;
        let damage = unread(response(&format!("content-encoding: {encoding}"), &body));
        assert!(damage[0].starts_with("fails") && damage[0].contains("damaged"), "{damage:?}");
    }
    let twice = packed("br", &packed("gzip", RESPONSE.as_bytes()));
    assert_eq!(
        summary(response("content-encoding: gzip, br", &twice)),
        [format!("http brotli gzip {REPLY}")]
    );
    assert_eq!(
        unread(response("content-encoding: lz4", b"\x04\x22\x4d\x18")),
        ["fails: a body has the unknown encoding lz4"]
    );
}

#[test]
fn a_packed_body_inside_another_is_named() {
    let in_har = |body: &str| {
        let content = json!({"mimeType": "application/json", "encoding": "base64", "text": BASE64.encode(body.as_bytes())});
        har(json!({}), 200, "", content)
    };
    let twice = in_har(&in_har(r#"{"choices":[{"message":{"content":"[1]"}}]}"#));
    assert_eq!(unread(twice), ["fails: a packed body inside another stays closed"]);
}

#[test]
fn bodies_share_a_bound() {
    let mut room = 1500;
    let outcomes = [(); 2].map(|()| {
        let mut body = Body::new(Wrapper::Http, View::raw(packed("gzip", &[b' '; 1000])));
        body.unpack(b"gzip", &mut room);
        (body.is_readable, matches!(&body.unread[..], [Found::Unread(unread)] if unread.fails))
    });
    assert_eq!(outcomes, [(true, false), (false, true)]);
}

#[test]
fn each_character_of_a_packed_body_is_found_again_from_its_raw_place() {
    let body = packed("gzip", RESPONSE.as_bytes());
    let capture = response("content-encoding: gzip", &body);
    let view = opened(&capture).unwrap().parts.remove(0).view;
    for at in 0..view.len() {
        let raw = view.to_raw(Span::sized(at, 1));
        assert_eq!(raw.as_span().of(&capture), body);
        assert_eq!(view.span_of_raw(raw), Span::sized(at, 1));
    }
}

#[test]
fn chunks_are_joined_unless_the_client_did_it() {
    let of = |body: &[u8]| response("Transfer-Encoding: chunked", body);
    let whole = chunked(RESPONSE.as_bytes());
    assert_eq!(summary(of(RESPONSE.as_bytes())), [format!("http {REPLY}")]);
    assert_eq!(
        summary(String::from_utf8(of(&whole)).unwrap().replace('\r', "")),
        [format!("http chunked {REPLY}")]
    );
    assert_eq!(summary(of(b"42\n")), ["http | text | unknown | 42\n"]);
    // A size counts bytes, also in a capture that is not UTF-8.
    assert_eq!(opened(of(b"3\r\n\"\xe9\"\r\n0\r\n\r\n")).unwrap().parts[0].text(), b"\"\xe9\"");
    assert_eq!(summary(of(b"2\r\n[1\r\n9\r\n,2")), ["http chunked | text | wrapper-cut | [1,2"]);
    assert_eq!(unread(of(b"3\r\n[1]\r\n")), ["fails: a chunked body ends before its last chunk"]);
    assert_eq!(unread(of(b"3\r\n[1]]\r\n0\r\n\r\n")), ["fails: a chunk of a body is not as long as it says"]);
}

#[test]
fn curls_notes_are_taken_out_wherever_they_stand() {
    let meter = "\r100   128  100   128    0     0   114k      0 --:--:-- --:--:-- --:--:--  125k";
    let head = "*   Trying 127.0.0.1:80...\n> POST /v1 HTTP/1.1\r\n> Host: a\r\n> \r\n} [9 bytes data]\n< HTTP/1.1 200 OK\r\n* no chunk\n< A: b\r\n< \r\n";
    let (start, end) = RESPONSE.split_at(36);
    let reply = format!("http {REPLY}");
    check(&[
        (
            &format!("{head}{start}{{ [5 bytes data]\n{meter}{end}* Connection #0 to host a left intact\n"),
            &[&reply],
        ),
        (&format!("{head}{RESPONSE}\n* a note of a later version\n"), &[&reply]),
        (&format!("< HTTP/2 200\nHTTP/2 200\n< a: b\na: b\n< \n\n{RESPONSE}"), &[&reply]),
        (
            &format!("  % Total    % Received % Xferd\n Dload\n{meter}HTTP/2 200\n\n{start}{meter}{end}"),
            &[&reply],
        ),
        (&format!("{head}Two:\n* one\n> two\n"), &["http | text | unknown | Two:\n* one\n> two\n"]),
        ("* Send this back:\nHTTP/1.1 200 OK\n\n{}", &[]),
        ("* one\n* two\n> a quotation\n{\"a\": 1}", &[]),
        ("curl it:\n```\nHTTP/1.1 200 OK\n\n{}\n```", &[]),
    ]);
    let failed = format!("{head}[1]curl: (18) transfer closed\n");
    assert_eq!(unread(failed), ["odd: the transfer failed (curl: (18) transfer closed)"]);
}

#[test]
fn a_request_comes_with_its_response() {
    let body = r#"{"model":"m","messages":[{"role":"user","content":"Count."}],"response_format":{"type":"json_object"}}"#;
    let captures = [
        format!("POST /v1 HTTP/1.1\nHost: a\n\n{body}\n\nHTTP/1.1 200 OK\n\n{RESPONSE}"),
        format!("> POST /v1 HTTP/2\n>\n| {body}\n* sent\n< HTTP/2 200\n<\n{RESPONSE}"),
        format!("$ curl -i a \\\n  -d '{body}'\nHTTP/2 200\n\n{RESPONSE}"),
    ];
    for capture in captures {
        let parts = opened(&capture).unwrap().parts;
        assert_eq!(parts.iter().map(|part| part.text()).collect::<Vec<_>>(), [&b"Count."[..], b"[1,\n2,]"]);
        assert!(parts[1].request.as_ref().unwrap().asks_for_json, "{capture}");
    }
}

#[test]
fn each_response_of_a_capture_is_read() {
    let quoting = "See\nHTTP/1.1 200 OK\na: b\n\n[]";
    check(&[
        (
            "HTTP/2 307\nlocation: /b\n\nmovedHTTP/2 429\na: b\n\n{\"detail\":\"slow\"}HTTP/2 200\na: b\n\n[1,]",
            &["http | response 1 | api-error | ", "http | response 2 | unknown | [1,]"],
        ),
        (
            &format!("HTTP/2 200\ncontent-length: {}\n\n{quoting}", quoting.len()),
            &[&format!("http | text | unknown | {quoting}")],
        ),
        (
            "$ curl -i a\nHTTP/2 200\n\n[1]\n$ curl -i \\\n  b\nHTTP/2 200\n\n[2]",
            &["http | response 1 | unknown | [1]\n", "http | response 2 | unknown | [2]"],
        ),
        ("HTTP/2 200\n\n[\"HTTP/1.1 200 OK\"]\n", &["http | text | unknown | [\"HTTP/1.1 200 OK\"]\n"]),
    ]);
}

fn har(request: Value, status: u16, encoding: &str, content: Value) -> String {
    let headers = json!([{"name": "Content-Encoding", "value": encoding}]);
    let response = json!({"status": status, "statusText": "", "headers": headers, "content": content});
    let request = json!({"postData": {"mimeType": "application/json", "text": request.to_string()}});
    json!({"log": {"entries": [{"request": request, "response": response}]}}).to_string()
}

#[test]
fn the_bodies_of_a_har_file_open_however_they_are_stored() {
    let ask = || json!({"model": "m", "messages": [{"role": "user", "content": "Count."}]});
    let content = |text: String, encoding: &str| json!({"mimeType": "application/json", "encoding": encoding, "text": text});
    let last = |har: String| summary(har).pop().unwrap_or_default();
    let (gzip, reply) = (packed("gzip", RESPONSE.as_bytes()), REPLY.replace("text", "turn 2"));
    let pieces =
        |encode: fn(&[u8]) -> String| json!(gzip.chunks(7).map(encode).collect::<Vec<_>>()).to_string();
    let stored = [
        ("gzip", content(RESPONSE.into(), ""), "har"),
        ("br", content(BASE64.encode(RESPONSE.as_bytes()), "base64"), "har base64"),
        ("br", content(BASE64.encode(&packed("br", RESPONSE.as_bytes())), "base64"), "har base64 brotli"),
        ("", content(pieces(|piece| BASE64.encode(piece)), "base64"), "har base64 gzip"),
        (
            "gzip",
            json!({"mimeType": "application/json", "_isBinary": true, "text": pieces(|piece| HEXLOWER.encode(piece))}),
            "har hex gzip",
        ),
    ];
    for (encoding, content, wrappers) in stored {
        assert_eq!(last(har(ask(), 200, encoding, content)), format!("{wrappers} {reply}"));
    }
    assert_eq!(
        last(har(ask(), 502, "", content("Bad gateway".into(), ""))),
        "har | turn 2 | api-error | Bad gateway"
    );
    let titan = content(json!({"results": [{"outputText": "[1,]"}]}).to_string(), "");
    assert_eq!(last(har(json!({"inputText": "Count."}), 200, "", titan)), "har | turn 2 | unknown | [1,]");

    let unread_of = |content| unread(har(ask(), 200, "", content));
    assert_eq!(
        unread_of(content("%%".into(), "base64")),
        ["fails: a body is not the base64 or hex that its entry says"]
    );
    assert_eq!(
        unread_of(json!({"mimeType": "text/event-stream"})),
        ["odd: the response to a request was not saved"]
    );
    assert_eq!(
        unread_of(content("{\"said\": \"hi\"}".into(), "")),
        ["odd: a response is in no form that is known"]
    );
    // Other traffic is none of ours.
    let refused = har(json!({}), 401, "", content("{\"error\": \"Unauthorized\"}".into(), ""));
    assert!(opened(refused.replace("\"postData\"", "\"method\":\"GET\",\"postData\"")).is_none());
    assert!(opened(har(json!({}), 404, "", content("{\"error\": \"gone\"}".into(), ""))).is_none());
    assert!(
        opened(har(json!({}), 200, "", json!({"mimeType": "image/png", "encoding": "base64", "text": "%"})))
            .is_none()
    );
}
