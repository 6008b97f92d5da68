"""Fills the corpus of one fuzz target from the test cases: seed.py TARGET FOLDER."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).parents[1]
DIVIDER = b"\n====\n"
LONGEST = 64 << 10

TEXTS = ["cases/single/*", "cases/repairs/*", "cases/pairs/*"]
WRAPPED = ["fuzz/seeds/wrappers/*", "cases/api/*", "cases/transcripts/*"]
FILES = {
    "shell": ["fuzz/seeds/shell/*"],
    "wrappers": WRAPPED,
    "transcripts": WRAPPED,
    "errors": ["cases/errors/*.txt"],
    "markup": ["cases/tool-calls/*.txt"],
    "recordings": ["traffic/*.jsonl"],
    "report": ["cases/single/*", "fuzz/seeds/wrappers/*"],
    "share": ["cases/single/*", "fuzz/seeds/wrappers/*"],
}
# The first of two files, and what its name has where its partner's has something else.
PAIRS = {
    "repair": ("cases/repairs/*.broken.txt", ".broken.", ".repaired."),
    "report": ("cases/pairs/*.a.txt", ".a.", ".b."),
    "share": ("cases/pairs/*.a.txt", ".a.", ".b."),
    "transcripts": ("cases/transcripts/*[.-]a.json*", "a.json", "b.json"),
}
# JSON Lines, and the fields of a line that make one input.
TABLES = {
    "errors": ("cases/errors/messages.jsonl", [["message"], ["message", "input"]]),
    "markup": ("cases/tool-calls/spellings.jsonl", [["text"]]),
}


def seeds(target: str) -> Iterator[bytes]:
    for pattern in FILES.get(target, TEXTS):
        yield from (path.read_bytes() for path in sorted(TESTS.glob(pattern)))
    if target in PAIRS:
        pattern, own, other = PAIRS[target]
        for first in sorted(TESTS.glob(pattern)):
            second = first.with_name(first.name.replace(own, other))
            if second.exists():
                yield first.read_bytes() + DIVIDER + second.read_bytes()
    if target in TABLES:
        name, inputs = TABLES[target]
        for row in map(json.loads, (TESTS / name).read_bytes().splitlines()):
            for fields in inputs:
                yield DIVIDER.join((row[field] or "").encode(errors="replace") for field in fields)


def stretched(seed: bytes) -> bytes:
    """The middle third of each file, repeated up to the longest input: a fuzzer seldom grows one that far by itself."""
    files = seed.split(DIVIDER)
    room = LONGEST // len(files) - len(DIVIDER)
    thirds = [(file[: len(file) // 3], file[len(file) // 3 : len(file) * 2 // 3], file[len(file) * 2 // 3 :]) for file in files]
    return DIVIDER.join(head + middle * ((room - len(head + tail)) // max(1, len(middle))) + tail for head, middle, tail in thirds)


def main() -> None:
    target, corpus = sys.argv[1], Path(sys.argv[2])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (corpus / f"seed-{number}").write_bytes(seed)
        if number % 8 == 0:
            (corpus / f"long-{number}").write_bytes(stretched(seed))


if __name__ == "__main__":
    main()
