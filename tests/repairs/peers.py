"""Scores fencescope, json_repair and jsonrepair on the same fixtures, as docs/bench.md shows them.

Fails if we invent a value or are less often correct than a peer in any class.
With --speed it times `repair` and `review` against jsonrepair instead.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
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


def seconds(command: list[str], stdin: Path) -> tuple[float, float]:
    """The median wall time and CPU time of seven runs."""
    walls, cpus = [], []
    for _ in range(7):
        with stdin.open("rb") as source:
            started = time.perf_counter()
            child = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{command} failed")
        walls.append(time.perf_counter() - started)
        cpus.append(usage.ru_utime + usage.ru_stime)
    return statistics.median(walls), statistics.median(cpus)


def speed(fencescope: str) -> None:
    fixtures = subprocess.check_output([fencescope, "bench", "--print-fixtures", "--per-class", "100"])
    truths = [json.loads(line)["truth"] for line in fixtures.splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        cut, repaired = Path(folder, "cut.txt"), Path(folder, "repaired.json")
        cut.write_bytes(json.dumps(truths * 40).encode()[:10_000_000])
        repair = [fencescope, "repair", "--allow-incomplete", "-"]
        repaired.write_bytes(subprocess.run(repair, input=cut.read_bytes(), capture_output=True, check=True).stdout)
        for name, command in {
            "jsonrepair": ["node", "-e", JSONREPAIR],
            "fencescope repair": repair,
            "fencescope review": [fencescope, "review", "-", str(repaired)],
        }.items():
            print("| {} | {:.2f} s | {:.2f} s |".format(name, *seconds(command, cut)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fencescope", required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    if arguments.speed:
        speed(arguments.fencescope)
    elif not table(arguments.fencescope, arguments.seed):
        sys.exit("a peer did better in some class, did not run, or we invented a value")


if __name__ == "__main__":
    main()
