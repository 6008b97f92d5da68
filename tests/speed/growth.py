"""Searches for inputs on which a command's time or memory grows faster than the input does.

    python3 tests/speed/growth.py [--seed N] [--cases N] [--size BYTES]

A case is a few fragments or a stretch of a reply, repeated, between a start and an end. Each command runs on it at one size
and at four times that. What looks steep is run at sixteen times, and reported if it still is.
"""

import argparse
import math
import random
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from process import BINARY, Command, Cost, run

FRAGMENTS = [
    "{", "}", "[", "]", '"', "'", "\\", '\\"', ",", ":", " ", "\n", "\r\n", "1", "x ", "é", "“", "...", "\\u",
    '{"a": ', '"a": "', '"a",', "{'a': ", "[1]", "{}", '{"a": 1}', "None", "//", "/*", "#", "(", "`", "> ", "- ",
    "```", "```\n", "```json\n", "\n```\n", "<think>", "</think>", "<tool_call>", "<|",
    "\x1b[", "\x1b]0;", "%22", "data: ", 'data: {"choices": [{"delta": {"content": "{"}}]}\n\n',
    '{"role": "assistant", "content": "', '"}\n', "2026-01-02 03:04:05 INFO ",
]  # fmt: skip
# A stretch of one of these, repeated, opens the same things again and again.
REPLIES = [
    '```json\n{"a": "x y", "b": ["z", {"c": 1}]}\n```\n',
    "```\n{'a': 'x y', b: [None, /* z */ 1]}\n```\n",
    '<think>{"a": "x"}</think> Here: `{"a": ["x \\"y\\"", 1]}`.\n',
    '> ```json\n> [{"a": "x"}]\n> ```\n',
]
STARTS = ["", "", "[", '{"a": ', '{"a": "', "```json\n", "Here: "]
ENDS = ["", "", "]", "}", '"}', "\n```"]

STEP, MEMORY, PATIENCE = 4, 3 << 30, 10
# A cost of size ** 1 is linear, and of size ** 2 quadratic.
STEEP = 1.5
# Below these, starting the process and the fixed allowances hide the trend.
LEAST = {"time": 0.2, "memory": 64.0}


@dataclass(frozen=True)
class Case:
    start: str
    unit: str
    end: str
    # Repeated as often after the units, as closing brackets follow opening ones.
    second: str = ""

    def text(self, size: int) -> bytes:
        times = size // len((self.unit + self.second).encode())
        return (self.start + self.unit * times + self.second * times + self.end).encode()

    def __str__(self) -> str:
        second = f" + {self.second!r} * n" if self.second else ""
        return f"{self.start!r} + {self.unit!r} * n{second} + {self.end!r}"


def cases(seed: int, count: int) -> Iterator[Case]:
    rng = random.Random(seed)
    for number in range(count):
        if number % 2 == 0:
            reply = rng.choice(REPLIES)
            start = rng.choice([0, 0, rng.randrange(len(reply))])
            yield Case("", reply[start : rng.randint(start + 1, len(reply))] + rng.choice(["", "\n", "\n```\n"]), "")
            continue
        unit = "".join(rng.choices(FRAGMENTS, k=rng.randint(1, 3)))
        yield Case(rng.choice(STARTS), unit, rng.choice(ENDS), rng.choice(FRAGMENTS) if rng.random() < 0.3 else "")


def commands(folder: Path) -> list[Command]:
    """`inspect` runs every consumer, and `repair` reviews its own result."""
    text, twin = folder / "text", folder / "twin"
    return [["inspect", text], ["lint", text], ["repair", "--allow-incomplete", text], ["compare", text, twin], ["survey", text]]


def measure(case: Case, size: int, command: Command, folder: Path) -> Cost:
    text = case.text(size)
    (folder / "text").write_bytes(text)
    (folder / "twin").write_bytes(text[: size // 2] + b"edit" + text[size // 2 :])
    return run([BINARY, *command], PATIENCE, MEMORY)


def trouble(small: Cost, large: Cost) -> str | None:
    if large.code not in (0, 1, 2):
        return f"over {PATIENCE} s" if large.code == 124 else f"exit {large.code}"
    measures = [("time", "s", small.cpu_seconds, large.cpu_seconds), ("memory", "MiB", small.mebibytes, large.mebibytes)]
    for name, unit, before, after in measures:
        power = math.log(max(after, 0.01) / max(before, 0.01), STEP)
        if after >= LEAST[name] and power >= STEEP:
            return f"{name} grows as size ** {power:.1f}, from {before:.2f} to {after:.2f} {unit}"
    return None


def search(seed: int = 1, count: int = 300, size: int = 50_000) -> int:
    """Prints a Markdown table, and returns how many rows it has."""
    found = 0
    print("| input | command | at | growth |\n|---|---|--:|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case in cases(seed, count):
            for command in commands(folder):
                small, large = (measure(case, size * factor, command, folder) for factor in (1, STEP))
                words, at = trouble(small, large), size * STEP
                if words and large.code in (0, 1, 2):
                    at *= STEP
                    words = trouble(large, measure(case, at, command, folder))
                if words:
                    found += 1
                    shown = str(case).replace("|", "\\|")
                    print(f"| ```` {shown} ```` | `{command[0]}` | {at:,} bytes | {words} |", flush=True)
    print(f"\n{found} of {count * len(commands(folder))} runs grow too fast, with seed {seed}.")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--size", type=int, default=50_000, help="the smallest size, in bytes")
    arguments = parser.parse_args()
    sys.exit(search(arguments.seed, arguments.cases, arguments.size) > 0)


if __name__ == "__main__":
    main()
