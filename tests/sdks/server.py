"""A stand-in for the vendors' APIs. Its model replies with whatever follows "Say: " in the prompt."""

import gzip
import http.server
import json
import ssl
import threading
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def pieces(text: str) -> list[str]:
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def event(data: Json, is_named: bool = False) -> str:
    name = f"event: {data['type']}\n" if is_named else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n"


def chat(text: str, streams: bool) -> Json | list[str]:
    base = {"id": "c1", "created": 1, "model": "m"}
    if not streams:
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return {**base, "object": "chat.completion", "choices": [choice]}
    deltas: list[Json] = [{"delta": {"role": "assistant", "content": piece}, "finish_reason": None} for piece in pieces(text)]
    deltas.append({"delta": {}, "finish_reason": "stop"})
    chunks = [event({**base, "object": "chat.completion.chunk", "choices": [{"index": 0, **delta}]}) for delta in deltas]
    return [*chunks, "data: [DONE]\n\n"]


def anthropic(text: str, streams: bool) -> Json | list[str]:
    message = {"id": "m1", "type": "message", "role": "assistant", "model": "m", "usage": {"input_tokens": 1, "output_tokens": 1}}
    if not streams:
        return {**message, "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": piece}} for piece in pieces(text)),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]
    return [event(data, is_named=True) for data in events]


def gemini(text: str, streams: bool) -> Json | list[str]:
    def response(piece: str, **more: str) -> Json:
        return {"candidates": [{"content": {"role": "model", "parts": [{"text": piece}]}, **more}]}

    if not streams:
        return response(text, finishReason="STOP")
    return [*(event(response(piece)) for piece in pieces(text)), event(response("", finishReason="STOP"))]


def ollama(text: str, streams: bool) -> Json | list[str]:
    def response(piece: str, **more: object) -> Json:
        return {"model": "m", "created_at": "2026-01-01T00:00:00Z", "message": {"role": "assistant", "content": piece}, **more}

    if not streams:
        return response(text, done=True, done_reason="stop")
    lines = [*(response(piece, done=False) for piece in pieces(text)), response("", done=True, done_reason="stop")]
    return [json.dumps(line, ensure_ascii=False) + "\n" for line in lines]


APIS = {"/chat/completions": chat, "/v1/messages": anthropic, "enerateContent": gemini, "/api/chat": ollama}


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, tls: ssl.SSLContext | None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        # Each request's path, headers and body.
        self.seen: list[tuple[str, dict[str, str], bytes]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Server

    def log_message(self, format: str, *arguments: object) -> None:
        pass

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        # Node offers Brotli only to an https URL.
        headers = {name: value for name, value in self.headers.items() if name.lower() not in ("connection", "accept-encoding")}
        self.server.seen.append((self.path, headers, body))
        request = json.loads(body)
        text = next(text.removeprefix("Say: ") for text in strings(request) if text.startswith("Say: "))
        api = next(api for path, api in APIS.items() if path in self.path)
        reply = api(text, bool(request.get("stream")) or "alt=sse" in self.path)
        self.send_response(200)
        if isinstance(reply, dict):
            packed = gzip.compress(json.dumps(reply).encode())
            for header in [("Content-Type", "application/json"), ("Content-Encoding", "gzip"), ("Content-Length", str(len(packed)))]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(packed)
            return
        self.send_header("Content-Type", "application/x-ndjson" if api is ollama else "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        # Chunks of 37 bytes part lines and characters alike.
        stream = "".join(reply).encode()
        chunks = [*(stream[start : start + 37] for start in range(0, len(stream), 37)), b""]
        self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks))
