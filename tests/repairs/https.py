"""Repairs through an HTTPS server on 127.0.0.1 whose authority is made here, with and without trusting it."""

import http.server
import json
import os
import ssl
import subprocess
import sys
import tempfile
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        body = json.dumps({"choices": [{"message": {"content": "[1]"}, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def certify(folder: str, name: str, options: str) -> None:
    line = f"openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN={name} -keyout {name}.key -out {name}.pem"
    subprocess.run(f"{line} {options}".split(), cwd=folder, check=True, capture_output=True)


def repair(url: str, authority: str) -> tuple[int, str, str]:
    ran = subprocess.run(
        [sys.argv[1], "repair", "-", "--endpoint", url],
        input="[1,]",
        env={**os.environ, "SSL_CERT_FILE": authority, "API_KEY": ""},
        capture_output=True,
        text=True,
        check=False,
    )
    return ran.returncode, ran.stdout, ran.stderr


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        certify(folder, "ca", "")
        extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        certify(folder, "server", f"-CA ca.pem -CAkey ca.key {extensions}")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(f"{folder}/server.pem", f"{folder}/server.key")
        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/v1/chat/completions"

        trusted = repair(url, f"{folder}/ca.pem")
        assert trusted[:2] == (0, "[1]"), trusted
        for authority, words in [("", "not trusted"), (f"{folder}/ca.key", "no PEM certificate")]:
            refused = repair(url, authority)
            assert refused[:2] == (2, "") and words in refused[2], refused
    print("HTTPS: a private authority is trusted only through SSL_CERT_FILE")


if __name__ == "__main__":
    main()
