#!/usr/bin/env bash
# Tries the HTTP client over TLS, and scores our repairer beside json_repair and jsonrepair.
# Arguments go to tests/repairs/peers.py, as in `--seed 7`.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fencescope-ci/repairs
fencescope=${FENCESCOPE:-target/debug/fencescope}

command -v openssl >/dev/null || { apt-get update -qq && apt-get install -qq --yes openssl; }
python3 -m venv "$cache"
"$cache/bin/python" -m pip install --quiet --disable-pip-version-check json_repair==0.64.10
npm install --silent --prefix "$cache" jsonrepair@3.15.0

"$cache/bin/python" tests/repairs/https.py "$fencescope"
NODE_PATH=$cache/node_modules "$cache/bin/python" tests/repairs/peers.py --fencescope "$fencescope" "$@"
