"""Seeded inputs for the benchmark."""

import json
import random
from pathlib import Path

WORDS = (  # noqa: SIM905
    "the reply was cut before its last field so the parser gave up and a retry wrote another café 青岛 "
    "rotate logs cache disk queue worker deploy staging review approve reject invoice route ferry"
).split()


def sentence(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(WORDS, k=words))


def record(rng: random.Random, number: int) -> dict[str, object]:
    return {
        "id": number,
        "name": sentence(rng, 2),
        "path": f"/srv/{rng.choice(WORDS)}/{rng.getrandbits(32):08x}",
        "score": rng.randrange(1, 1000) / 8 + 0.0625,
        "dry_run": rng.random() < 0.5,
        "tags": rng.choices(WORDS, k=3),
        "note": sentence(rng, 9) + rng.choice(["", "", '\n"quoted"']),
    }


def document(seed: int, size: int) -> bytes:
    """About `size` bytes of JSON, indented as jq would."""
    rng, parts, length = random.Random(seed), list[bytes](), 0
    while length < size:
        batch = [record(rng, len(parts) * 100 + number) for number in range(min(100, max(1, size // 1000)))]
        parts.append(json.dumps(batch, indent=2, ensure_ascii=False)[2:-2].encode())
        length += len(parts[-1])
    return b"[\n" + b",\n".join(parts) + b"\n]\n"


def edited(text: bytes, edits: int) -> bytes:
    """The same document with a word put into `edits` of its strings."""
    rng, mark = random.Random(7), b'"note": "'
    places = sorted({text.index(mark, rng.randrange(len(text) - 1000)) + len(mark) for _ in range(edits)})
    pieces = [text[start:end] for start, end in zip([0, *places], [*places, len(text)])]
    return b"EDITED ".join(pieces)


def minified(text: bytes) -> bytes:
    return b"".join(line.strip().replace(b'": ', b'":', 1) for line in text.split(b"\n")) + b"\n"


def write_log(path: Path, records: int) -> None:
    """Replies of about 2 KB, most of them fenced, and a few that a stray brace spoils."""
    rng = random.Random(11)
    payloads = [json.dumps({"items": [record(rng, n) for n in range(5)]}, indent=1, ensure_ascii=False) for _ in range(500)]
    with path.open("w", encoding="utf-8") as log:
        for number in range(records):
            payload, prose, dice = rng.choice(payloads), sentence(rng, 70), rng.random()
            reply = f"```json\n{payload}\n```\n{prose}" if dice < 0.8 else f"{payload}\n\n{prose}"
            reply += " in f.{a,b}" if dice > 0.99 else ""
            log.write(json.dumps({"time": 1_780_000_000 + number * 12, "reply": reply}, ensure_ascii=False) + "\n")


def write_troubled_log(path: Path, size: int) -> None:
    """About `size` bytes of fenced replies of 1 KB. One in five is broken, in one of the usual ways."""
    rng = random.Random(13)
    payloads = [json.dumps({"items": [record(rng, n) for n in range(3)]}, indent=1, ensure_ascii=False) for _ in range(500)]
    faults = [('"note": "', '"note": "a "quoted" '), ('"note": "', '"note": "\\(x\\) '), ('"note": "', '"note": "one\n'), ("\n  }", ",\n  }")]
    with path.open("w", encoding="utf-8") as log:
        while log.tell() < size:
            payload, dice = rng.choice(payloads), rng.randrange(25)
            reply = f"{sentence(rng, 20)}\n```json\n{payload}\n```"
            if dice < len(faults):
                reply = reply.replace(*faults[dice], 1)
            elif dice == len(faults):
                reply = reply[: rng.randrange(len(reply) // 2, len(reply) - 9)]
            log.write(json.dumps({"time": 1_780_000_000 + log.tell() // 100, "reply": reply}, ensure_ascii=False) + "\n")


def write_run(path: Path, turns: int, seed: int) -> None:
    """An agent's log: a message a line. Runs differ in ids, times and usage, and in one value near the end."""
    said, own = random.Random(5), random.Random(seed)
    with path.open("w", encoding="utf-8") as log:
        for number in range(turns // 3):
            call, arguments = f"call_{own.getrandbits(96):024x}", record(said, number)
            arguments["id"] = seed if number == turns // 3 - 10 else number
            function = {"name": said.choice(WORDS[-6:]), "arguments": json.dumps(arguments, ensure_ascii=False)}
            message = {"role": "assistant", "content": None, "tool_calls": [{"id": call, "type": "function", "function": function}]}
            reply = {
                "id": f"chatcmpl-{own.getrandbits(96):024x}",
                "object": "chat.completion",
                "model": "m",
                "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
                "usage": {"prompt_tokens": own.randrange(9000), "completion_tokens": own.randrange(900)},
            }
            result = {"role": "tool", "tool_call_id": call, "content": json.dumps(record(said, number), ensure_ascii=False)}
            for body in ({"role": "user", "content": sentence(said, 40)}, reply, result):
                line = {"ts": 1_780_000_000 + seed * 86_400 + number, "id": f"{own.getrandbits(128):032x}", "body": body}
                log.write(json.dumps(line, ensure_ascii=False) + "\n")


def write_all(folder: Path, size: int) -> None:
    """The large files have `size` bytes, the cut one a tenth, the log a record for each 1,000, and a run 3 turns for each 10,000."""
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / "done").exists():
        return
    text = document(1, size)
    (folder / "pretty.json").write_bytes(text)
    (folder / "edited.json").write_bytes(edited(text, size // 100_000))
    (folder / "crlf.json").write_bytes(text.replace(b"\n", b"\r\n"))
    (folder / "minified.json").write_bytes(minified(text))
    (folder / "unrelated.json").write_bytes(document(2, size))
    (folder / "cut.json").write_bytes(text[: text.index(b'"note": "', size // 10) + 9] + b"half a wo")
    middle = text.index(b'"note": "', size // 2) + 9
    (folder / "broken.json").write_bytes(text[:middle] + b'a "quoted" ' + text[middle:])
    (folder / "to-share.json").write_bytes(document(4, size // 100).replace(b'"note": "', b'"note": "a "quoted" ', 1))
    (folder / "small.txt").write_bytes(b"```json\n" + document(3, 1800) + b"```\n")
    (folder / "small.json").write_bytes(document(3, 1800))
    write_log(folder / "log.jsonl", size // 1000)
    for seed in (1, 2):
        write_run(folder / f"run-{seed}.jsonl", size * 3 // 10_000, seed)
    write_troubled_log(folder / "troubled.jsonl", size)
    write_run(folder / "conversation.jsonl", size * 22 // 10_000, 1)
    (folder / "done").touch()
