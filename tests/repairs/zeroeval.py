"""Scores fencescope and json_repair on the broken replies of ZeroEval, as docs/reference/accuracy.md shows them.

    python3 tests/repairs/zeroeval.py CLONE --fencescope PATH [--models NAME,...]

CLONE is a git clone of github.com/WildEval/ZeroEval. Its prompts all ask for {"reasoning", "answer"},
so the right reading of a reply can be checked by rule.
"""

import argparse
import json
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import json_repair

TASKS = ["crux", "gsm", "math-l5", "numersense-v2"]
OBJECT = re.compile(r'\{\s*"reasoning"\s*:(?P<reasoning>.*)"answer"\s*:\s*"(?P<answer>[^"\\\n]*)"\s*\}', re.DOTALL)
# What is left of \beta, \frac, \times or \right once its backslash is taken for an escape.
EATEN_COMMAND = re.compile("[\b\f]|\t(imes|heta|ext|an|riangle)|\r(ight|ho)")


def broken_replies(clone: str, models: list[str]) -> Iterator[re.Match[str]]:
    def git(*words: str) -> str:
        return subprocess.check_output(["git", "-C", clone, *words], text=True, stderr=subprocess.DEVNULL)

    for path in git("ls-tree", "--name-only", "HEAD", *(f"result_dirs/{task}/" for task in TASKS)).splitlines():
        if not path.endswith(".json") or (models and Path(path).stem not in models):
            continue
        try:
            rows = json.loads(git("show", f"HEAD:{path}"))
        except subprocess.CalledProcessError:
            print(f"skipped {path}, which the clone does not hold")
            continue
        for reply in (row["output"][0] for row in rows):
            if not isinstance(reply, str) or [reply.count('"reasoning"'), reply.count('"answer"')] != [1, 1]:
                continue
            if found := OBJECT.search(reply):
                try:
                    json.loads(found[0])
                except ValueError:
                    yield found


def digits(text: str) -> str:
    return re.sub(r"\\u[0-9a-fA-F]{4}|[^0-9]", "", text)


def grade(found: re.Match[str], written: str) -> str:
    if not written:
        return "refused"
    value = json.loads(written)
    if not isinstance(value, dict) or value.pop("answer", None) != found["answer"] or "reasoning" not in value:
        return "wrong"
    is_eaten = isinstance(value["reasoning"], str) and EATEN_COMMAND.search(value["reasoning"])
    keeps_digits = digits(json.dumps(value, ensure_ascii=False)) == digits(found["reasoning"])
    return "right" if keeps_digits and not is_eaten else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone")
    parser.add_argument("--fencescope", required=True)
    parser.add_argument("--models", type=lambda names: names.split(","), default=[])
    arguments = parser.parse_args()

    def ours(reply: str) -> str:
        command = [arguments.fencescope, "repair", "-"]
        return subprocess.run(command, input=reply.encode(errors="replace"), capture_output=True, check=False).stdout.decode()

    repairers: dict[str, Callable[[str], str]] = {
        "fencescope": ours,
        "json_repair": lambda reply: str(json_repair.repair_json(reply)),
    }
    replies = list(broken_replies(arguments.clone, arguments.models))
    for name, repair in repairers.items():
        grades = Counter(grade(found, repair(found.string)) for found in replies)
        print(f"{name}: {len(replies)} replies, " + ", ".join(f"{grades[word]} {word}" for word in ("right", "wrong", "refused")))


if __name__ == "__main__":
    main()
