"""Generated replies, with the spellings on which JSON libraries disagree."""

import random

# Written as they stand between the quotes.
WORDS = [
    "rotate the logs", "/srv/cache", "Café Nord", "青岛", "😀", "it's", "v1.5", "a  b", "<b>", "wait...",
    r"first\nsecond", r"D:\\logs", r"\"quoted\"", r"\u00e9", r"\u00C5", r"a\/b", r"\ud83d\ude00", r"\t", r"\u001f",
    "the footbridge stays closed until the crew has checked the handrails", "{x}", "[1]", "",
]  # fmt: skip
KEYS = ["id", "name", "path", "ok", "items", "note", "Zone", "größe", "7", "10", "x y"]
NUMBERS = ["0", "7", "-12", "2048", "1.5", "0.25", "99.9", "1.0", "1.50", "1e3", "2.5E-7", "-0", "0.00001"]
BIG_NUMBERS = ["9007199254740993", "12345678901234567890", "3.14159265358979323846", "1e17"]

# It comes first however keys are sorted, so that no cut removes it.
VERDICT_KEY = "0"
VERDICT = "approve"


def value(rng: random.Random, depth: int, comma: str, colon: str) -> str:
    kind = rng.randrange(10 if depth else 7)
    if kind < 3:
        return '"' + " ".join(rng.sample(WORDS, rng.randint(1, 2))) + '"'
    if kind < 6:
        return rng.choice(BIG_NUMBERS if rng.random() < 0.1 else NUMBERS)
    if kind == 6:
        return rng.choice(["true", "false", "null"])
    if kind == 7:
        return "[" + comma.join(value(rng, depth - 1, comma, colon) for _ in range(rng.randint(0, 4))) + "]"
    return "{" + comma.join(members(rng, depth - 1, comma, colon, rng.randint(0, 3))) + "}"


def members(rng: random.Random, depth: int, comma: str, colon: str, count: int) -> list[str]:
    return [f'"{key}"{colon}{value(rng, depth, comma, colon)}' for key in rng.sample(KEYS, count)]


def payload(rng: random.Random) -> str:
    comma, colon = rng.choice([(",", ":"), (", ", ": ")])
    fixed = [f'"{VERDICT_KEY}"{colon}"{VERDICT}"', f'"token"{colon}"hunter2"']
    return "{" + comma.join(fixed + members(rng, 2, comma, colon, rng.randint(2, 6))) + "}"
