"""Damages seeded documents in one known way each, and asks fencescope for the cause from each real
parser's message alone. Parsers that are not on the PATH are left out; `--python` is one with orjson
and pydantic. `.ci/checks/consumers.sh` runs it."""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path

from run import HERE, NODE_PROBE, Answer, jq, probe

REQUIRED = 0.9
# One message stands for nearly every fault, so no ranking can help. It is shown, and not required.
MUTE = {"php"}
NAMED = 4

ORJSON = """
import json, sys, orjson
for path in sys.argv[1:]:
    try: orjson.loads(open(path, "rb").read()); print("{}")
    except ValueError as error: print(json.dumps({"message": str(error)}))
"""
PHP = """
foreach (array_slice($argv, 1) as $path) {
    json_decode(file_get_contents($path));
    echo json_last_error() ? json_encode(["message" => json_last_error_msg()]) : "{}", "\\n";
}
"""
RUBY = """
ARGV.each do |path|
  JSON.parse(File.read(path, encoding: "UTF-8")); puts "{}"
rescue JSON::ParserError => error
  puts JSON.generate({message: error.message.dup.force_encoding("UTF-8").scrub})
end
"""

KEYS = ["title", "city", "reason", "status", "summary", "owner", "next_step", "source"]
SENTENCE = "the order was left at a depot in Zürich and nobody signed for it until Monday"
WORDS = SENTENCE.split()


def document(rng: random.Random) -> str:
    def sentence() -> str:
        return " ".join(rng.choices(WORDS, k=rng.randint(3, 9)))

    members: list[tuple[str, object]] = [(key, sentence()) for key in rng.sample(KEYS, rng.randint(2, 4))]
    members += [("count", rng.randint(10, 900)), ("done", rng.random() < 0.5), ("tags", rng.sample(WORDS, 3))]
    rng.shuffle(members)
    return json.dumps(dict(members), indent=rng.choice([None, 2]), ensure_ascii=False)


Damage = Callable[[random.Random, str], str]


def one(pattern: str, *replacements: str) -> Damage:
    """Replaces one match, chosen at random."""

    def damage(rng: random.Random, text: str) -> str:
        found = rng.choice(list(re.finditer(pattern, text)))
        return text[: found.start()] + found.expand(rng.choice(replacements)) + text[found.end() :]

    return damage


def around(*templates: str) -> Damage:
    return lambda rng, text: rng.choice(templates).replace("%s", text)


IN_SENTENCE = r"(?<=\w) (\w+)"
DAMAGES: dict[str, Damage] = {
    "empty": around("", "\n"),
    "markdown-fence": around("```json\n%s\n```", "```\n%s\n```\n"),
    "prose-before": around("Sure! %s", "Here is the JSON:\n\n%s", "The result is below.\n%s"),
    "prose-after": around("%s\n\nLet me know if that helps.", "%s Note that I guessed."),
    "html": around("<!DOCTYPE html>\n<html><body>502</body></html>", "<html>\n<h1>Forbidden</h1></html>"),
    "concatenated": around("%s%s", "%s\n%s"),
    "truncated": lambda rng, text: text[: rng.randrange(2, len(text) - 1)],
    "trailing-comma": one(r"(\s*[\]}])", r",\1"),
    "missing-comma": one(r",(\s)", r"\1"),
    "single-quotes": lambda rng, text: text.replace('"', "'"),
    "unquoted-key": lambda rng, text: re.sub(r'"(\w+)":', r"\1:", text),
    "python-literal": one("true|false", "True", "False", "None"),
    "comment": one(r",(\s)", r", /* checked */\1", ", // checked\n"),
    "unescaped-quote": one(IN_SENTENCE, r' "\1"'),
    "control-character": one(IN_SENTENCE, "\n\\1", "\t\\1"),
    "invalid-escape": one(IN_SENTENCE, r" \\d \1", r"\\_\1", r"\\'s \1"),
    "mismatched-bracket": one(r"\]|\}$", "}]", "]]"),
}


def messages(paths: list[Path], python: str, go: Path | None) -> dict[str, list[Answer]]:
    commands: dict[str, list[str | Path]] = {
        "python": [python, HERE / "probe.py", "whole"],
        "pydantic": [python, HERE / "probe.py", "pydantic"],
        "orjson": [python, "-c", ORJSON],
        "node": ["node", "-e", NODE_PROBE],
        "php": ["php", "-r", PHP, "--"],
        "ruby": ["ruby", "-rjson", "-e", RUBY, "--"],
        **({"go": [go]} if go else {}),
    }
    found = {name: probe(command, paths) for name, command in commands.items() if shutil.which(command[0])}
    return found | ({"jq": jq(Path("jq"), bytes, paths)} if shutil.which("jq") else {})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fencescope", type=Path, required=True)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--go", type=Path, help="probe.go, built")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=20, help="documents for each kind of damage")
    args = parser.parse_args()

    @cache
    def causes(message: str) -> list[str]:
        command = [args.fencescope, "inspect", "--json", "--error", message]
        named: list[str] = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["error"]["causes"]
        return named

    rng = random.Random(args.seed)
    kinds = [kind for kind in DAMAGES for _ in range(args.each)]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(index)) for index in range(len(kinds))]
        for path, kind in zip(paths, kinds, strict=True):
            path.write_bytes(DAMAGES[kind](rng, document(rng)).encode())
        answers = messages(paths, args.python, args.go)

    total = named = 0
    print(f"{'parser':10}{'messages':>9}{'first':>7}{'in four':>9}  missed")
    for name, said in answers.items():
        ranked = [(kind, causes(answer["message"])) for kind, answer in zip(kinds, said, strict=True) if "message" in answer]
        missed = Counter(kind for kind, found in ranked if kind not in found[:NAMED])
        first = sum(found[:1] == [kind] for kind, found in ranked)
        if name not in MUTE:
            total, named = total + len(ranked), named + len(ranked) - missed.total()
        print(f"{name:10}{len(ranked):9}{first:7}{len(ranked) - missed.total():9}  {dict(missed)}")
    print(f"PHP aside, the true cause is among the first {NAMED} for {named} of {total} messages: {named / total:.1%}")
    return int(named / total < REQUIRED)


if __name__ == "__main__":
    sys.exit(main())
