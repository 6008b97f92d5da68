"""Compares fencescope's verdicts with the real parsers and frameworks. `.ci/checks/consumers.sh` runs it."""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import documents

HERE = Path(__file__).resolve().parent
REQUIRED_AGREEMENT = 0.999
FRAMEWORKS = ["langchain", "instructor", "llama-index", "pydantic-ai", "smolagents"]

# Half an emoji in a message reaches a terminal or a log as U+FFFD.
NODE_PROBE = """
for (const path of process.argv.slice(1)) {
  let answer = {};
  try { JSON.parse(require("fs").readFileSync(path, "utf8")); }
  catch (error) { answer = { message: error.message.toWellFormed() }; }
  console.log(JSON.stringify(answer));
}
"""

# {"message": ...} for a rejection; {"value": ...} or {} otherwise.
Answer = dict[str, str]
Referee = Callable[[list[Path]], list[Answer]]
Report = dict[str, Any]


def probe(command: list[str | Path], paths: list[Path]) -> list[Answer]:
    output = subprocess.run([*command, *paths], stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def first_fence(data: bytes) -> bytes:
    found = re.search(rb"^```[^\n]*\n(.*?)(?:^```|\Z)", data, re.DOTALL | re.MULTILINE)
    return found[1] if found else b""


def jq(program: Path, extract: Callable[[bytes], bytes], paths: list[Path]) -> list[Answer]:
    def ask(path: Path) -> Answer:
        done = subprocess.run([program, "empty"], input=extract(path.read_bytes()), capture_output=True, check=False)
        message = done.stderr.decode().removeprefix("jq: ").removeprefix("parse error: ").rstrip("\n")
        return {"message": message} if done.returncode else {}

    return [ask(path) for path in paths]


def referees(old: Path, new: Path, go: Path) -> dict[str, Referee]:
    def python(prefix: Path, name: str) -> Referee:
        return partial(probe, [prefix / "bin/python", HERE / "probe.py", name])

    return {
        "whole+jq1.6": partial(jq, old / "bin/jq", bytes),
        "whole+jq1.8": partial(jq, new / "bin/jq", bytes),
        "first-fence+jq1.8": partial(jq, new / "bin/jq", first_fence),
        "whole+node20": partial(probe, [old / "bin/node", "-e", NODE_PROBE]),
        "whole+node26": partial(probe, [new / "bin/node", "-e", NODE_PROBE]),
        "whole+go": partial(probe, [go]),
        "whole+pydantic": python(old, "pydantic"),
        "whole+python3.11": python(old, "whole"),
        **{f"{name}+python3.13": python(new, name) for name in ["whole", "outer-fence", "braces", "fence-or-braces"]},
        **{name: python(old, name) for name in FRAMEWORKS},
    }


def inspect(fencescope: Path, path: Path) -> Report:
    done = subprocess.run([fencescope, "inspect", "--json", "--all", "--raw", path], capture_output=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"fencescope exited with {done.returncode} on {path.read_bytes()!r}: {done.stderr!r}")
    report: Report = json.loads(done.stdout)
    return report


def number(spelling: str) -> float | str:
    """A number beyond the largest double is not the infinity that parsers make of it."""
    return float(spelling) if math.isfinite(float(spelling)) else spelling


def payload_value(report: Report, data: bytes) -> str | None:
    """The value of the payload that fencescope found, as Python reads it."""
    start, end = report["payload"]["span"] if report["payload"] else (0, len(data))
    try:
        return json.dumps(json.loads(data[start:end].decode("utf-8-sig"), strict=False, parse_float=number))
    except ValueError:
        return None


def disagreement(name: str, report: Report, data: bytes, real: Answer) -> str | None:
    ours = next(verdict for verdict in report["verdicts"] if verdict["consumer"] == name)
    said = None if ours["accepted"] else ours["message"]
    if said != real.get("message"):
        return f"we say {said!r:.300}\n    it says {real.get('message')!r:.300}"
    if name in FRAMEWORKS and ours["accepted"] and ours["value_differs"] != (real["value"] != payload_value(report, data)):
        return f"we say value_differs is {ours['value_differs']}\n    it returns {real['value']:.300}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fencescope", type=Path, required=True)
    parser.add_argument("--old", type=Path, required=True, help="prefix with Python 3.11, the frameworks, Node 20, jq 1.6")
    parser.add_argument("--new", type=Path, required=True, help="prefix with Python 3.13, Node 26, jq 1.8")
    parser.add_argument("--go", type=Path, required=True, help="probe.go, built")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=2400)
    args = parser.parse_args()

    texts = documents.generate(args.seed, args.count)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        paths = [Path(folder, str(index)) for index in range(len(texts))]
        for path, data in zip(paths, texts, strict=True):
            path.write_bytes(data)
        pending = {name: pool.submit(ask, paths) for name, ask in referees(args.old, args.new, args.go).items()}
        reports = list(pool.map(partial(inspect, args.fencescope), paths))
        answers = {name: future.result() for name, future in pending.items()}

    disputed: set[bytes] = set()
    rows = [f"{'consumer':28}{'accepts':>8}{'agrees':>8}"]
    for name, real in answers.items():
        agreed = len(texts)
        for report, data, answer in zip(reports, texts, real, strict=True):
            if problem := disagreement(name, report, data, answer):
                print(f"{name} on {data!r:.400}\n    {problem}")
                disputed.add(data)
                agreed -= 1
        rows.append(f"{name:28}{sum('message' not in answer for answer in real):8}{agreed:8}")
    agreement = 1 - len(disputed) / len(texts)
    print(*rows, sep="\n")
    print(f"all {len(answers)} consumers agree on {len(texts) - len(disputed)} of {len(texts)} documents: {agreement:.2%}")
    return int(agreement < REQUIRED_AGREEMENT)


if __name__ == "__main__":
    sys.exit(main())
