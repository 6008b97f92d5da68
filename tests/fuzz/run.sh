#!/usr/bin/env bash
# Fuzzes one target, seeded from tests/cases. Needs cargo-fuzz; stable Rust is enough.
# Usage: tests/fuzz/run.sh TARGET [SECONDS [LIBFUZZER-FLAG...]]
set -euo pipefail
cd "$(dirname "$0")"

target=${1:?name a target: scanner, fences, wrappers, repair, shell or report}
cases=../cases
corpus=corpus/$target
mkdir -p "$corpus"

# Joins each file that ends in $2 with its partner that ends in $3, as src/fuzz.rs parts them.
seed_pairs() {
    local first
    for first in "$cases/$1"/*"$2"; do
        { cat "$first" && printf '\n====\n' && cat "${first%"$2"}$3"; } >"$corpus/${first##*/}"
    done
}

dictionary=transcripts.dict
case $target in
shell) dictionary=shell.dict && cp seeds/shell/* "$corpus" ;;
wrappers) cp seeds/wrappers/* $cases/api/* "$corpus" ;;
repair) cp $cases/single/* "$corpus" && seed_pairs repairs .broken.txt .repaired.txt ;;
report) cp $cases/single/* seeds/wrappers/* "$corpus" && seed_pairs pairs .a.txt .b.txt ;;
*) cp $cases/single/* $cases/repairs/* $cases/pairs/* "$corpus" ;;
esac

# The versions that the product is built with.
cp ../../Cargo.lock .
cargo fuzz run --fuzz-dir . --sanitizer none --codegen-units 16 "$target" "$corpus" -- \
    -dict=$dictionary -max_len=1024 -timeout=10 -max_total_time="${2:-300}" -print_final_stats=1 "${@:3}"
