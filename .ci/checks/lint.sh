#!/usr/bin/env bash
# Lints what `cargo clippy` on the main crate does not see: shell, Python and the fuzz targets.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fencescope-ci/lint
if ! command -v shellcheck >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends shellcheck >/dev/null
fi
[[ -x $cache/bin/pip ]] || python3 -m venv "$cache"
"$cache/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0

git ls-files -z .ci/run .ci/wheel '*.sh' | xargs -0 shellcheck

git ls-files -z '*.py' | xargs -0 "$cache/bin/ruff" check --quiet --no-cache
# Each folder is a program of its own, and two may name a module alike.
git ls-files '*.py' | xargs dirname | sort -u | while read -r folder; do
    "$cache/bin/mypy" --strict --ignore-missing-imports --cache-dir "$cache/mypy" "$folder"/*.py
done

cargo fmt --check --manifest-path tests/fuzz/Cargo.toml
cargo clippy --quiet --locked --lib -- --cfg fuzzing -D warnings

# With --cfg fuzzing in RUSTFLAGS every dependency would be checked again, so only our library gets it.
cat >"$cache/rustc" <<'END'
#!/bin/sh
[ "$CARGO_PKG_NAME" = fencescope ] && exec "$@" --cfg fuzzing
exec "$@"
END
chmod +x "$cache/rustc"
cp Cargo.lock tests/fuzz/
RUSTC_WRAPPER=$cache/rustc cargo clippy --quiet --manifest-path tests/fuzz/Cargo.toml --target-dir target -- -D warnings
