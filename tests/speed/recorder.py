"""Measures `record` beside mitmdump, between a client and a server that both run here on 127.0.0.1."""

import base64
import hashlib
import http.client
import http.server
import json
import multiprocessing
import random
import signal
import socket
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from process import BINARY, run

REQUEST = json.dumps({"model": "m", "messages": [{"role": "user", "content": "word " * 200}]}).encode()
REPLY = json.dumps({"choices": [{"message": {"content": json.dumps({"text": "word " * 200})}, "finish_reason": "stop"}]}).encode()
STREAMS, CHUNKS, REQUESTS, LARGE = 200, 200, 3000, 1_000_000_000
DOWNLOAD = "import os, urllib.request as u; r = u.urlopen(os.environ['BASE'] + '/large', b''); print(sum(map(len, iter(lambda: r.read(1 << 20), b''))))"


def chunks(seed: str) -> list[bytes]:
    draw = random.Random(seed)
    return [draw.randbytes(draw.randrange(1, 400)) for _ in range(CHUNKS)]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *arguments: object) -> None:
        pass

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        sized = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
        if self.path == "/reply":
            self.wfile.write(sized % len(REPLY) + REPLY)
        elif self.path == "/large":
            self.wfile.write(sized % LARGE)
            for _ in range(LARGE // 1_000_000):
                self.wfile.write(b"0123456789" * 100_000)
        else:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            for chunk in [*chunks(self.path), b""]:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                time.sleep(0.01)


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 1024


class Client:
    def __init__(self, url: str) -> None:
        self.base = urlsplit(url).path
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def post(self, path: str) -> bytes:
        self.connection.request("POST", self.base + path, REQUEST, {"Authorization": "Bearer sk-0123456789abcdef"})
        return self.connection.getresponse().read()

    def ms(self) -> float:
        start = time.perf_counter()
        assert self.post("/reply") == REPLY
        return (time.perf_counter() - start) * 1000


def start_recorder(upstream: str, file: Path) -> tuple[subprocess.Popen[str], str]:
    command = [BINARY, "record", "-o", str(file), "--force", "--port", "0", "--to", upstream]
    recorder = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert recorder.stdout
    return recorder, recorder.stdout.readline().strip()


def start_mitmdump(upstream: str, folder: Path) -> tuple[subprocess.Popen[str], str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"-q --mode reverse:{upstream} --listen-host 127.0.0.1 -p {port}".split()
    peer = subprocess.Popen(["mitmdump", *options, "--set", f"confdir={folder}/mitm", "-w", folder / "mitm.flows"], text=True)
    while peer.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.1)
    return peer, f"http://127.0.0.1:{port}"


def stop(process: subprocess.Popen[str]) -> None:
    process.send_signal(signal.SIGTERM)
    process.wait()


def added_delays(upstream: str, folder: Path) -> tuple[float, float]:
    """Ours and mitmdump's, over the direct request. The three take turns, on kept connections."""
    proxies = [start_recorder(upstream, folder / "delay.jsonl"), start_mitmdump(upstream, folder)]
    clients = [Client(url) for url in [upstream, *(url for _, url in proxies)]]
    times: list[list[float]] = [[], [], []]
    for _ in range(REQUESTS // 100):
        for client, own in zip(clients, times):
            own.extend(client.ms() for _ in range(100))
    for process, _ in proxies:
        stop(process)
    direct, ours, theirs = map(statistics.median, times)
    return ours - direct, theirs - direct


def whole_streams(upstream: str, file: Path) -> tuple[int, int]:
    """How many streams reached their client exactly, and how many the file."""
    recorder, url = start_recorder(upstream, file)
    paths = [f"/stream/{number}" for number in range(STREAMS)]
    with ThreadPoolExecutor(STREAMS) as pool:
        received = list(pool.map(lambda path: Client(url).post(path), paths))
    stop(recorder)
    path_by_id, saved = {}, {path: hashlib.sha256() for path in paths}
    for event in map(json.loads, file.read_bytes().splitlines()[1:]):
        if event["event"] == "request":
            path_by_id[event["id"]] = event["path"]
        elif event["event"] == "chunk":
            piece = event.get("text", "").encode() + event.get("latin1", "").encode("latin1") + base64.b64decode(event.get("base64", ""))
            saved[path_by_id[event["id"]]].update(piece)
    sent = [b"".join(chunks(path)) for path in paths]
    in_file = sum(saved[path].digest() == hashlib.sha256(body).digest() for path, body in zip(paths, sent))
    return sum(a == b for a, b in zip(sent, received)), in_file


def table(folder: Path) -> None:
    server = Server(("127.0.0.1", 0), Handler)
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    upstream, file = f"http://127.0.0.1:{server.server_port}", folder / "recording.jsonl"
    print("| work | result |\n|---|---|")
    ours, theirs = added_delays(upstream, folder)
    print(f"| delay added to a request | {ours:.2f} ms; mitmdump adds {theirs:.2f} ms, {theirs / ours:.0f}× as much |", flush=True)
    received, saved = whole_streams(upstream, file)
    print(f"| {STREAMS} streams at once, of {CHUNKS} chunks each | {received} received exactly, {saved} saved exactly |", flush=True)
    for name, line in [("record", ["record", "-o", file, "--force", "--to", upstream, "--env", "BASE"]), ("replay", ["replay", file])]:
        cost = run([BINARY, *map(str, line), "--", sys.executable, "-c", DOWNLOAD], patience=600)
        assert cost.code == 0 and str(LARGE).encode() in cost.output, cost.output
        print(f"| `{name}` of a 1 GB response | {cost.seconds:.1f} s, at most {cost.mebibytes:.0f} MiB |", flush=True)
    file.unlink()
