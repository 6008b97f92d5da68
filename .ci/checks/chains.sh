#!/usr/bin/env bash
# Passes replies through chains of the real jq, Python, Node, sed, iconv and dash, and has `compare`
# prove each. Needs micromamba. Arguments go to tests/chains/run.py, as in `--seed 7 --count 2000`.
set -euo pipefail

tools=${XDG_CACHE_HOME:-$HOME/.cache}/fencescope-ci/chains
[[ -x $tools/old/bin/jq ]] ||
    micromamba create --quiet --yes --prefix "$tools/old" --channel conda-forge jq=1.6
[[ -x $tools/new/bin/node ]] ||
    micromamba create --quiet --yes --prefix "$tools/new" --channel conda-forge jq=1.8 nodejs=20 python=3.13
if ! command -v dash >/dev/null || ! command -v perl >/dev/null; then
    apt-get update -qq
    apt-get install -qq --yes dash perl
fi

PYTHONDONTWRITEBYTECODE=1 "$tools/new/bin/python3" tests/chains/run.py \
    --fencescope "${FENCESCOPE:-target/debug/fencescope}" --old "$tools/old/bin" --new "$tools/new/bin" "$@"
