"""Records and replays the vendors' real SDKs, against servers on 127.0.0.1, and holds the results to direct runs.

run.py FENCESCOPE, with the SDKs installed for this Python and Node's `openai` on NODE_PATH.
"""

import json
import os
import ssl
import subprocess
import sys
import tempfile
from pathlib import Path

from server import Server

KEY = "sk-test-0123456789abcdef"
NODE = """
const client = new (require("openai")[process.argv[1]])({apiVersion: "2024-10-21"});
(async () => {
  for (let [mode, reply, ...rest] = process.argv.slice(2); mode; [mode, reply, ...rest] = rest) {
    const stream = mode === "stream", messages = [{role: "user", content: `Say: ${reply}`}];
    const answer = await client.chat.completions.create({model: "m", messages, stream});
    let text = stream ? "" : answer.choices[0].message.content;
    if (stream) for await (const chunk of answer) text += chunk.choices[0].delta.content ?? "";
    console.log(JSON.parse(text));
  }
})();
"""
PYTHON = [sys.executable, str(Path(__file__).with_name("program.py"))]
# The program, its variable and the path that this ends in, and whether its server has TLS.
PROGRAMS = {
    "openai": ([*PYTHON, "openai"], "OPENAI_BASE_URL", "/v1", True),
    "openai, Azure": ([*PYTHON, "azure"], "AZURE_OPENAI_ENDPOINT", "/", False),
    "anthropic": ([*PYTHON, "anthropic"], "ANTHROPIC_BASE_URL", "", False),
    "google-genai": ([*PYTHON, "gemini"], "GOOGLE_GEMINI_BASE_URL", "/", False),
    "ollama": ([*PYTHON, "ollama"], "OLLAMA_HOST", "", False),
    "langchain-openai": ([*PYTHON, "langchain"], "OPENAI_API_BASE", "/v1", False),
    "Node's openai": (["node", "-e", NODE, "OpenAI"], "OPENAI_BASE_URL", "/v1", True),
    "Node's openai, Azure": (["node", "-e", NODE, "AzureOpenAI"], "AZURE_OPENAI_ENDPOINT", "", False),
}
GOOD, BROKEN = '{"city": "Zürich 東京東京東京東京 🙂", "n": [1, 2]}', '{"verdict": "ok", "score": 1,}'


def run(command: list[str], variables: dict[str, str], folder: str) -> tuple[int, str, str]:
    ran = subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True, check=False, timeout=600)
    return ran.returncode, ran.stdout, " ".join(ran.stderr.split())


def check(name: str, fencescope: str, server: Server, base: dict[str, str], folder: str) -> None:
    program, variable, path, _ = PROGRAMS[name]
    # Two good replies, then one that ends the program.
    program = [*program, "whole", GOOD, "stream", GOOD.replace("2", "3"), "stream" if len(name) % 2 else "whole", BROKEN]
    variables = {**base, variable: server.url + path}
    server.seen.clear()
    direct = run(program, variables, folder)
    assert direct[0] == 1 and direct[1].count("Zürich") == 2, direct
    sent_directly, server.seen = server.seen, []

    recorded = run([fencescope, "record", "-o", "run.jsonl", "--force", "--", *program], variables, folder)
    assert recorded[:2] == direct[:2] and recorded[2].startswith(direct[2]), (recorded, direct)
    assert server.seen == sent_directly, (server.seen, sent_directly)
    assert "3 requests saved" in recorded[2] and "✗ Turn 6's reply" in recorded[2] and "comma" in recorded[2], recorded
    assert KEY not in Path(folder, "run.jsonl").read_text()
    report = json.loads(run([fencescope, "inspect", "--json", "run.jsonl"], base, folder)[1])
    statuses = [part["status"] for part in report["parts"] if part["speaker"] == "model"]
    assert statuses == ["ok", "ok", "rejected"] and not report["unread"] and report["error_match"] == "exact", report

    # The other host knows nothing of the server.
    replayed = run([fencescope, "replay", "run.jsonl", "--", *program], base, folder)
    assert replayed[:2] == direct[:2] and replayed[2].startswith(direct[2]) and len(server.seen) == 3, (replayed, direct)
    assert "All 3 requests are the recorded ones" in replayed[2] and "ended as the recorded one did" in replayed[2], replayed
    print(f"{name}: recorded and replayed, whole and streamed, from {server.url.split(':')[0]}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        line = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*line.split(), "-keyout", "key.pem", "-out", "own.pem"], cwd=folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(f"{folder}/own.pem", f"{folder}/key.pem")
        servers = {False: Server(None), True: Server(tls)}
        base = {name: os.environ[name] for name in ["PATH", "NODE_PATH"]} | {"PYTHONUTF8": "1", "HOME": folder}
        base |= {f"{vendor}_API_KEY": KEY for vendor in ["OPENAI", "AZURE_OPENAI", "ANTHROPIC", "GEMINI"]}
        for name, (program, *_, has_tls) in PROGRAMS.items():
            trust = {"NODE_EXTRA_CA_CERTS" if program[0] == "node" else "SSL_CERT_FILE": f"{folder}/own.pem"}
            check(name, sys.argv[1], servers[has_tls], base | trust, folder)


if __name__ == "__main__":
    main()
