"""Seeded documents, damaged and wrapped in the ways that models, shells and logs do."""

import json
import random
from collections.abc import Callable

WORDS = ["a", "id", "path", "/srv/cache", " ", "café", "青岛", "😀", '"', "\\", "\n", "\t", "{", "}", "[", "]"]
WORDS += [",", ": ", "it's", "12", "true", "```", "a longer piece of text", "action_input"]

NOISE = [bytes([byte]) for byte in b"\"',:{}[]\\\n\r\t 0-+.ex\x00\x0c\x1e\x1f\x7f\xff\xc3\x80"]
NOISE += [b"", b"", b"\r\n", b"e9", b"e999", b"00", b"```", b"\n```json\n", b"\n```\n", b"// c", b"/*", b"..."]
NOISE += [b"True", b"None", b"NaN", b"nan", b"-Infinity", b"undefined", b"tru", b"nul", b"12345678901234567890123"]
NOISE += [b"\\u", b"\\u12", b"\\ud83d", b"\\ude00", b"\\q", b"\\\n", b"\xe2\x82", b"\xed\xa0\x80", b"\x1b[31m"]
NOISE += [mark.encode() for mark in "\ufeff\u00a0\u200b\u2028“”，😀é"]

BEFORE = ["Sure: ", "Here it is:\n\n", "3 items: ", "See [1]: ", "a) x]\n", '"Done" is the state:\n', "\ufeff", " \n"]
BEFORE += ['<think>{"a":0}</think>', "Voilà 😀\r\n", "Use {name}.\n", "```sh\nls\n```\n", "1. Result:\n"]
AFTER = ["\n", " Done.", "\n\nSee f.{x,y}", " see [1]", " :]", "<|im_end|>", '\n{"b": 2}', ",\n{}", "}", ' "so', "\u00a0"]
FENCES = ["```json\n%s\n```", "```\n%s\n```\n", "```json\r\n%s\r\n```\r\n", "```JSON\n%s\n```", "```json \n%s\n```"]
FENCES += ["```json\n%s", "```json %s```", "````json\n%s\n````", "~~~json\n%s\n~~~", "`%s`"]


def text(rng: random.Random) -> str:
    return "".join(rng.choices(WORDS, k=rng.randrange(4)))


def container(rng: random.Random, depth: int) -> object:
    size = rng.randrange(5)
    if rng.random() < 0.3:
        return [value(rng, depth - 1) for _ in range(size)]
    return {text(rng): value(rng, depth - 1) for _ in range(size)}


def value(rng: random.Random, depth: int) -> object:
    if depth > 0 and rng.random() < 0.35:
        return container(rng, depth)
    number = rng.randint(-2000, 2000)
    return rng.choice([None, True, False, number, number / 8, number * 1e20, text(rng), text(rng), text(rng)])


def valid(rng: random.Random) -> bytes:
    root = container(rng, 3)
    roll = rng.random()
    if roll < 0.02:
        root = value(rng, 0)
    elif roll < 0.04:
        # Around the limits of serde_json, instructor, pydantic and jq 1.6.
        for _ in range(rng.choice([126, 199, 255]) + rng.randrange(-2, 3)):
            root = [root] if roll < 0.03 else {"k": root}
    elif roll < 0.05:
        # Long enough that a dialect resumes from the shared scan.
        root = [container(rng, 3) for _ in range(700)]
    indent = rng.choice([None, 2]) if roll >= 0.04 else None
    return json.dumps(root, indent=indent, ensure_ascii=rng.random() < 0.3).encode()


def splice(rng: random.Random, document: bytes) -> bytes:
    at = rng.randint(0, len(document))
    return document[:at] + rng.choice(NOISE) + document[at + rng.choice([0, 0, 1, 2]) :]


def cut(rng: random.Random, document: bytes) -> bytes:
    return document[: rng.randint(0, len(document))]


def habit(rng: random.Random, document: bytes) -> bytes:
    habits = [(b'"', b"'"), (b"\n", b"\r\n"), (b"\\n", b"\n"), (b"}", b",}"), (b"]", b",]"), (b",", b""), (b'"', b"")]
    old, new = rng.choice([*habits, (b"true", b"True"), (b"null", b"NaN"), (b"]", b"}"), (b":", b"")])
    return document.replace(old, new, rng.choice([1, -1]))


def wrap(rng: random.Random, document: bytes) -> bytes:
    if rng.random() < 0.6:
        document = rng.choice(FENCES).encode() % document
    before, after = (rng.choice(parts) if rng.random() < 0.5 else "" for parts in (BEFORE, AFTER))
    return before.encode() + document + after.encode()


def reencode(rng: random.Random, document: bytes) -> bytes:
    return document.decode(errors="replace").encode(rng.choice(["utf-16", "utf-16-le", "cp1252"]), errors="replace")


def damaged(rng: random.Random) -> bytes:
    """Never the valid document that it started from."""
    steps: list[tuple[Callable[[random.Random, bytes], bytes], float]] = [
        (habit, 0.2),
        (splice, 0.45),
        (splice, 0.15),
        (wrap, 0.35),
        (cut, 0.2),
        (reencode, 0.015),
    ]
    original = document = valid(rng)
    while document == original:
        for step, chance in steps:
            if rng.random() < chance:
                document = step(rng, document)
    return document


def generate(seed: int, count: int) -> list[bytes]:
    rng = random.Random(seed)
    distinct: dict[bytes, None] = {}
    while len(distinct) < count:
        distinct[damaged(rng)] = None
    return list(distinct)
