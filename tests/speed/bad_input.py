"""Runs every command and the screen on 10 MB of each kind of bad input, under a 3 GiB cap.

    python3 tests/speed/bad_input.py [KIND...]

Prints the worst cost for each kind, and fails if a run crashes or takes over 10 s.
"""

import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from process import BINARY, Command, Screen, run

SIZE, MEMORY, PATIENCE = 10_000_000, 3 << 30, 10


def repeated(unit: bytes, before: bytes = b"", after: bytes = b"") -> bytes:
    return before + unit * (SIZE // len(unit)) + after


def scattered(*pieces: bytes) -> bytes:
    return b"".join(random.Random(1).choices(pieces, k=SIZE // 2))[:SIZE]


KINDS: dict[str, Callable[[], bytes]] = {
    "open-brackets": lambda: repeated(b"["),
    "deep-and-valid": lambda: b"[" * (SIZE // 2) + b"]" * (SIZE // 2),
    "open-objects": lambda: repeated(b'{"a":'),
    "braces-in-prose": lambda: b'{"a": 1}\n' + scattered(b"{", b"}", b"{x}", b"word ", b"and ", b"\n", b"{} "),
    "fence-lines": lambda: repeated(b"```\n"),
    "fenced-payloads": lambda: repeated(b'```json\n{"a":\n```\n'),
    "stray-quotes": lambda: b'{"a": "' + scattered(b'"', b'" ', b"word ", b", ", b'"x"', b"'"),
    "only-quotes": lambda: repeated(b'"', b"["),
    "a-million-faults": lambda: repeated(b"[None,], ", b"[", b"1]"),
    "many-values": lambda: repeated(b"{}"),
    "blank-lines": lambda: repeated(b"\n", b"[", b"x"),
    "think-tags": lambda: repeated(b"<think>{</think>"),
    "random-bytes": lambda: random.Random(1).randbytes(SIZE),
}


def on_screen(arguments: Command) -> str | None:
    """What went wrong, if anything did."""
    try:
        screen = Screen(arguments, MEMORY)
        is_done = screen.settle(PATIENCE)
        slowest = max(screen.press(key) for key in "2Gkne3G4j5j1")
        screen.close()
    except OSError:
        return "it crashed"
    return "it is still busy" if not is_done else f"a key took {slowest:.1f} s" if slowest > 1 else None


def main() -> None:
    failures = 0
    print("| input | slowest | most memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bad, twin, good = (Path(folder, name) for name in ("bad", "twin", "good"))
        good.write_bytes(b'{"a": [1, "x"]}')
        for kind in sys.argv[1:] or KINDS:
            text = KINDS[kind]()
            bad.write_bytes(text)
            twin.write_bytes(text[1 : SIZE // 2] + b"edit" + text[SIZE // 2 :])
            lines: list[Command] = [
                ["inspect", bad], ["inspect", "--json", "--keys", "a:int", "--error", "Extra data: line 1 column 2 (char 1)", bad],
                ["compare", "--json", bad, twin], ["compare", bad, good], ["check", bad], ["lint", bad], ["extract", bad],
                ["repair", "--allow-incomplete", bad], ["review", "--json", bad, good], ["review", bad, twin], ["survey", bad],
            ]  # fmt: skip
            costs = [(line, run([BINARY, *line], PATIENCE, MEMORY)) for line in lines]
            problems = [f"{line}: exit {cost.code}" for line, cost in costs if cost.code not in (0, 1, 2)]
            problems += [f"{line}: {len(cost.output)} bytes" for line, cost in costs if len(cost.output) > 4 * SIZE]
            screens: list[Command] = [[bad], [bad, twin]]
            problems += [f"the screen on {line}: {problem}" for line in screens if (problem := on_screen(line))]
            slow, large = max(costs, key=lambda pair: pair[1].seconds), max(costs, key=lambda pair: pair[1].mebibytes)
            print(f"| {kind} | {slow[1].seconds:.1f} s, `{slow[0][0]}` | {large[1].mebibytes:.0f} MiB, `{large[0][0]}` |", flush=True)
            for problem in problems:
                print(f"{kind}: {problem}", file=sys.stderr)
            failures += len(problems)
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
