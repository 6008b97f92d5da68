#!/usr/bin/env bash
# Holds the modelled consumers to the real Python, Node, jq, Go and frameworks. Needs micromamba.
# Arguments go to tests/differential/run.py, as in `--seed 7 --count 10000`.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fencescope-ci
here=tests/differential
mkdir -p "$cache"

# Installs conda-forge packages under $cache/NAME, unless the same ones are there.
provide() {
    local prefix=$cache/$1
    shift
    if [[ ! -f $prefix/.packages || $(<"$prefix/.packages") != "$*" ]]; then
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
        echo "$*" >"$prefix/.packages"
    fi
}

provide consumers-old python=3.11 nodejs=20 jq=1.6 pip
provide consumers-new python=3.13 nodejs=26 jq=1.8
provide consumers-go go-nocgo=1.26
"$cache/consumers-old/bin/python" -m pip install --quiet --root-user-action ignore --requirement $here/requirements.txt
GOCACHE=$cache/consumers-go/cache GOTOOLCHAIN=local CGO_ENABLED=0 \
    "$cache/consumers-go/bin/go" build -o "$cache/consumers-go/probe" $here/probe.go

PYTHONDONTWRITEBYTECODE=1 "$cache/consumers-new/bin/python" $here/run.py \
    --fencescope "${FENCESCOPE:-target/debug/fencescope}" \
    --old "$cache/consumers-old" --new "$cache/consumers-new" --go "$cache/consumers-go/probe" "$@"

PATH=$cache/consumers-new/bin:$PATH PYTHONDONTWRITEBYTECODE=1 "$cache/consumers-new/bin/python" $here/causes.py \
    --fencescope "${FENCESCOPE:-target/debug/fencescope}" \
    --python "$cache/consumers-old/bin/python" --go "$cache/consumers-go/probe"
