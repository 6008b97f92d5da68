"""Runs real tools on generated replies, and checks what `fencescope compare` makes of the results.

For each chain: it is proven; the steps' own shell lines give the same bytes; and it is no longer
proven once a value in the reply is another.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import replies

NODE = "node -e 'console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, \"utf8\")), null, %d))'"
PYTHON = "python3 -c 'import json, sys, unicodedata; text = sys.stdin.read(); print(%s)'"

# Each frame, with the helpers that take it off.
FRAMES = {
    "%s\n": [],
    "%s": [],
    "```json\n%s\n```\n": ["sed '/^```/d'", "sed '1d;$d'", "sed 's/```json//; s/```//'"],
    "Here is the result:\n\n```json\n%s\n```\n\nAnything else?\n": ["sed -n '/^```/,/^```/{/^```/!p;}'"],
    "Sure, here it is:\n%s\n": ["sed 1d"],
    "<think>\nIt looks fine.\n</think>\n%s\n": ["sed '1,/<.think>/d'"],
}
FORMATTERS = [
    *(f"{jq} {options} ." for jq in ("jq", '"$OLD/jq"') for options in ("", "-c", "-S", "-a", "--tab", "-cS", "-C")),
    "jq --indent 4 .",
    "python3 -m json.tool",
    "python3 -m json.tool --sort-keys --no-ensure-ascii --indent 2",
    "python3 -m json.tool --compact",
    PYTHON % "json.dumps(json.loads(text))",
    NODE % 0,
    NODE % 2,
]
# In an order in which a reply could meet them. A chain takes one line at most from each group.
HOSTS = [
    [PYTHON % 'unicodedata.normalize("NFD", text), end=""', r"LC_ALL=C tr '\200-\377' '?'"],
    [r"sed -E 's/([0-9])\.([0-9])/\1,\2/g'", "sed -E 's/\"([^\"]*)\"/“\\1”/g'", "tr -d '\"'"],
    ["dash -c 'echo \"$(cat)\"'", "bash -fc 'echo $(cat)'", "jq -Rs .", r"tr -d '\n'"],
    ["iconv -f latin1 -t utf-8", "iconv -f cp437 -t utf-8"],
    ["sed 's/hunter2/***/g'", "sed 's/[{}]/***/g'"],
    ["fold -s -w 72", "fold -b -w 80"],
    ["dash -c 'printf %s \"$(cat)\"'"],
    ["{ echo 'Last login: Mon Mar  2 10:14:07 2026'; cat; }", "{ cat; printf '\\nlogout\\n'; }"],
    ["sed 's/^/web-1  | /'", "cat -n", "perl -pe 'printf \"2026-03-02T10:14:%02d.%dZ \", $. % 60, $. * 37'"],
    [r"sed 's/$/\r/'"],
    [r"sed '1s/^/\xef\xbb\xbf/'", "iconv -f utf-8 -t utf-16", "iconv -f utf-8 -t utf-16be"],
    ["head -c -9"],
]


def shell_line(step: Any) -> Any:
    line = step["shell"]
    needs_old_jq = line and line.startswith("jq") and step.get("respelled_by") == "jq1.6"
    return f'"$OLD"/{line}' if needs_old_jq else line


@dataclass
class Bench:
    fencescope: Path
    environment: dict[str, str]

    def pipe(self, lines: list[str], text: bytes) -> bytes | None:
        command = ["bash", "-o", "pipefail", "-c", " | ".join(lines)]
        done = subprocess.run(command, input=text, capture_output=True, env=self.environment, check=False)
        return done.stdout if done.returncode == 0 else None

    def explain(self, a: bytes, b: bytes) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, "a"), Path(folder, "b")]
            for path, text in zip(paths, (a, b), strict=True):
                path.write_bytes(text)
            done = subprocess.run([self.fencescope, "compare", "--json", *paths], capture_output=True, check=False)
        return json.loads(done.stdout)["explanation"]

    def fault(self, reply: bytes, lines: list[str], swapped: bool) -> str | None:
        result = self.pipe(lines, reply)
        if result is None or result == reply:
            return "skipped"
        files = {"a": result, "b": reply} if swapped else {"a": reply, "b": result}
        found = self.explain(files["a"], files["b"])
        names = [step["name"] for step in found["steps"]] if found else None
        if not found or not found["verified"]:
            return f"not proven: {names}\n  {result!r}"
        shell = [shell_line(step) for step in found["steps"]]
        original = files.pop(found["from"])
        if all(shell) and [self.pipe(shell, original)] != list(files.values()):
            return f"the shell lines give other bytes: {shell}"
        other = self.explain(reply.replace(replies.VERDICT.encode(), b"decline"), result)
        if other and other["verified"]:
            return f"a different reply is proven by {[step['name'] for step in other['steps']]}"
        return None


def random_case(rng: random.Random) -> tuple[bytes, list[str]]:
    frame, helpers = rng.choice(list(FRAMES.items()))
    lines = [rng.choice(helpers)] if helpers and rng.random() < 0.7 else []
    if (lines or not helpers) and rng.random() < 0.7:
        lines.append(rng.choice(FORMATTERS))
    groups = rng.sample(range(len(HOSTS)), rng.randint(0 if lines else 1, 3))
    return (frame % replies.payload(rng)).encode(), lines + [rng.choice(HOSTS[group]) for group in sorted(groups)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fencescope", type=Path, required=True)
    parser.add_argument("--old", type=Path, required=True, help="the folder that holds jq 1.6")
    parser.add_argument("--new", type=Path, required=True, help="the folder that holds jq 1.8, node and python3")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=150, help="how many random chains to run")
    options = parser.parse_args()
    fencescope = options.fencescope.resolve()
    path = os.pathsep.join([str(options.new), str(fencescope.parent), os.environ["PATH"]])
    bench = Bench(fencescope, {"PATH": path, "OLD": str(options.old), "LC_ALL": "C.UTF-8"})

    rng = random.Random(options.seed)
    every_line = FORMATTERS + [line for group in HOSTS for line in group]
    cases = [(f"{replies.payload(rng)}\n".encode(), [line]) for line in every_line]
    cases += [random_case(rng) for _ in range(options.count)]
    with ThreadPoolExecutor(2) as pool:
        faults = list(pool.map(lambda index: bench.fault(*cases[index], index % 2 == 1), range(len(cases))))
    failed = [(case, fault) for case, fault in zip(cases, faults, strict=True) if fault not in (None, "skipped")]
    for (reply, lines), fault in failed:
        print(f"{' | '.join(lines)}\n  {reply!r}\n  {fault}")
    skipped = faults.count("skipped")
    print(f"{faults.count(None)} chains passed, {len(failed)} failed, {skipped} changed nothing or were refused by a tool")
    return 1 if failed or skipped * 3 > len(cases) else 0


if __name__ == "__main__":
    sys.exit(main())
