"""Times fencescope and its peers as whole processes, and prints Markdown tables.

    python3 tests/speed/benchmark.py FOLDER [commands] [scaling] [screen] [loading] [steepness] [recording]

FOLDER keeps 1.9 GB of generated inputs. Needs a release build, GNU time, and the peers on PATH:
jq, jaq, diff, sha256sum, npm's jsonrepair and mitmdump; and DuckDB for this Python.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import growth
import inputs
import recorder
from process import BINARY, Command, Cost, Screen, bare_seconds, run

SIZE = 100_000_000
RUNS = 7


def medians(lines: list[Command]) -> list[Cost]:
    """The commands take turns, so that a slow minute of the machine is slow for all of them."""
    runs: list[list[Cost]] = [[] for _ in lines]
    for _ in range(RUNS):
        for line, costs in zip(lines, runs):
            cost = run(line)
            if cost.code not in (0, 1):
                sys.exit(f"{line} ended with {cost.code}: {cost.output[-300:]!r}")
            costs.append(cost)
    return [sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2] for costs in runs]


def ours(folder: Path) -> dict[str, Command]:
    pretty, cut, repaired = folder / "pretty.json", folder / "cut.json", folder / "repaired.json"
    run(["sh", "-c", '"$0" repair --allow-incomplete "$1" >"$2"', BINARY, cut, repaired])
    work: dict[str, Command] = {
        "`compare`, 1,000 edits apart": ["compare", "--json", pretty, folder / "edited.json"],
        "`compare`, LF against CRLF": ["compare", "--json", pretty, folder / "crlf.json"],
        "`compare`, minified against pretty": ["compare", "--json", pretty, folder / "minified.json"],
        "`compare`, unrelated": ["compare", "--json", pretty, folder / "unrelated.json"],
        "`compare`, two runs": ["compare", folder / "run-1.jsonl", folder / "run-2.jsonl"],
        "`check`": ["check", pretty],
        "`inspect`": ["inspect", "--json", pretty],
        "`inspect`, broken": ["inspect", "--json", folder / "broken.json"],
        "`inspect`, a conversation": ["inspect", folder / "conversation.jsonl"],
        "`lint`": ["lint", pretty],
        "`extract`": ["extract", pretty],
        "`repair`, cut short": ["repair", "--allow-incomplete", cut],
        "`review`, cut short": ["review", cut, repaired],
        "`share`, broken": ["share", folder / "to-share.json"],
        "`survey`": ["survey", folder / "log.jsonl"],
        "`survey`, a fifth broken": ["survey", folder / "troubled.jsonl"],
    }
    return {name: [BINARY, *arguments] for name, arguments in work.items()}


def commands(folder: Path) -> None:
    pretty, here = folder / "pretty.json", Path(__file__).parent
    by_hand = 'sha256sum "$0" "$1"; jq empty "$0"; jq empty "$1"; diff "$0" "$1"'
    jsonrepair: Command = ["jsonrepair", folder / "cut.json"]
    peers: dict[str, list[tuple[str, Command]]] = {
        "`compare`, 1,000 edits apart": [("sha256sum, jq and diff", ["sh", "-c", by_hand, pretty, folder / "edited.json"])],
        "`compare`, two runs": [("`sha256sum`", ["sha256sum", folder / "run-1.jsonl", folder / "run-2.jsonl"])],
        "`check`": [("`jq empty`", ["jq", "empty", pretty]), ("`jaq empty`", ["jaq", "empty", pretty])],
        "`repair`, cut short": [("jsonrepair", jsonrepair)],
        "`review`, cut short": [("jsonrepair", jsonrepair)],
        "`inspect`, broken": [("the same, valid", [BINARY, "inspect", "--json", pretty])],
        "`survey`, a fifth broken": [("DuckDB", [sys.executable, here / "duckdb_survey.py", folder / "troubled.jsonl"])],
        "`survey`": [("a Python loop", [sys.executable, here / "plain_survey.py", folder / "log.jsonl"])],
    }
    print("| work | time | peak memory | peer | its time | ratio |\n|---|--:|--:|---|--:|--:|")
    for name, command in ours(folder).items():
        peer_commands = peers.get(name, [])
        cost, *of_peers = medians([command, *(line for _, line in peer_commands)])
        if name.startswith("`compare`") and "--json" in command and (json.loads(cost.output)["explanation"] or {}).get("verified"):
            name += ", proven"
        timed = [(peer, theirs.seconds) for (peer, _), theirs in zip(peer_commands, of_peers)]
        for cells in [f"{peer} | {seconds:.2f} s | {seconds / cost.seconds:.1f}×" for peer, seconds in timed] or [" | | "]:
            print(f"| {name} | {cost.seconds:.2f} s | {cost.mebibytes:.0f} MiB | {cells} |", flush=True)
    quick: list[Command] = [[BINARY, "inspect", "--json", folder / "small.txt"], ["jq", "empty", folder / "small.json"]]
    own, jq = (statistics.median(bare_seconds(command) for _ in range(200)) * 1000 for command in quick)
    print(f"| `inspect`, 2 KB, whole matrix | {own:.1f} ms | | `jq empty` | {jq:.1f} ms | {jq / own:.1f}× |")


def scaling(folder: Path) -> None:
    inputs.write_all(folder / "tenth", SIZE // 10)
    print("| ten times the input | time | memory |\n|---|--:|--:|")
    for (name, large), small in zip(ours(folder).items(), ours(folder / "tenth").values()):
        whole, tenth = medians([large, small])
        print(f"| {name} | {whole.seconds / tenth.seconds:.1f}× | {whole.mebibytes / tenth.mebibytes:.1f}× |", flush=True)


def screen(folder: Path) -> None:
    largest = folder / "largest.json"
    if not largest.exists():
        largest.write_bytes(b"[" + b",".join([(folder / "minified.json").read_bytes().strip()] * 13) + b"]")
    pretty = folder / "pretty.json"
    cases: dict[str, Command] = {
        "2 KB": [folder / "small.txt"],
        "100 MB twice, 1,000 edits apart": [pretty, folder / "edited.json"],
        "100 MB, pretty against one line": [pretty, folder / "minified.json"],
        f"{largest.stat().st_size / 1e6:.0f} MB on one line": [largest],
        "a survey of 100,000 records": [folder / "log.jsonl"],
    }
    print("| screen | first frame | median key | slowest key |\n|---|--:|--:|--:|")
    for name, arguments in cases.items():
        shown = Screen(arguments)
        shown.settle(120)
        keys = [shown.press(key) * 1000 for key in "2jjjj\x06\x06nnnNG\x02\x02kkwjjlwg3nG\x02g4jj5jj1" * 2]
        shown.close()
        print(f"| {name} | {shown.first_frame * 1000:.0f} ms | {statistics.median(keys):.1f} ms | {max(keys):.1f} ms |", flush=True)


def loading(folder: Path) -> None:
    """The median of the runs, but for the slowest key, which is the slowest of all."""
    shown, loaded, keys = list[float](), list[float](), list[float]()
    for _ in range(RUNS):
        screen = Screen([folder / "conversation.jsonl"])
        screen.read_until(b"first", 30)
        shown.append(time.perf_counter() - screen.started)
        while not screen.has_shown(b"219,999"):  # Its count of turns.
            keys.append(screen.press("j"))
            time.sleep(0.02)
        loaded.append(time.perf_counter() - screen.started)
        screen.close()
    print("| 100 MB of turns | first turns | all of it | median key meanwhile | slowest key |\n|---|--:|--:|--:|--:|")
    figures = [statistics.median(shown), statistics.median(loaded), statistics.median(keys), max(keys)]
    print("| |", " | ".join(f"{seconds * 1000:.1f} ms" for seconds in figures), "|")


def steepness(_folder: Path) -> None:
    growth.search()


def recording(folder: Path) -> None:
    recorder.table(folder)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    inputs.write_all(folder, SIZE)
    for table in (commands, scaling, screen, loading, steepness, recording):
        if table.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            table(folder)
            print()


if __name__ == "__main__":
    main()
