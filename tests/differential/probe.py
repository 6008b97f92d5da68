"""Runs one Python consumer on files, inside the interpreter under test.

Usage: probe.py NAME FILE...  Prints one JSON object for each file: {"message"} or {"value"}.
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Consumer = Callable[[bytes], object]


def braces(data: bytes) -> bytes:
    found = re.search(rb"\{.*\}", data, re.DOTALL)
    return found[0] if found else b""


def fence_or_braces(data: bytes) -> bytes:
    found = re.search(rb"```(?:json)?(.*?)```", data, re.DOTALL)
    return found[1] if found else braces(data)


def outer_fence(data: bytes) -> bytes:
    text = data.decode(errors="surrogateescape").removeprefix("\ufeff").strip()
    lines = text.split("\n")
    if len(lines) >= 3 and lines[0].startswith("```") and lines[-1] == "```":
        text = "\n".join(lines[1:-1])
    return text.encode(errors="surrogateescape")


def framework(name: str) -> Consumer:
    from pydantic import TypeAdapter

    validate: Callable[[str | bytes], object] = TypeAdapter(Any).validate_json
    if name == "pydantic":
        return validate
    if name == "langchain":
        from langchain_core.output_parsers import JsonOutputParser

        parser = JsonOutputParser()
        return lambda data: parser.parse(data.decode())
    if name == "instructor":
        from instructor.utils import extract_json_from_codeblock

        return lambda data: validate(extract_json_from_codeblock(data.decode()))
    if name == "llama-index":
        from llama_index.core.output_parsers.utils import extract_json_str

        return lambda data: validate(extract_json_str(data.decode()))
    if name == "pydantic-ai":
        from pydantic_ai._utils import strip_markdown_fences

        return lambda data: validate(strip_markdown_fences(data.decode()) or "{}")
    from smolagents.utils import parse_json_blob

    return lambda data: parse_json_blob(data.decode())[0]


def consumer(name: str) -> Consumer:
    extractors: dict[str, Callable[[bytes], bytes]] = {
        "whole": bytes,
        "outer-fence": outer_fence,
        "braces": braces,
        "fence-or-braces": fence_or_braces,
    }
    if name not in extractors:
        return framework(name)
    return lambda data: json.loads(extractors[name](data).decode())


def main() -> None:
    run = consumer(sys.argv[1])
    for path in sys.argv[2:]:
        try:
            answer = {"value": json.dumps(run(Path(path).read_bytes()))}
        except (ValueError, RecursionError) as error:
            # pydantic wraps the parser's message in a report that repeats the input.
            errors = getattr(error, "errors", None)
            answer = {"message": errors()[0]["msg"] if errors else str(error)}
        print(json.dumps(answer))


if __name__ == "__main__":
    main()
