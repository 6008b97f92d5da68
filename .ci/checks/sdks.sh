#!/usr/bin/env bash
# Records and replays the vendors' real SDKs, against servers on 127.0.0.1.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fencescope-ci/sdks
fencescope=$(realpath "${FENCESCOPE:-target/debug/fencescope}")

command -v openssl >/dev/null || { apt-get update -qq && apt-get install -qq --yes openssl; }
python3 -m venv "$cache"
"$cache/bin/python" -m pip install --quiet --disable-pip-version-check --requirement tests/sdks/requirements.txt
npm install --silent --prefix "$cache" openai@6.49.0

NODE_PATH=$cache/node_modules "$cache/bin/python" tests/sdks/run.py "$fencescope"
