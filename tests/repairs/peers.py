"""Scores fencescope, json_repair and jsonrepair on the same fixtures, as docs/reference/accuracy.md shows them.

Fails if we invent a value or are less often correct than a peer in any class.
"""

import argparse
import json
import shlex
import subprocess
import sys
from typing import Any

JSON_REPAIR = "import sys, json_repair; print(json_repair.repair_json(sys.stdin.read()))"
JSONREPAIR = "process.stdout.write(require('jsonrepair').jsonrepair(fs.readFileSync(0, 'utf8')))"


def scores(fencescope: str, flags: list[str]) -> dict[str, dict[str, Any]]:
    output = subprocess.check_output([fencescope, "bench", "--json", "--jobs", "2", *flags])
    report = json.loads(output)
    return {row["class"]: row for row in [*report["classes"], report["total"]]}


def table(fencescope: str, seed: int) -> bool:
    repairers = {
        "fencescope": [],
        "json_repair": ["--run", shlex.join([sys.executable, "-X", "utf8", "-c", JSON_REPAIR])],
        "jsonrepair": ["--run", shlex.join(["node", "-e", JSONREPAIR])],
    }
    runs = [scores(fencescope, ["--seed", str(seed), *flags]) for flags in repairers.values()]
    print("| class | fixtures | " + " | ".join(repairers) + " |")
    print("|---|--:|--:|--:|--:|")
    holds = all(run["total"]["correct"] > 0 for run in runs)
    for name, ours in runs[0].items():
        cells = ["{parsed} / {correct} / {invented}".format(**run[name]) for run in runs]
        print(f"| {name} | {ours['total']} | " + " | ".join(cells) + " |")
        holds &= ours["invented"] == 0 and all(ours["correct"] >= run[name]["correct"] for run in runs)
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fencescope", required=True)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not table(arguments.fencescope, arguments.seed):
        sys.exit("a peer did better in some class, did not run, or we invented a value")


if __name__ == "__main__":
    main()
