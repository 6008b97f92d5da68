"""The loop that one would write in place of `fencescope survey`."""

import json
import re
import sys
from collections import Counter

FENCE = re.compile(r"```(?:json)?(.*?)```", re.DOTALL)


def main() -> None:
    counts: Counter[tuple[int, bool, bool]] = Counter()
    with open(sys.argv[1], encoding="utf-8") as log:
        for line in log:
            record = json.loads(line)
            reply = record["reply"]
            fence = FENCE.search(reply)
            try:
                json.loads(fence[1] if fence else reply[reply.find("{") : reply.rfind("}") + 1])
                accepted = True
            except ValueError:
                accepted = False
            counts[record["time"] // 86400, bool(fence), accepted] += 1
    print(counts)


if __name__ == "__main__":
    main()
